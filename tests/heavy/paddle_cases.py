"""Saves groups of operators as models, with an output for each case.

Paddle 3 runs this for the newer format. Paddle 2 runs it for the older, in which Paddle 3 can no
longer write most operators.
"""

import sys
from pathlib import Path

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle import nn

IS_PADDLE_2 = paddle.__version__.startswith("2.")

# Every group is given x and y, floats [batch, 6, height, width] with height and width of 4 or
# more, and ids, integers [batch, height] from 0 to 5.
INPUTS = {
    "x": ([None, 6, None, None], "float32"),
    "y": ([None, 6, None, None], "float32"),
    "ids": ([None, None], "int64"),
}


def weights(*shape, low=-1.0):
    values = np.random.default_rng(shape).uniform(low, 1, shape).astype(np.float32)
    return paddle.create_parameter(
        shape, "float32", default_initializer=nn.initializer.Assign(values)
    )


def drawn():
    return paddle.ParamAttr(initializer=nn.initializer.Uniform())


def integers(*values):
    return paddle.assign(np.array(values, np.int64))


def size(x, axis):
    return paddle.shape(x)[axis]


def full_by_batch(x):
    """Older recurrent models start their states with this, for which there is no function now."""
    block = paddle.static.default_main_program().global_block()
    out = block.create_var(dtype="float32")
    settings = {"shape": [2, -1, 3], "value": 0.5, "input_dim_idx": 2, "output_dim_idx": 1}
    block.append_op(
        type="fill_constant_batch_size_like",
        inputs={"Input": x},
        outputs={"Out": out},
        attrs=settings,
    )
    return out


def tokens(x):
    """[batch, height, 6]"""
    return x[:, :, :, 0].transpose([0, 2, 1])


def activations(x, y, ids):
    wide = x * 4
    plain = "relu6 silu mish softsign tanhshrink log_sigmoid selu hardswish hardsigmoid swish gelu"
    yield from ((name, lambda name=name: getattr(F, name)(wide)) for name in plain.split())
    yield "gelu by tanh", lambda: F.gelu(wide, approximate=True)
    yield "leaky_relu", lambda: F.leaky_relu(x, 0.3)
    yield "elu", lambda: F.elu(x, 0.7)
    yield "celu", lambda: F.celu(x, 0.7)
    yield "softplus", lambda: F.softplus(wide, beta=2, threshold=3)
    yield "hardtanh", lambda: F.hardtanh(x, -0.3, 0.6)
    yield "hardshrink", lambda: F.hardshrink(x, 0.4)
    yield "softshrink", lambda: F.softshrink(x, 0.4)
    yield "thresholded_relu", lambda: F.thresholded_relu(x, 0.4)
    yield "prelu", lambda: F.prelu(x, weights(1))
    yield "prelu by channel", lambda: F.prelu(x, weights(6))
    yield "prelu, channels last", lambda: F.prelu(x.transpose([0, 2, 3, 1]), weights(6), "NHWC")
    yield "log_softmax", lambda: F.log_softmax(x, 1)
    yield "glu", lambda: F.glu(x, 1)


