"""Checks a range of seeds in one configuration, and saves what it finds."""

import shutil
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnxruntime.capi import onnxruntime_pybind11_state as ort

from random_graphs.checking import joined
from random_graphs.generator import generate
from random_graphs.judging import Judge
from random_graphs.running import Runner
from random_graphs.shrinking import shrink

ORT_ERRORS = (
    ort.Fail,
    ort.InvalidArgument,
    ort.InvalidGraph,
    ort.NotImplemented,
    ort.RuntimeException,
)


@dataclass
class Tally:
    checked: int = 0
    skipped: int = 0  # ONNX Runtime cannot run them.
    ill_conditioned: int = 0
    faults: list = field(default_factory=list)


def hunt(checker, seeds):
    """Yields a tally for each build."""
    configuration = checker.configuration
    for start in range(0, len(seeds), configuration.batch):
        tally, judges = Tally(), []
        for seed in seeds[start : start + configuration.batch]:
            try:
                judges.append(Judge(generate(seed, configuration.traits)))
            except ORT_ERRORS:
                tally.skipped += 1
        tally.faults = [_in_context(checker, fault, judges) for fault in checker.faults(judges)]
        tally.checked = len(judges)
        tally.ill_conditioned = sum(judge.is_ill_conditioned for judge in judges)
        yield tally


def _in_context(checker, fault, judges):
    """A wrong answer may need the other graphs of its build, with which it shares a workspace."""
    if fault.stops or fault.by_evaluator or checker.faults([Judge(fault.graph)]):
        return fault
    together = checker.faults([Judge(joined([judge.graph for judge in judges]))])
    return together[0] if together else fault


def save(checker, fault, folder):
    """Shrinks the fault, and writes all that is needed to see it again. Gives the shrunk one."""
    fault = shrink(checker, fault)
    shutil.rmtree(folder, ignore_errors=True)
    runner = Runner(checker.hardtack, checker.configuration, fault.graph, folder)
    judge = Judge(fault.graph)
    np.savez(
        folder / "expected.npz", **dict(zip(judge.names, judge.expected[fault.turn], strict=True))
    )
    command = runner.command(fault.by_evaluator, fault.turn)
    text = onnx.printer.to_text(_without_large_weights(fault.graph.model).graph)
    (folder / "fault.txt").write_text(f"{fault}\n\n{command}\n\n{text}\n")
    return fault


def _without_large_weights(model):
    copy = onnx.load_from_string(model.SerializeToString())
    for tensor in copy.graph.initializer:
        if np.prod(tensor.dims) > 12:
            tensor.ClearField("raw_data")
    return copy
