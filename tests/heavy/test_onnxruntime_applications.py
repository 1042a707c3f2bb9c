"""rapidocr and magika, unchanged, give on hardtack what they give on ONNX Runtime."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from arm_python import ArmPython
from PIL import Image, ImageDraw, ImageFont

from zoo.models import CACHE, named

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = Path(__file__).with_name("use_application.py")
APPLICATIONS = {"magika": "magika==1.0.3", "rapidocr": "rapidocr==3.10.0"}
LINES = ["Hardtack keeps for years", "Order 1862: 50 lb of bread", "Flour, water and salt"]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder):
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin" / "python"


def pip(python, *arguments):
    return run(sys.executable, "-m", "pip", "--python", python, *arguments)


def draw_page(path, size, text_height, turned_line=None):
    page = Image.new("RGB", size, "white")
    for number, text in enumerate(LINES):
        line = Image.new("RGB", (size[0] - 40, 2 * text_height), "white")
        ImageDraw.Draw(line).text((8, 8), text, "black", ImageFont.load_default(text_height))
        line = line.rotate(180) if number == turned_line else line
        page.paste(line, (20, 20 + 3 * text_height * number))
    page.save(path)
    return path


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    pages = [
        draw_page(folder / "plain.png", (560, 420), 32),
        draw_page(folder / "turned.png", (480, 320), 24, turned_line=0),
    ]
    sources = ["README.md", "dev", "CMakeLists.txt", "runtime/hardtack.h", "src/cli/main.cpp"]
    others = [SCRIPT, pages[0], Path(sys.executable).resolve()]
    return {"rapidocr": pages, "magika": [*(ROOT / name for name in sources), *others]}


@pytest.fixture(scope="module")
def python_with_runtime():
    """An environment that has the applications and the real ONNX Runtime."""
    python = new_environment(CACHE / "onnxruntime-applications")
    pinned = ["--constraint", ROOT / "requirements" / "test.txt"]
    pip(
        python, "install", "--no-compile", *pinned, "onnxruntime", "ziglang", *APPLICATIONS.values()
    )
    return python


@pytest.fixture(scope="module")
def check(python_with_runtime, files):
    """Compares a report with that of the real ONNX Runtime."""

    @functools.cache
    def expected(application):
        command = [python_with_runtime, SCRIPT, "onnxruntime", application, *files[application]]
        report = json.loads(run(*command))
        assert report["has_real_runtime"]
        return report["findings"]

    def compare(application, report):
        assert not report["has_real_runtime"]
        for ours, real in zip(report["findings"], expected(application), strict=True):
            assert ours["words"] == real["words"]
            assert ours.get("boxes") == real.get("boxes")
            np.testing.assert_allclose(ours["scores"], real["scores"], rtol=0, atol=1e-4)

    assert [page["words"] for page in expected("rapidocr")] == [LINES, LINES]
    assert len({file["words"][0] for file in expected("magika")}) >= 6
    return compare


def build_stand_in(hardtack, folder, applications, target):
    models = [model.file() for name in applications for model in named(name)]
    hardtack("build", *models, "-t", target, "--emit", "onnxruntime,wheel", "-o", folder)
    [wheel] = (folder / target).glob("onnxruntime-*.whl")
    return wheel


@pytest.mark.parametrize("application", APPLICATIONS)
def test_with_one_import_changed(
    application, python_with_runtime, files, check, hardtack_environment
):
    import hardtack

    environment = hardtack_environment | {"PYTHONPATH": str(Path(hardtack.__file__).parents[1])}
    command = [python_with_runtime, SCRIPT, "hardtack", application, *files[application]]
    check(application, json.loads(run(*command, env=environment)))


def test_on_the_wheel_that_stands_in(hardtack, tmp_path, files, check):
    python = new_environment(tmp_path / "venv")
    pip(python, "install", "--no-compile", build_stand_in(hardtack, tmp_path, APPLICATIONS, "host"))
    pip(python, "install", "--no-compile", *APPLICATIONS.values())
    pip(python, "check")
    installed = {p["name"]: p["version"] for p in json.loads(pip(python, "list", "--format=json"))}
    assert "+hardtack" in installed["onnxruntime"]
    for application in APPLICATIONS:
        command = [python, SCRIPT, "onnxruntime", application, *files[application]]
        check(application, json.loads(run(*command, env={"PATH": os.defpath})))


def test_magika_on_a_32_bit_pi(hardtack, tmp_path, files, check):
    wheels = tmp_path / "wheels"
    for_any_machine = ["--no-deps", "--only-binary=:all:", "--platform=any", "--dest", wheels]
    pip(sys.executable, "download", *for_any_machine, APPLICATIONS["magika"], "click")
    python = ArmPython(tmp_path / "venv", "armhf", "cortex-a7")
    assert "onnxruntime" in python.install("--find-links", wheels, "magika", status=1).stderr

    stand_in = build_stand_in(hardtack, tmp_path, ["magika"], "pi3-32")
    python.install("--find-links", wheels, "--find-links", stand_in.parent, "magika")
    report = json.loads(python.run(SCRIPT, "onnxruntime", "magika", *files["magika"]).stdout)
    assert report["machine"] == "armv7l"
    check("magika", report)
