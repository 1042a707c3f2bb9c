"""Measures speed, start-up, memory and build time beside ONNX Runtime, and prints Markdown."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from bench.case import Case, cases_of
from bench.measure import measure
from bench.mlp import write_mlp
from bench.ort_program import compile_program
from bench.report import report
from zoo.command import Failure, build
from zoo.models import named

DEFAULT_MODELS = ["resnet18", "resnet50", "mobilenet_v2", "minilm"]


def benchmark(cases: list[Case], rounds: int, folder: Path) -> str:
    # Builds are timed from an empty cache, once the MLP's has let the toolchain set itself up.
    os.environ["HARDTACK_CACHE"] = str(folder / "cache")
    mlp = build(write_mlp(folder / "mlp.onnx"), folder / "mlp") / "model"
    c_program = compile_program(folder)
    results = []
    for index, case in enumerate(cases):
        print(f"Measuring {case.name}", file=sys.stderr)
        results.append(measure(case, c_program, folder / str(index), rounds))
    return report(results, mlp.stat().st_size)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names",
        metavar="NAME",
        nargs="*",
        type=named,
        default=[named(name) for name in DEFAULT_MODELS],
        help=f"a model of the zoo (default: {' '.join(DEFAULT_MODELS)})",
    )
    parser.add_argument("--rounds", type=int, default=60, help="timed runs of each (default: 60)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")

    # Where a name covers both exports, the last is that of PyTorch's default exporter.
    cases = [case for exports in options.names for case in cases_of(exports[-1])]
    try:
        with tempfile.TemporaryDirectory() as folder:
            print(benchmark(cases, options.rounds, Path(folder)))
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
