"""The right answers: ONNX Runtime, with its graph optimisations off."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from zoo.command import Failure
from zoo.inputs import Tensors

TOLERANCE = 1e-4
LEAST_COSINE = 0.999

# Given who is checked, the actual outputs and the expected ones, it returns the error or fails.
Check = Callable[[str, Tensors, Tensors], float]


class Oracle:
    def __init__(self, model: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Without VNNI, the default kernels for 8-bit products saturate.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._session = onnxruntime.InferenceSession(model, options)

    def __call__(self, inputs: Tensors) -> Tensors:
        names = [output.name for output in self._session.get_outputs()]
        outputs = self._session.run(names, inputs)
        return dict(zip(names, map(as_tensor, outputs), strict=True))


def as_tensor(output: Any) -> NDArray[Any]:
    """ZipMap gives a map for each row, where hardtack gives a matrix."""
    if isinstance(output, list):
        return np.array([list(row.values()) for row in output], np.float32)
    return np.asarray(output)


def same_shapes(who: str, actual: Tensors, expected: Tensors) -> dict[str, tuple[int, ...]]:
    shapes, expected_shapes = (
        {name: tensor.shape for name, tensor in tensors.items()} for tensors in (actual, expected)
    )
    if shapes != expected_shapes:
        raise Failure(f"{who} gave the outputs {shapes}, not {expected_shapes}")
    return shapes


def check(who: str, actual: Tensors, expected: Tensors) -> float:
    """Returns the largest error over the largest value, or fails if that passes the tolerance."""
    shapes = same_shapes(who, actual, expected)
    errors = [
        np.abs(actual[name] - tensor).max() / (np.abs(tensor).max() or 1)
        for name, tensor in expected.items()
    ]
    error = float(np.max(errors))
    if not error <= TOLERANCE:  # Written so that NaN fails.
        raise Failure(f"{who} is off by {error:.1e} at the output shapes {shapes}")
    return error


def check_cosine(
    who: str, actual: Tensors, expected: Tensors, least: float = LEAST_COSINE
) -> float:
    """Returns 1 less the worst cosine similarity of an item of the batch.

    It is for models that quantise as they run, where a change in the last bit moves a whole step.
    """
    shapes = same_shapes(who, actual, expected)
    cosines = [
        np.vdot(found, item) / (np.linalg.norm(found) * np.linalg.norm(item))
        for name, tensor in expected.items()
        for found, item in zip(actual[name], tensor, strict=True)
    ]
    cosine = float(np.min(cosines))
    if not cosine >= least:
        raise Failure(f"{who} has a cosine similarity of {cosine:.5f} at the shapes {shapes}")
    return 1 - cosine
