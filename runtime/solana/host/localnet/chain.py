"""A chain of blocks around LiteSVM, with the rules that a cluster has and LiteSVM lacks."""

from __future__ import annotations

import json
import struct
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from typing import Any

from solders import compute_budget, system_program
from solders.account import Account
from solders.hash import Hash
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.message import Message, MessageV0
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction
from solders.transaction_metadata import FailedTransactionMetadata, TransactionMetadata

from .. import loader

BLOCKHASH_LIFE = 150
SLOTS_BEHIND = {"processed": 0, "confirmed": 1, "finalized": 2}

_FAUCET_LAMPORTS = 500_000_000 * 10**9
_KEPT_TRANSACTIONS = 100_000
_LOOKUP_TABLE_HEADER_BYTES = 56
_SET_COMPUTE_UNIT_PRICE = 3
# A cluster takes the fee of a transaction that fails for these. LiteSVM does not.
_LOADING_ERRORS = ("InvalidProgramForExecution", "ProgramAccountNotFound")


@dataclass
class Block:
    slot: int
    height: int
    hash: Hash
    # The accounts that it changed, as they were before: what older commitments still see.
    replaced: dict[Pubkey, Account | None] = field(default_factory=dict)
    prices: list[int] = field(default_factory=list)


@dataclass
class Execution:
    """What a transaction did, or would do. `error` is in the form that JSON-RPC gives it."""

    error: Any
    logs: list[str] = field(default_factory=list)
    compute_units: int = 0
    fee: int = 0
    returned: tuple[Pubkey, bytes] | None = None
    accounts_after: dict[Pubkey, Account] = field(default_factory=dict)  # Of a simulation.


@dataclass
class Entry:
    """A transaction in a block."""

    transaction: VersionedTransaction
    slot: int
    time: int
    execution: Execution
    addresses: list[Pubkey]
    balances_before: list[int]
    balances_after: list[int]


