"""Designs that the zoo lacks, with seeded weights: gains must not be for its models alone."""

from dataclasses import replace
from pathlib import Path

from bench.case import Case, file_case
from zoo.models import cached
from zoo.sources import Writer, exported

SAMPLE_RATE = 16000


def from_torchvision(name: str) -> Writer:
    return exported("export", "classifier", name=name, weights=None, dynamo=False)


def write_audio_encoder(path: Path) -> None:
    """The convolutions with which wav2vec 2.0 begins, on a second of sound."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    layers = [nn.Conv1d(1, 512, 10, stride=5, bias=False), nn.GroupNorm(512, 512), nn.GELU()]
    for size in (3, 3, 3, 3, 2, 2):
        layers += [nn.Conv1d(512, 512, size, stride=2, bias=False), nn.GELU()]
    sound = torch.zeros(1, 1, SAMPLE_RATE)
    torch.onnx.export(nn.Sequential(*layers).eval(), (sound,), str(path), dynamo=False)


DESIGNS = {
    "shufflenet_v2": from_torchvision("shufflenet_v2_x1_0"),  # Channel shuffles.
    "densenet121": from_torchvision("densenet121"),  # Dense concats.
    "resnext50": from_torchvision("resnext50_32x4d"),  # Grouped convolutions.
    "convnext_tiny": from_torchvision("convnext_tiny"),  # Large depthwise kernels.
    "swin_tiny": from_torchvision("swin_t"),  # Windowed attention.
    "wav2vec2_encoder": write_audio_encoder,  # Convolutions in one dimension.
}


def design_case(name: str) -> Case:
    return replace(file_case(cached(f"bench.{name}", DESIGNS[name]), {}), name=name)
