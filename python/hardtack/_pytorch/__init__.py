"""PyTorch's modules and exported programs. Only those who give one need PyTorch."""

import importlib.util
import os
import sys
from typing import Any

from .._runtime.errors import MachineError


def is_pytorch(model: Any) -> bool:
    if isinstance(model, (str, os.PathLike)):
        return os.fsdecode(model).lower().endswith(".pt2")
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, (torch.nn.Module, torch.export.ExportedProgram))


def require_packages() -> None:
    if sys.version_info < (3, 10):
        raise MachineError("a PyTorch model needs Python 3.10 or later")
    missing = [name for name in ("torch", "onnxscript") if not importlib.util.find_spec(name)]
    if missing:
        raise MachineError(
            f"a PyTorch model needs {' and '.join(missing)}, which {sys.executable} lacks",
            f"run `{sys.executable} -m pip install {' '.join(missing)}`",
        )
