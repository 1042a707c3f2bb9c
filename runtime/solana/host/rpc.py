"""A cluster behind JSON-RPC.

A transaction is sent again and again, as the same bytes, which a cluster takes only once. It is
signed anew only when the chain has passed the last block that could hold it, and a node that has
seen that block does not know it. So whatever is lost or late, nothing happens twice.
"""

from __future__ import annotations

import base64
import json
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from solders.account import Account
from solders.hash import Hash
from solders.pubkey import Pubkey
from solders.transaction import Transaction

from .cluster import Receipt, Request, TransactionError
from .connection import Connection, RpcError
from .endpoint import Endpoint
from .errors import MachineError
from .fees import with_price

_MOST_IN_FLIGHT = 256  # One request gives this many statuses.
_SENT_AT_ONCE = 32  # Few enough that a blockhash outlives them under a rate limit.
_BLOCKS_BEFORE_RESENDING = 6
_MOST_SIGNINGS = 10
# Some time after its blockhash expires, a node knows a transaction only from its archive.
_BLOCKS_REMEMBERED = 100
_NO_ARCHIVE = -32011
_PATIENCE_SECONDS = 120
_FAUCET_SECONDS = 15
# Recent fees can be bid up by anyone, so `auto` has a ceiling: 0.0014 SOL for a full transaction.
_HIGHEST_AUTOMATIC_PRICE = 1_000_000


@dataclass
class _Flight:
    """A request, and its latest signing."""

    request: Request
    signings: int = 0
    signature: str = ""
    wire: str = ""
    last_valid_height: int = 0
    resend_height: int | None = None


