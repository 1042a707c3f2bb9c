"""`hardtack link`: programs that it makes run in Solana's VM, and what cannot run is refused."""

import random
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hardtack.solana.vm import send
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.message import Message
from solders.transaction import Transaction
from ziglang import __file__ as ziglang_file

ZIG = Path(ziglang_file).parent / "zig"

MAIN = """
#include <stdint.h>
#include "parts.h"
void sol_log_(const char* text, uint64_t size);
void sol_set_return_data(const void* data, uint64_t size);

/* Each call's frame is nearly full, and must survive the calls that it makes. */
__attribute__((noinline)) static uint64_t nested(uint64_t depth) {
  volatile uint8_t frame[4000];
  frame[0] = frame[3999] = depth;
  const uint64_t inner = depth > 0 ? nested(depth - 1) : 0;
  return inner * 10 + frame[0] * (frame[0] == frame[3999]);
}

__attribute__((noinline)) static uint64_t twice(uint64_t x) { return 2 * x; }
static uint64_t (*const functions[])(uint64_t) = {third, twice};

__attribute__((weak)) uint64_t overridden(void) { return 1; }

uint64_t entrypoint(uint8_t* input, const uint8_t* data) {
  uint64_t results[6];
  results[0] = nested(data[0]);
  results[1] = functions[data[1]](21);
  results[2] = functions[1 - data[1]](21);
  results[3] = squares[data[0]];
  results[4] = overridden();
  results[5] = ANSWER;
  sol_log_(words[data[1]], 3);
  sol_set_return_data(results, sizeof results);
  return 0;
}
"""
HEADER = """
extern const char* const words[];
extern const uint16_t squares[];
uint64_t third(uint64_t x);
"""
PARTS = """
#include <stdint.h>
const char* const words[] = {"one", "two"};
const uint16_t squares[] = {0, 1, 4, 9, 16};
__attribute__((noinline)) static uint64_t divided(uint64_t x, uint64_t by) { return x / by; }
uint64_t third(uint64_t x) { return divided(x, 3) + divided(0, x); }
uint64_t overridden(void) { return 0x123456789; }
"""
UNUSED = """
int counter;
const char large[100000] = {1};
int missing(void);
int unused(int i) { return large[i] + counter++ + missing(); }
"""
ENTRY = "unsigned long entrypoint(unsigned long* p)"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def compile_object(hardtack_environment):
    """As another build would: with no section for each function, and with debugging data."""

    def compile_object(name, source, *flags):
        Path(f"{name}.c").write_text(source)
        command = [ZIG, "cc", "-target", "bpfel-freestanding", "-mcpu=v2", "-O2", "-g", "-fPIC"]
        command += ["-fno-function-sections", "-fno-data-sections", *flags]
        subprocess.run(
            [*command, "-c", f"{name}.c", "-o", f"{name}.o"], env=hardtack_environment, check=True
        )
        return Path(f"{name}.o")

    return compile_object


def call(program, data):
    vm, payer, address = LiteSVM(), Keypair(), Keypair().pubkey()
    vm.airdrop(payer.pubkey(), 10**9)
    vm.add_program(address, Path(program).read_bytes())
    message = Message([Instruction(address, data, [])], payer.pubkey())
    return send(vm, Transaction([payer], message, vm.latest_blockhash()))


def test_sources_and_objects_run_in_the_vm(hardtack, compile_object):
    Path("headers").mkdir()
    Path("headers/parts.h").write_text(HEADER)
    Path("main.c").write_text(MAIN)
    Path("unused.c").write_text(UNUSED)
    files = ["main.c", compile_object("parts", PARTS), "unused.c"]
    hardtack("link", *files, "-I", "headers", "-D", "ANSWER=42", "-o", "program.so")

    result = call("program.so", bytes([3, 1]))
    assert struct.unpack("<6Q", result.return_data().data) == (123, 42, 7, 9, 0x123456789, 42)
    assert "Program log: two" in result.logs()
    assert np.fmod(np.longdouble(7.5), 2) == 1.5, "the VM has spoilt this thread's x87 registers"
    assert Path("program.so").stat().st_size < 2000


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("int other(void) { return 0; }", "no file defines the function 'entrypoint'"),
        (
            f"int puts(const char*); extern long n; {ENTRY} {{ return puts(0) + n; }}",
            "'n', used by 'entrypoint' in bad.o\n  'puts', used by 'entrypoint' in bad.o",
        ),
        (f"long count; {ENTRY} {{ return ++count; }}", "'count' in bad.o, which is writable"),
        (f"{ENTRY} {{ return __sync_fetch_and_add(p, 1), 0; }}", "opcode 0xdb"),
        (f"{ENTRY} {{ volatile char big[5000]; return big[*p]; }}", "stack limit"),
        (f"{ENTRY} {{ return (long)p[0] / (long)p[1]; }}", "signed division"),
        (f"{ENTRY} {{ return 0 }}", "bad.c:1:"),
    ],
)
def test_c_that_cannot_run_is_refused(hardtack, source, said):
    Path("bad.c").write_text(source)
    assert said in hardtack("link", "bad.c", "-o", "bad.so", status=2).stderr
    assert not Path("bad.so").exists()


@pytest.mark.parametrize(
    ("body", "flags", "said"),
    [
        ("return *(int*)p * 3 > 5;", ["-mcpu=v3"], "would compute wrongly"),
        ('__asm__ volatile(".quad 0x10000008d"); return 0;', [], "an older encoding"),
        (
            "volatile char big[5000]; return big[*p];",
            ["-mllvm", "-bpf-stack-size=8192"],
            "'entrypoint' in bad.o has a frame of at least 5000 bytes",
        ),
    ],
)
def test_objects_that_would_go_wrong_are_refused(hardtack, compile_object, body, flags, said):
    bad = compile_object("bad", f"{ENTRY} {{ {body} }}", *flags)
    assert said in hardtack("link", bad, "-o", "bad.so", status=2).stderr


def test_bad_usage(hardtack, hardtack_path, compile_object):
    good = compile_object("good", f"{ENTRY} {{ return 0; }}")
    for arguments, said in [
        ([good], "-o program.so"),
        ([good, good, "-o", "p.so"], "'entrypoint' is defined both in good.o and in good.o"),
        ([hardtack_path, "-o", "p.so"], "is not an object file for bpfel"),
        (["absent.c", "-o", "p.so"], "absent.c"),
        (["good.c", "--cc", "gcc", "-o", "p.so"], "gcc is not Clang 17 or later"),
    ]:
        assert said in hardtack("link", *arguments, status=2).stderr


@pytest.mark.slow
def test_a_damaged_object_is_refused_or_gives_a_program_that_loads(hardtack, compile_object):
    source = f"{PARTS} {ENTRY} {{ return words[p[0]][0] + squares[p[1]] + third(p[2]); }}"
    whole = compile_object("whole", source, "-g0").read_bytes()
    chance = random.Random(0)
    statuses, programs = set(), set()
    for trial in range(120):
        damaged = bytearray(whole[: chance.randrange(len(whole))] if trial < 10 else whole)
        for position in chance.sample(range(len(damaged)), min(2, len(damaged))):
            damaged[position] = chance.choice([0, 1, 0x80, 0xFF, chance.randrange(256)])
        Path("damaged.o").write_bytes(damaged)
        status = hardtack("link", "damaged.o", "-o", "p.so", status=None).returncode
        statuses.add(status)
        if status == 0:
            programs.add(Path("p.so").read_bytes())
    assert statuses == {0, 2}
    vm = LiteSVM()
    for program in programs:
        vm.add_program(Keypair().pubkey(), program)
