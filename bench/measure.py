"""Takes every measurement of one case. Each result that is timed is also checked."""

import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bench import ort_program
from bench.case import Case, Runner
from bench.library import Library
from bench.peers import ONNX_RUNTIME, PEERS
from bench.timing import first_result, interleave, steady_run
from zoo.command import build, inspect, run
from zoo.inputs import Tensors, save
from zoo.oracle import Oracle, check

OURS = "hardtack"
ROUNDS_PER_START = 4  # Starting a process takes longer than a run, so it is repeated less.


@dataclass(frozen=True)
class Result:
    case: Case
    error: float
    runs: dict[str, list[float]]  # Seconds, by runtime and round.
    start_up: dict[str, float]  # Seconds to the first result, less one steady run.
    peak_bytes: dict[str, int]
    weights_bytes: int
    workspace_bytes: int
    scratch_bytes: int
    live_bytes: int
    build_seconds: float

    def speed_up(self, peer: str) -> float:
        return min(self.runs[peer]) / min(self.runs[OURS])

    def paired_speed_up(self, peer: str) -> float:
        pairs = zip(self.runs[peer], self.runs[OURS], strict=True)
        return statistics.median(theirs / ours for theirs, ours in pairs)


def checked_commands(
    case: Case, expected: Tensors, ours: Path, theirs: Path, folder: Path
) -> dict[str, list[str | Path]]:
    """For each of the two programs, a command that runs the case once."""
    inputs, outputs = save(case.inputs, folder / "inputs.npz"), folder / "outputs.npz"
    our_command: list[str | Path] = [ours, "-i", inputs, "-o", outputs]
    run(*our_command)
    check("the built executable", dict(np.load(outputs)), expected)

    name, tensor = next(iter(expected.items()))
    their_command = [theirs, *ort_program.arguments(case, name, folder)]
    actual = np.frombuffer(subprocess.check_output(their_command), tensor.dtype)
    check("ort_program", {name: actual}, {name: tensor.ravel()})
    return {OURS: our_command, ONNX_RUNTIME: their_command}


def start_up_costs(
    commands: dict[str, list[str | Path]], runners: dict[str, Runner], rounds: int
) -> dict[str, float]:
    timers = {}
    for name, command in commands.items():
        timers[f"{name} first"] = first_result(command)
        timers[f"{name} steady"] = steady_run(runners[name])
    best = {name: min(seconds) for name, seconds in interleave(timers, rounds).items()}
    return {name: best[f"{name} first"] - best[f"{name} steady"] for name in commands}


def peak_bytes(command: list[str | Path], folder: Path) -> int:
    """Through GNU time: a child of this large process would inherit its peak."""
    report = folder / "peak"
    subprocess.check_output(["time", "--format=%M", f"--output={report}", *command])
    return int(report.read_text()) * 1024


def measure(case: Case, c_program: Path, folder: Path, rounds: int) -> Result:
    options = [word for name, size in case.dims.items() for word in ("--dim", f"{name}={size}")]
    start = time.perf_counter()
    program = build(case.file, folder / "exe", *options) / "model"
    build_seconds = time.perf_counter() - start

    shared = build(case.file, folder / "shared", *options, emit="shared")
    library = Library(shared / "libmodel.so", case.inputs)
    runners = {OURS: library} | {name: prepare(case) for name, prepare in PEERS.items()}
    expected = Oracle(case.file)(case.inputs)
    runs = interleave({name: steady_run(runner) for name, runner in runners.items()}, rounds)
    errors = {name: check(name, runner(), expected) for name, runner in runners.items()}

    commands = checked_commands(case, expected, program, c_program, folder)
    report = inspect(case.file, *options)
    return Result(
        case=case,
        error=errors[OURS],
        runs=runs,
        start_up=start_up_costs(commands, runners, max(1, rounds // ROUNDS_PER_START)),
        peak_bytes={name: peak_bytes(command, folder) for name, command in commands.items()},
        weights_bytes=library.weights_bytes,
        workspace_bytes=library.workspace.nbytes,
        scratch_bytes=report["scratch_bytes"],
        live_bytes=report["live_bytes"],
        build_seconds=build_seconds,
    )
