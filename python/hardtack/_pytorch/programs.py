"""An ExportedProgram, or its .pt2 file, as a module with an example and ranges of its own."""

import inspect
import zipfile
from collections.abc import Container
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from .._runtime.errors import UsageError
from .assumptions import traced_inputs
from .eager import Eager, summary
from .layout import UNBOUNDED, Layout, Link, Place, Range
from .trees import bind, map_arguments


def load_program(path: Path) -> torch.export.ExportedProgram:
    hint = "a .pt2 is what torch.export.save() writes; load it with the PyTorch that wrote it"
    if not path.is_file():
        raise UsageError(f"cannot read {path}: there is no such file")
    if not zipfile.is_zipfile(path):
        raise UsageError(f"{path.name} is not a .pt2 file, or is cut short", hint)
    try:
        with path.open("rb") as file:
            return torch.export.load(file)
    except Exception as error:
        problem = f"PyTorch {torch.__version__} cannot load {path.name}: {summary(error)}"
        raise UsageError(problem, hint) from error


def open_program(
    program: torch.export.ExportedProgram, example_inputs: Any
) -> tuple[Eager, Layout]:
    module = program.module()
    traced = traced_inputs(program)
    if any(isinstance(leaf, torch.SymInt) for leaf in traced):
        raise UsageError("the program takes a dynamic int", "pass it in a tensor, or as a size")
    saved = pytree.tree_leaves(program.example_inputs) if program.example_inputs else traced
    leaves = [_example(leaf) for leaf in saved]
    args, kwargs = pytree.tree_unflatten(leaves, program.call_spec.in_spec)
    bound = inspect.signature(module.forward).bind(*args, **kwargs)

    fakes = {id(leaf): fake for leaf, fake in zip(leaves, traced, strict=True)}
    sizes: dict[Place, Any] = {}

    def note_sizes(name: str, leaf: Any) -> None:
        for axis, size in enumerate(fakes[id(leaf)].shape if torch.is_tensor(leaf) else ()):
            if isinstance(size, torch.SymInt) and size.node.expr.free_symbols:
                sizes[name, axis] = size.node.expr

    map_arguments(bound, note_sizes)
    if example_inputs is not None:
        bound = bind(module.forward, example_inputs)
    eager = Eager(module, _by_keyword(bound, kwargs))
    eager.run_or_refuse(eager.examples, "give example_inputs that the program can be called with")
    return eager, _layout(eager, sizes, program.range_constraints)


def _by_keyword(bound: inspect.BoundArguments, keywords: Container[str]) -> inspect.BoundArguments:
    """A program insists on the keywords that it was exported with."""
    parameters = [
        each.replace(kind=each.KEYWORD_ONLY) if name in keywords else each
        for name, each in bound.signature.parameters.items()
    ]
    return inspect.BoundArguments(inspect.Signature(parameters), bound.arguments)


def _example(leaf: Any) -> Any:
    """A tensor of its own. A program that was saved with no example gets one made up."""
    if not torch.is_tensor(leaf):
        return leaf
    if not hasattr(leaf, "fake_mode"):
        return leaf.detach().clone()
    shape = [size if isinstance(size, int) else size.node.hint or 2 for size in leaf.shape]
    return torch.ones(shape, dtype=leaf.dtype)


def _layout(eager: Eager, sizes: dict[Place, Any], constraints: Any) -> Layout:
    names: dict[Any, str] = {}
    ranges, links = {}, {}
    # A dimension is named after the first axis that it is the size of.
    for (name, axis), size in sorted(sizes.items(), key=lambda item: not item[1].is_Symbol):
        symbol, *others = size.free_symbols
        offset, term = size.as_coeff_Add()
        factor, rest = term.as_coeff_Mul()
        if others or rest != symbol or factor < 1 or not factor.is_Integer:
            raise UsageError(
                f"axis {axis} of '{name}' has the size {size}, which is not a * n + b",
                "export it with a torch.export.Dim for each dynamic axis",
            )
        if symbol not in names:
            names[symbol] = f"{name}_{axis}" + ("" if size.is_Symbol else "_steps")
            typical = (eager.examples[name].shape[axis] - int(offset)) // int(factor)
            ranges[names[symbol]] = _range(constraints[symbol], typical)
        links[name, axis] = Link(names[symbol], int(factor), int(offset))
    return Layout(eager.shapes(), ranges, links)


def _range(bounds: Any, typical: int) -> Range:
    is_bounded = bounds.upper.is_Integer and bounds.upper < UNBOUNDED
    # Where the user gave no minimum, PyTorch records 0 or 2, and its own module takes 1.
    least = 1 if bounds.lower < (2 if is_bounded else 3) else int(bounds.lower)
    return Range(min(least, typical), typical, int(bounds.upper) if is_bounded else UNBOUNDED)
