"""A compiled model that Python can call."""

from __future__ import annotations

import operator
import os
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from . import abi
from .cache import Cache
from .errors import InputError, InternalError, UsageError, error_type, printable, quoted
from .gpu import Handles
from .library import Library, Runner, make_runner, start_threads
from .ports import Port, read_ports, tensor_dtypes
from .state import read_states
from .values import from_tensors, to_tensors

__all__ = ["Model", "Port", "Stream"]

_MOST_THREADS = 1024


def _read_pairs(pairs: list[abi.Metadata]) -> dict[str, str]:
    return {abi.text(pair.key): abi.text(pair.value) for pair in pairs}


class Model:
    """The model called `name` in a library that `--emit shared` built.

    Any number of threads may call it at once. They share one pool of `threads` threads, counting
    the caller; 0 is one for each processor. A model that is built for a GPU goes there at its first
    call, and each call copies its arrays there and back.
    """

    def __init__(self, library: str | os.PathLike[str], name: str, threads: int = 1) -> None:
        if not 0 <= operator.index(threads) <= _MOST_THREADS:
            raise UsageError(
                f"threads is {threads}", f"give 1 to {_MOST_THREADS}, or 0 for all processors"
            )
        self.library = Path(library).resolve()
        self.name = name
        self.threads = operator.index(threads)
        self._library = Library(self.library, name)
        model = self._library.model
        self.inputs = read_ports(model, is_input=True)
        self.outputs = read_ports(model, is_input=False)
        self.metadata = _read_pairs(model.metadata[: model.metadata_count])
        """What the model's author added."""
        self.properties = _read_pairs(model.properties[: model.property_count])
        """The format's own fields, such as "producer_name"."""
        self.sha256 = abi.text(model.model_sha256)
        """Of the file that it was compiled from."""
        self.states = read_states(model, self.inputs, self.outputs)
        self.is_for_gpu = model.is_for_gpu

        self._input_names = tuple(port.name for port in self.inputs)
        self._output_names = tuple(port.name for port in self.outputs)
        self._takes_tensors = all(port.kind == "tensor" for port in self.inputs)
        self._gives_tensors = all(port.kind == "tensor" for port in self.outputs)
        self._forget_threads()
        _models.add(self)

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Any]:
        """Takes inputs by name, in the model's order, or in one dict. Gives outputs by name."""
        return self.run(self._name(positional, named) if positional else named)

    def run(self, inputs: Mapping[str, Any], *, seed: int = 0) -> dict[str, Any]:
        """Equal seeds give random operators equal results."""
        try:
            values = [inputs[name] for name in self._input_names]
        except KeyError:
            values = self._complete(inputs)
        if len(inputs) > len(values):
            self._refuse_unknown(inputs)
        # A list's pop and append are atomic, so no two calls ever hold the same runner.
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = self._new_runner()
        try:
            result = runner(values, seed) if self._takes_tensors else None
            if type(result) is not list:
                result = self._convert_and_run(runner, values, seed, result)
        finally:
            self._idle.append(runner)
        if not self._gives_tensors:
            result = from_tensors(self.outputs, result)
        return dict(zip(self._output_names, result))

    def stream(self, *, seed: int = 0) -> Stream:
        """A caller that keeps the state from each step for the next."""
        if not self.states:
            raise UsageError("a stream needs a model with state", "build it with `state`")
        return Stream(self, seed)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(repr, ports)) for ports in (self.inputs, self.outputs))
        return f"<Model {self.name}({inputs}) -> {outputs}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return model_from_bytes, (self._library.read(), self.name, self.threads)

    def _run_in_place(self, inputs: Mapping[str, Any], seed: int, cache: Cache) -> dict[str, Any]:
        values = dict(zip(self.inputs, self._complete(inputs)))
        try:
            runner = self._idle.pop()
        except IndexError:
            runner = self._new_runner()
        try:
            outputs = cache.step(runner, values, self.outputs, seed)
        finally:
            self._idle.append(runner)
        return outputs or self.run(inputs, seed=seed)  # which says what is wrong

    def _forget_threads(self) -> None:
        self._pool: object = None
        self._idle: list[Runner] = []
        self._handles = Handles(self._library.model)

    def _new_runner(self) -> Runner:
        if self._pool is None:
            self._pool = start_threads(self.threads)
        dtypes = tensor_dtypes(self.inputs), tensor_dtypes(self.outputs)
        handle = self._handles.create() if self.is_for_gpu else None
        return make_runner(self._library, self._pool, handle, *dtypes)

    def _convert_and_run(self, runner: Runner, values: list[Any], seed: int, result: Any) -> Any:
        """`result` is None if the values could not be used as they are, or else a failure."""
        tensors = to_tensors(self.inputs, values)  # which has the best words for a wrong shape
        if result is None:
            result = runner(tensors, seed)
        if result is None:
            raise InternalError("the native call refused inputs that were made for it")
        if isinstance(result, tuple):
            exit_status, run_status, *texts = result
            raise error_type(exit_status, run_status)(*(printable(abi.text(t)) for t in texts))
        return result

    def _refuse(self, message: str) -> InputError:
        inputs = ", ".join(map(repr, self.inputs)) or "no input"
        return InputError(message, f"the model takes {inputs}")

    def _refuse_unknown(self, inputs: Mapping[str, Any]) -> None:
        unknown = [name for name in inputs if name not in self._input_names]
        if unknown:
            raise self._refuse(f"the model has no input {quoted(unknown)}") from None

    def _name(self, positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
        names = self._input_names
        if self.states and len(positional) < len(names):
            state = {state.input.name for state in self.states}
            names = tuple(name for name in names if name not in state)
        if len(positional) == 1 and isinstance(positional[0], Mapping):
            inputs = dict(positional[0])
        elif len(positional) <= len(names):
            inputs = dict(zip(names, positional))
        else:
            raise self._refuse(f"too many inputs: {len(positional)} were given")
        if named and (twice := [name for name in named if name in inputs]):
            raise InputError(f"input {quoted(twice)} is given twice", "give it once")
        inputs.update(named)
        return inputs

    def _complete(self, inputs: Mapping[str, Any]) -> list[Any]:
        """An optional that is not given is absent, and such state is zeros."""
        self._refuse_unknown(inputs)
        states = {state.input.name: state for state in self.states}
        missing = [
            port.name
            for port in self.inputs
            if not (port.name in inputs or port.name in states or port.is_optional)
        ]
        if missing:
            raise self._refuse(f"missing input {quoted(missing)}") from None
        zeros = {name: state.zeros(inputs) for name, state in states.items() if name not in inputs}
        return [inputs.get(name, zeros.get(name)) for name in self._input_names]


def model_from_bytes(library: bytes, name: str, threads: int) -> Model:
    with tempfile.TemporaryDirectory(prefix="hardtack-") as folder:
        path = Path(folder, f"lib{name}.so")
        path.write_bytes(library)
        return Model(path, name, threads)


class Stream:
    """Steps through a model with state. One thread uses a stream at a time."""

    def __init__(self, model: Model, seed: int = 0) -> None:
        self.model = model
        self.seed = seed
        """Of the next step. Each step adds 1."""
        self.state: dict[str, Any] = {}
        """By the names of the inputs. What is not here starts as zeros."""
        grows = any(state.growing_axis is not None for state in model.states)
        self._cache = Cache(model.states) if grows else None

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Any]:
        """Gives the outputs that are not state. A step that fails leaves the state as it was."""
        inputs = {**self.state, **self.model._name(positional, named)}
        if self._cache is None:
            outputs = self.model.run(inputs, seed=self.seed)
        else:
            outputs = self.model._run_in_place(inputs, self.seed, self._cache)
        states = self.model.states
        self.state = {state.input.name: outputs[state.output.name] for state in states}
        self.seed += 1
        for state in states:
            outputs.pop(state.output.name, None)
        return outputs

    def __reduce__(self) -> tuple[Any, ...]:
        """Leaves out the cache, whose views would no longer be views of its buffers."""
        return Stream, (self.model, self.seed), {"state": self.state}

    def reset(self) -> None:
        self.state = {}

    def copy(self) -> Stream:
        """A stream that goes its own way from here."""
        other = Stream(self.model, self.seed)
        other.state = dict(self.state)
        return other


_models: weakref.WeakSet[Model] = weakref.WeakSet()


def _after_fork() -> None:
    """Threads do not outlive a fork, so each model starts a new pool at its next call."""
    for model in _models:
        model._forget_threads()


os.register_at_fork(after_in_child=_after_fork)
