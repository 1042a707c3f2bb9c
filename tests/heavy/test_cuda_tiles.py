"""Every tile and loader of the CUDA products, in each kind of arithmetic, on the stand-in."""

import re

import ml_dtypes
import numpy as np
import pytest

from cases.case import Case, along
from cases.expressions import floats, op, weights
from cuda_products import Operands, check_on_stand_in, convolutions, loaders_in, matrices
from test_small_weights import dequantized, four_bits, widened

each_arithmetic = pytest.mark.parametrize(
    ("dtype", "capability"),
    [(np.float32, 87), (np.float16, 87), (np.float16, 53)],
    ids=["floats", "tensor cores", "halves without them"],
)

# The typical rows and the columns for which each tile is chosen. It then meets other rows.
TILES = {
    (16, 16): (70, 61),
    (16, 32): (700, 61),
    (32, 32): (1500, 61),
    (64, 64): (6000, 61),
    (128, 16): (900_000, 13),
    (128, 32): (900_000, 29),
    (128, 64): (900_000, 61),
}


@each_arithmetic
def test_every_tile(hardtack, tmp_path, dtype, capability):
    make = Operands(dtype)
    outputs = [
        op.MatMul(make.computed(f"rows{rows}", 296), make.weights(296, columns))
        for rows, columns in TILES.values()
    ]
    typical = sorted({rows for rows, _ in TILES.values()})
    case = Case("tiles", outputs, sizes=[{f"rows{n}": rows for n in typical} for rows in (131, 1)])
    options = [f"--dim=rows{n}=0:{n}:{2 * n}" for n in typical]
    source = check_on_stand_in(hardtack, case, tmp_path, *options, capability=capability)
    found = re.findall(r"ht_tile<(\d+), (\d+)", source)
    assert {(int(rows), int(columns)) for rows, columns in found} == set(TILES)


@pytest.mark.parametrize(
    ("products", "dtype", "capability"),
    [(matrices, np.float16, 87), (convolutions, np.float32, 87), (convolutions, np.float16, 53)],
)
def test_loaders_in_other_arithmetic(hardtack, tmp_path, products, dtype, capability):
    check_on_stand_in(hardtack, products(Operands(dtype)), tmp_path, capability=capability)


def test_layers_of_an_f16_file_are_one_kernel_each(hardtack, tmp_path):
    x = floats(1, 8, 9, 9, dtype=np.float16)

    def conv(image):
        filters = weights(8, 8, 3, 3, low=-0.1, high=0.1, dtype=np.float16)
        return op.Conv(image, filters, weights(8, dtype=np.float16), pads=[1, 1, 1, 1])

    first = op.Relu(conv(x))
    case = Case("residual", [op.Relu(op.Add(conv(op.Relu(conv(first))), first))])
    source = check_on_stand_in(hardtack, case, tmp_path)
    assert re.findall(r"\) ([a-z]+)_\d+\(const", source) == ["conv"] * 3
    assert {element for _, element, _ in loaders_in(source)} == {"uint16_t"}


def test_dequantised_weights_take_a_routine(hardtack, tmp_path):
    x = floats("rows", 75)
    outputs = [
        op.MatMul(x, dequantized(np.uint8, (75, 83), (83,), zero_points=True, axis=1)),
        op.MatMul(x, widened(ml_dtypes.bfloat16, 75, 29)),
        four_bits(x, 75, 45, 32),
        op.Conv(floats(1, 12, 5, 7), dequantized(np.int8, (17, 12, 3, 3), (17,), axis=0)),
    ]
    source = check_on_stand_in(
        hardtack, Case("small", outputs, sizes=along("rows", 2, 9)), tmp_path
    )
    assert set(re.findall(r"\) ([a-z_]+)_\d+\(const", source)) == {"matvec", "matmul", "conv"}
