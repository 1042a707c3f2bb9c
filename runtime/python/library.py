"""Loading a model's shared library, and the native call."""

from __future__ import annotations

import _ctypes
import ctypes
import functools
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from . import abi
from .errors import MachineError, UsageError, printable

# The size and time of each file that has been loaded, by its device and inode.
_loaded: dict[tuple[int, int], tuple[int, int]] = {}


def _open(path: Path) -> ctypes.CDLL:
    """Loads what is at `path` now.

    The loader answers with a library that it already has if either the name or the inode is the
    same. So the name spells the inode, in "./" and "/", and a file that was overwritten in place
    is loaded from a copy.
    """
    status = path.stat()
    version = (status.st_size, status.st_mtime_ns)
    if _loaded.setdefault((status.st_dev, status.st_ino), version) == version:
        inode = "".join("./" if bit == "1" else "/" for bit in f"{status.st_ino:b}")
        return ctypes.CDLL(f"{path.parent}/{inode}{path.name}")
    with tempfile.TemporaryDirectory(prefix="hardtack-") as folder:
        return ctypes.CDLL(shutil.copyfile(path, os.path.join(folder, path.name)))


class Library:
    """A model's code and weights, which are unloaded when the last reference to this goes."""

    def __init__(self, path: Path, name: str) -> None:
        shown = printable(str(path))
        if not path.is_file():
            raise UsageError(f"there is no file {shown}", "build the model with --emit shared")
        try:
            library = _open(path)
        except OSError as error:
            reason = str(error).rpartition(f"{path.name}: ")[2]
            raise MachineError(
                f"cannot load {shown}: {reason}", "build the model for this machine's target"
            ) from None
        weakref.finalize(self, _ctypes.dlclose, library._handle).atexit = False
        try:
            describe = library[f"{name}_describe"]
        except AttributeError:
            raise UsageError(f"{shown} holds no model '{printable(name)}'") from None
        describe.restype = ctypes.c_void_p
        self.address: int = describe()
        self.model = abi.Model.from_address(self.address)


@functools.cache
def _native() -> ctypes.PyDLL:
    native = ctypes.PyDLL(str(Path(__file__).with_name("_call.so")))
    native.hardtack_python_threads.argtypes = [ctypes.c_int]
    native.hardtack_python_threads.restype = ctypes.py_object
    native.hardtack_python_runner.argtypes = [ctypes.c_void_p, ctypes.py_object]
    native.hardtack_python_runner.restype = ctypes.py_object
    return native


Runner = Callable[[list[Any], int], Any]
"""Runs a model on a list of tensors with a seed, in a workspace of its own: see call.c."""


def start_threads(count: int) -> object:
    """A pool, which ends with the last reference to it. 0 is one thread for each processor."""
    return _native().hardtack_python_threads(count)


def make_runner(
    library: Library, threads: object, inputs: list[np.dtype[Any]], outputs: list[np.dtype[Any]]
) -> Runner:
    parts = (np.ndarray, np.empty, "dtype", tuple(inputs), tuple(outputs), threads, library)
    runner: Runner = _native().hardtack_python_runner(library.address, parts)
    return runner
