"""Runs a built program under qemu, and counts the instructions that it executes."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from zoo.command import run
from zoo.inputs import Tensors, save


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
    program: Path, board: Board, plugin: Path, inputs: Tensors
) -> tuple[Tensors, list[Block]]:
    """Gives the blocks of one run of the model: what running it twice adds to running it once."""
    files = save(inputs, program.with_name("inputs.npz")), program.with_name("outputs.npz")
    log = program.with_name("blocks.txt")
    qemu: list[str | Path] = [board.qemu, "-cpu", board.cpu, "-plugin", plugin, "-d", "plugin"]
    added = Counter[tuple[int, int]]()
    for repeat, sign in (("1", -1), ("2", 1)):
        run(*qemu, "-D", log, program, "-i", files[0], "-o", files[1], "--repeat", repeat)
        for line in log.read_text().splitlines():
            address, length, runs = map(int, line.split())
            added[address, length] += sign * runs
    return dict(np.load(files[1])), [Block(*place, runs) for place, runs in added.items() if runs]
