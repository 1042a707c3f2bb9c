"""Reading and writing by index."""

import numpy as np

from cases.case import Case, along, onnx_reference
from cases.expressions import bools, floats, given, integers, op, weights

REDUCTIONS = ("add", "mul", "min", "max")


def indices(*shape, size, dtype=np.int64):
    return integers(*shape, low=-size, high=size - 1, dtype=dtype)


CASES = [
    Case(
        "gather",
        [
            op.Gather(x := floats(5, 4, 3), indices(2, 3, size=5)),
            op.Gather(x, indices(6, size=3, dtype=np.int32), axis=-1),
            op.Gather(x, indices(size=4), axis=1),
            op.Gather(bools(4), indices(7, size=4)),
            op.Gather(x, indices(0, size=4), axis=1),
        ],
    ),
    Case(
        "gather_constant_indices",
        [op.Gather(x, at) for x in [floats("n", 3)] for at in (0, -1, [[1]], [1, -2, 0], [1, 0])],
        sizes=along("n", 2, 5),
    ),
    Case(
        "embedding",
        [op.Gather(weights(50, 19), integers("a", "b", low=0, high=49))],
        sizes=[{"a": 1, "b": 7}, {"a": 3, "b": 2}, {"a": 2, "b": 0}],
    ),
    Case(
        "gather_elements",
        [
            op.GatherElements(x := floats(3, 4, 5), indices(3, 4, 7, size=5), axis=-1),
            op.GatherElements(x, indices(2, 2, 3, size=4), axis=1),
            op.GatherElements(x, indices(1, 4, 5, size=3, dtype=np.int32)),
        ],
    ),
    Case(
        "gather_elements_dynamic",
        [op.GatherElements(floats("n", 4), indices("n", 2, size=4), axis=1)],
        sizes=along("n", 1, 5),
    ),
    Case(
        "gather_nd",
        [
            op.GatherND(x := floats(3, 4, 5), indices(6, 3, size=3)),
            op.GatherND(x, indices(2, 2, 1, size=3)),
            op.GatherND(x, indices(3, 2, 1, size=4), batch_dims=1),
            op.GatherND(x, indices(3, 4, 1, size=5), batch_dims=2),
        ],
    ),
    Case(
        "scatter_elements",
        [
            op.ScatterElements(x := floats(3, 5), given([[1, -1], [0, 2]]), floats(2, 2), axis=1),
            *(
                op.ScatterElements(x, indices(4, 5, size=3), floats(4, 5), reduction=reduction)
                for reduction in REDUCTIONS
            ),
        ],
    ),
    Case("scatter", [op.Scatter(floats(3, 2), given([[2, 0]]), floats(1, 2))], opset=9),
    Case(
        "scatter_nd",
        [
            op.ScatterND(x := floats(4, 3, 2), given([[3], [-4]]), floats(2, 3, 2)),
            op.ScatterND(x, [[[0, 1, 1], [2, -1, 0]]], floats(1, 2)),
            *(
                op.ScatterND(x, indices(9, 2, size=3), floats(9, 2), reduction=reduction)
                for reduction in REDUCTIONS
            ),
            x,
        ],
    ),
    Case(
        "scatter_dynamic",
        [op.ScatterND(integers(5, 2), indices("n", 1, size=5), integers("n", 2), reduction="add")],
        sizes=along("n", 0, 8),
    ),
    # ONNX Runtime does not load this opset.
    Case(
        "scatter_mean",
        [
            op.ScatterND(data(4, 2), indices(7, 1, size=4), data(7, 2), reduction="mean")
            for data in (floats, integers)
        ],
        opset=29,
        oracle=onnx_reference,
    ),
    Case(
        "one_hot",
        [
            op.OneHot(x := integers(3, 4, low=-7, high=7), 5, [0.5, 2.0]),
            op.OneHot(x, given(4), given([0, 1]), axis=1),
        ],
    ),
    Case(
        "triangles",
        [
            op.Trilu(x := floats(2, "n", 4)),
            op.Trilu(x, -1, upper=0),
            op.Trilu(x, given(2)),
            op.Trilu(integers(3, 3), 1, upper=0),
        ],
        sizes=along("n", 1, 6),
    ),
    Case(
        "reverse_sequence",
        [
            op.ReverseSequence(x := floats(4, 3, 2), given([4, 1, 3])),
            op.ReverseSequence(x, given([2, 3, 1, 3]), time_axis=1, batch_axis=0),
        ],
    ),
]
