import os
import subprocess

from conftest import ROOT


def test_without_a_gpu_it_says_so():
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": "", "PYTHON": "python3"}
    done = subprocess.run([ROOT / "dev", "gpu"], env=hidden, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (3, "")
    assert "no NVIDIA GPU" in done.stderr
