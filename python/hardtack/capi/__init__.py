"""The path by which applications import ONNX Runtime's exceptions."""

from . import onnxruntime_pybind11_state as onnxruntime_pybind11_state
