"""Measures the model server with wrk, beside KServe's Python server and the bare model.

Each contender has the same one core, and wrk has another. They take turns, and the best turn of
each counts.
"""

import argparse
import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bench import pages
from bench.builds import Build
from bench.case import Case, file_case, zoo_case
from bench.machine import processor
from bench.mlp import mlp_case
from bench.suite import Goal, Results
from bench.tables import Row
from bench.timing import interleave
from zoo.command import Failure, exit_after, run
from zoo.inputs import Tensors, save

CLIENTS_PYTHON = Path(__file__).parent.parent / "build" / "clients" / "bin" / "python"
PEER = Path(__file__).with_name("server_peer.py")
INFER = "/v2/models/model/infer"
JSON_LENGTH = "Inference-Header-Content-Length"
ROUNDS = 3

CORES = sorted(os.sched_getaffinity(0))
ON_SERVERS_CORE = ("taskset", "-c", str(CORES[-1]))
ON_CLIENTS_CORE = ("taskset", "-c", str(CORES[0]))

WRK_SCRIPT = """
wrk.method = "POST"
wrk.body = io.open([==[{body}]==], "rb"):read("*a")
function done(summary)
  local e = summary.errors
  print(summary.requests, summary.duration, e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@dataclass(frozen=True)
class Load:
    """One request, which wrk repeats."""

    body: bytes
    headers: dict[str, str]
    connections: int

    def answer(self, url: str) -> Tensors:
        request = urllib.request.Request(url + INFER, self.body, self.headers)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request) as response:
            return decode(response.read(), response.headers[JSON_LENGTH])

    def repeat(self, url: str, seconds: int) -> tuple[int, float]:
        """How many were answered, and in how many seconds."""
        with tempfile.TemporaryDirectory() as folder:
            body, script = Path(folder) / "body", Path(folder) / "post.lua"
            body.write_bytes(self.body)
            script.write_text(WRK_SCRIPT.format(body=body))
            options = ["-t1", f"-c{self.connections}", f"-d{seconds}", "--timeout=60"]
            options += [f"-H{name}: {value}" for name, value in self.headers.items()]
            report = run(*ON_CLIENTS_CORE, "wrk", *options, "-s", script, url + INFER)
        requests, microseconds, errors = map(int, report.splitlines()[-1].split())
        if errors > 0:
            raise Failure(f"requests failed:\n{report}")
        if requests == 0:
            raise Failure(f"no request was answered in {seconds} s: give more --seconds")
        return requests, microseconds / 1e6

    def rate(self, url: str, seconds: int) -> float:
        requests, elapsed = self.repeat(url, seconds)
        self.answer(url)  # It waits out those that wrk left, or they would slow the next contender.
        return requests / elapsed


def describe(name: str, array: np.ndarray) -> dict[str, object]:
    if array.dtype != np.float32:
        raise Failure(f"the input {name} is not float32")
    return {"name": name, "datatype": "FP32", "shape": array.shape}


def json_load(inputs: Tensors, connections: int) -> Load:
    tensors = [describe(name, x) | {"data": x.ravel().tolist()} for name, x in inputs.items()]
    body = json.dumps({"inputs": tensors}).encode()
    return Load(body, {"Content-Type": "application/json"}, connections)


def binary_load(inputs: Tensors, connections: int) -> Load:
    tensors = [
        describe(name, x) | {"parameters": {"binary_data_size": x.nbytes}}
        for name, x in inputs.items()
    ]
    head = json.dumps({"inputs": tensors, "parameters": {"binary_data_output": True}}).encode()
    headers = {"Content-Type": "application/octet-stream", JSON_LENGTH: str(len(head))}
    return Load(head + b"".join(x.tobytes() for x in inputs.values()), headers, connections)


def decode(body: bytes, json_length: str | None) -> Tensors:
    at = int(json_length or len(body))
    outputs = {}
    for port in json.loads(body[:at])["outputs"]:
        if port.get("data") is not None:
            values = np.array(port["data"], np.float32)
        else:
            size = port["parameters"]["binary_data_size"]
            values = np.frombuffer(body[at : at + size], np.float32)
            at += size
        outputs[port["name"]] = values.reshape(port["shape"])
    return outputs


@dataclass(frozen=True)
class Server:
    url: str
    pid: int

    def resident_kib(self) -> int:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0])


@contextlib.contextmanager
def serving(*command: str | Path) -> Iterator[Server]:
    with subprocess.Popen([*ON_SERVERS_CORE, *command], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout is not None
            line = child.stdout.readline()
            if not line.startswith("listening on "):
                raise Failure(f"{command[0]} did not start")
            yield Server(line.split()[-1], child.pid)
        finally:
            child.terminate()


def build_server(case: Case) -> Path:
    build = Build.of(case, emit="server")
    build.make()
    return build.folder() / "model-server"


def bare_rate(program: Path, case: Case, seconds: int) -> float:
    inputs = save(case.inputs, program.parent.parent / "inputs.npz")
    report = run(*ON_SERVERS_CORE, program, "run", "-i", inputs, "--time", str(seconds))
    return 1 / float(json.loads(report)["median"])


@dataclass(frozen=True)
class Comparison:
    """Runs a second, and the servers' memory in KiB."""

    bare: float
    ours: float
    peer: float
    our_memory: int
    peer_memory: int

    def row(self) -> Row:
        return {
            "Requests a second": f"{self.ours:,.1f}",
            "KServe's": f"{self.peer:,.1f}",
            "Against KServe": f"{self.ours / self.peer:.2f}x",
            "Bare model's rate": f"{self.bare:,.1f}",
            "Share of it": f"{self.ours / self.bare:.0%}",
            "Memory, MiB": f"{self.our_memory / 1024:.1f}",
            "KServe's, MiB": f"{self.peer_memory / 1024:.0f}",
        }


