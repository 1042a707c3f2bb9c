"""What passes a stated limit is refused cheaply, and what stays below one does not blow up.

No test is timed: the kernel ends a command that takes far too much of the processor or of memory.
"""

import json
import resource
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper

import paddle_files
import tiny_models
from bench.large_graphs import WIDTH, Graph
from paddle_files import FORMATS, Operand, field
from test_bad_models import nested_branches, nested_functions

GIB = 2**30
SIDE = 2**15
X = np.random.default_rng(0).standard_normal((4, WIDTH), np.float32)


@pytest.fixture
def frugally(hardtack, hardtack_path, tmp_path):
    """Runs the command on a model within 2 s of the processor and 500 MB."""
    if b"__asan_init" in hardtack_path.read_bytes():
        pytest.skip("a sanitizer cannot work in so little memory")

    def restrict():
        resource.setrlimit(resource.RLIMIT_CPU, (2, 2))
        resource.setrlimit(resource.RLIMIT_DATA, (500_000_000, 500_000_000))

    def run(verb, model, *options, status=0):
        if not isinstance(model, Path):
            data = model if isinstance(model, bytes) else model.SerializeToString()
            model = tmp_path / "m.onnx"
            model.write_bytes(data)
        return hardtack(verb, model, *options, status=status, cwd=tmp_path, preexec_fn=restrict)

    return run


def integers(g, *values):
    return g.constant(np.int64(values))


def counting(g, count):
    return g.op("Range", *(g.constant(np.array(n)) for n in (0, count, 1)))


def doubled(g, times):
    value = g.weights(4)
    for _ in range(times):
        value = g.op("Concat", value, value, axis=0)
    return value


def model_of(make):
    g = Graph()
    return g.model(make(g))


def with_tensors(tensors):
    """Multiplies x by each in turn."""
    g, value = Graph(), "x"
    for tensor in tensors:
        value = g.op("MatMul", value, tensor.name)
    model = g.model(value)
    model.graph.initializer.extend(tensors)
    return model


def external_model(folder, widths):
    """Its weights are zeros, in a file that takes no room on the disk."""
    tensors, end = [], 0
    for shape in zip([WIDTH, *widths], widths, strict=False):
        tensor = TensorProto(name=f"w{len(tensors)}", data_type=TensorProto.FLOAT, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="data")
        tensor.external_data.add(key="offset", value=str(end))
        tensors.append(tensor)
        end += 4 * shape[0] * shape[1]
    with open(folder / "data", "wb") as file:
        file.truncate(end)
    return with_tensors(tensors)


def many_nodes(count):
    """A message merges with one that follows it, so the nodes can be repeated as bytes."""
    node = onnx.GraphProto(node=[helper.make_node("Neg", ["x"], [""])]).SerializeToString()
    model = model_of(lambda g: g.op("Neg", "x"))
    model.graph.MergeFromString(node * count)
    return model


def sparse_weights(count):
    """Each stands for 4 GiB."""
    g, value = Graph(), "x"
    for i in range(count):
        value = g.op("Add", value, g.op("ReduceSum", f"s{i}"))
    model = g.model(value)
    for i in range(count):
        values = helper.make_tensor(f"s{i}", TensorProto.FLOAT, [1], [1])
        indices = helper.make_tensor("", TensorProto.INT64, [1], [i])
        model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, indices, [GIB]))
    return model


# What makes the model, and what the message must say.
BEYOND = {
    "nodes": (lambda: many_nodes(1_000_000), "the limit is 1000000"),
    "nodes_in_functions": (lambda: nested_functions(60, calls=2), "1000000 nodes"),
    "depth_of_functions": (lambda: nested_functions(5000, calls=1), "64 deep"),
    "depth_of_subgraphs": (lambda: nested_branches(5000), "64 deep"),
    "rank": (
        lambda: model_of(lambda g: g.op("Unsqueeze", "x", counting(g, 15))),
        "at most 16",
    ),
    "rank_of_millions": (
        lambda: model_of(lambda g: g.op("Unsqueeze", "x", counting(g, 2**23))),
        "a list of 8388608 integers",
    ),
    "shape_of_a_million": (
        lambda: model_of(lambda g: g.op("Reshape", "x", counting(g, 999_999))),
        "a list of 999999 integers",
    ),
    "longest_shape": (
        lambda: model_of(lambda g: g.op("Reshape", "x", counting(g, 2**16))),
        "63 bits",
    ),
    "axis_from_a_billion": (
        lambda: model_of(lambda g: g.op("Unsqueeze", "x", g.op("ReduceMin", counting(g, GIB)))),
        "would grow",
    ),
    "sparse_weights": (lambda: sparse_weights(5), "16 GiB"),
    "size_by_doubling": (lambda: model_of(lambda g: doubled(g, 70)), "63 bits"),
    "size_by_expanding": (
        lambda: model_of(lambda g: g.op("Expand", "x", integers(g, GIB, GIB, 1, 1))),
        "63 bits",
    ),
    "size_by_filling": (
        lambda: model_of(lambda g: g.op("ConstantOfShape", integers(g, GIB, GIB, GIB))),
        "63 bits",
    ),
    "size_by_tiling": (
        lambda: model_of(lambda g: g.op("Tile", "x", integers(g, GIB, GIB))),
        "63 bits",
    ),
}


