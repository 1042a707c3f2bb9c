"""PYTHONPATH=tests python -m random_graphs [--graphs N] [--seed S] [--on NAME,NAME]"""

import argparse
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from random_graphs.checking import Checker
from random_graphs.configurations import CONFIGURATIONS
from random_graphs.hunting import hunt, save

ROOT = Path(__file__).resolve().parents[2]
COLUMNS = ("checked", "skipped", "ill-conditioned", "faults", "CPU seconds")


def _names(text):
    for name in (names := text.split(",")):
        if name not in CONFIGURATIONS:
            raise argparse.ArgumentTypeError(f"{name} is none of {', '.join(CONFIGURATIONS)}")
    return names


def _arguments():
    parser = argparse.ArgumentParser(prog="random_graphs", description="Hunts wrong answers.")
    add = parser.add_argument
    add("--graphs", type=int, default=2000, help="how many in all (default: 2000)")
    add("--seed", type=int, default=0, help="that of the first graph (default: 0)")
    add("--on", type=_names, default=list(CONFIGURATIONS), help=", ".join(CONFIGURATIONS))
    add("--shrink", type=int, default=10, help="how many faults to shrink and save (default: 10)")
    add("--output", type=Path, default=ROOT / "build" / "random-graphs", help="where to save them")
    return parser.parse_args()


def _seeds_by_name(names, first, graphs):
    """Divides the seeds among the configurations, by their shares."""
    whole, passed, start = sum(CONFIGURATIONS[name].share for name in names), 0, first
    for name in names:
        passed += CONFIGURATIONS[name].share
        end = first + round(graphs * passed / whole)
        yield name, range(start, end)
        start = end


def _print_row(name, cells):
    print(
        f"{name:14}",
        *(f"{cell:>{len(title)}}" for cell, title in zip(cells, COLUMNS, strict=True)),
        sep="  ",
        flush=True,
    )


def _cpu_seconds():
    return sum(os.times()[:4])


def _hunt_all(hardtack, arguments):
    """Prints a row for each configuration, and says whether all is well."""
    total, saved = Counter(), 0
    _print_row("", COLUMNS)
    for name, seeds in _seeds_by_name(arguments.on, arguments.seed, arguments.graphs):
        checker, row, began = Checker(hardtack, CONFIGURATIONS[name]), Counter(), _cpu_seconds()
        if obstacle := checker.obstacle():
            print(f"{name} cannot run here: {obstacle}", flush=True)
            continue
        for tally in hunt(checker, seeds):
            counts = tally.checked, tally.skipped, tally.ill_conditioned, len(tally.faults)
            row.update(dict(zip(COLUMNS, counts, strict=False)))
            for fault in tally.faults:
                print(f"{name}: {fault}", flush=True)
                if saved < arguments.shrink:
                    folder = arguments.output / f"{name}-{fault.graph.name}"
                    nodes = len(save(checker, fault, folder).graph.model.graph.node)
                    print(f"  shrunk to {nodes} nodes: see {folder / 'fault.txt'}", flush=True)
                    saved += 1
        row["CPU seconds"] = round(_cpu_seconds() - began)
        _print_row(name, [row[title] for title in COLUMNS])
        total.update(row)
    _print_row("in all", [total[title] for title in COLUMNS])
    return total["checked"] > 0 and total["faults"] == 0


def main():
    arguments = _arguments()
    hardtack = Path(os.environ.get("HARDTACK", ROOT / "build" / "hardtack")).resolve()
    if not hardtack.is_file():
        sys.exit(f"{hardtack} does not exist: run ./dev build, or set HARDTACK")
    # Thousands of builds that are used once would push the user's own out of the cache.
    with tempfile.TemporaryDirectory(prefix="random-graphs-") as cache:
        os.environ.setdefault("HARDTACK_CACHE", cache)
        user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        os.environ.setdefault("ZIG_GLOBAL_CACHE_DIR", str(user_cache / "zig"))
        sys.exit(0 if _hunt_all(hardtack, arguments) else 1)


if __name__ == "__main__":
    main()
