"""The inputs and outputs of a model, as Python sees them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import abi
from .dtypes import TYPE_NAMES, dtype_named
from .errors import printable

Kind = Literal["tensor", "sequence", "optional", "optional sequence"]

_KINDS: dict[int, Kind] = {
    0: "tensor",
    abi.SEQUENCE: "sequence",
    abi.OPTIONAL: "optional",
    abi.OPTIONAL | abi.SEQUENCE: "optional sequence",
}
_UNBOUNDED = 2**31 - 1


@dataclass(frozen=True, repr=False)
class Port:
    """An input or an output. Only a tensor has a `shape` and `bounds`: the others' are empty."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str | None, ...]
    """For each axis its size or, if that varies, the model's label for it or None."""
    kind: Kind
    bounds: tuple[tuple[int, int], ...]
    """The least and the greatest size of each axis of an input."""
    element_type: int
    """As ONNX numbers it."""

    @property
    def is_sequence(self) -> bool:
        return self.kind.endswith("sequence")

    @property
    def is_optional(self) -> bool:
        return self.kind.startswith("optional")

    @property
    def type_name(self) -> str:
        """The name of `dtype`, unless that only stands in for a type that NumPy lacks."""
        return TYPE_NAMES[self.element_type]

    @property
    def type(self) -> str:
        """Such as "float32[batch, seq=1:512]"."""
        if self.kind != "tensor":
            return f"{self.kind}{' of' if self.is_sequence else ''} {self.type_name}"
        return f"{self.type_name}[{', '.join(map(self._axis_in_words, range(len(self.shape))))}]"

    def _axis_in_words(self, axis: int) -> str:
        size = self.shape[axis]
        if isinstance(size, int):
            return str(size)
        label = printable(size or "?")
        least, most = self.bounds[axis] if self.bounds else (0, _UNBOUNDED)
        return f"{label}={least}:{most}" if most < _UNBOUNDED else label

    def __repr__(self) -> str:
        return f"'{printable(self.name)}' {self.type}"


def _read_port(model: abi.Model, port: abi.Port, is_input: bool) -> Port:
    kind = _KINDS[port.flags & (abi.SEQUENCE | abi.OPTIONAL)]
    shape: list[int | str | None] = []
    bounds = []
    for axis in port.axes[: port.rank if kind == "tensor" else 0]:
        is_fixed = axis.extent != abi.DYNAMIC
        shape.append(axis.extent if is_fixed else abi.text(axis.label) or None)
        if is_input:
            dim = None if is_fixed else model.dims[axis.dim]
            bounds.append((dim.min, dim.max) if dim else (axis.extent, axis.extent))
    dtype = dtype_named(TYPE_NAMES[port.type])
    return Port(abi.text(port.name), dtype, tuple(shape), kind, tuple(bounds), port.type)


def read_ports(model: abi.Model, is_input: bool) -> tuple[Port, ...]:
    """The two tensors of a sequence or an optional make one port."""
    ports = model.inputs[: model.input_count] if is_input else model.outputs[: model.output_count]
    return tuple(
        _read_port(model, port.contents, is_input)
        for port in ports
        if not port.contents.flags & abi.SHAPES
    )


def tensor_dtypes(ports: tuple[Port, ...]) -> list[np.dtype[Any]]:
    """The types of the tensors that the model takes or gives for these ports."""
    dtypes = []
    for port in ports:
        dtypes += [port.dtype] if port.kind == "tensor" else [port.dtype, np.dtype(np.int64)]
    return dtypes
