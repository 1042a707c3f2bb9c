"""Tests whose expected values are not what their models mean, each with a second opinion.

A dispute is checked on every run: the suite's values must differ from the second opinion, and ours
must agree with it, both at the suite's tolerance.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import OpRun

from cases.case import onnx_reference, onnx_runtime
from onnx_suite.judges import assert_close


@dataclass
class Dispute:
    names: str  # A regular expression.
    second_opinion: Callable  # (model, inputs) -> outputs
    evidence: str

    def settle(self, found, problem):
        outputs = self.second_opinion(problem.model, problem.inputs)
        right = {
            name: np.asarray(output).astype(expected.dtype)
            for (name, expected), output in zip(problem.expected.items(), outputs, strict=True)
        }
        assert_close(found, right, problem)
        try:
            assert_close(right, problem.expected, problem)
        except AssertionError:
            return
        raise AssertionError("the second opinion agrees with the suite, so there is no dispute")


def in_float64(model, inputs):
    wide = {name: x.astype(np.float64) if x.dtype.kind == "f" else x for name, x in inputs.items()}
    return onnx_reference(model, wide)


class Softmax(OpRun):
    """For onnx.reference: a Softmax that rounds only its result."""

    def _run(self, x, axis=-1):
        weights = np.exp(x.astype(np.float64) - x.max(axis, keepdims=True))
        return ((weights / weights.sum(axis, keepdims=True)).astype(x.dtype),)


def with_exact_softmax(model, inputs):
    return ReferenceEvaluator(model, new_ops=[Softmax]).run(None, inputs)


INVERTED_ODDS = (
    "ONNX's expansion of Bernoulli is `Greater(uniform, p)`, which is true with the chance 1 - p,"
    " while the expected values are drawn with the chance p. Our draws are checked against 1 - p."
)

DISPUTES = [
    Dispute(
        "dft_inverse(_opset19)?",
        in_float64,
        "Ten imaginary parts are exactly 0, and the suite expects 1.9e-7 with a tolerance of 1e-7:"
        " the rounding error of NumPy's float32 FFT. Second opinion: `onnx.reference` in float64.",
    ),
    Dispute(
        "logsoftmax_small_log_probability_.*_expanded(_ver18)?",
        onnx_reference,
        "The expected values are those of LogSoftmax, whose own tests pass. The model is its"
        " expansion, `x - log(sum(exp(x)))`, in which the sum rounds to 1 and the small term is"
        " lost. Second opinion: `onnx.reference` on the expansion.",
    ),
    Dispute(
        "attention_4d_causal_fp16_expanded",
        with_exact_softmax,
        "The expected values come from a Softmax that rounds each exponential and their sum to"
        " float16. Second opinion: `onnx.reference`, with a Softmax that rounds only its result.",
    ),
    Dispute(
        "averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",
        onnx_runtime,
        "The model has no padding, yet the suite counts the cells by which `ceil_mode` overhangs"
        " the input as if they were padding. Second opinion: ONNX Runtime.",
    ),
]


def dispute_over(problem):
    return next((entry for entry in DISPUTES if re.fullmatch(entry.names, problem.name)), None)
