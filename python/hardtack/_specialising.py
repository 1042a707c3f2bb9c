"""Models that can be compiled only once the values or the shapes of some inputs are known."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ._building import compile
from ._runtime.dtypes import Array
from ._runtime.errors import InputError, UsageError, quoted
from ._runtime.model import Model
from ._runtime.values import view_of

_BUILDS_KEPT_LOADED = 64

_Shapes = tuple[tuple[str, tuple[int, ...]], ...]
_Values = tuple[tuple[str, "np.dtype[Any]", tuple[int, ...], bytes], ...]


def as_array(value: Any) -> Array:
    array = view_of(value)
    return np.asarray(value) if array is None else array


def is_refusal(error: UsageError) -> bool:
    """Of a run's errors, only a guard that asks for a shape is the compiler's doing."""
    return not isinstance(error, InputError) or "--shape" in error.message


def _compile(
    source: Callable[[], Path | bytes], options: Mapping[str, Any], values: _Values, shapes: _Shapes
) -> Model:
    fixed = {name: np.frombuffer(data, dtype).reshape(shape) for name, dtype, shape, data in values}
    special = {
        "fix": {**(options.get("fix") or {}), **fixed},
        "shapes": {**(options.get("shapes") or {}), **dict(shapes)},
    }
    compiled: Model = compile(source(), **{**options, **special})
    return compiled


class Specialiser:
    """If the compiler needs the value or the shape of an input, as it does of one that sets an
    axis, there is a build for each that is run.

    `source` gives what compile() takes, and `options` are its keywords. Of the names of the inputs,
    `tensors` are those that have a shape, and `defaults` those that have an initializer.
    """

    def __init__(
        self,
        source: Callable[[], Path | bytes],
        options: Mapping[str, Any],
        inputs: Collection[str],
        tensors: Collection[str],
        defaults: Collection[str] = (),
    ) -> None:
        self._inputs = inputs
        self._tensors = tensors
        self._defaults = frozenset(defaults)
        self._build = functools.lru_cache(_BUILDS_KEPT_LOADED)(
            functools.partial(_compile, source, options)
        )
        self._needs_shapes = False
        self.fixed_inputs: frozenset[str] = frozenset()
        """Those whose values are compiled in."""
        self.general: Model | None = None
        """The build for all values and shapes, if there can be one."""
        try:
            self.general = self._build((), ())
        except UsageError as error:
            if not self._learn_from(error, frozenset(), had_shapes=False):
                raise

    def run(self, inputs: Mapping[str, Any], *, seed: int = 0) -> dict[str, Any]:
        while True:
            fixed, by_shape = self.fixed_inputs, self._needs_shapes
            if self._defaults:
                fixed |= self._defaults.intersection(inputs)
            try:
                if self.general and not fixed and not by_shape:
                    return self.general.run(inputs, seed=seed)
                rest = {name: value for name, value in inputs.items() if name not in fixed}
                return self._model_for(inputs, fixed, by_shape).run(rest, seed=seed)
            except UsageError as error:
                if not (is_refusal(error) and self._learn_from(error, fixed, by_shape)):
                    raise

    def _learn_from(self, error: UsageError, fixed: frozenset[str], had_shapes: bool) -> bool:
        """Whether the command asks for more than the failed build had. Its hint has the very
        options that would cure it."""
        wanted = {name for name in self._inputs if f" --fix {name}=VALUE" in error.hint} - fixed
        if wanted:
            self.fixed_inputs |= wanted
            return True
        if "--shape" in str(error) and not had_shapes:
            self._needs_shapes = True
            return True
        return False

    def _model_for(self, inputs: Mapping[str, Any], fixed: frozenset[str], by_shape: bool) -> Model:
        if missing := sorted(fixed - inputs.keys()):
            raise InputError(f"missing input {quoted(missing)}")
        values = []
        for name in sorted(fixed):
            array = as_array(inputs[name])
            values.append((name, array.dtype, array.shape, array.tobytes()))
        shaped = [name for name in self._tensors if by_shape and name in inputs.keys() - fixed]
        shapes = tuple((name, as_array(inputs[name]).shape) for name in shaped)
        return self._build(tuple(values), shapes)
