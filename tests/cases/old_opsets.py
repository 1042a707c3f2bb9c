"""Opsets before 7, which ONNX Runtime does not run."""

import numpy as np

from cases.case import Case, numpy_oracle
from cases.expressions import floats, op

X, VECTOR, POSITIVE = floats(2, 3, 3), floats(3), floats(3, low=0.5)


def meanings(x, vector, positive):
    column, spread = vector[:, None], positive[:, None]
    return [
        x - column,
        x > vector,
        np.where(x < 0, x * column, x),
        (x - column) / np.sqrt(spread + np.float32(1e-5)) * column + column,
        x,
    ]


CASES = [
    Case(
        "opset_5",
        [
            op.Sub(X, VECTOR, broadcast=1, axis=1, consumed_inputs=[0, 0]),
            op.Greater(X, VECTOR, broadcast=1),
            op.PRelu(X, VECTOR),
            op.BatchNormalization(X, VECTOR, VECTOR, VECTOR, POSITIVE, is_test=1),
            op.Dropout(X, is_test=1),
        ],
        opset=5,
        oracle=numpy_oracle(meanings),
    ),
]
