"""Translations into standard ONNX, for what PyTorch's exporter lacks or gets wrong."""

from collections.abc import Callable
from typing import Any

from . import interpolate, pooling, sizes


def translation_table() -> dict[Any, Callable[..., Any]]:
    return sizes.translations() | interpolate.translations() | pooling.translations()
