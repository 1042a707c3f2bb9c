"""Checks the server's text for numbers against the C library's."""

import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_floats_are_read_and_printed_as_the_c_library_would(tmp_path):
    server = ROOT / "runtime" / "server"
    sources = [ROOT / "tests" / "runtime" / "decimals.c", server / "decimal.c"]
    subprocess.run(["cc", "-O2", f"-I{server}", *sources, "-o", tmp_path / "check"], check=True)
    subprocess.run([tmp_path / "check", "1021"], check=True)
