"""--emit oci: images, and the index over several targets."""

import json
import os
import platform
import shutil
import subprocess

import pytest

import tiny_models
from containers import (
    check_serves_layer,
    container_of,
    digest_of,
    fetch,
    in_container,
    inspect,
    objects_in,
    platform_flags,
    platform_of,
    process_of,
    serving,
    tool,
    under_qemu,
    unpack,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the images that run are amd64"),
]

BOTH = "alpine,linux-aarch64"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tiny_models.layer(tmp_path_factory.mktemp("model"))


@pytest.fixture(scope="module")
def build(hardtack, model):
    def run(out, targets, *flags, **options):
        return hardtack("build", model, "--emit=oci", "-t", targets, "-o", out, *flags, **options)

    return run


@pytest.fixture(scope="module")
def built(build, tmp_path_factory):
    out = tmp_path_factory.mktemp("built")
    assert "processor" not in build(out, BOTH).stderr
    return out


@pytest.fixture
def out(built, tmp_path):
    """A copy that a test may build into."""
    return shutil.copytree(built, tmp_path / "dist")


def contents(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_an_image_holds_only_the_server_and_its_licences(built, tmp_path):
    layout = built / "alpine/layer.oci"
    config = inspect(layout, "--config")
    assert platform_of(config) == "linux/amd64"
    assert config["config"]["ExposedPorts"] == {"8000/tcp": {}}
    bundle = unpack(f"oci:{layout}", "linux/amd64", tmp_path)
    assert process_of(bundle)["user"] == {"uid": 65532, "gid": 65532}
    assert names_in(bundle / "rootfs") == ["licences", "server"]
    assert names_in(bundle / "rootfs/licences") == [
        f"{name}.txt" for name in ("hardtack-licence", "jsmn", "llhttp", "musl")
    ]

    [layer] = inspect(layout)["Layers"]
    blob = layout / "blobs" / layer.replace(":", "/")
    listing = tool("tar", "--utc", "--numeric-owner", "-tvzf", blob)
    assert {(row[0], row[1], row[3]) for row in map(str.split, listing.splitlines())} == {
        (mode, "0/0", "1970-01-01") for mode in ("drwxr-xr-x", "-rw-r--r--", "-rwxr-xr-x")
    }


def test_the_image_serves_as_the_deployment_starts_it(built, tmp_path):
    container = container_of(objects_in(built / "layer.kubernetes.yaml")["Deployment"])
    bundle = unpack(f"oci:{built}/layer.oci", "linux/amd64", tmp_path)
    with serving(in_container(bundle, [*container["args"], "--port", "0"])) as (url, _):
        for probe in ("startupProbe", "readinessProbe", "livenessProbe"):
            fetch(url + container[probe]["httpGet"]["path"])
        check_serves_layer(url)


def test_an_arm_node_gets_an_image_that_it_can_run(built, tmp_path):
    bundle = unpack(f"oci:{built}/layer.oci", "linux/arm64", tmp_path)
    with serving([*under_qemu(bundle, "qemu-aarch64", "cortex-a53"), "--port", "0"]) as (url, _):
        check_serves_layer(url)


def test_the_index_lists_each_targets_own_image(built):
    index = inspect(built / "layer.oci", "--raw")
    assert {platform_of(item["platform"]): item["digest"] for item in index["manifests"]} == {
        "linux/amd64": inspect(built / "alpine/layer.oci")["Digest"],
        "linux/arm64/v8": inspect(built / "linux-aarch64/layer.oci")["Digest"],
    }
    config = inspect(built / "layer.oci", "--config", *platform_flags("linux/arm64/v8"))
    assert platform_of(config) == "linux/arm64/v8"


@pytest.mark.parametrize("folder", [".", "alpine"])
def test_a_copy_has_the_digest_that_the_cluster_is_told(built, tmp_path, folder):
    copy = ["copy", "--all", "--preserve-digests", "--digestfile", tmp_path / "digest"]
    source = f"oci:{built / folder}/layer.oci"
    tool("skopeo", "--insecure-policy", *copy, source, f"oci:{tmp_path}/copy:any")
    image = "layer:latest@" + (tmp_path / "digest").read_text()
    for file, kind in [("kubernetes", "Deployment"), ("kserve", "InferenceService")]:
        objects = objects_in(built / folder / f"layer.{file}.yaml")
        assert container_of(objects[kind])["image"] == image


def test_the_same_model_gives_the_same_image(build, built, tmp_path):
    # Another --image misses the cache, and is no part of the image.
    flags = ["--image", "localhost:5000/team/layer", "--json"]
    report = json.loads(build(tmp_path, "linux-aarch64,alpine", *flags, umask=0o077).stdout)
    assert contents(tmp_path / "layer.oci") == contents(built / "layer.oci")
    arm, _ = report["models"]
    assert not arm["from_cache"]
    assert arm["image"]["digest"] == digest_of(built / "linux-aarch64/layer.oci")
    assert arm["index"] == {
        "layout": str(tmp_path / "layer.oci"),
        "reference": "localhost:5000/team/layer:latest",
        "digest": digest_of(built / "layer.oci"),
        "platforms": ["linux/arm64/v8", "linux/amd64"],
    }


def test_the_printed_commands_survive_a_shell(build, tmp_path):
    out = tmp_path / "it's $HOME"
    lines = build(out, BOTH, "--image", "localhost:5000/team/layer").stdout.splitlines()
    script = "".join(f"printf '%s\\n' {line}\n" for line in lines[-2:])
    assert subprocess.check_output(["sh", "-c", script], text=True).splitlines() == [
        *["skopeo", "copy", "--all", "--preserve-digests", f"oci:{out}/layer.oci"],
        "docker://localhost:5000/team/layer:latest",
        *["kubectl", "apply", "-f", f"{out}/layer.kubernetes.yaml"],
    ]


def test_a_rebuild_leaves_no_old_blob(build, out, tmp_path):
    before = digest_of(out / "layer.oci")
    assert "outdates" not in build(out, BOTH, "--dim", "batch=2").stderr
    assert digest_of(out / "layer.oci") != before
    build(tmp_path / "fresh", BOTH, "--dim", "batch=2")
    assert contents(out) == contents(tmp_path / "fresh")


def test_the_index_stays_while_its_images_do(build, built, out):
    build(out, "alpine")
    assert contents(out) == contents(built)


def test_the_index_goes_when_one_image_changes(build, out):
    assert "outdates the index" in build(out, "alpine", "--dim", "batch=2").stderr
    assert names_in(out) == ["alpine", "linux-aarch64"]


def test_the_index_goes_when_one_image_does(hardtack, model, out):
    (out / "layer.oci/notes").write_text("mine")
    flags = ["--emit", "source", "-t", "alpine", "--dim", "batch=2", "-o", out]
    assert "outdates the index" in hardtack("build", model, *flags).stderr
    assert not (out / "alpine/layer.oci").exists()
    assert names_in(out / "layer.oci") == ["notes"]


def test_two_targets_of_one_platform_get_images_and_no_index(build, tmp_path):
    messages = build(tmp_path, "host,alpine").stderr
    assert "host and alpine are both linux/amd64" in messages
    assert "The image for host is for one processor" in messages
    assert names_in(tmp_path) == ["alpine", "host"]
    assert platform_of(inspect(tmp_path / "host/layer.oci", "--config")) == "linux/amd64"


def test_two_names_of_one_target_are_one_image(build, tmp_path):
    build(tmp_path, BOTH + ",linux-x86_64")
    assert len(inspect(tmp_path / "layer.oci", "--raw")["manifests"]) == 2


@pytest.mark.parametrize("text", [None, "{", '{"manifests": [7]}', "[" * 100_000], ids=range(4))
def test_a_layout_that_is_not_ours_is_never_replaced(build, built, tmp_path, text):
    shutil.copytree(built / "alpine/layer.oci", tmp_path / "layer.oci")
    if text is not None:
        (tmp_path / "layer.oci/index.json").write_text(text)
    before = contents(tmp_path)
    assert "not an index of hardtack's" in build(tmp_path, BOTH, status=2).stderr
    assert contents(tmp_path) == before
    build(tmp_path, "alpine")
    assert before.items() <= contents(tmp_path).items()


def test_an_index_that_cannot_be_written_leaves_the_old_one(build, built, out):
    os.remove(out / "layer.kubernetes.yaml")
    os.mkdir(out / "layer.kubernetes.yaml")
    assert "cannot write" in build(out, BOTH, "--dim", "batch=2", status=2).stderr
    assert contents(out / "layer.oci") == contents(built / "layer.oci")


@pytest.mark.parametrize("image", ["team/Model", 'a"\nkind: Pod', "a@sha256:" + "0" * 64])
def test_a_bad_reference_is_refused(build, tmp_path, image):
    assert "--image" in build(tmp_path, "alpine", "--image", image, status=2).stderr
    assert names_in(tmp_path) == []


def test_only_linux_has_images(build, tmp_path):
    assert "no 'oci' package for wasm" in build(tmp_path, "alpine,wasm", status=2).stderr
