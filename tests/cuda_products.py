"""Products at odd sizes, for each loader of the CUDA kernels."""

import re
import shlex
from pathlib import Path

import numpy as np
import onnx

from cases.case import Case, along
from cases.expressions import floats, op, weights
from test_cases import check_case

NVCC = Path(__file__).parent / "cuda" / "nvcc"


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
    return Case("matrices", outputs, sizes=along("rows", 0, 4, 5, 37))


def convolutions(make):
    planes = make.given(2, 3, 11, "width")
    pixels = op.Transpose(make.computed(1, 5, 7, 16), perm=[0, 3, 1, 2])
    outputs = [
        op.Conv(planes, make.weights(21, 3, 7, 7), weights(21), strides=[2, 2], pads=[3, 3, 3, 3]),
        op.Conv(pixels, make.weights(10, 8, 3, 2), group=2, dilations=[1, 2], pads=[1, 0, 2, 3]),
        op.Conv(pixels, make.weights(12, 4, 1, 1), group=4),
        op.Conv(pixels, make.weights(3, 16, 5, 5)),
        op.Conv(pixels, make.given(6, 8, 2, 3), group=2, strides=[2, 1]),
        op.Conv(op.Transpose(make.given(1, 23, 9), perm=[0, 2, 1]), make.weights(4, 9, 2)),
        op.Conv(make.given(2, 5, "width"), make.weights(7, 5, 3), dilations=[2], pads=[5, 1]),
        op.Conv(make.given(1, 2, 3, 4, 5), make.weights(5, 2, 2, 3, 3), pads=[1, 0, 1, 0, 1, 1]),
    ]
    return Case("convolutions", outputs, sizes=along("width", 1, 19))


def check_on_stand_in(hardtack, case, folder, *options, capability=87):
    """Compares a case with ONNX Runtime, and gives its CUDA source."""
    nvcc = shlex.join([str(NVCC), f"-arch=sm_{capability}"])
    environment = {"CUDA_STANDIN_CAPABILITY": capability}
    check_case(hardtack, case, folder, ["-t", "cuda", "--cc", nvcc, *options], env=environment)
    return hardtack("inspect", "model.onnx", "-t", "cuda", *options, "--ir=c", cwd=folder).stdout


def loaders_in(source):
    """Each as its layout, its type of element and its access."""
    return set(re.findall(r"ht_(strided|window)_lines<(\w+), ht_(\w+)", source))
