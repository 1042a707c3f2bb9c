"""A CPython that is linked with musl, as Alpine's is, built once from Debian 12's sources."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from arm_python import CACHE, private_apt

FOLDER = CACHE / "musl-python"
# Later wheels have packed relocations, which Debian 12's musl 1.2.3 cannot load.
NUMPY = ["numpy==1.26.4", "--platform=musllinux_1_1_x86_64", "--python-version=3.11"]
DEBIAN_SOURCES = Path("/etc/apt/sources.list.d/debian.sources")

# musl-gcc would name glibc as its platform.
COMPILER = """#!/bin/sh
case $1 in *-print-multiarch) echo x86_64-linux-musl ;; *) exec musl-gcc "$@" ;; esac
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]


def unpack_sources(packages, folder):
    """The authors' own archives, without Debian's patches, each in a folder of its name."""
    lists = folder / "lists"
    lists.mkdir()
    text = DEBIAN_SOURCES.read_text().replace("Types: deb\n", "Types: deb-src\n")
    (lists / "debian.sources").write_text(text)
    apt = private_apt("sources", {"Dir::Etc::SourceParts": lists})
    wanted = [f"{package}/bookworm" for package in packages]
    run(*apt, "source", "--tar-only", *wanted, cwd=folder)
    for package in packages:
        [archive] = folder.glob(f"{package}_*.orig.tar.*[z2]")
        (folder / package).mkdir()
        run("tar", "--extract", "--strip-components=1", "--file", archive, cwd=folder / package)


def build(folder):
    unpack_sources(["libffi", "python3.11", "zlib"], folder)
    libraries = folder / "libraries"
    # musl-gcc sees none of the system's headers, the kernel's included.
    (libraries / "include").mkdir(parents=True)
    for headers in ("linux", "asm-generic", "x86_64-linux-gnu/asm"):
        (libraries / "include" / Path(headers).name).symlink_to(f"/usr/include/{headers}")
    compiler = folder / "cc"
    compiler.write_text(COMPILER)
    compiler.chmod(0o755)
    environment = os.environ | {
        "CC": str(compiler),
        "CFLAGS": "-O0 -fPIC",
        "CPPFLAGS": f"-I{libraries}/include",
        "LDFLAGS": f"-L{libraries}/lib",
        "PKG_CONFIG_LIBDIR": f"{libraries}/lib/pkgconfig",
    }

    def make(package, options, *goals):
        run("./configure", *options, cwd=folder / package, env=environment)
        run("make", *goals, cwd=folder / package, env=environment)

    make("zlib", [f"--prefix={libraries}", "--static"], "install")
    plain = ["--disable-shared", "--disable-docs", "--disable-multi-os-directory"]
    make("libffi", [f"--prefix={libraries}", *plain], "install")
    make("python3.11", ["--build=x86_64-linux-musl", "--disable-test-modules", "OPT="])


def musl_python():
    """The interpreter, in the tree where it was built. pip's and NumPy's wheels are beside it."""
    if not FOLDER.is_dir():
        if not DEBIAN_SOURCES.is_file() or "bookworm" not in DEBIAN_SOURCES.read_text():
            pytest.skip("the musl Python is built from Debian 12's sources")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            build(Path(scratch))
            tree = Path(scratch) / "python3.11"
            [pip] = tree.glob("Lib/ensurepip/_bundled/pip-*.whl")
            pip.rename(tree / "pip.whl")
            run(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", tree, *NUMPY)
            tree.rename(FOLDER)
    return FOLDER / "python"
