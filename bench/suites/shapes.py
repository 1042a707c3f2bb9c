"""hardtack against itself: a build for any size against a fixed one, and batch 16 against 1."""

from dataclasses import replace
from pathlib import Path

import hardtack
import numpy as np
import onnx

from bench.builds import Build
from bench.case import Case, Runner, axes, zoo_case
from bench.race import Contender, Lineup, Race, ours
from bench.suite import Goal, each_at_least
from bench.suites.racing import racing, ratio, times
from bench.tables import Row, milliseconds
from zoo.inputs import Tensors, images, sentences
from zoo.models import cached, named

FIXED, ANY_SIZE = "Fixed", "Dynamic"
SINGLY, TOGETHER = "Batch 1", "Batch 16"
SAMPLES = 16
CLASSIFIERS = ["resnet50", "mobilenet_v2"]


def resizable_case(name: str) -> Case:
    """The zoo's classifiers have fixed sizes, which no node of their older export depends on."""

    def write(path: Path) -> None:
        model = onnx.load(named(f"{name}.legacy")[0].file())
        batch, _, height, width = axes(model.graph.input[0])
        batch.dim_param, height.dim_param, width.dim_param = "batch", "height", "width"
        axes(model.graph.output[0])[0].dim_param = "batch"
        onnx.save(model, path)

    if name not in CLASSIFIERS:
        return zoo_case(name)
    return Case(name, cached(f"bench.{name}.resizable", write), {"input": images(1)}, {})


def dynamic_lineup(name: str) -> Lineup:
    case = resizable_case(name)
    return Lineup(case, {FIXED: ours(case.fixed()), ANY_SIZE: ours(case.dynamic())})


def dynamic_cost(race: Race) -> float:
    return race.speed_up(ANY_SIZE, FIXED) - 1


def dynamic_goals(races: dict[str, Race]) -> list[Goal]:
    cost, name = max((dynamic_cost(race), name) for name, race in races.items())
    return [Goal("Within 10% of a fixed build", f"{cost:+.0%} ({name})", cost <= 0.1)]


def batch_lineup(name: str) -> Lineup:
    """Both sides work through the same samples, so that their runs are equally long."""
    inputs = {"input": images(SAMPLES)} if name in CLASSIFIERS else sentences(SAMPLES, 128)
    batch = replace(resizable_case(name), inputs=inputs).fixed()
    samples = [{key: array[[index]] for key, array in inputs.items()} for index in range(SAMPLES)]
    single = Build.of(replace(batch, inputs=samples[0]).fixed())

    def load_single() -> Runner:
        model = hardtack.load(single.folder())

        def run() -> Tensors:
            outputs = [model.run(sample) for sample in samples]
            return {key: np.concatenate([each[key] for each in outputs]) for key in outputs[0]}

        return run

    return Lineup(batch, {SINGLY: Contender(load_single, build=single), TOGETHER: ours(batch)})


def batch_row(race: Race) -> Row:
    per_sample = {name: milliseconds(race.least(name) / SAMPLES) for name in race.names}
    return per_sample | {"Speed-up": ratio(race, SINGLY, TOGETHER)}


def batch_goals(races: dict[str, Race]) -> list[Goal]:
    speed_ups = {name: race.speed_up(SINGLY, TOGETHER) for name, race in races.items()}
    return [each_at_least("Batch 16 against batch 1", speed_ups, 1.0)]


DYNAMIC = racing(
    "A dynamic build against a fixed one, ms",
    [*CLASSIFIERS, "minilm", "yolo"],
    dynamic_lineup,
    lambda race: times(race) | {"Cost": f"{dynamic_cost(race):+.0%}"},
    dynamic_goals,
)
BATCH = racing(
    "Batch 16 against batch 1, ms for each sample",
    [*CLASSIFIERS, "minilm"],
    batch_lineup,
    batch_row,
    batch_goals,
)
