"""--precision f16 on a GPU. Kernels run on the stand-in."""

import json

import numpy as np
import onnx
import pytest

from cases import all_cases
from cases.attention_tiles import attend
from cases.case import Case, onnx_runtime
from cases.expressions import floats, given, op, weights
from cases.matching import assert_matches
from conftest import ROOT

NVCC = ROOT / "tests/cuda/nvcc"
HALVES = ["-t", "cuda", "--precision", "f16"]


def save(case, folder):
    model, runs = case.build()
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "inputs.npz", **runs[0])
    return model, runs[0]


def verify(hardtack, folder, cc=NVCC, **options):
    flags = [*HALVES, "--cc", cc, "-i", "inputs.npz", "--json"]
    done = hardtack("verify", "model.onnx", *flags, cwd=folder, **options)
    [check] = json.loads(done.stdout)["checks"]
    return check


def steps_of(hardtack, outputs, folder):
    """The kind of each launch, and the type that it stores."""
    save(Case("steps", outputs, sizes=[{"n": 1}]), folder)
    report = json.loads(hardtack("inspect", "model.onnx", *HALVES, "--json", cwd=folder).stdout)
    return [f"{step['kind']} {step['result'].partition('[')[0]}" for step in report["steps"]]


def distances_from_f32(check):
    return [output["relative_error"] for output in check["reduced"]["distance_from_f32"]]


def conv(x, inputs, outputs, size=1, **attributes):
    filters = weights(outputs, inputs, size, size, low=-0.3, high=0.3)
    return op.Conv(x, filters, weights(outputs), pads=[size // 2] * 4, **attributes)


def residual_network():
    x = op.MaxPool(op.Relu(conv(floats(1, 3, 12, 10), 3, 8, 3)), kernel_shape=[2, 2])
    x = op.Relu(op.Add(conv(op.Relu(conv(x, 1, 8, 3, group=8)), 8, 16), conv(x, 8, 16)))
    x = op.Relu(op.Add(conv(x, 16, 16), x))
    return [conv(x, 16, 4)]


def dense(x, inputs, outputs):
    return op.Add(op.MatMul(x, weights(inputs, outputs, low=-0.3, high=0.3)), weights(outputs))


def encoder_layer():
    x = op.LayerNormalization(floats(2, "n", 16), weights(16))
    q, k, v = (dense(x, 16, 16) for _ in range(3))
    attended = attend(q, op.Transpose(k, perm=[0, 2, 1]), v, floats(2, 1, "n"))
    x = op.LayerNormalization(op.Add(dense(attended, 16, 16), x), weights(16))
    return [dense(x, 16, 4)]


def test_convolutions_store_halves_and_add_them_in_epilogues(hardtack, tmp_path):
    assert steps_of(hardtack, residual_network(), tmp_path) == [
        *("elementwise f16", "conv f16", "pool f16", "conv_depthwise f16"),
        *("conv f16", "conv f16", "conv f16", "conv f32"),
    ]


def test_an_encoder_stores_halves_and_adds_them_in_epilogues(hardtack, tmp_path):
    assert steps_of(hardtack, encoder_layer(), tmp_path) == [
        *("reduce f16", "matmul f16", "attention f16", "matmul f16", "reduce f16", "matmul f32")
    ]


def beyond_the_range_of_halves():
    """Each of these would be NaN, infinite or 0 if all that it stores were rounded."""
    x = floats(3, 16)
    masked = op.Add(dense(x, 16, 4), given(np.full(4, np.finfo(np.float32).min)))
    probabilities = op.Softmax(masked)
    large = op.Mul(dense(x, 16, 16), 1000.0)
    rms = op.Sqrt(op.ReduceMean(op.Mul(large, large), [1]))
    return [
        op.MatMul(x, weights(16, 4, low=-1e6, high=1e6)),
        op.MatMul(x, weights(16, 4, low=-1e-9, high=1e-9)),
        op.Add(op.MatMul(probabilities, weights(4, 4)), probabilities),
        dense(op.Div(large, rms), 16, 4),
    ]


@pytest.mark.slow
def test_results_are_near_those_in_f32(hardtack, tmp_path):
    outputs = [*residual_network(), *encoder_layer(), *beyond_the_range_of_halves()]
    save(Case("near", outputs, sizes=[{"n": 5}]), tmp_path)
    distances = distances_from_f32(verify(hardtack, tmp_path))
    assert max(distances) < 2e-3
    assert min(distances[:2]) > 1e-5


@pytest.mark.slow
def test_attention_rounds_only_its_operands(hardtack, tmp_path):
    model, inputs = save(all_cases()["attention_tiles-masks"], tmp_path)
    files = ["-i", "inputs.npz", "-o", "out.npz"]
    hardtack("run", "model.onnx", *HALVES, "--cc", NVCC, *files, cwd=tmp_path)
    rounded = {
        name: x if x.shape == (18, 131) else x.astype(np.float16).astype(x.dtype)
        for name, x in inputs.items()
    }
    with np.load(tmp_path / "out.npz") as found:
        for name, expected in zip(found, onnx_runtime(model, rounded), strict=True):
            assert_matches(found[name], expected, name)


@pytest.mark.slow
def test_verify_tells_ties_from_faults(hardtack, tmp_path):
    """But for the rounding of floats, every other value lies midway between two halves."""
    values = 0.5 + np.arange(200) / 4096
    bent = op.Tanh(given(np.arctanh(values)[None], np.float32))
    save(Case("ties", [op.MatMul(bent, np.eye(200, dtype=np.float32))]), tmp_path)
    assert verify(hardtack, tmp_path)["ties"] > 0

    # This is wrong by little more than half a step, which shows only where there is no tie.
    faulty = tmp_path / "nvcc-with-a-fault"
    edit = "s/= ht_tanh_f32(/= 1.0007f * ht_tanh_f32(/"
    faulty.write_text(
        f'#!/bin/sh\n[ ! -f model.cu ] || sed -i "{edit}" model.cu\nexec {NVCC} "$@"\n'
    )
    faulty.chmod(0o755)
    check = verify(hardtack, tmp_path, cc=faulty, status=1)
    assert "before rounding" in check["outputs"][0]["difference"]
