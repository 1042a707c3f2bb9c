"""--precision and --calibrate on CPUs. tests/heavy/test_quantised_accuracy.py has real models."""

import json

import hardtack as package
import numpy as np
import onnxruntime
import pytest

from tiny_models import save

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def in_floats(path, **inputs):
    return onnxruntime.InferenceSession(path).run(None, inputs)


def distance(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    """Its pictures have any height, and their channels are in unlike units."""
    units = np.array([1, 30, 1, 0.5], np.float32)[:, None, None]
    folder = tmp_path_factory.mktemp("network")
    text = """(float[1, 4, h, 6] x) => (float[1, 8, h, 16] y) {
        a = Conv <pads = [1, 1, 1, 1]> (x, filters)
        b = Relu(a)
        c = Conv <pads = [1, 1, 1, 1], group = 8> (b, depthwise)
        y = MatMul(c, dense)
    }"""
    weights = {"filters": normal(8, 4, 3, 3) / units, "depthwise": normal(8, 1, 3, 3)}
    path = save(folder / "net.onnx", text, dense=normal(6, 16), **weights)
    (folder / "samples").mkdir()
    for number in range(12):
        np.save(folder / "samples" / f"{number}.npy", normal(1, 4, 8 + number, 6) * units)
    np.save(folder / "samples" / "wild.npy", 1e4 * normal(1, 4, 8, 6))
    np.save(folder / "x.npy", normal(1, 4, 31, 6) * units)
    return path


@pytest.fixture(scope="module")
def built(hardtack, network):
    folder = network.parent
    flags = ["--precision", "int8", "--calibrate", folder / "samples", "--depfile", folder / "deps"]
    return hardtack("build", network, "-o", folder, "--json", *flags)


@pytest.mark.slow
def test_the_reported_error_is_the_real_one(hardtack, network, built):
    folder = network.parent
    hardtack("run", folder / "host", "-i", folder / "x.npy", "-o", folder / "y.npy")
    [expected] = in_floats(network, x=np.load(folder / "x.npy"))
    error = distance(np.load(folder / "y.npy"), expected)
    accuracy = json.loads(built.stdout)["models"][0]["accuracy"]
    assert 0.002 < error < 0.04
    assert accuracy["outputs"][0]["error"] == pytest.approx(error, rel=0.4)
    assert (accuracy["layers"], accuracy["kept"], accuracy["samples"]) == (3, [], 12)
    manifest = json.loads((folder / "host" / "manifest.json").read_text())
    assert manifest["models"][0]["accuracy"] == accuracy
    assert "wild.npy is left out" in built.stderr
    assert "samples/11.npy" in (folder / "deps").read_text()


@pytest.mark.slow
def test_a_record_stands_for_the_samples(hardtack, network, built, tmp_path):
    record = network.parent / "host" / "net.calibration.json"
    flags = ["--precision", "int8", "--calibrate", record, "--emit", "source", "-o", tmp_path]
    printed = hardtack("build", network, *flags, env={"HARDTACK_CACHE": tmp_path / "cache"}).stdout
    assert "the weights and activations of 3 of 3 layers" in printed
    first, second = (
        json.loads((folder / "host" / "manifest.json").read_text())["models"][0]
        for folder in (network.parent, tmp_path)
    )
    assert first["source_sha256"] == second["source_sha256"]
    assert (tmp_path / "host" / record.name).read_bytes() == record.read_bytes()

    other = save(tmp_path / "other.onnx", "(float[2] x) => (float[2] y) { y = Relu(x) }")
    assert "another model" in hardtack("build", other, *flags, status=2).stderr
    assert "--keep-float" in hardtack("build", network, *flags, "--keep-float=a", status=2).stderr
    for key, value, message in [
        ("hardtack_calibration", 2, "in format 2"),
        ("layers", [], "not the 0 that the record"),
        ("activations", [{}], "is damaged"),
    ]:
        changed = tmp_path / "changed.json"
        changed.write_text(json.dumps(json.loads(record.read_text()) | {key: value}))
        done = hardtack("build", network, "--precision=int8", "--calibrate", changed, status=2)
        assert message in done.stderr


@pytest.mark.slow
def test_verify_gives_the_distance_apart(hardtack, network, built):
    flags = ["--precision", "int8", "--calibrate", network.parent / "samples", "--json"]
    done = hardtack("verify", network, "-i", network.parent / "x.npy", *flags)
    [check] = json.loads(done.stdout)["checks"]
    assert check["outputs"][0]["relative_error"] < 1e-4
    assert check["reduced"]["distance_from_f32"][0]["relative_error"] > 1e-3


@pytest.mark.slow
def test_verify_tells_ties_from_faults(hardtack, tmp_path):
    """But for the rounding of floats, every value lies on a tie."""
    text = """(float[200] x) => (float[200] y) {
        bent = Tanh(x)
        bytes = QuantizeLinear(bent, scale, zero)
        y = DequantizeLinear(bytes, scale, zero)
    }"""
    model = save(tmp_path / "ties.onnx", text, scale=np.float32(0.001), zero=np.uint8(0))
    np.save(tmp_path / "x.npy", np.arctanh((np.arange(200) + 0.5) / 1000).astype(np.float32))
    arguments = ["verify", model, "-i", tmp_path / "x.npy", "--json"]
    [check] = json.loads(hardtack(*arguments).stdout)["checks"]
    assert check["ties"] > 0

    # To take x for tanh(x) is wrong by under three steps.
    faulty = tmp_path / "cc-without-tanh"
    faulty.write_text(
        '#!/bin/sh\n[ ! -f ties.c ] || sed -i "s/= ht_vtanh(/= (/" ties.c\nexec cc "$@" -O0\n'
    )
    faulty.chmod(0o755)
    [check] = json.loads(hardtack(*arguments, "--cc", faulty, status=1).stdout)["checks"]
    assert "before rounding" in check["outputs"][0]["difference"]


@pytest.mark.slow
def test_scores_survive_beside_boxes(hardtack, tmp_path):
    """The scores are small differences of large values, which 8 bits would lose."""
    text = """(float[batch, 16] x) => (float[batch, 6] y) {
        boxes = MatMul(x, for_boxes)
        scores = MatMul(x, for_scores)
        more = MatMul(x, for_more)
        y = Concat <axis = 1> (boxes, scores, more)
    }"""
    weights = {"for_boxes": 100 * normal(16, 4), "for_more": normal(16, 1)}
    for_scores = np.resize(np.float32([1, -1]), (16, 1))
    model = save(tmp_path / "head.onnx", text, for_scores=for_scores, **weights)
    np.save(tmp_path / "rows.npy", normal(32, 8).repeat(2, axis=1) + 0.003 * normal(32, 16))
    flags = ["--precision=int8", "--calibrate", tmp_path / "rows.npy", "--keep-float=*2"]
    done = hardtack("build", model, *flags, "--emit=source", "-o", tmp_path, "--json")
    accuracy = json.loads(done.stdout)["models"][0]["accuracy"]
    named, found = accuracy["kept"]
    assert named == {"name": "node2", "precision": "f32", "error_alone": None}
    assert found["name"] == "node1"
    assert accuracy["outputs"][0]["worst_channel"]["error"] < 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    ("precision", "most_error", "most_bytes"),
    [("f16", 0.001, 0.52), ("int8", 0.015, 0.29), ("int4", 0.14, 0.18)],
)
def test_weights_alone(hardtack, tmp_path, precision, most_error, most_bytes):
    text = """(int64[n] ids) => (float[n, 128] y) {
        rows = Gather(table, ids)
        y = MatMul(rows, dense)
    }"""
    model = save(tmp_path / "embed.onnx", text, table=normal(200, 128), dense=normal(128, 128))
    printed = hardtack("build", model, "--precision", precision, "-o", tmp_path).stdout
    assert "the weights of 2 of 2 layers" in printed
    assert "seeded inputs" in printed
    np.save(tmp_path / "ids.npy", np.arange(200))
    hardtack("run", tmp_path / "host", "-i", tmp_path / "ids.npy", "-o", tmp_path / "y.npy")
    [expected] = in_floats(model, ids=np.arange(200))
    assert most_error / 10 < distance(np.load(tmp_path / "y.npy"), expected) < most_error
    manifest = json.loads((tmp_path / "host" / "manifest.json").read_text())
    assert manifest["models"][0]["weights_bytes"] < most_bytes * 4 * 128 * (200 + 128)


