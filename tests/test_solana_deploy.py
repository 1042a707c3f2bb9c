"""`hardtack deploy` and `run --on`, against `hardtack localnet` and never any other cluster."""

import functools
import json
import os
import pty
import shutil
import signal
import socket
import subprocess

import numpy as np
import onnx
import pytest
from localnet import FAULTS, LOADER, SOL, start_localnet, wait_for
from onnx import helper, numpy_helper
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import transfer

pytestmark = pytest.mark.slow

MAINNET_GENESIS_HASH = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"
X = np.linspace(-1, 1, 64, dtype=np.float32).reshape(1, 64)
# The width of each model's output, and its flags. All have one name, so each replaces the others.
MODELS = {
    "small": (8, []),
    "wider": (16, []),
    "large": (256, []),
    "apart": (128, ["--weights", "accounts"]),
    "other_apart": (96, ["--weights", "accounts"]),
}


def matrix(model):
    return np.random.default_rng(0).normal(size=(64, MODELS[model][0])).astype(np.float32)


@pytest.fixture(scope="module")
def built(hardtack, tmp_path_factory):
    @functools.cache
    def build(model):
        folder, weights = tmp_path_factory.mktemp(model), matrix(model)
        graph = helper.make_graph(
            [helper.make_node("MatMul", ["x", "w"], ["y"])],
            "net",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, X.shape)],
            [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, (1, weights.shape[1]))],
            [numpy_helper.from_array(weights, "w")],
        )
        onnx.save(helper.make_model(graph), folder / "net.onnx")
        hardtack("build", folder / "net.onnx", "-t", "solana", "-o", folder, *MODELS[model][1])
        return folder / "solana"

    return build


@pytest.fixture(scope="module")
def start(hardtack_path, hardtack_environment):
    return functools.partial(start_localnet, hardtack_path, hardtack_environment)


@pytest.fixture(scope="module")
def net(start):
    with start() as net:
        yield net


class User:
    """With a home and a keypair of their own, on one localnet."""

    def __init__(self, command, environment, built, home, net, lamports=100 * SOL):
        self.command, self.built, self.home, self.net = command, built, home, net
        self.environment = environment | {"HOME": str(home), "XDG_STATE_HOME": ""}
        self.key = net.funded(lamports) if lamports else Keypair()
        self.address = self.key.pubkey()
        self.keypair = self.save(self.key)
        np.save(home / "x.npy", X)

    def save(self, key):
        path = self.home / f"{key.pubkey()}.json"
        path.write_text(key.to_json())
        return path

    def start(self, *words, stdin=subprocess.DEVNULL):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [str(word) for word in (self.command, *words)]
        return subprocess.Popen(command, env=self.environment, cwd=self.home, text=True, **pipes)

    def finish(self, process, status=0):
        """Gives the JSON that it printed, or its complaint."""
        out, err = process.communicate(timeout=300)
        assert process.returncode == status, out + err
        assert str(self.key) not in out + err
        return json.loads(out) if status == 0 else err

    def start_deploy(self, model, *flags, **options):
        words = ["deploy", self.built(model), self.net.destination, "--keypair", self.keypair]
        return self.start(*words, "--json", *flags, **options)

    def deploy(self, model, *flags, status=0):
        return self.finish(self.start_deploy(model, *flags), status)

    def run(self, model, *flags, status=0):
        words = ["run", self.built(model), "--on", self.net.destination, "-i", "x.npy"]
        result = self.finish(self.start(*words, "-o", "y.npy", "--json", *flags), status)
        if status == 0:
            np.testing.assert_allclose(np.load(self.home / "y.npy"), X @ matrix(model), atol=0.05)
        return result

    def deploy_exactly(self, model, *flags):
        """Checks that the stated cost is what was spent."""
        balance, count = self.net.balance(self.address), len(self.net.history(self.address))
        report = self.deploy(model, *flags)
        spent = balance + report["airdrop_lamports"] - self.net.balance(self.address)
        assert spent == report["fee_lamports"] + report["rent_lamports"]
        sent = [each for each in self.net.history(self.address)[count:] if self.paid_for(each)]
        assert len(sent) == report["transactions"]
        return report

    def paid_for(self, transaction):
        return transaction["transaction"]["message"]["accountKeys"][0] == str(self.address)

    def fees(self):
        history = self.net.history(self.address)
        return sum(each["meta"]["fee"] for each in history if self.paid_for(each))

    def check_nothing_stranded(self, report, model):
        """Every lamport is the payer's, or a fee, or the rent of the program and its weights."""
        net, program = self.net, Pubkey.from_string(report["program_id"])
        code = (self.built(model) / "net.so").read_bytes()
        data = net.data(data_address(program))
        assert data[45:].rstrip(b"\0") == code.rstrip(b"\0")
        weights = net.accounts_of(program)
        assert len(weights) == len(list(self.built(model).glob("net.weights.*")))
        rent = net.rent(36) + net.rent(len(data)) + sum(weights.values())
        assert net.balance(self.address) + self.fees() + rent == 100 * SOL


