"""Small ONNX models, written as expressions.

    x = floats("n", 3, 8, 8)
    y = op.Relu(op.Conv(x, weights(4, 3, 3, 3), pads=[1, 1, 1, 1]))

An operand may also be None, to leave it out, or a constant: a NumPy value, or a Python number or
list, which is int64 or float32.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx import helper, numpy_helper


@dataclass(eq=False)
class Input:
    """An input of the model. An axis that is a string is dynamic."""

    dtype: type
    shape: tuple
    make: Callable  # (random generator, shape) -> values


@dataclass(eq=False)
class Weights:
    """A seeded initializer."""

    dtype: type
    shape: tuple
    low: float
    high: float


@dataclass(eq=False)
class Parameter:
    """An input of a subgraph."""

    dtype: type
    shape: tuple | None = None


@dataclass(eq=False)
class Subgraph:
    """A graph attribute. Nodes that the graph around it has not yet written go inside it."""

    outputs: list
    parameters: list = field(default_factory=list)
    captures: list = field(default_factory=list)  # These are written outside it.


@dataclass(eq=False)
class Node:
    op_type: str
    operands: tuple
    attributes: dict
    output_count: int


@dataclass(eq=False)
class Result:
    node: Node
    index: int


class _Operators:
    """op.Name(*operands, **attributes) gives one result, or with `outputs=N` a list of them."""

    def __init__(self, domain=None):
        self._domain = {"domain": domain} if domain else {}

    def __getattr__(self, op_type):
        def call(*operands, outputs=None, **attributes):
            node = Node(op_type, operands, self._domain | attributes, outputs or 1)
            results = [Result(node, index) for index in range(node.output_count)]
            return results if outputs else results[0]

        return call


op = _Operators()
ml = _Operators("ai.onnx.ml")
microsoft = _Operators("com.microsoft")


def floats(*shape, low=-2.0, high=2.0, dtype=np.float32):
    return Input(dtype, shape, lambda random, size: random.uniform(low, high, size))


def integers(*shape, low=-9, high=9, dtype=np.int64):
    """Both bounds are included."""
    return Input(
        dtype, shape, lambda random, size: random.integers(low, high, size, dtype, endpoint=True)
    )


def bools(*shape):
    return Input(np.bool_, shape, lambda random, size: random.random(size) < 0.5)


def given(values, dtype=None):
    """An input that has these values."""
    array = as_array(values) if dtype is None else np.array(values, dtype)
    return Input(array.dtype.type, array.shape, lambda random, size: array)


def weights(*shape, low=-1.0, high=1.0, dtype=np.float32):
    return Weights(dtype, shape, low, high)


def body(function, *parameters):
    """The subgraph whose outputs `function` makes from the parameters."""
    return Subgraph(function(*parameters), list(parameters))


def as_array(constant):
    if isinstance(constant, np.ndarray | np.generic):
        return np.asarray(constant)
    array = np.array(constant)
    if array.size == 0:
        return array.astype(np.int64)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def onnx_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _value_info(name, value):
    return helper.make_tensor_value_info(name, onnx_type(value.dtype), value.shape)


class ModelWriter:
    """Writes expressions as a model. Its inputs are x0, x1... and its outputs y0, y1..."""

    def __init__(self, outputs, opset, seed=0):
        self.inputs = {}
        self._initializers = []
        self._random = np.random.default_rng(seed)
        self._globals = {}
        self._count = 0
        graph = self._graph(Subgraph(outputs), {}, [f"y{i}" for i in range(len(outputs))])
        graph.input.extend(_value_info(name, value) for name, value in self.inputs.items())
        graph.initializer.extend(self._initializers)
        self.model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10
        )

    def _fresh(self, stem):
        self._count += 1
        return f"{stem}_{self._count}"

    def _graph(self, subgraph, outer_names, output_names):
        names = outer_names | {value: self._fresh("parameter") for value in subgraph.parameters}
        nodes = []
        for value, name in zip(subgraph.outputs, output_names, strict=True):
            nodes.append(helper.make_node("Identity", [self._name(value, names, nodes)], [name]))
        inputs = [_value_info(names[value], value) for value in subgraph.parameters]
        outputs = [onnx.ValueInfoProto(name=name) for name in output_names]
        return helper.make_graph(nodes, self._fresh("graph"), inputs, outputs)

    def _name(self, value, names, nodes):
        if value is None:
            return ""
        if isinstance(value, Parameter):
            return names[value]
        if isinstance(value, Result):
            if value.node not in names:
                names[value.node] = self._write(value.node, names, nodes)
            return names[value.node][value.index]
        if not isinstance(value, Input | Weights):
            return self._constant(as_array(value))
        if value not in self._globals:
            self._globals[value] = self._declare(value)
        return self._globals[value]

    def _declare(self, value):
        if isinstance(value, Weights):
            values = self._random.uniform(value.low, value.high, value.shape)
            return self._constant(np.asarray(values).astype(value.dtype))
        name = f"x{len(self.inputs)}"
        self.inputs[name] = value
        return name

    def _constant(self, array):
        self._initializers.append(numpy_helper.from_array(array, self._fresh("constant")))
        return self._initializers[-1].name

    def _write(self, node, names, nodes):
        operands = [self._name(operand, names, nodes) for operand in node.operands]
        attributes = {
            key: self._attribute(value, names, nodes) for key, value in node.attributes.items()
        }
        outputs = [self._fresh(node.op_type.lower()) for _ in range(node.output_count)]
        nodes.append(helper.make_node(node.op_type, operands, outputs, **attributes))
        return outputs

    def _attribute(self, value, names, nodes):
        if isinstance(value, Subgraph):
            for captured in value.captures:
                self._name(captured, names, nodes)
            return self._graph(value, names, [self._fresh("output") for _ in value.outputs])
        if isinstance(value, np.ndarray):
            return numpy_helper.from_array(value)
        return onnx_type(value) if isinstance(value, type) else value
