"""The packed products in Solana's VM. tests/unit/backend tries many more sizes natively."""

import json

import numpy as np
import pytest

import tiny_models

pytestmark = pytest.mark.slow

# Between them, these have panels of every width, several slices, and words at odd addresses.
PRODUCTS = """
(float[2, 531] row, float[1, 5, 4, 7] image, float[2, 5, 9] left, float[2, 9, 7] right)
=> (float[2, 23] dense, float[1, 19, 4, 7] conv, float[1, 5, 2, 3] depthwise,
    float[2, 5, 7] both) {
    dense = MatMul(row, matrix)
    conv = Conv<pads = [1, 1, 1, 1]>(image, filters)
    depthwise = Conv<group = 5, dilations = [1, 2], strides = [2, 2]>(image, taps)
    both = MatMul(left, right)
}"""


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("precision", ["int8", "int12", "int16"])
def test_the_vm_gives_the_evaluators_bits(hardtack, tmp_path, precision):
    weights = {
        "matrix": normal(531, 23),
        "filters": normal(19, 5, 3, 3),
        "taps": normal(5, 1, 2, 2),
    }
    model = tiny_models.save(tmp_path / "products.onnx", PRODUCTS, **weights)
    hardtack(
        "verify", model, "-t", "solana", "--precision", precision, "--atol", "0", "--rtol", "0"
    )


def test_ten_million_multiply_adds_run_in_steps(hardtack, tmp_path):
    x, weights = normal(16, 1280), normal(1280, 512)
    text = "(float[16, 1280] x) => (float[16, 512] y) { y = MatMul(x, weights) }"
    tiny_models.save(tmp_path / "dense.onnx", text, weights=weights)
    np.save(tmp_path / "x.npy", x)

    def report(*words):
        return json.loads(hardtack(*words, "--json", cwd=tmp_path).stdout)

    (built,) = report("build", "dense.onnx", "-t", "solana")["models"]
    ran = report("run", "dist/solana", "-i", "x.npy", "-o", "y.npy")
    expected = x @ weights
    assert np.abs(np.load(tmp_path / "y.npy") - expected).max() < 0.001 * np.ptp(expected)
    assert ran["transactions"] == built["transactions"] > 10
    assert ran["compute_units"] <= built["compute_units"] < 1.1 * ran["compute_units"]
    # This also fails if the C compiler keeps one sum of a panel on the stack.
    assert ran["compute_units"] < 1.85 * 16 * 1280 * 512
