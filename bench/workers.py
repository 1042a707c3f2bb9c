"""Work in a process of its own, so that a runtime's crash is a Failure and its threads can stop."""

import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Generic, TypeVar

from zoo.command import Failure

T = TypeVar("T")

PR_SET_PDEATHSIG = 1


def _serve(work: Callable[[], Iterator[object]], parent: Connection) -> None:
    # A stopped process could not notice that its parent has gone.
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
    os.dup2(2, 1)  # Only tables go to stdout.
    try:
        for answer in work():
            parent.send(answer)
            parent.recv()
    except Exception as error:  # Each runtime has exceptions of its own.
        parent.send(Failure(str(error) or type(error).__name__))


class Worker(Generic[T]):
    """Runs a generator. It starts on the first value at once, and on each other when asked."""

    def __init__(self, work: Callable[[], Iterator[T]]) -> None:
        self._child, parent = multiprocessing.Pipe()
        self._process = multiprocessing.get_context("fork").Process(
            target=_serve, args=(work, parent)
        )
        self._process.start()
        parent.close()

    def __enter__(self) -> "Worker[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.join()
        self._child.close()

    def answer(self, patience: float | None = None) -> T:
        """Afterwards the process is stopped, with any threads that would spin while idle."""
        if not self._child.poll(patience):
            self._process.kill()
            raise Failure(f"it gave no answer in {patience} s")
        try:
            answer: T | Failure = self._child.recv()
        except (EOFError, ConnectionResetError):
            self._process.join()
            raise Failure(f"it crashed, with the status {self._process.exitcode}") from None
        if isinstance(answer, Failure):
            raise answer
        self._signal(signal.SIGSTOP)
        return answer

    def next_answer(self, patience: float | None = None) -> T:
        self._child.send(None)
        self._signal(signal.SIGCONT)
        return self.answer(patience)

    def keep_to(self, processor: int) -> None:
        for thread in Path(f"/proc/{self._process.pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), {processor})

    def _signal(self, number: int) -> None:
        assert self._process.pid is not None
        os.kill(self._process.pid, number)


def apart(function: Callable[[], T]) -> T:
    with Worker(lambda: iter([function()])) as worker:
        return worker.answer()
