"""A bad model ends with exit status 2, and a message that names the cause and the cure."""

import io
import pickle
import struct
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from cases.case import Case
from cases.expressions import floats, given, op, weights

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"
WEIGHTS = np.float32([1, 2, 3])
node = helper.make_node


def make_model(nodes, initializers=(), *, shape=(3,), opset=21, functions=()):
    """From the float input x to the output y."""
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)]
    graph = helper.make_graph(nodes, "g", inputs, [onnx.ValueInfoProto(name="y")], initializers)
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid("local", 1)]
    return helper.make_model(graph, opset_imports=opsets, functions=functions)


def one_node(op_type, *inputs, opset=21, **attributes):
    return make_model([node(op_type, ["x", *inputs], ["y"], "n", **attributes)], opset=opset)


def adding(**fields):
    """Adds an initializer that has these fields."""
    tensor = TensorProto(**{"name": "w", "data_type": TensorProto.FLOAT, "dims": [3], **fields})
    return make_model([node("Add", ["x", "w"], ["y"])], [tensor])


def adding_external(location, **fields):
    entries = [{"key": k, "value": str(v)} for k, v in {"location": location, **fields}.items()]
    return adding(data_location=TensorProto.EXTERNAL, external_data=entries)


def function(name, nodes):
    return helper.make_function("local", name, ["x"], ["y"], nodes, [helper.make_opsetid("", 21)])


def call(name, source="x", result="y"):
    return node(name, [source], [result], domain="local")


def nested_functions(depth, calls):
    """Each function calls the one before it `calls` times."""
    names = ["x", *(f"t{i}" for i in range(1, calls)), "y"]
    functions = [function("f0", [node("Neg", ["x"], ["y"])])]
    for level in range(1, depth):
        nodes = [call(f"f{level - 1}", names[i], names[i + 1]) for i in range(calls)]
        functions.append(function(f"f{level}", nodes))
    return make_model([call(f"f{depth - 1}")], functions=functions)


def nested_branches(depth):
    """Written by hand, because protobuf's own library refuses to nest so deep."""

    def field(number, payload):
        size, encoded = len(payload), bytearray([number << 3 | 2])
        while size >= 128:
            encoded.append(size & 127 | 128)
            size >>= 7
        return bytes([*encoded, size]) + payload

    graph = b""
    for _ in range(depth):
        graph = field(1, field(5, field(6, graph)))
    return b"\x08\x0a" + field(7, graph)


