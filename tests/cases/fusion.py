"""What the back end fuses, places and shares. Each row also says how many kernels it launches."""

from dataclasses import dataclass

import numpy as np

from cases.case import Case, along, numpy_oracle
from cases.expressions import bools, floats, given, integers, op, weights
from cases.integer_kernels import quantized_block


@dataclass
class Fused(Case):
    steps: int = 1


def conv(x, filters, channels, size=3, **attributes):
    scale = 1 / np.sqrt(channels * size * size)
    kernel = weights(filters, channels, size, size, low=-scale, high=scale)
    return op.Conv(x, kernel, weights(filters), pads=[size // 2] * 4, **attributes)


def dense(x, inputs, outputs):
    scale = 1 / np.sqrt(inputs)
    return op.Add(op.MatMul(x, weights(inputs, outputs, low=-scale, high=scale)), weights(outputs))


def batch_norm(x, channels):
    statistics = [weights(channels) for _ in range(3)] + [weights(channels, low=0.5, high=2)]
    return op.BatchNormalization(x, *statistics)


def residual_block(x):
    stem = op.Relu(batch_norm(conv(x, 20, 3, strides=[2, 2]), 20))
    inner = op.Relu(batch_norm(conv(stem, 20, 20), 20))
    return op.Relu(op.Add(batch_norm(conv(inner, 20, 20), 20), stem))


def squeeze_and_excite(x):
    def silu(y):
        return op.Mul(y, op.Sigmoid(y))

    wide = silu(conv(conv(x, 24, 3, 1), 24, 1, group=24))
    gate = op.HardSigmoid(conv(op.Relu(conv(op.GlobalAveragePool(wide), 6, 24, 1)), 24, 6, 1))
    return conv(op.Mul(wide, gate), 5, 24, 1)


def gates(x):
    """SiLU and its kin outside an epilogue, where one sigmoid has a second user."""
    quick_gelu = op.Mul(op.Sigmoid(op.Mul(x, 1.702)), x)
    return op.Add(op.Add(op.Mul(x, gate := op.Sigmoid(x)), gate), quick_gelu)


def dense_block(x):
    first = op.Relu(conv(x, 5, 3))
    joined = op.Concat(first, op.Relu(conv(first, 9, 5)), axis=1)
    return conv(op.Concat(joined, op.Relu(conv(joined, 4, 14)), axis=1), 7, 18, 1)


def spelled_layer_norm(x, width):
    centred = op.Sub(x, op.ReduceMean(x, [-1]))
    deviation = op.Sqrt(op.Add(op.ReduceMean(op.Pow(centred, 2.0), [-1]), 1e-5))
    return op.Add(op.Mul(op.Div(centred, deviation), weights(width)), weights(width))


def transformer_layer(x, mask):
    def heads(permutation):
        return op.Transpose(op.Reshape(dense(x, 36, 36), [0, 0, 3, 12]), perm=permutation)

    scores = op.Div(op.MatMul(heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), 12**0.5)
    mixed = op.MatMul(op.Softmax(op.Add(scores, mask)), heads([0, 2, 1, 3]))
    merged = op.Reshape(op.Transpose(mixed, perm=[0, 2, 1, 3]), [0, 0, 36])
    y = spelled_layer_norm(op.Add(dense(merged, 36, 36), x), 36)
    return op.Add(dense(op.Gelu(dense(y, 36, 50)), 50, 36), y)


def masked_attention():
    """Masks by Where, and heads that are part of the batch except where a mask is added."""
    q, k, v = floats(6, "s", 8), floats(6, 8, "s"), floats(6, "s", 5)
    scores = op.Where(bools("s", "s"), op.Div(op.MatMul(q, k), 3.0), np.finfo(np.float32).min)
    by_head = op.Add(
        op.Reshape(scores, op.Concat([2, 3], op.Shape(scores, start=1), axis=0)),
        floats(2, 1, 1, "s"),
    )
    padded = op.Where(bools(2, 1, 1, "s"), -2e30, by_head)
    return op.MatMul(op.Reshape(op.Softmax(padded), op.Shape(scores)), v)


def hidden_nan():
    """PyTorch zeroes rows of NaN, but a NaN that the mask hides must not make one."""
    keys = given([[[1, 0.5, np.nan], [-1, 2, np.nan]]], np.float32)
    scores = op.Where(
        given([True, True, False], np.bool_), op.MatMul(floats(1, 4, 2), keys), -np.inf
    )
    shares = op.Softmax(scores)
    return op.MatMul(op.Where(op.IsNaN(shares), 0.0, shares), floats(1, 3, 5))


def shared_by_two(x):
    costly = op.Exp(x)
    return [op.Add(costly, 1.0), op.ReduceSum(costly, [0])]


def masked_product(x):
    product = op.MatMul(x, weights(9, 21))
    keep = op.And(op.Greater(product, 0.1), bools(5, 21))
    return [op.Where(keep, product, op.Cast(op.Less(product, -1.0), to=np.float32))]


def output_read_again(x):
    hidden = op.Relu(dense(x, 10, 12))
    return [hidden, op.Flatten(op.Tanh(dense(hidden, 12, 3)), axis=0)]


def view_read_by_an_epilogue():
    weighting = op.Softmax(op.MatMul(floats(5, 8), floats(8, 7)))
    view = op.Transpose(op.MatMul(weighting, floats(7, 6)))
    return [view, op.Add(op.MatMul(floats(6, 4), weights(4, 5)), view)]


def windows_in_the_padding():
    doubled = op.Reshape(op.Expand(floats(1, 2, 5, 1), [1, 2, 5, 2]), [1, 2, 10])
    # With groups and weights that come at run time, it stays plain loops.
    return [op.Conv(doubled, floats(2, 1, 2), group=2, strides=[2], pads=[4, 4])]


def shuffled(x):
    for _ in range(24):
        x = op.Reshape(op.Transpose(x), [6, 35])
    return x


def long_chain(x):
    for _ in range(110):
        x = op.Tanh(op.Neg(x))
    return x


def exact_sums(*arrays):
    return [
        x.sum(tuple(axes), np.float64, keepdims=True).astype(np.float32)
        for x, (_, axes) in zip(arrays, LONG_SUMS, strict=True)
    ]


LONG_SUMS = [((300001, 5), [0]), ((1000003,), [0]), ((500, 2, 500, 4), [0, 2])]
IMAGES = [{"n": 1, "h": 12, "w": 16}, {"n": 2, "h": 7, "w": 5}, {"n": 1, "h": 1, "w": 1}]
SENTENCES = [{"n": 1, "s": 19}, {"n": 3, "s": 1}, {"n": 2, "s": 40}]

CASES = [
    Fused("quantized_block", [quantized_block(floats(1, 3, 12, 14), np.uint8)], steps=14),
    Fused("residual_block", [residual_block(floats(1, 3, 18, 14))], steps=3),
    Fused(
        "dynamic_residual_block", [residual_block(floats("n", 3, "h", "w"))], sizes=IMAGES, steps=3
    ),
    Fused(
        "squeeze_and_excite", [squeeze_and_excite(floats("n", 3, "h", "w"))], sizes=IMAGES, steps=6
    ),
    Fused("gates", [gates(floats(3, 37, low=-100, high=100))]),
    Fused("concat_in_place", [dense_block(floats(2, 3, 6, 7))], steps=4),
    Fused("layer_norm", [spelled_layer_norm(floats("n", "s", 45), 45)], sizes=SENTENCES),
    Fused(
        "transformer_layer",
        [transformer_layer(floats("n", "s", 36), floats("n", 1, 1, "s"))],
        sizes=SENTENCES,
        steps=8,
    ),
    Fused("mask_hides_nan", [hidden_nan()], steps=4),
    Fused("masked_attention", [masked_attention()], sizes=along("s", 1, 3, 37), steps=3),
    Fused(
        "chain_through_views",
        [op.Tanh(op.Add(op.Reshape(op.Transpose(op.Relu(floats(6, 35))), [5, 42]), floats(42)))],
    ),
    Fused(
        "costly_value_is_stored_once",
        shared_by_two(floats("n", 33)),
        sizes=along("n", 1, 70),
        steps=3,
    ),
    Fused("masks_in_an_epilogue", masked_product(floats(5, 9))),
    Fused(
        "output_read_again", output_read_again(floats("n", 10)), sizes=along("n", 0, 1, 13), steps=2
    ),
    Fused(
        "pool_with_its_neighbours",
        [op.Neg(op.AveragePool(op.Abs(floats(1, 9, 8, 8)), kernel_shape=[2, 2], strides=[2, 2]))],
    ),
    Fused(
        "embedding_sum",
        [op.ReduceSum(op.Gather(weights(30, 20), integers("n", 7, low=-30, high=29)), [1])],
        sizes=along("n", 1, 4),
        steps=3,  # Two of them check the indices and wrap the negative ones.
    ),
    Fused("view_read_by_an_epilogue", view_read_by_an_epilogue(), steps=2),
    Fused(
        "tangled_views_are_stored",
        [op.CumSum(shuffled(op.MatMul(shuffled(floats(6, 35)), weights(35, 35))), 0)],
        steps=10,
    ),
    Fused(
        "long_rows_of_bools",
        [
            op.ReduceMin(op.Less(floats(9, 40), 1.9), [1]),
            op.ReduceMax(given([False] * 49 + [True])),
        ],
        steps=2,
    ),
    Fused(
        "no_rows_of_an_empty_table",
        [
            op.ReduceSum(
                op.Gather(floats("k", 9), op.Expand(given([0]), op.Shape(floats("n")))), [0]
            )
        ],
        sizes=[{"k": 0, "n": 0}, {"k": 2, "n": 3}],
        steps=3,
    ),
    Fused("windows_in_the_padding", windows_in_the_padding(), steps=2),
    Fused("long_chain_is_split", [long_chain(floats(9))], steps=2),
    # Added one by one in float32, as ONNX Runtime may, these are far from the true sums.
    Fused(
        "long_sums",
        [op.ReduceSum(given(np.full(shape, 0.1, np.float32)), axes) for shape, axes in LONG_SUMS],
        oracle=numpy_oracle(exact_sums),
        steps=3,
    ),
]
