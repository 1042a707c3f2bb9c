"""The narrow types in data files. Their arithmetic is in tests/cases/narrow_types.py."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from cases.expressions import ModelWriter, given, onnx_type, op
from cases.narrow_types import EXPONENT, FINITE, FLOAT8, INTEGERS, boundaries, every_value

TYPES = [*FLOAT8, *FINITE, EXPONENT, *INTEGERS]
# An odd count leaves part of the last packed byte empty.
ARRAYS = [np.append(every_value(dtype), every_value(dtype)[-1:]) for dtype in TYPES]


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save_identity(arrays):
    inputs = [given(array, array.dtype) for array in arrays]
    onnx.save(ModelWriter([op.Identity(x) for x in inputs], 28).model, "model.onnx")


def assert_outputs_are(arrays):
    with np.load("out.npz") as found:
        for i, array in enumerate(arrays):
            assert found[f"y{i}"].dtype == "V1"
            assert found[f"y{i}"].tobytes() == array.tobytes(), array.dtype


def test_numpy_files_hold_a_byte_an_element(hardtack):
    save_identity(ARRAYS)
    np.savez("in.npz", **{f"x{i}": array for i, array in enumerate(ARRAYS)})
    hardtack("run", "model.onnx", "-i", "in.npz", "-o", "out.npz")
    assert_outputs_are(ARRAYS)
    hardtack("verify", "model.onnx")
    hardtack("verify", "model.onnx", "-i", "in.npz", "--expect", "out.npz")
    np.savez("out.npz", y0=ARRAYS[0][::-1])
    hardtack("verify", "model.onnx", "-i", "in.npz", "--expect", "out.npz", status=1)


@pytest.mark.parametrize("raw", [True, False])
def test_onnx_files_are_packed(hardtack, raw):
    arrays = [array[np.isfinite(array.astype(np.float32))] for array in ARRAYS[:-5]] + ARRAYS[-4:]
    save_identity(arrays)
    options = []
    for i, array in enumerate(arrays):
        tensor = numpy_helper.from_array(array)
        if not raw:
            tensor = helper.make_tensor("", onnx_type(array.dtype), array.shape, array)
        onnx.save_tensor(tensor, f"{i}.pb")
        options += ["-i", f"{i}.pb"]
    hardtack("run", "model.onnx", "--evaluator", *options, "-o", "out.npz")
    assert_outputs_are(arrays)


def test_floats_are_rounded_to_the_nearest(hardtack):
    floats, rounded = {}, []
    for i, dtype in enumerate(FLOAT8 + FINITE):
        values = boundaries(dtype).make(None, None)
        floats[f"x{i}"] = values[abs(values) <= float(ml_dtypes.finfo(dtype).max)]
        rounded.append(floats[f"x{i}"].astype(dtype))
    save_identity(rounded)
    np.savez("in.npz", **floats)
    hardtack("run", "model.onnx", "--evaluator", "-i", "in.npz", "-o", "out.npz")
    assert_outputs_are(rounded)


@pytest.mark.parametrize(
    ("dtype", "data", "message"),
    [
        (ml_dtypes.int4, np.array([-8, 8]), "would change the value 8"),
        (ml_dtypes.float4_e2m1fn, np.array([1, np.nan]), "would change the value nan"),
        (np.uint8, np.zeros(2, ml_dtypes.uint4), "bytes of no stated type"),
    ],
)
def test_data_that_does_not_fit_is_refused(hardtack, dtype, data, message):
    save_identity([np.zeros(2, dtype)])
    np.save("x.npy", data)
    done = hardtack("run", "model.onnx", "--evaluator", "-i", "x.npy", "-o", "y.npy", status=2)
    assert message in done.stderr
