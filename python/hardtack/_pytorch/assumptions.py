"""What PyTorch took for granted about sizes as it traced a module. ONNX keeps none of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import sympy
import torch
from torch.export.graph_signature import InputKind
from torch.fx.experimental.symbolic_shapes import SYMPY_INTERP
from torch.utils._sympy.printers import PythonPrinter

from .._runtime.errors import UsageError
from .layout import Layout, Place, Shapes
from .samples import Assumption

KEEP_SIZES_SYMBOLIC = (
    "write x.shape[0] for len(x) and torch.sym_int() for int(), and do not loop or branch on a "
    "dynamic size; or leave the axis out of dims"
)

_LIBRARIES = Path(torch.__file__).parent, Path(__file__).parent


def traced_inputs(program: torch.export.ExportedProgram) -> list[Any]:
    """The leaves of the arguments, as fake tensors with symbolic sizes."""
    nodes = program.graph.find_nodes(op="placeholder")
    pairs = zip(nodes, program.graph_signature.input_specs, strict=True)
    return [node.meta.get("val") for node, spec in pairs if spec.kind == InputKind.USER_INPUT]


def find_assumptions(program: torch.export.ExportedProgram, layout: Layout) -> list[Assumption]:
    """Refuses an export that has fixed a dynamic axis outright."""
    tensors = dict(zip(layout.examples, traced_inputs(program), strict=True))
    axes = layout.dynamic_axes()
    if not axes:
        return []
    sizes = {(name, axis): tensors[name].shape[axis] for name, axis in axes}
    environment = next(iter(tensors.values())).fake_mode.shape_env
    # The symbol that an axis began with, before it was found equal to something else.
    symbols = {
        size.node._expr: place
        for place, size in sizes.items()
        if isinstance(size, torch.SymInt) and size.node._expr.is_Symbol
    }
    for (name, axis), size in sizes.items():
        if isinstance(size, int) or environment.bound_sympy(size.node.expr).is_singleton():
            label, wanted = axes[name, axis]
            where = "" if isinstance(size, int) else _frozen_at(environment, size.node._expr)
            raise UsageError(
                f"the export froze '{label}', axis {axis} of '{name}', at {int(size)}{where}, but "
                f"it should run from {wanted.min} to {wanted.max}",
                KEEP_SIZES_SYMBOLIC,
            )
    labels = {symbol: sympy.Symbol(axes[place][0]) for symbol, place in symbols.items()}
    return [
        Assumption(f"{_in_python(fact.xreplace(labels))}{where}", _Condition.of(fact, symbols))
        for fact, where in dict(_facts(environment, list(symbols))).items()
        if fact.free_symbols and fact.free_symbols <= symbols.keys()
    ]


def users_line(frames: Any) -> str:
    """ " at FILE:LINE", for the innermost frame that is neither PyTorch's nor ours."""
    for frame in reversed(frames):
        path = Path(frame.filename)
        if path.is_file() and not any(path.is_relative_to(library) for library in _LIBRARIES):
            return f" at {frame.filename}:{frame.lineno}"
    return ""


def _at(location: Any) -> str:
    frame = getattr(location, "framework_loc", None)
    return users_line([frame]) if hasattr(frame, "filename") else ""


def _frozen_at(environment: Any, symbol: Any) -> str:
    bounds = environment.var_to_range_sloc.get(symbol)
    return _at(environment.replacements_slocs.get(symbol)) or _at(getattr(bounds, "upper", None))


def _facts(environment: Any, symbols: list[Any]) -> Iterator[tuple[Any, str]]:
    for guard in environment.guards:
        yield guard.expr, _at(guard.sloc)
    for asserts in environment.deferred_runtime_asserts.values():
        for check in asserts:
            yield check.expr, ""
    for symbol in symbols:
        if symbol in environment.replacements:
            equal = sympy.Eq(symbol, environment.replacements[symbol])
            yield equal, _at(environment.replacements_slocs.get(symbol))
        bounds, origins = environment.var_to_range[symbol], environment.var_to_range_sloc[symbol]
        if bounds.lower > 1:
            yield symbol >= bounds.lower, _at(origins.lower)
        if bounds.upper.is_Integer:
            yield symbol <= bounds.upper, _at(origins.upper)


def _in_python(fact: Any) -> str:
    return str(PythonPrinter().doprint(fact))


@dataclass(frozen=True)
class _Condition:
    """Compiled, as it is tried at thousands of sizes."""

    code: Any
    places: dict[str, Place]

    @classmethod
    def of(cls, fact: Any, symbols: dict[Any, Place]) -> "_Condition":
        places = {symbol.name: symbols[symbol] for symbol in fact.free_symbols}
        return cls(compile(_in_python(fact), "<assumption>", "eval"), places)

    def __call__(self, shapes: Shapes) -> bool:
        sizes = {symbol: shapes[name][axis] for symbol, (name, axis) in self.places.items()}
        try:
            return bool(eval(self.code, SYMPY_INTERP | sizes))
        except (ArithmeticError, ValueError):
            return False
