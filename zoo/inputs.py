"""Seeded inputs that resemble what the models really see."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Tensors = dict[str, NDArray[Any]]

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
