"""The long spellings that passes raise to composites, and near misses that they must leave."""

import math

import numpy as np

from cases.expressions import op
from random_graphs.draft import FLOATS
from random_graphs.sizes import count, divisors, is_fixed, least, most
from random_graphs.steps import SINGLE, step
from random_graphs.steps.products import matrix


def _nearly(g, usual, other):
    return other if g.chance(0.2) else usual


def _shared(g, x, inner, result):
    """Sometimes a value inside the formula is needed after it."""
    return x.becomes(op.Add(result, inner) if g.chance(0.15) else result)


@step(1, FLOATS, ranks=(1, 6), takes_empty=False)
def spelled_softmax(g, x):
    axes = sorted({g.axis(x), x.rank - 1} if g.chance(0.3) else {g.axis(x)})
    weights = op.Exp(op.Sub(x.value, op.ReduceMax(x.value, axes)))
    total = op.ReduceSum(weights, _nearly(g, axes, [g.axis(x)]))
    return _shared(g, x, weights, op.Div(weights, op.Add(total, x.scalar(_nearly(g, 0, 1)))))


@step(1.2, FLOATS, ranks=(1, 6), takes_empty=False)
def spelled_layer_norm(g, x):
    axes = g.pick([-1], [-1], [g.axis(x)])
    centred = op.Sub(x.value, op.ReduceMean(x.value, axes))
    square = g.pick(op.Mul(centred, centred), op.Pow(centred, x.scalar(2)))
    square = _nearly(g, square, op.Mul(x.value, x.value))
    variance = op.ReduceMean(square, _nearly(g, axes, [g.axis(x)]))
    deviation = op.Sqrt(op.Add(*g.shuffled([variance, x.scalar(g.pick(0.01, 0.2))])))
    normal = g.pick(op.Div(centred, deviation), op.Mul(centred, op.Reciprocal(deviation)))
    return _shared(g, x, centred, normal)


@step(2, SINGLE)
def spelled_gelu(g, x):
    v, number = x.value, x.scalar
    cubic = op.Add(
        v, op.Mul(op.Pow(v, number(3)), number(_nearly(g, 0.044715, g.pick(0.0447, 0.045))))
    )
    curve = g.pick(
        op.Erf(op.Div(v, number(_nearly(g, math.sqrt(2), g.pick(1.4, 1.41))))),
        op.Erf(op.Mul(v, number(_nearly(g, math.sqrt(0.5), 0.71)))),
        op.Tanh(op.Mul(cubic, number(_nearly(g, math.sqrt(2 / math.pi), 0.8)))),
    )
    gate = op.Add(*g.shuffled([curve, number(g.pick(*[1] * 9, 2))]))
    a, b, c = g.shuffled([v, gate, number(g.pick(*[0.5] * 9, 0.25))])
    return _shared(g, x, gate, op.Mul(op.Mul(a, b), c))


def _masked(g, scores, shape):
    """Every row keeps its first key."""
    kind = g.pick("none", "none", "bias", "bias", "hidden", "filled")
    if kind in ("none", "bias"):
        bias = g.operand(g.stretchable(shape), np.float32) if kind == "bias" else None
        return scores if bias is None else op.Add(*g.shuffled([scores, bias]))
    mask = g.input([*(g.pick(1, size) for size in shape[:-1]), shape[-1]], np.bool_).value
    mask.make = lambda random, size: (random.random(size) < 0.6) | (np.arange(size[-1]) == 0)
    fill = np.float32(g.pick(-np.inf, -3.4e38, -1e9, -1e4, -3))
    if kind == "hidden":
        return op.Add(scores, op.Where(mask, np.float32(0), fill))
    return g.pick(op.Where(mask, scores, fill), op.Where(op.Not(mask), fill, scores))


def _attend(g, q, k, v, scores_shape, depth):
    rank = len(scores_shape)
    factor = np.float32(most(depth) ** -0.5 * g.pick(1, 1, 1, -1, 3))
    keys = op.Transpose(k, perm=[*range(rank - 2), rank - 1, rank - 2])
    scores = g.pick(
        op.Mul(op.MatMul(q, keys), factor),
        op.Div(op.MatMul(q, keys), 1 / factor),
        op.MatMul(op.Mul(q, factor), keys),
        op.MatMul(op.Mul(q, np.float32(0.5)), op.Mul(keys, 2 * factor)),
    )
    for _ in range(g.pick(1, 1, 2)):
        scores = _masked(g, scores, scores_shape)
    weights = op.Softmax(scores, axis=-1)
    if g.chance(0.15):
        weights = op.Where(op.IsNaN(weights), np.float32(0), weights)
    return op.MatMul(weights, v)


@step(2, SINGLE, ranks=(2, 5), takes_empty=False)
def spelled_attention(g, x):
    *batch, queries, depth = x.shape
    keys, width = g.pick(queries, g.size(wide=0.5)), g.pick(depth, g.fixed_size())
    shared = [g.pick(size, size, size, 1) for size in batch]
    scores = (*batch, queries, keys)
    if least(keys) == 0 or not g.fits(scores) or not g.fits((*shared, keys, depth)):
        return None
    k, v = (g.operand((*shared, keys, last), x.dtype) for last in (depth, width))
    return x.becomes(_attend(g, x.value, k, v, scores, depth), (*batch, queries, width))


@step(1.5, SINGLE, ranks=(3, 3), takes_empty=False)
def self_attention(g, x):
    batch, length, width = x.shape
    heads, depth = g.pick(1, 2, 4), g.pick(2, 4, 8, 10, 16, 32)
    scores = (batch, heads, length, length)
    if not is_fixed(width) or not g.fits(scores) or not g.fits((width, heads, depth)):
        return None

    def project(heads):
        y = op.MatMul(x.value, matrix(g, width, heads * depth, x.dtype))
        y = g.pick(y, op.Add(y, g.constant([heads * depth], x.dtype)))
        return op.Transpose(op.Reshape(y, [0, 0, heads, depth]), perm=[0, 2, 1, 3])

    if g.chance(0.4):
        shared = g.pick(*divisors(heads))
        operands = project(heads), project(shared), project(shared)
        attended = op.Attention(*operands, is_causal=g.between(0, 1))
    else:
        attended = _attend(g, project(heads), project(heads), project(heads), scores, depth)
    joined = op.Reshape(op.Transpose(attended, perm=[0, 2, 1, 3]), [0, 0, -1])
    return x.becomes(joined, (batch, length, count([heads, depth])))
