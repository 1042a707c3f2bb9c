"""Compiles the digit generator for this machine and for Solana, runs both and shows their work."""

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


def to_pixels(images: Path) -> Pixels:
    pixels: Pixels = (np.load(images) * 255).round().astype(np.uint8)
    return pixels


def save_png(pictures: Pixels, png: Path) -> None:
    Image.fromarray(grid(pictures).repeat(PNG_ZOOM, axis=0).repeat(PNG_ZOOM, axis=1)).save(png)


def show(pictures: Pixels) -> None:
    draw = in_colour if has_colour() else in_ascii
    print(f"\n{draw(grid(pictures))}\n")


def on_this_machine(folder: Path, latents: Path) -> Pixels:
    """Gives the first digit."""
    program, images, png = folder / "host" / "dcgan", folder / "images.npy", folder / "digits.png"
    step("Run it on random numbers.", program, "-i", latents, "-o", images)
    step("Check it against the reference evaluator.", HARDTACK, "verify", MODEL, "-i", latents)

    pictures = to_pixels(images).reshape(ROWS, COLUMNS, 16, 16)
    save_png(pictures, png)
    show(pictures[:PREVIEW_ROWS, :PREVIEW_COLUMNS])
    print(f"All {ROWS * COLUMNS} digits are in {png}.")
    print(f"{program} drew them. It is {program.stat().st_size // 1000} KB, weights included.")
    return pictures[:1, :1]


def on_solana(folder: Path, latent: Path, native: Pixels) -> None:
    image, png = folder / "image-on-chain.npy", folder / "native-and-on-chain.png"
    build: list[str | Path] = [HARDTACK, "build", MODEL, "-t", "solana", "--dim", "batch=1"]
    step("Compile the same model for Solana.", *build, "-o", folder)
    run: list[str | Path] = [HARDTACK, "run", folder / "solana", "-i", latent]
    step("Draw the first digit again, in Solana's virtual machine.", *run, "-o", image)

    on_chain = to_pixels(image)
    pair = np.concatenate([native, on_chain], axis=1)
    save_png(pair, png)
    print(f"\n{'native':^20}{'on chain':^20}".rstrip(), end="")
    show(pair)
    difference = np.abs(native.astype(int) - on_chain).max()
    print(f"Both are in {png}. No pixel differs by more than {difference} in 255.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="another seed draws other digits")
    parser.add_argument("-o", dest="folder", type=Path, default=Path("dist"), help="default: dist")
    options = parser.parse_args()
    folder = options.folder
    latents, first = folder / "latents.npy", folder / "latent.npy"

    step("Compile the model into a program.", HARDTACK, "build", MODEL, "-o", folder)
    random = np.random.default_rng(options.seed)
    np.save(latents, random.standard_normal((ROWS * COLUMNS, LATENTS), np.float32))
    np.save(first, np.load(latents)[:1])
    native = on_this_machine(folder, latents)
    on_solana(folder, first, native)


if __name__ == "__main__":
    main()
