"""What a transaction costs, and priority fees. A price is in micro-lamports for a compute unit."""

from __future__ import annotations

import struct

from solders import compute_budget, system_program

from .cluster import LAMPORTS_PER_SIGNATURE, TRANSACTION_COMPUTE_UNITS, Request
from .loader import LOADER

_SET_LIMIT = b"\x02"
# What a cluster allows an instruction when no limit is set.
_BUILTIN_UNITS = 3000
_PROGRAM_UNITS = 200_000


def sol(lamports: int) -> str:
    """Exactly: "0.25 SOL"."""
    whole, part = divmod(abs(lamports), 10**9)
    digits = f"{whole}.{part:09}".rstrip("0").rstrip(".")
    return f"{'-' if lamports < 0 else ''}{digits} SOL"


def with_price(request: Request, price: int) -> Request:
    """The price is paid on the limit, so that is made explicit. Both go first, because each
    instruction erases what the one before it returned."""
    if price == 0:
        return request
    added = [compute_budget.set_compute_unit_price(price)]
    if _stated_limit(request) is None:
        added.append(compute_budget.set_compute_unit_limit(_limit(request)))
    return Request([*added, *request.instructions], request.signers)


def fee_of(request: Request, price: int) -> int:
    signatures = len({signer.pubkey() for signer in request.signers})
    return LAMPORTS_PER_SIGNATURE * signatures + priority_fee_of(_limit(request), price)


def priority_fee_of(compute_units: int, price: int) -> int:
    return -(-price * compute_units // 10**6)


def _stated_limit(request: Request) -> int | None:
    for instruction in request.instructions:
        if instruction.program_id == compute_budget.ID and instruction.data[:1] == _SET_LIMIT:
            return int(struct.unpack_from("<I", instruction.data, 1)[0])
    return None


def _limit(request: Request) -> int:
    builtins = (LOADER, system_program.ID, compute_budget.ID)
    implied = sum(
        _BUILTIN_UNITS if instruction.program_id in builtins else _PROGRAM_UNITS
        for instruction in request.instructions
    )
    return min(_stated_limit(request) or implied, TRANSACTION_COMPUTE_UNITS)