def arithmetic(x, y, ids):
    anywhere = "abs exp expm1 sin cos atan sinh cosh asinh tanh erf floor ceil sign square neg"
    positive = "log log2 log10 log1p sqrt rsqrt reciprocal"
    small = "tan asin acos atanh"
    pairs = (
        "subtract maximum minimum equal not_equal less_than less_equal greater_than greater_equal"
    )
    for names, operands in (
        (anywhere, [x]),
        (positive, [x.abs() + 0.5]),
        (small, [x.tanh() * 0.9]),
        (pairs, [x.floor(), y.floor()]),
        ("logical_and logical_or logical_xor", [x > 0, y > 0]),
        ("bitwise_and bitwise_or bitwise_xor", [ids, ids + 3]),
        ("isnan isinf isfinite", [(x.floor()).log()]),
    ):
        for name in names.split():
            yield name, lambda name=name, operands=operands: getattr(paddle, name)(*operands)
    yield "round", lambda: paddle.round((x * 4).floor() / 2)
    yield "logical_not", lambda: paddle.logical_not(x > 0)
    yield "bitwise_not", lambda: paddle.bitwise_not(ids)
    yield "divide", lambda: x / (y.abs() + 1)
    yield "divide integers", lambda: paddle.divide(ids - 3, integers(2))
    yield "equal bools", lambda: paddle.equal(x > 0, y > 0)
    yield "acosh", lambda: paddle.acosh(x.abs() + 1.5)
    yield "broadcast", lambda: x - weights(6, 1, 1)
    yield "power", lambda: paddle.pow(x.abs() + 0.1, y)
    yield "cube", lambda: x**3
    yield "floor_divide", lambda: (ids - 3) // integers(2)
    yield "remainder", lambda: (ids - 3) % integers(4)
    yield "remainder of floats", lambda: x % (y.abs() + 1)
    yield "clip", lambda: x.clip(-0.5, 0.25)
    yield "clip below", lambda: x.clip(min=0.1)
    yield "clip integers", lambda: ids.clip(max=3)
    yield "clip by a tensor", lambda: x.clip(max=y.mean())
    yield "cast", lambda: (x * 3).cast("int32")
    yield "where", lambda: paddle.where(x > y, x, y * 2)
    yield "add_n", lambda: paddle.add_n([x, y, x])
    yield "bmm", lambda: paddle.bmm(tokens(x), y[:, :, :, 1])
    yield "einsum", lambda: paddle.einsum("nchw,ndhw->ncd", x, y)
    yield "fc", lambda: paddle.static.nn.fc(x[:, :, 0, :4].reshape([-1, 2, 3, 4]), 5, 2)
    yield "linear", lambda: F.linear(tokens(x), weights(6, 5), weights(5))


def reductions(x, y, ids):
    for name in ["sum", "mean", "max", "min", "logsumexp"]:
        yield name, lambda name=name: getattr(paddle, name)(x, [1, -1])
        yield f"{name} of all", lambda name=name: getattr(paddle, name)(x.abs())
    yield "mean, kept", lambda: x.mean(2, keepdim=True)
    yield "prod", lambda: x.prod(1)
    yield "count", lambda: (x > 0).sum(1)
    yield "any", lambda: (x > 1).any(1)
    yield "all", lambda: (x > -1).all(-1, keepdim=True)
    yield "var", lambda: x.var(1)
    yield "argmax", lambda: x.argmax(1)
    yield "argmax of all", lambda: x.argmax()
    yield "argmin", lambda: x.argmin(-1, keepdim=True, dtype="int32")
    yield "cumsum", lambda: x.cumsum(2)
    yield "cumsum of all", lambda: ids.cumsum()
    yield "norm", lambda: paddle.linalg.norm(x, 3, axis=1)
    yield "greatest norm", lambda: paddle.linalg.norm(x, np.inf, axis=1)
    yield "sum of int32", lambda: ids.cast("int32").sum(1)
    yield "normalize", lambda: F.normalize(x)
    yield "topk", lambda: x.topk(3, axis=1)[0]
    yield "topk's indices", lambda: x.topk(2, largest=False)[1]
    yield "sort", lambda: x.sort(1)
    yield "argsort", lambda: x.argsort(-1, descending=True)


