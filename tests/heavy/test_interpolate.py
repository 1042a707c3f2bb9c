"""Every mode of torch.nn.functional.interpolate, against eager PyTorch."""

import itertools
import random

import hardtack
import numpy as np
import pytest
import torch
from torch.nn import functional

PLAIN = {"nearest": {"mode": "nearest"}, "exact": {"mode": "nearest-exact"}}
AREA = {"area": {"mode": "area"}}


def filters(mode, antialias=(False,)):
    return {
        mode + "_aligned" * aligned + "_antialiased" * soft: {
            "mode": mode,
            "align_corners": aligned,
            "antialias": soft,
        }
        for aligned, soft in itertools.product((False, True), antialias)
    }


PICTURE_FILTERS = (
    filters("bilinear", (False, True))
    | filters("bicubic", (False, True))
    | {"lanczos": {"mode": "lanczos", "antialias": True}}
)
MODES = {
    1: PLAIN | AREA | filters("linear"),
    2: PLAIN | AREA | PICTURE_FILTERS | {"inter_area": {"mode": "inter-area"}},
    3: PLAIN | AREA | filters("trilinear"),
}


class Sweep(torch.nn.Module):
    """`ways` gives keywords of interpolate. One with none takes the size of `like`."""

    def __init__(self, modes, ways):
        super().__init__()
        self.modes, self.ways = modes, ways

    def forward(self, x, like):
        return {
            f"{mode}_{way}": functional.interpolate(x, **how, **(where or {"size": like.shape[2:]}))
            for mode, how in self.modes.items()
            for way, where in self.ways.items()
        }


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
    """Of each pair of sizes, the second is that of `like`."""
    module = Sweep(modes, ways)
    axes = range(2, 2 + rank)
    model = hardtack.compile(
        module,
        example_inputs=(make(1, 2, *[9, 10, 11][:rank]), torch.rand(1, 1, *[5, 6, 7][:rank])),
        dims={"x": dict.fromkeys(axes, (4, greatest)), "like": dict.fromkeys(axes, (1, greatest))},
    )
    rng = random.Random(rank)
    torch.manual_seed(rank)
    wrong = []
    for _ in range(150):
        limit = rng.choice([12, greatest // 2, greatest])
        old = [rng.randint(4, limit) for _ in axes]
        new = [
            rng.choice([1, n, min(2 * n, greatest), *rng.sample(range(1, limit), 4)]) for n in old
        ]
        wrong += differences(model, module, make(1, 2, *old), torch.rand(1, 1, *new))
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
    def make(*shape):
        return torch.randint(256, shape, dtype=torch.uint8)

    sweep(
        PLAIN | PICTURE_FILTERS, {"like": {}, "scaled": {"scale_factor": (0.6, 1.1)}}, 2, 100, make
    )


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
