"""Compiles trained models ahead of time.

model = hardtack.compile("model.onnx", dims={"seq": (1, 512)})
outputs = model(input_ids=ids)
hardtack.build("model.onnx", targets=["pi4"], emit=["wheel"], out="dist")
"""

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

__version__ = "0.1.0"

__all__ = [
    "Built",
    "DataError",
    "HardtackError",
    "InputError",
    "InternalError",
    "MachineError",
    "Model",
    "ModelOptions",
    "Port",
    "ShapeError",
    "Stream",
    "UnsupportedCpuError",
    "UsageError",
    "build",
    "compile",
    "load",
]
