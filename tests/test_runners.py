"""`run`, `verify` and `bench` for other targets, under qemu and wasmtime."""

import json
import platform

import numpy as np
import pytest

import tiny_models

X = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="it runs x86-64 natively")


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)
    return tiny_models.layer(tmp_path)


@pytest.fixture
def report(hardtack):
    return lambda *words, **options: json.loads(hardtack(*words, "--json", **options).stdout)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "place", "emulated"),
    [("pi-zero", "qemu-arm -cpu arm1176", True), ("wasm", "wasmtime", False)],
)
def test_a_model_or_its_folder_runs_where_its_target_can(
    hardtack, report, model, target, place, emulated
):
    hardtack("build", model, "-t", target)
    for program in [(model, "-t", target), (f"dist/{target}",), ("dist", "-t", target)]:
        ran = report("run", *program, "-i", "x.npy", "-o", "y.npy")
        assert (ran["target"], ran["ran_on"], ran["emulated"]) == (target, place, emulated)
        np.testing.assert_allclose(np.load("y.npy"), tiny_models.layer_of(X), atol=1e-6)

    timing = ("bench", f"dist/{target}", "--time", 0.01)
    assert report(*timing)["emulated"] == emulated
    assert ("emulated" in hardtack(*timing).stdout) == emulated


@pytest.mark.slow
@needs_x86
def test_verify_proves_a_family_on_each_of_its_processors(report, model):
    checks = report("verify", model, "-i", "x.npy", "-t", "alpine,pi-zero")["checks"]
    assert [(check["target"], check["ran_on"], check["emulated"]) for check in checks] == [
        ("linux-x86_64", "this machine", False),
        ("linux-x86_64", "qemu-x86_64 -cpu Haswell", True),
        ("linux-x86_64", "qemu-x86_64 -cpu qemu64", True),
        ("pi-zero", "qemu-arm -cpu arm1176", True),
    ]
    assert all(check["outputs"][0]["relative_error"] < 1e-6 for check in checks)


@pytest.mark.slow
@needs_x86
def test_an_instruction_that_is_too_new_fails_on_the_oldest_processor(report, model):
    arguments = ("verify", model, "-i", "x.npy", "-t", "alpine", "--cc", "cc -mavx -O0")
    failed = [check for check in report(*arguments, status=1)["checks"] if not check["passed"]]
    assert [check["ran_on"] for check in failed] == ["qemu-x86_64 -cpu qemu64"]
    assert "an instruction that the processor lacks" in failed[0]["failure"]


@pytest.mark.parametrize("verb", ["run", "verify", "bench"])
def test_a_missing_emulator_is_reported_before_building(hardtack, model, tmp_path, verb):
    bare = {"PATH": tmp_path, "HARDTACK_ZIG": "no-such-compiler"}
    done = hardtack(verb, model, "-i", "x.npy", "-t", "linux-riscv64", env=bare, status=3)
    assert "qemu-riscv64" in done.stderr and "apt install qemu-user" in done.stderr


@pytest.mark.slow
def test_building_needs_no_emulator(hardtack, model, tmp_path):
    hardtack("build", model, "-t", "pi-zero", env={"PATH": tmp_path})


def test_targets_says_how_each_can_run(hardtack, report, tmp_path):
    def row(**options):
        targets = report("targets", **options)["targets"]
        return next(target for target in targets if target["name"] == "linux-riscv64")

    assert row()["runs_on"] == [{"name": "qemu-riscv64 -cpu sifive-u54", "emulated": True}]
    bare = row(env={"PATH": tmp_path})
    assert not bare["runs_here"] and "apt install qemu-user" in bare["obstacle"]
    assert "linux-x86_64 (alpine)" in hardtack("targets").stdout


@pytest.mark.slow
@pytest.mark.parametrize("target", ["wasm", "cortex-m4"])
def test_a_model_is_chosen_by_its_name_where_no_file_has_it(hardtack, model, target):
    other = tiny_models.identity(model.parent, "float[batch, 4]")
    hardtack("build", model, other, "--dim=batch=5", "-t", target)
    refusal = hardtack("run", f"dist/{target}", "-i", "x.npy", status=2).stderr
    assert f"as in dist/{target}/layer" in refusal
    hardtack("run", f"dist/{target}/layer", "-i", "x.npy", "-o", "y.npy")
    np.testing.assert_allclose(np.load("y.npy"), tiny_models.layer_of(X), atol=1e-6)
    assert "it holds: layer, same" in hardtack("bench", f"dist/{target}/lair", status=2).stderr
