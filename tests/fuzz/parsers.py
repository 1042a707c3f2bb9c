"""Runs libFuzzer on each parser, under ASan and UBSan."""

import os
import resource
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from fuzz import seeds, server, solana


def by_cmake(folder, hardtack):
    """The folder's name is that of an entry in CMakeLists.txt."""
    build, target = folder.parents[1], f"fuzz_{folder.name}"
    subprocess.run(["cmake", "--build", build, "--target", target], check=True)
    return build / "tests/fuzz" / target


# How each is built, and its seeds.
PARSERS = {
    "onnx": (by_cmake, seeds.onnx),
    "paddle": (by_cmake, seeds.paddle),
    "numpy": (by_cmake, seeds.numpy),
    "data_files": (by_cmake, seeds.data_files),
    "manifest": (by_cmake, seeds.manifest),
    "server": (server.build, server.seeds),
    "solana": (solana.build, solana.seeds),
}
LONGEST_INPUT = 4096
MOST_FINDINGS = 12


def plant(make_seeds, corpus, hardtack):
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(make_seeds(Path(folder), hardtack)):
            if len(seed) <= LONGEST_INPUT:
                (corpus / f"seed-{number}").write_bytes(seed)


def seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, build, hardtack, minutes):
    """Gives the inputs on which the parser failed. Minutes are the processor's, not the clock's."""
    make_fuzzer, make_seeds = PARSERS[name]
    folder = build / "parsers" / name
    corpus, findings = folder / "corpus", folder / "findings"
    plant(make_seeds, corpus, hardtack)
    findings.mkdir(exist_ok=True)
    command = [make_fuzzer(folder, hardtack), corpus, f"-artifact_prefix={findings}/"]
    # A parser's notices would drown the fuzzer's own.
    command += [f"-max_len={LONGEST_INPUT}", "-close_fd_mask=3"]
    command += ["-timeout=60", "-report_slow_units=60"]
    end = seconds_of_children() + 60 * minutes
    found = []
    while len(found) < MOST_FINDINGS and (left := int(end - seconds_of_children())) > 1:
        started = time.time()
        with (
            open(folder / "log", "a") as log,
            tempfile.TemporaryDirectory(dir="/dev/shm") as scratch,
        ):
            limited = ["prlimit", f"--cpu={left}", *command]
            done = subprocess.run(limited, stderr=log, env=os.environ | {"TMPDIR": scratch})
        if done.returncode == -signal.SIGKILL:
            continue
        latest = max(findings.iterdir(), key=os.path.getmtime, default=None)
        if latest is None or latest.stat().st_mtime < started:
            raise RuntimeError(f"the fuzzer failed by itself: see {log.name}")
        if latest in found:  # It is in the corpus, and would stop every run.
            break
        found.append(latest)
    return found
