"""The files that --emit oci writes for a cluster, against their projects' own schemas."""

import copy
import json
import os
import platform
import re
import subprocess
from pathlib import Path

import jsonschema
import kubernetes_validate
import numpy as np
import pytest
import yaml

import tiny_models
from containers import container_of, in_container, infer, objects_in, serving, unpack

pytestmark = pytest.mark.slow

KUBERNETES_RELEASES = ["1.30", "1.37"]  # The oldest that the docs promise, and the newest known.
WIDTH = 200_000

CLIENTS = Path(__file__).resolve().parent.parent / "build/clients/bin/python"
# Prints what is left of an object once it has been through KServe's typed models.
THROUGH_KSERVE = """
import json, sys, kserve, kubernetes.client

class Client(kserve.ApiClient):
    def _ApiClient__deserialize(self, data, name):
        if name not in ("V1Container", "V1ObjectMeta"):
            return super()._ApiClient__deserialize(data, name)
        getattr(kubernetes.client, name).model_validate(data)  # KServe borrows these two.
        return data

client = Client()
for item in json.load(sys.stdin):
    try:
        typed = client._ApiClient__deserialize(item, "V1beta1InferenceService")
        print(json.dumps(client.sanitize_for_serialization(typed)))
    except ValueError:
        print("null")
"""


@pytest.fixture(scope="module")
def build(hardtack, tmp_path_factory):
    def run(*arguments):
        out = tmp_path_factory.mktemp("built")
        hardtack("build", "--emit", "oci", "-t", "alpine", "-o", out, *arguments)
        return out

    return run


@pytest.fixture(scope="module")
def bounded(build, tmp_path_factory):
    """Two models with bounds, under a name that is no DNS label and that YAML reads as false."""
    folder = tmp_path_factory.mktemp("models")
    models = [tiny_models.layer(folder), tiny_models.identity(folder, "float[batch, n]")]
    bounds = ["--dim", "batch=1:1:2", "--dim", f"same:n=1:8:{WIDTH}"]
    return build(*models, *bounds, "--name", "No", "--image", "localhost:5000/a/b:v1") / "alpine"


@pytest.fixture(scope="module")
def unbounded(build, tmp_path_factory):
    return build(tiny_models.layer(tmp_path_factory.mktemp("model")), "-t", "linux-aarch64")


@pytest.fixture(params=["bounded", "unbounded"])
def objects(request):
    files = request.getfixturevalue(request.param).glob("*.yaml")
    objects = {kind: item for file in files for kind, item in objects_in(file).items()}
    assert set(objects) == {"Deployment", "Service", "HorizontalPodAutoscaler", "InferenceService"}
    return objects


def broken(item):
    """Copies with a misspelt field, and with a value of the wrong type."""
    misspelt, mistyped = copy.deepcopy(item), copy.deepcopy(item)
    container_of(misspelt)["securityContext"]["runAsNonroot"] = True
    container_of(mistyped)["ports"][0]["containerPort"] = "http"
    return misspelt, mistyped


def mebibytes(quantity):
    return int(quantity.removesuffix("Mi"))


@pytest.mark.parametrize("release", KUBERNETES_RELEASES)
def test_kubernetes_schemas_accept_the_objects(objects, release):
    for kind in ("Deployment", "Service", "HorizontalPodAutoscaler"):
        assert kubernetes_validate.validate(objects[kind], release, strict=True) == release
    for item in broken(objects["Deployment"]):
        with pytest.raises(kubernetes_validate.ValidationError):
            kubernetes_validate.validate(item, release, strict=True)


def closed(schema):
    """Refuses unknown fields, as the API server does for kubectl."""
    for inner in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
        closed(inner)
    if "properties" in schema and not schema.get("x-kubernetes-preserve-unknown-fields"):
        schema.setdefault("additionalProperties", False)
    return schema


@pytest.fixture(scope="module")
def kserve_validator():
    path = os.environ.get("HARDTACK_KSERVE_CRD")
    if not path:
        pytest.skip("HARDTACK_KSERVE_CRD does not name serving.kserve.io_inferenceservices.yaml")
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    crd = yaml.load(Path(path).read_text(), loader)
    [version] = [item for item in crd["spec"]["versions"] if item["name"] == "v1beta1"]
    return jsonschema.Draft4Validator(closed(version["schema"]["openAPIV3Schema"]))


