"""Hunts wrong answers with seeded random graphs. See docs/fuzzing.md."""

import os

# Set before ONNX Runtime is imported, so that it reports to no one.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
