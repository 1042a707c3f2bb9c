"""A tiny perceptron: its executable is little more than what every executable carries."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from bench.case import Case, file_case
from zoo.models import cached

WIDTHS = (32, 64, 64, 10)


def write_mlp(path: Path) -> None:
    random = np.random.default_rng(0)
    nodes, weights = [], []
    value = "input"
    for layer, (inputs, outputs) in enumerate(pairwise(WIDTHS)):
        if layer > 0:
            nodes.append(helper.make_node("Relu", [value], [f"relu{layer}"]))
            value = f"relu{layer}"
        parameters = {f"weight{layer}": (inputs, outputs), f"bias{layer}": (outputs,)}
        for name, shape in parameters.items():
            weights.append(numpy_helper.from_array(random.standard_normal(shape, np.float32), name))
        nodes.append(helper.make_node("Gemm", [value, *parameters], [f"dense{layer}"]))
        value = f"dense{layer}"
    graph = helper.make_graph(
        nodes,
        "mlp",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, WIDTHS[0]])],
        [helper.make_tensor_value_info(value, TensorProto.FLOAT, [1, WIDTHS[-1]])],
        weights,
    )
    onnx.save(
        helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), path
    )


def mlp_case() -> Case:
    return file_case(cached("mlp", write_mlp), {})
