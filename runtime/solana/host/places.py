"""Where a model runs: in a VM of its own, or on a cluster."""

from __future__ import annotations

from .client import Client
from .errors import UsageError
from .idl import Idl


def open_client(
    idl: Idl, on: str | None, keypair: str | None, program_id: str | None, priority_fee: str
) -> Client:
    if on is not None:
        raise UsageError("only the VM can run a model")
    return Client.in_vm(idl)
