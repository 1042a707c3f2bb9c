"""Calls a built shared library through the table of runtime/hardtack.h."""

import ctypes
import mmap
from ctypes import POINTER, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx.helper import tensor_dtype_to_np_dtype

from zoo.command import Failure
from zoo.inputs import Tensors

MAX_RANK = 16
HUGE_PAGE = 2 << 20


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
    )


class Context(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("weights", c_void_p),
        ("parallel_for", c_void_p),
        ("pool", c_void_p),
        ("threads", c_int32),
        ("seed", c_uint64),
    )


class Axis(ctypes.Structure):
    _fields_ = (("extent", c_int64), ("dim", c_int32), ("label", c_char_p))


class Port(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("axes", POINTER(Axis)),
    )


class Table(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("model_sha256", c_char_p),
        ("cpu", c_char_p),
        ("input_count", c_int32),
        ("output_count", c_int32),
        ("dim_count", c_int32),
        ("step_count", c_int32),
        ("property_count", c_int32),
        ("metadata_count", c_int32),
        ("inputs", POINTER(POINTER(Port))),
        ("outputs", POINTER(POINTER(Port))),
        ("dims", c_void_p),
        ("properties", c_void_p),
        ("metadata", c_void_p),
        ("weights", c_void_p),
        ("weights_bytes", c_size_t),
        ("weights_sha256", c_char_p),
        ("invoke", ctypes.CFUNCTYPE(c_int, POINTER(Context), c_void_p, c_void_p, c_void_p)),
        ("output_shapes", ctypes.CFUNCTYPE(c_int, POINTER(c_int64), POINTER(Tensor))),
        ("workspace_bytes", ctypes.CFUNCTYPE(c_size_t, POINTER(c_int64), c_int)),
    )


def allocate_workspace(size: int) -> NDArray[np.uint8]:
    """As runtime/program/pages.c does it: on huge pages, but for a last one under half full."""
    memory = mmap.mmap(-1, size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    whole = np.frombuffer(memory, np.uint8)
    start = -whole.ctypes.data % HUGE_PAGE
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        memory.madvise(mmap.MADV_HUGEPAGE, start, round(size / HUGE_PAGE) * HUGE_PAGE)
    return whole[start : start + size]


def describe(array: NDArray[Any]) -> Tensor:
    return Tensor(array.ctypes.data, array.nbytes, array.ndim, array.shape)


def expect_ok(status: int) -> None:
    if status != 0:
        raise Failure(f"the built library returned the status {status}")


class Library:
    """libmodel.so bound to one set of inputs, so that a call does nothing but run the model."""

    def __init__(self, path: Path, inputs: Tensors) -> None:
        get_table = ctypes.CDLL(str(path)).model_describe
        get_table.restype = POINTER(Table)
        table = get_table().contents
        self._invoke = table.invoke

        dims = (c_int64 * table.dim_count)()
        self._arrays = []  # The tensors below point into these.
        for port in (pointer.contents for pointer in table.inputs[: table.input_count]):
            array = np.ascontiguousarray(inputs[port.name.decode()])
            self._arrays.append(array)
            for axis, extent in zip(port.axes[: port.rank], array.shape, strict=True):
                if axis.dim >= 0:
                    dims[axis.dim] = extent
        self._inputs = (Tensor * table.input_count)(*map(describe, self._arrays))

        self._outputs = (Tensor * table.output_count)()
        expect_ok(table.output_shapes(dims, self._outputs))
        self._results: Tensors = {}
        for index, tensor in enumerate(self._outputs):
            port = table.outputs[index].contents
            array = np.zeros(tensor.shape[: tensor.rank], tensor_dtype_to_np_dtype(port.type))
            tensor.data = array.ctypes.data
            self._results[port.name.decode()] = array

        self.weights_bytes: int = table.weights_bytes
        self.workspace = allocate_workspace(table.workspace_bytes(dims, 1))
        self._context = Context(
            ctypes.sizeof(Context), self.workspace.ctypes.data, self.workspace.nbytes
        )

    def __call__(self) -> Tensors:
        expect_ok(self._invoke(self._context, self._inputs, self._outputs, None))
        return self._results
