"""Compiles trained models ahead of time.

model = hardtack.compile("model.onnx", dims={"seq": (1, 512)})
outputs = model(input_ids=ids)
hardtack.build("model.onnx", targets=["pi4"], emit=["wheel"], out="dist")
"""

from typing import TYPE_CHECKING, Any

from . import capi
from ._building import Built, build, compile, load
from ._options import ModelOptions
from ._runtime.errors import (
    DataError,
    HardtackError,
    InputError,
    InternalError,
    MachineError,
    ShapeError,
    UnsupportedCpuError,
    UsageError,
)
from ._runtime.model import Model, Port, Stream
from ._runtime.ort import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    IOBinding,
    ModelMetadata,
    NodeArg,
    OrtValue,
    RunOptions,
    SessionOptions,
    disable_telemetry_events,
    enable_telemetry_events,
    get_all_providers,
    get_available_providers,
    get_device,
    preload_dlls,
    set_default_logger_severity,
    set_default_logger_verbosity,
    set_seed,
)
from ._session import InferenceSession

if TYPE_CHECKING:
    from ._pytorch.cuda_module import CudaModule as CudaModule

__version__ = "0.1.0"

__all__ = [
    "Built",
    "DataError",
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "HardtackError",
    "IOBinding",
    "InferenceSession",
    "InputError",
    "InternalError",
    "MachineError",
    "Model",
    "ModelMetadata",
    "ModelOptions",
    "NodeArg",
    "OrtValue",
    "Port",
    "RunOptions",
    "SessionOptions",
    "ShapeError",
    "Stream",
    "UnsupportedCpuError",
    "UsageError",
    "build",
    "capi",
    "compile",
    "disable_telemetry_events",
    "enable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "load",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
]


def __getattr__(name: str) -> Any:
    """CudaModule is a torch.nn.Module, and only those who ask for it need PyTorch."""
    if name != "CudaModule":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._pytorch.cuda_module import CudaModule

    return CudaModule
