"""--emit tensorrt, as far as it needs no TensorRT: the pieces, the ONNX file and the refusals."""

import json
import operator
import re
import runpy
from pathlib import Path

import numpy as np
import onnx
import pytest

from plugin_models import BOUNDS, decoder, integers, plugin_nodes, random, session
from tiny_models import layer, save

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "custom_operator"


@pytest.fixture
def emit(hardtack, tmp_path):
    """Gives the new ONNX model, or the messages of a refusal."""

    def run(model, *flags, status=0):
        target = ["-t", "jetson-orin", "--emit", "tensorrt", "-o", tmp_path / "dist"]
        done = hardtack("build", model, *target, *flags, status=status)
        if status:
            return done.stderr
        path = tmp_path / "dist" / "jetson-orin" / f"{model.stem}_plugin.onnx"
        onnx.checker.check_model(path)
        return onnx.load(path)

    return run


def as_function(original, plugin):
    """What the original computes between the node's inputs and outputs. Nothing else may enter."""
    nodes = [
        onnx.helper.make_node("Constant", [], [tensor.name], value=tensor)
        for tensor in original.graph.initializer
    ]
    body, wanted = [], set(plugin.output)
    for node in reversed([*nodes, *original.graph.node]):
        if wanted & set(node.output):
            body.insert(0, node)
            wanted = (wanted | set(node.input)) - {"", *node.output, *plugin.input}
    assert not wanted
    return onnx.helper.make_function(
        plugin.domain,
        plugin.op_type,
        plugin.input,
        plugin.output,
        body,
        original.opset_import,
        ["sha256"],
    )


def check_computes_the_same(path, edited, **inputs):
    original = onnx.load(path)
    edited.functions.extend(as_function(original, node) for node in plugin_nodes(edited))
    edited.ir_version = original.ir_version
    expected = session(original).run(None, inputs)
    for got, wanted in zip(session(edited).run(None, inputs), expected, strict=True):
        np.testing.assert_array_equal(got, wanted)


def wiring(model):
    return [(list(node.input), list(node.output)) for node in plugin_nodes(model)]


def test_a_resize_takes_in_its_shape_arithmetic(emit, tmp_path):
    path = decoder(tmp_path)
    edited, original = emit(path, "--plugin", "Resize", *BOUNDS), onnx.load(path)
    assert wiring(edited) == [(["low", "skip"], ["up"]), (["y", "low", "skip"], ["z"])]
    kept = [node for node in edited.graph.node if not node.domain]
    assert kept == [original.graph.node[i] for i in (0, 1, 8)]
    assert list(edited.graph.initializer) == [original.graph.initializer[0]]
    assert (edited.graph.input, edited.graph.output) == (
        original.graph.input,
        original.graph.output,
    )
    check_computes_the_same(path, edited, x=random(2, 2, 9, 12))

    built = tmp_path / "dist" / "jetson-orin"
    assert {"Makefile", "decoder_plugin.cu", "decoder_0.cu", "decoder_1.cu.weights"} < {
        file.name for file in (built / "decoder_plugin").iterdir()
    }
    [described] = json.loads((built / "manifest.json").read_text())["models"]
    assert described["options"]["plugin"] == ["Resize"]


OPERATIONS = {
    "SUM": operator.add,
    "PROD": operator.mul,
    "SUB": operator.sub,
    "FLOOR_DIV": operator.floordiv,
    "EQUAL": operator.eq,
    "MIN": min,
    "MAX": max,
}


def declared_shapes(source, inputs):
    """What the table of a library's only plugin tells TensorRT of the outputs."""
    table = source.read_text().rpartition("static const Table table")[2]
    steps = []
    for kind, operands in re.findall(r"(axis|number|k[A-Z_]+)[(,]([-\d, ]+)\)", table):
        a, *b = map(int, operands.split(","))
        if kind == "axis":
            steps.append(inputs[a].shape[b[0]])
        else:
            steps.append(OPERATIONS[kind[1:]](steps[a], steps[b[0]]) if b else a)
    ports = re.findall(r"\{\d+, \{([\d, ]+)\}\}", table)[len(inputs) :]
    return [tuple(steps[int(step)] for step in port.split(",")) for port in ports]


