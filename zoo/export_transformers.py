"""Exports models of the transformers library, with Optimum's inputs and outputs."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import transformers

from zoo import language
from zoo.export import export_dynamic
from zoo.inputs import images, padded_images


def as_function(network: torch.nn.Module, forward: Callable[..., Any]) -> torch.nn.Module:
    """A module that owns the network's weights, and takes and gives plain tensors."""
    module = torch.nn.Module()
    module.network = network
    module.forward = forward
    return module.eval()


def vit(path: Path, *, dynamo: bool) -> None:
    network = transformers.ViTForImageClassification.from_pretrained("google/vit-base-patch16-224")
    export_dynamic(
        as_function(network, lambda *inputs: network(*inputs).logits),
        path,
        {"pixel_values": images(2)},
        ["logits"],
        {"pixel_values": {0: "batch"}},
        dynamo=dynamo,
    )


def detr(path: Path, *, dynamo: bool) -> None:
    network = transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50")

    def forward(*inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = network(*inputs)
        return result.logits, result.pred_boxes

    export_dynamic(
        as_function(network, forward),
        path,
        padded_images(2, 96, 160),
        ["logits", "pred_boxes"],
        {
            "pixel_values": {0: "batch", 2: "height", 3: "width"},
            "pixel_mask": {0: "batch", 1: "height", 2: "width"},
        },
        dynamo=dynamo,
    )


def gpt2(path: Path, *, dynamo: bool) -> None:
    network = transformers.GPT2LMHeadModel.from_pretrained(language.GPT2)

    def forward(*inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        ids, mask, positions, *past = inputs
        cache = transformers.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2], strict=True)):
            cache.update(keys, values, layer)
        result = network(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
        present = [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]
        return result.logits, *present

    export_dynamic(
        as_function(network, forward),
        path,
        language.continuation(batch=2, past=5, length=3),
        ["logits", *language.CACHE.values()],
        {
            "input_ids": {0: "batch", 1: "length"},
            "attention_mask": {0: "batch", 1: "total"},
            "position_ids": {0: "batch", 1: "length"},
        }
        | {name: {0: "batch", 2: "past"} for name in language.CACHE},
        dynamo=dynamo,
    )


def whisper_encoder(path: Path, *, dynamo: bool) -> None:
    network = transformers.WhisperModel.from_pretrained(language.WHISPER).encoder
    export_dynamic(
        as_function(network, lambda *inputs: network(*inputs).last_hidden_state),
        path,
        language.spectrograms(2),
        ["last_hidden_state"],
        {"input_features": {0: "batch"}},
        dynamo=dynamo,
    )


def whisper_decoder(path: Path, *, dynamo: bool) -> None:
    network = transformers.WhisperForConditionalGeneration.from_pretrained(language.WHISPER)

    def forward(*inputs: torch.Tensor) -> torch.Tensor:
        ids, heard = inputs
        return network(decoder_input_ids=ids, encoder_outputs=(heard,), use_cache=False).logits

    export_dynamic(
        as_function(network, forward),
        path,
        language.transcript(batch=2, length=5, frames=30),
        ["logits"],
        {
            "input_ids": {0: "batch", 1: "length"},
            "encoder_hidden_states": {0: "batch", 1: "frames"},
        },
        dynamo=dynamo,
    )
