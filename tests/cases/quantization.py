"""Quantising, dequantising and integer products."""

import numpy as np

from cases.case import Case, along, numpy_oracle
from cases.expressions import floats, given, integers, op, weights

TIES = [0.5, 1.5, 2.5, -0.5, -1.5, 126.5, 300.0, -300.0]


def bytes_of(*shape, dtype=np.int8):
    return integers(*shape, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max, dtype=dtype)


def scales(*shape):
    return weights(*shape, low=0.01, high=0.1)


def constant_bytes(*shape, dtype=np.int8):
    """Signed ones have 7 bits: without VNNI, ONNX Runtime saturates pairs of larger products."""
    low, high = (-64, 64) if dtype is np.int8 else (0, 256)
    return weights(*shape, low=low, high=high, dtype=dtype)


def qlinear_conv(x, filters, *shape, **attributes):
    w = (constant_bytes(filters, *shape), scales(filters), np.zeros(filters, np.int8))
    bias = weights(filters, low=-9999, high=9999, dtype=np.int32)
    return op.QLinearConv(x, 0.0173, np.uint8(121), *w, 0.31, np.uint8(117), bias, **attributes)


def products_by_row(a, b, rows, columns):
    sums = (a.astype(np.int32) - rows[:, None]) @ (b.astype(np.int32) - columns)
    steps = np.rint(sums * (ROW_SCALES[:, None] * COLUMN_SCALES)) + 1
    return [sums, sums[..., 0], steps.clip(-128, 127).astype(np.int8)]


ROW_SCALES = np.float32([2**-5, 2**-6, 2**-7])
COLUMN_SCALES = np.float32([2**-1, 2**-2, 2**-3, 2**-4])

CASES = [
    Case(
        "quantize",
        [
            op.QuantizeLinear(x := floats(2, 3, 8), 0.01),
            op.QuantizeLinear(x, 0.02, np.int8(-5)),
            op.QuantizeLinear(x, 0.001, np.uint16(3000)),
            op.QuantizeLinear(x, scales(3), np.uint8([0, 100, 200])),
            op.QuantizeLinear(x, scales(2, 3, 3), axis=-1, block_size=3, output_dtype=np.int8),
        ],
    ),
    Case(
        "ties_round_to_even",
        [op.QuantizeLinear(given(TIES), 1.0, np.int8(3))],
    ),
    Case(
        "data_that_begins_with_a_constant",
        [
            op.DequantizeLinear(
                op.QuantizeLinear(op.Mul(-0.6, floats(3, 8)), 0.03, np.int8(0)), 0.03, np.int8(0)
            )
        ],
    ),
    Case(
        "dequantize",
        [
            op.DequantizeLinear(x := bytes_of(2, 3, 8), 0.5),
            op.DequantizeLinear(x, scales(2), np.int8([-100, 100]), axis=0),
            op.DequantizeLinear(x, scales(2, 3, 2), axis=2, block_size=4),
            op.DequantizeLinear(integers(5, dtype=np.int32), 0.25),
            op.DequantizeLinear(bytes_of(5, dtype=np.uint8), np.float16(0.5), np.uint8(128)),
        ],
    ),
    Case(
        "quantized_weights",
        [
            op.MatMul(
                floats(3, 9),
                op.DequantizeLinear(weights(9, 20, low=-99, high=99, dtype=np.int8), scales(20)),
            )
        ],
    ),
    Case(
        "dynamic_range",
        [
            *op.DynamicQuantizeLinear(floats(3, 7), outputs=3),
            *op.DynamicQuantizeLinear(floats(9, low=1), outputs=3),
            *op.DynamicQuantizeLinear(given([0.0, 0.0]), outputs=3),
        ],
    ),
    Case(
        "integer_product",
        [
            op.MatMulInteger(x := bytes_of(2, 3, 9, dtype=np.uint8), bytes_of(9, 4)),
            op.MatMulInteger(x, bytes_of(9, 4), np.uint8(7), np.int8([1, -2, 3, 0])),
        ],
    ),
    # ONNX Runtime takes only one zero point for the left operand.
    Case(
        "zero_points_by_row",
        [
            op.MatMulInteger(
                a := bytes_of(2, 3, 9), b := bytes_of(9, 4), za := bytes_of(3), zb := bytes_of(4)
            ),
            op.MatMulInteger(a, op.Gather(b, 0, axis=1), za, op.Gather(zb, 0)),
            op.QLinearMatMul(a, ROW_SCALES, za, b, COLUMN_SCALES, zb, 1.0, np.int8(1)),
        ],
        oracle=numpy_oracle(products_by_row),
    ),
    Case(
        "integer_convolutions",
        [
            op.ConvInteger(
                x := bytes_of(2, 4, "h", 7, dtype=np.uint8),
                constant_bytes(5, 4, 3, 2, dtype=np.uint8),
                np.uint8(100),
                np.uint8(131),
                pads=[1, 0, 2, 1],
                strides=[2, 1],
                dilations=[1, 2],
            ),
            op.ConvInteger(x, bytes_of(3, 4, 2, 2, dtype=np.uint8), auto_pad="SAME_LOWER"),
            qlinear_conv(x, 18, 4, 3, 3, auto_pad="SAME_UPPER", strides=[2, 2]),
            qlinear_conv(x, 6, 4, 1, 1),
            qlinear_conv(x, 4, 1, 3, 3, group=4, pads=[1, 1, 1, 1]),
            qlinear_conv(bytes_of(1, 2, 9, dtype=np.uint8), 3, 2, 4),
            op.QLinearMatMul(
                *(x, 0.0173, np.uint8(121)),
                *(constant_bytes(7, 5), scales(5), np.int8([0, 1, -2, 3, 0])),
                *(0.31, np.uint8(117)),
            ),
        ],
        sizes=along("h", 1, 8),
    ),
]
