"""Generated kernels on a GPU, at the sizes at which rows get warps and blocks."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from cases.case import Case, along
from cases.expressions import bools, floats, integers, op, weights
from test_cases import check_case

STAND_IN = ["-t", "cuda", "--cc", Path(__file__).parent / "cuda" / "nvcc"]


def exact(*shape):
    """Floats whose sums are the same in any order."""
    return op.Cast(integers(*shape, dtype=np.int32), to=onnx.TensorProto.FLOAT)


def reductions():
    rows, wide = floats(3, 700), integers(5, 300)
    return [
        op.Softmax(floats(21, 13)),  # Several teams in a warp, and some to spare.
        op.Softmax(floats(5, 70)),
        op.LayerNormalization(floats(2, 1100), weights(1100), weights(1100)),
        op.LayerNormalization(op.Gather(floats(9, 96), integers(5, high=8)), weights(96)),
        op.Softmax(op.Where(bools(16), floats(7, 16), floats(7, 1))),  # Kept in registers.
        op.ReduceSum(exact(300, 11), [0]),  # Spaced teams.
        op.ReduceMax(integers(2, 40, 35, low=-99, high=99, dtype=np.int8), [1]),
        op.ReduceSum(exact(9, 4, 31), [0, 2]),
        op.ReduceMean(op.ReduceMax(floats(3, 700), [1]), [0]),
        op.ReduceMin(op.Sub(rows, op.ReduceMax(rows, [1]))),
        op.Add(floats(9000), op.ReduceSum(exact(40))),  # Several teams for one row.
        op.ArgMax(wide, axis=1),
        op.ReduceSum(floats(2, 90, dtype=np.float64), [1]),
        op.MaxPool(floats(1, 2, 150), kernel_shape=[64], strides=[40], pads=[30, 30]),
    ]


def scatters():
    places = integers(600, high=20, low=0)
    return [
        *(op.ScatterElements(floats(21), places, floats(600), reduction=r) for r in ("add", "max")),
        # ONNX leaves open which update wins. In ONNX Runtime the last does, as it must here.
        op.ScatterElements(floats(21), places, floats(600)),
        op.ScatterND(floats(7, 3), integers(70, 1, low=0, high=6), floats(70, 3), reduction="add"),
    ]


CASES = [
    Case(
        "fixed",
        [
            *reductions(),
            *scatters(),
            op.CumSum(exact(3, 50), 1),
            op.CumSum(integers(1300, 2), 0),
            op.NonZero(integers(400, low=0, high=1)),
            *op.TopK(integers(2, 100), [100], outputs=2),
            *op.TopK(integers(4500, low=0, high=999), [9], outputs=2),
            *op.TopK(floats(2100), [1600], outputs=2),
        ],
    ),
    Case(
        "dynamic",
        [
            op.Softmax(floats(2, "n")),
            op.Softmax(floats("n", 5)),
            op.ReduceSum(exact("n", 9), [0]),
            op.ReduceSum(exact("n")),
            op.CumSum(integers("n"), 0),
            op.Unique(integers("n", low=0, high=50)),
        ],
        sizes=along("n", 0, 1, 333),
    ),
]


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_teams_of_threads(hardtack, tmp_path, case):
    check_case(hardtack, case, tmp_path, STAND_IN)


@pytest.mark.parametrize(
    "output",
    [
        op.Softmax(floats(128, 128)),
        op.LayerNormalization(floats(128, 384), weights(384), weights(384)),
    ],
    ids=["softmax", "layer_norm"],
)
def test_a_row_is_one_kernel_with_two_rounds_of_shuffles(hardtack, tmp_path, output):
    onnx.save(Case("row", [output]).build()[0], tmp_path / "model.onnx")
    inspect = ["inspect", tmp_path / "model.onnx", "-t", "cuda"]
    assert len(json.loads(hardtack(*inspect, "--json").stdout)["steps"]) == 1
    source = hardtack(*inspect, "--ir", "c").stdout
    assert re.findall(r"v\d+ = (ht_\w+_reduce<.*?>)", source) == ["ht_warp_reduce<32>"] * 2
