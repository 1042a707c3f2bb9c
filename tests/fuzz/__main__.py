import argparse
import os
import sys
from pathlib import Path

from conftest import ROOT
from fuzz.parsers import PARSERS, fuzz


def main():
    parser = argparse.ArgumentParser("./dev fuzz --parsers", description="Fuzz the parsers.")
    parser.add_argument("names", nargs="*", metavar="PARSER", help=", ".join(PARSERS))
    parser.add_argument("--minutes", type=float, default=15, help="of the processor, for each")
    parser.add_argument("--build", type=Path, default=ROOT / "build/fuzz")
    options = parser.parse_args()
    if unknown := set(options.names) - set(PARSERS):
        parser.error(f"there is no parser {', '.join(sorted(unknown))}")
    hardtack = os.environ.get("HARDTACK", ROOT / "build/hardtack")
    failed = False
    for name in options.names or PARSERS:
        findings = fuzz(name, options.build.resolve(), hardtack, options.minutes)
        print(f"{name}: {len(findings)} findings", *findings, sep="\n  ", flush=True)
        failed |= bool(findings)
    return int(failed)


sys.exit(main())
