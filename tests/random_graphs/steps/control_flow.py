"""Sequences, and If, Loop and Scan, whose bodies grow by the same steps."""

import numpy as np

from cases.expressions import Parameter, Subgraph, given, op
from random_graphs.sizes import count, each, in_runs, least, most, plus, replaced
from random_graphs.steps import COMMON, step


def _parameter(x, shape=None):
    return x.becomes(Parameter(x.dtype), shape)


def _branch(g, x):
    with g.subgraph():
        return Subgraph([g.vary(x, g.between(0, 2)).value], captures=[x.value])


@step(1)
def branch_on_data(g, x):
    condition = g.parameter((), np.bool_) if g.chance(0.2) else g.input((), np.bool_).value
    return x.becomes(op.If(condition, then_branch=_branch(g, x), else_branch=_branch(g, x)))


@step(0.7, ranks=(1, 5))
def branch_on_size(g, x):
    """The branches may give different sizes."""
    if not g.traits.sized_by_data:
        return None
    axis = g.axis(x)
    limit = g.pick(*in_runs(x.shape[axis]))
    sides = []
    for _ in range(2):
        with g.subgraph():
            sides.append(g.grow(x, lambda y: (y.rank, y.dtype) == (x.rank, x.dtype)))
    then, otherwise = sides
    shape = [
        each(lambda n, a, b: a if n < limit else b, x.shape[axis], *pair)
        for pair in zip(then.shape, otherwise.shape, strict=True)
    ]
    condition = op.Less(op.Gather(op.Shape(x.value), axis), limit)
    branches = {"then_branch": Subgraph([then.value]), "else_branch": Subgraph([otherwise.value])}
    return x.becomes(op.If(condition, **branches), shape)


@step(1.3, COMMON, ranks=(0, 4))
def loop(g, x):
    """Carries two tensors, which may change places, and may collect a third."""
    turn, going = Parameter(np.int64, ()), Parameter(np.bool_, ())
    a, b = _parameter(x), _parameter(x)
    second = g.operand(x.shape, x.dtype)
    with g.subgraph(a, b):
        moved = g.pick(a, a.becomes(op.Add(a.value, op.Cast(turn, to=x.dtype))))
        new = g.vary(moved, g.between(0, 2)).value
        carried = g.pick([new, b.value], [b.value, new], [new, a.value], [new, new])
        row = g.grow(g.pick(a, b))
    turns, collects = g.between(0, 3), g.chance(0.4)
    turns = max(turns, int(collects))
    limit, condition = np.int64(turns), going
    if g.traits.sized_by_data and g.chance(0.4):
        limit = given(turns)
        if turns and g.chance(0.5):
            limit, condition = np.int64(9), op.Less(turn, given(turns - 1))
    inner = Subgraph([condition, *carried, row.value], [turn, going, a.value, b.value])
    if not collects:
        inner.outputs.pop()
    results = op.Loop(limit, np.bool_(True), x.value, second, body=inner, outputs=2 + collects)
    if collects:
        return row.becomes(results[2], (turns, *row.shape))
    return x.becomes(g.pick(results[0], op.Sub(*results)))


@step(0.7, COMMON, ranks=(1, 5), takes_empty=False)
def scan(g, x):
    axis = g.axis(x)
    length, shape = x.shape[axis], (*x.shape[:axis], *x.shape[axis + 1 :])
    if most(length) > 9:
        return None
    state, row = _parameter(x, shape), _parameter(x, shape)
    first = g.operand(shape, x.dtype)
    with g.subgraph(state, row):
        varied = g.vary(row, g.between(0, 2))
    new = g.pick(op.Add, op.Max)(state.value, varied.value)
    last, rows = op.Scan(
        first,
        x.value,
        body=Subgraph([new, g.pick(new, state.value)], [state.value, row.value]),
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_output_axes=[axis],
        scan_input_directions=[g.between(0, 1)],
        scan_output_directions=[g.between(0, 1)],
        outputs=2,
    )
    return g.pick(x.becomes(last, shape), x.becomes(rows))


@step(0.6, COMMON, ranks=(1, 4))
def append_in_loop(g, x):
    """A state that grows each turn, so that its size depends on data."""
    if not g.traits.sized_by_data:
        return None
    axis, turns = g.axis(x), g.between(0, 3)
    turn, going, state = Parameter(np.int64, ()), Parameter(np.bool_, ()), Parameter(x.dtype)
    with g.subgraph():
        part = g.vary(x, g.between(0, 1)).value
    longer = op.Concat(*g.shuffled([g.pick(state, op.Neg(state)), part]), axis=axis)
    inner = Subgraph([going, longer], [turn, going, state])
    result = op.Loop(g.pick(np.int64(turns), given(turns)), np.bool_(True), x.value, body=inner)
    return x.becomes(result, replaced(x.shape, axis, count([x.shape[axis], turns + 1])))


@step(0.6, COMMON, ranks=(1, 4), takes_empty=False)
def through_sequence(g, x):
    axis = g.axis(x)
    if not g.traits.sized_by_data or most(x.shape[axis]) > 9:
        return None
    rows = op.SplitToSequence(x.value, axis=axis)
    position = g.pick(np.int64, given)(g.between(-least(x.shape[axis]), least(x.shape[axis]) - 1))
    row = x.becomes(op.SequenceAt(rows, position), replaced(x.shape, axis, 1))
    if g.chance(0.3):
        return row
    longer = op.SequenceInsert(rows, g.vary(row, 1).value, g.pick(position, None))
    joined = op.ConcatFromSequence(longer, axis=axis)
    return x.becomes(joined, replaced(x.shape, axis, plus(x.shape[axis], 1)))
