"""Timing on a noisy machine: contenders take turns, so that a slow minute slows them all."""

import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from zoo.command import Failure

T = TypeVar("T")
Timer = Callable[[], float]

TURN = 0.03  # Seconds: short, so that the machine changes little from one contender to the next.
LONG_RUN = 0.15  # After so many seconds it no longer matters that a run found the caches cold.


def least_of_a_turn(run: Callable[[], T]) -> tuple[float, T]:
    """The seconds of the fastest run, and the result of the last."""
    runs: list[float] = []
    spent = 0.0
    while True:
        start = time.perf_counter()
        result = run()
        runs.append(time.perf_counter() - start)
        spent += runs[-1]
        if spent > (TURN if len(runs) > 1 else LONG_RUN):
            return min(runs), result
        del result  # Or freeing it would be timed, and its memory could not be used again.


def steady_run(run: Callable[[], object]) -> Timer:
    """An untimed run goes first, to take the caches back from the other contenders."""

    def timer() -> float:
        run()
        start = time.perf_counter()
        run()
        return time.perf_counter() - start

    return timer


def first_result(command: list[str | Path]) -> Timer:
    """From the start of a process until it first writes to stdout, or else until it ends."""

    def timer() -> float:
        start = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            assert process.stdout is not None
            process.stdout.read(1)
            seconds = time.perf_counter() - start
            process.stdout.read()
        if process.returncode != 0:
            raise Failure(f"{command[0]} exited with {process.returncode}")
        return seconds

    return timer


def interleave(
    timers: Mapping[str, Callable[[], T]], rounds: int, seconds: float = 0
) -> dict[str, list[T]]:
    """Each timer's results, for at least so many rounds and seconds. The order alternates."""
    results: dict[str, list[T]] = {name: [] for name in timers}
    order = list(timers)
    end = time.perf_counter() + seconds
    while rounds > 0 or time.perf_counter() < end:
        for name in order:
            results[name].append(timers[name]())
        order.reverse()
        rounds -= 1
    return results
