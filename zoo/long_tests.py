"""Runs the tests that take too long, or need too much, for `./dev test`."""

import os
import subprocess
import sys
from pathlib import Path

from zoo.command import Failure

TESTS = Path(__file__).parent.parent / "tests"


def run_tests(path: Path, *options: str, **environment: str) -> str:
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--quiet", *options, path],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        raise Failure(done.stdout + done.stderr)
    return done.stdout.splitlines()[-1]


def check_all_cases() -> str:
    tests = TESTS / "test_cases_on_targets.py"
    return run_tests(tests, "--numprocesses=auto", HARDTACK_ALL_CASES="1")


def check_all_cases_on_solana() -> str:
    tests = TESTS / "test_cases_on_solana.py"
    return run_tests(tests, "--numprocesses=auto", HARDTACK_ALL_CASES="1")


def check_all_cases_with_nvcc() -> str:
    return run_tests(TESTS / "test_nvcc.py", "--numprocesses=auto", HARDTACK_ALL_CASES="1")


def check_interpolate_on_cuda() -> str:
    """The zoo's PyTorch has a mode that the one of `./dev test` may lack."""
    return run_tests(TESTS / "test_interpolate_on_cuda.py")


def heavy_tests() -> list[Path]:
    return sorted((TESTS / "heavy").glob("test_*.py"))
