"""`hardtack build`: the BUILT folder, the cache and the toolchain."""

import ctypes
import hashlib
import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

import tiny_models
from conftest import SANITIZING_GCC

ALL_KINDS = "exe,source,static,shared"
HOST = Path("dist/host")
X = np.arange(8, dtype=np.float32).reshape(2, 4) - 3


@pytest.fixture(autouse=True)
def _in_folder_with_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tiny_models.layer(tmp_path)


@pytest.fixture
def build_source(hardtack, tmp_path):
    """Builds source, which is quick, with a cache of its own. Tells whether the cache had it."""

    def run(*arguments, **env):
        env = {"HARDTACK_CACHE": tmp_path / "cache"} | env
        return "from the cache" in hardtack("build", *arguments, "--emit=source", env=env).stdout

    return run


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def checked_models(folder=HOST, target="host"):
    """The manifest's models by name, once it is seen to list exactly the files that are there."""
    files = contents(folder)
    manifest = json.loads(files.pop("manifest.json"))
    assert (manifest["format"], manifest["target"]) == (1, target)
    listed = [file for model in manifest["models"] for file in model["files"]]
    assert {file["path"] for file in listed} == set(files)
    assert {path for package in manifest["packages"] for path in package["files"]} == set(files)
    for file in listed:
        assert file["sha256"] == hashlib.sha256(files[file["path"]]).hexdigest()
        assert file["bytes"] == len(files[file["path"]])
    return {model["name"]: model for model in manifest["models"]}


def output_of(program, *options):
    np.save("x.npy", X)
    subprocess.run([program, "-i", "x.npy", "-o", "y.npy", *options], check=True)
    return np.load("y.npy")


def assert_is_the_layer(program):
    np.testing.assert_array_equal(output_of(program), tiny_models.layer_of(X))


def compiler_script(body):
    """A compiler that runs some shell commands, and then gcc."""
    Path("cc").write_text(f'#!/bin/sh\n{body}\nexec gcc "$@"\n')
    Path("cc").chmod(0o755)
    return "./cc"


def test_the_listing_shows_a_subfolder_as_one_row(hardtack):
    rows = hardtack("build", "layer.onnx", "--emit=source").stdout.splitlines()
    listed = [row.split()[0].removeprefix("dist/host/") for row in rows]
    assert listed == ["hardtack/", "layer.c", "layer.c.weights", "layer.h"]


@pytest.mark.parametrize("kind", ["exe", "source"])
def test_the_licence_of_the_runtime_travels_with_it(hardtack, kind):
    assert "licence" not in hardtack("build", "layer.onnx", "--emit", kind, "--json").stdout
    licence = (Path(__file__).parent.parent / "LICENSE").read_text()
    assert (HOST / "hardtack-licence.txt").read_text() == licence
    checked_models()


def test_the_folder_and_its_manifest(hardtack):
    hardtack("build", "layer.onnx", "--emit", ALL_KINDS, "--dim", "batch=1:2:8")
    model = checked_models()["layer"]
    assert set(os.listdir(HOST)) == {
        *("layer", "layer.c", "layer.c.weights", "layer.h", "liblayer.a", "liblayer.so"),
        *("hardtack", "hardtack-licence.txt", "manifest.json"),
    }
    assert model["model_sha256"] == hashlib.sha256(Path("layer.onnx").read_bytes()).hexdigest()
    assert model["options"] == {
        "emit": ALL_KINDS.split(","),
        "shape": [],
        "dim": ["batch=1:2:8"],
        **{option: [] for option in ("fix", "from", "to", "state", "op")},
        "cc": "",
        "precision": "f32",
        "optimize": "speed",
    }
    batch = {"label": "batch", "min": 1, "typical": 2, "max": 8}
    assert model["inputs"] == [{"name": "x", "type": "float32", "shape": [batch, 4]}]
    assert [(port["name"], port["shape"][1]) for port in model["outputs"]] == [("y", 3)]
    assert model["weights_bytes"] == (HOST / "layer.c.weights").stat().st_size
    assert (HOST / "layer").stat().st_size < 100_000
    assert_is_the_layer(HOST / "layer")


