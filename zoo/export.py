"""Exports image classifiers from PyTorch. Imported only when a file is not in the cache."""

from pathlib import Path

import timm
import torch
import torchvision

from zoo.inputs import images


def pretrained(name: str) -> torch.nn.Module:
    return timm.create_model(name, pretrained=True).eval()


def seeded(name: str) -> torch.nn.Module:
    """A torchvision architecture with random weights, whose outputs depend on its input."""
    torch.manual_seed(0)
    network = torchvision.models.get_model(name).eval()
    norms = [layer for layer in network.modules() if isinstance(layer, torch.nn.BatchNorm2d)]
    with torch.no_grad():
        # Biases start at 0 and scales at 1, where code that forgot them would still be right.
        for path, parameter in network.named_parameters():
            if path.endswith("bias"):
                parameter.normal_(0.0, 0.1)
        # torchvision's dense layers start so small that their biases would drown the signal.
        for layer in network.modules():
            if isinstance(layer, torch.nn.Linear):
                torch.nn.init.kaiming_normal_(layer.weight)
        for norm in norms:
            norm.weight.uniform_(0.5, 1.0)
            norm.momentum = 1.0
            norm.train()
        # Without measured statistics the signal fades layer by layer, and only biases are left.
        network(torch.from_numpy(images(8, seed=1)))
    return network.eval()


def export(network: torch.nn.Module, path: Path, *, dynamo: bool) -> None:
    """Each exporter keeps its defaults, so the newer one writes its weights beside the model."""
    torch.onnx.export(
        network,
        (torch.from_numpy(images(1)),),
        str(path),
        input_names=["input"],
        output_names=["output"],
        dynamo=dynamo,
        verbose=False,
    )
