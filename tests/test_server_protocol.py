"""The Open Inference Protocol, as a built server speaks it: see docs/server-protocol.md."""

import http.client
import json
import subprocess
from fractions import Fraction

import numpy as np
import pytest

import served_models
import servers
import tiny_models
from served_models import DATATYPES, ODD_NAME, encode, entry

EXAMPLES = served_models.examples()
X = np.array([[1, 2, 3, 4]], np.float32)
RUN_BYTES = 1 << 22


@pytest.fixture(scope="module")
def program(hardtack, tmp_path_factory):
    return served_models.build(hardtack, tmp_path_factory.mktemp("protocol"))


def refuse_constant(word):
    raise AssertionError(f"{word} is not JSON")


class Client:
    """Its one connection reaches one worker, so a request meets whatever those before it left."""

    def __init__(self, port):
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)

    def ask(self, method, path, body=None, json_bytes=None):
        """Gives the status, the JSON, and the bytes that follow it."""
        headers = {} if json_bytes is None else {"Inference-Header-Content-Length": json_bytes}
        self.connection.request(method, path, body, headers)
        response = self.connection.getresponse()
        content = response.read()
        length = response.getheader("Inference-Header-Content-Length")
        kind = "application/json" if length is None else "application/octet-stream"
        assert response.getheader("Content-Type") == kind
        end = len(content) if length is None else int(length)
        text = content[:end].decode()
        return response.status, json.loads(text, parse_constant=refuse_constant), content[end:]

    def get(self, path):
        return self.ask("GET", path)[:2]

    def post(self, model, body, json_bytes=None):
        text = json.dumps(body) if isinstance(body, dict) else body
        return self.ask("POST", f"/v2/models/{model}/infer", text, json_bytes)

    def outputs(self, model, body, json_bytes=None):
        status, answer, tail = self.post(model, body, json_bytes)
        assert status == 200, answer
        arrays = {}
        for output in answer["outputs"]:
            kind = DATATYPES[output["datatype"]][1]
            if "data" in output:
                values = [float(x) if isinstance(x, str) else x for x in output["data"]]
                array = np.array(values, kind)
            else:
                size = output["parameters"]["binary_data_size"]
                array, tail = np.frombuffer(tail[:size], kind), tail[size:]
            arrays[output["name"]] = array.reshape(output["shape"])
        assert tail == b""
        return arrays

    def infer(self, model, arrays, binary=(), **fields):
        return self.outputs(model, *encode(arrays, binary, **fields))

    def error(self, model, body, json_bytes=None, status=400):
        found, answer, _ = self.post(model, body, json_bytes)
        assert (found, list(answer)) == (status, ["error"]), answer
        return answer["error"]


@pytest.fixture(scope="module")
def server(program):
    with servers.running(program, "--workers", 1, "--max-run-memory", RUN_BYTES) as running:
        yield running


@pytest.fixture
def client(server):
    client = Client(server.port)
    yield client
    client.connection.close()


def assert_same(found, expected):
    assert list(found) == list(expected)
    for name, array in expected.items():
        assert (found[name].dtype, found[name].shape) == (array.dtype, array.shape), name
        assert found[name].tobytes() == array.tobytes(), (name, found[name], array)


def echo_body(datatype, data, count):
    """A request to `echo` in which one input has this text for its data, and the rest are empty."""
    inputs = [entry(name, np.zeros(0, kind)) for name, (_, kind) in DATATYPES.items()]
    inputs[list(DATATYPES).index(datatype)] |= {"shape": [count], "data": "DATA"}
    return json.dumps({"inputs": inputs}).replace('"DATA"', data)


def echo(client, datatype, words):
    body = echo_body(datatype, f"[{','.join(words)}]", len(words))
    return client.outputs("echo", body)[f"{datatype}_out"]


def test_health_and_metadata(client, hardtack):
    assert client.get("/v2/health/live") == (200, {"live": True})
    assert client.get("/v2/health/ready") == (200, {"live": True, "ready": True})
    version = hardtack("--version").stdout.split()[1]
    about = {"name": "hardtack", "version": version, "extensions": ["binary_tensor_data"]}
    assert client.get("/v2") == client.get("/v2/") == (200, about)
    layer = {
        "name": "layer",
        "versions": ["1"],
        "platform": "hardtack",
        "inputs": [{"name": "x", "datatype": "FP32", "shape": [-1, 4]}],
        "outputs": [{"name": "y", "datatype": "FP32", "shape": [-1, 3]}],
    }
    for path in ("layer", "layer/versions/1", "%6caye%72?a=/b"):
        assert client.get(f"/v2/models/{path}") == (200, layer)
    assert client.get("http://host:1/v2/models/layer") == (200, layer)
    assert client.get("/v2/models/odd/versions/1/ready") == (200, {"name": "odd", "ready": True})
    inputs = client.get("/v2/models/echo")[1]["inputs"]
    assert [port["datatype"] for port in inputs] == list(DATATYPES)


