"""Executables, libraries and sources for each Linux architecture, as its own tools see them."""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import tiny_models

pytestmark = pytest.mark.slow

CALLER = Path(__file__).parent / "runtime" / "two_models.c"
A = np.array([-7000000000001, 12345678901, 1000])
B = np.array([3000000007, -1234567, 7])
X = np.arange(4 * 30000, dtype=np.float32).reshape(-1, 4) % 7 - 3


class Platform(NamedTuple):
    target: str
    triple: str
    qemu: str

    @property
    def gcc(self):
        return f"{self.triple}-gcc"

    def run(self, *command):
        return output(self.qemu, "-L", f"/usr/{self.triple}", *command)


X86_64 = Platform("alpine", "x86_64-linux-gnu", "qemu-x86_64")
AARCH64 = Platform("pi5", "aarch64-linux-gnu", "qemu-aarch64")
ARMV7 = Platform("linux-armv7", "arm-linux-gnueabihf", "qemu-arm")
ARMV6 = Platform("pi-zero", "arm-linux-gnueabihf", "qemu-arm")
RISCV64 = Platform("linux-riscv64", "riscv64-linux-gnu", "qemu-riscv64")


def on(*platforms):
    return pytest.mark.parametrize("platform", platforms, ids=lambda platform: platform.target)


