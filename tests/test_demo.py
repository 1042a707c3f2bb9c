"""The demo, run as `./dev demo` runs it."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

from zoo.oracle import Oracle, check

EXAMPLE = Path(__file__).parent.parent / "examples" / "dcgan"


def test_demo_draws_what_onnx_runtime_draws(hardtack_path, hardtack_environment, tmp_path):
    printed = subprocess.check_output(
        [sys.executable, EXAMPLE / "demo.py", "-o", tmp_path],
        env=hardtack_environment | {"HARDTACK": str(hardtack_path)},
        text=True,
    )

    expected = Oracle(EXAMPLE / "dcgan.onnx")({"latent": np.load(tmp_path / "latents.npy")})
    check("the demo", {"image": np.load(tmp_path / "images.npy")}, expected)
    # The second digit of the first row: cells are 20 pixels wide, and the PNG is zoomed 4 times.
    drawn = np.asarray(Image.open(tmp_path / "digits.png"))[::4, ::4][2:18, 22:38]
    np.testing.assert_allclose(drawn, expected["image"][1, 0] * 255, atol=0.6)
    # Beside the first digit stands the same one, as Solana computes it in integers.
    pair = np.asarray(Image.open(tmp_path / "native-and-on-chain.png"))[::4, ::4]
    np.testing.assert_allclose(pair[2:18, 2:18], expected["image"][0, 0] * 255, atol=0.6)
    np.testing.assert_allclose(pair[2:18, 22:38], expected["image"][0, 0] * 255, atol=0.02 * 255)
    assert "@@" in printed
    assert "\x1b" not in printed
