"""The Python package with PyTorch's tensors, and with a model too large for one file."""

import hardtack
import numpy as np
import onnx
import onnx.parser
import pytest
import torch

pytestmark = pytest.mark.usefixtures("package_environment")

SUMS = """<ir_version: 10, opset_import: ["": 21]>
graph (float[n] f, bfloat16[n] b, float8e4m3fn[n] e, bool[n] t) => (float[n] y) {
    wide_b = Cast<to=1>(b)
    wide_e = Cast<to=1>(e)
    wide_t = Cast<to=1>(t)
    y = Sum(f, wide_b, wide_e, wide_t)
}"""


def test_tensors_come_through_dlpack():
    model = hardtack.compile(onnx.parser.parse_model(SUMS))
    x = torch.arange(8.0)
    inputs = [x[2:6], x.bfloat16()[::2], x.to(torch.float8_e4m3fn)[4:], x[:4] > 1]
    expected = sum(each.float() for each in inputs)
    np.testing.assert_array_equal(model(*inputs)["y"], expected)
    assert model(*(each[:0] for each in inputs))["y"].shape == (0,)
    for bad, reason in [
        (x[:4].double(), "is float64"),
        (torch.ones(4, requires_grad=True), "detach"),
        (torch.ones(4, dtype=torch.complex64).conj().imag, "resolve_neg"),
        (torch.ones(4, device="meta"), "cannot be read"),
    ]:
        with pytest.raises(hardtack.InputError, match=f"input 'f' .*{reason}"):
            model(bad, *inputs[1:])


def test_a_proto_over_2_gb_is_refused():
    model = onnx.parser.parse_model(SUMS)
    for name in "abcdefghi":
        model.graph.initializer.add(name=name * 2, data_type=2, dims=[2**28], raw_data=bytes(2**28))
    with pytest.raises(hardtack.UsageError, match=r"over 2 GB.*\nhint: write it with onnx\.save"):
        hardtack.compile(model)
