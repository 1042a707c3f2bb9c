"""The paths by which applications import ONNX Runtime's inner modules."""

from . import onnxruntime_inference_collection as onnxruntime_inference_collection
from . import onnxruntime_pybind11_state as onnxruntime_pybind11_state
