"""The 8-bit routines, and integers in the lanes of vectors."""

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


def through_bytes(x, scale, zero_point):
    return op.DequantizeLinear(op.QuantizeLinear(x, scale, zero_point), scale, zero_point)


def dequantized(*shape, axis=0, dtype=np.int8, has_zero_points=False):
    """Scales are powers of two, so that the oracle's floats are as exact as integers."""
    channels = np.arange(shape[axis])
    limits = np.iinfo(dtype)
    values = weights(*shape, low=limits.min, high=limits.max + 1, dtype=dtype)
    zero_points = ((100 + channels) * has_zero_points).astype(dtype)
    scales = (2.0 ** -(9 + channels % 3)).astype(np.float32)
    return op.DequantizeLinear(values, scales, zero_points, axis=axis)


def quantized_block(x, dtype):
    """As ONNX Runtime's quantiser writes it."""
    lowest, middle = dtype(np.iinfo(dtype).min), dtype(np.iinfo(dtype).min + 121)

    def conv(y, filters, channels, size, zero_point, **attributes):
        bias = op.DequantizeLinear(weights(filters, low=-99, high=99, dtype=np.int32), 2.0**-8)
        kernel = dequantized(filters, channels, size, size)
        y = op.Conv(y, kernel, bias, pads=[size // 2] * 4, **attributes)
        return through_bytes(y, 2.0**-6, zero_point)

    stem = conv(through_bytes(x, 2.0**-6, middle), 32, 3, 3, lowest, strides=[2, 2])
    pooled = op.MaxPool(stem, kernel_shape=[3, 3], pads=[1] * 4)
    pooled = through_bytes(pooled, 2.0**-6, lowest)
    inner = conv(conv(pooled, 32, 32, 3, middle), 32, 1, 3, middle, group=32)
    added = through_bytes(op.Add(conv(inner, 32, 32, 1, middle), pooled), 2.0**-5, middle)
    return through_bytes(
        op.Concat(added, conv(added, 6, 16, 1, lowest, group=2), axis=1), 2.0**-5, middle
    )


def dequantized_products():
    image = through_bytes(floats("n", 6, 4, 5), 2.0**-6, np.uint8(130))
    rows = through_bytes(floats("n", 3, 20), 2.0**-6, np.int8(-3))
    uneven = {"dtype": np.uint8, "has_zero_points": True}
    return [
        op.Conv(op.Pad(image, [0, 0, 1, 0] * 2), dequantized(9, 2, 3, 2, **uneven), group=3),
        op.Gemm(op.Flatten(image), dequantized(7, 120), transB=1),
        op.MatMul(rows, dequantized(20, 9, axis=1, **uneven)),
        op.Conv(rows, dequantized(5, 3, 4), pads=[3, 1]),
        # These have a scale for each step of the depth, and stay in floats.
        op.MatMul(rows, dequantized(20, 9, axis=0)),
        op.Conv(image, dequantized(6, 6, 1, 1, axis=1)),
    ]


CASES = [
    Case(
        "quantized_block",
        [quantized_block(floats("n", 3, 12, "n"), np.int8)],
        sizes=along("n", 1, 9),
    ),
    Case("dequantized_products", dequantized_products(), sizes=along("n", 1, 5)),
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
