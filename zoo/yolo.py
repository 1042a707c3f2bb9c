"""A small detector in the manner of YOLOv8, with seeded weights, that ends in its suppression."""

from pathlib import Path

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

from zoo.export import export_dynamic, randomize
from zoo.inputs import images

CLASSES = 80
BINS = 16  # Each side of a box is a distribution over this many distances.
STRIDES = (8, 16, 32)


def conv(inputs: int, outputs: int, size: int = 1, stride: int = 1) -> nn.Module:
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.SiLU())


class Stage(nn.Module):  # type: ignore[misc]
    """Half of the channels go through a bottleneck, and all are joined again."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        half = outputs // 2
        self.enter = conv(inputs, outputs)
        self.bottleneck = nn.Sequential(conv(half, half, 3), conv(half, half, 3))
        self.leave = conv(3 * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        kept, worked = self.enter(x).chunk(2, 1)
        return self.leave(torch.cat([kept, worked, worked + self.bottleneck(worked)], 1))


class Head(nn.Module):  # type: ignore[misc]
    """Gives [batch, 4 + classes, cells]: the corners of each cell's box, and its scores."""

    def __init__(self, inputs: int, stride: int) -> None:
        super().__init__()
        self.stride = stride
        self.sides = nn.Sequential(conv(inputs, 64, 3), nn.Conv2d(64, 4 * BINS, 1))
        self.classes = nn.Sequential(conv(inputs, 80, 3), nn.Conv2d(80, CLASSES, 1))

    def forward(self, x: Tensor) -> Tensor:
        batch, _, height, width = x.shape
        bins = self.sides(x).view(batch, 4, BINS, -1).transpose(2, 1).softmax(1)
        sides = functional.conv2d(bins, torch.arange(float(BINS)).view(1, BINS, 1, 1))
        before, after = sides.view(batch, 4, -1).chunk(2, 1)
        rows, columns = torch.meshgrid(torch.arange(height), torch.arange(width), indexing="ij")
        centres = torch.stack([columns, rows]).view(2, -1) + 0.5
        corners = torch.cat([centres - before, centres + after], 1) * self.stride
        return torch.cat([corners, (4 * self.classes(x).flatten(2) - 3).sigmoid()], 1)


class Detector(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(conv(3, 16, 3, 2), conv(16, 32, 3, 2), Stage(32, 32))
        self.backbone = nn.ModuleList(
            nn.Sequential(conv(n, 2 * n, 3, 2), Stage(2 * n, 2 * n)) for n in (32, 64, 128)
        )
        self.pool_enter, self.pool_leave = conv(256, 128), conv(512, 256)
        self.neck = nn.ModuleList([Stage(256 + 128, 128), Stage(128 + 64, 64)])
        self.heads = nn.ModuleList(Head(8 * stride, stride) for stride in STRIDES)

    def candidates(self, x: Tensor) -> Tensor:
        levels = [self.stem(x)]
        for stage in self.backbone:
            levels.append(stage(levels[-1]))
        pooled = [self.pool_enter(levels.pop())]
        for _ in range(3):
            pooled.append(functional.max_pool2d(pooled[-1], 5, 1, 2))
        features = [self.pool_leave(torch.cat(pooled, 1))]
        for stage in self.neck:
            larger = functional.interpolate(features[0], scale_factor=2.0)
            features.insert(0, stage(torch.cat([larger, levels.pop()], 1)))
        return torch.cat([head(level) for head, level in zip(self.heads, features, strict=True)], 2)

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        cells = self.candidates(x)[0].transpose(0, 1)
        scores, labels = cells[:, 4:].max(1)
        likely = scores > 0.25
        boxes, scores, labels = cells[:, :4][likely], scores[likely], labels[likely]
        # Moving each class to a place of its own keeps it from suppressing another.
        kept = torchvision.ops.nms(boxes + 2048 * labels[:, None], scores, 0.45)[:100]
        return boxes[kept], scores[kept], labels[kept]


def detector(path: Path) -> None:
    torch.manual_seed(0)
    export_dynamic(
        randomize(Detector()),
        path,
        {"images": images(1)},
        ["boxes", "scores", "labels"],
        {"images": {2: "height", 3: "width"}},
        dynamo=False,
    )