@pytest.mark.slow
def test_same_input_same_bytes(hardtack, tmp_path):
    elsewhere = tmp_path / "a folder, élsewhere"
    elsewhere.mkdir()
    shutil.copy("layer.onnx", elsewhere)
    hardtack("build", "layer.onnx", "--emit", ALL_KINDS)
    hardtack(
        "build",
        elsewhere / "layer.onnx",
        "--emit",
        ALL_KINDS,
        cwd=elsewhere,
        env={"HARDTACK_CACHE": "cache"},
    )
    assert contents(elsewhere / HOST) == contents(HOST)


@pytest.mark.slow
def test_the_sources_build_the_executable(hardtack):
    hardtack("build", "layer.onnx", "--emit", "source", env={"HARDTACK_ZIG": "absent"})
    subprocess.run([HOST / "hardtack/build-layer.sh"], check=True)
    assert_is_the_layer(HOST / "layer")


@pytest.mark.slow
def test_a_compiler_with_arguments(hardtack):
    hardtack("build", "layer.onnx", "--emit", ALL_KINDS, "--cc", SANITIZING_GCC)
    assert "gcc" in checked_models()["layer"]["compiler"]
    assert b"__asan_report" in (HOST / "liblayer.a").read_bytes()
    assert_is_the_layer(HOST / "layer")


def test_models_share_a_folder_and_replace_only_themselves(hardtack):
    hardtack("build", "layer.onnx", "--emit", ALL_KINDS)
    hardtack("build", "a=layer.onnx", "b=layer.onnx", "--emit", "source")
    hardtack("build", "layer.onnx")
    assert list(checked_models()) == ["a", "b", "layer"]
    assert (HOST / "liblayer.so").exists()
    hardtack("build", "layer.onnx", env={"HARDTACK_ISA": "generic"})
    assert list(checked_models()) == ["a", "b", "layer"]
    assert not (HOST / "liblayer.so").exists()
    assert "several models: a, b, layer" in hardtack("bench", HOST, status=2).stderr
    assert "--emit exe" in hardtack("bench", HOST, "--name=a", status=2).stderr


@pytest.mark.slow
def test_an_earlier_source_package_gains_the_files_that_newer_sources_need(hardtack):
    """Only listed files are sent to a device, or outlast the package that brought them."""
    hardtack("build", "layer.onnx", "--emit=source")
    newer = "hardtack/sizes.h"
    manifest = json.loads((HOST / "manifest.json").read_text())
    [model], [package] = manifest["models"], manifest["packages"]
    files = sorted(package["files"])
    model["files"] = [file for file in model["files"] if file["path"] != newer]
    package["files"].remove(newer)
    (HOST / "manifest.json").write_text(json.dumps(manifest))
    (HOST / newer).unlink()

    hardtack("build", "other=layer.onnx", "--emit=source")
    assert sorted(file["path"] for file in checked_models()["layer"]["files"]) == files


def test_a_library_of_several_models_lasts_until_one_changes(hardtack):
    both = ["build", "det=layer.onnx", "rec=layer.onnx", "--emit=source,shared"]
    assert hardtack(*both).stdout.count("libdet_rec.so") == 1
    library = ctypes.CDLL(HOST / "libdet_rec.so")
    assert library.det_invoke and library.rec_invoke
    use = '#include "det_rec.h"\nint main(void) { return det_describe() == rec_describe(); }'
    command = ["gcc", "-Werror", "-fsyntax-only", "-I", HOST, "-xc", "-"]
    subprocess.run(command, input=use, text=True, check=True)

    before = contents(HOST)
    assert "from the cache" in hardtack(*both).stdout
    hardtack("build", "det=layer.onnx", "--emit=source")
    assert contents(HOST) == before

    done = hardtack("build", "det=layer.onnx", "--emit=source", "--dim", "batch=2")
    assert "outdates the shared package of det and rec" in done.stderr
    assert [model["options"]["emit"] for model in checked_models().values()] == [["source"]] * 2
    assert not (HOST / "libdet_rec.so").exists()


@pytest.mark.slow
def test_a_library_gives_way_to_another_of_its_name(hardtack):
    hardtack("build", "a=layer.onnx", "b=layer.onnx", "--emit=static", "--name=all")
    done = hardtack("build", "a=layer.onnx", "c=layer.onnx", "--emit=static", "--name=all")
    assert "outdates the static package of a and b" in done.stderr
    assert list(checked_models()) == ["a", "c"]
    hardtack("build", "all=layer.onnx", "--emit=source")
    assert list(checked_models()) == ["all"]


