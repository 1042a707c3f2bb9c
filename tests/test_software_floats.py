"""Solana's software floats, against the hardware's and libm.

What every back end has, such as casts and the special cases of pow, is tested for all of them in
test_runtime_arithmetic.py.
"""

import math

import numpy as np
import pytest

import tiny_models
from test_runtime_arithmetic import (
    APPROXIMATE,
    FLOATS,
    INTEGERS,
    UBSAN,
    assert_close,
    build,
    caller,
    edge_floats,
    every_pair,
    sample_floats,
)

SAMPLES = 20_000
OPERATORS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "equal": np.equal,
    "less": np.less,
    "less_equal": np.less_equal,
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(scope="module")
def software(tmp_path_factory):
    folder = tmp_path_factory.mktemp("software")
    return caller(build(folder, "arithmetic.c", "clang", "-O0", *UBSAN, "-DINTEGER_C"))


def bits_of(x):
    return x.view(f"u{x.itemsize}")


def assert_same_bits(got, expected, operands):
    """Any NaN will do for another."""
    good = (bits_of(got) == bits_of(expected)) | (np.isnan(got) & np.isnan(expected))
    wrong = [([x[i] for x in operands], got[i], expected[i]) for i in np.flatnonzero(~good)[:5]]
    assert not wrong, f"{np.count_nonzero(~good)} wrong; (operands, got, expected): {wrong}"


def runs_of_bits(random, width, count):
    """Random bits, often with a run at either end all clear or all set, for ties and carries."""
    bits = random.integers(0, 2**width, count, dtype=np.uint64)
    every = np.uint64(2**width - 1)
    low, high = (every >> random.integers(0, width + 1, count, dtype=np.uint64) for _ in range(2))
    for run in (low, every ^ high):
        bits = np.choose(random.integers(0, 3, count), [bits, bits | run, bits & ~run])
    return bits


def floats_with(dtype, fields, random):
    info = np.finfo(dtype)
    signs = random.integers(0, 2, len(fields))
    heads = (signs << info.nexp | np.clip(fields, 0, 2**info.nexp - 1)).astype(np.uint64)
    bits = heads << np.uint64(info.nmant) | runs_of_bits(random, info.nmant, len(fields))
    return bits.astype(f"u{info.bits // 8}").view(dtype)


