"""Runs the table in tests/cases through every back end."""

import numpy as np
import onnx
import pytest

from cases import all_cases
from cases.matching import assert_matches

# What `hardtack run` is given to select each back end.
BACK_ENDS = {
    "evaluator": ["--evaluator"],
    "compiled": [],
}
CASES = all_cases()
# A quick run evaluates every case, and compiles a sample.
RUNS = [
    pytest.param(
        name, back_end, marks=pytest.mark.slow if back_end != "evaluator" and i % 20 else ()
    )
    for i, name in enumerate(CASES)
    for back_end in BACK_ENDS
]


def without_denormals(values):
    if values.dtype != np.float32:
        return values
    return np.where(np.abs(values) < np.finfo(np.float32).tiny, np.copysign(0, values), values)


def check_case(hardtack, case, folder, options, denormals=True, **run_options):
    """Runs a case at each of its sizes, with `options` for the command."""
    model, runs = case.build()
    if not denormals:
        runs = [{name: without_denormals(x) for name, x in inputs.items()} for inputs in runs]
    onnx.save(model, folder / "model.onnx")
    for sizes, inputs in zip(case.sizes, runs, strict=True):
        np.savez(folder / "inputs.npz", **inputs)
        files = ["-i", "inputs.npz"] if inputs else []
        hardtack("run", "model.onnx", *options, *files, "-o", "out.npz", cwd=folder, **run_options)
        with np.load(folder / "out.npz") as found:
            expected = case.oracle(model, inputs)
            for output, values in zip(model.graph.output, expected, strict=True):
                assert_matches(found[output.name], values, f"output {output.name} at {sizes}")


@pytest.mark.parametrize(("name", "back_end"), RUNS)
def test_case(hardtack, tmp_path, name, back_end):
    check_case(hardtack, CASES[name], tmp_path, BACK_ENDS[back_end])