@pytest.mark.parametrize("name", BEYOND)
def test_what_passes_a_limit_is_refused_cheaply(frugally, name):
    make, phrase = BEYOND[name]
    assert phrase in frugally("build", make(), status=2).stderr


@pytest.mark.parametrize("verb", ["build", "inspect"])
def test_too_many_weights_are_refused_unread(frugally, tmp_path, verb):
    model = external_model(tmp_path, [2**14] * 18)
    assert "16 GiB" in frugally(verb, model, status=2).stderr


def test_weights_that_are_cut_off_do_not_count(frugally, tmp_path):
    frugally("inspect", external_model(tmp_path, [2**14] * 18), "--to", "t0")


def paddle_counting(m, count):
    ends = {"Start": 0, "End": count, "Step": 1}
    settings = {"|dtype": "int32"}
    return m.op("range|arange", {slot: m.constant(n) for slot, n in ends.items()}, settings)


def paddle_doubled(m, x):
    for _ in range(70):
        x = m.op("concat", {"X": [x, x]}, {"axis": Operand(0)})
    return x


PADDLE_BEYOND = {
    "rank_of_an_input": (lambda m, x: m.op("relu", m.input("y", [1] * 100_000)), "rank 100000"),
    "rank": (
        lambda m, x: m.op("unsqueeze2|unsqueeze", x, {"axes": Operand([0] * 60_000)}),
        "16 axes",
    ),
    "listed_shape": (
        lambda m, x: m.op("reshape2|reshape", x, {"shape": Operand([1] * 70_000)}),
        "a list of 70000 integers",
    ),
    "computed_shape": (
        lambda m, x: m.op("reshape2|reshape", {"X": x, "Shape": paddle_counting(m, 999_999)}),
        "a list of 999999 integers",
    ),
    "longest_shape": (
        lambda m, x: m.op("reshape2|reshape", {"X": x, "Shape": paddle_counting(m, 2**16)}),
        "65536 axes",
    ),
    "size_by_doubling": (paddle_doubled, "63 bits"),
    "size_by_tiling": (
        lambda m, x: m.op("tile", x, {"repeat_times": Operand([GIB, GIB])}),
        "63 bits",
    ),
    "size_of_an_input": (lambda m, x: m.op("relu", m.input("y", [GIB] * 3)), "63 bits"),
}


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("name", PADDLE_BEYOND)
def test_paddle_has_the_same_limits(frugally, tmp_path, name, form):
    make, phrase = PADDLE_BEYOND[name]
    m = paddle_files.Model(form)
    graph = m.save(tmp_path / "m", make(m, m.input("x", [4, 4])))
    assert phrase in frugally("build", graph, status=2).stderr


@pytest.mark.parametrize("form", FORMATS)
def test_too_many_paddle_nodes_are_refused_unread(frugally, tmp_path, form):
    graph = paddle_files.layer(form, tmp_path / "m")
    if form == "json":
        nodes = b'"ops": [' + b'{"#":"]\\"}"},' * 1_000_000
        graph.write_bytes(graph.read_bytes().replace(b'"ops": [', nodes))
    else:
        graph.write_bytes(graph.read_bytes() + field(1, field(4, field(3, "relu")) * 1_000_000))
    assert "the limit is 1000000" in frugally("build", graph, status=2).stderr