@pytest.mark.slow
def test_rows_of_unlike_sizes_from_python(package_environment, tmp_path):
    text = "(float[1, n, 32] x) => (float[1, n, 32] y) { y = MatMul(x, dense) }"
    path = save(tmp_path / "rows.onnx", text, dense=normal(32, 32))
    sizes = np.float32([100] + 19 * [1])[:, None]
    samples = [{"x": (sizes * normal(1, 20, 32))[:, : 20 - number]} for number in range(4)]
    model = package.compile(path, precision="int8", calibrate=samples)
    x = sizes * normal(1, 20, 32)
    [expected] = in_floats(path, x=x)
    assert 0.002 < distance(model(x=x)["y"][:, 1:], expected[:, 1:]) < 0.02


@pytest.mark.parametrize(
    ("sample", "message"),
    [
        (None, "there are no samples in"),
        (np.ones((1, 5, 8, 6), np.float32), "but the data has shape"),
        (np.full((1, 4, 8, 6), np.nan, np.float32), 'has NaN in "x"'),
        (np.zeros((3, 4, 8, 6), np.float32), "all zeros"),
    ],
)
def test_bad_samples(hardtack, network, tmp_path, sample, message):
    if sample is not None:
        np.save(tmp_path / "sample.npy", sample)
    done = hardtack("build", network, "--precision=int8", "--calibrate", tmp_path, status=2)
    assert message in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--calibrate samples", "add --precision int8"),
        ("--precision int8 --calibrate samples -t solana", "solana needs no samples"),
        ("--precision int8 --calibrate nowhere", "nowhere"),
        ("--precision int8 --keep-float node1x", "the layers are: node0, node2, node3"),
    ],
)
def test_bad_flags(hardtack, network, flags, message):
    done = hardtack("build", network, *flags.split(), cwd=network.parent, status=2)
    assert message in done.stderr
