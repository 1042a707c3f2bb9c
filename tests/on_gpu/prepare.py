"""Gathers, on a developer's machine, all that a machine with a GPU might not be able to install."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx

from bench import gpu_models
from cases import all_cases
from zoo.command import HARDTACK


def store_case(case, folder):
    model, runs = case.build()
    folder.mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    names = [output.name for output in model.graph.output]
    for number, inputs in enumerate(runs):
        expected = dict(zip(names, case.oracle(model, inputs), strict=True))
        np.savez_compressed(folder / f"{number}.expected.npz", **expected)
        if inputs:
            np.savez_compressed(folder / f"{number}.inputs.npz", **inputs)


def prepare(folder):
    shutil.rmtree(folder, ignore_errors=True)
    package = Path(HARDTACK).parent / "python" / "hardtack"
    shutil.copytree(package, folder / "python/hardtack", ignore=shutil.ignore_patterns("__py*"))
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    pip += ["--no-compile", "--no-warn-conflicts"]
    subprocess.run([*pip, "--target", folder / "python", "pytest"], check=True)
    for name, case in all_cases().items():
        store_case(case, folder / "cases" / name)
    gpu_models.export_all(folder / "models")
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"{os.path.relpath(folder)} holds {size / 2**20:.0f} MiB. Take it with the checkout.")


if __name__ == "__main__":
    prepare(Path(sys.argv[1]).resolve())
