"""Not ONNX Runtime: its interface, for the models that hardtack compiled into this package."""

from . import capi as capi
from ._runtime.ort import *  # noqa: F403
from ._session import InferenceSession as InferenceSession
from ._session import get_build_info as get_build_info
from ._session import get_version_string as get_version_string

# Without the local label, since applications split it at the dots and compare the numbers.
__version__ = get_version_string()
