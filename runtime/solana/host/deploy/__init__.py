"""`hardtack deploy`. It keeps no journal: each time, it compares the cluster with the build."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import addresses
from ..cluster import TransactionError
from ..endpoint import find_endpoint
from ..errors import MachineError
from ..fees import sol
from ..idl import Idl
from ..keys import default_keypair_path, read_key_or_address, read_keypair
from ..loader import ProgramData
from ..records import Record, write_record
from ..rpc import RpcCluster
from ..spending import ask_on_mainnet, parse_priority_fee, secure_funds
from .plans import Deployment
from .steps import Cost, Step, take

Planner = Callable[["ProgramData | None"], list[Step]]

_MOST_PLANS = 4
_RESUMING = "run the same command again to finish; with --tidy, it takes back an upload's rent"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--idl", type=Path, required=True)
    parser.add_argument("--destination", required=True)
    parser.add_argument("--priority-fee", default="0")
    for key in ("--keypair", "--program-id", "--upgrade-authority"):
        parser.add_argument(key)
    for switch in ("--final", "--close", "--tidy", "--dry-run", "--yes", "--json"):
        parser.add_argument(switch, action="store_true")


def main(arguments: argparse.Namespace) -> None:
    keypair_path = arguments.keypair or default_keypair_path()
    deployment = _prepare(arguments, keypair_path)
    cluster, payer = deployment.cluster, deployment.payer.pubkey()
    is_removal = arguments.close or arguments.tidy
    plan: Planner = deployment.to_deploy
    if is_removal:
        plan = deployment.to_close if arguments.close else deployment.to_tidy
    deployed = deployment.deployed()
    steps = plan(deployed)
    cost = Cost.of(steps, cluster.price)
    report = _report(deployment, deployed, steps, cost, arguments)

    if steps and not arguments.dry_run:
        print(_statement(report), file=sys.stderr)
        report["airdrop_lamports"] = secure_funds(cluster, payer, cost.peak)
        if not arguments.yes:
            ask_on_mainnet(cluster, "Go ahead?")
        _carry_out(steps, plan, deployment, deployed)
        report["balance_lamports"] = cluster.balance(payer)
    if not (is_removal or arguments.dry_run):
        _remember(deployment, keypair_path)

    if arguments.json:
        print(json.dumps(report, indent=2))
    elif steps and arguments.dry_run:
        print(f"{_statement(report)}\nThis was a dry run: nothing was sent.")
    else:
        print("{name}: {status} at {program_id} on {cluster}".format(**report))


def _prepare(arguments: argparse.Namespace, keypair_path: str) -> Deployment:
    """Whatever is wrong with the arguments is found before any connection is made."""
    idl = Idl(arguments.idl)
    endpoint = find_endpoint(arguments.destination)
    price = parse_priority_fee(arguments.priority_fee)
    payer = read_keypair(keypair_path)
    given, authority = (
        read_key_or_address(text) if text else None
        for text in (arguments.program_id, arguments.upgrade_authority)
    )
    cluster = RpcCluster(endpoint)
    cluster.price = cluster.going_price([payer.pubkey()]) if price is None else price
    program = addresses.program_of(cluster, payer.pubkey(), idl.name) if given is None else given
    return Deployment(cluster, idl, payer, program, authority, arguments.final)


def _carry_out(
    steps: list[Step], plan: Planner, deployment: Deployment, deployed: ProgramData | None
) -> None:
    """It is done when a new plan is empty. That checks the work, and allows for transactions of a
    killed deployment that land during this one."""
    cluster = deployment.cluster
    failure = MachineError("the cluster's accounts keep changing: is another deployment running?")
    try:
        for _ in range(_MOST_PLANS):
            if deployed:
                cluster.wait_until_after(deployed.slot)
            try:
                for step in steps:
                    if step.is_irrevocable and step is not steps[0]:
                        break
                    take(step, cluster)
            except TransactionError as error:
                failure = error
            deployed = deployment.deployed()
            if not (steps := plan(deployed)):
                return
        raise failure
    except KeyboardInterrupt:
        raise MachineError("interrupted", _RESUMING) from None
    except MachineError as error:
        raise MachineError(error.message, f"{error.hint}\n{_RESUMING}".strip()) from None


def _report(
    deployment: Deployment,
    deployed: ProgramData | None,
    steps: list[Step],
    cost: Cost,
    arguments: argparse.Namespace,
) -> dict[str, Any]:
    cluster = deployment.cluster
    if not steps:
        status = "nothing to close" if arguments.close or arguments.tidy else "unchanged"
    elif arguments.close or arguments.tidy:
        status = "closed" if arguments.close else "tidied"
    elif deployed is None:
        status = "deployed"
    else:
        status = "updated" if deployed.holds(deployment.idl.code()) else "upgraded"
    authority = deployment.wanted_authority(deployed)
    return {
        "name": deployment.idl.name,
        "status": status,
        "dry_run": arguments.dry_run,
        "cluster": str(cluster.endpoint),
        "mainnet": cluster.is_mainnet,
        "program_id": str(deployment.address),
        "payer": str(deployment.payer.pubkey()),
        "upgrade_authority": None if authority is None else str(authority),
        "steps": [
            {"what": step.what, "transactions": len(step.requests), "rent_lamports": step.rent}
            for step in steps
        ],
        "transactions": cost.transactions,
        "priority_fee": cluster.price,
        "fee_lamports": cost.fees,
        "rent_lamports": cost.rent,
        "needed_lamports": cost.peak + cluster.rent(0) if steps else 0,
        "airdrop_lamports": 0,
        "balance_lamports": cluster.balance(deployment.payer.pubkey()),
    }


def _statement(report: dict[str, Any]) -> str:
    rent, fees, price = report["rent_lamports"], report["fee_lamports"], report["priority_fee"]
    rent_words = f"{sol(rent)} of rent" if rent >= 0 else f"a refund of {sol(-rent)}"
    price_words = f" at {price:,} micro-lamports a compute unit" if price else ""
    lines = [
        f"Program  {report['program_id']} on {report['cluster']}"
        + (" (mainnet)" if report["mainnet"] else ""),
        f"Payer    {report['payer']}, with {sol(report['balance_lamports'])}",
    ]
    for number, step in enumerate(report["steps"]):
        count = f" ({step['transactions']:,} transactions)" if step["transactions"] > 1 else ""
        lines.append(f"{'' if number else 'Steps':9}{step['what']}{count}")
    lines.append(f"Cost     {sol(fees)} of fees{price_words}, and {rent_words}")
    if report["needed_lamports"] > report["balance_lamports"]:
        lines.append(f"         The payer needs {sol(report['needed_lamports'])}.")
    return "\n".join(lines)


def _remember(deployment: Deployment, keypair_path: str) -> None:
    record = Record(deployment.address, os.path.abspath(os.path.expanduser(keypair_path)))
    try:
        write_record(deployment.cluster.genesis_hash, deployment.idl.name, record)
    except OSError as error:
        print(f"warning: `run` will need --keypair: cannot keep a note: {error}", file=sys.stderr)
