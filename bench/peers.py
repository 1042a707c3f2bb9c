"""The runtimes that hardtack is timed beside. Another is one function and one row of PEERS.

Each is imported only by the process that runs it.
"""

import importlib.util
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from bench.case import Case, Runner, graph_inputs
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


def convert_for_ncnn(case: Case, folder: Path) -> None:
    package = importlib.util.find_spec("pnnx")  # Importing it would load PyTorch.
    assert package is not None and package.origin is not None
    shapes = ",".join(
        f"[{','.join(map(str, array.shape))}]{array.dtype.kind}{array.itemsize * 8}"
        for array in (case.inputs[port.name] for port in graph_inputs(case.file))
    )
    with tempfile.TemporaryDirectory() as scratch:  # It leaves many files beside its input.
        onnx.save(onnx.load(case.file), Path(scratch) / "model.onnx")
        words = [f"ncnnparam={folder}/model.param", f"ncnnbin={folder}/model.bin", "fp16=0"]
        pnnx = str(Path(package.origin).with_name("pnnx"))
        command = [pnnx, "model.onnx", f"inputshape={shapes}", *words]
        done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    if done.returncode != 0:
        raise Failure(f"pnnx exited with {done.returncode}")


def ncnn_net(case: Case, threads: int) -> Contender:
    convert = partial(case.derived, "ncnn", "pnnx", partial(convert_for_ncnn, case))
    pools: list[Any] = []  # The net does not keep its allocators alive.

    def load() -> Runner:
        import ncnn

        net = ncnn.Net()
        net.opt.num_threads = threads
        net.opt.use_vulkan_compute = net.opt.use_bf16_storage = False
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        pools.extend([ncnn.UnlockedPoolAllocator(), ncnn.PoolAllocator()])
        for pool in pools:
            pool.set_size_compare_ratio(0)  # Any block that is large enough is used again.
        net.opt.blob_allocator, net.opt.workspace_allocator = pools
        folder = convert()
        if net.load_param(f"{folder}/model.param") or net.load_model(f"{folder}/model.bin"):
            raise Failure("it lacks a layer that pnnx wrote")
        # It has no axis for a batch of one, and no 64-bit integers.
        arrays = [case.inputs[port.name] for port in graph_inputs(case.file)]
        arrays = [array[0] if array.ndim > 1 and len(array) == 1 else array for array in arrays]
        arrays = [array.astype(np.int32) if array.dtype == np.int64 else array for array in arrays]
        inputs = [ncnn.Mat(array).clone() for array in arrays]
        shapes = {name: tensor.shape for name, tensor in case.expected().items()}

        def run() -> Tensors:
            outputs = {}
            with net.create_extractor() as extractor:
                for index, values in enumerate(inputs):
                    extractor.input(f"in{index}", values)
                for index, (name, shape) in enumerate(shapes.items()):
                    status, values = extractor.extract(f"out{index}")
                    if status != 0:
                        raise Failure(f"it returned the status {status}")
                    outputs[name] = np.array(values).reshape(shape)
            return outputs

        return run

    return Contender(load, threads, convert)


PEERS: dict[str, Callable[[Case, int], Contender]] = {
    ONNX_RUNTIME: onnx_runtime,
    OPTIMISED: optimised_onnx_runtime,
    "OpenVINO": open_vino,
    "ncnn": ncnn_net,
}


def peers(case: Case, threads: int = 1, names: Iterable[str] = PEERS) -> dict[str, Contender]:
    return {name: PEERS[name](case, threads) for name in names}
