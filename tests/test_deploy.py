"""`hardtack deploy` to ssh://, for a user, on a host whose systemd is a stand-in."""

import contextlib
import itertools
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import numpy as np
import pytest

import deploy_hosts
import devices
import servers
import tiny_models

X = np.float32([[1, 2, 3, 4]])
TOKEN = "s3cr'et$HOME\"%h\\"
SETTLED = ["current", "files", "listening", "record", "releases"]


@pytest.fixture(scope="module")
def builds(hardtack, tmp_path_factory):
    """builds[k] serves `layer`, which multiplies by k."""
    folder = tmp_path_factory.mktemp("builds") / deploy_hosts.ODD_NAME
    folder.mkdir()
    built = {}
    for factor in (2, 3):
        text = "(float[batch, 4] x) => (float[batch, 4] y) { y = MatMul(x, weights) }"
        weights = np.eye(4, dtype=np.float32) * factor
        model = tiny_models.save(folder / "layer.onnx", text, weights=weights)
        more = ["--separate-weights"] if factor == 3 else []
        hardtack("build", model, "--emit", "server,exe", "-o", folder / str(factor), *more)
        built[factor] = folder / str(factor) / "host"
    return built


@pytest.fixture(scope="module")
def shared_host(tmp_path_factory):
    with deploy_hosts.running(tmp_path_factory.mktemp("host")) as served:
        yield served