@pytest.fixture
def user_on(hardtack_path, hardtack_environment, built, tmp_path_factory):
    def make(net, **options):
        home = tmp_path_factory.mktemp("home")
        return User(hardtack_path, hardtack_environment, built, home, net, **options)

    return make


@pytest.fixture
def user(user_on, net):
    return user_on(net)


def data_address(program):
    return Pubkey.find_program_address([bytes(program)], LOADER)[0]


def authority_of(net, report):
    data = net.data(data_address(Pubkey.from_string(report["program_id"])))
    return Pubkey(data[13:45]) if data[12] else None


def test_a_new_user_deploys_and_runs(user_on, net):
    user = user_on(net, lamports=0)
    assert "not deployed" in user.run("small", "--keypair", user.keypair, status=2)
    planned = user.deploy("small", "--dry-run")
    assert net.history(user.address) == []
    report = user.deploy_exactly("small")
    assert (report["status"], report["airdrop_lamports"]) == ("deployed", SOL)
    for field in ("program_id", "steps", "fee_lamports", "rent_lamports"):
        assert planned[field] == report[field]
    assert user.run("small")["transactions"] == 1  # With neither a keypair nor an address.
    assert "not this build" in user.run("wider", status=2)

    stranger = user_on(net, lamports=0)
    stranger.run("small", "--keypair", stranger.keypair, "--program-id", report["program_id"])

    secret = bytes(user.key)[:32]
    for file in [*(user.home / ".local").rglob("*.json"), *user.built("small").iterdir()]:
        assert secret not in file.read_bytes()
        assert ",".join(map(str, secret)).encode() not in file.read_bytes().replace(b" ", b"")


def test_a_life_under_faults(start, user_on):
    with start(*FAULTS, "--seed", 1, slot_ms=10) as net:
        user = user_on(net)
        first = user.deploy_exactly("small")
        shutil.rmtree(user.home / ".local")
        assert user.deploy_exactly("small")["transactions"] == 0
        for model in ("wider", "large", "apart", "other_apart"):
            report = user.deploy_exactly(model, "--priority-fee", 12345)
            assert (report["status"], report["program_id"]) == ("upgraded", first["program_id"])
            user.run(model, "--priority-fee", 12345)
            user.check_nothing_stranded(report, model)
        assert user.deploy_exactly("other_apart")["status"] == "unchanged"

        assert user.deploy_exactly("other_apart", "--close")["status"] == "closed"
        assert net.balance(user.address) + user.fees() + net.rent(36) == 100 * SOL
        assert user.deploy_exactly("other_apart", "--close")["transactions"] == 0
        assert user.deploy_exactly("small")["program_id"] != first["program_id"]
        user.run("small")
        assert all(each["meta"]["err"] is None for each in net.history(user.address))
        assert len(net.stop().splitlines()[1:]) == len(FAULTS) // 2  # Each did strike.


def interrupt(user, model, ending, after):
    """Once that many transactions have landed."""
    count = user.net.transaction_count() + after
    process = user.start_deploy(model)
    wait_for(lambda: user.net.transaction_count() >= count)
    process.send_signal(ending)
    return user.finish(process, -ending if ending == signal.SIGKILL else 3)


