"""The program in runtime/program, around a model written by hand, under sanitizers."""

import io
import json
import os
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
from onnx.helper import np_dtype_to_tensor_dtype

ROOT = Path(__file__).resolve().parent.parent
X = np.arange(24, dtype=np.float32).reshape(2, 3, 4) - 5
BFLOAT16 = 16


def compile_echo(folder, *flags):
    sources = [*(ROOT / "runtime/program").glob("*.c"), ROOT / "tests/runtime/echo_model.c"]
    command = ["gcc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-pthread", *flags]
    command += ["-I", ROOT / "runtime", "-DHARDTACK_DESCRIBE=echo_describe"]
    subprocess.run([*command, *sources, "-o", folder / "echo"], check=True)
    return folder / "echo"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("echo")
    return compile_echo(folder, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def echo(program):
    """Runs the program. Keywords describe the model, as tests/runtime/echo_model.c says."""

    def run(line, exits=0, dtype="float32", stdin=None, **model):
        model = {"type": np_dtype_to_tensor_dtype(np.dtype(dtype)), "rank": X.ndim} | model
        env = os.environ | {f"ECHO_{key.upper()}": str(value) for key, value in model.items()}
        done = subprocess.run(
            [program, *line.split()], env=env, input=stdin, capture_output=True, timeout=60
        )
        assert done.returncode in np.atleast_1d(exits), done.stderr
        return (done.stderr if done.returncode else done.stdout).decode()

    return run


@pytest.fixture
def convert(echo):
    """What a model with an input of this type sees of an array."""

    def run(array, dtype, **model):
        np.save("x.npy", array)
        echo("-i x.npy -o y.npy", dtype=dtype, rank=array.ndim, **model)
        return np.load("y.npy")

    return run


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def npy_bytes(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


@pytest.mark.parametrize(
    "array",
    [
        X,
        X.astype("f8"),
        X.astype("f2"),
        X.astype(">f4"),
        X.astype("i1"),
        X.astype(">i8"),
        X > 0,
        np.asfortranarray(X),
        np.asfortranarray(X.astype(">f8")),
        np.array(2.5),
        np.zeros((2, 0, 3)),
        np.ones((1,) * 16),
    ],
    ids=lambda array: f"{array.dtype.str}{array.shape}{'F' * np.isfortran(array)}",
)
def test_arrays_as_numpy_saves_them(convert, array):
    assert_same(convert(array, "float32"), array.astype("float32"))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_integers_pass_to_the_ends_of_their_range(convert, dtype):
    ends = np.array([np.iinfo(dtype).min, 1, np.iinfo(dtype).max], dtype)
    wide = ends.astype(dtype[0] + "8")
    assert_same(convert(wide, dtype), ends)
    assert_same(convert(ends, wide.dtype), wide)


@pytest.mark.parametrize(
    ("value", "given", "wanted"),
    [
        (2**31, "int64", "int32"),
        (-1, "int64", "uint64"),
        (2**63, "uint64", "int64"),
        (2, "uint8", "bool"),
        (2**24 + 1, "int32", "float32"),
        (2**64 - 1, "uint64", "float64"),
        (70000, "int32", "float16"),
        (1.5, "float64", "int64"),
        (1e30, "float64", "int64"),
        (float("nan"), "float32", "int32"),
    ],
)
def test_a_conversion_that_changes_an_integer_is_refused(echo, value, given, wanted):
    np.save("x.npy", np.array([0, value], given))
    message = echo("-i x.npy -o y.npy", exits=2, dtype=wanted, rank=1)
    assert f"converting {given} to {wanted} would change the value {value} (element 1)" in message


def test_float16_converts_as_in_numpy(convert):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    finite = np.sort(halves[np.isfinite(halves)]).astype(np.float64)
    ties = np.append((finite[1:] + finite[:-1]) / 2, [65520, 1e300, 1e-300, np.inf, np.nan])
    doubles = np.stack([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    with np.errstate(over="ignore", invalid="ignore"):
        assert_same(convert(halves, "float64"), halves.astype(np.float64))
        assert_same(convert(doubles, "float16"), doubles.astype(np.float16))


def test_bfloat16_comes_back_as_float32(convert):
    given = np.array([1 + 2**-8, 1 + 3 * 2**-8, -(2.0**127)], np.float32)
    rounded = np.array([1, 1 + 2**-6, -(2.0**127)], np.float32)
    assert_same(convert(given, "float32", type=BFLOAT16), rounded)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_npy_format_from_a_pipe(echo, version):
    echo("-i /dev/stdin -o y.NPY", stdin=npy_bytes(X, version))
    assert_same(np.load("y.NPY"), X)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz_in_and_out(echo, save):
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, (3, 50000), np.uint8)
    pattern = np.tile(
        random.integers(0, 9, 20000, np.uint8).repeat(random.integers(1, 3, 20000)), (3, 1)
    )
    pattern[1] = 7
    save("in.npz", y=pattern, x=noise)
    echo("-i in.npz -o out.npz", dtype="uint8", rank=2, inputs=2)
    with np.load("out.npz") as outputs:
        assert outputs.files == ["x_out", "y_out"]
        assert_same(outputs["x_out"], noise)
        assert_same(outputs["y_out"], pattern)


def test_zip64_and_a_comment(echo, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 8)
    with zipfile.ZipFile("in.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.comment = b"made by a test"
        archive.writestr("x.npy", npy_bytes(X))
        archive.writestr("y.npy", npy_bytes(-X))
    echo("-i in.npz -o out.npz", inputs=2)
    assert_same(np.load("out.npz")["y_out"], -X)


@pytest.mark.parametrize(
    "inputs", ["a.npy b=c.npy", "y=b=c.npy x=a.npy", "y=b=c.npy -i a.npy", "a.npy y.npz"]
)
def test_ways_to_name_inputs(echo, inputs):
    np.save("a.npy", X)
    np.save("b=c.npy", -X)
    np.savez("y.npz", y=-X)
    echo(f"-i {inputs} -o out.npz", inputs=2)
    assert_same(np.load("out.npz")["x_out"], X)
    assert_same(np.load("out.npz")["y_out"], -X)


@pytest.mark.parametrize(
    ("line", "cause", "cure"),
    [
        ("", "no output file", "-o OUTPUT"),
        ("-i x.npy -o out.npz", "missing input 'y'", "'x' float32[n=0:100000"),
        ("-i z=x.npy -o out.npz", "no input 'z'", "takes 'x'"),
        ("-i unnamed.npz -o out.npz", "no input 'arr_0'", "name=array"),
        ("-i escape.npz -o out.npz", r"no input '\x1b[2J'", "takes 'x'"),
        ("-i x=unnamed.npz -o out.npz", "names its own arrays", "drop the name"),
        ("-i x=x.npy x=x.npy -o out.npz", "'x' is given twice", "once"),
        ("-i x.npy x.npy x.npy -o out.npz", "no input is left", "takes 'x'"),
        ("-i flat.npy x.npy -o out.npz", "flat.npy: input 'x' has shape [3, 4]", "x[None]"),
        ("-i long.npy x.npy -o out.npz", "[100001, 1, 1], but the model takes", "--shape"),
        ("-i text.npy -o out.npz", "holds text", "plain array"),
        ("-i objects.npy -o out.npz", "holds Python objects", "plain array"),
        ("-i records.npy -o out.npz", "holds records", "plain array"),
        ("-i deep.npy -o out.npz", "17 axes", "reshape"),
        ("-i short.npy -o out.npz", "truncated", "numpy.save"),
        ("-i x.csv -o out.npz", "neither a .npy nor", "hardtack run"),
        ("-i absent.npy -o out.npz", "cannot read absent.npy", "check the path"),
        ("-i . -o out.npz", "Is a directory", "check the path"),
        ("-i x.npy x.npy -o absent/out.npz", "cannot write absent/out.npz", "check the path"),
        ("-i x.npy x.npy -o out.npy", "has 2 outputs", ".npz"),
        ("-i x.npy x.npy -o out.png", "only .npz and .npy", "hardtack run"),
        ("x.npy", "follows no option", "-i"),
        ("--fast", "no option --fast", "--help"),
        ("-o", "-o needs a value", "--help"),
        ("--threads 0", "from 1 to 1024", "--help"),
        ("--repeat=2x", "not '2x'", "--help"),
        ("--seed 18446744073709551616", "whole number", "--help"),
        ("--time nan", "takes seconds", "--help"),
        ("--layers", "needs --time", "--time"),
    ],
)
def test_mistakes_name_cause_and_cure(echo, line, cause, cure):
    arrays = {
        "x": X,
        "flat": X[0],
        "long": np.zeros((100001, 1, 1), bool),
        "text": np.array(["a"]),
        "objects": np.array([{}]),
        "records": np.zeros(1, "f4,i4"),
        "deep": np.ones((1,) * 17),
    }
    for name, array in arrays.items():
        np.save(name, array)
    np.savez("unnamed.npz", X)
    np.savez("escape.npz", **{"\x1b[2J": X})
    Path("short.npy").write_bytes(npy_bytes(X)[:-1])
    Path("x.csv").write_text("1,2\n")
    Path("out.npz").write_text("the last result")
    before = sorted(os.listdir())

    error, hint = echo(line, exits=2, inputs=2).splitlines()
    assert cause in error
    assert cure in hint
    assert sorted(os.listdir()) == before
    assert Path("out.npz").read_text() == "the last result"


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_damaged_archive_never_gives_other_data(echo, save):
    save("in.npz", x=X)
    whole = Path("in.npz").read_bytes()
    for at in range(0, len(whole), 5):
        damaged = bytearray(whole)
        damaged[at] ^= 0x55
        if not echo("-i /dev/stdin -o y.npy", exits=(0, 2), stdin=damaged):
            assert_same(np.load("y.npy"), X)
    for length in range(4, len(whole), 40):
        assert "truncated" in echo("-i /dev/stdin -o y.npy", exits=2, stdin=whole[:length])


@pytest.mark.parametrize(
    ("status", "exits", "message"),
    [
        (2, 2, "cannot run with 'x' of shape [2, 3, 4]: as the test asked"),
        (3, 2, "cannot run on this data: as the test asked"),
        (5, 3, "this CPU is too old: the model needs a processor of the future"),
        (1, 70, "status 1"),
    ],
)
def test_the_model_s_failures(echo, status, exits, message):
    np.save("x.npy", X)
    assert message in echo("-i x.npy -o y.npy", exits=exits, status=status)
    assert os.listdir() == ["x.npy"]


def test_a_full_disk_is_the_environment(echo):
    np.save("x.npy", X)
    assert "No space left" in echo("-i x.npy -o /dev/full", exits=3)


def test_the_workspace_grows_for_outputs_that_depend_on_data(convert):
    large = np.arange(90000, dtype=np.float32)
    assert_same(convert(large, "float32", in_workspace=1), large)


def test_seed_and_repeat(echo):
    np.save("x.npy", np.zeros(1, np.uint64))
    echo(f"-i x.npy -o y.npy --seed {2**63} --repeat 5", dtype="uint64", rank=1, seed=1)
    assert np.load("y.npy")[0] == 2**63 + 4


def test_help_and_info(echo):
    assert "usage: echo -i INPUT... -o OUTPUT" in echo("--help")
    assert "x: int8[n=0:100000]" in echo("--info", dtype="int8", rank=1)


def test_timing(echo):
    np.save("x.npy", X)
    assert set(json.loads(echo("-i x.npy --time 0.01"))) == {"runs", "min", "median"}
    report = json.loads(echo("-i x.npy x.npy --time 0.01 --layers --threads 2", inputs=2))
    assert report["runs"] >= 3
    assert 0 < report["min"] <= report["median"]
    assert len(report["steps"]) == 2
    assert min(report["steps"]) > 0
    assert report["peak"] > 0 and report["bandwidth"] > 0


def test_the_pool_has_no_race(tmp_path):
    program = compile_echo(tmp_path, "-fsanitize=thread")
    large = np.arange(30000, dtype=np.float32)
    np.save("x.npy", large)
    # ThreadSanitizer cannot live with the wide address randomisation of recent kernels.
    command = ["setarch", "-R", program, "-i", "x.npy", "-o", "y.npy", "--threads=4", "--repeat=99"]
    subprocess.run(command, check=True, timeout=120)
    assert_same(np.load("y.npy"), large)
