"""Builds for other processors, counts instructions under qemu, and prints Markdown."""

import argparse
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.case import Case, zoo_case
from bench.cross.emulator import BOARDS, compile_plugin, emulate
from bench.cross.inner_loop import Estimate, estimate
from bench.cross.layers import LAYERS, write_layer
from bench.tables import table
from zoo.command import HARDTACK, Failure, exit_after, inspect, run
from zoo.models import named
from zoo.oracle import Oracle, check


@dataclass(frozen=True)
class Result:
    instructions_per_mac: float
    inner_loop: Estimate | None


def measure(case: Case, target: str, plugin: Path, folder: Path) -> Result:
    """Fails if the emulated program's answer is not ONNX Runtime's."""
    options = ["-t", target, *(f"--dim={name}={size}" for name, size in case.dims.items())]
    options.append("--optimize=speed")  # Or boards with little memory would skip some routines.
    run(HARDTACK, "build", case.file, "--name", "model", "-o", folder, *options)
    program, board = folder / target / "model", BOARDS[target]
    outputs, blocks = emulate(program, board, plugin, case.inputs)
    check(f"{case.name} on {target}", outputs, Oracle(case.file)(case.inputs))

    steps = inspect(case.file, *options)["steps"]
    heavy = [step for step in steps if step["kind"].startswith(("matmul", "conv", "attention"))]
    if not heavy:
        raise Failure(f"{case.name} has no matrix product or convolution")
    macs = sum(step["operations"] for step in heavy) / 2
    return Result(
        sum(block.length * block.runs for block in blocks) / macs,
        estimate(program, blocks, board.mca_model) if board.mca_model else None,
    )


def report(results: dict[str, dict[str, Result]]) -> str:
    counts, estimates = [], []
    for name, by_target in results.items():
        counts.append({"": name})
        estimates.append({"": name})
        for target, result in by_target.items():
            counts[-1][target] = f"{result.instructions_per_mac:.3f}"
            if loop := result.inner_loop:
                estimates[-1][target] = (
                    f"{loop.share_of_peak:.0%} of {loop.peak:.1f}"
                    f" ({loop.multiplies} in {loop.instructions})"
                )
    tables = [table("Instructions executed for each multiply-accumulate", counts)]
    if len(estimates[0]) > 1:
        title = "Hottest loop, by llvm-mca's estimate: share of the peak multiplies a cycle"
        tables.append(table(f"{title} (multiplies in instructions)", estimates))
    return "\n\n".join(tables)


def benchmark(names: list[str], targets: list[str], folder: Path) -> str:
    folder.mkdir(parents=True, exist_ok=True)
    plugin = compile_plugin(folder)
    results = {}
    for name in names:
        print(f"Measuring {name}", file=sys.stderr)
        case = write_layer(name, folder) if name in LAYERS else zoo_case(name)
        results[name] = {target: measure(case, target, plugin, folder / name) for target in targets}
    return report(results)


def layer_or_model(name: str) -> str:
    if name not in LAYERS:
        named(name)
    return name


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --cross", description=__doc__)
    parser.add_argument(
        "names",
        metavar="NAME",
        nargs="*",
        type=layer_or_model,
        default=list(LAYERS),
        help=f"a model of the zoo, or a layer (default: {' '.join(LAYERS)})",
    )
    parser.add_argument("-t", "--target", action="append", choices=BOARDS, help="(default: all)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep programs and loops here")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        targets = options.target or list(BOARDS)
        print(benchmark(options.names, targets, options.keep or Path(folder)))


if __name__ == "__main__":
    exit_after(main)
