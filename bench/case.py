"""What is measured: a model, its inputs and the sizes that a runtime may count on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from zoo.inputs import Tensors
from zoo.models import Model

Runner = Callable[[], Tensors]


@dataclass(frozen=True)
class Case:
    name: str
    file: Path
    inputs: Tensors
    dims: dict[str, int]  # Every runtime is told that these are fixed.
    dynamic: bool = False


def cases_of(model: Model) -> list[Case]:
    """A model with dynamic sizes is measured twice: with them fixed, and as it is."""
    file, inputs = model.file(), model.samples()[0]
    name = model.name.removesuffix(".dynamo")
    cases = [Case(name, file, inputs, model.dims)]
    if model.dims:
        cases.append(Case(f"{name}, dynamic", file, inputs, {}, dynamic=True))
    return cases
