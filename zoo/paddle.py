"""The real Paddle, which runs in an environment and a process of its own."""

import os
import pickle
import subprocess
from functools import cache
from pathlib import Path
from typing import IO, NamedTuple

from zoo.command import Failure, run
from zoo.environments import python_with
from zoo.inputs import Tensors

FORMATS = ("pdmodel", "json")
ROOT = Path(__file__).parent.parent


class Settings(NamedTuple):
    optimises: bool
    one_dnn: bool
    new_ir: bool  # Whether a .pdmodel is translated to PIR first. A .json is PIR already.


def in_paddle(*words: str | Path) -> list[str]:
    """A command for Paddle's Python, which can import the zoo."""
    python = python_with("paddle")
    return ["env", f"PYTHONPATH={ROOT}", "OMP_NUM_THREADS=1", *map(str, (python, *words))]


def graph_in(folder: Path, form: str) -> Path:
    """Where zoo/in_paddle/save.py leaves a model."""
    return folder / form / f"inference.{form}"


def save(function: str, name: str, folder: Path) -> None:
    run(*in_paddle("-m", "zoo.in_paddle.save", function, folder, name))


@cache
def server() -> tuple[subprocess.Popen[bytes], IO[bytes]]:
    """One for all models, since Paddle takes seconds to load. It ends when this process does."""
    ours, theirs = os.pipe()
    process = subprocess.Popen(
        in_paddle("-m", "zoo.in_paddle.serve", str(theirs)),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=[theirs],
    )
    os.close(theirs)
    return process, os.fdopen(ours, "rb")


class Predictor:
    """Paddle Inference on one thread. As an oracle, it has its optimisations off."""

    def __init__(self, graph: Path, settings: Settings | None = None) -> None:
        self._graph = graph
        self._settings = settings or Settings(False, False, new_ir=graph.suffix == ".json")

    def __call__(self, inputs: Tensors) -> Tensors:
        return self._ask(inputs, runs=1)[0]

    def steady_run(self, inputs: Tensors) -> float:
        """The seconds of a run that follows another."""
        return self._ask(inputs, runs=2)[1]

    def _ask(self, inputs: Tensors, runs: int) -> tuple[Tensors, float]:
        process, replies = server()
        assert process.stdin
        pickle.dump((self._graph, tuple(self._settings), inputs, runs), process.stdin)
        process.stdin.flush()
        try:
            reply: tuple[Tensors, float] | str = pickle.load(replies)
        except EOFError:
            server.cache_clear()
            reply = f"its process ended with {process.wait()}"
        if isinstance(reply, str):
            raise Failure(f"Paddle could not run {self._graph}: {reply}")
        return reply
