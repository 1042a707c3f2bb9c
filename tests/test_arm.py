"""The NEON kernels: who may run them, who can compile them, and how good their inner loops are."""

import subprocess

import pytest

from bench.cross.__main__ import measure
from bench.cross.emulator import compile_plugin
from bench.cross.layers import write_layer
from conftest import ROOT

pytestmark = pytest.mark.slow

ASK = """
#include "vector.h"
int main(void) { return ht_cpu_has_isa(); }
"""
NEWER_AND_OLDER = {
    "NEON_DOT": ("aarch64-linux-gnu-gcc", "qemu-aarch64", "cortex-a76", "cortex-a72"),
    "NEON32": ("arm-linux-gnueabihf-gcc", "qemu-arm", "cortex-a9", "cortex-a9,neon=off"),
}


@pytest.mark.parametrize("isa", NEWER_AND_OLDER)
@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_static_program_without_getauxval_knows_its_cpu(tmp_path, isa, level):
    compiler, qemu, newer, older = NEWER_AND_OLDER[isa]
    # glibc's start-up may bring in the real one, so the reference is bent to a missing name.
    flags = [level, "-static", "-Wl,--wrap=getauxval", f"-DHT_ISA_{isa}"]
    flags += ["-I", ROOT / "runtime", "-xc", "-"]
    subprocess.run([compiler, *flags, "-o", tmp_path / "ask"], input=ASK, text=True, check=True)
    for cpu, answer in [(newer, 1), (older, 0)]:
        done = subprocess.run([qemu, "-cpu", cpu, tmp_path / "ask"], check=False)
        assert done.returncode == answer, cpu


@pytest.mark.parametrize(
    "flags",
    ["-march=armv6 -mfpu=vfp -marm", "-mfpu=vfpv4", "-march=armv8-a -mfpu=fp-armv8", "-mfpu=neon"],
)
def test_neon_is_switched_on_whatever_gcc_starts_from(tmp_path, flags):
    source = ROOT / "tests" / "runtime" / "vector_math.c"
    options = ["-O2", *flags.split(), "-DHT_ISA_NEON32", "-I", ROOT / "runtime", "-c", source]
    subprocess.run(["arm-linux-gnueabihf-gcc", *options, "-o", tmp_path / "math.o"], check=True)


# One instruction does at best 4 multiply-accumulates, or 16 of bytes with the dot product.
@pytest.mark.parametrize(
    ("layer", "target", "most_instructions", "least_share"),
    [
        ("matmul", "pi5", 0.35, 0.85),
        ("direct", "pi3", 0.35, 0.65),
        ("int8", "pi5", 0.1, 0.85),
        ("pointwise", "pi3-32", 0.5, None),
    ],
)
def test_inner_loops_stay_tight(
    hardtack_environment, monkeypatch, tmp_path, layer, target, most_instructions, least_share
):
    for name, value in hardtack_environment.items():
        monkeypatch.setenv(name, value)
    result = measure(write_layer(layer, tmp_path), target, compile_plugin(tmp_path), tmp_path)
    assert most_instructions / 2 < result.instructions_per_mac < most_instructions
    if least_share:
        assert least_share <= result.inner_loop.share_of_peak <= 1.01
