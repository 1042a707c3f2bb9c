"""The packages for WebAssembly, used as docs/webassembly.md says."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tiny_models

pytestmark = pytest.mark.slow

PAGE = Path(__file__).resolve().parent.parent / "docs" / "webassembly.md"
ZIG_CC = f"{sys.executable} -m ziglang cc -target wasm32-wasi -mcpu=generic+simd128 -O2 -s"
X = np.array([[1, 2, 3, 4]], np.float32)

RUN_PROGRAM = """
import { readFileSync } from "node:fs";
import { WASI } from "node:wasi";

const args = process.argv.slice(2);
const wasi = new WASI({ version: "preview1", args, preopens: { ".": "." }, returnOnExit: true });
const module = new WebAssembly.Module(readFileSync(args[0]));
const imports = { wasi_snapshot_preview1: wasi.wasiImport };
process.exitCode = wasi.start(new WebAssembly.Instance(module, imports));
"""

LIST_MODULE = """
import { readFileSync } from "node:fs";

const module = new WebAssembly.Module(readFileSync(process.argv[2]));
const names = (list) => list(module).map((entry) => entry.name);
console.log(JSON.stringify([names(WebAssembly.Module.imports), names(WebAssembly.Module.exports)]));
"""


def node(folder, script, *arguments, status=0):
    (folder / "script.mjs").write_text(script)
    command = ["node", "--experimental-wasi-unstable-preview1", "script.mjs", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    return done


def assert_program_computes_layer(folder, program, *options):
    node(folder, RUN_PROGRAM, program, "-i", "x.npy", "-o", "y.npy", *options)
    np.testing.assert_array_equal(np.load(folder / "y.npy"), tiny_models.layer_of(X))
    (folder / "y.npy").unlink()


@pytest.fixture(scope="module")
def folder(hardtack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wasm")
    tiny_models.layer(folder).rename(folder / "model.onnx")
    np.save(folder / "x.npy", X)
    kinds = ["--emit", "exe,shared,static,source"]
    hardtack("build", "model.onnx", "-t", "wasm", "--dim", "batch=1", *kinds, cwd=folder)
    return folder


@pytest.mark.parametrize("threads", ["1", "4"])
def test_program(folder, threads):
    assert_program_computes_layer(folder, "dist/wasm/model.wasm", "--threads", threads)


def test_program_reports_a_missing_file(folder):
    arguments = ["dist/wasm/model.wasm", "-i", "absent.npy", "-o", "y.npy"]
    assert "cannot read absent.npy" in node(folder, RUN_PROGRAM, *arguments, status=2).stderr


@pytest.mark.parametrize("built", ["dist/wasm", "dist/wasm/model.wasm"])
def test_run_takes_what_was_built(hardtack, folder, built, tmp_path):
    hardtack("run", built, "-i", "x.npy", "-o", tmp_path / "y.npy", cwd=folder)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), tiny_models.layer_of(X))


def test_module_imports_nothing_and_exports_only_the_model(folder):
    imports, exports = json.loads(node(folder, LIST_MODULE, "dist/wasm/libmodel.wasm").stdout)
    assert imports == []
    assert [name for name in exports if not name.startswith("model_")] == ["memory"]


def test_the_documented_javascript(folder):
    (script,) = re.findall(r"```js\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert json.loads(node(folder, script).stdout) == tiny_models.layer_of(X)[0].tolist()


def test_source_builds_the_program(folder, hardtack_environment):
    (folder / "dist/wasm/model.wasm").rename(folder / "kept.wasm")
    try:
        script = folder / "dist/wasm/hardtack/build-model.sh"
        subprocess.run([script], env=hardtack_environment | {"CC": ZIG_CC}, check=True)
        assert_program_computes_layer(folder, "dist/wasm/model.wasm")
    finally:
        (folder / "kept.wasm").replace(folder / "dist/wasm/model.wasm")


def test_static_library_links_into_a_program(folder, hardtack_environment):
    (folder / "main.c").write_text("""
        #include <stdio.h>
        #include "dist/wasm/model.h"
        static _Alignas(64) char workspace[MODEL_WORKSPACE_BYTES];
        int main(void) {
          float x[] = {1, 2, 3, 4}, y[3];
          if (model_run(workspace, x, y) != HARDTACK_OK) return 1;
          printf("[%g, %g, %g]", y[0], y[1], y[2]);
        }
    """)
    command = [*ZIG_CC.split(), "main.c", "dist/wasm/libmodel.a", "-o", "main.wasm"]
    subprocess.run(command, cwd=folder, env=hardtack_environment, check=True)
    printed = node(folder, RUN_PROGRAM, "main.wasm").stdout
    assert json.loads(printed) == tiny_models.layer_of(X)[0].tolist()
