"""Whether outputs are right. Each function raises AssertionError if they are not."""

import numpy as np

RANDOM_DRAWS = 64


def _assert_value(found, expected, problem):
    if expected is None or found is None:
        assert found is expected, "an output is absent on one side only"
    elif isinstance(expected, list):
        assert len(found) == len(expected), f"{len(found)} elements, not {len(expected)}"
        for one, other in zip(found, expected, strict=True):
            _assert_value(one, other, problem)
    else:
        assert found.shape == expected.shape, f"shape {found.shape}, not {expected.shape}"
        if expected.dtype.type.__module__ == "numpy":
            assert found.dtype == expected.dtype, f"type {found.dtype}, not {expected.dtype}"
        if expected.dtype.kind in "biu":
            np.testing.assert_array_equal(found, expected)
            return
        # The suite allows bfloat16 two rounding steps.
        rtol = max(problem.rtol, 2**-6) if expected.dtype.name == "bfloat16" else problem.rtol
        if expected.dtype.type.__module__ != "numpy":
            found = found.view(expected.dtype) if found.dtype.kind == "V" else found
            found, expected = found.astype(np.float32), expected.astype(np.float32)
        np.testing.assert_allclose(found, expected, rtol, problem.atol)


def assert_close(found, expected, problem):
    """As onnx.backend.test compares, except that integers must be equal."""
    for name, value in expected.items():
        _assert_value(found[name], value, problem)


def _assert_two_valued(draws, expected, value, chance):
    """Each element is `value` with that chance, and otherwise 0."""
    assert (draws.dtype, draws.shape[1:]) == (expected.dtype, expected.shape)
    is_drawn = draws != 0
    np.testing.assert_allclose(draws, np.where(is_drawn, value, 0), rtol=1e-6)
    chance = np.broadcast_to(chance, expected.shape)
    surplus = is_drawn.sum(axis=0) - len(draws) * chance
    variance = len(draws) * chance * (1 - chance)
    assert np.all(np.abs(surplus) <= 5 * np.sqrt(variance) + 1), "an element has the wrong odds"
    assert abs(surplus.sum()) <= 5 * np.sqrt(variance.sum()), "the elements have the wrong odds"


def has_inverted_odds(problem):
    return [node.op_type for node in problem.model.graph.node][:2] == [
        "RandomUniformLike",
        "Greater",
    ]


def _assert_bernoulli(draws, problem):
    [chance], [expected] = problem.inputs.values(), problem.expected.values()
    _assert_two_valued(draws[0], expected, 1, 1 - chance if has_inverted_odds(problem) else chance)


def _assert_dropout(draws, problem):
    x, ratio, _ = problem.inputs.values()
    _assert_two_valued(draws[0], x, x / (1 - ratio), 1 - ratio)
    for masks in draws[1:]:
        np.testing.assert_array_equal(masks, draws[0] != 0, strict=True)


def _distribution_of(problem):
    """The check of a problem whose expected values are just one draw from NumPy's generator."""
    if problem.name.startswith("bernoulli"):
        return _assert_bernoulli
    if problem.name.startswith("training_dropout") and "zero_ratio" not in problem.name:
        return _assert_dropout
    return None


def draws_for(problem):
    """How many runs, each with its own seed, it takes to judge a problem."""
    return RANDOM_DRAWS if _distribution_of(problem) else 1


def assert_distributed(runs, problem):
    draws = [np.stack([run[name] for run in runs]) for name in problem.expected]
    _distribution_of(problem)(draws, problem)