def compare(program: Path, case: Case, load: Load, seconds: int) -> Comparison:
    print(f"Measuring {case.name}", file=sys.stderr)
    with (
        serving(program, "--port", "0") as ours,
        serving(CLIENTS_PYTHON, "-P", "-Wignore", PEER, case.file) as peer,
    ):
        case.check("hardtack", load.answer(ours.url), case.expected())
        case.check("KServe", load.answer(peer.url), case.expected())
        contenders = {
            "bare": partial(bare_rate, program, case, seconds),
            "ours": partial(load.rate, ours.url, seconds),
            "peer": partial(load.rate, peer.url, seconds),
        }
        best = {name: max(rates) for name, rates in interleave(contenders, ROUNDS).items()}
        memory = ours.resident_kib(), peer.resident_kib()
    return Comparison(best["bare"], best["ours"], best["peer"], *memory)


def memory_goal(program: Path, load: Load, requests: int) -> Goal:
    print(f"Sending {requests:,} requests", file=sys.stderr)
    with serving(program, "--port", "0") as server:
        load.repeat(server.url, 1)
        before, sent = server.resident_kib(), 0
        while sent < requests:
            sent += load.repeat(server.url, 2)[0]
        after = server.resident_kib()
    measured = f"{before:,} KiB, then {after:,} KiB after {sent:,} more requests"
    # Any leak would be larger: malloc gives no less than 16 bytes.
    return Goal("Memory grows by under a byte a request", measured, (after - before) * 1024 < sent)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench --server", description=__doc__)
    parser.add_argument("--seconds", type=int, default=3, help="of each turn (default: 3)")
    parser.add_argument("--requests", type=int, default=10**6, help="over which memory is watched")
    parser.add_argument("--large", type=Path, help="an .onnx file in place of ResNet-18")
    options = parser.parse_args()
    if options.seconds < 1 or options.requests < 1:
        parser.error("--seconds and --requests must be above 0")

    tiny = mlp_case()
    large = file_case(options.large, {}) if options.large else zoo_case("resnet18")
    tiny_program, large_program = build_server(tiny), build_server(large)
    tiny_load, large_load = json_load(tiny.inputs, 32), binary_load(large.inputs, 2)
    on_tiny = compare(tiny_program, tiny, tiny_load, options.seconds)
    on_large = compare(large_program, large, large_load, options.seconds)

    rows = [
        {"Model": f"{tiny.name}, JSON"} | on_tiny.row(),
        {"Model": f"{large.name}, binary"} | on_large.row(),
    ]
    speedup, share = on_tiny.ours / on_tiny.peer, on_large.ours / on_large.bare
    goals = [
        Goal(f"{tiny.name}: 10x KServe's rate", f"{speedup:.1f}x", speedup >= 10),
        Goal(f"{large.name}: 90% of the bare model's rate", f"{share:.0%}", share >= 0.9),
        memory_goal(tiny_program, tiny_load, options.requests),
    ]
    print(f"Measured on {processor()}.\n")
    print(pages.as_text(Results("The model server", rows, goals, failed=[], chart=None)))


if __name__ == "__main__":
    exit_after(main)
