"""The results as Markdown tables, and the targets that they are held to."""

import re
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import onnxruntime

from bench.measure import OURS, Result
from bench.peers import ONNX_RUNTIME, PEERS

MB = 1e6
HEADLINES = {
    "MiniLM fixed": ("resnet18", "mobilenet_v2", "minilm"),
    "MiniLM dynamic": ("resnet18", "mobilenet_v2", "minilm, dynamic"),
}

Row = dict[str, str]


def table(title: str, rows: list[Row]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(list(row.values()) for row in rows)]
    return f"### {title}\n\n" + "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    vectors = [flag for flag in ("avx2", "avx512f", "asimd") if flag in cpuinfo.split()]
    return f"{name[1] if name else 'Unknown CPU'} ({', '.join(vectors)})"


def extra_bytes(result: Result) -> float:
    return result.peak_bytes[OURS] - result.weights_bytes - result.workspace_bytes


def start_up_share(result: Result) -> float:
    return result.start_up[OURS] / result.start_up[ONNX_RUNTIME]


def packing(result: Result) -> float:
    return (result.workspace_bytes - result.scratch_bytes) / result.live_bytes


def speed_row(result: Result) -> Row:
    row = {"Model": result.case.name, f"{OURS}, ms": f"{min(result.runs[OURS]) * 1e3:.2f}"}
    for peer in PEERS:
        row[f"{peer}, ms"] = f"{min(result.runs[peer]) * 1e3:.2f}"
        row[f"Speed-up on {peer}"] = (
            f"{result.speed_up(peer):.2f}x ({result.paired_speed_up(peer):.2f}x)"
        )
    return row | {"Error": f"{result.error:.0e}"}


def start_up_row(result: Result) -> Row:
    return {
        "Model": result.case.name,
        **{f"{name}, ms": f"{seconds * 1e3:.1f}" for name, seconds in result.start_up.items()},
        "Share": f"{start_up_share(result):.1%}",
        "Uncached build, s": f"{result.build_seconds:.1f}",
    }


def memory_row(result: Result) -> Row:
    sizes = {
        **{f"{name}'s peak": peak for name, peak in result.peak_bytes.items()},
        "Packed weights": result.weights_bytes,
        "Workspace": result.workspace_bytes,
    }
    row = {"Model": result.case.name} | {name: f"{size / MB:.1f}" for name, size in sizes.items()}
    # A dynamic model's plan is reported at its typical sizes, which need not be those that ran.
    plan = {"Of it, scratch": result.scratch_bytes, "Live tensors": result.live_bytes}
    return row | {
        name: "" if result.case.dynamic else f"{size / MB:.1f}" for name, size in plan.items()
    }


def target(text: str, measured: str, holds: bool) -> Row:
    return {"Target": text, "Measured": measured, "Holds": "yes" if holds else "**no**"}


def worst(cost: Callable[[Result], float], results: list[Result]) -> tuple[float, str]:
    return max((cost(result), result.case.name) for result in results)


def target_rows(results: list[Result], mlp_bytes: int) -> Iterator[Row]:
    speed_ups = {result.case.name: result.speed_up(ONNX_RUNTIME) for result in results}
    least, name = min((speed_up, name) for name, speed_up in speed_ups.items())
    yield target(f"Faster than {ONNX_RUNTIME}", f"{least:.2f}x ({name})", least > 1)
    for label, names in HEADLINES.items():
        if set(names) <= set(speed_ups):
            mean = statistics.geometric_mean(speed_ups[name] for name in names)
            text = f"Geometric mean of ResNet-18, MobileNetV2 and {label} at least 1.25x"
            yield target(text, f"{mean:.2f}x", mean >= 1.25)

    share, name = worst(start_up_share, results)
    yield target(f"Start-up at most 20% of {ONNX_RUNTIME}'s", f"{share:.1%} ({name})", share <= 0.2)

    extra, name = worst(extra_bytes, results)
    text = "Peak memory at most 4 MB over weights and workspace"
    yield target(text, f"{extra / MB:+.1f} MB ({name})", extra <= 4 * MB)

    ratio, name = worst(packing, [result for result in results if not result.case.dynamic])
    text = "Workspace, less scratch, at most 1.2x the live tensors"
    yield target(text, f"{ratio:.2f}x ({name})", ratio <= 1.2)

    seconds, name = worst(lambda result: result.build_seconds, results)
    yield target("A build in under 30 s", f"{seconds:.1f} s ({name})", seconds < 30)
    yield target(
        "A tiny MLP's executable under 100 KB", f"{mlp_bytes / 1e3:.1f} KB", mlp_bytes < 100e3
    )


def report(results: list[Result], mlp_bytes: int) -> str:
    rounds = len(results[0].runs[OURS])
    sections = [
        f"{machine()}, one thread, batch 1, {ONNX_RUNTIME} {onnxruntime.__version__}.\n"
        f"Times are the least of {rounds} interleaved rounds. "
        "A speed-up in brackets is the median of the rounds' own ratios.",
        table("Speed", [speed_row(result) for result in results]),
        table("Start-up cost and build time", [start_up_row(result) for result in results]),
        table("Memory, MB", [memory_row(result) for result in results]),
        table("Targets, each at its worst model", list(target_rows(results, mlp_bytes))),
    ]
    return "\n\n".join(sections)
