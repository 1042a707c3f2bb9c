"""Builds and runs the programs in glow/, which call a bundle, in the current folder."""

import subprocess
from pathlib import Path

import numpy as np
import onnx

import tiny_models
from cases.case import onnx_runtime
from cases.matching import assert_matches

CALLERS = Path(__file__).parent / "glow"
WARNINGS = ["-O2", "-Wall", "-Wextra", "-Werror", "-Wl,--fatal-warnings"]


def tool(*command, data=b""):
    done = subprocess.run(list(map(str, command)), input=data, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stderr.decode()
    return done


def expected_of(path, x):
    model = onnx.load(path)
    return onnx_runtime(model, {model.graph.input[0].name: x})[0]


def assert_gives(done, expected):
    assert_matches(np.frombuffer(done.stdout, np.float32).reshape(expected.shape), expected, "")


def check_static_caller(model, x, ports, compiler, emulator=(), folder="out"):
    expected = expected_of(model, x)
    defines = [f"-DINPUT=NET_{ports[0]}", f"-DINPUT_BYTES={x.nbytes}"]
    defines += [f"-DOUTPUT=NET_{ports[1]}", f"-DOUTPUT_BYTES={expected.nbytes}"]
    files = [CALLERS / "static_caller.c", "-xnone", f"{folder}/net.o"]
    tool(*compiler, *WARNINGS, *defines, f"-I{folder}", *files, "-o", "caller")
    assert_gives(tool(*emulator, "./caller", data=x.tobytes()), expected)


def call_dynamically(x, ports, compiler, emulator=(), folder="out"):
    files = [CALLERS / "dynamic_caller.c", "-xnone", f"{folder}/net.o"]
    tool(*compiler, *WARNINGS, f"-I{folder}", *files, "-o", "caller")
    return tool(*emulator, "./caller", f"{folder}/net.weights.bin", *ports, data=x.tobytes())


def small_network():
    """A dense layer and a tanh, with an input and an output that Glow renames."""
    text = "(float[1, 4] x) => (float[1, 3] y) { product = MatMul(x, weights)  y = Tanh(product) }"
    path = tiny_models.save("net.onnx", text, weights=tiny_models.WEIGHTS)
    return tiny_models.rename_input(path, "gpu_0/data")


X = np.float32([[0.5, -0.25, 1, 0.125]])


def check_with_no_library(model_compiler, flags, compilers, emulator):
    model = small_network()
    model_compiler(f"-model={model}", "-emit-bundle=out", *flags)
    bare = ["-ffreestanding", "-nostdlib", "-fomit-frame-pointer", "-Wl,-e,start"]
    for compiler in compilers:
        command = [*compiler.split(), *bare, CALLERS / "no_library.c"]
        check_static_caller(model, X, ("gpu_0_data", "y"), command, [emulator])
