"""--emit gramine: the manifest, and the script under stand-ins and under Gramine's own tools."""

import json
import os
import subprocess
import tomllib
from contextlib import contextmanager

import numpy as np
import onnxruntime
import pytest

import gramine
import servers
import tiny_models
from gramine.stand_in import render

MIB = 1 << 20
AWKWARD = "-a '{{ b }}' \"$c\" `d`"
X = np.random.default_rng(0).normal(size=(3, 64)).astype(np.float32)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    text = """(float[batch, 64] x) => (float[batch, 96] y) {
        product = MatMul(x, weights)
        y = Tanh(product)
    }"""
    weights = np.random.default_rng(1).normal(size=(64, 96)).astype(np.float32) / 8
    return tiny_models.save(tmp_path_factory.mktemp("model") / "net.onnx", text, weights=weights)


@pytest.fixture(scope="module")
def build(hardtack, model, tmp_path_factory):
    def run(*options, batch=8, target="linux-x86_64", env=None):
        out = tmp_path_factory.mktemp("built") / AWKWARD
        hardtack(
            "build", model, "-t", target, "-o", out, f"--dim=batch=1:{batch}", *options, env=env
        )
        [folder] = out.glob("*/net-gramine")
        return folder

    return run


@pytest.fixture(scope="module")
def embedded(build):
    return build("--emit", "gramine")


@pytest.fixture(scope="module")
def executable(build):
    return build("--emit", "gramine", "--separate-weights", "--enclave-threads", "2")


@pytest.fixture(scope="module")
def server(build):
    sizes = ["--enclave-workers", "3", "--enclave-threads", "2"]
    return build("--emit", "gramine,server", "--separate-weights", *sizes)


def manifest_of(folder, **definitions):
    return tomllib.loads(render((folder / "enclave.manifest.template").read_text(), definitions))


def enclave_bytes(folder):
    return int(manifest_of(folder)["sgx"]["enclave_size"].removesuffix("M")) * MIB


