"""A model's program at its address on a cluster, and one user of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from solders import compute_budget, system_program
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from .cluster import Cluster, Receipt, Request, TransactionError
from .errors import DataError, HardtackError, UsageError, printable
from .idl import Idl

# Enough for a transaction that neither runs the model nor hashes.
CHORE_UNITS = 2000

# Every account of every build starts with its kind, and then its authority.
_AUTHORITY_OFFSET = 8
# Of loaded data: what is charged for each account besides its data, and the built-in programs.
_LOADING_ALLOWANCE = 16 << 10


class Program:
    """`payer` pays for everything, and is the authority of the accounts that it makes."""

    def __init__(self, cluster: Cluster, address: Pubkey, idl: Idl, payer: Keypair) -> None:
        self.cluster = cluster
        self.address = address
        self.idl = idl
        self.payer = payer

    def instruction(self, name: str, *accounts: Pubkey, **arguments: int | bytes) -> Instruction:
        return self.idl.instruction(self.address, name, accounts, **arguments)

    def creation(self, account: Pubkey, size: int) -> Instruction:
        return system_program.create_account(
            {
                "from_pubkey": self.payer.pubkey(),
                "to_pubkey": account,
                "lamports": self.cluster.rent(size),
                "space": size,
                "owner": self.address,
            }
        )

    def request(
        self,
        instructions: Sequence[Instruction],
        compute_units: int = CHORE_UNITS,
        accounts_bytes: int | None = None,
        fresh: Keypair | None = None,
    ) -> Request:
        """A cluster charges by the limits that are asked for, and prefers low ones."""
        limits = [compute_budget.set_compute_unit_limit(compute_units)]
        if accounts_bytes is not None:
            loaded = self._own_bytes + accounts_bytes + _LOADING_ALLOWANCE
            limits.append(compute_budget.set_loaded_accounts_data_size_limit(loaded))
        return Request([*limits, *instructions], [self.payer, fresh] if fresh else [self.payer])

    def execute(self, request: Request) -> Receipt:
        """Gives the program's errors in words."""
        try:
            return self.cluster.execute(request)
        except TransactionError as error:
            if error.code not in self.idl.errors:
                raise
            raise self._explained(error) from None

    def own_accounts(self) -> list[Pubkey]:
        """The payer's runs and weights, of this build or of an earlier one."""
        authority = bytes(self.payer.pubkey())
        return self.cluster.find_accounts(self.address, {_AUTHORITY_OFFSET: authority})

    def closing(self, account: Pubkey) -> Request:
        return self.request([self.instruction("close", account, self.payer.pubkey())])

    @cached_property
    def _own_bytes(self) -> int:
        # The program's account has the address of the one with its code.
        program = self.cluster.account(self.address, range(4, 36))
        is_program = program and program.executable and len(program.data) == Pubkey.LENGTH
        data = self.cluster.account(Pubkey(program.data)) if program and is_program else None
        if data is None:
            raise UsageError(
                f"there is no program at {self.address}",
                "deploy it with `hardtack deploy`, or give its address with --program-id",
            )
        return len(data.data)

    def _explained(self, error: TransactionError) -> HardtackError:
        assert error.code is not None
        described = self.idl.errors[error.code]
        name, message = described["name"], printable(described["msg"])
        if name.startswith("FailedCheck"):
            return DataError(message)
        # This client sends nothing that its own build would refuse in these ways.
        if name in ("OtherBuild", "BadInstruction", "WrongAccountCount"):
            return UsageError(
                f"the program at {self.address} is not this build of {printable(self.idl.name)}",
                "deploy this build with `hardtack deploy`, or call the one that is deployed",
            )
        return TransactionError(f"the program refuses: {message}", error.code, error.logs)
