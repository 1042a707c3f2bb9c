"""Cortex-M, as docs/microcontrollers.md describes it, and the limits of address spaces."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import tiny_models
from cases.case import onnx_runtime
from cases.matching import assert_matches

ROOT = Path(__file__).resolve().parent.parent
RANDOM = np.random.default_rng(0)

GCC = ["arm-none-eabi-gcc", "-mfloat-abi=hard", "-Os", "-Wall", "-Wextra", "-Werror"]
CPUS = {
    "cortex-m4": (["-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16"], "mps2-an386"),
    "cortex-m7": (["-mcpu=cortex-m7", "-mfpu=fpv5-sp-d16"], "mps2-an500"),
}


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


def mlp(activation):
    text = f"""(float[1, 1] x) => (float[1, 1] y) {{
        a = Gemm(x, w1, b1)
        b = {activation}(a)
        c = Gemm(b, w2, b2)
        d = {activation}(c)
        y = Gemm(d, w3, b3)
    }}"""
    weights = {"w1": normal(1, 16), "w2": normal(16, 16), "w3": normal(16, 1)}
    return tiny_models.save("net.onnx", text, **weights, b1=normal(16), b2=normal(16), b3=normal(1))


def cnn():
    """Convolutions of every kind, with sizes that fill no tile."""
    text = """(float[1, 3, 13, 11] x) => (float[1, 7] y) {
        a = Conv <pads = [1, 1, 1, 1]> (x, plain, bias)
        b = Relu(a)
        c = Conv <group = 10, pads = [1, 1, 1, 1], strides = [2, 2]> (b, depthwise)
        d = Conv(c, pointwise)
        e = Conv <group = 2, dilations = [2, 1], pads = [2, 0, 0, 1]> (d, grouped)
        f = GlobalAveragePool(e)
        g = Flatten(f)
        h = MatMul(g, dense)
        y = Softmax(h)
    }"""
    shapes = {
        "plain": (10, 3, 3, 3),
        "bias": (10,),
        "depthwise": (10, 1, 3, 3),
        "pointwise": (18, 10, 1, 1),
        "grouped": (14, 9, 3, 2),
        "dense": (14, 7),
    }
    return tiny_models.save("net.onnx", text, **{k: normal(*v) / 3 for k, v in shapes.items()})


def tool(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, ""), done.stderr
    return done.stdout


def sizes(path):
    """Bytes of code and constants, of initialised data, and of zeroed data."""
    return [
        int(word) for word in tool("arm-none-eabi-size", "-t", path).splitlines()[-1].split()[:3]
    ]


def run_in_firmware(target, model, x, expected):
    """Links firmware with GCC and no library, runs it, and gives the model's bytes of stack."""
    cpu, board = CPUS[target]
    tool(
        *GCC,
        *cpu,
        "-ffreestanding",
        "-nostdlib",
        f"-DINPUT_FLOATS={x.size}",
        f"-DOUTPUT_FLOATS={expected.size}",
        f"-Idist/{target}",
        f"-I{ROOT}/runtime/firmware",
        f"-T{ROOT}/tests/firmware/board.ld",
        "-Wl,--gc-sections,--fatal-warnings",
        ROOT / "tests/firmware/main.c",
        f"dist/{target}/{model}",
        "-o",
        "firmware.elf",
    )
    x.tofile("input")
    quiet = ["-display", "none", "-monitor", "none", "-serial", "null", "-nic", "none"]
    qemu = ["qemu-system-arm", "-M", board, *quiet, "-semihosting", "-kernel", "firmware.elf"]
    subprocess.run(qemu, check=True, capture_output=True, timeout=60)
    written = Path("output").read_bytes()
    assert_matches(np.frombuffer(written[:-8], np.float32).reshape(expected.shape), expected, model)
    return int.from_bytes(written[-8:], "little")


def expect(path, **inputs):
    return onnx_runtime(onnx.load(path), inputs)


def run(hardtack, model, *options, **inputs):
    np.savez("in.npz", **inputs)
    hardtack("run", model, *options, "-i", "in.npz", "-o", "out.npz")
    with np.load("out.npz") as outputs:
        return dict(outputs)


