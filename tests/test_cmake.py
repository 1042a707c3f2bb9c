"""hardtack_add_model, in projects of a user's own, and the example that shows it."""

import shutil
import subprocess

import numpy as np
import onnx
import pytest
from PIL import Image

import paddle_files
import tiny_models
from conftest import ROOT

pytestmark = pytest.mark.slow

TWO_MODELS = """
#include <stdio.h>

#include "second.h"
#include "times_v1.h"

static unsigned char workspace[TIMES_V1_WORKSPACE_BYTES + SECOND_WORKSPACE_BYTES + 1]
    __attribute__((aligned(64)));

int main(void) {
  float x[2] = {1, 2}, y[2], z[2];
  if (times_v1_run(workspace, x, y) || second_run(workspace, y, z)) return 1;
  printf("%g %g", z[0], z[1]);
}
"""


def times(path, factor):
    """y = x * factor, which is in a file of its own."""
    text = "(float[n] x) => (float[n] y) { y = Mul(x, factor) }"
    tiny_models.save(path, text, factor=np.float32([factor]))
    data = f"{path.stem}.data"
    onnx.save(onnx.load(path), path, save_as_external_data=True, location=data, size_threshold=0)
    return path.with_name(data)


@pytest.fixture
def cmake(hardtack_environment):
    def run(*arguments, succeeds=True):
        done = subprocess.run(
            ["cmake", *arguments], env=hardtack_environment, capture_output=True, text=True
        )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return " ".join((done.stdout + done.stderr).split())

    return run


@pytest.fixture
def found(hardtack_path):
    """What lets find_package find the checkout's function, with the command under test."""
    return [f"-Dhardtack_DIR={ROOT / 'cmake'}", f"-DHARDTACK_EXECUTABLE={hardtack_path}"]


def project(tmp_path, language, text):
    folder = tmp_path / "my project"
    folder.mkdir()
    (folder / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.10)\nproject(app {language})\n"
        f"find_package(hardtack REQUIRED)\n{text}\n"
    )
    return folder


@pytest.mark.parametrize(
    ("generator", "language", "main"), [("Ninja", "C", "m.c"), ("Unix Makefiles", "CXX", "m.cc")]
)
def test_two_models_rebuild_when_they_change(cmake, found, tmp_path, generator, language, main):
    text = f"""
        hardtack_add_model(first "times v1.onnx" --dim n=2)
        add_executable(app {main})
        target_link_libraries(app first)
        hardtack_add_model(app plus.onnx NAME second OPTIONS --shape x=2 --fix b=b.npy)"""
    folder = project(tmp_path, language, text)
    (folder / main).write_text(TWO_MODELS)
    data = times(folder / "times v1.onnx", 3)
    plus = "(float[n] x, float[1] b) => (float[n] y) { y = Add(x, b) }"
    tiny_models.save(folder / "plus.onnx", plus)
    np.save(folder / "b.npy", np.float32([10]))
    build = tmp_path / "my build"
    cmake("-S", folder, "-B", build, "-G", generator, *found)

    def rebuilt(*arguments):
        log = cmake("--build", build, *arguments)
        return [name for name in ["times_v1", "second"] if f"the model {name} for host" in log]

    def result():
        return subprocess.check_output([build / "app"], text=True)

    assert rebuilt("--target", "first") == ["times_v1"]
    assert (rebuilt(), result()) == (["second"], "13 16")
    assert rebuilt() == []
    data.write_bytes(np.float32([5]).tobytes())
    assert (rebuilt(), result()) == (["times_v1"], "15 20")
    np.save(folder / "b.npy", np.float32([20]))
    assert (rebuilt(), result()) == (["second"], "25 30")
    assert rebuilt() == []


@pytest.mark.parametrize(
    ("processor", "compiler", "machine", "emulator"),
    [
        ("aarch64", "aarch64-linux-gnu-gcc", "linux-aarch64", "qemu-aarch64"),
        ("arm", "arm-linux-gnueabihf-gcc", "linux-armv7", "qemu-arm"),
    ],
)
def test_cross_compiling(cmake, found, tmp_path, processor, compiler, machine, emulator):
    text = """
        add_executable(app m.c)
        target_link_options(app PRIVATE -static)
        hardtack_add_model(app times.v1.onnx --dim n=2)
        hardtack_add_model(app times.v1.onnx NAME second --dim n=2)
        hardtack_add_model(unused times.v1.onnx TARGET pi-zero)"""
    folder = project(tmp_path, "C", text)
    (folder / "m.c").write_text(TWO_MODELS)
    times(folder / "times.v1.onnx", 3)
    cross = [f"-DCMAKE_SYSTEM_PROCESSOR={processor}", f"-DCMAKE_C_COMPILER={compiler}"]
    build = tmp_path / "build"
    cmake("-S", folder, "-B", build, "-GNinja", "-DCMAKE_SYSTEM_NAME=Linux", *cross, *found)
    assert f"second for {machine}" in cmake("--build", build, "--target", "app")
    assert subprocess.check_output([emulator, build / "app"], text=True) == "9 18"
    assert "times_v1 for pi-zero" in cmake("--build", build, "--target", "unused", "--", "-n")


