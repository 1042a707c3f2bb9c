"""Wheels in other Pythons than this one: older, newer, linked with musl, and for Arm."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import packaging
import pytest
from arm_python import CACHE, ArmPython
from musl_python import musl_python
from packaging.utils import parse_wheel_filename

from wheel_models import CHECK, CHECKED, build_several

TARGETS = ["alpine", "pi-zero", "pi3-32", "pi5", "linux-riscv64"]

# The platforms that this Python's pip, and today's `packaging`, take on each kind of machine.
ACCEPTED_PLATFORMS = """
import json, os, sys
sys.path.insert(0, sys.argv[1])
from packaging import tags as new
from pip._vendor.packaging import tags as old
found = {}
for machine in sys.argv[2:]:
    os.environ["_PYTHON_HOST_PLATFORM"] = f"linux-{machine}"
    found[machine] = [list(tags.platform_tags()) for tags in (old, new)]
print(json.dumps(found))
"""


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheels(hardtack, tmp_path_factory):
    return build_several(hardtack, tmp_path_factory.mktemp("wheels"), *TARGETS)


@pytest.mark.parametrize(("version", "numpy"), [("3.9", "numpy==1.19.5"), ("3.15", "numpy")])
def test_the_oldest_and_the_newest_python(wheels, tmp_path, version, numpy):
    prefix = CACHE / f"python-{version}"
    if not prefix.is_dir():
        if not shutil.which("micromamba"):
            pytest.skip("other versions of Python come through micromamba")
        channel = ["--override-channels", "--channel", "conda-forge"]
        output("micromamba", "create", "--yes", "--prefix", prefix, *channel, f"python={version}")
    output(prefix / "bin/python", "-m", "venv", tmp_path)
    python = tmp_path / "bin/python"
    options = ["--no-compile", "--only-binary=:all:"]
    output(python, "-m", "pip", "install", *options, wheels["alpine"], numpy)
    assert output(python, "-I", "-c", CHECK) == CHECKED


def test_a_musl_python(wheels, tmp_path):
    built = musl_python()
    output(built, "-m", "venv", "--without-pip", tmp_path)
    python = tmp_path / "bin/python"
    options = ["--no-compile", "--no-index", "--find-links", built.parent]
    output(python, built.with_name("pip.whl") / "pip", "install", *options, wheels["alpine"])
    show_libraries = "print(open('/proc/self/maps').read())"
    printed = output(python, "-I", "-c", CHECK + show_libraries)
    assert printed.startswith(CHECKED) and "musl/libc.so" in printed and "libc.so.6" not in printed


@pytest.mark.parametrize(
    ("target", "architecture", "cpu", "older_cpu"),
    [
        ("pi-zero", "armhf", "cortex-a7", None),
        ("pi3-32", "armhf", "max", "cortex-a9"),  # On the first, uname says armv8l.
        ("pi5", "arm64", "cortex-a76", "cortex-a53"),
    ],
)
def test_an_arm_python(wheels, tmp_path, target, architecture, cpu, older_cpu):
    python = ArmPython(tmp_path, architecture, cpu)
    python.install(wheels[target])
    assert python.run("-c", CHECK).stdout == CHECKED
    if older_cpu:
        refusal = python.run("-c", "import several", cpu=older_cpu, status=1).stderr
        assert "UnsupportedCpuError: this CPU is too old" in refusal


def test_which_wheels_a_32_bit_pi_takes(wheels, tmp_path):
    both = {"pi-zero", "pi3-32"}
    expected = {"armv6l": {"pi-zero"}, "armv7l": both, "armv8l": both, "aarch64": both}
    (tmp_path / "packaging").symlink_to(Path(packaging.__file__).parent)
    python = ArmPython(tmp_path / "venv", "armhf", "cortex-a7")
    accepted = json.loads(python.run("-c", ACCEPTED_PLATFORMS, tmp_path, *expected).stdout)
    offered = {
        target: {tag.platform for tag in parse_wheel_filename(wheel.name)[3]}
        for target, wheel in wheels.items()
    }
    for machine, targets in expected.items():
        for platforms in accepted[machine]:
            assert {target for target in offered if offered[target] & set(platforms)} == targets


@pytest.mark.parametrize("target", TARGETS)
def test_auditwheel_finds_no_library_that_is_needed(wheels, target):
    report = " ".join(output(sys.executable, "-m", "auditwheel", "show", wheels[target]).split())
    assert 'consistent with the following platform tag: "manylinux' in report
    assert "requires no external shared libraries" in report