@pytest.mark.parametrize(
    ("method", "path", "status", "text"),
    [
        ("GET", "/", 404, "no such path"),
        ("GET", "/v2/health", 404, "no such path"),
        ("GET", "/v2/models/layer/config", 404, "no such path"),
        ("GET", "/v2/models/layer/ready/x", 404, "no such path"),
        ("GET", "/v2/models/laye", 404, "'layer'"),
        ("GET", "/v2/models/layer%00", 404, "no such model"),
        ("GET", "/v2/models/layer%2Fready", 404, "no such model"),
        ("POST", "/v2/models/layer/versions/2/infer", 404, "only version 1"),
        ("GET", "/v2/models/layer/infer", 405, "only POST"),
        ("POST", "/v2/models/layer", 405, "only GET"),
    ],
)
def test_paths_that_lead_nowhere(client, method, path, status, text):
    found, answer, _ = client.ask(method, path)
    assert found == status and text in answer["error"]


@pytest.mark.parametrize("binary_outputs", [False, True])
@pytest.mark.parametrize("binary", [(), list(DATATYPES), list(DATATYPES)[::2]])
def test_every_datatype_keeps_its_bits(client, binary, binary_outputs):
    arrays = dict(reversed(served_models.extremes().items()))
    found = client.infer("echo", arrays, binary, parameters={"binary_data_output": binary_outputs})
    assert_same(found, {f"{name}_out": arrays[name] for name in DATATYPES})


@pytest.mark.parametrize("datatype", ["FP16", "BF16", "FP32", "FP64"])
def test_floats_of_any_bits_survive_json(client, datatype):
    kind = np.dtype(DATATYPES[datatype][1])
    if kind.itemsize == 2:
        values = np.arange(1 << 16, dtype=np.uint16).view(kind)
    else:
        values = np.frombuffer(np.random.default_rng(1).bytes(30_000 * kind.itemsize), kind)
    with np.errstate(invalid="ignore"):
        values = values[~np.isnan(values)]
    arrays = {name: np.zeros(0, kind) for name, (_, kind) in DATATYPES.items()}
    found = client.infer("echo", arrays | {datatype: values})[f"{datatype}_out"]
    assert found.tobytes() == values.tobytes()


def test_a_float_is_rounded_once(client):
    """Just beside a tie, a reader that goes through a double takes the wrong neighbour."""
    lows = np.random.default_rng(2).uniform(1, 2, 300).astype(np.float32)
    highs = np.nextafter(lows, np.float32(2))
    ties = [Fraction(float(low)) + Fraction(1, 2**24) for low in lows]
    for nudge, expected in ((-1, lows), (1, highs)):
        words = [f"{int(tie * 10**30) + nudge}e-30" for tie in ties]
        assert echo(client, "FP32", words).tobytes() == expected.tobytes()


def test_spellings_of_numbers(client):
    words = [
        "1E2",
        "1e+2",
        "-0",
        "0.000000000000000000000001e24",
        "1e39",
        "1e-99999999999999999999",
    ]
    expected = np.array([100, 100, -0.0, 1, np.inf, 0], np.float32)
    assert echo(client, "FP32", words).tobytes() == expected.tobytes()
    assert echo(client, "INT8", ["3.00", "-0", " -128 "]).tolist() == [3, 0, -128]
    assert echo(client, "BOOL", ["1", "0", "true"]).tolist() == [True, False, True]
    data = client.post("echo", echo_body("FP32", "[0.1, 100, 1e-7, 3e20]", 4))[1]["outputs"]
    assert data[list(DATATYPES).index("FP32")]["data"] == [0.1, 100, 1e-7, 3e20]


@pytest.mark.parametrize("datatype", ["FP16", "BF16", "FP32", "FP64"])
def test_nan_and_infinities_come_back_as_strings(client, datatype):
    body = echo_body(datatype, '[NaN, Infinity, -Infinity, "NaN", "Infinity", "-Infinity"]', 6)
    output = client.post("echo", body)[1]["outputs"][list(DATATYPES).index(datatype)]
    assert output["data"] == ["NaN", "Infinity", "-Infinity"] * 2


