"""Files that onnxruntime.quantization made, beside ONNX Runtime on the same files."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from bench.case import zoo_case
from bench.peers import ONNX_RUNTIME, onnx_runtime
from bench.race import OURS, Lineup, Race, ours
from bench.suite import each_at_least
from bench.suites.racing import racing
from bench.suites.speed import AGAINST_ORT, against_onnx_runtime, beside_onnx_runtime
from bench.tables import Row
from zoo.inputs import Tensors, images
from zoo.models import cached, named
from zoo.oracle import check_cosine

UNSATURATED = f"{ONNX_RUNTIME}, unsaturated"
CALIBRATION_IMAGES = 4
# One value that rounds the other way spreads through the layers, so right answers differ this much.
LEAST_COSINE = 0.98


class Calibration:
    def __init__(self) -> None:
        self._samples = ({"input": images(1, seed)} for seed in range(1, CALIBRATION_IMAGES + 1))

    def get_next(self) -> Tensors | None:
        return next(self._samples, None)


def quantise(name: str, path: Path) -> None:
    """As ONNX Runtime advises: statically for convolutions, and dynamically for transformers."""
    from onnxruntime.quantization import QuantType, quantize_dynamic, quantize_static

    original = named(name)[0].file()
    weights = {"per_channel": True, "weight_type": QuantType.QInt8}
    if name == "minilm":
        quantize_dynamic(original, path, **weights)
    else:
        quantize_static(original, path, Calibration(), activation_type=QuantType.QUInt8, **weights)


def lineup(name: str) -> Lineup:
    original = zoo_case(name)
    in_float = original.expected()

    def distance(who: str, actual: Tensors, _: Tensors) -> float:
        return check_cosine(who, actual, in_float, least=-1)

    def checked_distance(who: str, actual: Tensors, expected: Tensors) -> float:
        check_cosine(who, actual, expected, LEAST_COSINE)
        return distance(who, actual, expected)

    file = cached(f"bench.{name}.int8", partial(quantise, name))
    case = replace(original, file=file, check=checked_distance)
    # Without VNNI its default kernels saturate. They are the ones to beat, whatever their error.
    saturating = replace(onnx_runtime(case), check=distance)
    exact = onnx_runtime(case, settings={"session.x64quantprecision": "1"})
    return Lineup(case, {OURS: ours(case), ONNX_RUNTIME: saturating, UNSATURATED: exact})


def row(race: Race) -> Row:
    cosines = [f"{1 - race.error(name):.4f}" if name in race.turns else "-" for name in race.names]
    return beside_onnx_runtime(race) | {"Cosines with float32": " / ".join(cosines)}


SUITE = racing(
    "Quantised to int8, ms",
    ["resnet50", "mobilenet_v2", "minilm"],
    lineup,
    row,
    lambda races: [each_at_least(AGAINST_ORT, against_onnx_runtime(races), 1.2)],
)
