"""Runs the table in tests/cases on other machines, under their emulators.

Each target gets its own slice, and the cases that are hardest on a new instruction set or a narrow
word. With HARDTACK_ALL_CASES=1, which `./dev zoo` sets, each gets all of the table.
"""

import os

import pytest

from cases import all_cases
from test_cases import check_case

CASES = all_cases()
# Between them, every architecture and every instruction set that the host does not run.
TARGETS = ["pi3", "pi5", "pi3-32", "pi-zero", "linux-riscv64", "wasm", "cortex-m4", "alpine"]
SLICES = 16
HARDEST = {"pi3-32": ["shapes-slice_by_data", "trees-regressors"]}
# The emulated board has 16 MiB.
TOO_LARGE = {"cortex-m4": ["fusion-long_sums"]}


def cases_for(target):
    if os.environ.get("HARDTACK_ALL_CASES"):
        return [name for name in CASES if name not in TOO_LARGE.get(target, [])]
    return sorted({*list(CASES)[TARGETS.index(target) :: SLICES], *HARDEST.get(target, [])})


def bounds_of(case):
    """A microcontroller's workspace must have a bound."""
    inputs = case.build()[0].graph.input
    axes = {axis.dim_param for port in inputs for axis in port.type.tensor_type.shape.dim}
    return [
        f"--dim={axis}=0:{max(1, *(sizes[axis] for sizes in case.sizes))}"
        for axis in case.sizes[0]
        if axis in axes
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("target", "name"), [(target, name) for target in TARGETS for name in cases_for(target)]
)
def test_case(hardtack, tmp_path, target, name):
    bounds = bounds_of(CASES[name]) if target.startswith("cortex-m") else []
    denormals = target != "pi3-32"  # ARMv7's NEON takes them for zero.
    check_case(hardtack, CASES[name], tmp_path, ["-t", target, *bounds], denormals)
