"""Checks a range of seeds in one configuration, and saves what it finds."""

import contextlib
import itertools
import os
import shutil
from dataclasses import dataclass, field, fields

import numpy as np
import onnx

from random_graphs.checking import joined
from random_graphs.generator import generate
from random_graphs.judging import ORT_ERRORS, Judge
from random_graphs.running import OutOfTime


@dataclass
class Tally:
    checked: int = 0
    skipped: int = 0  # ONNX Runtime cannot run them.
    ill_conditioned: int = 0
    cpu_seconds: float = 0.0
    faults: list = field(default_factory=list)

    def __add__(self, other):
        return Tally(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def _cpu_seconds():
    return sum(os.times()[:4])


def hunt(checker, seeds):
    """Checks the graphs of these seeds in one build."""
    tally, judges, began = Tally(), [], _cpu_seconds()
    for seed in seeds:
        try:
            judges.append(Judge(generate(seed, checker.configuration.traits)))
        except ORT_ERRORS:
            tally.skipped += 1
    for _, alike in itertools.groupby(judges, lambda judge: judge.graph.opset):
        together = list(alike)
        tally.faults += [
            _in_context(checker, fault, together) for fault in checker.faults(together)
        ]
    tally.checked = len(judges)
    tally.ill_conditioned = sum(judge.is_ill_conditioned for judge in judges)
    tally.cpu_seconds = _cpu_seconds() - began
    return tally


def _in_context(checker, fault, judges):
    """A wrong answer may need the other graphs of its build, with which it shares a workspace."""
    with contextlib.suppress(OutOfTime):
        if fault.stops or fault.by_evaluator or checker.faults([Judge(fault.graph)]):
            return fault
        for together in checker.faults([Judge(joined([judge.graph for judge in judges]))]):
            return together
    return fault


def save(checker, fault, folder):
    """Writes all that is needed to see the fault again."""
    shutil.rmtree(folder, ignore_errors=True)
    runner = checker.runner(fault.graph, folder)
    judge = Judge(fault.graph)
    np.savez(
        folder / "expected.npz", **dict(zip(judge.names, judge.expected[fault.turn], strict=True))
    )
    command = runner.command(fault.by_evaluator, fault.turn)
    text = onnx.printer.to_text(_without_large_weights(fault.graph.model).graph)
    (folder / "fault.txt").write_text(f"{fault}\n\n{command}\n\n{text}\n")


def _without_large_weights(model):
    copy = onnx.load_from_string(model.SerializeToString())
    for tensor in copy.graph.initializer:
        if np.prod(tensor.dims) > 12:
            tensor.ClearField("raw_data")
    return copy
