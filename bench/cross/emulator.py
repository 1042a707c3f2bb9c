"""Runs a built program under qemu, and counts the instructions that it executes."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.command import run
from zoo.inputs import Tensors


@dataclass(frozen=True)
class Board:
    qemu: str
    cpu: str
    mca_model: str | None = None  # LLVM's model of the core's pipelines, if it has one.


BOARDS = {
    # LLVM 19 times "cortex-a76" as an A57, which has half its multipliers. The N1 is the A76's twin
    # for servers, and has a model of its own. The A72 is timed as an A57 too, and there that fits.
    "pi5": Board("qemu-aarch64", "cortex-a76", "neoverse-n1"),
    "pi4": Board("qemu-aarch64", "cortex-a72", "cortex-a72"),
    "pi3": Board("qemu-aarch64", "cortex-a53", "cortex-a53"),
    "pi3-32": Board("qemu-arm", "cortex-a7"),
    "pi-zero": Board("qemu-arm", "arm1176"),
    "linux-riscv64": Board("qemu-riscv64", "sifive-u54"),
}


@dataclass(frozen=True)
class Block:
    address: int
    length: int
    runs: int


def compile_plugin(folder: Path) -> Path:
    version = re.search(r"version (\d+)", run("qemu-aarch64", "--version"))
    api_version = 2 if version and int(version[1]) >= 9 else 1
    plugin = folder / "count_blocks.so"
    source = Path(__file__).with_name("count_blocks.c")
    run("cc", "-O2", "-shared", "-fPIC", f"-DAPI_VERSION={api_version}", source, "-o", plugin)
    return plugin


def emulate(
    program: Path, board: Board, plugin: Path, inputs: Tensors, outputs: list[str]
) -> tuple[Tensors, list[Block]]:
    """The count is of the whole process. Data passes as .npy, which has no checksum to compute."""
    files = []
    for index, (name, tensor) in enumerate(inputs.items()):
        file = program.with_name(f"input{index}.npy")
        np.save(file, tensor)
        files.append(f"{name}={file}")
    result = program.with_name("output.npy" if len(outputs) == 1 else "outputs.npz")
    log = program.with_name("blocks.txt")
    qemu: list[str | Path] = [board.qemu, "-cpu", board.cpu, "-plugin", plugin]
    run(*qemu, "-d", "plugin", "-D", log, program, "-i", *files, "-o", result)
    tensors = {outputs[0]: np.load(result)} if len(outputs) == 1 else dict(np.load(result))
    return tensors, [Block(*map(int, line.split())) for line in log.read_text().splitlines()]