@pytest.mark.parametrize("model", ["ocr.v2/", "ocr.v2/inference"])
def test_a_paddle_model_follows_its_weights(cmake, found, tmp_path, model):
    source = project(tmp_path, "C", f"hardtack_add_model(reader {model})")
    weights = paddle_files.layer("json", source / "ocr.v2/inference").with_suffix(".pdiparams")
    cmake("-S", source, "-B", tmp_path / "build", "-G", "Ninja", *found)
    assert "Compiling the model ocr_v2" in cmake("--build", tmp_path / "build")
    assert "Compiling" not in cmake("--build", tmp_path / "build")
    weights.touch()
    assert "Compiling the model ocr_v2" in cmake("--build", tmp_path / "build")


def test_make_reads_the_depfile(hardtack, tmp_path):
    data = times(tmp_path / "a #1 $b:c.onnx", 3)
    hardtack("build", data.with_suffix(".onnx"), "--emit", "source", "--depfile", "d", cwd=tmp_path)
    (tmp_path / "Makefile").write_text("include d\n%.json: ; @echo 'from $^'\n")
    said = subprocess.check_output(["make", "--always-make"], cwd=tmp_path, text=True)
    assert f"from {data} {data.with_suffix('.onnx')}\n" in said


TWINS = """hardtack_add_model(a a/m.onnx)
hardtack_add_model(b b/m.onnx)
file(WRITE main.c "")
add_executable(app main.c)
target_link_libraries(app a b)"""


@pytest.mark.parametrize(
    ("language", "text", "said"),
    [
        ("C", TWINS, "INTERFACE_HARDTACK_MODEL_m"),
        ("NONE", "hardtack_add_model(a m.onnx)\nhardtack_add_model(a b/m.onnx)", "another NAME"),
        ("NONE", "hardtack_add_model(a m.onnx -t pi4)", "use NAME and TARGET"),
        ("NONE", "hardtack_add_model(a m.onnx THREADS)", "THREADS needs C"),
        ("NONE", "set(CMAKE_CROSSCOMPILING 1)\nset(CMAKE_SYSTEM_PROCESSOR mips)\n"
                 "hardtack_add_model(a m.onnx)", "no target is known for Linux on 'mips'"),
    ],
)  # fmt: skip
def test_refusals(cmake, found, tmp_path, language, text, said):
    folder = project(tmp_path, language, text)
    assert said in cmake("-S", folder, "-B", tmp_path / "b", "-GNinja", *found, succeeds=False)


def test_the_package_is_found_when_built_and_when_installed(cmake, hardtack_path, tmp_path):
    built = hardtack_path.parent
    if not (built / "cmake_install.cmake").exists():
        pytest.skip("the command under test is not in its build folder")
    cmake("--install", built, "--prefix", tmp_path / "installed")
    moved = (tmp_path / "installed").rename(tmp_path / "moved")
    folder = project(
        tmp_path, "NONE", 'message("found ${HARDTACK_EXECUTABLE} ${hardtack_VERSION}")'
    )
    for prefix, command in [(built, hardtack_path), (moved, moved / "bin" / "hardtack")]:
        log = cmake("-S", folder, "-B", tmp_path / "b", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}")
        version = subprocess.check_output([command, "--version"], text=True).split()[-1]
        assert f"found {command} {version}" in log
        shutil.rmtree(tmp_path / "b")


def test_the_example_classifies_a_photograph(cmake, found, tmp_path):
    text = """(float[1, 3, 8, 8] image) => (float[1, 1000] scores) {
        row = Flatten(image)
        scores = MatMul(row, weights)
    }"""
    random = np.random.default_rng(0)
    weights = random.normal(0, 0.2, (192, 1000)).astype(np.float32)
    model = tiny_models.save(tmp_path / "tiny.onnx", text, weights=weights)
    photograph = random.integers(0, 256, (16, 24, 3), dtype=np.uint8)
    Image.fromarray(photograph).save(tmp_path / "photograph.png")
    (tmp_path / "labels.txt").write_text("".join(f"class {i}\n" for i in range(1000)))

    build = tmp_path / "build"
    cmake("-S", ROOT / "examples" / "classify", "-B", build, "-GNinja", f"-DMODEL={model}", *found)
    cmake("--build", build)
    command = [build / "classify", "labels.txt", "photograph.png"]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    # At half the size, each pixel is the mean of four.
    centre = photograph[:, 4:20].reshape(8, 2, 8, 2, 3).mean(axis=(1, 3)) / 255
    normalised = (centre - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    odds = np.exp(normalised.transpose(2, 0, 1).ravel() @ weights)
    best = np.argsort(-odds)[:5]
    assert lines == [f"{100 * odds[i] / odds.sum():5.1f}%  class {i}" for i in best]
