"""Attention at the largest heads of each tile, with tensor cores and without."""

import re
import subprocess

import numpy as np
import onnx
import pytest

from cases.attention_tiles import attend, mask
from cases.case import Case
from cases.expressions import Input, op
from cuda_products import check_on_stand_in


def halves(*shape):
    """An input whose values f16 holds exactly, so that rounding them changes no result."""
    return Input(np.float32, shape, lambda random, size: random.integers(-64, 64, size) / 32)


def head(size):
    k = op.Transpose(halves("keys", size))
    return attend(halves("queries", size), k, halves("keys", size), mask(-np.inf))


def case():
    outputs = [head(size) for size in (32, 64, 128)]
    return Case("heads", outputs, sizes=[{"queries": 17, "keys": 130}, {"queries": 2, "keys": 1}])


@pytest.mark.parametrize(("precision", "capability"), [("f32", 87), ("f16", 87), ("f16", 53)])
def test_results(hardtack, tmp_path, precision, capability):
    options = ["--precision", precision]
    source = check_on_stand_in(hardtack, case(), tmp_path, *options, capability=capability)
    assert len(re.findall(r"ht_attention<ht_attention_\w+<", source)) == 3


@pytest.mark.parametrize("precision", ["f32", "f16"])
def test_no_register_is_spilled(hardtack, tmp_path, precision):
    onnx.save(case().build()[0], tmp_path / "model.onnx")
    options = ["-t", "cuda", "--precision", precision, "--emit", "source"]
    hardtack("build", "model.onnx", *options, cwd=tmp_path)
    command = ["nvcc", "-fmad=false", "-arch=sm_90", "-cubin", "-Xptxas=-v", "model.cu"]
    done = subprocess.run(command, cwd=tmp_path / "dist/cuda", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert set(re.findall(r"(\d+) bytes spill", done.stderr)) == {"0"}
