"""One model, built for enclaves. Each build is made once in a run, and then found in the cache."""

import json
import platform

import numpy as np
import onnxruntime
import pytest

import tiny_models

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="SGX is only on x86-64")

KINDS = "occlum,scone"
# Its plain executable is static, like the one that Gramine gets.
TARGET = "linux-x86_64"
THREADS, WORKERS = 2, 2
# At this size the workspace is most of the memory.
LARGEST_BATCH = 16384


def save_model(folder, name="net", seed=0):
    random = np.random.default_rng(seed)
    text = """(float[batch, 16] x) => (float[batch, 4] y) {
        product = MatMul(x, first)
        shifted = Add(product, bias)
        hidden = Relu(shifted)
        y = MatMul(hidden, second)
    }"""
    shapes = {"first": (16, 1024), "bias": 1024, "second": (1024, 4)}
    weights = {key: random.standard_normal(shape, np.float32) for key, shape in shapes.items()}
    return tiny_models.save(folder / f"{name}.onnx", text, **weights)


def inputs(batch):
    return np.random.default_rng(batch).standard_normal((batch, 16), np.float32)


def check_answer(model, x, y):
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"x": x})
    y = np.reshape(y, expected.shape)
    assert np.abs(y - expected).max() <= 1e-4 * np.abs(expected).max()


def build(hardtack, folder, kinds, *options):
    """Gives the model and the BUILT folder."""
    model = save_model(folder)
    options += ("-t", TARGET, "--dim", f"batch=1:8:{LARGEST_BATCH}", "--enclave-threads", THREADS)
    hardtack("build", model, "--emit", kinds, "--separate-weights", *options, "-o", folder)
    return model, folder / TARGET


def build_executables(hardtack, folder):
    return build(hardtack, folder, f"exe,{KINDS}")


def build_servers(hardtack, folder):
    return build(hardtack, folder, f"server,{KINDS}", "--enclave-workers", WORKERS)


def sizes_in(folder):
    return json.loads((folder / "sizes.json").read_text())


def infer(server, x, name="net", headers=None):
    tensor = {"name": "x", "datatype": "FP32", "shape": x.shape, "data": x.ravel().tolist()}
    return server.post(f"/v2/models/{name}/infer", {"inputs": [tensor]}, headers)
