"""The table of cases, for what a right answer from the usual build does not show."""

import json
import platform

import onnx
import pytest

from cases import all_cases
from conftest import SANITIZING_GCC
from test_cases import check_case

CASES = all_cases()
FUSED = [name for name in CASES if name.startswith("fusion-")]
# Every kind of step and kernel is among these.
SAMPLE = FUSED + list(CASES)[::6]
STRICT = "-Wall -Wextra -Werror"


@pytest.mark.parametrize("name", FUSED)
def test_kernel_count(hardtack, tmp_path, name):
    onnx.save(CASES[name].build()[0], tmp_path / "model.onnx")
    # Not the host, since what runs by bands depends on the size of its cache.
    report = hardtack("inspect", tmp_path / "model.onnx", "-t", "linux-x86_64", "--json")
    steps = json.loads(report.stdout)["steps"]
    assert len(steps) == CASES[name].steps, [step["kernel"] for step in steps]


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(set(SAMPLE)))
def test_under_sanitizers(hardtack, tmp_path, name):
    check_case(hardtack, CASES[name], tmp_path, ["--cc", SANITIZING_GCC])


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are instruction sets of x86-64")
@pytest.mark.parametrize(
    ("isa", "compiler"), [("avx2x2", "clang"), ("sse2", "gcc"), ("scalar", "gcc")]
)
@pytest.mark.parametrize("name", FUSED)
def test_other_vector_widths(hardtack, tmp_path, name, isa, compiler):
    options = ["--cc", f"{compiler} {STRICT}"]
    check_case(hardtack, CASES[name], tmp_path, options, env={"HARDTACK_ISA": isa})
