"""Decides whether outputs are right."""

import numpy as np
from onnxruntime.capi import onnxruntime_pybind11_state as ort

from cases.case import onnx_runtime_session
from cases.expressions import onnx_type
from random_graphs.conditioning import NOISE, Twin, distance
from random_graphs.special_values import is_special, onnx_runtime_knows

# An element may be this many times further off than it strayed under noise.
MARGIN = 4
# A graph that needs more than this share of an output's largest value counts as ill-conditioned.
FAR = 0.01
ORT_ERRORS = (
    ort.Fail,
    ort.InvalidArgument,
    ort.InvalidGraph,
    ort.NotImplemented,
    ort.RuntimeException,
)


def _largest(values):
    return np.abs(values[np.isfinite(values)].astype(np.float64)).max(initial=0)


def _last_places(values):
    """What two answers may differ by without any question."""
    if values.dtype.kind != "f":
        return 0
    size = np.where(np.isfinite(values), np.abs(values.astype(np.float64)), 0)
    return NOISE[onnx_type(values.dtype)] * (size + min(_largest(values), 1))


def _describe(values, wanted, errors, allowed):
    wrong = errors > allowed
    worst = np.unravel_index(np.where(wrong, errors, 0).argmax(), errors.shape)
    return (
        f"{np.count_nonzero(wrong)} of {wrong.size} elements differ: {list(map(int, worst))} "
        f"is {values[worst]}, not {wanted[worst]} within {allowed[worst]:.2g}"
    )


class Judge:
    """Holds ONNX Runtime's outputs for a graph, and raises its error if it cannot run it."""

    def __init__(self, graph):
        self.graph = graph
        self.names = [port.name for port in graph.model.graph.output]
        session = onnx_runtime_session(graph.model, quiet=True)
        self.expected = [session.run(None, inputs) for inputs in graph.runs]
        self.is_ill_conditioned = False
        self.knows_special_values = onnx_runtime_knows(graph.model)
        self._twins = {}

    def is_special(self, turn):
        return is_special(self.graph.runs[turn])

    def objection(self, turn, found, reference=None, noise=0.0):
        """What is wrong with the outputs of one run, if anything."""
        for place, wanted in enumerate(reference or self.expected[turn]):
            name, values = self.names[place], found[place]
            if (values.dtype, values.shape) != (wanted.dtype, wanted.shape):
                return f"{name} is {values.dtype}{values.shape}, not {wanted.dtype}{wanted.shape}"
            if np.array_equal(values, wanted):
                continue
            errors, allowed = distance(values, wanted), _last_places(wanted)
            if (errors <= allowed).all():
                continue
            twin = self._twin(turn, noise)
            # One trial is mostly enough, and more can only allow more.
            while (errors > allowed + MARGIN * twin.spreads[place]).any() and twin.try_again():
                pass
            allowed = allowed + MARGIN * twin.spreads[place]
            if (errors > allowed).any():
                return f"in {name}, {_describe(values, wanted, errors, allowed)}"
            if not noise and errors.max() > FAR * _largest(wanted):
                self.is_ill_conditioned = True
        return None

    def _twin(self, turn, noise):
        if (turn, noise) not in self._twins:
            inputs, expected = self.graph.runs[turn], self.expected[turn]
            self._twins[turn, noise] = Twin(self.graph.model, inputs, expected, noise)
        return self._twins[turn, noise]
