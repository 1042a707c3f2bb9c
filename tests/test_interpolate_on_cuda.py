"""Every mode of interpolate, at dynamic sizes, on the stand-in for CUDA against eager PyTorch."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import standin

ROOT = Path(__file__).resolve().parent.parent

pytestmark = pytest.mark.slow


def save_sweeps(folder, *names):
    """PyTorch may be in another Python, where `./dev test` has put it."""
    python = (
        sys.executable if importlib.util.find_spec("torch") else ROOT / "build/pytorch/bin/python"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT / "build/python"), "OMP_NUM_THREADS": "1"}
    subprocess.run(
        [python, ROOT / "tests/interpolations.py", folder, *names], env=environment, check=True
    )


def check_sweep(hardtack, folder):
    run = standin.build(
        hardtack, folder / "sweep.onnx", *(folder / "options.txt").read_text().split()
    )
    samples = sorted(folder.glob("*.given.npz"))
    assert samples
    for sample in samples:
        given = dict(np.load(sample))
        found = run(given)
        for name, expected in np.load(str(sample).replace(".given.", ".expected.")).items():
            label = f"{name} from {given['x'].shape} to {expected.shape}"
            is_exact = name.startswith(("nearest", "exact")) or expected.dtype == np.uint8
            tolerance = 0 if is_exact else 3e-5
            np.testing.assert_allclose(
                found[name], expected, 0, tolerance, err_msg=label, strict=True
            )


# One test, so that PyTorch is loaded once however tests are dealt out to processes.
def test_modes(hardtack, subtests, tmp_path):
    names = ["lines", "pictures", "volumes", "bytes", "inter_area"]
    save_sweeps(tmp_path, *names)
    for name in names:
        with subtests.test(name):
            if name == "inter_area" and not (tmp_path / name).exists():
                pytest.skip("this PyTorch has no inter-area; that of `./dev zoo cuda` has")
            check_sweep(hardtack, tmp_path / name)
