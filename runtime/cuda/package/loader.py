"""Runs the model of this file's name on the GPU. Written by hardtack.

It needs Python 3.6 or later, and beside it the library that `make` builds. NumPy is optional.

    import NAME
    outputs = NAME.run(x=x)                   # a dict of arrays, by name

    model = NAME.Model()                      # a handle of its own, for one thread at a time
    model.run({"x": x}, out={"y": y}, stream=stream)

An input is a NumPy array, nested lists, an Array, or anything on the GPU that has a
__cuda_array_interface__, as the arrays of PyTorch, CuPy and Numba have.
"""

import ctypes
import importlib
import mmap
import os
import struct
import threading
from ctypes import POINTER, byref, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any, Dict, List, Mapping, NamedTuple, Optional, Sequence, Tuple

try:
    _numpy: Any = importlib.import_module("numpy")
except ImportError:
    _numpy = None

# What follows mirrors hardtack.h.

_MAX_RANK = 16
_DATA_DEPENDENT = 1
_BAD_ARGUMENT, _BAD_SHAPE, _BAD_DATA, _WORKSPACE_TOO_SMALL = 1, 2, 3, 4

# By hardtack_type. bfloat16 and the narrow types, which NumPy lacks, are integers of their bits.
_TYPES = {1: "f4", 2: "u1", 3: "i1", 4: "u2", 5: "i2", 6: "i4", 7: "i8", 9: "b1", 10: "f2"}
_TYPES.update({11: "f8", 12: "u4", 13: "u8", 16: "u2"})
_FORMATS = {"f2": "e", "f4": "f", "f8": "d", "b1": "?", "i1": "b", "i2": "h", "i4": "i", "i8": "q"}
_FORMATS.update({"u1": "B", "u2": "H", "u4": "I", "u8": "Q"})


class _Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("rank", c_int32),
        ("shape", c_int64 * _MAX_RANK),
    )


class _Context(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("weights", c_void_p),
        ("parallel_for", c_void_p),
        ("pool", c_void_p),
        ("threads", c_int32),
        ("seed", ctypes.c_uint64),
        ("state_room", c_int64),
        ("handle", c_void_p),
        ("stream", c_void_p),
    )


class _Result(ctypes.Structure):
    _fields_ = (("size", c_size_t), ("workspace_bytes", c_size_t), ("message", c_char_p))


class _Axis(ctypes.Structure):
    _fields_ = (("extent", c_int64), ("dim", c_int32), ("label", c_char_p))


class _Port(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("axes", POINTER(_Axis)),
        ("flags", c_uint32),
    )


class _Model(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("texts", c_char_p * 3),
        ("input_count", c_int32),
        ("output_count", c_int32),
        ("dim_count", c_int32),
        ("other_counts", c_int32 * 3),
        ("inputs", POINTER(POINTER(_Port))),
        ("outputs", POINTER(POINTER(_Port))),
        ("tables", c_void_p * 3),
        ("weights", c_void_p),
        ("weights_bytes", c_size_t),
        ("weights_sha256", c_char_p),
        ("invoke", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_void_p)),
        ("output_shapes", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("workspace_bytes", ctypes.CFUNCTYPE(c_size_t, c_void_p, c_int)),
        ("state_count", c_int32),
        ("state_tables", c_void_p * 2),
        ("create", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)),
        ("destroy", ctypes.CFUNCTYPE(None, c_void_p)),
        ("finish", ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p)),
    )


class DeviceError(RuntimeError):
    """There is no GPU, its driver is too old, or it failed."""


class Port(NamedTuple):
    """An input or an output."""

    name: str
    dtype: str  # As NumPy spells it: "f4".
    shape: Tuple[Optional[int], ...]  # None for a size that is not fixed.


class Array(NamedTuple):
    """A tensor in the host's memory, where there is no NumPy."""

    dtype: str
    shape: Tuple[int, ...]
    data: Any  # Any buffer, with the elements in row-major order.

    def tolist(self) -> Any:
        count = _product(self.shape)
        items: List[Any] = list(struct.unpack(f"<{count}{_FORMATS[self.dtype]}", self.data))
        for axis in reversed(range(len(self.shape))):
            size, rows = self.shape[axis], _product(self.shape[:axis])
            items = [items[row * size : (row + 1) * size] for row in range(rows)]
        return items[0]


class _Memory(NamedTuple):
    """A tensor as the library takes it. `owner` keeps it alive."""

    address: int
    shape: Tuple[int, ...]
    owner: Any
    stream: Optional[int] = None


def _product(sizes: Sequence[int]) -> int:
    product = 1
    for size in sizes:
        product *= size
    return product


def _bytes_of(port: Port, shape: Sequence[int]) -> int:
    return _product(shape) * int(port.dtype[1:])


def _port(port: _Port) -> Port:
    extents = [port.axes[axis].extent for axis in range(port.rank)]
    shape = tuple(extent if extent >= 0 else None for extent in extents)
    return Port(port.name.decode(errors="surrogateescape"), _TYPES.get(port.type, "u1"), shape)


