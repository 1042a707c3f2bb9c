"""A model on Solana that Python can call with arrays."""

from __future__ import annotations

import math
import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from .._runtime.dtypes import TYPE_NAMES, Array, dtype_named
from .._runtime.ports import Port
from .._runtime.values import to_tensor
from .client import Run
from .errors import InputError, quoted
from .idl import Idl, Tensor
from .places import open_client


def _port(tensor: Tensor) -> Port:
    dtype = dtype_named(TYPE_NAMES[tensor.element_type])
    bounds = tuple((size, size) for size in tensor.shape)
    return Port(tensor.name, dtype, tensor.shape, "tensor", bounds, tensor.element_type)


class Model:
    """The model in a folder that `-t solana` built; `name` picks one of several.

    It runs in a VM of its own, or `on` a cluster such as "solana://devnet" where it is deployed.
    The other arguments are those of `hardtack run`. One thread uses a model at a time.
    """

    def __init__(
        self,
        built: str | os.PathLike[str],
        name: str | None = None,
        *,
        on: str | None = None,
        keypair: str | os.PathLike[str] | None = None,
        program_id: str | None = None,
        priority_fee: int | str = 0,
    ) -> None:
        self._idl = Idl(Path(built), name)
        keypair_file = None if keypair is None else os.fspath(keypair)
        self._client = open_client(self._idl, on, keypair_file, program_id, str(priority_fee))
        self.name = self._idl.name
        self.program_id = str(self._client.program.address)
        self.inputs = tuple(map(_port, self._idl.inputs))
        self.outputs = tuple(map(_port, self._idl.outputs))
        self.last_run: Run | None = None
        """With its `transactions`, `compute_units` and `receipts`."""

    def __call__(self, /, *positional: Any, **named: Any) -> dict[str, Array]:
        """Takes inputs by name, in the model's order, or in one dict. Gives outputs by name."""
        if len(positional) == 1 and isinstance(positional[0], Mapping):
            inputs = dict(positional[0])
        elif len(positional) <= len(self.inputs):
            inputs = {port.name: value for port, value in zip(self.inputs, positional)}
        else:
            raise self._refuse(f"too many inputs: {len(positional)} were given")
        if twice := [name for name in named if name in inputs]:
            raise InputError(f"input {quoted(twice)} is given twice", "give it once")
        return self.run({**inputs, **named})

    def run(self, inputs: Mapping[str, Any], *, seed: int = 0) -> dict[str, Array]:
        """Equal seeds give random operators equal results."""
        self.last_run = self._client.run(self._packed(inputs), operator.index(seed))
        area = bytearray(self.last_run.outputs)
        outputs = {}
        for port, tensor in zip(self.outputs, self._idl.outputs):
            flat = np.frombuffer(area, port.dtype, math.prod(tensor.shape), tensor.offset)
            outputs[port.name] = flat.reshape(tensor.shape)
        return outputs

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(map(repr, ports)) for ports in (self.inputs, self.outputs))
        return f"<solana.Model {self.name}({inputs}) -> {outputs}>"

    def _packed(self, inputs: Mapping[str, Any]) -> bytes:
        names = [port.name for port in self.inputs]
        if unknown := [name for name in inputs if name not in names]:
            raise self._refuse(f"the model has no input {quoted(unknown)}")
        if missing := [name for name in names if name not in inputs]:
            raise self._refuse(f"missing input {quoted(missing)}")
        area = bytearray(self._idl.inputs_bytes)
        for port, tensor in zip(self.inputs, self._idl.inputs):
            data = to_tensor(port, inputs[port.name]).tobytes()
            area[tensor.offset : tensor.offset + len(data)] = data
        return bytes(area)

    def _refuse(self, message: str) -> InputError:
        inputs = ", ".join(map(repr, self.inputs)) or "no input"
        return InputError(message, f"the model takes {inputs}")
