"""State that grows in place, as a key-value cache does: see `state_room` in hardtack.h."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from .dtypes import Array
from .library import Runner
from .ports import Port
from .state import State
from .values import to_tensor


def _first_rows(buffer: Array, axis: int, rows: int) -> Array:
    return buffer[(slice(None),) * axis + (slice(rows),)]


class Cache:
    """A buffer with room to spare for each growing state of one stream.

    A step writes only behind the views that the last step gave. So all views stay as they were, and
    any other value of a state, an older view included, is first copied into a new buffer.
    """

    def __init__(self, states: tuple[State, ...]) -> None:
        self._states = states
        self._axes = {s.input.name: s.growing_axis for s in states if s.growing_axis is not None}
        self._buffers: dict[str, Array] = {}
        self._latest: dict[str, Array] = {}

    def step(
        self, runner: Runner, inputs: Mapping[Port, Any], outputs: tuple[Port, ...], seed: int
    ) -> dict[str, Any] | None:
        """The outputs, or None if the model refuses the inputs."""
        tensors = {
            port.name: value if self._is_latest(port.name, value) else to_tensor(port, value)
            for port, value in inputs.items()
        }
        rows = {name: tensors[name].shape[axis] for name, axis in self._axes.items()}
        if not all(self._is_latest(name, tensors[name]) for name in rows):
            self._move(tensors, max(rows.values()) + 1)
        counts = [rows.get(state.input.name, 0) for state in self._states]
        result = runner(list({**tensors, **self._buffers}.values()), seed, counts)
        if isinstance(result, int):
            self._move(tensors, result)
            result = runner(list({**tensors, **self._buffers}.values()), seed, counts)
        if not isinstance(result, list):
            return None
        named = {port.name: value for port, value in zip(outputs, result)}
        for state in self._states:
            name = state.input.name
            if name in rows:
                view = _first_rows(self._buffers[name], self._axes[name], named[state.output.name])
                named[state.output.name] = self._latest[name] = view
        return named

    def _is_latest(self, name: str, value: Any) -> bool:
        return name in self._latest and self._latest[name] is value

    def _move(self, tensors: Mapping[str, Array], rows: int) -> None:
        """Doubles the room, so that a row is copied only about once more in all."""
        self._latest = {}
        for name, axis in self._axes.items():
            old = tensors[name]
            new = np.empty((*old.shape[:axis], 2 * rows, *old.shape[axis + 1 :]), old.dtype)
            _first_rows(new, axis, old.shape[axis])[...] = old
            self._buffers[name] = new
