"""hardtack.backend, by itself and under ONNX's own runner."""

import unittest
import warnings

import numpy as np
import onnx
import onnx.backend.test
import pytest
from hardtack import InputError, backend

import tiny_models

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("package_environment")]

# Plain tensors, axes as inputs, a sequence, a narrow type, and a size that depends on data.
PASSING = [
    "matmul_3d",
    "reduce_sum_keepdims_example",
    "sequence_insert_at_front",
    "cast_FLOAT_to_INT4",
    "nonzero_example",
]


def test_the_standard_runner_drives_it():
    with warnings.catch_warnings(action="ignore"):  # Some cases overflow on purpose as they load.
        runner = onnx.backend.test.BackendTest(backend, __name__)
        case = runner.test_cases["OnnxBackendNodeModelTest"]
    names = [f"test_{name}_cpu" for name in [*PASSING, "string_concat"]] + ["test_abs_cuda"]
    result = unittest.TestResult()
    unittest.TestSuite(map(case, names)).run(result)
    assert result.errors + result.failures == []
    assert result.testsRun == len(names)
    refusal, device = (reason for _, reason in result.skipped)
    assert "the type string is not supported" in refusal
    assert "CUDA" in device


def test_an_input_that_sets_an_axis_gets_a_build_for_each_value(tmp_path, monkeypatch):
    text = "(float[2, 3] x, int64[1] axes) => (float[?] y) { y = ReduceSum<keepdims=0>(x, axes) }"
    prepared = backend.prepare(onnx.load(tiny_models.save(tmp_path / "sum.onnx", text)))
    assert prepared.specialised_inputs == {"axes"}
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    for axis in 0, 1:
        np.testing.assert_array_equal(prepared.run([x, np.array([axis])])["y"], x.sum(axis))

    monkeypatch.setenv("HARDTACK", "the builds are kept")
    np.testing.assert_array_equal(prepared.run({"axes": np.array([0]), "x": -x})[0], -x.sum(0))
    with pytest.raises(InputError, match="missing input 'axes'"):
        prepared.run({"x": x})
    with pytest.raises(InputError, match="takes 2 inputs, but 1 were given"):
        prepared.run(x)


def test_a_shape_that_sets_a_rank_gets_a_build(tmp_path):
    text = "(float[n, 2] x) => (float[] y) { y = Squeeze(x) }"
    prepared = backend.prepare(onnx.load(tiny_models.save(tmp_path / "squeeze.onnx", text)))
    for shape, squeezed in ((3, 2), (3, 2)), ((1, 2), (2,)):
        assert prepared.run(np.zeros(shape, np.float32))[0].shape == squeezed


def test_a_node_runs_by_itself():
    node = onnx.helper.make_node("Clip", ["x", "", "most"], ["y"])
    [y] = backend.run_node(node, [np.array([1, 5], np.int32), np.int32(3)])
    assert (y.dtype, y.tolist()) == (np.int32, [1, 3])
    with pytest.raises(backend.RefusedError, match="Absent"):
        backend.run_node(onnx.helper.make_node("Absent", ["x"], ["y"]), [y])
