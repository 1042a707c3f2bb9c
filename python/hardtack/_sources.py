"""Makes whatever stands for a model into a file that the command reads."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, Union, cast

from ._options import ModelOptions, StrPath, model_file
from ._pytorch import is_pytorch, require_packages
from ._runtime.errors import UsageError
from ._runtime.model import Model


class _Proto(Protocol):
    def SerializeToString(self) -> bytes: ...


ModelLike = Union[StrPath, bytes, bytearray, memoryview, _Proto, Callable[..., Any]]
"""A path, the bytes of an ONNX file, an onnx.ModelProto, or a torch.nn.Module."""


@dataclass(frozen=True)
class Source:
    path: Path
    options: ModelOptions
    """What the command is to be given for this file: the user's options, or what came of them."""
    check: Callable[[Model], object] | None = None
    """Raises if the model, compiled for this machine, is not what the user gave."""
    chained: tuple[Path, ...] = ()
    """The models that follow this one in a chain."""
    as_module: Callable[[Model], object] | None = None
    """For a PyTorch model, wraps what was compiled for a GPU."""


def _try_on(inputs: Any) -> Callable[[Model], object]:
    return lambda model: model(*inputs) if isinstance(inputs, tuple) else model(inputs)


def options_for(name: str, names: list[str], options: ModelOptions) -> ModelOptions:
    """Leaves out the entries, such as "rec:x", that pick another of several models."""
    others = tuple(f"{other}:" for other in names if other != name)
    kept = {
        keyword: {key: each for key, each in value.items() if not key.startswith(others)}
        if isinstance(value, Mapping)
        else value
        for keyword, value in options.items()
    }
    return cast(ModelOptions, kept)


def _pieces(model: Any, is_chain: bool) -> list[Any]:
    if not isinstance(model, (list, tuple)):
        return [model]
    if not is_chain:
        raise UsageError(
            f"a {type(model).__name__} is not a model",
            "join the models in it with chain=True, or give a dict of them by name",
        )
    if not model:
        raise UsageError("there is no model in the list")
    if any(is_pytorch(piece) and not isinstance(piece, (str, PathLike)) for piece in model):
        raise UsageError(
            "chain=True does not join PyTorch modules",
            "put them in a torch.nn.Sequential, or give their .pt2 or .onnx files",
        )
    return list(model)


def prepare(
    name: str, model: Any, example_inputs: Any, options: ModelOptions, folder: Path
) -> Source:
    """`folder` is empty, and lasts until the model has been built and checked."""
    if is_pytorch(model):
        require_packages()
        from ._pytorch.source import pytorch_source

        return pytorch_source(name, model, example_inputs, options, folder)
    options = options.copy()
    if options.pop("tolerance", None) is not None:
        raise UsageError("`tolerance` is for the check of a PyTorch model, and this is not one")
    check = None if example_inputs is None else _try_on(example_inputs)
    paths = [model_file(piece, folder) for piece in _pieces(model, bool(options.get("chain")))]
    return Source(paths[0], options, check, tuple(paths[1:]))
