"""NAME.idl.json, and the instructions and accounts that it describes."""

from __future__ import annotations

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from solders.instruction import AccountMeta, Instruction
from solders.pubkey import Pubkey

from .errors import UsageError, printable, quoted

FORMAT = 1
SUFFIX = ".idl.json"

_SIZES = {"u8": 1, "u32": 4, "u64": 8, "pubkey": 32}
_BUILD_AGAIN = "build the model again with `-t solana`"


@dataclass(frozen=True)
class Tensor:
    """An input or an output, at its place among the others."""

    name: str
    element_type: int
    shape: tuple[int, ...]
    offset: int


@dataclass(frozen=True)
class WeightsPart:
    file: str
    bytes: int
    digest: str


@dataclass(frozen=True)
class PlannedTransaction:
    instructions: list[str]
    bytes_written: int
    compute_units: int


class Idl:
    """Of a model in a built folder. `path` is that folder or the file itself."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        self.path = _file_in(path, name) if path.is_dir() else path
        try:
            self._read(json.loads(_contents(self.path)))
        except UsageError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError):
            raise UsageError(f"{printable(str(self.path))} is damaged", _BUILD_AGAIN) from None

    def _read(self, idl: dict[str, Any]) -> None:
        more = idl["hardtack"]
        if more["format"] != FORMAT:
            raise UsageError(f"{printable(str(self.path))} is in another format", _BUILD_AGAIN)
        self.name: str = idl["metadata"]["name"]
        self.build = int(more["build"])
        self.inputs, self.inputs_bytes = _read_area(more["inputs"])
        self.outputs, self.outputs_bytes = _read_area(more["outputs"])
        self.weights = [WeightsPart(**part) for part in more["weights"]["parts"]]
        self.piece_bytes: int = more["weights"]["piece_bytes"]
        self.heap_bytes: int = more.get("heap_bytes", 0)
        self.run_bytes: int = more.get("run_bytes", 0)
        self.step_budget: int = more.get("step_budget", 0)
        self.transactions = [PlannedTransaction(**each) for each in more["transactions"]]
        self.errors: dict[int, dict[str, Any]] = {each["code"]: each for each in idl["errors"]}
        self.kinds = {each["name"]: bytes(each["discriminator"]) for each in idl["accounts"]}
        self._program_file: str = more["program"]
        self._instructions = {each["name"]: each for each in idl["instructions"]}
        self._fields = {each["name"]: each["type"]["fields"] for each in idl["types"]}

    def code(self) -> bytes:
        return self._beside(self._program_file)

    def weights_data(self, part: WeightsPart) -> bytes:
        return self._beside(part.file)

    def instruction(
        self, program: Pubkey, name: str, accounts: Sequence[Pubkey], **arguments: int | bytes
    ) -> Instruction:
        form = self._instructions[name]
        metas = [
            AccountMeta(address, is_signer=role["signer"], is_writable=role["writable"])
            for address, role in zip(accounts, form["accounts"])
        ]
        data = [_encoded(arguments[each["name"]], each["type"]) for each in form["args"]]
        return Instruction(program, bytes(form["discriminator"]) + b"".join(data), metas)

    def field(self, kind: str, name: str) -> range:
        """Where it lies in an account of that kind."""
        start = len(self.kinds[kind])
        for field in self._fields[kind]:
            end = start + _size_of(field["type"])
            if field["name"] == name:
                return range(start, end)
            start = end
        raise KeyError(name)

    def _beside(self, file: str) -> bytes:
        return _contents(self.path.parent / Path(file).name)


def _file_in(folder: Path, name: str | None) -> Path:
    files = {path.name.removesuffix(SUFFIX): path for path in sorted(folder.glob(f"*{SUFFIX}"))}
    where = printable(str(folder))
    if not files:
        raise UsageError(f"{where} holds no Solana program", "give a folder such as dist/solana")
    if name is None and len(files) > 1:
        raise UsageError(f"{where} holds several models", f"name one of {quoted(files)}")
    if name is not None and name not in files:
        raise UsageError(f"{where} holds no model {quoted([name])}", f"it has {quoted(files)}")
    return files[name or next(iter(files))]


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        message = f"cannot read {printable(str(path))}: {error.strerror}"
        raise UsageError(message, _BUILD_AGAIN) from None


def _read_area(area: dict[str, Any]) -> tuple[list[Tensor], int]:
    tensors = [
        Tensor(port["name"], port["element_type"], tuple(port["shape"]), port["offset"])
        for port in area["ports"]
    ]
    return tensors, area["bytes"]


def _size_of(kind: Any) -> int:
    element, count = kind["array"] if isinstance(kind, dict) else (kind, 1)
    return int(_SIZES[element] * count)


def _encoded(value: int | bytes, kind: Any) -> bytes:
    """As Borsh has it."""
    if isinstance(value, int):
        return value.to_bytes(_size_of(kind), "little")
    return struct.pack("<I", len(value)) + value if kind == "bytes" else value
