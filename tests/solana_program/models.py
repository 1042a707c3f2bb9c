"""A model for each form of the program. They are of integers, so NumPy gives the exact answers."""

import numpy as np

from tiny_models import save


def _numbers(seed, *shape):
    return np.random.default_rng(seed).integers(-1000, 1000, shape, dtype=np.int32)


TABLE = _numbers(1, 3, 4)
MATRIX = _numbers(2, 600, 400)
# Each takes three pieces to hash, and together they are too large for a program.
LEFT, RIGHT = _numbers(3, 2, 22000, 64)

SMALL_X = _numbers(4, 4)
SUMS_X = _numbers(5, 300)
WIDE_X = _numbers(6, 1, 600)
ROWS = np.arange(150, dtype=np.int64) * 147


def small(folder):
    """One call, which has a check and a seed."""
    text = """(int32[4] x, int64 row) => (float[3] noise, int32[4] y) {
        noise = RandomUniform<shape = [3]>()
        factors = Gather(table, row)
        y = Mul(x, factors)
    }"""
    return save(folder / "small.onnx", text, table=TABLE)


def roomy(folder):
    """One call, whose workspace needs more than the usual heap."""
    text = """(int32[1] x) => (int32[1] y) {
        many = Expand(x, count)
        sums = CumSum(many, axis)
        y = ReduceSum(sums)
    }"""
    return save(folder / "roomy.onnx", text, count=np.array([12000]), axis=np.array(0))


def sums(folder):
    """One step, with more inputs than a transaction holds and more outputs than it returns."""
    text = """(int32[300] x) => (int32[300] y) {
        sums = CumSum(x, axis)
        y = Mul(sums, x)
    }"""
    return save(folder / "sums.onnx", text, axis=np.array(0))


def sums_of(x):
    return np.cumsum(x, dtype=np.int32) * x


def wide(folder):
    """Several steps."""
    text = "(int32[1, 600] x) => (int32[1, 400] y) { y = MatMul(x, matrix) }"
    return save(folder / "wide.onnx", text, matrix=MATRIX)


def lookup(folder):
    """Weights in two accounts. Its inputs fit a call from a program, but not a transaction."""
    text = """(int64[150] rows) => (int32[64] y) {
        a = Gather(left, rows)
        b = Gather(right, rows)
        differences = Sub(a, b)
        y = ReduceSum<keepdims = 0>(differences, axes)
    }"""
    return save(folder / "lookup.onnx", text, left=LEFT, right=RIGHT, axes=np.array([0]))


def lookup_of(rows):
    return (LEFT[rows] - RIGHT[rows]).sum(0, dtype=np.int32)
