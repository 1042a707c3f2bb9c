"""Runs whose inputs hold NaN, infinities, negative zeros and subnormal numbers."""

import numpy as np

from random_graphs.draft import FLOATS

# With NaN or an infinity, ONNX Runtime's results for these are not ours.
DISPUTED = {
    # It may lose a NaN, which we pass on.
    *("ArgMax", "ArgMin", "GlobalMaxPool", "MaxPool", "ReduceLogSumExp", "ReduceMax", "ReduceMin"),
    *("GRU", "LSTM", "RNN", "ScatterElements", "Sign", "TopK"),
    # One of us orders the arithmetic otherwise, or multiplies by zeros that the other skips.
    *("BatchNormalization", "ConvTranspose", "InstanceNormalization", "Resize"),
    # It makes NaN the lowest byte, and takes a missing bound for the largest finite number.
    *("DynamicQuantizeLinear", "QuantizeLinear", "Clip"),
}


def _nodes(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from _nodes(attribute.g)


def onnx_runtime_knows(model):
    return not any(node.op_type in DISPUTED for node in _nodes(model.graph))


def may_use_winograd(model):
    """Its transforms spread a NaN or an infinity to the neighbours, as docs/performance.md says."""
    for node in _nodes(model.graph):
        settings = {attribute.name: attribute for attribute in node.attribute}
        if node.op_type == "ConvTranspose" or (
            node.op_type == "Conv"
            and settings["group"].i == 1
            and max(settings["kernel_shape"].ints) > 1
        ):
            return True
    return False


def sprinkled(inputs, names, random, subnormals):
    """A few values only, so that most results stay finite and show where the others spread."""
    names = [name for name in names if inputs[name].size]
    result = dict(inputs)
    for name in random.choice(names, random.integers(1, 4)) if names else ():
        values = result[name] = result[name].copy()
        tiny = np.finfo(values.dtype).smallest_normal / 4 if subnormals else 0
        for value in (tiny, -0.0, random.choice([np.nan, np.inf, -np.inf])):
            values.flat[random.integers(values.size, size=random.choice([1, 1, 3]))] = value
    return result


def is_special(inputs):
    return any(x.dtype.type in FLOATS and not np.isfinite(x).all() for x in inputs.values())
