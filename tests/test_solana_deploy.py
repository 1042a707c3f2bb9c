"""`hardtack deploy` and `run --on`, against `hardtack localnet` and never any other cluster."""

import json
import os
import pty
import shutil
import signal
import socket

import numpy as np
import pytest
from hardtack.solana import Model
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.system_program import transfer

from localnet import FAULTS, LOADER, SOL, wait_for
from solana_deployments import Lab, User, X, data_address

pytestmark = pytest.mark.slow

MAINNET_GENESIS_HASH = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"


@pytest.fixture(scope="module")
def lab(hardtack, hardtack_path, hardtack_environment, tmp_path_factory):
    return Lab(hardtack, hardtack_path, hardtack_environment, tmp_path_factory)


@pytest.fixture(scope="module")
def net(lab):
    with lab.start() as net:
        yield net


@pytest.fixture
def user(lab, net):
    return User(lab, net)


def authority_of(net, report):
    data = net.data(data_address(Pubkey.from_string(report["program_id"])))
    return Pubkey(data[13:45]) if data[12] else None


def test_a_new_user_deploys_and_runs(lab, net, monkeypatch):
    user = User(lab, net, lamports=0)
    assert "not deployed" in user.run("small", "--keypair", user.keypair, status=2)
    planned = user.deploy("small", "--dry-run")
    assert net.history(user.address) == []
    report = user.deploy_exactly("small")
    assert (report["status"], report["airdrop_lamports"]) == ("deployed", SOL)
    for field in ("program_id", "steps", "fee_lamports", "rent_lamports"):
        assert planned[field] == report[field]
    assert user.run("small")["transactions"] == 1  # With neither a keypair nor an address.
    assert "not this build" in user.run("wider", status=2)

    stranger = User(lab, net, lamports=0)
    stranger.run("small", "--keypair", stranger.keypair, "--program-id", report["program_id"])

    # Python finds it from the keypair alone, since this home has no note of it.
    monkeypatch.setenv("HOME", str(stranger.home))
    monkeypatch.delenv("XDG_STATE_HOME", raising=False)
    model = Model(user.built("small"), on=f"solana://{net.url}", keypair=user.keypair)
    assert model.program_id == report["program_id"]
    np.testing.assert_array_equal(model(X)["y"], np.load(stranger.home / "y.npy"))

    secret = bytes(user.key)[:32]
    for file in [*(user.home / ".local").rglob("*.json"), *user.built("small").rglob("*.*")]:
        assert secret not in file.read_bytes()
        assert ",".join(map(str, secret)).encode() not in file.read_bytes().replace(b" ", b"")


def test_a_life_under_faults(lab):
    with lab.start(*FAULTS, "--seed", 1, slot_ms=10) as net:
        user = User(lab, net)
        first = user.deploy_exactly("small")
        shutil.rmtree(user.home / ".local")
        assert user.deploy_exactly("small")["transactions"] == 0
        for model in ("large", "apart"):
            report = user.deploy_exactly(model, "--priority-fee", 12345)
            assert (report["status"], report["program_id"]) == ("upgraded", first["program_id"])
            user.run(model, "--priority-fee", 12345)
            user.check_nothing_stranded(report, model)
        assert user.deploy_exactly("apart")["status"] == "unchanged"

        assert user.deploy_exactly("apart", "--close")["status"] == "closed"
        assert net.balance(user.address) + user.fees() + net.rent(36) == 100 * SOL
        assert user.deploy_exactly("apart", "--close")["transactions"] == 0
        assert user.deploy_exactly("small")["program_id"] != first["program_id"]
        user.run("small")
        assert all(each["meta"]["err"] is None for each in net.history(user.address))
        assert len(net.stop().splitlines()[1:]) == len(FAULTS) // 2  # Each did strike.


def test_an_interrupted_upload(lab):
    # So many are dropped that the last write lands long after the first.
    with lab.start("--drop", 0.7, slot_ms=10) as net:
        user = User(lab, net)
        whole = user.deploy("large", "--dry-run")
        user.interrupt("large", signal.SIGKILL, after=5)
        resumed = user.deploy_exactly("large")
        assert 0 < resumed["transactions"] <= whole["transactions"] - 5
        assert user.fees() == whole["fee_lamports"]
        user.check_nothing_stranded(resumed, "large")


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


def test_closing_tells_of_the_rent_that_it_would_strand(lab, user, net):
    heir = User(lab, net)
    program = user.deploy("apart", "--upgrade-authority", heir.address)["program_id"]
    closing = ["apart", "--program-id", program, "--close", "--dry-run"]
    by_uploader = user.deploy(*closing, "--upgrade-authority", heir.keypair)["steps"]
    assert "strand" not in by_uploader[-1]["what"]
    weights = -by_uploader[0]["rent_lamports"] / SOL
    assert f"strand for ever {weights} SOL" in heir.deploy(*closing)["steps"][-1]["what"]


def test_a_program_is_not_called_in_its_first_slot_nor_once_closed(lab):
    with lab.start() as net:
        user, key = User(lab, net), Keypair()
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


def test_mainnet_is_known_by_its_genesis_hash(lab):
    with lab.start("--genesis-hash", MAINNET_GENESIS_HASH) as net:
        pauper = User(lab, net, lamports=0)
        assert "send it" in pauper.deploy("small", "--yes", status=2)
        needed = pauper.deploy("small", "--dry-run")["needed_lamports"]
        assert net.transaction_count() == 0

        user = User(lab, net, lamports=needed)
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
    damaged = [numbers[:63], [*numbers[:63], numbers[63] ^ 1]]
    for text in [*map(json.dumps, damaged), json.dumps(numbers)[:-1]]:
        user.keypair.write_text(text)
        complaint = user.deploy("small", status=2)
        assert complaint.splitlines()[0] == f"error: {user.keypair} is not a keypair"
    for secret in (str(user.key), user.key.to_json()):
        user.keypair = secret
        complaint = user.deploy("small", status=2)
        assert "looks like the secret key" in complaint
        assert secret not in complaint


def test_a_cluster_that_is_down(lab):
    with lab.start() as net:
        user = User(lab, net)
    with socket.socket() as unused:  # Bound, so that nothing else can be there.
        unused.bind(("127.0.0.1", 0))
        net.destination = f"solana://http://127.0.0.1:{unused.getsockname()[1]}/token"
        for complaint in user.deploy("small", status=3), user.run("small", status=3):
            assert "cannot reach" in complaint
            assert "token" not in complaint


def test_bad_usage(user, hardtack):
    assert "auto" in user.deploy("small", "--priority-fee", "high", status=2)
    assert "only one" in user.deploy("small", "--final", "--close", status=2)
    assert "scheme" in hardtack("deploy", user.built("small"), "dist", status=2).stderr
    model = user.built("small").parent / "net.onnx"
    assert "hardtack build" in hardtack("deploy", model, user.net.destination, status=2).stderr
