"""Attention and its kin. The backend suite has every attribute; these have dynamic sizes."""

from cases.case import Case, onnx_reference
from cases.expressions import bools, floats, given, integers, op, weights

GROWING = [{"new": 5, "past": 0, "all": 5}, {"new": 1, "past": 20, "all": 21}]


def decoder_layer():
    angles = weights(30, 2), weights(30, 2), integers(2, "new", low=0, high=29)
    q = op.RotaryEmbedding(floats(2, "new", 32), *angles, num_heads=4, rotary_embedding_dim=4)
    k = op.RotaryEmbedding(
        floats(2, "new", 16), *angles, num_heads=2, rotary_embedding_dim=4, interleaved=1
    )
    operands = q, k, floats(2, "new", 6), bools("new", "all")
    cache = floats(2, 2, "past", 8), floats(2, 2, "past", 3)
    options = {"q_num_heads": 4, "kv_num_heads": 2, "is_causal": 1}
    return [
        *op.Attention(*operands, *cache, **options, outputs=3),
        *op.Attention(
            *operands, *cache, **options, softcap=2.0, qk_matmul_output_mode=3, outputs=4
        ),
    ]


def recurrent_layer():
    x, state = op.CausalConvWithState(
        floats(2, 6, "new"), weights(6, 1, 3), weights(6), dilation=2, activation="silu", outputs=2
    )
    k = op.Transpose(x, perm=[0, 2, 1])
    gates = floats(2, "new", 2, high=0), floats(2, "new", 1, low=0, high=0.3)
    q, v = floats(2, "new", 12), floats(2, "new", 10)
    return [
        state,
        *op.LinearAttention(q, k, v, None, *gates, q_num_heads=4, kv_num_heads=2, outputs=3),
        op.TensorScatter(floats(2, 7, 6), k, given([6, 1]), mode="circular"),
        op.GroupedMatMul(floats("new", 4), weights(3, 4, 5), integers("new", 2, low=0, high=2)),
        op.LogCumSumExp(floats(2, "new", low=-200, high=200), axis=1),
    ]


# ONNX Runtime gives a query that sees no key other values than zeros, and lacks opset 29.
CASES = [
    Case("decoder", decoder_layer(), opset=25, sizes=GROWING, oracle=onnx_reference),
    Case("recurrent", recurrent_layer(), opset=29, sizes=GROWING, oracle=onnx_reference),
]
