"""What an executable costs besides its runs: start-up, memory, size and the time to build it."""

import functools
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.builds import FOLDER, Build
from bench.case import Case, zoo_case
from bench.mlp import mlp_case
from bench.ort_program import OrtProgram, compile_program
from bench.peers import ONNX_RUNTIME
from bench.race import OURS
from bench.suite import Goal, Suite
from bench.suites.tiny import DCGAN
from bench.tables import Row
from bench.timing import first_result, interleave
from zoo.command import HARDTACK, Program, build, inspect, run
from zoo.inputs import save

MB = 1e6
TINY = "mlp"
LEAST_ROUNDS = 3
FIRST_CACHE = FOLDER / "first-cache"


@dataclass(frozen=True)
class Costs:
    start_up: dict[str, float]  # Seconds to the first result, less one steady run.
    peak_bytes: dict[str, int]
    weights_bytes: int
    workspace_bytes: int
    packing: float  # The workspace, less scratch, over the most that live tensors take.
    file_bytes: int
    build_seconds: float


def case_of(name: str) -> Case:
    return mlp_case() if name == TINY else zoo_case(name)


@functools.cache
def set_up_toolchain() -> None:
    """Each timed build starts from a copy of this cache, which knows only another model."""
    shutil.rmtree(FIRST_CACHE, ignore_errors=True)
    with tempfile.TemporaryDirectory() as folder:
        run("env", f"HARDTACK_CACHE={FIRST_CACHE}", HARDTACK, "build", DCGAN, "-o", folder)


def prepare(name: str) -> list[Build]:
    case_of(name).expected()
    compile_program()
    set_up_toolchain()
    return []


def peak_bytes(command: list[str | Path], folder: Path) -> int:
    """Through GNU time: a child of this large process would inherit its peak."""
    report = folder / "peak"
    subprocess.check_output(["time", "--format=%M", f"--output={report}", *command])
    return int(report.read_text()) * 1024


def measure_in(folder: Path, case: Case, seconds: float) -> Costs:
    os.environ["HARDTACK_CACHE"] = str(shutil.copytree(FIRST_CACHE, folder / "cache"))
    options = Build.of(case).options
    start = time.perf_counter()
    executable = build(case.file, folder, *options) / "model"
    build_seconds = time.perf_counter() - start

    program, theirs = Program(executable), OrtProgram(case, folder)
    case.check(OURS, program(case.inputs), case.expected())
    steady = {
        OURS: program.fastest_run(case.inputs, seconds / 2),
        ONNX_RUNTIME: theirs.fastest_run(seconds / 2),
    }
    inputs = save(case.inputs, folder / "inputs.npz")
    commands: dict[str, list[str | Path]] = {
        OURS: [executable, "-i", inputs, "-o", folder / "outputs.npz"],
        ONNX_RUNTIME: theirs.command(),
    }
    timers = {name: first_result(command) for name, command in commands.items()}
    firsts = interleave(timers, LEAST_ROUNDS, seconds * len(timers))
    plan = inspect(case.file, *options)
    return Costs(
        start_up={name: min(firsts[name]) - steady[name] for name in commands},
        peak_bytes={name: peak_bytes(command, folder) for name, command in commands.items()},
        weights_bytes=plan["weights_bytes"],
        workspace_bytes=plan["workspace_bytes"],
        packing=(plan["workspace_bytes"] - plan["scratch_bytes"]) / plan["live_bytes"],
        file_bytes=executable.stat().st_size,
        build_seconds=build_seconds,
    )


def measure(name: str, seconds: float) -> Costs:
    with tempfile.TemporaryDirectory() as folder:
        return measure_in(Path(folder), case_of(name), seconds)


def row(costs: Costs) -> Row:
    return {
        **{f"Start-up, {name}, ms": f"{each * 1e3:.1f}" for name, each in costs.start_up.items()},
        **{f"Peak, {name}, MB": f"{peak / MB:.1f}" for name, peak in costs.peak_bytes.items()},
        "Packed weights, MB": f"{costs.weights_bytes / MB:.1f}",
        "Workspace, MB": f"{costs.workspace_bytes / MB:.1f}",
        "Uncached build, s": f"{costs.build_seconds:.1f}",
    }


def start_up_share(costs: Costs) -> float:
    return costs.start_up[OURS] / costs.start_up[ONNX_RUNTIME]


def extra_megabytes(costs: Costs) -> float:
    return (costs.peak_bytes[OURS] - costs.weights_bytes - costs.workspace_bytes) / MB


def goals(results: dict[str, Costs]) -> Iterator[Goal]:
    def at_most(text: str, cost: Callable[[Costs], float], limit: float, form: str) -> Goal:
        worst, name = max((cost(costs), name) for name, costs in results.items())
        return Goal(text, f"{form.format(worst)} ({name})", worst <= limit)

    yield at_most(f"Start-up at most 20% of {ONNX_RUNTIME}'s", start_up_share, 0.2, "{:.1%}")
    yield at_most("At most 4 MB over weights and workspace", extra_megabytes, 4, "{:+.1f} MB")
    text = "Workspace, less scratch, at most 1.2x the live tensors"
    yield at_most(text, lambda costs: costs.packing, 1.2, "{:.2f}x")
    yield at_most("A build in under 30 s", lambda costs: costs.build_seconds, 30, "{:.1f} s")
    if TINY in results:
        size = results[TINY].file_bytes
        yield Goal("A tiny MLP's executable under 100 kB", f"{size / 1e3:.1f} kB", size < 100e3)


SUITE = Suite(
    "Start-up, memory and build time",
    ["resnet18", "resnet50", "mobilenet_v2", "minilm", TINY],
    prepare,
    measure,
    row,
    goals,
)
