"""Measures speed beside Paddle Inference at each of its settings, and prints Markdown."""

import argparse
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

import hardtack

from bench.machine import processor
from bench.race import OURS
from bench.tables import Row, table
from bench.timing import Timer, interleave, steady_run
from zoo.command import Failure, build, exit_after
from zoo.inputs import Tensors
from zoo.oracle import check
from zoo.paddle import Predictor, Settings
from zoo.paddle_models import PADDLE_MODELS, PaddleModel

# Paddle has an executor and a set of optimisations for each format. Each is tried both ways.
CONTENDERS = {
    "Old IR": ("pdmodel", Settings(optimises=True, one_dnn=False, new_ir=False)),
    "Old IR, oneDNN": ("pdmodel", Settings(optimises=True, one_dnn=True, new_ir=False)),
    "PIR": ("json", Settings(optimises=True, one_dnn=False, new_ir=True)),
    "PIR, oneDNN": ("json", Settings(optimises=True, one_dnn=True, new_ir=True)),
}


def paddle_timers(model: PaddleModel, inputs: Tensors, expected: Tensors) -> dict[str, Timer]:
    """For the settings at which Paddle runs the model and gets it right."""
    timers: dict[str, Timer] = {}
    for name, (form, settings) in CONTENDERS.items():
        predictor = Predictor(model.file(form), settings)
        try:
            # The formats give outputs different names.
            check(name, dict(zip(expected, predictor(inputs).values(), strict=True)), expected)
            timers[name] = partial(predictor.steady_run, inputs)
        except Failure as failure:
            print(f"Leaving out {name}: {failure}", file=sys.stderr)
    if not timers:
        raise Failure(f"Paddle runs {model.name} at none of its settings")
    return timers


def measure(model: PaddleModel, rounds: int, folder: Path) -> Row:
    print(f"Measuring {model.name}", file=sys.stderr)
    graph, inputs = model.file("pdmodel"), model.samples()[0]
    expected = Predictor(graph)(inputs)
    library = partial(hardtack.load(build(graph, folder / model.name, emit="shared")).run, inputs)
    theirs = paddle_timers(model, inputs, expected)
    runs = interleave({OURS: steady_run(library)} | theirs, rounds)
    error = check(OURS, library(), expected)

    least = {name: min(seconds) for name, seconds in runs.items()}
    best = min(theirs, key=least.__getitem__)
    paired = statistics.median(a / b for a, b in zip(runs[best], runs[OURS], strict=True))
    return {
        "Model": model.name,
        "Input": "x".join(map(str, inputs["x"].shape)),
        **{
            f"{name}, ms": f"{least[name] * 1e3:.2f}" if name in least else "fails"
            for name in (OURS, *CONTENDERS)
        },
        "Speed-up on the best": f"{least[best] / least[OURS]:.2f}x ({paired:.2f}x)",
        "Error": f"{error:.0e}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --paddle", description=__doc__)
    known = ", ".join(PADDLE_MODELS)
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"of {known} (default: all)")
    parser.add_argument("--rounds", type=int, default=20, help="timed runs of each (default: 20)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if unknown := [name for name in options.names if name not in PADDLE_MODELS]:
        parser.error(f"there is no model '{unknown[0]}'; the zoo has {known}")

    models = [PADDLE_MODELS[name] for name in options.names or PADDLE_MODELS]
    with tempfile.TemporaryDirectory() as folder:
        rows = [measure(model, options.rounds, Path(folder)) for model in models]
    print(
        f"{processor()}, one thread, every size left dynamic.\n"
        f"Times are the least of {options.rounds} interleaved rounds. "
        "A speed-up in brackets is the median of the rounds' own ratios.\n"
    )
    print(table("Speed beside Paddle Inference", rows))


if __name__ == "__main__":
    exit_after(main)
