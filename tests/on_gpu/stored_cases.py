"""Runs the table of cases against the values that prepare.py stored."""

import shlex
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cases.matching import assert_matches
from zoo.command import HARDTACK, Failure

# A kernel that hangs must not take the other cases' time.
LONGEST_SECONDS = 240


def run(*words):
    """The sanitizer and `verify` report on stdout, so a failure tells of both streams."""
    command = [str(word) for word in words]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    done = subprocess.run(command, timeout=LONGEST_SECONDS, check=False, **pipes)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(command)} exited with {done.returncode}\n{done.stdout}")


def results_of(case, flags, tool):
    """Builds the case, and yields what each run found and what it should have."""
    launcher = ["compute-sanitizer", "--tool", tool, "--error-exitcode", "9"] if tool else []
    with tempfile.TemporaryDirectory() as scratch:
        run(HARDTACK, "build", case / "model.onnx", "-o", scratch, *flags)
        [program] = Path(scratch).glob("*/model")
        found = Path(scratch, "found.npz")
        for expected in sorted(case.glob("*.expected.npz")):
            inputs = case / expected.name.replace("expected", "inputs")
            files = [*(["-i", inputs] if inputs.exists() else []), "-o", found]
            # The last run replays a captured graph.
            run(*launcher, program, *files, "--repeat", 1 if tool else 3)
            yield found, expected


def check_values(case, flags, tool):
    for found_file, expected_file in results_of(case, flags, tool):
        with np.load(found_file) as found, np.load(expected_file) as expected:
            for name in expected:
                assert_matches(found[name], expected[name], f"{name} of {expected_file.name}")


def run_halves(case, flags, tool):
    """Shows the kernels for tensor cores to the tool. verify_halves() judges their results."""
    list(results_of(case, [*flags, "--precision", "f16"], tool))


def verify_halves(case, flags):
    """In f16 the right answer is the evaluator's, on the same rounded graph."""
    for inputs in sorted(case.glob("*.inputs.npz")):
        run(HARDTACK, "verify", case / "model.onnx", "--precision", "f16", "-i", inputs, *flags)


def for_each(cases, check, jobs):
    """Prints each failure as it comes, so that a run that is cut short still tells of it."""

    def fails(case):
        try:
            check(case)
        except (AssertionError, Failure, subprocess.TimeoutExpired) as failure:
            print(f"FAIL {case.name}\n{str(failure).strip()[:2000]}\n", flush=True)
            return True
        return False

    with ThreadPoolExecutor(jobs) as pool:
        failed = sum(pool.map(fails, cases))
    print(f"{len(cases) - failed} of {len(cases)} cases passed", flush=True)
    return failed == 0 and len(cases) > 0
