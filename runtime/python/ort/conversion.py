"""Between the values that ONNX Runtime's `run` takes and gives, and those of a compiled model."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import quoted
from .declaration import DeclaredPort
from .errors import Fail, InvalidArgument
from .values import content_of


class Inlet:
    """Takes the values of one input, and refuses them with the exceptions of ONNX Runtime."""

    def __init__(self, port: DeclaredPort) -> None:
        self._port = port
        self._title = f"input {quoted([port.name])}"
        self._dtype = port.element.dtype
        self._shape = None if port.is_sequence else port.shape
        self._fixed_axes = [
            (axis, size) for axis, size in enumerate(self._shape or []) if isinstance(size, int)
        ]

    def take(self, value: Any) -> Any:
        if type(value) is not np.ndarray:
            value = content_of(value)
        if value is None:
            if self._port.is_optional:
                return None
            raise Fail(f"{self._title} is None, but it is not optional")
        return self._sequence(value) if self._port.is_sequence else self._tensor(value)

    def _sequence(self, value: Any) -> list[Array]:
        if not isinstance(value, list):
            raise InvalidArgument(f"{self._title} is a sequence", "give a list of arrays")
        if not all(isinstance(item, np.ndarray) for item in value):
            raise RuntimeError(f"{self._title} is a sequence, so its list must hold only arrays")
        return [self._tensor(item) for item in value]

    def _tensor(self, value: Any) -> Array:
        array = value if isinstance(value, np.ndarray) else self._from_list(value)
        if array.dtype != self._dtype:
            raise InvalidArgument(
                f"{self._title} is {array.dtype}, but the model takes {self._dtype}",
                f"convert it: x.astype('{self._dtype}')",
            )
        if self._shape is None:
            return array
        shape = array.shape
        if len(shape) != len(self._shape):
            if shape == (1,) and not self._shape:  # applications often give a scalar so
                return array.reshape(())
            raise self._wrong_shape(shape)
        for axis, size in self._fixed_axes:
            if shape[axis] != size:
                raise self._wrong_shape(shape)
        return array

    def _from_list(self, value: Any) -> Array:
        if not isinstance(value, list):
            raise RuntimeError(f"{self._title} is a {type(value).__name__}, not an array or a list")
        try:
            return np.array(value, self._dtype)
        except (OverflowError, TypeError, ValueError) as error:
            raise RuntimeError(f"the list of {self._title} is not a tensor: {error}") from None

    def _wrong_shape(self, shape: tuple[int, ...]) -> InvalidArgument:
        return InvalidArgument(
            f"{self._title} has shape {list(shape)}, but the model takes {self._shape}"
        )


class Labeller:
    """Makes a classifier's strings from their positions, or ZipMap's maps from rows of scores."""

    def __init__(self, labels: list[Any], is_maps: bool) -> None:
        self._is_maps = is_maps
        # ONNX Runtime's maps are in order of key.
        self._order = sorted(range(len(labels)), key=labels.__getitem__)
        self._keys = sorted(labels)
        self._labels = np.array(labels, object)

    def label(self, array: Array) -> Any:
        if self._is_maps:
            return [dict(zip(self._keys, row)) for row in array[:, self._order].tolist()]
        return self._labels[array]