def test_output_shapes_are_formulas_of_the_inputs(emit, tmp_path):
    text = """(float[n] a, float[m] b) => (float[?] sum, float[?] small, float[?] head) {
        sum = Add(a, b)
        longer = Concat <axis = 0> (a, b, scale)
        small = Resize(longer, , scale)
        n = Shape(a)
        m = Shape(b)
        left = Mod(n, seven)
        end = Sub(left, m)
        head = Slice(longer, zero, end)
    }"""
    constants = {"scale": np.array([0.3], np.float32), "seven": integers(7), "zero": integers(0)}
    path = save(tmp_path / "sizes.onnx", text, **constants)
    emit(path, "--dim", "n=0:50", "--dim", "m=0:50")
    original = session(onnx.load(path))
    for n, m in [(0, 1), (1, 0), *((i, j) for i in range(3, 51) for j in (1, i))]:
        a, b = random(n), random(m)
        expected = [output.shape for output in original.run(None, {"a": a, "b": b})]
        source = tmp_path / "dist/jetson-orin/sizes_plugin/sizes_plugin.cu"
        assert declared_shapes(source, [a, b]) == expected, (n, m)


def test_nodes_by_the_names_that_pytorch_records(emit, tmp_path):
    path = save(tmp_path / "net.onnx", "(float[4] x) => (float[4] y) { a = Abs(x)\n y = Neg(a) }")
    model = onnx.load(path)
    scopes = ": Net/head.up: torch.nn.Upsample/upsample_nearest2d_1: aten.upsample_nearest2d.vec"
    model.graph.node[1].metadata_props.add(key="namespace", value=scopes)
    onnx.save(model, path)
    for name in ("head.up", "Upsample", "upsample_nearest2d", "upsample_nearest2d_1"):
        assert wiring(emit(path, "--plugin", name)) == [(["a"], ["y"])]
    assert "PyTorch's are upsample_nearest2d" in emit(path, "--plugin", "vec", status=2)


def test_shape_arithmetic_that_others_read_stays(emit, tmp_path):
    path = decoder(tmp_path)
    edited = emit(path, "--plugin", "node7", *BOUNDS)
    assert wiring(edited) == [(["low", "skip"], ["up"])]
    assert "trailing" in {node.output[0] for node in edited.graph.node}
    assert "sizes" not in {node.output[0] for node in edited.graph.node}
    check_computes_the_same(path, edited, x=random(1, 2, 5, 4))


def test_neighbours_join_unless_that_makes_a_cycle(emit, tmp_path):
    text = """(float[4] x) => (float[4] y, float[4] e) {
        a = Tanh(x)
        outside = Neg(a)
        b = Tanh(a)
        c = Mul(b, outside)
        e = Neg(b)
        y = Mul(c, a)
    }"""
    path = save(tmp_path / "knot.onnx", text)
    edited = emit(path, "--plugin", "Tanh,M*")
    assert wiring(edited) == [(["x"], ["a", "b"]), (["b", "outside", "a"], ["y"])]
    check_computes_the_same(path, edited, x=random(4))


def test_what_a_branch_captures_stays(emit, tmp_path):
    text = """(float[4] x, bool flag) => (float[4] y) {
        a = Mul(x, weights)
        b = Tanh(a)
        y = If (flag) <
            then_branch = yes () => (float[4] t) { t = Add(a, weights) },
            else_branch = no () => (float[4] e) { e = Neg(b) }
        >
    }"""
    path = save(tmp_path / "branch.onnx", text, weights=random(4))
    edited = emit(path, "--plugin", "Mul,Tanh")
    assert wiring(edited) == [(["x"], ["a", "b"])]
    check_computes_the_same(path, edited, x=random(4), flag=np.array(True))


def test_external_data_comes_along(emit, tmp_path):
    path = decoder(tmp_path)
    filters = onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0])
    external = {"save_as_external_data": True, "size_threshold": 100}
    onnx.save(onnx.load(path), path, location="manifest.json", **external)
    edited = emit(path, "--plugin", "Resize", *BOUNDS)
    assert (tmp_path / "dist/jetson-orin/decoder_plugin.onnx.data").is_file()
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(edited.graph.initializer[0]), filters)


def test_a_whole_model_is_one_node(emit, tmp_path):
    path = layer(tmp_path)
    edited = emit(path, "--dim", "batch=1:8")
    assert [node.op_type for node in edited.graph.node] == ["hardtack_layer"]
    check_computes_the_same(path, edited, x=random(5, 4))


def test_an_operator_of_the_users_own(emit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(EXAMPLE / "write_models.py"), run_name="__main__")
    flags = ["--op", "mmcv::MMCVCornerPool=corner_pool.onnx", "--shape", "features=1x3x1:9x1:9"]
    edited = emit(tmp_path / "corner_net.onnx", "--plugin", "mmcv::MMCVCornerPool", *flags)
    assert [node.domain for node in edited.graph.node] == ["trt.plugins"] * 4 + [""] * 2


