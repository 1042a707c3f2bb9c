"""Reductions, running sums, normalisation and Softmax."""

import numpy as np

from cases.case import Case, along, numpy_oracle
from cases.expressions import bools, floats, given, integers, op, weights

KINDS = ("Sum", "Mean", "Max", "Min", "Prod", "L1", "L2", "SumSquare", "LogSumExp")


def reductions(x, *axes, kinds=KINDS, **attributes):
    return [getattr(op, f"Reduce{kind}")(x, *axes, **attributes) for kind in kinds]


def positions(x, **attributes):
    return [
        arg(x, select_last_index=last, **attributes)
        for arg in (op.ArgMax, op.ArgMin)
        for last in (0, 1)
    ]


def softmaxes(x, **attributes):
    return [kind(x, **attributes) for kind in (op.Softmax, op.LogSoftmax, op.Hardmax)]


def statistics(*shape):
    return weights(*shape), weights(*shape), weights(*shape), weights(*shape, low=0.1)


CASES = [
    Case("last_axis", reductions(floats(3, 37), [-1])),
    Case("first_axis", reductions(floats(5, 19), [0], keepdims=0)),
    Case("apart_axes", reductions(floats(3, 4, 5), [2, 0])),
    Case("all_axes", [*reductions(floats(3, 4), keepdims=0), *reductions(floats(2, 3), [])]),
    Case("axes_attribute", reductions(floats(3, 4, 5), axes=[1], keepdims=0), opset=11),
    Case("log_sum", [op.ReduceLogSum(floats(3, 9, low=0.1), [1])]),
    Case(
        "dynamic",
        reductions(floats(2, "n", 3), [1], kinds=("Sum", "Mean", "Max", "L2")),
        sizes=along("n", 1, 21),
    ),
    Case("no_axes", reductions(floats(2, 3), noop_with_empty_axes=1)),
    Case("empty", reductions(floats(2, 0, 3), [1], kinds=("Sum", "Prod", "Max", "Min", "L2"))),
    Case("integers", reductions(integers(4, 5, dtype=np.int32), [1], kinds=KINDS[:-1])),
    Case("bools", reductions(bools(9, 2), [1], kinds=("Max", "Min"))),
    Case(
        "log_sum_exp_extremes",
        [op.ReduceLogSumExp(given([[1e4, 1e4], [-np.inf, -np.inf], [np.inf, 0]]), [1], keepdims=0)],
    ),
    Case("positions", [*positions(x := floats(4, 21), axis=-1), *positions(x, keepdims=0)]),
    Case(
        "positions_of_ties",
        positions(integers(5, "n", low=0, high=2, dtype=np.int32), axis=1),
        sizes=along("n", 1, 12),
    ),
    Case(
        "running_sums",
        [
            *(
                op.CumSum(x, 1, exclusive=exclusive, reverse=reverse)
                for x in [floats(2, "n", 3)]
                for exclusive in (0, 1)
                for reverse in (0, 1)
            ),
            op.CumSum(integers(9), -1),
        ],
        sizes=along("n", 1, 6),
    ),
    Case("running_product", [op.CumProd(floats(3, 5), 1, exclusive=1)], opset=26),
    Case("softmax", [*softmaxes(x := floats(3, 4, 37)), *softmaxes(x, axis=1)]),
    Case(
        "softmax_joins_axes",
        [*softmaxes(x := floats(2, 3, 4)), *softmaxes(x, axis=0), *softmaxes(x, axis=-1)],
        opset=11,
    ),
    Case("softmax_large", softmaxes(floats(2, 7, low=9990, high=10000))),
    # ONNX Runtime rounds so small a logarithm to 0.
    Case(
        "log_softmax_near_zero",
        [op.Mul(op.LogSoftmax(given([0.0, -20.0])), 1e9)],
        oracle=numpy_oracle(lambda x: [np.float32((x - np.log1p(np.exp(-20))) * 1e9)]),
    ),
    Case("softmax_masked", [op.Softmax(given([[0.0, -np.inf, 1], [-3e38, -3e38, -3e38]]))]),
    Case("softmax_dynamic", softmaxes(floats(2, "n")), sizes=along("n", 1, 16, 35)),
    Case(
        "batch_normalization",
        [
            op.BatchNormalization(floats(2, 5, 3, 4), *statistics(5), epsilon=0.01),
            op.BatchNormalization(floats(4, 3), *statistics(3)),
            op.BatchNormalization(floats(2, 3, 4), floats(3), floats(3), *statistics(3)[2:]),
            op.BatchNormalization(
                op.Relu(op.Conv(floats(1, 2, 5, 5), weights(4, 2, 3, 3))), *statistics(4)
            ),
        ],
    ),
    Case(
        "batch_normalization_per_element",
        [op.BatchNormalization(floats(2, 3, 4), *statistics(3, 4), spatial=0)],
        opset=7,
    ),
    Case(
        "batch_normalization_training",
        op.BatchNormalization(floats(4, 3, 5), *statistics(3), training_mode=1, outputs=3),
    ),
    Case(
        "instance_and_group",
        [
            op.InstanceNormalization(x := floats(2, 6, "n", 3), weights(6), weights(6)),
            op.GroupNormalization(x, weights(6), weights(6), num_groups=2, epsilon=0.01),
        ],
        sizes=along("n", 2, 7),
    ),
    Case(
        "layer_normalization",
        [
            op.LayerNormalization(x := floats("n", 3, 37), weights(37), weights(37)),
            *op.LayerNormalization(x, weights(3, 37), axis=1, epsilon=0.1, outputs=3),
        ],
        sizes=along("n", 1, 4),
    ),
    Case(
        "layer_normalization_halves",
        op.LayerNormalization(
            floats(3, 8, dtype=np.float16), weights(8, dtype=np.float16), outputs=3
        ),
    ),
    Case(
        "layer_normalization_large_mean",
        [op.LayerNormalization(given([[10001.0, 10002, 9997, 10004]]), np.ones(4, np.float32))],
    ),
    Case(
        "rms_normalization",
        [
            op.RMSNormalization(x := floats(2, 3, 19), weights(19)),
            op.RMSNormalization(x, weights(3, 19), axis=1, epsilon=0.1),
        ],
        opset=23,
    ),
    Case(
        "other_normalizations",
        [
            op.LpNormalization(x := floats(2, 7, 3, 4)),
            op.LpNormalization(x, axis=1, p=1),
            op.LpNormalization(given([[0.0, 0.0], [3.0, 4.0]])),
            op.LRN(x, size=3, alpha=0.5, beta=0.6, bias=2.0),
            op.MeanVarianceNormalization(x),
        ],
    ),
]
