"""Runs the checks that need a real GPU. It installs nothing: see docs/cuda-on-a-gpu.md."""

import argparse
import ctypes
import fnmatch
import importlib.util
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ("memcheck", "racecheck", "synccheck")
PARTS = ("cases", "halves", *TOOLS, "tests", "bench")
# The families whose kernels multiply, or share memory between threads.
HEAVY = ("attention-*", "fus*", "matrices-*", "reductions-*", "selection-*", "windows-*")
PACKAGES = {"tests": ("torch", "onnx", "onnxscript"), "bench": ("torch",)}
UNAVAILABLE = 3


def share(text):
    part, _, whole = text.partition("/")
    if not 1 <= int(part) <= int(whole):
        raise ValueError(text)
    return slice(int(part) - 1, None, int(whole))


def parse():
    parser = argparse.ArgumentParser(prog="./dev gpu", description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; by default all")
    add("--share", type=share, default=slice(None), metavar="K/N", help="every Nth case, from K")
    add("--only", action="append", metavar="PATTERN", help="only cases or models with such names")
    add("--jobs", type=int, default=os.cpu_count(), help="cases at once")
    add("-t", "--target", default="cuda")
    add("--cuda-arch", metavar="LIST", help="what to compile for; by default this GPU alone")
    add("--kernels", action="store_true", help="make the benchmark list each kernel's time")
    add("--rehearse", action="store_true", help="use the stand-in and small models, and no GPU")
    add("--prepared", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part '{min(unknown)}': choose from {', '.join(PARTS)}")
    options.parts = options.parts or PARTS
    options.cc = ROOT / "tests/cuda/nvcc" if options.rehearse else shutil.which("nvcc")
    return options


def capability():
    """Of the first GPU, or None if there is none."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    driver.cuInit(0)  # If it fails, so does the next.
    if driver.cuDeviceComputeCapability(ctypes.byref(major), ctypes.byref(minor), 0) != 0:
        return None
    return f"{major.value}{minor.value}"


def build_flags(options):
    capabilities = options.cuda_arch or (None if options.rehearse else capability())
    flags = ["-t", options.target, "--cc", options.cc]
    return flags + (["--cuda-arch", capabilities] if capabilities else [])


def missing_for_all(options):
    if not options.rehearse and not capability():
        return "this machine has no NVIDIA GPU, or no driver; --rehearse runs without one"
    if not options.cc:
        return "nvcc is not on PATH"
    if not (options.prepared / "models").is_dir():
        return "nothing is prepared: run `./dev gpu --prepare` where packages can be installed"
    if not importlib.util.find_spec("numpy"):
        return f"{sys.executable} has no NumPy; PYTHON names another Python"
    return None


def missing_for(part, options):
    if part in TOOLS and not options.rehearse and not shutil.which("compute-sanitizer"):
        return "compute-sanitizer is not on PATH"
    if part == "tests" and options.rehearse:
        return "they need a real GPU"
    for package in PACKAGES.get(part, ()):
        if not importlib.util.find_spec(package):
            return f"{sys.executable} has no {package}; PYTHON names another Python"
    return None


def run_cases(part, options):
    from on_gpu import stored_cases  # It needs NumPy.

    patterns = options.only or (("*",) if part in ("cases", "memcheck") else HEAVY)
    cases = [
        case
        for case in sorted((options.prepared / "cases").iterdir())
        if any(fnmatch.fnmatch(case.name, pattern) for pattern in patterns)
    ][options.share]
    flags = build_flags(options)
    # The stand-in makes the sanitizer's checks itself.
    tool = part if part in TOOLS and not options.rehearse else None

    def check(case):
        if part == "halves":
            stored_cases.verify_halves(case, flags)
            return
        stored_cases.check_values(case, flags, tool)
        if part in TOOLS and any(fnmatch.fnmatch(case.name, family) for family in HEAVY):
            stored_cases.run_halves(case, flags, tool)

    return stored_cases.for_each(cases, check, options.jobs)


def run_part(part, options):
    if part == "tests":
        command = ["pytest", "-p", "no:cacheprovider", "-o", "pythonpath=tests", "-ra", "tests/gpu"]
    elif part == "bench":
        command = ["bench.gpu", options.prepared / "models", *build_flags(options)]
        command += [f"--only={name}" for name in options.only or ()]
        command += [f"--{flag}" for flag in ("rehearse", "kernels") if getattr(options, flag)]
    else:
        return run_cases(part, options)
    return subprocess.run([sys.executable, "-m", *command], cwd=ROOT, check=False).returncode == 0


def main():
    options = parse()
    if missing := missing_for_all(options):
        print(f"error: {missing}", file=sys.stderr)
        return UNAVAILABLE
    summary, statuses = [], set()
    for part in options.parts:
        if missing := missing_for(part, options):
            summary.append(f"{part}: NOT RUN, because {missing}")
            statuses.add(UNAVAILABLE)
            continue
        print(f"==> {part}", flush=True)
        start = time.monotonic()
        passed = run_part(part, options)
        verdict = "passed" if passed else "FAILED"
        summary.append(f"{part}: {verdict} in {time.monotonic() - start:.0f} s")
        statuses |= set() if passed else {1}
    print("", *summary, sep="\n")
    return min(statuses, default=0)


sys.exit(main())
