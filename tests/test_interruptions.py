"""A kill, a full disk, a rival build or a damaged cache leaves nothing wrong behind.

The first two strike at one call after another, through tests/runtime/mishaps.c. A small tmpfs
also fills up for real.
"""

import hashlib
import itertools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import tiny_models

MANIFEST = "host/manifest.json"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


class Rebuild:
    """`dist` holds the build of an old model, beside another model. A new one is to replace it."""

    def __init__(self, hardtack, folder):
        self._hardtack, self._folder = hardtack, folder
        self.dist, self.cache = folder / "dist", folder / "cache"
        for name, factor, node in [("old", 1, "Relu"), ("new", 2, "Tanh")]:
            text = (
                f"(float[1, 4] {name}) => (float[1, 3] y) {{ p = MatMul({name}, w) y = {node}(p) }}"
            )
            tiny_models.save(folder / f"{name}.onnx", text, w=factor * tiny_models.WEIGHTS)
        self.build("old", name="other")
        self.build("new")
        self.new = contents(self.dist)
        self.build("old")
        self.old = contents(self.dist)
        self._start = shutil.copytree(self.dist, folder / "start")

    def build(self, model, name="net", status=0, **env):
        arguments = [f"{name}={self._folder / model}.onnx", "--emit=source", "-o", self.dist]
        env["HARDTACK_CACHE"] = self.cache
        return self._hardtack("build", *arguments, status=status, env=env)

    def start_again(self):
        shutil.rmtree(self.cache)
        shutil.rmtree(self.dist)
        shutil.copytree(self._start, self.dist)


@pytest.fixture
def rebuild(hardtack, tmp_path):
    """In memory if it can be: some disks take minutes to remove so many files."""
    parent = "/dev/shm" if os.access("/dev/shm", os.W_OK) else tmp_path
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Rebuild(hardtack, Path(folder))


@pytest.fixture(scope="module")
def mishaps(tmp_path_factory):
    library = tmp_path_factory.mktemp("mishaps") / "mishaps.so"
    source = Path(__file__).parent / "runtime/mishaps.c"
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", library, "-ldl"], check=True)
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def failed_builds(rebuild, mishaps, variable, step=1):
    """Yields after each, and then sees that the next build, with that cache, mends everything."""
    for call in itertools.count(0, step):
        rebuild.start_again()
        done = rebuild.build("new", status=None, **mishaps, **{variable: call})
        if done.returncode == 0:
            assert contents(rebuild.dist) == rebuild.new
            assert call > 10, "the mishaps did not reach the command"
            return
        yield done
        rebuild.build("new")
        assert contents(rebuild.dist) == rebuild.new, call


@pytest.mark.slow
def test_a_kill_never_leaves_old_files_beside_new_ones(rebuild, mishaps):
    for done in failed_builds(rebuild, mishaps, "KILL_AT"):
        assert done.returncode == -signal.SIGKILL
        left = {path: data for path, data in contents(rebuild.dist).items() if "/." not in path}
        assert left.items() <= rebuild.old.items() or left.items() <= rebuild.new.items()
        other = json.loads(left[MANIFEST])["models"][1]
        assert other["name"] == "other"
        for file in other["files"]:
            assert hashlib.sha256(left[f"host/{file['path']}"]).hexdigest() == file["sha256"]


@pytest.mark.slow
def test_a_full_disk_leaves_the_last_good_build(rebuild, mishaps):
    for done in failed_builds(rebuild, mishaps, "FULL_AT", step=11):
        assert done.returncode == 3
        assert "No space left" in done.stderr
        assert contents(rebuild.dist) == rebuild.old
        assert not list(rebuild.cache.glob("hardtack-scratch/*"))


