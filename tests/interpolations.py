"""Every mode of torch.nn.functional.interpolate, and sizes to try them at.

As a script, `interpolations.py FOLDER SWEEP...` leaves in a folder for each sweep its ONNX file,
its options for the command, and inputs with PyTorch's answers. It leaves out a sweep that this
PyTorch is too old for.
"""

import itertools
import random
import sys
from pathlib import Path

import numpy as np
import torch
from hardtack._pytorch.convert import convert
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
INTER_AREA = {"inter_area": {"mode": "inter-area"}}
MODES = {
    1: PLAIN | AREA | filters("linear"),
    2: PLAIN | AREA | PICTURE_FILTERS | INTER_AREA,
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


def random_bytes(*shape):
    return torch.randint(256, shape, dtype=torch.uint8)


def exported(rank, greatest, make):
    """What a Sweep is exported with, so that all its sizes are dynamic."""
    axes = range(2, 2 + rank)
    return {
        "example_inputs": (make(1, 2, *[9, 10, 11][:rank]), torch.rand(1, 1, *[5, 6, 7][:rank])),
        "dims": {
            "x": dict.fromkeys(axes, (4, greatest)),
            "like": dict.fromkeys(axes, (1, greatest)),
        },
    }


def least_width():
    """Antialiasing to one column, PyTorch 2.13 repeats the first row. 2.16 is right."""
    rows = torch.arange(4.0).reshape(1, 1, 4, 1).repeat(1, 1, 1, 4)
    column = functional.interpolate(rows, (6, 1), mode="bilinear", antialias=True)
    return 2 if column.min() == column.max() else 1


def samples(count, rank, greatest, make):
    """Pairs of `x` and `like`."""
    rng = random.Random(rank)
    torch.manual_seed(rank)
    for _ in range(count):
        limit = rng.choice([12, greatest // 2, greatest])
        old = [rng.randint(4, limit) for _ in range(rank)]
        new = [
            rng.choice([1, n, min(2 * n, greatest), *rng.sample(range(1, limit), 4)]) for n in old
        ]
        if rank == 2:
            new[-1] = max(new[-1], least_width())
        yield make(1, 2, *old), torch.rand(1, 1, *new)


def save_sweep(folder, modes, rank, greatest, make=torch.rand):
    ways = {"like": {}}
    if make is torch.rand:
        ways["scaled"] = {"scale_factor": (1.7, 0.6, 1.1)[:rank]}
    module = Sweep(modes, ways)
    folder.mkdir()
    conversion = convert(module, folder=folder, **exported(rank, greatest, make))
    ranges = (
        f"--dim={axis}={least}:{most}" for axis, (least, _, most) in conversion.dims().items()
    )
    (folder / "options.txt").write_text(" ".join(ranges))
    for number, (x, like) in enumerate(samples(6, rank, greatest, make)):
        np.savez(folder / f"{number}.given.npz", x=x, like=like)
        np.savez(folder / f"{number}.expected.npz", **module(x, like))


SWEEPS = {
    "lines": (MODES[1], 1, 100),
    "pictures": (PLAIN | AREA | PICTURE_FILTERS, 2, 30),
    "volumes": (MODES[3], 3, 12),
    "bytes": (PLAIN | PICTURE_FILTERS, 2, 30, random_bytes),
    "inter_area": (INTER_AREA, 2, 30),
}

if __name__ == "__main__":
    for name in sys.argv[2:]:
        if name != "inter_area" or hasattr(torch.ops.aten, "_upsample_inter_area2d"):
            save_sweep(Path(sys.argv[1], name), *SWEEPS[name])
