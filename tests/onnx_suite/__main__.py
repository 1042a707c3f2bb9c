"""Runs the ONNX backend suite. A run of all of it rewrites docs/onnx-suite.md."""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from onnx_suite.page import PAGE, render
from onnx_suite.problems import load_problems
from onnx_suite.runner import QUICK_COMPILER, Runner, Verdict

COMMAND = Path(os.environ.get("HARDTACK", PAGE.parents[1] / "build" / "hardtack")).resolve()


def hardtack(*arguments, cwd):
    command = [COMMAND, *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=600)


def main():
    parser = argparse.ArgumentParser(prog="./dev suite", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only tests whose names match")
    parser.add_argument("--cc", default=QUICK_COMPILER, help="the C compiler; '' is the default")
    parser.add_argument("--evaluator", action="store_true", help="evaluate instead of compiling")
    arguments = parser.parse_args()

    problems = [one for one in load_problems() if re.search(arguments.pattern, one.name)]
    options = ["--cc", arguments.cc] if arguments.cc else []
    outcomes = Runner(hardtack, ["--evaluator"] if arguments.evaluator else options).run(problems)
    for outcome in outcomes:
        if outcome.verdict in (Verdict.REFUSED, Verdict.FAILED):
            print(f"{outcome.verdict.value} {outcome.problem.name}: {outcome.reason}")
    counts = Counter(outcome.verdict for outcome in outcomes)
    print(", ".join(f"{counts[verdict]} {verdict.value}" for verdict in Verdict))
    if not arguments.pattern and not arguments.evaluator:
        PAGE.write_text(render(outcomes))
    return 1 if counts[Verdict.FAILED] else 0


sys.exit(main())
