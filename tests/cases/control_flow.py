"""If, Loop and Scan."""

import numpy as np

from cases.case import Case, along
from cases.expressions import Parameter, Subgraph, body, floats, given, op, weights


def choose(condition, then_outputs, else_outputs):
    return op.If(
        condition,
        then_branch=Subgraph(then_outputs),
        else_branch=Subgraph(else_outputs),
        outputs=len(then_outputs),
    )


def is_longer(x, size):
    return op.Greater(op.Size(x), size)


def loop(limit, flag, state, step, stacks=0):
    """`step(index, flag, *state)` lists the flag, the state and the rows. The state is float."""
    parameters = [Parameter(np.int64, ()), Parameter(np.bool_, ())]
    parameters += [Parameter(np.float32) for _ in state]
    return op.Loop(limit, flag, *state, body=body(step, *parameters), outputs=len(state) + stacks)


def scan(operands, step, outputs, **attributes):
    parameters = [Parameter(np.float32) for operand in operands if operand is not None]
    return op.Scan(*operands, body=body(step, *parameters), outputs=outputs, **attributes)


def squeeze_as_pytorch_does(x, axis):
    is_one = op.Equal(op.Gather(op.Shape(x), axis), 1)
    return choose(is_one, [op.Squeeze(x, [axis])], [x])[0]


def accumulate(x):
    return lambda i, go, total: [go, y := op.Add(total, op.Gather(x, i)), op.Neg(y)]


def double_until_large(i, go, x):
    doubled = op.Add(x, x)
    return [op.Less(op.ReduceSum(doubled, keepdims=0), 100.0), doubled, doubled, i]


def slide(x):
    def step(i, go, total):
        start = op.Unsqueeze(i, [0])
        window = op.Slice(x, start, op.Add(start, 2))
        return [go, op.Add(total, op.ReduceSum(window)), window]

    return step


def nest(x):
    def outer(i, go, total):
        def inner(j, go_on, y):
            return [go_on, *choose(op.Less(j, 1), [op.Add(y, x)], [op.Mul(y, 0.5)])]

        return [go, *loop(i, True, [total], inner)]

    return outer


def running_sum(total, row):
    return [y := op.Add(total, row), y]


CASES = [
    Case(
        "if",
        [
            x := op.Relu(floats("n")),
            *choose(is_longer(x, 2), [op.Exp(x), weights(2)], [op.Mul(x, weights(1)), floats(2)]),
            *choose(is_longer(x, 2**63 - 1), [op.Exp(x)], [op.Neg(x)]),
        ],
        sizes=along("n", 2, 5),
    ),
    Case(
        "if_on_data",
        [
            y
            for flag in (True, False)
            for y in choose(given(flag), [floats(3)], [op.Neg(floats(3))])
        ],
    ),
    Case(
        "if_sizes_differ",
        [op.Neg(*choose(is_longer(x := floats("n"), 2), [op.Concat(x, x, axis=0)], [weights(3)]))],
        sizes=along("n", 1, 4),
    ),
    Case(
        "if_guards_stay_inside",
        choose(is_longer(x := floats("n"), 3), [op.Gather(x, [3])], [op.Gather(x, [0])]),
        sizes=along("n", 1, 4),
    ),
    Case("if_known", choose(is_longer(x := floats(3), 2), [op.Neg(x)], [op.Unsqueeze(x, [0])])),
    Case(
        "if_ranks_differ",
        [
            op.Gemm(squeeze_as_pytorch_does(floats(2, 3, "one"), 2), weights(3, 4)),
            op.Transpose(squeeze_as_pytorch_does(floats(2, 3, "many"), 2), perm=[2, 0, 1]),
        ],
        sizes=[{"one": 1, "many": 4}],
    ),
    Case("for", loop(4, True, [floats(3)], accumulate(floats(4, 3)), stacks=1)),
    Case("for_once", loop(1, None, [floats(3)], accumulate(floats(4, 3)), stacks=1)),
    Case(
        "for_dynamic",
        loop(op.Size(floats("n")), True, [floats(3)], accumulate(floats(5, 3)), stacks=1),
        sizes=along("n", 1, 5),
    ),
    Case("for_never", loop(given(0), True, [floats(3)], lambda i, go, x: [go, op.Neg(x)])),
    Case("while", loop(None, given(True), [floats(3, low=0.5)], double_until_large, stacks=2)),
    Case(
        "while_with_limit", loop(given(2), True, [floats(3, low=1)], double_until_large, stacks=2)
    ),
    Case(
        "state_grows",
        loop(given(3), True, [floats(2)], lambda i, go, x: [go, op.Concat(x, op.Neg(x), axis=0)]),
    ),
    Case("rows_sized_by_data", loop(4, True, [floats(1)], slide(floats(6)), stacks=1)),
    Case("nested", loop(4, True, [floats(3)], nest(floats(3)))),
    Case(
        "scan",
        scan([floats(2), floats("n", 2)], running_sum, 2, num_scan_inputs=1),
        sizes=along("n", 1, 5),
    ),
    Case(
        "scan_axes_and_directions",
        scan(
            [floats(2), floats(2, 4), floats(4, 2)],
            lambda total, a, b: [y := op.Add(op.Mul(total, a), b), y, op.Neg(y)],
            3,
            num_scan_inputs=2,
            scan_input_axes=[-1, 0],
            scan_input_directions=[1, 0],
            scan_output_axes=[0, 1],
            scan_output_directions=[1, 0],
        ),
    ),
    Case(
        "scan_with_batch",
        scan([None, floats(3, 2), floats(3, 4, 2)], running_sum, 2, num_scan_inputs=1),
        opset=8,
    ),
]
