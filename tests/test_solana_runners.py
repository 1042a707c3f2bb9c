"""`run`, `verify` and `bench` with -t solana."""

import json
import shutil
import subprocess

import numpy as np
import onnxruntime
import pytest

import solana_models
from localnet import start_localnet
from tiny_models import save

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def dcgan(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("z.npy", solana_models.latent(solana_models.DCGAN_INPUT))
    return solana_models.dcgan(tmp_path)


@pytest.fixture
def report(hardtack):
    return lambda *words, **options: json.loads(hardtack(*words, "--json", **options).stdout)


def original_image(dcgan):
    return onnxruntime.InferenceSession(dcgan).run(None, {"z": np.load("z.npy")})[0]


def test_a_run_gives_its_picture_and_its_cost(hardtack, report, dcgan):
    ran = report("run", dcgan, "-t", "solana", "-i", "z.npy", "-o", "image.npy")
    assert (ran["ran_on"], ran["transactions"]) == ("LiteSVM", 1)
    assert ran["receipts"] == [{"signature": None, "compute_units": ran["compute_units"]}]
    np.testing.assert_allclose(np.load("image.npy"), original_image(dcgan), atol=0.02)

    said = hardtack("run", dcgan, "-t", "solana", "-i", "z.npy", "-o", "image.png").stdout
    assert f"1 transaction, {ran['compute_units']:,} compute units" in said
    with open("image.png", "rb") as picture:
        assert picture.read(24)[16:] == bytes([0, 0, 0, 16] * 2)  # Its width and height.


def test_this_machine_and_the_evaluator_give_the_same_bits(hardtack, report, dcgan):
    hardtack("build", dcgan, "-t", "solana")
    hardtack("run", "dist/solana", "-i", "z.npy", "-o", "vm.npy")
    ran = report("run", "dist/solana", "--on", "host", "-i", "z.npy", "-o", "host.npy")
    assert ran["ran_on"] == "this machine" and "compute_units" not in ran
    assert np.load("host.npy").tobytes() == np.load("vm.npy").tobytes()
    hardtack("run", dcgan, "-t", "solana", "--evaluator", "-i", "z.npy", "-o", "evaluated.npy")
    assert np.load("evaluated.npy").tobytes() == np.load("vm.npy").tobytes()


def test_the_evaluator_takes_a_model_that_solana_refuses(hardtack, tmp_path):
    model = save(tmp_path / "open.onnx", "(float[n] x) => (float[n] y) { y = Neg(x) }")
    np.save("x.npy", np.float32([1, -2]))
    done = hardtack("run", model, "-t", "solana", "--evaluator", "-i", "x.npy", "-o", "y.npy")
    assert "without the roundings of solana" in done.stderr and "fixed shapes" in done.stderr
    assert np.load("y.npy").tolist() == [-1, 2]


def test_verify_is_exact_and_gives_the_distance_from_f32_apart(hardtack, report, dcgan):
    (check,) = report("verify", dcgan, "-t", "solana", "-i", "z.npy")["checks"]
    assert check["passed"] and check["outputs"][0]["max_error"] == 0
    assert (check["reduced"]["precision"], check["reduced"]["exact"]) == ("int12", True)

    hardtack("run", dcgan, "-t", "solana", "-i", "z.npy", "-o", "image.npy")
    distance = abs(np.load("image.npy") - original_image(dcgan)).max()
    assert check["reduced"]["distance_from_f32"][0]["max_error"] == pytest.approx(distance, 0.01)


def test_verify_in_f32_compares_with_the_model_as_it_is(report, dcgan):
    (check,) = report("verify", dcgan, "-t", "solana", "--precision", "f32")["checks"]
    assert check["passed"] and check["reduced"] is None


def test_verify_blames_no_node_for_what_the_precision_loses(report, dcgan):
    np.save("image.npy", original_image(dcgan))
    words = ("verify", dcgan, "-t", "solana", "-i", "z.npy", "--expect", "image.npy")
    assert report(*words, "--atol", "0.02")["passed"]
    (check,) = report(*words, "--atol", "1e-7", status=1)["checks"]
    assert check["differs_from_evaluator"] is False


def test_bench_accounts_for_the_bound_step_by_step(hardtack, report, dcgan):
    timed = report("bench", dcgan, "-t", "solana", "--layers")
    of_steps = sum(step["most_compute_units"] for step in timed["steps"])
    assert timed["compute_units"] <= timed["most_compute_units"]
    assert of_steps == pytest.approx(timed["most_compute_units"], rel=0.05)
    assert "ConvTranspose" in hardtack("bench", dcgan, "-t", "solana", "--layers").stdout


def test_a_deployed_program_is_verified_and_the_nodes_key_is_not_shown(
    hardtack, hardtack_path, hardtack_environment, report, dcgan, tmp_path
):
    home = {"HOME": tmp_path}
    with start_localnet(hardtack_path, hardtack_environment) as net:
        (tmp_path / "id.json").write_text(net.funded().to_json())
        hardtack("build", dcgan, "-t", "solana")
        hardtack("deploy", "dist/solana", net.destination, "--keypair", "id.json", env=home)
        words = ("--on", f"solana://{net.url}/?key=secret", "--keypair", "id.json")
        (check,) = report("verify", dcgan, *words, env=home)["checks"]
        assert check["passed"] and check["ran_on"] == f"solana://{net.url}"
        (receipt,) = check["receipts"]
        assert net.call("getSignatureStatuses", [receipt["signature"]])["value"][0]["err"] is None


def test_a_stream_is_a_run_for_each_step(report, tmp_path):
    text = """(int32[2] x, int32[2] total) => (int32[2] y, int32[2] next) {
        next = Add(total, x)
        y = Neg(next)
    }"""
    x = np.arange(6, dtype=np.int32).reshape(3, 2)
    np.save("x.npy", x)
    words = (save(tmp_path / "sum.onnx", text), "--state", "next=total", "-t", "solana")
    assert report("run", *words, "-i", "x.npy", "-o", "y.npz")["transactions"] == 3
    assert (np.load("y.npz")["y"] == -x.cumsum(0)).all()
    assert (np.load("y.npz")["next"] == x.sum(0)).all()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("-t", "solana", "--threads", "2"), "cannot run 2 threads"),
        (("-t", "solana", "--keypair", "id.json"), "are for a Solana cluster"),
        (("-t", "pi4", "--on", "solana://localhost:1"), "cannot run code for pi4"),
        (("-t", "wasm", "--on", "host"), "cannot run code for wasm"),
    ],
)
def test_refusals(hardtack, dcgan, options, said):
    assert said in hardtack("run", dcgan, "-i", "z.npy", *options, status=2).stderr


def test_a_damaged_folder_is_refused(hardtack, dcgan, tmp_path):
    hardtack("build", dcgan, "-t", "solana")
    path = tmp_path / "dist/solana/dcgan.idl.json"
    idl = json.loads(path.read_text())
    idl["hardtack"]["inputs"]["ports"][0]["offset"] = 8
    path.write_text(json.dumps(idl))
    assert "is damaged" in hardtack("run", "dist/solana", "-i", "z.npy", status=2).stderr


def test_a_missing_vm_is_reported_before_building(hardtack_path, dcgan, tmp_path):
    # The command looks for Python's packages around its own file.
    (tmp_path / "bin").mkdir()
    command = shutil.copy(hardtack_path, tmp_path / "bin")
    words = [command, "run", dcgan, "-t", "solana", "-i", "z.npy"]
    done = subprocess.run(words, env={"PATH": ""}, capture_output=True, text=True, check=False)
    assert done.returncode == 3 and "pip install solders" in done.stderr
