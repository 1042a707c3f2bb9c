from .._runtime.ort import IOBinding, OrtValue
from .._runtime.ort.session import Session
from .._session import InferenceSession

__all__ = ["IOBinding", "InferenceSession", "OrtValue", "Session"]
