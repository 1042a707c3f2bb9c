"""The package's errors are hardtack's. The command puts a copy of those beside its own copy."""

from .._runtime.errors import (
    DataError,
    HardtackError,
    InputError,
    InternalError,
    MachineError,
    ShapeError,
    UsageError,
    printable,
    quoted,
)

__all__ = [
    "DataError",
    "HardtackError",
    "InputError",
    "InternalError",
    "MachineError",
    "ShapeError",
    "UsageError",
    "printable",
    "quoted",
]
