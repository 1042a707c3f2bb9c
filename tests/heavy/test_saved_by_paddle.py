"""Operators that the real Paddle saved give its answers, in both formats and at two sizes."""

from pathlib import Path

import numpy as np
import pytest

from zoo.command import Program, run
from zoo.environments import python_with

GROUPS = ["activations", "arithmetic", "reductions", "movement", "images", "resizing", "sequences"]
GROUPS += ["convolutions", "pools", "layers"]


@pytest.fixture(scope="module", params=["paddle2", "paddle"], ids=["pdmodel", "json"])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    run(python_with(request.param), Path(__file__).with_name("paddle_cases.py"), folder)
    assert sorted(path.name for path in folder.iterdir()) == sorted(GROUPS)
    return folder


def is_right(actual, expected):
    if (actual.shape, actual.dtype) != (expected.shape, expected.dtype):
        return False
    return np.allclose(actual, expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("group", GROUPS)
def test_operators(hardtack, saved, group, tmp_path):
    folder = saved / group
    hardtack("build", folder, "--name", "model", "-o", tmp_path)
    program = Program(tmp_path / "host" / "model")
    for sample in range(2):
        outputs = program(dict(np.load(folder / f"inputs{sample}.npz"))).values()
        cases = zip(np.load(folder / f"expected{sample}.npz").items(), outputs, strict=True)
        assert [name for (name, expected), actual in cases if not is_right(actual, expected)] == []
