"""Paddle models as docs/paddle.md describes them: their paths, the options, and bad files."""

import hashlib
import json
import random
import re
from pathlib import Path

import numpy as np
import pytest

from conftest import ROOT
from paddle_files import FORMATS, Model, Operand, layer, layer_of, record, seeded

X = seeded(2, 4)


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


@pytest.fixture(params=FORMATS)
def form(request):
    return request.param


@pytest.fixture
def evaluate(hardtack):
    def run(*arguments):
        hardtack("run", *arguments, "--evaluator", "-o", "out.npz")
        return dict(np.load("out.npz"))

    return run


@pytest.fixture
def inspect(hardtack):
    return lambda *arguments: json.loads(hardtack("inspect", *arguments, "--json").stdout)


@pytest.fixture
def refusal(hardtack):
    return lambda *arguments: hardtack("inspect", *arguments, status=2).stderr


def close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def shapes(ports):
    return {port["name"]: port["shape"] for port in ports}


def test_a_folder_a_prefix_or_either_file(inspect, evaluate, form):
    graph = layer(form, "ocr-v2.0/inference")
    Path("ocr-v2.0/config.json").write_text("{}")
    digest = hashlib.sha256(graph.read_bytes() + graph.with_suffix(".pdiparams").read_bytes())
    for path in (
        "ocr-v2.0",
        "ocr-v2.0/",
        graph.with_suffix(""),
        graph,
        "ocr-v2.0/inference.pdiparams",
    ):
        report = inspect(path)
        assert (report["name"], report["sha256"]) == ("ocr_v2_0", digest.hexdigest())
    close(evaluate("ocr-v2.0", "-i", "x.npy")["y"], layer_of(X))


def test_a_prefix_of_its_own_is_the_name(inspect, refusal, form):
    layer(form, "models/det.v4")
    assert inspect("models")["name"] == inspect("models/det.v4")["name"] == "det_v4"
    layer(form, "models/rec")
    assert "holds several Paddle models: det.v4, rec" in refusal("models")


def test_the_newer_format_wins_but_not_another_tools_json(inspect):
    layer("pdmodel", "net/model", shape=(2, 4))
    layer("json", "net/model", shape=(3, 4))
    assert shapes(inspect("net")["inputs"]) == {"x": [3, 4]}
    Path("net/model.json").write_text('{"labels": []}')
    assert shapes(inspect("net")["inputs"]) == {"x": [2, 4]}


def test_the_files_of_paddle_1(evaluate):
    layer("pdmodel", "old/model").rename("old/__model__")
    weights = Path("old/model.pdiparams").rename("old/__params__")
    close(evaluate("old", "-i", "x.npy")["y"], layer_of(X))
    weights.unlink()
    Path("old/w_2").write_bytes(record(seeded(4, 3)))
    Path("old/w_10").write_bytes(record(seeded(3) + 1))
    close(evaluate("old/__model__", "-i", "x.npy")["y"], layer_of(X, 1))


def test_a_parameter_names_no_file_in_another_folder(refusal):
    m = Model("pdmodel")
    m.save("old/model", m.op("relu", m.parameter(X, "../w"))).rename("old/__model__")
    Path("w").write_bytes(record(X))
    assert "the parameter '../w' cannot be the name of a file" in refusal("old")


def test_the_cache_and_the_depfile_follow_both_files(hardtack, inspect, form):
    def is_cached():
        flags = ["--emit=source", "-o", "net", "--depfile", "net.d", "--json"]
        return '"from_cache": true' in hardtack("build", "net", *flags).stdout

    graph = layer(form, "net/inference")
    is_cached()
    assert is_cached()
    layer(form, "net/inference", bias=1)
    assert not is_cached()
    read = Path("net.d").read_text().split(":")[1].replace("\\", "").split()
    assert {Path(file).name for file in read} == {graph.name, "inference.pdiparams"}
    assert inspect("net")["name"] == "net"  # It is still a model, with a build inside.


@pytest.mark.slow
def test_verify_compiles_it(hardtack):
    hardtack("verify", layer("pdmodel", "net"))


def test_dynamic_axes_have_labels(inspect, form):
    m = Model(form)
    declared = {"ids": [-1, -1], "a": [-1, 3, -1, -1], "b": [1, -1, -1, 3]}
    graph = m.save("net", *(m.op("relu", m.input(*each)) for each in declared.items()))
    assert shapes(inspect(graph)["inputs"]) == {
        "ids": ["batch", "ids_1"],
        "a": ["batch", 3, "height", "width"],
        "b": [1, "b_height", "b_width", 3],
    }
    fixed = inspect(graph, "--dim=batch=2", "--dim=width=7", "--dim=ids_1=5")
    assert [port["shape"] for port in fixed["outputs"][:2]] == [[2, 5], [2, 3, "height", 7]]


