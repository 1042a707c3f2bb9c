"""One axis of a tensor that is being resampled."""

from dataclasses import dataclass

from onnxscript import ir
from onnxscript import opset18 as op

from .sizes import DOUBLE, INT64, Size, Value, are_known, constant, count_to, like, scalar


@dataclass(frozen=True)
class Axis:
    position: int
    rank: int
    old: Size
    new: Size
    scale: float | None = None  # If the caller gave one.

    def is_unchanged(self) -> bool:
        """Whether it is certain to keep its size."""
        return self.old is self.new or (are_known(self.old, self.new) and self.old == self.new)

    def keeps_size(self) -> Value:
        return op.Equal(scalar(self.old), scalar(self.new))

    def outputs(self, dtype: ir.DataType) -> Value:
        return op.Cast(count_to(self.new), to=dtype)

    def step(self, real: ir.DataType, align_corners: bool = False) -> Value:
        """How far apart two outputs lie in the input, rounded as PyTorch rounds it."""
        if align_corners:
            gaps = scalar(self.new) - 1
            step = scalar(scalar(self.old) - 1, real) / scalar(op.Max(gaps, constant(1)), real)
            return op.Where(op.Equal(gaps, constant(0)), constant(0, real), step)
        if self.scale:
            return scalar(constant(1 / self.scale, DOUBLE), real)
        return scalar(self.old, real) / scalar(self.new, real)

    def clamp(self, indices: Value) -> Value:
        return op.Clip(op.Cast(indices, to=INT64), constant(0), scalar(self.old) - 1)

    def pick(self, x: Value, indices: Value) -> Value:
        """Beyond the edge, the edge repeats."""
        return op.Gather(x, self.clamp(indices), axis=self.position)

    def spread(self, weights: Value) -> Value:
        """Makes `weights` broadcast against what pick() gives for indices of their shape."""
        following = self.rank - self.position - 1
        return op.Unsqueeze(weights, constant(list(range(-following, 0)))) if following else weights

    def windows(self, firsts: Value, length: Size) -> Value:
        """For each output, a row of consecutive indices."""
        return column(op.Cast(firsts, to=INT64)) + count_to(length)

    def weigh(self, x: Value, windows: Value, weights: Value) -> Value:
        """The weighted sum of each window. An input of weight 0 is left out, even if it is NaN."""
        weights = self.spread(weights)
        zero = like(weights, 0)
        terms = op.Where(op.Equal(weights, zero), zero, self.pick(x, windows) * weights)
        return op.ReduceSum(terms, constant([self.position + 1]), keepdims=0)


def column(vector: Value) -> Value:
    return op.Unsqueeze(vector, constant([1]))


def row_sums(matrix: Value) -> Value:
    return op.ReduceSum(matrix, constant([1]), keepdims=1)
