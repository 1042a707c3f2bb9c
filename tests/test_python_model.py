"""Calling a model from Python: runtime/python."""

import array
import ctypes
import gc
import os
import pickle
import resource
import shutil
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hardtack
import ml_dtypes
import numpy as np
import onnx
import onnx.parser
import pytest
from hardtack import DataError, InputError, Model, ShapeError, UsageError

import tiny_models

pytestmark = pytest.mark.slow

TEXTS = {
    "total": "(float[n] x) => (float y) { y = ReduceSum<keepdims=0>(x) }",
    "add": "(float[n] a, float[m] b) => (float[?] z, float[n] c) { z = Add(a, b) c = Neg(a) }",
    "pick": "(float[3] table, int64[n] at) => (float[n] y) { y = Gather(table, at) }",
    "count": """(int64 n) => (int64[?] y) <int64 zero = {0}, int64 one = {1}> {
        y = Range(zero, n, one)
    }""",
    "square": "(float[n, n] x) => (float[n, n] y) { y = MatMul(x, x) }",
    "noise": "(float[n] x) => (float[n] y) { y = RandomUniformLike(x) }",
    "append": """(seq(float[?, ?]) xs, float[?, ?] x) => (seq(float[?, ?]) ys) {
        ys = SequenceInsert(xs, x)
    }""",
    "maybe": """(optional(float[?]) x) => (bool has, optional(float[?]) y) {
        has = OptionalHasElement(x)
        y = Identity(x)
    }""",
    "narrow": """(bfloat16[n] b, float8e4m3fn[n] e, int4[n] i) =>
        (float[n] bf, float[n] ef, int4[n] same, bfloat16[n] negated) {
        bf = Cast<to=1>(b)
        ef = Cast<to=1>(e)
        wide = Cast<to=1>(i)
        same = Cast<to=22>(wide)
        negated = Neg(b)
    }""",
    "integers": """(uint8[n] u, int64[m] i, bool[k] b) => (uint8[n] v, int64[m] j, bool[k] c) {
        v = Identity(u)
        j = Identity(i)
        c = Identity(b)
    }""",
    "running": """(float[batch, 2] sum, float[batch, 2] x, float[past, 2] seen) =>
        (float[batch, 2] y, float[batch, 2] new_sum, float[?, 2] new_seen) {
        new_sum = Add(sum, x)
        y = Neg(new_sum)
        new_seen = Concat<axis=0>(seen, x)
    }""",
}


def floats(*values):
    return np.array(values, np.float32)


@pytest.fixture(scope="module")
def folder(package_environment, tmp_path_factory):
    """One library of all the models."""
    out = tmp_path_factory.mktemp("models")
    header = '<ir_version: 10, opset_import: ["": 21]> graph '
    sources = {name: onnx.parser.parse_model(header + text) for name, text in TEXTS.items()}
    sources["layer"] = onnx.load(tiny_models.layer(out))
    onnx.helper.set_model_props(sources["layer"], {"auteur": "Zoë"})
    options = {"dims": {"layer:batch": (1, 8)}, "state": {"new_sum": "sum", "new_seen": "seen"}}
    return hardtack.build(sources, emit="shared", out=out, name="all", **options)[0].folder


@pytest.fixture
def load(folder):
    return lambda name, **options: hardtack.load(folder, name, **options)


class OnlyDlpack:
    def __init__(self, source):
        self.__dlpack__ = source.__dlpack__


class OldDlpack:
    def __init__(self, source):
        self.__dlpack__ = lambda: source.__dlpack__()


def read_only(x):
    return np.frombuffer(x.tobytes(), x.dtype)


def mapped_bytes():
    return int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()


def test_a_model_describes_itself(load):
    model = load("layer")
    [x], [y] = model.inputs, model.outputs
    assert (x.name, x.dtype, x.shape, x.kind) == ("x", np.float32, ("batch", 4), "tensor")
    assert x.bounds == ((1, 8), (4, 4))
    assert (y.name, y.shape) == ("y", ("batch", 3))
    assert model.metadata == {"auteur": "Zoë"}
    assert model.properties["graph_name"] == "graph"
    assert [port.kind for port in load("append").inputs] == ["sequence", "tensor"]


