"""ResNet-50 and MiniLM in plain PyTorch, with seeded weights.

Their ONNX files are exported without the weights, so they are small enough to take anywhere.
Where they run, write_weights() fills in those of the very module that they are compared with.
"""

import io
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

WEIGHTS_FILE = "weights.bin"


def convolution(inputs: int, outputs: int, size: int, stride: int = 1, gain: float = 1) -> Any:
    conv = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    norm = nn.BatchNorm2d(outputs)
    # So the signal neither fades nor leaves the range of f16.
    nn.init.kaiming_normal_(conv.weight)
    nn.init.uniform_(norm.weight, 0.7 * gain, 1.1 * gain)
    return nn.Sequential(conv, norm)


class Bottleneck(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            convolution(inputs, width, 1),
            nn.ReLU(inplace=True),
            convolution(width, width, 3, stride),
            nn.ReLU(inplace=True),
            convolution(width, 4 * width, 1, gain=0.3),
        )
        is_same = inputs == 4 * width and stride == 1
        self.shortcut = nn.Identity() if is_same else convolution(inputs, 4 * width, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x).add_(self.shortcut(x)).relu_()


def resnet(blocks: tuple[int, ...], width: int) -> Any:
    layers = [convolution(3, width, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)]
    channels = width
    for stage, count in enumerate(blocks):
        for block in range(count):
            layers.append(Bottleneck(channels, width << stage, 2 if stage and not block else 1))
            channels = 4 * width << stage
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000))


class EncoderLayer(nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in "qkv")
        self.output = nn.Linear(width, width)
        self.dense = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width, eps=1e-12) for _ in range(2))

    def forward(self, x: Tensor, bias: Tensor) -> Tensor:
        heads = [p(x).view(*x.shape[:2], -1, 32).transpose(1, 2) for p in self.projections]
        attended = nn.functional.scaled_dot_product_attention(*heads, attn_mask=bias)
        x = self.norms[0](x + self.output(attended.transpose(1, 2).reshape(x.shape)))
        return self.norms[1](x + self.dense(x))


class Encoder(nn.Module):  # type: ignore[misc]
    """BERT's layers, as transformers runs them."""

    def __init__(self, layers: int, width: int, words: int) -> None:
        super().__init__()
        self.words = nn.Embedding(words, width)
        self.types = nn.Embedding(2, width)
        self.places = nn.Parameter(torch.randn(512, width))
        self.norm = nn.LayerNorm(width, eps=1e-12)
        self.layers = nn.ModuleList(EncoderLayer(width) for _ in range(layers))

    def forward(self, ids: Tensor, types: Tensor, mask: Tensor) -> Tensor:
        x = self.norm(self.words(ids) + self.types(types) + self.places[: ids.shape[1]])
        bias = (1 - mask[:, None, None, :].to(x.dtype)) * torch.finfo(x.dtype).min
        for layer in self.layers:
            x = layer(x, bias)
        return x


def image(side: int) -> dict[str, Tensor]:
    return {"image": torch.randn(1, 3, side, side)}


def sentence(length: int) -> dict[str, Tensor]:
    ids = torch.randint(100, (1, length))
    mask = (torch.arange(length) < length - 3).long()[None]
    return {"ids": ids, "types": torch.zeros_like(ids), "mask": mask}


@dataclass(frozen=True)
class Network:
    name: str
    module: Callable[[], Any]
    inputs: Callable[[], dict[str, Tensor]]

    def make(self) -> tuple[Any, dict[str, Tensor]]:
        torch.manual_seed(0)
        module = self.module().eval().requires_grad_(False)
        # Norms start as 0 and 1, which would hide a fault, and the exporter joins equal tensors.
        for weights in weights_of(module).values():
            if weights.dim() == 1:
                weights.add_(torch.randn_like(weights), alpha=0.05)
        return module, self.inputs()


NETWORKS = [
    Network("resnet50", lambda: resnet((3, 4, 6, 3), 64), lambda: image(224)),
    Network("minilm", lambda: Encoder(6, 384, 30522), lambda: sentence(128)),
]
# The same code at sizes that the stand-in runs in a moment.
REHEARSALS = [
    Network("small_resnet", lambda: resnet((2, 1), 8), lambda: image(16)),
    Network("small_minilm", lambda: Encoder(1, 64, 100), lambda: sentence(20)),
]


def weights_of(module: Any) -> dict[str, Tensor]:
    return {name: x for name, x in module.state_dict().items() if x.is_floating_point()}


def write_weights(module: Any, folder: Path) -> None:
    with (folder / WEIGHTS_FILE).open("wb") as file:
        for weights in weights_of(module).values():
            file.write(weights.numpy().tobytes())


def export(network: Network, path: Path) -> None:
    import onnx  # The machine with the GPU need not have it.

    module, inputs = network.make()
    exported = io.BytesIO()
    torch.onnx.export(
        module,
        tuple(inputs.values()),
        exported,
        export_params=False,
        do_constant_folding=False,
        input_names=list(inputs),
        output_names=["output"],
        dynamo=False,
    )
    model = onnx.load_from_string(exported.getvalue())
    offset = 0
    for name, weights in weights_of(module).items():
        tensor = model.graph.initializer.add(name=name, dims=weights.shape)
        tensor.data_type, tensor.data_location = onnx.TensorProto.FLOAT, onnx.TensorProto.EXTERNAL
        place = {"location": WEIGHTS_FILE, "offset": offset, "length": weights.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        offset += weights.nbytes
    del model.graph.input[len(inputs) :]
    path.write_bytes(model.SerializeToString())


def export_all(folder: Path) -> None:
    folder.mkdir(parents=True)
    for network in NETWORKS + REHEARSALS:
        export(network, folder / f"{network.name}.onnx")