def test_kserves_crd_accepts_the_inference_service(objects, kserve_validator):
    kserve_validator.validate(objects["InferenceService"])
    for item in broken(objects["InferenceService"]):
        assert not kserve_validator.is_valid(item)


@pytest.mark.skipif(not CLIENTS.exists(), reason="needs requirements/clients.txt in build/clients")
def test_kserves_models_hold_all_of_the_inference_service(bounded):
    item = objects_in(bounded / "No.kserve.yaml")["InferenceService"]
    misspelt = copy.deepcopy(item)
    misspelt["spec"]["predictor"]["minReplica"] = 1
    items = [item, misspelt, *broken(item)]
    command = [CLIENTS, "-E", "-c", THROUGH_KSERVE]
    lines = subprocess.check_output(command, input=json.dumps(items), text=True).splitlines()
    assert [json.loads(line) for line in lines] == [item, item, None, None]


def test_the_objects_find_each_other(objects):
    [name] = {item["metadata"]["name"] for item in objects.values()}
    assert re.fullmatch("[a-z]([-a-z0-9]*[a-z0-9])?", name)
    deployment, service = objects["Deployment"]["spec"], objects["Service"]["spec"]
    labels = deployment["template"]["metadata"]["labels"]
    assert labels == deployment["selector"]["matchLabels"] == service["selector"]
    assert objects["HorizontalPodAutoscaler"]["spec"]["scaleTargetRef"]["name"] == name
    container = container_of(objects["Deployment"])
    assert service["ports"][0]["targetPort"] == container["ports"][0]["containerPort"] == 8000


def test_a_pod_is_killed_only_after_it_has_drained(objects):
    container = container_of(objects["Deployment"])
    drain = int(container["args"][container["args"].index("--drain") + 1])
    pod = objects["Deployment"]["spec"]["template"]["spec"]
    linger = container["lifecycle"]["preStop"]["sleep"]["seconds"]
    assert linger + drain < pod["terminationGracePeriodSeconds"]


def test_pods_go_only_where_there_is_an_image(unbounded):
    for folder, expected in [(".", ["amd64", "arm64"]), ("linux-aarch64", ["arm64"])]:
        deployment = objects_in(unbounded / folder / "layer.kubernetes.yaml")["Deployment"]
        affinity = deployment["spec"]["template"]["spec"]["affinity"]["nodeAffinity"]
        [term] = affinity["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]
        wanted = {rule["key"]: rule["values"] for rule in term["matchExpressions"]}
        assert wanted == {"kubernetes.io/os": ["linux"], "kubernetes.io/arch": expected}


def test_without_bounds_memory_has_no_limit(unbounded):
    deployment = objects_in(unbounded / "layer.kubernetes.yaml")["Deployment"]
    assert set(container_of(deployment)["resources"]) == {"requests"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the image is amd64")
def test_the_largest_request_fits_the_limits(bounded, tmp_path):
    container = container_of(objects_in(bounded / "No.kubernetes.yaml")["Deployment"])
    assert container["image"].startswith("localhost:5000/a/b:v1@sha256:")
    bundle = unpack(f"oci:{bounded}/No.oci", "linux/amd64", tmp_path)
    # Numbers that are as long as Python writes any.
    x = np.random.default_rng(0).uniform(-2e-30, -1e-30, (2, WIDTH)).astype(np.float32)
    with serving(in_container(bundle, [*container["args"], "--port", "0"])) as (url, process):
        np.testing.assert_array_equal(infer(url, "same", x).astype(np.float32), x)
        status = Path(f"/proc/{process.pid}/status").read_text()
    if process.args[0] == "crun":
        pytest.skip("the answer was right, but the server's memory is hidden behind crun")
    peak = int(re.search(r"VmHWM:\s*(\d+) kB", status)[1]) << 10
    limit = mebibytes(container["resources"]["limits"]["memory"])
    assert x.nbytes < peak < limit << 20
    assert mebibytes(container["resources"]["requests"]["memory"]) < limit
