"""`hardtack deploy` over a real sshd, to a real systemd, of servers that answer real requests."""

import contextlib
import hashlib
import itertools
import os
import re
import signal
import socket
import subprocess

import pytest

import systemd_hosts
from systemd_deployments import Deployment, build_version, outcomes, request
from systemd_hosts import wait_until

pytestmark = pytest.mark.slow

SERVICE = "hardtack-scale.service"


class HostDeployment(Deployment):
    """Also looks at the host from inside. Only "guest" has to make do with a user's units."""

    def __init__(self, hardtack, host, user):
        super().__init__(hardtack, host.url(user), host.environment)
        self.host = host
        self.scope = "user" if user == "guest" else "system"
        self.owner = "guest" if user == "guest" else "root"
        self.units = (
            "/home/guest/.config/systemd/user" if user == "guest" else "/etc/systemd/system"
        )

    def systemctl(self, *words):
        return self.host.run("systemctl", f"--{self.scope}", *words, user=self.owner).stdout.strip()

    def pid(self):
        return int(self.systemctl("show", "--value", "--property=MainPID", SERVICE))

    def files(self):
        """All that the host has of deployments, with what would show a rewrite."""
        found = {}
        for top in ("etc/systemd", "opt", "home", "root"):
            for path in self.host.path(top).rglob("*"):
                name = str(path.relative_to(self.host.root))
                # Uploads wait in the cache for another try, and runs on the device share it.
                if "hardtack" in name and "/.cache/" not in name:
                    status = path.lstat()
                    found[name] = None if path.is_dir() else (status.st_ino, status.st_mtime_ns)
        return found

    def add_to_service(self, line):
        """As `systemctl edit` does. A script finds /srv writable, outside the unit's sandbox."""
        self.host.write(f"{self.units}/{SERVICE}.d/test.conf", f"[Service]\n{line}\n")
        self.host.path("srv").mkdir(exist_ok=True)
        self.host.path("srv").chmod(0o777)
        self.systemctl("daemon-reload")

    def hang_at_next_start(self):
        script = "if rm /srv/hang; then kill -STOP $MAINPID; fi"
        self.add_to_service(f"ExecStartPost=+/bin/sh -c '{script}'")
        self.host.write("srv/hang", "")

    @contextlib.contextmanager
    def held_in_mid_switch(self, command, environment):
        """Runs the command until the old server has ended, and the new one is yet to start."""
        script = (
            "if rm /srv/hold; then touch /srv/held; while test -e /srv/held; do sleep .05; done; fi"
        )
        self.add_to_service(f"ExecStartPre=+/bin/sh -c '{script}'")
        self.host.write("srv/hold", "")
        held = self.host.path("srv/held")
        client = subprocess.Popen(
            [*map(str, command), self.url, "--port", str(self.port)],
            env=environment | self.environment,
            start_new_session=True,
        )
        try:
            wait_until(lambda: held.exists() or client.poll() is not None, self.host.journal)
            assert held.exists()
            yield client
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(client.pid, signal.SIGKILL)
            client.wait()
            held.unlink(missing_ok=True)


@pytest.fixture(scope="module")
def versions(hardtack, tmp_path_factory):
    if reason := systemd_hosts.obstacle():
        pytest.skip(f"systemd cannot run here: {reason}")
    return {n: build_version(hardtack, tmp_path_factory.mktemp("scale"), n) for n in (1, 2)}


@pytest.fixture
def host(tmp_path_factory):
    with systemd_hosts.running(tmp_path_factory.mktemp("host")) as running:
        yield running


@pytest.fixture
def as_root(hardtack, host):
    return HostDeployment(hardtack, host, "root")


@pytest.fixture(params=["admin", "guest"])
def deployment(request, hardtack, host):
    """A system's service by way of sudo, and a user's."""
    return HostDeployment(hardtack, host, request.param)


def test_a_deployment_from_first_to_last(deployment, versions):
    assert "planned" in outcomes(deployment.install(versions[1], "--dry-run"))
    assert (deployment.files(), deployment.version()) == ({}, None)

    first = deployment.install(versions[1])
    assert (first["scope"], first["url"]) == (
        deployment.scope,
        f"http://127.0.0.1:{deployment.port}",
    )
    assert deployment.version() == 1

    before = deployment.pid(), deployment.files()
    assert outcomes(deployment.install(versions[1])) == {"checked", "unchanged"}
    assert (deployment.pid(), deployment.files()) == before

    with deployment.traffic() as clients:
        deployment.install(versions[2])
        assert deployment.report(versions[2], "--rollback")["release"] == first["release"]
    for answers in clients:
        assert [answer for answer, _ in itertools.groupby(answers)] == [1, 2, 1]
    assert not deployment.report(versions[2], "--rollback")["changed"]

    deployment.host.reboot()
    assert wait_until(deployment.version, deployment.host.journal) == 1

    assert deployment.report(versions[1], "--remove")["changed"]
    assert (deployment.files(), deployment.version()) == ({}, None)
    assert deployment.systemctl("list-units", "--all", "--no-legend", "hardtack*") == ""
    assert not list(deployment.host.root.glob("home/*/.cache/hardtack/*"))
    assert not deployment.report(versions[1], "--remove")["changed"]


def test_a_version_that_fails_is_rolled_back(as_root, versions):
    first = as_root.install(versions[1])["release"]
    as_root.hang_at_next_start()
    files = as_root.files().keys()
    assert f"back on {first}" in as_root.fail(versions[2], "--health-timeout", 3)
    assert (as_root.version(), as_root.files().keys()) == (1, files)

    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = as_root.command(versions[2], "--port", port, status=3).stderr
    assert f"back on {first}" in error
    assert f"cannot listen on port {port}" in error
    assert (as_root.version(), as_root.files().keys()) == (1, files)
    assert not as_root.install(versions[1])["changed"]


