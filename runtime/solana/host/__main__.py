"""The verbs that the command calls.

A verb is a module with `add_arguments(parser)` and `main(arguments)`. What that returns goes to
stdout as JSON, and so does a failure, as {"error": ..., "hint": ...}. Progress goes to stderr.
"""

from __future__ import annotations

import argparse
import importlib
import json
import signal
import sys

from .errors import HardtackError, MachineError, UsageError

VERBS = {
    "run": ".run",
}


def main(verb: str, *words: str) -> int:
    # So that a verb which is told to stop still gives back the rent of its accounts.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    module = importlib.import_module(VERBS[verb], __package__)
    parser = argparse.ArgumentParser(prog=verb)
    module.add_arguments(parser)
    try:
        print(json.dumps(module.main(parser.parse_args(words))))
    except HardtackError as error:
        print(json.dumps({"error": error.message, "hint": error.hint}))
        return 2 if isinstance(error, UsageError) else 3 if isinstance(error, MachineError) else 70
    except KeyboardInterrupt:
        print(json.dumps({"error": "interrupted", "hint": ""}))
        return 3
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