def test_a_manifest_need_not_list_packages(hardtack):
    hardtack("build", "a=layer.onnx", "--emit=source")
    manifest = json.loads((HOST / "manifest.json").read_text())
    del manifest["packages"]
    (HOST / "manifest.json").write_text(json.dumps(manifest))
    hardtack("build", "b=layer.onnx", "--emit=source")
    assert list(checked_models()) == ["a", "b"]


def test_targets_built_together_are_as_if_built_alone(hardtack):
    targets = {"pi4": "pi4", "alpine": "linux-x86_64", "pi-zero": "pi-zero", "host": "host"}
    source = ["build", "layer.onnx", "--emit=source"]
    hardtack(*source, "-t", "pi4,alpine", "-t", "pi-zero", "-t", "host,pi4")
    assert set(os.listdir("dist")) == set(targets)
    for typed, name in targets.items():
        hardtack(*source, "-t", name, "-o", "alone", env={"HARDTACK_CACHE": "cache"})
        assert list(checked_models(f"dist/{typed}", name)) == ["layer"]
        assert contents(f"dist/{typed}") == contents(f"alone/{name}")


def test_a_target_under_both_its_names_is_built_once(build_source):
    assert build_source("layer.onnx", "-t", "alpine,linux-x86_64")
    assert contents("dist/alpine") == contents("dist/linux-x86_64")
    assert len(list(Path("cache").rglob("*.weights"))) == 1


def test_a_rebuild_keeps_the_user_s_own_files(hardtack):
    hardtack("build", "layer.onnx", "--emit", "source")
    (HOST / "notes.txt").write_text("mine")
    hardtack("build", "layer.onnx", env={"HARDTACK_ISA": "generic"})
    assert set(os.listdir(HOST)) == {"layer", "hardtack-licence.txt", "manifest.json", "notes.txt"}


@pytest.mark.parametrize(
    ("file", "name"), [("-x y$(z)", "x_y_z"), ("main", "m_main"), ("hardtack", "m_hardtack")]
)
def test_odd_file_names(hardtack, file, name):
    shutil.copy("layer.onnx", f"{file}.onnx")
    hardtack("build", f"./{file}.onnx", "--emit", "exe,source")
    assert_is_the_layer(HOST / name)


@pytest.mark.parametrize(
    ("arguments", "env", "status", "cause", "cure"),
    [
        (["--name", "../up"], {}, 2, "C identifier", "call it up"),
        (["layer.onnx"], {}, 2, "would both be called layer", "NAME=MODEL"),
        (["Layer=layer.onnx"], {}, 2, "would both be called LAYER", "NAME=MODEL"),
        (["--emit", "floppy"], {}, 2, "cannot emit 'floppy'", "exe, source"),
        (
            ["-t", "host,cortex-m4", "--emit=shared"],
            {},
            2,
            "'shared' package for cortex-m4",
            "static",
        ),
        (["b=layer.onnx", "--emit=static", "--name=b"], {}, 2, "both be called b", "--name"),
        (["-t", "pi4,pi5", "--cc=gcc"], {}, 2, "for pi4: gcc compiles for", "leave out --cc"),
        (["-t", "abacus"], {}, 2, "no target 'abacus'", "host"),
        ([], {"HARDTACK_ISA": "mmx"}, 2, "HARDTACK_ISA", "avx2"),
        ([], {"HARDTACK_CACHE_MB": "big"}, 2, "HARDTACK_CACHE_MB", "megabytes"),
        ([], {"HARDTACK_CACHE": "layer.onnx/cache"}, 3, "cache is not usable", "HARDTACK_CACHE"),
        ([], {"HARDTACK_ZIG": "absent"}, 3, "not a program", "unset it"),
        (["--cc", "gcc -fno-such-flag"], {}, 3, "-fno-such-flag", "--cc"),
    ],
)
def test_refusals(hardtack, arguments, env, status, cause, cure):
    message = hardtack("build", "layer.onnx", *arguments, env=env, status=status).stderr
    assert cause in message
    assert cure in message
    assert not Path("dist").exists()


