"""Models of a few nodes, written in ONNX's text syntax, for tests of the command."""

import numpy as np
import onnx
import onnx.parser

WEIGHTS = np.arange(12, dtype=np.float32).reshape(4, 3) / 4 - 1


def parse(text, **constants):
    """The model `(inputs) => (outputs) { nodes }`, with the given arrays as initializers."""
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> graph {text}')
    for name, array in constants.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    for number, node in enumerate(model.graph.node):
        node.name = f"node{number}"
    return model


def save(path, text, **constants):
    onnx.save(parse(text, **constants), path)
    return path


def identity(folder, port):
    """Gives back its input `x`, whose type is `port`, such as "float[1, n]"."""
    return save(folder / "same.onnx", f"({port} x) => ({port} y) {{ y = Identity(x) }}")


def layer(folder):
    """y = layer_of(x), for any batch."""
    text = """(float[batch, 4] x) => (float[batch, 3] y) {
        product = MatMul(x, weights)
        y = Relu(product)
    }"""
    return save(folder / "layer.onnx", text, weights=WEIGHTS)


def layer_of(x):
    return np.maximum(x @ WEIGHTS, 0)


def pair(folder):
    """Two inputs and two outputs, which pass through unchanged."""
    text = """(float[m, n] a, int64[k] b) => (float[m, n] c, int64[k] d) {
        c = Identity(a)
        d = Identity(b)
    }"""
    return save(folder / "pair.onnx", text)


def rename_input(path, name):
    model = onnx.load(path)
    old = model.graph.input[0].name
    model.graph.input[0].name = name
    for node in model.graph.node:
        node.input[:] = [name if operand == old else operand for operand in node.input]
    onnx.save(model, path)
    return path