def movement(x, y, ids):
    yield "split", lambda: paddle.split(x, 3, 1)[1]
    yield "split in sections", lambda: paddle.split(x, [1, -1, 2], 2)[1]
    yield "unbind", lambda: paddle.unbind(x, 1)[4]
    yield "unstack", lambda: paddle.unstack(x, 1)[2]
    yield "stack", lambda: paddle.stack([x, y], -1)
    yield "unsqueeze", lambda: ids.unsqueeze([2, 0, -1])
    yield "tile", lambda: paddle.tile(ids, [2, 1, 3])
    yield "tile by a size", lambda: paddle.tile(weights(1, 3), [size(x, 0), 2])
    yield "expand", lambda: paddle.expand(weights(1, 3), [size(x, 0), 2, -1])
    yield "expand_as", lambda: paddle.expand_as(x[:, :1], y)
    yield "flip", lambda: x.flip([1, -1])
    yield "roll", lambda: paddle.roll(x, [-2, 9], [2, 1])
    yield "roll of all", lambda: paddle.roll(ids, 3)
    yield "strides", lambda: x[:, ::2, 1::3]
    yield "strides backwards", lambda: x[:, 4:0:-2, ::-1]
    yield "gather", lambda: paddle.gather(x, integers(5, 0, 2), axis=1)
    yield "index_select", lambda: paddle.index_select(x, integers(3, 1), axis=2)
    yield "gather_nd", lambda: paddle.gather_nd(weights(6, 6, 2), paddle.stack([ids, 5 - ids], -1))
    yield "take_along_axis", lambda: paddle.take_along_axis(tokens(x), ids.unsqueeze(2), 2, False)
    yield "embedding", lambda: F.embedding(ids, weights(6, 4))
    yield "embedding with padding", lambda: F.embedding(ids, weights(6, 3), padding_idx=2)
    yield "one_hot", lambda: F.one_hot(ids, 6)
    yield "tril", lambda: paddle.tril(x, -1)
    yield "triu", lambda: paddle.triu(x, 1)
    yield "full_like", lambda: paddle.full_like(x, 2.5)
    yield "zeros_like", lambda: paddle.zeros_like(ids)
    yield "full", lambda: paddle.full([size(x, 0), 3], 1.5)
    if IS_PADDLE_2:
        yield "full by batch", lambda: full_by_batch(x)
    yield "arange", lambda: paddle.arange(size(x, 2))
    yield "arange of floats", lambda: paddle.arange(1, 3, 0.25, "float32")
    yield "linspace", lambda: paddle.linspace(-1, 2, 7)
    yield "meshgrid", lambda: paddle.meshgrid(ids[0], integers(4, 5, 6))[1]
    yield "numel", lambda: paddle.numel(x)
    yield "nonzero", lambda: paddle.nonzero(ids < 5)
    yield "masked_select", lambda: paddle.masked_select(x, y > 0)
    yield "repeat_interleave", lambda: paddle.repeat_interleave(x, 2, 1)
    yield "assignment to a slice", lambda: paddle.static.setitem(x * 1, np.s_[:, 1:5:2], y[:, :2])
    yield "assignment of a number", lambda: paddle.static.setitem(x * 1, np.s_[:, 2, 1:], 7.0)


def images(x, y, ids):
    last = x.transpose([0, 2, 3, 1])
    even = x[:, :4, :4, :4].reshape([-1, 4, 4, 4])
    for mode in ("constant", "reflect", "replicate", "circular"):
        yield f"pad, {mode}", lambda mode=mode: F.pad(x, [1, 2, 3, 0], mode, 0.5)
    yield "pad, channels last", lambda: F.pad(last, [1, 2, 3, 0], data_format="NHWC")
    yield "pad of every axis", lambda: F.pad(x, [0, 1, 2, 0, 1, 1, 0, 3], value=2.0)
    yield "pixel_shuffle", lambda: F.pixel_shuffle(x[:, :4], 2)
    yield "pixel_unshuffle", lambda: F.pixel_unshuffle(even, 2)
    yield "channel_shuffle", lambda: F.channel_shuffle(x, 2)
    yield "group_norm", lambda: nn.GroupNorm(3, 6, 1e-3, weight_attr=drawn(), bias_attr=drawn())(x)
    yield "group_norm, channels last", lambda: nn.GroupNorm(2, 6, data_format="NHWC")(last)
    yield "instance_norm", lambda: F.instance_norm(x, weight=weights(6), bias=weights(6))
    yield "conv1d", lambda: F.conv1d(x[:, :, 0], weights(4, 6, 3), weights(4), padding=1)
    yield "adaptive pooling", lambda: F.adaptive_avg_pool2d(x, [3, 2])


def resizing(x, y, ids):
    ways = {
        "up": {"scale_factor": 2},
        "by fractions": {"scale_factor": [1.7, 0.6]},
        "to a size": {"size": [7, 3]},
        "to one row": {"size": [1, 9]},
        "to a size of the input": {"size": [size(x, 3), size(x, 2)]},
    }
    kinds = {
        "nearest": {"mode": "nearest"},
        "bilinear": {"mode": "bilinear"},
        "bilinear, corners": {"mode": "bilinear", "align_corners": True},
        "bilinear, asymmetric": {"mode": "bilinear", "align_mode": 1},
        "bicubic": {"mode": "bicubic"},
        "bicubic, corners": {"mode": "bicubic", "align_corners": True},
    }
    for kind, how in kinds.items():
        for way, to in ways.items():
            yield f"{kind} {way}", lambda options=how | to: F.interpolate(x, **options)
    yield "linear", lambda: F.interpolate(x[:, :, 0], [9], mode="linear", data_format="NCW")
    yield (
        "trilinear",
        lambda: F.interpolate(x.unsqueeze(1), [4, 5, 9], mode="trilinear", data_format="NCDHW"),
    )