def _check(status: int, result: _Result) -> None:
    if status == 0:
        return
    is_callers = status in (_BAD_ARGUMENT, _BAD_SHAPE, _BAD_DATA)
    raise (ValueError if is_callers else DeviceError)(result.message.decode(errors="replace"))


def _is_dense(port: Port, shape: Sequence[int], strides: Optional[Sequence[int]]) -> bool:
    if strides is None or 0 in shape:
        return True
    return all(
        shape[axis] == 1 or stride == _bytes_of(port, shape[axis + 1 :])
        for axis, stride in enumerate(strides)
    )


def _in_place(port: Port, value: Any, is_written: bool = False) -> _Memory:
    """An array on the GPU, or one of NumPy's, just as it is."""
    interface = getattr(value, "__cuda_array_interface__", None)
    interface = interface or getattr(value, "__array_interface__", None)
    if interface is None:
        raise TypeError(f"{port.name!r} must be an array on the GPU, or one of NumPy's")
    shape = tuple(interface["shape"])
    address, is_read_only = interface["data"]
    if interface["typestr"] not in ("<" + port.dtype, "|" + port.dtype):
        raise TypeError(f"{port.name!r} must be of type {port.dtype}, not {interface['typestr']}")
    if not _is_dense(port, shape, interface.get("strides")) or interface.get("mask") is not None:
        raise ValueError(f"{port.name!r} must be contiguous, in row-major order")
    if is_written and is_read_only:
        raise ValueError(f"{port.name!r} is read-only")
    return _Memory(address, shape, value, interface.get("stream"))


def _from_lists(port: Port, value: Any) -> Array:
    shape, items = [], [value]
    while items and isinstance(items[0], (list, tuple)):
        shape.append(len(items[0]))
        if any(not isinstance(row, (list, tuple)) or len(row) != shape[-1] for row in items):
            raise ValueError(f"the rows of {port.name!r} differ in length")
        items = [item for row in items for item in row]
    try:
        data = struct.pack(f"<{len(items)}{_FORMATS[port.dtype]}", *items)
    except (struct.error, OverflowError) as error:
        raise TypeError(f"{port.name!r} must hold numbers of type {port.dtype}: {error}") from None
    return Array(port.dtype, tuple(shape), data)


def _from_numpy(port: Port, value: Any) -> _Memory:
    given = _numpy.asarray(value)
    array = given.astype(port.dtype, order="C", copy=False) if given.dtype.kind in "biuf" else None
    if array is None or (port.dtype[0] != "f" and array is not given and (array != given).any()):
        raise TypeError(f"{port.name!r} must hold numbers of type {port.dtype}, not {given.dtype}")
    return _in_place(port, array if array.flags.aligned else array.copy())


def _input(port: Port, value: Any) -> _Memory:
    if hasattr(value, "__cuda_array_interface__"):
        return _in_place(port, value)
    if not isinstance(value, Array):
        if _numpy is not None:
            return _from_numpy(port, value)
        value = _from_lists(port, value)
    data = bytes(value.data)
    if value.dtype != port.dtype or len(data) != _bytes_of(port, value.shape):
        raise TypeError(
            f"{port.name!r} must have as many elements of type {port.dtype} as its shape"
        )
    buffer = ctypes.create_string_buffer(data, len(data) + 8)
    return _Memory(ctypes.addressof(buffer), tuple(value.shape), buffer)


def _new_array(port: Port, shape: Tuple[int, ...]) -> _Memory:
    if _numpy is not None:
        return _in_place(port, _numpy.empty(shape, port.dtype))
    data = (ctypes.c_char * _bytes_of(port, shape))()
    return _Memory(ctypes.addressof(data), shape, Array(port.dtype, shape, data))


def _describe(tensor: _Tensor, port: Port, memory: _Memory) -> None:
    tensor.data, tensor.bytes = memory.address, _bytes_of(port, memory.shape)
    tensor.rank = len(memory.shape)
    tensor.shape[: tensor.rank] = memory.shape


def _stream_of(tensors: Sequence[_Memory], given: Optional[int]) -> Optional[int]:
    """An array may say on which stream it is being written."""
    streams = {tensor.stream for tensor in tensors if tensor.stream is not None}
    if given is not None or not streams:
        return given
    if len(streams) > 1:
        raise ValueError("the arrays are on several streams: wait for them, and give `stream`")
    return streams.pop()


