"""What a client needs of a cluster. LiteSVM is behind it in vm.py, and JSON-RPC in rpc.py."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from solders.account import Account
from solders.hash import Hash
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.message import Message
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from .errors import MachineError

TRANSACTION_BYTES = 1232
TRANSACTION_COMPUTE_UNITS = 1_400_000
LAMPORTS_PER_SIGNATURE = 5000


@dataclass(frozen=True)
class Request:
    """A transaction without a blockhash, so that it can be signed again when one expires."""

    instructions: Sequence[Instruction]
    signers: Sequence[Keypair]
    """The first pays the fee."""

    def signed(self, blockhash: Hash) -> Transaction:
        message = Message(self.instructions, self.signers[0].pubkey())
        distinct = {signer.pubkey(): signer for signer in self.signers}
        return Transaction(list(distinct.values()), message, blockhash)


@dataclass(frozen=True)
class Receipt:
    signature: str
    compute_units: int
    return_data: bytes
    """A cluster may have dropped the zeros at its end."""


class TransactionError(MachineError):
    """A transaction was refused, or failed. `code` is the program's own error, if it gave one."""

    def __init__(self, message: str, code: int | None = None, logs: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.code = code
        self.logs = list(logs)


class Cluster(Protocol):
    """A read sees all that was sent before it."""

    def execute(self, request: Request) -> Receipt:
        """Returns when it has taken effect, exactly once. Raises TransactionError."""

    def execute_all(self, requests: Sequence[Request], on_each: Callable[[], None]) -> None:
        """The same for many, in any order. Calls `on_each` whenever one has taken effect."""

    def account(self, address: Pubkey, span: range | None = None) -> Account | None:
        """With a span, its data is only those bytes, as far as it has them."""

    def find_accounts(self, owner: Pubkey, holding: Mapping[int, bytes]) -> list[Pubkey]:
        """The accounts of a program that have these bytes at these offsets."""

    def rent(self, size: int) -> int:
        """The lamports that an account of this size must hold."""
