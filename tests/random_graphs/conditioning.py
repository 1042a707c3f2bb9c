"""Measures how far rounding can move each element of a graph's outputs.

A twin of the graph adds random errors wherever an operator may round, and ONNX Runtime runs it
several times. An element that hardly moves there may hardly differ between two right answers. One
that follows a cancellation, or lies next to the jump of a comparison, moves far and is excused.
"""

import itertools

import numpy as np
from onnx import TensorProto, helper, numpy_helper, shape_inference, version_converter

from cases.case import onnx_runtime_session

TRIALS = 16
LEAST_OPSET = 14  # For the nodes that add the errors.
RANDOM_NUMBERS = 10_007  # The twin takes this many as an input, and uses them over and over.
# The largest error that is added, as a share of the value: some units in the last place.
NOISE = {TensorProto.FLOAT16: 2.0**-9, TensorProto.FLOAT: 2.0**-20, TensorProto.DOUBLE: 2.0**-47}

# These give the same bits everywhere, so ties among their results are judged exactly.
EXACT = {
    *("Abs", "ArgMax", "ArgMin", "Ceil", "Clip", "Compress", "Concat", "DepthToSpace", "Equal"),
    *("Expand", "Flatten", "Floor", "Gather", "GatherElements", "GatherND", "GlobalMaxPool"),
    *("Greater", "GreaterOrEqual", "Identity", "If", "IsNaN", "Less", "LessOrEqual", "Loop", "Max"),
    *("MaxPool", "Min", "Neg", "Pad", "ReduceMax", "ReduceMin", "Relu", "Reshape", "Round", "Scan"),
    *("ScatterND", "Shape", "Sign", "Size", "Slice", "SpaceToDepth", "Split", "Squeeze", "Tile"),
    *("TopK", "Transpose", "Trilu", "Unsqueeze", "Where"),
    *("ConcatFromSequence", "SequenceAt", "SequenceInsert", "SplitToSequence"),
}
# The error of these is relative to each element, and that of the others to the largest, or to 1.
CORRECTLY_ROUNDED = {"Add", "Sub", "Mul", "Div", "Sum", "Sqrt", "Reciprocal", "DequantizeLinear"}
# Only the first operand of these is data.
ONE_OPERAND = {"Pow", "Resize"}
# Winograd's transforms, and the coordinates of samples, lose a few more bits.
LOSSES = {"Conv": 4.0, "Resize": 4.0, "GridSample": 4.0}
# ONNX Runtime adds terms one by one, so the errors of a long sum may all go one way.
TERMS_PER_LOSS = 256


