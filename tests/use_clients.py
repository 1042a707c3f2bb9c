"""Uses a model server through real clients. It runs in build/clients, for test_server_clients.py.

use_clients.py CLIENT ADDRESS CASES.pickle
"""

import asyncio
import pickle
import sys
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np


def assert_same(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), (found, expected)
    assert found.tobytes() == expected.tobytes(), (found, expected)


@contextmanager
def raises(kind, text):
    try:
        yield
    except kind as error:
        assert text in str(error), error
    else:
        raise AssertionError(f"no error about {text}")


def use_triton(address, cases):
    import tritonclient.http as triton
    from tritonclient.utils import InferenceServerException, np_to_triton_dtype

    def inputs_of(arrays, binary):
        # The client itself refuses to write BF16 in JSON.
        return [
            triton.InferInput(name, list(x.shape), kind).set_data_from_numpy(
                x, binary_data=binary or kind == "BF16"
            )
            for name, x in arrays.items()
            for kind in [np_to_triton_dtype(x.dtype)]
        ]

    client = triton.InferenceServerClient(address, concurrency=4)
    assert client.is_server_live() and client.is_server_ready()
    assert client.is_model_ready("layer") and client.is_model_ready("layer", "1")
    assert not client.is_model_ready("layer", "2") and not client.is_model_ready("absent")
    assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    assert client.get_model_metadata("layer", "1")["inputs"][0]["shape"] == [-1, 4]

    for model, arrays, expected in cases:
        by_default = client.infer(model, inputs_of(arrays, True))
        wanted = [triton.InferRequestedOutput(name, name == "BF16_out") for name in expected]
        in_json = client.infer(model, inputs_of(arrays, False), "1", wanted, request_id="seven")
        assert in_json.get_response()["id"] == "seven"
        for name, array in expected.items():
            assert_same(by_default.as_numpy(name), array)
            assert_same(in_json.as_numpy(name), array)

    waiting = [client.async_infer(model, inputs_of(arrays, True)) for model, arrays, _ in cases]
    for request, (_, _, expected) in zip(waiting, cases, strict=True):
        result = request.get_result()
        for name, array in expected.items():
            assert_same(result.as_numpy(name), array)

    x = inputs_of({"x": np.ones((1, 4), np.float32)}, True)
    with raises(InferenceServerException, "float32[batch, 4]"):
        client.infer("layer", inputs_of({"x": np.ones((1, 5), np.float32)}, True))
    with raises(InferenceServerException, "classification"):
        client.infer("layer", x, outputs=[triton.InferRequestedOutput("y", class_count=2)])
    with raises(InferenceServerException, "keeps no state"):
        client.infer("layer", x, sequence_id=3, sequence_start=True)
    x[0].set_shared_memory("region", 16)
    with raises(InferenceServerException, "shared_memory_region"):
        client.infer("layer", x)
    client.close()


async def use_kserve(address, cases):
    import httpx
    from kserve import InferenceRESTClient, InferInput, InferRequest, RESTConfig
    from kserve.protocol.infer_type import RequestedOutput
    from kserve.utils.numpy_codec import from_np_dtype

    def request_for(model, arrays, binary, outputs=()):
        inputs = []
        for name, x in arrays.items():
            # The client refuses FP16 in JSON, and would write null for what is not finite.
            is_binary = binary or x.dtype == np.float16 or not np.isfinite(x).all()
            if x.dtype.name == "bfloat16":  # It has no such type.
                inputs.append(InferInput(name, list(x.shape), "BF16", x.astype(float).tolist()))
                continue
            inputs.append(InferInput(name, list(x.shape), from_np_dtype(x.dtype)))
            inputs[-1].set_data_from_numpy(x, binary_data=bool(is_binary and x.size))
        wanted = [RequestedOutput(name, {"binary_data": binary}) for name in outputs]
        return InferRequest(model, inputs, request_id="seven", request_outputs=wanted)

    url = f"http://{address}"
    async with InferenceRESTClient(RESTConfig(protocol="v2")) as client:
        assert await client.is_server_live(url) and await client.is_server_ready(url)
        assert await client.is_model_ready(url, "layer")
        assert not await client.is_model_ready(url, "absent")
        for model, arrays, expected in cases:
            names = [name for name in expected if name != "BF16_out"]
            for binary in (False, True):
                response = await client.infer(url, request_for(model, arrays, binary, names), model)
                assert (response.id, response.model_name) == ("seven", model)
                for name in names:
                    assert_same(response.get_output_by_name(name).as_numpy(), expected[name])
        with raises(httpx.HTTPStatusError, "float32[batch, 4]"):
            wide = {"x": np.ones((1, 5), np.float32)}
            await client.infer(url, request_for("layer", wide, False), "layer")


def use_prometheus(address, _):
    from prometheus_client.parser import text_string_to_metric_families

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def scrape():
        text = opener.open(f"http://{address}/metrics").read().decode()
        families = list(text_string_to_metric_families(text))
        assert {family.type for family in families} == {"counter", "histogram", "gauge"}
        return {
            (sample.name.removeprefix("hardtack_"), *sample.labels.values()): sample.value
            for family in families
            for sample in family.samples
        }

    def post(model, body):
        opener.open(f"http://{address}/v2/models/{model}/infer", body).read()

    before = scrape()
    for _ in range(3):
        post("noise", b'{"inputs": []}')
    with raises(OSError, "400"):
        post("noise", b"{")
    with raises(OSError, "404"):
        post("absent", b"{}")
    after = scrape()
    added = {key: value - before.get(key, 0) for key, value in after.items()}
    assert added["inference_requests_total", "noise", "200"] == 3
    assert added["inference_requests_total", "noise", "400"] == 1
    assert added["inference_requests_total", "layer", "200"] == 0
    assert added["other_requests_total", "404"] == 1
    assert added["inference_duration_seconds_count", "noise"] == 3
    assert added["inference_duration_seconds_sum", "noise"] > 0
    name = "inference_duration_seconds_bucket"
    buckets = {float(key[2]): count for key, count in added.items() if key[:2] == (name, "noise")}
    counts = [buckets[bound] for bound in sorted(buckets)]
    assert counts == sorted(counts) and buckets[float("inf")] == 3
    assert after["open_connections",] >= 1 and after["queued_requests",] == 0


if __name__ == "__main__":
    client, address, cases_path = sys.argv[1:]
    use = {"triton": use_triton, "kserve": use_kserve, "prometheus": use_prometheus}[client]
    done = use(address, pickle.loads(Path(cases_path).read_bytes()))
    if done is not None:
        asyncio.run(done)
