"""Knows a model by the SHA-256 of its graph followed by its weights, as the compiler does."""

from __future__ import annotations

import os
from pathlib import Path

from ..errors import UsageError, quoted
from ..model import Model
from ..wheel import Models, sha256_of
from .config import Config


def _files(config: Config) -> list[Path]:
    if not config.prog_file():
        raise UsageError(
            "the Config names no graph file",
            "give both files, as in Config('inference.json', 'inference.pdiparams')",
        )
    graph, weights = Path(config.prog_file()), Path(config.params_file())
    if not graph.is_file():
        raise UsageError(f"there is no file {quoted([graph])}")
    # A model without weights is saved without their file.
    return [graph, weights] if weights.is_file() else [graph]


def find_model(models: Models, config: Config) -> Model:
    if config._buffers is not None:
        title, sha256 = "memory", sha256_of(*config._buffers)
    else:
        files = _files(config)
        title, sha256 = quoted(files), sha256_of(*files)
        if len(files) == 1:
            title += f", with no weights at {quoted([config.params_file()])}"
    # PaddleOCR asks for 10 threads on any machine.
    threads = max(1, min(config.cpu_math_library_num_threads(), len(os.sched_getaffinity(0))))
    for name, expected in models.sha256.items():
        if expected == sha256:
            return models.load(name, threads)
    raise UsageError(
        f"the model in {title} (SHA-256 {sha256}) was not compiled into this paddlepaddle, "
        f"which holds only {models.listing()}",
        "name every model in one `hardtack build --emit paddle,wheel`",
    )
