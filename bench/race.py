"""Times runtimes on one case. They take turns, and the result of every turn is checked."""

import hashlib
import os
import statistics
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial

import hardtack

from bench.builds import Build
from bench.case import Case, Runner
from bench.timing import interleave, least_of_a_turn
from bench.workers import Worker
from zoo.command import Failure
from zoo.inputs import Tensors
from zoo.oracle import Check, as_tensor

OURS = "hardtack"
LEAST_ROUNDS = 2
PATIENCE = 120  # Seconds for loading a model, or for one turn.


@dataclass(frozen=True)
class Contender:
    load: Callable[[], Runner]
    threads: int = 1
    convert: Callable[[], object] | None = None  # Caches what `load` needs.
    build: Build | None = None
    check: Check | None = None  # In place of the case's.


def ours(case: Case, threads: int = 1, build: Build | None = None) -> Contender:
    """Through the Python package, as a user calls it."""
    chosen = build or Build.of(case)

    def load() -> Runner:
        return partial(hardtack.load(chosen.folder(), threads=threads).run, case.inputs)

    return Contender(load, threads, build=chosen)


@dataclass(frozen=True)
class Turn:
    seconds: float
    error: float
    bits: str  # A digest of the outputs.


@dataclass
class Race:
    names: list[str]
    builds: dict[str, Build]
    turns: dict[str, list[Turn]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # These contenders have no turns.

    def _turns(self, name: str) -> list[Turn]:
        if name in self.failures:
            raise Failure(f"{name}: {self.failures[name]}")
        return self.turns[name]

    def least(self, name: str) -> float:
        return min(turn.seconds for turn in self._turns(name))

    def error(self, name: str) -> float:
        return max(turn.error for turn in self._turns(name))

    def bits(self, name: str) -> set[str]:
        return {turn.bits for turn in self._turns(name)}

    def speed_up(self, other: str, name: str = OURS) -> float:
        return self.least(other) / self.least(name)

    def paired_speed_up(self, other: str, name: str = OURS) -> float:
        pairs = zip(self._turns(other), self._turns(name), strict=True)
        return statistics.median(theirs.seconds / own.seconds for theirs, own in pairs)

    def fastest_peer(self) -> str:
        peers = [name for name in self.turns if not name.startswith(OURS)]
        if not peers:
            raise Failure("no peer runs it")
        return min(peers, key=self.least)


def _turns(contender: Contender, case: Case, expected: Tensors) -> Iterator[Turn | None]:
    run = contender.load()
    yield None
    while True:
        seconds, outputs = least_of_a_turn(run)
        error = (contender.check or case.check)("its answer", outputs, expected)
        bits = hashlib.sha256(b"".join(as_tensor(each).tobytes() for each in outputs.values()))
        yield Turn(seconds, error, bits.hexdigest())


@dataclass(frozen=True)
class Lineup:
    case: Case
    contenders: dict[str, Contender]

    def builds(self) -> dict[str, Build]:
        return {name: each.build for name, each in self.contenders.items() if each.build}

    def prepare(self) -> list[Build]:
        """Caches the right answer and the peers' files, and says what hardtack must build."""
        self.case.expected()
        for contender in self.contenders.values():
            if contender.convert:
                with suppress(Failure):  # The race will show it.
                    contender.convert()
        return list(self.builds().values())

    def race(self, seconds: float) -> Race:
        """For about `seconds` for each contender that can run the case."""
        expected, race = self.case.expected(), Race(list(self.contenders), self.builds())

        def ask(name: str, question: Callable[[float], Turn | None]) -> Turn | None:
            if name not in race.failures:
                try:
                    return question(PATIENCE)
                except Failure as failure:
                    race.failures[name] = str(failure)
                    print(f"  Leaving out {name}: {str(failure).strip()}", file=sys.stderr)
            return None

        with ExitStack() as stack:
            workers = {
                name: stack.enter_context(Worker(partial(_turns, contender, self.case, expected)))
                for name, contender in self.contenders.items()
            }
            for name, worker in workers.items():
                ask(name, worker.answer)
                if name not in race.failures and self.contenders[name].threads == 1:
                    worker.keep_to(max(os.sched_getaffinity(0)))
            timers = {name: partial(ask, name, each.next_answer) for name, each in workers.items()}
            turns = interleave(timers, LEAST_ROUNDS, seconds * (len(workers) - len(race.failures)))
        for name in workers:
            if name not in race.failures:
                race.turns[name] = [turn for turn in turns[name] if turn]
        return race
