"""Packages for GPUs: finding nvcc, what it builds, the source package, and where they run."""

import ast
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import devices
import tiny_models
from conftest import ROOT
from cuda_packages import (
    LOADER_SESSION,
    STAND_IN,
    TWO_MODELS,
    UNSANITISED,
    exports,
    finder,
    output,
)

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
needs_nvcc = pytest.mark.skipif(not shutil.which("nvcc"), reason="nvcc is not on PATH")
not_on_a_jetson = pytest.mark.skipif(Path("/etc/nv_tegra_release").exists(), reason="it is one")

# It knows three GPUs, notes how it was asked to compile, and then fails.
FAILING_NVCC = """#!/bin/sh
case "$*" in
  *--help) echo "Allowed values: 'compute_72','sm_72','sm_75','sm_80','sm_90a'." ;;
  *--version) echo "nvcc: NVIDIA (R)"; echo "Cuda compilation tools, release 11.0, V11.0.221" ;;
  *) echo "$*" >"$0.asked"; echo "unsupported GNU version" >&2; exit 1 ;;
esac
"""

DRIVER = """
int cuInit(unsigned flags) { return 0; }
int cuDriverGetVersion(int* version) { *version = 9000; return 0; }
int cuDeviceGet(int* device, int number) { *device = number; return 0; }
int cuDeviceGetAttribute(int* value, int which, int device) {
  *value = which == 75 ? 8 : 6;
  return 0;
}
"""


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.float32([[1, 2, 3, 4], [0, -1, 0, 2]]))
    return tiny_models.layer(tmp_path)


def write_script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


@pytest.fixture
def toolkit(tmp_path):
    write_script(tmp_path / "toolkit/bin/nvcc", FAILING_NVCC)
    return tmp_path / "toolkit"


def code_asked_of(toolkit):
    return re.findall(r",code=(\w+)", (toolkit / "bin/nvcc.asked").read_text())


@pytest.fixture(scope="module")
def old_driver(tmp_path_factory):
    """An environment whose driver is of CUDA 9, and has a GPU of capability 8.6."""
    folder = tmp_path_factory.mktemp("driver")
    output("cc", "-shared", "-fPIC", "-xc", "-", "-o", folder / "libcuda.so.1", input=DRIVER)
    return {"LD_LIBRARY_PATH": str(folder)}


def test_nvcc_is_asked_only_for_the_gpus_that_it_knows(hardtack, model, toolkit):
    done = hardtack("build", model, "-t", "cuda", env={"CUDA_HOME": toolkit}, status=3)
    assert "unsupported GNU version" in done.stderr and "-ccbin" in done.stderr
    assert code_asked_of(toolkit) == ["sm_75", "compute_75", "sm_80", "compute_80"]

    build = ("build", model, "-t", "cuda", "--cuda", toolkit, "--cuda-arch")
    hardtack(*build, "7.2", status=3)
    assert code_asked_of(toolkit) == ["sm_72", "compute_72"]
    assert "V11.0.221 cannot compile for sm_90" in hardtack(*build, "80,sm_90", status=3).stderr


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("-t cuda --cuda nowhere", 3, "has no bin/nvcc"),
        ("-t cuda --cc no-such-nvcc", 3, "cannot find the CUDA compiler"),
        ("-t cuda --cc gcc", 2, "gcc is not nvcc"),
        ("-t cuda --cc nvcc --cuda somewhere", 2, "would both choose"),
        ("-t cuda --cuda-arch 35", 2, "--cuda-arch cannot be '35'"),
        ("-t cuda --cuda-arch ampere", 2, "--cuda-arch cannot be 'ampere'"),
        ("--cuda-arch 80", 2, "no target is one"),
        ("-t cuda --emit wheel", 2, "--emit takes: exe, source, static, shared"),
        ("-t jetson-nano --emit glow", 2, "no 'glow' package"),
        ("-t jetson-nano --optimize size", 2, "--optimize is not for"),
        ("-t cuda --tune", 2, "--tune is for"),
    ],
)
def test_refusals(hardtack, model, options, status, words):
    assert words in hardtack("build", model, *options.split(), status=status).stderr


