"""MatMul, Gemm and Einsum."""

import numpy as np

from cases.case import Case, along, numpy_oracle
from cases.expressions import floats, given, integers, op, weights


def einsums(*rows):
    """Each row is an equation and the shapes of its operands."""
    return [op.Einsum(*(floats(*s) for s in shapes), equation=text) for text, *shapes in rows]


def attention(x):
    q, k, v = (op.MatMul(x, weights(8, 8, low=-0.5, high=0.5)) for _ in range(3))
    scores = op.Div(op.MatMul(q, op.Transpose(k, perm=[0, 2, 1])), 8**0.5)
    return op.MatMul(op.Softmax(scores), v)


CASES = [
    Case("weights", [op.MatMul(floats(m, 19), weights(19, n)) for m, n in [(1, 37), (29, 70)]]),
    Case("two_inputs", [op.MatMul(floats(13, 17), floats(17, 35))]),
    Case("weights_on_the_left", [op.MatMul(weights(9, 5), floats(2, 5, 21))]),
    Case(
        "vectors",
        [
            op.MatMul(v := floats(5), v),
            op.MatMul(v, floats(2, 5, 3)),
            op.MatMul(floats(2, 3, 5), v),
        ],
    ),
    Case(
        "batches",
        [
            op.MatMul(floats(2, 1, 3, 4), floats(5, 4, 6)),
            op.MatMul(floats(2, 3, 4), weights(4, 6)),
            op.MatMul(floats(2, 3, 4), weights(2, 4, 6)),
        ],
    ),
    Case(
        "dynamic",
        [op.MatMul(floats("m", "k"), floats("k", "n")), op.MatMul(floats("m", 7), weights(7, 18))],
        sizes=[
            {"m": m, "k": k, "n": n} for m, k, n in [(1, 1, 1), (15, 9, 33), (0, 2, 3), (2, 0, 3)]
        ],
    ),
    Case(
        "other_types",
        [
            op.MatMul(integers(3, 5, dtype=np.int32), integers(5, 4, dtype=np.int32)),
            op.MatMul(floats(3, 5, dtype=np.float64), weights(5, 4, dtype=np.float64)),
            op.MatMul(floats(3, 5, dtype=np.float16), weights(5, 4, dtype=np.float16)),
        ],
    ),
    Case(
        "gemm",
        [
            op.Gemm(x := floats(3, 5), weights(5, 4)),
            op.Gemm(x, weights(4, 5), weights(4), transB=1),
            op.Gemm(x, floats(3, 4), floats(5, 1), transA=1, alpha=0.5, beta=-2.0),
            op.Gemm(x, floats(4, 3), floats(), transA=1, transB=1, beta=0.0),
        ],
    ),
    Case("attention", [attention(floats(2, "n", 8))], sizes=along("n", 1, 19)),
    Case(
        "einsum_one_operand",
        einsums(
            ("ij->ji", (3, 4)),
            ("ij->i", (3, 4)),
            ("...ii->...i", (2, 3, 3)),
            ("iji", (3, 2, 3)),
            ("ba", (3, 4)),
        ),
    ),
    Case(
        "einsum_products",
        einsums(
            ("i,i", (5,), (5,)),
            ("i,j->ij", (3,), (4,)),
            ("bij, bjk -> bik", (2, 3, 4), (2, 4, 5)),
            ("bqhd,bkhd->bhqk", (2, 3, 2, 4), (2, 5, 2, 4)),
            ("ij,jk,kl->li", (2, 3), (3, 4), (4, 5)),
            ("ab,cb->", (2, 3), (4, 3)),
        ),
    ),
    # ONNX Runtime refuses ellipses of different ranks.
    Case(
        "einsum_broadcasts",
        einsums(("...ij,...jk", (2, 1, 3, 4), (5, 4, 2))),
        oracle=numpy_oracle(lambda a, b: [a @ b]),
    ),
    Case(
        "determinants",
        [
            op.Det(floats(2, 3, "n", "n", low=-1, high=1)),
            op.Det(given([[[0.0, 2], [3, 1]], [[0, 1], [0, 5]], [[1, 2], [2, 4]]])),
        ],
        sizes=along("n", 1, 6),
    ),
    Case("einsum_dynamic", einsums(("nd,md->nm", ("n", 4), ("n", 4))), sizes=along("n", 1, 6)),
]
