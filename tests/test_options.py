"""--fix, --from, --to and --op, as docs/workarounds.md describes them."""

import json
import runpy
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest

import tiny_models

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "custom_operator"
X = np.random.default_rng(0).standard_normal((2, 3, 4), np.float32)


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


@pytest.fixture
def evaluate(hardtack):
    def run(*arguments):
        hardtack("run", *arguments, "--evaluator", "-o", "out.npz")
        return dict(np.load("out.npz"))

    return run


@pytest.fixture
def build(hardtack):
    """Gives whether the build came from the cache, and its entry in the manifest."""

    def run(*arguments):
        printed = hardtack("build", *arguments, "--emit=source", "--json").stdout
        manifest = json.loads(Path("dist/host/manifest.json").read_text())
        return '"from_cache": true' in printed, manifest["models"][0]

    return run


def write(path, text, opset=18):
    imports = f'<ir_version: 9, opset_import: ["": {opset}, "vendor": 1]>'
    onnx.save(onnx.parser.parse_model(f"{imports} {text}"), path)
    return path


def ports_of(listed):
    return {port["name"]: (port["type"], port["shape"]) for port in listed}


def summing_model():
    text = """(int64[n] axes, float[2, 3, 4] x) => (float y) {
        y = ReduceSum <keepdims = 0> (x, axes)
    }"""
    return tiny_models.save("sum.onnx", text)


@pytest.mark.parametrize("value", ["0,2", "[0, -1]", "axes.npy", "all.npz"])
def test_fix_makes_an_input_a_constant(evaluate, value):
    np.save("axes.npy", np.array([0, 2], np.int32))
    np.savez("all.npz", x=X, axes=[2, 0])
    outputs = evaluate(summing_model(), "--fix", f"axes={value}", "-i", "x.npy")
    np.testing.assert_allclose(outputs["y"], X.sum((0, 2)), rtol=1e-5)


def test_data_may_still_hold_a_fixed_input(hardtack):
    Path("data").mkdir()
    arrays = {"input_0": np.array([1]), "input_1": X, "output_0": X.sum(1)}
    for name, array in arrays.items():
        onnx.save_tensor(onnx.numpy_helper.from_array(array), f"data/{name}.pb")
    hardtack("verify", summing_model(), "--fix", "axes=1", "--expect", "data")
    refusal = hardtack("verify", "sum.onnx", "--fix", "axes=2", "--expect", "data", status=2)
    assert '"axes" differs from the value that --fix gives it' in refusal.stderr


def test_fix_takes_scalars_matrices_and_inputs_with_defaults(evaluate):
    text = """(bool flag, float[2, 2] matrix, float[1] bias) => (float[2, 2] y) {
        y = Where(flag, matrix, bias)
    }"""
    model = tiny_models.save("where.onnx", text, bias=np.ones(1, np.float32))
    matrix = "--fix=matrix=1,2.5,3,-4"
    assert evaluate(model, "--fix=flag=true", matrix)["y"].tolist() == [[1, 2.5], [3, -4]]
    assert evaluate(model, "--fix=flag=0", matrix, "--fix=bias=7")["y"].tolist() == [[7, 7]] * 2


def test_an_axis_is_traced_to_the_inputs_that_set_it(hardtack):
    text = """graph (float[2, 3, 4] x, int64[1] first, int64[1] offset, bool flag) => (float y) {
        rank_like = Shape <end = 1> (x)
        shifted = Sub(first, rank_like)
        y = If(flag) <
            then_branch = a () => (z) { z = vendor.Spread(x, shifted, offset) },
            else_branch = b () => (z) { z = vendor.Spread(x, shifted, offset) }>
    }
    <domain: "vendor", opset_import: ["": 18]> Spread (data, a, b) => (out) {
        axes = Add(a, b)
        out = Unsqueeze(data, axes)
    }"""
    model = write("axis.onnx", text)
    message = hardtack("inspect", model, status=2).stderr
    assert "with --fix first=VALUE --fix offset=VALUE\n" in message
    message = hardtack("inspect", model, "--fix=first=2", status=2).stderr
    assert "with --fix offset=VALUE\n" in message
    hardtack("inspect", model, "--fix=first=2", "--fix=offset=1")


