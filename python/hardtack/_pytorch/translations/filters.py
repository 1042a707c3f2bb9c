"""Resampling of one axis by a weighted sum, with the arithmetic of PyTorch's CPU kernels."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from onnxscript import ir
from onnxscript import opset18 as op

from .axis import Axis, column, row_sums
from .sizes import DOUBLE, INT64, Size, Value, ceil_div, constant, like, scalar


@dataclass(frozen=True)
class Filter:
    radius: int
    weight: Callable[[Value], Value]  # Of an input at a distance from 0 to `radius`.


def _triangle(distance: Value) -> Value:
    return like(distance, 1) - distance


def _cubic(a: float) -> Callable[[Value], Value]:
    def weight(d: Value) -> Value:
        near = (d * like(d, a + 2) - like(d, a + 3)) * d * d + like(d, 1)
        far = (((d - like(d, 5)) * d + like(d, 8)) * d - like(d, 4)) * like(d, a)
        return op.Where(op.Less(d, like(d, 1)), near, far)

    return weight


def _lanczos(distance: Value) -> Value:
    angle = distance * like(distance, math.pi)
    third = angle / like(distance, 3)
    weight = op.Sin(angle) / angle * (op.Sin(third) / third)
    return op.Where(op.Greater(distance, like(distance, 0)), weight, like(distance, 1))


LINEAR = Filter(1, _triangle)
CUBIC = Filter(2, _cubic(-0.75))
SOFT_CUBIC = Filter(2, _cubic(-0.5))  # What "bicubic" means with antialias.
LANCZOS = Filter(3, _lanczos)


@dataclass(frozen=True)
class Resampler:
    axis: Axis
    filter: Filter
    align_corners: bool
    antialias: bool
    real: ir.DataType

    def resample(self, x: Value) -> Value:
        if self._skips_equal_sizes() and self.axis.is_unchanged():
            return x
        if self.antialias:
            return self.axis.weigh(x, *self._wide_taps())
        # Written out, the taps fuse into one loop.
        terms = [self.axis.pick(x, at) * self.axis.spread(weight) for at, weight in self._taps()]
        return sum(terms[1:], terms[0])

    def resample_bytes(self, x: Value) -> Value:
        """For bytes held as INT32. The weights get as many bits as fit in 16, with a sign."""
        if self.axis.is_unchanged():
            return x
        windows, weights = self._wide_taps() if self.antialias else self._merged_taps()
        units = constant([2.0**bits for bits in range(23)], DOUBLE)
        half = self._number(0.5)
        fits = op.Less(op.ReduceMax(weights, keepdims=0) * units + half, self._number(2**15))
        unit = op.ReduceMax(op.Where(fits, units, constant(1, DOUBLE)), keepdims=0)
        whole = op.CastLike(weights * unit + op.Sign(weights) * half, x)
        unit = op.CastLike(unit, x)
        total = op.Div(self.axis.weigh(x, windows, whole) + op.Div(unit, like(x, 2)), unit)
        return op.Clip(total, like(x, 0), like(x, 255))

    def _number(self, value: float) -> Value:
        return constant(value, self.real)

    def _skips_equal_sizes(self) -> bool:
        """Whether PyTorch leaves an axis of unchanged size alone, even if its scale is not 1."""
        return self.antialias or self.filter is LINEAR or self.axis.scale in (None, 1)

    def _step(self, skips_equal_sizes: bool) -> Value:
        step = self.axis.step(self.real, self.align_corners)
        if skips_equal_sizes:
            return op.Where(self.axis.keeps_size(), self._number(1), step)
        return step

    def _taps(self, skips_equal_sizes: bool = False) -> list[tuple[Value, Value]]:
        """The index and the weight of each input that an output takes."""
        step = self._step(skips_equal_sizes or self._skips_equal_sizes())
        outputs, half = self.axis.outputs(self.real), self._number(0.5)
        at = outputs * step if self.align_corners else (outputs + half) * step - half
        if self.filter is LINEAR:
            at = op.Max(at, self._number(0))
        below = op.Floor(at)
        offsets = map(self._number, range(1 - self.filter.radius, self.filter.radius + 1))
        return [(below + each, self.filter.weight(op.Abs(at - below - each))) for each in offsets]

    def _merged_taps(self) -> tuple[Value, Value]:
        """The same as matrices, with the weights beyond the edge added to that of the edge."""
        taps = self._taps(skips_equal_sizes=True)
        windows = self.axis.windows(taps[0][0], len(taps))
        shares = [
            op.Cast(op.Equal(windows, column(self.axis.clamp(at))), to=self.real) * column(weight)
            for at, weight in taps
        ]
        return windows, sum(shares[1:], shares[0])

    def _wide_taps(self) -> tuple[Value, Value]:
        """The filter widens where the axis shrinks, and what lies beyond the edge is left out."""
        step = self._step(skips_equal_sizes=True)
        width = op.Max(step, self._number(1))
        radius, half = self._number(self.filter.radius), self._number(0.5)
        reach = width * radius
        centres = (self.axis.outputs(self.real) + half) * step
        firsts = op.Max(op.Cast(centres - reach + half, to=INT64), constant(0))
        ends = op.Min(op.Cast(centres + reach + half, to=INT64), scalar(self.axis.old))
        windows = self.axis.windows(firsts, self._widest_reach() * 2 + 1)
        offsets = op.Cast(windows, to=self.real) - column(centres) + half
        distances = op.Abs(offsets * op.Reciprocal(width))
        counts = op.And(op.Less(windows, column(ends)), op.Less(distances, radius))
        zero = self._number(0)
        weights = op.Where(counts, self.filter.weight(distances), zero)
        totals = row_sums(weights)
        return windows, op.Where(op.Equal(totals, zero), zero, weights / totals)

    def _widest_reach(self) -> Size:
        """A bound on the reach, in integers so that the compiler can plan its memory."""
        radius, old, new = self.filter.radius, scalar(self.axis.old), scalar(self.axis.new)
        if self.align_corners:
            old, new = old - 1, op.Max(new - 1, constant(1))
        elif self.axis.scale:
            return math.ceil(radius * max(1 / self.axis.scale, 1))
        return op.Max(ceil_div(old * radius, new), constant(radius))


def share_areas(x: Value, axes: list[Axis], real: ir.DataType) -> Value:
    """OpenCV's INTER_AREA: exact areas if no axis grows, and otherwise two taps on every axis."""
    scales = [
        constant(axis.scale, DOUBLE)
        if axis.scale
        else scalar(axis.new, DOUBLE) / scalar(axis.old, DOUBLE)
        for axis in axes
    ]
    is_copy = op.And(*(axis.keeps_size() for axis in axes))
    zero, one = constant(0, DOUBLE), constant(1, DOUBLE)
    scales = [op.Where(is_copy, one, scale) for scale in scales]
    shrinks = op.LessOrEqual(op.Max(*scales), one)
    for axis, scale in zip(axes, scales, strict=True):
        step = op.Reciprocal(scale)
        starts = column(axis.outputs(DOUBLE) * step)
        longest = math.ceil(1 / axis.scale) if axis.scale else ceil_div(axis.old, axis.new)
        windows = axis.windows(axis.outputs(DOUBLE) * step, longest + 1)
        cells = op.Cast(windows, to=DOUBLE)

        ends = op.Min(starts + step, scalar(axis.old, DOUBLE))
        overlaps = op.Min(cells + one, ends) - op.Max(cells, starts)
        is_sliver = op.LessOrEqual(overlaps, constant(1e-3, DOUBLE))
        areas = op.Where(is_sliver, zero, overlaps) / (ends - starts)

        beyond = op.Max(column(axis.outputs(DOUBLE)) + one - (op.Floor(starts) + one) * scale, zero)
        beyond = op.Cast(op.Cast(beyond, to=ir.DataType.FLOAT), to=DOUBLE)
        distances = op.Abs(cells - op.Floor(starts) - (beyond - op.Floor(beyond)))
        weights = op.Where(shrinks, areas, op.Max(_triangle(distances), zero))
        x = axis.weigh(x, windows, op.Cast(weights, to=real))
    return x
