"""What `build -t solana` and `inspect -t solana` write, print and refuse."""

import json
import os
import subprocess
from pathlib import Path

import hardtack as package
import numpy as np
import pytest
from solders.litesvm import LiteSVM

import tiny_models

FOLDER = Path("dist/solana")
LAYER = ["layer.onnx", "-t", "solana", "--dim", "batch=2"]
X = np.random.default_rng(0).normal(size=(2, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def _in_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_models.layer(tmp_path)


@pytest.fixture
def build(hardtack):
    return lambda *words: json.loads(hardtack("build", *words, "--json").stdout)["models"][0]


def manifest():
    return json.loads((FOLDER / "manifest.json").read_text())["models"][0]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def dense(depth, width):
    weights = np.random.default_rng(1).normal(size=(depth, width)).astype(np.float32)
    text = f"(float[1, {depth}] x) => (float[1, {width}] y) {{ y = MatMul(x, weights) }}"
    return tiny_models.save(Path("dense.onnx"), text, weights=weights)


def test_the_folder_and_its_figures(hardtack, build):
    built = build(*LAYER)
    suffixes = ["so", "idl.json", "caller.h", "c", "h", "c.weights"]
    assert set(os.listdir(FOLDER)) == {
        "hardtack-licence.txt",
        "manifest.json",
        *(f"layer.{end}" for end in suffixes),
    }
    size = (FOLDER / "layer.so").stat().st_size
    rent = LiteSVM().minimum_balance_for_rent_exemption
    assert manifest()["options"]["precision"] == built["precision"] == "int12"
    assert manifest()["solana"] == {
        "transactions": 1,
        "compute_units": built["compute_units"],
        "program_bytes": size,
        "weights_accounts": 0,
        "rent_lamports": rent(36) + rent(45 + size),
        "run_bytes": 0,
        "run_rent_lamports": 0,
    }
    assert manifest()["solana"].items() <= built.items()

    printed = hardtack("build", *LAYER, "--precision", "12").stdout
    assert "(from the cache)" in printed
    assert f"at most {built['compute_units']:,}" in printed
    assert f"{size:,} in the program" in printed
    assert " SOL" in printed


def test_same_input_same_bytes(hardtack, tmp_path):
    hardtack("build", *LAYER)
    hardtack("build", *LAYER, "-o", "élse where", env={"HARDTACK_CACHE": tmp_path / "other cache"})
    assert contents(FOLDER) == contents(Path("élse where/solana"))


def test_another_precision_replaces_the_program(build):
    build(*LAYER)
    before = (FOLDER / "layer.so").read_bytes()
    assert build(*LAYER, "--precision", "f32")["precision"] == "f32"
    assert (FOLDER / "layer.so").read_bytes() != before


def test_weights_go_in_accounts_on_request(build):
    model = dense(32, 64)
    inside = build(model, "-t", "solana")
    outside = build(model, "-t", "solana", "--weights", "accounts")
    assert (inside["weights_accounts"], outside["weights_accounts"]) == (0, 1)
    assert (FOLDER / "dense.weights.0").read_bytes() == (FOLDER / "dense.c.weights").read_bytes()
    build(model, "-t", "solana")
    assert not (FOLDER / "dense.weights.0").exists()


@pytest.mark.slow
def test_weights_that_the_program_cannot_hold_go_in_accounts(hardtack, build):
    a, b = np.random.default_rng(2).normal(size=(2, 1400, 1000)).astype(np.float32)
    text = """(int64[1] i) => (float[1, 1000] x, float[1, 1000] y) {
        x = Gather(a, i)
        y = Gather(b, i)
    }"""
    built = build(tiny_models.save(Path("tables.onnx"), text, a=a, b=b), "-t", "solana")
    assert built["weights_accounts"] == 2
    assert built["program_bytes"] < 20_000

    np.save("i.npy", np.array([1399]))
    hardtack("run", FOLDER, "-i", "i.npy", "-o", "rows.npz")
    np.testing.assert_array_equal([np.load("rows.npz")[name][0] for name in "xy"], [a[-1], b[-1]])


@pytest.mark.slow
def test_weights_take_more_bytes_only_to_save_a_transaction(build):
    def bytes_per_weight(width):
        built = build(dense(128, width), "-t", "solana", "--precision", "int8")
        assert built["transactions"] == 1
        return built["program_bytes"] / (128 * width)

    assert bytes_per_weight(1024) < 1.5 < bytes_per_weight(4096)


@pytest.mark.slow
def test_the_source_gives_the_programs_bits_in_one_call(hardtack):
    hardtack("build", *LAYER, "--emit", "source,exe")
    Path("main.c").write_text("""
        #include <stdio.h>
        #include "layer.h"
        static char workspace[LAYER_WORKSPACE_BYTES] __attribute__((aligned(64)));
        int main(void) {
          float x[8], y[6];
          if (fread(x, sizeof x, 1, stdin) != 1 || layer_run(workspace, x, y)) return 1;
          return fwrite(y, sizeof y, 1, stdout) != 1;
        }""")
    command = ["gcc", "-O2", "-Wall", "-Wextra", "-Werror", "-I", FOLDER]
    subprocess.run([*command, "main.c", FOLDER / "layer.c"], check=True)
    native = subprocess.check_output("./a.out", input=X.tobytes())

    np.save("x.npy", X)
    hardtack("run", FOLDER, "-i", "x.npy", "-o", "y.npy")
    assert np.load("y.npy").tobytes() == native
    np.testing.assert_allclose(np.load("y.npy"), tiny_models.layer_of(X), atol=0.01)


@pytest.mark.usefixtures("package_environment")
def test_python_passes_the_options_on():
    package.build("layer.onnx", "solana", dims={"batch": 2}, precision="f32")
    assert manifest()["options"]["precision"] == "f32"
    with pytest.raises(package.UsageError, match="no precision int12 for host"):
        package.compile("layer.onnx", precision=12)


def test_inspect_needs_no_compiler(hardtack):
    def inspect(*words):
        return hardtack("inspect", *LAYER, *words, env={"HARDTACK_ZIG": "/absent"}).stdout

    assert json.loads(inspect("--json"))["fits"]
    assert "i16[" in inspect("--ir", "to_integers")
    assert "ht_steps[]" in inspect("--ir", "program")
    assert "layer_run(" in inspect("--ir", "c")


def test_an_empty_input_needs_fixed_shapes_too(hardtack):
    model = tiny_models.identity(Path(), "float[0, n, m]")
    assert "needs fixed shapes" in hardtack("build", model, "-t", "solana", status=2).stderr


def test_a_run_that_is_larger_than_an_account_is_refused(hardtack):
    model = tiny_models.identity(Path(), "float[1, 2000000]")
    assert "an account holds" in hardtack("build", model, "-t", "solana", status=2).stderr
    inspected = json.loads(hardtack("inspect", model, "-t", "solana", "--json").stdout)
    assert "an account holds" in inspected["misfit"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("-t solana", "needs fixed shapes"),
        ("-t solana --emit shared", "there is no 'shared' package for solana"),
        ("-t solana --emit static", "for solana, --emit takes: exe, source"),
        ("-t solana --precision int5", "no precision called 'int5'"),
        ("-t solana --weights accounts:0", "--weights cannot be 'accounts:0'"),
        ("-t solana --cc gcc", "gcc is not Clang 17 or later"),
        ("-t solana,pi4 --precision int12", "for pi4, --precision takes: f32"),
        ("--weights accounts", "host has no accounts"),
    ],
)
def test_refusals(hardtack, options, said):
    assert said in hardtack("build", "layer.onnx", *options.split(), status=2).stderr
    assert not Path("dist").exists()