@pytest.fixture
def host(shared_host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shared_host.reset()
    return shared_host


def arguments(host, built, *flags):
    """It is always --user, so that even a test that root runs stays in the host's folder."""
    has_port = Path(built).name == "layer" or "--port" in flags
    port = [] if has_port else ["--port", host.port]
    return [str(word) for word in ("deploy", built, host.url, "--user", *port, *flags)]


@pytest.fixture
def deploy(hardtack, host):
    """Gives the report, or else the error."""

    def run(built, *flags, status=0, env=None):
        words = arguments(host, built, "--json", *flags)
        done = hardtack(*words, env=host.environment | (env or {}), status=status)
        return done.stderr if status else json.loads(done.stdout)

    return run


@pytest.fixture
def start(hardtack_path, hardtack_environment, host):
    """Starts a deployment. Each change to systemd passes the gate, and if `gated`, each ssh."""
    with contextlib.ExitStack() as clients:

        def run(built, gated=True):
            gate = shlex.quote(str(deploy_hosts.STAND_INS / "gate")) if gated else "true"
            ssh = host.environment_with(f'{gate}; exec "$@"')
            client = subprocess.Popen(
                [hardtack_path, *arguments(host, built)],
                env=hardtack_environment | ssh | {"TMPDIR": os.getcwd()},
                stdout=subprocess.PIPE,
                text=True,
                start_new_session=True,
            )
            clients.enter_context(client)
            clients.callback(client.kill)
            return client

        yield run
        (host.manager / "gate").unlink(missing_ok=True)


def outcomes(report):
    return {step["name"]: step["outcome"] for step in report["steps"]}


def detail(report, name):
    return next(step["detail"] for step in report["steps"] if step["name"] == name)


def infer(port, token=None):
    body = {"inputs": [{"name": "x", "shape": [1, 4], "datatype": "FP32", "data": X.tolist()}]}
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    server = servers.Server(None, f"http://127.0.0.1:{port}")
    return server.post("/v2/models/layer/infer", body, headers)


def factor_served(port, token=None):
    (output,) = infer(port, token).json()["outputs"]
    (factor,) = set(np.ravel(output["data"]) / X[0])
    return factor


def releases(host):
    return {path.name for path in (host.root() / "releases").iterdir()}


def test_the_life_of_a_deployment(hardtack, deploy, host, builds):
    planned = deploy(builds[2], "--dry-run")
    assert os.listdir(host.data) == ["run"] and not (host.manager / "lingers").exists()
    assert not planned["changed"] and outcomes(planned)["switch"] == "planned"

    first = deploy(builds[2])
    assert factor_served(host.port) == 2
    assert first["release"] == planned["release"] and first["url"].endswith(f":{host.port}")
    assert "agrees with this machine" in detail(first, "verify")
    assert host.unit("service").read_text() == planned["units"]["hardtack-layer.service"]
    assert not [path for path in host.files() if path.startswith("run/")]
    assert not list((host.data / "cache/hardtack").iterdir())

    before = host.files(), host.pid(), (host.manager / "log").read_text()
    lines = hardtack(*arguments(host, builds[2]), env=host.environment).stdout.splitlines()
    assert {line.split()[1] for line in lines[:-2]} == {"checked", "unchanged"}
    assert lines[-1].startswith("Nothing changed.")
    assert "no release before" in deploy(builds[2], "--rollback", status=3)
    deploy(builds[3], "--dry-run")
    deploy(builds[2], "--remove", "--dry-run")
    assert (host.files(), host.pid(), (host.manager / "log").read_text()) == before

    second = deploy(builds[3])
    assert factor_served(host.port) == 3
    assert (host.root() / "current/layer.weights").exists()
    assert (host.manager / "log").read_text().count("stop hardtack-layer.socket") == 1

    assert deploy(builds[3], "--rollback")["release"] == first["release"]
    assert not deploy("nowhere", "--as", "layer", "--rollback")["changed"]
    assert factor_served(host.port) == 2

    third = deploy(builds[2], "--server-flags=--workers 1")
    assert outcomes(third)["upload"] == "unchanged"
    assert second["release"] in detail(third, "prune")
    assert releases(host) == {first["release"], third["release"]}
    assert len(list((host.root() / "files").iterdir())) == 1

    assert deploy(builds[2], "--remove")["changed"]
    assert not host.files() and not host.root().exists()
    with pytest.raises(ConnectionRefusedError):
        infer(host.port)
    assert not deploy(builds[2], "--remove")["changed"]


def test_drift_is_mended(deploy, host, builds):
    deploy(builds[3])

    def damage_weights():
        with (host.root() / "current/layer.weights").open("r+b") as weights:
            weights.write(b"damage")

    for drift, expected in [
        (damage_weights, "damaged"),
        (host.stop_service, "stopped"),
        (lambda: host.unit("service").write_text("[Service]\n"), "altered"),
        ((host.manager / "enabled/hardtack-layer.socket").unlink, "enable"),
    ]:
        drift()
        assert expected in detail(deploy(builds[3]), "switch")
        assert factor_served(host.port) == 3
    assert not deploy(builds[3])["changed"]


def test_a_release_that_fails_leaves_the_old_one_serving(deploy, host, builds):
    Path("token").write_text(TOKEN + "\n")
    Path("other").write_text("other")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = ("--port", taken.getsockname()[1])
        assert "was removed" in deploy(builds[2], *busy, status=3)
        assert not host.root().exists() and not host.unit("service").exists()

        good = deploy(builds[2], "--token-file", "token")["release"]
        pid = host.pid()
        error = deploy(builds[3], "--no-token", "--server-flags=--nonsense", status=3)
        assert "nothing was switched" in error and "--nonsense" in error
        assert host.pid() == pid

        assert f"back on {good}" in deploy(builds[3], *busy, "--token-file", "other", status=3)
    assert factor_served(host.port, TOKEN) == 2
    assert releases(host) == {good}
    assert not deploy(builds[2], "--token-file", "token")["changed"]


def test_a_token_stays_secret_and_is_not_rolled_back(deploy, host, builds):
    Path("token").write_text(TOKEN)
    spy = host.environment_with('echo "$@" >>commands; exec "$@"')
    report = deploy(builds[2], "--token-file", "token", env=spy)
    assert infer(host.port).status == 401 and factor_served(host.port, TOKEN) == 2
    assert "s3cr" not in Path("commands").read_text() + json.dumps(report)
    files = [path for path in host.home.rglob("*") if path.is_file()]
    assert [path for path in files if b"s3cr" in path.read_bytes()] == [host.root() / "token"]
    assert (host.root() / "token").stat().st_mode & 0o777 == 0o600

    Path("token").write_text("new")
    assert deploy(builds[2], "--token-file", "token")["release"] == report["release"]
    assert infer(host.port, TOKEN).status == 401
    deploy(builds[3], "--token-file", "token")
    deploy(builds[3], "--rollback")
    assert factor_served(host.port, "new") == 2


def test_a_forgotten_flag_neither_opens_nor_stops_a_server(deploy, host, builds):
    Path("token").write_text(TOKEN)
    deploy(builds[2], "--token-file", "token")
    before = host.files(), host.pid()
    assert "--no-token" in deploy(builds[3], status=2)
    assert "--emit server" in deploy(builds[3] / "layer", status=2)
    assert (host.files(), host.pid()) == before
    deploy(builds[2], "--no-token")
    assert factor_served(host.port) == 2


def test_a_rollback_warns_that_it_opens_a_server(deploy, host, builds):
    Path("token").write_text(TOKEN)
    deploy(builds[2])
    deploy(builds[3], "--token-file", "token")

    def warnings(*flags):
        steps = deploy(builds[3], "--rollback", *flags)["steps"]
        return [step["name"] for step in steps if step["outcome"] == "warning"]

    assert "token" not in warnings("--dry-run", "--no-token")
    assert infer(host.port).status == 401
    assert "token" in warnings()
    assert factor_served(host.port) == 2


def test_a_server_of_several_models_with_separate_weights(hardtack, deploy, host, tmp_path):
    """Neither `far` nor `farther` takes the typical size."""
    text = "(float[n] x) => (float[1] y) { y = Gather(x, place) }"
    models = [tiny_models.layer(tmp_path)]
    for name, place in [("far", 1000), ("farther", 2000)]:
        models.append(tiny_models.save(tmp_path / f"{name}.onnx", text, place=np.int64([place])))
    hardtack("build", *models, "--emit", "server", "--separate-weights", "--name", "all")
    assert "far refuses seeded inputs" in deploy("dist", "--as", "layer", status=2)

    np.save("x.npy", np.arange(1001, dtype=np.float32))
    spy = host.environment_with('tee -a sent | "$@"')
    report = deploy("dist", "--as", "layer", "--name", "far", "-i", "x.npy", env=spy)
    verified = [step["outcome"] for step in report["steps"] if step["name"] == "verify"]
    assert verified == ["checked", "warning", "checked"]
    assert Path("dist/host/all.weights").read_bytes() not in Path("sent").read_bytes()
    assert infer(host.port).json()["outputs"][0]["data"] == tiny_models.layer_of(X)[0].tolist()


def test_the_model_is_verified_on_the_users_data(deploy, host, builds):
    np.save("x.npy", X)
    np.save("y.npy", X * 2.01)
    flags = ("-i", "x.npy", "--expect", "y.npy")
    assert "disagrees with what --expect gives" in deploy(builds[2], *flags, status=3)
    assert not host.root().exists()
    report = deploy(builds[2], *flags, "--rtol", 0.01)
    assert "largest error 0.04" in detail(report, "verify")
    assert outcomes(report)["upload"] == "unchanged"


def test_an_executable_needs_no_systemd(hardtack, builds, tmp_path):
    built = shutil.copytree(builds[3], tmp_path / "built")
    (built / "layer").chmod(0o644)  # So this machine cannot run it.
    (tmp_path / "device").mkdir()
    with devices.serve(tmp_path / "device") as device:

        def deploy(program, status):
            words = ("deploy", built / program, device.url, "--user")
            return hardtack(*words, env=device.environment, status=status)

        assert "has no systemd" in deploy("layer-server", 3).stderr
        assert "nothing was compared" in deploy("layer", 0).stdout
    current = device.folder / ".local/share/hardtack/layer/current"
    np.save(tmp_path / "x.npy", X)
    command = [current / "layer", "--weights", current / "layer.weights", "-i", "x.npy"]
    subprocess.run([*command, "-o", "y.npy"], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), X * 3)
    assert not (device.folder / ".config").exists()


