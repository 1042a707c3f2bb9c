"""JSON-RPC over HTTP, with patience. A request may arrive twice, so each must be safe to repeat."""

from __future__ import annotations

import base64
import http.client
import json
import socket
import ssl
import time
from typing import Any
from urllib.parse import unquote, urlsplit

from .endpoint import Endpoint
from .errors import MachineError

_TIMEOUT_SECONDS = 20
# How long to keep asking a node that is busy, and one that breaks the connection.
_BUSY_SECONDS = 120
_BROKEN_SECONDS = 10
_LONGEST_PAUSE = 10
_BUSY_STATUSES = (429, 502, 503, 504)
# Rate limits, a node that is catching up, and one that has not reached minContextSlot.
_BUSY_CODES = (429, -32429, -32005, -32016)


class RpcError(MachineError):
    """The node understood the request, and refused it."""

    def __init__(self, message: str, code: object) -> None:
        super().__init__(message)
        self.code = code


class _BusyError(Exception):
    def __init__(self, reason: str, seconds: float = 0) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Connection:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        parts = urlsplit(endpoint.url)
        secure = parts.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        self._http = kind(endpoint.host, parts.port or kind.default_port, timeout=_TIMEOUT_SECONDS)
        self._path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._headers = {"Content-Type": "application/json", "User-Agent": "hardtack"}
        if parts.username:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        self._has_answered = False

    def call(self, method: str, *parameters: Any, busy_seconds: float = _BUSY_SECONDS) -> Any:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters})
        started = time.monotonic()
        broken_since = None
        pause = 0.005 if self._endpoint.is_local else 0.25
        while True:
            try:
                return self._attempt(method, body.encode())
            except _BusyError as busy:
                broken_since = None
                pause = max(pause, busy.seconds)
                if time.monotonic() + pause - started > busy_seconds:
                    raise MachineError(
                        f"{self._endpoint} keeps refusing {method}: {busy}",
                        "try again later, or through another node",
                    ) from None
            except (OSError, http.client.HTTPException) as error:
                broken_since = broken_since or time.monotonic()
                if self._is_hopeless(error) or time.monotonic() - broken_since > _BROKEN_SECONDS:
                    raise self._down(error) from None
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def close(self) -> None:
        self._http.close()

    def _attempt(self, method: str, body: bytes) -> Any:
        try:
            self._http.request("POST", self._path, body, self._headers)
            response = self._http.getresponse()
            text = response.read()
        except BaseException:  # Ctrl-C too: what is left of this reply must not pass for the next.
            self._http.close()
            raise
        self._has_answered = True
        status = f"HTTP status {response.status}"
        if response.status in _BUSY_STATUSES:
            asked = response.getheader("Retry-After", "")
            raise _BusyError(status, int(asked) if asked.isdecimal() else 0)
        try:
            reply = json.loads(text)
            if "result" in reply:
                return reply["result"]
            code, message = reply["error"]["code"], reply["error"]["message"]
        except (ValueError, TypeError, KeyError):
            raise MachineError(
                f"{self._endpoint} does not answer {method} as a Solana node would ({status})",
                "check the URL, and the token in it if your provider needs one",
            ) from None
        if code in _BUSY_CODES:
            raise _BusyError(message)
        raise RpcError(f"{self._endpoint} refuses {method}: {message}", code)

    def _is_hopeless(self, error: Exception) -> bool:
        absent = (ConnectionRefusedError, socket.gaierror, ssl.SSLError)
        return not self._has_answered and isinstance(error, absent)

    def _down(self, error: Exception) -> MachineError:
        reason = getattr(error, "strerror", None) or str(error) or type(error).__name__
        if self._has_answered:
            return MachineError(f"{self._endpoint} has stopped answering: {reason}")
        local_hint = "`hardtack localnet` starts a cluster on this machine"
        hint = local_hint if self._endpoint.is_local else "check the URL and the network"
        return MachineError(f"cannot reach {self._endpoint}: {reason}", hint)
