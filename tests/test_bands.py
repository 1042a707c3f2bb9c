"""Convolutions that run together by bands of rows."""

import json

import numpy as np
import onnx
import pytest

from cases.case import Case
from cases.expressions import floats, op
from cases.fusion import conv
from conftest import SANITIZING_GCC
from test_cases import check_case


def network(x):
    narrow = conv(op.Relu(conv(op.Relu(conv(x, 20, 3)), 20, 1, group=20)), 4, 20, 1)
    wide = op.Relu(conv(narrow, 20, 4, 1))
    summed = op.Add(conv(conv(wide, 20, 1, group=20), 4, 20, 1), narrow)
    return conv(conv(summed, 20, 4, 1), 20, 1, 5, group=20, strides=[2, 2])


# The last size makes the windows slide several times, also from one image to the next.
CASE = Case(
    "bands",
    [network(floats("n", 3, "h", "w"))],
    sizes=[{"n": 3, "h": 1, "w": 2}, {"n": 2, "h": 83, "w": 61}],
)


def test_wide_tensors_are_never_whole(hardtack, tmp_path):
    onnx.save(CASE.build()[0], tmp_path / "model.onnx")
    report = hardtack("inspect", tmp_path / "model.onnx", "-t", "linux-x86_64", "--json")
    assert [step["kind"] for step in json.loads(report.stdout)["steps"]] == ["bands"] * 3


@pytest.mark.slow
def test_any_number_of_threads_gives_the_right_bits(hardtack, tmp_path):
    results = []
    for threads in "15":
        check_case(hardtack, CASE, tmp_path, ["--cc", SANITIZING_GCC, "--threads", threads])
        with np.load(tmp_path / "out.npz") as outputs:
            results.append([output.tobytes() for output in outputs.values()])
    assert results[0] == results[1]


@pytest.mark.slow
def test_addresses_of_32_bits(hardtack, tmp_path):
    """A result's virtual start may then lie below address 0."""
    check_case(hardtack, CASE, tmp_path, ["-t", "wasm"])
