"""Paths with spaces and accents, and extensions in capitals, wherever a path is taken."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from PIL import Image

import paddle_files
import tiny_models

FOLDER = "Mes modèles, l'été (2) #1 模型"
X = np.array([[1, 2, 3, 4], [-1, 0.5, 0, 2]], np.float32)
Y = tiny_models.layer_of(X)


def save(path, *array, **arrays):
    """Given a name, NumPy would add its extension in lower case."""
    with open(path, "wb") as file:
        np.save(file, *array) if array else np.savez(file, **arrays)
    return path


@pytest.fixture
def here(tmp_path, monkeypatch):
    """The working folder, which holds a model with external weights, and its input."""
    folder = tmp_path / FOLDER
    folder.mkdir()
    monkeypatch.chdir(folder)
    model = onnx.load(tiny_models.layer(tmp_path))
    external = {"save_as_external_data": True, "location": "poids é.BIN", "size_threshold": 0}
    onnx.save(model, folder / "Réseau 1.ONNX", "protobuf", **external)
    save("entrée 1.NPY", X)
    return folder


@pytest.fixture
def evaluate(hardtack, here):
    def run(*arguments):
        hardtack("run", "--evaluator", "-o", "résultat 1.NPZ", *arguments)
        return np.load("résultat 1.NPZ")["y"]

    return run


def test_data_of_each_format(hardtack, evaluate, here):
    save("a é.NPZ", x=X)
    np.savetxt("a é.Csv", X, delimiter=",")
    Path("a é.JSON").write_text(json.dumps(X.tolist()))
    Path("a é.PB").write_bytes(onnx.numpy_helper.from_array(X).SerializeToString())
    for extension in ("NPZ", "Csv", "JSON", "PB"):
        file = here / f"a é.{extension}"
        np.testing.assert_array_equal(evaluate(here / "Réseau 1.ONNX", "-i", file), Y)
    hardtack("run", "Réseau 1.ONNX", "--evaluator", "-i", "x=entrée 1.NPY", "-o", "vue é.PNG")
    assert Image.open("vue é.PNG").size == (3, 2)


def test_fix_and_op(evaluate, here):
    np.testing.assert_array_equal(evaluate("Réseau 1.ONNX", f"--fix=x={here}/entrée 1.NPY"), Y)
    text = '<ir_version: 9, opset_import: ["": 18]> g (float a) => (float b) { b = Neg(a) }'
    onnx.save(onnx.parser.parse_model(text), "corps é.ONNX", "protobuf")
    negated = evaluate("Réseau 1.ONNX", f"--op=Relu={here}/corps é.ONNX", "-i", "entrée 1.NPY")
    np.testing.assert_array_equal(negated, -(X @ tiny_models.WEIGHTS))


@pytest.mark.parametrize("form", paddle_files.FORMATS)
def test_paddle(evaluate, here, form):
    paddle_files.layer(form, "détecteur 2/inférence")
    for file in list(Path("détecteur 2").iterdir()):
        file.rename(file.with_suffix(file.suffix.upper()))
    for end in ("", "inférence", f"inférence.{form.upper()}", "inférence.PDIPARAMS"):
        y = evaluate(here / "détecteur 2" / end, "-i", "entrée 1.NPY")
        np.testing.assert_allclose(y, paddle_files.layer_of(X), atol=1e-6)


def test_a_pt2_goes_to_pytorch(hardtack_path, here):
    """The command is copied, so that it finds no Python around it."""
    from hardtack._pytorch import is_pytorch

    Path("réseau 2.PT2").touch()
    assert is_pytorch("réseau 2.PT2")
    command = [shutil.copy(hardtack_path, here), "inspect", "réseau 2.PT2"]
    environment = {"PATH": str(here), "HARDTACK_CACHE": str(here / "cache")}
    done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
    assert "réseau 2.PT2: reading a .pt2 file needs" in done.stderr


@pytest.mark.slow
def test_a_program_from_its_build_to_its_check(hardtack, here):
    places = {"HARDTACK_CACHE": here / "le cache", "TMPDIR": here}
    hardtack("build", here / "Réseau 1.ONNX", "-o", here / "sortie é", env=places)
    [program] = (here / "sortie é/host").glob("R*1")
    for given, written in (("entrée 1.NPY", "y é.NPY"), (save("a é.NPZ", x=X), "y é.NPZ")):
        subprocess.run([program, "-i", here / given, "-o", here / written], check=True)
    np.testing.assert_array_equal(np.load("y é.NPY"), Y)
    np.testing.assert_array_equal(np.load("y é.NPZ")["y"], Y)

    for expected, status in ((Y, 0), (Y + 1, 1)):
        flags = ["-i", "entrée 1.NPY", "--expect", save(here / "attendu é.NPY", expected)]
        hardtack("verify", "Réseau 1.ONNX", *flags, status=status, env=places)


@pytest.mark.slow
def test_a_cache_with_a_percent_sign(hardtack, here):
    """LLVM's tools take it for a place to put a random digit."""
    for out, cache in (("usual", {}), ("percent", {"HARDTACK_CACHE": "100%"})):
        hardtack("build", "net=Réseau 1.ONNX", "--emit=static,shared", "-o", out, env=cache)
    for file in ("libnet.a", "libnet.so"):
        assert Path("percent/host", file).read_bytes() == Path("usual/host", file).read_bytes()


@pytest.mark.slow
def test_samples_and_their_record(hardtack, here):
    def accuracy(samples):
        flags = ["--precision=int8", "--calibrate", samples, "--emit=source", "--json"]
        report = hardtack("build", "Réseau 1.ONNX", *flags, "--name=net", "-o", "sortie é").stdout
        return json.loads(report)["models"][0]["accuracy"]

    Path("échantillons 1").mkdir()
    np.savetxt("échantillons 1/a é.CSV", X)
    measured = accuracy(here / "échantillons 1")
    record = Path("sortie é/host/net.calibration.json").rename(here / "relevé 1.JSON")
    assert accuracy(record) == measured


def test_a_compiler_needs_no_quotes(hardtack, here):
    compiler = here / "mon cc"
    compiler.write_text('#!/bin/sh\ntouch "$0 a tourné"\nexit 1\n', encoding="utf-8")
    compiler.chmod(0o755)
    hardtack("build", "Réseau 1.ONNX", "--cc", compiler, status=None)
    assert Path("mon cc a tourné").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("package_environment")
def test_python(here):
    import hardtack

    hardtack.build(here / "Réseau 1.ONNX", emit="shared", out=here / "sortie é")
    np.testing.assert_array_equal(hardtack.load(here / "sortie é/host")(x=X)["y"], Y)
