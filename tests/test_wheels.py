"""--emit wheel, as docs/wheels.md describes it. tests/heavy has the other Pythons."""

import base64
import csv
import hashlib
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest
from packaging.metadata import Metadata
from packaging.utils import parse_wheel_filename

import tiny_models
from wheel_models import CHECK, CHECKED, ODD_INPUT, build_several, only_wheel

pytestmark = pytest.mark.slow

LOADER = r"""
#include <dlfcn.h>
#include <stdio.h>
#include "hardtack.h"
int main(int count, char** files) {
  void* library = NULL;
  for (int i = 1; i < count; ++i) {
    if (!(library = dlopen(files[i], RTLD_NOW))) return puts(dlerror());
  }
  const hardtack_model* (*describe)(void) = dlsym(library, "layer_describe");
  static _Alignas(64) char workspace[1 << 20];
  float x[] = {1, 2, 3, 4}, y[3];
  hardtack_context context = {sizeof context, workspace, sizeof workspace};
  hardtack_tensor in = {x, sizeof x, 2, {1, 4}}, out = {y, sizeof y};
  const int status = describe()->invoke(&context, &in, &out, NULL);
  printf("%g %g %g", y[0], y[1], y[2]);
  return status;
}
"""

TYPED_USE = f"""
from typing import assert_type
import numpy as np
from numpy.typing import NDArray
from several import echo, layer, m_lambda

x = np.zeros((1, 4), np.float32)
assert_type(layer.run(x=x)["y"], NDArray[np.float32])
assert_type(layer.load(threads=2)({{"x": x}})["y"], NDArray[np.float32])
assert_type(m_lambda.run({{{ODD_INPUT!a}: x, "parts": [x]}})["same"], list[NDArray[np.float32]])
m_lambda.run(x, [x])
echo.run(self=x)
echo.load()(self=x, memory=x)
echo.stream().reset()

# Under --strict, each of these must be an error.
layer.run(z=x)  # type: ignore[call-overload]
layer.run(x)["z"]  # type: ignore[typeddict-item]
layer.stream()  # type: ignore[attr-defined]
m_lambda.run(parts=[x])  # type: ignore[call-overload]
"""


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Environment:
    """A new virtual environment with nothing but this one's NumPy."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        site = Path(sysconfig.get_path("platlib", "venv", {"platbase": folder}))
        for part in Path(np.__file__).parent.parent.glob("numpy*"):
            (site / part.name).symlink_to(part)

    def install(self, wheel):
        pip = [sys.executable, "-m", "pip", "--isolated", "--python", self.python]
        output(*pip, "install", "--no-index", "--no-compile", "--disable-pip-version-check", wheel)

    def run(self, code):
        return output(self.python, "-I", "-W", "error", "-c", code)


@pytest.fixture(scope="module")
def several(hardtack, tmp_path_factory):
    return build_several(hardtack, tmp_path_factory.mktemp("several"), "alpine")["alpine"]


def test_several_models_are_installed_run_and_typed(several, tmp_path):
    environment = Environment(tmp_path / "venv")
    environment.install(several)
    assert environment.run(CHECK) == CHECKED

    (tmp_path / "use.py").write_text(TYPED_USE)
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", environment.python]
    output(*mypy, "use.py", cwd=tmp_path)


def test_the_archive_is_as_its_metadata_says(several):
    name, version, _, tags = parse_wheel_filename(several.name)
    info = f"several-{version}.dist-info"
    with zipfile.ZipFile(several) as archive:
        files = {path: archive.read(path) for path in archive.namelist()}

    record = files.pop(f"{info}/RECORD").decode().splitlines()
    expected = [[f"{info}/RECORD", "", ""]]
    for path, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        expected.append([path, f"sha256={digest}", str(len(content))])
    assert sorted(csv.reader(record)) == sorted(expected)

    metadata = Metadata.from_email(files[f"{info}/METADATA"])
    assert (metadata.name, metadata.version) == (name, version)
    assert [requirement.name for requirement in metadata.requires_dist] == ["numpy"]
    assert '"x": float32[batch, 4]' in metadata.description
    assert b"Apache License" in files[f"{info}/licenses/hardtack-licence.txt"]
    lines = files[f"{info}/WHEEL"].decode().splitlines()
    assert {line[5:] for line in lines if line.startswith("Tag: ")} == set(map(str, tags))
    assert {"manylinux_2_17_x86_64", "musllinux_1_1_x86_64"} <= {tag.platform for tag in tags}


def test_a_musl_process_loads_both_libraries(several, tmp_path):
    zipfile.ZipFile(several).extractall(tmp_path)
    (tmp_path / "loader.c").write_text(LOADER)
    output("musl-gcc", "-I", Path(__file__).parent.parent / "runtime", "loader.c", cwd=tmp_path)
    printed = output("./a.out", "several/_runtime/_call.so", "several/_library.so", cwd=tmp_path)
    assert list(map(float, printed.split())) == tiny_models.layer_of(np.arange(1, 5)).tolist()


def test_a_rebuilt_model_replaces_the_old_one(hardtack, tmp_path):
    environment = Environment(tmp_path / "venv")
    for factor in (2, 3):
        text = "(float x) => (float y) { y = Mul(x, factor) }"
        model = tiny_models.save(tmp_path / "json.onnx", text, factor=np.float32(factor))
        hardtack("build", model, "--emit", "wheel", "-t", "alpine", "-o", tmp_path)
        environment.install(only_wheel(tmp_path / "alpine"))
        assert environment.run("import m_json; print(m_json.run(x=5)['y'])") == f"{5.0 * factor}\n"

    elsewhere = {"HARDTACK_CACHE": tmp_path / "cache"}
    hardtack("build", model, "--emit", "wheel", "-t", "alpine", cwd=tmp_path, env=elsewhere)
    again = only_wheel(tmp_path / "dist" / "alpine")
    assert again.read_bytes() == (tmp_path / "alpine" / again.name).read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["layer.onnx", "-t", "wasm"], "there is no 'wheel' package for wasm"),
        (["layer.onnx", "-t", "alpine", "--name", "n" * 200], "too long for a wheel"),
        (["def=layer.onnx", "m_def=layer.onnx", "-t", "alpine"], "would both be def_m_def.m_def"),
    ],
)
def test_refusals(hardtack, tmp_path, arguments, message):
    tiny_models.layer(tmp_path)
    assert message in hardtack("build", *arguments, "--emit=wheel", cwd=tmp_path, status=2).stderr
