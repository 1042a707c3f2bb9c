"""The right answers: ONNX Runtime, with its graph optimisations off."""

from pathlib import Path

import numpy as np
import onnxruntime

from zoo.command import Failure
from zoo.inputs import Tensors

TOLERANCE = 1e-4


class Oracle:
    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options)

    def __call__(self, inputs: Tensors) -> Tensors:
        names = [output.name for output in self._session.get_outputs()]
        return dict(zip(names, self._session.run(names, inputs), strict=True))


def check(who: str, actual: Tensors, expected: Tensors) -> float:
    """Returns the largest error over the largest value, or fails if that passes the tolerance."""
    shapes, expected_shapes = (
        {name: tensor.shape for name, tensor in tensors.items()} for tensors in (actual, expected)
    )
    if shapes != expected_shapes:
        raise Failure(f"{who} gave the outputs {shapes}, not {expected_shapes}")
    errors = [
        np.abs(actual[name] - tensor).max() / np.abs(tensor).max()
        for name, tensor in expected.items()
    ]
    error = float(np.max(errors))
    if not error <= TOLERANCE:  # Written so that NaN fails.
        raise Failure(f"{who} is off by {error:.1e} at the output shapes {shapes}")
    return error