def zip_with(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(name, b"data")
    return archive.getvalue()


@pytest.fixture
def run_model(hardtack, tmp_path):
    """Writes model/m.onnx, unless `model` is a path, and evaluates it on x = [1, 2, 3]."""
    (tmp_path / "model").mkdir()
    np.savez(tmp_path / "in.npz", x=WEIGHTS)

    def run(model, *options, status=2):
        if isinstance(model, onnx.ModelProto):
            model = model.SerializeToString()
        if isinstance(model, bytes):
            (tmp_path / "model/m.onnx").write_bytes(model)
            model = "model/m.onnx"
        files = ["-i", "in.npz", "-o", "out.npz"]
        done = hardtack("run", model, "--evaluator", *files, *options, status=status, cwd=tmp_path)
        return np.load(tmp_path / "out.npz")["y"] if done.returncode == 0 else done.stderr

    return run


def assert_says(message, *phrases):
    for phrase in phrases:
        assert phrase in message


GOOD = adding(raw_data=WEIGHTS.tobytes()).SerializeToString()
SAFETENSORS_HEADER = b'{"w":{"dtype":"F32","shape":[0],"data_offsets":[0,0]}}'

# The file, then what the message must say.
BAD_FILES = {
    "empty": (b"", "empty", "again"),
    "truncated": (GOOD[: len(GOOD) // 2], "truncated", "again"),
    "text": (b"These are my notes.\n", "not an ONNX model", "export"),
    "web_page": (b"<!DOCTYPE html><html></html>", "web page", "raw file"),
    "lfs_pointer": (LFS_POINTER, "Git LFS", "git lfs pull"),
    "pytorch_zip": (zip_with("model/data.pkl"), "PyTorch", "torch.onnx.export"),
    "pytorch_pickle": (pickle.dumps(0x1950A86A20F9469CFC6C, 2), "PyTorch", "torch.onnx.export"),
    "tflite": (b"\x1c\0\0\0TFL3" + bytes(32), "TFLite", "tf2onnx"),
    "keras_zip": (zip_with("metadata.json"), "Keras", "export"),
    "keras_hdf5": (b"\x89HDF\r\n\x1a\n" + bytes(32), "Keras", "export"),
    "safetensors": (
        struct.pack("<Q", len(SAFETENSORS_HEADER)) + SAFETENSORS_HEADER,
        "safetensors",
        "export",
    ),
    "cycle": (
        make_model([node("Add", ["x", "t"], ["y"], "a"), node("Neg", ["y"], ["t"], "b")]),
        "cycle: 'a' -> 'b' -> 'a'",
        "Loop",
    ),
    "undefined_name": (one_node("Add", "ghost"), "node 'n' (Add)", "'ghost' is not defined"),
    "undefined_output": (make_model([]), "'y' is not defined"),
    "name_defined_twice": (
        make_model([node("Neg", ["x"], ["y"]), node("Abs", ["x"], ["y"])]),
        "'y' is defined twice",
        "rename",
    ),
    "opset_too_new": (one_node("Relu", opset=99), "opset 99", "version_converter"),
    "opset_too_old": (one_node("Relu", opset=0), "opset 0", "version_converter"),
    "unknown_attribute": (one_node("Relu", slope=2), "'slope' is unknown"),
    "attribute_of_another_opset": (
        one_node("ReduceMax", axes=[0]),
        "'axes' is unknown in opset 21",
    ),
    "input_of_another_opset": (one_node("Clip", "x", opset=10), "input 1 is unknown"),
    "unknown_attribute_value": (one_node("Gelu", approximate="fast"), "'fast'", "none, tanh"),
    "attribute_of_wrong_type": (one_node("Softmax", axis=1.5), "'axis' is a float"),
    "missing_attribute": (one_node("Concat"), "'axis' is missing"),
    "missing_input": (one_node("Add"), "input 1 is missing"),
    "axis_out_of_range": (one_node("Softmax", axis=3), "axis 3", "rank 1"),
    "unnamed_node": (make_model([node("Softmax", ["x"], ["y"], axis=3)]), "node 'y' (Softmax)"),
    "unsupported_type": (one_node("Cast", to=TensorProto.STRING), "string is not supported"),
    "short_raw_data": (adding(raw_data=bytes(8)), "tensor 'w'", "8 bytes", "needs 12"),
    "short_float_data": (adding(float_data=[1]), "tensor 'w'", "1 elements"),
    "negative_size": (adding(dims=[-3]), "tensor 'w'", "[-3]"),
    "size_overflows": (adding(dims=[2**40, 2**40]), "tensor 'w'", "63 bits"),
    "too_many_weights": (adding(dims=[2**33]), "16 GiB"),
    "rank_too_high": (adding(dims=[1] * 17, float_data=[1]), "limit is 16"),
    "recursion": (make_model([call("f")], functions=[function("f", [call("f")])]), "calls itself"),
    "functions_too_deep": (nested_functions(70, calls=1), "64 deep"),
    "functions_too_large": (nested_functions(40, calls=2), "1000000 nodes"),
    "subgraphs_too_deep": (nested_branches(2000), "64 deep"),
    "external_data_missing": (adding_external("w.bin"), "'w.bin' is missing", "copy it"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_file(run_model, name):
    model, *phrases = BAD_FILES[name]
    assert_says(run_model(model), "m.onnx", *phrases)


def test_folder(run_model):
    assert_says(run_model("model"), "folder", ".onnx")


def test_every_truncation_is_refused(run_model):
    # The opsets come last, and the final one is not needed.
    for size in range(1, GOOD.index(b"local") - 10, 3):
        assert "truncated" in run_model(GOOD[:size])


def test_damage_never_crashes(hardtack, tmp_path):
    convolved = op.Conv(floats(1, 2, 4, 4), weights(2, 2, 1, 1), strides=[2, 2], pads=[0, 1, 0, 1])
    outputs = [op.Softmax(op.Reshape(op.Slice(convolved, [0], [1], [1]), [2, -1]), axis=1)]
    model, (inputs,) = Case("damaged", outputs).build()
    np.savez(tmp_path / "in.npz", **inputs)
    random = np.random.default_rng(0)
    for _ in range(100):
        damaged = bytearray(model.SerializeToString())
        damaged[random.integers(len(damaged))] = random.integers(256)
        (tmp_path / "m.onnx").write_bytes(damaged)
        command = "run m.onnx --evaluator -i in.npz -o out.npz"
        assert hardtack(*command.split(), status=None, cwd=tmp_path).returncode in (0, 2)


def test_unsupported_operators_are_listed_at_once(run_model):
    branch = helper.make_graph(
        [node("Warp", ["b"], ["z"])], "b", [], [onnx.ValueInfoProto(name="z")]
    )
    nodes = [
        node("Warp", ["x"], ["a"]),
        call("f", "a", "b"),
        node("If", ["b"], ["y"], then_branch=branch, else_branch=branch),
    ]
    inside = function("f", [node("Blend", ["x"], ["y"], domain="vendor")])
    message = run_model(make_model(nodes, functions=[inside]))
    assert_says(message, "Warp (3 nodes)", "vendor::Blend (1 node)", "docs/operators.md")


def test_names_cannot_steer_the_terminal(run_model):
    assert "\x1b" not in run_model(one_node("Add", "\x1b[2J"))


@pytest.mark.parametrize(
    ("data", "fields", "phrase"),
    [
        (bytes(8), {}, "too short"),
        (bytes(12), {"offset": 4}, "too short"),
        (bytes(12), {"offset": 2**64 - 4}, "too short"),
        (bytes(12), {"offset": -4}, "not a size"),
        (bytes(16), {"length": 16}, "needs 12"),
        (LFS_POINTER, {}, "git lfs pull"),
    ],
)
def test_bad_external_data(run_model, tmp_path, data, fields, phrase):
    (tmp_path / "model/w.bin").write_bytes(data)
    assert phrase in run_model(adding_external("w.bin", **fields))


@pytest.mark.parametrize("way", ["absolute", "parent", "detour", "linked_file", "linked_folder"])
def test_external_data_outside_the_folder(run_model, tmp_path, way):
    secret = tmp_path / "model-secrets/w.bin"
    secret.parent.mkdir()
    secret.write_bytes(WEIGHTS.tobytes())
    (tmp_path / "model/link.bin").symlink_to(secret)
    (tmp_path / "model/link").symlink_to(secret.parent)
    location = {
        "absolute": secret,
        "parent": "../model-secrets/w.bin",
        "detour": "data/../../model-secrets/w.bin",
        "linked_file": "link.bin",
        "linked_folder": "link/w.bin",
    }[way]
    assert "outside the model's folder" in run_model(adding_external(location))


def test_external_data_in_the_hugging_face_cache(run_model, tmp_path):
    (tmp_path / "blobs").mkdir()
    (tmp_path / "blobs/aaa").write_bytes(adding_external("w.bin", offset=1).SerializeToString())
    (tmp_path / "blobs/bbb").write_bytes(b"\0" + WEIGHTS.tobytes())
    (tmp_path / "model/m.onnx").symlink_to("../blobs/aaa")
    (tmp_path / "model/w.bin").symlink_to("../blobs/bbb")
    np.testing.assert_array_equal(run_model("model/m.onnx", status=0), 2 * WEIGHTS)


def test_unused_nodes_and_tensors_need_no_support(run_model):
    nodes = [node("Warp", ["x", "text"], ["unused"]), node("Neg", ["x"], ["y"])]
    model = make_model(nodes, [numpy_helper.from_array(np.array(["a"], object), "text")])
    np.testing.assert_array_equal(run_model(model, status=0), -WEIGHTS)


@pytest.mark.parametrize(
    ("shape", "options", "phrases"),
    [
        (["n", 3], "--shape z=1x3", ["'z'", "x [n, 3]"]),
        (["n", 3], "--shape x=1x3x4", ["3 axes", "x [n, 3]"]),
        (["n", 3], "--shape x=1x4", ["axis 1", "fixes at 3"]),
        (["n", 3], "--shape x=1x2:4", ["axis 1", "fixes at 3"]),
        (["n", 3], "--dim m=2", ["'m'", "named dimensions are n"]),
        ([-1, None], "--dim m=2", ["--shape", "x [?, ?]"]),
        (None, "", ["rank", "--shape x="]),
    ],
)
def test_options_that_do_not_fit(hardtack, tmp_path, shape, options, phrases):
    onnx.save(make_model([node("Neg", ["x"], ["y"])], shape=shape), tmp_path / "m.onnx")
    done = hardtack("build", "m.onnx", *options.split(), status=2, cwd=tmp_path)
    assert_says(done.stderr, *phrases)


# An output that cannot be computed, then what the message must say.
BAD_DATA = {
    "constant_index": (op.Gather(floats(3), [0, 3]), "out of range"),
    "index": (op.Gather(floats(3), given([0, -4])), "out of range"),
    "constant_index_of_a_dynamic_axis": (op.Gather(floats("n"), 3), "out of range"),
    "scattered_index": (op.ScatterND(floats(3), given([[3]]), floats(1)), "out of range"),
    "index_within_the_whole": (op.GatherND(floats(3, 3), given([[0, 3]])), "out of range"),
    "reshape": (op.Reshape(floats("n"), [2, -1]), "reshape"),
    "negative_size": (op.ConstantOfShape(given([-2])), "size"),
    "broadcast": (op.Add(floats("n"), floats(2)), "broadcast"),
    "window": (op.MaxPool(floats(1, 1, "n"), kernel_shape=[4]), "smaller than the window"),
    "split": (op.Split(floats("n"), [1, 1], outputs=2)[0], "add up"),
    "axis_from_data": (op.Unsqueeze(floats(3), given([0])), "must be a constant"),
}


@pytest.mark.parametrize("name", BAD_DATA)
def test_data_that_does_not_fit(hardtack, tmp_path, name):
    output, phrase = BAD_DATA[name]
    model, (inputs,) = Case(name, [output], sizes=[{"n": 3}]).build()
    onnx.save(model, tmp_path / "m.onnx")
    np.savez(tmp_path / "in.npz", **inputs)
    command = "run m.onnx --evaluator -i in.npz -o out.npz"
    assert phrase in hardtack(*command.split(), status=2, cwd=tmp_path).stderr
