"""Operators that pick elements by their values."""

import numpy as np

from cases.case import Case, along
from cases.expressions import bools, floats, given, integers, op


def top_k():
    x = floats(3, "n", 5)
    ties = integers("n", 9, low=0, high=2, dtype=np.int32)
    return [
        *op.TopK(x, [2], outputs=2),
        *op.TopK(x, [3], axis=0, largest=0, outputs=2),
        *op.TopK(x, op.Shape(x, start=1, end=2), axis=-2, outputs=2),
        *op.TopK(x, given([4]), outputs=2),
        *op.TopK(ties, [4], outputs=2),
    ]


def non_zero():
    return [
        op.NonZero(bools("n")),
        op.NonZero(integers(2, "n", 3, low=-1, high=1)),
        op.NonZero(given([[0.0, np.nan], [-0.0, 1e-30]])),
        op.NonZero(given([0, 0, 0])),
    ]


def compress():
    x = floats("n", 4)
    return [
        op.Compress(x, bools("n"), axis=0),
        op.Compress(x, given([False, True, True]), axis=-1),
        op.Compress(x, given([True, False, True, True])),
        op.Compress(x, np.array([False, False]), axis=1),
    ]


def unique():
    x = integers("n", 2, 2, low=-1, high=0)
    return [
        *op.Unique(integers("n", 2, low=-3, high=3), outputs=4),
        *op.Unique(op.Round(floats("n")), sorted=0, outputs=4),
        *op.Unique(x, axis=0, outputs=4),
        *op.Unique(x, axis=-1, sorted=0, outputs=4),
    ]


def suppression():
    boxes = floats(2, "n", 4, low=0, high=1)
    scores = floats(2, 3, "n", low=0, high=1)
    return [
        op.NonMaxSuppression(boxes, scores, given([5]), given([0.2]), given([0.4])),
        op.NonMaxSuppression(boxes, scores, [1000], [0.1], center_point_box=1),
    ]


def suppression_edges():
    # The second box is the first with its corners swapped, and the last two are points.
    corners = [[0, 0, 1, 1], [1, 1, 0, 0], [0, 0, 1, 2], [5, 5, 5, 5], [5, 5, 5, 5]]
    boxes = given([corners], np.float32)
    scores = given([[[0.5, 0.5, 0.5, 0.25, 0.25]]])
    return [
        op.NonMaxSuppression(boxes, scores, [9], [0.5]),
        op.NonMaxSuppression(boxes, scores, [9], None, [0.25]),
        op.NonMaxSuppression(boxes, scores),
    ]


CASES = [
    Case("top_k", top_k(), sizes=along("n", 1, 40)),
    Case("top_k_attribute", op.TopK(floats(3, 7), k=3, outputs=2), opset=9),
    Case("non_zero", non_zero(), sizes=along("n", 0, 1, 37)),
    Case("compress", compress(), sizes=along("n", 1, 19)),
    Case("unique", unique(), sizes=along("n", 1, 30)),
    Case("suppression", suppression(), sizes=along("n", 1, 50)),
    Case("suppression_edges", suppression_edges()),
]
