"""Attention at sizes that end within a GPU's tiles, with masks that hide whole tiles and rows."""

import numpy as np

from cases.case import Case
from cases.expressions import Input, floats, op, weights


def attend(q, transposed_k, v, bias=None, zeroes_nan_rows=False):
    scores = op.Mul(op.MatMul(q, transposed_k), 0.25)
    shares = op.Softmax(scores if bias is None else op.Add(scores, bias), axis=-1)
    if zeroes_nan_rows:
        shares = op.Where(op.IsNaN(shares), 0.0, shares)
    return op.MatMul(shares, v)


def heads(depth, width, count=1):
    k = op.Transpose(floats("keys", count, depth), perm=[1, 2, 0])
    return floats(count, "queries", depth), k, floats(count, "keys", width)


def mask(fill):
    """The first query sees no key, the second only the last, and the others most."""

    def make(random, size):
        hidden = random.random(size) < 0.2
        hidden[:2] = True
        hidden[1:, -1:] = False
        return np.where(hidden, fill, random.uniform(-3, 3, size))

    return Input(np.float32, ("queries", "keys"), make)


def with_hidden_keys():
    """The mask hides keys that are not finite, as the unused end of a cache may be."""

    def make(random, size):
        values = random.uniform(-2, 2, size)
        values[0, 1::3], values[1, 4::6] = np.nan, np.inf
        return values

    is_seen = Input(np.bool_, ("keys",), lambda random, size: np.arange(size[0]) % 3 != 1)
    scores = op.MatMul(floats("queries", 4), Input(np.float32, (4, "keys"), make))
    shares = op.Softmax(op.Where(is_seen, scores, -np.inf), axis=-1)
    return op.MatMul(shares, floats("keys", 4))


def self_attention():
    x = floats(2, "time", 8)
    q = op.Add(op.MatMul(x, weights(8, 4)), weights(4))
    v = op.Add(weights(1, 6), op.MatMul(x, weights(8, 6)))
    return attend(q, op.Transpose(op.MatMul(x, weights(8, 4)), perm=[0, 2, 1]), v)


CASES = [
    Case(
        "masks",
        [
            attend(*heads(32, 32, count=2), mask(np.finfo(np.float32).min)),
            attend(*heads(20, 40), mask(-np.inf)),
            attend(*heads(128, 3), mask(-np.inf), zeroes_nan_rows=True),
            attend(floats("queries", 5), floats(5, "keys"), floats("keys", 72)),
            with_hidden_keys(),
        ],
        sizes=[{"queries": 18, "keys": 131}, {"queries": 1, "keys": 1}],
    ),
    Case(
        "large_heads_and_projections",
        [attend(*heads(130, 8)), self_attention()],
        sizes=[{"queries": 3, "keys": 5, "time": 6}],
    ),
]
