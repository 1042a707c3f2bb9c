"""Compiles the digit generator, runs the program that comes out, verifies it and shows its work."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

HERE = Path(__file__).resolve().parent
MODEL = Path(os.path.relpath(HERE / "dcgan.onnx"))
HARDTACK = os.environ.get("HARDTACK") or os.path.relpath(HERE.parent.parent / "build/hardtack")

LATENTS = 10
ROWS, COLUMNS = 8, 12
PREVIEW_ROWS, PREVIEW_COLUMNS = 2, 4  # This much fits a terminal of 80 by 24.
PNG_ZOOM = 4

Pixels = NDArray[np.uint8]


def step(title: str, *words: str | Path) -> None:
    command = [str(word) for word in words]
    print(f"\n{title}\n$ {shlex.join(command)}", flush=True)
    status = subprocess.run(command, check=False).returncode
    if status != 0:
        sys.exit(status)


def grid(pictures: Pixels) -> Pixels:
    """Joins pictures, given as rows x columns x height x width, with a margin round each."""
    framed = np.pad(pictures, ((0, 0), (0, 0), (2, 2), (2, 2)))
    return np.vstack([np.hstack(row) for row in framed])


def in_colour(pixels: Pixels) -> str:
    """A half block shows two pixels, one above the other, in the terminal's 24 greys."""
    greys = 232 + pixels.astype(int) * 24 // 256
    lines = []
    for uppers, lowers in zip(greys[::2], greys[1::2], strict=True):
        cells = zip(uppers, lowers, strict=True)
        lines.append("".join(f"\x1b[38;5;{up};48;5;{low}m▀" for up, low in cells) + "\x1b[0m")
    return "\n".join(lines)


def in_ascii(pixels: Pixels) -> str:
    shades = " .:+#@"
    levels = (pixels[::2].astype(int) + pixels[1::2]) * len(shades) // 512
    return "\n".join("".join(shades[level] for level in row).rstrip() for row in levels)


def has_colour() -> bool:
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return sys.stdout.isatty() and sys.stdout.encoding == "utf-8" and not plain


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="another seed draws other digits")
    parser.add_argument("-o", dest="folder", type=Path, default=Path("dist"), help="default: dist")
    options = parser.parse_args()
    folder = options.folder
    program = folder / "host" / "dcgan"
    latents, images, png = folder / "latents.npy", folder / "images.npy", folder / "digits.png"

    step("Compile the model into a program.", HARDTACK, "build", MODEL, "-o", folder)
    random = np.random.default_rng(options.seed)
    np.save(latents, random.standard_normal((ROWS * COLUMNS, LATENTS), np.float32))
    step("Run it on random numbers.", program, "-i", latents, "-o", images)
    step("Check it against the reference evaluator.", HARDTACK, "verify", MODEL, "-i", latents)

    pictures = (np.load(images) * 255).round().astype(np.uint8).reshape(ROWS, COLUMNS, 16, 16)
    Image.fromarray(grid(pictures).repeat(PNG_ZOOM, axis=0).repeat(PNG_ZOOM, axis=1)).save(png)
    draw = in_colour if has_colour() else in_ascii
    print(f"\n{draw(grid(pictures[:PREVIEW_ROWS, :PREVIEW_COLUMNS]))}\n")
    print(f"All {ROWS * COLUMNS} digits are in {png}.")
    print(f"{program} drew them. It is {program.stat().st_size // 1000} KB, weights included.")


if __name__ == "__main__":
    main()
