"""Builds models for CUDA and runs them on the stand-in in tests/cuda."""

import subprocess
from pathlib import Path

import numpy as np

NVCC = Path(__file__).parent / "cuda" / "nvcc"


class Stopped(AssertionError):
    """The build or the program ended with an error."""


def _check(done):
    if done.returncode != 0:
        raise Stopped(f"exit status {done.returncode}: {done.stderr[:3000]}")


def build(hardtack, model, *options, **run_options):
    """Gives a function from the model's inputs to its outputs, by name. Files go beside `model`."""
    folder = model.parent
    words = ["-t", "cuda", "--cc", NVCC, "--emit", "exe", "--name", "model", "-o", folder]
    _check(hardtack("build", model, *words, *options, status=None, **run_options))

    def run(inputs):
        np.savez(folder / "inputs.npz", **inputs)
        command = [
            folder / "cuda/model",
            *(["-i", "inputs.npz"] if inputs else []),
            "-o",
            "out.npz",
        ]
        _check(subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False))
        with np.load(folder / "out.npz") as outputs:
            return dict(outputs)

    return run
