"""`hardtack localnet` speaks as a node does, and refuses what a cluster refuses."""

import asyncio
import functools
import json
import signal
import socket
from base64 import b64encode
from pathlib import Path

import pytest
from solana.rpc.async_api import AsyncClient
from solana.rpc.core import RPCException
from solders.compute_budget import set_compute_unit_limit, set_compute_unit_price
from solders.hash import Hash
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import MessageV0
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.system_program import transfer
from solders.transaction import Transaction, VersionedTransaction
from solders.transaction_status import TransactionErrorFieldless

from localnet import LOADER, NEWEST, SOL, start_localnet, wait_for

MEMO = Pubkey.from_string("MemoSq4gqABAXKb96qnH8TysNcWxMyWCqXgDLGmfcHr")


@pytest.fixture(scope="module")
def start(hardtack_path, hardtack_environment):
    return functools.partial(start_localnet, hardtack_path, hardtack_environment)


@pytest.fixture(scope="module")
def net(start):
    with start(slot_ms=50) as net:
        yield net


def pay(payer, lamports=SOL, to=None):
    to = to or Keypair().pubkey()
    return transfer({"from_pubkey": payer.pubkey(), "to_pubkey": to, "lamports": lamports})


def test_the_solana_client_works_with_it(net):
    """That client parses every reply into solders' own types."""

    async def use(client):
        payer, friend = Keypair(), Keypair().pubkey()
        assert await client.is_connected()
        await client.confirm_transaction((await client.request_airdrop(payer.pubkey(), SOL)).value)
        latest = (await client.get_latest_blockhash()).value
        price = [set_compute_unit_limit(1000), set_compute_unit_price(2_000_001)]
        instructions = [*price, pay(payer, SOL // 2, friend)]
        message = MessageV0.try_compile(payer.pubkey(), instructions, [], latest.blockhash)
        transaction = VersionedTransaction(message, [payer])
        assert (await client.get_fee_for_message(message)).value == 5000 + 2001
        assert (await client.simulate_transaction(transaction)).value.units_consumed == 450
        signature = (await client.send_transaction(transaction)).value
        await client.confirm_transaction(signature, sleep_seconds=0.05)
        with pytest.raises(RPCException) as refusal:
            await client.send_transaction(transaction)
        assert refusal.value.args[0].data.err == TransactionErrorFieldless.AlreadyProcessed

        assert (await client.get_balance(payer.pubkey())).value == SOL // 2 - 7001
        assert (await client.get_account_info(friend)).value.lamports == SOL // 2
        accounts = (await client.get_multiple_accounts([friend, Keypair().pubkey()])).value
        assert (accounts[0].lamports, accounts[1]) == (SOL // 2, None)
        assert (await client.get_signatures_for_address(friend)).value[0].signature == signature
        for encoding in ("json", "base64"):
            found = await client.get_transaction(
                signature, encoding, max_supported_transaction_version=0
            )
            assert found.value.transaction.meta.post_balances[:2] == [SOL // 2 - 7001, SOL // 2]
        assert found.value.transaction.transaction == transaction
        programs = await client.get_program_accounts(LOADER, encoding="base64", filters=[36])
        assert {len(each.account.data) for each in programs.value} == {36}
        assert (await client.get_minimum_balance_for_rent_exemption(0)).value == 890_880
        assert (await client.get_block_height()).value > latest.last_valid_block_height - 150
        assert (await client.get_slot()).value <= (
            await client.get_epoch_info()
        ).value.absolute_slot
        assert (await client.get_transaction_count()).value >= 2
        assert (await client.get_genesis_hash()).value != Hash.default()
        assert (await client.get_version()).value.solana_core

    async def session():
        async with AsyncClient(net.url) as client:
            await use(client)

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("no_proxy", "127.0.0.1")
        asyncio.run(session())


def test_the_size_of_a_transaction_is_limited(net):
    payer = net.funded()
    fitting, larger = (net.signed([Instruction(MEMO, b"a" * n, [])], payer) for n in (1062, 1063))
    assert len(bytes(fitting)) == 1232
    assert "result" in net.send(fitting, skipPreflight=True)
    assert "too large" in net.send(larger, skipPreflight=True)["error"]["message"]


def test_what_cannot_be_in_a_block_is_refused_or_vanishes(net):
    payer = net.funded()
    forged = Transaction.populate(net.signed([pay(payer)], payer).message, [Signature.new_unique()])
    unknown = Transaction.new_signed_with_payer([pay(payer)], None, [payer], Hash.new_unique())
    pauper = Keypair()
    unpaid = net.signed([pay(pauper)], pauper)
    for transaction, words in (forged, "signature"), (unknown, "Blockhash"), (unpaid, "NotFound"):
        assert words in net.send(transaction)["error"]["message"]
        assert "result" in net.send(transaction, skipPreflight=True)
        assert net.status(transaction) is None
    assert net.balance(payer.pubkey()) == 100 * SOL


def test_a_duplicate_is_taken_once(net):
    payer = net.funded()
    transaction = net.signed([pay(payer)], payer)
    for _ in range(2):
        net.send(transaction, skipPreflight=True)
    assert net.balance(payer.pubkey()) == 99 * SOL - 5000


def test_a_failure_pays_its_fee(net):
    payer = net.funded()
    failures = [
        (pay(payer, 1), {"InsufficientFundsForRent": {"account_index": 1}}),
        (pay(payer, 1000 * SOL), {"InstructionError": [0, {"Custom": 1}]}),
        (Instruction(Keypair().pubkey(), b"", []), "InvalidProgramForExecution"),
    ]
    for instruction, error in failures:
        transaction = net.signed([instruction], payer)
        assert net.send(transaction)["error"]["data"]["err"] == error
        net.send(transaction, skipPreflight=True)
        assert net.status(transaction)["err"] == error
    assert net.balance(payer.pubkey()) == 100 * SOL - 3 * 5000


def test_each_commitment_sees_its_own_slot(net):
    payer, friend = net.funded(), Keypair().pubkey()
    transaction = net.signed([pay(payer, to=friend)], payer)
    net.send(transaction)
    slot = net.status(transaction)["slot"]

    def is_finalized():
        for level in ("processed", "confirmed", "finalized"):
            seen = net.call("getBalance", str(friend), {"commitment": level})
            assert seen["value"] == (SOL if seen["context"]["slot"] >= slot else 0)
        return seen["value"]

    wait_for(is_finalized)
    assert net.status(transaction)["confirmationStatus"] == "finalized"
    assert net.reply("getSlot", {"minContextSlot": slot + 10**6})["error"]["code"] == -32016


def test_a_blockhash_lasts_150_blocks(start):
    with start(slot_ms=3) as net:
        payer = net.funded()
        latest = net.call("getLatestBlockhash", NEWEST)
        blockhash, born = latest["value"]["blockhash"], latest["context"]["slot"]

        def has_expired():
            seen = net.call("isBlockhashValid", blockhash, NEWEST)
            assert seen["value"] == (seen["context"]["slot"] <= born + 150)
            return not seen["value"]

        wait_for(has_expired)
        late = Transaction.new_signed_with_payer(
            [pay(payer)], None, [payer], Hash.from_string(blockhash)
        )
        net.send(late, skipPreflight=True)
        assert net.status(late) is None


def test_bad_requests(net):
    health = {"jsonrpc": "2.0", "id": 7, "method": "getHealth"}

    def answer(request):
        return json.loads(net.post(json.dumps(request))[1])

    assert answer([health] * 100) == [{"jsonrpc": "2.0", "id": 7, "result": "ok"}] * 100
    for request in ([health] * 101, [], 3, health | {"method": 5}):
        assert answer(request)["error"]["code"] == -32600
    assert json.loads(net.post("{")[1])["error"]["code"] == -32700
    assert net.post(json.dumps(health).ljust(50 * 1024))[0] == 200
    assert net.post(json.dumps(health).ljust(50 * 1024 + 1))[0] == 413
    assert net.post(json.dumps(health), "text/plain")[0] == 415
    assert net.reply("get_health")["error"]["code"] == -32601
    for request in [
        ("getBalance",),
        ("getBalance", "nobody"),
        ("getSlot", {"commitment": "certain"}),
        ("getSlot", [1]),
        ("getMinimumBalanceForRentExemption", -1),
        ("getSignatureStatuses", [str(Signature.default())] * 257),
        ("getMultipleAccounts", [str(MEMO)] * 101),
        ("getAccountInfo", str(MEMO)),  # Too long for base58.
        ("getFeeForMessage", ""),
        ("sendTransaction", "0OIl"),
        ("sendTransaction", b64encode(bytes(70)).decode(), {"encoding": "base64"}),
    ]:
        assert net.reply(*request)["error"]["code"] == -32602, request


def test_faults_follow_their_seed(start):
    def statuses(seed):
        with start("--throttle", 0.5, "--seed", seed) as net:
            return [net.post("{}")[0] for _ in range(40)]

    first = statuses(1)
    assert set(first) == {200, 429}
    assert first == statuses(1) != statuses(2)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_it_ends_cleanly(start, ending):
    with start() as net, socket.create_connection(("127.0.0.1", net.port)):
        for children in Path(f"/proc/{net.process.pid}/task").glob(f"{net.process.pid}/children"):
            assert children.read_text() == ""
        net.process.send_signal(ending)
        assert net.process.wait(60) == 0
        assert "Traceback" not in net.process.stderr.read()


def test_it_listens_on_loopback_only(net):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = {row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{net.port:04X}")}
    assert listening == {f"0100007F:{net.port:04X}"}


def test_bad_options(hardtack, net):
    assert "cannot listen" in hardtack("localnet", "--port", net.port, status=3).stderr
    assert "65535" in hardtack("localnet", "--port", 70000, status=2).stderr
    assert "from 0 to 1" in hardtack("localnet", "--drop", 20, status=2).stderr
    assert "base58" in hardtack("localnet", "--genesis-hash", "x", status=2).stderr
