"""A graph runs several times. A size is a number, or a tuple of what it is in each run."""

import math

RUNS = 3


def in_runs(size):
    return size if isinstance(size, tuple) else (size,) * RUNS


def each(function, *sizes):
    """The size that `function` makes of these in every run."""
    results = tuple(function(*(in_runs(size)[run] for size in sizes)) for run in range(RUNS))
    return results[0] if len(set(results)) == 1 else results


def is_fixed(*sizes):
    return not any(isinstance(size, tuple) for size in sizes)


def least(size):
    return min(in_runs(size))


def most(size):
    return max(in_runs(size))


def plus(*sizes):
    return each(lambda *terms: sum(terms), *sizes)


def count(shape):
    return each(lambda *sizes: math.prod(sizes), *shape)


def divisors(number):
    return [n for n in range(1, number + 1) if number % n == 0] or [1]


def replaced(shape, axis, *sizes):
    return (*shape[:axis], *sizes, *shape[axis + 1 :])
