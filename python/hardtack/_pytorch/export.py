"""Takes a module to an ONNX file, through PyTorch's own exporter."""

import logging
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from onnxscript import ir
from torch.fx.experimental.symbolic_shapes import GuardOnDataDependentSymNode
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from .._runtime.errors import UsageError
from .assumptions import KEEP_SIZES_SYMBOLIC, find_assumptions, users_line
from .eager import Eager, summary
from .layout import Layout
from .samples import Assumption
from .translations import translation_table


def export(eager: Eager, layout: Layout, path: Path) -> list[Assumption]:
    # PyTorch treats an axis of size 0 or 1 as a special case.
    point = {name: sizes.clamp(max(sizes.typical, 2)) for name, sizes in layout.dimensions.items()}
    inputs = eager.inputs(layout.shapes(point))
    outputs = eager.run_or_refuse(inputs, "check that dims names the right axes, and all of them")
    if not outputs:
        raise UsageError("the module returns no tensor", "return tensors, in any container")
    for name, output in outputs.items():
        if output.is_complex():
            raise UsageError(f"the result '{name}' is complex", "return torch.view_as_real() of it")

    dynamic: dict[str, dict[int, Any]] = {name: {} for name in inputs}
    for name, axis in layout.dynamic_axes():
        dynamic[name][axis] = torch.export.Dim.AUTO
    with eager.borrowed(), _quietly():
        try:
            program = torch.onnx.export(
                _Flat(eager),
                tuple(inputs.values()),
                dynamo=True,
                dynamic_shapes=(tuple(dynamic.values()),) if any(dynamic.values()) else None,
                custom_translation_table=translation_table(),
                optimize=False,
                verbose=False,
            )
        except torch.onnx.OnnxExporterError as error:
            raise _explained(error) from error
    assumptions = find_assumptions(program.exported_program, layout)
    _name_ports(program.model.graph, layout, list(outputs))
    _forget_origins(program.model)
    program.save(path)
    return assumptions


class _Flat(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, eager: Eager) -> None:
        super().__init__()
        self.model = eager.module
        self.training = False
        self._eager = eager

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        with _AreaInTwoAxes():
            outputs = self._eager.call(dict(zip(self._eager.examples, tensors, strict=True)))
        # A copy gives each output a value of its own, even if it is an input or is returned twice.
        return tuple(output.clone() for output in outputs.values())


class _AreaInTwoAxes(TorchFunctionMode):  # type: ignore[misc]
    """adaptive_avg_pool1d freezes the size that it is asked for; adaptive_avg_pool2d does not."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is functional.interpolate and kwargs["mode"] == "area" and args[0].dim() == 3:
            size, scale = kwargs["size"], kwargs["scale_factor"]
            if size is None:
                size = torch.sym_int(args[0].shape[2] * _only(scale))
            return _pool_row(args[0], size)
        if func is functional.adaptive_avg_pool1d:
            return _pool_row(*args, **kwargs)
        return func(*args, **kwargs)


def _only(value: Any) -> Any:
    return value[0] if isinstance(value, tuple | list) else value


def _pool_row(input: torch.Tensor, output_size: Any) -> torch.Tensor:
    return functional.adaptive_avg_pool2d(input.unsqueeze(-2), (1, _only(output_size))).squeeze(-2)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter talks of its own workings, and of packages that the module does not use."""
    loggers = [logging.getLogger(name) for name in ("torch.onnx", "torch.fx", "torch._dynamo")]
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.CRITICAL)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _explained(error: BaseException) -> UsageError:
    while error.__cause__:
        error = error.__cause__
    where = users_line(traceback.extract_tb(error.__traceback__))
    if isinstance(error, GuardOnDataDependentSymNode):
        return UsageError(
            f"PyTorch cannot export the module, whose path depends on a tensor's values{where}",
            "write the branch with torch.where() or torch.cond()",
        )
    return UsageError(
        f"PyTorch cannot export the module{where}: {summary(error)}",
        f"rewrite that step with other operators; {KEEP_SIZES_SYMBOLIC}",
    )


def _name_ports(graph: ir.Graph, layout: Layout, outputs: list[str]) -> None:
    names = [*layout.examples, *outputs]
    for node in graph.all_nodes():
        for value in node.outputs:
            if value.name in names:
                value.name = f"{value.name}/inner"
    for value in list(graph.initializers.values()):
        if value.name in names:
            value.name = f"{value.name}/constant"
    for value, name in zip([*graph.inputs, *graph.outputs], names, strict=True):
        value.name = name

    labels = {place: label for place, (label, _) in layout.dynamic_axes().items()}
    for value, (name, shape) in zip(
        graph.inputs, layout.shapes(layout.typical()).items(), strict=True
    ):
        value.shape = ir.Shape([labels.get((name, axis), size) for axis, size in enumerate(shape)])
    for value in graph.outputs:
        if value.shape is not None:
            value.shape = ir.Shape(
                [size if isinstance(size, int) else None for size in value.shape]
            )


def _forget_origins(model: ir.Model) -> None:
    """Stack traces hold this machine's paths, so equal modules would give unequal files.

    The names of a node's module and operator stay, for --plugin.
    """
    model.graph.metadata_props.clear()
    for node in model.graph.all_nodes():
        for key in node.metadata_props.keys() - {"namespace"}:
            del node.metadata_props[key]
