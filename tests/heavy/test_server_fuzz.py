"""Fuzzes the server's protocol, with its models, under AddressSanitizer and UBSan; and checks its
text for numbers against the C library's."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import served_models

ROOT = Path(__file__).resolve().parents[2]
SECONDS = os.environ.get("HARDTACK_FUZZ_SECONDS", "120")

SOURCES = {
    "server": "datatypes decimal infer_request infer_response inference json metrics reply routes "
    "service tensor_text",
    "program": "array describe failure growing hardtack_pool narrow packing pages session stream",
}
WORDS = r"""NaN -Infinity null true 1e39 1e-46 .5 2147483647 9223372036854775808 [[ ]] []
    \ud83d\ude00 \u0064ata "parameters":{} "seed":7 "classification":1 "outputs":[] "id":""
    /versions/1 %6c"""


def seeds():
    for path in ("v2", "v2/health/ready?x", "v2/models/odd/versions/1", "v2/models/odd/ready"):
        yield f"/{path} \n".encode()
    yield b"http://host/metrics \n"
    yield b"/v2/models/layer/infer 0\n" + bytes(32)
    for model, arrays in served_models.examples().items():
        for binary in ((), arrays):
            body, json_bytes = served_models.encode(
                arrays, binary, id="a", parameters={"binary_data_output": bool(binary)}
            )
            yield f"/v2/models/{model}/infer {json_bytes or ''}\n".encode() + body
    x = served_models.examples()["layer"]["x"]
    nested = {
        "inputs": [served_models.entry("x", x, data=x.tolist())],
        "outputs": [{"name": "y", "parameters": {"binary_data": True}}],
    }
    yield b"/v2/models/layer/infer \n" + json.dumps(nested).encode()


def test_no_request_breaks_the_protocol(hardtack, tmp_path):
    if shutil.which("clang") is None or not Path("/usr/include/jsmn.h").exists():
        pytest.skip("needs clang and libjsmn-dev")
    hardtack("build", *served_models.save_all(tmp_path), "--emit", "source", "-o", tmp_path)
    models = sorted((tmp_path / "host").glob("*.c"))
    command = [
        *("clang", "-g", "-O1", "-pthread", "-fsanitize=fuzzer,address,undefined"),
        *("-fno-sanitize-recover=all", "-ffunction-sections", "-Wl,--gc-sections"),
        "-DHARDTACK_MODELS=" + " ".join(f"X({model.stem})" for model in models),
        *(f"-I{ROOT / 'runtime' / folder}" for folder in ("", "program", "server")),
        *(ROOT / f"runtime/{part}/{name}.c" for part in SOURCES for name in SOURCES[part].split()),
        *(*models, ROOT / "tests" / "fuzz" / "server_requests.c", "-o", "fuzzer"),
    ]
    subprocess.run(command, cwd=tmp_path, check=True)

    (tmp_path / "corpus").mkdir()
    for number, seed in enumerate(seeds()):
        (tmp_path / "corpus" / str(number)).write_bytes(seed)
    (tmp_path / "words").write_text("".join(f"{json.dumps(word)}\n" for word in WORDS.split()))
    limits = [f"-max_total_time={SECONDS}", "-timeout=20", "-malloc_limit_mb=8"]
    done = subprocess.run(
        ["./fuzzer", "corpus", "-dict=words", *limits],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        errors="replace",
    )
    assert done.returncode == 0, done.stderr[-6000:]
    print(done.stderr.splitlines()[-1])


def test_floats_are_read_and_printed_as_the_c_library_would(tmp_path):
    server = ROOT / "runtime" / "server"
    sources = [ROOT / "tests" / "runtime" / "decimals.c", server / "decimal.c"]
    subprocess.run(["cc", "-O2", f"-I{server}", *sources, "-o", tmp_path / "check"], check=True)
    subprocess.run([tmp_path / "check", "1021"], check=True)
