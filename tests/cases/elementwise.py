"""Arithmetic, comparisons, logic, conversions and activations."""

import numpy as np

from cases.case import Case, along, numpy_oracle, onnx_reference
from cases.expressions import bools, floats, given, integers, op, weights

INF, NAN = np.inf, np.nan
INT32_MIN = np.iinfo(np.int32).min
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 1.5, 1e-20, 30.0, -30.0, INF, -INF, NAN]
ARITHMETIC = "Add Sub Mul Div Min Max"
COMPARISONS = "Equal Less LessOrEqual Greater GreaterOrEqual"
ACTIVATIONS = "Relu Sigmoid Tanh Softplus Softsign Elu Selu HardSigmoid HardSwish LeakyRelu Mish"
BITWISE = "BitwiseAnd BitwiseOr BitwiseXor"
NUMBERS = (np.float32, np.float64, np.float16, np.int8, np.uint8, np.int16, np.int32, np.int64)


def each(names, *operands, **attributes):
    return [getattr(op, name)(*operands, **attributes) for name in names.split()]


def casts(x, types=NUMBERS):
    return [op.Cast(x, to=dtype) for dtype in types]


def pair(dtype, low=-100):
    """The second is never 0."""
    return integers(37, low=low, high=100, dtype=dtype), integers(37, low=1, high=9, dtype=dtype)


def shifts(x, count):
    return [op.BitShift(x, count, direction=direction) for direction in ("LEFT", "RIGHT")]


def with_attributes(x):
    return [
        op.Elu(x, alpha=0.3),
        op.Celu(x, alpha=2.0),
        op.Selu(x, alpha=1.2, gamma=0.7),
        op.LeakyRelu(x, alpha=1.5),
        op.HardSigmoid(x, alpha=0.4, beta=0.3),
        op.ThresholdedRelu(x, alpha=0.5),
        op.Shrink(x, lambd=0.7, bias=0.2),
        op.Gelu(x),
        op.Gelu(x, approximate="tanh"),
    ]


def clips(x, low, high):
    return [op.Clip(x, low, high), op.Clip(x, None, high), op.Clip(x, low), op.Clip(x, high, low)]


def infinity_tests(x):
    return [*each("IsNaN IsInf", x), op.IsInf(x, detect_negative=0), op.IsInf(x, detect_positive=0)]


