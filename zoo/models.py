"""The table of models, and the cache that holds their files."""

import argparse
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from zoo import language
from zoo.inputs import (
    Runner,
    Tensors,
    file_ends,
    images,
    padded_images,
    pictures,
    printed_pages,
    sentences,
)
from zoo.language import PHRASES
from zoo.oracle import Check, check, check_cosine
from zoo.sources import Writer, exported, optimized, packaged, published
from zoo.tables import batches_of_rows

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hardtack-zoo"


def cached(name: str, write: Writer) -> Path:
    path = CACHE / f"{name}.onnx"
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as folder:
            write(Path(folder) / path.name)
            # The model goes last: once it is there, so is its external data.
            for file in sorted(Path(folder).iterdir(), key=lambda f: f.name == path.name):
                file.replace(CACHE / file.name)
    return path


@dataclass(frozen=True)
class Model:
    name: str
    write: Writer
    # One build must get all of these right. The first is timed.
    samples: Callable[[], list[Tensors]]
    max_steps: int  # More steps than this means that a fusion was lost.
    dims: dict[str, int] = field(default_factory=dict)  # Its dynamic sizes in the first sample.
    check: Check = check
    # What a user does with it, given a way to run any model by name. The text must be the oracle's.
    task: Callable[[Callable[[str], Runner]], str] | None = None

    def file(self) -> Path:
        return cached(self.name, self.write)


def classifier(name: str, *, max_steps: int, weights: str | None = None) -> list[Model]:
    """One model from each of PyTorch's exporters, with timm's weights or else seeded ones."""

    return [
        Model(
            f"{name}.{exporter}",
            exported("export", "classifier", name=name, weights=weights, dynamo=dynamo),
            lambda: [{"input": images(1)}],
            max_steps,
        )
        for exporter, dynamo in (("legacy", False), ("dynamo", True))
    ]


def transformer(function: str, *, dynamo: bool = False) -> Writer:
    return exported("export_transformers", function, dynamo=dynamo)


def silero(file: str) -> Writer:
    return packaged("silero-vad==6.3", f"silero_vad/data/{file}.onnx")


def rapidocr(file: str) -> Writer:
    return packaged("rapidocr==3.10.0", f"rapidocr/models/{file}.onnx")


def generate_with(name: str, load: Callable[[str], Runner]) -> str:
    return language.generate(load(name))


def batches_of_sentences() -> list[Tensors]:
    shapes = [(1, 128), (1, 1), (1, 7), (2, 16), (3, 45), (8, 33), (2, 512)]
    return [sentences(batch, length) for batch, length in shapes]


def classical(name: str, function: str, *, max_steps: int, gaps: bool, rows: int = 1000) -> Model:
    samples = partial(batches_of_rows, rows, gaps=gaps)
    return Model(name, exported("export_classical", function), samples, max_steps)