def test_after_an_operator_that_only_tensorrt_has(emit, tmp_path):
    text = "(float[n] x) => (float[?] y) { a = Tanh(x)\n b = theirs.Own(a)\n y = Tanh(b) }"
    path = save(tmp_path / "mixed.onnx", text)
    model = onnx.load(path)
    model.opset_import.add(domain="theirs", version=1)
    onnx.save(model, path)
    flags = ["--plugin", "Tanh", "--dim", "n=1:9"]
    assert "--shape b=" in emit(path, *flags, status=2)
    assert wiring(emit(path, *flags, "--shape", "b=1:20")) == [(["x"], ["a"]), (["b"], ["y"])]


def test_a_fixed_input_goes_into_the_plugin(emit, tmp_path):
    text = "(float[1, 4] x, int64[2] sizes) => (float[?, ?] y) { y = Resize(x, , , sizes) }"
    path = save(tmp_path / "sized.onnx", text)
    assert "--fix" in emit(path, "--plugin", "Resize", status=2)
    edited = emit(path, "--plugin", "Resize", "--fix", "sizes=2,8")
    assert [port.name for port in edited.graph.input] == ["x"]


BRANCH = """sum = ReduceSum(x)
flag = Cast <to = 9> (sum)
y = If (flag) <
    then_branch = yes () => (float[2] t) { t = Neg(x) },
    else_branch = no () => (float[2] e) { e = Abs(x) }>"""
REFUSALS = {
    "a size from data": (
        "(float[4] x) => (int64[1, ?] y) { y = NonZero(x) }",
        [],
        ["a size depends on data", "node0"],
    ),
    "a branch on data": (
        f"(float[2] x) => (float[2] y) {{ {BRANCH} }}",
        [],
        ["a branch at node2 (If) would wait"],
    ),
    "no bound": ("(float[n] x) => (float[n] y) { y = Neg(x) }", [], ["bound", "--dim n=1:"]),
    "no bound before a piece": (
        "(float[n] x) => (float[?] y) { a = Concat <axis = 0> (x, x)\n y = Neg(a) }",
        ["--plugin", "Neg"],
        ["bound", "--dim n=1:"],
    ),
    "rank 9": (
        "(float[1, 1, 1, 1, 1, 1, 1, 1] x) => (float[?] y) { y = Unsqueeze(x, zero) }",
        [],
        ["'y' has rank 9"],
    ),
    "float64": ("(double[2] x) => (double[2] y) { y = Neg(x) }", [], ["'x' is float64"]),
    "bool": (
        "(float[2] x) => (float[2] y) { nan = IsNaN(x)\n y = Where(nan, x, x) }",
        ["--plugin", "Where"],
        ["the plugin for 'node1' (Where)", "'nan' is bool"],
    ),
    "a sequence": (
        "(float[2] x) => (seq(float[2]) y) { y = SequenceConstruct(x) }",
        [],
        ["sequence", "only tensors"],
    ),
    "an unknown node": (
        "(float[2] x) => (float[2] y) { y = Neg(x) }",
        ["--plugin", "Resize"],
        ["'Resize'", "its types are Neg"],
    ),
    "only shapes": (
        "(float[2] x) => (int64[1] y) { y = Shape(x) }",
        ["--plugin", "Shape"],
        ["only on shapes and constants"],
    ),
    "a fixed input that others read": (
        "(float[2] x, float[2] k) => (float[2] y) { a = Add(x, k)\n y = Mul(a, k) }",
        ["--plugin", "Add", "--fix", "k=1,2"],
        ["outside the plugins"],
    ),
    "a cut": (
        "(float[2] x) => (float[2] y) { a = Abs(x)\n y = Neg(a) }",
        ["--plugin", "Neg", "--from", "a"],
        ["cannot go with --from"],
    ),
    "another kind": (
        "(float[2] x) => (float[2] y) { y = Neg(x) }",
        ["--plugin", "Neg", "--emit", "source"],
        ["no other kind"],
    ),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refuses(emit, tmp_path, name):
    text, flags, words = REFUSALS[name]
    messages = emit(save(tmp_path / "bad.onnx", text, zero=integers(0)), *flags, status=2)
    assert [word for word in words if word not in messages] == [], messages
    assert not (tmp_path / "dist").exists()


def test_needs_a_gpu_and_tensorrt(hardtack, tmp_path):
    build = ["build", layer(tmp_path), "--dim", "batch=2", "-o", tmp_path / "dist"]
    assert "no 'tensorrt' package" in hardtack(*build, "--emit", "tensorrt", status=2).stderr
    assert "add --emit tensorrt" in hardtack(*build, "--plugin", "Relu", status=2).stderr
    build += ["-t", "cuda", "--emit", "tensorrt"]
    assert "--tensorrt DIR" in hardtack(*build, env={"TENSORRT_ROOT": tmp_path}, status=3).stderr
    assert "make -C layer_plugin" in hardtack(*build, "--tensorrt", "none").stderr
