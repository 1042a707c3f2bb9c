"""The float operators of com.microsoft, but for attention."""

import numpy as np

from cases.case import Case
from cases.expressions import floats, integers, microsoft, op, weights


def ids(*shape, high):
    return integers(*shape, low=0, high=high, dtype=np.int32)


def fused_conv(x, residual=None, **attributes):
    return microsoft.FusedConv(x, weights(4, 3, 3, 3), weights(4), residual, **attributes)


CASES = [
    Case(
        "normalizations",
        [
            microsoft.SkipLayerNormalization(
                x := floats("batch", "time", 12), skip := floats("batch", "time", 12), weights(12)
            ),
            # ONNX Runtime leaves the statistics between these two outputs unwritten.
            *microsoft.SkipLayerNormalization(
                x, floats("time", 12), weights(12), weights(12), weights(12), outputs=4, epsilon=0.1
            )[::3],
            *microsoft.SkipSimplifiedLayerNormalization(
                x, skip, weights(12), weights(12), outputs=4, epsilon=0.1
            )[::3],
            op.SimplifiedLayerNormalization(x, weights(12), epsilon=0.1),
            *microsoft.EmbedLayerNormalization(
                words := ids("batch", "time", high=9),
                ids("batch", "time", high=1),
                *(weights(rows, 12) for rows in (10, 8, 2)),
                weights(12),
                weights(12),
                ids("batch", "time", high=1),
                outputs=3,
            ),
            microsoft.EmbedLayerNormalization(
                *(words, None, weights(10, 12), weights(8, 12), None, weights(12), weights(12)),
                None,
                ids(1, "time", high=7),
                outputs=2,
            )[0],
        ],
        sizes=[{"batch": 1, "time": 1}, {"batch": 3, "time": 5}],
    ),
    Case(
        "activated",
        [
            microsoft.Gelu(x := floats(3, 9)),
            microsoft.BiasGelu(x, weights(9)),
            microsoft.FastGelu(x),
            microsoft.FastGelu(x, weights(9)),
            microsoft.QuickGelu(x),
            microsoft.QuickGelu(x, alpha=1.0),
            microsoft.FusedMatMul(x, weights(4, 9), transB=1, alpha=0.5),
            microsoft.FusedMatMul(
                floats(5, 2, 3), floats(5, 2, 4), transA=1, transBatchA=1, transBatchB=1
            ),
            microsoft.FusedGemm(x, weights(9, 4), weights(4), activation="Relu"),
            microsoft.FusedGemm(
                x,
                weights(9, 4),
                activation="HardSigmoid",
                activation_alpha=0.3,
                activation_beta=0.4,
            ),
            fused_conv(image := floats(1, 3, 5, 5), activation="Relu", pads=[1, 1, 1, 1]),
            fused_conv(image, floats(1, 4, 3, 3), activation="Clip", activation_params=[0.0, 2.0]),
            fused_conv(image, activation="LeakyRelu", activation_params=[0.1]),
        ],
    ),
]
