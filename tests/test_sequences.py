"""Sequences and optionals, inside models and as their inputs and outputs."""

import json
import subprocess

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import tiny_models
from cases.case import onnx_runtime
from cases.matching import assert_matches
from test_cases import BACK_ENDS

RANDOM = np.random.default_rng(0)
CONSTANTS = {"zero": 0, "one": 1, "two": 2, "last": -1, "yes": True, "first_axis": [0]}


def floats(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def save(text):
    used = {name: np.array(value) for name, value in CONSTANTS.items() if name in text}
    return tiny_models.save("model.onnx", text, **used)


def keyed(values):
    """The arrays of an .npz file, from a list for each sequence and None for what is absent."""
    arrays = {}
    for name, value in values.items():
        if isinstance(value, list):
            arrays |= {f"{name}.{i}": element for i, element in enumerate(value)}
        elif value is not None:
            arrays[name] = np.asarray(value)
    return arrays


def assert_file_holds(path, values):
    expected = keyed(values)
    with np.load(path) as found:
        assert list(found) == list(expected)
        for key, array in expected.items():
            assert_matches(found[key], array, key)


def oracle(inputs):
    model = onnx.load("model.onnx")
    feed = {name: np.array(x) if np.isscalar(x) else x for name, x in inputs.items()}
    return dict(zip((y.name for y in model.graph.output), onnx_runtime(model, feed), strict=True))


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


EDITS = """(seq(float[?, 2]) s, float[n, 2] x, int64 at) => (
    seq(float[]) inserted, seq(float[]) erased, float[?, ?] picked, float[?, ?] joined,
    seq(float[]) mixed, float[?, ?] from_list, seq(float[]) mapped, seq(int64[]) shapes,
    int64 length
) {
    inserted = SequenceInsert(s, x, at)
    erased = SequenceErase(inserted, last)
    picked = SequenceAt(inserted, at)
    length = SequenceLength(erased)
    joined = ConcatFromSequence<axis = 0>(inserted)
    sum = ReduceSum<keepdims = 0>(x)
    mixed = SequenceInsert(s, sum, zero)
    doubled = Concat<axis = 0>(x, x)
    list = SequenceConstruct(x, doubled, x)
    from_list = SequenceAt(list, at)
    mapped, shapes = SequenceMap(s, sum) <body = scale (float[?, 2] e, float k) => (
        float[?, 2] y, int64[2] shape
    ) {
        y = Mul(e, k)
        shape = Shape(e)
    }>
}"""

SPLITS = """(float[2, n, 3] x, int64[k] sizes, int64 size) => (
    seq(float[]) parts, seq(float[]) chunks, seq(float[]) pairs, seq(float[]) slices,
    float[?, ?, ?] joined, float[?, ?, ?] across, float[?, ?, ?] stacked
) {
    parts = SplitToSequence<axis = 1>(x, sizes)
    chunks = SplitToSequence<axis = -2>(x, size)
    pairs = SplitToSequence<axis = 2>(x, two)
    slices = SplitToSequence<axis = 1, keepdims = 0>(x, one)
    shorter = SequenceErase(parts, zero)
    joined = ConcatFromSequence<axis = 1>(shorter)
    columns = SplitToSequence<axis = 1>(x)
    across = ConcatFromSequence<axis = 2>(columns)
    stacked = ConcatFromSequence<axis = -1, new_axis = 1>(slices)
}"""

# As PyTorch writes lists: one that only grows, one that is read as it grows, and one of any shapes.
LOOPS = """(float[n, 3] x) => (float[?, ?] sums, seq(float[]) chained, seq(float[]) prefixes) {
    rows = SplitToSequence<keepdims = 0>(x)
    count = SequenceLength(rows)
    start = SequenceAt(rows, zero)
    seed = SequenceConstruct(start)
    empty = SequenceEmpty()
    total, all, chained, prefixes = Loop(count, yes, start, seed, empty, empty) <body = step (
        int64 i, bool go, float[3] sum, seq(float[]) a, seq(float[]) b, seq(float[]) c
    ) => (bool more, float[3] next, seq(float[]) a2, seq(float[]) b2, seq(float[]) c2) {
        more = Identity(go)
        row = SequenceAt(rows, i)
        next = Add(sum, row)
        a2 = SequenceInsert(a, next)
        is_later = Greater(i, zero)
        link = If(is_later) <
            then_branch = later () => (float[3] product) {
                previous = SequenceAt(b, last)
                product = Mul(previous, row)
            },
            else_branch = first () => (float[3] same) { same = Identity(row) }
        >
        b2 = SequenceInsert(b, link)
        end = Unsqueeze(i, first_axis)
        prefix = Slice(x, first_axis, end)
        c2 = SequenceInsert(c, prefix)
    }>
    sums = ConcatFromSequence<axis = 1, new_axis = 1>(all)
}"""

OPTIONALS = """(optional(float[n]) bias, optional(seq(float[2])) extra, float[2] x) => (
    float[?] y, optional(float[?]) echo, optional(seq(float[2])) longer, bool has_extra
) {
    has_bias = OptionalHasElement(bias)
    y = If(has_bias) <
        then_branch = add () => (float[?] sum) {
            value = OptionalGetElement(bias)
            sum = Add(x, value)
        },
        else_branch = keep () => (float[2] same) { same = Identity(x) }
    >
    echo = Identity(bias)
    has_extra = OptionalHasElement(extra)
    longer = If(has_extra) <
        then_branch = append () => (optional(seq(float[2])) some) {
            held = OptionalGetElement(extra)
            appended = SequenceInsert(held, x)
            some = Optional(appended)
        },
        else_branch = skip () => (optional(seq(float[2])) none) {
            none = Optional<type: type_proto = seq(float[2])>()
        }
    >
}"""

RAGGED = [floats(3, 2), floats(0, 2), floats(1, 2)]
OPTIONAL_RUNS = [
    {"bias": floats(1), "extra": None, "x": floats(2)},
    {"bias": None, "extra": [floats(2), floats(2)], "x": floats(2)},
]
MODELS = {
    "edits": (
        EDITS,
        [
            {"s": RAGGED, "x": floats(2, 2), "at": 1},
            {"s": RAGGED, "x": floats(4, 2), "at": -3},
            {"s": RAGGED[:1], "x": floats(1, 2), "at": 1},
        ],
    ),
    "splits": (
        SPLITS,
        [
            {"x": floats(2, 7, 3), "sizes": np.array([1, 2, 0, 4]), "size": 3},
            {"x": floats(2, 2, 3), "sizes": np.array([1, 1]), "size": 5},
        ],
    ),
    "loops": (LOOPS, [{"x": floats(5, 3)}, {"x": floats(1, 3)}]),
    "optionals": (OPTIONALS, OPTIONAL_RUNS),
}


@pytest.mark.parametrize("back_end", BACK_ENDS)
@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_onnx_runtime(hardtack, name, back_end):
    text, runs = MODELS[name]
    model = save(text)
    for inputs in runs:
        np.savez("in.npz", **keyed(inputs))
        hardtack("run", model, *BACK_ENDS[back_end], "-i", "in.npz", "-o", "out.npz")
        assert_file_holds("out.npz", oracle(inputs))


def test_a_list_that_is_known_costs_nothing(hardtack):
    model = save("""(float[n, 2] x) => (float[n, 2] y) {
        empty = SequenceEmpty()
        negative = Neg(x)
        single = SequenceInsert(empty, x)
        both = SequenceInsert(single, negative, zero)
        y = SequenceAt(both, zero)
    }""")
    assert len(json.loads(hardtack("inspect", model, "--json").stdout)["steps"]) == 1


def test_the_executable(hardtack):
    hardtack("build", save(OPTIONALS))

    def run(*arguments, status=0):
        done = subprocess.run(["dist/host/model", *arguments], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    for inputs in OPTIONAL_RUNS:
        np.savez("in.npz", **keyed(inputs))
        run("-i", "in.npz", "-o", "out.npz")
        assert_file_holds("out.npz", oracle(inputs))
        hardtack("run", "dist/host", "-i", "in.npz", "-o", "built.npz")
        assert_file_holds("built.npz", oracle(inputs))
    assert "extra: optional sequence of float32" in run("--info")

    np.save("x.npy", floats(2))
    np.save("long.npy", floats(3))
    for argument, message in [
        ("extra.1=x.npy", "missing input 'extra.0'"),
        ("extra.0=long.npy", "an element of 'extra' has the wrong shape"),
    ]:
        assert message in run("-i", "x=x.npy", argument, "-o", "out.npz", status=2)

    # A caller in C writes the table of shapes itself.
    np.save("absent.npy", np.full((1, 17), -1))
    np.save("none.npy", floats(0))
    for rank, size in [(1, 3), (1, -2), (17, 2), (2, 2**62)]:
        np.save("table.npy", np.array([[rank] + [size] * 16]))
        files = ["x.npy", "table.npy", "none.npy", "absent.npy", "x.npy"]
        assert "do not fit" in run("--packed", "-i", *files, "-o", "out.npz", status=2)


def test_verify(hardtack, tmp_path):
    model = save(OPTIONALS)
    hardtack("verify", model)
    inputs = OPTIONAL_RUNS[1]
    outputs = oracle(inputs)
    (tmp_path / "data").mkdir()
    for role, values in [("input", inputs), ("output", outputs)]:
        for i, (name, value) in enumerate(values.items()):
            is_optional = name in ("bias", "extra", "echo", "longer")
            convert = numpy_helper.from_optional if is_optional else numpy_helper.from_array
            (tmp_path / f"data/{role}_{i}.pb").write_bytes(convert(value).SerializeToString())
    assert "longer.2" in hardtack("verify", model, "--expect", "data").stdout

    np.savez("in.npz", **keyed(inputs))
    for change, message in [
        ({"longer": outputs["longer"][:2]}, "of length 3, but should be of length 2"),
        ({"longer": None}, "should be absent"),
        ({"longer": outputs["longer"][::-1]}, 'difference: output "longer.0"'),
    ]:
        np.savez("wrong.npz", **keyed(outputs | change))
        done = hardtack("verify", model, "-i", "in.npz", "--expect", "wrong.npz", status=1)
        assert message in done.stdout


def test_elements_take_their_rank_from_the_data(hardtack, tmp_path):
    model = save("(seq(float[]) s) => (float[] y) { y = ConcatFromSequence<axis = 0>(s) }")
    assert "--shape" in hardtack("inspect", model, status=2).stderr
    (tmp_path / "s.pb").write_bytes(numpy_helper.from_list(RAGGED).SerializeToString())
    hardtack("run", model, "--evaluator", "-i", "s.pb", "-o", "out.npz")
    assert_file_holds("out.npz", {"y": np.concatenate(RAGGED)})


@pytest.mark.parametrize(
    ("nodes", "inputs", "message"),
    [
        ("y = SequenceAt(s, two)", {"s": RAGGED[:2]}, "out of range"),
        ("y = ConcatFromSequence<axis = 0>(s)", {}, "an empty sequence"),
        ("y = ConcatFromSequence<axis = 1>(s)", {"s": RAGGED}, "differ in shape"),
        ("y = OptionalGetElement(o)", {}, "absent"),
        ("y = Relu(s)", {}, "found a sequence where a tensor is needed"),
        ("y = SequenceLength(s)", {"s.1": RAGGED[0]}, 'missing input "s.0"'),
        ("y = SequenceLength(s)", {"s": RAGGED[0]}, "is a sequence"),
        ("y = SequenceLength(s)", {"s": [floats(2)]}, 'input "s.0" is float32[?, 2]'),
    ],
)
def test_refusals(hardtack, nodes, inputs, message):
    model = save(f"(seq(float[?, 2]) s, optional(float[2]) o) => (y) {{ {nodes} }}")
    np.savez("in.npz", **keyed(inputs))
    assert message in hardtack("run", model, "--evaluator", "-i", "in.npz", status=2).stderr
