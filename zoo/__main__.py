"""Builds each model once, checks its answers and time against ONNX Runtime and counts its steps."""

import argparse
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from zoo import boards, long_tests, standin
from zoo.command import Failure, Program, build, inspect
from zoo.models import MODELS, Model, named
from zoo.oracle import Oracle
from zoo.paddle import FORMATS
from zoo.paddle_models import PADDLE_MODELS, check_paddle_model
from zoo.speed import compare_speed

MAX_SLOWDOWN = 2  # Taking more than this times ONNX Runtime's time means that a kernel is missing.

# By title. Each gives a summary, or raises Failure.
Checks = dict[str, Callable[[], str]]


@cache
def built(name: str, folder: Path) -> Program:
    (model,) = named(name)
    return Program(build(model.file(), folder / name) / "model")


def check_task(model: Model, folder: Path) -> str:
    if not model.task:
        return ""
    text = model.task(lambda name: built(name, folder))
    expected = model.task(lambda name: Oracle(named(name)[0].file()))
    if text != expected:
        raise Failure(f"hardtack gave the text {text!r}, not {expected!r}")
    return f", {text!r}"


def check_model(model: Model, folder: Path) -> str:
    program, oracle = built(model.name, folder), Oracle(model.file())
    samples = model.samples()
    error = max(model.check("hardtack", program(inputs), oracle(inputs)) for inputs in samples)
    ours, theirs = compare_speed(program, model.file(), samples[0])
    report = inspect(model.file())
    steps = len(report["steps"])
    summary = (
        f"error {error:.1e}, {steps} steps, {report['kernels']} kernels, "
        f"{ours * 1e3:.4g} ms (ONNX Runtime {theirs * 1e3:.4g}){check_task(model, folder)}"
    )
    if steps > model.max_steps:
        raise Failure(f"{summary}: {model.max_steps} steps are enough, so a fusion was lost")
    if ours > MAX_SLOWDOWN * theirs:
        raise Failure(f"{summary}: that is over {MAX_SLOWDOWN} times ONNX Runtime's time")
    return summary


def checks_of_paddle_models(name: str, folder: Path) -> Checks:
    """`paddle` names them all, `ppocr_det` one in both formats, and `ppocr_det.json` in one."""
    return {
        f"{model.name}.{form}": partial(check_paddle_model, model, form, folder)
        for model in PADDLE_MODELS.values()
        for form in FORMATS
        if name in ("paddle", model.name, f"{model.name}.{form}")
    }


def checks_named(name: str, folder: Path) -> Checks:
    if name == "boards":
        return {
            f"{model} on {board}": partial(boards.check_on_board, model, board, folder)
            for model in boards.MODELS
            for board in boards.BOARDS
        }
    if name == "cuda":
        return {
            **{
                f"{model} on the stand-in": partial(standin.check, model, folder)
                for model in standin.MODELS
            },
            "interpolate on the stand-in": long_tests.check_interpolate_on_cuda,
            "all cases through nvcc": long_tests.check_all_cases_with_nvcc,
        }
    if name == "cases":
        return {
            "all cases on each target": long_tests.check_all_cases,
            "all cases on Solana": long_tests.check_all_cases_on_solana,
        }
    if name == "heavy":
        return {path.name: partial(long_tests.run_tests, path) for path in long_tests.heavy_tests()}
    if paddle_checks := checks_of_paddle_models(name, folder):
        return paddle_checks
    return {model.name: partial(check_model, model, folder) for model in named(name)}


def run_checks(checks: Checks) -> int:
    passed = 0
    for title, check in checks.items():
        try:
            outcome = f"ok      {check()}"
            passed += 1
        except Failure as failure:
            outcome = f"FAILED  {failure}"
        print(f"{title:36}{outcome}", flush=True)
    print(f"{passed} of {len(checks)} checks passed")
    return 0 if passed == len(checks) else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev zoo", description=__doc__)
    with tempfile.TemporaryDirectory() as folder:
        find = partial(checks_named, folder=Path(folder))
        parser.add_argument(
            "names",
            metavar="NAME",
            nargs="*",
            type=find,
            help="a model, `paddle`, `boards`, `cuda`, `cases` or `heavy` (default: all)",
        )
        suites = ["paddle", "boards", "cuda", "cases", "heavy"]
        everything = [*(model.name for model in MODELS), *suites]
        groups = parser.parse_args().names or map(find, everything)
        return run_checks({title: check for group in groups for title, check in group.items()})


if __name__ == "__main__":
    sys.exit(main())
