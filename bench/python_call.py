"""Measures what a call from Python costs, beside ONNX Runtime, and prints Markdown."""

import statistics
import timeit
from collections.abc import Callable

import hardtack
import numpy as np
import onnx.parser
import onnxruntime

from bench.timing import Timer, interleave

CALLS = 200
ROUNDS = 500

# So little work that the time is all overhead.
MODEL = """<ir_version: 9, opset_import: ["": 18]>
graph (float[batch, 4] x) => (float[batch, 4] y) { y = Relu(x) }"""


def per_call(call: Callable[[], object]) -> Timer:
    return lambda: timeit.timeit(call, number=CALLS) / CALLS


def main() -> None:
    proto = onnx.parser.parse_model(MODEL)
    model = hardtack.compile(proto)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    x = np.ones((1, 4), np.float32)
    calls: dict[str, Callable[[], object]] = {
        "`model(x=x)`": lambda: model(x=x),
        "`model(x)`": lambda: model(x),
        '`model.run({"x": x})`': lambda: model.run({"x": x}),
        'ONNX Runtime\'s `run(None, {"x": x})`': lambda: session.run(None, {"x": x}),
    }
    seconds = interleave({name: per_call(call) for name, call in calls.items()}, ROUNDS)
    print("| Call | Best round, µs | Median round, µs |\n| --- | --- | --- |")
    for name, rounds in seconds.items():
        print(f"| {name} | {min(rounds) * 1e6:.1f} | {statistics.median(rounds) * 1e6:.1f} |")


if __name__ == "__main__":
    main()
