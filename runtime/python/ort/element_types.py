"""Element types, by ONNX's numbers and names."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from .options import refuse


class Element(NamedTuple):
    number: int
    name: str
    dtype: np.dtype[Any]


# NumPy has no other of ONNX's real types, so ONNX Runtime's `run` does not take or give them.
_ELEMENTS = [
    Element(1, "float", np.dtype("float32")),
    Element(2, "uint8", np.dtype("uint8")),
    Element(3, "int8", np.dtype("int8")),
    Element(4, "uint16", np.dtype("uint16")),
    Element(5, "int16", np.dtype("int16")),
    Element(6, "int32", np.dtype("int32")),
    Element(7, "int64", np.dtype("int64")),
    Element(8, "string", np.dtype("object")),
    Element(9, "bool", np.dtype("bool")),
    Element(10, "float16", np.dtype("float16")),
    Element(11, "double", np.dtype("float64")),
    Element(12, "uint32", np.dtype("uint32")),
    Element(13, "uint64", np.dtype("uint64")),
]
_BY_NUMBER = {element.number: element for element in _ELEMENTS}
_BY_DTYPE = {element.dtype: element for element in _ELEMENTS}
_HINT = "cast it from or to one of NumPy's types in the model, or use hardtack.compile"


def element_of(dtype: Any) -> Element:
    dtype = np.dtype(dtype)
    if dtype not in _BY_DTYPE:
        refuse(f"a tensor of {dtype} in a session", _HINT)
    return _BY_DTYPE[dtype]


def element_named(element_type: Any) -> Element:
    """By ONNX's number, or by anything that NumPy takes as a type."""
    if not isinstance(element_type, int):
        return element_of(element_type)
    if element_type not in _BY_NUMBER:
        refuse(f"a tensor of ONNX's element type {element_type} in a session", _HINT)
    return _BY_NUMBER[element_type]