def chain(declared=""):
    """Only its middle is made of operators that we have."""
    text = f"""graph (string[1] text, float[batch, 4] bias) => (float y) {declared} {{
        features, extra = vendor.Parse(text)
        shifted = Add(features, bias)
        left, right = Split <axis = 1, num_outputs = 2> (shifted)
        product = Mul(left, right)
        y = vendor.Finish(product, extra)
    }}"""
    return write("chain.onnx", text)


def test_what_lies_outside_a_cut_does_not_matter(evaluate):
    a, b = X
    np.savez("in.npz", features=a, bias=b)
    cut = ["--from=features", "--to=product,left", "-i", "in.npz"]
    for outputs in (
        evaluate(chain("<float[batch, 4] features>"), *cut),
        evaluate(chain(), "--shape=features=3x4", *cut),
    ):
        assert list(outputs) == ["product", "left"]
        np.testing.assert_array_equal(outputs["product"], (a + b)[:, :2] * (a + b)[:, 2:])


def test_a_cut_may_take_one_result_of_a_node_and_leave_the_other(evaluate):
    a, b = X
    np.savez("in.npz", shifted=a, left=b[:, :2], bias=b)
    shapes = ["--shape=shifted=3x4", "--shape=left=3x2"]
    outputs = evaluate(chain(), "--from=shifted,left", "--to=product", *shapes, "-i", "in.npz")
    np.testing.assert_array_equal(outputs["product"], b[:, :2] * a[:, 2:])


def test_the_types_of_new_inputs_are_inferred(build):
    text = """(float[batch, 3, 4] x) => (float y) <float[1, 9] best> {
        best = ArgMax <axis = 1, keepdims = 0> (x)
        y = Gather(table, best)
    }"""
    model = tiny_models.save("pick.onnx", text, table=np.ones(3, np.float16))
    _, entry = build(model, "--from=best,table", "--dim=batch=1:2:8")
    batch = {"label": "batch", "min": 1, "typical": 2, "max": 8}
    assert ports_of(entry["inputs"]) == {"best": ("int64", [batch, 4]), "table": ("float16", [3])}
    _, entry = build(model, "--from=best", "--shape=x=5x3x4")
    assert ports_of(entry["inputs"]) == {"best": ("int64", [5, 4])}
    assert entry["options"]["from"] == ["best"]


def test_the_example_defines_a_corner_pool(hardtack):
    runpy.run_path(str(EXAMPLE / "write_models.py"))
    message = hardtack("inspect", "corner_net.onnx", status=2).stderr
    for advice in ("--op mmcv::MMCVCornerPool=", "--from", "--to"):
        assert advice in message

    def running_max(axis, step):
        order = (slice(None),) * axis + (slice(None, None, step),)
        return np.maximum.accumulate(features[order], axis)[order]

    features = np.random.default_rng(1).standard_normal((2, 3, 5, 7), np.float32)
    np.save("features.npy", features)
    option = "--op=mmcv::MMCVCornerPool=corner_pool.onnx"
    hardtack("run", "corner_net.onnx", option, "-i", "features.npy", "-o", "out.npz")
    outputs = np.load("out.npz")
    np.testing.assert_array_equal(outputs["top_left"], running_max(2, -1) + running_max(3, -1))
    np.testing.assert_array_equal(outputs["bottom_right"], running_max(2, 1) + running_max(3, 1))


def scaling_body(factors):
    """A graph of opset 11, whose Softmax joins axes, with its weights in a folder of its own."""
    text = "graph (float[1] a) => (float[1] b) { soft = Softmax(a) b = Mul(soft, factors) }"
    model = onnx.load(write("body.onnx", text, opset=11))
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(factors), "factors"))
    Path("body").mkdir(exist_ok=True)
    Path("body/weights").unlink(missing_ok=True)
    onnx.save(
        model, "body/scale.onnx", save_as_external_data=True, location="weights", size_threshold=0
    )
    return "body/scale.onnx"


def scaling_model():
    return write("net.onnx", "graph (float[2, 3, 4] x) => (float y) { y = vendor.Scale(x) }")


