"""hardtack.compile and hardtack.build: python/hardtack."""

import hashlib
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import hardtack
import numpy as np
import onnx
import pytest
from hardtack import InternalError, MachineError, UsageError

import tiny_models

pytestmark = pytest.mark.usefixtures("package_environment")


def python(*arguments):
    environment = os.environ | {"PYTHONPATH": str(Path(hardtack.__file__).parent.parent)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def options_of(built):
    models = json.loads((built.folder / "manifest.json").read_text())["models"]
    return next(model["options"] for model in models if model["name"] == built.name)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Where temporary files go, and the current folder."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.chdir(folder)
    return folder


def test_the_module_is_the_command():
    assert python("-m", "hardtack", "--version").stdout == f"hardtack {hardtack.__version__}\n"
    assert python("-m", "hardtack", "build", "missing.onnx").returncode == 2


def test_importing_is_light():
    code = "import hardtack, sys; print({'onnx', 'torch', 'ml_dtypes'} & set(sys.modules))"
    assert python("-c", code).stdout == "set()\n"


def test_a_path_bytes_and_a_proto_compile_and_leave_nothing_behind(tmp_path, scratch):
    path = tiny_models.layer(tmp_path).rename(tmp_path / "model.onnx")
    x = np.arange(8, dtype=np.float32).reshape(2, 4)
    for source in path, str(path), path.read_bytes(), onnx.load(path):
        model = hardtack.compile(source)
        np.testing.assert_array_equal(model(x=x)["y"], tiny_models.layer_of(x))
        assert model.sha256 == hashlib.sha256(path.read_bytes()).hexdigest()
    assert not list(scratch.iterdir())
    assert hardtack.build(path.read_bytes(), emit="shared")[0].from_cache
    with pytest.raises(hardtack.ShapeError):
        hardtack.build(path, out="checked", example_inputs=(x[0],))
    assert not Path("checked").exists()


@pytest.mark.slow
def test_a_dict_gives_a_dict_and_options_pick_their_model(tmp_path):
    layer = tiny_models.layer(tmp_path)
    models = hardtack.compile({"b": layer, "a": layer}, dims={"a:batch": 2, "b:batch": (1, 3, 5)})
    bounds = [(name, model.inputs[0].bounds[0]) for name, model in models.items()]
    assert bounds == [("b", (1, 5)), ("a", (2, 2))]


def test_build_writes_each_target_and_kind(tmp_path):
    layer = tiny_models.layer(tmp_path)
    results = hardtack.build(
        layer, ["pi4", "wasm"], ["source"], tmp_path, name="net", shapes={"x": [(1, 2, 9), 4]}
    )
    assert [built.folder for built in results] == [tmp_path / "pi4", tmp_path / "wasm"]
    for built in results:
        assert built.folder / "net.c" in built.files
        assert options_of(built)["shape"] == ["x=1:2:9x4"]
    with pytest.raises(UsageError, match="holds no shared library"):
        results[0].load()


@pytest.mark.slow
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="enclaves are for x86-64")
def test_build_takes_the_options_of_images_and_enclaves(tmp_path):
    layer = tiny_models.layer(tmp_path)
    [built] = hardtack.build(layer, emit="oci", out=tmp_path, image="example.com/a:v1")
    assert "example.com/a:v1@sha256:" in (built.folder / "layer.kubernetes.yaml").read_text()
    options = {"separate_weights": True, "enclave_threads": 2, "enclave_workers": 3}
    hardtack.build(layer, emit=["server", "gramine"], out=tmp_path, dims={"batch": 1}, **options)
    assert json.loads((built.folder / "layer-gramine/sizes.json").read_text())["threads"] == 7
    assert (built.folder / "layer.weights").exists()
    assert (built.folder / "hardtack/licences/musl.txt").exists()


def test_names_and_paths_stay_text(scratch):
    table, state, before, after = "-t=1,[2]:3", "--s=a", "[a,b]", "-o=c,d"
    nodes = [
        onnx.helper.make_node("Neg", ["unused"], [before]),
        onnx.helper.make_node("Add", [before, table], [after]),
        onnx.helper.make_node("Add", [after, state], ["=next="]),
        onnx.helper.make_node("Neg", ["=next="], ["last"]),
    ]

    def declare(*names):
        return [onnx.helper.make_tensor_value_info(name, 1, ["-n=:", 2]) for name in names]

    graph = onnx.helper.make_graph(
        nodes, "g", declare("unused", table, state), declare("last"), value_info=declare(before)
    )
    onnx.save(onnx.helper.make_model(graph), "-a=b, c.onnx")
    [built] = hardtack.build(
        "-a=b, c.onnx",
        emit="shared",
        out="--out=[x]",
        dims={"-n=:": 1},
        fix={table: np.array([[10, 20]], np.float32)},
        from_=before,
        to=[after, "=next="],
        state={"=next=": state},
    )
    assert built.folder == Path("--out=[x]/host")
    stream = built.load().stream()
    for _ in range(2):
        assert stream({before: [[1, 2]]})[after].tolist() == [[11, 22]]
    assert stream.state[state].tolist() == [[22, 44]]


