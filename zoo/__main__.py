"""Builds each model once, compares it with ONNX Runtime and counts its steps."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from zoo.command import Failure, build, inspect, run
from zoo.inputs import save
from zoo.models import MODELS, Model, named
from zoo.oracle import Oracle, check


def check_model(model: Model, folder: Path) -> str:
    program = build(model.file(), folder) / "model"
    oracle = Oracle(model.file())
    errors = []
    for inputs in model.samples():
        run(program, "-i", save(inputs, folder / "inputs.npz"), "-o", folder / "outputs.npz")
        errors.append(check("hardtack", dict(np.load(folder / "outputs.npz")), oracle(inputs)))

    report = inspect(model.file())
    steps = len(report["steps"])
    summary = f"error {max(errors):.1e}, {steps} steps, {report['kernels']} kernels"
    if steps > model.max_steps:
        raise Failure(f"{summary}: {model.max_steps} steps are enough, so a fusion was lost")
    return summary


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev zoo", description=__doc__)
    parser.add_argument(
        "names", metavar="NAME", nargs="*", type=named, help="a model to check (default: all)"
    )
    models = [model for group in parser.parse_args().names for model in group] or MODELS

    passed = 0
    for model in models:
        try:
            with tempfile.TemporaryDirectory() as folder:
                outcome = f"ok      {check_model(model, Path(folder))}"
            passed += 1
        except Failure as failure:
            outcome = f"FAILED  {failure}"
        print(f"{model.name:28}{outcome}", flush=True)
    print(f"{passed} of {len(models)} models passed")
    return 0 if passed == len(models) else 1


if __name__ == "__main__":
    sys.exit(main())
