"""Paddle Inference's interface, for the models that hardtack compiled into this package."""

from ._models import MODELS
from ._runtime.predictor import (
    Config,
    DataType,
    PlaceType,
    PrecisionType,
    Predictor,
    Tensor,
    find_model,
    get_num_bytes_of_data_type,
)
from ._version import __version__

__all__ = [
    "Config",
    "DataType",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "Tensor",
    "create_predictor",
    "get_num_bytes_of_data_type",
    "get_version",
]


def create_predictor(config: Config) -> Predictor:
    return Predictor(find_model(MODELS, config))


def get_version() -> str:
    return f"version: {__version__}\nmade by: hardtack\n"
