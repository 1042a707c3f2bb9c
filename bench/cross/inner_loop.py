"""Finds the hottest loop of a 64-bit Arm program, and has llvm-mca estimate its speed."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from bench.cross.emulator import Block
from zoo.command import Failure, run

LLVM_VERSION = 19
INSTRUCTION_BYTES = 4
TURNS = 200

MULTIPLY = re.compile(r"(fmla|smlal2?|[su]dot)\s")
BRANCH = re.compile(r"^((?:b|b\.\w+|cbn?z|tbn?z)\s.*?)0x([0-9a-f]+)$")


@dataclass(frozen=True)
class Estimate:
    instructions: int
    multiplies: int
    cycles: float
    peak: float  # Multiplies a cycle, when the model is given nothing else to do.

    @property
    def share_of_peak(self) -> float:
        return self.multiplies / self.cycles / self.peak


def disassemble(program: Path) -> dict[int, str]:
    listing = run(f"llvm-objdump-{LLVM_VERSION}", "--disassemble", "--no-show-raw-insn", program)
    lines = re.findall(r"^ *([0-9a-f]+): +\t(.*?)\s*(?:<.*|//.*)?$", listing, re.MULTILINE)
    return {int(address, 16): text for address, text in lines}


def hottest_loop(code: dict[int, str], blocks: list[Block]) -> list[str]:
    """The shortest loop around the multiply that ran most, less what in it never ran."""
    runs = Counter[int]()
    work = Counter[int]()
    for block in blocks:
        end = block.address + block.length * INSTRUCTION_BYTES
        for address in range(block.address, end, INSTRUCTION_BYTES):
            runs[address] += block.runs
            if MULTIPLY.match(code.get(address, "")):
                work[block.address] += block.runs
    if not work:
        raise Failure("the program multiplied no vectors")
    hottest = work.most_common(1)[0][0]
    loops = [
        range(int(branch[2], 16), address + INSTRUCTION_BYTES, INSTRUCTION_BYTES)
        for address in runs
        if (branch := BRANCH.match(code.get(address, "")))
    ]
    # A turn that is entered from above makes a block that starts before the loop.
    while not MULTIPLY.match(code[hottest]):
        hottest += INSTRUCTION_BYTES
    loop = min((loop for loop in loops if hottest in loop), key=len, default=None)
    if loop is None:
        raise Failure("the program's multiplications are in no loop")
    return [BRANCH.sub(r"\1.", code[address]) for address in loop if runs[address]]


def cycles_per_turn(loop: list[str], model: str, file: Path) -> float:
    file.write_text("\n".join(loop) + "\n")
    options = ["-mtriple=aarch64", f"-mcpu={model}", f"-iterations={TURNS}"]
    report = run(f"llvm-mca-{LLVM_VERSION}", *options, file)
    return int(re.findall(r"Total Cycles: +(\d+)", report)[0]) / TURNS


def estimate(program: Path, blocks: list[Block], model: str) -> Estimate:
    """Leaves the loop beside the program, as loop.s."""
    loop = hottest_loop(disassemble(program), blocks)
    multiplies = [line for line in loop if MULTIPLY.match(line)]
    # The same instruction on 24 sums, so that none waits for another.
    pattern = re.sub(r"v\d+", "v0", multiplies[0])
    alone = [pattern.replace("v0", f"v{register}", 1) for register in range(1, 25)]
    return Estimate(
        instructions=len(loop),
        multiplies=len(multiplies),
        cycles=cycles_per_turn(loop, model, program.with_name("loop.s")),
        peak=len(alone) / cycles_per_turn(alone, model, program.with_name("peak.s")),
    )
