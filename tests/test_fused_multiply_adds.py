"""A compiler may fuse a multiplication with what follows it, but not where that changes results."""

import pytest

from cases.case import Case
from cases.expressions import given, op
from standin import NVCC
from test_cases import check_case


def masked_then_scaled():
    """Fused with the subtraction of its maximum, such a product would be off by 1e30."""
    return op.Mul(given([[-3.4e38] * 41] * 9), 0.3)


@pytest.mark.parametrize(
    "options",
    [[], pytest.param(["-t", "cuda", "--cc", NVCC], marks=pytest.mark.slow)],
    ids=["host", "cuda"],
)
def test_each_pass_of_a_softmax_rounds_a_product_alike(hardtack, tmp_path, options):
    outputs = [
        op.Softmax(masked_then_scaled()),
        op.Softmax(op.Neg(op.Transpose(masked_then_scaled()))),
        op.LogSoftmax(masked_then_scaled(), axis=0),
        op.ReduceLogSumExp(masked_then_scaled(), [1]),
    ]
    case = Case("masked", outputs)
    check_case(hardtack, case, tmp_path, options, env={"CUDA_STANDIN_OPTIMIZE": 1})
