"""Plugins, compiled against NVIDIA's headers and driven by tests/tensorrt/host.cc.

The headers are in 8.6/include and 10.3/include, under $HARDTACK_TENSORRT_HEADERS or build/tensorrt.
"""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pytest

from plugin_models import BOUNDS, decoder, integers, plugin_nodes, random, values_of
from tiny_models import save

pytestmark = pytest.mark.slow

TESTS = Path(__file__).resolve().parent
HEADERS = Path(os.environ.get("HARDTACK_TENSORRT_HEADERS", TESTS.parent / "build" / "tensorrt"))
STAND_IN = TESTS / "cuda" / "nvcc"
DATA_TYPES = {"float32": 0, "float16": 1, "int32": 3, "int64": 8}


@dataclass
class TensorRT:
    root: Path
    has_int64: bool

    def held(self, array):
        """As TensorRT holds a tensor."""
        if array.dtype == np.int64 and not self.has_int64:
            return array.clip(-(2**31), 2**31 - 1).astype(np.int32)
        return array

    def drive(self, library, node, runs):
        """Gives each run's outputs, or None if it was refused, and the plugin's messages."""
        runs = [[self.held(array) for array in run] for run in runs]
        job = [len(runs[0]), *(DATA_TYPES[array.dtype.name] for array in runs[0])]
        for number, run in enumerate(runs):
            for position, array in enumerate(run):
                array.tofile(library.parent / f"run{number}_{position}")
                job += [array.ndim, *array.shape, f"run{number}_{position}"]
        command = [self.root / "host", library, node.op_type, node.attribute[0].s]
        text = " ".join(map(str, job))
        done = subprocess.run(
            command, input=text, cwd=library.parent, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr

        dtypes = {number: dtype for dtype, number in DATA_TYPES.items()}
        lines, results = done.stdout.splitlines(), []
        for number in range(len(runs)):
            if lines[0] == "refused":
                results.append(None)
                lines.pop(0)
                continue
            results.append([])
            for position in range(len(node.output)):
                dtype, *shape = map(int, lines.pop(0).split())
                file = library.parent / f"run{number}_0.{position}"
                results[-1].append(np.fromfile(file, dtypes[dtype]).reshape(shape))
        return results, done.stderr

    def check(self, path, built, feeds):
        """Each plugin gets what reaches it in the original model, and must give what leaves it."""
        original = onnx.load(path)
        for node in plugin_nodes(onnx.load(built / f"{path.stem}_plugin.onnx")):
            runs = [values_of(original, node.input, feed) for feed in feeds]
            results, messages = self.drive(built / f"lib{path.stem}_plugin.so", node, runs)
            assert "warning" not in messages
            for feed, outputs in zip(feeds, results, strict=True):
                assert outputs is not None, messages
                for got, wanted in zip(
                    outputs, values_of(original, node.output, feed), strict=True
                ):
                    np.testing.assert_allclose(
                        got, self.held(wanted), atol=1e-4, rtol=0, strict=True
                    )


@pytest.fixture(scope="module", params=["8.6", "10.3"])
def tensorrt(request, tmp_path_factory):
    headers = HEADERS / request.param / "include"
    if not (headers / "NvInferRuntime.h").is_file():
        pytest.skip(f"TensorRT's headers are not in {headers}")
    root = tmp_path_factory.mktemp("tensorrt")
    (root / "include").symlink_to(headers)
    (root / "lib").mkdir()
    registry = root / "lib" / "libnvinfer.so"
    sources = TESTS / "tensorrt"
    command = ["cc", "-shared", "-fPIC", "-Wl,-soname=libnvinfer.so", sources / "registry.c"]
    subprocess.run([*command, "-o", registry], check=True)
    command = [STAND_IN, f"-I{headers}", sources / "host.cc", registry, "-o", root / "host"]
    subprocess.run([*command, "-Xlinker", f"-rpath={registry.parent}"], check=True)
    return TensorRT(root, has_int64=request.param != "8.6")


def test_pieces_built_by_the_makefile(hardtack, tensorrt, tmp_path):
    path, built = decoder(tmp_path), tmp_path / "jetson-orin"
    flags = ["-t", "jetson-orin", "--emit", "tensorrt", "--plugin", "Resize", *BOUNDS]
    hardtack("build", path, *flags, "-o", tmp_path)
    make = ["make", "-C", built / "decoder_plugin", f"NVCC={STAND_IN}"]
    subprocess.run([*make, f"TENSORRT_ROOT={tensorrt.root}"], check=True)
    shapes = [(1, 2, 2, 2), (2, 2, 10, 7), (1, 2, 40, 3), (3, 2, 13, 20)]
    tensorrt.check(path, built, [{"x": random(*shape)} for shape in shapes])

    first = plugin_nodes(onnx.load(built / "decoder_plugin.onnx"))[0]
    runs = [[random(n, 2, 3, 3), random(n, 2, h, 5)] for n, h in [(1, 41), (1, 6), (0, 6)]]
    results, messages = tensorrt.drive(built / "libdecoder_plugin.so", first, runs)
    assert [result and result[0].shape for result in results] == [None, (1, 2, 6, 5), (0, 2, 6, 5)]
    assert "axis 2 of input 1 was compiled for 2:40, but the profile allows 6:41" in messages
    assert "outside the bounds" in messages
    assert "another build" in messages
    assert "another release" in messages


def test_a_whole_model_with_weights_integers_and_a_loop(hardtack, tensorrt, tmp_path):
    text = """(int64[s, n] ids, float16[m, 1] gain)
        => (float[s, 1, n, 2] states, int64[s, n] large, float16[?, ?] spread, float[?] rest) {
        embedded = Gather(table, ids)
        states = RNN <hidden_size = 2> (embedded, weights, recurrence)
        large = Mul(ids, billion)
        shape = Shape(ids)
        spread = Expand(gain, shape)
        count = Size(embedded)
        rows = Shape <end = 1> (gain)
        left = Mod(count, seven)
        end = Div(left, rows)
        flat = Reshape(embedded, minus_one)
        rest = Slice(flat, zero, end)
    }"""
    path = save(
        tmp_path / "whole.onnx",
        text,
        table=random(9, 3),
        weights=random(1, 2, 3),
        recurrence=random(1, 2, 2),
        billion=integers(10**9),
        seven=integers(7),
        minus_one=integers(-1),
        zero=integers(0),
    )
    flags = ["--dim", "s=1:6", "--dim", "n=1:300", "--dim", "m=0:6", "--cc", STAND_IN]
    flags += ["-t", "cuda", "--emit", "tensorrt", "--tensorrt", tensorrt.root]
    hardtack("build", path, *flags, "-o", tmp_path)
    feeds = [
        {"ids": np.arange(s * n).reshape(s, n) % 18 - 9, "gain": random(m, 1).astype(np.float16)}
        for s, n, m in [(1, 2, 3), (3, 100, 1), (2, 3, 2)]
    ]
    tensorrt.check(path, tmp_path / "cuda", feeds)

    library = tmp_path / "cuda" / "libwhole_plugin.so"
    assert subprocess.check_output(["nm", "-D", "--defined-only", library]) == b""
    assert b"libnvinfer.so" in subprocess.check_output(["readelf", "-d", library])
