"""The interface of `paddle.inference`, over compiled models."""

from .config import Config, PlaceType, PrecisionType
from .finding import find_model
from .running import DataType, Predictor, Tensor, get_num_bytes_of_data_type

__all__ = [
    "Config",
    "DataType",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "Tensor",
    "find_model",
    "get_num_bytes_of_data_type",
]
