"""The command's options for a model, as keywords."""

from __future__ import annotations

import numbers
import os
import shlex
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, TypeVar, Union

import numpy as np

from ._runtime.errors import UsageError, quoted
from ._runtime.values import view_of

StrPath = Union[str, "os.PathLike[str]"]
Size = Union[int, tuple[int, int], tuple[int, int, int]]
"""n, (min, max) or (min, typical, max)."""
_Channels = Union[float, str, Sequence[float]]
_T = TypeVar("_T")
_ForAllOrEach = Union[_T, Mapping[str, _T]]


class ModelOptions(TypedDict, total=False):
    """The keywords of compile() and build(). Among several models, the key "det:x" picks one."""

    shapes: Mapping[str, Sequence[Size]] | None
    dims: Mapping[str, Size | Sequence[Any] | Mapping[Any, Any]] | None
    """All but a Size are for a PyTorch model, whose axes have no names."""
    fix: Mapping[str, Any] | None
    from_: str | Sequence[str] | None
    to: str | Sequence[str] | None
    state: Mapping[str, str] | None
    ops: Mapping[str, Any] | None
    pixels: Mapping[str, str] | None
    resize: _ForAllOrEach[str] | None
    mean: _ForAllOrEach[_Channels] | None
    scale: _ForAllOrEach[_Channels] | None
    model_pixels: _ForAllOrEach[str] | None
    chain: bool | None
    """Joins a list of models end to end."""
    precision: str | int | None
    """f32, f16, int8 or int4; for Solana f32, int8, int12 or int16."""
    calibrate: StrPath | Mapping[str, Any] | Iterable[Any] | None
    """A path, or samples: each a path, a dict of arrays by input, or the array of the one input."""
    keep_float: str | Sequence[str] | None
    max_error: float | None
    weights: str | None
    optimize: str | None
    """speed, or size, with which weights never grow."""
    tune: bool | None
    """First times other tiles and algorithms, and keeps the fastest in the file `tuning`."""
    tuning: StrPath | None
    cc: StrPath | Sequence[str] | None
    cuda: StrPath | None
    """The folder of a CUDA toolkit."""
    cuda_arch: int | str | Sequence[int | str] | None
    """The compute capabilities to compile for, as in 87."""
    tolerance: float | None
    """How far a PyTorch model may be from eager PyTorch, as a share of the largest value."""


def one_or_many(value: str | Iterable[str]) -> list[str]:
    return [value] if isinstance(value, str) else list(value)


def model_file(model: Any, folder: Path) -> Path:
    """The path of a model. One that is in memory, as bytes or a ModelProto, goes into `folder`."""
    if isinstance(model, (str, os.PathLike)):
        return Path(os.fsdecode(model))
    if hasattr(model, "SerializeToString"):
        model = serialise(model)
    if not isinstance(model, (bytes, bytearray, memoryview)):
        raise UsageError(
            f"a {type(model).__name__} is not a model",
            "give a path, the bytes of an ONNX file, an onnx.ModelProto or a torch.nn.Module",
        )
    path = Path(tempfile.mkdtemp(dir=folder), "model.onnx")
    path.write_bytes(model)
    return path


def serialise(proto: Any) -> bytes:
    from google.protobuf.message import EncodeError

    try:
        serialised: bytes = proto.SerializeToString()
    except (EncodeError, ValueError):
        raise UsageError(
            "the ModelProto is over 2 GB, which is more than one ONNX file can hold",
            "write it with onnx.save(model, path, save_as_external_data=True), and give the path",
        ) from None
    return serialised


def _size(size: Any) -> str:
    parts = size if isinstance(size, (tuple, list)) else [size]
    return ":".join(map(str, parts))


def _shape(shape: Any) -> str:
    return shape if isinstance(shape, str) else "x".join(map(_size, shape))


def _numbers(values: Any) -> str:
    if isinstance(values, str):
        return values
    return ",".join(repr(float(value)) for value in np.ravel(values))


def _array_for_file(value: object) -> Any:
    array = view_of(value)
    if array is None:
        array = np.asarray(value)
    if array.dtype.type.__module__ == "ml_dtypes":  # as the command reads these from files
        array = array.astype(np.float32) if array.itemsize == 2 else array.view("V1")
    return array