@pytest.mark.slow
def test_a_client_that_is_killed_at_any_step(deploy, start, host, builds):
    deploy(builds[2])
    served = []
    for step in itertools.count():
        old = factor_served(host.port)
        new = 5 - old
        shutil.rmtree(host.root() / "files")  # So that each round has files to upload.
        host.close_gate(after=step)
        client = start(builds[new])
        group = host.wait_at_gate(client)
        if group:
            os.killpg(client.pid, signal.SIGKILL)
            client.wait()
        host.open_gate()
        if not group:
            break
        if group != client.pid:  # The job had begun, so it goes on alone.
            host.wait_for_job()
        served.append("old" if factor_served(host.port) == old else "new")
        assert served[-1] == "new" or group == client.pid
        assert deploy(builds[new])["changed"] == (served[-1] == "old")
        assert factor_served(host.port) == new
        assert not list((host.data / "cache/hardtack").iterdir())
    assert client.returncode == 0 and served.count("old") >= 6
    assert served == sorted(served, reverse=True) and served[-1] == "new"


@pytest.mark.slow
def test_a_job_that_is_killed_at_any_step_is_finished_or_undone(deploy, start, host, builds):
    """As when the host loses power."""
    deploy(builds[2])
    for step in itertools.count():
        old = factor_served(host.port)
        host.close_gate(after=step)
        client = start(builds[5 - old], gated=False)
        group = host.wait_at_gate(client)
        if group:
            os.killpg(group, signal.SIGKILL)
        host.open_gate()
        if not group:
            break
        assert client.wait() == 3
        # What a boot would start has been seen to serve.
        booted = 3 if "--weights" in host.unit("service").read_text() else 2
        assert booted == old or factor_served(host.port) == booted
        wanted = old if step % 2 == 0 else 5 - old
        assert deploy(builds[wanted])["changed"]
        assert factor_served(host.port) == wanted
        assert sorted(os.listdir(host.root())) == SETTLED
    assert step >= 3


