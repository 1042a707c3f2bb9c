"""One table for the models and files that the command line names."""

import argparse
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np

from bench.architectures import DESIGNS, design_case
from bench.builds import Build
from bench.case import Case, file_case, zoo_case
from bench.peers import PEERS, peers
from bench.race import OURS, Lineup, Race, ours
from bench.suite import Suite
from bench.suites.racing import racing, ratio, times
from bench.suites.speed import AGAINST_FASTEST, error, shares
from bench.tables import Row

BASELINE = f"{OURS}, baseline"


def dimension(text: str) -> tuple[str, int]:
    name, _, size = text.partition("=")
    return name, int(size)


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("for models and files").add_argument
    add("--threads", type=int, default=1, metavar="N", help="for every runtime (default: 1)")
    add("--dim", type=dimension, action="append", default=[], metavar="NAME=SIZE", help="of a file")
    add("-i", "--input", type=Path, metavar="NPZ", help="in place of seeded inputs")
    add("--dynamic", action="store_true", help="tell no runtime the sizes beforehand")
    add("--peer", action="append", choices=PEERS, metavar="NAME", help=f"of: {'; '.join(PEERS)}")
    add("--baseline", type=Path, metavar="COMMAND", help="another hardtack, to be timed too")
    add("--flags", type=shlex.split, default=[], help="for our build, as in --flags='--tune'")


def case_of(name: str, options: argparse.Namespace) -> Case:
    if name.endswith(".onnx"):
        case = file_case(Path(name), dict(options.dim))
    else:
        case = design_case(name) if name in DESIGNS else zoo_case(name)
    if options.input:
        case = replace(case, inputs=dict(np.load(options.input)))
    return case.dynamic() if options.dynamic else case.fixed()


def comparison(names: list[str], options: argparse.Namespace) -> Suite[Race]:
    def lineup(name: str) -> Lineup:
        case = case_of(name, options)
        builds = {OURS: Build.of(case, *options.flags)}
        if options.baseline:
            builds[BASELINE] = replace(Build.of(case), command=options.baseline.resolve())
        contenders = {key: ours(case, options.threads, build) for key, build in builds.items()}
        return Lineup(case, contenders | peers(case, options.threads, options.peer or PEERS))

    def row(race: Race) -> Row:
        cells = times(race) | {AGAINST_FASTEST: ratio(race, race.fastest_peer())}
        if options.baseline:
            cells["Against the baseline"] = ratio(race, BASELINE)
        has_shares = options.threads == 1 and not options.dynamic
        return cells | (shares(race) if has_shares else {}) | error(race)

    title = f"On {options.threads} thread{'s' * (options.threads > 1)}, ms"
    return racing(title, names, lineup, row, lambda _: [])
