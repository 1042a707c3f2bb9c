"""The runtime's arithmetic, against NumPy, libm and Python's unbounded integers."""

import itertools
import math
import platform
import subprocess
from pathlib import Path

import numpy as np
import pytest

TESTS = Path(__file__).resolve().parent
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-I", TESTS.parent / "runtime"]
UBSAN = ["-fsanitize=undefined,float-cast-overflow", "-fsanitize-undefined-trap-on-error"]
LACKS_ISA = 77

FLOATS = {"f32": np.float32, "f64": np.float64}
INTEGERS = {
    f"{kind}{8 * size}": np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def build(folder, source, compiler, *flags):
    output = folder / "built"
    command = [compiler, *STRICT, *flags, TESTS / "runtime" / source, "-o", output]
    subprocess.run(command, check=True)
    return output


def caller(*program):
    def call(name, result_type, *operands):
        data = np.stack(operands, axis=1).tobytes()
        done = subprocess.run([*program, name], input=data, capture_output=True, check=False)
        if done.returncode == LACKS_ISA:
            pytest.skip("this CPU lacks the instruction set")
        assert done.returncode == 0, name
        return np.frombuffer(done.stdout, result_type)

    return call


# GCC's own dialect fuses multiplies and adds where the CPU can, which must do no harm.
SCALAR_BUILDS = {
    "gcc-fused": ("gcc", "-O2", "-std=gnu11", "-march=native"),
    "clang-ubsan": ("clang", "-O0", *UBSAN),
    "solana": ("gcc", "-O0", *UBSAN, "-DINTEGER_C"),
}


@pytest.fixture(scope="module", params=SCALAR_BUILDS)
def scalar(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scalar")
    return caller(build(folder, "arithmetic.c", *SCALAR_BUILDS[request.param], "-DHT_ISA_GENERIC"))


VECTOR_BUILDS = [("gcc", "GENERIC", "-O0"), ("clang", "GENERIC", "-O2")]
if platform.machine() == "x86_64":
    VECTOR_BUILDS += [
        ("gcc", "SSE2", "-O2"),
        ("gcc", "AVX2", "-O2"),
        ("clang", "AVX2", "-O0"),
        ("clang", "AVX2X2", "-O2"),
        ("gcc", "AVX512", "-O2"),
    ]
EMULATORS = {
    "NEON": ["qemu-aarch64", "-cpu", "cortex-a53"],
    "NEON32": ["qemu-arm", "-cpu", "cortex-a8"],
}
VECTOR_BUILDS += [
    ("aarch64-linux-gnu-gcc", "NEON", "-O2"),
    ("arm-linux-gnueabihf-gcc", "NEON32", "-O2"),
]


@pytest.fixture(scope="module", params=VECTOR_BUILDS, ids="-".join)
def vector(request, tmp_path_factory):
    compiler, isa, level = request.param
    folder = tmp_path_factory.mktemp("vector")
    flags = [f"-DHT_ISA_{isa}", level, *UBSAN, *(["-static"] if isa in EMULATORS else [])]
    call = caller(*EMULATORS.get(isa, []), build(folder, "vector_math.c", compiler, *flags))
    call.flushes_denormals = isa == "NEON32"
    return call


def vector_samples(vector, function, count):
    """Where denormals count as zero, there are none, and no results near enough to need them."""
    x = sample_floats(np.float32, count)
    if not vector.flushes_denormals:
        return x
    sizes = np.abs([x, function(x.astype(np.float64)).astype(np.float32)])
    return x[~((sizes > 0) & (sizes < 4 * np.finfo(np.float32).tiny)).any(axis=0)]


def edge_floats(dtype):
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, info.eps, 0.5, 1, 1.5, 2, 2.5, 3, 64, 65]
    sizes += [1 / info.eps - 0.5, 1 / info.eps + 1, info.max, np.inf, np.nan]
    sizes = np.array(sizes, dtype)
    return np.concatenate([sizes, -sizes])


def sample_floats(dtype, count):
    """The edges, then every magnitude, then the ranges where functions change their method."""
    random = np.random.default_rng(1)
    anything = np.frombuffer(random.bytes(count * np.dtype(dtype).itemsize), dtype)
    ranges = [random.uniform(-size, size, count) for size in (1, 10, 110, 760)]
    near_one = 1 + random.normal(size=count) * 10 ** random.uniform(-16, -1, count)
    parts = [edge_floats(dtype), anything[~np.isnan(anything)], *ranges, near_one]
    return np.concatenate(parts).astype(dtype)


def every_pair(values):
    return np.repeat(values, len(values)), np.tile(values, len(values))


def assert_close(got, exact, operands, relative, absolute=0.0):
    """Also requires the same NaNs and infinities. One denormal step is always allowed."""
    rounded = exact.astype(got.dtype)
    step = np.finfo(got.dtype).smallest_subnormal if relative else 0
    near = np.abs(got - exact) <= relative * np.abs(exact) + absolute + step
    good = (got == rounded) | (near & np.isfinite(rounded)) | (np.isnan(got) & np.isnan(exact))
    wrong = [([x[i] for x in operands], got[i], exact[i]) for i in np.flatnonzero(~good)[:5]]
    assert not wrong, f"{np.count_nonzero(~good)} wrong; (operands, got, expected): {wrong}"


def assert_same_zeros(got, exact):
    zeros = exact == 0
    np.testing.assert_array_equal(np.signbit(got[zeros]), np.signbit(exact[zeros]))


def sigmoid(x):
    small = np.exp(-np.abs(x))
    return np.where(x < 0, small, 1) / (1 + small)


EXACT = {"abs": np.abs, "floor": np.floor, "ceil": np.ceil, "round": np.rint, "sqrt": np.sqrt}
APPROXIMATE = {
    "exp": np.exp,
    "expm1": np.expm1,
    "log": np.log,
    "log1p": np.log1p,
    "sin": np.sin,
    "cos": np.cos,
    "atan": np.arctan,
    "tanh": np.tanh,
    "erf": np.vectorize(math.erf),
    "sigmoid": sigmoid,
}
TOLERANCE = {"f32": 2.0**-23, "f64": 1e-14}


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize("name", EXACT | APPROXIMATE)
def test_functions_of_one_float(scalar, name, type_name):
    x = sample_floats(FLOATS[type_name], 4000)
    got = scalar(f"{name}_{type_name}", x.dtype, x)
    exact = (EXACT | APPROXIMATE)[name](x.astype(np.float64))
    assert_close(got, exact, [x], 0 if name in EXACT else TOLERANCE[type_name])
    assert_same_zeros(got, exact)


@pytest.mark.parametrize("scalar", ["gcc-fused", "clang-ubsan"], indirect=True)
def test_portable_sqrt_rounds_correctly(scalar):
    x = np.concatenate([sample_floats(np.float64, 4000), np.arange(1000.0) ** 2])
    assert_close(scalar("portable_sqrt", x.dtype, x), np.sqrt(x), [x], 0)


def test_sin_and_cos_near_their_zeros(scalar):
    # Of all doubles, the last is nearest to a multiple of pi / 2.
    x = np.append(np.arange(1, 5000) * (np.pi / 2), math.ldexp(6381956970095103, 797))
    assert_close(scalar("sin_f64", x.dtype, x), np.sin(x), [x], TOLERANCE["f64"])
    assert_close(scalar("cos_f64", x.dtype, x), np.cos(x), [x], TOLERANCE["f64"])


@pytest.mark.parametrize("type_name", FLOATS)
@pytest.mark.parametrize(
    ("name", "reference"), [("min", np.minimum), ("max", np.maximum), ("rem", np.fmod)]
)
def test_exact_functions_of_two_floats(scalar, name, reference, type_name):
    a, b = every_pair(sample_floats(FLOATS[type_name], 15))
    got = scalar(f"{name}_{type_name}", a.dtype, a, b)
    assert_close(got, reference(a, b), [a, b], 0)
    if name == "rem":
        assert_same_zeros(got, reference(a, b))


def powers(dtype):
    random = np.random.default_rng(2)
    bases = sample_floats(dtype, 4000)
    # Results of every size: the larger its logarithm, the more an error in it is magnified.
    reach = np.log(np.finfo(dtype).max) * 1.1
    spanning = random.uniform(-reach, reach, len(bases)) / np.log(np.abs(bases))
    whole = random.integers(-70, 70, len(bases))
    pairs = [every_pair(edge_floats(dtype)), (np.abs(bases), spanning), (bases, whole)]
    return [(x, y.astype(dtype)) for x, y in pairs]


@pytest.mark.parametrize("type_name", FLOATS)
def test_pow(scalar, type_name):
    dtype = FLOATS[type_name]
    for x, y in powers(dtype):
        got = scalar(f"pow_{type_name}", dtype, x, y)
        exact = np.power(x.astype(np.float64), y.astype(np.float64))
        assert_close(got, exact, [x, y], TOLERANCE[type_name])
        assert_same_zeros(got, exact)


def test_pow_of_small_whole_numbers_is_exact(scalar):
    x, y = every_pair(np.arange(14.0))
    expected = [int(base) ** int(exponent) for base, exponent in zip(x, y, strict=True)]
    assert scalar("pow_f64", np.float64, x, y).tolist() == expected


def truncated_quotient(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else 0


def integer_power(a, b, width):
    if b < 0:
        return a ** (b % 2) if abs(a) == 1 else 0
    return pow(a, b, 2**width)


INTEGER_FUNCTIONS = {
    "min": lambda a, b, width: min(a, b),
    "max": lambda a, b, width: max(a, b),
    "div": lambda a, b, width: truncated_quotient(a, b),
    "rem": lambda a, b, width: a - b * truncated_quotient(a, b) if b else 0,
    "pow": integer_power,
    "shift_left": lambda a, b, width: a << (b if 0 <= b < width else width),
    "shift_right": lambda a, b, width: a >> (b if 0 <= b < width else width),
}


def wrapped(values, dtype):
    return np.array([value % 2**64 for value in values], np.uint64).astype(dtype)


@pytest.mark.parametrize("type_name", INTEGERS)
def test_functions_of_integers(scalar, type_name):
    dtype = INTEGERS[type_name]
    info = np.iinfo(dtype)
    edges = [*range(-3, 4), 7, -7, 100, info.bits - 1, info.bits, info.bits + 1]
    x = wrapped([*edges, info.min, info.min + 1, info.max - 1, info.max], dtype)
    expected = wrapped(map(abs, x.tolist()), dtype)
    np.testing.assert_array_equal(scalar(f"abs_{type_name}", dtype, x), expected)
    for name, function in INTEGER_FUNCTIONS.items():
        pairs = itertools.product(x.tolist(), repeat=2)
        expected = wrapped([function(a, b, info.bits) for a, b in pairs], dtype)
        got = scalar(f"{name}_{type_name}", dtype, *every_pair(x))
        np.testing.assert_array_equal(got, expected, name)


@pytest.mark.parametrize("source", FLOATS)
@pytest.mark.parametrize("target", INTEGERS)
def test_casts_to_integers_truncate_and_saturate(scalar, target, source):
    info = np.iinfo(INTEGERS[target])
    ends = np.array([end + d for end in (info.min, info.max) for d in (-1, -0.5, 0, 0.5, 1)])
    ends = ends.astype(FLOATS[source])
    beside = [np.nextafter(ends, ends.dtype.type(side)) for side in (-np.inf, np.inf)]
    x = np.concatenate([edge_floats(ends.dtype), ends, *beside])
    expected = [0 if math.isnan(v) else int(min(max(v, info.min), info.max)) for v in x.tolist()]
    assert scalar(f"{target}_from_{source}", INTEGERS[target], x).tolist() == expected


def ties_and_neighbours(values):
    """For rising floats, the points half way between them and the floats next to those."""
    ties = values[:-1] + np.diff(values) / 2
    sides = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
    return sides[0], ties, sides[1]


def test_float16(scalar):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    widened = scalar("f32_from_f16", np.float32, halves)
    np.testing.assert_array_equal(widened, halves.astype(np.float32))
    assert_same_zeros(widened, halves)

    finite = np.append(halves[:0x7C00].astype(np.float32), np.float32(65536))
    sizes = np.concatenate([finite, *ties_and_neighbours(finite), edge_floats(np.float32)])
    x = np.concatenate([sizes, -sizes])
    narrowed = scalar("f16_from_f32", np.float16, x)
    np.testing.assert_array_equal(narrowed, x.astype(np.float16))
    assert_same_zeros(narrowed, x.astype(np.float16))


def test_bfloat16(scalar):
    bits = np.arange(0x7F80, dtype=np.uint16)
    values = (bits.astype(np.uint32) << 16).view(np.float32)
    np.testing.assert_array_equal(scalar("f32_from_bf16", np.float32, bits), values)

    below, ties, above = ties_and_neighbours(values)
    even = bits[:-1] + bits[:-1] % 2
    for x, expected in [(below, bits[:-1]), (ties, even), (above, bits[1:])]:
        np.testing.assert_array_equal(scalar("bf16_from_f32", np.uint16, x), expected)
        np.testing.assert_array_equal(scalar("bf16_from_f32", np.uint16, -x), expected | 0x8000)

    nans = np.array([0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF], np.uint32).view(np.float32)
    assert (scalar("bf16_from_f32", np.uint16, nans) & 0x7FFF > 0x7F80).all()


CLAMPS = dict.fromkeys(["bounds", "min_max", "max_min"], lambda x: np.clip(x, -2, 3))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXACT | CLAMPS)
def test_exact_vector_functions(vector, name):
    x = vector_samples(vector, (EXACT | CLAMPS)[name], 1000)
    got, exact = vector(name, np.float32, x), (EXACT | CLAMPS)[name](x.astype(np.float64))
    assert_close(got, exact, [x], 0)
    assert_same_zeros(got, exact)


# In units of 2^-23 of the result, which is between one and two units of its last place.
VECTOR_ERRORS = {"exp": 2.5, "log": 2, "tanh": 4, "erf": 4, "sigmoid": 3}
MORE_VECTOR_ERRORS = {"expm1": 4, "log1p": 3, "sin": 3, "cos": 3, "atan": 3}


@pytest.mark.slow
@pytest.mark.parametrize("name", VECTOR_ERRORS)
def test_vector_functions(vector, name):
    x = vector_samples(vector, APPROXIMATE[name], 20000)
    exact = APPROXIMATE[name](x.astype(np.float64))
    got = vector(name, np.float32, x)
    assert_close(got, exact, [x], VECTOR_ERRORS[name] * 2.0**-23)
    saturated = np.isinf(x) | (np.abs(x) > 200) & (name != "log")
    np.testing.assert_array_equal(got[saturated], exact[saturated].astype(np.float32))
    if name in ("tanh", "erf", "sigmoid"):
        assert np.nanmax(np.abs(got)) == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", MORE_VECTOR_ERRORS)
def test_vector_functions_near_their_zeros(vector, name):
    right_angles = (np.arange(1, 6000) * (np.pi / 2)).astype(np.float32)
    x = np.append(vector_samples(vector, APPROXIMATE[name], 2000), right_angles)
    got, exact = vector(name, np.float32, x), APPROXIMATE[name](x.astype(np.float64))
    assert_close(got, exact, [x], MORE_VECTOR_ERRORS[name] * 2.0**-23)
    assert_same_zeros(got, exact)


@pytest.mark.slow
def test_vector_pow(vector):
    for x, y in powers(np.float32):
        exact = np.power(x.astype(np.float64), y.astype(np.float64))
        if vector.flushes_denormals:
            sizes = np.abs([x, y, exact])
            normal = ~((sizes > 0) & (sizes < 4 * np.finfo(np.float32).tiny)).any(axis=0)
            x, y, exact = x[normal], y[normal], exact[normal]
        got = vector("pow", np.float32, x, y)
        assert_close(got, exact, [x, y], 2.0**-23)
        assert_same_zeros(got, exact)
    x, y = every_pair(np.arange(9, dtype=np.float32))
    assert vector("pow", np.float32, x, y).tolist() == (x.astype(int) ** y.astype(int)).tolist()


ONE_LANE_BUILDS = {
    "native": (["clang", "-O0", *UBSAN], []),
    "armv7": (["arm-linux-gnueabihf-gcc", "-O2", "-static"], ["qemu-arm", "-cpu", "cortex-a9"]),
    "armv7-fused": (
        ["arm-linux-gnueabihf-gcc", "-O0", "-static", "-mfpu=vfpv4-d16"],
        ["qemu-arm", "-cpu", "cortex-a7"],
    ),
}
ONE_LANE_ERRORS = VECTOR_ERRORS | MORE_VECTOR_ERRORS


@pytest.fixture(scope="module", params=ONE_LANE_BUILDS)
def one_lane(request, tmp_path_factory):
    command, emulator = ONE_LANE_BUILDS[request.param]
    folder = tmp_path_factory.mktemp("one_lane")
    return caller(*emulator, build(folder, "arithmetic.c", *command, "-DHT_ISA_SCALAR"))


@pytest.mark.slow
@pytest.mark.parametrize("name", EXACT | APPROXIMATE)
def test_floats_without_doubles(one_lane, name):
    # Of all floats, the last is nearest to a multiple of pi / 2.
    angles = np.append(np.arange(1, 5000) * (np.pi / 2), math.ldexp(16367173, 72))
    x = np.append(sample_floats(np.float32, 10000), angles.astype(np.float32))
    got = one_lane(f"{name}_f32", np.float32, x)
    exact = (EXACT | APPROXIMATE)[name](x.astype(np.float64))
    assert_close(got, exact, [x], 0 if name in EXACT else ONE_LANE_ERRORS[name] * 2.0**-23)
    assert_same_zeros(got, exact)


@pytest.mark.slow
def test_vector_gelu(vector):
    x = vector_samples(vector, lambda x: x / 2, 20000)
    wide = np.where(x == -np.inf, np.nan, x.astype(np.float64))  # As -inf * 0 is.
    exact = wide * np.vectorize(math.erfc)(-wide / math.sqrt(2)) / 2
    allowed = 1.2e-6 * np.minimum(np.abs(wide), 1)
    assert_close(vector("gelu", np.float32, x), exact, [x], 2.0**-23, allowed)


@pytest.mark.slow
def test_vector_silu(vector):
    x = vector_samples(vector, lambda x: x / 2, 20000)
    wide = x.astype(np.float64)
    exact = wide * sigmoid(wide)
    in_tail = np.where(x < -88.3, 1, 1e-7 * np.clip(-wide, 0, 89)) * np.minimum(np.abs(exact), 1)
    assert_close(vector("silu", np.float32, x), exact, [x], 1e-6, in_tail)


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("source", ["arithmetic.c", "vector_math.c"])
def test_no_library_is_called(tmp_path, source, compiler, level):
    flags = [level, "-c", "-DHT_ISA_GENERIC", "-fno-stack-protector", "-U_FORTIFY_SOURCE"]
    built = build(tmp_path, source, compiler, *flags)
    listing = subprocess.run(["nm", "-u", built], capture_output=True, text=True, check=True)
    undefined = {line.split()[-1] for line in listing.stdout.splitlines()}
    called_by_the_test = {"fputc", "fread", "fwrite", "stdin", "stdout", "strcmp"}
    assert undefined - {"_GLOBAL_OFFSET_TABLE_"} <= called_by_the_test


@pytest.mark.slow
def test_cortex_m4_needs_no_software_doubles_for_floats(tmp_path):
    names = [*EXACT, *APPROXIMATE]
    functions = [f"float my_{name}(float x) {{ return ht_{name}_f32(x); }}\n" for name in names]
    (tmp_path / "floats.c").write_text('#include "math/scalar.h"\n' + "".join(functions))
    flags = ["-O2", "-c", "-DHT_ISA_SCALAR", "-ffreestanding", "-mcpu=cortex-m4", "-fno-pic"]
    built = build(tmp_path, tmp_path / "floats.c", "arm-linux-gnueabihf-gcc", *flags)
    listing = subprocess.run(["nm", "-u", built], capture_output=True, text=True, check=True)
    assert listing.stdout == ""
