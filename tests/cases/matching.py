"""When an output counts as right. This needs NumPy alone, so it serves where ONNX is absent."""

import numpy as np


def assert_matches(found, expected, label):
    """Integers are exact. Floats are close, element by element, and NaN matches NaN."""
    expected = np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), label
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(found, expected, err_msg=label)
        return
    # A sum that cancels is only as exact as its terms, which are about 1.
    relative, absolute = {2: (2e-3, 2e-3), 4: (1e-4, 1e-5), 8: (1e-9, 1e-12)}[expected.itemsize]
    np.testing.assert_allclose(found, expected, relative, absolute, equal_nan=True, err_msg=label)