def test_inputs_go_by_name_by_position_or_in_a_dict(load):
    model, a, b = load("add"), floats(1, 2), floats(10, 20)
    for outputs in model(b=b, a=a), model(a, b), model(a, b=b), model({"b": b, "a": a}):
        assert [(name, y.tolist()) for name, y in outputs.items()] == [
            ("z", [11, 22]),
            ("c", [-1, -2]),
        ]


@pytest.mark.parametrize(
    "wrap",
    [
        np.asarray,
        read_only,
        memoryview,
        lambda x: array.array("f", x.tobytes()),
        lambda x: (ctypes.c_float * len(x)).from_buffer(x),
        lambda x: OnlyDlpack(read_only(x)),
        OldDlpack,
    ],
)
def test_inputs_are_not_copied(load, wrap):
    model, x = load("total"), wrap(np.ones(1 << 20, np.float32))
    tracemalloc.start()
    try:
        assert model(x)["y"] == 1 << 20
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_what_is_not_dense_is_converted(load):
    x = np.arange(32, dtype=np.float32).reshape(8, 4)
    misaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    model = load("layer")
    for given in x[::-2], np.asfortranarray(x), misaligned, np.broadcast_to(x[1], (3, 4)):
        np.testing.assert_array_equal(model(given)["y"], tiny_models.layer_of(given))
    np.testing.assert_array_equal(model(OnlyDlpack(x[::2]))["y"], tiny_models.layer_of(x[::2]))
    np.testing.assert_array_equal(model(x.astype(int).tolist())["y"], tiny_models.layer_of(x))
    assert load("total")([])["y"] == 0


def test_python_numbers_keep_their_values(load):
    model = load("integers")
    outputs = model([255, 3.0], [2**62 + 1, -1.0], [True, 0])
    assert [y.tolist() for y in outputs.values()] == [[255, 3], [2**62 + 1, -1], [True, False]]
    good = {"u": [1], "i": [1], "b": [True]}
    bad = [("u", [256]), ("u", [-1]), ("i", [1.5]), ("i", [2**63]), ("i", [float("nan")])]
    for name, value in [*bad, ("b", [2]), ("i", ["1"]), ("i", [[1], [2, 3]]), ("b", [None])]:
        with pytest.raises(InputError, match=f"input '{name}'"):
            model(good | {name: value})


@pytest.mark.parametrize(
    ("x", "kind", "found"),
    [
        (np.zeros((1, 4)), InputError, "is float64"),
        (np.zeros((1, 4), np.int32), InputError, "is int32"),
        (np.zeros((1, 4), ">f4"), InputError, "is >f4"),
        (OnlyDlpack(np.zeros((1, 4), np.int32)), InputError, "is int32"),
        ("photo.png", InputError, "is a str"),
        (None, InputError, "is None"),
        (np.zeros(4, np.float32), ShapeError, "has shape [4]"),
        (np.zeros((2, 5), np.float32), ShapeError, "has shape [2, 5]"),
        (np.zeros((9, 4), np.float32), ShapeError, "has shape [9, 4]"),
        (np.zeros((0, 4), np.float32), ShapeError, "has shape [0, 4]"),
        (np.zeros((1,) * 20, np.float32), ShapeError, f"has shape {[1] * 20}"),
    ],
)
def test_a_bad_input_is_named_with_what_was_found_and_expected(load, x, kind, found):
    model = load("layer")
    with pytest.raises(kind) as caught:
        model(x=x)
    assert caught.value.message == f"input 'x' {found}, but the model takes float32[batch=1:8, 4]"
    assert model([[0, 0, 0, 1]])["y"].tolist() == [[1.25, 1.5, 1.75]]


def test_bad_calls_are_refused(load):
    add, a = load("add"), floats(1, 2)
    with pytest.raises(InputError, match=r"missing input 'b'\nhint: the model takes 'a' float32"):
        add(a=a)
    for inputs in {"a": a, "\x1bb": a}, {"a": a, "b": a, "\x1bb": a}:
        with pytest.raises(InputError, match=r"no input '\\x1bb'"):
            add(inputs)
    with pytest.raises(InputError, match="'a' is given twice"):
        add(a, a=a)
    with pytest.raises(InputError, match="too many"):
        add(a, a, a)
    with pytest.raises(ShapeError, match=r"'a' of shape \[2\], 'b' of shape \[3\]"):
        add(a, floats(1, 2, 3))
    with pytest.raises(DataError, match="cannot run on this data"):
        load("pick")(floats(1, 2, 3), np.array([3]))
    with pytest.raises(UsageError, match="threads is -1"):
        load("add", threads=-1)


