"""The verbs as a user meets them: flags, exit statuses, and what goes to which stream."""

import contextlib
import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest

import tiny_models

VERBS = ["build", "run", "verify", "bench", "inspect", "deploy", "localnet", "link", "targets"]
X = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def _in_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_models.layer(tmp_path)
    np.save("x.npy", X)


@pytest.fixture
def report(hardtack):
    return lambda *arguments: json.loads(hardtack(*arguments, "--json").stdout)


def assert_output_is_right(path="y.npy"):
    np.testing.assert_allclose(np.load(path), tiny_models.layer_of(X), rtol=1e-5, atol=1e-6)


def test_version_and_help(hardtack):
    assert re.fullmatch(r"hardtack \d+\.\d+\.\d+\n", hardtack("--version").stdout)
    overview = hardtack("--help").stdout
    for verb in VERBS:
        assert f"  {verb} " in overview
        done = hardtack(verb, "--help")
        assert f"Examples:\n  hardtack {verb}" in done.stdout
        assert done.stderr == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "a verb must come first"),
        ("compile layer.onnx", 'no verb named "compile"'),
        ("build", "MODEL is required"),
        ("build layer.onnx --fast --small", "--fast --small"),
        ("build absent.onnx", "absent.onnx"),
        ("build layer.onnx -t abacus", "abacus"),
        ("build layer.onnx --emit exe,jar", "jar"),
        ("build a=layer.onnx b=layer.onnx --name c", "--name names one model"),
        ("build layer.onnx --shape 1x4", 'a name and "="'),
        ("build layer.onnx --shape x=1xfour", '"four" is not a size'),
        ("build layer.onnx --shape x=-1x4", '"-1" is not a size'),
        ("build layer.onnx --shape nothing=1x4", "nothing"),
        ("build layer.onnx --dim batch=9:2", "must not fall"),
        ("build layer.onnx --dim batch=1:2:3:4", "three parts"),
        ("build layer.onnx --dim batch=99999999999999999999", "not a size"),
        ("build layer.onnx --dim nothing=1", "nothing"),
        ("run layer.onnx -i x.npy -o y.txt", "y.txt"),
        ("run layer.onnx -i x.npy --shape x=5", "--shape gives"),
        ("run layer.onnx -i x.npy --threads 0", "--threads takes"),
        ("run layer.onnx -i x.npy --evaluator --dim batch=1:2", "5"),
        ("bench layer.onnx --time 0", "--time"),
    ],
)
def test_bad_usage(hardtack, line, cause):
    done = hardtack(*line.split(), status=2)
    assert done.stdout == ""
    assert done.stderr.startswith("error: ")
    assert cause in done.stderr.splitlines()[0]


def test_a_missing_compiler_is_the_environment(hardtack):
    assert "no-such-cc" in hardtack("build", "layer.onnx", "--cc", "no-such-cc", status=3).stderr


def test_a_full_stdout_is_the_environment(hardtack_path):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [hardtack_path, "targets"], stdout=full, stderr=subprocess.PIPE, check=False
        )
    assert done.returncode == 3


@pytest.mark.parametrize(
    ("options", "typical"),
    [
        ("--shape x=6x4", [6, 4]),
        ("--shape x=6,4", [6, 4]),
        ("--shape x=1:3:8x4", [3, 4]),
        ("--shape layer:x=6x4", [6, 4]),
        ("--dim batch=6", [6, 4]),
        ("--dim batch=2 --dim batch=1:3:8", [3, 4]),
    ],
)
def test_sizes(report, options, typical):
    (port,) = report("inspect", *options.split(), "layer.onnx")["inputs"]
    assert port["typical_shape"] == typical


def test_an_input_name_may_look_like_a_model_prefix(report, tmp_path):
    tiny_models.rename_input(tmp_path / "layer.onnx", "layer:0")
    for name in ("layer:0", "layer:layer:0"):
        (port,) = report("inspect", "layer.onnx", "--shape", f"{name}=6x4")["inputs"]
        assert port["shape"] == [6, 4]


def test_names_cannot_steer_the_terminal_or_break_json(hardtack, report, tmp_path):
    model = tiny_models.rename_input(tmp_path / "layer.onnx", "\x1b[2J\nhint: @@")
    model.write_bytes(model.read_bytes().replace(b"@@", b"\xff\xfe"))
    assert report("inspect", model)["inputs"][0]["name"] == "\x1b[2J\nhint: \ufffd\ufffd"
    assert "\x1b" not in hardtack("inspect", model).stdout
    message = hardtack("run", model, status=2).stderr
    assert "\x1b" not in message
    assert len(re.findall("^hint: ", message, re.MULTILINE)) == 1


def test_build_then_run_and_bench(hardtack, report):
    assert "dist/host/layer" in hardtack("build", "layer.onnx").stdout
    (again,) = report("build", "layer.onnx")["models"]
    assert again["from_cache"]
    for built in ("dist", "dist/host", "dist/host/layer"):
        hardtack("run", built, "-i", "x.npy", "-o", "y.npy", "--threads", "2")
        assert_output_is_right()
        os.remove("y.npy")
    assert report("bench", "dist/host", "--time", "0.01", "--layers")["steps"]
    assert "already built" in hardtack("run", "dist/host", "--dim", "batch=1", status=2).stderr
    assert "built for host" in hardtack("run", "dist/host", "-t", "pi4", status=2).stderr
    assert "already built" in hardtack("verify", "dist/host", status=2).stderr
    os.rename("dist/host/layer", "moved")
    assert "runs by itself" in hardtack("run", "moved", status=2).stderr
    assert "needs a model" in hardtack("run", "dist/host", "--evaluator", status=2).stderr


