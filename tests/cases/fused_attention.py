"""The attention layers of com.microsoft."""

import numpy as np

from cases.case import Case
from cases.expressions import Input, floats, given, integers, microsoft, weights


def flags(*shape):
    """A mask that lets the first key through, so that no query is left with only masked keys."""

    def make(random, size):
        return (random.random(size) < 0.7) | (np.arange(size[-1]) == 0)

    return Input(np.int32, shape, make)


def self_attention(x, *rest, widths=(16, 16, 16), **attributes):
    total = sum(widths)
    projection = weights(8, total, low=-0.4, high=0.4)
    if len(set(widths)) > 1:
        attributes["qkv_hidden_sizes"] = widths
    return microsoft.Attention(x, projection, weights(total), *rest, num_heads=2, **attributes)


def angles(pairs):
    return weights(12, pairs), weights(12, pairs)


def group_query(steps, room, lengths, *rest, packed=False, **attributes):
    """Four heads share two. `lengths` counts each sequence's past and its new steps."""
    batch = len(lengths)
    widths = [128] if packed else [64, 32, 32]
    qkv = [floats(batch, steps, width, low=-1, high=1) for width in widths]
    past = [None if room is None else floats(batch, 2, room, 16) for _ in range(2)]
    return microsoft.GroupQueryAttention(
        *[*qkv, None, None][:3],
        *past,
        given(np.int32(lengths) - 1),
        given(np.int32(max(lengths))),
        *rest,
        num_heads=4,
        kv_num_heads=2,
        outputs=3,
        **attributes,
    )


CASES = [
    Case(
        "self_attention",
        [
            self_attention(x := floats("batch", "time", 8)),
            self_attention(x, integers("batch", low=1, high=5, dtype=np.int32), scale=0.2),
            self_attention(floats(2, 5, 8), given([4, 5, 1, 0], np.int32)),
            self_attention(x, flags("batch", "time"), mask_filter_value=-2.0, unidirectional=1),
            self_attention(x, flags("batch", "time", "time"), widths=(8, 8, 12)),
            self_attention(x, None, None, floats(1, 2, "time", "time")),
            *self_attention(
                x,
                flags("batch", "all"),
                floats(2, "batch", 2, "past", 8),
                unidirectional=1,
                outputs=2,
            ),
        ],
        sizes=[
            {"batch": 1, "time": 1, "past": 4, "all": 5},
            {"batch": 3, "time": 5, "past": 2, "all": 7},
        ],
    ),
    Case(
        "multi_head",
        [
            microsoft.MultiHeadAttention(
                q := floats(2, "time", 8),
                *(floats(2, 6, 8), floats(2, 6, 12), weights(28), flags(2, 6)),
                num_heads=2,
                unidirectional=1,
            ),
            microsoft.MultiHeadAttention(
                q, floats(2, 2, 6, 4), floats(2, 2, 6, 4), weights(24), num_heads=2
            ),
            *microsoft.MultiHeadAttention(
                *(q, floats(2, "time", 8), floats(2, "time", 8), None, None),
                *(floats(2, 1, "time", "all"), floats(2, 2, 3, 4), floats(2, 2, 3, 4)),
                num_heads=2,
                unidirectional=1,
                outputs=3,
            ),
            microsoft.RotaryEmbedding(q, given([3]), *angles(2)),
            microsoft.RotaryEmbedding(
                q, places := integers(2, "time", low=0), *angles(2), interleaved=1
            ),
            microsoft.RotaryEmbedding(q, places, *angles(1), num_heads=2, rotary_embedding_dim=2),
            microsoft.RotaryEmbedding(floats(2, 3, "time", 6), places, *angles(3)),
        ],
        sizes=[{"time": 1, "all": 4}, {"time": 4, "all": 7}],
    ),
    Case(
        "group_query",
        [
            *group_query(4, 0, [4, 2], *angles(8), do_rotary=1, packed=True),
            *group_query(1, 5, [6, 3], *angles(8), do_rotary=1, rotary_interleaved=1),
            # The cache has room to spare, whose contents ONNX Runtime does not promise.
            group_query(3, 9, [7], local_window_size=3, softcap=0.5, scale=0.4)[0],
            group_query(
                *(1, 3, [4, 4], *angles(8), given([[7], [2]]), floats(2, 1, 1, 4), weights(4)),
                do_rotary=1,
            )[0],
        ],
    ),
]