BAD_ELEMENTS = {
    "INT8": ["128", "-129", "1.5", "1e1", "true", '"1"', "01", "1."],
    "UINT8": ["-1", "256"],
    "INT64": ["9223372036854775808", "-9223372036854775809"],
    "UINT64": ["18446744073709551616", "184467440737095516150"],
    "BOOL": ["2", "tru", "10", "null"],
    "FP16": ["null"],
    "FP32": ["null", "+1", ".5", "1.", "1e", "0x10", "nan", '"1"', '"NaN', "1 2", "--1", "{}"],
}


@pytest.mark.parametrize(
    ("datatype", "word"), [(kind, word) for kind, words in BAD_ELEMENTS.items() for word in words]
)
def test_a_bad_element_is_named(client, datatype, word):
    error = client.error("echo", echo_body(datatype, f"[0, {word}]", 2))
    assert (
        f"input '{datatype}': element 1 of its data is not a value of {datatype}: {word}" in error
    )


def test_nested_data_and_any_layout_of_the_text(client):
    x = EXAMPLES["layer"]["x"]
    expected = client.infer("layer", {"x": x})
    np.testing.assert_allclose(expected["y"], tiny_models.layer_of(x), rtol=1e-6)
    request = {
        "model_name": "ignored",
        "id": None,
        "more": [{"data": [1]}, [[], {}], -1.5e3, 'a"]}[\\'],
        "inputs": [entry("x", x, data=x.tolist(), parameters={"content_type": "np"})],
        "parameters": {"priority": 1, "sequence_id": 0},
    }
    for options in ({"indent": "\t\r"}, {"sort_keys": True, "separators": ",:"}):
        text = json.dumps(request, **options)
        assert_same(client.outputs("layer", text), expected)
        assert_same(client.outputs("layer", text.replace('"data"', '"d\\u0061ta"')), expected)


@pytest.mark.parametrize("ensure_ascii", [False, True])
def test_names_and_ids_are_any_text(client, ensure_ascii):
    assert client.get("/v2/models/odd")[1]["inputs"][0]["name"] == ODD_NAME
    for data in (1.5, [1.5]):
        request = {"id": ODD_NAME, "inputs": [entry(ODD_NAME, np.float32(0), data=data)]}
        answer = client.post("odd", json.dumps(request, ensure_ascii=ensure_ascii).encode())[1]
        output = {"name": "y", "datatype": "FP32", "shape": [], "data": [-1.5]}
        assert answer == {"model_name": "odd", "model_version": "1", "id": ODD_NAME} | {
            "outputs": [output]
        }


def test_requested_outputs_come_in_their_order_and_form(client):
    wanted = [
        {"name": "INT16_out"},
        {"name": "FP64_out", "parameters": {"binary_data": False}},
        {"name": "BOOL_out"},
    ]
    arrays = served_models.extremes()
    body, _ = encode(arrays, outputs=wanted, parameters={"binary_data_output": True})
    _, answer, tail = client.post("echo", body)
    forms = [(output["name"], "data" in output) for output in answer["outputs"]]
    assert forms == [("INT16_out", False), ("FP64_out", True), ("BOOL_out", False)]
    assert tail == arrays["INT16"].tobytes() + arrays["BOOL"].tobytes()


def test_a_body_of_only_binary_data(client):
    x = EXAMPLES["layer"]["x"]
    assert_same(client.outputs("layer", x.tobytes(), 0), client.infer("layer", {"x": x}))
    assert "31 bytes is not a whole float32[batch, 4]" in client.error("layer", bytes(31), 0)
    assert "one input" in client.error("pick", bytes(8), 0)


@pytest.mark.parametrize("model", ["layer", "pick", "product", "fill", "total", "noise"])
def test_outputs_are_the_executables(client, program, tmp_path, model):
    np.savez(tmp_path / "in.npz", **EXAMPLES[model])
    command = [program, "run", "--model", model, "-i", "in.npz", "-o", "out.npz", "--seed", "7"]
    subprocess.run(command, cwd=tmp_path, check=True)
    found = client.infer(model, EXAMPLES[model], parameters={"seed": 7})
    assert_same(found, dict(np.load(tmp_path / "out.npz")))


def test_the_seed_is_zero_unless_given(client):
    zero, other = (client.infer("noise", {}, parameters={"seed": seed}) for seed in (0, 2**64 - 1))
    assert_same(client.infer("noise", {}), zero)
    assert (zero["y"] != other["y"]).all()


