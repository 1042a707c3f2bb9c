"""Downloads ResNet-18, and writes resnet18.onnx and labels.txt into the current folder."""

from pathlib import Path

import timm
import torch
from timm.data import ImageNetInfo

network = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
torch.onnx.export(
    network,
    (torch.zeros(1, 3, 224, 224),),
    "resnet18.onnx",
    input_names=["image"],
    output_names=["scores"],
    verbose=False,
)
classes = ImageNetInfo()
labels = [classes.index_to_description(index) for index in range(classes.num_classes())]
Path("labels.txt").write_text("\n".join(labels) + "\n")
