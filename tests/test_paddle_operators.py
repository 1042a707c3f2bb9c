"""Paddle's operators in both spellings, against NumPy and ONNX Runtime.

tests/heavy has the same against Paddle itself.
"""

import numpy as np
import onnxruntime
import pytest

import tiny_models
from paddle_files import FORMATS, Model, Operand, seeded

SHAPES = [(2, 4, 5, 7), (1, 4, 8, 3)]
LAST = [0, 2, 3, 1]


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def onnx_says(node, x, **constants):
    text = f"(float[n, c, h, w] x) => (float[a, b, d, e] y) {{ y = {node} }}"
    session = onnxruntime.InferenceSession(tiny_models.parse(text, **constants).SerializeToString())
    return session.run(None, {"x": x})[0]


def channels_last(m):
    return m.op("transpose2|transpose", "x", {"axis|perm": LAST})


def convolutions(m, x):
    w = seeded(4, 2, 3, 2)
    inputs = {"Input": "x", "Filter": m.parameter(w)}
    for kind, settings, theirs in [
        (
            "conv2d",
            {"strides": [2, 1], "paddings": [1, 2]},
            "strides = [2, 1], pads = [1, 2, 1, 2]",
        ),
        ("conv2d", {"paddings": [0, 1, 2, 3]}, "pads = [0, 2, 1, 3]"),
        (
            "depthwise_conv2d",
            {"paddings": [1, 1], "dilations": [1, 2], "padding_algorithm": "VALID"},
            "dilations = [1, 2]",
        ),
        (
            "conv2d",
            {"strides": [2, 2], "dilations": [2, 2], "padding_algorithm": "SAME"},
            'strides = [2, 2], auto_pad = "SAME_UPPER"',
        ),
        (
            "conv2d_transpose",
            {"strides": [2, 3], "paddings": [1, 0, 0, 1], "output_padding": [1, 2]},
            "strides = [2, 3], pads = [1, 0, 0, 1], output_padding = [1, 2]",
        ),
        ("conv2d_transpose", {"padding_algorithm": "SAME"}, "pads = [1, 0, 1, 1]"),
    ]:
        node = "ConvTranspose" if kind.endswith("transpose") else "Conv"
        yield (
            m.op(kind, inputs, settings | {"groups": 2, "use_cudnn": True}, slot="Output"),
            onnx_says(f"{node} <group = 2, {theirs}> (x, w)", x, w=w),
        )
    inputs["Input"] = channels_last(m)
    yield (
        m.op("conv2d", inputs, {"groups": 2, "data_format": "NHWC"}, slot="Output"),
        onnx_says("Conv <group = 2> (x, w)", x, w=w).transpose(LAST),
    )


