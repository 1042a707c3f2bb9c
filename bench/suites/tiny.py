"""Tiny models, called from C on both sides: from Python, the call would be most of the time."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from bench.builds import Build
from bench.case import Case, file_case, zoo_case
from bench.mlp import mlp_case
from bench.ort_program import OrtProgram, compile_program
from bench.peers import ONNX_RUNTIME
from bench.race import OURS
from bench.suite import Goal, Suite, each_at_least
from bench.tables import Row
from bench.timing import interleave
from zoo.command import Program

ROUNDS = 4
DCGAN = Path(__file__).parent.parent.parent / "examples" / "dcgan" / "dcgan.onnx"
CASES: dict[str, Callable[[], Case]] = {
    "mlp": mlp_case,
    "dcgan": lambda: file_case(DCGAN, {"batch": 1}),
    "xgboost.one_row": lambda: zoo_case("xgboost.one_row"),
}

Seconds = dict[str, float]


def executable(case: Case) -> Build:
    return Build.of(case, emit="exe")


def prepare(name: str) -> list[Build]:
    case = CASES[name]()
    case.expected()
    compile_program()
    return [executable(case)]


def measure(name: str, seconds: float) -> Seconds:
    case = CASES[name]()
    program = Program(executable(case).folder() / "model")
    case.check(OURS, program(case.inputs), case.expected())
    with tempfile.TemporaryDirectory() as folder:
        timers = {
            OURS: partial(program.fastest_run, case.inputs, seconds / ROUNDS),
            ONNX_RUNTIME: partial(OrtProgram(case, Path(folder)).fastest_run, seconds / ROUNDS),
        }
        return {name: min(runs) for name, runs in interleave(timers, ROUNDS).items()}


def speed_up(seconds: Seconds) -> float:
    return seconds[ONNX_RUNTIME] / seconds[OURS]


def row(seconds: Seconds) -> Row:
    cells = {name: f"{each * 1e6:.2f}" for name, each in seconds.items()}
    return cells | {"Speed-up": f"{speed_up(seconds):.1f}x"}


def goals(results: dict[str, Seconds]) -> list[Goal]:
    speed_ups = {name: speed_up(seconds) for name, seconds in results.items()}
    return [each_at_least(f"Against {ONNX_RUNTIME}'s C API", speed_ups, 5)]


SUITE = Suite("Tiny models, called from C, µs", list(CASES), prepare, measure, row, goals)
