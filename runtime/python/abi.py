"""The structures of hardtack.h that describe a model."""

from __future__ import annotations

from ctypes import (
    POINTER,
    Structure,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_void_p,
)

MAX_RANK = 16
ABSENT = -1
DYNAMIC = -1

SEQUENCE = 2
OPTIONAL = 4
SHAPES = 8


def text(chars: bytes) -> str:
    """A model's text need not be UTF-8."""
    return chars.decode(errors="surrogateescape")


class Axis(Structure):
    _fields_ = (("extent", c_int64), ("dim", c_int32), ("label", c_char_p))


class Dim(Structure):
    _fields_ = (("min", c_int64), ("typical", c_int64), ("max", c_int64))


class Port(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("type", c_int32),
        ("rank", c_int32),
        ("axes", POINTER(Axis)),
        ("flags", c_uint32),
    )


class Feedback(Structure):
    _fields_ = (("output", c_int32), ("input", c_int32), ("reset_axes", POINTER(Axis)))


class Metadata(Structure):
    _fields_ = (("key", c_char_p), ("value", c_char_p))


class Model(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("name", c_char_p),
        ("model_sha256", c_char_p),
        ("cpu", c_char_p),
        ("input_count", c_int32),
        ("output_count", c_int32),
        ("dim_count", c_int32),
        ("step_count", c_int32),
        ("property_count", c_int32),
        ("metadata_count", c_int32),
        ("inputs", POINTER(POINTER(Port))),
        ("outputs", POINTER(POINTER(Port))),
        ("dims", POINTER(Dim)),
        ("properties", POINTER(Metadata)),
        ("metadata", POINTER(Metadata)),
        ("weights", c_void_p),
        ("weights_bytes", c_size_t),
        ("weights_sha256", c_char_p),
        ("invoke", c_void_p),
        ("output_shapes", c_void_p),
        ("workspace_bytes", c_void_p),
        ("state_count", c_int32),
        ("states", POINTER(Feedback)),
        ("growing_axes", POINTER(c_int32)),
    )
