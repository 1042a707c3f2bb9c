"""ONNX Runtime's exceptions, which it keeps in onnxruntime.capi.onnxruntime_pybind11_state."""

from ..errors import HardtackError

__all__ = [
    "DeviceReset",
    "EPFail",
    "EngineError",
    "Fail",
    "InvalidArgument",
    "InvalidGraph",
    "InvalidProtobuf",
    "ModelLoadCanceled",
    "ModelLoaded",
    "ModelRequiresCompilation",
    "NoModel",
    "NoSuchFile",
    "NotFound",
    "NotImplemented",
    "RuntimeException",
]


class Fail(HardtackError):
    """Shapes do not agree inside the model, the run was terminated, or the machine failed."""


class InvalidArgument(HardtackError):
    """A name, type, shape or value is not one that the model takes."""


class NoSuchFile(HardtackError):
    """The model's file is not there."""


class NoModel(HardtackError):
    """The model was not compiled into this wheel."""


class InvalidProtobuf(HardtackError):
    """The file is not an ONNX model."""


class InvalidGraph(HardtackError):
    """The compiler refuses the model."""


class NotImplemented(HardtackError):
    """ONNX Runtime can do this, and a compiled model cannot."""


# The rest are never raised. Applications name them in their `except` clauses.


class DeviceReset(HardtackError): ...


class EPFail(HardtackError): ...


class EngineError(HardtackError): ...


class ModelLoadCanceled(HardtackError): ...


class ModelLoaded(HardtackError): ...


class ModelRequiresCompilation(HardtackError): ...


class NotFound(HardtackError): ...


class RuntimeException(HardtackError): ...
