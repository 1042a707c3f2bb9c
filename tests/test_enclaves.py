"""--separate-weights, and the packages for Occlum and SCONE.

Their scripts run against tests/enclave/tools.py. Occlum's own gen_internal_conf and copy_bom are
used if they are in $HARDTACK_OCCLUM or build/occlum, beside its etc/template/base.yaml.
"""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
import pytest

import enclave_builds as builds
import servers
import tiny_models
from enclave_builds import THREADS

pytestmark = builds.on_x86

TESTS = Path(__file__).resolve().parent
OCCLUM = Path(os.environ.get("HARDTACK_OCCLUM", TESTS.parent / "build" / "occlum"))
MUSL = Path("/lib/ld-musl-x86_64.so.1")
needs_musl = pytest.mark.skipif(not MUSL.exists(), reason=f"there is no {MUSL}: install musl")

X = builds.inputs(5)
HEADING_BYTES = 128
IMAGE_KEY = "-".join(["5e"] * 16)
SIGNING_KEY = "-----BEGIN PRIVATE KEY-----\n"


@pytest.fixture(scope="module")
def executables(hardtack, tmp_path_factory):
    return builds.build_executables(hardtack, tmp_path_factory.mktemp("it's $built"))


@pytest.fixture(scope="module")
def with_servers(hardtack, tmp_path_factory):
    return builds.build_servers(hardtack, tmp_path_factory.mktemp("servers"))


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", X)


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, **options)
    assert done.returncode == status, done.stderr
    return done.stderr if status else done.stdout