@pytest.mark.parametrize("form", FORMATS)
def test_too_many_paddle_weights_are_refused_unread(frugally, tmp_path, form):
    m = paddle_files.Model(form)
    nothing, shape = np.float32([]), [17, GIB // 4]
    weights = m.parameter(nothing)
    m.types[weights] = ("float32", shape)
    graph = m.save(
        tmp_path / "m", m.op("elementwise_add|add", {"X": m.input("x", [1]), "Y": weights})
    )
    with open(tmp_path / "m.pdiparams", "wb") as file:
        file.truncate(file.write(paddle_files.record(nothing, shape)) + 17 * GIB)
    assert "16 GiB" in frugally("build", graph, status=2).stderr


@pytest.mark.parametrize("text", ["[@]", '{"x": [@]}'])
def test_a_long_list_of_json_objects_is_refused_cheaply(frugally, tmp_path, text):
    (tmp_path / "x.json").write_text(text.replace("@", ",".join(["{}"] * 200_000)))
    model = model_of(lambda g: g.op("Neg", "x"))
    assert (
        "found an object" in frugally("run", model, "-i", "x.json", "-o", "y.npy", status=2).stderr
    )


# Each makes a constant of gigabytes.
VAST = {
    "filled": lambda g: g.op("ConstantOfShape", integers(g, SIDE, SIDE)),
    "expanded": lambda g: g.op("Expand", g.weights(2, 1, 1), integers(g, 1, SIDE, SIDE)),
    "counted": lambda g: g.op("Cast", counting(g, GIB), to=TensorProto.FLOAT),
    "tiled": lambda g: g.op("Tile", g.weights(2, 2), integers(g, SIDE, SIDE)),
    "padded": lambda g: g.op("Pad", g.weights(2, 2), integers(g, SIDE, SIDE, 0, 0)),
    "doubled": lambda g: doubled(g, 28),
    "gathered": lambda g: g.op("Gather", g.weights(4), counting(g, GIB)),
}


@pytest.mark.parametrize("name", VAST)
def test_a_vast_constant_is_left_to_the_run(frugally, tmp_path, name):
    def make(g):
        shifted = g.op("Add", VAST[name](g), g.op("ReduceMax", "x", keepdims=0))
        return g.op("Add", shifted, g.op("ReduceSum", VAST[name](g), keepdims=0))

    frugally("build", model_of(make), "--emit=source")
    assert (tmp_path / "dist/host/m.c.weights").stat().st_size < GIB / 4


@pytest.fixture
def run_on_x(hardtack, tmp_path):
    def run(model, x=X):
        onnx.save(model, tmp_path / "m.onnx")
        np.save(tmp_path / "x.npy", x)
        hardtack("run", "m.onnx", "-i", "x.npy", "-o", "y.npy", cwd=tmp_path)
        return np.load(tmp_path / "y.npy")

    return run


def test_the_run_computes_a_vast_constant(run_on_x):
    def make(g):
        greatest = g.op("ReduceMax", counting(g, 2**24), keepdims=0)
        return g.op("Mul", "x", g.op("Cast", greatest, to=TensorProto.FLOAT))

    np.testing.assert_array_equal(run_on_x(model_of(make)), X * (2**24 - 1))


@pytest.mark.slow
def test_a_crowd_of_live_buffers(run_on_x):
    """So many that they are packed in one sweep, and placed from a table."""
    g = Graph("rows")
    model = g.model(g.sum([g.product("x") for _ in range(700)][::-1]))
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    x = np.tile(X, (3, 1))
    np.testing.assert_allclose(run_on_x(model, x), session.run(None, {"x": x})[0], atol=1e-3)


@pytest.mark.slow
def test_many_unbounded_axes_are_tried_at_modest_sizes(hardtack, tmp_path):
    """At 128 each, as one alone would be, the input would take 16 GiB."""
    text = "(float[a, b, c, d, e, 16] x) => (float[a, b, c, d, e, 3] y) { y = MatMul(x, w) }"
    model = tiny_models.save(tmp_path / "m.onnx", text, w=X.T[:, :3])

    def restrict():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    hardtack("build", model, "--precision=f16", "--emit=source", cwd=tmp_path, preexec_fn=restrict)


def test_weights_too_large_to_embed_fit_a_target_that_separates_them(hardtack, tmp_path):
    onnx.save(external_model(tmp_path, [2**14] * 3), tmp_path / "m.onnx")
    report = json.loads(hardtack("inspect", "m.onnx", "--json", cwd=tmp_path).stdout)
    assert report["misfit"] is None


@pytest.mark.slow
def test_weights_too_large_to_embed_are_refused_for_a_library(hardtack, tmp_path):
    """`./dev bench large-weights` builds and runs such an executable."""
    onnx.save(external_model(tmp_path, [2**14] * 3), tmp_path / "m.onnx")
    message = hardtack("build", "m.onnx", "--emit=shared", status=2, cwd=tmp_path).stderr
    assert "cannot be embedded" in message
    assert "--emit exe" in message
