"""The runtimes that hardtack is timed beside. Another is one function and one row of PEERS.

Each is imported only by the process that runs it.
"""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import onnx
import onnxruntime

from bench.case import Case, Runner
from bench.ncnn_peer import ncnn_net
from bench.race import Contender
from zoo.command import Failure
from zoo.inputs import Tensors
from zoo.oracle import as_tensor

ONNX_RUNTIME = "ONNX Runtime"
OPTIMISED = "ONNX Runtime, optimised"
NOT_A_TRANSFORMER = "it is not a transformer"


def open_session(case: Case, file: Path, threads: int, settings: dict[str, str]) -> Runner:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    for name, size in case.dims.items():
        options.add_free_dimension_override_by_name(name, size)
    for name, value in settings.items():
        options.add_session_config_entry(name, value)
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return lambda: dict(zip(names, session.run(names, case.inputs), strict=True))


def onnx_runtime(case: Case, threads: int = 1, settings: dict[str, str] | None = None) -> Contender:
    def check(who: str, actual: Tensors, expected: Tensors) -> float:
        return case.check(who, {name: as_tensor(each) for name, each in actual.items()}, expected)

    load = partial(open_session, case, case.file, threads, settings or {})
    return Contender(load, threads, check=check)


def optimised_onnx_runtime(case: Case, threads: int) -> Contender:
    """After its offline optimiser, which fuses attention, GELU and layer norms."""

    def write(folder: Path) -> None:
        model = onnx.load(case.file)
        if not {"MatMul", "Softmax"} <= {node.op_type for node in model.graph.node}:
            raise Failure(NOT_A_TRANSFORMER)
        from onnxruntime.transformers.optimizer import optimize_by_fusion

        optimize_by_fusion(model, "bert").save_model_to_file(str(folder / "model.onnx"))

    def convert() -> Path:
        return case.derived("optimised", "onnxruntime", write) / "model.onnx"

    return Contender(lambda: open_session(case, convert(), threads, {}), threads, convert)


def open_vino(case: Case, threads: int) -> Contender:
    def load() -> Runner:
        # Its converter reports usage when it is imported, unless this module cannot be.
        sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
        import openvino

        core = openvino.Core()
        model = core.read_model(case.file)
        if case.dims:
            model.reshape({name: list(array.shape) for name, array in case.inputs.items()})
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads,
            "NUM_STREAMS": 1,
            "ENABLE_CPU_PINNING": threads > 1,
        }
        request = core.compile_model(model, "CPU", settings).create_infer_request()
        names = list(case.expected())

        def run() -> Tensors:
            outputs = request.infer(case.inputs, share_inputs=True, share_outputs=True)
            return dict(zip(names, outputs.to_tuple(), strict=True))

        return run

    return Contender(load, threads)


PEERS: dict[str, Callable[[Case, int], Contender]] = {
    ONNX_RUNTIME: onnx_runtime,
    OPTIMISED: optimised_onnx_runtime,
    "OpenVINO": open_vino,
    "ncnn": ncnn_net,
}


def peers(case: Case, threads: int = 1, names: Iterable[str] = PEERS) -> dict[str, Contender]:
    return {name: PEERS[name](case, threads) for name in names}
