"""OrtValue: a tensor, a sequence or an absent optional, always in the CPU's memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..dtypes import Array
from .element_types import element_named, element_of
from .environment import check_device


class OrtValue:
    """It shares memory with the array that it was made from, and with what `numpy` gives."""

    def __init__(self, content: Any) -> None:
        self._content = content

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: Any, device_type: str = "cpu", device_id: int = 0, vendor_id: int = -1
    ) -> OrtValue:
        check_device(device_type)
        if not isinstance(numpy_obj, np.ndarray):
            raise RuntimeError(f"an OrtValue is made from an array, not {type(numpy_obj).__name__}")
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: Any,
        device_type: str = "cpu",
        device_id: int = 0,
        vendor_id: int = -1,
    ) -> OrtValue:
        check_device(device_type)
        return cls(np.zeros(shape, element_named(element_type).dtype))

    @classmethod
    def from_dlpack(cls, data: Any) -> OrtValue:
        return cls.ortvalue_from_numpy(np.from_dlpack(data))

    def has_value(self) -> bool:
        return self._content is not None

    def is_tensor(self) -> bool:
        return isinstance(self._content, np.ndarray)

    def is_tensor_sequence(self) -> bool:
        return isinstance(self._content, list) and not any(
            isinstance(item, dict) for item in self._content
        )

    def is_sparse_tensor(self) -> bool:
        return False

    def device_name(self) -> str:
        return "cpu"

    def numpy(self) -> Array:
        if not isinstance(self._content, np.ndarray):
            raise RuntimeError("this OrtValue is not a tensor")
        return self._content

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_type(self) -> str:
        return f"tensor({element_of(self.numpy().dtype).name})"

    def element_type(self) -> int:
        return element_of(self.numpy().dtype).number

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def update_inplace(self, data: Any) -> None:
        tensor, source = self.numpy(), content_of(data)
        if source.dtype != tensor.dtype or source.size != tensor.size:
            raise RuntimeError(
                f"an OrtValue of {tensor.size} {tensor.dtype} cannot take "
                f"{source.size} {source.dtype}"
            )
        tensor[...] = source.reshape(tensor.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        return self.numpy().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self.numpy().__dlpack_device__()


def content_of(value: Any) -> Any:
    """What an OrtValue holds; anything else is itself."""
    return value._content if isinstance(value, OrtValue) else value
