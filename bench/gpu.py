"""Times hardtack beside PyTorch eager with cuDNN, at batch 1. `./dev gpu bench` runs this.

Both are called from Python on tensors that are on the GPU, and each call is waited for.
"""

import argparse
import copy
import fnmatch
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hardtack
import torch
from torch import Tensor

from bench.gpu_models import NETWORKS, REHEARSALS, Network, write_weights
from bench.tables import Row, milliseconds, table
from bench.timing import Timer, interleave
from zoo.command import Failure, exit_after

Call = Callable[[], Any]

DTYPES = {"f16": torch.float16, "f32": torch.float32}
# Of the largest value of PyTorch's result in f32. A wrong answer has no speed.
TOLERANCES = {"f16": 1e-2, "f32": 1e-4}


def timer(call: Call, calls: int) -> Timer:
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None

    def median_seconds() -> float:
        seconds = []
        for _ in range(calls):
            start = time.perf_counter()
            call()
            wait()
            seconds.append(time.perf_counter() - start)
        return statistics.median(seconds)

    return median_seconds


def eager_calls(module: Any, inputs: dict[str, Tensor], dtype: Any, device: str) -> dict[str, Call]:
    """In each layout of images, since either may be the faster."""

    def in_layout(layout: Any) -> Call:
        moved = copy.deepcopy(module).to(device, dtype, memory_format=layout)
        arguments = [
            x.to(device, dtype, memory_format=layout) if x.is_floating_point() else x.to(device)
            for x in inputs.values()
        ]
        return lambda: moved(*arguments)

    calls = {"eager": in_layout(torch.preserve_format)}
    if any(x.dim() == 4 for x in inputs.values()):
        calls["channels last"] = in_layout(torch.channels_last)
    return calls


def as_graph(call: Call) -> Call:
    """PyTorch's kernels without its Python: what a user gets who captures a CUDA graph."""
    call()  # cuDNN cannot try its algorithms during a capture.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    # The graph has the addresses of the tensors that `call` keeps alive.
    return lambda: (graph.replay(), call)


def kernel_times(call: Call) -> list[Row]:
    """One call's kernels in order, each with the time from the end of the one before to its own."""
    calls = 20
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        timer(call, calls)()
    events = [event for event in profile.events() if event.device_type.name == "CUDA"]
    events.sort(key=lambda event: event.time_range.end)
    count = len(events) // calls
    ends = [event.time_range.end for event in events]
    starts = [
        ends[i - 1] if i % count else event.time_range.start for i, event in enumerate(events)
    ]
    spans = [end - start for start, end in zip(starts, ends, strict=True)]
    return [
        {"Kernel": event.name.split("(")[0], "µs": f"{statistics.median(spans[i::count]):.1f}"}
        for i, event in enumerate(events[:count])
    ]


def error_of(found: Tensor, expected: Tensor) -> float:
    difference = found.float().cpu() - expected
    return float(difference.abs().max() / expected.abs().max())


def measure(network: Network, precision: str, options: argparse.Namespace) -> Row:
    module, inputs = network.make()
    with tempfile.TemporaryDirectory() as folder:
        write_weights(module, Path(folder))
        path = shutil.copy(options.models / f"{network.name}.onnx", folder)
        built = hardtack.compile(
            path,
            target=options.target,
            precision=precision,
            cc=options.cc,
            cuda_arch=options.cuda_arch,
        )
    model = hardtack.CudaModule(built)
    device = "cpu" if options.rehearse else "cuda"
    arguments = {name: x.to(device) for name, x in inputs.items()}
    eager = eager_calls(module, inputs, DTYPES[precision], device)
    capture = (lambda call: call) if options.rehearse else as_graph
    graphs = {f"{name}, captured": capture(call) for name, call in eager.items()}
    calls: dict[str, Call] = {**eager, **graphs, "hardtack": lambda: model(**arguments)["output"]}

    # The first round warms up: cuDNN tries its algorithms, and hardtack captures its graph.
    rounds, calls_a_round = (2, 1) if options.rehearse else (11, 50)
    times = interleave({name: timer(call, calls_a_round) for name, call in calls.items()}, rounds)
    seconds = {name: statistics.median(results[1:]) for name, results in times.items()}
    expected = module(*inputs.values())
    error = error_of(calls["hardtack"](), expected)
    if not error <= TOLERANCES[precision]:
        raise Failure(f"{network.name} in {precision} is off by {error:.1e} of its largest value")
    if options.kernels:
        print(table(f"{network.name} in {precision}", kernel_times(calls["hardtack"])))
    fastest = min(eager, key=seconds.__getitem__)
    captured = min(seconds[name] for name in graphs)
    return {
        "Model": network.name,
        "Precision": precision,
        "hardtack, ms": milliseconds(seconds["hardtack"]),
        "PyTorch eager, ms": milliseconds(seconds[fastest]),
        "Times as fast": f"{seconds[fastest] / seconds['hardtack']:.2f}",
        "As a CUDA graph, ms": milliseconds(captured),
        "Times as fast as that": f"{captured / seconds['hardtack']:.2f}",
        "PyTorch's error": f"{error_of(eager[fastest](), expected):.1e}",
        "hardtack's error": f"{error:.1e}",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="the folder that gpu_models.export_all() wrote")
    parser.add_argument("-t", "--target", default="cuda")
    parser.add_argument("--cc", required=True)
    parser.add_argument("--cuda-arch")
    parser.add_argument("--kernels", action="store_true", help="list each kernel's time")
    parser.add_argument("--only", action="append", metavar="PATTERN")
    parser.add_argument("--rehearse", action="store_true")
    options = parser.parse_args()
    if options.rehearse:
        os.environ["CUDA_STANDIN_SANITIZE"] = "0"  # Python cannot load a library that has ASan.
        title = "A rehearsal on the CPU, whose times mean nothing"
    elif torch.cuda.is_available():
        title = f"{torch.cuda.get_device_name()}, cuDNN {torch.backends.cudnn.version()}"
    else:
        raise Failure(f"PyTorch {torch.__version__} cannot use the GPU")
    torch.backends.cudnn.benchmark = True

    rows, failures = [], 0
    for network in REHEARSALS if options.rehearse else NETWORKS:
        if not any(fnmatch.fnmatch(network.name, pattern) for pattern in options.only or ["*"]):
            continue
        for precision in DTYPES:
            try:
                with torch.inference_mode():
                    rows.append(measure(network, precision, options))
            except (Failure, hardtack.HardtackError) as failure:
                print(f"FAIL {failure}", flush=True)
                failures += 1
    print(table(f"{title}, PyTorch {torch.__version__}", rows))
    return 1 if failures or not rows else 0


if __name__ == "__main__":
    exit_after(main)
