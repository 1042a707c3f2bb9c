"""Converts a .pt2 file for the command: see src/driver/pytorch.cpp for the files that it writes."""

import sys
import traceback
import warnings
from pathlib import Path

from .._building import compile
from .._runtime.errors import HardtackError, MachineError, UsageError
from . import require_packages


def _write(name: str, text: str) -> None:
    Path(name).write_text(text, encoding="utf-8", errors="replace")


def _convert(program: Path, cc: str) -> None:
    require_packages()
    from .convert import PyTorchWarning, convert
    from .programs import load_program

    conversion = convert(load_program(program), None, {}, Path.cwd())
    dims = conversion.dims()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PyTorchWarning)
        conversion.check(compile(conversion.path, dims=dims, cc=cc or None))
    _write("notes.txt", "".join(f"{note}\n" for note in conversion.eager.notes))
    _write("ranges.txt", "".join(f"{name} {a} {b} {c}\n" for name, (a, b, c) in dims.items()))


def main() -> int:
    try:
        _convert(Path(sys.argv[1]), sys.argv[2])
    except HardtackError as error:
        _write("problem.txt", error.message)
        _write("hint.txt", error.hint)
        return 2 if isinstance(error, UsageError) else 3 if isinstance(error, MachineError) else 70
    except Exception:
        _write("problem.txt", traceback.format_exc())
        _write("hint.txt", "")
        return 70
    return 0


sys.exit(main())
