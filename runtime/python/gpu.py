"""A model's handles: see hardtack_handle in hardtack.h."""

from __future__ import annotations

import ctypes
import os
import threading
import weakref

from . import abi
from .errors import (
    DataError,
    HardtackError,
    InternalError,
    MachineError,
    ShapeError,
    UsageError,
    printable,
)


def new_result() -> abi.Result:
    return abi.Result(ctypes.sizeof(abi.Result), 0, b"")


def error_for(model: abi.Model, status: int, result: abi.Result) -> HardtackError:
    reason = printable(abi.text(result.message))
    if status == abi.DEVICE_ERROR:
        hint = "nvidia-smi, or tegrastats on a Jetson, shows the state of the GPU"
        return MachineError(f"cannot run on {abi.text(model.cpu)}: {reason}", hint)
    if status == abi.BAD_DATA:
        hint = "check the values of the inputs"
        return DataError(f"the model cannot run on this data: {reason}", hint)
    if status == abi.BAD_SHAPE:
        hint = "axes that the model combines must agree"
        return ShapeError(f"the model cannot run at these sizes: {reason}", hint)
    if status == abi.BAD_ARGUMENT:
        return UsageError(reason)
    return InternalError(f"the model failed with status {status}: {reason}")


def _destroy(model: abi.Model, address: int, process: int) -> None:
    if os.getpid() == process:  # CUDA does not outlive a fork.
        model.destroy(address)


class Handle:
    """It is destroyed with the last reference to it."""

    def __init__(self, model: abi.Model, address: int) -> None:
        self.address = address
        weakref.finalize(self, _destroy, model, address, os.getpid()).atexit = False


class Handles:
    """Makes a model's handles. Those on one GPU share one copy of the weights."""

    def __init__(self, model: abi.Model) -> None:
        self._model = model
        self._alive: weakref.WeakSet[Handle] = weakref.WeakSet()
        self._lock = threading.Lock()

    def create(self, flags: int = 0) -> Handle:
        """On the calling thread's current GPU."""
        address, result = ctypes.c_void_p(), new_result()
        with self._lock:
            # Only the model knows which GPU is current, and it refuses a sibling on another.
            for sibling in [*self._alive, None]:
                size = ctypes.sizeof(abi.HandleOptions)
                options = abi.HandleOptions(size, None, sibling and sibling.address, flags)
                status = self._model.create(options, address, result)
                if status != abi.BAD_ARGUMENT:
                    break
            if address.value is None:
                raise error_for(self._model, status, result) from None
            handle = Handle(self._model, address.value)
            self._alive.add(handle)
        return handle
