"""Runs a graph through the hardtack command."""

import os
import resource
import shlex
import subprocess

import numpy as np
import onnx

# A process that takes more than these is taken to loop, or to wait, for ever.
MOST_CPU_SECONDS = 120
MOST_SECONDS = 900
LACKS_A_TOOL = "exit status 3:"


class Stopped(Exception):
    """A command failed. Every graph is valid, so that is a fault too."""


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

    def __init__(self, hardtack, configuration, graph, folder):
        self._hardtack, self._configuration = str(hardtack), configuration
        self._folder = folder
        self._variables = {"HARDTACK_ISA": configuration.isa} if configuration.isa else {}
        self._options = ["model.onnx", "-t", configuration.target, *configuration.options]
        if configuration.bounds:
            self._options += _ranges(graph)
        if configuration.calibrates:
            self._options += ["--calibrate", "inputs"]

        (folder / "inputs").mkdir(parents=True)
        onnx.save(graph.model, folder / "model.onnx")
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
        for inputs in self._inputs if self._configuration.verifies else ():
            self._call([self._hardtack, "verify", *self._options, *inputs])
        if is_cuda:
            return self._outputs(["dist/cuda/model"])
        return self._outputs([self._hardtack, "run", f"dist/{target}", "--threads", str(threads)])

    def command(self, by_evaluator, turn):
        """What a person would type in the folder to get the same outputs."""
        threads = ["--threads", str(self._configuration.threads)]
        options = self._evaluator_options() if by_evaluator else [*self._options, *threads]
        variables = [f"{name}={value}" for name, value in self._variables.items()]
        commands = [["run", *options, *self._inputs[turn], "-o", "found.npz"]]
        if self._configuration.verifies and not by_evaluator:
            commands.append(["verify", *self._options, *self._inputs[turn]])
        return "\n".join(shlex.join([*variables, "hardtack", *words]) for words in commands)

    def _evaluator_options(self):
        return [*(self._options if self._configuration.noise else ["model.onnx"]), "--evaluator"]

    def _outputs(self, command):
        outputs = []
        for inputs in self._inputs:
            self._call([*command, *inputs, "-o", "found.npz"])
            with np.load(self._folder / "found.npz") as found:
                outputs.append(dict(found))
        return outputs

    def _call(self, command):
        try:
            done = subprocess.run(
                command,
                cwd=self._folder,
                env=os.environ | self._variables,
                capture_output=True,
                errors="replace",
                timeout=MOST_SECONDS,
                preexec_fn=_limit_cpu,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise Stopped(f"no end after {MOST_SECONDS} seconds") from error
        if done.returncode != 0:
            said = done.stderr.strip() or done.stdout.strip()
            raise Stopped(f"exit status {done.returncode}: {said[:1500]}")