def test_outputs_whose_size_depends_on_data_outlive_later_calls(load):
    model = load("count")
    sizes = [3, 1_000_000, 0, 5]
    for size, outputs in [(size, model(size)) for size in sizes]:
        np.testing.assert_array_equal(outputs["y"], np.arange(size))


def test_a_model_still_runs_after_memory_ran_out(load):
    model = load("count")
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (mapped_bytes() + 2**30, limits[1]))
    try:
        with pytest.raises(hardtack.MachineError, match="bytes of memory"):
            model(2**30)
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    assert model(2)["y"].tolist() == [0, 1]


def test_sequences_are_lists_and_absent_optionals_are_none(load):
    items = [floats([1, 2], [3, 4]), floats([5, 6, 7]), np.zeros((0, 2), np.float32)]
    for count in range(3):
        ys = load("append")(items[:count], items[count])["ys"]
        assert [(y.shape, y.tolist()) for y in ys] == [
            (x.shape, x.tolist()) for x in items[: count + 1]
        ]
    with pytest.raises(InputError, match="'xs' is not a list"):
        load("append")(items[0], items[0])
    maybe = load("maybe")
    assert maybe() == maybe(None) == {"has": False, "y": None}
    assert [y.tolist() for y in maybe(floats(1, 2)).values()] == [True, [1, 2]]


NARROW = {
    "b": np.array([1.5, -3], ml_dtypes.bfloat16),
    "e": np.array([0.25, 448], ml_dtypes.float8_e4m3fn),
    "i": np.array([-8, 7], ml_dtypes.int4),
}


def test_narrow_types_are_those_of_ml_dtypes(load):
    for inputs in NARROW, {name: x.tolist() for name, x in NARROW.items()}:
        outputs = load("narrow")(inputs)
        assert [y.tolist() for y in outputs.values()] == [
            [1.5, -3],
            [0.25, 448],
            [-8, 7],
            [-1.5, 3],
        ]
        assert outputs["same"].dtype == ml_dtypes.int4
    with pytest.raises(InputError, match=r"'i' cannot be converted \(it holds 8"):
        load("narrow")(NARROW | {"i": [8, 0]})


def test_narrow_types_are_bits_without_ml_dtypes(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    model = load("narrow")
    bits = {name: x.view(f"u{x.itemsize}") for name, x in NARROW.items()}
    assert model(bits)["negated"].tolist() == [0xBFC0, 0x4040]
    with pytest.raises(InputError, match="install ml_dtypes"):
        model(bits | {"b": [1, 2]})


def test_the_seed_decides_random_results(load):
    model, inputs = load("noise"), {"x": np.zeros(8, np.float32)}
    draws = [model.run(inputs, seed=seed)["y"].tolist() for seed in (0, 2**40, 2**40)]
    assert model(inputs)["y"].tolist() == draws[0] != draws[1] == draws[2]


def test_a_stream_keeps_state(load):
    stream, x = load("running").stream(), floats([1, 2], [3, 4], [5, 6])
    assert stream(x).keys() == {"y"}
    fork = stream.copy()
    with pytest.raises(ShapeError):
        stream(x[:2])
    np.testing.assert_array_equal(stream(x=x)["y"], -2 * x)
    np.testing.assert_array_equal(stream.state["seen"], np.concatenate([x, x]))
    np.testing.assert_array_equal(fork(10 * x)["y"], -11 * x)
    assert stream.seed == 2
    stream.reset()
    np.testing.assert_array_equal(stream(x[:1])["y"], -x[:1])
    with pytest.raises(UsageError, match="needs a model with state"):
        load("add").stream()


def test_another_thread_runs_while_the_model_does(load):
    model, x = load("square"), np.ones((64, 64), np.float32)
    model(x)
    go, seen = threading.Lock(), []
    go.acquire()
    other = threading.Thread(target=lambda: seen.append(go.acquire()))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now only a thread that gives up the GIL lets another run.
    try:
        other.start()
        go.release()
        assert any(model(x) and seen for _ in range(100_000))
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("threads", [1, 3])
def test_threads_share_a_model(load, threads):
    model = load("square", threads=threads)

    def work(size):
        x = np.random.default_rng(size).integers(-4, 4, (size, size))
        expected, x = x @ x, x.astype(np.float32)
        return all(np.array_equal(model(x)["y"], expected) for _ in range(40))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(60, 124, 8)))


