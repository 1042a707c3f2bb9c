"""NVIDIA's own compiler takes the generated code without a warning, and spills no registers.

A slice of the table in tests/cases is compiled too, or all of it with HARDTACK_ALL_CASES=1.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import onnx
import pytest

from cases import all_cases
from cases.batches import Batch, group
from cases.expressions import ModelWriter, floats, op, weights

pytestmark = pytest.mark.slow

STRICT = ["-std=c++14", "-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Werror"]
ROUTINES = {"ht_attention", "ht_conv_depthwise", "ht_matvec", "ht_product"}

CASES = all_cases()
SLICE = list(CASES)[::26]
GROUPS = group(CASES if os.environ.get("HARDTACK_ALL_CASES") else {n: CASES[n] for n in SLICE})


@pytest.fixture(scope="module")
def nvcc():
    folders = [
        os.environ["PATH"],
        "/usr/local/cuda/bin",
        f"{sysconfig.get_path('purelib')}/nvidia/cu13/bin",
    ]
    path = shutil.which("nvcc", path=os.pathsep.join(folders))
    assert path, "there is no nvcc: run ./dev test, which installs one"

    def run(source, *options):
        command = [path, *STRICT, "-fmad=false", *options, source, "-o", source.with_suffix(".out")]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr[:5000]
        return done.stderr

    return run


def generate(hardtack, model, folder, target, *options):
    onnx.save(model, folder / "model.onnx")
    hardtack(
        "build", "model.onnx", "-t", target, "--emit", "source", "-o", ".", *options, cwd=folder
    )
    return Path(folder, target, "model.cu")


def main_layers():
    """Layers of ResNet-50, MobileNet and MiniLM, at their real sizes."""
    stem = op.Relu(
        op.Conv(floats(1, 3, 224, 224), weights(64, 3, 7, 7), strides=[2, 2], pads=[3] * 4)
    )
    pooled = op.MaxPool(stem, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    block = op.Conv(pooled, weights(64, 64, 3, 3), weights(64), pads=[1] * 4)
    depthwise = op.Conv(
        op.Relu(op.Add(block, pooled)), weights(64, 1, 3, 3), group=64, pads=[1] * 4
    )
    features = op.Flatten(op.GlobalAveragePool(op.Conv(depthwise, weights(512, 64, 1, 1))))

    tokens = op.LayerNormalization(floats(1, "length", 384), weights(384), weights(384))
    heads = op.Reshape(op.MatMul(tokens, weights(384, 384)), [1, -1, 12, 32])
    queries, keys = op.Transpose(heads, perm=[0, 2, 1, 3]), op.Transpose(heads, perm=[0, 2, 3, 1])
    scores = op.Add(op.Mul(op.MatMul(queries, keys), 32**-0.5), floats(1, 1, 1, "length"))
    outputs = [
        op.Softmax(op.Gemm(features, weights(512, 1000))),
        op.MatMul(op.Softmax(scores), queries),
        op.Gelu(op.Add(op.MatMul(tokens, weights(384, 1536)), weights(1536))),
    ]
    return ModelWriter(outputs, opset=21).model


@pytest.mark.parametrize("precision", ["f32", "f16"])
@pytest.mark.parametrize(("target", "architecture"), [("jetson-orin", "sm_87"), ("cuda", "sm_90")])
def test_the_main_kernels_spill_no_registers(
    hardtack, nvcc, tmp_path, target, architecture, precision
):
    options = ["--precision", precision, "--dim", "length=1:128:512"]
    source = generate(hardtack, main_layers(), tmp_path, target, *options)
    assert set(re.findall(r"^ +(ht_\w+)<", source.read_text(), re.MULTILINE)) >= ROUTINES

    report = nvcc(source, "-c", f"-arch={architecture}", "-Xptxas", "-v")
    # An array that is not held in registers shows as a stack frame.
    kernels = dict(re.findall(r"Function properties for (\w+)\n +(.*)", report))
    assert len(kernels) >= len(ROUTINES)
    in_registers = "0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads"
    assert {name: use for name, use in kernels.items() if use != in_registers} == {}


@pytest.mark.parametrize("first", GROUPS)
def test_cases_compile(hardtack, nvcc, tmp_path, first):
    nvcc(
        generate(hardtack, Batch(GROUPS[first]).model, tmp_path, "jetson-orin"), "-c", "-arch=sm_87"
    )
