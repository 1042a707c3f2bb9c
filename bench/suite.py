"""A suite is a table with a row for each of its cases, and the goals that they are held to."""

import statistics
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

from bench.builds import Build
from bench.tables import Row
from bench.workers import apart
from zoo.command import Failure

T = TypeVar("T")


@dataclass(frozen=True)
class Goal:
    text: str
    measured: str
    met: bool


def each_at_least(text: str, ratios: dict[str, float], goal: float) -> Goal:
    worst = min(ratios, key=ratios.__getitem__)
    return Goal(f"{text}: each {goal}x", f"{ratios[worst]:.2f}x ({worst})", ratios[worst] >= goal)


def mean_at_least(text: str, ratios: dict[str, float], goal: float) -> Goal:
    mean = statistics.geometric_mean(ratios.values())
    return Goal(f"{text}: geometric mean {goal}x", f"{mean:.2f}x", mean >= goal)


@dataclass(frozen=True)
class Results:
    title: str
    rows: list[Row]
    goals: list[Goal]
    failed: list[str]
    chart: str | None


@dataclass(frozen=True)
class Suite(Generic[T]):
    title: str
    cases: Sequence[str]
    # Caches every file that a case needs, and says what hardtack must build for it.
    prepare: Callable[[str], Iterable[Build]]
    # Takes the case and the seconds for each contender. It runs in a process of its own.
    measure: Callable[[str, float], T]
    row: Callable[[T], Row]
    goals: Callable[[dict[str, T]], Iterable[Goal]]
    seconds: float = 0.6
    chart: Callable[[dict[str, T]], str] | None = None

    def builds(self) -> list[Build]:
        builds: list[Build] = []
        for name in self.cases:
            try:
                builds += self.prepare(name)
            except Exception as error:  # Of any exporter. The case's row will fail too.
                print(f"Cannot prepare {name}: {error}", file=sys.stderr)
        return builds

    def run(self, seconds: float | None) -> Results:
        """A case that fails is a row that says so."""
        rows, results = [], {}
        for name in self.cases:
            print(f"Measuring {name}", file=sys.stderr)
            try:
                result = apart(partial(self.measure, name, seconds or self.seconds))
                rows.append({"Model": name} | self.row(result))
                results[name] = result
            except Failure as failure:
                print(f"  failed: {failure}", file=sys.stderr)
                rows.append({"Model": f"{name}: **failed**"})
        goals = list(self.goals(results)) if results else []
        if failed := [name for name in self.cases if name not in results]:
            goals.append(Goal("Every case runs, and is right", f"not {', '.join(failed)}", False))
        chart = self.chart(results) if self.chart else None
        return Results(self.title, rows, goals, failed, chart)