FORKING = """
import gc, os, sys, numpy as np, hardtack
model = hardtack.load(sys.argv[1], "square", threads=3)
x = np.ones((128, 128), np.float32)
for _ in range(10):
    model(x)
    if os.fork() == 0:
        is_right = (model(x)["y"] == 128).all() and len(os.listdir("/proc/self/task")) == 3
        del model
        gc.collect()
        os._exit(0 if is_right else 1)
    assert os.wait()[1] == 0
"""


def test_the_child_of_a_fork_starts_its_own_threads(folder):
    environment = os.environ | {"PYTHONPATH": str(Path(hardtack.__file__).parent.parent)}
    subprocess.run([sys.executable, "-c", FORKING, folder], env=environment, check=True, timeout=60)


def test_calls_leak_nothing(load):
    model, a, longer = load("add"), floats(1, 2), floats(1, 2, 3)
    pick, count, beyond = load("pick"), load("count"), np.array([3])

    def work():
        for _ in range(1000):
            model(a, a), model(a, OnlyDlpack(a)), count(3)
            for call, inputs in (
                (model, (a, longer)),
                (model, (a, beyond)),
                (pick, (longer, beyond)),
            ):
                with pytest.raises(InputError):
                    call(*inputs)
        gc.collect()
        return [sys.getrefcount(each) for each in (a, longer, beyond, a.dtype, beyond.dtype)]

    def growth():
        blocks = sys.getallocatedblocks()
        assert work() == references
        return sys.getallocatedblocks() - blocks

    references = work()
    # The interpreter's own caches fill for a while, but a leak would grow in every round.
    assert any(growth() < 100 for _ in range(5))


def test_a_model_that_goes_takes_its_library_threads_and_workspace(folder, tmp_path):
    library = shutil.copy(folder / "liball.so", tmp_path / "libgone.so")

    def use():
        Model(library, "square", threads=3)(np.ones((64, 64), np.float32))
        assert "libgone" not in Path("/proc/self/maps").read_text()
        return mapped_bytes(), len(os.listdir("/proc/self/fd"))

    gc.collect()
    mapped, files = use()
    later_mapped, later_files = [use() for _ in range(100)][-1]
    assert later_files == files
    assert later_mapped - mapped < 50 << 20  # A workspace maps 2 MB, and a thread's stack 1 MB.


def test_a_new_library_at_the_same_path_is_not_taken_for_the_old(package_environment, tmp_path):
    def build(operator, out):
        text = f"(float[1] x) => (float[1] y) {{ y = {operator}(x) }}"
        source = tiny_models.save(tmp_path / "same.onnx", text)
        return hardtack.build(source, emit="shared", out=out)[0].load()

    negate = build("Neg", tmp_path)
    rectify = build("Relu", tmp_path)
    unpickled = pickle.loads(pickle.dumps(negate))
    assert [model([2])["y"] for model in (negate, rectify, unpickled)] == [-2, 2, -2]


def test_what_is_not_a_library_of_the_model_is_refused(folder):
    with pytest.raises(UsageError, match="there is no file"):
        Model(folder / "libnone.so", "add")
    with pytest.raises(UsageError, match="holds no model 'other'"):
        Model(folder / "liball.so", "other")
    with pytest.raises(hardtack.MachineError, match=r"cannot load .*add\.h: invalid ELF"):
        Model(folder / "add.h", "add")
    with pytest.raises(UsageError, match=r"holds several models\nhint: name one of .*'add'"):
        hardtack.load(folder)
    with pytest.raises(UsageError, match=r"cannot read .*manifest\.json"):
        hardtack.load(folder.parent)
