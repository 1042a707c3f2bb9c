"""Exports from PyTorch, and the image classifiers."""

from pathlib import Path

import timm
import torch
import torchvision

from zoo.inputs import Tensors, images


def pretrained(name: str) -> torch.nn.Module:
    return timm.create_model(name, pretrained=True).eval()


def seeded(name: str) -> torch.nn.Module:
    torch.manual_seed(0)
    return randomize(torchvision.models.get_model(name))


def randomize(network: torch.nn.Module) -> torch.nn.Module:
    """Gives an untrained network for images such weights that its outputs depend on its input."""
    network.eval()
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


def classifier(path: Path, *, name: str, weights: str | None, dynamo: bool) -> None:
    """Each exporter keeps its defaults, so the newer one writes its weights beside the model."""
    torch.onnx.export(
        pretrained(weights) if weights else seeded(name),
        (torch.from_numpy(images(1)),),
        str(path),
        input_names=["input"],
        output_names=["output"],
        dynamo=dynamo,
        verbose=False,
    )


def export_dynamic(
    network: torch.nn.Module,
    path: Path,
    inputs: Tensors,
    outputs: list[str],
    axes: dict[str, dict[int, str]],
    *,
    dynamo: bool,
) -> None:
    """`axes` names the dynamic axes of each input. The newer exporter needs `forward(*inputs)`."""
    dynamic = {"dynamic_shapes": (tuple(axes.values()),)} if dynamo else {"dynamic_axes": axes}
    with torch.no_grad():
        torch.onnx.export(
            network,
            tuple(map(torch.from_numpy, inputs.values())),
            str(path),
            input_names=list(inputs),
            output_names=outputs,
            dynamo=dynamo,
            verbose=False,
            **dynamic,
        )
