"""Runs an application of ONNX Runtime on some files, and prints its findings as JSON.

    python use_application.py RUNTIME APPLICATION FILE...

RUNTIME is the module that the application gets when it imports onnxruntime.
"""

import importlib
import json
import platform
import sys
from pathlib import Path


def magika(files):
    from magika import Magika

    results = Magika().identify_paths(files)
    return [{"words": [r.dl.label, r.output.label], "scores": [r.score]} for r in results]


def rapidocr(files):
    from rapidocr import RapidOCR

    results = map(RapidOCR(), files)
    return [{"words": r.txts, "scores": r.scores, "boxes": r.boxes.tolist()} for r in results]


def main(runtime_name, application, *files):
    sys.modules["onnxruntime"] = importlib.import_module(runtime_name)
    findings = {"magika": magika, "rapidocr": rapidocr}[application](list(map(Path, files)))
    report = {
        "findings": findings,
        "machine": platform.machine(),
        "has_real_runtime": "onnxruntime_pybind11_state" in Path("/proc/self/maps").read_text(),
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