def test_shape_overrules_a_recorded_size(hardtack, evaluate, refusal, form):
    graph = layer(form, "net", shape=(1, 4))
    hardtack("run", graph, "--evaluator", "-i", "x.npy", status=2)
    for shape in ("x=2x4", "x=1:8x4"):
        close(evaluate(graph, "--shape", shape, "-i", "x.npy")["y"], layer_of(X))
    assert "cannot multiply" in refusal(graph, "--shape=x=1x5")
    assert "--shape gives 'x' 3 axes" in refusal(graph, "--shape=x=1x1x4")


def test_cuts(evaluate, inspect, refusal, form):
    graph = layer(form, "net")
    middle = "xw" if form == "pdmodel" else "matmul.4"
    product = evaluate(graph, "--to", middle, "-i", "x.npy")[middle]
    close(product, X @ seeded(4, 3))
    np.save("product.npy", product)
    close(evaluate(graph, "--from", middle, "-i", "product.npy")["y"], layer_of(X))
    assert shapes(inspect(graph, "--from", middle)["inputs"]) == {middle: ["batch", 3]}
    assert f"'{middle}'" in refusal(graph, "--to", middle[1:]).split("hint:")[1]
    assert "no output depends on it" in refusal(graph, "--from", "w_10", "--to", middle)


def test_fix_settles_an_axis(evaluate, refusal, form):
    m = Model(form)
    x = m.input("x", [-1, 4])
    y = m.op("concat", {"X": [x, x], "AxisTensor": m.input("axis", [1], "int32")}, out="y")
    assert "'AxisTensor' must be a constant" in refusal(m.save("net", y))
    close(evaluate("net", "--fix", "axis=1", "-i", "x.npy")["y"], np.hstack([X, X]))


def test_state(evaluate, form):
    m = Model(form)
    total = m.op("elementwise_add|add", {"X": m.input("x", [1, 4]), "Y": m.input("sum", [1, 4])})
    graph = m.save("net", m.op("assign", total, out="y"), total)
    np.save("steps.npy", X[:, None])
    outputs = evaluate(graph, "--state", f"{total}=sum", "-i", "steps.npy")
    close(outputs["y"].reshape(2, 4), X.cumsum(0))


def test_pixels(evaluate, form):
    m = Model(form)
    graph = m.save("net", m.op("relu", m.input("x", [-1, 3, -1, -1]), out="y"))
    frame = np.arange(24, dtype=np.uint8).reshape(1, 2, 4, 3)
    np.save("frame.npy", frame)
    outputs = evaluate(graph, "--pixels=x=u8:nhwc:bgr", "--mean=5", "-i", "frame.npy")
    close(outputs["y"], np.maximum(frame[..., ::-1].transpose(0, 3, 1, 2) - 5.0, 0))


def test_options_for_onnx_alone_are_refused(hardtack, refusal):
    graph = layer("json", "net")
    assert "this is a Paddle model" in refusal(graph, "--op", "Relu=body.onnx")
    assert "needs an ONNX file" in hardtack("build", graph, "--emit=onnxruntime", status=2).stderr


def test_a_variable_may_be_written_again(evaluate):
    m = Model("pdmodel")
    first = m.op("scale", m.input("x", [-1, 4]), {"scale": 2.0}, out="v")
    kept = m.op("relu", first, out="kept")
    graph = m.save("net", m.op("scale", first, {"bias": 1.0}, out="v"), kept)
    outputs = evaluate(graph, "-i", "x.npy")
    close(outputs["v"], 2 * X + 1)
    close(outputs["kept"], np.maximum(2 * X, 0))


def test_a_batch_norm_may_be_used_twice(evaluate):
    m = Model("pdmodel")
    mean, variance = m.parameter(seeded(4)), m.parameter(np.ones(4, np.float32))
    inputs = {"X": m.input("x", [-1, 4]), "Mean": mean, "Variance": variance}
    settings = {"is_test": True, "epsilon": 0.0}
    m.op("batch_norm", inputs, settings, slot="MeanOut", out=mean)
    y = m.op("batch_norm", inputs, settings, slot="Y", out="y")
    close(evaluate(m.save("net", y), "-i", "x.npy")["y"], X - seeded(4))


def test_an_operator_may_work_in_place(evaluate):
    m = Model("json")
    doubled = m.op("scale", m.input("x", [-1, 4]), {"scale": Operand(2.0)}, out="y")
    m.op("relu_", doubled)
    close(evaluate(m.save("net", doubled), "-i", "x.npy")["y"], np.maximum(2 * X, 0))


def test_halves_stay_halves(evaluate, form):
    m = Model(form)
    halves = X.astype(np.float16)
    inputs = {"X": m.input("x", [2, 4], "float16"), "Y": m.parameter(halves)}
    y = m.op("elementwise_mul|multiply", inputs, out="y", recorded=("float16", [2, 4]))
    np.save("x.npy", halves)
    outputs = evaluate(m.save("net", y), "-i", "x.npy")
    np.testing.assert_array_equal(outputs["y"], halves * halves, strict=True)


def test_unsupported_operators_are_listed_at_once(refusal, form):
    m = Model(form)
    x = m.input("x", [-1, 4])
    m.op("leads_nowhere", x)
    graph = m.save("net", m.op("spin", m.op("fold_up", m.op("spin", x))))
    assert "unsupported operators: fold_up (1 node), spin (2 nodes)\n" in refusal(graph)


