"""Trains the demo's DCGAN on scikit-learn's digits, and writes its generator as dcgan.onnx.

.venv/bin/pip install -r requirements/zoo.txt
.venv/bin/python examples/dcgan/train.py
"""

import copy
from pathlib import Path

import onnx
import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.nn import functional

LATENTS = 10
BATCH = 64
STEPS = 4000
MODEL = Path(__file__).with_name("dcgan.onnx")


def digits() -> torch.Tensor:
    """The 8x8 scans, enlarged to 16x16, from 0 (paper) to 1 (ink)."""
    scans = torch.tensor(load_digits().images, dtype=torch.float32)[:, None] / 16
    return functional.interpolate(scans, size=16, mode="bicubic").clamp(0, 1)


def make_generator() -> nn.Module:
    return nn.Sequential(
        nn.Unflatten(1, (LATENTS, 1, 1)),
        nn.ConvTranspose2d(LATENTS, 48, 4, bias=False),  # 4x4
        nn.BatchNorm2d(48),
        nn.ReLU(),
        nn.ConvTranspose2d(48, 24, 4, stride=2, padding=1, bias=False),  # 8x8
        nn.BatchNorm2d(24),
        nn.ReLU(),
        nn.ConvTranspose2d(24, 1, 4, stride=2, padding=1),  # 16x16
        nn.Sigmoid(),
    )


def make_discriminator() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(1, 24, 4, stride=2, padding=1),  # 8x8
        nn.LeakyReLU(0.2),
        nn.Conv2d(24, 48, 4, stride=2, padding=1, bias=False),  # 4x4
        nn.BatchNorm2d(48),
        nn.LeakyReLU(0.2),
        nn.Conv2d(48, 1, 4),  # The logit of "this is a real scan".
    )


def descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


def train(scans: torch.Tensor) -> nn.Module:
    """Returns a moving average of the generator, which draws more cleanly than its last state."""
    generator, discriminator = make_generator(), make_discriminator()
    average = copy.deepcopy(generator).eval()
    generator_optimizer, discriminator_optimizer = (
        torch.optim.Adam(network.parameters(), lr=1e-3, betas=(0.5, 0.999))
        for network in (generator, discriminator)
    )
    for step in range(1, STEPS + 1):
        real = scans[torch.randint(len(scans), (BATCH,))]
        fake = generator(torch.randn(BATCH, LATENTS))
        discriminator_loss = (
            functional.softplus(-discriminator(real)).mean()
            + functional.softplus(discriminator(fake.detach())).mean()
        )
        descend(discriminator_optimizer, discriminator_loss)
        generator_loss = functional.softplus(-discriminator(fake)).mean()
        descend(generator_optimizer, generator_loss)

        for name, tensor in average.state_dict().items():
            if tensor.is_floating_point():
                tensor.lerp_(generator.state_dict()[name], 0.01)
        if step % 500 == 0:
            print(
                f"step {step}: generator {generator_loss.item():.2f},"
                f" discriminator {discriminator_loss.item():.2f}"
            )
    return average


def export(generator: nn.Module) -> onnx.ModelProto:
    program = torch.onnx.export(
        generator,
        (torch.zeros(2, LATENTS),),
        input_names=["latent"],
        output_names=["image"],
        dynamic_shapes=({0: "batch"},),
        opset_version=18,
        verbose=False,
    )
    model: onnx.ModelProto = program.model_proto
    # The exporter notes stack traces, with this machine's paths, all over the graph.
    graph = model.graph
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    return model


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)  # Sums then come out in one order, so training is repeatable.
    onnx.save(export(train(digits())), MODEL)


if __name__ == "__main__":
    main()
