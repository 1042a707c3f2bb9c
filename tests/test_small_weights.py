"""Weights of 4, 8 and 16 bits stay so in a built model, and products of few rows are right."""

import json

import ml_dtypes
import numpy as np
import onnx
import pytest

from cases.case import Case, along
from cases.expressions import floats, given, microsoft, op, weights
from test_cases import check_case

pytestmark = pytest.mark.slow

FLOAT = onnx.TensorProto.FLOAT
RANGES = {np.int8: (-128, 128), np.uint8: (0, 256), ml_dtypes.int4: (-8, 8)}


def dequantized(dtype, shape, parameters, zero_points=False, **attributes):
    low, high = RANGES[dtype]
    return op.DequantizeLinear(
        weights(*shape, low=low, high=high, dtype=dtype),
        weights(*parameters, low=0.1 / (high - low), high=0.5 / (high - low)),
        weights(*parameters, low=low, high=high, dtype=dtype) if zero_points else None,
        **attributes,
    )


def widened(dtype, *shape):
    return op.Cast(weights(*shape, dtype=dtype), to=FLOAT)


def tied(x, table):
    return [op.Gather(table, given([[0, 77], [-1, 16]])), op.MatMul(x, op.Transpose(table))]


def four_bits(x, depth, columns, block):
    blocks = -(-depth // block)
    fields = weights(columns, blocks, block // 2, low=0, high=256, dtype=np.uint8)
    scales = weights(columns, blocks, low=0.01, high=0.05)
    return microsoft.MatMulNBits(x, fields, scales, K=depth, N=columns, bits=4, block_size=block)


# No size is a multiple of a word, a block or a panel.
X = floats("rows", 75)
PRODUCTS = Case(
    "products",
    [
        op.MatMul(X, dequantized(np.uint8, (75, 83), (83,), zero_points=True, axis=1)),
        op.MatMul(X, widened(ml_dtypes.bfloat16, 75, 29)),
        four_bits(X, 75, 45, 32),
        *tied(X, dequantized(ml_dtypes.int4, (93, 75), (93, 5), True, axis=1, block_size=16)),
        *tied(X, widened(np.float16, 93, 75)),
    ],
    sizes=along("rows", 1, 3, 4, 290),
)
IMAGE = floats(2, 48, 5, 7, low=-1, high=1)
ROW = floats("rows", 520, low=-0.2, high=0.2)
OTHERS = Case(
    "others",
    [
        op.Conv(IMAGE, dequantized(np.int8, (30, 48, 1, 1), (30,), axis=0), strides=[2, 2]),
        op.Conv(IMAGE, dequantized(np.int8, (47, 48, 3, 3), (47,), axis=0), pads=[1, 1, 1, 1]),
        # Scales that change at every step along the depth cannot wait for the sums.
        op.MatMul(floats(3, 40), dequantized(np.int8, (40, 30), (40,), axis=0)),
        *tied(ROW, weights(90, 520)),
        op.MatMul(ROW, weights(520, 1043)),
    ],
    sizes=along("rows", 1, 2, 5),
)


@pytest.mark.parametrize("case", [PRODUCTS, OTHERS], ids=lambda case: case.name)
def test_results_are_onnx_runtimes(hardtack, tmp_path, case):
    check_case(hardtack, case, tmp_path, ["--threads=2"])


def test_every_float16_is_widened_exactly(hardtack, tmp_path):
    bits = np.arange(2**16, dtype=np.uint16)
    for name, patterns in (("finite", bits[bits & 0x7C00 != 0x7C00]), ("all", bits)):
        table = patterns.view(np.float16).reshape(2, -1)
        x = np.array([[1, 2**-30]], np.float32)
        case = Case(name, [op.MatMul(given(x), op.Cast(table, to=FLOAT))])
        check_case(hardtack, case, tmp_path, [])
        with np.errstate(invalid="ignore"):
            expected = table[0].astype(np.float32) + x[0, 1] * table[1].astype(np.float32)
        np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y0"][0], expected)


@pytest.mark.parametrize(
    ("table", "bytes_per_weight"),
    [
        (weights(512, 256), 4),
        (widened(np.float16, 512, 256), 2),
        (dequantized(np.int8, (512, 256), (512,), axis=0), 1 + 4 / 256),
        (dequantized(ml_dtypes.int4, (512, 256), (512, 8), axis=1, block_size=32), 0.5 + 4 / 32),
    ],
    ids=["f32", "f16", "int8", "int4"],
)
def test_a_tied_table_is_stored_once_and_as_it_is(hardtack, tmp_path, table, bytes_per_weight):
    onnx.save(Case("tied", tied(floats(1, 256), table)).build()[0], tmp_path / "m.onnx")
    hardtack("build", "m.onnx", "--emit=source", cwd=tmp_path)
    (model,) = json.loads((tmp_path / "dist/host/manifest.json").read_text())["models"]
    assert 1 <= model["weights_bytes"] / (512 * 256 * bytes_per_weight) < 1.1


@pytest.mark.parametrize("dtype", [np.float32, np.float16, np.int8])
def test_a_table_and_a_copy_of_its_transpose_are_stored_once(hardtack, tmp_path, dtype):
    table = np.random.default_rng(0).integers(-128, 128, (515, 131)).astype(dtype)

    def widen(x):
        return op.DequantizeLinear(x, 0.001) if dtype == np.int8 else op.Cast(x, to=FLOAT)

    rows = widen(op.Gather(table, given([514, 0, 17])))
    case = Case("copied", [rows, op.MatMul(given(np.eye(1, 131, 7, "f")), widen(table.T.copy()))])
    check_case(hardtack, case, tmp_path, [])
    report = json.loads(hardtack("inspect", "model.onnx", "--json", cwd=tmp_path).stdout)
    assert report["weights_bytes"] < 1.1 * table.nbytes


# A table of int4 is gathered from in another packing than a product's.
@pytest.mark.parametrize(("precision", "size"), [("f16", 2), ("int8", 1), ("int4", 2 * 0.625)])
def test_what_precision_writes_stays_small(hardtack, tmp_path, precision, size):
    model, _ = Case("tied", tied(floats(1, 256), weights(512, 256))).build()
    onnx.save(model, tmp_path / "m.onnx")
    hardtack("build", "m.onnx", "--emit=source", f"--precision={precision}", cwd=tmp_path)
    assert (tmp_path / "dist/host/m.c.weights").stat().st_size < 1.1 * 512 * 256 * size
