"""State: outputs that are fed back as inputs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import abi
from .dtypes import Array
from .ports import Port
from .values import to_tensor


@dataclass(frozen=True)
class State:
    input: Port
    output: Port
    reset_shape: tuple[int | tuple[Port, int], ...]
    """For each axis a size, or the axis of another input whose size it takes."""
    growing_axis: int | None
    """The axis along which a step only appends to it, if a stream can do that in place."""

    def zeros(self, inputs: Mapping[str, Any]) -> Array:
        shape = [
            size
            if isinstance(size, int)
            else to_tensor(size[0], inputs[size[0].name]).shape[size[1]]
            for size in self.reset_shape
        ]
        return np.zeros(shape, self.input.dtype)


def read_states(
    model: abi.Model, inputs: tuple[Port, ...], outputs: tuple[Port, ...]
) -> tuple[State, ...]:
    dims = [
        (port, axis)
        for port in inputs
        for axis, size in enumerate(port.shape)
        if not isinstance(size, int)
    ]
    can_grow = model.size > abi.Model.growing_axes.offset and model.growing_axes
    states = []
    for i, state in enumerate(model.states[: model.state_count]):
        axes = state.reset_axes[: len(inputs[state.input].shape)]
        shape = tuple(dims[axis.dim] if axis.dim >= 0 else axis.extent for axis in axes)
        growing = model.growing_axes[i] if can_grow and model.growing_axes[i] >= 0 else None
        states.append(State(inputs[state.input], outputs[state.output], shape, growing))
    return tuple(states)
