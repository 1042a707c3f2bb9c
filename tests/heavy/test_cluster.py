"""Images of every platform through a real registry, and their objects through a real API server.

They need docker-registry (Debian), and etcd, kube-apiserver and kubectl (conda-forge's etcd,
kubernetes-server and kubernetes-client). No node runs, so no pod starts.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import time

import pytest
import yaml

import tiny_models
from containers import (
    check_serves_layer,
    container_of,
    objects_in,
    serving,
    tool,
    under_qemu,
    unpack,
)
from devices import free_port

PLATFORMS = {
    "linux/amd64": ("linux-x86_64", "qemu-x86_64", "qemu64"),
    "linux/arm64": ("linux-aarch64", "qemu-aarch64", "cortex-a53"),
    "linux/arm/v7": ("linux-armv7", "qemu-arm", "cortex-a9"),
    "linux/arm/v6": ("linux-armv6", "qemu-arm", "arm1176"),
    "linux/riscv64": ("linux-riscv64", "qemu-riscv64", "sifive-u54"),
}


@contextlib.contextmanager
def daemon(folder, name, *arguments):
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    with (
        open(folder / f"{name}.log", "w") as log,
        subprocess.Popen([name, *arguments], cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            yield
        finally:
            process.kill()


def retried(command):
    """For a daemon that is still starting."""
    for _ in range(120):
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode == 0:
            return
        time.sleep(1)
    pytest.fail(done.stderr)


@pytest.fixture(scope="module")
def registry_address():
    return f"127.0.0.1:{free_port()}"


@pytest.fixture(scope="module")
def built(hardtack, registry_address, tmp_path_factory):
    """The folder, and what the build printed."""
    out = tmp_path_factory.mktemp("built")
    targets = ",".join(target for target, _, _ in PLATFORMS.values())
    flags = ["--emit", "oci", "--image", f"{registry_address}/team/layer:v1", "--dim", "batch=1:8"]
    return out, hardtack("build", tiny_models.layer(out), "-t", targets, "-o", out, *flags).stdout


@pytest.fixture(scope="module")
def pushed(built, registry_address, tmp_path_factory):
    """The image that the Deployment names, once the printed command has pushed it."""
    out, printed = built
    folder = tmp_path_factory.mktemp("registry")
    storage = {"filesystem": {"rootdirectory": str(folder)}}
    settings = {"version": 0.1, "storage": storage, "http": {"addr": registry_address}}
    (folder / "settings.yaml").write_text(yaml.safe_dump(settings))
    tool("skopeo", "--version")
    with daemon(folder, "docker-registry", "serve", "settings.yaml"):
        retried([*shlex.split(printed.splitlines()[-2]), "--dest-tls-verify=false"])
        image = container_of(objects_in(out / "layer.kubernetes.yaml")["Deployment"])["image"]
        yield image.replace(":v1@", "@")  # A node ignores the tag, and skopeo takes only one.


@pytest.mark.parametrize("platform", PLATFORMS)
def test_each_kind_of_node_pulls_its_own_image_and_serves(built, pushed, platform, tmp_path):
    target, emulator, cpu = PLATFORMS[platform]
    bundle = unpack(f"docker://{pushed}", platform, tmp_path)
    (tmp_path / "own").mkdir()
    own = unpack(f"oci:{built[0] / target}/layer.oci", platform, tmp_path / "own")
    assert (bundle / "rootfs/server").read_bytes() == (own / "rootfs/server").read_bytes()
    with serving([*under_qemu(bundle, emulator, cpu), "--port", "0"]) as (url, _):
        check_serves_layer(url)


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    """The command for a namespace that warns of whatever is not `restricted`, and fails then."""
    folder = tmp_path_factory.mktemp("cluster")
    tool("kubectl", "version", "--client")
    tool("openssl", "genrsa", "-out", folder / "accounts.key", "2048")
    (folder / "tokens.csv").write_text("test,admin,1,system:masters\n")
    store, peer, port = (free_port() for _ in range(3))
    etcd = [
        f"--listen-client-urls=http://127.0.0.1:{store}",
        f"--advertise-client-urls=http://127.0.0.1:{store}",
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
    ]
    server = [
        f"--etcd-servers=http://127.0.0.1:{store}",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        f"--secure-port={port}",
        "--cert-dir=.",
        "--token-auth-file=tokens.csv",
        "--service-account-issuer=test",
        "--service-account-key-file=accounts.key",
        "--service-account-signing-key-file=accounts.key",
    ]
    (folder / "config").touch()
    command = [
        "kubectl",
        f"--kubeconfig={folder}/config",
        f"--cache-dir={folder}/cache",
        f"--server=https://127.0.0.1:{port}",
        f"--certificate-authority={folder}/apiserver.crt",
        "--token=test",
        "--warnings-as-errors",
    ]

    with daemon(folder, "etcd", *etcd), daemon(folder, "kube-apiserver", *server):
        level = "pod-security.kubernetes.io/warn=restricted"
        retried([*command, "label", "namespace", "default", level])
        yield command


def run(kubectl, *arguments, text=None):
    return subprocess.run([*kubectl, *arguments], input=text, capture_output=True, text=True)


def check_applies(kubectl, path, faults):
    text = path.read_text()
    for right, wrong, complaint in faults:
        done = run(kubectl, "apply", "--dry-run=server", "-f-", text=text.replace(right, wrong))
        assert done.returncode != 0 and complaint in done.stderr
    done = run(kubectl, "apply", "-f", path)
    assert done.returncode == 0, done.stderr


def test_the_api_server_takes_the_objects_as_restricted(built, kubectl):
    faults = [
        ("runAsNonRoot", "runAsNonroot", "unknown field"),
        ("Escalation: false", "Escalation: true", "violate PodSecurity"),
        ('"layer"', '"My_Layer"', "RFC 1123"),
    ]
    check_applies(kubectl, built[0] / "layer.kubernetes.yaml", faults)


def test_the_api_server_takes_the_inference_service(built, kubectl):
    crd = os.environ.get("HARDTACK_KSERVE_CRD")
    if not crd:
        pytest.skip("HARDTACK_KSERVE_CRD does not name serving.kserve.io_inferenceservices.yaml")
    run(kubectl, "create", "-f", crd)  # Warnings about the CRD itself are not ours.
    retried([*kubectl, "get", "inferenceservices.serving.kserve.io"])
    faults = [("runAsNonRoot", "runAsNonroot", "unknown field")]
    check_applies(kubectl, built[0] / "layer.kserve.yaml", faults)
