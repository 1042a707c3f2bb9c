"""Python's arithmetic on sizes, as in `int(height * 0.7)`.

The exporter does it in single precision, which can be off by one, and rounds `//` towards zero.
Where integers give the same answer they are used, so that a size stays a formula for the compiler.
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

import torch
from onnxscript import ir
from onnxscript import opset18 as op

Value: TypeAlias = Any  # A tensor of the ONNX graph.
Size: TypeAlias = Any  # An int, or a scalar Value.

FLOAT, DOUBLE, INT64 = ir.DataType.FLOAT, ir.DataType.DOUBLE, ir.DataType.INT64


def constant(value: Any, dtype: ir.DataType = INT64) -> Value:
    return op.Constant(value=ir.tensor(value, dtype=dtype))


def like(x: Value, number: float) -> Value:
    """A bare Python float would become FLOAT, whatever the type of the other operand."""
    return op.CastLike(constant(number, DOUBLE), x)


def scalar(number: Size | float, dtype: ir.DataType = INT64) -> Value:
    if not isinstance(number, ir.Value):
        return constant(number, dtype)
    return op.Cast(number.meta.get("double", number), to=dtype)


def size_of(x: Value, axis: int) -> Size:
    size = x.shape[axis]
    return size if isinstance(size, int) else op.Squeeze(op.Shape(x, start=axis, end=axis + 1))


def are_known(*sizes: Size) -> bool:
    return all(isinstance(size, int) for size in sizes)


def count_to(size: Size) -> Value:
    return op.Range(constant(0), scalar(size), constant(1))


def ceil_div(size: Size, divisor: Size) -> Value:
    """For a size that is not negative, and a positive divisor."""
    return op.Div(scalar(size) + scalar(divisor) - 1, scalar(divisor))


def scaled_size(size: Size, scale: float) -> Size:
    """int(size * scale)"""
    return int(size * scale) if are_known(size) else _trunc(_multiply(size, scale))


def _is_float(number: Any) -> bool:
    if isinstance(number, ir.Value):
        return number.dtype in (FLOAT, DOUBLE) or "double" in number.meta
    return isinstance(number, float)


def _python_float(double: Value) -> Value:
    """The exporter insists on FLOAT, so the exact value travels beside it."""
    value = op.Cast(double, to=FLOAT)
    value.meta["double"] = double
    return value


def _whole(number: Any) -> Value | None:
    """The integer Value that `number` is, or was converted from."""
    if not isinstance(number, ir.Value):
        return None
    return number.meta.get("whole") if _is_float(number) else number


def _arithmetic(name: str) -> Callable[[Any, Any], Value]:
    def translate(a: Any, b: Any) -> Value:
        if _is_float(a) or _is_float(b):
            return _python_float(getattr(op, name)(scalar(a, DOUBLE), scalar(b, DOUBLE)))
        return getattr(op, name)(scalar(a), scalar(b))

    return translate


def _to_float(number: Any) -> Value:
    value = _python_float(scalar(number, DOUBLE))
    value.meta["whole"] = _whole(number)
    return value


def _multiply(a: Any, b: Any) -> Value:
    product = _arithmetic("Mul")(a, b)
    for size, scale in ((_whole(a), b), (_whole(b), a)):
        if size is not None and isinstance(scale, float) and math.isfinite(scale):
            product.meta["scaled"] = size, Fraction(scale)
    return product


def _divide(a: Any, b: Any) -> Value:
    quotient = _python_float(op.Div(scalar(a, DOUBLE), scalar(b, DOUBLE)))
    if _whole(a) is not None and isinstance(b, int | float) and b > 0 and float(b).is_integer():
        quotient.meta["scaled"] = _whole(a), 1 / Fraction(b)
    return quotient


def _floor_divide(a: Any, b: Any) -> Value:
    if _is_float(a) or _is_float(b):
        return _python_float(op.Floor(scalar(_divide(a, b), DOUBLE)))
    a, b = scalar(a), scalar(b)
    return op.Div(op.Sub(a, op.Mod(a, b)), b)


def _as_quotient(number: Value, may_exceed: bool = False) -> tuple[Value, int] | None:
    """Integers whose quotient rounds to the same whole numbers as `number`, if there are any."""
    if "scaled" not in number.meta:
        return None
    size, scale = number.meta["scaled"]
    simple = scale.limit_denominator(4096)
    error = scale / simple - 1 if simple else 1
    # An error within this is lost when the product is rounded to a double.
    lost = Fraction(1, 2**54)
    if not -lost <= error <= (4 * lost if may_exceed else lost):
        return None
    return op.Mul(size, constant(simple.numerator)), simple.denominator


def _trunc(number: Value) -> Value:
    if quotient := _as_quotient(number, may_exceed=True):
        return op.Div(quotient[0], constant(quotient[1]))
    return op.Cast(scalar(number, DOUBLE), to=INT64)


def _floor(number: Value) -> Value:
    if quotient := _as_quotient(number):
        return _floor_divide(*quotient)
    return op.Cast(op.Floor(scalar(number, DOUBLE)), to=INT64)


def _ceil(number: Value) -> Value:
    if quotient := _as_quotient(number):
        return _floor_divide(op.Add(quotient[0], constant(quotient[1] - 1)), quotient[1])
    return op.Cast(op.Ceil(scalar(number, DOUBLE)), to=INT64)


def _round(number: Value, digits: int | None = None) -> Value:
    if digits is not None:
        raise NotImplementedError("round() of a size to a number of digits")
    return op.Cast(op.Round(scalar(number, DOUBLE)), to=INT64)


def translations() -> dict[Any, Callable[..., Value]]:
    return {
        operator.add: _arithmetic("Add"),
        operator.sub: _arithmetic("Sub"),
        operator.mul: _multiply,
        operator.truediv: _divide,
        operator.floordiv: _floor_divide,
        torch.sym_float: _to_float,
        math.trunc: _trunc,
        math.floor: _floor,
        math.ceil: _ceil,
        round: _round,
    }
