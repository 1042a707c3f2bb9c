"""Weights that are too large for the program, in an account for each part."""

from __future__ import annotations

import hashlib

from solders import system_program
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from .cluster import Request
from .errors import UsageError, printable
from .program import CHORE_UNITS, Program

# What a transaction holds beside its limit and a price.
_WRITE_BYTES = 956
_BYTES_HASHED_PER_UNIT = 2


class Part:
    """The payer's own account for one part. Its address follows from the payer, the program and the
    digest, so an upload that was interrupted is found again."""

    def __init__(self, program: Program, number: int) -> None:
        self._program = program
        self._number = number
        self._part = program.idl.weights[number]
        self._digest = bytes.fromhex(self._part.digest)
        self._digest_field = program.idl.field("Weights", "digest")
        # Only the payer can make this signature, and it is the same each time. The key has no power
        # over the account once that is begun.
        purpose = b"hardtack weights" + bytes(program.address) + bytes([number]) + self._digest
        signature = program.payer.sign_message(purpose)
        self._key = Keypair.from_seed(hashlib.sha256(bytes(signature)).digest())
        self.address = self._key.pubkey()
        self.offset = self._digest_field.stop
        self.account_bytes = self.offset + self._part.bytes

    def data(self) -> bytes:
        data = self._program.idl.weights_data(self._part)
        digest = b""
        for start in self._piece_starts():
            piece = data[start : start + self._program.idl.piece_bytes]
            digest = hashlib.sha256(digest + piece).digest()
        if len(data) != self._part.bytes or digest != self._digest:
            raise UsageError(f"{printable(self._part.file)} is damaged", "build the model again")
        return data

    def is_sealed(self) -> bool:
        return self._kind() == self._program.idl.kinds["Weights"]

    def find(self) -> Pubkey:
        """Anyone's will do, since the program has checked it."""
        if self.is_sealed():
            return self.address
        program = self._program
        holding = {0: program.idl.kinds["Weights"], self._digest_field.start: self._digest}
        found = program.cluster.find_accounts(program.address, holding)
        if not found:
            raise UsageError(
                f"the program at {program.address} has no account with this build's weights",
                "upload them with `hardtack deploy`",
            )
        return min(found, key=bytes)

    def rent_due(self) -> int:
        cluster = self._program.cluster
        account = cluster.account(self.address, range(0))
        return max(0, cluster.rent(self.account_bytes) - (account.lamports if account else 0))

    def beginning(self) -> list[Request]:
        """Nothing, if the account is begun."""
        if self._kind() is not None:
            return []
        instructions = [*self._creation(), self._instruction("begin_weights")]
        return [self._program.request(instructions, fresh=self._key)]

    def writes(self) -> list[Request]:
        """Of what the account lacks, in any order."""
        if self.is_sealed():
            return []
        wanted = self.data()
        account = self._program.cluster.account(self.address)
        held = (account.data[self.offset :] if account else b"") or bytes(len(wanted))
        return [
            self._program.request([self._instruction("write_weights", offset=start, bytes=chunk)])
            for start in range(0, len(wanted), _WRITE_BYTES)
            if (chunk := wanted[start : start + _WRITE_BYTES]) != held[start : start + _WRITE_BYTES]
        ]

    def seals(self) -> list[Request]:
        """Those that are left, in order. A write makes them start again."""
        program = self._program
        account = program.cluster.account(self.address, program.idl.field("Weights", "pieces"))
        hashed = int.from_bytes(account.data, "little") if account else 0
        requests = []
        for piece, start in list(enumerate(self._piece_starts()))[hashed:]:
            size = min(program.idl.piece_bytes, self._part.bytes - start)
            seal = self._instruction("seal_weights", part=self._number, piece=piece)
            requests.append(program.request([seal], CHORE_UNITS + size // _BYTES_HASHED_PER_UNIT))
        return requests

    def begin(self) -> None:
        for request in self.beginning():
            self._program.execute(request)

    def seal(self) -> None:
        for request in self.seals():
            self._program.execute(request)

    def _piece_starts(self) -> range:
        return range(0, max(1, self._part.bytes), self._program.idl.piece_bytes)

    def _kind(self) -> bytes | None:
        kind = range(len(self._program.idl.kinds["Weights"]))
        account = self._program.cluster.account(self.address, kind)
        return account.data if account and account.owner == self._program.address else None

    def _creation(self) -> list[Instruction]:
        """In three parts, because CreateAccount fails if anyone has sent the address a lamport."""
        payer, owner = self._program.payer.pubkey(), self._program.address
        return [
            system_program.transfer(
                {"from_pubkey": payer, "to_pubkey": self.address, "lamports": self.rent_due()}
            ),
            system_program.allocate({"pubkey": self.address, "space": self.account_bytes}),
            system_program.assign({"pubkey": self.address, "owner": owner}),
        ]

    def _instruction(self, name: str, **arguments: int | bytes) -> Instruction:
        authority = self._program.payer.pubkey()
        return self._program.instruction(name, self.address, authority, **arguments)


def parts_of(program: Program) -> list[Part]:
    """None, if the weights are in the program."""
    return [Part(program, number) for number in range(len(program.idl.weights))]
