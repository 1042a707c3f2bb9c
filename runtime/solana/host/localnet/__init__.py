"""`hardtack localnet`: a cluster of one node on loopback, whose programs run in LiteSVM."""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import signal
import sys
import threading
import time

from solders.hash import Hash
from solders.pubkey import Pubkey

from ..errors import MachineError, UsageError, quoted
from .chain import Chain
from .faults import FAULTS, Faults
from .methods import Node
from .server import Server


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--slot-ms", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--genesis-hash")
    parser.add_argument("--json", action="store_true")
    for fault in FAULTS:
        parser.add_argument(f"--{fault}", dest=fault, type=float, default=0.0)


def main(arguments: argparse.Namespace) -> None:
    faults = Faults({fault: getattr(arguments, fault) for fault in FAULTS}, arguments.seed)
    chain = Chain(_genesis_hash(arguments.genesis_hash))
    node = Node(chain, faults)
    try:
        server = Server(arguments.port, node, faults)
    except OSError as error:
        raise MachineError(
            f"cannot listen on port {arguments.port}: {error.strerror}",
            "choose another with --port; 0 takes any that is free",
        ) from None
    # A shell starts its background jobs with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        _announce(f"127.0.0.1:{server.server_address[1]}", chain, arguments.json)
        while True:  # A busy machine makes slots longer, and never skips one.
            time.sleep(arguments.slot_ms / 1000)
            node.tick()
    node.halt()
    for line in faults.summary():
        print(line, file=sys.stderr)


def _genesis_hash(given: str | None) -> Hash:
    """By default a new one, since each start is a new chain."""
    try:
        return Hash(bytes(Pubkey.from_string(given)) if given else os.urandom(32))
    except ValueError:
        raise UsageError(
            f"--genesis-hash takes 32 bytes in base58, not {quoted([given])}"
        ) from None


def _announce(place: str, chain: Chain, as_json: bool) -> None:
    url, destination = f"http://{place}", f"solana://{place}"
    facts = {"url": url, "destination": destination, "genesis_hash": str(chain.genesis_hash)}
    print(json.dumps(facts) if as_json else url, flush=True)
    print(f"Deploy to {destination}. Ctrl-C ends the cluster, and forgets it.", file=sys.stderr)
