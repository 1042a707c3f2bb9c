"""hardtack's builds. They are made before any timing, and stay in build/benchmark."""

import hashlib
import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.case import Case
from zoo.command import HARDTACK, Failure, run

FOLDER = Path(__file__).parent.parent / "build" / "benchmark"


@dataclass(frozen=True)
class Build:
    file: Path
    options: tuple[str, ...] = ()
    emit: str = "shared"
    command: str | Path = HARDTACK

    @classmethod
    def of(cls, case: Case, *options: str, emit: str = "shared") -> "Build":
        dims = (f"--dim={name}={size}" for name, size in sorted(case.dims.items()))
        return cls(case.file, (*dims, *options), emit)

    @property
    def _root(self) -> Path:
        key = hashlib.sha256(repr(self).encode()).hexdigest()[:12]
        return FOLDER / "builds" / f"{self.file.stem}.{key}"

    def make(self) -> None:
        """A failure is kept for the row that needs this build."""
        print(f"Building {self.file.stem} {' '.join(self.options)}", file=sys.stderr)
        self._root.mkdir(parents=True, exist_ok=True)
        words: list[str | Path] = ["--name", "model", "--emit", self.emit, "-o", self._root]
        try:
            report = run(self.command, "build", self.file, "--json", *words, *self.options)
        except Failure as failure:
            report = json.dumps({"failure": str(failure)})
        (self._root / "report.json").write_text(report)

    def report(self) -> dict[str, Any]:
        """What `hardtack build --json` said of the model."""
        if not (self._root / "report.json").exists():
            raise Failure(f"{self.file.name} has not been built")
        report = json.loads((self._root / "report.json").read_text())
        if "failure" in report:
            raise Failure(report["failure"])
        return dict(report["models"][0])

    def folder(self) -> Path:
        return Path(self.report()["folder"])

    def manifest(self) -> dict[str, Any]:
        """The model's entry, with its sizes and its steps."""
        return dict(json.loads((self.folder() / "manifest.json").read_text())["models"][0])
