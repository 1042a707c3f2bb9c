"""The wheel that stands in for onnxruntime gives a program what the real package gives it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

import tiny_models
from session_models import classifier, mixed

pytestmark = pytest.mark.slow

PRELUDE = """
import json, pathlib, sys
import numpy as np, onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from session_models import FEED, outcome, ports_of

def report(*values):
    print(json.dumps(outcome(lambda: values)))
"""


def tuned_layer(folder, factor):
    """Every such model has the same .onnx file, and its own external data."""
    folder.mkdir()
    model = onnx.load(tiny_models.layer(folder))
    weights = onnx.numpy_helper.from_array(tiny_models.WEIGHTS * np.float32(factor), "weights")
    model.graph.initializer[0].CopyFrom(weights)
    path = folder / "layer.onnx"
    onnx.save(model, path, save_as_external_data=True, location="layer.data", size_threshold=0)
    return path


@pytest.fixture(scope="module")
def folder(hardtack, tmp_path_factory):
    """Holds the models, and their wheel, which is installed in `site`."""
    folder = tmp_path_factory.mktemp("stand_in")
    models = [mixed(folder), classifier(folder, ["pear", "äpfel", 'f"ig'])]
    models += [f"times{n}={tuned_layer(folder / f'times{n}', n)}" for n in (1, 2)]
    options = ["--emit", "onnxruntime,wheel", "--runtime-version", "1.19.2", "--dim", "k=0:4"]
    hardtack("build", *models, *options, "-o", folder)
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--no-compile"]
    wanted = ["--find-links", folder / "host", "onnxruntime>=1.17,<1.20"]
    subprocess.run([*pip, "--target", folder / "site", *wanted], check=True, capture_output=True)
    return folder


def run(folder, program, *, is_real=False):
    paths = [Path(__file__).parent] + ([] if is_real else [folder / "site"])
    prelude = f"import sys; sys.path[:0] = {list(map(str, paths))!r}{PRELUDE}"
    command = [sys.executable, "-c", prelude + program]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_a_program_sees_no_difference(folder):
    program = """
for source in ["mixed.onnx", pathlib.Path("mixed.onnx").read_bytes()]:
    session = ort.InferenceSession(source, providers=ort.get_available_providers()[-1:])
    report(ports_of(session), session.get_modelmeta().custom_metadata_map["characters"])
    report(session.run(None, FEED), outcome(session.run, None, FEED | {"index": [7]}))
session = ort.InferenceSession("classes.onnx")
report(ports_of(session), session.run(None, {"x": FEED["x"] - 2}))
x = {"x": np.ones((2, 4), np.float32)}
for name in ["times1", "times2"]:
    report(ort.InferenceSession(pathlib.Path(name, "layer.onnx")).run(None, x))
options = ort.SessionOptions()
options.add_session_config_entry("session.model_external_initializers_file_folder_path", "times2")
report(ort.InferenceSession(pathlib.Path("times1/layer.onnx").read_bytes(), options).run(None, x))
report([outcome(ort.InferenceSession, source) for source in ["missing.onnx", b"text", b""]])
report(isinstance(session, ort.capi.onnxruntime_inference_collection.InferenceSession))
"""
    assert run(folder, program) == run(folder, program, is_real=True)


def test_nobody_takes_it_for_the_real_one(folder):
    program = """
from importlib.metadata import version
report(ort.__version__, version("onnxruntime"), ort.get_build_info(), ort.__doc__)
"""
    [[short, installed, build_info, doc]] = run(folder, program)
    assert short == "1.19.2"
    assert installed.startswith("1.19.2+hardtack.")
    assert "hardtack" in build_info
    assert doc.startswith("Not ONNX Runtime")


def test_what_was_not_compiled_is_refused(folder, tmp_path):
    other_data = tuned_layer(tmp_path / "times3", 3)
    no_data = shutil.copy(other_data, tmp_path)
    same_name = shutil.copy(tiny_models.pair(tmp_path), tmp_path / "mixed.onnx")
    program = f"""
for path in {[str(same_name), str(other_data), str(no_data)]!r}:
    try:
        ort.InferenceSession(path)
    except (errors.NoModel, errors.NoSuchFile) as error:
        report(type(error).__name__, str(error))
report(outcome(ort.InferenceSession("mixed.onnx").run, None, FEED | {{"index": [0] * 5}}))
"""
    unknown, changed, missing, [out_of_bounds] = run(folder, program)
    assert unknown[0] == changed[0] == "NoModel"
    assert all(name in unknown[1] for name in ("classes", "times1", "times2"))
    assert "layer.data" in changed[1]
    assert missing[0] == "NoSuchFile"
    assert out_of_bounds == "Fail"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--emit", "wheel", "--runtime-version", "1.19.2"], "stands in"),
        (["--emit", "onnxruntime,wheel", "--runtime-version", "1.19"], "three numbers"),
        (["--emit", "onnxruntime,wheel", "--runtime-version", "1.2.3/.."], "three numbers"),
        (["--emit", "onnxruntime,wheel", "--to", "product"], "another model"),
    ],
)
def test_refusals(hardtack, tmp_path, options, words):
    model = tiny_models.layer(tmp_path)
    assert words in hardtack("build", model, *options, "-o", tmp_path, status=2).stderr