class Model:
    """The model on the calling thread's current GPU, with its weights uploaded."""

    _handle = c_void_p()

    def __init__(self) -> None:
        folder, file = os.path.split(os.path.abspath(__file__))
        name = os.path.splitext(file)[0]
        library = os.path.join(folder, f"lib{name}.so")
        if not os.path.exists(library):
            raise FileNotFoundError(f"{library} is not built yet: run `make` in its folder")
        describe = ctypes.CDLL(library)[name + "_describe"]
        describe.restype = POINTER(_Model)
        model = self._model = describe().contents
        self._inputs = [model.inputs[i].contents for i in range(model.input_count)]
        outputs = [model.outputs[i].contents for i in range(model.output_count)]
        self.inputs = [_port(port) for port in self._inputs]
        self.outputs = [_port(port) for port in outputs]
        self._depends_on_data = [bool(port.flags & _DATA_DEPENDENT) for port in outputs]
        self._workspace: Any = ()
        self._lock = threading.Lock()
        handle, result = c_void_p(), _Result(ctypes.sizeof(_Result))
        _check(model.create(None, byref(handle), byref(result)), result)
        self._handle = handle

    def close(self) -> None:
        """Gives the GPU's memory back."""
        if self._handle:
            with self._lock:
                self._model.destroy(self._handle)
                self._handle.value = None

    __del__ = close

    def run(
        self,
        inputs: Mapping[str, Any],
        out: Optional[Mapping[str, Any]] = None,
        stream: Optional[int] = None,
        seed: int = 0,
    ) -> Dict[str, Any]:
        """Runs the model, waits for it, and gives its outputs by name.

        Those in `out` are written there, on the GPU or the host. The others are new arrays on the
        host. `stream` is a cudaStream_t, and `seed` is for random operators.
        """
        out = out or {}
        self._check_names(inputs, out)
        given = [_input(port, inputs[port.name]) for port in self.inputs]
        dims = self._dims_of(given)
        tensors, results = (_Tensor * len(given))(), (_Tensor * len(self.outputs))()
        for tensor, port, memory in zip(tensors, self.inputs, given):
            _describe(tensor, port, memory)
        # If the shapes do not fit, the run says why before it touches any output.
        fits = self._model.output_shapes(dims, results) == 0
        written = self._place_outputs(results, out) if fits else {}

        context = _Context(ctypes.sizeof(_Context), seed=seed)
        context.stream = _stream_of([*given, *written.values()], stream)
        with self._lock:
            if not self._handle:
                raise ValueError("the model is closed")
            context.handle = self._handle
            self._invoke(context, dims, tensors, results)
            for tensor, port in zip(results, self.outputs):
                if port.name not in written:
                    copy = written[port.name] = _new_array(port, tuple(tensor.shape[: tensor.rank]))
                    ctypes.memmove(copy.address, tensor.data, _bytes_of(port, copy.shape))
        return {port.name: written[port.name].owner for port in self.outputs}

    def _check_names(self, inputs: Mapping[str, Any], out: Mapping[str, Any]) -> None:
        names = [port.name for port in self.inputs]
        if set(inputs) != set(names):
            raise ValueError(f"the model's inputs are {names}, not {list(inputs)}")
        names = [port.name for port, later in zip(self.outputs, self._depends_on_data) if not later]
        if not set(out) <= set(names):
            raise ValueError(f"the outputs whose sizes are known before a run are {names}")

    def _dims_of(self, given: Sequence[_Memory]) -> Any:
        dims = (c_int64 * (self._model.dim_count + 1))()
        for port, declared, memory in zip(self.inputs, self._inputs, given):
            if len(memory.shape) != len(port.shape):
                raise ValueError(f"{port.name!r} must have shape {port.shape}, not {memory.shape}")
            for axis, size in enumerate(memory.shape):
                if declared.axes[axis].dim >= 0:
                    dims[declared.axes[axis].dim] = size
        return dims

    def _place_outputs(self, results: Any, out: Mapping[str, Any]) -> Dict[str, _Memory]:
        placed = {}
        for tensor, port, later in zip(results, self.outputs, self._depends_on_data):
            if later:
                continue
            shape = tuple(tensor.shape[: tensor.rank])
            is_given = port.name in out
            memory = _in_place(port, out[port.name], True) if is_given else _new_array(port, shape)
            if memory.shape != shape:
                raise ValueError(f"{port.name!r} must have shape {shape}, not {memory.shape}")
            _describe(tensor, port, memory)
            placed[port.name] = memory
        return placed

    def _invoke(self, context: _Context, dims: Any, tensors: Any, results: Any) -> None:
        """The workspace is the handle's own, unless an output comes back in it."""
        result = _Result(ctypes.sizeof(_Result))
        needed = self._model.workspace_bytes(dims, 1)
        while True:
            if any(self._depends_on_data):
                if needed >= len(self._workspace):
                    size = max(needed, 2 * len(self._workspace)) + mmap.PAGESIZE
                    self._workspace = (ctypes.c_char * size).from_buffer(mmap.mmap(-1, size))
                context.workspace = ctypes.addressof(self._workspace)
                context.workspace_bytes = len(self._workspace)
            status = self._model.invoke(byref(context), tensors, results, byref(result))
            if status != _WORKSPACE_TOO_SMALL or not context.workspace:
                break
            needed = max(result.workspace_bytes, context.workspace_bytes)
        _check(status, result)
        _check(self._model.finish(byref(context), byref(result)), result)


_usual: List[Model] = []


def run(**inputs: Any) -> Dict[str, Any]:
    """Runs a Model that is created on first use."""
    if not _usual:
        _usual.append(Model())
    return _usual[0].run(inputs)
