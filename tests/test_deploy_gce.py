"""`hardtack deploy` to gce://, with gcloud.py in place of gcloud. Nothing here reaches Google."""

import getpass
import json
import shlex
import sys
from pathlib import Path

import pytest

import devices
import systemd_hosts
import tiny_models
from systemd_deployments import Deployment, build_version, outcomes

URL = "gce://my-project/europe-west4-a/models"
ZONE = "projects/my-project/zones/europe-west4-a"
PLACE = "--project=my-project --zone=europe-west4-a"
REFUSED = "ssh: connect to host 203.0.113.1 port 22: Connection refused"


class Cloud:
    """What the stand-in knows of a project, and what it was asked."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "calls").touch()
        self.write({"instances": {}, "errors": {}, "ssh_troubles": [], "user": "admin"})
        # Unless a test gives it a host, ssh leads to a port of loopback where nothing listens.
        devices.write_client_configuration(folder, devices.free_port())
        self.set(ssh_config=str(folder / "ssh_config"))

    @property
    def environment(self):
        script = Path(__file__).with_name("gcloud.py")
        return {
            "HARDTACK_GCLOUD": shlex.join([sys.executable, "-S", str(script), str(self.folder)])
        }

    def read(self):
        return json.loads((self.folder / "world.json").read_text())

    def write(self, world):
        (self.folder / "world.json").write_text(json.dumps(world))

    def set(self, **facts):
        self.write(self.read() | facts)

    def add_instance(self, status="RUNNING", **more):
        instance = {"status": status, "machineType": f"{ZONE}/machineTypes/e2-standard-2", **more}
        self.set(instances={f"{ZONE}/instances/models": instance})

    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    def verbs(self):
        return [call[2] if call[1] == "instances" else call[1] for call in self.calls()]


@pytest.fixture
def cloud(tmp_path_factory):
    return Cloud(tmp_path_factory.mktemp("cloud"))


@pytest.fixture(scope="module")
def server(hardtack, tmp_path_factory):
    return build_version(hardtack, tmp_path_factory.mktemp("scale"), 1)


@pytest.fixture
def deploy(hardtack, cloud, server):
    """The only way in which these tests run the command, so that no real gcloud is ever found."""

    def run(*flags, url=URL, built=server, env=None, status=0):
        environment = cloud.environment | (env or {})
        return hardtack("deploy", built, url, *flags, env=environment, status=status)

    return run


def test_create_deploy_again_and_remove(hardtack, cloud, server, tmp_path):
    with systemd_hosts.running(tmp_path) as host:
        cloud.set(ssh_config=str(host.folder / "ssh_config"), ssh_troubles=[REFUSED, "key"])
        deployment = Deployment(hardtack, URL, cloud.environment)
        assert deployment.install(server, "--create")["scope"] == "system"
        assert deployment.version() == 1
        assert cloud.verbs()[:5] == ["describe", "create", "ssh", "ssh", "ssh"]
        manual = (Path(__file__).parent.parent / "docs/gce.md").read_text()
        assert " ".join(cloud.calls()[1]) in " ".join(manual.replace("\\\n", "").split())

        assert outcomes(deployment.install(server, "--create")) == {"checked", "unchanged"}
        assert [cloud.verbs().count(verb) for verb in ("create", "scp")] == [1, 1]

        removal = deployment.command(server, "--remove").stdout
        assert f"`gcloud compute instances delete models {PLACE}`" in removal
        assert deployment.version() is None
        assert len(cloud.read()["instances"]) == 1


def test_an_instance_that_is_starting_is_awaited_and_odd_paths_stay_text(
    hardtack, deploy, cloud, tmp_path
):
    built = tmp_path / "-a b:'$c"
    hardtack("build", tiny_models.layer(tmp_path), "--emit", "exe", "-o", built)
    (tmp_path / "device").mkdir()
    with devices.serve(tmp_path / "device") as device:  # Its cache is called "the cache".
        cloud.set(ssh_config=str(device.folder / "ssh_config"), ssh_troubles=[REFUSED])
        cloud.add_instance(statuses_before=["STAGING"])
        done = deploy(
            *("--user", "--json"),
            url=URL.replace("models", f"{getpass.getuser()}@models"),
            built=built / "host",
            env={"HARDTACK_GCLOUD_SSH_FLAGS": "--tunnel-through-iap"},
        )
    assert (
        Path(json.loads(done.stdout)["program"]).read_bytes() == (built / "host/layer").read_bytes()
    )
    assert cloud.verbs()[:3] == ["describe", "describe", "ssh"]
    assert all("--tunnel-through-iap" in call for call in cloud.calls()[2:])


def test_a_dry_run_creates_nothing(deploy, cloud):
    done = deploy("--create", "--machine-type", "n2-standard-8", "--dry-run")
    assert "create models (n2-standard-8, debian-12)" in done.stdout
    assert cloud.verbs() == ["describe"]


def test_a_missing_instance_is_made_only_on_request(deploy, cloud):
    assert "or add --create" in deploy(status=2).stderr
    assert "--create" not in deploy("--rollback", status=2).stderr
    assert "there is no models in europe-west4-a" in deploy("--remove").stdout
    assert set(cloud.verbs()) == {"describe"}


@pytest.mark.parametrize(
    "reason",
    [
        f"Required 'compute.instances.get' permission for '{ZONE}/instances/models'",
        "The resource 'projects/my-project' was not found",
        f"The resource '{ZONE}' was not found",
        "There was a problem refreshing your current auth tokens: Network is unreachable",
    ],
)
def test_a_failed_look_is_not_taken_for_a_missing_instance(deploy, cloud, reason):
    cloud.set(errors={"describe": f"Could not fetch resource:\n - {reason}\n"})
    for flag in ("--create", "--remove"):
        assert reason in deploy(flag, status=3).stderr
    assert set(cloud.verbs()) == {"describe"}


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        ("TERMINATED", f"`gcloud compute instances start models {PLACE}`"),
        ("SUSPENDED", f"`gcloud compute instances resume models {PLACE}`"),
        ("STOPPING", "its status is STOPPING"),
    ],
)
def test_an_instance_that_does_not_run_is_left_alone(deploy, cloud, status, advice):
    cloud.add_instance(status)
    assert advice in deploy("--create", status=3).stderr
    assert cloud.verbs() == ["describe"]


def test_a_refusal_to_create_is_passed_on(deploy, cloud):
    assert (
        "'e9-huge' does not exist" in deploy("--create", "--machine-type=e9-huge", status=3).stderr
    )
    assert cloud.verbs() == ["describe", "create"]


def test_a_failed_login_gives_the_reason_of_ssh(deploy, cloud):
    cloud.add_instance()
    cloud.set(ssh_troubles=[REFUSED])
    error = deploy(status=3).stderr
    assert f"cannot reach {URL}: {REFUSED}\n" in error
    assert f"`gcloud compute ssh models {PLACE}`" in error


def test_a_lack_of_rights_to_log_in_is_not_waited_out(deploy, cloud):
    cloud.add_instance()
    cloud.set(errors={"ssh": "Could not add SSH key to instance metadata:\n - Required permission"})
    done = deploy("--create", "--machine-type", "n2-standard-8", status=3)
    assert "(e2-standard-2) exists already, and is not changed to n2-standard-8" in done.stdout
    assert "instance metadata: Required permission" in done.stderr
    assert cloud.verbs() == ["describe", "ssh"]


def test_the_instance_suits_the_architecture_of_the_build(hardtack, deploy, cloud, tmp_path):
    model = tiny_models.layer(tmp_path)
    hardtack(
        "build", model, "-t", "linux-aarch64", "-t", "pi-zero", "--emit", "exe", "-o", tmp_path
    )
    arm = tmp_path / "linux-aarch64"
    assert "no machine for" in deploy("--create", built=tmp_path / "pi-zero", status=2).stderr
    assert "--machine-type t2a-standard-2" in deploy("--create", built=arm, status=2).stderr
    plan = deploy("--create", "--machine-type=t2a-standard-2", "--dry-run", built=arm).stdout
    assert "(t2a-standard-2, debian-12-arm64)" in plan
    assert set(cloud.verbs()) == {"describe"}


def test_a_missing_gcloud(deploy, tmp_path):
    error = deploy(env={"HARDTACK_GCLOUD": tmp_path / "gcloud"}, status=3).stderr
    assert "install the Google Cloud CLI" in error


@pytest.mark.parametrize(
    "path",
    [
        *("", "p/z", "p/z/i/more", "/z/i", "p//i", "p/z/@i", "p/z/a@b@i", "p/z/i:22", "p/z/Name"),
        *("--help/z/i", "p/-z/i", "p/z/--help", "p/z/-oProxyCommand=x@i", "p/z/1st", "p/z/i-"),
        *("a b/z/i", "p/$z/i", "p/z/i'", "p/z/`id`@i", "p/z/i\nj", "p/z/" + "i" * 64),
    ],
)
def test_a_bad_address_never_reaches_gcloud(deploy, cloud, path):
    assert "is no address of an instance" in deploy(url=f"gce://{path}", status=2).stderr
    assert cloud.calls() == []


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--create", "--remove"], "does not go with"),
        (["--create", "--rollback"], "does not go with"),
        (["--machine-type=e2-small"], "add --create"),
        (["--create", "--machine-type=--preemptible"], "not the name of a machine type"),
        (["--create", "--listen=nowhere"], "takes an IP address"),
    ],
)
def test_bad_flags_cost_no_instance(deploy, cloud, flags, message):
    assert message in deploy(*flags, status=2).stderr
    assert cloud.calls() == []