def test_several_models_with_options_of_their_own(hardtack, tmp_path):
    line = (
        "build det=layer.onnx rec=layer.onnx --dim batch=2 --dim rec:batch=3 --emit source -o out"
    )
    hardtack(*line.split())
    assert "[2, 4]" in (tmp_path / "out/host/det.h").read_text()
    assert "[3, 4]" in (tmp_path / "out/host/rec.h").read_text()
    message = hardtack("run", "out/host", "-i", "x.npy", status=2).stderr
    assert "det" in message and "rec" in message
    assert "--emit" in hardtack("run", "out/host", "--name", "det", status=2).stderr


@pytest.mark.parametrize("engine", [[], ["--evaluator"]], ids=["compiled", "evaluator"])
def test_run(hardtack, report, engine):
    done = hardtack("run", "layer.onnx", "-i", "x.npy", "-o", "y.npy", *engine)
    assert_output_is_right()
    assert "float32[5, 3]" in done.stdout
    (output,) = report("run", "layer.onnx", "-i", "x.npy", *engine)["outputs"]
    assert output["max"] == pytest.approx(tiny_models.layer_of(X).max())


def test_the_evaluator_needs_no_compiler(hardtack):
    hardtack("run", "layer.onnx", "-i", "x.npy", "--evaluator", "--cc", "no-such-cc")


def test_the_executable_s_refusal_is_passed_on(hardtack):
    np.save("x.npy", X[:1])
    done = hardtack("run", "layer.onnx", "-i", "x.npy", "--dim", "batch=2:7:9", status=2)
    assert "[1, 4]" in done.stderr and ".npy" not in done.stderr


def test_bench(hardtack, report):
    options = ["bench", "layer.onnx", "--dim", "batch=2:7:9", "--time", "0.01"]
    result = report(*options, "--layers")
    assert result["inputs"][0]["shape"] == [7, 4]
    assert result["steps"][-1]["result"] == "f32[7, 3]"
    assert 0 < result["min_ms"] <= result["median_ms"]
    assert sum(step["share"] for step in result["steps"]) == pytest.approx(1)
    step = result["steps"][0]
    assert step["share_of_peak"] == pytest.approx(step["gflops"] / result["peak_gflops"])
    gb_per_s = step["bytes"] / step["ms"] / 1e6
    assert step["share_of_bandwidth"] == pytest.approx(gb_per_s / result["bandwidth_gb_per_s"])
    text = hardtack(*options, "--layers").stdout
    assert "node0 (MatMul)" in text and "of peak" in text and "GB/s" in text
    assert report(*options, "-i", "x.npy")["gflops"] is None


def test_inspect(hardtack, report):
    result = report("inspect", "layer.onnx", "--dim", "batch=1:10:20")
    assert result["inputs"][0]["shape"] == ["batch", 4]
    assert result["outputs"][0]["typical_shape"] == [10, 3]
    assert result["operators"] == {"MatMul": 1, "Relu": 1}
    assert result["operations"] >= 2 * 10 * 4 * 3
    assert result["weights_bytes"] >= tiny_models.WEIGHTS.nbytes
    assert "node0 (MatMul)" in result["steps"][0]["nodes"]
    assert "float32[batch, 4]" in hardtack("inspect", "layer.onnx").stdout


def test_inspect_shows_axes_of_one_name_as_one(report, tmp_path):
    text = "(float[n] a, float[n] b) => (float[n] y) { y = Add(a, b) }"
    model = tiny_models.save(tmp_path / "add.onnx", text)
    assert report("inspect", model)["outputs"][0]["shape"] == ["n"]


def test_every_stage_can_be_printed(hardtack):
    hint = hardtack("inspect", "layer.onnx", "--ir", "nothing", status=2).stderr.splitlines()[1]
    stages = hint.split("in order: ")[1].split(", ")
    assert {"imported", "optimized", "kernels", "program", "c"} <= set(stages)
    assert stages.index("keep_quantized") < stages.index("fold_affine") < stages.index("pad_pools")
    for stage in stages:
        assert "node0" in hardtack("inspect", "layer.onnx", "--ir", stage).stdout


def test_targets(hardtack, report):
    (host,) = [target for target in report("targets")["targets"] if target["name"] == "host"]
    assert host["runs_here"] and {"exe", "source", "static", "shared"} <= set(host["kinds"])
    assert host["cpu"] in hardtack("targets").stdout


def test_progress_shows_only_on_a_terminal(hardtack, hardtack_path, hardtack_environment, tmp_path):
    slow_compiler = tmp_path / "slow-cc"
    slow_compiler.write_text("#!/bin/sh\n[ -e $0.slept ] || sleep 1\ntouch $0.slept\nexit 1\n")
    slow_compiler.chmod(0o755)
    arguments = ["build", "layer.onnx", "--cc", str(slow_compiler)]

    reader, terminal = pty.openpty()
    environment = hardtack_environment | {"TERM": "xterm"}
    with subprocess.Popen([hardtack_path, *arguments], stderr=terminal, env=environment):
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(reader, 4096):
                shown += chunk
    os.close(reader)
    assert b"\x1b[K" in shown

    (tmp_path / "slow-cc.slept").unlink()
    piped = hardtack(*arguments, status=None, env={"TERM": "xterm"}).stderr
    assert piped.startswith("error: ") and "\x1b" not in piped
