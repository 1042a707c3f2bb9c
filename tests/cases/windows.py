"""Convolution and pooling."""

import numpy as np

from cases.case import Case, along, onnx_reference
from cases.expressions import floats, given, integers, op, weights

IMAGES = [{"n": 1, "h": 5, "w": 6}, {"n": 2, "h": 12, "w": 9}]
SAME = ("SAME_UPPER", "SAME_LOWER")


def conv(x, *shape, bias=True, **attributes):
    small = weights(*shape, low=-0.5, high=0.5)
    return op.Conv(x, small, *([weights(shape[0])] if bias else []), **attributes)


def deconv(x, *shape, group=1, **attributes):
    return op.ConvTranspose(
        x, weights(*shape), weights(shape[1] * group), group=group, **attributes
    )


def pools(x, **attributes):
    return [
        op.MaxPool(x, **attributes),
        op.AveragePool(x, **attributes),
        op.AveragePool(x, count_include_pad=1, **attributes),
    ]


def unpool(x, **attributes):
    return op.MaxUnpool(*op.MaxPool(x, outputs=2, **attributes), **attributes)


CASES = [
    Case("conv", [conv(x := floats(2, 3, 9, 11), 18, 3, 3, 3), conv(x, 5, 3, 2, 4, bias=False)]),
    Case(
        "conv_padding_and_strides",
        [
            conv(x := floats(1, 5, 10, 11), 7, 5, 3, 3, pads=[1, 1, 1, 1]),
            conv(x, 7, 5, 3, 3, pads=[0, 2, 1, 0], strides=[2, 3]),
            conv(x, 7, 5, 3, 2, pads=[4, 4, 4, 4], dilations=[2, 3]),
            conv(x, 7, 5, 7, 7, pads=[3, 3, 3, 3], strides=[2, 2]),
            conv(x, 7, 5, 3, 3, auto_pad="VALID"),
        ],
    ),
    Case(
        "conv_pointwise",
        [
            conv(x := floats(2, 19, 5, 7), 35, 19, 1, 1),
            conv(x, 8, 19, 1, 1, strides=[2, 2]),
            conv(x, 8, 19, 1, 1, pads=[1, 0, 0, 1]),
        ],
    ),
    Case("conv_many_channels", [conv(floats(1, 32, 14, 13, low=-1, high=1), 32, 32, 3, 3)]),
    Case(
        "conv_long_lines",
        [conv(conv(floats("n", 2, "w"), 32, 2, 1), 32, 32, 7, dilations=[3], pads=[9, 9])],
        sizes=[{"n": 1, "w": 1}, {"n": 2, "w": 77}],
    ),
    Case(
        "conv_depthwise",
        [
            conv(x := floats(2, 19, 9, 8), 19, 1, 3, 3, group=19, pads=[1, 1, 1, 1]),
            conv(x, 19, 1, 5, 5, group=19, pads=[2, 2, 2, 2], strides=[2, 2]),
            conv(x, 38, 1, 3, 3, group=19, dilations=[2, 2]),
        ],
    ),
    Case(
        "conv_groups",
        [
            conv(floats(2, 6, 7, 7), 9, 2, 3, 3, group=3, pads=[1, 1, 1, 1]),
            conv(x := op.Relu(floats(2, 12, 5, 11)), 12, 4, 3, 3, group=3, pads=[1, 1, 1, 1]),
            conv(x, 24, 1, 3, 9, group=12, pads=[1, 4, 1, 4]),
        ],
    ),
    Case(
        "conv_one_and_three_axes",
        [
            conv(floats(2, 3, 17), 4, 3, 5, pads=[2, 1], strides=[2]),
            conv(floats(1, 2, 5, 6, 4), 3, 2, 2, 3, 2, pads=[1, 0, 1, 0, 1, 1]),
        ],
    ),
    Case("conv_weights_are_inputs", [op.Conv(floats(1, 3, 6, 6), floats(4, 3, 3, 3), floats(4))]),
    Case(
        "conv_dynamic",
        [
            y := conv(x := floats("n", 3, "h", "w"), 6, 3, 3, 3, pads=[1, 1, 1, 1], strides=[2, 2]),
            conv(y, 6, 1, 3, 3, group=6),
            *(conv(x, 4, 3, 4, 3, strides=[2, 3], auto_pad=padding) for padding in SAME),
        ],
        sizes=IMAGES,
    ),
    # ONNX Runtime refuses SAME with dilation.
    Case(
        "conv_same_dilated",
        [
            conv(floats(1, 2, 8, 9), 3, 2, 2, 3, strides=[1, 2], dilations=[3, 2], auto_pad=padding)
            for padding in SAME
        ],
        oracle=onnx_reference,
    ),
    Case(
        "conv_halves",
        [op.Conv(floats(1, 3, 5, 5, dtype=np.float16), weights(4, 3, 3, 3, dtype=np.float16))],
    ),
    Case(
        "transposed",
        [
            deconv(x := floats(2, 4, 5, 4), 4, 3, 3, 3),
            deconv(x, 4, 3, 4, 4, strides=[2, 2], pads=[1, 1, 1, 1]),
            deconv(x, 4, 3, 3, 2, strides=[3, 2], pads=[1, 0, 0, 1], output_padding=[2, 1]),
            deconv(floats(1, 10, 1, 1), 10, 6, 4, 4),
        ],
    ),
    Case(
        "transposed_groups_and_dilation",
        [
            deconv(x := floats(1, 4, 4, 5), 4, 3, 3, 3, group=2, strides=[2, 2]),
            deconv(x, 4, 2, 2, 3, dilations=[2, 2], strides=[2, 3]),
            deconv(floats(2, 3, 7), 3, 2, 5, strides=[3]),
        ],
    ),
    Case(
        "transposed_chooses_padding",
        [
            deconv(x := floats(1, 2, 3, 4), 2, 3, 3, 3, strides=[2, 2], output_shape=[6, 8]),
            deconv(x, 2, 3, 3, 3, strides=[3, 2], output_shape=[10, 7]),
            *(deconv(x, 2, 3, 3, 4, strides=[2, 2], auto_pad=padding) for padding in SAME),
        ],
    ),
    Case(
        "transposed_dynamic",
        [deconv(floats("n", 3, "h", "w"), 3, 2, 4, 4, strides=[2, 2], pads=[1, 1, 1, 1])],
        sizes=IMAGES,
    ),
    Case(
        "transposed_many_channels",
        [
            deconv(x := floats("n", 96, 4, 5), 96, 9, 4, 4, strides=[2, 2], pads=[1, 1, 1, 1]),
            deconv(x, 96, 1, 3, 4, strides=[2, 3], pads=[0, 2, 1, 0], output_padding=[1, 2]),
            deconv(floats("n", 96, "w"), 96, 16, 3, strides=[2], pads=[1, 1], output_padding=[1]),
        ],
        sizes=[{"n": 1, "w": 1}, {"n": 2, "w": 9}],
    ),
    Case("pool", pools(floats(2, 19, 8, 9), kernel_shape=[2, 2], strides=[2, 2])),
    Case(
        "pool_padded",
        pools(floats(1, 5, 9, 8, high=-1), kernel_shape=[3, 3], strides=[2, 1], pads=[1, 2, 1, 0]),
    ),
    Case("pool_dilated", pools(floats(1, 2, 9, 9), kernel_shape=[2, 3], dilations=[3, 2])),
    Case(
        "pool_one_and_three_axes",
        [
            *pools(floats(2, 3, 11), kernel_shape=[4], strides=[3]),
            *pools(floats(1, 2, 4, 5, 4), kernel_shape=[2, 3, 2]),
        ],
    ),
    Case(
        "pool_same",
        [
            y
            for padding in SAME
            for y in pools(
                floats("n", 2, "h", "w"), kernel_shape=[4, 2], strides=[2, 1], auto_pad=padding
            )
        ],
        sizes=IMAGES,
    ),
    Case(
        "pool_rounds_up",
        [
            pool(floats(1, 2, "n"), kernel_shape=[size], strides=[2], pads=[pad, pad], ceil_mode=1)
            for pool in (op.MaxPool, op.AveragePool)
            for size, pad in [(3, 0), (2, 1)]
        ],
        sizes=along("n", 3, 6, 7),
    ),
    Case(
        "pool_rounds_up_and_counts_padding",
        pools(floats(1, 2, 6), kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1)[2:],
    ),
    Case("pool_bytes", [op.MaxPool(integers(1, 3, 5, 5, dtype=np.int8), kernel_shape=[2, 2])]),
    Case(
        "pool_positions",
        [
            *op.MaxPool(x := floats(2, 2, 5, 6), kernel_shape=[3, 2], pads=[1, 0, 1, 1], outputs=2),
            *op.MaxPool(x, kernel_shape=[2, 2], dilations=[2, 1], storage_order=1, outputs=2),
            *op.MaxPool(given([[[1.0, 1, 1, 0]]]), kernel_shape=[2], outputs=2),
            unpool(floats(1, 2, 4, 6), kernel_shape=[2, 2], strides=[2, 2]),
        ],
    ),
    Case(
        "norm_pools",
        [
            *(op.LpPool(floats(1, 2, 6, 6), kernel_shape=[3, 2], p=p) for p in (1, 2, 3)),
            op.GlobalLpPool(floats(2, 3, 4, 5), p=3),
        ],
    ),
    Case(
        "global_pools",
        [op.GlobalAveragePool(x := floats("n", 19, "h", "w")), op.GlobalMaxPool(x)],
        sizes=IMAGES,
    ),
    Case(
        "zero_padding_takes_part",
        [
            op.MaxPool(
                op.Pad(floats(1, 2, 4, 4, high=-1), [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[3, 3]
            )
        ],
    ),
]
