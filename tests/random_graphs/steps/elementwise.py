"""Arithmetic, logic and casts, with broadcasting."""

import numpy as np

from cases.expressions import op
from random_graphs.draft import FLOATS, INTEGERS
from random_graphs.sizes import is_fixed
from random_graphs.steps import ANY, BYTES, COMMON, NUMBERS, SHORT_FLOATS, step

# Those that the builder has rules for, and some others.
NOTABLE = (0, 1, 1, -1, 2, 0.5, 3, -0.25, 6)


def _partner(g, x):
    if g.chance(0.2):
        number = g.pick(*NOTABLE)
        return x.scalar(number if x.dtype in FLOATS else int(abs(number)))
    return g.operand(g.stretchable(x.shape), x.dtype)


def _positive(g, x):
    return op.Add(g.pick(op.Abs(x.value), op.Mul(x.value, x.value)), x.scalar(0.5))


@step(5, SHORT_FLOATS)
def activation(g, x):
    name, attributes = g.pick(
        *[("Relu", {})] * 5,
        *((name, {}) for name in ("Sigmoid", "Tanh", "Erf", "HardSwish", "Softplus", "Softsign")),
        *((name, {}) for name in ("Selu", "Mish", "Sin", "Cos", "Atan", "Asinh", "Gelu")),
        ("Gelu", {"approximate": "tanh"}),
        ("LeakyRelu", {"alpha": g.pick(0.1, 1.5, -0.5)}),
        ("Elu", {"alpha": 0.7}),
        ("HardSigmoid", {"alpha": 0.3, "beta": 0.4}),
    )
    return x.becomes(getattr(op, name)(x.value, **attributes))


@step(2, FLOATS)
def function(g, x):
    positive, bounded = _positive(g, x), op.Tanh(x.value)
    return x.becomes(
        g.pick(
            op.Sqrt(positive),
            op.Log(positive),
            op.Reciprocal(positive),
            op.Pow(positive, x.scalar(g.pick(0.5, -0.5, -1, -2, 0, 1, 0.3))),
            op.Pow(bounded, x.scalar(g.pick(2, 3, 4))),
            op.Pow(positive, bounded),
            op.Exp(bounded),
            op.Exp(op.Neg(positive)),
            op.Mul(x.value, op.Sigmoid(x.value)),
            op.Div(_partner(g, x), positive),
        )
    )


@step(2, (*COMMON, np.int8))
def sign_or_clip(g, x):
    low, high = g.pick((0, 6), (-1, 1), (None, 1), (0, None), (1, 1), (1, -1))
    bounds = [None if bound is None else x.scalar(bound) for bound in (low, high)]
    return x.becomes(g.pick(op.Neg(x.value), op.Abs(x.value), op.Clip(x.value, *bounds)))


@step(9, NUMBERS)
def arithmetic(g, x):
    functions = [op.Add, op.Add, op.Sub, op.Mul, op.Mul]
    if x.dtype not in (np.int16, np.uint16):
        functions += [op.Max, op.Min]
    return x.becomes(g.pick(*functions)(*g.shuffled([x.value, _partner(g, x)])))


@step(1, ranks=(0, 4), types=COMMON)
def outer(g, x):
    """Both operands are stretched."""
    shape = [g.size(wide=0), *(g.size(wide=0.1) if size == 1 else size for size in x.shape)]
    other = [
        shape[0],
        *(g.pick(1, b) if a == b else b for a, b in zip(x.shape, shape[1:], strict=True)),
    ]
    if not g.fits(shape):
        return None
    return x.becomes(
        g.pick(op.Add, op.Mul)(*g.shuffled([x.value, g.operand(other, x.dtype)])), shape
    )


@step(1, SHORT_FLOATS)
def variadic(g, x):
    if g.chance(0.3):
        return x.becomes(op.PRelu(x.value, g.operand(g.stretchable(x.shape), x.dtype)))
    operands = [x.value, *(_partner(g, x) for _ in range(g.between(0, 3)))]
    return x.becomes(g.pick(op.Sum, op.Max, op.Min)(*g.shuffled(operands)))


@step(3, FLOATS)
def affine_run(g, x):
    """Constants for each channel, which fold into each other and into weights."""
    value = x.value
    axis = g.pick(min(1, x.rank - 1), x.rank - 1) if x.rank else None
    for _ in range(g.between(1, 4)):
        if x.rank and g.chance(0.15):
            axis = g.axis(x)
        shape = ()
        if x.rank and is_fixed(x.shape[axis]) and g.chance(0.7):
            shape = (x.shape[axis], *[1] * (x.rank - axis - 1))
        constant = g.constant(shape, x.dtype, g.pick((0.5, 1.5), (-1.5, -0.5)))
        combined = g.pick(op.Add, op.Sub, op.Mul)(*g.shuffled([value, constant]))
        value = combined if g.chance(0.75) else op.Div(value, constant)
    return x.becomes(value)