def hard_pairs(dtype, count):
    """Operands that overlap, cancel, or give results at either end of the range."""
    random = np.random.default_rng(3)
    info = np.finfo(dtype)
    top, bias, reach = 2**info.nexp - 1, info.maxexp - 1, info.nmant + 12
    anywhere = random.integers(-top // 8, top + 1, count)
    ends = random.choice([0, 1, 2, info.nmant, top - 2, top - 1], count)
    near, beside = random.integers(-reach, reach, count), random.integers(-1, 2, count)
    fields = [(anywhere, random.permutation(anywhere)), (ends, anywhere), (anywhere, ends)]
    fields += [(first, first + step) for first in (anywhere, ends) for step in (near, beside)]
    for end in (near, top + beside):
        fields += [(anywhere, end + bias - anywhere), (anywhere, anywhere + bias - end)]
    pairs = [[floats_with(dtype, side, random) for side in pair] for pair in fields]
    return np.concatenate([every_pair(edge_floats(dtype)), *pairs], axis=1)


@pytest.mark.parametrize("type_name", FLOATS)
def test_operators_are_exact(software, type_name):
    a, b = hard_pairs(FLOATS[type_name], SAMPLES // 2)
    for name, operator in OPERATORS.items():
        expected = operator(a, b)
        assert_same_bits(software(f"{name}_{type_name}", expected.dtype, a, b), expected, [a, b])
    assert_same_bits(software(f"neg_{type_name}", a.dtype, a), -a, [a])
    a, b = a[::10], b[::10]
    assert_same_bits(software(f"rem_{type_name}", a.dtype, a, b), np.fmod(a, b), [a, b])


@pytest.mark.parametrize("type_name", FLOATS)
def test_roots_and_whole_numbers_are_exact(software, type_name):
    x = hard_pairs(FLOATS[type_name], SAMPLES // 10)[0]
    info = np.finfo(x.dtype)
    random = np.random.default_rng(4)
    fields = info.maxexp + random.integers(-4, info.nmant + 2, SAMPLES)
    fractional = floats_with(x.dtype, fields, random)
    x = np.concatenate([x, fractional, fractional**2])
    functions = {"sqrt": np.sqrt, "floor": np.floor, "ceil": np.ceil, "round": np.rint}
    for name, function in functions.items():
        assert_same_bits(software(f"{name}_{type_name}", x.dtype, x), function(x), [x])


@pytest.mark.parametrize("target", FLOATS)
def test_integers_and_bools_become_the_nearest_float(software, target):
    dtype = FLOATS[target]
    bits = runs_of_bits(np.random.default_rng(5), 64, SAMPLES)
    for source, source_type in (INTEGERS | {"bool": np.bool_}).items():
        x = bits.astype(source_type)
        assert_same_bits(software(f"{target}_from_{source}", dtype, x), x.astype(dtype), [x])
    edges = edge_floats(dtype)
    np.testing.assert_array_equal(software(f"bool_from_{target}", np.bool_, edges), edges != 0)


def test_singles_and_doubles_become_each_other(software):
    random = np.random.default_rng(6)
    wide = floats_with(np.float64, 1023 + random.integers(-160, 135, 5 * SAMPLES), random)
    wide = np.append(wide, edge_floats(np.float64))
    narrow = wide.astype(np.float32)
    assert_same_bits(software("f32_from_f64", np.float32, wide), narrow, [wide])
    widened = software("f64_from_f32", np.float64, narrow)
    assert_same_bits(widened, narrow.astype(np.float64), [narrow])


@pytest.mark.parametrize("name", APPROXIMATE)
def test_singles_are_nearly_always_the_nearest(software, name):
    x = sample_floats(np.float32, SAMPLES // 5)
    got, exact = software(f"{name}_f32", np.float32, x), APPROXIMATE[name](x.astype(np.float64))
    assert_close(got, exact, [x], 2.0**-24 + 2.0**-35)
    assert np.mean((got != exact.astype(np.float32)) & ~np.isnan(exact)) < 1e-4


def test_gelu(software):
    x = sample_floats(np.float32, SAMPLES // 5)
    wide = x.astype(np.float64)
    exact = wide * np.vectorize(math.erfc)(-wide / math.sqrt(2)) / 2
    allowed = 1e-11 * np.minimum(np.abs(wide), 1)
    assert_close(software("gelu_f32", np.float32, x), exact, [x], 2.0**-24, allowed)


def test_indices_divide_as_in_python(software):
    a, b = every_pair(np.array([*range(-9, 10), 2**40 + 1, -(2**40) - 1]))
    np.testing.assert_array_equal(software("floor_div_signed", np.int64, a, b), a // b)
    np.testing.assert_array_equal(software("mod_signed", np.int64, a, b), a % b)


@pytest.mark.slow
def test_the_virtual_machine_gives_the_same_bits(hardtack, software, tmp_path):
    """Only there is the code compiled with its registers pinned, and without 32-bit arithmetic."""
    a, b = hard_pairs(np.float32, 200)
    whole = runs_of_bits(np.random.default_rng(7), 64, len(a)).view(np.int64)
    text = """(float[n] a, float[n] b, int64[n] whole) => (
        float[n] add, float[n] mul, float[n] div, float[n] sqrt, float[n] cast, float[n] tanh
    ) {
        add = Add(a, b)
        mul = Mul(a, b)
        div = Div(a, b)
        sqrt = Sqrt(a)
        cast = Cast<to = 1>(whole)
        tanh = Tanh(a)
    }"""
    model = tiny_models.save(tmp_path / "floats.onnx", text)
    np.savez(tmp_path / "in.npz", a=a, b=b, whole=whole)
    options = ["-t", "solana", "--precision", "f32", "--dim", f"n={len(a)}"]
    hardtack("run", model, *options, "-i", "in.npz", "-o", "out.npz", cwd=tmp_path)
    expected = {"add": a + b, "mul": a * b, "div": a / b, "sqrt": np.sqrt(a)}
    expected |= {"cast": whole.astype(np.float32), "tanh": software("tanh_f32", np.float32, a)}
    with np.load(tmp_path / "out.npz") as found:
        for name, values in expected.items():
            assert_same_bits(found[name], values, [a, b, whole])
