"""A predictor, and the handles of its inputs and outputs."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..errors import InputError, UsageError, quoted
from ..model import Model, Port


class DataType(enum.Enum):
    FLOAT32 = 0
    INT64 = 1
    INT32 = 2
    UINT8 = 3
    INT8 = 4
    FLOAT16 = 5
    BOOL = 6
    FLOAT64 = 7
    BFLOAT16 = 8


def get_num_bytes_of_data_type(dtype: DataType) -> int:
    return 2 if dtype is DataType.BFLOAT16 else np.dtype(dtype.name.lower()).itemsize


class Tensor:
    """It stays valid from run to run."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._shape: list[int] = []
        self._array: np.ndarray[Any, Any] | None = None

    def reshape(self, shape: Sequence[int]) -> None:
        """As in Paddle, the array that is copied in has the last word."""
        self._shape = list(shape)

    def copy_from_cpu(self, data: np.ndarray[Any, Any]) -> None:
        if not isinstance(data, np.ndarray):
            raise TypeError(f"copy_from_cpu takes a NumPy array, not {type(data).__name__}")
        self._hold(np.array(data, order="C"))

    def copy_to_cpu(self) -> np.ndarray[Any, Any]:
        return self._held().copy()

    def shape(self) -> list[int]:
        return list(self._shape)

    def type(self) -> DataType:
        return DataType[self._port.type_name.upper()]

    def lod(self) -> list[list[int]]:
        return []

    def _hold(self, array: np.ndarray[Any, Any]) -> None:
        self._array, self._shape = array, list(array.shape)

    def _held(self) -> np.ndarray[Any, Any]:
        if self._array is None:
            raise InputError(
                f"the tensor {quoted([self._port.name])} holds nothing yet",
                "call copy_from_cpu on every input, and then run",
            )
        return self._array


def _handle(handles: dict[str, Tensor], kind: str, name: str) -> Tensor:
    if name not in handles:
        raise UsageError(f"the model has no {kind} {quoted([name])}", f"it has {quoted(handles)}")
    return handles[name]


class Predictor:
    """One thread uses a predictor at a time. Its clones share the model."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._inputs = {port.name: Tensor(port) for port in model.inputs}
        self._outputs = {port.name: Tensor(port) for port in model.outputs}

    def get_input_names(self) -> list[str]:
        return list(self._inputs)

    def get_output_names(self) -> list[str]:
        return list(self._outputs)

    def get_input_handle(self, name: str) -> Tensor:
        return _handle(self._inputs, "input", name)

    def get_output_handle(self, name: str) -> Tensor:
        return _handle(self._outputs, "output", name)

    def run(self) -> bool:
        outputs = self._model.run({name: handle._held() for name, handle in self._inputs.items()})
        for name, array in outputs.items():
            self._outputs[name]._hold(array)
        return True

    def clone(self) -> Predictor:
        return Predictor(self._model)

    def clear_intermediate_tensor(self) -> None:
        """There are none but the workspace, which the next run needs."""

    def try_shrink_memory(self) -> int:
        """Gives the bytes that were freed."""
        return 0
