"""Makes the graph of a fault smaller, for as long as the fault stays."""

import contextlib

import numpy as np
import onnx
from onnx import helper

from cases.case import onnx_runtime
from cases.expressions import onnx_type
from random_graphs.generator import Graph
from random_graphs.judging import ORT_ERRORS, Judge
from random_graphs.running import OutOfTime

MOST_TRIES = 80


def _reads(node):
    names = set(node.input)
    for attribute in node.attribute:
        for inner in attribute.g.node:
            names |= _reads(inner)
    return names


def _copy(model):
    return onnx.load_from_string(model.SerializeToString())


def _keep(items, wanted):
    kept = [item for item in items if wanted(item)]
    del items[:]
    items.extend(kept)


def _giving(graph, outputs):
    """The part of the graph that these outputs need."""
    model = _copy(graph.model)
    given = {port.name for port in model.graph.input}
    needed, nodes = set(outputs), []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output) - given:
            needed |= _reads(node)
            nodes.append(node)
    kept = {node.output[0] for node in nodes}
    _keep(model.graph.node, lambda node: node.output[0] in kept)
    for values in (model.graph.input, model.graph.initializer):
        _keep(values, lambda value: value.name in needed)
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    runs = [{name: x for name, x in inputs.items() if name in needed} for inputs in graph.runs]
    return Graph(graph.name, model, runs)


def _outputs_of(graph):
    return [port.name for port in graph.model.graph.output]


def _cut_at(graph, name):
    """The tensor becomes an input, with the values that ONNX Runtime gives it."""
    before = _giving(graph, [name])
    values = [onnx_runtime(before.model, inputs)[0] for inputs in before.runs]
    sizes = zip(*(x.shape for x in values), strict=True)
    shape = [each[0] if len(set(each)) == 1 else f"{name}_{i}" for i, each in enumerate(sizes)]
    model = _copy(graph.model)
    model.graph.input.append(helper.make_tensor_value_info(name, onnx_type(values[0].dtype), shape))
    runs = [inputs | {name: np.asarray(x)} for inputs, x in zip(graph.runs, values, strict=True)]
    return _giving(Graph(graph.name, model, runs), _outputs_of(graph))


def _only_run(graph, turn, fixes_sizes):
    model, inputs = _copy(graph.model), graph.runs[turn]
    for port in model.graph.input if fixes_sizes else ():
        for axis, size in zip(
            port.type.tensor_type.shape.dim, inputs[port.name].shape, strict=True
        ):
            axis.dim_value = size
    return Graph(graph.name, model, [inputs])


class _Shrinker:
    def __init__(self, checker, fault):
        self._checker, self.fault = checker, fault
        self._tries = 0

    @property
    def graph(self):
        return self.fault.graph

    def accepts(self, graph):
        """Moves on to this graph if it has a fault of the same kind."""
        self._tries += 1
        if self._tries > MOST_TRIES:
            return False
        check = self._checker.evaluator_faults if self.fault.by_evaluator else self._checker.faults
        for fault in check([Judge(graph)]):
            if (fault.by_evaluator, fault.stops) == (self.fault.by_evaluator, self.fault.stops):
                self.fault = fault
                return True
        return False

    def drop_outputs(self):
        share = len(_outputs_of(self.graph)) // 2
        while share:
            names = _outputs_of(self.graph)
            rests = (names[:i] + names[i + share :] for i in range(0, len(names), share))
            dropped = any(self.accepts(_giving(self.graph, rest)) for rest in rests)
            share = min(share, len(_outputs_of(self.graph)) // 2) if dropped else share // 2

    def _tensors(self):
        nodes = self.graph.model.graph.node
        names = [node.output[0] for node in nodes if len(node.output) == 1]
        return [name for name in names if name not in _outputs_of(self.graph)]

    def end_earlier(self):
        """Bisects for the first tensor that is wrong."""
        names, whole = self._tensors(), self.graph
        while names:
            middle = len(names) // 2
            if self.accepts(_giving(whole, [names[middle]])):
                names = self._tensors()
            else:
                names = names[middle + 1 :]

    def begin_later(self):
        for name in reversed(self._tensors()):
            if name in self._tensors():
                self.accepts(_cut_at(self.graph, name))

    def drop_runs(self):
        turns = [self.fault.turn] if not self.fault.stops else range(len(self.graph.runs))
        if len(self.graph.runs) > 1:
            choices = ((turn, fixes) for fixes in (True, False) for turn in turns)
            any(self.accepts(_only_run(self.graph, *choice)) for choice in choices)


def shrink(checker, fault):
    shrinker = _Shrinker(checker, fault)
    for way in (
        shrinker.drop_outputs,
        shrinker.end_earlier,
        shrinker.begin_later,
        shrinker.drop_runs,
    ):
        with contextlib.suppress(OutOfTime, *ORT_ERRORS):
            way()
    return shrinker.fault
