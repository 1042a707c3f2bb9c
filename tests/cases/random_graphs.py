"""Seeded random graphs, in which operators meet in ways that no one thought to write down.

HARDTACK_GRAPHS=FIRST:END chooses other seeds.
"""

import math
import os
import random
from dataclasses import dataclass

import numpy as np

from cases.case import Case
from cases.expressions import floats, integers, op, weights

SIZES = [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33]
MOST_ELEMENTS = 6000


@dataclass
class Tensor:
    value: object
    shape: tuple


class Generator:
    """Every step keeps values of about 1, and is continuous, so that rounding stays small."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.dynamic = self.random.random() < 0.5
        self.sizes = {}
        self.tensors = []

    def input(self, shape):
        axes = list(shape)
        for axis, size in enumerate(shape):
            if self.dynamic and self.random.random() < 0.4:
                axes[axis] = f"d{len(self.sizes)}"
                self.sizes[axes[axis]] = size
        return Tensor(floats(*axes, low=-1, high=1), tuple(shape))

    def axis(self, x):
        return self.random.randrange(len(x.shape))

    def like(self, x, shape):
        """An earlier tensor, a constant or a new input."""
        earlier = [
            other for other in self.tensors if other.shape == tuple(shape) and other is not x
        ]
        if earlier and self.random.random() < 0.7:
            return self.random.choice(earlier).value
        return weights(*shape) if self.random.random() < 0.5 else self.input(shape).value

    def unary(self, x):
        function = self.random.choice(
            [op.Relu, op.Tanh, op.Sigmoid, op.Neg, op.Abs, op.Gelu, op.Sin, op.HardSwish, op.Erf]
        )
        return Tensor(function(x.value), x.shape)

    def binary(self, x):
        shape = x.shape
        if self.random.random() < 0.5:
            shape = [self.random.choice([1, size]) for size in shape[self.axis(x) :]]
        operands = [x.value, self.like(x, shape)]
        self.random.shuffle(operands)
        if self.random.random() < 0.15:
            return Tensor(op.Where(op.Less(*operands), *operands), x.shape)
        return Tensor(self.random.choice([op.Add, op.Sub, op.Mul, op.Max])(*operands), x.shape)

    def transpose(self, x):
        order = self.random.sample(range(len(x.shape)), len(x.shape))
        return Tensor(op.Transpose(x.value, perm=order), tuple(x.shape[axis] for axis in order))

    def reshape(self, x):
        axis = self.axis(x)
        rest, shape = math.prod(x.shape[axis:]), list(x.shape[:axis])
        for _ in range(self.random.randrange(4 - axis)):
            shape.append(self.random.choice([n for n in range(1, rest + 1) if rest % n == 0]))
            rest //= shape[-1]
        return Tensor(op.Reshape(x.value, [0] * axis + shape[axis:] + [-1]), (*shape, rest))

    def slice(self, x):
        axis = self.axis(x)
        start, step = self.random.randrange(x.shape[axis]), self.random.choice([1, 1, 2, -1])
        count = len(range(x.shape[axis])[start::step])
        sliced = op.Slice(x.value, [start], [step * 10**6], [axis], [step])
        return Tensor(sliced, replaced(x.shape, axis, count))

    def concat(self, x):
        axis = self.axis(x)
        size = self.random.choice([x.shape[axis], self.random.choice(SIZES)])
        parts = [x.value, self.like(x, replaced(x.shape, axis, size))]
        self.random.shuffle(parts)
        return Tensor(op.Concat(*parts, axis=axis), replaced(x.shape, axis, x.shape[axis] + size))

    def pad(self, x):
        rank = len(x.shape)
        pads = [self.random.choice([0, 0, 1, 2]) for _ in range(2 * rank)]
        shape = tuple(size + pads[axis] + pads[rank + axis] for axis, size in enumerate(x.shape))
        return Tensor(op.Pad(x.value, pads, np.float32(self.random.choice([0, 0.5]))), shape)

    def gather(self, x):
        axis, count = self.axis(x), self.random.choice(SIZES)
        indices = integers(count, low=-x.shape[axis], high=x.shape[axis] - 1)
        return Tensor(op.Gather(x.value, indices, axis=axis), replaced(x.shape, axis, count))

    def reduce(self, x):
        axes = sorted({self.axis(x), self.axis(x)})
        reduced = self.random.choice([op.ReduceMean, op.ReduceMax, op.ReduceMin])(x.value, axes)
        if self.random.random() < 0.5:
            return Tensor(op.Sub(x.value, reduced), x.shape)
        return Tensor(reduced, tuple(1 if axis in axes else n for axis, n in enumerate(x.shape)))

    def along_axis(self, x):
        if self.random.random() < 0.6:
            return Tensor(op.Softmax(x.value, axis=self.axis(x)), x.shape)
        axis = self.axis(x)
        return Tensor(op.Mul(op.CumSum(x.value, axis), 1 / x.shape[axis]), x.shape)

    def matmul(self, x):
        depth, columns = x.shape[-1], self.random.choice(SIZES)
        batch = x.shape[:-2] if self.random.random() < 0.4 else ()
        product = op.MatMul(x.value, self.like(x, (*batch, depth, columns)))
        return Tensor(op.Mul(product, depth**-0.5), (*x.shape[:-1], columns))

    def window(self, x):
        if len(x.shape) < 3:
            return self.reshape(x)
        space = len(x.shape) - 2
        size, stride = self.random.choice([1, 3, 3, 5]), self.random.choice([1, 1, 2])
        attributes = {
            "kernel_shape": [size] * space,
            "strides": [stride] * space,
            "pads": [size // 2] * 2 * space,
        }
        result = tuple((n - 1) // stride + 1 for n in x.shape[2:])
        batch, channels = x.shape[:2]
        if self.random.random() < 0.3:
            pool = self.random.choice([op.MaxPool, op.AveragePool])
            return Tensor(pool(x.value, **attributes), (batch, channels, *result))
        groups = self.random.choice([1, 1, *(n for n in (2, channels) if channels % n == 0)])
        filters = groups * self.random.choice(SIZES if groups == 1 else [1, 1, 3])
        scale = (channels // groups * size**space) ** -0.5
        kernel = weights(filters, channels // groups, *[size] * space, low=-scale, high=scale)
        convolved = op.Conv(x.value, kernel, weights(filters), group=groups, **attributes)
        return Tensor(convolved, (batch, filters, *result))

    def outputs(self):
        steps = [self.unary, self.binary, self.binary, self.transpose, self.reshape, self.slice]
        steps += [self.concat, self.pad, self.gather, self.reduce, self.along_axis, self.matmul]
        steps += [self.window, self.window]
        shape = [self.random.choice(SIZES[:8]) for _ in range(self.random.choice([2, 3, 4, 4]))]
        self.tensors.append(self.input(shape))
        while len(self.tensors) < 24:
            result = self.random.choice(steps)(self.random.choice(self.tensors[-2:]))
            if math.prod(result.shape) <= max(MOST_ELEMENTS, math.prod(shape)):
                self.tensors.append(result)
        return [x.value for x in self.tensors[-2:] + self.random.sample(self.tensors, 2)]


def replaced(shape, axis, size):
    return (*shape[:axis], size, *shape[axis + 1 :])


def random_case(seed):
    generator = Generator(seed)
    return Case(f"seed_{seed}", generator.outputs(), sizes=[generator.sizes])


SEEDS = range(*map(int, os.environ.get("HARDTACK_GRAPHS", "0:24").split(":")))
CASES = [random_case(seed) for seed in SEEDS]
