"""Writes small Paddle models in both formats, without Paddle."""

import json
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

FORMATS = ("pdmodel", "json")
# The number in the legacy format, and the name in PIR.
TYPES = {
    "bool": (0, "bool"),
    "int32": (2, "i32"),
    "int64": (3, "i64"),
    "float16": (4, "f16"),
    "float32": (5, "f32"),
    "uint8": (20, "ui8"),
    "complex64": (23, "c64"),
}


def varint(number):
    number %= 1 << 64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    """A field of a protobuf message. A list is repeated."""
    if isinstance(value, list | tuple):
        return b"".join(field(number, each) for each in value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, float):
        return varint(number << 3 | 5) + struct.pack("<f", value)
    data = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def description(dtype, shape):
    return field(1, TYPES[dtype][0]) + field(2, shape)


def record(array, shape=None):
    """A tensor in a .pdiparams file, which may claim another shape."""
    described = description(array.dtype.name, array.shape if shape is None else shape)
    return bytes(16) + struct.pack("<i", len(described)) + described + array.tobytes()


class Operand(NamedTuple):
    """A setting that is an attribute in the legacy format, and a constant operand in PIR."""

    value: object


class Model:
    """A name such as "matmul_v2|matmul" has the legacy spelling first, and then PIR's.

    Only inputs and parameters need a true type. Results are recorded as floats of rank 0.
    """

    def __init__(self, form):
        self.form = form
        self.types, self.parameters = {}, {}
        self.inputs, self.nodes, self.outputs = [], [], []

    def spelled(self, name):
        return name.split("|")[0 if self.form == "pdmodel" else -1]

    def input(self, name, shape, dtype="float32"):
        self.inputs.append(name)
        self.types[name] = (dtype, shape)
        return name

    def parameter(self, array, name=None):
        name = name or f"w_{len(self.parameters)}"
        self.parameters[name] = array
        self.types[name] = (array.dtype.name, array.shape)
        return name

    def op(self, kind, inputs, attributes=None, *, slot="Out", out=None, recorded=("float32", ())):
        """`inputs` is X, or maps slots in PIR's order to a tensor, a list of them or None."""
        inputs = dict(inputs) if isinstance(inputs, dict) else {"X": inputs}
        settings = {}
        for name, value in (attributes or {}).items():
            if isinstance(value, Operand) and self.form == "json":
                inputs[name] = self.constant(value.value)
            elif self.spelled(name):
                settings[self.spelled(name)] = value.value if isinstance(value, Operand) else value
        out = out or f"t{len(self.nodes)}"
        self.types.setdefault(out, recorded)
        self.nodes.append((self.spelled(kind), inputs, settings, slot, out))
        return out

    def constant(self, value):
        if isinstance(value, list):
            return self.op("full_int_array", {}, {"value": value, "dtype": "int64"})
        dtype = "int32" if isinstance(value, int) else "float32"
        code = TYPES[dtype][0] if self.form == "pdmodel" else dtype
        return self.op(
            "fill_constant|full", {}, {"shape": [1], "value": 1.0 * value, "dtype": code}
        )

    def save(self, prefix, *outputs):
        """Gives the file of the graph."""
        self.outputs = outputs
        graph = Path(f"{prefix}.{self.form}")
        graph.parent.mkdir(parents=True, exist_ok=True)
        graph.write_bytes(self._legacy() if self.form == "pdmodel" else self._pir())
        records = (record(self.parameters[name]) for name in sorted(self.parameters))
        graph.with_suffix(".pdiparams").write_bytes(b"".join(records))
        return graph

    def _legacy(self):
        def variable(name, kind, persistable):
            return field(1, name) + field(2, kind) + field(3, persistable)

        def attribute(name, value):
            is_list = isinstance(value, list)
            kinds = {int: (0, 3), float: (1, 4), str: (2, 5), bool: (6, 10)}
            code, number = kinds[type(next(iter(value), 0) if is_list else value)]
            return (
                field(1, name) + field(2, code + 3 * is_list) + field(number + 3 * is_list, value)
            )

        def node(kind, inputs, settings, slot, out):
            slots = [field(1, name) + field(2, given or []) for name, given in inputs.items()]
            attributes = [attribute(*each) for each in settings.items()]
            result = field(1, slot) + field(2, out)
            return field(1, slots) + field(2, result) + field(3, kind) + field(4, attributes)

        variables = [variable("feed", field(1, 9), True), variable("fetch", field(1, 10), True)]
        for name, recorded in self.types.items():
            kind = field(1, 7) + field(3, field(1, description(*recorded)))
            variables.append(variable(name, kind, name in self.parameters))
        feeds = [("feed", {"X": "feed"}, {"col": i}, "Out", x) for i, x in enumerate(self.inputs)]
        ends = [("fetch", {"X": y}, {"col": i}, "Out", "fetch") for i, y in enumerate(self.outputs)]
        # It is the columns that give the order.
        nodes = [node(*each) for each in feeds[::-1] + self.nodes + ends[::-1]]
        block = field(1, 0) + field(2, -1) + field(3, variables) + field(4, nodes)
        return field(1, block) + field(4, field(1, 2_006_002))

    def _pir(self):
        ids, ops = {None: 0}, []

        def tagged(value):
            if isinstance(value, list):
                return {"#": "0.a_array", "D": [tagged(each) for each in value]}
            tag = {int: "i64", float: "f64", str: "str", bool: "bool"}[type(value)]
            return {"#": f"0.a_{tag}", "D": value}

        def result(name):
            ids[name] = len(ops) + 1
            dtype, shape = self.types.get(name, ("float32", ()))
            parts = [{"#": f"0.t_{TYPES[dtype][1]}"}, shape, "NCHW", [], 0]
            return {"%": ids[name], "TT": {"#": "0.t_dtensor", "D": parts}}

        def add(kind, operands, settings, out):
            used = [
                {"%": add("0.combine", each, {}, "") if isinstance(each, list) else ids[each]}
                for each in operands
            ]
            attributes = [{"N": name, "AT": tagged(value)} for name, value in settings.items()]
            ops.append({"#": kind, "I": used, "A": attributes, "O": [result(out)]})
            return ids[out]

        for name in self.parameters:
            ops.append({"#": "p", "A": [0, 1, 1, name], "O": result(name)})
        for name in self.inputs:
            add("1.data", [], {"name": name}, name)
        for kind, inputs, settings, _, out in self.nodes:
            add(f"1.{kind}", inputs.values(), settings, out)
        for column, name in enumerate(self.outputs):
            add("1.fetch", [name], {"name": name, "col": column}, "")
        program = {"regions": [{"blocks": [{"ops": ops}]}]}
        base = {"magic": "pir", "trainable": True, "version": 1}
        return json.dumps({"base_code": base, "program": program}).encode()


def seeded(*shape, low=-1.0):
    return np.random.default_rng(shape).uniform(low, 1, shape).astype(np.float32)


def layer(form, prefix, shape=(-1, 4), bias=0.0):
    """y = layer_of(x). Its parameters are saved in another order than they are used in."""
    m = Model(form)
    x = m.input("x", shape)
    product = m.op("matmul_v2|matmul", {"X": x, "Y": m.parameter(seeded(4, 3), "w_2")}, out="xw")
    shifted = m.op(
        "elementwise_add|add", {"X": product, "Y": m.parameter(seeded(3) + bias, "w_10")}
    )
    return m.save(prefix, m.op("relu", shifted, out="y"))


def layer_of(x, bias=0.0):
    return np.maximum(x @ seeded(4, 3) + seeded(3) + bias, 0)
