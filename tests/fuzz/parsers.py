"""Runs libFuzzer on each parser, under ASan and UBSan."""

import os
import resource
import signal
import subprocess
import tempfile
from pathlib import Path

from fuzz import seeds

# Each has an entry in CMakeLists.txt, as fuzz_NAME.
PARSERS = {
    "onnx": seeds.onnx,
    "paddle": seeds.paddle,
    "numpy": seeds.numpy,
    "data_files": seeds.data_files,
    "manifest": seeds.manifest,
}
LONGEST_INPUT = 4096
MOST_FINDINGS = 12


def plant(name, corpus, hardtack):
    corpus.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(PARSERS[name](Path(folder), hardtack)):
            if len(seed) <= LONGEST_INPUT:
                (corpus / f"seed-{number}").write_bytes(seed)


def seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def fuzz(name, build, hardtack, minutes):
    """Gives the inputs on which the parser failed. Minutes are the processor's, not the clock's."""
    subprocess.run(["cmake", "--build", build, "--target", f"fuzz_{name}"], check=True)
    corpus, findings = build / "corpus" / name, build / "findings" / name
    plant(name, corpus, hardtack)
    findings.mkdir(parents=True, exist_ok=True)
    command = [build / f"tests/fuzz/fuzz_{name}", corpus, f"-artifact_prefix={findings}/"]
    # A parser's notices would drown the fuzzer's own.
    command += [f"-max_len={LONGEST_INPUT}", "-close_fd_mask=3"]
    command += ["-timeout=60", "-report_slow_units=60"]
    end = seconds_of_children() + 60 * minutes
    found = []
    while len(found) < MOST_FINDINGS and (left := int(end - seconds_of_children())) > 1:
        with (
            open(build / f"{name}.log", "a") as log,
            tempfile.TemporaryDirectory(dir="/dev/shm") as scratch,
        ):
            limited = ["prlimit", f"--cpu={left}", *command]
            done = subprocess.run(limited, stderr=log, env=os.environ | {"TMPDIR": scratch})
        if done.returncode == -signal.SIGKILL:
            continue
        latest = max(findings.iterdir(), key=os.path.getmtime, default=None)
        if latest is None:
            raise RuntimeError(f"the fuzzer failed by itself: see {log.name}")
        if latest in found:  # It is in the corpus, and would stop every run.
            break
        found.append(latest)
    return found
