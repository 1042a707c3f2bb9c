"""--chain, which joins models end to end."""

import hashlib
import json

import numpy as np
import onnx
import pytest

import solana_models
from cases.case import onnx_runtime
from tiny_models import layer, layer_of, save


@pytest.fixture
def evaluate(hardtack, tmp_path):
    def run(*arguments, **inputs):
        np.savez(tmp_path / "in.npz", **inputs)
        files = ["-i", tmp_path / "in.npz", "-o", tmp_path / "out.npz"]
        hardtack("run", *arguments, "--chain", "--evaluator", *files)
        return dict(np.load(tmp_path / "out.npz"))

    return run


def split_in_two(folder):
    text = "(float[n] x) => (float[n] a, float[n] b) { a = Neg(x)  b = Mul(x, x) }"
    return save(folder / "split.onnx", text)


def subtract(folder, left, right):
    text = f"(float[m] {left}, float[m] {right}) => (float[m] y) {{ y = Sub({left}, {right}) }}"
    return save(folder / "subtract.onnx", text)


def negate(folder, port, name="negate"):
    return save(folder / f"{name}.onnx", f"({port} x) => ({port} y) {{ y = Neg(x) }}")


X = np.float32([1, 2, 3])


def test_the_pieces_of_the_dcgan_are_optimised_as_the_whole_is(hardtack, evaluate, tmp_path):
    whole = solana_models.dcgan(tmp_path)
    pieces = solana_models.dcgan_pieces(tmp_path)
    z = solana_models.latent(solana_models.DCGAN_INPUT)
    [expected] = onnx_runtime(onnx.load(whole), {"z": z})
    np.testing.assert_allclose(evaluate(*pieces, **{"0": z})["1"], expected, atol=1e-5)

    def figures(*models):
        report = json.loads(hardtack("inspect", *models, "--json").stdout)
        steps = [(step["kind"], step["operations"]) for step in report["steps"]]
        return steps, report["weights_bytes"], report["workspace_bytes"]

    assert figures(*pieces, "--chain") == figures(whole)


@pytest.mark.slow
def test_on_solana_the_pieces_cost_what_the_whole_does(hardtack, tmp_path):
    def figures(*models):
        hardtack("build", *models, "-t", "solana", cwd=tmp_path)
        [model] = json.loads((tmp_path / "dist/solana/manifest.json").read_text())["models"]
        return model["solana"]

    whole = figures(solana_models.dcgan(tmp_path))
    assert figures(*solana_models.dcgan_pieces(tmp_path), "--chain") == whole


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [(("b", "a"), X * X + X), (("b", "c"), -X - X * X)],
    ids=["by name", "by position"],
)
def test_joints(evaluate, tmp_path, inputs, expected):
    found = evaluate(split_in_two(tmp_path), subtract(tmp_path, *inputs), x=X)
    np.testing.assert_array_equal(found["y"], expected)


def test_to_reaches_into_any_piece(evaluate, tmp_path):
    pieces = [layer(tmp_path), negate(tmp_path, "float[rows, 3]")]
    x = np.float32([[1, -2, 3, -4]])
    found = evaluate(*pieces, "--to", "y,0:y,0:product", x=x)
    assert list(found) == ["y", "0:y", "0:product"]
    np.testing.assert_allclose(found["y"], -layer_of(x))
    np.testing.assert_allclose(found["0:y"], layer_of(x))
    assert found["0:product"].min() < 0


def test_state_goes_from_the_last_piece_to_the_first(evaluate, tmp_path):
    pieces = [subtract(tmp_path, "x", "h"), negate(tmp_path, "float[1]")]
    found = evaluate(*pieces, "--dim", "m=1", "--state", "y=h", x=X.reshape(3, 1))
    np.testing.assert_array_equal(found["y"].ravel()[-1], -X.sum())


def test_a_dynamic_size_is_checked_against_a_fixed_one(hardtack, evaluate, tmp_path):
    pieces = [negate(tmp_path, "float[n]", "first"), negate(tmp_path, "float[3]")]
    np.testing.assert_array_equal(evaluate(*pieces, x=X)["y"], X)
    np.save(tmp_path / "two.npy", X[:2])
    done = hardtack("run", *pieces, "--chain", "--evaluator", "-i", tmp_path / "two.npy", status=2)
    assert "'y' does not fit 'x'" in done.stderr


@pytest.mark.parametrize("port", ["float[n, 4]", "float[n]", "int32[n, 3]"])
def test_another_type_is_refused(hardtack, tmp_path, port):
    error = hardtack("inspect", layer(tmp_path), negate(tmp_path, port), "--chain", status=2).stderr
    assert all(word in error for word in ("cannot feed 'y'", "layer.onnx", "negate.onnx"))


def test_other_refusals(hardtack, tmp_path):
    first, second = split_in_two(tmp_path), negate(tmp_path, "float[n]")

    def refusal(*arguments):
        return hardtack(*arguments, status=2, cwd=tmp_path).stderr

    assert "joined by position" in refusal("build", first, second, "--chain")
    assert "--chain joins" in refusal("verify", second, first)
    assert "later piece" in refusal("build", second, f"b={first}", "--chain")
    assert "cannot go with --chain" in refusal(
        "build", second, first, "--chain", "--emit", "onnxruntime"
    )


def test_every_piece_is_in_the_cache_key_the_manifest_and_the_depfile(hardtack, tmp_path):
    pieces = [negate(tmp_path, "float[2]", f"net-{n}") for n in range(2)]

    def build():
        flags = ["--chain", "--emit", "source", "--depfile", "deps", "--json"]
        [model] = json.loads(hardtack("build", *pieces, *flags, cwd=tmp_path).stdout)["models"]
        return model["name"], model["from_cache"]

    assert [build(), build()] == [("net", False), ("net", True)]
    save(pieces[1], "(float[2] x) => (float[2] y) { y = Abs(x) }")
    assert build() == ("net", False)

    [model] = json.loads((tmp_path / "dist/host/manifest.json").read_text())["models"]
    hashes = "".join(hashlib.sha256(piece.read_bytes()).hexdigest() + "\n" for piece in pieces)
    assert model["model_sha256"] == hashlib.sha256(hashes.encode()).hexdigest()
    assert model["options"]["chain"] == ["net-1.onnx"]
    assert all(str(piece) in (tmp_path / "deps").read_text() for piece in pieces)


@pytest.mark.usefixtures("package_environment")
def test_python_compiles_a_chain_for_any_size(tmp_path):
    import hardtack

    twice = save(tmp_path / "twice.onnx", "(float[n] x) => (float[m] y) {y = Concat<axis=0>(x, x)}")
    pieces = [twice, split_in_two(tmp_path), onnx.load(subtract(tmp_path, "b", "a"))]
    model = hardtack.compile(pieces, chain=True)
    for x in (X, X[:1]):
        np.testing.assert_array_equal(model(x=x)["y"], np.tile(x * x + x, 2))
    with pytest.raises(hardtack.UsageError, match="chain=True"):
        hardtack.compile(pieces)
