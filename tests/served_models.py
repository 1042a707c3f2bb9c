"""Tiny models that between them use all of the server's protocol, and requests for them."""

import json

import ml_dtypes
import numpy as np
import onnx

import tiny_models

# The protocol's name, ONNX's, and NumPy's type.
DATATYPES = {
    "BOOL": ("bool", np.bool_),
    "INT8": ("int8", np.int8),
    "UINT8": ("uint8", np.uint8),
    "INT16": ("int16", np.int16),
    "UINT16": ("uint16", np.uint16),
    "INT32": ("int32", np.int32),
    "UINT32": ("uint32", np.uint32),
    "INT64": ("int64", np.int64),
    "UINT64": ("uint64", np.uint64),
    "FP16": ("float16", np.float16),
    "BF16": ("bfloat16", ml_dtypes.bfloat16),
    "FP32": ("float", np.float32),
    "FP64": ("double", np.float64),
}

ODD_NAME = 'a "b"\\/\t\u00e9\u4e2d\U0001f600'

GRAPHS = {
    "odd": "(float x) => (float y) { y = Neg(x) }",
    "pick": """(float[n] table, int64[k] places) => (float[k] y, int64[1, found] nonzero) {
        y = Gather(table, places)
        nonzero = NonZero(y)
    }""",
    "product": "(float[m, k] a, float[j, n] b) => (float[m, n] y) { y = MatMul(a, b) }",
    "fill": "(int64[1] size) => (float[n] y) { y = ConstantOfShape(size) }",
    "total": """(float[batch, 2] x, float[batch, 2] before) => (float[batch, 2] after) {
        after = Add(x, before)
    }""",
    "noise": "() => (float[5] y) { y = RandomUniform<shape = [5]>() }",
    "append": """(seq(float[]) list, float[n] x) => (seq(float[]) longer) {
        longer = SequenceInsert(list, x)
    }""",
}


def save_narrow(folder):
    text = """(float8e4m3fn[n] x, int4[m] i) => (float8e4m3fn[n] y, int4[m] j) {
        y = Identity(x)
        j = Identity(i)
    }"""
    header = '<ir_version: 10, opset_import: ["": 21]> graph '
    onnx.save(onnx.parser.parse_model(header + text), folder / "narrow.onnx")


def save_all(folder):
    """Saves NAME.onnx for each model, and gives the arguments that build them."""
    inputs = ", ".join(f"{kind}[n{name}] {name}" for name, (kind, _) in DATATYPES.items())
    outputs = ", ".join(f"{kind}[n{name}] {name}_out" for name, (kind, _) in DATATYPES.items())
    nodes = " ".join(f"{name}_out = Identity({name})" for name in DATATYPES)
    graphs = GRAPHS | {"echo": f"({inputs}) => ({outputs}) {{ {nodes} }}"}
    for name, text in graphs.items():
        tiny_models.save(folder / f"{name}.onnx", text)
    tiny_models.rename_input(folder / "odd.onnx", ODD_NAME)
    tiny_models.layer(folder)
    save_narrow(folder)
    return [*sorted(folder.glob("*.onnx")), "--state", "after=before"]


def build(hardtack, folder):
    """Gives the path of a server of all the models."""
    hardtack("build", *save_all(folder), "--emit", "server", "--name", "all", "-o", folder)
    return folder / "host" / "all-server"


def datatype_of(array):
    return next(name for name, (_, kind) in DATATYPES.items() if array.dtype == kind)


def entry(name, array, **fields):
    """An input in JSON."""
    wide = array.astype(np.float32) if array.dtype == ml_dtypes.bfloat16 else array
    described = {"name": name, "shape": list(array.shape), "datatype": datatype_of(array)}
    return described | {"data": wide.ravel().tolist()} | fields


def encode(arrays, binary=(), **fields):
    """A body, and the length of its JSON if the inputs named in `binary` follow that."""
    inputs, tail = [], b""
    for name, array in arrays.items():
        inputs.append(entry(name, array))
        if name in binary:
            del inputs[-1]["data"]
            inputs[-1]["parameters"] = {"binary_data_size": array.nbytes}
            tail += array.tobytes()
    text = json.dumps({"inputs": inputs} | fields).encode()
    return text + tail, len(text) if binary else None


def extremes():
    """For `echo`: each type's least and greatest values, and those that text is apt to spoil."""
    arrays = {}
    for name, (_, kind) in DATATYPES.items():
        if name == "BOOL":
            values = [True, False, True]
        elif "INT" in name:
            limits = np.iinfo(kind)
            values = [limits.min, limits.max, limits.max - 1, 0, 1]
        else:
            limits = ml_dtypes.finfo(kind)
            values = [limits.min, limits.max, limits.tiny, limits.smallest_subnormal, 0.1, -0.0, 3]
        arrays[name] = np.array(values, kind)
    return arrays


def examples():
    """Good inputs for each model."""
    x = np.array([[0.5, -1.25, 3, 1e-3], [7, 0.1, -2, 4]], np.float32)
    shapes = np.zeros((1, 17), np.int64)
    shapes[0, :3] = 2, 2, 4
    return {
        "echo": extremes(),
        "layer": {"x": x},
        "odd": {ODD_NAME: np.array(1.5, np.float32)},
        "pick": {"table": np.array([0, 5, 7], np.float32), "places": np.array([2, 0, -2])},
        "product": {"a": x, "b": x.T.copy()},
        "fill": {"size": np.array([3])},
        "total": {"x": x.reshape(4, 2)},
        "noise": {},
        "append": {"list": x.ravel(), "list.shapes": shapes, "x": x[0]},
        "narrow": {"x": np.array([1.5, -448], np.float32), "i": np.array([-8, 7], np.int8)},
    }
