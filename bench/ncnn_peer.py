"""ncnn as a peer. It reads no ONNX, so its converter, pnnx, goes first."""

import importlib.util
import subprocess
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper

from bench.case import Case, Runner, axes
from bench.race import Contender
from zoo.command import Failure
from zoo.inputs import Tensors

# pnnx runs the model on small random integers, and crashes if one is not a row of its table.
LEAST_TABLE_ROWS = 128


def adapt(model: onnx.ModelProto, inputs: Tensors) -> Tensors:
    """Makes the edits that a user of ncnn would, and gives the inputs in their order and new types.

    It has no cast, so integers other than indices, such as a mask, become floats.
    """
    gathers = [node for node in model.graph.node if node.op_type == "Gather"]
    tables = {node.input[0] for node in gathers if node.input[1] in inputs}
    for table in model.graph.initializer:
        if table.name in tables and table.dims[0] < LEAST_TABLE_ROWS:
            rows = np.resize(numpy_helper.to_array(table), (LEAST_TABLE_ROWS, *table.dims[1:]))
            table.CopyFrom(numpy_helper.from_array(rows, table.name))
    indices = {node.input[1] for node in gathers}
    adapted = {}
    for port in (port for port in model.graph.input if port.name in inputs):
        adapted[port.name] = inputs[port.name]
        for axis, extent in zip(axes(port), inputs[port.name].shape, strict=True):
            axis.dim_value = extent
        if port.name not in indices:
            port.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
            adapted[port.name] = inputs[port.name].astype(np.float32)
    return adapted


def convert(case: Case, folder: Path) -> None:
    package = importlib.util.find_spec("pnnx")  # Importing it would load PyTorch.
    assert package is not None and package.origin is not None
    model = onnx.load(case.file)
    inputs = adapt(model, case.inputs)
    for index, array in enumerate(inputs.values()):
        np.save(folder / f"in{index}.npy", array)
    words = [f"ncnnparam={folder}/model.param", f"ncnnbin={folder}/model.bin", "fp16=0"]
    command = [str(Path(package.origin).with_name("pnnx")), "model.onnx", *words]
    with tempfile.TemporaryDirectory() as scratch:  # It leaves many files beside its input.
        onnx.save(model, Path(scratch) / "model.onnx")
        done = subprocess.run(command, cwd=scratch, capture_output=True, check=False)
    if done.returncode != 0:
        raise Failure(f"pnnx exited with {done.returncode}")


def ncnn_net(case: Case, threads: int) -> Contender:
    converted = partial(case.derived, "pnnx", "pnnx", partial(convert, case))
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
        folder = converted()
        if net.load_param(f"{folder}/model.param") or net.load_model(f"{folder}/model.bin"):
            raise Failure("it lacks a layer that pnnx wrote")
        # It has no axis for a batch of one, and no 64-bit integers.
        arrays = [np.load(folder / f"in{i}.npy") for i in range(len(case.inputs))]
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

    return Contender(load, threads, converted)
