"""Runs a model, by the transactions that its IDL lists."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property

from solders import compute_budget
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from .cluster import Receipt
from .errors import HardtackError, InputError, InternalError
from .idl import Idl, PlannedTransaction
from .program import Program
from .vm import Vm
from .weights import parts_of

_DEFAULT_HEAP_BYTES = 32 << 10


@dataclass(frozen=True)
class Run:
    outputs: bytes
    receipts: list[Receipt]
    """Up to the transaction that finished it. One more closes its account, if it had one."""

    @property
    def transactions(self) -> int:
        return len(self.receipts)

    @property
    def compute_units(self) -> int:
        return sum(receipt.compute_units for receipt in self.receipts)


class Client:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._idl = program.idl
        self._authority = program.payer.pubkey()

    @classmethod
    def in_vm(cls, idl: Idl) -> Client:
        """The weights are put in place without transactions, but the program itself seals them."""
        vm = Vm()
        program = Program(vm, vm.install(idl.code()), idl, vm.new_user())
        for part in parts_of(program):
            part.begin()
            vm.overwrite(part.address, part.offset, part.data())
            part.seal()
        return cls(program)

    def run(self, inputs: bytes, seed: int = 0) -> Run:
        if len(inputs) != self._idl.inputs_bytes:
            raise InputError(f"the inputs have {len(inputs)} bytes, not {self._idl.inputs_bytes}")
        if not 0 <= seed < 2**64:
            raise InputError(f"the seed is {seed}", "give one from 0 to 2**64 - 1")
        if "call" in self._idl.transactions[0].instructions:
            return self._call(inputs, seed)
        account = Keypair()
        try:
            return self._run_in(account, inputs, seed)
        finally:
            self._close(account.pubkey())

    @cached_property
    def _weights(self) -> list[Pubkey]:
        return [part.find() for part in parts_of(self.program)]

    @cached_property
    def _weights_bytes(self) -> int:
        return sum(part.account_bytes for part in parts_of(self.program))

    def _call(self, inputs: bytes, seed: int) -> Run:
        idl, program = self._idl, self.program
        instructions = [
            program.instruction("call", *self._weights, build=idl.build, seed=seed, inputs=inputs)
        ]
        if idl.heap_bytes > _DEFAULT_HEAP_BYTES:
            instructions.insert(0, compute_budget.request_heap_frame(idl.heap_bytes))
        units = idl.transactions[0].compute_units
        receipt = program.execute(program.request(instructions, units, self._weights_bytes))
        return Run(receipt.return_data.ljust(idl.outputs_bytes, b"\0"), [receipt])

    def _run_in(self, account: Keypair, inputs: bytes, seed: int) -> Run:
        idl, program = self._idl, self.program
        run = account.pubkey()
        weights = self._weights  # If they are missing, nothing is spent.
        receipts = []
        written = steps = 0

        def instruction(name: str, planned: PlannedTransaction) -> Instruction:
            if name == "create_account":
                return program.creation(run, idl.run_bytes)
            if name == "begin":
                return program.instruction(name, run, self._authority, build=idl.build, seed=seed)
            if name == "write":
                chunk = inputs[written : written + planned.bytes_written]
                return program.instruction(name, run, self._authority, offset=written, bytes=chunk)
            accounts = [run, self._authority, *weights]
            return program.instruction(name, *accounts, number=steps, budget=idl.step_budget)

        for planned in idl.transactions:
            takes_step = "step" in planned.instructions
            request = program.request(
                [instruction(name, planned) for name in planned.instructions],
                planned.compute_units,
                idl.run_bytes + (self._weights_bytes if takes_step else 0),
                fresh=account if "begin" in planned.instructions else None,
            )
            receipts.append(program.execute(request))
            written += planned.bytes_written
            steps += takes_step
            # A branch of the model may be shorter than the longest, which the list is for.
            if takes_step and any(receipts[-1].return_data):
                return Run(self._outputs_in(run), receipts)
        raise InternalError(f"the run is not finished after its {len(receipts)} transactions")

    def _outputs_in(self, run: Pubkey) -> bytes:
        outputs = self._idl.field("FinishedRun", "outputs")[: self._idl.outputs_bytes]
        account = self.program.cluster.account(run, outputs)
        if account is None:
            raise InternalError(f"the run's account {run} is gone")
        return account.data

    def _close(self, run: Pubkey) -> None:
        """A failure here must hide neither the result nor an earlier failure."""
        try:
            if self.program.cluster.account(run, range(0)) is not None:
                self.program.execute(self.program.closing(run))
        except HardtackError as error:
            warnings.warn(
                f"the account {run} may still hold its rent ({error.message}); "
                "`hardtack deploy --tidy` gives that back",
                stacklevel=3,
            )
