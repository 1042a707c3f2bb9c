"""The table of models, and the cache that holds their files."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from zoo.inputs import Tensors, images, sentences

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hardtack-zoo"


@dataclass(frozen=True)
class Model:
    name: str
    write: Callable[[Path], None]  # Downloads or exports the model to this path.
    samples: Callable[
        [], list[Tensors]
    ]  # One build must get all of these right. The first is timed.
    max_steps: int  # More steps than this means that a fusion was lost.
    dims: dict[str, int] = field(default_factory=dict)  # Its dynamic sizes in the first sample.

    def file(self) -> Path:
        path = CACHE / f"{self.name}.onnx"
        if not path.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as folder:
                self.write(Path(folder) / path.name)
                # The model goes last: once it is there, so is its external data.
                for file in sorted(Path(folder).iterdir(), key=lambda f: f.name == path.name):
                    file.replace(CACHE / file.name)
        return path


def classifier(name: str, *, max_steps: int, weights: str | None = None) -> list[Model]:
    """One model from each of PyTorch's exporters, with timm's weights or else seeded ones."""

    def exported_by(exporter: str) -> Model:
        def write(path: Path) -> None:
            from zoo import export

            network = export.pretrained(weights) if weights else export.seeded(name)
            export.export(network, path, dynamo=exporter == "dynamo")

        return Model(f"{name}.{exporter}", write, lambda: [{"input": images(1)}], max_steps)

    return [exported_by("legacy"), exported_by("dynamo")]


def published(repository: str, file: str) -> Callable[[Path], None]:
    def write(path: Path) -> None:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download(repository, file), path)

    return write


def batches_of_sentences() -> list[Tensors]:
    shapes = [(1, 128), (1, 1), (1, 7), (2, 16), (3, 45), (8, 33), (2, 512)]
    return [sentences(batch, length) for batch, length in shapes]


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
]


def named(name: str) -> list[Model]:
    """`resnet18` names both of its exports, and `resnet18.dynamo` one."""
    models = [model for model in MODELS if name in (model.name, model.name.partition(".")[0])]
    if not models:
        known = ", ".join(model.name for model in MODELS)
        raise argparse.ArgumentTypeError(f"there is no model '{name}'; the zoo has {known}")
    return models