def sequences(x, y, ids):
    words = tokens(x)
    lengths = ids[:, 0] % integers(4) + 1
    mask = (ids > 1).cast("float32").unsqueeze([1, 2]) * -3
    yield "lstm", lambda: nn.LSTM(6, 5, 2, "bidirect")(words)[0]
    yield "lstm's cells", lambda: nn.LSTM(6, 4, 2, time_major=True)(words)[1][1]
    yield "lstm with lengths", lambda: nn.LSTM(6, 3, 1, "bidirect")(words, None, lengths)[0]
    yield "gru", lambda: nn.GRU(6, 5, 1, "bidirect")(words)[0]
    yield "gru's state", lambda: nn.GRU(6, 5, 2)(words)[1]
    yield "rnn", lambda: nn.SimpleRNN(6, 5, activation="relu")(words)[0]
    yield "encoder", lambda: nn.TransformerEncoderLayer(6, 2, 16, 0, "gelu")(words, mask)
    yield "decoder", lambda: nn.TransformerDecoderLayer(6, 3, 8, 0)(words, tokens(y), None, mask)


def convolutions(x, y, ids):
    last = x.transpose([0, 2, 3, 1])
    ways = {
        "plain": {},
        "strided": {"stride": [2, 3], "padding": [1, 2]},
        "padded unevenly": {"padding": [0, 1, 2, 0]},
        "dilated": {"dilation": [2, 1], "padding": 1},
        "SAME": {"stride": [2, 3], "padding": "SAME", "dilation": 2},
        "VALID": {"stride": 2, "padding": "VALID"},
    }
    for way, how in ways.items():
        yield way, lambda how=how: F.conv2d(x, weights(4, 3, 3, 2), weights(4), groups=2, **how)
        yield (
            f"transposed, {way}",
            lambda how=how: F.conv2d_transpose(x, weights(6, 2, 3, 4), **how),
        )
    yield "depthwise", lambda: F.conv2d(x, weights(12, 1, 3, 3), groups=6)
    yield "channels last", lambda: F.conv2d(last, weights(4, 6, 3, 2), data_format="NHWC")
    yield (
        "conv3d",
        lambda: F.conv3d(paddle.stack([x], 1), weights(2, 1, 3, 2, 2), padding=[1, 0, 1]),
    )

    def transposed(x, **how):
        return F.conv2d_transpose(x, weights(6, 1, 3, 2), stride=[2, 3], padding=[1, 0], **how)

    yield "transposed, depthwise", lambda: transposed(x, groups=6)
    yield "transposed, channels last", lambda: transposed(last, groups=2, data_format="NHWC")
    yield "output_padding", lambda: transposed(x, output_padding=[1, 2])
    yield (
        "output_size",
        lambda: transposed(x[:, :, :4, :4].reshape([-1, 6, 4, 4]), output_size=[8, 12]),
    )


def pools(x, y, ids):
    ways = {
        "plain": {"kernel_size": 2},
        "padded": {"kernel_size": 3, "stride": 2, "padding": 1},
        "padded unevenly": {"kernel_size": 3, "stride": 2, "padding": [0, 1, 1, 0]},
        "ceil": {"kernel_size": [2, 3], "stride": 2, "ceil_mode": True},
        "ceil, padded": {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True},
        "SAME": {"kernel_size": [2, 3], "stride": [1, 2], "padding": "SAME"},
        "SAME, ceil": {"kernel_size": 2, "stride": 1, "padding": "SAME", "ceil_mode": True},
        "larger than the input": {"kernel_size": 6, "stride": 3},
    }
    for way, how in ways.items():
        yield f"max, {way}", lambda how=how: F.max_pool2d(x, **how)
        yield f"average, {way}", lambda how=how: F.avg_pool2d(x, **how)
        yield f"inclusive, {way}", lambda how=how: F.avg_pool2d(x, exclusive=False, **how)
    for sizes in ([1, 1], [2, 2], [1, 3], [7, 9]):
        yield f"adaptive {sizes}", lambda sizes=sizes: F.adaptive_avg_pool2d(x, sizes)
    yield "adaptive, even", lambda: F.adaptive_avg_pool2d(F.interpolate(x, [6, 4]), [2, 2])
    yield "channels last", lambda: F.max_pool2d(x, 2, data_format="NHWC")
    yield "pool3d", lambda: F.avg_pool3d(paddle.stack([x], 1), 3, 2, 1)


