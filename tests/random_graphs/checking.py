"""Checks many graphs with one build, and finds those to blame."""

import math
import tempfile
from dataclasses import dataclass
from pathlib import Path

from cases.batches import side_by_side
from cases.case import Case
from cases.expressions import floats, op
from onnx_suite.batches import prefix_at
from random_graphs.draft import OPSET
from random_graphs.generator import Graph
from random_graphs.judging import Judge
from random_graphs.running import LACKS_A_TOOL, Runner, Stopped, gpu_capability


@dataclass
class Fault:
    graph: Graph
    by_evaluator: bool
    stops: bool
    message: str
    turn: int = 0

    def __str__(self):
        who = "the evaluator" if self.by_evaluator else "compiled"
        return f"graph {self.graph.name}, {who}: {self.message}"


def joined(graphs):
    """One graph that holds them all. Those with fewer runs repeat theirs."""
    runs = [
        {
            prefix_at(position) + name: values
            for position, graph in enumerate(graphs)
            for name, values in graph.runs[turn % len(graph.runs)].items()
        }
        for turn in range(max(len(graph.runs) for graph in graphs))
    ]
    name = f"{graphs[0].name}-{graphs[-1].name}"
    model = side_by_side([graph.model for graph in graphs])
    model.ir_version = graphs[0].model.ir_version
    return Graph(name, model, runs)


class Checker:
    def __init__(self, hardtack, configuration, deadline=math.inf):
        self.hardtack, self.configuration, self.deadline = hardtack, configuration, deadline

    def runner(self, graph, folder):
        return Runner(self.hardtack, self.configuration, graph, folder, self.deadline)

    def obstacle(self):
        """What this machine lacks, if it cannot run even one operator in this configuration."""
        if self.configuration.needs_gpu and not gpu_capability():
            return "nvidia-smi finds no GPU"
        graph = Graph("trial", *Case("trial", [op.Relu(floats(2))], OPSET).build())
        _, stops = self._outputs([Judge(graph)], by_evaluator=False)
        return next((stop.message for stop in stops if stop.message.startswith(LACKS_A_TOOL)), None)

    def faults(self, judges):
        """The evaluator goes first: it is cheap, and shows what the importer gets wrong."""
        if self.configuration.traits.large:  # There it is not cheap.
            compiled, stops = self._outputs(judges, by_evaluator=False)
            return stops + self._objections(compiled, by_evaluator=False)
        evaluated, faults = self._outputs(judges, by_evaluator=True)
        faults += self._objections(evaluated, by_evaluator=True)
        blamed = [fault.graph for fault in faults]
        rest = [judge for judge in evaluated if judge.graph not in blamed]
        compiled, stops = self._outputs(rest, by_evaluator=False)
        return faults + stops + self._objections(compiled, by_evaluator=False, evaluated=evaluated)

    def evaluator_faults(self, judges):
        evaluated, stops = self._outputs(judges, by_evaluator=True)
        return stops + self._objections(evaluated, by_evaluator=True)

    def _outputs(self, judges, by_evaluator):
        """The outputs of each judge's graph, and the faults of those that stop."""
        if not judges:
            return {}, []
        is_alone = len(judges) == 1
        graph = judges[0].graph if is_alone else joined([judge.graph for judge in judges])
        try:
            with tempfile.TemporaryDirectory(
                prefix="random-graphs-", ignore_cleanup_errors=True
            ) as folder:
                runner = self.runner(graph, Path(folder))
                runs = runner.evaluated() if by_evaluator else runner.compiled()
        except Stopped as stop:
            whole = [Fault(graph, by_evaluator, True, str(stop))]
            if is_alone:
                return {}, whole
            middle = len(judges) // 2
            first, first_faults = self._outputs(judges[:middle], by_evaluator)
            second, second_faults = self._outputs(judges[middle:], by_evaluator)
            return first | second, first_faults + second_faults or whole
        outputs = {}
        for position, judge in enumerate(judges):
            prefix = "" if is_alone else prefix_at(position)
            own = runs[: len(judge.graph.runs)]
            outputs[judge] = [[run[prefix + name] for name in judge.names] for run in own]
        return outputs, []

    def _objections(self, outputs, by_evaluator, evaluated=None):
        faults = []
        for judge, runs in outputs.items():
            for turn, found in enumerate(runs):
                message = None
                # Where only our contract defines the result, the evaluator is the one reference.
                if not judge.is_special(turn) or (by_evaluator and judge.knows_special_values):
                    message = judge.objection(turn, found, noise=self.configuration.noise)
                if not message and evaluated and not self.configuration.rounds:
                    message = judge.objection(turn, found, reference=evaluated[judge][turn])
                    message = message and f"against the evaluator, {message}"
                if message:
                    faults.append(Fault(judge.graph, by_evaluator, False, message, turn))
                    break
        return faults
