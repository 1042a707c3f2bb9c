"""Runs the hardtack command, which does all the compiling."""

from __future__ import annotations

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from ._runtime.errors import HardtackError, InternalError, MachineError, UsageError, error_type


def _places() -> Iterator[Path]:
    package = Path(__file__).parent
    yield package / "bin/hardtack"  # in a build folder
    yield package.parent / "bin/hardtack"  # after pip install --target

    from importlib import metadata  # which is slow to import

    for distribution in metadata.distributions(name="hardtack", path=[str(package.parent)]):
        files = distribution.files or ()
        yield from (Path(file.locate()) for file in files if file.match("bin/hardtack"))


def find_command() -> Path:
    """$HARDTACK, or else the command that came with this package."""
    if given := os.environ.get("HARDTACK"):
        if found := shutil.which(given):
            return Path(found)
        raise MachineError(
            f"HARDTACK is {given}, which is not a program",
            "set it to the path of the hardtack command, or unset it",
        )
    for place in _places():
        if place.is_file():
            return place
    raise MachineError(
        "cannot find the hardtack command", "install hardtack again, or set HARDTACK to its path"
    )


def command_environment() -> dict[str, str]:
    """Points the command at the zig of this Python, which may not be the one on PATH."""
    environment = dict(os.environ)
    package = importlib.util.find_spec("ziglang")
    if package and package.origin and not environment.get("HARDTACK_ZIG"):
        environment["HARDTACK_ZIG"] = str(Path(package.origin).with_name("zig"))
    return environment


def _relay_notices(lines: Iterable[str]) -> str:
    """Shows what comes before an error as it arrives, and gives the error."""
    error = ""
    for line in lines:
        if error or line.startswith("error: "):
            error += line
        elif sys.stderr is not None:
            sys.stderr.write(line)
            sys.stderr.flush()
    return error


def _failure(status: int, text: str) -> HardtackError:
    if status == -signal.SIGKILL:
        return MachineError("the compiler was killed", "the machine may have run out of memory")
    if status < 0:
        message = f"the compiler was stopped by signal {-status} ({signal.strsignal(-status)})"
        is_from_outside = -status in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)
        return MachineError(message) if is_from_outside else InternalError(message)
    # The command indents each further line of a message.
    parts = text.removeprefix("error: ").rstrip("\n").partition("\nhint: ")
    message, _, hint = (part.replace("\n  ", "\n") for part in parts)
    return error_type(status)(message or f"the compiler exited with status {status}", hint)


def run_command(verb: str, arguments: Sequence[str]) -> Any:
    """Gives the result that --json prints, or raises the command's error."""
    if any("\0" in argument for argument in arguments):
        raise UsageError("a name or a path holds a null character")
    command = find_command()
    with tempfile.TemporaryFile() as result:
        try:
            process = subprocess.Popen(
                [command, verb, "--json", *arguments],
                stdin=subprocess.DEVNULL,
                stdout=result,
                stderr=subprocess.PIPE,
                env=command_environment(),
                encoding="utf-8",
                errors="replace",
            )
        except OSError as error:
            raise MachineError(f"cannot run {command}: {error.strerror}") from None
        with process:
            try:
                error_text = _relay_notices(process.stderr or ())
            except BaseException:
                process.terminate()
                process.wait()
                raise
        if process.returncode != 0:
            raise _failure(process.returncode, error_text)
        result.seek(0)
        return json.load(result)
