import numpy as np
import onnx

from cases.case import Case
from cases.expressions import Parameter, body, op


def test_a_loop_that_would_repeat_its_numbers_is_refused(hardtack, tmp_path):
    step = body(
        lambda index, more: [more, op.RandomUniform(shape=[2])],
        Parameter(np.int64, ()),
        Parameter(np.bool_, ()),
    )
    model, _ = Case("loop", [op.Loop(3, None, body=step)]).build()
    onnx.save(model, tmp_path / "model.onnx")
    done = hardtack("run", "model.onnx", "--evaluator", "-o", "out.npz", cwd=tmp_path, status=2)
    assert "random numbers inside a Loop" in done.stderr
