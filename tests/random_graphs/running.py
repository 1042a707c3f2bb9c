"""Runs a graph through the hardtack command."""

import functools
import json
import os
import random
import resource
import shlex
import shutil
import subprocess
import time

import numpy as np
import onnx

# A process that takes more than these is taken to loop, or to wait, for ever.
MOST_CPU_SECONDS = 120
MOST_SECONDS = 900
MOST_CUDA_SECONDS = 60
LACKS_A_TOOL = "exit status 3:"


class Stopped(Exception):
    """A command failed. Every graph is valid, so that is a fault too."""


class OutOfTime(Exception):
    """The hunt's deadline has come."""


@functools.cache
def gpu_capability():
    """That of this machine's first GPU, such as "9.0", or None."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    return done.stdout.split()[0] if done.returncode == 0 and done.stdout.strip() else None


@functools.cache
def _processors(hardtack):
    """What a tuning calls that of each target."""
    said = subprocess.run([hardtack, "targets", "--json"], capture_output=True, check=True).stdout
    return {row["name"]: f"{row['cpu']} ({row['isa']})" for row in json.loads(said)["targets"]}


def _tuning(processor, graph):
    """For each decision, a place among its candidates. A graph's name outlasts its shrinking."""
    choose = random.Random(graph.name).choice
    places = {name: choose("01122") for name in ("method", "tile", "rows", "columns", "patches")}
    return json.dumps({"format": 1, "processors": {processor: {"*": places}}})


def _limit_cpu():
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))


def _ranges(graph):
    sizes = {}
    for port in graph.model.graph.input:
        for place, axis in enumerate(port.type.tensor_type.shape.dim):
            if axis.dim_param:
                sizes[axis.dim_param] = [inputs[port.name].shape[place] for inputs in graph.runs]
    return [f"--dim={name}={min(each)}:{max(1, *each)}" for name, each in sizes.items()]


class Runner:
    """Saves a graph and its inputs in a folder, and runs it there."""

    def __init__(self, hardtack, configuration, graph, folder, deadline):
        self._hardtack, self._configuration = str(hardtack), configuration
        self._folder, self._deadline = folder, deadline
        self._variables = {"HARDTACK_ISA": configuration.isa} if configuration.isa else {}
        self._options = ["model.onnx", "-t", configuration.target, *configuration.options]
        if configuration.bounds:
            self._options += _ranges(graph)
        if configuration.needs_gpu:  # Each other capability would take a pass of nvcc.
            self._options += ["--cuda-arch", gpu_capability()]
        if configuration.calibrates:
            self._options += ["--calibrate", "inputs"]

        (folder / "inputs").mkdir(parents=True)
        onnx.save(graph.model, folder / "model.onnx")
        if configuration.tunes:
            tuning = _tuning(_processors(self._hardtack)[configuration.target], graph)
            (folder / "model.tuning.json").write_text(tuning)
        self._inputs = []
        for turn, inputs in enumerate(graph.runs):
            self._inputs.append(["-i", f"inputs/{turn}.npz"] if inputs else [])
            np.savez(folder / f"inputs/{turn}.npz", **inputs)

    def evaluated(self):
        """The outputs of each run, by name."""
        return self._outputs([self._hardtack, "run", *self._evaluator_options()])

    def compiled(self):
        target, threads = self._configuration.target, self._configuration.threads
        is_cuda = target == "cuda"
        self._call([self._hardtack, "build", *self._options, *(["--emit", "exe"] * is_cuda)])
        if is_cuda:
            # The third run replays a captured graph.
            repeats = ["--repeat", "3"] if self._configuration.needs_gpu else []
            return self._outputs(["dist/cuda/model", *repeats], MOST_CUDA_SECONDS)
        return self._outputs([self._hardtack, "run", f"dist/{target}", "--threads", str(threads)])

    def command(self, by_evaluator, turn):
        """What a person would type in the folder to get the same outputs."""
        threads = ["--threads", str(self._configuration.threads)]
        options = self._evaluator_options() if by_evaluator else [*self._options, *threads]
        variables = [f"{name}={value}" for name, value in self._variables.items()]
        words = ["run", *options, *self._inputs[turn], "-o", "found.npz"]
        return shlex.join([*variables, "hardtack", *words])

    def _evaluator_options(self):
        return [*(self._options if self._configuration.noise else ["model.onnx"]), "--evaluator"]

    def _outputs(self, command, most_seconds=MOST_SECONDS):
        outputs = []
        for inputs in self._inputs:
            self._call([*command, *inputs, "-o", "found.npz"], most_seconds)
            with np.load(self._folder / "found.npz") as found:
                outputs.append(dict(found))
        return outputs

    def _call(self, command, most_seconds=MOST_SECONDS):
        seconds = min(most_seconds, self._deadline - time.monotonic())
        if seconds <= 0:
            raise OutOfTime
        try:
            done = subprocess.run(
                command,
                cwd=self._folder,
                # So that a command that is cut short leaves nothing behind.
                env=os.environ | self._variables | {"TMPDIR": str(self._folder)},
                capture_output=True,
                errors="replace",
                timeout=seconds,
                preexec_fn=_limit_cpu,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            if seconds < most_seconds:
                raise OutOfTime from error
            raise Stopped(f"no end after {most_seconds} seconds") from error
        if done.returncode != 0:
            said = done.stderr.strip() or done.stdout.strip()
            raise Stopped(f"exit status {done.returncode}: {said[:1500]}")
