"""The runtimes that hardtack is timed beside. Another is one function and one row of PEERS."""

from collections.abc import Callable

import onnxruntime

from bench.case import Case, Runner
from zoo.inputs import Tensors

ONNX_RUNTIME = "ONNX Runtime"


def onnx_runtime(case: Case) -> Runner:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = 1
    for name, size in case.dims.items():
        options.add_free_dimension_override_by_name(name, size)
    session = onnxruntime.InferenceSession(case.file, options)
    names = [output.name for output in session.get_outputs()]

    def run() -> Tensors:
        return dict(zip(names, session.run(names, case.inputs), strict=True))

    return run


PEERS: dict[str, Callable[[Case], Runner]] = {ONNX_RUNTIME: onnx_runtime}