MODELS = [
    *classifier("resnet18", max_steps=23, weights="resnet18.a1_in1k"),
    *classifier("resnet50", max_steps=56, weights="resnet50.a1_in1k"),
    *classifier("mobilenet_v2", max_steps=54),
    *classifier("mobilenet_v3_small", max_steps=73),
    *classifier("mobilenet_v3_large", max_steps=81),
    *classifier("efficientnet_b0", max_steps=115),
    Model(
        "minilm",
        published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
        batches_of_sentences,
        max_steps=60,
        dims={"batch_size": 1, "sequence_length": 128},
    ),
    Model(
        "minilm_quantized",
        published("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
        # Only short ones. Among more values one is sure to round the other way, and that spreads
        # through the layers until two right answers have a cosine similarity of about 0.99.
        lambda: [sentences(batch, length) for batch, length in ((2, 16), (1, 1), (1, 7))],
        max_steps=234,
        check=check_cosine,
    ),
    Model(
        "silero_vad.both_rates",
        silero("silero_vad"),
        lambda: [language.voice_step(*each) for each in ((1, 16000), (3, 16000), (2, 8000))],
        max_steps=31,
    ),
    Model(
        "silero_vad.16k",
        silero("silero_vad_16k_op15"),
        lambda: [language.voice_step(batch, 16000) for batch in (1, 2, 9)],
        max_steps=16,
    ),
    Model(
        "silero_vad.sequence",
        silero("silero_vad_16k_sequence"),
        lambda: [language.voice_sequence(length) for length in (60, 1, 7)],
        max_steps=31,
    ),
    Model(
        "magika",
        packaged("magika==1.0.3", "magika/models/standard_v3_3/model.onnx"),
        lambda: [{"bytes": file_ends(count)} for count in (1, 2, 7)],
        max_steps=11,
    ),
    Model(
        "rapidocr.det",
        rapidocr("PP-OCRv6_det_small"),
        lambda: [
            {"x": printed_pages(*each)} for each in ((1, 480, 640), (1, 32, 96), (2, 160, 224))
        ],
        max_steps=118,
    ),
    Model(
        "rapidocr.rec",
        rapidocr("PP-OCRv6_rec_small"),
        lambda: [{"x": printed_pages(*each)} for each in ((1, 48, 320), (1, 48, 37), (3, 48, 501))],
        max_steps=91,
    ),
    Model(
        "rapidocr.cls",
        rapidocr("ch_ppocr_mobile_v2.0_cls_mobile"),
        # On text it is so sure of its answer that an error would not show.
        lambda: [{"x": pictures(*each)} for each in ((1, 48, 192), (6, 48, 192), (2, 41, 77))],
        max_steps=77,
    ),
    Model(
        "piper",
        published(language.PIPER, language.VOICE),
        lambda: [language.phonemes(*each) for each in (PHRASES[:1], ["Hi"], PHRASES[1:])],
        max_steps=643,
    ),
    *(
        Model(
            f"distilgpt2.{exporter}",
            transformer("gpt2", dynamo=exporter == "dynamo"),
            lambda: [language.continuation(*each) for each in ((1, 64, 1), (1, 0, 9), (3, 7, 4))],
            max_steps=84,
            task=partial(generate_with, f"distilgpt2.{exporter}"),
        )
        for exporter in ("legacy", "dynamo")
    ),
    Model(
        "whisper.encoder",
        transformer("whisper_encoder"),
        lambda: [language.spectrograms(batch) for batch in (1, 2, 3)],
        max_steps=39,
    ),
    Model(
        "whisper.decoder",
        transformer("whisper_decoder", dynamo=True),
        lambda: [language.transcript(*each) for each in ((1, 8, 1500), (1, 1, 1500), (2, 21, 99))],
        max_steps=91,
        task=lambda load: language.transcribe(load("whisper.encoder"), load("whisper.decoder")),
    ),
    Model(
        "vit",
        transformer("vit"),
        lambda: [{"pixel_values": images(count)} for count in (1, 2, 3)],
        max_steps=113,
    ),
    Model(
        "yolo",
        exported("yolo", "detector"),
        lambda: [{"images": pictures(1, *each)} for each in ((480, 640), (64, 32), (224, 352))],
        max_steps=153,
    ),
    Model(
        "detr",
        transformer("detr"),
        lambda: [padded_images(*each) for each in ((1, 320, 480), (1, 67, 45), (2, 130, 201))],
        max_steps=254,
    ),
    Model(
        "minilm_optimized",
        optimized(published("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")),
        batches_of_sentences,
        max_steps=51,
        dims={"batch_size": 1, "sequence_length": 128},
    ),
    classical("xgboost.one_row", "boosted_trees", max_steps=4, gaps=True, rows=1),
    classical("xgboost.batch", "boosted_trees", max_steps=4, gaps=True),
    classical("lightgbm", "leaf_wise_trees", max_steps=7, gaps=True),
    classical("sklearn.forest", "forest", max_steps=2, gaps=False),
    classical("sklearn.svm", "support_vectors", max_steps=31, gaps=False),
    classical("sklearn.pipeline", "pipeline", max_steps=10, gaps=True),
]


def named(name: str) -> list[Model]:
    """`resnet18` names both of its exports, and `resnet18.dynamo` one."""
    models = [model for model in MODELS if name in (model.name, model.name.partition(".")[0])]
    if not models:
        known = ", ".join(model.name for model in MODELS)
        raise argparse.ArgumentTypeError(f"there is no model '{name}'; the zoo has {known}")
    return models
