"""Many problems as one model, since a build costs far more than a few more kernels do."""

import itertools

import numpy as np
from onnx import GraphProto, helper

from onnx_suite.judges import draws_for

MOST_NODES = 600
MOST_PROBLEMS = 80


def _opsets(problem):
    return sorted((entry.domain, entry.version) for entry in problem.model.opset_import)


def group(problems):
    """Lists of problems that can share a model and its runs."""

    def key(problem):
        return _opsets(problem), draws_for(problem)

    for _, alike in itertools.groupby(sorted(problems, key=key), key):
        batch, nodes = [], 0
        for problem in alike:
            if nodes >= MOST_NODES or len(batch) == MOST_PROBLEMS:
                yield batch
                batch, nodes = [], 0
            batch.append(problem)
            nodes += len(problem.model.graph.node)
        yield batch


def prefix_at(position):
    return f"p{position}_"


def _add_prefix(graph, prefix):
    for value in [*graph.input, *graph.output, *graph.value_info, *graph.initializer]:
        value.name = prefix + value.name
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [name and prefix + name for name in names]
        for attribute in node.attribute:
            if attribute.HasField("g"):
                _add_prefix(attribute.g, prefix)


def merge(batch):
    merged = GraphProto()
    for position, problem in enumerate(batch):
        graph = GraphProto()
        graph.CopyFrom(problem.model.graph)
        _add_prefix(graph, prefix_at(position))
        merged.MergeFrom(graph)
    return helper.make_model(merged, opset_imports=batch[0].model.opset_import)


def storable(array):
    """As an .npz holds it: NumPy lacks bfloat16 and the narrow types."""
    if array.dtype.type.__module__ == "numpy":
        return array
    return array.astype(np.float32) if array.dtype.name == "bfloat16" else array.view("V1")


def input_arrays(batch):
    """What the .npz of inputs holds."""
    arrays = {}
    for position, problem in enumerate(batch):
        for name, value in problem.inputs.items():
            key = prefix_at(position) + name
            if isinstance(value, list):
                arrays |= {f"{key}.{index}": storable(item) for index, item in enumerate(value)}
            elif value is not None and name not in problem.fixed:
                arrays[key] = storable(value)
    return arrays


def outputs_of(problem, position, arrays):
    """One problem's part of the .npz of outputs."""

    def value(key, expected):
        if not isinstance(expected, list):
            return arrays.get(key)
        keys = (f"{key}.{index}" for index in itertools.count())
        return [arrays[item] for item in itertools.takewhile(arrays.__contains__, keys)]

    prefix = prefix_at(position)
    return {name: value(prefix + name, wanted) for name, wanted in problem.expected.items()}
