"""Compiles ort_program.c against the very library that is timed from Python."""

import asyncio
import shutil
import tempfile
from pathlib import Path

import onnxruntime
from onnx.helper import np_dtype_to_tensor_dtype

from bench.case import Case
from zoo.command import run
from zoo.models import CACHE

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


def compile_program(folder: Path) -> Path:
    wheel = Path(onnxruntime.__file__).parent
    library = folder / "libonnxruntime.so.1"
    library.symlink_to(wheel / "capi" / f"libonnxruntime.so.{onnxruntime.__version__}")
    program = folder / "ort_program"
    flags = ["-O2", "-Wall", "-Wextra", "-Werror", f"-Wl,-rpath,{folder}"]
    source = Path(__file__).with_suffix(".c")
    run("cc", *flags, "-isystem", header_folder(), source, library, "-o", program)
    return program


def arguments(case: Case, output: str, folder: Path) -> list[str | Path]:
    """Writes the case's inputs into `folder`, and returns the program's arguments."""
    words: list[str | Path] = [case.file, output]
    for index, (name, array) in enumerate(case.inputs.items()):
        file = folder / f"input{index}.raw"
        array.tofile(file)
        shape = "x".join(map(str, array.shape))
        words += [name, str(np_dtype_to_tensor_dtype(array.dtype)), shape, file]
    return words
