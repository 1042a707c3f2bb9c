"""A client that knows only the IDL, and shares none of the logic of hardtack's."""

import hashlib
import json
from contextlib import contextmanager

import pytest
from hardtack.solana.vm import send
from solders import system_program
from solders.account import Account
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.transaction import Transaction
from solders.transaction_metadata import FailedTransactionMetadata

WIDTHS = {"u8": 1, "u32": 4, "u64": 8, "pubkey": 32}


class Failed(Exception):
    """With the name of the program's error, or else the runtime's words."""


@contextmanager
def refused(name):
    with pytest.raises(Failed, match=f"^{name}$"):
        yield


def width(kind):
    return WIDTHS[kind] if isinstance(kind, str) else width(kind["array"][0]) * kind["array"][1]


def borsh(value, kind):
    if kind == "bytes":
        return borsh(len(value), "u32") + value
    encoded = value.to_bytes(width(kind), "little") if isinstance(value, int) else value
    assert len(encoded) == width(kind)
    return encoded


def named(entries, name):
    return next(entry for entry in entries if entry["name"] == name)


def altered(instruction, position, **changes):
    """With one account changed in its `pubkey`, `is_signer` or `is_writable`."""
    metas = instruction.accounts
    old = {key: getattr(metas[position], key) for key in ("pubkey", "is_signer", "is_writable")}
    metas[position] = AccountMeta(**old | changes)
    return Instruction(instruction.program_id, instruction.data, metas)


class Stranger:
    """The fee payer is in no instruction, so it lends none its right to sign or to be written."""

    def __init__(self, folder):
        self.vm = LiteSVM().with_transaction_history(0)
        self._keys = {}
        self.program = self.new_key()
        self.payer, self.user, self.other_user = (self._new_user() for _ in range(3))
        self.deploy(folder)

    def deploy(self, folder):
        self.folder = folder
        self.idl = json.loads(next(folder.glob("*.idl.json")).read_text())
        self.more = self.idl["hardtack"]
        self.build = int(self.more["build"])
        self.vm.add_program(self.program, (folder / self.more["program"]).read_bytes())

    def new_key(self):
        key = Keypair()
        self._keys[key.pubkey()] = key
        return key.pubkey()

    def _new_user(self):
        user = self.new_key()
        self.vm.set_account(user, Account(10**12, b"", system_program.ID))
        return user

    def instruction(self, name, *accounts, **arguments):
        form = named(self.idl["instructions"], name)
        roles = zip(accounts, form["accounts"], strict=True)
        metas = [AccountMeta(key, role["signer"], role["writable"]) for key, role in roles]
        data = b"".join(borsh(arguments[each["name"]], each["type"]) for each in form["args"])
        return Instruction(self.program, bytes(form["discriminator"]) + data, metas)

    def send(self, *instructions):
        """Gives what the last one returns."""
        metas = [meta for instruction in instructions for meta in instruction.accounts]
        signers = {self.payer} | {meta.pubkey for meta in metas if meta.is_signer}
        result = send(
            self.vm,
            Transaction.new_signed_with_payer(
                [set_compute_unit_limit(1_400_000), *instructions],
                self.payer,
                [self._keys[signer] for signer in signers],
                self.vm.latest_blockhash(),
            ),
        )
        if isinstance(result, FailedTransactionMetadata):
            code = getattr(getattr(result.err(), "err", None), "code", None)
            names = {error["code"]: error["name"] for error in self.idl["errors"]}
            raise Failed(names.get(code, str(result.err())))
        return result.return_data().data

    def do(self, name, *accounts, **arguments):
        return self.send(self.instruction(name, *accounts, **arguments))

    def create(self, size, owner=None):
        address = self.new_key()
        lamports = self.vm.minimum_balance_for_rent_exemption(size)
        parameters = {"from_pubkey": self.payer, "to_pubkey": address, "lamports": lamports}
        owner = owner or self.program
        self.send(system_program.create_account(parameters | {"space": size, "owner": owner}))
        return address

    def forge(self, original):
        """A copy such as another program could make."""
        account, copy = self.vm.get_account(original), self.new_key()
        self.vm.set_account(copy, Account(account.lamports, account.data, self.new_key()))
        return copy

    def read(self, address):
        """The account's kind, and its fields."""
        data = self.vm.get_account(address).data
        (kind,) = (k for k in self.idl["accounts"] if data.startswith(bytes(k["discriminator"])))
        fields, start = {}, len(kind["discriminator"])
        for field in named(self.idl["types"], kind["name"])["type"]["fields"]:
            fields[field["name"]] = data[start : start + width(field["type"])]
            start += width(field["type"])
        return kind["name"], fields

    def begun(self, inputs=b"", seed=0):
        run = self.create(self.more["run_bytes"])
        self.do("begin", run, self.user, build=self.build, seed=seed)
        self.write(run, inputs)
        return run

    def write(self, run, inputs):
        for start in range(0, len(inputs), 900):
            self.do("write", run, self.user, offset=start, bytes=inputs[start : start + 900])

    def finish(self, run, *weights, budget=None):
        """Gives the number of steps."""
        budget = budget or self.more["step_budget"]
        for number in range(100):
            if self.do("step", run, self.user, *weights, number=number, budget=budget) == b"\1":
                return number + 1
        raise AssertionError("the run does not finish")

    def unsealed(self, part):
        """Its bytes are put in place without the thousands of transactions that would take."""
        described = self.more["weights"]["parts"][part]
        data = (self.folder / described["file"]).read_bytes()
        fields = named(self.idl["types"], "Weights")["type"]["fields"]
        header = 8 + sum(width(field["type"]) for field in fields)
        address = self.create(header + len(data))
        self.do("begin_weights", address, self.user)
        account = self.vm.get_account(address)
        filled = account.data[:header] + data
        self.vm.set_account(address, Account(account.lamports, filled, self.program))
        return address

    def pieces(self, part):
        weights = self.more["weights"]
        return range(-(-weights["parts"][part]["bytes"] // weights["piece_bytes"]))

    def seal(self, address, part):
        for piece in self.pieces(part):
            self.do("seal_weights", address, self.user, part=part, piece=piece)
        return address

    def all_weights(self):
        return [self.seal(self.unsealed(k), k) for k in range(len(self.more["weights"]["parts"]))]

    def digest_of(self, part):
        weights = self.more["weights"]
        data = (self.folder / weights["parts"][part]["file"]).read_bytes()
        digest, size = b"", weights["piece_bytes"]
        for piece in self.pieces(part):
            digest = hashlib.sha256(digest + data[piece * size : (piece + 1) * size]).digest()
        return digest
