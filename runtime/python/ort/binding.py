"""IOBinding: inputs and outputs that are named once, for many runs."""

from __future__ import annotations

import copy
import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..dtypes import Array
from ..errors import HardtackError
from .element_types import element_named
from .environment import check_device
from .options import RunOptions
from .values import OrtValue, content_of

if TYPE_CHECKING:
    from .session import Session


class IOBinding:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, OrtValue | None] = {}  # None lets each run allocate it
        self._results: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        if all(name != port.name for port in self._session.get_inputs()):
            raise RuntimeError(f"the model has no input '{name}'")
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue)

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        check_device(device_type)
        self.bind_cpu_input(name, _array_at(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        check_device(device_type)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise ValueError("an output's buffer_ptr needs an element_type and a shape")
        else:
            self._outputs[name] = OrtValue(_array_at(buffer_ptr, element_type, shape))

    def get_outputs(self) -> list[OrtValue]:
        """In the order in which they were first bound."""
        values = []
        for name, bound in self._outputs.items():
            value = bound or self._results.get(name)
            if value is None:
                raise RuntimeError(f"output '{name}' has no value until run_with_iobinding")
            values.append(value)
        return values

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [copy.deepcopy(content_of(value)) for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """The CPU has nothing to wait for."""

    def synchronize_outputs(self) -> None:
        """The CPU has nothing to wait for."""


def run_bound(session: Session, binding: IOBinding, options: RunOptions | None) -> None:
    """Results are copied into bound memory after the run, so it may also be an input's."""
    if binding._session is not session:
        raise ValueError("an IOBinding works only with the session that made it")
    if not binding._outputs:
        raise RuntimeError("no output is bound")
    names = list(binding._outputs)
    try:
        results = session.run(names, binding._inputs, options)
    except (HardtackError, ValueError) as error:
        raise RuntimeError(str(error)) from error
    for name, result in zip(names, results):
        bound = binding._outputs[name]
        if bound is None:
            binding._results[name] = OrtValue(result)
        else:
            _fill(name, bound.numpy(), np.asarray(result))


def _fill(name: str, bound: Array, result: Array) -> None:
    if (bound.dtype, bound.shape) != (result.dtype, result.shape):
        raise RuntimeError(
            f"output '{name}' is {result.dtype} {list(result.shape)}, but it is bound to "
            f"{bound.dtype} {list(bound.shape)}"
        )
    bound[...] = result


def _array_at(address: int, element_type: Any, shape: Sequence[int]) -> Array:
    dtype = element_named(element_type).dtype
    if dtype.hasobject:
        raise RuntimeError("strings cannot be bound by their address")
    size = math.prod(shape) * dtype.itemsize
    if size == 0:
        return np.empty(shape, dtype)
    if address == 0:
        raise RuntimeError("buffer_ptr is null")
    memory = memoryview((ctypes.c_char * size).from_address(address))
    return np.frombuffer(memory, dtype).reshape(shape)
