"""Runs problems through the command, and says what became of each."""

import json
import os
import re
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

from onnx_suite import batches, judges
from onnx_suite.disputes import INVERTED_ODDS, dispute_over
from onnx_suite.problems import Problem

REFUSAL_STATUS = 2
# Optimising thousands of tiny kernels would take most of the time.
QUICK_COMPILER = "clang -O0"


class Verdict(Enum):
    PASSED = "passed"
    DISPUTED = "disputed"
    REFUSED = "refused"
    FAILED = "failed"


@dataclass
class Outcome:
    problem: Problem
    verdict: Verdict
    reason: str = ""


def _stopped(problem, done):
    if done.returncode != REFUSAL_STATUS:
        return Outcome(problem, Verdict.FAILED, f"exit status {done.returncode}: {done.stderr}")
    message = done.stderr.splitlines()[0]
    place = r"^error: |model\.onnx: |(node '.*?'|\w+) \(\w+\): |(in|out)put '.*?': | \(\d+ nodes?\)"
    return Outcome(problem, Verdict.REFUSED, re.sub(place, "", message))


def _judge(problem, runs):
    try:
        if len(runs) > 1:
            judges.assert_distributed(runs, problem)
            if judges.has_inverted_odds(problem):
                return Outcome(problem, Verdict.DISPUTED, INVERTED_ODDS)
        elif dispute := dispute_over(problem):
            dispute.settle(runs[0], problem)
            return Outcome(problem, Verdict.DISPUTED, dispute.evidence)
        else:
            judges.assert_close(runs[0], problem.expected, problem)
    except AssertionError as error:
        return Outcome(problem, Verdict.FAILED, " ".join(str(error).split()))
    return Outcome(problem, Verdict.PASSED)


def _wrong_type(problem, described):
    """An .npz does not name the types that NumPy lacks, so the compiler is asked what they are."""
    for output in described["outputs"]:
        expected = problem.expected.get(output["name"])
        if isinstance(expected, np.ndarray):
            number = helper.np_dtype_to_tensor_dtype(expected.dtype)
            names = expected.dtype.name, onnx.TensorProto.DataType.Name(number).lower()
            if output["type"] not in names:
                return Outcome(problem, Verdict.FAILED, f"type {output['type']}, not {names[0]}")
    return None


class Runner:
    """`hardtack(*arguments, cwd=...)` runs the command, and `options` go to its `run`."""

    def __init__(self, hardtack, options):
        self._hardtack = hardtack
        self._options = options

    def run(self, problems):
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            early = list(pool.map(self._admit, problems))
            admitted = [problem for problem, stop in zip(problems, early, strict=True) if not stop]
            late = pool.map(self._run_batch, batches.group(admitted))
            outcomes = [*filter(None, early), *(outcome for batch in late for outcome in batch)]
        return sorted(outcomes, key=lambda outcome: (outcome.problem.kind, outcome.problem.name))

    def _admit(self, problem):
        """Makes constants of the inputs that the compiler asks for. None if it then compiles."""
        with tempfile.TemporaryDirectory() as folder:
            while True:
                onnx.save(problem.model, Path(folder) / "model.onnx")
                done = self._hardtack("inspect", "model.onnx", "--json", cwd=folder)
                if done.returncode == 0:
                    return _wrong_type(problem, json.loads(done.stdout))
                wanted = set(re.findall(r"--fix (\S+?)=", done.stderr)) - set(problem.fixed)
                if done.returncode != REFUSAL_STATUS or not wanted & set(problem.inputs):
                    return _stopped(problem, done)
                for name in sorted(wanted):
                    constant = numpy_helper.from_array(problem.inputs[name], name)
                    problem.model.graph.initializer.append(constant)
                    problem.fixed.append(name)

    def _run_batch(self, batch):
        runs, done = self._execute(batch)
        if done.returncode == 0:
            return [
                _judge(problem, [batches.outputs_of(problem, position, run) for run in runs])
                for position, problem in enumerate(batch)
            ]
        if len(batch) == 1:
            return [_stopped(batch[0], done)]
        middle = len(batch) // 2
        outcomes = self._run_batch(batch[:middle]) + self._run_batch(batch[middle:])
        if not any(outcome.verdict in (Verdict.FAILED, Verdict.REFUSED) for outcome in outcomes):
            outcomes[0] = Outcome(batch[0], Verdict.FAILED, f"only in a batch: {done.stderr}")
        return outcomes

    def _execute(self, batch):
        """The outputs at each seed, and the last process."""
        runs = []
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            onnx.save(batches.merge(batch), folder / "model.onnx")
            inputs = batches.input_arrays(batch)
            np.savez(folder / "inputs.npz", **inputs)
            files = [*(["-i", "inputs.npz"] if inputs else []), "-o", "outputs.npz"]
            for seed in range(judges.draws_for(batch[0])):
                options = [*files, "--seed", str(seed), *self._options]
                done = self._hardtack("run", "model.onnx", *options, cwd=folder)
                if done.returncode != 0:
                    break
                with np.load(folder / "outputs.npz") as outputs:
                    runs.append(dict(outputs))
        return runs, done
