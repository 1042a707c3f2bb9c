"""The structures of hardtack.h that describe a model, and those of a call on a GPU."""

from __future__ import annotations

from ctypes import (
    CFUNCTYPE,
    POINTER,
    Structure,
    c_char_p,
    c_int,
    c_int32,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
)

MAX_RANK = 16
ABSENT = -1
DYNAMIC = -1

OK = 0
BAD_ARGUMENT = 1
BAD_SHAPE = 2
BAD_DATA = 3
WORKSPACE_TOO_SMALL = 4
DEVICE_ERROR = 6

DEVICE_POINTERS = 2

DATA_DEPENDENT = 1
SEQUENCE = 2
OPTIONAL = 4
SHAPES = 8


def text(chars: bytes) -> str:
    """A model's text need not be UTF-8."""
    return chars.decode(errors="surrogateescape")


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("bytes", c_size_t),
        ("rank", c_int32),
        ("shape", c_int64 * MAX_RANK),
    )


class HandleOptions(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("weights", c_void_p),
        ("sibling", c_void_p),
        ("flags", c_uint32),
    )


class Context(Structure):
    _fields_ = (
        ("size", c_size_t),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
        ("weights", c_void_p),
        ("parallel_for", c_void_p),
        ("pool", c_void_p),
        ("threads", c_int32),
        ("seed", c_uint64),
        ("state_room", c_int64),
        ("handle", c_void_p),
        ("stream", c_void_p),
    )


class Result(Structure):
    _fields_ = (("size", c_size_t), ("workspace_bytes", c_size_t), ("message", c_char_p))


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
        ("invoke", CFUNCTYPE(c_int, POINTER(Context), c_void_p, c_void_p, POINTER(Result))),
        ("output_shapes", CFUNCTYPE(c_int, POINTER(c_int64), POINTER(Tensor))),
        ("workspace_bytes", CFUNCTYPE(c_size_t, POINTER(c_int64), c_int)),
        ("state_count", c_int32),
        ("states", POINTER(Feedback)),
        ("growing_axes", POINTER(c_int32)),
        ("create", CFUNCTYPE(c_int, POINTER(HandleOptions), POINTER(c_void_p), POINTER(Result))),
        ("destroy", CFUNCTYPE(None, c_void_p)),
        ("finish", CFUNCTYPE(c_int, POINTER(Context), POINTER(Result))),
    )

    @property
    def is_for_gpu(self) -> bool:
        return bool(self.size > Model.finish.offset and self.create)
