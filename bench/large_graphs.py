"""Graphs of any number of nodes, in the forms that would show a compiler's time to be quadratic."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

WIDTH = 16


class Graph:
    """From the float matrix `x` to the float `y`. Values are their names."""

    def __init__(self, rows: int | str = 4) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._rows = rows
        self._weights: list[TensorProto] = []
        self._random = np.random.default_rng(0)

    def constant(self, array: NDArray[Any]) -> str:
        self._weights.append(numpy_helper.from_array(array, f"w{len(self._weights)}"))
        return str(self._weights[-1].name)

    def weights(self, *shape: int) -> str:
        return self.constant(self._random.standard_normal(shape, np.float32) / WIDTH)

    def op(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op_type, inputs, [name], **attributes))
        return name

    def product(self, value: str) -> str:
        return self.op("MatMul", value, self.weights(WIDTH, WIDTH))

    def sum(self, values: Sequence[str]) -> str:
        total = values[0]
        for value in values[1:]:
            total = self.op("Add", total, value)
        return total

    def model(self, result: str) -> onnx.ModelProto:
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [self._rows, WIDTH])
        y = helper.make_tensor_value_info("y", TensorProto.FLOAT, None)
        nodes = [*self.nodes, helper.make_node("Identity", [result], ["y"])]
        graph = helper.make_graph(nodes, "large", [x], [y], self._weights)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def chain(nodes: int) -> onnx.ModelProto:
    """Elementwise nodes, each on the one before, which could all fuse."""
    g, value = Graph(), "x"
    while len(g.nodes) < nodes:
        value = g.op("Tanh", g.op("Add", value, g.weights(WIDTH)))
    return g.model(value)


def wide(nodes: int) -> onnx.ModelProto:
    """Branches from the input, which one node joins."""
    g = Graph()
    branches = [g.op("Tanh", g.op("Add", "x", g.weights(WIDTH))) for _ in range(nodes // 2)]
    return g.model(g.op("Concat", *branches, axis=1))


def residual(nodes: int) -> onnx.ModelProto:
    """Normalised layers of two products, on any number of rows."""
    g, value = Graph("rows"), "x"
    while len(g.nodes) < nodes:
        normal = g.op("LayerNormalization", value, g.weights(WIDTH))
        value = g.op("Add", value, g.product(g.op("Relu", g.product(normal))))
    return g.model(value)


def live(nodes: int) -> onnx.ModelProto:
    """A chain of products, and then a chain back that reads each, so that all are alive at once."""
    g = Graph("rows")
    values = ["x"]
    for _ in range(nodes // 4):
        values.append(g.op("Tanh", g.product(values[-1])))
    value = values.pop()
    for earlier in reversed(values):
        value = g.op("Add", g.product(value), earlier)
    return g.model(value)


FORMS: dict[str, Callable[[int], onnx.ModelProto]] = {
    form.__name__: form for form in (chain, wide, residual, live)
}
