"""torch.nn.functional.interpolate, in gathers and sums.

ONNX's Resize cannot say what PyTorch does: it divides where PyTorch multiplies, which moves a
nearest index by one, and it finds the output's size in single precision.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from onnxscript import ir
from onnxscript import opset18 as op

from .axis import Axis
from .filters import CUBIC, LANCZOS, LINEAR, SOFT_CUBIC, Filter, Resampler, share_areas
from .sizes import (
    DOUBLE,
    FLOAT,
    INT64,
    Size,
    Value,
    are_known,
    constant,
    scalar,
    scaled_size,
    size_of,
)

# Up to this sum of an image's new height and width, PyTorch uses a second kernel for the nearest
# modes, which rounds in another way.
SMALL_IMAGE = 128


def _axes(x: Value, sizes: Sequence[Size] | None, scales: Sequence[Any]) -> list[Axis]:
    """The overload `vec` has a list of scales; the other has sizes and a scale for each axis."""
    rank = len(x.shape)
    if scales and isinstance(scales[0], Sequence):
        scales = scales[0]
    axes = []
    for position in range(2, rank):
        old = size_of(x, position)
        scale: Any = scales[position - 2] if position - 2 < len(scales) else None
        if sizes is not None:
            new = sizes[position - 2]
        else:
            new = old if scale == 1 else scaled_size(old, scale)
        axes.append(Axis(position, rank, old, new, scale))
    return axes


def _real_for(x: Value) -> ir.DataType:
    return DOUBLE if x.dtype == DOUBLE else FLOAT


def _repeats(axis: Axis, shift: float) -> int | None:
    """How often each input appears, if the nearest index is certain to be that regular."""
    if axis.scale:
        factor = axis.scale
    elif are_known(axis.old, axis.new):
        factor = axis.new / axis.old
    else:
        return None
    if not float(factor).is_integer():
        return None
    outputs = np.arange(axis.new if are_known(axis.new) else 1 << 20, dtype=np.float32)
    nearest = np.floor((outputs + np.float32(shift)) * np.float32(1 / factor))
    return int(factor) if np.array_equal(nearest, outputs // factor) else None


def _nearest_indices(axis: Axis, shift: float, real: ir.DataType, is_small: Value) -> Value:
    outputs, step = axis.outputs(real), axis.step(real)
    if shift:
        # A fused multiply-add takes 0.5 from the product, and then it is added again.
        half = constant(shift, real)
        product = op.Cast(outputs + half, to=DOUBLE) * op.Cast(step, to=DOUBLE)
        at = op.Cast(product - constant(shift, DOUBLE), to=real) + half
    else:
        at = outputs * step
    indices = op.Cast(op.Cast(at, to=FLOAT), to=INT64)
    if is_small is None:
        return indices

    small = op.Cast((axis.outputs(FLOAT) + shift) * axis.step(FLOAT), to=INT64)
    if axis.scale and not shift:
        doubles = op.Equal(scalar(axis.old) * 2, scalar(axis.new))
        small = op.Where(doubles, op.Div(axis.outputs(INT64), 2), small)
        small = op.Where(axis.keeps_size(), axis.outputs(INT64), small)
    return op.Where(is_small, small, indices)


def _nearest(shift: float) -> Callable[..., Value]:
    def translate(x: Value, sizes: Sequence[Size] | None, *scales: Any) -> Value:
        axes = _axes(x, sizes, scales)
        repeats = [_repeats(axis, shift) for axis in axes]
        if all(repeats):
            # The compiler makes a view of this, or folds it into the convolution that follows.
            return op.Resize(
                x,
                None,
                constant([1, 1, *repeats], FLOAT),
                mode="nearest",
                coordinate_transformation_mode="asymmetric",
                nearest_mode="floor",
            )
        is_small = None
        if len(axes) == 2:
            is_small = op.LessOrEqual(scalar(axes[0].new) + scalar(axes[1].new), SMALL_IMAGE)
        real = _real_for(x)
        for axis, count in zip(axes, repeats, strict=True):
            if count != 1:
                x = axis.pick(x, _nearest_indices(axis, shift, real, is_small))
        return x

    return translate


def _filtered(kind: Filter, antialias: bool = False) -> Callable[..., Value]:
    def translate(
        x: Value, sizes: Sequence[Size] | None, align_corners: bool, *scales: Any
    ) -> Value:
        axes = _axes(x, sizes, scales)
        if x.dtype == ir.DataType.UINT8:
            result = op.Cast(x, to=ir.DataType.INT32)
            for axis in reversed(axes):
                resampler = Resampler(axis, kind, align_corners, antialias, DOUBLE)
                result = resampler.resample_bytes(result)
        else:
            real = _real_for(x)
            result = op.Cast(x, to=real)
            for axis in axes:
                result = Resampler(axis, kind, align_corners, antialias, real).resample(result)
        return op.Cast(result, to=x.dtype)

    return translate


def _inter_area(x: Value, sizes: Sequence[Size] | None, *scales: Any) -> Value:
    real = _real_for(x)
    result = share_areas(op.Cast(x, to=real), _axes(x, sizes, scales), real)
    return op.Cast(result if x.dtype.is_floating_point() else op.Round(result), to=x.dtype)


def translations() -> dict[Any, Callable[..., Value]]:
    by_name = {
        **{f"upsample_nearest{count}d": _nearest(0.0) for count in (1, 2, 3)},
        **{f"_upsample_nearest_exact{count}d": _nearest(0.5) for count in (1, 2, 3)},
        "upsample_linear1d": _filtered(LINEAR),
        "upsample_bilinear2d": _filtered(LINEAR),
        "upsample_trilinear3d": _filtered(LINEAR),
        "upsample_bicubic2d": _filtered(CUBIC),
        "_upsample_bilinear2d_aa": _filtered(LINEAR, antialias=True),
        "_upsample_bicubic2d_aa": _filtered(SOFT_CUBIC, antialias=True),
        "_upsample_lanczos2d_aa": _filtered(LANCZOS, antialias=True),
        "_upsample_inter_area2d": _inter_area,
    }
    # Older releases of PyTorch lack the last two.
    return {
        getattr(getattr(torch.ops.aten, name), overload): translate
        for name, translate in by_name.items()
        if hasattr(torch.ops.aten, name)
        for overload in ("vec", "default")
    }
