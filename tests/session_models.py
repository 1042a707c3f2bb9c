"""Models for the tests of ONNX Runtime's Python interface, and a way to compare what it does."""

import numpy as np
import onnx
from onnx import TensorProto, helper

import tiny_models

# Small whole numbers, so that every result is exact.
FEED = {
    "x": np.arange(6, dtype=np.float32).reshape(3, 2),
    "y": np.ones((3, 2), np.float32),
    "index": np.array([2, 0], np.int64),
    "scale": np.array(3, np.float32),
}

CONTAINERS = """(seq(float[n]) rows, optional(float[2]) maybe)
    => (seq(float[n]) same_rows, optional(float[2]) same, bool has) {
    same_rows = Identity(rows)
    same = Identity(maybe)
    has = OptionalHasElement(maybe)
}"""


def mixed(folder):
    """Takes FEED. Its outputs' shapes are declared in full, in part and not at all."""
    text = """(float[batch, 2] x, float[?, 2] y, int64[k] index, float scale)
        => (float[rows, 2] sum, float[k, ?] picked, float[] negated) {
        sum = Add(x, y)
        picked = Gather(x, index)
        scaled = Mul(y, scale)
        negated = Neg(scaled)
    }"""
    path = tiny_models.save(folder / "mixed.onnx", text)
    model = onnx.load(path)
    model.producer_name, model.doc_string, model.model_version = "tests", 'a "mixed"\nmodel', 3
    helper.set_model_props(model, {"characters": "a\nß\n字", "empty": ""})
    onnx.save(model, path)
    return path


def classifier(folder, labels):
    """As scikit-learn's are exported: it gives a label and a map of scores for each row of `x`."""
    is_text = isinstance(labels[0], str)
    key = TensorProto.STRING if is_text else TensorProto.INT64
    linear = helper.make_node(
        "LinearClassifier",
        ["x"],
        ["label", "scores"],
        domain="ai.onnx.ml",
        coefficients=[1.0, 0.0, -1.0, 0.0, -1.0, 1.5],
        intercepts=[0.25, 0.75, 0.0],
        **{"classlabels_strings" if is_text else "classlabels_ints": labels},
    )
    zip_map = helper.make_node(
        "ZipMap",
        ["scores"],
        ["maps"],
        domain="ai.onnx.ml",
        **{"classlabels_strings" if is_text else "classlabels_int64s": labels},
    )
    score = helper.make_tensor_type_proto(TensorProto.FLOAT, [])
    maps = helper.make_sequence_type_proto(helper.make_map_type_proto(key, score))
    graph = helper.make_graph(
        [linear, zip_map],
        "classifier",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, 2])],
        [helper.make_tensor_value_info("label", key, [None]), helper.make_value_info("maps", maps)],
    )
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("ai.onnx.ml", 1)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), folder / "classes.onnx")
    return folder / "classes.onnx"


def ports_of(session):
    return [
        [port.name, port.type, port.shape] for port in session.get_inputs() + session.get_outputs()
    ]


def plain(value):
    """In lists, which compare types, shapes and the order of a map's keys too."""
    if isinstance(value, np.ndarray):
        return [str(value.dtype), list(value.shape), value.tolist()]
    if isinstance(value, dict):
        return ["map", plain(list(value.items()))]
    return [plain(item) for item in value] if isinstance(value, (list, tuple)) else value


def outcome(action, *arguments):
    """What it gives, or the name of what it raises."""
    try:
        return plain(action(*arguments))
    except Exception as error:
        return type(error).__name__
