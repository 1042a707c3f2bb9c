"""The tests, as the installed onnx package holds them."""

import copy
import warnings
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test import loader

# The other kinds are whole models that have to be downloaded.
KINDS = ("node", "simple", "pytorch-converted", "pytorch-operator")


@dataclass
class Problem:
    """A value is an array, a list of arrays for a sequence, or None for an absent optional."""

    kind: str
    name: str
    model: onnx.ModelProto
    inputs: dict
    expected: dict
    rtol: float
    atol: float
    # The inputs that the compiler wanted as constants.
    fixed: list = field(default_factory=list)


def _to_value(data):
    if isinstance(data, onnx.TensorProto):
        return numpy_helper.to_array(data)
    if isinstance(data, list):
        return [_to_value(element) for element in data]
    return None if data is None else np.asarray(data)


def _read_values(folder, stem, declared):
    for position, value in enumerate(declared):
        data = (folder / f"{stem}_{position}.pb").read_bytes()
        if value.type.HasField("sequence_type"):
            yield numpy_helper.to_list(onnx.SequenceProto.FromString(data))
        else:
            yield onnx.TensorProto.FromString(data)


def _free_inputs(graph):
    constants = {tensor.name for tensor in graph.initializer}
    return [value for value in graph.input if value.name not in constants]


def _to_problem(kind, case):
    if case.model_dir:
        model = onnx.load(Path(case.model_dir) / "model.onnx")
        [folder] = Path(case.model_dir).glob("test_data_set_*")
        inputs = _read_values(folder, "input", _free_inputs(model.graph))
        outputs = _read_values(folder, "output", model.graph.output)
    else:
        model = copy.deepcopy(case.model)  # The runner edits it, and onnx keeps the case.
        [(inputs, outputs)] = case.data_sets

    def by_name(declared, values):
        return {value.name: _to_value(data) for value, data in zip(declared, values, strict=True)}

    return Problem(
        kind,
        case.name.removeprefix("test_"),
        model,
        by_name(_free_inputs(model.graph), inputs),
        by_name(model.graph.output, outputs),
        case.rtol,
        case.atol,
    )


def load_problems():
    problems = []
    # The node tests are computed as they load, and some overflow on purpose.
    with warnings.catch_warnings(action="ignore"):
        for kind in KINDS:
            if kind == "node" or (Path(loader.DATA_DIR) / kind).is_dir():
                problems += [_to_problem(kind, case) for case in loader.load_model_tests(kind=kind)]
    return sorted(problems, key=lambda problem: (problem.kind, problem.name))
