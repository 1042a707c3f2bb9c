"""The instruments of the zoo and the benchmark, which need no download."""

import numpy as np
import pytest

from zoo.command import Failure
from zoo.oracle import check

EXPECTED = {"y": np.array([1.0, -100.0])}


def test_an_error_is_relative_to_the_largest_value():
    assert check("it", {"y": np.array([1.005, -100.0])}, EXPECTED) == pytest.approx(5e-5)


@pytest.mark.parametrize(
    "actual",
    [{"y": [1.02, -100.0]}, {"y": [np.nan, -100.0]}, {"y": [[1.0, -100.0]]}, {"z": [1.0, -100.0]}],
    ids=["value", "nan", "shape", "name"],
)
def test_a_wrong_answer_fails(actual):
    with pytest.raises(Failure):
        check("it", {name: np.array(values) for name, values in actual.items()}, EXPECTED)