def test_no_weight_is_left_in_a_program(executables, with_servers):
    model, built = executables
    weights = [onnx.numpy_helper.to_array(each) for each in onnx.load(model).graph.initializer]
    values = np.concatenate([each.ravel() for each in weights]).view(np.uint32)

    def share_found_in(path):
        """Wherever each value lies, as packing reorders them."""
        data = path.read_bytes()
        words = [np.frombuffer(data, np.uint32, (len(data) - at) // 4, at) for at in range(4)]
        return np.isin(values, np.concatenate(words)).mean()

    assert share_found_in(built / "net.weights") == 1
    for program in (built / "net", built / "net-occlum/net", with_servers[1] / "net-server"):
        assert share_found_in(program) < 0.002  # A few words of code match by chance.


def test_the_file_of_weights_is_as_documented(executables):
    data = (executables[1] / "net.weights").read_bytes()
    *version, digest, size = data[:HEADING_BYTES].decode().split()
    assert version == ["hardtack", "weights", "1"]
    assert hashlib.sha256(data[HEADING_BYTES:][: int(size)]).hexdigest() == digest
    assert len(data) == HEADING_BYTES + -(-int(size) // 64) * 64


def test_run_and_bench_find_the_weights(hardtack, executables):
    model, built = executables
    hardtack("run", built, "-i", "x.npy", "-o", "y.npy")
    builds.check_answer(model, X, np.load("y.npy"))
    hardtack("bench", built, "--time", 0.01)
    shutil.copytree(built, "copy")
    Path("copy/net.weights").unlink()
    assert "net.weights is missing" in hardtack("run", "copy", "-i", "x.npy", status=2).stderr


def changed(data, at, replacement):
    return data[:at] + replacement + data[at + len(replacement) :]


DAMAGE = {
    "has been changed": lambda data: changed(data, 5000, bytes([data[5000] ^ 1])),
    "is cut short": lambda data: data[:5000],
    "is not a file of weights": lambda data: data[HEADING_BYTES:],
    "is of another version": lambda data: changed(data, 17, b"2"),
    "does not hold the weights of this build of net": lambda data: changed(data, 19, b"x"),
    "is damaged": lambda data: changed(changed(data, 19, b"x"), 84, b"9" * 30),
}


@pytest.mark.parametrize("fault", DAMAGE)
def test_wrong_weights_are_refused_before_use(executables, with_servers, fault):
    built = executables[1]
    Path("bad").write_bytes(DAMAGE[fault]((built / "net.weights").read_bytes()))
    assert fault in run(built / "net", "--weights", "bad", "-i", "x.npy", "-o", "y.npy", status=2)
    assert not Path("y.npy").exists()
    assert fault in run(with_servers[1] / "net-server", "--weights=bad", "--port=0", status=2)


def test_a_program_asks_for_its_weights(executables, with_servers):
    program = executables[1] / "net"
    assert "add --weights" in run(program, "-i", "x.npy", "-o", "y.npy", status=2)
    assert "cannot read no" in run(program, "--weights=no", "-i", "x.npy", "-o", "y.npy", status=2)
    assert "add --weights" in run(with_servers[1] / "net-server", "--port=0", status=2)
    assert "weights " in run(program, "--info")


def test_one_file_holds_the_weights_of_all_of_a_servers_models(hardtack, tmp_path):
    net, layer = builds.save_model(tmp_path), tiny_models.layer(tmp_path)
    options = ["--separate-weights", "--dim", "batch=1:8", "--name", "both"]
    hardtack("build", layer, net, "--emit", "server,occlum", *options)
    folder = Path("dist/host")
    command = [folder / "both-server", "--weights", folder / "both.weights"]
    with servers.running(*command, *builds.sizes_in(folder / "both-occlum")["arguments"]) as server:
        builds.check_answer(net, X, builds.infer(server, X).json()["outputs"][0]["data"])
        answer = builds.infer(server, X[:, :4], "layer").json()["outputs"][0]["data"]
        builds.check_answer(layer, X[:, :4], answer)
    run(command[0], "run", "--model", "net", *command[1:], "-i", "x.npy", "-o", "y.npy")
    builds.check_answer(net, X, np.load("y.npy"))


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--emit occlum", "--dim batch=1:8"),
        ("--emit scone,server", "an enclave needs a bound on every dimension"),
        ("--emit occlum -t pi4", "there is no 'occlum' package"),
        ("--emit scone -t wasm", "there is no 'scone' package"),
        ("--enclave-threads 2", "only for an enclave"),
        ("--emit scone --enclave-workers 2", "add server to --emit"),
        ("--emit scone --dim batch=1 --enclave-threads 1025", "give 1024 at most"),
        ("--emit scone,server --dim batch=1:1:200000000", "smaller bounds with --dim"),
        ("--image example.org/net:1", "add --emit oci"),
        ("--separate-weights --emit exe,shared", "cannot go with --emit shared"),
        ("--separate-weights -t wasm", "only for Linux"),
    ],
)
def test_refusals(hardtack, tmp_path, options, said):
    done = hardtack("build", tiny_models.layer(tmp_path), *options.split(), status=2)
    assert said in done.stderr
    assert not list(tmp_path.glob("dist/*/*"))


def test_a_size_that_values_decide_is_refused(hardtack, tmp_path):
    text = "(int64[1] size) => (float[n] y) { y = ConstantOfShape(size) }"
    model = tiny_models.save(tmp_path / "fill.onnx", text)
    done = hardtack("build", model, "--emit", "occlum", status=2)
    assert "an enclave needs a bound on all memory" in done.stderr


@needs_musl
@pytest.mark.parametrize("kind", ["occlum", "scone"])
def test_the_program_is_a_dynamic_pie_that_runs_on_musl(executables, kind):
    model, built = executables
    folder = built / f"net-{kind}"
    headers = run("readelf", "--wide", "--file-header", "--program-headers", folder / "net")
    assert " DYN " in headers
    assert f"interpreter: {MUSL}" in headers
    run(folder / "net", "--weights", folder / "net.weights", "-i", "x.npy", "-o", "y.npy")
    builds.check_answer(model, X, np.load("y.npy"))


@pytest.mark.skipif(not shutil.which("shellcheck"), reason="shellcheck is not installed")
def test_the_scripts_are_posix_shell(executables):
    run("shellcheck", *(executables[1] / f"net-{kind}/{kind}.sh" for kind in ("occlum", "scone")))


def occlum_tool(name):
    if not (OCCLUM / name).exists():
        pytest.skip(f"Occlum's {name} is not in {OCCLUM}")
    return OCCLUM / name


def test_occlums_parser_takes_the_configuration(executables, with_servers):
    for _, built in (executables, with_servers):
        sizes = builds.sizes_in(built / "net-occlum")
        command = [
            occlum_tool("gen_internal_conf"),
            "--user_json",
            built / "net-occlum/Occlum.json",
        ]
        command += ["gen_conf", "--user_fs_mac", "a", "--init_fs_mac", "b"]
        command += ["--sdk_xml", "enclave.xml", "--output_json", "system.json"]
        run(*command, env={"INSTANCE_IS_FOR_EDMM_PLATFORM": "NO"})
        # It exits with 0 even if it refuses, and leaves these empty.
        enclave = ElementTree.parse("enclave.xml")
        assert int(enclave.findtext("ReservedMemMaxSize")) > sizes["memory_bytes"]
        assert int(enclave.findtext("TCSNum")) > sizes["threads"]
        assert enclave.findtext("DisableDebug") == "1"
        stages = json.loads(Path("system.json").read_text())["app"]
        assert stages[1]["entry_points"] == [f"/bin/{sizes['program']}"]


@needs_musl
def test_occlums_copier_takes_the_list_of_files(executables):
    Path("model").symlink_to(executables[1] / "net-occlum")
    shutil.copy("model/bom.yaml", ".")
    run(occlum_tool("copy_bom"), "--file", "bom.yaml", "--root", "image", "--include-dir", OCCLUM)
    for path in ("bin/net", "secret/net.weights", MUSL.relative_to("/")):
        assert Path("image", path).is_file()


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Puts the stand-ins on the PATH, and keys in this folder. Gives what their servers hold."""
    pytest.importorskip("yaml")
    state, temporary = tmp_path / "stand-ins", tmp_path / "temporary"
    state.mkdir()
    temporary.mkdir()
    for name in ("occlum", "copy_bom", "scone", "scone-signer"):
        command = shlex.join([sys.executable, str(TESTS / "enclave/tools.py"), name])
        (state / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (state / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{state}:{os.environ['PATH']}")
    monkeypatch.setenv("STAND_INS", str(state))
    monkeypatch.setenv("TMPDIR", str(temporary))
    monkeypatch.setenv("SCONE_CAS_ADDR", "stand-in")
    Path("-my $key.pem").write_text(SIGNING_KEY)
    Path("image key").write_text(IMAGE_KEY + "\n")
    Path("server.json").write_text('{"kms_server": "keys"}')
    (state / "keys").write_text(IMAGE_KEY + "\n")
    yield state
    assert not list(temporary.iterdir())


SIGNING = {
    "occlum": ["--key", "image key", "--key-server-config", "server.json"],
    "scone": ["--session", "net-1"],
}


def sign(built, kind, *options):
    """Gives the signed folder's script, having checked that the folder has no secret."""
    script = built / f"net-{kind}/{kind}.sh"
    options = ("--signing-key", "-my $key.pem", *SIGNING[kind], *options)
    assert "mrenclave " in run(script, "sign", "-o", "signed", *options)
    weights = (built / "net.weights").read_bytes()[HEADING_BYTES:][:64]
    for path in filter(Path.is_file, Path("signed").rglob("*")):
        for secret in (weights, SIGNING_KEY.encode(), IMAGE_KEY.encode(), b"sesame"):
            assert secret not in path.read_bytes(), path
    return Path("signed", script.name).resolve()


@needs_musl
@pytest.mark.parametrize("kind", ["occlum", "scone"])
def test_the_script_simulates_signs_and_runs_the_executable(executables, tools, kind):
    model, built = executables
    shutil.copy("x.npy", "-x $(y).npy")
    run(built / f"net-{kind}/{kind}.sh", "simulate", "-i", "-x $(y).npy", "-o", "a b.npz")
    builds.check_answer(model, X, np.load("a b.npz")["y"])

    script = sign(built, kind)
    largest = builds.inputs(builds.LARGEST_BATCH)
    np.savez("largest.npz", x=largest)
    run(script, "run", "-i", "largest.npz", "-o", "y.npz")
    builds.check_answer(model, largest, np.load("y.npz")["y"])

    np.save("wrong.npy", X.T)
    assert "has shape" in run(script, "run", "-i", "wrong.npy", "-o", "no.npz", status=2)
    assert not Path("no.npz").exists()
    assert not list(Path("signed").rglob("input"))
    assert "signed already" in run(script, "simulate", status=2)


@needs_musl
@pytest.mark.parametrize("kind", ["occlum", "scone"])
def test_the_script_signs_and_runs_the_server(with_servers, tools, kind):
    model, built = with_servers
    Path("token").write_text("sesame")
    options = ["--port", "0", "--token-file", "token"]
    if kind == "scone":  # They are part of its policy, and `run` takes none.
        command = ["sh", "-c", 'exec "$0" run', sign(built, kind, *options)]
    else:
        command = [sign(built, kind), "run", *options]
    with servers.running(*command) as server:
        assert builds.infer(server, X).status == 401
        response = builds.infer(server, X, headers={"Authorization": "Bearer sesame"})
    builds.check_answer(model, X, response.json()["outputs"][0]["data"])


@pytest.mark.parametrize(
    ("kind", "line", "said"),
    [
        ("occlum", "", "no command"),
        ("occlum", "run -i x.npy -o y.npz", "not signed"),
        ("occlum", "sign -o new", "needs --signing-key"),
        ("occlum", "sign -o new --signing-key x.npy", "needs --key"),
        ("occlum", "sign -o . --signing-key x.npy", "cannot make"),
        ("occlum", "sign -o new --signing-key x.npy --key x.npy --key-server-config x.npy", "gen-"),
        ("occlum", "simulate --port 1", "does not take '--port'"),
        ("scone", "simulate -i none.npy -o y.npz", "cannot read"),
        ("scone", "simulate -i x.npy -o x.npy", "end its name in .npz"),
        ("scone", "simulate -i", "needs a value"),
        ("scone", 'sign -o new --signing-key x.npy --session a"b', "another name"),
        ("scone", "sign -o new --signing-key x.npy --session a --folder b", "begins with /"),
    ],
)
def test_the_scripts_refuse(executables, tools, kind, line, said):
    assert said in run(executables[1] / f"net-{kind}/{kind}.sh", *line.split(), status=2)
    assert not Path("new").exists()


def test_scones_script_stays_where_its_policy_says(executables, tools):
    script = sign(executables[1], "scone", "--folder", "/opt/net")
    assert "this folder is /opt/net" in run(script, "run", "-i", "x.npy", "-o", "y.npz", status=2)
    (service,) = json.loads((tools / "net-1.session").read_text())["services"]
    assert service["pwd"] == "/opt/net"
    assert service["command"][:3] == ["net", "--threads", str(THREADS)]