class Chain:
    """For one thread at a time. Every slot has a block, and there are no forks."""

    def __init__(self, genesis_hash: Hash) -> None:
        self.genesis_hash = genesis_hash
        self.entries: dict[Signature, Entry] = {}
        self.transaction_count = 0
        # LiteSVM knows one blockhash at a time, and cannot simulate what is not yet signed.
        self._vm = (
            LiteSVM().with_blockhash_check(False).with_sigverify(False).with_transaction_history(0)
        )
        self._faucet = Keypair()
        self._vm.set_account(
            self._faucet.pubkey(), Account(_FAUCET_LAMPORTS, b"", system_program.ID)
        )
        self._delayed: defaultdict[int, list[VersionedTransaction]] = defaultdict(list)
        first = Block(self._vm.get_clock().slot, 0, genesis_hash)
        self.blocks = deque([first], maxlen=BLOCKHASH_LIFE + len(SLOTS_BEHIND))
        self.advance(len(SLOTS_BEHIND))

    def block(self, commitment: str = "processed") -> Block:
        return self.blocks[-1 - SLOTS_BEHIND[commitment]]

    def advance(self, slots: int = 1) -> None:
        for _ in range(slots):
            last = self.block()
            self.blocks.append(Block(last.slot + 1, last.height + 1, Hash.hash(bytes(last.hash))))
            if len(self.blocks) > SLOTS_BEHIND["finalized"]:
                self.block("finalized").replaced.clear()  # Nothing reads from before it.
            clock = self._vm.get_clock()
            clock.slot = last.slot + 1
            clock.unix_timestamp = int(time.time())
            self._vm.set_clock(clock)
            for transaction in self._delayed.pop(clock.slot, []):
                self.process(transaction)

    def is_recent(self, blockhash: Hash, at: Block) -> bool:
        ages = (at.height - block.height for block in self.blocks if block.hash == blockhash)
        return any(0 <= age <= BLOCKHASH_LIFE for age in ages)

    def rent(self, size: int) -> int:
        return self._vm.minimum_balance_for_rent_exemption(size)

    def account(self, address: Pubkey, at: Block) -> Account | None:
        for block in self._blocks_after(at):
            if address in block.replaced:
                return block.replaced[address]
        return self._newest(address)

    def accounts_of(self, owner: Pubkey, at: Block) -> list[tuple[Pubkey, Account]]:
        addresses = {address for address, _ in self._vm.get_program_accounts(owner)}
        addresses.update(*(block.replaced for block in self._blocks_after(at)))
        found = ((address, self.account(address, at)) for address in sorted(addresses, key=bytes))
        return [(address, each) for address, each in found if each and each.owner == owner]

    def airdrop(self, address: Pubkey, lamports: int) -> VersionedTransaction:
        """The faucet's transaction, not yet processed."""
        faucet = self._faucet.pubkey()
        instructions = [
            # The limit varies so that two equal requests in a slot are two transactions.
            compute_budget.set_compute_unit_limit(1000 + self.transaction_count % 1_000_000),
            system_program.transfer(
                {"from_pubkey": faucet, "to_pubkey": address, "lamports": lamports}
            ),
        ]
        message = Message.new_with_blockhash(instructions, faucet, self.block().hash)
        return VersionedTransaction(message, [self._faucet])

    def refusal(self, transaction: VersionedTransaction, at: Block) -> str | None:
        """Why it could be in no block after `at`, whatever its instructions do."""
        if not self.is_recent(transaction.message.recent_blockhash, at):
            return "BlockhashNotFound"
        return "AlreadyProcessed" if transaction.signatures[0] in self.entries else None

    def simulate(self, transaction: VersionedTransaction) -> Execution:
        result = self._vm.simulate_transaction(transaction)
        if isinstance(result, FailedTransactionMetadata):
            execution = _execution_of(result)
        else:
            execution = _execution_of(result.meta())
            execution.accounts_after = dict(result.post_accounts())
        unusable = self._unusable_programs(self._addresses(transaction))
        return _stopped_at_call(execution, unusable) or execution

    def delay(self, transaction: VersionedTransaction, slots: int) -> None:
        self._delayed[self.block().slot + slots].append(transaction)

    def process(self, transaction: VersionedTransaction) -> None:
        """Puts it in the newest block. One that cannot be in a block vanishes, as on a cluster."""
        block = self.block()
        if not all(transaction.verify_with_results()) or self.refusal(transaction, block):
            return
        addresses = self._addresses(transaction)
        before = [self._newest(address) for address in addresses]
        execution = self._execute(transaction, addresses)
        after = [self._newest(address) for address in addresses]
        if execution.error is not None and before[0] == after[0]:
            return  # Not even its fee was paid.
        for address, old, new in zip(addresses, before, after):
            if old != new:
                block.replaced.setdefault(address, old)
        block.prices.append(_price_of(transaction))
        self.transaction_count += 1
        self.entries[transaction.signatures[0]] = Entry(
            transaction,
            block.slot,
            int(time.time()),
            execution,
            addresses,
            [account.lamports if account else 0 for account in before],
            [account.lamports if account else 0 for account in after],
        )
        if len(self.entries) > _KEPT_TRANSACTIONS:
            del self.entries[next(iter(self.entries))]

    def _execute(self, transaction: VersionedTransaction, addresses: list[Pubkey]) -> Execution:
        payer = addresses[0]
        if unusable := self._unusable_programs(addresses):
            simulation = self._vm.simulate_transaction(transaction)
            if stopped := _stopped_at_call(_execution_of(simulation.meta()), unusable):
                self._charge(payer, stopped.fee)
                return stopped
        balance = self._vm.get_balance(payer)
        execution = _execution_of(self._vm.send_transaction(transaction))
        if execution.error in _LOADING_ERRORS and self._vm.get_balance(payer) == balance:
            self._charge(payer, execution.fee)
        return execution

    def _charge(self, payer: Pubkey, fee: int) -> None:
        account = self._newest(payer)
        if account and account.owner == system_program.ID and account.lamports >= fee:
            poorer = Account(account.lamports - fee, account.data, account.owner)
            self._vm.set_account(payer, poorer)

    def _unusable_programs(self, addresses: list[Pubkey]) -> list[Pubkey]:
        """Those that are closed, or were changed in this slot. LiteSVM would run them."""
        unusable = []
        for address in addresses:
            if loader.is_program(self._newest(address)):
                data = loader.parse_program_data(self._newest(loader.program_data_address(address)))
                if data is None or data.slot == self.block().slot:
                    unusable.append(address)
        return unusable

    def _addresses(self, transaction: VersionedTransaction) -> list[Pubkey]:
        """Those in the message, then the writable ones of its lookup tables, then the others."""
        message = transaction.message
        lookups = message.address_table_lookups if isinstance(message, MessageV0) else []
        wanted = [(each.account_key, i) for each in lookups for i in each.writable_indexes]
        wanted += [(each.account_key, i) for each in lookups for i in each.readonly_indexes]
        addresses = list(message.account_keys)
        for table_address, index in wanted:
            table = self._newest(table_address)
            start = _LOOKUP_TABLE_HEADER_BYTES + 32 * index
            if table and len(table.data) >= start + 32:  # Otherwise LiteSVM refuses it.
                addresses.append(Pubkey(table.data[start : start + 32]))
        return addresses

    def _newest(self, address: Pubkey) -> Account | None:
        account = self._vm.get_account(address)
        return account if account and account.lamports else None

    def _blocks_after(self, at: Block) -> list[Block]:
        return [self.blocks[index] for index in range(at.slot - self.block().slot, 0)]


def _execution_of(result: TransactionMetadata | FailedTransactionMetadata) -> Execution:
    error = None
    if isinstance(result, FailedTransactionMetadata):
        error, result = json.loads(result.to_json())["err"], result.meta()
    returned = result.return_data()
    return Execution(
        error,
        result.logs(),
        result.compute_units_consumed(),
        result.fee(),
        (returned.program_id, returned.data) if returned.data else None,
    )


def _stopped_at_call(execution: Execution, programs: list[Pubkey]) -> Execution | None:
    """The failure that a cluster gives, if the execution called one of the programs."""
    instruction = -1
    for count, line in enumerate(execution.logs, 1):
        words = line.split()
        if len(words) != 4 or words[2] != "invoke" or words[1].endswith(":"):
            continue
        instruction += words[3] == "[1]"
        if words[1] in map(str, programs):
            ending = [
                "Program is not deployed",
                f"Program {words[1]} failed: Unsupported program id",
            ]
            error = {"InstructionError": [instruction, "UnsupportedProgramId"]}
            return Execution(error, execution.logs[:count] + ending, fee=execution.fee)
    return None


def _price_of(transaction: VersionedTransaction) -> int:
    """Its priority fee, in micro-lamports for a compute unit."""
    message = transaction.message
    for instruction in message.instructions:
        data = instruction.data
        is_budget = message.account_keys[instruction.program_id_index] == compute_budget.ID
        if is_budget and len(data) == 9 and data[0] == _SET_COMPUTE_UNIT_PRICE:
            return int(struct.unpack_from("<Q", data, 1)[0])
    return 0
