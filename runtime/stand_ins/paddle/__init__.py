"""Not PaddlePaddle: `paddle.inference` for the models that hardtack compiled into this package."""

from . import device, inference
from ._version import __version__
from .device import get_device, is_compiled_with_cuda, is_compiled_with_rocm, is_compiled_with_xpu

__all__ = [
    "__version__",
    "device",
    "get_device",
    "inference",
    "is_compiled_with_cuda",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
]


def __getattr__(name: str) -> object:
    raise AttributeError(
        f"there is no paddle.{name}: this paddlepaddle was made by hardtack, "
        "and has only paddle.inference"
    )
