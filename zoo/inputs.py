"""Seeded inputs that resemble what the models really see."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]
Runner = Callable[[Tensors], Tensors]

IMAGE_SIDE = 224


def images(count: int, seed: int = 0) -> NDArray[np.float32]:
    """Noise at every scale: white noise alone averages out to one answer for all images."""
    random = np.random.default_rng(seed)
    total = np.zeros((count, 3, IMAGE_SIDE, IMAGE_SIDE))
    for cells in (1, 7, 28, IMAGE_SIDE):
        strength = random.uniform(0.1, 0.8, (count, 1, 1, 1))
        noise = strength * random.standard_normal((count, 3, cells, cells))
        total += noise.repeat(IMAGE_SIDE // cells, axis=2).repeat(IMAGE_SIDE // cells, axis=3)
    return total.astype(np.float32)


def pictures(count: int, height: int, width: int) -> NDArray[np.float32]:
    """The same noise at any size."""
    rows, columns = (np.arange(side) % IMAGE_SIDE for side in (height, width))
    return np.ascontiguousarray(images(count, seed=height)[:, :, rows][..., columns])


def padded_images(count: int, height: int, width: int) -> Tensors:
    """DETR's inputs. The first image fills its place, and each of the others is narrower."""
    mask = np.arange(width) < width - 40 * np.arange(count)[:, None, None]
    mask = mask.repeat(height, axis=1)
    return {
        "pixel_values": pictures(count, height, width) * mask[:, None],
        "pixel_mask": mask.astype(np.int64),
    }


def printed_pages(count: int, height: int, width: int) -> NDArray[np.float32]:
    """Lines of black text on white, from -1 to 1."""
    from PIL import Image, ImageDraw

    pages = []
    for number in range(count):
        page = Image.new("RGB", (width, height), "white")
        for top in range(4, height, 64):
            line = f"Line {top} of page {number}: biscuits keep for years"
            ImageDraw.Draw(page).text((8, top), line, "black", font_size=28)
        pages.append(np.asarray(page).transpose(2, 0, 1))
    return np.ascontiguousarray(np.array(pages) / 127.5 - 1, np.float32)


def file_ends(count: int) -> NDArray[np.int32]:
    """Magika's input: the first and the last 1024 bytes of each file, here a module of Python's."""
    files = sorted(Path(os.__file__).parent.glob("[a-z]*.py"))
    texts = [text for text in map(Path.read_bytes, files) if len(text) > 1024][:count]
    return np.array([list(text[:1024] + text[-1024:]) for text in texts], np.int32)


def sentences(batch: int, length: int) -> Tensors:
    """BERT's three inputs. The first sentence fills its row, and the others are padded."""
    random = np.random.default_rng([batch, length])
    lengths = np.append(length, random.integers(1, max(length, 2), batch - 1))[:, None]
    positions = np.arange(length)
    mask = (positions < lengths).astype(np.int64)
    return {
        "input_ids": random.integers(1000, 30000, (batch, length)) * mask,
        "attention_mask": mask,
        "token_type_ids": (positions > lengths // 2) * mask,
    }


def save(tensors: Tensors, path: Path) -> Path:
    np.savez(path, allow_pickle=False, **tensors)
    return path
