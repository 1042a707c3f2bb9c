"""Makes the graph of a seed."""

from dataclasses import dataclass

import numpy as np
from onnx import ModelProto, helper

from cases.case import Case
from random_graphs.draft import INTEGERS, Draft
from random_graphs.sizes import RUNS, is_fixed
from random_graphs.steps import all_steps

OPSET = 23
STEPS = all_steps()


@dataclass(eq=False)
class Graph:
    name: str
    model: ModelProto
    runs: list  # The inputs of each, by name.


def _first_shape(g):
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
    while not g.fits(shape := _first_shape(g)):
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


def generate(seed, traits):
    g = Draft(seed, traits, STEPS)
    outputs = _outputs(g)
    runs = range(RUNS if g.axes else 1)
    sizes = [{name: size[run] for size, name in g.axes.items()} for run in runs]
    model, inputs = Case(f"seed_{seed}", outputs, OPSET, sizes).build()
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return Graph(str(seed), model, inputs)
