"""Takes a module, an ExportedProgram or a .pt2 file to an ONNX file and a way to check it."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from .._runtime.errors import UsageError
from .._runtime.model import Model
from .check import Check
from .conventions import Evidence
from .dims import narrow, read_dims
from .eager import Eager
from .export import export
from .layout import Layout
from .programs import load_program, open_program
from .samples import Assumption
from .trees import bind

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Conversion:
    path: Path
    eager: Eager
    layout: Layout
    assumptions: list[Assumption]
    tolerance: float

    def dims(self) -> dict[str, tuple[int, int, int]]:
        """For the command's --dim."""
        axes = self.layout.dynamic_axes().values()
        return {label: (sizes.min, sizes.typical, sizes.max) for label, sizes in axes}

    def check(self, model: Model) -> None:
        """Raises if `model` differs from the module, and warns of what could not be compared."""
        Check(self.eager, self.layout, self.assumptions, model, self.tolerance).run()
        for note in self.eager.notes:
            warnings.warn(note, PyTorchWarning, stacklevel=5)


class PyTorchWarning(UserWarning):
    """A part of a module that is left out, or is not checked."""


def convert(
    model: Any,
    example_inputs: Any,
    dims: Mapping[str, Any],
    folder: Path,
    tolerance: float | None = None,
) -> Conversion:
    if isinstance(model, torch.nn.Module):
        model = getattr(model, "_orig_mod", model)  # What torch.compile() wraps.
        name = type(model).__name__.lower()
        eager = _open_module(model, example_inputs)
        layout = read_dims(dims, _evidence(eager))
    else:
        name = "model"
        if not isinstance(model, torch.export.ExportedProgram):
            path = Path(os.fsdecode(model))
            name, model = path.stem, load_program(path)
        eager, layout = open_program(model, example_inputs)
        layout = narrow(layout, dims, _evidence(eager))
    path = folder / f"{name}.onnx"
    assumptions = export(eager, layout, path)
    return Conversion(
        path, eager, layout, assumptions, TOLERANCE if tolerance is None else tolerance
    )


def _open_module(module: torch.nn.Module, example_inputs: Any) -> Eager:
    if isinstance(module, torch.jit.ScriptModule):
        raise UsageError(
            "PyTorch's exporter does not take TorchScript",
            "give the module that it was made from, or an ONNX file of it",
        )
    if example_inputs is None:
        raise UsageError(
            "a PyTorch module needs example_inputs",
            "give what you would call it with, as in example_inputs=torch.rand(1, 3, 224, 224)",
        )
    eager = Eager(module, bind(module.forward, example_inputs))
    eager.run_or_refuse(eager.examples, "give example_inputs that the module can be called with")
    return eager


def _evidence(eager: Eager) -> Evidence:
    layers = eager.module.modules()
    has_time_first = any(not getattr(layer, "batch_first", True) for layer in layers)
    return Evidence(eager.shapes(), eager.runs, has_time_first)
