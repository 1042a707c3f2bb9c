"""Solana's own virtual machine, in this process, as a cluster."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from solders import system_program
from solders.account import Account
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.pubkey import Pubkey
from solders.transaction import Transaction, VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata, TransactionMetadata
from solders.transaction_status import InstructionErrorCustom, TransactionErrorInstructionError

from .cluster import TRANSACTION_BYTES, Receipt, Request, TransactionError
from .errors import UsageError

_USERS_LAMPORTS = 1_000_000 * 10**9


def send(
    svm: LiteSVM, transaction: Transaction | VersionedTransaction
) -> TransactionMetadata | FailedTransactionMetadata:
    """Runs a transaction on a thread of its own.

    On x86 the machine's JIT uses MMX registers and does not release them. The next x87 instruction
    on that thread, as in the C library's fmod, would give NaN.
    """
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(svm.send_transaction, transaction).result()


class Vm:
    """LiteSVM applies a transaction's own limits on compute units, heap and loaded data."""

    def __init__(self) -> None:
        self.svm = LiteSVM().with_transaction_history(0)

    def new_user(self) -> Keypair:
        user = Keypair()
        self.svm.set_account(user.pubkey(), Account(_USERS_LAMPORTS, b"", system_program.ID))
        return user

    def install(self, code: bytes, address: Pubkey | None = None) -> Pubkey:
        """Replaces the program at that address, if there is one."""
        address = address or Keypair().pubkey()
        try:
            self.svm.add_program(address, code)
        except Exception as error:  # solders does not export the class.
            raise UsageError(f"Solana's loader refuses the program: {error}") from None
        return address

    def overwrite(self, address: Pubkey, offset: int, data: bytes) -> None:
        """What would take a transaction for each kilobyte."""
        old = self.svm.get_account(address)
        assert old is not None
        new = old.data[:offset] + data + old.data[offset + len(data) :]
        self.svm.set_account(address, Account(old.lamports, new, old.owner))

    def execute(self, request: Request) -> Receipt:
        transaction = request.signed(self.svm.latest_blockhash())
        if (size := len(bytes(transaction))) > TRANSACTION_BYTES:
            raise TransactionError(f"a transaction has {size} bytes, over {TRANSACTION_BYTES}")
        result = send(self.svm, transaction)
        if isinstance(result, FailedTransactionMetadata):
            raise _failure(result)
        return Receipt(
            str(result.signature()), result.compute_units_consumed(), result.return_data().data
        )

    def execute_all(self, requests: Sequence[Request], on_each: Callable[[], None]) -> None:
        for request in requests:
            self.execute(request)
            on_each()

    def account(self, address: Pubkey, span: range | None = None) -> Account | None:
        found = self.svm.get_account(address)
        if found is None or found.lamports == 0:
            return None
        if span is None:
            return found
        data = found.data[span.start : span.stop]
        return Account(found.lamports, data, found.owner, found.executable)

    def find_accounts(self, owner: Pubkey, holding: Mapping[int, bytes]) -> list[Pubkey]:
        return [
            address
            for address, account in self.svm.get_program_accounts(owner)
            if all(account.data.startswith(data, offset) for offset, data in holding.items())
        ]

    def rent(self, size: int) -> int:
        return self.svm.minimum_balance_for_rent_exemption(size)


def _failure(failed: FailedTransactionMetadata) -> TransactionError:
    error, logs = failed.err(), failed.meta().logs()
    cause = error.err if isinstance(error, TransactionErrorInstructionError) else error
    code = cause.code if isinstance(cause, InstructionErrorCustom) else None
    return TransactionError("\n".join([f"a transaction failed: {cause}", *logs[-2:]]), code, logs)