def test_the_manual_lists_operators_that_exist(refusal):
    table = (ROOT / "docs/paddle.md").read_text().split("| Family |")[1].split("\n\n")[0]
    listed = set(re.findall(r"`(\w+)`", table))
    missing = listed.copy()
    for form in FORMATS:
        m = Model(form)
        x = m.input("x", [4])
        graph = m.save("net", *(m.op(kind, x) for kind in sorted(listed)))
        missing &= set(re.findall(r"(\w+) \(1 node\)", refusal(graph)))
    assert "conv2d" in listed
    assert not missing


def test_what_no_operator_asks_for_is_refused(refusal, form):
    m = Model(form)
    x = m.input("x", [-1, 4])
    graph = m.save("net", m.op("relu", {"X": x, "ResidualData": x}))
    assert f"the input '{m.spelled('ResidualData|1')}' is not supported" in refusal(graph)
    m = Model(form)
    graph = m.save("net", m.op("relu", m.input("x", [4], "complex64")))
    assert "the input 'x' is not a tensor of a supported type" in refusal(graph)


def test_an_output_of_training_is_refused(refusal):
    m = Model("pdmodel")
    mask = m.op("dropout", m.input("x", [4]), {"is_test": True}, slot="Mask")
    assert "its output 'Mask' is not supported" in refusal(m.save("net", mask))


WEIGHTS = record(seeded(3)) + record(seeded(4, 3))
BAD_WEIGHTS = {
    "parameter 'w_10': the file ends too soon": b"",
    "parameter 'w_2': the file ends too soon": WEIGHTS[:-1],
    "4 bytes follow the last parameter": WEIGHTS + bytes(4),
    "it is float32 [4, 3], but the graph has float32 [3]": record(seeded(4, 3)) + record(seeded(3)),
    "it is int32 [3], but": record(np.zeros(3, np.int32)) + record(seeded(4, 3)),
    "it is float32 [1099511627776], but": record(seeded(3), [2**40]),
    "its shape is not valid": record(seeded(3), [-3]),
    "no tensor begins where it should": b"PK" + WEIGHTS,
    "the file ends too soon": bytes(4) + b"\xff" * 100,
    "it is a Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("said", BAD_WEIGHTS)
def test_bad_weights(refusal, said):
    layer("json", "net")
    Path("net.pdiparams").write_bytes(BAD_WEIGHTS[said])
    error = refusal("net")
    assert "net.pdiparams does not hold this model's weights" in error
    assert said in error


def test_a_huge_parameter_is_not_allocated(refusal, form):
    m = Model(form)
    w = m.parameter(seeded(3))
    m.types[w] = ("float32", [2**31, 2**31])
    m.save("net", m.op("relu", w))
    Path("net.pdiparams").write_bytes(record(seeded(3), [2**31, 2**31]))
    assert "the file ends too soon" in refusal("net")


def test_missing_files(refusal, form):
    graph = layer(form, "net")
    Path("net.pdiparams").rename("other.pdiparams")
    assert "there is no file net.pdiparams" in refusal(graph)
    assert "its graph is missing" in refusal("other.pdiparams")
    assert "holds weights but no graph" in refusal(Path("other.pdiparams").rename("net.pdparams"))


@pytest.mark.parametrize(
    ("file", "text", "said"),
    [
        ("net.pdmodel", "", "the file is empty"),
        ("net.pdmodel", "version https://git-lfs", "a Git LFS pointer, not a Paddle model"),
        ("net.pdmodel", "plain words", "not a Paddle program"),
        ("net.json", '{"labels": []}', "this is JSON, but not a Paddle program"),
        ("net.json", "[" * 100_000 + "]" * 100_000, "this is JSON, but not a Paddle program"),
        ("net.json", '{"base_code": {"magic": "pir", "version": 1}}', "'program' not found"),
        ("net.json", '{"base_code": {"magic": "pir", "version": 99}}', "version 99"),
    ],
    ids=lambda value: value[:20],
)
def test_other_files(refusal, file, text, said):
    Path(file).write_text(text)
    assert said in refusal(file)


def test_damage_never_crashes(hardtack, refusal, form):
    graph = layer(form, "net")
    whole = graph.read_bytes()
    for size in range(1, len(whole) - 8, len(whole) // 10):
        graph.write_bytes(whole[:size])
        assert "truncated or damaged" in refusal(graph)
    dice = random.Random(0)
    # JSON has to stay JSON for the damage to reach far.
    digits = [at for at, byte in enumerate(whole) if form == "pdmodel" or chr(byte).isdigit()]
    for _ in range(40):
        at = dice.choice(digits)
        byte = dice.randrange(256) if form == "pdmodel" else dice.choice(b"0123456789")
        graph.write_bytes(whole[:at] + bytes([byte]) + whole[at + 1 :])
        done = hardtack("inspect", graph, "--ir=imported", status=None)
        assert done.returncode in (0, 2), done.stderr
