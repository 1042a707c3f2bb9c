"""Every mode of torch.nn.functional.interpolate, against eager PyTorch."""

import hardtack
import numpy as np
import pytest
import torch

from interpolations import MODES, PICTURE_FILTERS, PLAIN, Sweep, exported, random_bytes, samples


def differences(model, module, x, like):
    found = model(x, like)
    for name, expected in module(x, like).items():
        is_exact = name.startswith(tuple(PLAIN)) or x.dtype == torch.uint8
        is_close = found[name].shape == expected.shape and np.allclose(
            found[name], expected, rtol=0, atol=0 if is_exact else 3e-5
        )
        if not is_close:
            yield f"{name} from {list(x.shape[2:])} to {list(expected.shape[2:])}"


def sweep(modes, ways, rank, greatest, make=torch.rand):
    module = Sweep(modes, ways)
    model = hardtack.compile(module, **exported(rank, greatest, make))
    wrong = []
    for x, like in samples(150, rank, greatest, make):
        wrong += differences(model, module, x, like)
    assert wrong == []


@pytest.mark.parametrize(("rank", "greatest"), [(1, 200), (2, 100), (3, 24)])
def test_dynamic_sizes(rank, greatest):
    ways = {
        "like": {},
        "doubled": {"scale_factor": 2},
        # At small sizes, these leave an axis as long as it was, or double it.
        "scaled": {"scale_factor": (1.1, 2.05, 0.7)[:rank]},
        "shrunk": {"scale_factor": (0.29, 1 / 3, 0.5)[:rank]},
        "recomputed": {"scale_factor": (0.7, 1.7, 1.5)[:rank], "recompute_scale_factor": True},
    }
    sweep(MODES[rank], ways, rank, greatest)


def test_bytes_are_exact():
    ways = {"like": {}, "scaled": {"scale_factor": (0.6, 1.1)}}
    sweep(PLAIN | PICTURE_FILTERS, ways, 2, 100, random_bytes)


def test_fixed_sizes():
    ways = {
        "one": {"size": 1},
        "halved": {"size": (7, 13)},
        "awkward": {"size": (46, 22)},  # The nearest index is within a rounding of a whole number.
        "tripled": {"scale_factor": 3},
        "scaled": {"scale_factor": (1.05, 0.7)},
    }
    module = Sweep(MODES[2], ways)
    inputs = torch.rand(1, 2, 14, 26), torch.rand(1)
    assert list(differences(hardtack.compile(module, example_inputs=inputs), module, *inputs)) == []
