"""The verb `run`. Its files hold the inputs and the outputs as the IDL lays them out."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from .idl import Idl
from .places import open_client


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("idl", type=Path)
    parser.add_argument("--inputs", type=Path, required=True)
    parser.add_argument("--outputs", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--on", help="a cluster; without one, the VM")
    parser.add_argument("--keypair")
    parser.add_argument("--program-id")
    parser.add_argument("--priority-fee", default="0")
    parser.add_argument("--yes", action="store_true")


def main(arguments: argparse.Namespace) -> dict[str, Any]:
    client = open_client(
        Idl(arguments.idl),
        arguments.on,
        arguments.keypair,
        arguments.program_id,
        arguments.priority_fee,
        asks=not arguments.yes,
    )
    run = client.run(arguments.inputs.read_bytes(), arguments.seed)
    arguments.outputs.write_bytes(run.outputs)
    return {
        "transactions": run.transactions,
        "compute_units": run.compute_units,
        "receipts": [
            {"signature": receipt.signature, "compute_units": receipt.compute_units}
            for receipt in run.receipts
        ],
    }
