"""Loading a model's shared library, and the native call."""

from __future__ import annotations

import _ctypes
import ctypes
import functools
import mmap
import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import abi
from .errors import MachineError, UsageError, printable
from .gpu import Handle


def _open(path: Path, inode: int) -> ctypes.CDLL:
    """Loads what is at `path` now. glibc answers a name that it has seen with the library that it
    loaded then, so the name spells the file's inode, in "./" and "/"."""
    spelling = "".join("./" if bit == "1" else "/" for bit in f"{inode:b}")
    return ctypes.CDLL(f"{path.parent}/{spelling}{path.name}")


class Library:
    """A model's code and weights, which are unloaded when the last reference to this goes."""

    def __init__(self, path: Path, name: str) -> None:
        shown = printable(str(path))
        if not path.is_file():
            raise UsageError(f"there is no file {shown}", "build the model with --emit shared")
        try:
            self._file = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._file).atexit = False
            library = _open(path, os.fstat(self._file).st_ino)
        except OSError as error:
            reason = error.strerror or str(error).rpartition(f"{path.name}: ")[2]
            hint = "it must be built for this machine, and not lie where `noexec` is mounted"
            raise MachineError(f"cannot load {shown}: {reason}", hint) from None
        unload = weakref.finalize(self, _ctypes.dlclose, library._handle)
        unload.atexit = False
        try:
            describe = library[f"{name}_describe"]
        except AttributeError:
            raise UsageError(f"{shown} holds no model '{printable(name)}'") from None
        describe.restype = ctypes.c_void_p
        self.address: int = describe()
        self.model = abi.Model.from_address(self.address)
        if self.model.is_for_gpu:
            unload.detach()  # CUDA's runtime is in it, and the driver may yet call that back.

    def read(self) -> bytes:
        """The file that was loaded, even if it has since been removed or replaced."""
        with mmap.mmap(self._file, 0, access=mmap.ACCESS_READ) as content:
            return content[:]


@functools.cache
def _native() -> ctypes.PyDLL:
    native = ctypes.PyDLL(str(Path(__file__).with_name("_call.so")))
    native.hardtack_python_threads.argtypes = [ctypes.c_int]
    native.hardtack_python_threads.restype = ctypes.py_object
    native.hardtack_python_runner.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.py_object]
    native.hardtack_python_runner.restype = ctypes.py_object
    return native


Runner = Callable[..., Any]
"""Runs a model on a list of tensors with a seed, in a workspace of its own: see call.c."""


def start_threads(count: int) -> object:
    """A pool, which ends with the last reference to it. 0 is one thread for each processor."""
    return _native().hardtack_python_threads(count)


def make_runner(
    library: Library,
    threads: object,
    handle: Handle | None,
    inputs: list[np.dtype[Any]],
    outputs: list[np.dtype[Any]],
) -> Runner:
    parts = (np.ndarray, np.empty, "dtype", tuple(inputs), tuple(outputs), threads, library, handle)
    address = handle.address if handle else None
    runner: Runner = _native().hardtack_python_runner(library.address, address, parts)
    return runner
