"""compile(), build() and load()."""

from __future__ import annotations

import contextlib
import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, overload

from ._command import run_command
from ._options import (
    ModelOptions,
    StrPath,
    check_keywords,
    flag_argument,
    one_or_many,
    option_arguments,
)
from ._runtime.errors import HardtackError, UsageError, quoted
from ._runtime.model import Model
from ._sources import ModelLike, Source, options_for, prepare

if TYPE_CHECKING:
    from typing_extensions import Unpack

_MANIFEST_FORMAT = 1


@dataclass(frozen=True)
class Built:
    """What build() made of one model for one target."""

    name: str
    target: str
    folder: Path
    files: tuple[Path, ...]
    from_cache: bool
    accuracy: dict[str, Any] | None = field(default=None, compare=False)
    """Of a reduced precision on a CPU, as in the manifest."""

    def load(self, *, threads: int = 1) -> Model:
        return load(self.folder, self.name, threads=threads)


class _Job:
    """Models that are ready for the command, with the files made for them in `folder`."""

    def __init__(
        self, models: Any, name: str | None, examples: Any, options: ModelOptions, folder: Path
    ) -> None:
        if not isinstance(models, Mapping):
            models, examples, name = {name or "": models}, {name or "": examples}, None
        elif not models:
            raise UsageError("there is no model in the dict")
        elif options.get("chain"):
            raise UsageError("chain=True joins a list of models, and not a dict")
        elif examples is None:
            examples = {}
        elif not isinstance(examples, Mapping) or not examples.keys() <= models.keys():
            raise UsageError("for several models, example_inputs is a dict by the models' names")
        self._folder = folder
        self._library_name = name if len(models) > 1 else None
        self._sources: dict[str, Source] = {}
        for key, model in models.items():
            if "=" in key or key.startswith(("-", "[")):
                raise UsageError(f"{quoted([key])} cannot name a model", "give a C identifier")
            own = options_for(key, list(models), options)
            own_folder = Path(tempfile.mkdtemp(dir=folder))
            self._sources[key] = prepare(key, model, examples.get(key), own, own_folder)

    @property
    def has_checks(self) -> bool:
        return any(source.check for source in self._sources.values())

    def _options(self) -> ModelOptions:
        merged: dict[str, Any] = {}
        for source in self._sources.values():
            for keyword, value in source.options.items():
                if isinstance(value, Mapping) and isinstance(merged.get(keyword), Mapping):
                    value = {**merged[keyword], **value}
                merged[keyword] = value
        return cast(ModelOptions, merged)

    def build(self, flags: list[tuple[str, str]], is_as_given: bool = True) -> list[Built]:
        options = self._options()
        if not is_as_given:
            options["cc"] = options["precision"] = options["weights"] = None
            options["cuda"] = options["cuda_arch"] = None
            options["calibrate"] = options["keep_float"] = options["max_error"] = None
        # With "=" in front, even after no name, a path may hold anything.
        arguments = [f"{name}={source.path}" for name, source in self._sources.items()]
        for source in self._sources.values():
            arguments += [f"={piece}" for piece in source.chained]
        if self._library_name:
            flags = [*flags, ("--name", self._library_name)]
        for flag, value in flags:
            arguments += flag_argument(flag, value)
        report = run_command("build", arguments + option_arguments(options, self._folder))
        return [
            Built(
                model["name"],
                model["target"],
                Path(model["folder"]),
                tuple(Path(file["path"]) for file in model["files"]),
                model["from_cache"],
                model.get("accuracy"),
            )
            for model in report["models"]
        ]

    def compile(
        self, threads: int = 1, is_as_given: bool = True, target: str = "host"
    ) -> dict[str, Model]:
        """A library that is loaded outlives its file."""
        flags = [("--emit", "shared"), ("--output", str(self._folder)), ("--target", target)]
        is_reduced = is_as_given and self._options().get("precision") not in (None, "f32")
        if is_reduced and self.has_checks:
            self.compile(is_as_given=False)  # Only in f32 can it be held to eager PyTorch.
            flags[1] = ("--output", str(self._folder / "reduced"))
        models = {}
        for (key, source), built in zip(self._sources.items(), self.build(flags, is_as_given)):
            models[key] = built.load(threads=threads)
            if source.check and not is_reduced:
                source.check(models[key])
        return models

    def as_given(self, key: str, model: Model) -> Any:
        """On a GPU, what was a PyTorch module is one again."""
        as_module = self._sources[key].as_module
        return as_module(model) if as_module and model.is_for_gpu else model


@contextlib.contextmanager
def _job(models: Any, name: str | None, examples: Any, options: ModelOptions) -> Iterator[_Job]:
    check_keywords(options)
    with tempfile.TemporaryDirectory(prefix="hardtack-") as folder:
        try:
            yield _Job(models, name, examples, options, Path(folder))
        except HardtackError as error:
            _hide_folder(error, folder)
            raise


