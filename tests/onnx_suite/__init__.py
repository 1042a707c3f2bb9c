"""The onnx package's own backend tests, compiled and run through the command.

`./dev suite` runs them and rewrites docs/onnx-suite.md, and tests/test_onnx_suite.py checks it.
"""
