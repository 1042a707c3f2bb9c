"""A row of the table: a model, the inputs to run it on, and who knows the right answer."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import onnxruntime
from onnx.reference import ReferenceEvaluator

from cases.expressions import ModelWriter


def onnx_runtime_session(model, quiet=False):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4 if quiet else 3
    options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def onnx_runtime(model, inputs):
    return onnx_runtime_session(model).run(None, inputs)


def onnx_reference(model, inputs):
    with np.errstate(all="ignore"):
        return ReferenceEvaluator(model).run(None, inputs)


def numpy_oracle(function):
    """`function` takes the inputs, in the order of their first use, and lists the outputs."""

    def oracle(model, inputs):
        with np.errstate(all="ignore"):
            return function(*inputs.values())

    return oracle


@dataclass
class Case:
    """A build takes a while, so one case holds many related outputs.

    A row whose oracle is not ONNX Runtime says why in a comment.
    """

    name: str
    outputs: list  # See cases.expressions.
    opset: int = 21
    # One run for each entry, which gives the size of every dynamic axis.
    sizes: tuple | list = ({},)
    oracle: Callable = onnx_runtime
    # Changes the ModelProto in place, for what expressions cannot say.
    edit: Callable | None = None

    def build(self):
        """The model, and the inputs of each run."""
        seed = zlib.crc32(self.name.encode())
        writer = ModelWriter(self.outputs, self.opset, seed)
        if self.edit:
            self.edit(writer.model)
        random = np.random.default_rng(seed + 1)

        def make(value, sizes):
            shape = tuple(sizes[axis] if isinstance(axis, str) else axis for axis in value.shape)
            return np.asarray(value.make(random, shape)).astype(value.dtype)

        names = [value.name for value in writer.model.graph.input]
        runs = [
            dict(zip(names, (make(value, sizes) for value in writer.inputs.values()), strict=False))
            for sizes in self.sizes
        ]
        return writer.model, runs


def along(axis, *sizes):
    """The `sizes` of a case that has one dynamic axis."""
    return [{axis: size} for size in sizes]
