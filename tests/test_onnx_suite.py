"""The whole of the ONNX backend suite: see tests/onnx_suite."""

from functools import partial

import pytest

from onnx_suite.page import PAGE, pass_rate, render
from onnx_suite.problems import load_problems
from onnx_suite.runner import QUICK_COMPILER, Runner, Verdict


@pytest.mark.slow
def test_backend_suite(hardtack):
    runner = Runner(partial(hardtack, status=None), ["--cc", QUICK_COMPILER])
    outcomes = runner.run(load_problems())
    failures = {one.problem.name: one.reason for one in outcomes if one.verdict == Verdict.FAILED}
    assert not failures
    assert pass_rate(outcomes, "node") >= 0.95
    assert PAGE.read_text() == render(outcomes), "run ./dev suite to rewrite the page"