def test_without_zig(hardtack_path, tmp_path):
    Path("bin").mkdir()
    command = [shutil.copy(hardtack_path, "bin"), "build", "layer.onnx"]
    env = {"PATH": str(tmp_path), "HARDTACK_CACHE": "cache"}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 3
    assert "pip install ziglang" in done.stderr


@pytest.mark.parametrize(("body", "status"), [("exit 1", 3), ("kill -KILL $PPID; exit", -9)])
def test_a_failed_or_killed_build_leaves_the_last_good_one(hardtack, body, status):
    hardtack("build", "layer.onnx")
    before = contents(HOST)
    hardtack("build", "layer.onnx", "--cc", compiler_script(body), status=status)
    assert contents(HOST) == before


def test_a_failure_to_install_leaves_the_last_good_one(hardtack):
    hardtack("build", "layer.onnx")
    before = contents(HOST)
    (HOST / "layer.h").mkdir()
    assert "layer.h" in hardtack("build", "layer.onnx", "--emit=source", status=2).stderr
    assert contents(HOST) == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "in format 2"),
        ('"inputs"', '"input"', "damaged"),
        ('"path": "layer.c"', '"path": "../../layer.onnx"', "not a path inside"),
        ("{", "[" * 100_000, "damaged"),
        ('"weights_bytes": ', '"weights_bytes": 9e74, "was": ', "out of range"),
    ],
    ids=["newer", "incomplete", "leading outside", "deep", "huge"],
)
def test_a_manifest_that_cannot_be_trusted_is_left_alone(hardtack, old, new, cause):
    hardtack("build", "layer.onnx", "--emit=source")
    manifest = HOST / "manifest.json"
    manifest.write_text(manifest.read_text().replace(old, new, 1))
    before = contents(".")
    assert cause in hardtack("build", "layer.onnx", "--emit=source", status=2).stderr
    assert contents(".") == before


def test_builds_at_once(build_source):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda name: build_source(f"{name}=layer.onnx"), "aabbcd"))
    assert list(checked_models()) == list("abcd")


@pytest.mark.slow
def test_the_model_is_compiled_once_and_then_never(hardtack, tmp_path):
    log = tmp_path / "log"
    arguments = [
        "build",
        "layer.onnx",
        "--emit=static,shared",
        "--cc",
        compiler_script(f'echo "$@" >>{log}'),
    ]
    assert "from the cache" not in hardtack(*arguments).stdout
    assert log.read_text().count("layer.c") == 1
    log.unlink()
    assert "from the cache" in hardtack(*arguments).stdout
    assert not log.exists()
    compiler_script("# A new release.")
    assert "from the cache" not in hardtack(*arguments).stdout


def test_the_cache_goes_by_content_and_options(build_source):
    assert not build_source("layer.onnx")
    Path("copy").mkdir()
    assert build_source(shutil.copy("layer.onnx", "copy"))
    assert not build_source("layer.onnx", "--dim", "batch=2")
    assert not build_source("layer.onnx", "--shape", "x=3x4")
    assert not build_source("layer.onnx", "--name", "other")
    assert not build_source("layer.onnx", HARDTACK_ISA="avx2x2")


def test_new_external_weights_reach_the_executable(hardtack):
    onnx.save(
        onnx.load("layer.onnx"),
        "layer.onnx",
        save_as_external_data=True,
        location="data",
        size_threshold=0,
    )
    hardtack("build", "layer.onnx")
    stamp = os.stat("data")
    (2 * tiny_models.WEIGHTS).tofile("data")
    os.utime("data", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    hardtack("build", "layer.onnx")
    np.testing.assert_array_equal(output_of(HOST / "layer"), 2 * tiny_models.layer_of(X))


@pytest.mark.parametrize("file", ["layer.c.weights", "manifest.json"])
def test_a_damaged_cache_entry_is_made_again(build_source, file):
    build_source("layer.onnx")
    good = contents(HOST)
    (cached,) = Path("cache").rglob(file)
    cached.write_bytes(cached.read_bytes()[::-1])
    assert not build_source("layer.onnx")
    assert contents(HOST) == good
    assert build_source("layer.onnx")


def test_the_cache_keeps_to_its_limit(build_source):
    for name in "abc":
        build_source(f"{name}=layer.onnx", HARDTACK_CACHE_MB=0)
    assert [path.name for path in Path("cache").rglob("*.weights")] == ["c.c.weights"]