def check_estimates(hardtack, target, stack):
    report = json.loads(hardtack("inspect", "net.onnx", "-t", target, "--json").stdout)
    assert report["fits"]
    weights = Path(f"dist/{target}/net.c.weights").stat().st_size
    assert report["flash"]["weights_bytes"] == weights
    code = sizes(f"dist/{target}/libnet.a")[0] - weights
    assert report["flash"]["estimated_code_bytes"] == pytest.approx(code, rel=0.25)
    assert stack <= report["ram"]["estimated_stack_bytes"] <= 2 * stack
    header = Path(f"dist/{target}/net.h").read_text()
    assert f"#define NET_WORKSPACE_BYTES {report['ram']['workspace_bytes']}\n" in header


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("target", CPUS)
@pytest.mark.parametrize("activation", ["Relu", "Tanh"])
def test_a_small_mlp_takes_under_4_kb_of_flash(hardtack, target, activation):
    model, x = mlp(activation), normal(1, 1)
    hardtack("build", model, "-t", target)
    files = {path.name for path in Path("dist", target).iterdir()}
    assert files == {
        "libnet.a",
        "manifest.json",
        "net.c",
        "net.c.weights",
        "net.h",
        "hardtack-licence.txt",
    }
    flash, data, zeroed = sizes(f"dist/{target}/libnet.a")
    assert flash < 4096
    assert (data, zeroed) == (0, 0)

    stack = run_in_firmware(target, "libnet.a", x, expect(model, x=x)[0])
    assert sum(sizes("firmware.elf")[:2]) < 4096
    assert stack < 1024
    check_estimates(hardtack, target, stack)


@pytest.mark.slow
def test_gcc_links_the_library_and_compiles_the_source(hardtack):
    model, x = cnn(), normal(1, 3, 13, 11)
    (expected,) = expect(model, x=x)
    hardtack("build", model, "-t", "cortex-m4")
    stack = run_in_firmware("cortex-m4", "libnet.a", x, expected)
    check_estimates(hardtack, "cortex-m4", stack)
    run_in_firmware("cortex-m4", "net.c", x, expected)


@pytest.mark.slow
@pytest.mark.parametrize("target", CPUS)
def test_every_type_runs_and_needs_no_library(hardtack, target):
    text = """(double[n] a, int64[n] b, float16[2] c, bool[n] d, uint8[5, 11] e)
            => (double[n] bent, int64[n] third, float16[2] twice, int64[1, k] where,
                int32[5, 19] sums) {
        bent = Tanh(a)
        third = Div(b, three)
        twice = Add(c, c)
        where = NonZero(d)
        sums = MatMulInteger(e, bytes)
    }"""
    # With larger weights, ONNX Runtime saturates.
    weights = RANDOM.integers(-64, 64, (11, 19)).astype(np.int8)
    model = tiny_models.save("net.onnx", text, three=np.int64(3), bytes=weights)
    inputs = {
        "a": RANDOM.normal(size=6),
        "b": RANDOM.integers(-(2**60), 2**60, 6),
        "c": normal(2).astype(np.float16),
        "d": np.array([0, 1, 1, 0, 0, 1], bool),
        "e": RANDOM.integers(0, 256, (5, 11)).astype(np.uint8),
    }
    hardtack("build", model, "-t", target, "--dim", "n=1:8")
    assert " U " not in tool("arm-none-eabi-nm", f"dist/{target}/libnet.a")
    assert sizes(f"dist/{target}/libnet.a")[1:] == [0, 0]
    found = run(hardtack, f"dist/{target}", **inputs)
    for name, expected in zip(found, expect(model, **inputs), strict=True):
        assert_matches(found[name], expected, name)


def test_verify_and_bench_say_that_they_emulate(hardtack):
    model = tiny_models.layer(Path())
    options = ["-t", "cortex-m7", "--dim", "batch=1:6:9"]
    assert "mps2-an500" in hardtack("verify", model, *options).stdout
    assert "emulated" in hardtack("bench", model, *options, "--time", "0.01").stdout
    timing = hardtack("bench", model, *options, "--time", "0.01", "--layers", "--json").stdout
    assert [step["ms"] > 0 for step in json.loads(timing)["steps"]] == [True]


