"""Checks real models on the stand-in for CUDA, under ASan."""

import os
from pathlib import Path
from unittest.mock import patch

from zoo.command import Program, build
from zoo.models import named
from zoo.oracle import Oracle

MODELS = ["resnet18.legacy", "minilm"]
NVCC = Path(__file__).parent.parent / "tests" / "cuda" / "nvcc"


def check(name: str, folder: Path) -> str:
    (model,) = named(name)
    with patch.dict(os.environ, CUDA_STANDIN_OPTIMIZE="2"):
        host = build(model.file(), folder / f"{name}.cuda", "-t", "cuda", "--cc", str(NVCC))
    inputs = model.samples()[0]
    found = Program(host.with_name("cuda") / "model")(inputs)
    return f"error {model.check('the stand-in', found, Oracle(model.file())(inputs)):.1e}"
