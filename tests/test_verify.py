"""`hardtack verify`: that it passes what is right, and above all that it fails what is wrong."""

import json

import numpy as np
import onnx
import pytest

import tiny_models

X = np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def verify(hardtack):
    def run(*arguments, status=0):
        report = json.loads(hardtack("verify", *arguments, "--json", status=status).stdout)
        assert report["passed"] == (status == 0)
        return report["checks"]

    return run


@pytest.fixture
def compare(verify, tmp_path):
    """Judges a float output `c` and an integer output `d`, each given as (actual, expected)."""

    def run(*options, c=([[1, 2]], [[1, 2]]), d=([1, 2], [1, 2]), status):
        np.savez("in.npz", a=np.array(c[0], np.float32), b=np.array(d[0], np.int64))
        np.savez("expected.npz", c=np.array(c[1], np.float32), d=np.array(d[1], np.int64))
        model = tiny_models.pair(tmp_path)
        (check,) = verify(
            model, "-i", "in.npz", "--expect", "expected.npz", *options, status=status
        )
        return {output["name"]: output for output in check["outputs"]}

    return run


def shapes(check):
    return [tensor["shape"] for tensor in check["inputs"]]


def test_smallest_and_typical_sizes(verify, tmp_path):
    checks = verify(tiny_models.layer(tmp_path), "--dim", "batch=2:7:9")
    assert [shapes(check) for check in checks] == [[[2, 4]], [[7, 4]]]


@pytest.mark.parametrize(
    ("options", "sizes"), [("", [1, 3]), ("--dim batch=1:1:2", [1, 2]), ("--dim batch=1", [1])]
)
def test_a_dynamic_batch_is_tried_above_one(verify, tmp_path, options, sizes):
    checks = verify(tiny_models.layer(tmp_path), *options.split())
    assert [shapes(check) for check in checks] == [[[size, 4]] for size in sizes]


def test_odd_sizes_differ_and_respect_guards(verify, tmp_path):
    text = """(float[batch, n] x, float[m] single) => (float[batch, n] y) {
        scalar = Squeeze(single, axis)
        y = Mul(x, scalar)
    }"""
    model = tiny_models.save(tmp_path / "odd.onnx", text, axis=np.array([0], np.int64))
    assert shapes(verify(model, "--dim", "m=1:1:9")[-1]) == [[3, 5], [1]]


def test_sizes_respect_labels_and_guards(verify, tmp_path):
    text = """(float[1, 1, n] x, float[n] other) => (float[1, 1, m] y, float[n] z) {
        y = MaxPool<kernel_shape = [5]>(x)
        z = Neg(other)
    }"""
    checks = verify(tiny_models.save(tmp_path / "pool.onnx", text), "--dim", "n=1:20:30")
    assert [shapes(check) for check in checks] == [[[1, 1, 5], [5]], [[1, 1, 20], [20]]]


def test_seeded_indices_reach_the_whole_table(verify, tmp_path):
    text = """(int64[40] ids, int32[40] kinds) => (float[40] word, float[40] kind) {
        word = Gather(words, ids)
        kind = Gather(two_rows, kinds)
    }"""
    words = np.maximum(np.arange(100, dtype=np.float32), 50)  # Small indices give a constant.
    two_rows = np.array([1, 2], np.float32)
    model = tiny_models.save(tmp_path / "table.onnx", text, words=words, two_rows=two_rows)
    (check,) = verify(model)
    assert [output["warnings"] for output in check["outputs"]] == [[], []]


@pytest.mark.slow
def test_wrong_code_is_caught(hardtack, tmp_path):
    """A compiler that miscompiles on purpose: it links the model with other weights."""
    compiler = tmp_path / "bad-cc"
    compiler.write_text(
        """#!/bin/sh
for weights in $(find . -name '*.weights'); do
  tr '\\077' '\\100' < "$weights" > changed && mv -f changed "$weights"
done
exec cc "$@" -O0
"""
    )
    compiler.chmod(0o755)
    np.save("x.npy", X)
    model = tiny_models.layer(tmp_path)
    done = hardtack("verify", model, "-i", "x.npy", "--cc", compiler, status=1)
    assert "FAIL" in done.stdout and "reference evaluator" in done.stdout