@pytest.mark.parametrize("count", [0, 3, 40_000, 1])
def test_sizes_that_depend_on_data(client, count):
    table, places = np.array([0, 5], np.float32), np.arange(count) % 2
    found = client.infer("pick", {"table": table, "places": places}, ["places"])
    assert_same(found, {"y": table[places], "nonzero": np.array(np.nonzero(places))})
    found = client.infer("fill", {"size": np.array([5 * count])})
    assert_same(found, {"y": np.zeros(5 * count, np.float32)})


def test_empty_tensors(client):
    expected = {"y": np.zeros((2, 3), np.float32)}
    a, b = np.zeros((2, 0), np.float32), np.zeros((0, 3), np.float32)
    assert_same(client.infer("product", {"a": a, "b": b}, ["a", "b"]), expected)
    inputs = [entry("a", a, data=[[], []]), entry("b", b, data=None)]
    assert_same(client.outputs("product", {"inputs": inputs}), expected)


def test_the_client_carries_the_state(client):
    x = EXAMPLES["total"]["x"]
    first = client.infer("total", {"x": x})
    assert_same(first, {"after": x})
    assert_same(client.infer("total", {"x": x, "before": first["after"]}), {"after": x + x})
    assert_same(client.infer("total", {"x": x[:1]}), {"after": x[:1]})


def test_a_sequence_is_two_tensors(client):
    arrays = EXAMPLES["append"]
    shapes = np.zeros((2, 17), np.int64)
    shapes[0, :3], shapes[1, :2] = (2, 2, 4), (1, 4)
    expected = {"longer": np.concatenate([arrays["list"], arrays["x"]]), "longer.shapes": shapes}
    assert_same(client.infer("append", arrays), expected)
    assert "cannot run" in client.error("append", *encode(arrays | {"list": arrays["x"]}))


@pytest.mark.parametrize("binary", [False, True])
def test_narrow_types_travel_by_value(client, binary):
    arrays = {"x": np.array([1.5, -448, 1.07], np.float32), "i": np.array([-8, 7], np.int8)}
    names = list(arrays) * binary
    found = client.infer("narrow", arrays, names, parameters={"binary_data_output": binary})
    assert_same(found, {"y": np.array([1.5, -448, 1.125], np.float32), "j": arrays["i"]})
    error = client.error("narrow", *encode(arrays | {"i": np.array([8], np.int8)}, names))
    assert "would change the value 8" in error


GOOD = json.dumps({"inputs": [entry("x", X)]})


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (b"", "no body"),
        (b" ", "ends too soon"),
        (b"[]", "must be an object"),
        (b"{}", '"inputs" is missing'),
        (GOOD[:-1], "ends too soon"),
        (GOOD[:-5], "does not end"),
        (GOOD + "{}", f"byte {len(GOOD)}"),
        (GOOD + "\0", f"byte {len(GOOD)}"),
        (GOOD + "]", f"byte {len(GOOD)}"),
        (GOOD[:-1] + ",}", "not valid"),
        (GOOD.replace(", ", " ", 1), "not valid"),
        (GOOD.replace(":", "", 1), "not valid"),
        (GOOD.replace("[1, 4]", "[1 4]"), "not valid"),
        (GOOD.replace("[1, 4]", "[1: 4]"), "not valid"),
        (GOOD.replace("4.0]", "4.0], [5]"), "too long"),
        (GOOD.replace("4.0]", "4.0,]"), "too long"),
        (GOOD.replace("3.0", ""), "element 2 of its data is missing"),
        (b'{"id": tru}', "byte 7: tru"),
        (b'{"id": "\\x"}', "not valid"),
        (b'{"id": "a\nb"}', "byte 9"),
        (b'{"id": "\xc0\x80"}', "byte 8: \ufffd"),
        (b'{"id": "\xed\xa0\x80"}', "byte 8"),
        (b"[" * 1_000_000, "32 deep"),
        (b"[" + b"0," * 1_000_000 + b"0]", "values outside"),
        (b"[[[[]]]]:" + b"]" * 1_000_000, "byte 9"),
    ],
    ids=lambda value: str(value[-24:]),
)
def test_bad_json(client, body, text):
    assert text in client.error("layer", body)


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"name": "z"}, "no input \"z\"; it has 'x'"),
        ({"name": 3}, 'with a "name"'),
        ({"datatype": "FP64"}, 'must be FP32, not "FP64"'),
        ({"datatype": "BYTES", "data": ["a", "b", "c", "d"]}, 'not "BYTES"'),
        ({"datatype": None}, '"datatype" is missing'),
        ({"shape": [1, 5]}, "its shape is [1, 5], but the model takes float32[batch, 4]"),
        ({"shape": [4]}, "but the model takes"),
        ({"shape": [2**62, 4]}, "but the model takes"),
        ({"shape": [-1, 4]}, "sizes, not [-1, 4]"),
        ({"shape": [1] * 17}, "at most 16"),
        ({"shape": "1x4"}, "sizes"),
        ({"shape": [2**31 - 1, 4]}, "too short"),
        ({"data": [1.25, 2.25, 3.25]}, "too short for the shape [1, 4]; give 4 elements"),
        ({"data": [1, 2, 3, 4, 5]}, "too long"),
        ({"data": [[1, 2], [3, 4]]}, "too short"),
        ({"data": [[[1, 2, 3, 4]]]}, "nested wrongly"),
        ({"data": "1, 2, 3, 4"}, "not a list"),
        ({"data": None}, '"data" is missing'),
        ({"parameters": []}, "must be an object"),
        ({"parameters": {"binary_data_size": 16}}, "both"),
        ({"data": None, "parameters": {"binary_data_size": 15}}, "must be 16"),
        ({"data": None, "parameters": {"binary_data_size": 16}}, "has 0 left"),
        ({"data": None, "parameters": {"shared_memory_region": "a"}}, "not supported"),
    ],
    ids=str,
)
def test_a_bad_input(client, fields, text):
    assert text in client.error("layer", {"inputs": [entry("x", X) | fields]})


