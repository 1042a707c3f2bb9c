"""Finds the program that `deploy` put on a cluster, and someone to pay for calling it."""

from __future__ import annotations

import os

from solders.pubkey import Pubkey

from . import addresses
from .cluster import LAMPORTS_PER_SIGNATURE
from .endpoint import find_endpoint
from .errors import UsageError, printable
from .fees import priority_fee_of, sol
from .idl import Idl
from .keys import address_of, default_keypair_path, read_key_or_address, read_keypair
from .program import CHORE_UNITS, Program
from .records import read_record
from .rpc import RpcCluster
from .spending import ask_on_mainnet, parse_priority_fee, secure_funds


def open_deployed(
    idl: Idl, on: str, keypair: str | None, program_id: str | None, priority_fee: str, asks: bool
) -> Program:
    """The payer has the funds for one run. If `asks`, spending on mainnet needs consent."""
    endpoint = find_endpoint(on)
    price = parse_priority_fee(priority_fee)
    payer = read_keypair(keypair) if keypair else None
    given = address_of(read_key_or_address(program_id)) if program_id else None
    cluster = RpcCluster(endpoint)
    record = read_record(cluster.genesis_hash, idl.name)
    if payer is None:
        path = default_keypair_path()
        has_default = os.path.exists(os.path.expanduser(path))
        payer = read_keypair(record.keypair_path if record and not has_default else path)

    if given is None:
        candidates = [addresses.program_of(cluster, payer.pubkey(), idl.name).pubkey()]
        if record:  # Whoever names a keypair means its program first.
            candidates.insert(1 if keypair else 0, record.program)
    else:
        candidates = [given]
    address = _holder_of_build(cluster, idl, candidates)

    cluster.price = cluster.going_price([payer.pubkey()]) if price is None else price
    fees = _fees_of_run(idl, cluster.price)
    secure_funds(
        cluster, payer.pubkey(), fees + (cluster.rent(idl.run_bytes) if idl.run_bytes else 0)
    )
    if asks:
        ask_on_mainnet(cluster, f"Pay up to {sol(fees)} of fees from {payer.pubkey()}?")
    return Program(cluster, address, idl, payer)


def _holder_of_build(cluster: RpcCluster, idl: Idl, candidates: list[Pubkey]) -> Pubkey:
    name, other_builds = printable(idl.name), []
    for address in candidates:
        deployed = addresses.deployed_at(cluster, address)
        if deployed and deployed.holds(idl.code()):
            cluster.wait_until_after(deployed.slot)
            return address
        if deployed:
            other_builds.append(address)
    if other_builds:
        raise UsageError(
            f"the program at {other_builds[0]} is not this build of {name}",
            "`hardtack deploy` upgrades it to this build",
        )
    raise UsageError(
        f"{name} is not deployed on {cluster.endpoint}: there is no program at {candidates[0]}",
        "deploy it with `hardtack deploy`; or, if another keypair did, give --program-id",
    )


def _fees_of_run(idl: Idl, price: int) -> int:
    limits = [transaction.compute_units for transaction in idl.transactions]
    signatures = len(limits)
    if "call" not in idl.transactions[0].instructions:  # Its account signs once, and is closed.
        limits, signatures = [*limits, CHORE_UNITS], signatures + 2
    priority = sum(priority_fee_of(limit, price) for limit in limits)
    return LAMPORTS_PER_SIGNATURE * signatures + priority
