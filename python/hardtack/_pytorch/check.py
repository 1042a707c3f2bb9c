"""Compares a compiled module with eager PyTorch, across the ranges of its dimensions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from .._runtime.errors import HardtackError, MachineError, UsageError
from .assumptions import KEEP_SIZES_SYMBOLIC
from .eager import Eager, Tensors, summary
from .layout import Layout, Point, Shapes, describe
from .samples import Assumption, nearby_points, sample_points

Compiled = Callable[[Tensors], Mapping[str, Any]]

# An error may be this many times that which rounding the inputs, or the outputs, would cause.
_ROUNDINGS = 8


@dataclass(frozen=True)
class Check:
    eager: Eager
    layout: Layout
    assumptions: Sequence[Assumption]
    compiled: Compiled
    tolerance: float

    def run(self) -> None:
        """Raises UsageError at the first difference."""
        if self.eager.shapes() == self.layout.shapes(self.layout.typical()):
            self._compare(self.eager.examples, self.eager.run(self.eager.examples))
        failures = []
        for point in sample_points(self.layout, self.assumptions):
            if error := self._try(point):
                failures.append(f"{describe(self.layout.shapes(point))} ({summary(error)})")
                any(self._try(other) is None for other in nearby_points(self.layout, point))
        if failures:
            others = f" and {len(failures) - 1} more" if len(failures) > 1 else ""
            note = f"the module itself fails on {failures[0]}{others}, so those are unchecked"
            self.eager.notes[note] = None
        if self.eager.is_random:
            self.eager.notes["the module draws random numbers, so only shapes were checked"] = None

    def _try(self, point: Point) -> Exception | None:
        """Gives the module's own exception, if it does not run at that point."""
        shapes = self.layout.shapes(point)
        # An integer may be an index into an axis, or its length.
        limits = [None, max(min(point.values(), default=1) - 1, 1), 0]
        has_integers = any(not x.is_floating_point() for x in self.eager.examples.values())
        errors = []
        for limit in limits if has_integers else [None]:
            inputs = self.eager.inputs(shapes, limit)
            try:
                expected = self.eager.run(inputs)
            except Exception as error:
                errors.append(error)
            else:
                self._compare(inputs, expected)
                return None
        return errors[0]

    def _compare(self, inputs: Tensors, expected: Tensors) -> None:
        shapes = {name: tuple(tensor.shape) for name, tensor in inputs.items()}
        try:
            found = self.compiled(inputs)
        except MachineError:
            raise
        except HardtackError as error:
            raise self._report(shapes, f"it fails: {error.message}") from error
        if list(found) != list(expected):
            raise self._report(shapes, f"it gives {list(found)}, not {list(expected)}")
        for name, wanted in expected.items():
            if found[name].shape != tuple(wanted.shape):
                problem = f"'{name}' is {list(found[name].shape)}, not {list(wanted.shape)}"
                raise self._report(shapes, problem)
            if problem := self._difference(name, _as_tensor(found[name], wanted), wanted, inputs):
                raise self._report(shapes, problem)

    def _difference(
        self, name: str, found: torch.Tensor, wanted: torch.Tensor, inputs: Tensors
    ) -> str:
        if self.eager.is_random or wanted.numel() == 0:
            return ""
        if not wanted.is_floating_point():
            # Among many, a few may be near ties, as in the argmax of a segmentation.
            count = int((found != wanted).sum())
            is_close = count <= self.tolerance * wanted.numel()
            return "" if is_close else f"{count} of {wanted.numel()} values of '{name}' differ"
        error = _largest_error(found, wanted)
        largest = wanted.double().nan_to_num(0, 0, 0).abs().max().item()
        tolerance = max(self.tolerance, _ROUNDINGS * torch.finfo(wanted.dtype).eps)
        if error <= tolerance * largest or error <= _ROUNDINGS * self._noise(name, wanted, inputs):
            return ""
        return f"'{name}' is off by {error:.3g}, where its largest value is {largest:.3g}"

    def _noise(self, name: str, wanted: torch.Tensor, inputs: Tensors) -> float:
        """How far an output moves if each input moves by its last bit, as after a cancellation."""
        nudged = {
            key: torch.nextafter(x, x.flip(list(range(x.dim())))) if x.is_floating_point() else x
            for key, x in inputs.items()
        }
        moved = self.eager.run(nudged)[name]
        noise = _largest_error(moved, wanted) if moved.shape == wanted.shape else 0.0
        return noise if np.isfinite(noise) else 0.0

    def _report(self, shapes: Shapes, problem: str) -> UsageError:
        message = f"the compiled model differs from the module on {describe(shapes)}: {problem}"
        broken = [each.text for each in self.assumptions if not each.holds(shapes)]
        if broken:
            message += f"; the export froze a size or a branch, assuming {' and '.join(broken[:3])}"
            return UsageError(message, KEEP_SIZES_SYMBOLIC)
        return UsageError(
            message,
            "the export may have frozen a size or a value that changes between calls; if the "
            f"difference is only rounding, give a tolerance above {self.tolerance:g}",
        )


def _as_tensor(array: Any, like: torch.Tensor) -> torch.Tensor:
    """By way of its bytes, since NumPy has no bfloat16 of its own."""
    if array.size == 0:
        return torch.empty_like(like)
    data = torch.from_numpy(np.frombuffer(bytearray(array.tobytes()), np.uint8))
    return data.view(like.dtype).reshape(like.shape)


def _largest_error(found: torch.Tensor, wanted: torch.Tensor) -> float:
    """NaN matches NaN, and an infinity itself."""
    are_same = (found == wanted) | (found.isnan() & wanted.isnan())
    errors = (found.double() - wanted.double()).abs().nan_to_num(torch.inf, torch.inf)
    return float(errors.masked_fill(are_same, 0).max())
