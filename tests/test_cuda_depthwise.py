"""The depthwise routine, on the stand-in."""

import re

import pytest

from cases.case import Case
from cases.expressions import floats, op, weights
from cuda_products import check_on_stand_in


@pytest.mark.slow
def test_threads_take_one_two_or_four_pixels(hardtack, tmp_path):
    """The typical width decides how many. Rows then end within a thread's pixels."""
    x = floats(2, 5, 6, "width")
    outputs = [
        op.Relu(op.Conv(x, weights(10, 1, 3, 3), weights(10), group=5, pads=[1, 1, 1, 1])),
        op.Conv(x, weights(5, 1, 2, 3), group=5, strides=[1, 2], pads=[0, 4, 3, 1]),
        op.Conv(floats(1, 3, "width"), weights(3, 1, 4), group=3, dilations=[3], pads=[9, 0]),
    ]
    case = Case("depthwise", outputs, sizes=[{"width": 1}, {"width": 11}])
    source = check_on_stand_in(hardtack, case, tmp_path, "--dim", "width=1:4000:4000")
    assert set(re.findall(r"ht_conv_depthwise<.*>, (\d)>", source)) == {"1", "2", "4"}
