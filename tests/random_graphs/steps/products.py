"""Matrix products and recurrent layers."""

import numpy as np

from cases.expressions import op
from random_graphs.draft import FLOATS
from random_graphs.sizes import count, is_fixed, least, most
from random_graphs.steps import COMMON, SINGLE, step


def bounds_for(depth):
    """Of weights that keep a sum of this many terms near 1."""
    bound = (max(most(depth), 1) / 2) ** -0.5
    return -bound, bound


def matrix(g, depth, columns, dtype):
    """Weights, stored in one of the ways that exporters have."""
    bounds = bounds_for(depth) if dtype in FLOATS else None
    if dtype is np.float32 and is_fixed(depth, columns) and g.chance(0.12):
        return op.Cast(g.constant((depth, columns), np.float16, bounds), to=np.float32)
    if g.chance(0.2):
        return op.Transpose(g.parameter((columns, depth), dtype, bounds))
    return g.parameter((depth, columns), dtype, bounds)


@step(5, COMMON, ranks=(1, 5))
def dense(g, x):
    columns = g.pick(g.fixed_size(wide=0.6), g.size(), x.shape[-1])
    if not g.fits((x.shape[-1], columns)):
        return None
    product = op.MatMul(x.value, matrix(g, x.shape[-1], columns, x.dtype))
    if g.chance(0.5):
        product = op.Add(product, g.parameter([columns], x.dtype))
    return x.becomes(product, (*x.shape[:-1], columns))


@step(3, COMMON, ranks=(2, 5))
def batched_product(g, x):
    *batch, rows, columns = x.shape
    others = [g.pick(1, size, size) for size in batch][g.pick(0, 0, 1) :]
    new = g.size()
    order, depth, operand, shape = g.pick(
        (1, columns, (*others, columns, new), (*batch, rows, new)),
        (-1, rows, (*others, new, rows), (*batch, new, columns)),
        (1, columns, (columns,), (*batch, rows)),
    )
    if not g.fits(operand):
        return None
    product = op.MatMul(*[x.value, g.operand(operand, x.dtype)][::order])
    if x.dtype in FLOATS:
        product = op.Mul(product, x.scalar(max(most(depth), 1) ** -0.5))
    return x.becomes(product, shape)


@step(3, FLOATS, ranks=(2, 2), takes_empty=False)
def gemm(g, x):
    flips_a, flips_b = g.between(0, 1), g.between(0, 1)
    rows, depth = x.shape[::-1] if flips_a else x.shape
    columns = g.fixed_size(wide=0.6)
    b = g.parameter((columns, depth) if flips_b else (depth, columns), x.dtype, bounds_for(depth))
    c = g.pick(None, g.operand(g.stretchable((rows, columns)), x.dtype))
    factors = {"alpha": g.pick(1.0, 0.5, -1.5), "beta": g.pick(1.0, 0.0, 2.0)}
    return x.becomes(
        op.Gemm(x.value, b, c, transA=flips_a, transB=flips_b, **factors), (rows, columns)
    )


@step(1, SINGLE, ranks=(1, 4), takes_empty=False)
def einsum(g, x):
    sizes = dict(zip("abcd", x.shape, strict=False))
    left = list(sizes)
    sizes["z"] = g.fixed_size()
    right = g.shuffled([letter for letter in sizes if g.chance(0.6)]) or ["z"]
    result = g.shuffled([letter for letter in sizes if letter in left + right and g.chance(0.65)])
    shape = [sizes[letter] for letter in right]
    if not g.fits(list(sizes.values())):
        return None
    equation = "{},{}->{}".format(*map("".join, (left, right, result)))
    summed = op.Einsum(x.value, g.operand(shape, x.dtype), equation=equation)
    return x.becomes(op.Mul(summed, x.scalar(0.2)), [sizes[letter] for letter in result])


@step(1.5, SINGLE, ranks=(3, 5), takes_empty=False)
def flatten_into_dense(g, x):
    if not is_fixed(*x.shape[1:]):
        return None
    depth, columns = count(x.shape[1:]), g.fixed_size(wide=0.1)
    if not g.fits((depth, columns)):
        return None
    product = op.MatMul(op.Flatten(x.value), matrix(g, depth, columns, x.dtype))
    return x.becomes(product, (x.shape[0], columns))


@step(0.6, SINGLE, ranks=(3, 3), takes_empty=False)
def recurrent(g, x):
    length, batch, width = x.shape
    if not is_fixed(width) or most(length) > 20:
        return None
    name, gates = g.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4))
    direction, ways = g.pick(("forward", 1), ("reverse", 1), ("bidirectional", 2))
    hidden = g.pick(1, 3, 8, 17)
    operands = [
        g.constant((ways, gates * hidden, width), x.dtype, bounds_for(width)),
        g.constant((ways, gates * hidden, hidden), x.dtype, bounds_for(2 * hidden)),
        g.pick(None, g.constant((ways, 2 * gates * hidden), x.dtype)),
        g.pick(None, None, g.input([batch], np.int32, (1, least(length))).value),
        g.pick(None, g.operand((ways, batch, hidden), x.dtype)),
    ]
    attributes = {"linear_before_reset": g.between(0, 1)} if name == "GRU" else {}
    every, last = getattr(op, name)(
        x.value, *operands, hidden_size=hidden, direction=direction, outputs=2, **attributes
    )
    if g.chance(0.5):
        return x.becomes(last, (ways, batch, hidden))
    return x.becomes(every, (length, ways, batch, hidden))
