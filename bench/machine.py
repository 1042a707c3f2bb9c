"""The processor, and its two limits as `hardtack bench --layers` measures them."""

import ctypes
import functools
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from zoo.command import run

RUNTIME = Path(__file__).parent.parent / "runtime"
PROBE_ROUNDS = 5


@dataclass(frozen=True)
class Limits:
    """Of one core."""

    peak: float  # Operations a second, at two for a multiply-add.
    bandwidth: float  # Bytes a second, read from main memory.


@functools.cache
def limits() -> Limits:
    sources = [RUNTIME / "program" / f"{name}.c" for name in ("probe", "pages", "hardtack_pool")]
    with tempfile.TemporaryDirectory() as folder:
        run("cc", "-O2", "-shared", "-fPIC", "-I", RUNTIME, *sources, "-o", f"{folder}/probe.so")
        library = ctypes.CDLL(f"{folder}/probe.so")
    probes = library.ht_probe_peak, library.ht_probe_bandwidth
    for probe in probes:
        probe.restype = ctypes.c_double
    return Limits(*(max(probe(None, 1) for _ in range(PROBE_ROUNDS)) for probe in probes))


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    name = re.search(r"^model name\s*: (.*)", cpuinfo, re.MULTILINE)
    flags = ("avx2", "avx_vnni", "avx512f", "avx512_vnni", "asimd", "asimddp")
    features = [flag for flag in flags if flag in cpuinfo.split()]
    return f"{name[1] if name else 'Unknown CPU'} ({', '.join(features)})"
