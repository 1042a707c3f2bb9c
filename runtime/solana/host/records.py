"""A note of each model's last deployment on each cluster, so that `run` needs no options.

It holds the path of the keypair's file, never the key. A deployment never depends on it.
"""

from __future__ import annotations

import contextlib
import json
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from solders.pubkey import Pubkey

FORMAT = 1


@dataclass(frozen=True)
class Record:
    program: Pubkey
    keypair_path: str


def read_record(genesis_hash: str, name: str) -> Record | None:
    """One that is damaged, or of another format, counts as none."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError):
        fields = json.loads(_path(genesis_hash, name).read_text())
        if fields["format"] == FORMAT:
            return Record(Pubkey.from_string(fields["program_id"]), str(fields["keypair_path"]))
    return None


def write_record(genesis_hash: str, name: str, record: Record) -> None:
    path = _path(genesis_hash, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    fields = {
        "format": FORMAT,
        "program_id": str(record.program),
        "keypair_path": record.keypair_path,
    }
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps(fields, indent=2) + "\n")
    draft.replace(path)


def _path(genesis_hash: str, name: str) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    return state / "hardtack/solana" / genesis_hash / f"{quote(name, safe='')}.json"