def output(*command, **options):
    """What a command prints. It must succeed, and without a warning."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def symbols(file, table="--syms"):
    """The names that a file needs from others, and those that it offers them."""
    rows = [line.split() for line in output("readelf", "--wide", table, file).splitlines()]
    rows = [row for row in rows if len(row) == 8 and row[4] in ("GLOBAL", "WEAK")]
    allowed = {("WEAK", "getauxval"), ("GLOBAL", "_GLOBAL_OFFSET_TABLE_")}
    needed = {row[7] for row in rows if row[6] == "UND" and (row[4], row[7]) not in allowed}
    return needed, {row[7] for row in rows if row[6] != "UND"}


def assert_calls_both(platform, program):
    quotient = np.trunc(A / B)
    expected = quotient + np.trunc(quotient / B.astype(np.int32)) + quotient.astype(np.float16)
    printed = np.loadtxt(platform.run(program).splitlines())
    np.testing.assert_array_equal(printed, [expected, expected])


def assert_is_the_layer(*command):
    np.save("x.npy", X)
    output(*command, "-i", "x.npy", "-o", "y.npy", "--threads", "3")
    np.testing.assert_array_equal(np.load("y.npy"), tiny_models.layer_of(X))


@pytest.fixture(autouse=True)
def _in_folder_with_models(tmp_path, monkeypatch):
    """For most of what divide.onnx does, one processor or another calls a helper routine."""
    monkeypatch.chdir(tmp_path)
    tiny_models.layer(tmp_path)
    text = """(int64[3] a, int64[3] b) => (float[3] y) {
        quotient = Div(a, b)
        real = Cast<to = 1>(quotient)
        short = Cast<to = 6>(quotient)
        divisor = Cast<to = 6>(b)
        again = Div(short, divisor)
        second = Cast<to = 1>(again)
        half = Cast<to = 10>(real)
        third = Cast<to = 1>(half)
        y = Sum(real, second, third)
    }"""
    tiny_models.save("divide.onnx", text)


def check_libraries(hardtack, platform, *options):
    folder = Path("dist", platform.target).resolve()
    models = ["one=divide.onnx", "two=divide.onnx"]
    hardtack("build", *models, "-t", platform.target, "--emit=static,shared", *options)
    static, shared = folder / "libone_two.a", folder / "libone_two.so"

    assert "NEEDED" not in output("readelf", "--dynamic", shared)
    for needed, offered in (symbols(static), symbols(shared, "--dyn-syms")):
        assert needed == set()
        assert {name.split("_")[0] for name in offered} == {"one", "two"}

    compile_caller = [platform.gcc, "-Wall", "-I", folder, CALLER, "-o", "caller"]
    for link in (
        [static, "-fPIE", "-pie"],
        [static, "-fno-pie", "-no-pie"],
        [shared, f"-Wl,-rpath,{folder}"],
    ):
        output(*compile_caller, *link)
        assert_calls_both(platform, "./caller")
    return folder


@on(X86_64, AARCH64, ARMV7, ARMV6, RISCV64)
def test_libraries_need_nothing_and_link_with_gcc(hardtack, platform):
    folder = check_libraries(hardtack, platform)
    if platform == X86_64:
        shared = [folder / "libone_two.so", f"-Wl,-rpath,{folder}"]
        output("musl-gcc", "-I", folder, CALLER, *shared, "-o", "caller")
        assert_calls_both(platform, "./caller")


@on(AARCH64, ARMV7)
def test_a_cross_gcc_makes_every_package(hardtack, platform):
    check_libraries(hardtack, platform, "--cc", platform.gcc)
    hardtack("build", "layer.onnx", "-t", platform.target, "--cc", platform.gcc)
    assert_is_the_layer(platform.qemu, f"dist/{platform.target}/layer")


@on(ARMV7)
def test_the_sources_build_with_the_platform_s_gcc(hardtack, platform):
    hardtack("build", "layer.onnx", "-t", platform.target, "--emit=source")
    folder = Path("dist", platform.target)
    compiler = f"{platform.gcc} -static -Wall -Wextra"
    output(folder / "hardtack/build-layer.sh", env=os.environ | {"CC": compiler})
    assert_is_the_layer(platform.qemu, folder / "layer")


@pytest.mark.parametrize(
    ("target", "cc", "cause"),
    [
        ("pi4", "gcc", "compiles for x86-64, but pi4 is 64-bit Arm"),
        ("host", AARCH64.gcc, "compiles for 64-bit Arm, but host is x86-64"),
        ("pi2", f"{ARMV7.gcc} -mfloat-abi=soft", "hard-float"),
        ("pi2", "clang --target=thumbv7em-none-eabihf", "compiles for Cortex-M"),
        ("pi-zero", ARMV7.gcc, "does not compile for ARMv6"),
    ],
)
def test_a_compiler_for_another_machine_is_refused(hardtack, target, cc, cause):
    assert cause in hardtack("build", "layer.onnx", "-t", target, "--cc", cc, status=2).stderr
    assert not Path("dist").exists()


@pytest.mark.parametrize(
    ("target", "qemu", "enough", "too_old"),
    [
        ("pi3-32", "qemu-arm", "cortex-a7", ["arm1176", "cortex-a9"]),
        ("linux-armv7", "qemu-arm", "cortex-a9,neon=off", ["arm1176"]),
        ("pi-zero", "qemu-arm", "arm1176", []),
        ("pi5", "qemu-aarch64", "cortex-a76", ["cortex-a53", "cortex-a72"]),
        ("host", "qemu-x86_64", "max", ["qemu64", "Nehalem"]),
    ],
)
def test_an_executable_runs_or_says_why_not(hardtack, target, qemu, enough, too_old):
    hardtack("build", "layer.onnx", "-t", target, env={"HARDTACK_ISA": "avx2"})
    program = f"dist/{target}/layer"
    assert target == "host" or "INTERP" not in output("readelf", "--segments", program)
    assert_is_the_layer(qemu, "-cpu", enough, program)
    for cpu in too_old:
        command = [qemu, "-cpu", cpu, program, "-i", "x.npy", "-o", "y.npy"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 3
        assert "this CPU is too old" in done.stderr


def test_an_executable_is_the_same_bytes_from_any_folder(hardtack):
    Path("other folder").mkdir()
    hardtack("build", "layer.onnx", "-t", "pi-zero")
    hardtack(
        "build",
        "../layer.onnx",
        "-t",
        "pi-zero",
        cwd="other folder",
        env={"HARDTACK_CACHE": "cache"},
    )
    program = Path("dist/pi-zero/layer")
    assert program.read_bytes() == ("other folder" / program).read_bytes()


def test_a_file_beyond_32_bits_is_not_mistaken_for_its_start(hardtack):
    hardtack("build", "layer.onnx", "-t", "pi-zero")
    np.save("x.npy", X)
    os.truncate("x.npy", 2**32 + os.path.getsize("x.npy"))
    command = ["qemu-arm", "dist/pi-zero/layer", "-i", "x.npy", "-o", "y.npy"]
    done = subprocess.run(command, capture_output=True, text=True)
    os.remove("x.npy")
    assert done.returncode == 3
    assert "does not fit in memory" in done.stderr
