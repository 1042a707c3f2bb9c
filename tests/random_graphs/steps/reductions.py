"""Reductions, scans, normalisation and ordering."""

import numpy as np

from cases.expressions import op
from random_graphs.draft import FLOATS
from random_graphs.sizes import count, divisors, is_fixed, least, most, replaced
from random_graphs.steps import BYTES, COMMON, SHORT_FLOATS, SINGLE, step


def _some_axes(g, x):
    return sorted({g.axis(x) for _ in range(g.pick(1, 1, 2, 4))})


@step(6, (*COMMON, *BYTES), ranks=(1, 6))
def reduce(g, x):
    axes = _some_axes(g, x)
    terms = count([x.shape[axis] for axis in axes])
    names = [] if x.dtype in BYTES else ["Sum"]
    if least(terms) > 0:
        names += ["Max", "Min"]
        if x.dtype in FLOATS:
            names += ["Mean", "Mean", g.pick("L1", "L2", "SumSquare", "LogSumExp", "Prod")]
    # ONNX Runtime saturates sums of integers, which wrap here.
    operand = x.value if x.dtype in (*FLOATS, *BYTES) else op.Mod(x.value, x.scalar(1000), fmod=1)
    if not names:
        return None
    name, keeps = g.pick(*names), g.chance(0.6)
    if name == "Prod":
        operand = op.Tanh(operand)
    elif name in ("Sum", "L1", "SumSquare") and x.dtype in FLOATS and most(terms) > 16:
        operand = op.Mul(operand, x.scalar(most(terms) ** -0.75))
    spelled = axes if x.may_be_empty else [g.spelled(axis, x.rank) for axis in g.shuffled(axes)]
    reduced = getattr(op, f"Reduce{name}")(operand, spelled, keepdims=int(keeps))
    if keeps and g.chance(0.5):
        return x.becomes(g.pick(op.Sub, op.Mul, op.Max)(x.value, reduced))
    kept = [1 if axis in axes else n for axis, n in enumerate(x.shape) if keeps or axis not in axes]
    return x.becomes(reduced, kept)


@step(2.5, FLOATS, ranks=(1, 6))
def softmax(g, x):
    axis = g.pick(-1, g.axis(x))
    return x.becomes(g.pick(op.Softmax, op.Softmax, op.LogSoftmax)(x.value, axis=axis))


@step(1, (*SINGLE, np.float64, np.int32, np.int64), ranks=(1, 6))
def running_sum(g, x):
    axis = g.axis(x)
    sums = op.CumSum(x.value, axis, exclusive=g.between(0, 1), reverse=g.between(0, 1))
    factor = (most(x.shape[axis]) + 1) ** -0.5
    return x.becomes(op.Mul(sums, x.scalar(factor)) if x.dtype in FLOATS else sums)


@step(1, (*SINGLE, np.int32), ranks=(1, 6), takes_empty=False, jumps=True)
def position_of_extreme(g, x):
    axis, keeps = g.axis(x), g.between(0, 1)
    function = g.pick(op.ArgMax, op.ArgMin)
    found = function(x.value, axis=axis, keepdims=keeps, select_last_index=g.between(0, 1))
    return x.becomes(found, replaced(x.shape, axis, *[1] * keeps), np.int64)


@step(0.6, (*SINGLE, np.int64), ranks=(1, 6), takes_empty=False)
def top_k(g, x):
    axis = g.axis(x)
    k = g.between(1, min(least(x.shape[axis]), 20))
    values, places = op.TopK(
        x.value, g.integers([k]), axis=axis, largest=g.between(0, 1), outputs=2
    )
    shape = replaced(x.shape, axis, k)
    if g.traits.jumps and g.chance(0.4):
        return x.becomes(places, shape, np.int64)
    return x.becomes(values, shape)


@step(2, SHORT_FLOATS, ranks=(1, 6), takes_empty=False)
def normalize_rows(g, x):
    axis = g.pick(x.rank - 1, x.rank - 1, g.axis(x))
    scale, bias = (g.parameter(x.shape[axis:], x.dtype) for _ in range(2))
    attributes = {"axis": g.spelled(axis, x.rank), "epsilon": g.pick(1e-2, 0.1)}
    if g.chance(0.3):
        return x.becomes(op.RMSNormalization(x.value, scale, **attributes))
    return x.becomes(op.LayerNormalization(x.value, scale, g.pick(bias, None), **attributes))


@step(3, SINGLE, ranks=(3, 5), takes_empty=False)
def normalize_channels(g, x):
    channels = x.shape[1]
    scale, bias, mean = (g.parameter([channels], x.dtype) for _ in range(3))
    kind = g.pick("batch", "batch", "instance", "group", "exported group")
    if kind == "instance":
        return x.becomes(op.InstanceNormalization(x.value, scale, bias, epsilon=0.01))
    if kind == "batch" or not is_fixed(channels):
        variance = g.parameter([channels], x.dtype, (0.5, 2))
        return x.becomes(op.BatchNormalization(x.value, scale, bias, mean, variance))
    groups = g.pick(*divisors(channels))
    if kind == "group":
        normal = op.GroupNormalization(x.value, scale, bias, num_groups=groups, epsilon=0.01)
        return x.becomes(normal)
    ones, zeros = np.ones(groups, x.dtype), np.full(groups, g.pick(0, 0, 0, 0.5), x.dtype)
    normal = op.InstanceNormalization(
        op.Reshape(x.value, [0, groups, -1]), ones, zeros, epsilon=0.01
    )
    return x.becomes(op.Reshape(normal, op.Shape(x.value)))


@step(0.7, SINGLE, ranks=(1, 4), takes_empty=False)
def select_by_data(g, x):
    """Tensors of a size that only the run finds out, summed so that the size is known again."""
    if not g.traits.sized_by_data:
        return None
    axis = g.axis(x)
    chosen = g.input([x.shape[axis]], np.bool_).value
    places = op.Squeeze(op.NonZero(chosen), [0])
    rows = g.pick(op.Compress(x.value, chosen, axis=axis), op.Gather(x.value, places, axis=axis))
    rows = g.pick(rows, op.Softmax(rows, axis=axis), op.Concat(op.Tanh(rows), x.value, axis=axis))
    total = op.Mul(op.ReduceSum(rows, [axis]), x.scalar(most(x.shape[axis]) ** -0.5))
    return x.becomes(total, replaced(x.shape, axis, 1))
