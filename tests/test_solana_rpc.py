"""The client of a cluster. The names of real clusters go only to functions that contact nothing."""

import contextlib
import http.server
import threading

import pytest
from hardtack import MachineError, UsageError
from hardtack.solana.cluster import Request, TransactionError
from hardtack.solana.endpoint import MAINNET_GENESIS_HASH, cli_settings, find_endpoint
from hardtack.solana.rpc import RpcCluster
from solders.keypair import Keypair
from solders.system_program import transfer

from localnet import FAULTS, SOL, start_localnet


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize(
    ("destination", "url"),
    [
        ("solana://devnet", "https://api.devnet.solana.com"),
        ("solana://testnet/", "https://api.testnet.solana.com"),
        ("solana://mainnet", "https://api.mainnet-beta.solana.com"),
        ("solana://localhost", "http://localhost:8899"),
        ("solana://localhost:9000", "http://localhost:9000"),
        ("solana://[::1]:8899", "http://[::1]:8899"),
        ("solana://validator:8899", "http://validator:8899"),
        ("solana://rpc.example/v2?key=k", "https://rpc.example/v2?key=k"),
        ("solana://rpc.example:443", "https://rpc.example:443"),
        ("solana://https://rpc.example:8443/k", "https://rpc.example:8443/k"),
        ("http://rpc.example", "http://rpc.example"),
    ],
)
def test_destinations(destination, url):
    assert find_endpoint(destination).url == url


@pytest.mark.parametrize(
    "rest", ["", "devent", "a.example:port", "ftp://a.example", "a b.c", "[::1"]
)
def test_bad_destinations(rest):
    with pytest.raises(UsageError):
        find_endpoint(f"solana://{rest}")


def test_mainnet_by_name_or_by_hash():
    assert find_endpoint("solana://mainnet").is_mainnet("any")
    assert find_endpoint("solana://devnet").is_mainnet(MAINNET_GENESIS_HASH)
    assert not find_endpoint("solana://devnet").is_mainnet("any")


def test_a_url_is_shown_without_its_secrets():
    assert str(find_endpoint("https://me:pw@rpc.example:8/k?k=1")) == "https://rpc.example:8"


def test_the_solana_clis_settings(home):
    path = home / ".config/solana/cli/config.yml"
    path.parent.mkdir(parents=True)
    path.write_text(
        "---\njson_rpc_url: \"devnet\"\nkeypair_path: '/it''s #1'\r\n"
        "address_labels:\n  one: System Program\ncommitment: confirmed # or finalized\n"
    )
    expected = {"json_rpc_url": "devnet", "keypair_path": "/it's #1", "commitment": "confirmed"}
    assert cli_settings() == expected
    assert find_endpoint("solana://") == find_endpoint("solana://devnet")


@pytest.fixture
def connect(hardtack_path, hardtack_environment):
    with contextlib.ExitStack() as stack:

        def connect(*flags):
            start = start_localnet(hardtack_path, hardtack_environment, *flags, slot_ms=5)
            net = stack.enter_context(start)
            cluster = RpcCluster(find_endpoint(net.destination))
            return net, stack.enter_context(contextlib.closing(cluster))

        yield connect


def payment(payer, to, lamports):
    parameters = {"from_pubkey": payer.pubkey(), "to_pubkey": to, "lamports": lamports}
    return Request([transfer(parameters)], [payer])


@pytest.mark.slow
def test_each_request_takes_effect_once_whatever_is_lost(connect):
    net, cluster = connect(*FAULTS)
    payer, friend = net.funded(), Keypair().pubkey()
    before = net.balance(payer.pubkey())
    amounts = [SOL // 100 + n for n in range(300)] + [SOL // 100] * 5  # Some are twins.
    done = []
    cluster.execute_all([payment(payer, friend, n) for n in amounts], lambda: done.append(1))
    receipts = [cluster.execute(payment(payer, friend, SOL)) for _ in range(5)]
    net.wait_slots(25)  # For any that is still delayed.
    assert len(done) == len(amounts)
    assert [receipt.compute_units for receipt in receipts] == [150] * 5
    assert cluster.balance(friend) == sum(amounts) + 5 * SOL
    assert before - cluster.balance(payer.pubkey()) == sum(amounts) + 5 * SOL + 310 * 5000


@contextlib.contextmanager
def answering(status, headers, body):
    """The destination of a server that is no node."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"solana://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        ((200, {}, b"<html>"), "does not answer"),
        ((401, {}, b'{"error": "no token"}'), "status 401"),
        ((200, {}, b'{"result": 7}'), "not a Solana node"),
        ((429, {"Retry-After": "3600"}, b""), "keeps refusing"),
    ],
)
def test_other_servers(reply, complaint):
    with answering(*reply) as destination, pytest.raises(MachineError, match=complaint):
        RpcCluster(find_endpoint(destination))


def test_failures(connect):
    net, cluster = connect()
    payer, friend = net.funded(SOL), Keypair().pubkey()
    with pytest.raises(TransactionError, match="insufficient lamports") as failure:
        cluster.execute(payment(payer, friend, 2 * SOL))
    assert failure.value.code == 1
    assert cluster.balance(payer.pubkey()) == SOL  # The simulation found it.
    with pytest.raises(TransactionError, match="insufficient lamports"):
        cluster.execute_all([payment(payer, friend, SOL // 2 + n) for n in (0, 1)], lambda: None)


def test_it_gives_up_on_a_cluster_that_takes_nothing(connect):
    net, cluster = connect("--expire", 1)
    with pytest.raises(MachineError, match="expire 10 times"):
        cluster.execute(payment(net.funded(), Keypair().pubkey(), SOL))
