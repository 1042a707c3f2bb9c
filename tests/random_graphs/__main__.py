"""PYTHONPATH=tests python -m random_graphs [--graphs N] [--seed S] [--on NAME,NAME]"""

import argparse
import math
import os
import sys
import tempfile
import time
from pathlib import Path

from random_graphs.campaign import Campaign, plan
from random_graphs.checking import Checker
from random_graphs.configurations import CONFIGURATIONS
from random_graphs.hunting import Tally

ROOT = Path(__file__).resolve().parents[2]
COLUMNS = ("checked", "skipped", "ill-conditioned", "faults", "CPU seconds")
USUAL_GRAPHS = 2000
ENDLESS = 1_000_000


def _names(text):
    for name in (names := text.split(",")):
        if name not in CONFIGURATIONS:
            raise argparse.ArgumentTypeError(f"{name} is none of {', '.join(CONFIGURATIONS)}")
    return names


def _arguments():
    parser = argparse.ArgumentParser(prog="random_graphs", description="Hunts wrong answers.")
    add = parser.add_argument
    add("--graphs", type=int, help=f"how many in all (default: {USUAL_GRAPHS}, or for --seconds)")
    add("--seconds", type=float, default=math.inf, help="end then, and drop unfinished builds")
    add("--seed", type=int, default=0, help="that of the first graph (default: 0)")
    add("--on", type=_names, default=list(CONFIGURATIONS), help=", ".join(CONFIGURATIONS))
    add("--jobs", type=int, default=1, help="how many builds at once (default: 1)")
    add("--shrink", type=int, default=10, help="how many faults to shrink (default: 10)")
    add("--output", type=Path, default=ROOT / "build" / "random-graphs", help="where faults go")
    arguments = parser.parse_args()
    if arguments.graphs is None:
        arguments.graphs = USUAL_GRAPHS if arguments.seconds == math.inf else ENDLESS
    return arguments


def _print_row(name, cells):
    aligned = (f"{cell:>{len(title)}}" for cell, title in zip(cells, COLUMNS, strict=True))
    print(f"{name:20}", *aligned, sep="  ")


def _print_table(tallies):
    _print_row("", COLUMNS)
    for name, tally in (tallies | {"in all": sum(tallies.values(), Tally())}).items():
        counts = tally.checked, tally.skipped, tally.ill_conditioned, len(tally.faults)
        _print_row(name, [*counts, round(tally.cpu_seconds)])


def _hunt_all(hardtack, arguments):
    """Says whether all is well."""
    deadline = time.monotonic() + arguments.seconds
    checkers = {name: Checker(hardtack, CONFIGURATIONS[name], deadline) for name in arguments.on}
    with Campaign(checkers, arguments.jobs, arguments.output, arguments.shrink) as campaign:
        tallies = campaign.run(plan(campaign.usable(), arguments.seed, arguments.graphs))
    _print_table(tallies)
    total = sum(tallies.values(), Tally())
    return total.checked > 0 and not total.faults


def main():
    arguments = _arguments()
    hardtack = Path(os.environ.get("HARDTACK", ROOT / "build" / "hardtack")).resolve()
    if not hardtack.is_file():
        sys.exit(f"{hardtack} does not exist: run ./dev build, or set HARDTACK")
    sys.stdout.reconfigure(line_buffering=True)
    # Thousands of builds that are used once would push the user's own out of the cache.
    with tempfile.TemporaryDirectory(prefix="random-graphs-", ignore_cleanup_errors=True) as cache:
        os.environ.setdefault("HARDTACK_CACHE", cache)
        user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        os.environ.setdefault("ZIG_GLOBAL_CACHE_DIR", str(user_cache / "zig"))
        sys.exit(0 if _hunt_all(hardtack, arguments) else 1)


if __name__ == "__main__":
    main()
