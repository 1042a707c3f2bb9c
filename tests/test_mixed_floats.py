"""Operators whose result has the type of a later input, and not that of their data."""

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

X = np.array([[1, -2, 3, 9], [4, 0.5, -1, 2]])
# What the data becomes with these does not fit in float16.
LARGE = np.array([1e5, 2e5, 3e5, 4e5], np.float32)
SMALL = np.array([1, 2, 3, 4], np.float16)
NAMES = {np.dtype(np.float16): "float16", np.dtype(np.float32): "float"}


@pytest.fixture
def check(hardtack, tmp_path):
    """Compares the evaluator on one node with ONNX Runtime on `reference`."""

    def run(node, x, s, outputs, reference=None):
        inputs = f"{NAMES[x.dtype]}[2, 4] x, {NAMES[s.dtype]}[4] s"
        head = f'<ir_version: 10, opset_import: ["": 23]> graph ({inputs}) => ({outputs})'
        ours, theirs = (
            onnx.parser.parse_model(f"{head} {{ {text} }}") for text in (node, reference or node)
        )
        onnx.save(ours, tmp_path / "model.onnx")
        np.savez(tmp_path / "in.npz", x=x, s=s)
        hardtack("run", "model.onnx", "--evaluator", "-i", "in.npz", "-o", "out.npz", cwd=tmp_path)
        session = onnxruntime.InferenceSession(theirs.SerializeToString())
        expected = session.run(None, {"x": x, "s": s})
        for found, wanted in zip(np.load(tmp_path / "out.npz").values(), expected, strict=True):
            assert found.dtype == wanted.dtype
            np.testing.assert_allclose(found, wanted, rtol=2e-3)

    return run


@pytest.mark.parametrize("operator", ["RMSNormalization", "SimplifiedLayerNormalization"])
@pytest.mark.parametrize("x, s", [(X.astype(np.float16), LARGE), (X.astype(np.float32), SMALL)])
def test_rms_normalization_has_the_type_of_its_scale(check, operator, x, s):
    # ONNX Runtime has the standard operator only for equal types.
    reference = "y = SimplifiedLayerNormalization(x, s)"
    check(f"y = {operator}(x, s)", x, s, f"{NAMES[s.dtype]}[2, 4] y", reference)


def test_running_statistics_keep_their_own_type(check):
    node = "y, mean, variance = BatchNormalization <training_mode = 1> (x, one, one, s, s)"
    ones = "one = Constant <value = float[4] {1, 1, 1, 1}> ()"
    outputs = "float[4] mean, float[4] variance"
    check(f"{ones} {node}", X.astype(np.float16), LARGE, outputs)
