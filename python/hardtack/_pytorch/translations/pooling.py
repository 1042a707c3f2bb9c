"""Adaptive average pooling, which is also interpolate's mode "area", for any sizes."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from onnxscript import opset18 as op

from .axis import Axis, column
from .sizes import DOUBLE, FLOAT, INT64, Size, Value, are_known, ceil_div, constant, scalar, size_of


def _average(x: Value, axis: Axis, real: Any) -> Value:
    old, new = scalar(axis.old), scalar(axis.new)
    firsts = op.Div(axis.outputs(INT64) * old, new)
    ends = ceil_div((axis.outputs(INT64) + 1) * old, new)
    windows = axis.windows(firsts, ceil_div(old, new) + 1)
    inside = op.Cast(op.Less(windows, column(ends)), to=real)
    return axis.weigh(x, windows, inside) / axis.spread(op.Cast(ends - firsts, to=real))


def _adaptive_average(x: Value, sizes: Sequence[Size]) -> Value:
    rank = len(x.shape)
    first = rank - len(sizes)
    axes = [Axis(at, rank, size_of(x, at), size) for at, size in enumerate(sizes, first)]
    if are_known(*sizes) and all(size == 1 for size in sizes):
        return op.ReduceMean(x, constant(list(range(first, rank))), keepdims=1)
    if first == 2 and all(are_known(a.old, a.new) and a.old % a.new == 0 for a in axes):
        window = [axis.old // axis.new for axis in axes]
        return op.AveragePool(x, kernel_shape=window, strides=window)

    real = DOUBLE if x.dtype == DOUBLE else FLOAT
    result = op.Cast(x, to=real)
    for axis in axes:
        if not axis.is_unchanged():
            result = _average(result, axis, real)
    return op.Cast(result, to=x.dtype)


def translations() -> dict[Any, Callable[..., Value]]:
    names = [f"adaptive_avg_pool{count}d" for count in (1, 2, 3)]
    names += ["_adaptive_avg_pool2d", "_adaptive_avg_pool3d"]
    return {getattr(torch.ops.aten, name).default: _adaptive_average for name in names}
