"""Many cases as one model, for back ends whose builds cost far more than a few more kernels do."""

import itertools
from types import SimpleNamespace

from cases.matching import assert_matches
from onnx_suite.batches import merge, prefix_at

MOST_CASES = 24


def group(cases):
    """Tables of cases that can share a model, by the name of the first."""

    def key(name):
        # An edit may touch what belongs to a whole model.
        return cases[name].opset, name if cases[name].edit else ""

    groups = {}
    for _, alike in itertools.groupby(sorted(cases, key=key), key):
        while names := list(itertools.islice(alike, MOST_CASES)):
            groups[names[0]] = {name: cases[name] for name in names}
    return groups


def _with_own_axes(model, prefix):
    copy = type(model)()
    copy.CopyFrom(model)
    for port in copy.graph.input:
        for axis in port.type.tensor_type.shape.dim:
            if axis.dim_param:
                axis.dim_param = prefix + axis.dim_param
    return SimpleNamespace(model=copy)


def side_by_side(models):
    """One model that holds them all. The names in each begin with `prefix_at` its position."""
    return merge([_with_own_axes(model, prefix_at(i)) for i, model in enumerate(models)])


class Batch:
    """Its `model` runs as often as that of any of its cases. The others repeat their sizes."""

    def __init__(self, cases):
        self._cases = cases
        self._built = {name: case.build() for name, case in cases.items()}
        models = [model for model, _ in self._built.values()]
        if len(models) == 1:
            self._prefixes, self.model = [""], models[0]
        else:
            self._prefixes = [prefix_at(position) for position in range(len(models))]
            self.model = side_by_side(models)

    def differences(self, run):
        """Says which cases `run`, a function from inputs to outputs, gets wrong."""
        parts = list(zip(self._prefixes, self._built.items(), strict=True))
        wrong = {}
        for turn in range(max(len(case.sizes) for case in self._cases.values())):
            found = run(
                {
                    prefix + port: values
                    for prefix, (_, (_, runs)) in parts
                    for port, values in runs[turn % len(runs)].items()
                }
            )
            for prefix, (name, (model, runs)) in parts:
                if turn >= len(runs):
                    continue
                case = self._cases[name]
                expected = case.oracle(model, runs[turn])
                try:
                    for port, values in zip(model.graph.output, expected, strict=True):
                        label = f"output {port.name} at {case.sizes[turn]}"
                        assert_matches(found[prefix + port.name], values, label)
                except AssertionError as error:
                    wrong.setdefault(name, str(error))
        return wrong
