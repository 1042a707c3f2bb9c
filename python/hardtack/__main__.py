"""`python -m hardtack` is the command."""

import os
import signal
import sys

from ._command import command_environment, find_command
from ._runtime.errors import MachineError


def main() -> None:
    try:
        command = str(find_command())
    except MachineError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(3)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would keep that.
    os.execve(command, [command, *sys.argv[1:]], command_environment())


if __name__ == "__main__":
    main()
