"""Runs a model for a GPU on PyTorch's tensors, in memory from PyTorch's allocator."""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .._runtime import abi
from .._runtime.errors import InputError, UsageError, printable, quoted
from .._runtime.gpu import error_for, new_result
from .._runtime.model import Model
from .._runtime.ports import Port
from .._runtime.values import check_shape

Shapes = tuple[Sequence[int], ...]


class _Plan(NamedTuple):
    inputs: Any  # An array of abi.Tensor that lacks only the data.
    output_shapes: list[list[int] | None]  # None where data decides.
    workspace_bytes: int


def torch_dtype(port: Port) -> torch.dtype:
    dtype = getattr(torch, port.type_name, None)
    if port.kind != "tensor" or not isinstance(dtype, torch.dtype):
        hint = "call the hardtack.Model itself, with NumPy arrays"
        raise UsageError(f"a PyTorch tensor cannot hold {port!r}", hint)
    return dtype


def dense(port: Port, dtype: torch.dtype, value: Any) -> torch.Tensor:
    if not isinstance(value, torch.Tensor):
        found, hint = f"a {printable(type(value).__name__)}", "give a torch.Tensor"
    elif value.dtype != dtype:
        found, hint = str(value.dtype), f"convert it: x.to({dtype})"
    else:
        return value.resolve_neg().contiguous()
    raise InputError(f"input {quoted([port.name])} is {found}, but the model takes {dtype}", hint)


class Device:
    """A model's calls on the tensors of one device. Those of the CPU are copied there and back."""

    def __init__(self, model: Model, device: torch.device) -> None:
        if device.type not in ("cuda", "cpu"):
            raise InputError(f"the inputs are on {device}", "move them: x.cuda()")
        self._model = model
        self._table = model._library.model
        self._device = device
        self._is_gpu = device.type == "cuda"
        with torch.cuda.device(device) if self._is_gpu else contextlib.nullcontext():
            self._handle = model._handles.create(abi.DEVICE_POINTERS if self._is_gpu else 0)
        self._dtypes = [torch_dtype(port) for port in model.outputs]
        self._plan = functools.lru_cache(maxsize=64)(functools.partial(_make_plan, model))
        self._lock = threading.Lock()
        self._context = abi.Context(size=ctypes.sizeof(abi.Context), handle=self._handle.address)
        self._outputs = (abi.Tensor * len(model.outputs))()
        self._result = new_result()

    def run(self, inputs: Sequence[torch.Tensor], seed: int) -> list[torch.Tensor]:
        plan = self._plan(tuple(tensor.shape for tensor in inputs))
        outputs = [
            None if shape is None else self._empty(shape, dtype)
            for shape, dtype in zip(plan.output_shapes, self._dtypes, strict=True)
        ]
        with self._lock:
            for place, tensor in zip(
                (*plan.inputs, *self._outputs), (*inputs, *outputs), strict=True
            ):
                if tensor is not None:
                    place.data, place.bytes = tensor.data_ptr(), tensor.nbytes
            self._context.seed = seed
            workspace = self._invoke(plan)
            return [
                self._copy_out(index, workspace) if output is None else output
                for index, output in enumerate(outputs)
            ]

    def finish(self) -> None:
        with self._lock:
            self._context.stream = self._stream()
            status = self._table.finish(self._context, self._result)
            if status != abi.OK:
                raise error_for(self._table, status, self._result)

    def _stream(self) -> int:
        return torch.cuda.current_stream(self._device).cuda_stream if self._is_gpu else 0

    def _empty(self, shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
        return torch.empty(shape, dtype=dtype, device=self._device)

    def _invoke(self, plan: _Plan) -> torch.Tensor:
        """Gives the workspace. It may be let go at once: the allocator reuses it only for later
        work on the same stream."""
        context, size = self._context, plan.workspace_bytes
        context.stream = self._stream()
        while True:
            workspace = self._empty((size,), torch.uint8)
            context.workspace, context.workspace_bytes = workspace.data_ptr(), size
            status = self._table.invoke(context, plan.inputs, self._outputs, self._result)
            if status == abi.OK:
                return workspace
            if status != abi.WORKSPACE_TOO_SMALL:
                raise error_for(self._table, status, self._result)
            size = max(2 * size, self._result.workspace_bytes)

    def _copy_out(self, index: int, workspace: torch.Tensor) -> torch.Tensor:
        """A view would keep the whole workspace alive."""
        found = self._outputs[index]
        output = self._empty(found.shape[: found.rank], self._dtypes[index])
        if output.nbytes > 0:
            start = found.data - workspace.data_ptr()
            output.view(-1).view(torch.uint8).copy_(workspace[start : start + output.nbytes])
        return output


def _make_plan(model: Model, shapes: Shapes) -> _Plan:
    table = model._library.model
    inputs = (abi.Tensor * len(shapes))()
    sizes = []
    for port, shape, tensor in zip(model.inputs, shapes, inputs, strict=True):
        check_shape(port, tuple(shape))
        tensor.rank = len(shape)
        tensor.shape[: len(shape)] = shape
        sizes += [n for n, axis in zip(shape, port.shape, strict=True) if not isinstance(axis, int)]
    dims = (ctypes.c_int64 * len(sizes))(*sizes)
    outputs = (abi.Tensor * len(model.outputs))()
    if table.output_shapes(dims, outputs) != abi.OK:
        # Only a run says why, and it checks the shapes before all else.
        result = new_result()
        table.invoke(abi.Context(size=ctypes.sizeof(abi.Context)), inputs, outputs, result)
        raise error_for(table, abi.BAD_SHAPE, result)
    output_shapes = [
        None if port.contents.flags & abi.DATA_DEPENDENT else tensor.shape[: tensor.rank]
        for port, tensor in zip(table.outputs[: len(outputs)], outputs, strict=True)
    ]
    return _Plan(inputs, output_shapes, table.workspace_bytes(dims, 1))
