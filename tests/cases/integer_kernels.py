"""The 8-bit matmul routine, and integers in the lanes of vectors."""

import numpy as np

from cases.case import Case, along, numpy_oracle, onnx_reference
from cases.expressions import floats, given, integers, op, weights

SMALL_TYPES = (np.int8, np.uint8, np.int16, np.uint16, np.int32)
EDGES = np.array([np.nan, np.inf, -np.inf, 3e9, -3e9, 2**31, 255.9, 256, -128.9, -0.9, 65536, 7.5])


def whole_range(*shape, dtype):
    return integers(*shape, low=np.iinfo(dtype).min, high=np.iinfo(dtype).max, dtype=dtype)


def product(a_type, b_type, depth, columns):
    limits = np.iinfo(b_type)
    b = weights(depth, columns, low=limits.min, high=limits.max + 1, dtype=b_type)
    return op.MatMulInteger(whole_range("n", depth, dtype=a_type), b)


def requantized(x):
    sums = op.MatMulInteger(x, weights(40, 27, low=-128, high=127, dtype=np.int8), np.uint8(131))
    scaled = op.Mul(op.Cast(sums, to=np.float32), 2.0**-10)
    return op.QuantizeLinear(op.Relu(scaled), 0.5, np.uint8(3))


def saturated(x):
    limits = [np.iinfo(dtype) for dtype in SMALL_TYPES]
    return [
        np.nan_to_num(x.astype(np.float64)).clip(to.min, to.max).astype(to.dtype) for to in limits
    ]


def through_lanes(x, dtype):
    """The floats at both ends make it a vector loop."""
    wide = op.Cast(op.Mul(x, 30000.0), to=np.int32)
    narrow = op.Cast(op.Sub(op.Mul(wide, wide), wide), to=dtype)
    other = whole_range(3, 21, dtype=dtype)
    return op.Cast(op.BitwiseXor(narrow, other), to=np.float32)


CASES = [
    Case(
        "products",
        [
            product(np.uint8, np.int8, 300, 70),
            product(np.uint8, np.uint8, 7, 1),
            product(np.int8, np.int8, 1, 17),
            requantized(whole_range("n", 3, 40, dtype=np.uint8)),
        ],
        sizes=along("n", 1, 5, 200),
        oracle=onnx_reference,  # Without VNNI, ONNX Runtime saturates pairs of products.
    ),
    # ONNX leaves these open, and ONNX Runtime gives whatever the CPU does.
    Case(
        "casts_saturate",
        (lambda x: [op.Cast(x, to=dtype) for dtype in SMALL_TYPES])(given(EDGES, np.float32)),
        oracle=numpy_oracle(saturated),
    ),
    Case("wrapping", [through_lanes(floats(3, 21), dtype) for dtype in SMALL_TYPES]),
]