def test_a_graph_is_a_body_with_its_own_opset_and_weights(evaluate):
    option = f"--op=vendor::Scale={scaling_body([1, 2, 3, 4])}"
    expected = np.exp(X) / np.exp(X).sum((1, 2), keepdims=True) * [1, 2, 3, 4]
    np.testing.assert_allclose(evaluate(scaling_model(), option, "-ix.npy")["y"], expected, 1e-5)


def test_a_body_replaces_an_operator_and_may_use_helpers_and_defaults(evaluate):
    text = """unused () => () {}
    <domain: "vendor", opset_import: ["": 18, "vendor": 1]>
    Relu <slope: float = 0.5> (x) => (y) { y = vendor.Leak <alpha: float = @slope> (x) }
    <domain: "vendor", opset_import: ["": 18]>
    Leak <alpha> (x) => (y) { y = LeakyRelu <alpha: float = @alpha> (x) }"""
    model = tiny_models.save("relu.onnx", "(float[2, 3, 4] x) => (float y) { y = Relu(x) }")
    outputs = evaluate(model, f"--op=Relu={write('leaky.onnx', text)}", "-i", "x.npy")
    np.testing.assert_array_equal(outputs["y"], np.maximum(X, X / 2))


def test_a_definition_that_no_node_uses_gets_a_warning(hardtack):
    body = write("body.onnx", "graph (float x) => (float y) { y = vendor.Inner(x) }")
    inner = write("inner.onnx", "graph (float x) => (float y) { y = Neg(x) }")
    other = write("other.onnx", "graph (float[2] x) => (float y) { y = Relu(x) }")
    used = [f"--op=vendor::Scale={body}", f"--op=vendor::Inner={inner}"]
    build = ["build", scaling_model(), other, "--emit=source"]
    assert hardtack(*build, *used).stderr == ""
    assert hardtack(*build, *used, f"--op=vendor::Relu={inner}").stderr == (
        "warning: no node uses --op vendor::Relu; there is Relu\n"
    )


def test_the_cache_goes_by_the_content_of_named_files(build):
    options = [scaling_model(), "--fix=x=x.npy", f"--op=vendor::Scale={scaling_body([1])}"]
    from_cache, entry = build(*options)
    assert not from_cache
    assert entry["options"]["fix"] == ["x=x.npy"]
    assert entry["options"]["op"] == ["vendor::Scale=scale.onnx"]
    assert build(*options)[0]
    np.save("x.npy", X + 1)
    assert not build(*options)[0]
    scaling_body([2])
    assert not build(*options)[0]


def test_an_option_can_pick_one_of_several_models(hardtack):
    layer = tiny_models.layer(Path())
    options = ["--to=a:product,y", "--fix=b:x=1,2,3,4", "--emit=source"]
    hardtack("build", f"a={layer}", f"b={layer}", *options)
    a, b = json.loads(Path("dist/host/manifest.json").read_text())["models"]
    assert (len(a["inputs"]), list(ports_of(a["outputs"]))) == (1, ["product", "y"])
    assert (b["inputs"], ports_of(b["outputs"])) == ([], {"y": ("float32", [1, 3])})


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--fix=z=1", "--fix names 'z', which is not an input"),
        ("--fix=x=1,2,3", "but the data has shape [3]"),
        ("--fix=x=1,,3", "neither a list of numbers nor a file"),
        ("--to=prod", "there are 'product'"),
        ("--from=node1", "that is a node: it reads 'product' and gives 'y'"),
        ("--from=y --to=product", "no output depends on it"),
        ("--op=body.onnx", "write it as domain::Name=body.onnx"),
        ("--op=a::B=missing.onnx", "missing.onnx"),
        ("--op=a::B=x.npy", "--op x.npy"),
        ("--op=Relu=layer.onnx", "calls itself"),
    ],
)
def test_mistakes_are_explained(hardtack, options, said):
    assert said in hardtack("inspect", tiny_models.layer(Path()), *options.split(), status=2).stderr


def test_a_new_input_of_unknown_type_asks_for_its_shape(hardtack):
    message = hardtack("inspect", chain(), "--from=features", "--to=product", status=2).stderr
    assert "--shape features=" in message
