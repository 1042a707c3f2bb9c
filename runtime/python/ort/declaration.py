"""What an ONNX file declares, read from the JSON of `hardtack inspect --declared`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Union

from ..errors import quoted
from ..ports import Port
from .element_types import Element, element_named
from .options import refuse

Axis = Union[int, str, None]

_STRING = 8
_NO_VERSION = 2**63 - 1


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[Axis]
    """For each axis its size, its name or None. Empty if the rank is unknown."""


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    graph_description: str
    domain: str
    description: str
    version: int
    custom_metadata_map: dict[str, str]


@dataclass(frozen=True)
class DeclaredPort:
    name: str
    element_type: int
    is_sequence: bool
    is_optional: bool
    shape: list[Axis] | None
    labels: list[Any] | None = None
    """Of an output of strings or of maps, which is compiled as positions or as rows of scores."""
    is_maps: bool = False

    @property
    def element(self) -> Element:
        return element_named(self.element_type)

    def node_arg(self) -> NodeArg:
        if self.is_maps and self.labels:
            key = "string" if isinstance(self.labels[0], str) else "int64"
            return NodeArg(self.name, f"seq(map({key},tensor(float)))", [])
        text = f"tensor({self.element.name})"
        if self.is_sequence:
            text = f"seq({text})"
        shape = [] if self.is_sequence else list(self.shape or [])
        return NodeArg(self.name, f"optional({text})" if self.is_optional else text, shape)


class Declaration:
    """`dimensions` gives sizes to axes by their names."""

    def __init__(self, declared: Mapping[str, Any], dimensions: Mapping[str, int]) -> None:
        self.inputs = [_read_port(port, dimensions) for port in declared["inputs"]]
        self.outputs = [_read_port(port, dimensions) for port in declared["outputs"]]
        self._dimensions = dimensions
        properties = declared["properties"]
        self.metadata = ModelMetadata(
            producer_name=properties.get("producer_name", ""),
            graph_name=properties.get("graph_name", ""),
            graph_description=properties.get("graph_description", ""),
            domain=properties.get("domain", ""),
            description=properties.get("description", ""),
            version=int(properties.get("model_version", _NO_VERSION)),
            custom_metadata_map=dict(declared["metadata"]),
        )

    def refine(self, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        """Adds what the compiler found, as ONNX Runtime adds what its shape inference finds."""
        self.inputs = self._refined(self.inputs, inputs)
        self.outputs = self._refined(self.outputs, outputs)

    def _refined(self, ports: list[DeclaredPort], compiled: Sequence[Port]) -> list[DeclaredPort]:
        by_name = {port.name: port for port in compiled}
        return [self._refined_port(port, by_name[port.name]) for port in ports]

    def _refined_port(self, port: DeclaredPort, compiled: Port) -> DeclaredPort:
        if port.is_maps:
            return port
        shape = port.shape
        if compiled.kind == "tensor":
            found = _with_sizes(compiled.shape, self._dimensions)
            has_rank = shape is not None and len(shape) == len(found)
            shape = list(map(_better_axis, shape, found)) if shape and has_rank else found
        element_type = _STRING if port.labels else compiled.element_type
        return DeclaredPort(
            port.name, element_type, compiled.is_sequence, compiled.is_optional, shape, port.labels
        )


def _better_axis(declared: Axis, found: Axis) -> Axis:
    return found if isinstance(found, int) or declared is None else declared


def _with_sizes(shape: Sequence[Axis], dimensions: Mapping[str, int]) -> list[Axis]:
    return [dimensions.get(axis, axis) if isinstance(axis, str) else axis for axis in shape]


def _read_port(fields: Mapping[str, Any], dimensions: Mapping[str, int]) -> DeclaredPort:
    shape = None if fields["shape"] is None else _with_sizes(fields["shape"], dimensions)
    port = DeclaredPort(**{**fields, "shape": shape})
    if port.labels == []:
        refuse(
            f"output {quoted([port.name])}: its strings or maps come from no classifier or ZipMap",
            "export the model with numbers as outputs",
        )
    return port