def _hide_folder(error: HardtackError, folder: str) -> None:
    """Our own files are gone by the time that the message is read."""
    if folder in error.message and "external data" in error.message:
        error.hint = "a model in memory has no folder: give its path, or load it with onnx.load"
    error.message = re.sub(rf"{re.escape(folder)}/(tmp\w+/)*", "", error.message)
    error.args = (error.message,)


@overload
def compile(
    model: ModelLike | Sequence[ModelLike],
    *,
    example_inputs: Any = None,
    name: str | None = None,
    threads: int = 1,
    **options: Unpack[ModelOptions],
) -> Model: ...
@overload
def compile(
    model: Mapping[str, ModelLike],
    *,
    example_inputs: Any = None,
    name: str | None = None,
    threads: int = 1,
    **options: Unpack[ModelOptions],
) -> dict[str, Model]: ...
@overload
def compile(
    model: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    *,
    target: str,
    example_inputs: Any = None,
    name: str | None = None,
    threads: int = 1,
    **options: Unpack[ModelOptions],
) -> Any: ...
def compile(
    model: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    *,
    target: str = "host",
    example_inputs: Any = None,
    name: str | None = None,
    threads: int = 1,
    **options: Unpack[ModelOptions],
) -> Any:
    """Compiles a model for this machine, or finds it in the cache, and loads it.

    `model` is a path, the bytes of an ONNX file, an onnx.ModelProto or a torch.nn.Module. A dict of
    them gives a dict, and a list, with chain=True, is joined into one model. `threads` counts the
    caller, and 0 is one for each processor.

    With target="cuda" it runs on this machine's GPU, and a PyTorch module gives a CudaModule.
    """
    with _job(model, name, example_inputs, options) as job:
        compiled = job.compile(threads, target=target)
        models = {key: job.as_given(key, each) for key, each in compiled.items()}
    return models if isinstance(model, Mapping) else models[name or ""]


def build(
    model: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    targets: str | Iterable[str] = "host",
    emit: str | Iterable[str] = (),
    out: StrPath = "dist",
    *,
    example_inputs: Any = None,
    name: str | None = None,
    runtime_version: str | None = None,
    bundle_api: str | None = None,
    plugin: str | Iterable[str] = (),
    tensorrt: StrPath | None = None,
    image: str | None = None,
    separate_weights: bool = False,
    enclave_threads: int | None = None,
    enclave_workers: int | None = None,
    **options: Unpack[ModelOptions],
) -> list[Built]:
    """Does what `hardtack build` does, and gives what it made for each target and model.

    `model` is as for compile(). With a dict of models, `name` is that of their library.
    """
    targets = one_or_many(targets)
    if not targets:
        raise UsageError("there is no target in the list", "`hardtack targets` lists them")
    flags = [("--target", target) for target in targets]
    flags += [("--emit", kind) for kind in one_or_many(emit)]
    flags += [("--output", os.fspath(out))]
    flags += [("--plugin", nodes) for nodes in one_or_many(plugin)]
    optional = {
        "--runtime-version": runtime_version,
        "--bundle-api": bundle_api,
        "--tensorrt": None if tensorrt is None else os.fspath(tensorrt),
        "--image": image,
        "--separate-weights": "true" if separate_weights else None,
        "--enclave-threads": enclave_threads,
        "--enclave-workers": enclave_workers,
    }
    flags += [(flag, str(value)) for flag, value in optional.items() if value is not None]
    with _job(model, name, example_inputs, options) as job:
        if job.has_checks:
            # Options may suit only the target.
            job.compile(is_as_given=targets == ["host"] and not options.get("precision"))
        return job.build(flags)


def _shared_libraries(folder: Path) -> dict[str, Path]:
    """By the names of the models that they hold."""
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != _MANIFEST_FORMAT:
            raise ValueError(f"its format is {manifest['format']}")
        return {
            name: folder / file
            for package in manifest["packages"]
            for file in package["files"]
            for name in package["models"]
            if package["kind"] == "shared" and file.endswith(".so")
        }
    except OSError as error:
        hint = "give a folder that `build` wrote, such as dist/host"
        raise UsageError(f"cannot read {path}: {error.strerror}", hint) from None
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise UsageError(f"{path} is damaged or too new: {error}", "build it again") from None


def load(folder: StrPath, name: str | None = None, *, threads: int = 1) -> Model:
    """Loads a model that was built with `--emit shared`. `name` picks one of several."""
    libraries = _shared_libraries(Path(folder))
    if not libraries:
        raise UsageError(f"{folder} holds no shared library", "build the model with --emit shared")
    if name is None and len(libraries) == 1:
        [name] = libraries
    if name is None or name not in libraries:
        problem = "several models" if name is None else f"no library of {quoted([name])}"
        raise UsageError(f"{folder} holds {problem}", f"name one of {quoted(libraries)}")
    return Model(libraries[name], name, threads)
