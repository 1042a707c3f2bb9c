"""Quantising, dequantising and integer products."""

import numpy as np

from cases.case import Case
from cases.expressions import floats, given, integers, op, weights

TIES = [0.5, 1.5, 2.5, -0.5, -1.5, 126.5, 300.0, -300.0]


def bytes_of(*shape, dtype=np.int8):
    return integers(*shape, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max, dtype=dtype)


def scales(*shape):
    return weights(*shape, low=0.01, high=0.1)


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
]
