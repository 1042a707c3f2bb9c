"""The instruments of the zoo and the benchmark, which need no download."""

from pathlib import Path

import numpy as np
import pytest

from bench.library import Library
from zoo.command import Failure
from zoo.oracle import Oracle, check

DCGAN = Path(__file__).parent.parent / "examples" / "dcgan" / "dcgan.onnx"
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


@pytest.mark.slow
def test_the_benchmark_calls_a_dynamic_model_through_its_table(hardtack, tmp_path):
    hardtack("build", DCGAN, "--name", "model", "--emit", "shared", "-o", tmp_path)
    inputs = {"latent": np.random.default_rng(0).standard_normal((5, 10), np.float32)}
    library = Library(tmp_path / "host" / "libmodel.so", inputs)
    check("the library", library(), Oracle(DCGAN)(inputs))