@not_on_a_jetson
def test_a_binary_for_a_jetson_needs_its_cross_toolkit(hardtack, model, toolkit):
    build = ("build", model, "-t", "jetson-xavier", "--emit", "shared", "--cuda", toolkit)
    assert "run `make` there" in hardtack(*build, status=3).stderr
    assert not (toolkit / "bin/nvcc.asked").exists()

    (toolkit / "targets/aarch64-linux").mkdir(parents=True)
    write_script(toolkit / "bin/aarch64-linux-gnu-g++", "")
    hardtack(*build, env={"PATH": f"{toolkit}/bin:{os.environ['PATH']}"}, status=3)
    assert "-ccbin aarch64-linux-gnu-g++" in (toolkit / "bin/nvcc.asked").read_text()
    assert code_asked_of(toolkit) == ["sm_72", "compute_72"]


@not_on_a_jetson
def test_a_missing_gpu_is_reported_before_anything_is_compiled(hardtack, model, toolkit):
    for verb in (("run", "-i", "x.npy"), ("verify",), ("bench",)):
        command = (verb[0], model, *verb[1:], "--cuda", toolkit, "-t")
        assert "no NVIDIA GPU" in hardtack(*command, "cuda", env=NO_GPU, status=3).stderr
        assert "--on ssh://" in hardtack(*command, "jetson-orin", status=3).stderr
    assert not (toolkit / "bin/nvcc.asked").exists()


def test_a_run_compiles_only_what_this_gpu_loads(hardtack, model, toolkit, old_driver):
    hardtack("verify", model, "-t", "cuda", "--cuda", toolkit, env=old_driver, status=3)
    assert code_asked_of(toolkit) == ["sm_80", "compute_80"]

    for environment, runs in ((old_driver, True), (NO_GPU, False)):
        rows = json.loads(hardtack("targets", "--json", env=environment).stdout)["targets"]
        (row,) = [row for row in rows if row["name"] == "cuda"]
        assert (row["runs_here"], row["kernel_sets"]) == (runs, ["sm_90", "sm_80", "sm_75"])


@needs_nvcc
@pytest.mark.slow
def test_what_nvcc_builds_links_and_says_that_there_is_no_gpu(hardtack, model, old_driver):
    models = (f"first={model}", f"second={model}", "--name", "both")
    hardtack("build", *models, "-t", "cuda", "--cuda-arch", "80", "--emit", "exe,shared,static")
    folder = Path("dist/cuda").resolve()
    described = json.loads((folder / "manifest.json").read_text())["models"][0]
    assert described["options"]["cuda-arch"] == [80] and "release" in described["compiler"]

    run = (folder / "first", "-i", "x.npy", "-o", "y.npy")
    assert "8.0 or later: there is no NVIDIA GPU" in output(*run, env=NO_GPU, status=3)
    assert "driver is older" in output(*run, env=old_driver, status=3)
    assert "no NVIDIA GPU" in hardtack("run", *run, env=NO_GPU, status=3).stderr

    assert {name.split("_")[0] for name in exports(folder / "libboth.so")} == {"first", "second"}
    assert "cuda" not in output("readelf", "-d", folder / "libboth.so")
    Path("main.c").write_text(TWO_MODELS)
    libraries = Path(shutil.which("nvcc")).resolve().parents[1] / "lib"
    for link in (
        ("cc", folder / "libboth.so"),
        ("nvcc", "--no-device-link", f"-L{libraries}", folder / "libboth.a"),
    ):
        output(link[0], f"-I{folder}", "main.c", *link[1:], "-o", "main")
        said = output("./main", env=NO_GPU | {"LD_LIBRARY_PATH": str(folder)})
        assert said.count("6 there is no NVIDIA GPU") == 2


