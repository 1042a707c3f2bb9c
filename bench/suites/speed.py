"""One thread, batch 1 and float32: the headline models, the rest of the zoo, and other designs."""

from collections.abc import Iterator
from dataclasses import replace

from bench.architectures import DESIGNS, design_case
from bench.case import Case, zoo_case
from bench.chart import draw_chart
from bench.machine import limits
from bench.peers import ONNX_RUNTIME, onnx_runtime, peers
from bench.race import OURS, Lineup, Race, ours
from bench.suite import Goal, each_at_least, mean_at_least
from bench.suites.racing import racing, ratio, times
from bench.tables import Row
from zoo.models import MODELS

HEADLINE_MODELS = {
    "resnet18": "ResNet-18",
    "resnet50": "ResNet-50",
    "mobilenet_v2": "MobileNetV2",
    "mobilenet_v3_small": "MobileNetV3-Small",
    "efficientnet_b0": "EfficientNet-B0",
    "minilm": "MiniLM",
}
# Where PyTorch's two exporters each made a file, the default one's stands for both.
OTHER_MODELS = [
    model.name.removesuffix(".dynamo")
    for model in MODELS
    if model.name.partition(".")[0] not in HEADLINE_MODELS and not model.name.endswith(".legacy")
]
AGAINST_ORT = f"Against {ONNX_RUNTIME}"
AGAINST_FASTEST = "Against the fastest peer"


def with_every_peer(name: str) -> Lineup:
    case = zoo_case(name)
    return Lineup(case, {OURS: ours(case)} | peers(case))


def with_onnx_runtime(case: Case) -> Lineup:
    return Lineup(case, {OURS: ours(case), ONNX_RUNTIME: onnx_runtime(case)})


def shares(race: Race) -> Row:
    """For a build of fixed sizes, since a manifest counts operations at the typical ones."""
    model, seconds = race.builds[OURS].manifest(), race.least(OURS)
    operations = sum(step["operations"] for step in model["steps"])
    return {
        "Of the peak": f"{operations / seconds / limits().peak:.0%}" if limits().peak else "",
        "Of the bandwidth": f"{model['weights_bytes'] / seconds / limits().bandwidth:.0%}",
    }


def error(race: Race) -> Row:
    return {"Error": f"{race.error(OURS):.0e}"}


def beside_onnx_runtime(race: Race) -> Row:
    return times(race) | {AGAINST_ORT: ratio(race, ONNX_RUNTIME)}


def beside_every_peer(race: Race) -> Row:
    return beside_onnx_runtime(race) | {AGAINST_FASTEST: ratio(race, race.fastest_peer())}


def against_onnx_runtime(races: dict[str, Race]) -> dict[str, float]:
    return {name: race.speed_up(ONNX_RUNTIME) for name, race in races.items()}


def headline_goals(races: dict[str, Race]) -> Iterator[Goal]:
    yield mean_at_least(AGAINST_ORT, against_onnx_runtime(races), 1.6)
    yield each_at_least(AGAINST_ORT, against_onnx_runtime(races), 1.15)
    against_fastest = {name: race.speed_up(race.fastest_peer()) for name, race in races.items()}
    yield mean_at_least(AGAINST_FASTEST, against_fastest, 1.2)
    yield each_at_least(AGAINST_FASTEST, against_fastest, 1.0)


def zoo_goals(races: dict[str, Race]) -> Iterator[Goal]:
    yield mean_at_least(AGAINST_ORT, against_onnx_runtime(races), 1.3)
    yield each_at_least(AGAINST_ORT, against_onnx_runtime(races), 1.0)


def chart(races: dict[str, Race]) -> str:
    speeds = {
        HEADLINE_MODELS[model]: {name: race.speed_up(ONNX_RUNTIME, name) for name in race.turns}
        for model, race in races.items()
    }
    return draw_chart(speeds)


HEADLINE = replace(
    racing(
        "Six models beside every peer, ms",
        list(HEADLINE_MODELS),
        with_every_peer,
        lambda race: beside_every_peer(race) | shares(race) | error(race),
        headline_goals,
    ),
    seconds=1.2,
    chart=chart,
)
ZOO = racing(
    "The rest of the zoo, with its sizes left dynamic, ms",
    OTHER_MODELS,
    lambda name: with_onnx_runtime(zoo_case(name).dynamic()),
    lambda race: beside_onnx_runtime(race) | error(race),
    zoo_goals,
)
ARCHITECTURES = racing(
    "Other architectures, ms",
    list(DESIGNS),
    lambda name: with_onnx_runtime(design_case(name)),
    lambda race: beside_onnx_runtime(race) | shares(race) | error(race),
    lambda races: [each_at_least(AGAINST_ORT, against_onnx_runtime(races), 1.0)],
)
