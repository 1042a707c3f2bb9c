"""Makes the graph of a seed."""

import itertools
from dataclasses import dataclass

import numpy as np
from onnx import ModelProto, helper

from cases.expressions import ModelWriter
from random_graphs.draft import INTEGERS, OPSET, Draft
from random_graphs.opsets import respell
from random_graphs.sizes import RUNS, count, is_fixed, most
from random_graphs.special_values import may_use_winograd, sprinkled
from random_graphs.steps import all_steps

SEEDS_PER_OPSET = 50  # Only graphs of one opset can share a build.
STEPS = all_steps()


@dataclass(eq=False)
class Graph:
    name: str
    model: ModelProto
    runs: list  # The inputs of each, by name.

    @property
    def opset(self):
        return self.model.opset_import[0].version


def _heavy_shape(g):
    if g.chance(0.3):
        return [*(g.size(wide=0.9) for _ in range(g.pick(1, 1, 2))), g.fixed_size(wide=1)]
    space = [g.size(wide=0.9) for _ in range(g.pick(1, 2, 2, 2, 2, 2))]
    channels = g.pick(3, 8, 16, 17, 24, 32, 64, g.fixed_size(wide=1))
    return [g.pick(1, 1, 1, g.size(wide=0)), channels, *space]


def _first_shape(g):
    if g.traits.heavy and g.chance(0.85):
        return _heavy_shape(g)
    kind = g.pick("any", "any", "any", "image", "image", "rows", "long")
    if kind == "image":
        space = [g.size(wide=0.35) for _ in range(g.pick(1, 2, 2, 2, 2, 2, 3))]
        return [g.pick(1, 1, g.size(wide=0)), g.fixed_size(wide=0.6), *space]
    if kind == "rows":
        return [*(g.size() for _ in range(g.between(1, 3))), g.fixed_size(wide=0.8)]
    if kind == "long" and g.chance(0.4):
        return g.shuffled([g.size(wide=0), g.pick(257, 520, 1025, 2049, 4500)])
    return [g.size(wide=0.2) for _ in range(g.pick(0, 1, 2, 2, 3, 3, 3, 4, 4, 4, 5))]


def _outputs(g):
    fewest = g.traits.most_elements // 16 if g.traits.large else 0
    while not g.fits(shape := _first_shape(g)) or most(count(shape)) < fewest:
        pass
    dtype = np.float32
    if g.chance(0.25):
        dtype = g.pick(np.float16, np.float16, np.float64, np.int32, np.int64, np.bool_, *INTEGERS)
    x = g.input(shape, dtype)
    if is_fixed(*shape) and g.chance(0.06):
        x = x.becomes(g.constant(shape, dtype))
    g.tensors.append(x)
    made, outputs = [x], []
    for _ in range(g.pick(2, 3, 4, 5, 6, 7, 8, 12)):
        if g.chance(0.12):  # A fork, which later steps may join.
            outputs.append(x)
            x = g.pick(*made)
        x = g.grow(x)
        made.append(x)
    return [y.value for y in [x, *outputs]]


def _inputs(g, ports, run, random):
    sizes = {name: size[run] for size, name in g.axes.items()}

    def make(port):
        shape = tuple(sizes.get(axis, axis) for axis in port.shape)
        return np.asarray(port.make(random, shape)).astype(port.dtype)

    return {name: make(port) for name, port in ports.items()}


def _runs(g, writer, random):
    runs = [_inputs(g, writer.inputs, run, random) for run in range(RUNS if g.axes else 1)]
    data = [name for name, port in writer.inputs.items() if port in g.data]
    spreads = g.traits.winograd and may_use_winograd(writer.model)
    if g.traits.special_values and data and not spreads:
        runs.append(sprinkled(g.pick(*runs), data, random, g.traits.subnormals))
    return runs


def generate(seed, traits):
    opset = traits.opsets[seed // SEEDS_PER_OPSET % len(traits.opsets)]
    for attempt in itertools.count():
        g = Draft(f"{seed}.{attempt}", traits, STEPS)
        writer = ModelWriter(_outputs(g), OPSET, [seed, 0])
        writer.model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
        if opset == OPSET or respell(writer.model, opset):
            return Graph(
                str(seed), writer.model, _runs(g, writer, np.random.default_rng([seed, 1]))
            )
