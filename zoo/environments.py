"""Python environments of their own, for packages that would disturb the pinned ones."""

import sys
from pathlib import Path

from zoo.command import run
from zoo.models import CACHE

REQUIREMENTS = Path(__file__).parent.parent / "requirements"


def pinned(file: Path) -> list[str]:
    """The requirements in a file and in those that it includes."""
    lines = [line for line in file.read_text().splitlines() if line and not line.startswith("#")]
    return [
        requirement
        for line in lines
        for requirement in (pinned(file.with_name(line[3:])) if line.startswith("-r ") else [line])
    ]


def python_with(name: str) -> Path:
    """The Python of an environment that has just what requirements/NAME.txt lists."""
    folder, wanted = CACHE / f"{name}-env", pinned(REQUIREMENTS / f"{name}.txt")
    python, stamp = folder / "bin" / "python", folder / "installed"
    if not stamp.exists() or stamp.read_text().split() != wanted:
        run(sys.executable, "-m", "venv", "--clear", folder)
        run(python, "-m", "pip", "install", "--no-deps", "--no-compile", *wanted)
        stamp.write_text("\n".join(wanted))
    return python
