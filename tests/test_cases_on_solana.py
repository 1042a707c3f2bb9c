"""Runs the table in tests/cases in Solana's virtual machine, each case at its largest sizes.

Floats must match the case's oracle. Integers are too coarse for that, and must match the evaluator
exactly. A slice of the table runs, or all of it with HARDTACK_ALL_CASES=1, which `./dev zoo` sets.
"""

import math
import os

import numpy as np
import onnx
import pytest

from cases import all_cases
from cases.matching import assert_matches

CASES = all_cases()
SLICES = 80

SIZED_BY_DATA = "the size of its result depends on data"
ENDLESS = "the data decides when this loop ends"
TOO_LONG = "the smallest piece of its work may take more than"
TOO_LARGE = "an account holds"
REFUSED = {
    "control_flow-for_never": ENDLESS,
    "control_flow-while": SIZED_BY_DATA,
    "control_flow-while_with_limit": SIZED_BY_DATA,
    "control_flow-state_grows": SIZED_BY_DATA,
    "control_flow-rows_sized_by_data": SIZED_BY_DATA,
    "fusion-long_sums": TOO_LARGE,
    "random_numbers-distributions": TOO_LONG,
    "random_numbers-streams": TOO_LONG,
    "resize-by_data": SIZED_BY_DATA,
    "sampling-regions": SIZED_BY_DATA,
    "selection-non_zero": SIZED_BY_DATA,
    "selection-compress": SIZED_BY_DATA,
    "selection-unique": SIZED_BY_DATA,
    "selection-suppression": SIZED_BY_DATA,
    "selection-suppression_edges": SIZED_BY_DATA,
    "shapes-range": SIZED_BY_DATA,
}
# These have fixed sizes once --fix has made constants of their lists of integers.
SIZED_BY_INPUTS = {
    "fused_attention-group_query",
    "indexing-one_hot",
    "sampling-patches",
    "selection-top_k",
    "shapes-reshape_by_data",
    "shapes-expand",
    "shapes-tile",
    "shapes-slice_by_data",
    "shapes-split",
    "shapes-pad_by_data",
    "shapes-pad_many_axes_by_data",
}


def cases(first, *hardest):
    runnable = [name for name in CASES if name not in REFUSED]
    if os.environ.get("HARDTACK_ALL_CASES"):
        return runnable
    return sorted({*runnable[first::SLICES], *hardest})


def one_of_each_refusal():
    if os.environ.get("HARDTACK_ALL_CASES"):
        return list(REFUSED)
    return list({reason: name for name, reason in REFUSED.items()}.values())


class Run:
    """A case's model, saved in the current folder, and the options that fix its sizes."""

    def __init__(self, name):
        case = CASES[name]
        self.model, runs = case.build()
        sizes, self.inputs = max(
            zip(case.sizes, runs, strict=True), key=lambda run: math.prod(run[0].values())
        )
        onnx.save(self.model, "model.onnx")
        ports = self.model.graph.input
        axes = {axis.dim_param for port in ports for axis in port.type.tensor_type.shape.dim}
        fixed = [f"--dim={axis}={size}" for axis, size in sizes.items() if axis in axes]
        self.options = ["model.onnx", "-t", "solana", *fixed]
        self.given = dict(self.inputs)
        for port, values in self.inputs.items():
            if name in SIZED_BY_INPUTS and values.dtype.kind == "i" and values.ndim <= 1:
                np.save(f"{port}.npy", self.given.pop(port))
                self.options.append(f"--fix={port}={port}.npy")


def input_options(inputs):
    np.savez("inputs.npz", **inputs)
    return ["-i", "inputs.npz"] if inputs else []


def without_nan(values):
    """Integers refuse it."""
    if values.dtype.kind != "f":
        return values
    return np.where(np.isnan(values), values.dtype.type(0), values)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", cases(0, "selection-top_k"))
def test_in_floats(hardtack, name):
    run = Run(name)
    hardtack("run", *run.options, "--precision=f32", *input_options(run.given), "-o", "out.npz")
    expected = CASES[name].oracle(run.model, run.inputs)
    with np.load("out.npz") as found:
        for output, values in zip(run.model.graph.output, expected, strict=True):
            assert_matches(found[output.name], values, f"output {output.name}")


@pytest.mark.slow
@pytest.mark.parametrize("name", cases(SLICES // 2))
def test_in_integers(hardtack, name):
    run = Run(name)
    inputs = {port: without_nan(values) for port, values in run.given.items()}
    hardtack("verify", *run.options, *input_options(inputs))


@pytest.mark.slow
@pytest.mark.parametrize("name", one_of_each_refusal())
def test_what_the_chain_cannot_run_is_refused(hardtack, name):
    assert REFUSED[name] in hardtack("build", *Run(name).options, status=2).stderr