@pytest.mark.slow
def test_the_source_package_is_built_by_make_and_loaded_by_python(hardtack, tmp_path):
    hardtack("build", finder(tmp_path), "-t", "jetson-nano", "--emit", "source", "-o", tmp_path)
    board = shutil.move(tmp_path / "jetson-nano", tmp_path / "on the board")
    assert "run `make`" in output(sys.executable, "-c", LOADER_SESSION, cwd=board, status=1)

    made = output("make", f"NVCC={STAND_IN}", cwd=board, env=os.environ | UNSANITISED)
    assert "code=sm_53" in made and "-fmad=false" in made
    assert all(name.startswith("finder_") for name in exports(board / "libfinder.so"))
    assert "rows" in output(board / "finder", "--info")
    assert output(sys.executable, "-c", LOADER_SESSION, cwd=board) == "ndarray\n"
    assert output(sys.executable, "-S", "-c", LOADER_SESSION, cwd=board) == "Array\n"


def test_the_loader_is_python_3_6():
    text = (ROOT / "runtime/cuda/package/loader.py").read_text()
    ast.parse(text, feature_version=(3, 6))
    assert "__future__" not in text and not re.search(r"\b(list|dict|tuple)\[", text)


@pytest.mark.slow
def test_a_board_compiles_the_source_once_and_runs_it(hardtack, model, tmp_path, toolkit):
    tools, folder = tmp_path / "tools", tmp_path / "board"
    # The stand-in keeps its own library in this machine's cache.
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    nvcc = shlex.join(["env", f"XDG_CACHE_HOME={cache}", "CUDA_STANDIN_SANITIZE=0", str(STAND_IN)])
    write_script(tools / "nvcc", f'#!/bin/sh\necho >>{tools}/calls\nexec {nvcc} "$@"\n')
    folder.mkdir()
    with devices.serve(folder, f"{tools}:{Path(sys.executable).parent}:/usr/bin") as board:

        def there(*words, **options):
            return hardtack(*words, "--on", "ssh://board", env=board.environment, **options)

        report = json.loads(there("verify", model, "-t", "jetson-orin", "--json").stdout)
        assert {check["ran_on"] for check in report["checks"]} == {"ssh://board"}
        calls = (tools / "calls").read_text()

        hardtack("build", model, "-t", "jetson-orin", "--emit", "source")
        there("run", "dist/jetson-orin", "-i", "x.npy", "-o", "y.npy")
        np.testing.assert_array_equal(np.load("y.npy"), tiny_models.layer_of(np.load("x.npy")))
        timing = there("bench", "dist/jetson-orin", "--time", 0.01, "--json")
        assert json.loads(timing.stdout)["ran_on"] == "ssh://board"
        assert "Nsight" in there("bench", "dist/jetson-orin", "--layers", status=2).stderr
        assert (tools / "calls").read_text() == calls

        failed = there("verify", model, "-t", "cuda", "--cc", toolkit / "bin/nvcc", status=3)
        assert "unsupported GNU version" in failed.stderr
        assert code_asked_of(toolkit) == ["sm_75", "sm_80", "compute_75", "compute_80"]
        assert len(board.programs()) == 1
    assert "--on ssh://" in hardtack("run", "dist/jetson-orin", "-i", "x.npy", status=2).stderr


@not_on_a_jetson
def test_python_builds_source_for_a_jetson(package_environment, model):
    import hardtack

    (built,) = hardtack.build(model, targets=["jetson-orin"], cuda_arch=[87, "7.2"])
    assert {"Makefile", "layer.cu", "layer.py"} <= {file.name for file in built.files}
    manifest = json.loads((built.folder / "manifest.json").read_text())
    assert manifest["models"][0]["options"]["cuda-arch"] == [72, 87]


def test_the_docs_list_the_cuda_that_models_use():
    text = "".join(path.read_text() for path in (ROOT / "runtime/cuda").rglob("*.h"))
    code = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.DOTALL)
    calls = re.findall(r"\b(cuda[A-Z]\w*|__[a-z]\w*[a-z0-9]|atomic[A-Z]\w*|wmma::\w+)[(<]", code)
    others = ("__builtin_", "__atomic_", "wmma::fragment")
    used = {name for name in calls if not name.startswith(others)}
    page = (ROOT / "docs/cuda.md").read_text()
    table = page.split("## The CUDA that models use")[1].split("\n## ")[0]
    rows = "".join(line for line in table.splitlines() if line.startswith("|"))
    assert "cudaLaunchKernel" in used
    assert used - set(re.findall(r"`([\w:]+)`", rows)) == set(), "add them to docs/cuda.md"
