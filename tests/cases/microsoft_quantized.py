"""The quantised operators of com.microsoft."""

import ml_dtypes
import numpy as np

from cases.case import Case, along
from cases.expressions import bools, floats, integers, microsoft, weights
from cases.quantization import bytes_of, constant_bytes, scales


def quantized(*shape, scale=0.0173, zero_point=121):
    return bytes_of(*shape, dtype=np.uint8), scale, np.uint8(zero_point)


def nbits(x, depth, bits, block, zero_points=None, **inputs):
    """`zero_points` is their type, if there are any."""
    columns, blocks = 19, -(-depth // block)
    zeros = {
        None: None,
        np.uint8: constant_bytes(columns, -(-blocks * bits // 8), dtype=np.uint8),
        np.float32: weights(columns, blocks, low=0, high=2**bits),
    }
    return microsoft.MatMulNBits(
        x,
        constant_bytes(columns, blocks, block * bits // 8, dtype=np.uint8),
        weights(columns, blocks, low=0.1 / 2**bits, high=1 / 2**bits),
        zeros[zero_points],
        inputs.get("g_idx"),
        inputs.get("bias"),
        K=depth,
        N=columns,
        bits=bits,
        block_size=block,
    )


def nibbles(*shape):
    return weights(*shape, low=-8, high=8, dtype=ml_dtypes.int4)


def gathered(data, scale, zero_points=None, **attributes):
    indices = integers(2, 3, low=-5, high=4)
    return microsoft.GatherBlockQuantized(
        data, indices, scale, zero_points, block_size=16, **attributes
    )


RESULT = (0.0291, np.uint8(117))
X = quantized(2, 3, 5, 6)
SIGNED = (bytes_of(4, 9), 0.0211, np.int8(-7))
B = constant_bytes(9, 20)

CASES = [
    Case(
        "activations",
        [
            microsoft.QLinearAdd(*X, *quantized(3, 1, 6, scale=0.0119, zero_point=3), *RESULT),
            microsoft.QLinearAdd(*SIGNED, bytes_of(9), 0.0137, np.int8(0), 0.0313, np.int8(5)),
            microsoft.QLinearMul(*X, *quantized(6, scale=0.0119), *RESULT),
            microsoft.QLinearSigmoid(*X, 1 / 256, np.uint8(0)),
            microsoft.QLinearLeakyRelu(*SIGNED, 0.0123, np.int8(-90), alpha=0.2),
            microsoft.QLinearSoftmax(*X, 1 / 256, np.uint8(0), axis=1, opset=13),
            microsoft.QLinearSoftmax(*X, 1 / 256, np.uint8(0), axis=2, opset=11),
            microsoft.QLinearConcat(*RESULT, *X, *quantized(2, 1, 5, 6, scale=0.04), axis=1),
            microsoft.QLinearWhere(bools(5, 1), *X, *quantized(6, scale=0.04), *RESULT),
            microsoft.QLinearGlobalAveragePool(*X, 0.0031, np.uint8(99)),
            microsoft.QLinearGlobalAveragePool(*X, 0.0031, np.uint8(99), channels_last=1),
            microsoft.QLinearAveragePool(*X, *RESULT, kernel_shape=[3, 2], pads=[1, 0, 1, 1]),
            microsoft.QLinearAveragePool(*X, *RESULT, kernel_shape=[2, 2], channels_last=1),
            microsoft.QuantizeLinear(floats(7), 0.001, np.uint16(3000)),
            microsoft.DequantizeLinear(bytes_of(7, dtype=np.int16), 0.001, np.int16(-5)),
        ],
    ),
    Case(
        "products",
        [
            microsoft.QGemm(*(a := quantized("n", 9)), B, scales(20), np.zeros(20, np.int8)),
            microsoft.QGemm(
                *quantized(9, 4),
                *(constant_bytes(20, 9, dtype=np.uint8), 0.002, np.uint8(130)),
                weights(20, low=-9999, high=9999, dtype=np.int32),
                *RESULT,
                transA=1,
                transB=1,
                alpha=0.7,
            ),
            microsoft.MatMulIntegerToFloat(a[0], B, a[1], scales(20), a[2], None, weights(20)),
            microsoft.DynamicQuantizeMatMul(floats(2, "n", 9), B, 0.01, np.int8(3), weights(20)),
            microsoft.QLinearConv(
                *X,
                *(constant_bytes(4, 6, 2, 2), 0.001, np.int8(0)),
                *RESULT,
                channels_last=1,
            ),
        ],
        sizes=along("n", 1, 6),
    ),
    Case(
        "blocks",
        [
            nbits(x := floats(2, 3, 64), 64, 4, 32),
            nbits(x, 64, 8, 16, np.uint8),
            nbits(x, 64, 2, 16, np.uint8),
            nbits(x, 64, 4, 16, np.float32),
            # With g_idx, ONNX Runtime agrees with the formula only for unpacked zero points.
            nbits(x, 64, 4, 16, np.float32, g_idx=np.arange(64, dtype=np.int32) % 4),
            nbits(floats(3, 40), 40, 4, 16, np.uint8, bias=weights(19)),
            gathered(nibbles(5, 40), scales(5, 3), nibbles(5, 3)),
            gathered(nibbles(40, 5), scales(3, 5), gather_axis=1, quantize_axis=0),
            gathered(nibbles(3, 20), scales(3, 2), gather_axis=1),
            gathered(constant_bytes(5, 24, dtype=np.uint8), scales(5, 3)),
            gathered(
                constant_bytes(5, 24, dtype=np.uint8),
                scales(5, 3),
                constant_bytes(5, 2, dtype=np.uint8),
            ),
        ],
    ),
]
