"""The Solana CLI's keypair files. No message quotes one, or what might be a key in place of one."""

from __future__ import annotations

import json
import os
import re
from pathlib import Path

from solders.keypair import Keypair
from solders.pubkey import Pubkey

from .endpoint import cli_settings
from .errors import UsageError

_MOST_BYTES = 4096


def default_keypair_path() -> str:
    return cli_settings().get("keypair_path") or str(Path.home() / ".config/solana/id.json")


def read_keypair(path: str) -> Keypair:
    if re.match(r"(usb|prompt|stdin):", path):
        raise UsageError("hardware wallets and seed phrases cannot sign", "give a keypair file")
    try:
        with open(os.path.expanduser(path), "rb") as file:
            text = file.read(_MOST_BYTES)
    except OSError as error:
        if _might_be_secret(path):
            raise UsageError(
                "a keypair's file was expected, but this looks like the secret key itself",
                "put it in a file, and clear it from your shell's history",
            ) from None
        raise UsageError(
            f"cannot read the keypair {path}: {error.strerror}",
            "give a keypair's file with --keypair; docs/solana-deploying.md shows how to make one",
        ) from None
    keypair = _parse(text)
    if keypair is None:
        raise UsageError(
            f"{path} is not a keypair",
            "it must be a JSON list of 64 bytes: the secret key, then its public key",
        )
    return keypair


def read_key_or_address(text: str) -> Keypair | Pubkey:
    """A file comes first, if one has that name."""
    if not os.path.exists(text):
        try:
            return Pubkey.from_string(text)
        except ValueError:
            pass
    return read_keypair(text)


def address_of(key: Keypair | Pubkey) -> Pubkey:
    return key.pubkey() if isinstance(key, Keypair) else key


def _parse(text: bytes) -> Keypair | None:
    """Gives no reason, since the parsers' exceptions hold the text."""
    try:
        numbers = json.loads(text)
        if not isinstance(numbers, list) or len(numbers) != Keypair.LENGTH:
            return None
        keypair = Keypair.from_seed(bytes(numbers[:32]))
        return keypair if bytes(keypair) == bytes(numbers) else None
    except (ValueError, TypeError, RecursionError):
        return None


def _might_be_secret(text: str) -> bool:
    """A list of bytes, a long run of base58, base64 or hex digits, or a seed phrase."""
    shapes = (r"(\d+\s*,\s*){8}", r"^\W*[A-Za-z0-9]{64,}\W*$", r"^[\w+/]{86}==$", r"([a-z]+ ){11}")
    return any(re.search(shape, text) for shape in shapes)
