"""Writes a model with a custom operator, and that operator's body, into the current folder.

hardtack verify corner_net.onnx --op mmcv::MMCVCornerPool=corner_pool.onnx
"""

from pathlib import Path

import onnx
import onnx.parser

for source in Path(__file__).parent.glob("*.onnxtxt"):
    onnx.save(onnx.parser.parse_model(source.read_text()), f"{source.stem}.onnx")