def test_a_connection_that_breaks_within_a_file_or_a_script(deploy, host, builds):
    for only_if, expected in [("cat >", "arrived damaged"), ("eval", "a script failed")]:
        cut = f'case "$*" in *"{only_if}"*) head -c 2000 | "$@" ;; *) exec "$@" ;; esac'
        assert expected in deploy(builds[2], env=host.environment_with(cut), status=3)
        assert not host.files()


def test_two_deployments_take_turns(start, host, builds):
    host.close_gate(after=0)
    first = start(builds[2], gated=False)
    assert host.wait_at_gate(first)
    locks = host.root() / "locks"
    (holder,) = locks.iterdir()
    second = start(builds[3], gated=False)
    # The second comes and goes in that folder, for as long as it waits.
    for _ in range(3):
        seen = locks.stat().st_mtime_ns
        deploy_hosts.wait_until(lambda seen=seen: locks.stat().st_mtime_ns != seen)
    assert holder.exists() and len(releases(host)) == 1
    host.open_gate()
    assert "waited for another deployment" in second.communicate()[0]
    assert (first.wait(), second.wait()) == (0, 0)
    assert factor_served(host.port) == 3 and len(releases(host)) == 2


def test_what_the_host_forbids(deploy, host, builds):
    (host.manager / "denies").touch()
    assert "loginctl enable-linger" in deploy(builds[2], status=3)
    assert not host.root().exists()

    host.root().mkdir(parents=True)
    (host.root() / "record").write_text("format=2\n")
    for flags in ([], ["--rollback"], ["--remove"]):
        assert "has format 2" in deploy(builds[2], *flags, status=3)
    (host.root() / "record").write_text("")
    assert "is damaged" in deploy(builds[2], status=3)
    deploy(builds[2], "--remove")
    assert not host.files()