@step(3, INTEGERS)
def divide(g, x):
    is_signed = np.dtype(x.dtype).kind == "i"
    bounds = (-9, -2) if is_signed and g.chance(0.4) else (1, 9)
    divisor = g.parameter(g.stretchable(x.shape), x.dtype, bounds)
    return x.becomes(
        g.pick(op.Div(x.value, divisor), op.Mod(x.value, divisor), op.Mod(x.value, divisor, fmod=1))
    )


@step(3, INTEGERS)
def bits(g, x):
    if x.dtype in (np.uint8, np.uint32, np.uint64) and g.chance(0.4):
        places = g.parameter(g.stretchable(x.shape), x.dtype, (0, 7))
        return x.becomes(op.BitShift(x.value, places, direction=g.pick("LEFT", "RIGHT")))
    if g.chance(0.2):
        return x.becomes(op.BitwiseNot(x.value))
    return x.becomes(g.pick(op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor)(x.value, _partner(g, x)))


@step(10, (np.bool_,))
def logic(g, x):
    if g.chance(0.25):
        return x.becomes(op.Not(x.value))
    return x.becomes(g.pick(op.And, op.Or, op.Xor, op.Equal)(x.value, _partner(g, x)))


def _comparison(g, x):
    a, b = g.shuffled([x.value, _partner(g, x)])
    # Noise steps over the one point at which floats are equal, so it would not show that doubt.
    equal = op.Equal(op.Round(a), op.Round(b)) if x.dtype in FLOATS else op.Equal(a, b)
    return g.pick(
        op.Less(a, b), op.LessOrEqual(a, b), op.Greater(a, b), op.GreaterOrEqual(a, b), equal
    )


@step(2, NUMBERS, jumps=True)
def compare(g, x):
    if x.dtype in COMMON and g.chance(0.6):
        return x.becomes(op.Where(_comparison(g, x), _partner(g, x), _partner(g, x)))
    return x.becomes(_comparison(g, x), dtype=np.bool_)


@step(1.5, (*COMMON, np.uint8))
def mask(g, x):
    condition = g.operand(g.stretchable(x.shape), np.bool_)
    return x.becomes(op.Where(condition, *g.shuffled([x.value, _partner(g, x)])))


@step(12, (np.bool_,))
def choose(g, x):
    dtype = g.pick(np.float32, *COMMON)
    sides = [g.operand(g.stretchable(x.shape), dtype) for _ in range(2)]
    return x.becomes(op.Where(x.value, *sides), dtype=dtype)


@step(1, SHORT_FLOATS, jumps=True)
def to_whole(g, x):
    """Only a whole number is asked whether it is 0, since noise would step over that point."""
    if g.chance(0.4):
        dtype = g.pick(np.bool_, *INTEGERS)
        low = 0 if np.dtype(dtype).kind == "u" else -100
        bounded = op.Clip(op.Mul(x.value, x.scalar(4)), x.scalar(low), x.scalar(100))
        bounded = op.Round(bounded) if dtype is np.bool_ else bounded
        return x.becomes(op.Cast(bounded, to=dtype), dtype=dtype)
    whole = g.pick(op.Floor, op.Ceil, op.Round)(x.value)
    return x.becomes(g.pick(whole, whole, op.Sign(whole)))


@step(0.7, FLOATS)
def cast_float(g, x):
    dtype = g.pick(np.float32, *FLOATS)
    return x.becomes(op.Cast(x.value, to=dtype), dtype=dtype)


@step(5, (*INTEGERS, np.bool_))
def cast_integer(g, x):
    if g.chance(0.5):
        dtype = g.pick(*(dtype for dtype in ANY if dtype not in FLOATS))
        return x.becomes(op.Cast(x.value, to=dtype), dtype=dtype)
    # By way of a byte, since what has wrapped around is far from 1.
    small = x.value if x.dtype in (*BYTES, np.bool_) else op.Cast(x.value, to=np.int8)
    y = x.becomes(None, dtype=g.pick(np.float32, np.float32, *FLOATS))
    return y.becomes(op.Mul(op.Cast(small, to=y.dtype), y.scalar(1 / 32)))