def test_odd_names_and_types_survive_the_trip(verify, tmp_path):
    text = "(bfloat16[3] INPUT) => (bfloat16[3] OUTPUT) { OUTPUT = Identity(INPUT) }"
    model = tiny_models.save(tmp_path / "odd.onnx", text)
    model.write_bytes(
        model.read_bytes().replace(b"INPUT", b"../\xff=").replace(b"OUTPUT", b'*/\xfe\n"x')
    )
    (check,) = verify(model)
    assert [output["type"] for output in check["outputs"]] == ["bfloat16"]


def test_a_model_that_refuses_varied_data_gets_plainer_data(verify, tmp_path):
    text = """(float[30] x, int64[30] i) => (float[30] y, float[30] z) {
        y = Sqrt(x)
        doubled = Add(i, i)
        z = Gather(table, doubled)
    }"""
    table = np.arange(3, dtype=np.float32)
    (check,) = verify(tiny_models.save(tmp_path / "picky.onnx", text, table=table))
    assert [output["warnings"] for output in check["outputs"]] == [[], []]


def test_given_inputs(hardtack, tmp_path):
    np.save("x.npy", X)
    done = hardtack("verify", tiny_models.layer(tmp_path), "-i", "x.npy")
    assert "x [5, 4]" in done.stdout and "passed" in done.stdout


def test_onnx_test_data_folders(verify, tmp_path):
    for number, error in enumerate([0, 1]):
        folder = tmp_path / "data" / f"test_data_set_{number}"
        folder.mkdir(parents=True)
        onnx.save_tensor(onnx.numpy_helper.from_array(X), folder / "input_0.pb")
        y = tiny_models.layer_of(X) + error
        onnx.save_tensor(onnx.numpy_helper.from_array(y), folder / "output_0.pb")
    model = tiny_models.layer(tmp_path)
    verify(model, "--expect", "data/test_data_set_0")
    checks = verify(model, "--expect", "data", status=1)
    assert [check["passed"] for check in checks] == [True, False]


@pytest.mark.parametrize(("file", "error"), [("expected.npz", 0), ("outputs.npz", 1)])
def test_a_folder_of_archives(verify, tmp_path, file, error):
    np.savez("inputs.npz", x=X)
    np.savez(file, y=tiny_models.layer_of(X) + error)
    verify(tiny_models.layer(tmp_path), "--expect", ".", status=error)


def test_expected_npy_in_double_precision(verify, tmp_path):
    np.save("x.npy", X)
    np.save("y.npy", tiny_models.layer_of(X.astype(np.float64)))
    verify(tiny_models.layer(tmp_path), "-i", "x.npy", "--expect", "y.npy")


def test_bad_expectations_are_usage_errors(hardtack, tmp_path):
    model = tiny_models.layer(tmp_path)
    np.save("x.npy", X)
    np.savez("wrong.npz", z=X)
    np.savez("empty.npz")
    (tmp_path / "empty").mkdir()
    for arguments, cause in [
        ("-i x.npy --expect wrong.npz", 'no output named "z"'),
        ("-i x.npy --expect empty.npz", "holds no output"),
        ("--expect empty", "holds no expected outputs"),
        ("--expect x.npy", 'missing input "x"'),
        ("--rtol -1", "--rtol takes a number"),
    ]:
        assert cause in hardtack("verify", model, *arguments.split(), status=2).stderr


def test_an_output_with_no_expectation_is_reported(hardtack, tmp_path):
    np.savez("in.npz", a=X, b=[1, 2])
    np.savez("expected.npz", c=X)
    done = hardtack(
        "verify", tiny_models.pair(tmp_path), "-i", "in.npz", "--expect", "expected.npz"
    )
    assert 'warning: output "d": nothing is expected' in done.stdout


def test_tolerance_is_relative_to_the_largest_value(compare):
    compare(c=([[100, 0.009]], [[100, 0]]), status=0)
    output = compare(c=([[100, 0.011]], [[100, 0]]), status=1)["c"]
    assert output["relative_error"] == pytest.approx(1.1e-4)
    assert "at [0, 1] it is 0.011" in output["difference"]


@pytest.mark.parametrize(
    ("options", "status"),
    [("--rtol 1e-3", 1), ("--rtol 0.01", 0), ("--atol 0.004", 1), ("--rtol 3e-3 --atol 3e-3", 0)],
)
def test_rtol_and_atol_go_element_by_element(compare, options, status):
    compare(*options.split(), c=([[100, 1.005]], [[100, 1]]), status=status)