def test_a_first_version_that_fails_leaves_nothing(as_root, versions):
    with socket.create_server(("127.0.0.1", as_root.port)):
        assert "cannot listen" in as_root.fail(versions[1])
    assert as_root.files() == {}
    assert as_root.systemctl("is-system-running") == "running"


def test_a_switch_outlives_its_client(deployment, versions, hardtack_path, hardtack_environment):
    deployment.install(versions[1])
    command = [hardtack_path, "deploy", versions[2]]
    with deployment.traffic() as clients:
        with deployment.held_in_mid_switch(command, hardtack_environment):
            deployment.host.run("systemctl", "kill", "--signal=KILL", "session-*.scope")
        wait_until(lambda: deployment.version() == 2, deployment.host.journal)
    for answers in clients:
        assert [answer for answer, _ in itertools.groupby(answers)] == [1, 2]
    pid = deployment.pid()
    deployment.install(versions[2])
    assert deployment.pid() == pid


def test_a_power_cut_in_mid_switch_leaves_the_old_version(
    as_root, versions, hardtack_path, hardtack_environment
):
    as_root.install(versions[1])
    with as_root.held_in_mid_switch([hardtack_path, "deploy", versions[2]], hardtack_environment):
        as_root.host.power_off()
    as_root.host.boot()
    assert as_root.version() == 1
    assert as_root.install(versions[2])["changed"]
    assert as_root.version() == 2


def test_weights_in_a_file_of_their_own(hardtack, as_root, tmp_path):
    as_root.install(build_version(hardtack, tmp_path, 3, "--separate-weights"))
    assert as_root.host.path("opt/hardtack/scale/current/scale.weights").is_file()
    assert as_root.version() == 3


def test_what_has_drifted_is_put_right(as_root, versions):
    as_root.install(versions[1])
    crashed = as_root.pid()
    as_root.systemctl("kill", "--signal=KILL", SERVICE)
    wait_until(lambda: as_root.pid() != crashed)
    assert as_root.version() == 1

    as_root.systemctl("disable", "--now", SERVICE, "hardtack-scale.socket")
    assert as_root.version() is None
    assert as_root.install(versions[1])["changed"]
    as_root.host.reboot()
    assert as_root.version() == 1


def test_a_token_is_needed_and_kept_secret(deployment, versions, tmp_path):
    old, new = "first-$HOME-%n", "second'\"`id`\\"
    for token in (old, new):
        (tmp_path / "token").write_text(token + "\n")
        report = deployment.install(versions[1], "--token-file", tmp_path / "token")
        assert deployment.version(token) == 1
    assert [request(deployment.port, token)[0] for token in (None, old)] == [401, 401]

    host = deployment.host
    public = str(report) + deployment.systemctl("show", SERVICE) + host.run("journalctl").stdout
    assert not re.search("first-|second'", public)
    places = ("/etc/systemd", "/opt", "/home", "/run", "/tmp")
    search = ("grep", "-rlsF", "-D", "skip", new, *places)
    assert f"{report['folder']}/token" in host.run(*search, status=None).stdout
    stranger = "admin" if deployment.scope == "user" else "guest"
    assert host.run(*search, user=stranger, status=None).stdout == ""


def test_odd_names_stay_text(hardtack, host, versions, tmp_path):
    home = "/home/-a b'c\"d$HOME`touch oops`%h;\\é"
    host.path("home/guest").rename(host.path(home))
    passwd = host.path("etc/passwd")
    passwd.write_text(passwd.read_text().replace("/home/guest", home))
    built = tmp_path / "-a b'$c"
    built.symlink_to(versions[1])
    (tmp_path / "the $token").write_text("secret")

    deployment = HostDeployment(hardtack, host, "guest")
    flags = ("--as", "v1.2_b-c", "--token-file", tmp_path / "the $token")
    assert deployment.install(built, *flags)["folder"] == f"{home}/.local/share/hardtack/v1.2_b-c"
    assert deployment.version("secret") == 1
    assert not deployment.install(built, *flags)["changed"]
    deployment.report(built, "--as", "v1.2_b-c", "--remove")
    assert (deployment.files(), deployment.version()) == ({}, None)
    assert not list(host.root.rglob("oops"))


def test_the_units_are_sound_and_confine_the_server(deployment, versions):
    report = deployment.install(versions[1])
    host = deployment.host

    def analyze(*words):
        scope = f"--{deployment.scope}"
        return host.run("systemd-analyze", scope, "--no-pager", *words, user=deployment.owner)

    verdict = analyze("verify", *(f"{deployment.units}/{unit}" for unit in report["units"]))
    assert verdict.stdout + verdict.stderr == ""
    # systemd calls an exposure of less than 5 "OK". A user's unit cannot have most of a sandbox.
    analyze("security", f"--threshold={20 if deployment.scope == 'system' else 70}", SERVICE)

    process = f"/proc/{deployment.pid()}"
    lines = host.run("cat", f"{process}/status").stdout.splitlines()
    status = {key: value.split() for key, value in (line.split(":", 1) for line in lines)}
    assert "0" not in status["Uid"]
    assert (status["NoNewPrivs"], status["Seccomp"]) == (["1"], ["2"])
    assert int(status["CapEff"][0], 16) == 0
    built = hashlib.sha256((versions[1] / "scale-server").read_bytes()).hexdigest()
    assert host.run("sha256sum", f"{process}/exe").stdout.split()[0] == built
