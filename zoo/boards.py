"""Checks real models on Raspberry Pis, under qemu."""

from pathlib import Path

import numpy as np

from zoo.command import HARDTACK, run
from zoo.inputs import save
from zoo.models import named
from zoo.oracle import Oracle

MODELS = ["resnet18.legacy", "minilm"]
BOARDS = ["pi3-32", "pi4", "pi-zero"]


def check_on_board(name: str, board: str, folder: Path) -> str:
    (model,) = named(name)
    inputs = model.samples()[0]
    given, found = save(inputs, folder / "inputs.npz"), folder / "outputs.npz"
    run(HARDTACK, "run", model.file(), "-t", board, "-i", given, "-o", found)
    return f"error {model.check(board, dict(np.load(found)), Oracle(model.file())(inputs)):.1e}"
