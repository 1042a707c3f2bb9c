"""Models in integers, in the VM, against ONNX Runtime; and what the two generators may cost."""

import json

import numpy as np
import onnx
import pytest
from hardtack import DataError, solana

import solana_models
from cases import trees
from cases.case import Case, onnx_runtime
from cases.classical import importing_ml
from cases.expressions import floats, given, integers, op, weights

pytestmark = pytest.mark.slow


@pytest.fixture
def on_chain(hardtack, tmp_path):
    def build(path, *options):
        hardtack("build", path, "-t", "solana", "-o", tmp_path / "dist", *options)
        return solana.Model(tmp_path / "dist" / "solana")

    return build


@pytest.fixture
def results(on_chain, tmp_path):
    """Gives each output of a case as the VM has it, and as ONNX Runtime has."""

    def run(case, *options):
        model, [inputs] = case.build()
        onnx.save(model, tmp_path / "model.onnx")
        found = on_chain(tmp_path / "model.onnx", *options)(inputs)
        return list(zip(found.values(), onnx_runtime(model, inputs), strict=True))

    return run


def error(found, expected):
    """The largest, as a share of the range of the output."""
    assert found.shape == expected.shape
    return np.abs(found - expected).max() / np.ptp(expected)


def generator_error(model, path, shape, seeds):
    inputs = [{"z": solana_models.latent(shape, seed)} for seed in range(seeds)]
    reference = onnx.load(path)
    return max(error(model(z)["image"], onnx_runtime(reference, z)[0]) for z in inputs)


def bound_of(folder):
    """The compute units that the build promises for every input."""
    [idl] = folder.glob("*.idl.json")
    [transaction] = json.loads(idl.read_text())["hardtack"]["transactions"]
    return transaction["compute_units"]


def test_the_dcgan_is_small_and_cheap(on_chain, tmp_path):
    path = solana_models.dcgan(tmp_path)
    model = on_chain(path)
    assert generator_error(model, path, solana_models.DCGAN_INPUT, 5) < 0.005
    assert model.last_run.transactions == 1
    assert model.last_run.compute_units <= bound_of(tmp_path / "dist/solana") < 100_000
    assert (tmp_path / "dist/solana/dcgan.so").stat().st_size < 32_000


def test_the_dense_generator_takes_one_transaction(on_chain, tmp_path):
    path = solana_models.dense_generator(tmp_path)
    model = on_chain(path)
    assert generator_error(model, path, solana_models.DENSE_INPUT, 5) < 0.02
    assert model.last_run.transactions == 1
    assert model.last_run.compute_units <= bound_of(tmp_path / "dist/solana") <= 650_000


def dense(x, depth, width):
    size = (3 / depth) ** 0.5
    return op.Add(op.MatMul(x, weights(depth, width, low=-size, high=size)), weights(width))


def layer_norm(x, width):
    return op.LayerNormalization(x, weights(width, low=0.5, high=1.5), weights(width))


def mlp():
    hidden = op.Relu(dense(floats(3, 20), 20, 32))
    return op.Softmax(dense(op.HardSwish(dense(hidden, 32, 24)), 24, 10))


def cnn():
    x = op.Div(op.Cast(integers(2, 3, 12, 12, low=0, high=255, dtype=np.uint8), to=1), 255.0)
    x = op.Relu(op.Conv(x, weights(8, 3, 3, 3), weights(8), pads=[1, 1, 1, 1]))
    x = op.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2])
    x = op.Clip(op.Conv(x, weights(8, 1, 3, 3), group=8, pads=[1, 1, 1, 1]), 0.0, 6.0)
    x = op.AveragePool(op.Conv(x, weights(6, 8, 1, 1)), kernel_shape=[3, 3], strides=[3, 3])
    return dense(op.Flatten(x), 24, 5)


def lstm():
    gates = 4 * 16
    return op.LSTM(
        floats(8, 1, 6),
        weights(1, gates, 6),
        weights(1, gates, 16, low=-0.4, high=0.4),
        weights(1, 2 * gates),
        hidden_size=16,
    )


def transformer_block():
    tokens, width, heads = 6, 32, 2
    x = floats(1, tokens, width)
    normal = layer_norm(x, width)

    def split(order):
        parts = op.Reshape(dense(normal, width, width), [1, tokens, heads, -1])
        return op.Transpose(parts, perm=order)

    scores = op.Mul(op.MatMul(split([0, 2, 1, 3]), split([0, 2, 3, 1])), 0.25)
    causal = np.triu(np.full((tokens, tokens), -np.inf, np.float32), 1)
    mixed = op.MatMul(op.Softmax(op.Add(scores, causal)), split([0, 2, 1, 3]))
    joined = op.Reshape(op.Transpose(mixed, perm=[0, 2, 1, 3]), [1, tokens, width])
    x = op.Add(x, dense(joined, width, width))
    hidden = op.Gelu(dense(layer_norm(x, width), width, 2 * width))
    return op.Add(x, dense(hidden, 2 * width, width))


@pytest.mark.parametrize(
    ("network", "precision", "tolerance"),
    [
        (mlp, "int8", 0.03),
        (mlp, "int16", 0.0002),
        (cnn, "int12", 0.002),
        (lstm, "int12", 0.002),
        (transformer_block, "int12", 0.002),
    ],
)
def test_networks(results, network, precision, tolerance):
    [pair] = results(Case(network.__name__, [network()]), "--precision", precision)
    assert 0 < error(*pair) < tolerance


def test_trees_take_the_branches_that_floats_do(results):
    edges = np.concatenate([trees.THRESHOLDS, np.nextafter(trees.THRESHOLDS, np.float32(9))])
    rows = np.random.default_rng(0).choice([*edges, np.nan], (40, trees.FEATURES))
    scores = trees.regressor(given(rows, np.float32), 6, 10, trees.first, 1)
    [pair] = results(Case("trees", [scores], edit=importing_ml(3)))
    np.testing.assert_allclose(*pair, atol=1e-6)


def test_a_reduction_may_be_longer_than_a_transaction(results):
    x = floats(1, 2, 157, 163)
    pooled = op.ReduceSum(op.Conv(x, weights(3, 2, 1, 1), weights(3)), [2, 3])
    features, total = results(Case("long", [pooled, op.ReduceSum(op.Abs(x))]))
    assert error(*features) < 0.002
    np.testing.assert_allclose(*total, rtol=1e-4)


def test_nan_is_refused(on_chain, tmp_path):
    model, _ = Case("nan", [dense(floats(1, 2), 2, 3)]).build()
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(DataError, match="a value is NaN"):
        on_chain(tmp_path / "model.onnx")(np.float32([[1, np.nan]]))
