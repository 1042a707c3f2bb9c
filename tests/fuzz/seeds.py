"""Small valid files from which libFuzzer starts. All are made here, of the tests' own models."""

import copy
import io
import json
import subprocess
import wave

import numpy as np
from PIL import Image

import paddle_files
import test_paddle_operators
from cases import all_cases
from cases.expressions import ModelWriter
from conftest import ROOT


def onnx(folder, hardtack):
    for case in all_cases().values():
        for output in case.outputs:
            yield ModelWriter([output], case.opset).model.SerializeToString()
        yield case.build()[0].SerializeToString()


def part_for(output, model):
    """What one output needs of a Paddle model."""
    part, needed = copy.copy(model), {output, *model.inputs}
    part.nodes = []
    for node in reversed(model.nodes):
        if node[-1] in needed:
            part.nodes.insert(0, node)
            for given in node[1].values():
                needed.update(given if isinstance(given, list) else [given])
    part.types = {name: kind for name, kind in model.types.items() if name in needed}
    part.parameters = {name: array for name, array in model.parameters.items() if name in needed}
    return part


def paddle(folder, hardtack):
    x = paddle_files.seeded(1, 4, 5, 7)
    for choice, form in enumerate(paddle_files.FORMATS):
        for group in test_paddle_operators.GROUPS:
            model = paddle_files.Model(form)
            model.input("x", [-1, 4, 5, 7])
            for output, _ in list(group(model, x)):
                graph = part_for(output, model).save(folder / "model", output)
                parameters = graph.with_suffix(".pdiparams").read_bytes()
                yield bytes([choice]) + graph.read_bytes() + b"<parameters>" + parameters


def numpy(folder, hardtack):
    table = np.arange(6).reshape(2, 3)
    arrays = [table.astype(dtype) for dtype in ("<f4", ">f8", "f2", "i8", ">i2", "u1", "?")]
    for array in [*arrays, np.asfortranarray(table), np.float32(1), np.zeros((0, 2))]:
        for save in (np.save, np.savez, np.savez_compressed):
            file = io.BytesIO()
            save(file, array)
            yield file.getvalue()
    file = io.BytesIO()
    np.savez_compressed(file, a=np.arange(300) % 7, b=table)
    yield file.getvalue()


def sound(channels, width):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((channels, width, 16000, 0, "NONE", ""))
        writer.writeframes(bytes(range(6 * channels * width)))
    return file.getvalue()


def turned_image(form):
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x112] = 6
    Image.new("L", (1, 1)).save(file, form, exif=exif)
    return file.getvalue()


def data_files(folder, hardtack):
    tables = ["1,2,3\n4,5,6\n", 'Title\r\n"a";b;c\r\n\r\n1,5;2;3e1\r\n', "# x\n1 2\tnan\n-inf 0 1"]
    arrays = [[[1, 2.5, 3], [4, 5, -6e-3]], {"x": [True, "NaN", "-Infinity"]}, 1]
    formats = [
        [table.encode(code) for table in tables for code in ("utf-8", "utf-8-sig", "utf-16")],
        [json.dumps(array).encode() for array in arrays],
        [sound(channels, width) for channels in (1, 2) for width in (1, 2, 3, 4)],
        [turned_image(form) for form in ("JPEG", "PNG")],
    ]
    for choice, files in enumerate(formats):
        for file in files:
            yield from (bytes([choice, 0, shape]) + file for shape in range(8))


def manifest(folder, hardtack):
    model = ROOT / "examples/dcgan/dcgan.onnx"
    for flags in (["--emit", "source"], ["-t", "solana", "--dim", "batch=1"]):
        subprocess.check_output([hardtack, "build", model, "-o", folder, *flags])
    for file in folder.glob("*/manifest.json"):
        whole = json.loads(file.read_text())
        for model in whole["models"]:
            del model["steps"][1:], model["files"][1:]
        for package in whole["packages"]:
            del package["files"][1:]
        yield json.dumps(whole).encode()
