"""Calls the hardtack command and the programs that it builds."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from zoo.inputs import Tensors, save

HARDTACK = os.environ.get("HARDTACK") or Path(__file__).parent.parent / "build" / "hardtack"


class Failure(Exception):
    """A program failed or gave a wrong answer."""


def exit_after(main: Callable[[], int | None]) -> NoReturn:
    """A Failure ends the program with a message, and not a traceback."""
    try:
        sys.exit(main())
    except Failure as failure:
        sys.exit(f"error: {failure}")


def run(*words: str | Path) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(command)} exited with {done.returncode}\n{done.stderr.strip()}")
    return done.stdout


def build(model: Path, folder: Path, *options: str, emit: str = "exe") -> Path:
    """Builds for this machine under the name `model`, and returns the folder with the results."""
    run(HARDTACK, "build", model, "--name", "model", "--emit", emit, "-o", folder, *options)
    return folder / "host"


def inspect(model: Path, *options: str) -> dict[str, Any]:
    report: dict[str, Any] = json.loads(run(HARDTACK, "inspect", model, "--json", *options))
    return report


class Program:
    """A built executable. Its inputs and outputs pass through files beside it."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def __call__(self, inputs: Tensors) -> Tensors:
        outputs = self._path.with_name("outputs.npz")
        self._run(inputs, "-o", outputs)
        return dict(np.load(outputs))

    def fastest_run(self, inputs: Tensors, seconds: float) -> float:
        return float(json.loads(self._run(inputs, "--time", str(seconds)))["min"])

    def _run(self, inputs: Tensors, *options: str | Path) -> str:
        return run(self._path, "-i", save(inputs, self._path.with_name("inputs.npz")), *options)
