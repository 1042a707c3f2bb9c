"""--optimize, --tune and --tuning, as docs/tuning.md describes them."""

import json
from pathlib import Path

import numpy as np
import pytest

import tiny_models

FILTERS = np.random.default_rng(0).standard_normal((32, 32, 3, 3), np.float32)
CONV = "conv 1x14x14x32 filters 32x3x3 stride 1x1"
PI4 = "Cortex-A72 (neon)"


@pytest.fixture(autouse=True)
def _beside_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = """(float[1, 32, 14, 14] x) => (float[1, 32, 14, 14] y) {
        y = Conv <pads = [1, 1, 1, 1]> (x, filters)
    }"""
    tiny_models.save("conv.onnx", text, filters=FILTERS)


@pytest.fixture
def build(hardtack):
    """Gives the model's entry in the manifest."""

    def run(*arguments, target="pi4"):
        hardtack("build", "conv.onnx", "--emit=source", "-t", target, *arguments)
        return json.loads(Path("dist", target, "manifest.json").read_text())["models"][0]

    return run


def write_tuning(picks, processor=PI4, path="conv.tuning.json"):
    Path(path).write_text(json.dumps({"format": 1, "processors": {processor: {CONV: picks}}}))


@pytest.mark.parametrize(
    ("target", "arguments", "goal"),
    [
        ("pi4", [], "speed"),
        ("pi4", ["--optimize=size"], "size"),
        ("pi-zero2", [], "size"),
        ("pi-zero2", ["--optimize=speed"], "speed"),
        ("linux-armv7", ["--optimize=size"], "size"),
    ],
)
def test_weights_grow_only_for_speed(build, target, arguments, goal):
    model = build(*arguments, target=target)
    assert model["options"]["optimize"] == goal
    assert (model["weights_bytes"] > 1.5 * FILTERS.nbytes) == (goal == "speed")
    assert not any("compact" in step["kind"] for step in model["steps"])


def test_a_tuning_beside_the_model_changes_the_code(build):
    usual = build()
    write_tuning({"method": "winograd 2x2"})
    tuned = build("--depfile=rule")
    assert tuned["weights_bytes"] < usual["weights_bytes"]
    assert "conv.tuning.json" in Path("rule").read_text()
    assert build("--tuning=none")["source_sha256"] == usual["source_sha256"]
    Path("conv.tuning.json").rename("elsewhere.json")
    assert build("--tuning=elsewhere.json")["source_sha256"] == tuned["source_sha256"]


def test_the_entry_for_any_problem_picks_by_place(build):
    sources = []
    for place in "019":
        tuning = {"format": 1, "processors": {PI4: {"*": {"tile": place}}}}
        Path("conv.tuning.json").write_text(json.dumps(tuning))
        sources.append(build()["source_sha256"])
    first, second, missing = sources
    assert second != first == missing == build("--tuning=none")["source_sha256"]


@pytest.mark.parametrize(
    ("picks", "processor"),
    [
        ({"method": "winograd 2x2"}, "Cortex-A76 (neon_dot)"),
        ({"method": "winograd 9x9", "tile": "99x99", "patches": "-1", "colour": "red"}, PI4),
    ],
)
def test_foreign_and_stale_entries_count_for_nothing(build, picks, processor):
    usual = build()
    write_tuning(picks, processor)
    assert build()["source_sha256"] == usual["source_sha256"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"format": 1, "proc', "is damaged"),
        ('{"format": 1, "processors": {"a": {"b": {"tile": 3}}}}', "is damaged"),
        ('{"format": 2}', "another version"),
    ],
)
def test_a_file_of_another_form_is_refused(hardtack, text, complaint):
    Path("conv.tuning.json").write_text(text)
    assert complaint in hardtack("build", "conv.onnx", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--optimize=both", "size or speed"),
        ("--optimize=size -t solana", "not for solana"),
        ("--tuning=missing.json", "missing.json"),
        ("--tune --tuning=none", "needs a file"),
        ("--tune -t pi4-32", "says nothing of the real processor"),
        ("--tune -t cortex-m4", "only targets that run Linux"),
        ("--on=host", "add --tune"),
    ],
)
def test_refusals(hardtack, arguments, complaint):
    assert complaint in hardtack("build", "conv.onnx", *arguments.split(), status=2).stderr
    assert not Path("conv.tuning.json").exists()