class SmallDisk:
    """A tmpfs over `folder`, which only the commands that `run` starts can see."""

    def __init__(self, holder, folder):
        self._holder, self._folder = holder, folder

    def run(self, *command, **options):
        namespaces = [f"--target={self._holder.pid}", "--user", "--mount", "--preserve-credentials"]
        command = ["nsenter", *namespaces, *command]
        return subprocess.run(command, capture_output=True, text=True, **options)

    def outside(self):
        """Where this process finds it."""
        return Path(f"/proc/{self._holder.pid}/root{self._folder}")

    def leave(self, free_bytes):
        ballast = self.outside() / "ballast"
        ballast.unlink(missing_ok=True)
        ballast.write_bytes(bytes(max(shutil.disk_usage(ballast.parent).free - free_bytes, 0)))


@pytest.fixture
def small_disk(tmp_path):
    folder = tmp_path / "disk"
    folder.mkdir()
    if not all(map(shutil.which, ("unshare", "nsenter"))):
        pytest.skip("needs unshare and nsenter")
    script = 'mount -t tmpfs -o size=8m none "$0" && echo mounted && cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        disk = SmallDisk(holder, folder)
        if not holder.stdout.readline() or disk.run("true").returncode != 0:
            pytest.skip("needs a mount namespace of its own")
        yield disk


@pytest.mark.slow
@pytest.mark.parametrize(("full", "kind"), [("cache", "shared"), ("dist", "source")])
def test_a_real_disk_fills_up(
    small_disk, hardtack_path, hardtack_environment, tmp_path, full, kind
):
    """It has ever more room, so that hardtack, the compiler and the linker each meet its end."""
    places = {
        name: tmp_path / ("disk" if name == full else "") / name for name in ("cache", "dist")
    }
    seen = {name: (small_disk.outside() if name == full else tmp_path) / name for name in places}
    environment = {**hardtack_environment, "HARDTACK_CACHE": str(places["cache"])}
    for factor in (1, 2):
        text = "(float[1, 128] x) => (float[1, 128] y) { y = MatMul(x, w) }"
        tiny_models.save(tmp_path / f"{factor}.onnx", text, w=factor * np.eye(128, dtype="f"))

    def build(factor):
        words = [f"net={tmp_path / f'{factor}.onnx'}", "--emit", kind, "-o", places["dist"]]
        return small_disk.run(hardtack_path, "build", *words, env=environment)

    def built(factor):
        done = build(factor)
        assert done.returncode == 0, done.stderr
        return contents(seen["dist"])

    new = built(2)
    if full == "cache":
        shutil.rmtree(seen["cache"])
    old = built(1)
    for free_bytes in itertools.count(0, 60_000):
        small_disk.leave(free_bytes)
        done = build(2)
        if done.returncode == 0:
            break
        assert done.returncode == 3, done.stderr
        assert "No space left" in done.stderr and "reinstall" not in done.stderr, done.stderr
        assert contents(seen["dist"]) == old
        assert not list(seen["cache"].glob("hardtack-scratch/*"))
    assert free_bytes > 0
    assert contents(seen["dist"]) == new


def test_one_of_several_rival_builds_wins_whole(rebuild):
    for _ in range(3):
        rebuild.start_again()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(rebuild.build, ["new", "old"] * 2))
        assert contents(rebuild.dist) in (rebuild.old, rebuild.new)


def replace_with_a_file(entry):
    shutil.rmtree(entry)
    entry.write_text("")


DAMAGE = {
    "emptied": lambda entry: [file.write_text("") for file in entry.glob("*.*")],
    "file_missing": lambda entry: (entry / "net.h").unlink(),
    "file_added": lambda entry: (entry / "stray").write_text(""),
    "checksums_missing": lambda entry: (entry / ".checksums").unlink(),
    "not_a_folder": replace_with_a_file,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_entry_is_replaced(rebuild, damage):
    rebuild.start_again()
    rebuild.build("new")
    (entry,) = rebuild.cache.glob("hardtack-entries/*")
    DAMAGE[damage](entry)
    assert "from the cache" not in rebuild.build("new").stdout
    assert contents(rebuild.dist) == rebuild.new
    assert "from the cache" in rebuild.build("new").stdout