@pytest.mark.parametrize(
    ("fields", "text"),
    [
        ({"inputs": []}, "input 'x' is missing; the model takes 'x' float32[batch, 4]"),
        ({"inputs": {}}, "must be a list"),
        ({"inputs": [entry("x", X)] * 2}, "given twice"),
        ({"id": 7}, "must be a string"),
        ({"outputs": "y"}, "must be a list"),
        ({"outputs": [{"name": "x"}]}, 'no output "x"'),
        ({"outputs": [{"name": "y"}] * 2}, "twice"),
        ({"outputs": [{"name": "y", "parameters": {"binary_data": 1}}]}, "true or false"),
        ({"outputs": [{"name": "y", "parameters": {"classification": 1}}]}, "not supported"),
        ({"parameters": {"sequence_id": "a"}}, "keeps no state"),
        ({"parameters": {"seed": -1}}, "seed must be"),
    ],
    ids=str,
)
def test_a_bad_request(client, fields, text):
    assert text in client.error("layer", {"inputs": [entry("x", X)]} | fields)


def test_bad_binary_data(client):
    body, json_bytes = encode({"x": X}, ["x"])
    assert "has 15 left" in client.error("layer", body[:-1], json_bytes)
    assert "1 bytes after" in client.error("layer", body + b"\0", json_bytes)
    assert "not valid" in client.error("layer", body)
    assert "Inference-Header-Content-Length" in client.error("layer", body, len(body) + 1)
    body, json_bytes = encode(served_models.extremes(), ["BOOL"])
    assert "neither 0 nor 1" in client.error("echo", body[:-1] + b"\2", json_bytes)


def test_what_the_model_refuses(client):
    error = client.error("product", *encode({"a": X, "b": X}))
    assert "cannot run with 'a' of shape [1, 4], 'b' of shape [1, 4]" in error
    error = client.error("pick", *encode({"table": X[0], "places": np.array([4])}))
    assert "cannot run on this data" in error and "range" in error


@pytest.mark.parametrize(
    ("model", "arrays", "text"),
    [
        ("product", {"a": np.zeros((10**6, 0), "f4"), "b": np.zeros((0, 10**6), "f4")}, "run"),
        ("fill", {"size": np.array([2**30])}, "run"),
        ("narrow", {"x": np.full(400_000, -(2**-9), "f4"), "i": np.zeros(0, "i1")}, "response"),
    ],
)
def test_a_small_request_cannot_take_much_memory(client, model, arrays, text):
    error = client.error(model, *encode(arrays, list(arrays)), status=413)
    assert f"{text} would take more than {RUN_BYTES} bytes" in error
    assert client.infer(model, EXAMPLES[model])


def test_a_model_may_run_at_its_own_sizes_whatever_the_limit(program):
    with servers.running(program, "--workers", 1, "--max-run-memory", 1) as server:
        assert server.post("/v2/models/noise/infer", {"inputs": []}).status == 200
        many, _ = encode({"x": np.zeros((1000, 4), np.float32)})
        assert server.post("/v2/models/layer/infer", many).status == 413