@pytest.mark.slow
def test_operators_pixels_and_the_compiler_are_keywords(tmp_path, capsys):
    body = tiny_models.save(tmp_path / "body.onnx", "(float[] a) => (float[] b) { b = Neg(a) }")
    text = """(float[1, 3, 2, 2] x, int64[2] axes) => (float[1, 3] y) {
        negated = mine.Flip(x)
        y = ReduceMean<keepdims=0>(negated, axes)
    }"""
    model = onnx.load(tiny_models.save(tmp_path / "flip.onnx", text))
    model.opset_import.add(domain="mine", version=1)
    compiled = hardtack.compile(
        model,
        ops={"mine::Flip": onnx.load(body)},
        fix={"axes": [2, 3]},
        pixels={"x": "u8:hwc:bgr"},
        resize="stretch",
        mean={"x": [0.5, 0.25, 0.125]},
        scale=2,
        cc=["cc", "-DSPACE=a b"],
    )
    frame = np.full((5, 7, 3), [1, 2, 3], np.uint8)
    np.testing.assert_allclose(compiled(frame)["y"], [[-5, -3.5, -1.75]], rtol=1e-6)
    assert "warning: --mean is taken from pixels" in capsys.readouterr().err


def test_errors_are_the_commands(hardtack_path, tmp_path, capsys):
    path = tiny_models.save(tmp_path / "odd.onnx", "(float x) => (float y) { a = P(x) y = Q(a) }")
    done = subprocess.run([hardtack_path, "build", path], capture_output=True, text=True)
    with pytest.raises(UsageError) as caught:
        hardtack.compile(path)
    assert f"error: {caught.value}".split() == done.stderr.split()
    assert caught.value.hint
    assert capsys.readouterr().err == ""
    with pytest.raises(MachineError, match="no-such-compiler"):
        hardtack.compile(tiny_models.layer(tmp_path), cc="no-such-compiler")


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"dim": {"batch": 1}}, TypeError, "no option 'dim'"),
        ({"dims": {"batch": (4, 2)}}, UsageError, "must not fall"),
        ({"dims": {"batch": 1.5}}, UsageError, "is not a size"),
        ({"dims": {"a\0": 1}}, UsageError, "null character"),
        ({"shapes": (1, 4)}, UsageError, "`shapes` cannot be"),
        ({"name": "-o"}, UsageError, "cannot name a model"),
    ],
)
def test_bad_options_are_refused(tmp_path, options, kind, message):
    with pytest.raises(kind, match=message):
        hardtack.compile(tiny_models.layer(tmp_path), **options)


def test_models_that_cannot_be_read_from_memory_are_refused(tmp_path, scratch):
    path = tiny_models.layer(tmp_path)
    onnx.save(onnx.load(path), path, save_as_external_data=True, size_threshold=0, location="w")
    with pytest.raises(UsageError, match=r"^model\.onnx: .*'w' is missing\nhint: .*give its path"):
        hardtack.compile(onnx.load(path, load_external_data=False))
    with pytest.raises(UsageError, match="a list is not a model"):
        hardtack.compile([path])
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("script", "kind", "message"),
    [
        ("kill -KILL $$", MachineError, "was killed"),
        ("ulimit -c 0; kill -SEGV $$", InternalError, "signal 11"),
        ("printf 'error: a\\n  hint: b\\n' >&2; exit 70", InternalError, "^a\nhint: b$"),
    ],
)
def test_a_command_that_dies_raises(tmp_path, monkeypatch, script, kind, message):
    command = tmp_path / "command"
    command.write_text(f"#!/bin/sh\n{script}\n")
    command.chmod(0o755)
    monkeypatch.setenv("HARDTACK", str(command))
    with pytest.raises(kind, match=message) as caught:
        hardtack.compile("model.onnx")
    assert "b" not in caught.value.hint.split()
