"""Compiles ort_program.c against the very library that is timed from Python."""

import asyncio
import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from onnx.helper import np_dtype_to_tensor_dtype

from bench.builds import FOLDER
from bench.case import Case
from zoo.command import run
from zoo.models import CACHE
from zoo.oracle import check

PROGRAM = FOLDER / "ort_program"

# The wheel has the library but no header. The C API only grows, so an earlier header serves.
HEADER_PACKAGE = "onnxruntime-cpp-1.24.2-hc421db2_0_cpu"
HEADER_PACKAGE_SHA256 = "b7bfb985994f2fd5efec3e513e07f4ee54b5b452db93f9e3c377fbffc4a1561c"


def header_folder() -> Path:
    folder = CACHE / HEADER_PACKAGE
    if not folder.exists():
        from rattler import Channel, Client
        from rattler.package_streaming import download_and_extract

        url = f"{Channel('conda-forge').base_url}linux-64/{HEADER_PACKAGE}.conda"
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as download:
            package = Path(download) / "package"
            checksum = bytes.fromhex(HEADER_PACKAGE_SHA256)
            asyncio.run(download_and_extract(Client(), url, package, checksum))
            shutil.move(package / "include/onnxruntime/core/session", folder)
    return folder


@functools.cache
def compile_program() -> None:
    wheel = Path(onnxruntime.__file__).parent
    library = FOLDER / "libonnxruntime.so.1"
    FOLDER.mkdir(parents=True, exist_ok=True)
    library.unlink(missing_ok=True)
    library.symlink_to(wheel / "capi" / f"libonnxruntime.so.{onnxruntime.__version__}")
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", f"-Wl,-rpath,{FOLDER}"]
    source = Path(__file__).with_suffix(".c")
    run("cc", *flags, "-isystem", header_folder(), source, library, "-o", PROGRAM)


class OrtProgram:
    """The program on one case, of which it gives the first output. Its files go in `folder`."""

    def __init__(self, case: Case, folder: Path) -> None:
        self._file = case.file
        self._output, self._expected = next(iter(case.expected().items()))
        self._inputs: list[str | Path] = []
        for index, (name, array) in enumerate(case.inputs.items()):
            file = folder / f"input{index}.raw"
            array.tofile(file)
            shape = "x".join(map(str, array.shape))
            self._inputs += [name, str(np_dtype_to_tensor_dtype(array.dtype)), shape, file]

    def command(self, seconds: float = 0) -> list[str | Path]:
        return [PROGRAM, self._file, self._output, str(seconds), *self._inputs]

    def fastest_run(self, seconds: float) -> float:
        """The answer is checked."""
        line, _, elements = subprocess.check_output(self.command(seconds)).partition(b"\n")
        actual = np.frombuffer(elements, self._expected.dtype)
        check("ort_program", {self._output: actual}, {self._output: self._expected.ravel()})
        return float(line)
