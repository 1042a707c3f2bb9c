"""Models for a GPU, called from C and Python on the stand-in: docs/cuda-interface.md."""

import os
import pickle
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hardtack import DataError, MachineError, compile

import tiny_models

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parent.parent
NVCC = ROOT / "tests/cuda/nvcc"
SCENARIOS = ROOT / "tests/runtime/cuda_interface/scenarios.cc"

TABLE = np.arange(30, dtype=np.float32).reshape(10, 3)
MODELS = {
    "lookup": """(int64[batch] ids) => (float[batch, 1] y) {
        rows = Gather(table, ids)
        y = MatMul(rows, ones)
    }""",
    "noise": """(float[4] x) => (float[4] y) {
        drawn = RandomUniformLike(x)
        y = Add(x, drawn)
    }""",
    "nonzero": "(int64[n] x) => (int64[1, found] y) { y = NonZero(x) }",
    "cache": """(float[2, 1] x, float[2, past] kept) => (float[2, 1] y, float[2, total] more) {
        more = Concat <axis = 1> (kept, x)
        y = ReduceSum(more, last)
    }""",
}
OPTIONS = {"lookup": ["--dim=batch=0:64"], "cache": ["--state=more=kept"]}


def save(folder, name):
    constants = {"table": TABLE, "ones": np.ones((3, 1), np.float32), "last": np.array([1])}
    used = {key: array for key, array in constants.items() if key in MODELS[name]}
    return tiny_models.save(folder / f"{name}.onnx", MODELS[name], **used)


def call(*command, status=0, **settings):
    environment = os.environ | {f"CUDA_STANDIN_{key}": str(n) for key, n in settings.items()}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def built(hardtack, tmp_path_factory):
    """A folder with an object for each model, and the program `scenarios`."""
    folder = tmp_path_factory.mktemp("built")
    for name in MODELS:
        options = ["-t", "cuda", "--emit=source", *OPTIONS.get(name, []), "-o", folder]
        hardtack("build", save(folder, name), *options)
        call(NVCC, "-c", folder / f"cuda/{name}.cu", "-o", folder / f"cuda/{name}.o")
    folder /= "cuda"
    call(NVCC, "-I", folder, SCENARIOS, *folder.glob("*.o"), "-o", folder / "scenarios")
    return folder


# One test, so that the models are built once however tests are dealt out to processes.
def test_the_c_interface(built, subtests, tmp_path):
    for scenario in re.findall(r"^  SCENARIO\((\w+)\)", SCENARIOS.read_text(), re.MULTILINE):
        with subtests.test(scenario):
            call(built / "scenarios", scenario, DEVICES=2)
    with subtests.test("CUDA 11 and later say otherwise that memory is the host's"):
        call(built / "scenarios", "host_memory", RUNTIME=12000)

    page = (ROOT / "docs/cuda-interface.md").read_text()
    for number, example in enumerate(re.findall(r"```c\n(.*?)```", page, re.DOTALL)):
        (tmp_path / "app.c").write_text(example)
        call(NVCC, "-I", built, tmp_path / "app.c", built / "lookup.o", "-o", tmp_path / "app")
        assert call(tmp_path / "app").stdout == "66 3\n", number

    for settings, reason in [
        ({"DEVICES": 0}, "there is no NVIDIA GPU here\n"),
        ({"DRIVER": 0}, "its driver is not installed"),
        ({"DRIVER": 9000}, "driver is older"),
        ({"CAPABILITY": 30}, "another kind of GPU"),
    ]:
        assert reason in call(tmp_path / "app", status=1, **settings).stderr


def test_numpy_arrays(package_environment, monkeypatch, tmp_path):
    monkeypatch.setenv("CUDA_STANDIN_SANITIZE", "0")
    model = compile(save(tmp_path, "lookup"), target="cuda", cc=NVCC)
    with monkeypatch.context() as patch:
        patch.setenv("CUDA_STANDIN_DEVICES", "0")
        with pytest.raises(MachineError, match="there is no NVIDIA GPU"):
            model([1])

    def is_right(ids):
        return np.array_equal(model(ids)["y"][:, 0], TABLE[ids].sum(1))

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(is_right, [np.arange(1 + n % 4) + n % 7 for n in range(30)]))
    with pytest.raises(DataError, match="Gather"):
        model([10])
    model = pickle.loads(pickle.dumps(model))
    assert model.is_for_gpu
    assert is_right([9, 0])
