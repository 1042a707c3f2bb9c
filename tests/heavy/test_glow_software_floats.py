"""Glow bundles for processors with no FPU, for each of which zig builds a library first."""

import pytest

from glow_callers import check_with_no_library


@pytest.mark.parametrize("cpu", ["cortex-m0", "cortex-m3"])
def test_a_bundle_has_its_own_floats(model_compiler, cpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["-target=arm", f"-mcpu={cpu}"]
    check_with_no_library(model_compiler, flags, [f"arm-none-eabi-gcc -mcpu={cpu}"], "qemu-arm")
