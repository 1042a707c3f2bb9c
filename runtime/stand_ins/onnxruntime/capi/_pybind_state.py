from .._runtime.ort import *  # noqa: F403
from .._runtime.ort.errors import *  # noqa: F403
