"""The source and the libraries, used from C and C++ as docs/c-interface.md says."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import tiny_models

ROOT = Path(__file__).resolve().parent.parent
STRICT = ["-Wall", "-Wextra", "-Werror"]

RANDOM = np.random.default_rng(0)
TABLE = RANDOM.standard_normal((10, 96), np.float32)
WEIGHTS = RANDOM.standard_normal((96, 200), np.float32) / 10


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(hardtack, tmp_path_factory):
    """A folder with the models `layer`, `fixed` and `lookup`, in every kind."""
    folder = tmp_path_factory.mktemp("built")
    text = """(int64[batch] ids) => (float[batch, 200] y) {
        rows = Gather(table, ids)
        product = MatMul(rows, weights)
        y = Tanh(product)
    }"""
    lookup = tiny_models.save(folder / "lookup.onnx", text, table=TABLE, weights=WEIGHTS)
    layer = tiny_models.layer(folder)
    for model in ([layer], [f"fixed={layer}", "--shape=x=1x4"], [lookup, "--dim=batch=1:64"]):
        hardtack("build", *model, "--emit=exe,source,static,shared", "-o", folder)
    return folder / "host"


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("example", [0, 1], ids=["fixed shapes", "any shapes"])
def test_the_examples_in_the_manual(built, example):
    page = (ROOT / "docs/c-interface.md").read_text()
    Path("app.c").write_text(re.findall(r"```c\n(.*?)```", page, re.DOTALL)[example])
    libraries = [built / "libfixed.a", built / "liblayer.a", built / "hardtack/hardtack_pool.c"]
    call("cc", *STRICT, "-I", built, "app.c", *libraries, "-pthread")
    printed = np.array(call("./a.out").split(), float)
    np.testing.assert_array_equal(printed, tiny_models.layer_of(np.array([1, 2, 3, 4])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("compiler", "models"),
    [
        ("gcc -fsanitize=address,undefined -fno-sanitize-recover=all", "{}.c"),
        ("clang -O2", "{}.c"),
        ("gcc", "lib{}.a"),
        ("clang", "lib{}.so"),
    ],
)
def test_two_models_in_a_program_of_c_plus_plus(built, compiler, models):
    sources = [ROOT / "tests/runtime/caller.cc", built / "hardtack/hardtack_pool.c"]
    sources += [built / models.format(name) for name in ("layer", "lookup")]
    call(*compiler.split(), *STRICT, "-I", built, *sources, "-lstdc++", "-pthread")
    printed = np.array(call("./a.out", env={"LD_LIBRARY_PATH": built}).split(), float)
    np.testing.assert_allclose(printed, np.tanh(TABLE @ WEIGHTS).ravel(), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("cc", ["", "gcc", "clang", "gcc -O0", "clang -O0"])
def test_libraries_need_nothing_and_export_only_their_own(hardtack, built, cc):
    folder = built
    if cc:
        hardtack("build", built.parent / "lookup.onnx", "--emit=static,shared", "--cc", cc)
        folder = Path("dist/host")
    shared, static = folder / "liblookup.so", folder / "liblookup.a"
    exports = {
        f"lookup_{name}" for name in ("invoke", "output_shapes", "workspace_bytes", "describe")
    }
    assert set(call("nm", "--dynamic", "--just-symbols", shared).split()) == exports
    assert "NEEDED" not in call("readelf", "--dynamic", shared)
    assert not call("nm", "--undefined-only", "--just-symbols", static).split()
    sections = (line.split() for line in call("size", "-A", static).splitlines())
    writable = [
        int(row[1]) for row in sections if row and re.match(r"\.(bss|data(?!\.rel\.ro))", row[0])
    ]
    assert sum(writable) <= 4


def test_threads_give_the_same_bits(built):
    np.save("ids.npy", np.arange(61) % 10)
    for threads in "125":
        call(built / "lookup", "-i", "ids.npy", "-o", f"{threads}.npy", "--threads", threads)
    assert Path("1.npy").read_bytes() == Path("2.npy").read_bytes() == Path("5.npy").read_bytes()


def test_the_executable_reports_a_bad_index(built):
    np.save("ids.npy", [3, 10])
    done = subprocess.run([built / "lookup", "-i", "ids.npy", "-o", "y.npy"], capture_output=True)
    assert done.returncode == 2
    assert b"cannot run on this data" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_hostile_names_stay_text(hardtack, tmp_path, compiler):
    name = '*/ #error "out" /* ??/\n#error %s%n {0} \\\n\x1b[2J \u202e é'
    path = tiny_models.rename_input(tiny_models.layer(tmp_path), name)
    model = onnx.load(path)
    for number, node in enumerate(model.graph.node):
        node.name = f"{name}{number}\\"
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = name
    model.graph.node[-1].output[0] = model.graph.output[0].name = "int"
    model.producer_name = name
    model.metadata_props.add(key=name, value=name)
    onnx.save(model, path)

    hardtack("build", path, "--cc", " ".join([compiler, "-O0", "-std=c99", *STRICT]))
    (described,) = json.loads(Path("dist/host/manifest.json").read_text())["models"]
    assert described["inputs"][0]["name"] == name
    x = np.ones((2, 4), np.float32)
    np.savez("in.npz", **{name: x})
    call("dist/host/layer", "-i", "in.npz", "-o", "out.npz")
    np.testing.assert_array_equal(np.load("out.npz")["int"], tiny_models.layer_of(x))
    assert not {"\x1b", "\u202e"} & set(call("dist/host/layer", "--info"))