def test_a_stream_carries_its_state(hardtack):
    text = """(float[past] seen, float[1] x) => (float[more] grown, float[1] sum) {
        grown = Concat <axis = 0> (seen, x)
        sum = ReduceSum(grown)
    }"""
    model, x = tiny_models.save("net.onnx", text), normal(5, 1)
    options = ["-t", "cortex-m4", "--state", "grown=seen", "--dim", "past=0:4"]
    found = run(hardtack, model, *options, x=x)
    assert_matches(found["sum"], np.cumsum(x, 0), "sum")
    assert_matches(found["grown"], x[:, 0], "grown")

    np.savez("in.npz", x=normal(6, 1))
    error = hardtack("run", model, *options, "-i", "in.npz", status=2).stderr
    assert "step 5" in error
    assert "outside the bounds" in error


def test_bad_data_is_the_users_error(hardtack):
    text = "(int64[1] i) => (float[1] y) { y = Gather(table, i) }"
    model = tiny_models.save("net.onnx", text, table=normal(5))
    np.save("i.npy", np.array([5]))
    error = hardtack("run", model, "-t", "cortex-m4", "-i", "i.npy", status=2).stderr
    assert "cannot run on this data" in error
    assert "node0" in error


@pytest.mark.slow
def test_a_fault_is_reported(hardtack):
    model = tiny_models.save("net.onnx", "(double[2] x) => (double[2] y) { y = Mul(x, x) }")
    too_new = "arm-none-eabi-gcc -mcpu=cortex-m7 -mfpu=fpv5-d16 -mfloat-abi=hard"
    np.save("x.npy", np.ones(2))
    done = hardtack("run", model, "-t", "cortex-m4", "--cc", too_new, "-i", "x.npy", status=3)
    assert "an instruction that a cortex-m4 lacks" in done.stderr


def test_a_model_may_be_too_large_for_the_emulated_board(hardtack):
    text = "(float[1] x) => (float[5000000] y) { y = Expand(x, size) }"
    model = tiny_models.save("net.onnx", text, size=np.array([5_000_000]))
    np.save("x.npy", normal(1))
    error = hardtack("run", model, "-t", "cortex-m4", "-i", "x.npy", status=3).stderr
    assert "too large for the emulated board" in error
    assert "20.0 MB" in error


def test_a_missing_emulator_is_named(hardtack):
    done = hardtack("verify", mlp("Relu"), "-t", "cortex-m4", env={"PATH": "/nowhere"}, status=3)
    assert "apt install qemu-system-arm" in done.stderr


def test_only_source_and_static_suit(hardtack):
    error = hardtack("build", mlp("Relu"), "-t", "cortex-m4", "--emit", "exe", status=2).stderr
    assert "source, static" in error


def test_dimensions_need_bounds(hardtack):
    model = tiny_models.layer(Path())
    assert "--dim batch=" in hardtack("build", model, "-t", "cortex-m4", status=2).stderr
    assert "no bound" in hardtack("inspect", model, "-t", "cortex-m4").stdout
    options = ["-t", "cortex-m4", "--dim", "batch=1:10", "--json"]
    ram = json.loads(hardtack("inspect", model, *options).stdout)["ram"]
    assert (ram["inputs_bytes"], ram["outputs_bytes"]) == (10 * 4 * 4, 10 * 3 * 4)


@pytest.mark.parametrize(
    ("target", "floats", "size"),
    [
        ("cortex-m4", 100_000_000, "400 MB"),
        ("pi3-32", 300_000_000, "1.20 GB"),
        ("wasm", 1_200_000_000, "4.80 GB"),
    ],
)
def test_what_passes_an_address_space_is_refused(hardtack, target, floats, size):
    model = tiny_models.identity(Path(), "float[n]")
    least = ["--dim", f"n={floats}:{floats + 1}"]
    for verb in ("build", "verify", "bench"):
        error = hardtack(verb, model, "-t", target, *least, status=2).stderr
        assert f"does not fit {target}" in error
        assert f"inputs {size}, outputs {size}" in error
    assert "does not fit" in hardtack("inspect", model, "-t", target, *least).stdout

    def fits(*options):
        return json.loads(hardtack("inspect", model, "--json", *options).stdout)["fits"]

    assert not fits("-t", target, *least)
    assert fits("-t", target, "--dim", f"n=1:{floats}")
    assert fits("-t", "pi4", *least)