def pools(m, x):
    def pool(kind, sizes, **settings):
        return m.op("pool2d", "x", {"pooling_type": kind, "ksize": Operand(sizes), **settings})

    def adaptive(combine, sizes):
        y = x
        for axis, count in enumerate(sizes, 2):
            size = x.shape[axis]
            cells = (range(i * size // count, -(-(i + 1) * size // count)) for i in range(count))
            y = np.stack([combine(y.take(cell, axis), axis) for cell in cells], axis)
        return y

    window = "kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1], ceil_mode = 1"
    padded = {"strides": [2, 2], "paddings": [1, 1], "ceil_mode": True}
    yield pool("max", [3, 3], **padded), onnx_says(f"MaxPool <{window}> (x)", x)
    for counts in (0, 1):
        yield (
            pool("avg", [3, 3], exclusive=not counts, **padded),
            onnx_says(f"AveragePool <{window}, count_include_pad = {counts}> (x)", x),
        )
    # Paddle counts no padding at the end here, as there is none at the start.
    yield (
        pool("avg", [2, 2], exclusive=False, padding_algorithm="SAME", ceil_mode=True),
        onnx_says("AveragePool <kernel_shape = [2, 2], pads = [0, 0, 1, 1]> (x)", x),
    )
    yield pool("avg", [9, 9], strides=[9, 9]), x.mean((2, 3), keepdims=True)
    yield pool("max", [2, 2], global_pooling=True), x.max((2, 3), keepdims=True)
    for sizes in ([1, 1], [3, 2], [1, 11]):
        yield pool("avg", sizes, adaptive=True), adaptive(np.mean, sizes)
        yield pool("max", sizes, adaptive=True), adaptive(np.max, sizes)


def arithmetic(m, x):
    gate = np.clip(x + 3, 0, 6)
    yield m.op("relu", "x"), np.maximum(x, 0)
    yield m.op("sigmoid", "x"), 1 / (1 + np.exp(-x))
    yield m.op("swish", "x"), x / (1 + np.exp(-x))
    yield m.op("hard_swish|hardswish", "x"), x * gate / 6
    yield m.op("hard_sigmoid|hardsigmoid", "x", {"slope": 1 / 6, "offset": 0.5}), gate / 6
    yield m.op("softmax", "x", {"axis": 1}), np.exp(x) / np.exp(x).sum(1, keepdims=True)
    yield m.op("assign", "x"), x
    yield m.op("elementwise_mul|multiply", {"X": "x", "Y": m.constant(0.25)}), x / 4
    for after, y in ((True, 2 * x + 0.5), (False, 2 * x + 1)):
        yield m.op("scale", "x", {"scale": Operand(2.0), "bias": 0.5, "bias_after_scale": after}), y
    for mode, y in (("upscale_in_train", x), ("downgrade_in_infer", x * 0.75)):
        settings = {"dropout_prob": Operand(0.25), "dropout_implementation|mode": mode}
        yield m.op("dropout", {"X": "x", "Seed": None}, settings | {"is_test": True}), y
    both = {"X": "x", "Y": "x"}
    yield m.op("matmul_v2|matmul", both, {"trans_x|transpose_x": True}), x.swapaxes(2, 3) @ x
    yield m.op("matmul_v2|matmul", both, {"trans_y|transpose_y": True}), x @ x.swapaxes(2, 3)
    if m.form == "pdmodel":
        bias = m.parameter(seeded(4))
        yield m.op("matmul", both, {"transpose_Y": True, "alpha": 0.5}), x @ x.swapaxes(2, 3) / 2
        yield (
            m.op("elementwise_add", {"X": "x", "Y": bias}, {"axis": 1}),
            x + seeded(4)[:, None, None],
        )
        yield m.op("swish", "x", {"beta": 2.0}), x / (1 + np.exp(-2 * x))
        yield m.op("hard_swish", "x", {"offset": 1.0, "scale": 2.0}), x * np.clip(x + 1, 0, 6) / 2


def normalization(m, x):
    arrays = dict(zip(["Mean", "Variance", "Scale", "Bias"], seeded(4, 4, low=0.1), strict=True))
    named = {slot: m.parameter(array) for slot, array in arrays.items()}
    mean, variance, scale, bias = arrays.values()
    last = x.transpose(LAST)
    expected = (last - mean) / np.sqrt(variance + 0.01) * scale + bias
    for source, layout, y in (
        ("x", "NCHW", expected.transpose(0, 3, 1, 2)),
        (channels_last(m), "NHWC", expected),
    ):
        settings = {"epsilon": 0.01, "is_test": True, "data_layout|data_format": layout}
        yield m.op("batch_norm|batch_norm_", {"X": source, **named}, settings, slot="Y"), y

    def normal(x, axes):
        return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)

    inputs = {"X": channels_last(m), "Scale": named["Scale"], "Bias": named["Bias"]}
    yield (
        m.op("layer_norm", inputs, {"begin_norm_axis": 3}, slot="Y"),
        normal(last, 3) * scale + bias,
    )
    yield m.op("layer_norm", "x", {"begin_norm_axis": 2}, slot="Y"), normal(x, (2, 3))


def movement(m, x):
    def cut(source, axis, start, end, dropped, **options):
        bounds = {"starts": Operand([start]), "ends": Operand([end])}
        settings = {"axes": [axis], "decrease_axis": [axis] * dropped}
        return m.op("slice", {"Input": source}, bounds | settings, **options)

    def nearest(**settings):
        return m.op("nearest_interp_v2|nearest_interp", "x", {"align_corners": False} | settings)

    def rows(step, count, shift=0.0):
        return x[:, :, (np.arange(count, dtype=np.float32) * np.float32(step) + shift).astype(int)]

    height = x.shape[2]
    yield m.op("reshape2|reshape", "x", {"shape": Operand([0, 2, -1])}), x.reshape(len(x), 2, -1)
    settings = {"start_axis": 1, "stop_axis": -2}
    yield m.op("flatten_contiguous_range|flatten", "x", settings), x.reshape(len(x), 4 * height, -1)
    yield m.op("concat", ["x", "x"], {"axis": Operand(-1)}), np.concatenate([x, x], -1)
    yield m.op("stack", ["x", "x"], {"axis": -1}, slot="Y"), np.stack([x, x], -1)
    yield cut("x", 2, -4, 2**31 - 1, False), x[:, :, -4:]
    yield cut("x", 3, -1, 0, True), x[..., -1]
    yield m.op("squeeze2|squeeze", cut("x", 2, 1, 2, False), {"axes": Operand([1, 2])}), x[:, :, 1]
    yield nearest(scale=[2.0, 3.0]), x.repeat(2, 2).repeat(3, 3)
    yield nearest(scale=[1.7, 1.0]), rows(1 / np.float32(1.7), int(height * 1.7))
    yield nearest(scale=[1.1, 1.1]), x
    yield nearest(out_h=55, out_w=1), rows(height / 55, 55)[..., :1]
    yield nearest(out_h=4, out_w=1, align_corners=True), rows((height - 1) / 3, 4, 0.5)[..., :1]

    sizes = m.op("shape|shape64", {"Input": "x"})
    width = cut(sizes, 0, 3, 4, True, recorded=("int32", [1]))
    if m.form == "pdmodel":
        yield width, np.array(x.shape[3:], np.int32)
        inputs = {"X": "x", "ShapeTensor": [width, m.constant(-1)]}
        yield m.op("reshape2", inputs, {"shape": [-1, -1]}), x.reshape(x.shape[3], -1)
        settings = {"shape": [2], "dtype": 3, "value": 2.0**40, "str_value": str(2**40 + 1)}
        yield m.op("fill_constant", {}, settings), np.full(2, 2**40 + 1)
    else:
        yield width, np.array(x.shape[3])
        inputs = {"X": "x", "Shape": [width, m.constant([-1])]}
        yield m.op("reshape", inputs), x.reshape(x.shape[3], -1)


def functions(m, x):
    floor = m.op("floor", "x")
    pair = {"X": floor, "Y": m.parameter(np.float32([3]))}
    yield m.op("relu6", m.op("square", "x")), np.minimum(x * x, 6)
    yield m.op("leaky_relu", "x", {"alpha|negative_slope": 0.25}), np.maximum(x, x / 4)
    yield m.op("clip", "x", {"min": Operand(-1.0), "max": Operand(2.0)}), x.clip(-1, 2)
    yield m.op("elementwise_floordiv|floor_divide", pair), np.floor(x) // 3
    yield m.op("greater_equal", pair), np.floor(x) >= 3


def reductions(m, x):
    kept = {"dim": Operand([-1, 1]), "keep_dim|keepdim": True}
    yield m.op("reduce_mean|mean", "x", kept), x.mean((1, 3), keepdims=True)
    yield m.op("reduce_max|max", "x", {"dim": Operand([2])}), x.max(2)
    yield m.op("arg_max|argmax", "x", {"axis": Operand(1)}), x.argmax(1)
    yield m.op("cumsum", "x", {"axis": Operand(2)}), x.cumsum(2)
    yield m.op("top_k_v2|topk", "x", {"k": Operand(2)}), -np.sort(-x)[..., :2]


def rearranging(m, x):
    picks = {"X": "x", "Index": m.parameter(np.int64([3, 0]))}
    yield m.op("gather", picks, {"axis": Operand(1)}), x[:, [3, 0]]
    yield m.op("channel_shuffle", "x", {"groups": 2}), x[:, [0, 2, 1, 3]]
    yield m.op("tile", "x", {"repeat_times": Operand([2, 1])}), np.tile(x, (2, 1))
    yield m.op("roll", "x", {"shifts": Operand([-9]), "axis": [2]}), np.roll(x, -9, 2)
    volume = m.op("unsqueeze2|unsqueeze", "x", {"axes": Operand([2])})
    yield (
        m.op("pad3d", volume, {"paddings": Operand([1, 2, 3, 0, 0, 0]), "mode": "reflect"}),
        np.pad(x, [(0, 0), (0, 0), (3, 0), (1, 2)], "reflect")[:, :, None],
    )
    settings = {"scale": [2.0, 2.0], "align_corners": False, "align_mode": 0}
    yield (
        m.op("bilinear_interp_v2|bilinear_interp", "x", settings),
        onnx_says('Resize <mode = "linear"> (x, , scales)', x, scales=np.float32([1, 1, 2, 2])),
    )


GROUPS = [
    convolutions,
    pools,
    arithmetic,
    normalization,
    movement,
    functions,
    reductions,
    rearranging,
]


def check(hardtack, form, groups, *flags):
    for shape in SHAPES:
        x = seeded(*shape) * 4
        m = Model(form)
        m.input("x", [-1, 4, -1, -1])
        expected = {name: y for group in groups for name, y in group(m, x)}
        np.save("x.npy", x)
        hardtack("run", m.save("net", *expected), "-i", "x.npy", "-o", "out.npz", *flags)
        outputs = np.load("out.npz")
        assert list(outputs) == list(expected)
        for name, y in expected.items():
            node = str(next(node for node in m.nodes if node[-1] == name))
            assert (outputs[name].shape, outputs[name].dtype) == (y.shape, y.dtype), node
            relative = 1e-5 if y.dtype.kind == "f" else 0
            np.testing.assert_allclose(outputs[name], y, relative, 1e-5, err_msg=node)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("group", GROUPS)
def test_operators(hardtack, form, group):
    check(hardtack, form, [group], "--evaluator")


@pytest.mark.slow
def test_pools_and_slices_compiled_once_for_every_size(hardtack):
    check(hardtack, "json", [pools, movement])


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("kind", "settings", "said"),
    [
        ("relu", {"fuse_activation": "gelu"}, "the attribute 'fuse_activation' is not supported"),
        ("pool2d", {"pooling_type": "lp"}, "pooling_type 'lp' is not supported"),
        ("pool2d", {"data_format": "CHWN"}, "data_format 'CHWN' is not supported"),
        ("pool2d", {"ksize": [2, 2], "strides": [1]}, "'strides' has 1 values, but needs 2"),
        ("pool2d", {"ksize": [2, 2], "strides": [0, 1]}, "a stride is 0"),
        ("pool2d", {"ksize": [2, 2], "paddings": [2, 0]}, "smaller than the window"),
        ("pool2d", {"ksize": [8, 8], "strides": [2, 2]}, "the input is smaller than the window"),
        ("pool2d", {"ksize": [1, 1], "strides": [2, 2], "ceil_mode": True}, "lies outside"),
        ("dropout", {"is_test": False}, "as in training"),
        ("batch_norm", {"is_test": True, "trainable_statistics": True}, "as in training"),
        ("softmax", {"axis": 4}, "axis 4 does not exist"),
        ("softmax", {"axis": "last"}, "'axis' must hold numbers"),
        ("softmax", {"axis": 0.5}, "'axis' must hold integers"),
        ("transpose", {"axis|perm": [1, 0]}, "it orders 2 axes"),
        ("squeeze", {}, "the rank of its result depends on batch"),
        ("reshape", {}, "it has no 'shape'"),
        ("matmul", {}, "the input 'Y' is missing"),
    ],
)
def test_refusals(hardtack, form, kind, settings, said):
    m = Model(form)
    y = m.op(kind, m.input("x", [-1, 4, 6, 6]), settings, slot="Y" if "norm" in kind else "Out")
    error = hardtack("inspect", m.save("net", y), status=2).stderr
    assert f"({kind}): " in error
    assert said in error
