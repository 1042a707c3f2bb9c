"""The 8-bit floats and the types of under 8 bits. Results are cast back, for NumPy to compare.

ONNX Runtime lacks some of the types, and the reference casts with ml_dtypes.
"""

import ml_dtypes
import numpy as np

from cases.case import Case, numpy_oracle, onnx_reference
from cases.expressions import floats, given, integers, op, weights

FLOAT8 = [
    ml_dtypes.float8_e4m3fn,
    ml_dtypes.float8_e4m3fnuz,
    ml_dtypes.float8_e5m2,
    ml_dtypes.float8_e5m2fnuz,
]
FINITE = [ml_dtypes.float6_e2m3fn, ml_dtypes.float6_e3m2fn, ml_dtypes.float4_e2m1fn]
INTEGERS = [ml_dtypes.int4, ml_dtypes.uint4, ml_dtypes.int2, ml_dtypes.uint2]
EXPONENT = ml_dtypes.float8_e8m0fnu


def every_value(dtype):
    limits = ml_dtypes.iinfo(dtype) if dtype in INTEGERS else ml_dtypes.finfo(dtype)
    return np.arange(2**limits.bits, dtype=np.uint8).view(dtype)


def boundaries(dtype, *more):
    """Every value, every tie, and the floats on both sides of each."""
    values = every_value(dtype).astype(np.float32)
    values = np.unique(values[np.isfinite(values)])
    beyond = 2 * values[-1] - values[-2]
    values = np.array([-beyond, *values, beyond])
    points = np.concatenate([values, (values[1:] + values[:-1]) / 2])
    sides = [np.nextafter(points, np.float32(side)) for side in (-np.inf, np.inf)]
    return given(np.concatenate([points, *sides, [-0.0, 3e38, np.inf, -np.inf, *more]]), np.float32)


def real(x):
    return op.Cast(x, to=np.float32)


def exactly(x):
    """The bits of the value, so that the least values and the sign of 0 count. NaN gives 1."""
    return op.Where(op.IsNaN(x := real(x)), np.int32(1), op.BitCast(x, to=np.int32))


def exponent_codes(x, **attributes):
    return op.BitCast(op.Cast(x, to=EXPONENT, **attributes), to=np.uint8)


def moved(dtype):
    x = op.Cast(floats(3, 5, low=0.5, high=1.9), to=dtype)
    constant = op.Constant(value=every_value(dtype)[:3].reshape(3, 1))
    joined = op.Concat(x, constant, axis=1)
    padded = op.Pad(op.Transpose(joined), [1, 0, 0, 2], every_value(dtype)[1])
    return real(op.Reshape(padded, [-1]))


def round_trip(dtype, x, scale, zero_point, **attributes):
    zero_point = np.array(zero_point).astype(dtype)
    quantized = op.QuantizeLinear(x, scale, zero_point, **attributes)
    return op.DequantizeLinear(quantized, scale, zero_point, **attributes)


CASES = [
    Case(
        "floats_round",
        [
            *(
                exactly(op.Cast(boundaries(dtype, np.nan), to=dtype, saturate=saturate))
                for dtype in FLOAT8
                for saturate in (0, 1)
            ),
            *(exactly(op.Cast(boundaries(dtype), to=dtype)) for dtype in FINITE),
            *(
                exactly(given(every_value(dtype), dtype))
                for dtype in (*FLOAT8, *FINITE, EXPONENT, *INTEGERS)
            ),
        ],
        opset=28,
        oracle=onnx_reference,
    ),
    # From the specification: the reference differs from its table at the ends of float8e8m0, and
    # rounds a double twice.
    Case(
        "corners",
        [
            exponent_codes(x := given([0, 1e-40, 2.0**-127, 1, 1.25, 1.5, 3e38, np.inf, np.nan])),
            exponent_codes(x, round_mode="down"),
            exponent_codes(x, round_mode="nearest", saturate=0),
            real(op.Cast(given([1.0625, 1.0625 + 1e-12], np.float64), to=FLOAT8[0])),
            real(op.Cast(given([7, 8, -9, 2**40 + 3]), to=ml_dtypes.int4)),
            real(op.Cast(given([-1.9, 7.9, 8, np.nan]), to=ml_dtypes.int4)),
        ],
        opset=28,
        oracle=numpy_oracle(
            lambda *_: [
                np.uint8([0, 0, 0, 127, 128, 128, 254, 254, 255]),
                np.uint8([0, 0, 0, 127, 127, 127, 254, 254, 255]),
                np.uint8([255, 255, 0, 127, 127, 128, 255, 255, 255]),
                np.float32([1, 1.125]),
                np.float32([7, -8, 7, 3]),
                np.float32([-1, 7, 0, 0]),
            ]
        ),
    ),
    Case(
        "moved_and_quantized",
        [
            *(moved(dtype) for dtype in (FLOAT8[2], FINITE[0], ml_dtypes.uint2)),
            round_trip(ml_dtypes.int4, x := floats(3, 21), 0.2, -3),
            round_trip(ml_dtypes.uint2, x, np.float32([0.5, 1, 2]), [0, 1, 3], axis=0),
            round_trip(FLOAT8[0], x, 0.003, 0),
            round_trip(FINITE[2], x, weights(3, 3, low=0.2), np.zeros((3, 3)), block_size=8),
            op.DequantizeLinear(
                integers(2, 4, dtype=np.int8),
                np.array([0.25, 8]).astype(EXPONENT),
                axis=0,
                output_dtype=np.float32,
            ),
            op.MatMul(
                x,
                op.DequantizeLinear(
                    weights(21, 33, low=-8, high=8, dtype=ml_dtypes.int4),
                    weights(2, 33),
                    axis=0,
                    block_size=16,
                ),
            ),
        ],
        opset=28,
        oracle=onnx_reference,
    ),
]
