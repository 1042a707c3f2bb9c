"""Every tile and loader of the CUDA products, at odd sizes, on the stand-in for a GPU."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest

from cases.case import Case, along
from cases.expressions import floats, op, weights
from test_cases import check_case

pytestmark = pytest.mark.slow

ON_STAND_IN = ["-t", "cuda", "--cc", Path(__file__).parent / "cuda" / "nvcc"]


class Operands:
    """Makes f32 operands. Those that are f16 widened are multiplied as f16, to the same result."""

    def __init__(self, dtype):
        self.dtype = dtype

    def widened(self, x):
        return x if self.dtype == np.float32 else op.Cast(x, to=onnx.TensorProto.FLOAT)

    def given(self, *shape):
        """In the caller's memory, and so not known to be aligned."""
        return self.widened(floats(*shape, low=-1, high=1, dtype=self.dtype))

    def computed(self, *shape):
        """In the workspace."""
        return self.widened(op.Neg(floats(*shape, low=-1, high=1, dtype=self.dtype)))

    def weights(self, *shape):
        return self.widened(weights(*shape, low=-0.3, high=0.3, dtype=self.dtype))


# A tile is chosen for the typical rows, and then meets others.
TILES = {(16, 16): 70, (16, 32): 700, (32, 32): 1500, (64, 64): 6000}
TILES |= dict.fromkeys([(128, 16), (128, 32), (128, 64)], 900_000)


def tiles(make):
    outputs = [
        op.MatMul(make.computed(f"rows{typical}", 296), make.weights(296, 61 if rows < 128 else columns - 3))
        for (rows, columns), typical in TILES.items()
    ]
    sizes = [{f"rows{typical}": rows for typical in TILES.values()} for rows in (131, 1)]
    return Case("tiles", outputs, sizes=sizes)


def matrices(make):
    x = make.given("rows", 75)
    batch = make.computed(2, 3, "rows", 24)
    biased = op.Add(op.MatMul(x, make.weights(75, 19)), weights(19))
    outputs = [
        op.Relu(op.Add(biased, op.Slice(x, [3], [22], [1]))),
        op.Transpose(op.MatMul(make.computed("rows", 1064), make.weights(1064, 7))),
        op.MatMul(batch, op.Transpose(batch, perm=[0, 1, 3, 2])),
        # The depth is dynamic, and both operands are read across their lines.
        op.MatMul(op.Transpose(x), make.given(2, "rows", 18)),
    ]
    return Case("matrices", outputs, sizes=along("rows", 0, 1, 4, 5, 37))


def convolutions(make):
    planes = make.given(2, 3, 11, "width")
    pixels = op.Transpose(make.computed(1, 5, 7, 16), perm=[0, 3, 1, 2])
    outputs = [
        op.Conv(planes, make.weights(21, 3, 7, 7), weights(21), strides=[2, 2], pads=[3, 3, 3, 3]),
        op.Conv(pixels, make.weights(10, 8, 3, 2), group=2, dilations=[1, 2], pads=[1, 0, 2, 3]),
        op.Conv(pixels, make.weights(12, 4, 1, 1), group=4),
        op.Conv(pixels, make.weights(3, 16, 5, 5)),
        op.Conv(pixels, make.given(6, 8, 2, 3), group=2, strides=[2, 1]),
        op.Conv(make.given(2, 5, "width"), make.weights(7, 5, 3), dilations=[2], pads=[5, 1]),
        op.Conv(make.given(1, 2, 3, 4, 5), make.weights(5, 2, 2, 3, 3), pads=[1, 0, 1, 0, 1, 1]),
    ]
    return Case("convolutions", outputs, sizes=along("width", 1, 19))


def source_of(hardtack, folder, options):
    hardtack("build", "model.onnx", *options, "--emit", "source", "-o", "source", cwd=folder)
    return next((folder / "source").rglob("model.cu")).read_text()


def loaders_in(source):
    return set(re.findall(r"ht_(\w+)_lines<(\w+), ht_(\w+)", source))


# Without tensor cores, halves take the way of floats.
each_arithmetic = pytest.mark.parametrize(
    ("dtype", "capability"), [(np.float32, 87), (np.float16, 87), (np.float16, 53)]
)


@each_arithmetic
def test_every_tile(hardtack, tmp_path, dtype, capability):
    options = [*ON_STAND_IN, *(f"--dim=rows{n}=0:{n}:{2 * n}" for n in set(TILES.values()))]
    environment = {"CUDA_STANDIN_CAPABILITY": capability}
    check_case(hardtack, tiles(Operands(dtype)), tmp_path, options, env=environment)
    source = source_of(hardtack, tmp_path, options)
    found = re.findall(r"ht_tile<(\d+), (\d+)", source)
    assert {(int(rows), int(columns)) for rows, columns in found} == set(TILES)


@each_arithmetic
def test_matrices(hardtack, tmp_path, dtype, capability):
    environment = {"CUDA_STANDIN_CAPABILITY": capability}
    check_case(hardtack, matrices(Operands(dtype)), tmp_path, ON_STAND_IN, env=environment)


@each_arithmetic
def test_convolutions(hardtack, tmp_path, dtype, capability):
    environment = {"CUDA_STANDIN_CAPABILITY": capability}
    check_case(hardtack, convolutions(Operands(dtype)), tmp_path, ON_STAND_IN, env=environment)
