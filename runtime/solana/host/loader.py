"""Solana's upgradeable loader: the layouts of its accounts, and its instructions."""

from __future__ import annotations

import struct
from dataclasses import dataclass

from solders import system_program, sysvar
from solders.account import Account
from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey

LOADER = Pubkey.from_string("BPFLoaderUpgradeab1e11111111111111111111111")

PROGRAM_BYTES = 36
BUFFER_HEADER_BYTES = 37
PROGRAM_DATA_HEADER_BYTES = 45
MAX_ACCOUNT_BYTES = 10 << 20
# The loader refuses to extend a program by less, unless that takes it to the largest size.
LEAST_EXTENSION = 10_240

_BUFFER, _PROGRAM, _PROGRAM_DATA = 1, 2, 3
_INITIALIZE, _WRITE, _DEPLOY, _UPGRADE, _SET_AUTHORITY, _CLOSE, _EXTEND = range(7)


@dataclass(frozen=True)
class ProgramData:
    """The account that holds a program's code."""

    slot: int  # Of its last change. It can be neither called nor changed again in that slot.
    authority: Pubkey | None  # None once the program is final.
    code: bytes  # With the zeros that fill the account.
    lamports: int

    def holds(self, code: bytes) -> bool:
        return self.code == code.ljust(len(self.code), b"\0")


def _is(account: Account | None, kind: int) -> bool:
    if account is None or account.owner != LOADER:
        return False
    return account.data[:4] == struct.pack("<I", kind)


def is_program(account: Account | None) -> bool:
    """A closed program still is one: only its data's account is gone."""
    return _is(account, _PROGRAM)


def is_buffer(account: Account | None) -> bool:
    return _is(account, _BUFFER)


def program_data_address(program: Pubkey) -> Pubkey:
    return Pubkey.find_program_address([bytes(program)], LOADER)[0]


def parse_program_data(account: Account | None) -> ProgramData | None:
    if account is None or not _is(account, _PROGRAM_DATA):
        return None
    data = account.data
    slot, has_authority, authority = struct.unpack_from("<Q?32s", data, 4)
    return ProgramData(
        slot=slot,
        authority=Pubkey(authority) if has_authority else None,
        code=data[PROGRAM_DATA_HEADER_BYTES:],
        lamports=account.lamports,
    )


def _instruction(kind: int, arguments: bytes, *accounts: AccountMeta) -> Instruction:
    return Instruction(LOADER, struct.pack("<I", kind) + arguments, accounts)


def _reads(address: Pubkey) -> AccountMeta:
    return AccountMeta(address, is_signer=False, is_writable=False)


def _writes(address: Pubkey) -> AccountMeta:
    return AccountMeta(address, is_signer=False, is_writable=True)


def _signs(address: Pubkey) -> AccountMeta:
    return AccountMeta(address, is_signer=True, is_writable=False)


def _pays(address: Pubkey) -> AccountMeta:
    return AccountMeta(address, is_signer=True, is_writable=True)


def initialize_buffer(buffer: Pubkey, authority: Pubkey) -> Instruction:
    return _instruction(_INITIALIZE, b"", _writes(buffer), _reads(authority))


def write(buffer: Pubkey, authority: Pubkey, offset: int, data: bytes) -> Instruction:
    arguments = struct.pack("<IQ", offset, len(data)) + data
    return _instruction(_WRITE, arguments, _writes(buffer), _signs(authority))


def deploy(program: Pubkey, buffer: Pubkey, payer: Pubkey, size: int) -> Instruction:
    """The payer must be the buffer's authority, and becomes the program's."""
    return _instruction(
        _DEPLOY,
        struct.pack("<Q", size),
        _pays(payer),
        _writes(program_data_address(program)),
        _writes(program),
        _writes(buffer),
        _reads(sysvar.RENT),
        _reads(sysvar.CLOCK),
        _reads(system_program.ID),
        _signs(payer),
    )


def upgrade(program: Pubkey, buffer: Pubkey, authority: Pubkey, refund_to: Pubkey) -> Instruction:
    return _instruction(
        _UPGRADE,
        b"",
        _writes(program_data_address(program)),
        _writes(program),
        _writes(buffer),
        _writes(refund_to),
        _reads(sysvar.RENT),
        _reads(sysvar.CLOCK),
        _signs(authority),
    )


def extend(program: Pubkey, payer: Pubkey, added_bytes: int) -> Instruction:
    return _instruction(
        _EXTEND,
        struct.pack("<I", added_bytes),
        _writes(program_data_address(program)),
        _writes(program),
        _reads(system_program.ID),
        _pays(payer),
    )


def set_authority(account: Pubkey, authority: Pubkey, successor: Pubkey | None) -> Instruction:
    """`account` is a buffer, or a program's data. With no successor, a program is final."""
    successors = [] if successor is None else [_reads(successor)]
    return _instruction(_SET_AUTHORITY, b"", _writes(account), _signs(authority), *successors)


def close_buffer(buffer: Pubkey, authority: Pubkey, refund_to: Pubkey) -> Instruction:
    return _instruction(_CLOSE, b"", _writes(buffer), _writes(refund_to), _signs(authority))


def close_program(program: Pubkey, authority: Pubkey, refund_to: Pubkey) -> Instruction:
    data = program_data_address(program)
    return _instruction(
        _CLOSE, b"", _writes(data), _writes(refund_to), _signs(authority), _writes(program)
    )