class User:
    """Has the keys, in a folder with an awkward name, and runs the script from there."""

    def __init__(self, folder, path, signing_key=None):
        self.signing_key = signing_key
        self.folder = folder / AWKWARD
        self.scratch = folder / "scratch"
        self.folder.mkdir()
        self.scratch.mkdir()
        self.environment = os.environ | {"PATH": path, "TMPDIR": str(self.scratch)}
        for name, text in {"-key": gramine.KEY, "ca": gramine.CA, "token": "sesame\n"}.items():
            (self.folder / name).write_text(text)
        np.savez(self.folder / "-x.npz", x=X)
        self.provisioning = ["--key", "-key", "--key-server", gramine.KEY_SERVER, "--ca", "ca"]

    def script(self, folder, *words, status=0):
        """Gives what it wrote to stderr. A status of None is any failure."""
        done = subprocess.run(
            [folder / "gramine.sh", *words],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        assert done.returncode != 0 if status is None else done.returncode == status, done.stderr
        assert not list(self.scratch.iterdir())
        return done.stderr

    def sign(self, built, *options):
        self.script(built, "sign", "-o", "signed", "--signing-key", self.signing_key, *options)
        return self.folder / "signed"

    @contextmanager
    def serving(self, *command):
        with servers.running(*command, cwd=self.folder, env=self.environment) as running:
            yield running
        assert not list(self.scratch.iterdir())


@pytest.fixture(
    scope="module", params=[gramine.stand_ins, gramine.installed], ids=["stand-ins", "gramine"]
)
def tools(request, tmp_path_factory):
    """A PATH, and a signing key."""
    folder = tmp_path_factory.mktemp("tools")
    path = request.param(folder)
    key = folder / "signing key.pem"
    subprocess.run(
        ["gramine-sgx-gen-private-key", key], env=os.environ | {"PATH": path}, check=True
    )
    return path, key


@pytest.fixture
def user(tools, tmp_path):
    return User(tmp_path, *tools)


def check_answer(model, y):
    [expected] = onnxruntime.InferenceSession(model).run(None, {"x": X})
    np.testing.assert_allclose(y, expected, rtol=1e-4, atol=1e-5)


def check_serves(model, running, headers=None):
    body = {"inputs": [{"name": "x", "datatype": "FP32", "shape": X.shape, "data": X.tolist()}]}
    [y] = running.post("/v2/models/net/infer", body, headers).json()["outputs"]
    check_answer(model, np.reshape(y["data"], y["shape"]))


@pytest.mark.parametrize("definitions", [{}, {"key_server": gramine.KEY_SERVER, "token": "yes"}])
def test_nothing_insecure_is_on_unless_asked_for(embedded, executable, server, definitions):
    for folder in (embedded, executable, server):
        manifest = manifest_of(folder, **definitions)
        assert "insecure" not in json.dumps(manifest)
        assert manifest["sgx"]["debug"] is False
        assert "allowed_files" not in manifest["sgx"]
        assert manifest["sgx"].get("remote_attestation") == ("dcap" if definitions else None)
        trusted = [uri.rstrip("/") for uri in manifest["sgx"]["trusted_files"]]
        for mount in manifest["fs"]["mounts"]:
            assert mount.get("type") == "encrypted" or mount["uri"] in trusted


def test_threads_are_the_programs_and_gramines_three(embedded, executable, server):
    threads = [manifest_of(each)["sgx"]["max_threads"] for each in (embedded, executable, server)]
    assert threads == [1 + 3, 2 + 3, 1 + 3 * 2 + 3]


@pytest.mark.slow
def test_the_enclave_is_a_power_of_two_that_holds_the_tensors_twice(build, embedded):
    batch = 500_000
    size = enclave_bytes(build("--emit", "gramine", batch=batch))
    assert size.bit_count() == 1
    assert size > 2 * batch * (64 + 96) * 4 > enclave_bytes(embedded)


def test_a_family_takes_the_registers_that_the_processor_has(embedded):
    features = manifest_of(embedded)["sgx"]["cpu_features"]
    assert features == {"avx": "unspecified", "avx512": "unspecified", "amx": "disabled"}


@pytest.mark.slow
@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the host is not x86-64")
@pytest.mark.parametrize(
    ("isa", "avx", "avx512"), [("sse2", "disabled", "disabled"), ("avx2", "required", "disabled")]
)
def test_one_processor_requires_its_registers_and_no_others(build, isa, avx, avx512):
    folder = build("--emit", "gramine", target="host", env={"HARDTACK_ISA": isa})
    features = manifest_of(folder)["sgx"]["cpu_features"]
    assert (features["avx"], features["avx512"]) == (avx, avx512)


def test_definitions_stay_text(server):
    text = 'a"\n[sgx]\ndebug = true \\ {{ 1 }} é'
    manifest = manifest_of(server, host=text, port=text, key_server=text, runtime=text)
    assert manifest["loader"]["argv"].count(text) == 2
    assert manifest["loader"]["env"]["SECRET_PROVISION_SERVERS"] == text
    assert f"file:{text}/" in manifest["sgx"]["trusted_files"]


@pytest.mark.parametrize("options", [[], ["--plain-data"]], ids=["encrypted", "plain"])
@pytest.mark.parametrize("built", ["embedded", "executable"])
def test_simulate_runs_the_executable(request, user, model, built, options):
    user.script(
        request.getfixturevalue(built), "simulate", "-i", "-x.npz", "-o", "-y.npz", *options
    )
    check_answer(model, np.load(user.folder / "-y.npz")["y"])


def test_a_failed_run_has_the_programs_status_and_keeps_the_old_output(user, executable):
    np.save(user.folder / "long.npy", np.zeros((9, 64), np.float32))
    (user.folder / "y.npz").write_text("old")
    assert "batch" in user.script(executable, "simulate", "-i", "long.npy", "-o", "y.npz", status=2)
    assert (user.folder / "y.npz").read_text() == "old"


def test_the_host_of_a_signed_executable_sees_no_secret(user, model, executable):
    signed = user.sign(executable, *user.provisioning)
    user.script(executable, "encrypt", "--key", "-key", "-i", "-x.npz", "-o", "x.sealed")
    user.script(signed, "run", "-i", "x.sealed", "-o", "y.sealed")
    user.script(executable, "decrypt", "--key", "-key", "-i", "y.sealed", "-o", "y.npz")
    y = np.load(user.folder / "y.npz")["y"]
    check_answer(model, y)

    weights = (executable / "net.weights").read_bytes()
    secrets = [weights[len(weights) // 2 :][:32], X.tobytes()[:32], y.tobytes()[:32]]
    secrets += [
        gramine.KEY.encode(),
        gramine.KEY.encode().hex().encode(),
        user.signing_key.read_bytes(),
    ]
    for file in [*signed.iterdir(), *user.folder.glob("*.sealed")]:
        assert not any(secret in file.read_bytes() for secret in secrets), file

    (user.folder / "other").write_bytes(bytes(16))
    wrong = ["decrypt", "--key", "other", "-i", "y.sealed", "-o", "z.npz"]
    assert "cannot decrypt" in user.script(executable, *wrong, status=2)
    assert not (user.folder / "z.npz").exists()


def test_weights_under_another_key_do_not_run(user, executable):
    (user.folder / "-key").write_bytes(bytes(16))
    signed = user.sign(executable, *user.provisioning, "--plain-data")
    assert "weights" in user.script(signed, "run", "-i", "-x.npz", "-o", "y.npz", status=None)
    assert not (user.folder / "y.npz").exists()


def test_signing_again_replaces_the_enclave(user, model, embedded):
    signed = user.sign(embedded, *user.provisioning)
    (signed / "notes").write_text("the user's")
    user.sign(embedded, "--plain-data")
    names = {file.name for file in signed.iterdir()}
    assert names == {"net", "enclave.manifest.sgx", "enclave.sig", "gramine.sh", "notes"}
    user.script(signed, "run", "-i", "-x.npz", "-o", "y.npz")
    check_answer(model, np.load(user.folder / "y.npz")["y"])


def test_simulate_serves_and_stops_when_told(user, model, server):
    with user.serving(server / "gramine.sh", "simulate") as running:
        check_serves(model, running)


def test_a_signed_server_asks_for_its_token(user, model, server):
    signed = user.sign(server, *user.provisioning, "--port", "0", "--token-file", "token")
    # The port is signed, so the one that running() adds is dropped.
    with user.serving("sh", "-c", 'exec "$0" run', signed / "gramine.sh") as running:
        check_serves(model, running, {"Authorization": "Bearer sesame"})
        assert running.get("/v2/models/net").status == 401


SIGN = "sign -o signed --signing-key ca"
KEYS = "--key -key --key-server localhost:4433 --ca ca"


@pytest.mark.parametrize(
    ("built", "words", "message"),
    [
        ("embedded", "", "no command"),
        ("embedded", "run -i -x.npz -o y.npz", "not signed"),
        ("embedded", "simulate -o y.npz", "needs -i"),
        ("embedded", "simulate -i -x.npz -o", "-o needs a value"),
        ("embedded", "simulate -i missing -o y.npz", "cannot read"),
        ("embedded", "simulate -i -x.npz -o missing/y.npz", "cannot write"),
        ("embedded", "simulate --port 1", "does not take '--port'"),
        ("embedded", "encrypt --key ca -i -x.npz -o y", "not a key of 16 bytes"),
        ("embedded", "sign -o signed --plain-data", "needs --signing-key"),
        ("embedded", "sign -o . --signing-key ca --plain-data", "not a signed enclave"),
        ("embedded", SIGN, "or else --plain-data"),
        ("embedded", f"{SIGN} --plain-data", "gramine-sgx-sign failed"),
        ("embedded", f"{SIGN} --plain-data {KEYS}", "nothing in this enclave is encrypted"),
        ("executable", f"{SIGN} --plain-data", "a key for its weights"),
        ("executable", f"{SIGN} --key-server a:1 --ca ca", "needs --key"),
        ("executable", f"{SIGN} --key-server a:1 --key -key", "needs --ca"),
        ("executable", f"{SIGN} --key-server 4433", "takes HOST:PORT"),
        ("executable", f'{SIGN} --key-server a":1', "takes HOST:PORT"),
        ("server", "simulate --host $(id)", "takes an IP address"),
        ("server", "simulate --port 65536", "up to 65535"),
        ("server", "simulate --plain-data", "does not take"),
        ("server", "encrypt", "has no files"),
    ],
)
def test_a_mistake_is_refused_and_nothing_is_written(request, tmp_path, built, words, message):
    user = User(tmp_path, gramine.stand_ins(tmp_path))
    before = set(user.folder.iterdir())
    errors = user.script(request.getfixturevalue(built), *words.split(), status=2)
    assert message in errors
    assert "hint: " in errors
    assert set(user.folder.iterdir()) == before


def test_without_gramine_the_script_says_to_install_it(tmp_path, embedded):
    user = User(tmp_path, str(tmp_path))
    errors = user.script(embedded, "simulate", "-i", "-x.npz", "-o", "y.npz", status=3)
    assert "where Gramine is installed" in errors