def layers(x, y, ids):
    last = x.transpose([0, 2, 3, 1])
    statistics = weights(6), weights(6, low=0.1), weights(6, low=0.5), weights(6, low=-2.0)
    rows = x[:, :, :3, 0].reshape([-1, 6, 3])
    yield "batch_norm", lambda: F.batch_norm(x, *statistics, epsilon=0.001)
    yield "batch_norm, channels last", lambda: F.batch_norm(last, *statistics, data_format="NHWC")
    yield "batch_norm of rows", lambda: F.batch_norm(x[:, :, 0, 0], *statistics, data_format="NC")
    yield "layer_norm", lambda: F.layer_norm(rows, [6, 3], weights(18), weights(18, low=0.0), 0.001)
    yield "bare layer_norm", lambda: F.layer_norm(rows, [3])
    for mode in ("upscale_in_train", "downscale_in_infer"):
        yield mode, lambda mode=mode: F.dropout(x, 0.2, training=False, mode=mode)
    yield "matmul, transposed", lambda: paddle.matmul(x, y, True, False)
    yield "matmul of a vector", lambda: paddle.matmul(weights(6), tokens(x), True, True)
    yield "dot product", lambda: paddle.matmul(x[0, :, 0, 0], weights(6))
    yield "scale", lambda: paddle.scale(x, 2.5, 0.5, bias_after_scale=False)
    yield "scale by a tensor", lambda: paddle.scale(x, y[0, 0, 0, :1], 0.5)
    yield "scale of integers", lambda: paddle.scale(ids, 2.5, 1.5)
    yield "softmax", lambda: F.softmax(x, 1)
    yield "reshape", lambda: x.reshape([0, 2, -1, size(x, 3)])
    yield "flatten", lambda: x.flatten(1, -2)
    yield "squeeze", lambda: x[:, :, 1:2].squeeze([1, -2])
    yield "squeeze of all", lambda: weights(1, 3, 1).squeeze()
    yield "concat", lambda: paddle.concat([x, y, x], -1)
    yield "slice", lambda: x[:, -4:100, size(x, 0) : -1]
    yield "last row", lambda: x[:, :, -1]
    yield "row by data", lambda: x[:, ids[0, 0] * 0 - 1]
    yield "a large integer", lambda: paddle.full([2], 2**40 + 1, "int64")
    yield "infinity", lambda: paddle.full([], float("-inf"))
    yield "nearest, thrice", lambda: F.interpolate(x, scale_factor=[3, 41])
    yield "nearest, odd", lambda: F.interpolate(x, [55, 49])
    yield "nearest, barely", lambda: F.interpolate(x, scale_factor=1.05)
    yield "nearest, channels last", lambda: F.interpolate(last, [3, 9], data_format="NHWC")


GROUPS = (activations, arithmetic, reductions, movement, images, resizing, sequences)
GROUPS += (convolutions, pools, layers)


def samples():
    random = np.random.default_rng(0)
    for batch, height, width in ((2, 5, 7), (1, 12, 4)):
        x, y = random.standard_normal((2, batch, 6, height, width), np.float32)
        yield {"x": x, "y": y, "ids": random.integers(0, 6, (batch, height))}


def save(group, folder):
    """Writes the model, and for each sample its inputs and Paddle's answers by case."""
    main, startup = paddle.static.Program(), paddle.static.Program()
    with paddle.static.program_guard(main, startup):
        inputs = [paddle.static.data(name, *kind) for name, kind in INPUTS.items()]
        # Paddle refuses to save an input that is not used.
        outputs = {f"input {name}": each * 2 for name, each in zip(INPUTS, inputs, strict=True)}
        for name, case in group(*inputs):
            outputs[name] = case()
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(startup)
        fetched = list(outputs.values())
        paddle.static.save_inference_model(str(folder / "inference"), inputs, fetched, executor)
        for number, sample in enumerate(samples()):
            answers = executor.run(main, sample, fetched)
            np.savez(folder / f"inputs{number}.npz", **sample)
            np.savez(folder / f"expected{number}.npz", **dict(zip(outputs, answers, strict=True)))


def main():
    paddle.enable_static()
    paddle.seed(0)
    for group in GROUPS:
        with paddle.static.scope_guard(paddle.static.Scope()):
            save(group, Path(sys.argv[1]) / group.__name__)


if __name__ == "__main__":
    main()
