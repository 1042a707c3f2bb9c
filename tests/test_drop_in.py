"""--emit onnxruntime: programs built for ONNX Runtime print the same with either library."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
import pytest

import tiny_models

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "tests" / "drop_in"
RELEASES = ROOT / "build" / "onnxruntime"  # ./dev test fills it.
OLD, NEW = "1.15.1", "1.24.2"
STRICT = ["-Wall", "-Wextra", "-Werror"]
QEMU_ARM = ["qemu-arm", "-cpu", "cortex-a7", "-L", "/usr/arm-linux-gnueabihf"]
QEMU_AARCH64 = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu"]

# Small integers, so that every result is exact.
WIDE = np.random.default_rng(0).integers(-4, 5, (256, 256)).astype(np.float32)

pytestmark = pytest.mark.slow


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, **options)
    assert done.returncode == 0, done.stderr
    return done


def release(version):
    if not (RELEASES / version / "include/onnxruntime").is_dir():
        pytest.skip(f"ONNX Runtime {version} is missing: ./dev test gets it if micromamba is there")
    return RELEASES / version


def save_net(folder):
    """As exporters often do, it declares a size for `rows` that holds only for some inputs."""
    text = """(float[batch, 4] x, int64[count] ids)
        => (float[batch, 3] y, float[2, 3] rows, int64[2, hits] found) {
        product = MatMul(x, weights)
        y = Relu(product)
        rows = Gather(weights, ids)
        found = NonZero(y)
    }"""
    model = onnx.load(tiny_models.save(folder / "net.onnx", text, weights=tiny_models.WEIGHTS))
    model.producer_name, model.domain, model.model_version = "a test", "org.example", 0
    model.doc_string, model.graph.doc_string = 'It says "hello".', "Größe ??/"
    onnx.helper.set_model_props(model, {"names": "cat, dog"})
    onnx.save(model, folder / "net.onnx")


def save_wide(folder, weights):
    folder.mkdir(exist_ok=True)
    text = "(float[batch, 256] x) => (float[batch, 256] y) { y = MatMul(x, weights) }"
    path = tiny_models.save(folder / "wide.onnx", text, weights=weights)
    onnx.save(onnx.load(path), path, save_as_external_data=True, location="wide.data")
    return path


def save_containers(folder):
    text = """(seq(float[n, 2]) items, optional(float[2]) extra)
        => (seq(float[n, 2]) longer, float[m, 2] joined, optional(float[2]) same) {
        joined = ConcatFromSequence<axis = 0>(items)
        longer = SequenceInsert(items, joined)
        same = Identity(extra)
    }"""
    tiny_models.save(folder / "containers.onnx", text)


def save_classes(folder):
    text = """<ir_version: 9, opset_import: ["": 18, "ai.onnx.ml": 1]> graph (float[n, 2] x)
        => (string[n] label, seq(map(string, float)) named, seq(map(int64, float)) numbered) {
        best, scores = ai.onnx.ml.LinearClassifier<
            coefficients = [1.0, 0.0, 0.0, 1.0, -1.0, -1.0], intercepts = [0.0, 0.5, 0.0],
            classlabels_strings = ["pear", "apple", "fig"]>(x)
        label = Identity(best)
        named = ai.onnx.ml.ZipMap<classlabels_strings = ["pear", "apple", "fig"]>(scores)
        numbered = ai.onnx.ml.ZipMap<classlabels_int64s = [7, -2, 3]>(scores)
    }"""
    model = onnx.parser.parse_model(text)
    for output in model.graph.output[1:]:
        output.type.sequence_type.elem_type.map_type.value_type.tensor_type.ClearField("shape")
    onnx.save(model, folder / "classes.onnx")


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    save_net(folder)
    save_wide(folder, WIDE)
    save_wide(folder / "tuned", -WIDE)
    save_containers(folder)
    save_classes(folder)
    return folder


@pytest.fixture(scope="module")
def drop_in(hardtack, models):
    """Gives the folder of a library that holds all the models."""

    def build(target="host", *options):
        files = [*sorted(models.glob("*.onnx")), f"tuned={models}/tuned/wide.onnx"]
        out = models / ("dist" if not options else "other")
        hardtack("build", *files, "-t", target, "--emit=onnxruntime", "-o", out, *options)
        return out / target

    return build


def compile_program(folder, source, library, *flags, headers=NEW, compiler=None):
    include = release(headers) / "include/onnxruntime/core/session"
    compiler = compiler or ("cc" if source.endswith(".c") else "c++")
    program = folder / Path(source).stem
    flags = [*STRICT, *flags, "-isystem", include, "-pthread"]
    flags.append("-Wl,--allow-shlib-undefined")  # A release may bring a newer libstdc++ with it.
    call(compiler, *flags, SOURCES / source, library, "-o", program)
    return program


def run(command, libraries, models):
    return call(*command, cwd=models, env=os.environ | {"LD_LIBRARY_PATH": str(libraries)})


def real_library(version, folder):
    """The newest is in the Python package, which has no headers and no link for its SONAME."""
    if version != onnxruntime.__version__:
        return release(version) / "lib" / "libonnxruntime.so"
    link = folder / "libonnxruntime.so.1"
    link.symlink_to(Path(onnxruntime.__file__).parent / "capi" / f"libonnxruntime.so.{version}")
    return link


def stand_in(folder, version, compiler="cc"):
    """A library to link against, with the SONAME and the version node of that release."""
    has_own_soname = int(version.split(".")[1]) <= 18
    soname = f"libonnxruntime.so.{version if has_own_soname else 1}"
    folder = folder / "stand-in"
    folder.mkdir()
    (folder / "map").write_text(f"VERS_{version} {{ global: OrtGetApiBase; local: *; }};")
    (folder / "empty.c").write_text("void* OrtGetApiBase(void) { return 0; }")
    flags = ["-shared", "-fPIC", "-Wl,--version-script=map", f"-Wl,-soname,{soname}"]
    call(compiler, *flags, "empty.c", "-o", soname, cwd=folder)
    return folder / soname


@pytest.fixture(scope="module")
def real_output(models, tmp_path_factory):
    """What a program prints with the real library."""
    outputs = {}

    def output(source):
        if source not in outputs:
            folder = tmp_path_factory.mktemp("real")
            library = real_library(NEW, folder)
            program = compile_program(folder, source, library)
            outputs[source] = run([program], library.parent, models).stdout
        return outputs[source]

    return output


@pytest.mark.parametrize("source", ["tour.c", "wrapper.cc"])
@pytest.mark.parametrize("version", [OLD, NEW, onnxruntime.__version__])
def test_a_program_prints_the_same_with_either_library(drop_in, models, tmp_path, version, source):
    library = real_library(version, tmp_path)
    program = compile_program(tmp_path, source, library, headers=OLD if version == OLD else NEW)
    assert f"VERS_{version}" in call("readelf", "-V", program).stdout
    expected = run([program], library.parent, models).stdout
    swapped = run([program], drop_in(), models)
    assert swapped.stdout == expected
    assert swapped.stderr == ""


@pytest.mark.parametrize("version", ["1.10.0", "1.18.2", "1.40.5"])
def test_one_file_serves_any_release_under_its_name(
    drop_in, models, real_output, tmp_path, version
):
    library = stand_in(tmp_path, version)
    program = compile_program(tmp_path, "tour.c", library, f"-DAPI_VERSION={version[2:4]}")
    shutil.copy(drop_in() / library.name, library)
    swapped = run([program], library.parent, models)
    assert (swapped.stdout, swapped.stderr) == (real_output("tour.c"), "")


@pytest.mark.parametrize(
    ("target", "compiler", "emulator", "source"),
    [
        ("pi2", "arm-linux-gnueabihf-gcc", QEMU_ARM, "tour.c"),
        ("pi2", "arm-linux-gnueabihf-g++", QEMU_ARM, "wrapper.cc"),
        ("pi4", "aarch64-linux-gnu-gcc", QEMU_AARCH64, "tour.c"),
        ("host", "musl-gcc", [], "tour.c"),
    ],
    ids=["ARMv7, C", "ARMv7, C++", "AArch64", "musl"],
)
def test_other_platforms(
    drop_in, models, real_output, tmp_path, target, compiler, emulator, source
):
    library = stand_in(tmp_path, "1.16.3", compiler.replace("g++", "gcc"))
    program = compile_program(tmp_path, source, library, "-Wno-psabi", compiler=compiler)
    swapped = run([*emulator, program], drop_in(target), models)
    assert (swapped.stdout, swapped.stderr) == (real_output(source), "")


@pytest.mark.parametrize("source", ["tour.c", "wrapper.cc"])
def test_no_leak_and_no_bad_access(drop_in, models, real_output, tmp_path, source):
    sanitize = "-fsanitize=address,undefined -fno-sanitize-recover=all"
    folder = drop_in("host", f"--cc=cc -O0 {sanitize} {' '.join(STRICT)}")
    program = compile_program(tmp_path, source, folder / "libonnxruntime.so", *sanitize.split())
    assert run([program], folder, models).stdout == real_output(source)


@pytest.fixture(scope="module")
def beyond(drop_in, models, tmp_path_factory):
    library = drop_in() / "libonnxruntime.so"
    folder = tmp_path_factory.mktemp("beyond")
    program = compile_program(folder, "beyond.c", library, "-I", ROOT / "runtime")
    return lambda *arguments: run([program, *arguments], library.parent, models)


def numbers(done):
    return [float(word) for word in done.stdout.split()]


def test_a_call_that_is_not_implemented_names_itself(beyond):
    lines = [line.split(" ", 2) for line in beyond("refusals").stdout.splitlines()]
    assert {"AddInitializer", "RegisterCustomOpsLibrary", "after"} < {name for name, *_ in lines}
    for name, code, message in lines:
        assert code == "9"
        assert name in message


def test_a_model_that_was_not_compiled_in_is_refused(beyond, tmp_path):
    other = tiny_models.layer(tmp_path).rename(tmp_path / "wide.onnx")
    said = beyond("load", other).stdout
    assert re.match(r"refused 4 .*wide.onnx \(SHA-256 \w{64}\) was not compiled .* net \(", said)


def test_external_data_tells_models_apart(beyond, models, tmp_path):
    assert (models / "wide.onnx").read_bytes() == (models / "tuned/wide.onnx").read_bytes()
    assert numbers(beyond("load", "wide.onnx")) == list(WIDE.sum(0))
    assert numbers(beyond("load", "tuned/wide.onnx")) == list(-WIDE.sum(0))

    third = save_wide(tmp_path, 2 * WIDE)
    assert re.match(r"refused 4 .* the data that is now in", beyond("load", third).stdout)
    (tmp_path / "wide.data").unlink()
    assert re.match(r"refused 3 cannot read .*wide.data", beyond("load", third).stdout)


def test_an_output_may_share_an_inputs_memory(beyond):
    assert numbers(beyond("in-place")) == list(WIDE.sum(0))


def test_a_setting_that_would_change_results_gets_a_warning(beyond):
    assert "enable_gelu_approximation has no effect" in beyond("inexact").stderr


@pytest.mark.parametrize("target", ["host", "pi2"])
def test_the_library_asks_only_for_what_glibc_and_musl_agree_on(drop_in, target):
    library = drop_in(target) / "libonnxruntime.so"
    assert "NEEDED" not in call("readelf", "-d", library).stdout
    rows = [
        line.split() for line in call("readelf", "-W", "--dyn-syms", library).stdout.split("\n")
    ]
    symbols = [row for row in rows if len(row) == 8 and row[0] != "Num:"]
    assert all(row[7].startswith("Ort") for row in symbols if row[6] != "UND")
    weak = {row[7] for row in symbols if row[4] == "WEAK"}
    assert weak >= {"pthread_attr_setstacksize", "pthread_create", "pthread_join"}
    agreed = r"""mem(cpy|move|set|cmp)|bcmp|str(len|cmp|dup|rchr|error|toll)|v?snprintf|fprintf
        |stderr|[mc]alloc|realloc|free|posix_memalign|f(open|read|error|close)|__errno_location
        |getauxval|sched_(yield|getaffinity)
        |pthread_(create|join|mutex_\w+|attr_(init|setstacksize|destroy)
        |cond_(init|wait|broadcast|destroy))"""
    if target == "host":
        agreed += "|mmap|munmap|madvise"
    needed = {row[7] for row in symbols if row[6] == "UND"}
    assert {name for name in needed if not re.fullmatch(agreed, name, re.VERBOSE)} == set()


def test_links_come_and_go_with_the_library(hardtack, tmp_path):
    model = tiny_models.layer(tmp_path)
    folder = tmp_path / "host"
    hardtack("build", model, "--emit=onnxruntime", "-o", tmp_path)
    [package] = json.loads((folder / "manifest.json").read_text())["packages"]
    links = {path.name: str(path.readlink()) for path in folder.iterdir() if path.is_symlink()}
    assert links == package["links"]
    assert links["libonnxruntime.so.1.10.0"] == links["libonnxruntime.so.1"] == "libonnxruntime.so"

    hardtack("build", model, "--emit=source", "-o", tmp_path)
    assert (folder / "libonnxruntime.so.1").exists()
    hardtack("build", model, "--emit=source", "--dim=batch=2", "-o", tmp_path)
    assert list(folder.glob("libonnxruntime*")) == []


@pytest.mark.parametrize("option", ["--to=product", "--from=product", "--fix=x=1,2,3,4"])
def test_a_changed_model_cannot_pass_for_its_file(hardtack, tmp_path, option):
    model = tiny_models.layer(tmp_path)
    said = hardtack("build", model, "--emit=onnxruntime", option, "-o", tmp_path, status=2).stderr
    assert f"cannot go with {option.split('=')[0]}" in said


def test_a_shared_library_cannot_take_its_name(hardtack, tmp_path):
    build = ["build", tiny_models.layer(tmp_path), "--name=onnxruntime", "-o", tmp_path]
    done = hardtack(*build, "--emit=shared,onnxruntime", status=2)
    assert "both be called libonnxruntime.so" in done.stderr
    assert not (tmp_path / "host").exists()
