"""The table of Paddle models. Paddle saves each in both of its formats, and is their oracle."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zoo import paddle
from zoo.command import Failure, Program, build, inspect
from zoo.inputs import IMAGE_SIDE, Tensors, pictures, printed_pages
from zoo.models import CACHE
from zoo.oracle import check

Size = tuple[int, int, int]  # Batch, height and width.


@dataclass(frozen=True)
class PaddleModel:
    name: str
    saver: str  # A function of zoo/in_paddle/save.py,
    source: str  # and the model that it is asked for.
    draw: Callable[[int, int, int], NDArray[np.float32]]
    sizes: tuple[Size, ...]  # One build must get all of these right. The first is timed.
    max_steps: int  # More steps than this means that a fusion was lost.

    def samples(self) -> list[Tensors]:
        return [{"x": self.draw(*size)} for size in self.sizes]

    def file(self, form: str) -> Path:
        folder = CACHE / self.name
        if not folder.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as temporary:
                paddle.save(self.saver, self.source, Path(temporary) / self.name)
                (Path(temporary) / self.name).rename(folder)
        return paddle.graph_in(folder, form)


ANY_SIZE = ((1, IMAGE_SIDE, IMAGE_SIDE), (2, 97, 160), (3, 64, 33))
ONE_SIZE = tuple((batch, IMAGE_SIDE, IMAGE_SIDE) for batch in (1, 3))
PAGES = ((1, 480, 640), (1, 32, 96), (2, 160, 224))
LINES = ((1, 48, 320), (1, 48, 37), (3, 48, 501))
SHORT_LINES = ((1, 48, 192), (6, 48, 192), (2, 41, 77))
SHUFFLENET = "shufflenet_v2_x1_0"

PADDLE_MODELS = {
    model.name: model
    for model in (
        PaddleModel("ppocr_det", "pp_ocr", "ch_PP-OCRv4_det_infer", printed_pages, PAGES, 87),
        # On text it is so sure of its answer that an error would not show.
        PaddleModel(
            "ppocr_cls", "pp_ocr", "ch_ppocr_mobile_v2_cls_infer", pictures, SHORT_LINES, 77
        ),
        PaddleModel("ppocr_rec", "pp_ocr", "ch_PP-OCRv4_rec_infer", printed_pages, LINES, 64),
        PaddleModel("paddle_resnet50", "classifier", "resnet50", pictures, ANY_SIZE, 56),
        PaddleModel(
            "paddle_mobilenet_v3", "classifier", "mobilenet_v3_large", pictures, ANY_SIZE, 84
        ),
        PaddleModel(
            "paddle_shufflenet", "classifier_of_one_size", SHUFFLENET, pictures, ONE_SIZE, 88
        ),
        PaddleModel(
            "paddle_shufflenet_any_size",
            "shuffling_classifier",
            SHUFFLENET,
            pictures,
            ANY_SIZE,
            88,
        ),
    )
}


def check_paddle_model(model: PaddleModel, form: str, folder: Path) -> str:
    graph = model.file(form)
    program = Program(build(graph, folder / f"{model.name}.{form}") / "model")
    oracle = paddle.Predictor(graph)
    error = max(check("hardtack", program(inputs), oracle(inputs)) for inputs in model.samples())
    report = inspect(graph)
    steps = len(report["steps"])
    summary = f"error {error:.1e}, {steps} steps, {report['kernels']} kernels"
    if steps > model.max_steps:
        raise Failure(f"{summary}: {model.max_steps} steps are enough, so a fusion was lost")
    return summary
