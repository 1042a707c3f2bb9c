"""The fuzzer of a Solana program's instructions. solana_instructions.c says what an input is."""

import hashlib
import struct
import subprocess

from conftest import ROOT
from fuzz.clang import link_fuzzer
from solana_program import models

CALL, BEGIN, WRITE, STEP, RESULT, CLOSE, BEGIN_WEIGHTS, WRITE_WEIGHTS, SEAL_WEIGHTS = range(1, 10)
SIGNS, WRITABLE = 8, 16
PERSON, RUN, WEIGHTS = (number | SIGNS | WRITABLE for number in (0, 2, 4))


def compile_model(folder, hardtack):
    """Gives its source and its weights."""
    flags = ["-t", "solana", "--emit", "source", "--weights", "accounts", "-o", folder]
    subprocess.check_output([hardtack, "build", models.small(folder), *flags])
    return folder / "solana/small.c", (folder / "solana/small.c.weights").read_bytes()


def build(folder, hardtack):
    source, weights = compile_model(folder, hardtack)
    words = struct.unpack("<4Q", hashlib.sha256(weights).digest())
    return link_fuzzer(
        folder / "fuzzer",
        "-fno-sanitize=alignment",  # Solana's VM loads words from any address.
        f'-DHT_MODEL="{source}"',
        "-DHT_WEIGHTS_DIGESTS={{{" + ",".join(f"{word}u" for word in words) + "}}}",
        ROOT / "tests/fuzz/solana_instructions.c",
        ROOT / "runtime/common/sha256.c",
    )


def instruction(accounts, *words, written=None, inputs=b""):
    data = struct.pack(f"<{len(words)}Q", *words) + inputs
    if written is not None:
        data += struct.pack("<I", len(written)) + written
    return bytes([len(accounts), *accounts, len(data)]) + data


def seeds(folder, hardtack):
    inputs = models.SMALL_X.tobytes() + struct.pack("<q", 1)
    upload = [
        instruction([WEIGHTS, PERSON], BEGIN_WEIGHTS),
        instruction(
            [WEIGHTS, PERSON], WRITE_WEIGHTS, 0, written=compile_model(folder, hardtack)[1]
        ),
        instruction([WEIGHTS, PERSON], SEAL_WEIGHTS, 0, 0),
    ]
    run = [
        instruction([RUN, PERSON], BEGIN, 0, 7),
        instruction([RUN, PERSON], WRITE, 0, written=inputs),
        instruction([RUN, PERSON, WEIGHTS], STEP, 0, 4),
        instruction([RUN, PERSON, WEIGHTS], STEP, 1, 1000),
        instruction([RUN], RESULT, 0),
        instruction([RUN, PERSON], CLOSE),
    ]
    yield b"".join([*upload, instruction([WEIGHTS], CALL, 0, 7, inputs=inputs)])
    yield b"".join([*upload, *run, instruction([WEIGHTS, PERSON], CLOSE)])
