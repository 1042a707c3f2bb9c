"""Looks at container images and runs them, with the tools that users have."""

import contextlib
import json
import os
import shutil
import subprocess
import urllib.request

import numpy as np
import pytest
import yaml

from tiny_models import layer_of


def tool(name, *arguments):
    """Runs a program, or skips the test if it is missing, and gives what it prints."""
    if shutil.which(name) is None:
        pytest.skip(f"{name} is not installed")
    done = subprocess.run([name, *map(str, arguments)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def platform_flags(platform):
    _, architecture, *variant = platform.split("/")
    return [f"--override-arch={architecture}", *(f"--override-variant={v}" for v in variant)]


def platform_of(config):
    return "/".join(config[key] for key in ("os", "architecture", "variant") if key in config)


def inspect(layout, *flags):
    return json.loads(tool("skopeo", "inspect", *flags, f"oci:{layout}"))


def digest_of(layout):
    [top] = json.loads((layout / "index.json").read_text())["manifests"]
    return top["digest"]


def objects_in(path):
    """The objects of a YAML file, by kind."""
    return {item["kind"]: item for item in yaml.safe_load_all(path.read_text())}


def container_of(item):
    spec = item["spec"]
    [container] = (spec.get("predictor") or spec["template"]["spec"])["containers"]
    return container


def unpack(source, platform, folder):
    """Pulls one platform's image, as a node would, and gives a runtime's bundle of it."""
    image = f"{folder}/pulled:image"
    flags = ["--src-tls-verify=false", *platform_flags(platform)]
    tool("skopeo", "--insecure-policy", "copy", *flags, source, f"oci:{image}")
    rootless = ["--rootless"] if os.geteuid() != 0 else []
    tool("umoci", "unpack", *rootless, "--image", image, folder / "bundle")
    return folder / "bundle"


def process_of(bundle):
    return json.loads((bundle / "config.json").read_text())["process"]


def in_container(bundle, arguments):
    """A command that runs the bundle with these arguments, on this machine's network."""
    config = json.loads((bundle / "config.json").read_text())
    process = config["process"]
    entrypoint = process["args"]
    config["root"]["readonly"] = True
    namespaces = config["linux"]["namespaces"]
    namespaces[:] = [namespace for namespace in namespaces if namespace["type"] != "network"]

    def crun(arguments):
        process.update(terminal=False, args=entrypoint + arguments)
        (bundle / "crun.json").write_text(json.dumps(config))
        state = ["--root", bundle / "state", "--cgroup-manager=disabled"]
        return ["crun", *state, "run", "--bundle", bundle, "--config", bundle / "crun.json", "test"]

    if shutil.which("crun") and subprocess.run(crun(["--help"])).returncode == 0:
        return crun(arguments)
    chroot = shutil.which("chroot", path="/usr/sbin:/usr/bin")
    user = "--userspec={uid}:{gid}".format(**process["user"])
    command = [chroot, user, bundle / "rootfs", *entrypoint]
    # 125 is chroot's own failure. Any other is the image's.
    if chroot is None or subprocess.run([*command, "--help"]).returncode == 125:
        pytest.skip("neither crun nor chroot is allowed here")
    return command + arguments


def under_qemu(bundle, emulator, cpu):
    if shutil.which(emulator) is None:
        pytest.skip(f"{emulator} is not installed")
    program, *arguments = process_of(bundle)["args"]
    return [emulator, "-cpu", cpu, f"{bundle}/rootfs{program}", *arguments]


@contextlib.contextmanager
def serving(command):
    """Gives the server's URL and its process, which must later end well on SIGTERM."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address, _, port = process.stdout.readline().strip().rpartition(":")
            assert address == "listening on http://0.0.0.0"
            # A server that had bound only 127.0.0.1 would not answer at this address.
            yield f"http://127.0.0.2:{port}", process
            process.terminate()
            assert process.wait(timeout=60) == 0
        finally:
            process.kill()


def fetch(url, body=None):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(url, body, timeout=60) as response:
        return response.read()


def infer(url, model, x):
    tensor = {"name": "x", "datatype": "FP32", "shape": x.shape, "data": x.ravel().tolist()}
    answer = fetch(f"{url}/v2/models/{model}/infer", json.dumps({"inputs": [tensor]}).encode())
    [y] = json.loads(answer)["outputs"]
    return np.reshape(y["data"], y["shape"])


def check_serves_layer(url, model="layer"):
    x = np.arange(8, dtype=np.float32).reshape(2, 4) - 2
    np.testing.assert_array_equal(infer(url, model, x), layer_of(x))