def test_an_interrupted_upload(start, user_on):
    # So many are dropped that the last write lands long after the first.
    with start("--drop", 0.7, slot_ms=10) as net:
        user = user_on(net)
        whole = user.deploy("large", "--dry-run")
        interrupt(user, "large", signal.SIGKILL, after=5)
        resumed = user.deploy_exactly("large")
        assert 0 < resumed["transactions"] <= whole["transactions"] - 5
        assert user.fees() == whole["fee_lamports"]
        user.check_nothing_stranded(resumed, "large")

        assert "again" in interrupt(user, "apart", signal.SIGTERM, after=2)
        user.run("large")
        assert user.deploy_exactly("large", "--tidy")["status"] == "tidied"
        user.check_nothing_stranded(resumed, "large")

        interrupt(user, "apart", signal.SIGKILL, after=2)
        user.check_nothing_stranded(user.deploy_exactly("small"), "small")

        steps = user.deploy("apart", "--dry-run")["steps"]
        interrupt(
            user, "apart", signal.SIGKILL, after=sum(s["transactions"] for s in steps[:-2]) + 1
        )
        assert "weights" in user.run("apart", status=2)
        user.check_nothing_stranded(user.deploy_exactly("apart"), "apart")
        user.run("apart")


def test_an_address_and_an_authority_of_ones_own(user, net):
    program, authority = Keypair(), Keypair()
    by_address = ["--program-id", program.pubkey()]
    assert "no program" in user.deploy("small", *by_address, status=2)
    gift = {"from_pubkey": user.address, "to_pubkey": program.pubkey(), "lamports": 10**6}
    net.send(net.signed([transfer(gift)], user.key))

    flags = ["--program-id", user.save(program), "--upgrade-authority", authority.pubkey()]
    report = user.deploy_exactly("small", *flags)
    assert report["program_id"] == str(program.pubkey())
    assert authority_of(net, report) == authority.pubkey()
    assert user.deploy_exactly("small", *flags)["status"] == "unchanged"
    user.run("small")

    balance = net.balance(user.address)
    for refused in (["wider"], ["small", "--close"], ["small", "--final"]):
        assert str(authority.pubkey()) in user.deploy(*refused, *by_address, status=2)
    assert net.balance(user.address) == balance

    signing = [*by_address, "--upgrade-authority", user.save(authority)]
    assert authority_of(net, user.deploy_exactly("wider", *signing)) == authority.pubkey()
    assert authority_of(net, user.deploy_exactly("wider", *signing, "--final")) is None
    assert user.deploy_exactly("wider", *signing, "--final")["status"] == "unchanged"
    for refused in (["small"], ["wider", "--close"]):
        assert "is final" in user.deploy(*refused, *signing, status=2)


def test_a_program_is_not_called_in_its_first_slot_nor_once_closed(start, user_on):
    with start() as net:
        user, key = user_on(net), Keypair()
        program, data = key.pubkey(), data_address(key.pubkey())
        user.deploy("small", "--program-id", user.save(key))

        def error_of(instruction):
            return net.send(net.signed([instruction], user.key))["error"]["data"]["err"]

        call = Instruction(program, b"", [])
        refused = {"InstructionError": [0, "UnsupportedProgramId"]}
        assert error_of(call) == {"InstructionError": [0, {"Custom": 6000}]}

        # To extend a program deploys it anew. A batch is seldom split by the end of a slot.
        accounts = [
            (data, False),
            (program, False),
            (Pubkey.default(), False),
            (user.address, True),
        ]
        metas = [AccountMeta(address, signs, True) for address, signs in accounts]

        def call_beside_extension():
            extension = Instruction(LOADER, (6 | 10_240 << 32).to_bytes(8, "little"), metas)
            net.wait_slots(3)
            pair = [net.signed([each], user.key) for each in (extension, call)]
            for transaction in pair:
                net.send(transaction, skipPreflight=True)
            extended, called = map(net.status, pair)
            assert extended["err"] is None
            return extended["slot"] == called["slot"] and called["err"]

        assert wait_for(call_beside_extension) == refused
        net.wait_slots(3)
        user.deploy("small", "--program-id", program, "--close")
        assert error_of(call) == refused
        assert "closed" in user.deploy("small", "--program-id", user.save(key), status=2)


