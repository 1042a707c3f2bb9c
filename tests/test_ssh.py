"""Devices: `--on ssh://HOST` and `-t ssh://HOST`, against a real sshd on loopback."""

import hashlib
import json
import os
import socket
from pathlib import Path

import numpy as np
import pytest

import devices
import tiny_models

X = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)


@pytest.fixture(scope="module")
def device(tmp_path_factory):
    with devices.serve(tmp_path_factory.mktemp("device")) as served:
        yield served


@pytest.fixture
def command(hardtack, device):
    return lambda *words, **options: hardtack(*words, env=device.environment, **options)


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    return tiny_models.layer(tmp_path)


@pytest.mark.slow
def test_a_build_for_the_device_is_copied_once_and_runs_there(command, device, model):
    command("build", model, "-t", "ssh://board")
    digest = hashlib.sha256(Path("dist/ssh-board/layer").read_bytes()).hexdigest()
    assert "--on" in command("run", "dist/ssh-board", "-i", "x.npy", status=2).stderr

    for program in [("dist", "-t", "ssh://board"), ("dist/ssh-board", "--on", device.url)]:
        before = device.logins()
        command("run", *program, "-i", "x.npy", "-o", "y.npy")
        np.testing.assert_allclose(np.load("y.npy"), tiny_models.layer_of(X), atol=1e-6)
    assert device.logins() - before == 2  # One to probe, and one to run.
    assert digest in [path.name for path in device.programs()]
    assert not list((device.folder / "tmp").iterdir())


@pytest.mark.slow
def test_verify_and_bench_say_that_they_ran_there(command, model):
    report = json.loads(command("verify", model, "--on", "ssh://board", "--json").stdout)
    places = {(check["target"], check["ran_on"], check["emulated"]) for check in report["checks"]}
    assert places == {("ssh-board", "ssh://board", False)}
    timing = command("bench", model, "-t", "ssh://board", "--time", 0.01, "--layers", "--json")
    assert json.loads(timing.stdout)["ran_on"] == "ssh://board"


@pytest.mark.slow
def test_a_damaged_copy_is_replaced(command, device, model):
    arguments = ("run", model, "-t", "ssh://board", "-i", "x.npy")
    first = command(*arguments).stdout
    for path in device.programs():
        os.truncate(path, 100)
    assert command(*arguments).stdout == first


@pytest.mark.slow
def test_names_stay_text_and_refusals_come_back(command, device, model):
    name = f'it\'s "$(touch {device.folder}/expanded)" `id` \\\n*'
    text = """(float[3] total, int64[3] i) => (float[3] next) {
        picked = Gather(table, i)
        next = Add(total, picked)
    }"""
    stream = tiny_models.rename_input(tiny_models.save("sum.onnx", text, table=X[0]), name)
    run = ("run", stream, "--state", f"next={name}", "--on", "ssh://board", "-i", "in.json")

    Path("in.json").write_text(json.dumps({name: [1, 2, 3], "i": [0, 3, 1]}))
    command(*run, "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), X[0, [0, 3, 1]] + [1, 2, 3], atol=1e-6)
    assert not (device.folder / "expanded").exists()

    Path("in.json").write_text(json.dumps({"i": [0, 9, 1]}))
    assert "cannot run on this data" in command(*run, status=2).stderr
    assert not list((device.folder / "tmp").iterdir())


def test_another_architecture_is_refused(command, model):
    done = command("verify", model, "-t", "linux-riscv64", "--on", "ssh://board", status=2)
    assert "cannot run on ssh://board" in done.stderr and "-t ssh://board" in done.stderr


def test_a_host_that_is_down(command, model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"ssh://127.0.0.1:{closed.getsockname()[1]}"
        done = command("verify", model, "--on", url, status=3)
    assert f"cannot reach {url}" in done.stderr and "refused" in done.stderr


def test_a_login_that_needs_a_password_fails_at_once(hardtack, device, model):
    no_key = {"HARDTACK_SSH": device.environment["HARDTACK_SSH"] + " -o PubkeyAuthentication=no"}
    done = hardtack("verify", model, "--on", "ssh://board", env=no_key, status=3)
    assert "Permission denied" in done.stderr


@pytest.mark.parametrize(
    "url",
    [
        "board",
        "ssh://",
        "ssh://-V",
        "ssh://-V@board",
        "ssh://$(id)",
        "ssh://a b",
        "ssh://board:0",
        "ssh://board:22x",
        "ssh://board/../up",
        "ssh://`id`@board",
        "ssh://[::1",
    ],
)
def test_a_bad_address_never_reaches_ssh(hardtack, model, url):
    done = hardtack("verify", model, "--on", url, env={"HARDTACK_SSH": "false"}, status=2)
    assert "ssh://[USER@]HOST[:PORT]" in done.stderr
