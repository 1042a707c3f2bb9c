"""Views of DLPack tensors. numpy.from_dlpack takes no bfloat16, and an old NumPy lacks it."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

import numpy as np

from .dtypes import Array, dtype_named

_HOST_DEVICES = (1, 3, 11)  # the CPU's memory, and that which CUDA or ROCm has pinned
_SIZED_TYPES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BYTE_TYPES = {
    6: "bool",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("rank", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class _VersionedTensor(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("manager", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
    )


_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _Memory:
    """The base of a view. The capsule is left unconsumed, so it frees the tensor when it goes."""

    def __init__(self, capsule: object, tensor: _Tensor) -> None:
        size = tensor.bits // 8
        strides = tensor.strides[: tensor.rank] if tensor.strides else None
        self.capsule = capsule
        self.__array_interface__ = {
            "version": 3,
            "data": (tensor.data + tensor.byte_offset, True),
            "typestr": f"|V{size}",
            "shape": tuple(tensor.shape[: tensor.rank]),
            "strides": tuple(stride * size for stride in strides) if strides else None,
        }


def _type_name(tensor: _Tensor) -> str:
    if tensor.lanes == 1 and tensor.bits % 8 == 0:
        if tensor.code in _SIZED_TYPES:
            return f"{_SIZED_TYPES[tensor.code]}{tensor.bits}"
        if tensor.code in _BYTE_TYPES:
            return _BYTE_TYPES[tensor.code]
    raise BufferError(f"its DLPack type {tensor.code}, of {tensor.bits} bits, is not supported")


def view_dlpack(source: Any) -> Array:
    """Raises BufferError, or whatever `source` does, if its memory cannot be read as it is."""
    if hasattr(source, "is_neg") and source.is_neg():
        raise BufferError("it has a pending negation, which DLPack loses: call resolve_neg()")
    try:
        capsule = source.__dlpack__(max_version=(1, 0))
    except TypeError:
        capsule = source.__dlpack__()
    name = _capsule_name(capsule)
    address = _capsule_pointer(capsule, name)
    if name == b"dltensor_versioned":
        tensor = _VersionedTensor.from_address(address).tensor
    elif name == b"dltensor":
        tensor = _Tensor.from_address(address)
    else:
        raise BufferError("its DLPack capsule has been used already")
    if tensor.device_type not in _HOST_DEVICES:
        raise BufferError("it is not in the CPU's memory")
    dtype = dtype_named(_type_name(tensor))
    shape = tensor.shape[: tensor.rank]
    if 0 in shape:
        return np.empty(shape, dtype)
    if not tensor.data:
        raise BufferError("it has no data")
    return np.asarray(_Memory(capsule, tensor)).view(dtype)
