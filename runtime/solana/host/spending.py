"""What comes before any spending: the price, the funds and, on mainnet, the user's consent."""

from __future__ import annotations

import sys

from solders.pubkey import Pubkey

from .errors import MachineError, UsageError, quoted
from .fees import sol
from .rpc import RpcCluster

# Faucets refuse large requests.
_LARGEST_AIRDROP = 2 * 10**9
_AIRDROP_UNIT = 10**9


def parse_priority_fee(text: str) -> int | None:
    """None for `auto`."""
    if text == "auto":
        return None
    if text.isascii() and text.isdigit() and int(text) < 2**64:
        return int(text)
    raise UsageError(
        f"--priority-fee takes auto or a whole number, not {quoted([text])}",
        "the number is in micro-lamports for each compute unit",
    )


def secure_funds(cluster: RpcCluster, payer: Pubkey, lamports: int) -> int:
    """Gives how much was airdropped. The payer's own account must keep its rent."""
    needed, held = lamports + cluster.rent(0), cluster.balance(payer)
    if held >= needed:
        return 0
    shortage = f"the payer {payer} has {sol(held)}, and needs {sol(needed)}"
    cure = f"send it {sol(needed - held)}"
    if cluster.is_mainnet:
        raise UsageError(shortage, cure)
    total = -(-(needed - held) // _AIRDROP_UNIT) * _AIRDROP_UNIT
    print(f"Asking for an airdrop of {sol(total)}", file=sys.stderr)
    try:
        for given in range(0, total, _LARGEST_AIRDROP):
            cluster.airdrop(payer, min(_LARGEST_AIRDROP, total - given))
    except MachineError as error:
        raise MachineError(f"{shortage}\nthe airdrop failed: {error.message}", cure) from None
    return total


def ask_on_mainnet(cluster: RpcCluster, question: str) -> None:
    if not cluster.is_mainnet:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError(
            "this is mainnet, and there is no terminal on which to ask before spending",
            "add --yes to go ahead",
        )
    print(f"This is mainnet. {question} [y/N] ", end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise UsageError("nothing was sent")