class _Shaker:
    def __init__(self, least_noise):
        self._least_noise = least_noise
        self._types = {}
        self._numbers = itertools.count(1)
        self._nodes = []

    def shake(self, graph):
        self._types |= {tensor.name: tensor.data_type for tensor in graph.initializer}
        for value in (*graph.input, *graph.value_info, *graph.output):
            self._types[value.name] = value.type.tensor_type.elem_type
        outer, self._nodes = self._nodes, []
        for node in graph.node:
            for attribute in node.attribute:
                if attribute.HasField("g"):
                    self.shake(attribute.g)
            self._shake_node(node)
        graph.ClearField("node")
        graph.ClearField("value_info")
        graph.node.extend(self._nodes)
        self._nodes = outer

    def _shake_node(self, node):
        kind = node.op_type
        if kind in EXACT or (kind == "Cast" and not self._narrows(node)):
            self._nodes.append(node)
            return
        for place, name in enumerate(node.input[: 1 if kind in ONE_OPERAND else None]):
            if self._types.get(name) in NOISE:
                node.input[place] = self._disturbed(name, self._types[name], relative=True)
        self._nodes.append(node)
        for place, name in enumerate(node.output):
            if self._types.get(name) in NOISE:
                node.output[place] = f"{name}_unshaken"
                relative = kind in CORRECTLY_ROUNDED or kind == "Cast"
                loss = self._loss(node)
                shaken = self._disturbed(node.output[place], self._types[name], relative, loss)
                self._nodes.append(helper.make_node("Identity", [shaken], [name]))

    def _loss(self, node):
        """How many times the usual noise the node's result gets."""
        add, one = self._add, self._number(1)
        if node.op_type == "CumSum":
            terms = add("Gather", add("Shape", node.input[0]), node.input[1])
        elif node.op_type.startswith(("Reduce", "Global")):
            sums = add("Max", add("Size", node.output[0]), one)
            terms = add("Div", add("Size", node.input[0]), sums)
        else:
            return self._number(LOSSES.get(node.op_type, 1.0))
        loss = add("Max", add("Div", terms, self._number(TERMS_PER_LOSS)), one)
        return add("Cast", loss, to=TensorProto.DOUBLE)

    def _narrows(self, cast):
        """ONNX Runtime may skip such a rounding."""
        source, result = (self._types.get(name) for name in (cast.input[0], cast.output[0]))
        return source in NOISE and result in NOISE and NOISE[result] > NOISE[source]

    def _add(self, op_type, *operands, **attributes):
        name = f"shaken_{next(self._numbers)}"
        self._nodes.append(helper.make_node(op_type, operands, [name], **attributes))
        return name

    def _number(self, number):
        return self._add("Constant", value=numpy_helper.from_array(np.array(number)))

    def _disturbed(self, name, element_type, relative, loss=None):
        add, noise = self._add, max(NOISE[element_type], self._least_noise)
        x = add("Cast", name, to=TensorProto.DOUBLE)
        # What is finite stays so, as a mask must. What is not sets no scale for the rest.
        size = add("Abs", x)
        is_finite = add("Less", size, self._number(np.inf))
        size = add("Where", is_finite, add("Min", size, self._number(1e30)), self._number(0.0))
        if not relative:
            size = add("Max", add("ReduceMax", size, keepdims=0), self._number(0.25))
        if loss and element_type != TensorProto.FLOAT16 and not self._least_noise:
            size = add("Mul", size, loss)  # Coarser noise has room for it already.
        errors = add("Mul", self._random_like(x), add("Mul", size, self._number(noise)))
        return add("Cast", add("Add", x, errors), to=element_type)

    def _random_like(self, x):
        add, first = self._add, self._number([next(self._numbers) * 613 % RANDOM_NUMBERS])
        end = add("Add", first, add("Size", x))
        times = add("Add", add("Div", end, self._number(RANDOM_NUMBERS)), self._number(1))
        numbers = add("Slice", add("Tile", "random", times), first, end)
        return add("Reshape", numbers, add("Shape", x), allowzero=1)


class Twin:
    def __init__(self, model, inputs, expected, least_noise=0.0):
        if model.opset_import[0].version < LEAST_OPSET:
            model = version_converter.convert_version(model, LEAST_OPSET)
        twin = shape_inference.infer_shapes(model)
        _Shaker(least_noise).shake(twin.graph)
        twin.graph.input.append(helper.make_tensor_value_info("random", TensorProto.DOUBLE, [None]))
        self._session, self._random = onnx_runtime_session(twin), np.random.default_rng(0)
        self._inputs, self._expected, self._trials = inputs, expected, 0
        # For each output, how far each element has strayed.
        self.spreads = [np.zeros(values.shape) for values in expected]

    def try_again(self):
        """Runs once more, with other errors, unless the trials are used up."""
        if self._trials == TRIALS:
            return False
        self._trials += 1
        numbers = self._random.uniform(-1, 1, RANDOM_NUMBERS)
        outputs = self._session.run(None, self._inputs | {"random": numbers})
        self.spreads = list(map(np.maximum, self.spreads, map(distance, outputs, self._expected)))
        return True


def distance(a, b):
    """0 between equal infinities and between NaNs, and at least 1 between unequal integers."""
    with np.errstate(invalid="ignore", over="ignore"):
        apart = np.abs(a.astype(np.float64) - b.astype(np.float64))
    if a.dtype.kind != "f":
        return np.maximum(apart, a != b)
    same = (a == b) | (np.isnan(a) & np.isnan(b))
    return np.where(same, 0, np.where(np.isnan(apart), np.inf, apart))
