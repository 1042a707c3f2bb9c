"""rapidocr-paddle, unchanged, gives the same on Paddle and on the wheel that stands in for it."""

import json
import sys
from pathlib import Path

import numpy as np

from zoo.command import run
from zoo.environments import REQUIREMENTS, python_with
from zoo.paddle_models import PADDLE_MODELS

DRAW_PAGE = Path(__file__).resolve().parents[2] / "examples" / "ocr" / "draw_page.py"
READ_PAGE = """
import json, sys, paddle
from rapidocr_paddle import RapidOCR

lines, _ = RapidOCR()(sys.argv[1])
boxes, texts, scores = zip(*lines)
print(json.dumps([hasattr(paddle, "nn"), boxes, texts, [float(score) for score in scores]]))
"""


def test_rapidocr_paddle(hardtack, tmp_path, monkeypatch):
    models = [
        f"{name}={PADDLE_MODELS[f'ppocr_{name}'].file('pdmodel')}" for name in ("det", "cls", "rec")
    ]
    hardtack("build", *models, "--emit", "paddle,wheel", "-o", tmp_path)
    [wheel] = (tmp_path / "host").glob("paddlepaddle-*+hardtack*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    install = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    run(*install, "--no-deps", wheel, "-r", REQUIREMENTS / "rapidocr-paddle.txt")

    monkeypatch.chdir(tmp_path)
    run(python, DRAW_PAGE)
    is_real, boxes, texts, scores = json.loads(
        run(python_with("paddle"), "-c", READ_PAGE, "page.png")
    )
    assert is_real
    assert len(texts) == 3
    ours = json.loads(run(python, "-c", READ_PAGE, "page.png"))
    assert ours[:3] == [False, boxes, texts]
    np.testing.assert_allclose(ours[3], scores, rtol=0, atol=1e-4)
