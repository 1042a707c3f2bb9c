"""Measures hardtack beside ONNX Runtime, OpenVINO and ncnn, and prints Markdown.

It works in three phases: `prepare` exports and converts what is not yet cached, `build` also runs
hardtack on every core, and `time` measures.
"""

import argparse
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from bench import compare, pages
from bench.architectures import DESIGNS
from bench.builds import Build
from bench.suite import Suite
from bench.suites import SUITES
from bench.workers import apart
from zoo.command import exit_after
from zoo.models import named


def known_name(name: str) -> str:
    if name.endswith(".onnx"):
        if not os.path.isfile(name):
            raise argparse.ArgumentTypeError(f"there is no file {name}")
    elif name not in ("all", *SUITES, *DESIGNS):
        named(name)
    return name


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names",
        metavar="NAME",
        nargs="*",
        type=known_name,
        default=["headline"],
        help=f"a suite ({', '.join(SUITES)}), `all`, a model or a .onnx file (default: headline)",
    )
    parser.add_argument(
        "--only",
        choices=("prepare", "build", "time", "docs"),
        help="one phase; `docs` writes the last results, as --write-docs does",
    )
    parser.add_argument("--seconds", type=float, help="of timing for each runtime on each model")
    parser.add_argument(
        "--write-docs", action="store_true", help="put the tables and the chart in docs/"
    )
    compare.add_options(parser)
    options = parser.parse_args()
    if options.threads < 1 or not (options.seconds is None or options.seconds > 0):
        parser.error("--threads and --seconds must be above 0")
    return options


def chosen_suites(options: argparse.Namespace) -> dict[str, Suite[Any]]:
    names = list(SUITES) if "all" in options.names else options.names
    suites = {name: SUITES[name] for name in names if name in SUITES}
    if models := [name for name in options.names if name not in ("all", *SUITES)]:
        suites["models"] = compare.comparison(models, options)
    return suites


def make(builds: list[Build]) -> None:
    """The largest go first, so that the cores end together."""
    ordered = sorted(dict.fromkeys(builds), key=lambda build: -build.file.stat().st_size)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(Build.make, ordered))
    os.sync()  # Or writing them back would disturb the timing.


def main() -> int:
    options = parse_options()
    suites = chosen_suites(options)
    if options.only in (None, "prepare", "build"):
        builds = [build for suite in suites.values() for build in apart(suite.builds)]
        if options.only != "prepare":
            make(builds)
    failed = False
    if options.only in (None, "time"):
        print(pages.setting(), flush=True)
        for name, suite in suites.items():
            results = suite.run(options.seconds)
            print(f"\n{pages.as_text(results)}", flush=True)
            pages.save(name, results)
            failed |= bool(results.failed)
    if options.write_docs or options.only == "docs":
        pages.write_docs(list(SUITES))
    return int(failed)


if __name__ == "__main__":
    exit_after(main)
