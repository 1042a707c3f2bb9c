"""What goes wrong, by whose fault it is. The first three kinds are the command's exit statuses."""

from __future__ import annotations

from collections.abc import Iterable


class HardtackError(Exception):
    """`message` says what is wrong. `hint` is the cure, or empty."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint

    def __str__(self) -> str:
        return f"{self.message}\nhint: {self.hint}" if self.hint else self.message


class UsageError(HardtackError, ValueError):
    """A bad option, model or input: exit status 2."""


class MachineError(HardtackError, RuntimeError):
    """A tool is missing, or the memory or the disk is full: exit status 3."""


class InternalError(HardtackError, RuntimeError):
    """A bug in hardtack: exit status 70."""


class InputError(UsageError):
    """An input of a call is missing, unknown or of the wrong type."""


class ShapeError(InputError):
    """A wrong rank, a size out of bounds, or shapes that do not agree."""


class DataError(InputError):
    """An index out of range, or another impossible value."""


class UnsupportedCpuError(MachineError):
    """This processor lacks instructions that the model uses."""


_BY_EXIT_STATUS = {2: UsageError, 3: MachineError}
_BY_RUN_STATUS = {2: ShapeError, 3: DataError, 5: UnsupportedCpuError}


def error_type(exit_status: int, run_status: int = 0) -> type[HardtackError]:
    """`run_status` is a hardtack_status, which says more if a run failed."""
    return _BY_RUN_STATUS.get(run_status) or _BY_EXIT_STATUS.get(exit_status, InternalError)


def printable(text: str) -> str:
    """Escapes whatever in a model's text could steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f"'{printable(str(name))}'" for name in names)
