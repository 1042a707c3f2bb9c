"""The fuzzer of the server's requests, with the models of its tests."""

import json
import subprocess

import served_models
from conftest import ROOT
from fuzz.clang import link_fuzzer

SOURCES = {
    "server": "datatypes decimal infer_request infer_response inference json metrics reply routes "
    "service tensor_text",
    "program": "array describe failure growing hardtack_pool narrow packing pages session stream",
}
WORDS = r"""NaN -Infinity null true 1e39 1e-46 .5 2147483647 9223372036854775808 [[ ]] []
    \ud83d\ude00 \u0064ata "parameters":{} "seed":7 "classification":1 "outputs":[] "id":""
    /versions/1 %6c"""


def seeds(folder, hardtack):
    yield from (f"/v2/models/layer/infer \n{{{word}}}".encode() for word in WORDS.split())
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


def build(folder, hardtack):
    files = served_models.save_all(folder)
    subprocess.check_output([hardtack, "build", *files, "--emit", "source", "-o", folder])
    models = sorted((folder / "host").glob("*.c"))
    return link_fuzzer(
        folder / "fuzzer",
        "-DHARDTACK_MODELS=" + " ".join(f"X({model.stem})" for model in models),
        *(ROOT / f"runtime/{part}/{name}.c" for part in SOURCES for name in SOURCES[part].split()),
        *(*models, ROOT / "tests/fuzz/server_requests.c"),
    )
