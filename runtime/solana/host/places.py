"""Where a model runs: in a VM of its own, or on a cluster."""

from __future__ import annotations

from .client import Client
from .deployed import open_deployed
from .idl import Idl


def open_client(
    idl: Idl,
    on: str | None,
    keypair: str | None,
    program_id: str | None,
    priority_fee: str,
    asks: bool = False,
) -> Client:
    """If `asks`, spending on mainnet needs the user's consent."""
    if on is None:
        return Client.in_vm(idl)
    return Client(open_deployed(idl, on, keypair, program_id, priority_fee, asks))
