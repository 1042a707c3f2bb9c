"""The steps by which a graph grows. Each module of this package is a family of them.

A step takes the draft and a tensor, and gives a new tensor, or None if it finds no way. Where a
step is limited to some types, or to tensors that are not empty, ONNX Runtime does no more.
"""

import importlib
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from random_graphs.draft import FLOATS, INTEGERS

SINGLE = (np.float32,)
SHORT_FLOATS = (np.float32, np.float16)
COMMON = (*FLOATS, np.int32, np.int64)
NUMBERS = (*FLOATS, *INTEGERS)
BYTES = (np.int8, np.uint8)
ANY = (*NUMBERS, np.bool_)


@dataclass
class Step:
    apply: Callable
    weight: float
    types: tuple
    ranks: range
    takes_empty: bool
    jumps: bool

    @property
    def family(self):
        return self.apply.__module__.rpartition(".")[2]

    def suits(self, x, traits):
        return (
            x.dtype in self.types
            and x.rank in self.ranks
            and (self.takes_empty or not x.may_be_empty)
            and (traits.jumps or not self.jumps or x.dtype not in FLOATS)
        )


def step(weight, types=ANY, ranks=(0, 6), takes_empty=True, jumps=False):
    """Declares a step. Both ends of `ranks` are included."""
    low, high = ranks
    return lambda apply: Step(apply, weight, types, range(low, high + 1), takes_empty, jumps)


def all_steps():
    families = (
        importlib.import_module(f"{__name__}.{family.name}")
        for family in pkgutil.iter_modules(__path__)
    )
    return [item for family in families for item in vars(family).values() if isinstance(item, Step)]