CASES = [
    Case("unary", each("Abs Neg Floor Ceil Round Sign Exp Erf Sin Cos Atan", floats(3, 13))),
    Case("positive", each("Sqrt Log Reciprocal Acosh", floats(41, low=1, high=50))),
    Case("inverse", each("Asin Acos Atanh Tan Asinh Sinh Cosh", floats(41, low=-0.99, high=0.99))),
    Case(
        "special_values",
        each("Abs Floor Round Exp Log Sqrt Asin Acos Sinh Cosh Asinh Acosh Atanh", given(SPECIAL)),
    ),
    Case("large_arguments", each("Sinh Cosh Asinh Acosh Softplus", given([89.0, -89, 1e30, 3e38]))),
    Case("infinity_tests", infinity_tests(given(SPECIAL))),
    Case(
        "doubles",
        each("Exp Log Sqrt Sin Cos Tanh Sigmoid Round", floats(19, low=0.1, dtype=np.float64)),
    ),
    Case("broadcast", each(f"{ARITHMETIC} {COMPARISONS}", floats(2, 1, 5), floats(3, 1))),
    Case("scalars", each(f"{ARITHMETIC} PRelu", floats(), floats())),
    Case(
        "broadcast_decided_at_run_time",
        each("Add Less", floats("a", 3, "c"), floats("b", 3, 5)),
        sizes=[
            {"a": a, "b": b, "c": c} for a, b, c in [(4, 4, 5), (1, 4, 1), (4, 1, 5), (0, 1, 1)]
        ],
    ),
    Case("dynamic", each(ACTIVATIONS, floats("n", 3)), sizes=along("n", 0, 1, 23)),
    Case("variadic", each("Sum Mean Min Max", floats(2, 3), floats(3), floats(2, 1))),
    Case("int32", each(f"{ARITHMETIC} {COMPARISONS} Mod {BITWISE}", *pair(np.int32))),
    Case("int64", each(f"{ARITHMETIC} {COMPARISONS} Mod {BITWISE}", *pair(np.int64))),
    Case("int8_wraps", each(f"{ARITHMETIC} Mod {BITWISE}", *pair(np.int8))),
    Case("uint8_wraps", each(f"{ARITHMETIC} Less Mod", *pair(np.uint8, low=0))),
    Case("integer_unary", each("Abs Neg Sign BitwiseNot Relu", integers(21, dtype=np.int32))),
    Case("shifts", shifts(*pair(np.uint32, low=0))),
    # ONNX leaves these undefined.
    Case(
        "division_by_zero",
        each("Div Mod", given([7, INT32_MIN, -7], np.int32), given([0, -1, 0], np.int32)),
        oracle=numpy_oracle(lambda a, b: [np.int32([0, INT32_MIN, 0]), np.int32([0, 0, 0])]),
    ),
    Case(
        "remainder_signs",
        [
            op.Mod(given([7, -7, 7, -7, 6]), given([3, 3, -3, -3, -3])),
            op.Mod(given([7, -7, 7, -7, 6]), given([3, 3, -3, -3, -3]), fmod=1),
            op.Mod(given([7.5, -7.5, 7.5]), given([2.0, 2.0, -2.0]), fmod=1),
        ],
    ),
    Case(
        "powers",
        [
            *(op.Pow(floats(17, low=0.1), power) for power in (2.0, 0.5, -1.5, floats(17))),
            op.Pow(floats(17), 3.0),
            op.Pow(floats(17), integers(17, low=0, high=4)),
            op.Pow(integers(17), integers(17, low=0, high=4, dtype=np.int32)),
            op.Pow(given([4, 9, 10]), given([0.5, 1.5, 0.5])),
            op.Pow(floats(3), np.full((2, 1), 2, np.float32)),
        ],
    ),
    Case("logic", [*each("And Or Xor Equal", bools(3, 7), bools(7)), op.Not(bools(9))]),
    Case(
        "where",
        [op.Where(bools(2, 1, 5), floats(3, 1), floats(5)), op.Where(bools(9), integers(9), 0)],
    ),
    Case(
        "nan_passes_through",
        [
            *each("Min Max", x := given(SPECIAL * 3), given(SPECIAL[::-1] * 3)),
            op.Relu(x),
            op.Clip(x, 0.0, 6.0),
        ],
    ),
    Case("cast_floats", casts(floats(29, low=0, high=120))),
    Case("cast_integers", casts(integers(29, low=-40000, high=40000), (*NUMBERS, np.bool_))),
    Case("cast_bools", [*casts(bools(11)), op.Cast(given(SPECIAL), to=np.bool_)]),
    Case("cast_like", [op.CastLike(floats(5), integers(1)), op.CastLike(integers(5), floats(1))]),
    Case("through_bfloat16", [op.Cast(op.Cast(floats(33), to=16), to=np.float32)]),
    # ONNX leaves a float that does not fit undefined.
    Case(
        "cast_saturates",
        casts(given([1e30, -1e30, NAN, -3.7]), (np.int8, np.uint8, np.int32)),
        oracle=numpy_oracle(
            lambda x: [
                np.array([np.iinfo(t).max, np.iinfo(t).min, 0, max(-3, np.iinfo(t).min)], t)
                for t in (np.int8, np.uint8, np.int32)
            ]
        ),
    ),
    Case(
        "halves",
        [
            *each("Add Mul Less Max", x := floats(35, dtype=np.float16), floats(dtype=np.float16)),
            *each("Relu Tanh", x),
            op.Where(bools(35), x, weights(35, dtype=np.float16)),
        ],
    ),
    Case("bit_cast", [op.BitCast(floats(9), to=np.int32)], opset=26),
    Case("activations", each(ACTIVATIONS, floats(67, low=-12, high=12))),
    Case("activation_attributes", with_attributes(floats(67, low=-4, high=4))),
    Case("prelu", [op.PRelu(x := floats(2, 3, 4, 5), weights(3, 1, 1)), op.PRelu(x, floats(5))]),
    Case("clip", [*clips(floats(19), -0.5, floats(low=0)), *clips(integers(19), -3, 4)]),
    Case(
        "clip_attributes",
        [op.Clip(x := floats(19), min=-0.5, max=1.0), op.Clip(x, max=0.0), op.Clip(x)],
        opset=7,
    ),
    # ONNX Runtime does not load this opset.
    Case(
        "newest",
        [*each("Log1p Expm1 Swish", x := floats(19, low=-0.9)), *each("SwiGLU GeGLU", x, x)],
        opset=29,
        oracle=onnx_reference,
    ),
]
