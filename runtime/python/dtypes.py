"""Element types, from ONNX's numbers to NumPy's dtypes."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    Array = np.ndarray[Any, np.dtype[Any]]
else:
    Array = np.ndarray  # An old NumPy cannot subscript it.

_IN_NUMPY = {
    1: "float32",
    2: "uint8",
    3: "int8",
    4: "uint16",
    5: "int16",
    6: "int32",
    7: "int64",
    9: "bool",
    10: "float16",
    11: "float64",
    12: "uint32",
    13: "uint64",
}
_IN_ML_DTYPES = {
    16: "bfloat16",
    17: "float8_e4m3fn",
    18: "float8_e4m3fnuz",
    19: "float8_e5m2",
    20: "float8_e5m2fnuz",
    21: "uint4",
    22: "int4",
    23: "float4_e2m1fn",
    24: "float8_e8m0fnu",
    25: "uint2",
    26: "int2",
    27: "float6_e2m3fn",
    28: "float6_e3m2fn",
}
TYPE_NAMES = {**_IN_NUMPY, **_IN_ML_DTYPES}


def dtype_named(name: str) -> np.dtype[Any]:
    """A type that NumPy lacks is ml_dtypes' own or, without that, the integer of its bits."""
    if name not in _IN_ML_DTYPES.values():
        return np.dtype(name)
    try:
        scalar: type[np.generic] = getattr(importlib.import_module("ml_dtypes"), name)
    except (ImportError, AttributeError):
        scalar = np.uint16 if name == "bfloat16" else np.uint8
    return np.dtype(scalar)
