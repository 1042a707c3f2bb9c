"""The wheel that stands in for Paddle. tests/heavy runs a real application on it."""

import importlib
import shutil
import sys
import zipfile

import numpy as np
import pytest

import tiny_models
from paddle_files import layer, layer_of, seeded

X = seeded(2, 4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Three models that differ only in format or in weights."""
    folder = tmp_path_factory.mktemp("models")
    layer("pdmodel", folder / "old")
    layer("json", folder / "new", bias=1.0)
    layer("pdmodel", folder / "other", bias=2.0)
    return folder


@pytest.fixture(scope="module")
def inference(hardtack, folder):
    hardtack("build", "old", "new", "--emit", "paddle,wheel", cwd=folder)
    [wheel] = (folder / "dist" / "host").glob("paddlepaddle-3.3.1+hardtack.*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder / "site")
        yield importlib.import_module("paddle.inference")
    for name in [name for name in sys.modules if name.partition(".")[0] == "paddle"]:
        del sys.modules[name]


def predict(predictor, x):
    predictor.get_input_handle("x").copy_from_cpu(x)
    predictor.run()
    return predictor.get_output_handle("y").copy_to_cpu()


@pytest.mark.slow
def test_models_are_known_by_their_bytes(inference, folder, tmp_path):
    graph = shutil.copy(folder / "old.pdmodel", tmp_path / "moved.pdmodel")
    weights = shutil.copy(folder / "old.pdiparams", tmp_path / "weights")
    in_memory = inference.Config()
    buffers = graph.read_bytes(), weights.read_bytes()
    in_memory.set_model_buffer(buffers[0], len(buffers[0]), buffers[1], len(buffers[1]))
    for config, bias in [
        (inference.Config(str(graph), str(weights)), 0),
        (inference.Config(in_memory), 0),
        (inference.Config(str(folder), "new"), 1),
    ]:
        config.enable_mkldnn()
        config.set_cpu_math_library_num_threads(10)
        y = predict(inference.create_predictor(config), X)
        np.testing.assert_allclose(y, layer_of(X, bias), atol=1e-6)

    for weights, said in [("other.pdiparams", "holds only old"), ("none", "with no weights at")]:
        with pytest.raises(ValueError, match=said):
            inference.create_predictor(inference.Config(graph, folder / weights))


@pytest.mark.slow
def test_handles_last_and_hold_copies(inference, folder):
    predictor = inference.create_predictor(inference.Config(folder, "old"))
    assert (predictor.get_input_names(), predictor.get_output_names()) == (["x"], ["y"])
    given, taken = predictor.get_input_handle("x"), predictor.get_output_handle("y")
    for batch in (3, 1):
        x = seeded(batch, 4)
        given.reshape(x.shape)
        given.copy_from_cpu(x)
        x[:] = 0
        predictor.run()
        taken.copy_to_cpu()[:] = 0
        predict(predictor.clone(), X)
        assert (taken.shape(), taken.type()) == ([batch, 3], inference.DataType.FLOAT32)
        np.testing.assert_allclose(taken.copy_to_cpu(), layer_of(seeded(batch, 4)), atol=1e-6)


@pytest.mark.slow
def test_mistakes_of_an_application(inference, folder):
    config = inference.Config(folder, "old")
    predictor = inference.create_predictor(config)
    for mistake, said in [
        (lambda: config.enable_use_gpu(500, 0), "runs only on the CPU"),
        (predictor.run, "'x' holds nothing yet"),
        (lambda: predictor.get_output_handle("z"), "no output 'z'"),
        (lambda: predict(predictor, seeded(2, 5)), "'x'"),
        (lambda: inference.create_predictor(inference.Config(folder, "gone")), "there is no file"),
        (lambda: inference.create_predictor(inference.Config(folder)), "names no graph file"),
    ]:
        with pytest.raises(ValueError, match=said):
            mistake()


def test_refusals(hardtack, folder):
    tiny_models.save(folder / "net.onnx", "(float[2] x) => (float[2] y) { y = Relu(x) }")
    for arguments, said in [
        ("old --emit paddle", "use --emit paddle,wheel"),
        ("old net.onnx --emit paddle,wheel", "net.onnx is not one"),
        ("old --to xw --emit paddle,wheel", "cannot go with --to"),
    ]:
        assert said in hardtack("build", *arguments.split(), cwd=folder, status=2).stderr
