"""Two generators of 16x16 pictures with seeded weights, by which the Solana back end is measured.

Each function saves ONNX in a folder and gives the path. A whole model takes `z` and gives `image`.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import onnx
from onnx import helper, numpy_helper

LATENT = 10
DCGAN_INPUT = (1, LATENT, 1, 1)
DENSE_INPUT = (1, LATENT)
DENSE_WIDTHS = (LATENT, 128, 128, 128, 256, 256, 256, 256, 256)

# The input and the output of each piece, as PyTorch numbers the tensors of a layer exported alone.
PIECE_PORTS = {
    "ConvTranspose": ("0", "2"),
    "BatchNormalization": ("input.1", "6"),
    "Relu": ("input.1", "1"),
    "Tanh": ("0", "1"),
}


@dataclass
class _Layer:
    op_type: str
    shape: tuple  # Of its output.
    weights: list
    attributes: dict


@dataclass
class _Network:
    """Passes a batch through layers as they are added, so that batch norm has real statistics."""

    random: np.random.Generator
    batch: np.ndarray
    layers: list = field(default_factory=list)

    def add(self, op_type, result, *weights, **attributes):
        self.batch = result
        weights = [array.astype(np.float32) for array in weights]
        self.layers.append(_Layer(op_type, (1, *result.shape[1:]), weights, attributes))

    def dense(self, width):
        depth = self.batch.shape[1]
        weights = self.random.normal(0, depth**-0.5, (width, depth))
        bias = self.random.normal(0, 0.1, width)
        self.add("Gemm", self.batch @ weights.T + bias, weights, bias, transB=1)

    def transposed_convolution(self, channels, stride, pad):
        count, depth, size, _ = self.batch.shape
        weights = self.random.normal(0, (2 * depth) ** -0.5, (depth, channels, 4, 4))
        span = (size - 1) * stride + 1
        full = np.zeros((count, channels, span + 3, span + 3))
        for y, x in np.ndindex(4, 4):
            taps = np.einsum("nchw,cd->ndhw", self.batch, weights[:, :, y, x])
            full[:, :, y : y + span : stride, x : x + span : stride] += taps
        result = full[:, :, pad : span + 3 - pad, pad : span + 3 - pad]
        attributes = {"kernel_shape": [4, 4], "strides": [stride] * 2, "pads": [pad] * 4}
        self.add("ConvTranspose", result, weights, **attributes)

    def batch_norm(self):
        axes = (0, *range(2, self.batch.ndim))
        mean = self.batch.mean(axes, keepdims=True)
        variance = self.batch.var(axes, keepdims=True)
        scale = self.random.normal(1, 0.1, mean.shape)
        bias = self.random.normal(0, 0.1, mean.shape)
        result = (self.batch - mean) / np.sqrt(variance + 1e-5) * scale + bias
        self.add("BatchNormalization", result, *map(np.ravel, (scale, bias, mean, variance)))


def _network(shape, seed):
    random = np.random.default_rng(seed)
    return _Network(random, random.normal(size=(256, *shape[1:])))


def _save(path, layers, shape, ports=("z", "image")):
    tensors = [ports[0], *(f"hidden{n}" for n in range(1, len(layers))), ports[1]]
    nodes, constants = [], []
    for n, (layer, (given, made)) in enumerate(zip(layers, pairwise(tensors), strict=True)):
        names = [f"layer{n}.weights{k}" for k in range(len(layer.weights))]
        constants += map(numpy_helper.from_array, layer.weights, names)
        nodes.append(helper.make_node(layer.op_type, [given, *names], [made], **layer.attributes))
    graph = helper.make_graph(
        nodes,
        path.stem,
        [helper.make_tensor_value_info(ports[0], onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(ports[1], onnx.TensorProto.FLOAT, layers[-1].shape)],
        constants,
    )
    opsets = [helper.make_opsetid("", 13)]
    onnx.save(helper.make_model(graph, ir_version=7, opset_imports=opsets), path)
    return path


def _dcgan_layers():
    network = _network(DCGAN_INPUT, seed=1)
    for channels, stride, pad in [(8, 1, 0), (4, 2, 1)]:
        network.transposed_convolution(channels, stride, pad)
        network.batch_norm()
        network.add("Relu", np.maximum(network.batch, 0))
    network.transposed_convolution(1, stride=2, pad=1)
    network.add("Tanh", np.tanh(network.batch))
    return network.layers


def dcgan(folder):
    """float[1, 10, 1, 1] to float[1, 1, 16, 16], in eight layers."""
    return _save(folder / "dcgan.onnx", _dcgan_layers(), DCGAN_INPUT)


def dcgan_pieces(folder):
    """The same layers, as a list of the files dcgan-0.onnx to dcgan-7.onnx."""
    layers = _dcgan_layers()
    shapes = [DCGAN_INPUT, *(layer.shape for layer in layers)]
    return [
        _save(folder / f"dcgan-{n}.onnx", [layer], shapes[n], PIECE_PORTS[layer.op_type])
        for n, layer in enumerate(layers)
    ]


def dense_generator(folder):
    """float[1, 10] to float[1, 256], by dense layers with batch norm and LeakyReLU, then tanh."""
    network = _network(DENSE_INPUT, seed=2)
    for width in DENSE_WIDTHS[1:-1]:
        network.dense(width)
        network.batch_norm()
        network.add("LeakyRelu", np.maximum(network.batch, 0.2 * network.batch), alpha=0.2)
    network.dense(DENSE_WIDTHS[-1])
    network.add("Tanh", np.tanh(network.batch))
    return _save(folder / "generator.onnx", network.layers, DENSE_INPUT)


def latent(shape, seed=0):
    """An input such as these models expect: `latent(DCGAN_INPUT)`."""
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)
