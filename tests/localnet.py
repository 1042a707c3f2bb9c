"""`hardtack localnet` for tests. It is the only cluster that any test contacts."""

import contextlib
import functools
import http.client
import json
import subprocess
import time
from base64 import b64decode, b64encode

from solders.hash import Hash
from solders.keypair import Keypair
from solders.pubkey import Pubkey
from solders.transaction import Transaction

SOL = 10**9
LOADER = Pubkey.from_string("BPFLoaderUpgradeab1e11111111111111111111111")
FAULTS = ("--drop", 0.3, "--delay", 0.2, "--expire", 0.2, "--throttle", 0.15, "--hang-up", 0.1)
NEWEST = {"commitment": "processed"}


def wait_for(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


class Localnet:
    """A client that shares no code with the product's."""

    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), process.stderr.read()
        self.port = int(self.url.rpartition(":")[2])
        self.destination = f"solana://localhost:{self.port}"
        self.transaction = functools.cache(functools.partial(self.call, "getTransaction"))

    def post(self, body, content_type="application/json"):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request("POST", "/", body, {"Content-Type": content_type})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def reply(self, method, *parameters):
        """Asks again after a 429 or a hang-up."""
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
        while True:
            with contextlib.suppress(http.client.RemoteDisconnected):
                status, text = self.post(body)
                if status != 429:
                    return json.loads(text)

    def call(self, method, *parameters):
        reply = self.reply(method, *parameters)
        assert "result" in reply, reply
        return reply["result"]

    def funded(self, lamports=100 * SOL):
        keypair = Keypair()
        self.call("requestAirdrop", str(keypair.pubkey()), lamports)
        return keypair

    def balance(self, address):
        return self.call("getBalance", str(address), NEWEST)["value"]

    def rent(self, size):
        return self.call("getMinimumBalanceForRentExemption", size)

    def data(self, address):
        account = self.call("getAccountInfo", str(address), NEWEST | {"encoding": "base64"})
        return account["value"] and b64decode(account["value"]["data"][0])

    def accounts_of(self, owner):
        """Their lamports, by address."""
        options = NEWEST | {"dataSlice": {"offset": 0, "length": 0}}
        found = self.call("getProgramAccounts", str(owner), options)
        return {each["pubkey"]: each["account"]["lamports"] for each in found}

    def transaction_count(self):
        return self.call("getTransactionCount", NEWEST)

    def history(self, address):
        """The transactions that name it, oldest first."""
        self.wait_slots(2)
        found = self.call("getSignaturesForAddress", str(address))
        return [self.transaction(each["signature"]) for each in reversed(found)]

    def wait_slots(self, count):
        slot = self.call("getSlot", NEWEST) + count
        wait_for(lambda: self.call("getSlot", NEWEST) >= slot)

    def signed(self, instructions, *signers):
        blockhash = Hash.from_string(self.call("getLatestBlockhash")["value"]["blockhash"])
        payer = signers[0].pubkey()
        return Transaction.new_signed_with_payer(instructions, payer, signers, blockhash)

    def send(self, transaction, **options):
        wire = b64encode(bytes(transaction)).decode()
        return self.reply("sendTransaction", wire, {"encoding": "base64", **options})

    def status(self, transaction):
        return self.call("getSignatureStatuses", [str(transaction.signatures[0])])["value"][0]

    def stop(self):
        """Gives what it printed on stderr."""
        self.process.terminate()
        return self.process.communicate(timeout=60)[1]


@contextlib.contextmanager
def start_localnet(command, environment, *flags, slot_ms=20):
    words = [command, "localnet", "--port", 0, "--slot-ms", slot_ms, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(list(map(str, words)), env=environment, text=True, **pipes) as process:
        try:
            yield Localnet(process)
        finally:
            process.kill()
