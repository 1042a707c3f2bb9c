"""The verbs that the command calls.

A verb is a module with `add_arguments(parser)` and `main(arguments)`. What that returns goes to
stdout as JSON, and so does a failure, as {"error": ..., "hint": ...}. Progress goes to stderr.
The verbs that take over the command's process print their own results, and fail as it does.
"""

from __future__ import annotations

import argparse
import importlib
import json
import signal
import sys
import traceback

from .errors import HardtackError, MachineError, UsageError, printable

VERBS = {
    "run": ".run",
    "deploy": ".deploy",
    "localnet": ".localnet",
}
TAKING_OVER = ("deploy", "localnet")


def main(verb: str, *words: str) -> int:
    # So that a verb which is told to stop still gives back the rent of its accounts.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    module = importlib.import_module(VERBS[verb], __package__)
    parser = argparse.ArgumentParser(prog=verb)
    module.add_arguments(parser)
    report = _print_for_people if verb in TAKING_OVER else _print_for_the_command
    try:
        result = module.main(parser.parse_args(words))
    except HardtackError as error:
        report({"error": error.message, "hint": error.hint})
        return 2 if isinstance(error, UsageError) else 3 if isinstance(error, MachineError) else 70
    except KeyboardInterrupt:
        report({"error": "interrupted", "hint": ""})
        return 3
    except Exception:
        traceback.print_exc()
        report({"error": "unexpected exception", "hint": "this is a bug in hardtack"})
        return 70
    if verb not in TAKING_OVER:
        _print_for_the_command(result)
    return 0


def _print_for_the_command(result: object) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # After Ctrl-C the command is gone.
    print(json.dumps(result))


def _print_for_people(failure: dict[str, str]) -> None:
    for label, text in failure.items():
        if text:
            print(f"{label}:", "\n  ".join(map(printable, text.split("\n"))), file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