class RpcCluster:
    """Everything is read, and waited for, at the commitment `confirmed`."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self.price = 0
        """The priority fee of what is sent, in micro-lamports for a compute unit."""
        self._connection = Connection(endpoint)
        self._call = self._connection.call
        self._pause = 0.02 if endpoint.is_local else 0.4
        # One URL may stand for many nodes. None may answer from before what we have seen.
        self._seen_slot = 0
        self._rents: dict[int, int] = {}
        try:
            self.genesis_hash = str(Hash.from_string(self._call("getGenesisHash")))
        except MachineError:
            raise
        except Exception:  # solders does not export the class.
            raise MachineError(f"{endpoint} is not a Solana node", "check the URL") from None
        self.is_mainnet = endpoint.is_mainnet(self.genesis_hash)

    def close(self) -> None:
        self._connection.close()

    def execute(self, request: Request) -> Receipt:
        simulation = self._simulate(request)
        (signature,) = self._land([request])
        meta = self._meta_of(signature) or simulation
        returned = meta.get("returnData")
        return Receipt(
            signature,
            meta.get("computeUnitsConsumed", simulation["unitsConsumed"]),
            base64.b64decode(returned["data"][0]) if returned else b"",
        )

    def execute_all(self, requests: Sequence[Request], on_each: Callable[[], None]) -> None:
        if requests:
            self._simulate(requests[0])
        for _ in self._land(requests):
            on_each()

    def account(self, address: Pubkey, span: range | None = None) -> Account | None:
        return _account_from(self._read("getAccountInfo", str(address), **_data_options(span)))

    def accounts(
        self, addresses: Sequence[Pubkey], span: range | None = None
    ) -> list[Account | None]:
        """At most 100."""
        found = self._read("getMultipleAccounts", list(map(str, addresses)), **_data_options(span))
        return [_account_from(each) for each in found]

    def find_accounts(self, owner: Pubkey, holding: Mapping[int, bytes]) -> list[Pubkey]:
        filters = [
            {"memcmp": {"offset": offset, "bytes": _base64(data), "encoding": "base64"}}
            for offset, data in holding.items()
        ]
        options = _data_options(range(0)) | {"filters": filters, "withContext": True}
        found = self._read("getProgramAccounts", str(owner), **options)
        return [Pubkey.from_string(each["pubkey"]) for each in found]

    def rent(self, size: int) -> int:
        if size not in self._rents:
            self._rents[size] = self._call("getMinimumBalanceForRentExemption", size)
        return self._rents[size]

    def balance(self, address: Pubkey) -> int:
        return int(self._read("getBalance", str(address)))

    def going_price(self, written: Sequence[Pubkey]) -> int:
        """The median, over the recent blocks that had one, of the least price that got in."""
        recent = self._call("getRecentPrioritizationFees", list(map(str, written)))
        prices = [each["prioritizationFee"] for each in recent if each["prioritizationFee"]]
        return min(int(statistics.median_low(prices or [0])), _HIGHEST_AUTOMATIC_PRICE)

    def airdrop(self, address: Pubkey, lamports: int) -> None:
        wanted = self.balance(address) + lamports
        self._call("requestAirdrop", str(address), lamports, busy_seconds=_FAUCET_SECONDS)
        self._wait("the airdrop", lambda: self.balance(address) >= wanted)

    def wait_until_after(self, slot: int | None = None) -> None:
        """By default, after the slots of all that has been sent."""
        passed = self._seen_slot if slot is None else slot
        self._wait("the next slot", lambda: self._tip()[0] > passed)

    def _land(self, requests: Sequence[Request]) -> Iterator[str]:
        """Gives the signature of each as it is confirmed."""
        waiting = deque(_Flight(with_price(request, self.price)) for request in requests)
        flying: list[_Flight] = []
        signatures: set[str] = set()
        highest, grew_at = 0, time.monotonic()
        while waiting or flying:
            room = min(_SENT_AT_ONCE, _MOST_IN_FLIGHT - len(flying))
            flying += self._launch(waiting, room, signatures)
            time.sleep(self._pause)
            slot, height = self._tip()
            if height > highest:
                highest, grew_at = height, time.monotonic()
            elif time.monotonic() - grew_at > _PATIENCE_SECONDS:
                raise MachineError(f"{self.endpoint} has stopped making blocks")
            answered_at, statuses = self._statuses(flying, height)
            polled, flying = flying, []
            for flight, status in zip(polled, statuses):
                if status and status["confirmationStatus"] in ("confirmed", "finalized"):
                    self._confirm(flight, status)
                    yield flight.signature
                elif not status and height > flight.last_valid_height and answered_at >= slot:
                    waiting.appendleft(flight)
                else:
                    flying.append(flight)
                    if not status:
                        self._resend_if_due(flight, height)

    def _launch(self, waiting: deque[_Flight], room: int, signatures: set[str]) -> list[_Flight]:
        if not waiting or not room:
            return []
        latest = self._read("getLatestBlockhash")
        launched = []
        for _ in range(min(room, len(waiting))):
            flight = waiting.popleft()
            if flight.signings == _MOST_SIGNINGS:
                raise MachineError(
                    f"{self.endpoint} let a transaction expire {_MOST_SIGNINGS} times",
                    "the cluster may be congested: try again later, or with a --priority-fee",
                )
            transaction = flight.request.signed(Hash.from_string(latest["blockhash"]))
            signature = str(transaction.signatures[0])
            if signature in signatures:  # Its twin has this blockhash, and they would be one.
                waiting.append(flight)
                continue
            signatures.add(signature)
            wire, last_valid = _wire(transaction), latest["lastValidBlockHeight"]
            launched.append(
                _Flight(flight.request, flight.signings + 1, signature, wire, last_valid)
            )
            self._send(wire)
        return launched

    def _resend_if_due(self, flight: _Flight, height: int) -> None:
        if flight.resend_height is not None:
            if height < flight.resend_height:
                return
            self._send(flight.wire)
        flight.resend_height = height + _BLOCKS_BEFORE_RESENDING

    def _send(self, wire: str) -> None:
        # With a preflight, a second sending of what has landed would look like a failure.
        options = {"encoding": "base64", "skipPreflight": True, "preflightCommitment": "confirmed"}
        self._call("sendTransaction", wire, options)

    def _statuses(self, flights: list[_Flight], height: int) -> tuple[int, list[Any]]:
        is_old = any(height > flight.last_valid_height + _BLOCKS_REMEMBERED for flight in flights)
        signatures = [flight.signature for flight in flights]
        reply = self._call("getSignatureStatuses", signatures, {"searchTransactionHistory": is_old})
        return reply["context"]["slot"], reply["value"]

    def _confirm(self, flight: _Flight, status: dict[str, Any]) -> None:
        self._seen_slot = max(self._seen_slot, status["slot"])
        if status["err"] is not None:
            meta = self._meta_of(flight.signature) or {}
            raise _failure(
                f"transaction {flight.signature}", status["err"], meta.get("logMessages")
            )

    def _simulate(self, request: Request) -> dict[str, Any]:
        """A failure that is found here costs no fee."""
        transaction = with_price(request, self.price).signed(Hash.default())
        options = {"encoding": "base64", "replaceRecentBlockhash": True}
        result: dict[str, Any] = self._read("simulateTransaction", _wire(transaction), **options)
        if result["err"] is not None:
            raise _failure("a transaction", result["err"], result["logs"])
        return result

    def _meta_of(self, signature: str) -> dict[str, Any] | None:
        """None from a node that keeps no transactions."""
        options = {"encoding": "base64", "commitment": "confirmed"}
        try:
            found = self._wait(
                f"transaction {signature}", lambda: self._call("getTransaction", signature, options)
            )
        except RpcError as error:
            if error.code == _NO_ARCHIVE:
                return None
            raise
        return dict(found["meta"])

    def _tip(self) -> tuple[int, int]:
        """The newest confirmed block's slot and height."""
        tip = self._call("getEpochInfo", self._freshness())
        self._seen_slot = max(self._seen_slot, tip["absoluteSlot"])
        return tip["absoluteSlot"], tip["blockHeight"]

    def _read(self, method: str, *parameters: Any, **options: Any) -> Any:
        reply = self._call(method, *parameters, self._freshness() | options)
        self._seen_slot = max(self._seen_slot, reply["context"]["slot"])
        return reply["value"]

    def _freshness(self) -> dict[str, Any]:
        return {"commitment": "confirmed", "minContextSlot": self._seen_slot}

    def _wait(self, what: str, look: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (found := look()):
            if time.monotonic() > deadline:
                raise MachineError(f"{self.endpoint} shows no sign of {what}")
            time.sleep(self._pause)
        return found


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _wire(transaction: Transaction) -> str:
    return _base64(bytes(transaction))


def _data_options(span: range | None) -> dict[str, Any]:
    part = {} if span is None else {"dataSlice": {"offset": span.start, "length": len(span)}}
    return {"encoding": "base64", **part}


def _account_from(spelt: dict[str, Any] | None) -> Account | None:
    if spelt is None:
        return None
    data = base64.b64decode(spelt["data"][0])
    return Account(spelt["lamports"], data, Pubkey.from_string(spelt["owner"]), spelt["executable"])


def _failure(subject: str, error: Any, logs: list[str] | None) -> TransactionError:
    is_of_instruction = isinstance(error, dict) and "InstructionError" in error
    cause = error["InstructionError"][1] if is_of_instruction else error
    code = cause.get("Custom") if isinstance(cause, dict) else None
    words = cause if isinstance(cause, str) else json.dumps(cause)
    return TransactionError(
        "\n".join([f"{subject} failed: {words}", *(logs or [])[-3:]]), code, logs or []
    )
