"""Real clients, unchanged, get ONNX Runtime's values from a built server."""

import pickle
import subprocess
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

import served_models
import servers

TESTS = Path(__file__).resolve().parent
PYTHON = TESTS.parent / "build" / "clients" / "bin" / "python"

pytestmark = pytest.mark.skipif(
    not PYTHON.exists(), reason="needs requirements/clients.txt in build/clients"
)


def cases_in(folder):
    """Each is a model, its inputs and its outputs. Their sums are exact, in any order."""
    examples = served_models.examples()
    x = np.arange(-6, 6, dtype=np.float32).reshape(3, 4) / 8
    special = np.array([np.nan, np.inf, -np.inf, 0.1], np.float32)
    inputs = [
        ("layer", {"x": x}),
        ("layer", {"x": x[:0]}),
        ("product", {"a": x, "b": x.T.copy()}),
        ("pick", examples["pick"]),
        ("pick", {"table": special, "places": np.arange(4)}),
        ("odd", examples["odd"]),
    ]
    # ONNX Runtime cannot take NumPy's bfloat16, and this model changes nothing.
    echoed = {f"{name}_out": array for name, array in examples["echo"].items()}
    cases = [("echo", examples["echo"], echoed)]
    for model, arrays in inputs:
        session = onnxruntime.InferenceSession(folder / f"{model}.onnx")
        names = [output.name for output in session.get_outputs()]
        cases.append((model, arrays, dict(zip(names, session.run(None, arrays), strict=True))))
    return cases


@pytest.fixture(scope="module")
def arguments(hardtack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    program = served_models.build(hardtack, folder)
    (folder / "cases.pickle").write_bytes(pickle.dumps(cases_in(folder)))
    with servers.running(program, "--workers", 2, "--threads", 2) as server:
        yield f"127.0.0.1:{server.port}", folder / "cases.pickle"


@pytest.mark.parametrize("client", ["triton", "kserve", "prometheus"])
def test_a_real_client(arguments, client):
    command = [PYTHON, "-E", TESTS / "use_clients.py", client, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
