"""The models of a wheel, each known by the SHA-256 of its file and of its external data."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ..errors import HardtackError, quoted
from ..model import Model
from ..wheel import Models, sha256_of
from .declaration import Declaration
from .errors import Fail, NoModel, NoSuchFile
from .options import DATA_FOLDER_ENTRY, SessionOptions
from .session import check_is_onnx, title_of


class Catalogue:
    """`path` is the JSON that src/package/onnxruntime_wheel.cpp writes."""

    def __init__(self, models: Models, path: Path) -> None:
        fields = json.loads(path.read_bytes())
        self.version: str = fields["version"]
        self.build_info: str = fields["build_info"]
        self._details: dict[str, Any] = fields["models"]
        self._models = models

    def load(
        self, source: Path | bytes, options: SessionOptions, threads: int
    ) -> tuple[Declaration, Model]:
        if isinstance(source, Path):
            name = self._recognise(source, source.parent)
        else:
            name = self._recognise(source, Path(options._entries.get(DATA_FOLDER_ENTRY, "")))
        try:
            model = self._models.load(name, threads)
        except HardtackError as error:
            raise Fail(error.message, error.hint) from None
        declaration = Declaration(self._details[name]["declared"], options._dimensions)
        declaration.refine(model.inputs, model.outputs)
        return declaration, model

    def _recognise(self, source: Path | bytes, folder: Path) -> str:
        """Models that were tuned from one another may differ in nothing but their data files."""
        sha256 = sha256_of(source)
        known = self._models.sha256.items()
        detail = f"(SHA-256 {sha256})"
        for name in [name for name, expected in known if expected == sha256]:
            changed = _changed_file(self._details[name]["data_files"], folder)
            if changed is None:
                return name
            detail = f"with the data that is now in {quoted([changed])}"
        check_is_onnx(source)
        raise NoModel(
            f"{title_of(source)} {detail} was not compiled into this onnxruntime, "
            f"which holds only {self._models.listing()}",
            "name every model in one `hardtack build --emit onnxruntime,wheel`",
        )


def _changed_file(hashes: dict[str, str], folder: Path) -> Path | None:
    for location, sha256 in hashes.items():
        path = folder / location
        if not path.is_file():
            raise NoSuchFile(f"there is no file {quoted([path])}, which holds the model's data")
        if sha256_of(path) != sha256:
            return path
    return None
