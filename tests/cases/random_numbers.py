"""Random operators. ONNX fixes only their distributions, so the models test their statistics."""

import numpy as np

from cases.case import Case, numpy_oracle
from cases.expressions import floats, given, op

SHAPE = [200, 100]


def has_mean(x, expected, deviation):
    """Whether the mean is within five standard errors."""
    mean = op.ReduceMean(op.Cast(x, to=np.float32), keepdims=0)
    return op.Less(op.Abs(op.Sub(mean, expected)), float(5 * deviation / np.sqrt(np.prod(SHAPE))))


def distributions():
    uniform = op.RandomUniform(shape=SHAPE, low=2.0, high=5.0)
    like = floats(*SHAPE)
    normal = op.RandomNormalLike(like)
    logits = given(np.log([[0.2, 0.3, 0.5]] * SHAPE[0]))
    return [
        has_mean(uniform, 3.5, 0.87),
        has_mean(op.Less(uniform, 2.75), 0.25, 0.44),
        has_mean(op.RandomUniformLike(like, dtype=np.float16), 0.5, 0.29),
        has_mean(op.RandomNormal(shape=SHAPE, mean=3.0, scale=2.0, dtype=np.float64), 3.0, 2),
        has_mean(op.Mul(normal, normal), 1.0, 1.42),
        has_mean(op.Bernoulli(floats(*SHAPE, low=0.2, high=0.4)), 0.3, 0.46),
        has_mean(op.Multinomial(logits, sample_size=SHAPE[1]), 1.3, 0.79),
    ]


def streams():
    def product(first, second):
        return op.Mul(op.RandomNormal(shape=SHAPE, **first), op.RandomNormal(shape=SHAPE, **second))

    return [
        has_mean(product({}, {}), 0.0, 1),
        has_mean(product({"seed": 1.0}, {"seed": 2.0}), 0.0, 1),
        has_mean(product({"seed": 1.0}, {"seed": 1.0}), 1.0, 1.42),
    ]


def all_true(name, outputs):
    return Case(name, outputs, oracle=numpy_oracle(lambda *inputs: [True] * len(outputs)))


CASES = [all_true("distributions", distributions()), all_true("streams", streams())]
