"""Two sets of Gramine's tools for tests: its own, where they are installed, and stand-ins.

Neither has SGX. In both, `gramine-sgx` runs the signed manifest without an enclave, and an enclave
that asks KEY_SERVER and trusts CA gets KEY.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TOOLS = ["manifest", "direct", "sgx", "sgx-sign", "sgx-pf-crypt", "sgx-gen-private-key"]
KEY, KEY_SERVER, CA = "sixteen byte key", "localhost:4433", "a certificate"


def write_script(path, text):
    path.write_text(f"#!/bin/sh\nset -eu\n{text}\n")
    path.chmod(0o755)


def stand_ins(folder):
    """Gives a PATH."""
    for tool in TOOLS:
        command = [sys.executable, str(HERE / "stand_in.py"), KEY, KEY_SERVER, CA, tool]
        write_script(folder / f"gramine-{tool}", f'exec {shlex.join(command)} "$@"')
    return f"{folder}:{os.environ['PATH']}"


def make_runtime(folder):
    """This machine's glibc, and a library that fetches the key without attestation."""
    folder.mkdir()
    needed = subprocess.run(["ldd", "/usr/bin/env"], capture_output=True, text=True, check=True)
    for library in re.findall(r"/\S+", needed.stdout):
        shutil.copy(library, folder)
    library = folder / "libsecret_prov_attest.so"
    subprocess.run(["cc", "-shared", "-fPIC", HERE / "provision.c", "-o", library], check=True)
    return folder


def installed(folder):
    """Gives a PATH, or skips. $HARDTACK_GRAMINE may name folders to look in first."""
    path = ":".join(filter(None, [os.environ.get("HARDTACK_GRAMINE"), os.environ["PATH"]]))
    for tool in (f"gramine-{tool}" for tool in TOOLS if tool != "sgx"):
        if not shutil.which(tool, path=path):
            pytest.skip(f"{tool} is neither on PATH nor in $HARDTACK_GRAMINE")
    runtime = make_runtime(folder / "runtime")
    render = [shutil.which("gramine-manifest", path=path), f"-Druntime={runtime}"]
    write_script(folder / "gramine-manifest", f'exec {shlex.join(render)} "$@"')
    write_script(
        folder / "gramine-sgx",
        'cp "$1.manifest.sgx" unsigned.manifest\nexec gramine-direct unsigned',
    )
    return f"{folder}:{path}"
