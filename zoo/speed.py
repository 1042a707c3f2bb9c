"""A rough timing beside ONNX Runtime, to show a missing kernel. bench/ has the careful one."""

import time
from pathlib import Path

import onnxruntime

from zoo.command import Program
from zoo.inputs import Tensors

ROUNDS = 3
SECONDS_PER_ROUND = 0.3


def compare_speed(program: Program, model: Path, inputs: Tensors) -> tuple[float, float]:
    """The seconds of our fastest run and of ONNX Runtime's, on one thread. They take turns."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(model, options)
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(program.fastest_run(inputs, SECONDS_PER_ROUND))
        end = time.perf_counter() + SECONDS_PER_ROUND
        while (start := time.perf_counter()) < end:
            session.run(None, inputs)
            theirs.append(time.perf_counter() - start)
    return min(ours), min(theirs)
