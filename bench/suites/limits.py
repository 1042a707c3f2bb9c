"""How a build's time and memory grow with the graph and with the weights.

Time is the processor's, and memory the peak of the largest process, so a busy machine does no harm.
"""

import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from bench.large_graphs import FORMS
from bench.suite import Goal, Suite
from bench.tables import Row
from zoo.command import HARDTACK, Failure, run

MB = 1e6
SIZES = (1_000, 10_000, 100_000)
CASES = {f"{form}, {nodes:,} nodes": (form, nodes) for form in FORMS for nodes in SIZES}
SIDE = 4096
LAYERS = 32


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def cost_of_build(model: Path, emit: str) -> Cost:
    """With an empty cache, and through GNU time: a child of this process would inherit its peak."""
    folder = model.parent
    timer = ["time", "--format=%U %S %M", f"--output={folder / 'cost'}"]
    cache = f"HARDTACK_CACHE={folder / f'cache-{emit}'}"
    run(*timer, "env", cache, HARDTACK, "build", model, "--emit", emit, "-o", folder)
    user, system, kilobytes = (folder / "cost").read_text().split()
    return Cost(float(user) + float(system), int(kilobytes) * 1024)


@dataclass(frozen=True)
class Growth:
    to_source: Cost
    to_library: Cost


def measure_growth(name: str, _seconds: float) -> Growth:
    form, nodes = CASES[name]
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.onnx"
        onnx.save(FORMS[form](nodes), model)
        return Growth(cost_of_build(model, "source"), cost_of_build(model, "static"))


def growth_row(growth: Growth) -> Row:
    return {
        "To C, s": f"{growth.to_source.seconds:.2f}",
        "To C, MB": f"{growth.to_source.peak_bytes / MB:.0f}",
        "To a library, s": f"{growth.to_library.seconds:.1f}",
        "To a library, MB": f"{growth.to_library.peak_bytes / MB:.0f}",
    }


def growth_goals(results: dict[str, Growth]) -> Iterator[Goal]:
    by_case = {CASES[name]: growth for name, growth in results.items()}
    for stage, title in (("to_source", "C"), ("to_library", "a library")):
        for field, quantity in (("seconds", "time"), ("peak_bytes", "memory")):
            costs = {case: getattr(getattr(each, stage), field) for case, each in by_case.items()}
            ratios = [
                (costs[form, 10 * nodes] / cost, form)
                for (form, nodes), cost in costs.items()
                if (form, 10 * nodes) in costs
            ]
            if ratios:
                worst, form = max(ratios)
                text = f"To {title}: 10x the nodes take at most 20x the {quantity}"
                yield Goal(text, f"{worst:.1f}x ({form})", worst <= 20)


@dataclass(frozen=True)
class LargeBuild:
    weights_bytes: int
    cost: Cost


def measure_large_weights(_name: str, _seconds: float) -> LargeBuild:
    """A chain of products, whose executable must also agree with NumPy."""
    random = np.random.default_rng(0)
    x = expected = random.standard_normal((1, SIDE), np.float32)
    first = random.standard_normal((SIDE, SIDE), np.float32) / SIDE**0.5
    nodes, tensors = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "data").open("wb") as data:
            for i in range(LAYERS):
                weights = np.roll(first, i, axis=1)
                tensor = TensorProto(name=f"w{i}", data_type=TensorProto.FLOAT, dims=weights.shape)
                tensor.data_location = TensorProto.EXTERNAL
                tensor.external_data.add(key="location", value="data")
                tensor.external_data.add(key="offset", value=str(data.tell()))
                weights.tofile(data)
                tensors.append(tensor)
                nodes.append(helper.make_node("MatMul", [f"t{i}", tensor.name], [f"t{i + 1}"]))
                expected = expected @ weights
        ports = [
            helper.make_tensor_value_info(f"t{i}", TensorProto.FLOAT, x.shape) for i in (0, LAYERS)
        ]
        graph = helper.make_graph(nodes, "large", ports[:1], ports[1:], tensors)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)])
        (folder / "model.onnx").write_bytes(model.SerializeToString())
        cost = cost_of_build(folder / "model.onnx", "exe")

        np.save(folder / "x.npy", x)
        command = ["host/model", "--weights", "host/model.weights", "-i", "x.npy", "-o", "y.npy"]
        subprocess.run(command, cwd=folder, check=True)
        if not np.allclose(np.load(folder / "y.npy"), expected, rtol=0, atol=1e-3):
            raise Failure("the executable's result differs from NumPy's")
        return LargeBuild((folder / "data").stat().st_size, cost)


def large_weights_row(build: LargeBuild) -> Row:
    return {
        "Weights, MB": f"{build.weights_bytes / MB:.0f}",
        "To an executable, s": f"{build.cost.seconds:.1f}",
        "To an executable, MB": f"{build.cost.peak_bytes / MB:.0f}",
    }


def large_weights_goals(results: dict[str, LargeBuild]) -> Iterator[Goal]:
    worst = max(build.cost.peak_bytes / build.weights_bytes for build in results.values())
    yield Goal("A build's memory at most 1.5x the weights", f"{worst:.2f}x", worst <= 1.5)


GROWTH = Suite("Large graphs", list(CASES), lambda _: [], measure_growth, growth_row, growth_goals)
LARGE_WEIGHTS = Suite(
    "Large weights",
    [f"{LAYERS} products of {SIDE} by {SIDE}"],
    lambda _: [],
    measure_large_weights,
    large_weights_row,
    large_weights_goals,
)
