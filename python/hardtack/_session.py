"""InferenceSession, which compiles its model for this machine or finds it in the cache."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

from ._command import run_command
from ._options import model_file
from ._runtime.errors import HardtackError, UsageError, quoted
from ._runtime.ort.declaration import Declaration
from ._runtime.ort.errors import Fail, InvalidGraph, InvalidProtobuf
from ._runtime.ort.options import DATA_FOLDER_ENTRY, SessionOptions, refuse
from ._runtime.ort.session import Runnable, Session, check_is_onnx
from ._specialising import Specialiser


class InferenceSession(Session):
    """Takes the place of onnxruntime.InferenceSession."""

    def _load(
        self, source: Path | bytes, options: SessionOptions, threads: int
    ) -> tuple[Declaration, Runnable]:
        check_is_onnx(source)
        if isinstance(source, bytes) and DATA_FOLDER_ENTRY in options._entries:
            refuse("external data for a model in memory", "give the model's path")
        declared = _declared(source)
        declaration = Declaration(declared, options._dimensions)
        inputs = [port.name for port in declaration.inputs]
        tensors = [p.name for p in declaration.inputs if not (p.is_sequence or p.is_optional)]
        original = _Original(source, declared["data_files"])
        try:
            model = Specialiser(original.get, {"threads": threads}, inputs, tensors)
        except HardtackError as error:
            kind = InvalidGraph if isinstance(error, UsageError) else Fail
            raise kind(error.message, error.hint) from None
        if model.general:
            declaration.refine(model.general.inputs, model.general.outputs)
        else:
            original.keep_in_memory()
        return declaration, model


class _Original:
    """The model that a session was opened on. A later build must not be of another."""

    def __init__(self, source: Path | bytes, data_files: list[str]) -> None:
        self._source = source
        self._files = []
        if isinstance(source, Path):
            self._source = path = source.absolute()
            self._files = [path, *(path.parent / location for location in data_files)]
        self._versions = list(map(_version, self._files))

    def get(self) -> Path | bytes:
        for path, version in zip(self._files, self._versions):
            if _version(path) != version:
                raise UsageError(
                    f"{quoted([path])} has changed, and these inputs need another build of it",
                    "open a new session",
                )
        return self._source

    def keep_in_memory(self) -> None:
        """Lets the application delete the file. Bytes cannot have external data."""
        if len(self._files) == 1:
            self._source = self._files.pop().read_bytes()


def _version(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _declared(source: Path | bytes) -> Any:
    with tempfile.TemporaryDirectory(prefix="hardtack-") as folder:
        path = model_file(source, Path(folder))
        try:
            return run_command("inspect", ["--declared", "--", str(path)])
        except HardtackError as error:
            kind = InvalidProtobuf if isinstance(error, UsageError) else Fail
            raise kind(error.message, error.hint) from None
