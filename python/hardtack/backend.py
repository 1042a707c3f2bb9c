"""An onnx.backend, which the runner in onnx.backend.test can drive:

onnx.backend.test.BackendTest(hardtack.backend, __name__)
"""

from __future__ import annotations

import unittest
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from ._options import ModelOptions, serialise
from ._runtime.errors import InputError, UsageError, quoted
from ._specialising import Specialiser, as_array, is_refusal

__all__ = [
    "Backend",
    "BackendRep",
    "RefusedError",
    "is_compatible",
    "prepare",
    "run_model",
    "run_node",
    "supports_device",
]


class RefusedError(UsageError, unittest.SkipTest):
    """hardtack will not compile the model. A test runner reports that as a skip, with the reason.

    It is not ONNX's BackendIsNotSupposedToImplementIt, which that runner counts as a pass.
    """


class BackendRep(base.BackendRep):
    """A prepared model. It is built again for each value of an input that sets an axis."""

    def __init__(self, model: onnx.ModelProto, options: dict[str, Any]) -> None:
        graph = model.graph
        defaults = {tensor.name for tensor in graph.initializer}
        defaults |= {tensor.values.name for tensor in graph.sparse_initializer}
        given = defaults | set(options.get("fix") or ())
        self._inputs = [value.name for value in graph.input if value.name not in given]
        self._outputs = [value.name for value in graph.output]
        self._result = base.namedtupledict("Outputs", self._outputs)
        tensors = [value.name for value in graph.input if value.type.HasField("tensor_type")]
        source = serialise(model)
        try:
            self._model = Specialiser(lambda: source, options, self._inputs, tensors, defaults)
        except UsageError as error:
            raise RefusedError(error.message, error.hint) from None

    @property
    def specialised_inputs(self) -> frozenset[str]:
        """Those whose values are compiled in."""
        return self._model.fixed_inputs

    def _by_name(self, inputs: Any) -> Mapping[str, Any]:
        if isinstance(inputs, Mapping):
            return inputs
        values = inputs if isinstance(inputs, (list, tuple)) else [inputs]
        if len(values) != len(self._inputs):
            raise InputError(
                f"the model takes {len(self._inputs)} inputs, but {len(values)} were given",
                f"they are {quoted(self._inputs)}",
            )
        return dict(zip(self._inputs, values))

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list in the model's order, a dict, or one array. `seed` is the only keyword."""
        try:
            outputs = self._model.run(self._by_name(inputs), seed=kwargs.get("seed", 0))
        except UsageError as error:
            if not is_refusal(error):
                raise
            raise RefusedError(error.message, error.hint) from None
        return self._result(*(outputs[name] for name in self._outputs))


def _declare(name: str, value: Any) -> onnx.ValueInfoProto:
    is_sequence = isinstance(value, list) and bool(value) and isinstance(value[0], np.ndarray)
    array = as_array(value[0] if is_sequence else value)
    element_type = helper.np_dtype_to_tensor_dtype(array.dtype)
    if is_sequence:
        return helper.make_tensor_sequence_value_info(name, element_type, [None] * array.ndim)
    return helper.make_tensor_value_info(name, element_type, array.shape)


def _model_of(
    node: onnx.NodeProto, inputs: Mapping[str, Any], opset: int | None
) -> onnx.ModelProto:
    graph = helper.make_graph(
        [node],
        node.op_type,
        [_declare(name, value) for name, value in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    versions = {node.domain: 1, "": onnx.defs.onnx_opset_version()}
    versions["ai.onnx.ml"] = onnx.defs.onnx_ml_opset_version()
    if opset is not None:
        versions[node.domain] = opset
    opsets = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
    return helper.make_model(graph, opset_imports=opsets)


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        """Only prepare() can tell whether the model compiles."""
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Takes `threads`, `shapes`, `dims`, `fix`, `ops` and `cc`, as compile() does. Other
        keywords, such as the runner's tolerances, are ignored."""
        if not cls.supports_device(device):
            raise UsageError(f"the backend has no device {quoted([device])}", "give 'CPU'")
        keywords = {"threads", "shapes", "dims", "fix", "ops", "cc"}
        if changes := sorted(kwargs.keys() & ModelOptions.__annotations__.keys() - keywords):
            message = f"{quoted(changes)} would change the model's inputs or outputs"
            raise UsageError(message, "use hardtack.compile")
        return BackendRep(model, {key: kwargs[key] for key in keywords & kwargs.keys()})

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """`opset_version` is that of the node's domain, and by default the newest."""
        if not isinstance(inputs, Mapping):
            names = [name for name in node.input if name]
            if len(inputs) != len(names):
                raise InputError(
                    f"the node takes {len(names)} inputs, but {len(inputs)} were given"
                )
            inputs = dict(zip(names, inputs))
        model = _model_of(node, inputs, kwargs.get("opset_version"))
        return cls.run_model(model, inputs, device, **kwargs)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
