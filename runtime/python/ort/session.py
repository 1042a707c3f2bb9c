"""InferenceSession, but for where its compiled model comes from."""

from __future__ import annotations

import copy
import os
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from ..errors import DataError, HardtackError, quoted
from .binding import IOBinding, run_bound
from .conversion import Inlet, Labeller
from .declaration import Declaration, ModelMetadata, NodeArg
from .environment import CPU, check_providers, seeds_of_runs
from .errors import Fail, InvalidArgument, InvalidProtobuf, NoSuchFile
from .options import RunOptions, SessionOptions, check_session_options
from .values import OrtValue

_ONNX_FIRST_BYTE = b"\x08"  # the tag of ir_version, which every writer puts first


class Runnable(Protocol):
    def run(self, inputs: Mapping[str, Any], *, seed: int) -> dict[str, Any]: ...


class Session(ABC):
    """Any number of threads may run one session at once."""

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: SessionOptions | None = None,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
        **kwargs: Any,  # All but enable_fallback steer ONNX Runtime's optimiser.
    ) -> None:
        source = _source_of(path_or_bytes)
        if not isinstance(sess_options, (SessionOptions, type(None))):
            given = f"{type(sess_options).__module__}.{type(sess_options).__name__}"
            raise TypeError(f"sess_options must be this package's SessionOptions, not {given}")
        self._options = copy.deepcopy(sess_options) or SessionOptions()
        check_session_options(self._options)
        try:
            check_providers(providers, provider_options)
        except ValueError as error:
            if int(kwargs.get("enable_fallback", 1)) != 1:
                raise
            warnings.warn(f"{error}; {CPU} is used", stacklevel=2)

        threads = max(int(self._options.intra_op_num_threads), 0)
        declaration, self._model = self._load(source, self._options, threads)
        self._metadata = declaration.metadata
        self._inputs = [port.node_arg() for port in declaration.inputs]
        self._outputs = [port.node_arg() for port in declaration.outputs]
        self._output_names = [port.name for port in declaration.outputs]
        self._known_outputs = set(self._output_names)
        self._inlets = {port.name: Inlet(port) for port in declaration.inputs}
        self._required = {port.name for port in declaration.inputs if not port.is_optional}
        self._labellers = {
            port.name: Labeller(port.labels, port.is_maps)
            for port in declaration.outputs
            if port.labels
        }
        self._seeds = seeds_of_runs()

    @abstractmethod
    def _load(
        self, source: Path | bytes, options: SessionOptions, threads: int
    ) -> tuple[Declaration, Runnable]: ...

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """No names means all outputs. All are computed, whichever are asked for."""
        if not input_feed.keys() >= self._required:
            missing = [name for name in self._inlets if name in self._required - set(input_feed)]
            raise ValueError(f"required input {quoted(missing)} is missing from the input feed")
        if output_names:
            self._check_output_names(output_names)
        inputs = {}
        for name, value in input_feed.items():
            if name not in self._inlets:
                raise self._unknown_input(name)
            inputs[name] = self._inlets[name].take(value)
        if run_options is not None and run_options.terminate:
            raise Fail("the run's options say to terminate")

        try:
            outputs = self._model.run(inputs, seed=next(self._seeds))
        except HardtackError as error:
            kind = InvalidArgument if isinstance(error, DataError) else Fail
            raise kind(error.message, error.hint) from None
        names = output_names or self._output_names
        for name in self._labellers:
            if name in names:
                outputs[name] = self._labellers[name].label(outputs[name])
        return [outputs[name] for name in names]

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        return list(map(OrtValue, self.run(output_names, input_dict_ort_values, run_options)))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Any], Any, str], object],
        user_data: Any,
        run_options: RunOptions | None = None,
    ) -> None:
        """Another thread runs the model, and then `callback(outputs, user_data, error or "")`."""
        feed = dict(input_feed)

        def run_and_report() -> None:
            try:
                outputs, failure = self.run(output_names, feed, run_options), ""
            except Exception as error:
                outputs, failure = [], str(error)
            callback(outputs, user_data, failure)

        threading.Thread(target=run_and_report).start()

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        run_bound(self, iobinding, run_options)

    def get_inputs(self) -> list[NodeArg]:
        return self._inputs

    def get_outputs(self) -> list[NodeArg]:
        return self._outputs

    def get_overridable_initializers(self) -> list[NodeArg]:
        """Initializers are compiled in."""
        return []

    def get_modelmeta(self) -> ModelMetadata:
        return self._metadata

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [CPU]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {CPU: {}}

    def set_providers(
        self,
        providers: Sequence[Any] | None = None,
        provider_options: Sequence[dict[Any, Any]] | None = None,
    ) -> None:
        check_providers(providers, provider_options)

    def enable_fallback(self) -> None:  # noqa: B027
        """There is no other provider to fall back on."""

    def disable_fallback(self) -> None:  # noqa: B027
        """There is no other provider to fall back on."""

    def end_profiling(self) -> str:
        """The name of the profile's file: there never is one."""
        return ""

    def _check_output_names(self, names: Sequence[str]) -> None:
        if isinstance(names, str):
            raise TypeError("output_names must be a list of names, or None")
        for name in names:
            if name not in self._known_outputs:
                raise InvalidArgument(
                    f"the model has no output {quoted([name])}",
                    f"its outputs are {quoted(self._output_names)}",
                )

    def _unknown_input(self, name: str) -> InvalidArgument:
        return InvalidArgument(
            f"the model has no input {quoted([name])}",
            f"its inputs are {quoted(self._inlets)}; an initializer cannot be overridden",
        )


def title_of(source: Path | bytes) -> str:
    return quoted([source]) if isinstance(source, Path) else "the model in memory"


def check_is_onnx(source: Path | bytes) -> None:
    """For a model that could not be loaded: says so if the reason is that it is no ONNX file."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            first = file.read(1)
    else:
        first = source[:1]
    if not first:
        raise InvalidArgument(f"{title_of(source)} is empty")
    if first != _ONNX_FIRST_BYTE:
        raise InvalidProtobuf(f"{title_of(source)} is not an ONNX model")


def _source_of(path_or_bytes: object) -> Path | bytes:
    if isinstance(path_or_bytes, bytes):
        return path_or_bytes
    if not isinstance(path_or_bytes, (str, os.PathLike)):
        raise TypeError(f"a model is a path or bytes, not {type(path_or_bytes).__name__}")
    path = Path(os.fsdecode(path_or_bytes))
    if not path.exists():
        raise NoSuchFile(f"there is no file {title_of(path)}")
    if path.is_dir():
        raise InvalidProtobuf(f"{title_of(path)} is a folder, not an ONNX model")
    if not os.access(path, os.R_OK):
        raise Fail(f"there is no permission to read {title_of(path)}")
    return path
