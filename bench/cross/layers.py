"""One layer for each heavy routine, of a size that real models have."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from bench.case import Case

Shapes = dict[str, tuple[int, ...]]


@dataclass(frozen=True)
class Layer:
    nodes: str  # In ONNX's text form, from the inputs and weights to y.
    inputs: Shapes
    weights: Shapes
    quantised: bool = False


def convolution(x: tuple[int, ...], w: tuple[int, ...], attributes: str) -> Layer:
    """With channels last on both sides, as they are in the midst of a network."""
    nodes = f"""
        planes = Transpose<perm = [0, 3, 1, 2]>(x)
        sums = Conv<{attributes}>(planes, w, bias)
        active = Relu(sums)
        y = Transpose<perm = [0, 2, 3, 1]>(active)"""
    return Layer(nodes, {"x": x}, {"w": w, "bias": w[:1]})


STEM = """
    sums = Conv<pads = [3, 3, 3, 3], strides = [2, 2]>(x, w, bias)
    active = Relu(sums)
    y = Transpose<perm = [0, 2, 3, 1]>(active)"""
ATTENTION = """
    keys = Transpose<perm = [0, 1, 3, 2]>(k)
    scores = MatMul(q, keys)
    shares = Softmax(scores)
    y = MatMul(shares, v)"""
PADDED = "pads = [1, 1, 1, 1]"

LAYERS = {
    "matmul": Layer("y = MatMul(x, w)", {"x": (128, 384)}, {"w": (384, 384)}),
    "pointwise": convolution((1, 28, 28, 192), (64, 192, 1, 1), "group = 1"),
    "direct": convolution((1, 42, 42, 64), (128, 64, 3, 3), f"{PADDED}, strides = [3, 3]"),
    "strided": convolution((1, 56, 56, 64), (128, 64, 3, 3), f"{PADDED}, strides = [2, 2]"),
    "stem": Layer(STEM, {"x": (1, 3, 64, 224)}, {"w": (64, 3, 7, 7), "bias": (64,)}),
    "winograd": convolution((1, 28, 28, 64), (64, 64, 3, 3), PADDED),
    "lines": convolution((1, 1, 512, 64), (64, 64, 1, 7), "pads = [0, 3, 0, 3]"),
    "depthwise": convolution((1, 56, 56, 144), (144, 1, 3, 3), f"{PADDED}, group = 144"),
    "grouped": convolution((1, 28, 28, 128), (128, 4, 3, 3), f"{PADDED}, group = 32"),
    "attention": Layer(ATTENTION, dict.fromkeys("qkv", (1, 12, 128, 32)), {}),
    "int8": Layer("y = MatMulInteger(x, w)", {"x": (128, 384)}, {"w": (384, 384)}, quantised=True),
}


def write_layer(name: str, folder: Path) -> Case:
    layer = LAYERS[name]
    random = np.random.default_rng(0)

    def values(shape: tuple[int, ...], integer_type: type[np.integer[Any]]) -> NDArray[Any]:
        if not layer.quantised:
            return random.uniform(-1, 1, shape).astype(np.float32)
        # Larger bytes would saturate ONNX Runtime's sums of pairs.
        return random.integers(0, 128, shape).astype(integer_type)

    given, result = ("uint8", "int32") if layer.quantised else ("float", "float")
    inputs = ", ".join(f"{given}{list(shape)} {x}" for x, shape in layer.inputs.items())
    any_shape = ", ".join("?" for _ in next(iter(layer.inputs.values())))
    model = onnx.parser.parse_model(
        f"""<ir_version: 8, opset_import: ["": 17]>
        {name} ({inputs}) => ({result}[{any_shape}] y) {{ {layer.nodes} }}"""
    )
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(values(shape, np.int8), w)
        for w, shape in layer.weights.items()
    )
    file = folder / f"{name}.onnx"
    onnx.save(model, file)
    return Case(name, file, {x: values(shape, np.uint8) for x, shape in layer.inputs.items()}, {})
