"""--tune, whose rounds each compile the model."""

import json

import numpy as np

import tiny_models


def test_tuning_keeps_the_results_and_what_is_known_of_other_processors(hardtack, tmp_path):
    text = """(float[1, 32, 14, 14] x) => (float[1, 32, 14, 14] y) {
        y = Conv <pads = [1, 1, 1, 1]> (x, filters)
    }"""
    filters = np.random.default_rng(0).standard_normal((32, 32, 3, 3), np.float32)
    model = tiny_models.save(tmp_path / "conv.onnx", text, filters=filters)
    others = {"Cortex-A72 (neon)": {"matmul 1x2x3": {"tile": "1x2"}}}
    file = tmp_path / "conv.tuning.json"
    file.write_text(json.dumps({"format": 1, "processors": others}))

    assert "of 1 problems" in hardtack("build", model, "--tune", "-o", tmp_path).stderr
    processors = json.loads(file.read_text())["processors"]
    assert len(processors) == 2
    assert others.items() <= processors.items()
    hardtack("verify", model)
