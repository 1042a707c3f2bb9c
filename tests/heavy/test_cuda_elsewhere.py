"""Packages for GPUs with the tools of older machines, which come from conda-forge, and CMake."""

import json
import os
import platform
import shutil

import numpy as np
import pytest

import tiny_models
from conftest import ROOT
from cuda_packages import LOADER_SESSION, STAND_IN, UNSANITISED, exports, finder, output

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")


def install(prefix, *packages):
    if not shutil.which("micromamba") or platform.machine() != "x86_64":
        pytest.skip("older tools come through micromamba, for x86-64")
    channel = ("--override-channels", "--channel", "conda-forge")
    output("micromamba", "create", "--yes", "--prefix", prefix, *channel, *packages)
    return prefix


def test_the_loader_on_python_3_6(hardtack, tmp_path):
    python = install(tmp_path / "python", "python=3.6") / "bin/python"
    hardtack("build", finder(tmp_path), "-t", "jetson-nano", "--emit", "source", "-o", tmp_path)
    board = tmp_path / "jetson-nano"
    output("make", "libfinder.so", f"NVCC={STAND_IN}", cwd=board, env=os.environ | UNSANITISED)
    assert output(python, "-c", LOADER_SESSION, cwd=board) == "Array\n"


def test_source_for_the_older_boards_with_nvcc_12_and_gcc_7(hardtack, tmp_path):
    cuda = ("cuda-nvcc-impl", "cuda-cudart-static", "cuda-version=12.0")
    nvcc = install(tmp_path / "cuda", *cuda) / "bin/nvcc"
    gcc = install(tmp_path / "gcc", "gxx_impl_linux-64=7", "sysroot_linux-64=2.17")
    text = """(float[n, 32, 16, 16] x) => (float[n, 32, 16, 16] y) {
        convolved = Conv <pads = [1, 1, 1, 1]> (x, filters)
        scores = MatMul(convolved, x)
        y = Softmax(scores)
    }"""
    filters = np.random.default_rng(0).standard_normal((32, 32, 3, 3), np.float32)
    model = tiny_models.save(tmp_path / "net.onnx", text, filters=filters)
    for target in ("jetson-nano", "jetson-xavier"):
        options = ("-t", target, "--emit", "source", "--precision", "f16", "-o", tmp_path)
        hardtack("build", model, *options)
        board = tmp_path / target
        command = f"NVCC={nvcc} -ccbin {gcc}/bin/x86_64-conda-linux-gnu-g++"
        assert "warning" not in output("make", command, cwd=board)
        assert all(name.startswith("net_") for name in exports(board / "libnet.so"))
        assert "x" in output(board / "net", "--info")


@needs_nvcc
def test_the_same_model_gives_the_same_bytes(hardtack, tmp_path):
    manifests = []
    for name in ("one", "an other, too"):
        (folder := tmp_path / name).mkdir()
        build = ("build", finder(folder), "-t", "cuda", "--emit", "exe,shared,static", "-o", folder)
        hardtack(*build, env={"HARDTACK_CACHE": folder / "cache"})
        manifests.append(json.loads((folder / "cuda/manifest.json").read_text()))
    assert manifests[0] == manifests[1]


@needs_nvcc
def test_cmake_links_a_model_with_the_cuda_runtime(hardtack_path, hardtack_environment, tmp_path):
    tiny_models.layer(tmp_path)
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.20)
        project(app C)
        find_package(hardtack REQUIRED)
        add_executable(app main.c)
        hardtack_add_model(app layer.onnx TARGET cuda --cuda-arch 80)
    """)
    (tmp_path / "main.c").write_text("""
        #include "layer.h"
        int main(void) { hardtack_handle* handle; return layer_create(NULL, &handle, NULL); }
    """)
    found = (f"-Dhardtack_DIR={ROOT / 'cmake'}", f"-DHARDTACK_EXECUTABLE={hardtack_path}")
    output("cmake", "-B", "build", *found, cwd=tmp_path)
    output("cmake", "--build", "build", cwd=tmp_path, env=hardtack_environment)
    output(tmp_path / "build/app", env=NO_GPU, status=6)