def _fixed_value(value: object, folder: Path) -> str:
    """Numbers are laid out to suit the input, as on the command line. An array keeps its shape."""
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    if isinstance(value, str):
        return value
    row: Sequence[Any] = value if isinstance(value, (list, tuple)) else [value]
    if len(row) <= 64 and all(isinstance(each, numbers.Real) for each in row):
        return ",".join(
            repr(int(each) if isinstance(each, numbers.Integral) else float(each)) for each in row
        )
    path = Path(tempfile.mkdtemp(dir=folder), "array.npy")
    np.save(path, _array_for_file(value), allow_pickle=False)
    return str(path)


def _samples(samples: Any, folder: Path) -> list[str]:
    if isinstance(samples, (str, os.PathLike, Mapping)) or hasattr(samples, "shape"):
        samples = [samples]
    own = Path(tempfile.mkdtemp(dir=folder), "samples")
    own.mkdir()
    paths = []
    for number, sample in enumerate(samples):
        if isinstance(sample, (str, os.PathLike)):
            paths.append(os.path.abspath(sample))
        elif isinstance(sample, Mapping):
            arrays: dict[str, Any] = {name: _array_for_file(x) for name, x in sample.items()}
            np.savez(own / f"{number:06}.npz", **arrays)
        else:
            np.save(own / f"{number:06}.npy", _array_for_file(sample), allow_pickle=False)
    return [*paths, str(own)] if not paths or any(own.iterdir()) else paths


def _compiler(command: Any) -> str:
    if isinstance(command, str):
        return command
    return shlex.join(map(os.fspath, [command] if isinstance(command, os.PathLike) else command))


def _each(spell: Callable[[Any], str]) -> Callable[[Any], list[str]]:
    return lambda values: [f"{name}={spell(value)}" for name, value in dict(values).items()]


def _all_or_each(spell: Callable[[Any], str]) -> Callable[[Any], list[str]]:
    return lambda value: _each(spell)(value) if isinstance(value, Mapping) else [spell(value)]


def _capabilities(gpus: int | str | Sequence[int | str]) -> list[str]:
    return [str(gpus)] if isinstance(gpus, (int, float, str)) else [str(gpu) for gpu in gpus]


def check_keywords(options: ModelOptions) -> None:
    known = ModelOptions.__annotations__
    if unknown := [keyword for keyword in options if keyword not in known]:
        raise TypeError(f"there is no option {quoted(unknown)}; the model's are {', '.join(known)}")


def option_arguments(options: ModelOptions, folder: Path) -> list[str]:
    """Values that must be files go into `folder`."""
    flags: dict[str, tuple[str, Callable[[Any], list[str]]]] = {
        "shapes": ("--shape", _each(_shape)),
        "dims": ("--dim", _each(_size)),
        "fix": ("--fix", _each(lambda value: _fixed_value(value, folder))),
        "from_": ("--from", one_or_many),
        "to": ("--to", one_or_many),
        "state": ("--state", _each(str)),
        "ops": ("--op", _each(lambda body: str(model_file(body, folder)))),
        "pixels": ("--pixels", _each(str)),
        "resize": ("--resize", _all_or_each(str)),
        "mean": ("--mean", _all_or_each(_numbers)),
        "scale": ("--scale", _all_or_each(_numbers)),
        "model_pixels": ("--model-pixels", _all_or_each(str)),
        "precision": ("--precision", lambda name: [str(name)]),
        "calibrate": ("--calibrate", lambda samples: _samples(samples, folder)),
        "keep_float": ("--keep-float", one_or_many),
        "max_error": ("--max-error", lambda share: [repr(float(share))]),
        "weights": ("--weights", lambda place: [str(place)]),
        "optimize": ("--optimize", lambda goal: [str(goal)]),
        "tuning": ("--tuning", lambda file: [os.fsdecode(file)]),
        "cc": ("--cc", lambda command: [_compiler(command)]),
        "cuda": ("--cuda", lambda toolkit: [os.fsdecode(toolkit)]),
        "cuda_arch": ("--cuda-arch", _capabilities),
    }
    switches = ("chain", "tune")
    arguments = [f"--{switch}" for switch in switches if options.get(switch)]
    for keyword, value in options.items():
        if keyword in switches:
            continue
        flag, spell = flags[keyword]
        try:
            texts = [] if value is None else spell(value)
        except UsageError:
            raise
        except (BufferError, TypeError, ValueError) as error:
            hint = "hardtack.ModelOptions gives the type of each option"
            raise UsageError(f"`{keyword}` cannot be {value!r:.200}: {error}", hint) from None
        for text in texts:
            arguments += flag_argument(flag, text)
    return arguments


def flag_argument(flag: str, value: str) -> list[str]:
    """One word, so that a value that begins with "-" is still a value."""
    return [f"{flag}={value}"] if value else [flag, ""]
