"""Between what a caller has and the dense tensors that a model takes and gives."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from . import abi
from .dlpack import view_dlpack
from .dtypes import Array
from .errors import InputError, ShapeError, printable, quoted
from .ports import Port


def _refuse(port: Port, found: str, hint: str, kind: type[InputError] = InputError) -> InputError:
    return kind(f"input {quoted([port.name])} {found}, but the model takes {port.type}", hint)


def _rounded(numbers: object, dtype: np.dtype[Any]) -> Array:
    given = np.array(numbers)
    if given.dtype.kind in "OSUcmM":
        raise TypeError("not all of it is real numbers")
    return given.astype(dtype)


def _exact(numbers: object, dtype: np.dtype[Any]) -> Array:
    # As objects, integers keep all their bits whatever stands beside them.
    given = np.array(numbers, dtype=object)
    whole = dtype if dtype.kind in "biu" else np.int64  # ml_dtypes casts only from NumPy's types.
    array: Array = given.astype(whole).astype(dtype, copy=False)
    changed = given[given != array.astype(whole, copy=False).astype(object)]
    if changed.size:
        raise ValueError(f"it holds {changed[0]!r}")
    return array


def _from_numbers(port: Port, numbers: object) -> Array:
    if port.dtype.name != port.type_name:
        hint = f"install ml_dtypes, or pass the bits as an array of {port.dtype}"
        raise _refuse(port, "holds Python numbers", hint)
    convert = _rounded if "float" in port.type_name else _exact
    try:
        return convert(numbers, port.dtype)
    except (ArithmeticError, TypeError, ValueError) as error:
        hint = "give numbers that fit the type, in lists of equal lengths"
        raise _refuse(port, f"cannot be converted ({error})", hint) from None


def view_of(value: Any) -> Array | None:
    """The memory of an array of any library, or None if `value` is not one."""
    if isinstance(value, (np.ndarray, np.generic)):
        return np.asarray(value)
    try:
        return np.asarray(memoryview(value))
    except (BufferError, TypeError, ValueError):
        pass
    if hasattr(value, "__dlpack__"):
        return view_dlpack(value)
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return np.asarray(value)
    return None


def _dense(port: Port, value: Any) -> Array:
    if isinstance(value, (int, float, list, tuple, range)):
        array: Array | None = _from_numbers(port, value)
    else:
        try:
            array = view_of(value)
        except (BufferError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"input {quoted([port.name])} cannot be read: {error}") from error
    if array is None:
        found = "None" if value is None else f"a {printable(type(value).__name__)}"
        raise _refuse(port, f"is {found}", "give an array, a number or a list of numbers")
    if array.dtype != port.dtype:
        hint = f"convert it: x.astype('{port.dtype}')"
        if port.dtype.name != port.type_name:
            hint = f"install ml_dtypes, or pass the bits as {port.dtype}"
        raise _refuse(port, f"is {array.dtype}", hint)
    is_aligned = array.__array_interface__["data"][0] % array.itemsize == 0
    return array if array.flags.c_contiguous and is_aligned else array.copy()


def check_shape(port: Port, shape: tuple[int, ...]) -> None:
    if len(shape) + 1 == len(port.shape):
        hint = "if the batch axis is missing, add it: x[None]"
    elif len(shape) != len(port.shape):
        hint = "reshape the array"
    elif all(least <= size <= most for size, (least, most) in zip(shape, port.bounds)):
        return
    else:
        hint = "resize the array, or build the model for these sizes"
    raise _refuse(port, f"has shape {list(shape)}", hint, ShapeError)


def _pack(port: Port, value: Any) -> list[Array]:
    if value is None and port.is_optional:
        return [np.empty(0, port.dtype), np.array([[abi.ABSENT] + [0] * abi.MAX_RANK], np.int64)]
    if port.is_sequence and not isinstance(value, (list, tuple)):
        raise _refuse(port, "is not a list", "give a list of arrays")
    arrays = [_dense(port, each) for each in (value if port.is_sequence else [value])]
    shapes = np.zeros((len(arrays), 1 + abi.MAX_RANK), np.int64)
    for row, array in zip(shapes, arrays):
        if array.ndim > abi.MAX_RANK:
            hint = f"use {abi.MAX_RANK} axes at most"
            raise _refuse(port, f"holds an array of {array.ndim} axes", hint, ShapeError)
        row[: 1 + array.ndim] = (array.ndim, *array.shape)
    flat = [array.reshape(-1) for array in arrays] or [np.empty(0, port.dtype)]
    return [flat[0] if len(flat) == 1 else np.concatenate(flat), shapes]


def to_tensor(port: Port, value: Any) -> Array:
    """Copies only what is not dense and aligned."""
    array = _dense(port, value)
    check_shape(port, array.shape)
    return array


def to_tensors(ports: Iterable[Port], values: Iterable[Any]) -> list[Array]:
    tensors = []
    for port, value in zip(ports, values):
        tensors += [to_tensor(port, value)] if port.kind == "tensor" else _pack(port, value)
    return tensors


def _unpack(port: Port, elements: Array, shapes: Array) -> Array | list[Array] | None:
    arrays = []
    start = 0
    for rank, *sizes in shapes.tolist():
        if rank == abi.ABSENT:
            return None
        end = start + math.prod(sizes[:rank])
        arrays.append(elements[start:end].reshape(sizes[:rank]))
        start = end
    return arrays if port.is_sequence else arrays[0]


def from_tensors(ports: Iterable[Port], tensors: Iterable[Array]) -> Iterator[Any]:
    rest = iter(tensors)
    for port, tensor in zip(ports, rest):
        yield tensor if port.kind == "tensor" else _unpack(port, tensor, next(rest))
