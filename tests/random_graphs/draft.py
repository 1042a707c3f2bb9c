"""A graph while it grows: its tensors, and the choices that steps make."""

import contextlib
import random
from dataclasses import dataclass, replace

import numpy as np

from cases.expressions import Input, Weights, given, op
from random_graphs.sizes import RUNS, count, is_fixed, least, most

OPSET = 23  # Steps are written in this one.
FLOATS = (np.float32, np.float16, np.float64)
INTEGERS = (np.int32, np.int64, np.int8, np.uint8, np.int16, np.uint16, np.uint32, np.uint64)
SMALL_SIZES = (1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12)
# Around the widths of vectors, panels and tiles.
WIDE_SIZES = (8, 13, 15, 16, 16, 17, 20, 24, 31, 32, 32, 33, 40, 48, 64, 65, 96, 130)
# Around the blocks that caches decide.
LARGE_SIZES = (56, 75, 112, 128, 144, 197, 256, 264, 300, 384, 515, 768, 1030)
HEAVY_FAMILIES = ("formulas", "products", "quantized", "windows")
DEEPEST = 3  # Steps within steps, as in the body of a loop.


@dataclass(frozen=True)
class Traits:
    """What a configuration lets its graphs have."""

    dynamic: bool = True
    sized_by_data: bool = True
    jumps: bool = True  # Operators that are not continuous in a float.
    most_elements: int = 40_000
    large: bool = False  # Tensors that outgrow the caches.
    heavy: bool = False  # Favours products and convolutions.
    opsets: tuple = (OPSET,)
    special_values: bool = True
    subnormals: bool = True
    winograd: bool = True  # The compiler may choose it.

    @property
    def most_products(self):
        return 350 * self.most_elements if self.large else 6_000_000


@dataclass(eq=False)
class Tensor:
    value: object  # See cases.expressions.
    shape: tuple
    dtype: type

    @property
    def rank(self):
        return len(self.shape)

    @property
    def may_be_empty(self):
        return least(count(self.shape)) == 0

    def becomes(self, value, shape=None, dtype=None):
        return Tensor(value, self.shape if shape is None else tuple(shape), dtype or self.dtype)

    def scalar(self, number):
        return np.array(number).astype(self.dtype)


def _range_of(dtype):
    if dtype in (np.int8, np.uint8):
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return {"b": (0, 1), "u": (0, 20), "i": (-9, 9)}[np.dtype(dtype).kind]