@pytest.mark.parametrize(("type_name", "step"), [("float16", 2**-10), ("bfloat16", 2**-7)])
def test_16_bit_floats_may_be_one_rounding_step_off(verify, tmp_path, type_name, step):
    text = f"({type_name}[2] x) => ({type_name}[2] y) {{ y = Identity(x) }}"
    arguments = [tiny_models.save(tmp_path / "half.onnx", text), "-i", "x.npy", "--expect", "y.npy"]
    x = np.array([3, 1], np.float32)
    np.save("x.npy", x)
    np.save("y.npy", x * [1, 1 + 2 * step])  # One step of 3 is two steps of 1.
    verify(*arguments, status=1)
    np.save("y.npy", x + np.array([2 * step, step]))
    verify(*arguments)
    verify(*arguments, "--rtol", "1e-4", status=1)


def test_integers_are_exact(compare):
    outputs = compare("--rtol", "1", "--atol", "5", d=([2**60 + 1, 1], [2**60, 1]), status=1)
    assert outputs["c"]["passed"] and outputs["d"]["mismatches"] == 1


@pytest.mark.parametrize(
    ("actual", "expected", "status"),
    [
        ([np.nan, np.inf, -np.inf, 1], [np.nan, np.inf, -np.inf, 1], 0),
        ([np.nan, 1], [0, 1], 1),
        ([0, 1], [np.nan, 1], 1),
        ([np.inf, 1], [-np.inf, 1], 1),
        ([np.inf, 2], [np.inf, 1], 1),
    ],
)
def test_special_values(compare, actual, expected, status):
    compare(c=([actual], [expected]), status=status)


def test_a_different_shape_is_a_difference(compare):
    assert "[2, 1]" in compare(c=([[1, 2]], [[1], [2]]), status=1)["c"]["difference"]


def test_worst_channel_shows_scores_beside_boxes(compare):
    expected = np.tile([640, 480, 0.1], (8, 1))
    output = compare(c=(expected - [0, 0, 0.05], expected), status=0)["c"]
    assert output["worst_channel"]["index"] == 2
    assert output["worst_channel"]["relative_error"] == pytest.approx(0.5)
    assert "channel 2" in output["warnings"][0]


def test_empty_and_constant_outputs_get_warnings(compare):
    outputs = compare(c=([[3, 3]], [[3, 3]]), d=([], []), status=0)
    assert "constant" in outputs["c"]["warnings"][0]
    assert "empty" in outputs["d"]["warnings"][0]


@pytest.mark.slow
def test_the_first_node_that_differs_is_named(hardtack, verify, tmp_path):
    text = """(float[5, 4] x) => (float[5, 3] y) {
        product = MatMul(x, weights)
        small = Sigmoid(product)
        bent = Tanh(small)
        sum = Add(bent, product)
        y = Softmax(sum)
    }"""
    model = tiny_models.save(tmp_path / "deep.onnx", text, weights=tiny_models.WEIGHTS)
    compiler = tmp_path / "cc-without-tanh"
    compiler.write_text(
        '#!/bin/sh\n[ ! -f deep.c ] || sed -i "s/= ht_vtanh(/= (/" deep.c\nexec cc "$@" -O0\n'
    )
    compiler.chmod(0o755)
    np.save("x.npy", X)
    faulty = (model, "-i", "x.npy", "--cc", compiler)

    first = verify(*faulty, status=1)[0]["first_difference"]
    assert (first["node"], first["op_type"], first["tensor"]["name"]) == ("node2", "Tanh", "bent")
    small = 1 / (1 + np.exp(-X @ tiny_models.WEIGHTS))
    assert first["tensor"]["max_error"] == pytest.approx(np.max(small - np.tanh(small)), rel=1e-4)
    assert not first["only_when_fused"] and not first["unfinished"]

    np.save("y.npy", np.zeros((5, 3), np.float32))
    said = hardtack("verify", *faulty, "--expect", "y.npy", status=1).stdout
    assert 'first differs from the evaluator at node "node2" (Tanh)' in said
    said = hardtack("verify", model, "-i", "x.npy", "--expect", "y.npy", status=1).stdout
    assert "both differ from what you expected" in said