def test_a_processor_that_does_not_fit_is_refused(deploy, host, builds):
    built = shutil.copytree(builds[2], "built")
    manifest = json.loads(Path(built, "manifest.json").read_text())
    manifest["models"][0]["isa"] = "avx512_vnni"
    Path(built, "manifest.json").write_text(json.dumps(manifest))
    for edit, expected in [
        (r"s/\(machine:\).*/\1 riscv64/", "-t linux-riscv64"),
        ("s/ avx512bw//", "avx512bw"),
    ]:
        env = host.environment_with(f'"$@" | sed {shlex.quote(edit)}')
        assert expected in deploy(built, env=env, status=2)
    assert not host.files()


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_units(hardtack, deploy, host, builds):
    Path("token").write_text(TOKEN)
    flags = ("--token-file", "token", "--listen", "::1", "--dry-run")
    # A dry run only reads, so it may be told that it is root, whoever runs it.
    as_root = host.environment_with("""sed 's/^is_root() .*/is_root() { true; }/' | "$@" """)
    words = ("deploy", builds[3], host.url, "--system", "--json", *flags)
    system = json.loads(hardtack(*words, env=as_root).stdout)
    for scope, report in [("user", deploy(builds[3], *flags)), ("system", system)]:
        Path(scope).mkdir()
        for name, text in report["units"].items():
            program = f"/opt/hardtack/layer/releases/{report['release']}/layer-server"
            Path(scope, name).write_text(text.replace(program, "/bin/true"))
        units = [f"{scope}/{name}" for name in report["units"]]
        done = subprocess.run(["systemd-analyze", "verify", *units], capture_output=True, text=True)
        assert done.returncode == 0 and "hardtack" not in done.stderr, done.stderr
    assert "LoadCredential=" in system["units"]["hardtack-layer.service"]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--port", 70000], "up to 65535"),
        (["--listen", "0.0.0.0\nExecStartPre=x"], "takes an IP address"),
        (["--as", "../x"], "cannot name a service"),
        (["--as=-x"], "cannot name a service"),
        (["--token-file", "/dev/null"], "holds no token"),
        (["--token-file", "missing"], "missing"),
        (["--token-file", "missing", "--no-token"], "only one of"),
        (["--server-flags=--port 1"], "which deploy sets"),
        (["--server-flags=health"], "takes flags"),
        (["--name", "other"], "called other"),
        (["--system"], "only one of"),
        (["--rollback", "--remove"], "only one of"),
        (["-i", "missing.npy"], "missing.npy"),
        (["--close"], "for Solana"),
        (["--create"], "for Compute Engine"),
    ],
)
def test_bad_flags_are_refused_before_it_connects(deploy, host, builds, flags, expected):
    logins = host.device.logins()
    assert expected in deploy(builds[2], *flags, status=2)
    assert host.device.logins() == logins


def test_bad_builds_and_destinations_are_refused(hardtack, deploy, host, builds):
    logins = host.device.logins()
    built = Path(shutil.copytree(builds[3], "built"))
    assert "is no server" in deploy(built / "layer", "--port", 1, status=2)
    (built / "layer.weights").write_bytes(b"other")
    assert "hash differs" in deploy(built, status=2)
    assert "not a built model" in deploy("missing", status=2)
    for destination, flags, expected in [
        ("ssh://-oProxyCommand=x", ["--user"], "not a plain name"),
        ("ssh://a b", ["--user"], "not a plain name"),
        ("solana://localhost", ["--rollback"], "for a Linux machine"),
    ]:
        words = ("deploy", builds[2], destination, *flags)
        assert expected in hardtack(*words, env=host.environment, status=2).stderr
    assert host.device.logins() == logins