class Draft:
    def __init__(self, seed, traits, steps):
        self.random = random.Random(seed)
        self.traits = replace(traits, dynamic=traits.dynamic and self.chance(0.45))
        self.tensors = []
        self.axes = {}  # The name of each dynamic size.
        self.data = set()  # The inputs that may hold any float.
        self._depth = 0
        self._steps = self._favourites(steps)
        self._constants = {}
        self._has_zeros = self.chance(0.2)
        self._has_ties = self.chance(0.3)

    def _favourites(self, steps):
        """Each graph leaves some steps out, so that the others meet more often."""
        share = self.pick(0.15, 0.4, 1)

        def weight(step):
            if self.traits.heavy and step.family in HEAVY_FAMILIES:
                return step.weight * 3
            return step.weight * (1 if self.chance(share) else 0.02)

        return [(step, weight(step)) for step in steps]

    def forgo_special_values(self):
        self.traits = replace(self.traits, special_values=False)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, *options):
        return self.random.choice(options)

    def between(self, low, high):
        return self.random.randint(low, high)

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def axis(self, x):
        return self.random.randrange(x.rank)

    def spelled(self, axis, rank):
        return axis - rank if self.chance(0.3) else axis

    def fixed_size(self, wide=0.3):
        if self.traits.large and self.chance(wide * 0.7):
            return self.pick(*LARGE_SIZES)
        return self.pick(*(WIDE_SIZES if self.chance(wide) else SMALL_SIZES))

    def size(self, wide=0.3):
        def one():
            return 0 if self._has_zeros and self.chance(0.12) else self.fixed_size(wide)

        if not (self.traits.dynamic and self.chance(0.5)):
            return one()
        sizes = tuple(one() for _ in range(RUNS))
        return sizes if len(set(sizes)) > 1 else sizes[0]

    def fits(self, shape):
        return len(shape) <= 6 and most(count(shape)) <= self.traits.most_elements

    def input(self, shape, dtype, bounds=None):
        def make(random, extents):
            if dtype not in FLOATS:
                return random.integers(*(bounds or _range_of(dtype)), extents, endpoint=True)
            values = random.uniform(*(bounds or (-2, 2)), extents)
            return np.round(values * 2) / 2 if self._has_ties and not bounds else values

        def declared(size):
            return size if is_fixed(size) else self.axes.setdefault(size, f"d{len(self.axes)}")

        value = Input(dtype, tuple(map(declared, shape)), make)
        if dtype in FLOATS and not bounds:
            self.data.add(value)
        return Tensor(value, tuple(shape), dtype)

    def constant(self, shape, dtype, bounds=None):
        """Often one that the graph has used before."""
        key = tuple(shape), dtype, bounds
        if key not in self._constants or self.chance(0.5):
            low, high = bounds or ((-1, 1) if dtype in FLOATS else _range_of(dtype))
            if dtype is np.bool_:
                numbers = np.random.default_rng(self.between(0, 1 << 30))
                self._constants[key] = np.asarray(numbers.random(shape) < 0.5)
            else:
                self._constants[key] = Weights(dtype, tuple(shape), low, high)
        return self._constants[key]

    def parameter(self, shape, dtype, bounds=None):
        """Weights, which now and then come at run time."""
        if is_fixed(*shape) and self.chance(0.88):
            return self.constant(shape, dtype, bounds)
        return self.input(shape, dtype, bounds).value

    def operand(self, shape, dtype):
        """An earlier tensor, a constant expression, or a new input, perhaps through a view."""
        shape = tuple(shape)
        earlier = [x for x in self.tensors if (x.shape, x.dtype) == (shape, dtype)]
        if earlier and self.chance(0.7 if len(earlier) > 1 else 0.2):
            return self.pick(*earlier).value
        if is_fixed(*shape) and self.chance(0.5):
            constant = Tensor(self.constant(shape, dtype), shape, dtype)
            return self.vary(constant, self.pick(0, 0, 0, 0, 1, 2)).value
        if shape and self.chance(0.1):
            small = self.input(self.stretchable(shape), dtype)
            return op.Expand(small.value, self.shape_value(shape))
        if len(shape) > 1 and self.chance(0.25):
            order = self.shuffled(range(len(shape)))
            stored = self.input([shape[order.index(axis)] for axis in range(len(shape))], dtype)
            return op.Transpose(stored.value, perm=order)
        self.tensors.append(self.input(shape, dtype))
        return self.tensors[-1].value

    def stretchable(self, shape):
        """A shape that broadcasts to this one, perhaps along an axis in only some runs."""
        kind = self.pick("same", "same", "scalar", "axis", "axis", "any")
        if kind == "same" or not shape:
            return shape
        if kind == "scalar":
            return (1,) * self.pick(0, 0, 1, len(shape))
        if kind == "axis":
            axis = self.pick(
                min(1, len(shape) - 1), len(shape) - 1, self.between(0, len(shape) - 1)
            )
            return (shape[axis], *[1] * (len(shape) - axis - 1))

        def some(size):
            sometimes = not is_fixed(size) and size[1:] != (1,) * (RUNS - 1) and self.chance(0.3)
            return (1, *size[1:]) if sometimes else self.pick(1, size)

        return tuple(map(some, shape[self.between(0, len(shape) - 1) :]))

    def integers(self, numbers):
        """A list that decides a size. As an input, it makes that size depend on data."""
        is_input = self.traits.sized_by_data and self.traits.dynamic and self.chance(0.08)
        return given(numbers, np.int64) if is_input else np.array(numbers, np.int64)

    def shape_value(self, shape):
        """Computes a shape as exporters do, from the shapes of other tensors."""
        if is_fixed(*shape):
            return np.array(shape, np.int64)
        return op.Concat(*map(self._size_value, shape), axis=0)

    def _size_value(self, size):
        if is_fixed(size):
            return [size]
        holders = [x for x in self.tensors if size in x.shape]
        holder = self.pick(*holders) if holders else self.input([size], np.bool_)
        axis = holder.shape.index(size)
        if self.chance(0.5):
            return op.Shape(holder.value, start=axis, end=axis + 1)
        return op.Gather(op.Shape(holder.value), [axis])

    def grow(self, x, accepts=lambda result: True):
        """Applies a step that suits `x`. Gives `x` itself if none is found."""
        if self._depth == DEEPEST:
            return x
        suitable = [(step, weight) for step, weight in self._steps if step.suits(x, self.traits)]
        steps, weights = zip(*suitable, strict=True)
        for step in self.random.choices(steps, weights, k=20):
            known = len(self.tensors)
            self._depth += 1
            result = step.apply(self, x)
            self._depth -= 1
            if result and self.fits(result.shape) and accepts(result):
                self.tensors.append(result)
                return result
            del self.tensors[known:]
        return x

    def vary(self, x, steps):
        """Applies steps that keep the type and the shape."""
        for _ in range(steps):
            x = self.grow(x, lambda y, x=x: (y.shape, y.dtype) == (x.shape, x.dtype))
        return x

    @contextlib.contextmanager
    def subgraph(self, *parameters):
        """Tensors that are made inside are unknown afterwards."""
        known = len(self.tensors)
        self.tensors += parameters
        yield
        del self.tensors[known:]
