"""Timing on a noisy machine: contenders take turns, so that a slow minute slows them all."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from zoo.command import Failure

Timer = Callable[[], float]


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


def interleave(timers: dict[str, Timer], rounds: int) -> dict[str, list[float]]:
    """Each timer's seconds, round by round. Every other round goes in reverse order."""
    seconds: dict[str, list[float]] = {name: [] for name in timers}
    order = list(timers)
    for _ in range(rounds):
        for name in order:
            seconds[name].append(timers[name]())
        order.reverse()
    return seconds
