"""DequantizePacked, which ONNX Runtime lacks."""

import numpy as np

from cases.case import Case, onnx_reference
from cases.expressions import Input, op

# The elements and bytes of a block, and where the high bytes of its floats are.
FORMATS = {
    "q1_0": (128, 18, [1]),
    "q2_0": (64, 18, [1]),
    "q4_0": (32, 18, [1]),
    "q4_1": (32, 20, [1, 3]),
    "q5_0": (32, 22, [1]),
    "q5_1": (32, 24, [1, 3]),
    "q8_0": (32, 34, [1]),
    "q8_1": (32, 36, [1]),
    "q2_k": (256, 84, [81, 83]),
    "q3_k": (256, 110, [109]),
    "q4_k": (256, 144, [1, 3]),
    "q5_k": (256, 176, [1, 3]),
    "q6_k": (256, 210, [209]),
    "q8_k": (256, 292, [3]),
    "tq2_0": (256, 66, [65]),
    "iq4_nl": (32, 18, [1]),
    "iq4_xs": (256, 136, [1]),
    "mxfp4": (32, 17, []),
}


def decoded(name, elements, size, exponents):
    def make(random, shape):
        blocks = random.integers(0, 256, (3, size))
        blocks[:, exponents] = [[0x3C], [0xB9], [0x3E]]  # Scales near 1.
        if not exponents:
            blocks[:, 0] = [120, 127, 130]
        return blocks.reshape(shape)

    x = Input(np.uint8, (3 * size,), make)
    return op.DequantizePacked(x, format=f"gguf:{name}", shape=[3, elements])


CASES = [
    Case(
        "formats",
        [decoded(name, *layout) for name, layout in FORMATS.items()],
        opset=29,
        oracle=onnx_reference,
    )
]
