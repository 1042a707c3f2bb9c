"""From a destination such as solana://devnet to a node's URL, and the Solana CLI's settings."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from .errors import UsageError

MAINNET_GENESIS_HASH = "5eykt4UsFv8P8NJdTREpY1vzqKqZKvdpKuc147dw2N9d"

_SCHEME = "solana://"
_MAINNET_URL = "https://api.mainnet-beta.solana.com"
_NAMED = {
    "localhost": "http://localhost:8899",
    "localnet": "http://localhost:8899",
    "devnet": "https://api.devnet.solana.com",
    "testnet": "https://api.testnet.solana.com",
    "mainnet": _MAINNET_URL,
    "mainnet-beta": _MAINNET_URL,
}
_FORMS = (
    "write solana://devnet, testnet, mainnet or localhost, solana://HOST[:PORT], "
    "or solana://https://HOST/PATH"
)


@dataclass(frozen=True)
class Endpoint:
    url: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_local(self) -> bool:
        address = _ip_address(self.host)
        return address.is_loopback if address else self.host == "localhost"

    def is_mainnet(self, genesis_hash: str) -> bool:
        return genesis_hash == MAINNET_GENESIS_HASH or self.host == Endpoint(_MAINNET_URL).host

    def __str__(self) -> str:
        """Without the path, query and password, where providers put their customers' tokens."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def find_endpoint(destination: str) -> Endpoint:
    """Contacts nothing."""
    place = destination.removeprefix(_SCHEME) or cli_settings().get("json_rpc_url", "")
    if not place:
        raise UsageError(
            f"{_SCHEME} stands for the Solana CLI's cluster, but {cli_settings_path()} names none",
            _FORMS,
        )
    place = _NAMED.get(place.rstrip("/").lower(), place)
    has_scheme = re.match(r"[A-Za-z][\w+.-]*://", place)
    try:
        parts = urlsplit(place if has_scheme else f"//{place}")
        host, port = parts.hostname or "", parts.port
        host.encode("idna")
    except ValueError:
        host = ""
    if not host or parts.scheme not in ("", "http", "https") or re.search("[^!-~]", place):
        raise UsageError("the destination is neither a cluster's name nor an HTTP URL", _FORMS)
    if has_scheme:
        return Endpoint(place)
    if not re.search("[.:]", parts.netloc) and host != "localhost":
        raise UsageError(f'there is no cluster named "{host}"', _FORMS)
    # A validator itself has no TLS. A provider's gateway has a name, and the usual port.
    is_validator = port != 443 and (port or host == "localhost" or _ip_address(host))
    return Endpoint(f"{'http' if is_validator else 'https'}://{place}")


def cli_settings_path() -> Path:
    return Path.home() / ".config/solana/cli/config.yml"


def cli_settings() -> dict[str, str]:
    """The file's top-level scalars. The Solana CLI writes each on one line."""
    path = cli_settings_path()
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    lines = re.findall(r"^(\w+):[ \t]+(\S.*?)[ \t\r]*$", text, re.MULTILINE)
    return {name: _yaml_scalar(value) for name, value in lines}


def _yaml_scalar(text: str) -> str:
    if single := re.match(r"'((?:[^']|'')*)'", text):
        return single[1].replace("''", "'")
    if double := re.match(r'"((?:[^"\\]|\\.)*)"', text):
        return re.sub(r"\\(.)", r"\1", double[1])
    return re.sub(r"(^|\s+)#.*", "", text)


def _ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
