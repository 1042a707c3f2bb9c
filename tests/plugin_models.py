"""Models to make TensorRT plugins of, and ONNX Runtime's view of them."""

import numpy as np
import onnx
import onnxruntime

from tiny_models import save

BOUNDS = ["--dim", "n=0:3", "--dim", "h=2:40", "--dim", "w=2:40"]


def random(*shape):
    return np.random.default_rng(sum(shape)).standard_normal(shape).astype(np.float32)


def integers(*values):
    return np.array(values, np.int64)


def decoder(folder):
    """Resizes as PyTorch exports them: to another tensor's size, and by a factor in floats."""
    text = """(float[n, 2, h, w] x) => (float[n, 2, h, w] y, float[n, 2, ?, ?] z) {
        skip = Relu(x)
        low = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (skip, filters)
        low_shape = Shape(low)
        leading = Slice(low_shape, zero, two)
        skip_shape = Shape(skip)
        trailing = Slice(skip_shape, two, four)
        sizes = Concat <axis = 0> (leading, trailing)
        up = Resize <mode = "linear"> (low, , , sizes)
        y = Add(up, skip)
        real = Cast <to = 1> (trailing)
        scaled = Mul(real, factors)
        floored = Floor(scaled)
        whole = Cast <to = 7> (floored)
        other_sizes = Concat <axis = 0> (leading, whole)
        z = Resize <mode = "cubic"> (y, , , other_sizes)
    }"""
    constants = {"zero": integers(0), "two": integers(2), "four": integers(4)}
    factors = np.array([0.7, 1.5], np.float32)
    return save(
        folder / "decoder.onnx", text, filters=random(2, 2, 3, 3), factors=factors, **constants
    )


def session(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def values_of(model, names, inputs):
    """Any tensors of the model."""
    probed = onnx.ModelProto()
    probed.CopyFrom(model)
    del probed.graph.output[:]
    probed.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    return session(probed).run(None, inputs)


def plugin_nodes(model):
    return [node for node in model.graph.node if node.domain == "trt.plugins"]