def test_an_automatic_priority_fee_follows_the_cluster(start, user_on):
    with start(slot_ms=40) as net:
        user = user_on(net)
        assert user.deploy("small", "--priority-fee", "auto", "--dry-run")["priority_fee"] == 0
        user.deploy("small", "--priority-fee", 777)
        assert user.deploy_exactly("wider", "--priority-fee", "auto")["priority_fee"] == 777


def test_mainnet_is_known_by_its_genesis_hash(start, user_on):
    with start("--genesis-hash", MAINNET_GENESIS_HASH) as net:
        pauper = user_on(net, lamports=0)
        assert "send it" in pauper.deploy("small", "--yes", status=2)
        needed = pauper.deploy("small", "--dry-run")["needed_lamports"]
        assert net.transaction_count() == 0

        user = user_on(net, lamports=needed)
        assert "--yes" in user.deploy("small", status=2)

        def answering(answer, status):
            keyboard, terminal = pty.openpty()
            os.write(keyboard, answer)
            result = user.finish(user.start_deploy("small", stdin=terminal), status)
            os.close(keyboard)
            os.close(terminal)
            return result

        refusal = answering(b"\n", 2)
        assert refusal.index("SOL of fees") < refusal.index("[y/N]")
        assert net.balance(user.address) == needed
        assert answering(b"y\n", 0)["mainnet"]
        assert user.deploy("small")["status"] == "unchanged"

        net.call("requestAirdrop", str(user.address), SOL)
        assert "--yes" in user.run("small", status=2)
        user.run("small", "--yes")
        assert user.deploy("small", "--close", "--yes")["status"] == "closed"


def test_the_solana_clis_settings(user, net):
    words = ["deploy", user.built("small"), "solana://", "--dry-run", "--json"]
    assert "config.yml" in user.finish(user.start(*words), 2)
    settings = user.home / ".config/solana/cli/config.yml"
    settings.parent.mkdir(parents=True)
    settings.write_text(f"---\njson_rpc_url: '{net.url}/?key=token'\nwebsocket_url: ''\n")
    assert "id.json" in user.finish(user.start(*words), 2)
    settings.write_text(f"{settings.read_text()}keypair_path: {user.keypair}\n")
    report = user.finish(user.start(*words))
    assert (report["cluster"], report["payer"]) == (net.url, str(user.address))


def test_no_error_quotes_a_key(user):
    numbers = list(bytes(user.key))
    damaged = [numbers[:63], [*numbers[:63], numbers[63] ^ 1], [*numbers[:63], 256], str(user.key)]
    for text in [*map(json.dumps, damaged), json.dumps(numbers)[:-1]]:
        user.keypair.write_text(text)
        complaint = user.deploy("small", status=2)
        assert complaint.splitlines()[0] == f"error: {user.keypair} is not a keypair"
    for user.keypair in (str(user.key), user.key.to_json()):
        complaint = user.deploy("small", status=2)
        assert "looks like the secret key" in complaint
        assert user.keypair not in complaint


def test_a_cluster_that_is_down(start, user_on):
    with start() as net:
        user = user_on(net)
    with socket.socket() as unused:  # Bound, so that nothing else can be there.
        unused.bind(("127.0.0.1", 0))
        net.destination = f"solana://127.0.0.1:{unused.getsockname()[1]}/token"
        for complaint in user.deploy("small", status=3), user.run("small", status=3):
            assert "cannot reach" in complaint
            assert "token" not in complaint


def test_bad_usage(user, hardtack):
    assert "auto" in user.deploy("small", "--priority-fee", "high", status=2)
    assert "only one" in user.deploy("small", "--final", "--close", status=2)
    assert "scheme" in hardtack("deploy", user.built("small"), "dist", status=2).stderr
    model = user.built("small").parent / "net.onnx"
    assert "hardtack build" in hardtack("deploy", model, user.net.destination, status=2).stderr
