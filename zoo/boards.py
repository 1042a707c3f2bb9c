"""Checks real models, and the whole table of cases, on other machines under their emulators."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from zoo.command import HARDTACK, Failure, run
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


def check_all_cases() -> str:
    tests = Path(__file__).parent.parent / "tests" / "test_cases_on_targets.py"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", "--numprocesses=auto", tests],
        env=os.environ | {"HARDTACK_ALL_CASES": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise Failure(done.stdout + done.stderr)
    return done.stdout.splitlines()[-1]
