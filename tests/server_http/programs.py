"""Builds a server of two models: `layer` and `fill`."""

import subprocess
from pathlib import Path

import tiny_models
from conftest import ROOT

# Its response is as large as the request asks.
FILL = "(int64[1] size) => (float[n] y) { y = ConstantOfShape(size) }"


def build(hardtack, folder, *options):
    models = tiny_models.layer(folder), tiny_models.save(folder / "fill.onnx", FILL)
    hardtack("build", *models, "--name", "both", "--emit", "server", "-o", folder, *options)
    return next(folder.glob("*/both-server"))


def build_sanitized(hardtack, folder, sanitizers):
    gate = folder / "gate.o"
    includes = ["-I", ROOT / "runtime", "-I", ROOT / "runtime" / "program"]
    source = Path(__file__).with_name("gate.c")
    subprocess.run(["gcc", *includes, "-c", source, "-o", gate], check=True)
    flags = f"-O0 -fsanitize={sanitizers} -fno-sanitize-recover=all -Wl,--wrap=ht_infer,{gate}"
    return build(hardtack, folder, "--cc", f"gcc {flags}")
