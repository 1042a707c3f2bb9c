"""The JSON-RPC methods of the local cluster. A ValueError means bad parameters."""

from __future__ import annotations

import json
import re
import threading
from collections.abc import Sequence
from typing import Any

from solders.account import Account
from solders.message import from_bytes_versioned
from solders.pubkey import Pubkey
from solders.signature import Signature
from solders.transaction import VersionedTransaction

from ..loader import MAX_ACCOUNT_BYTES
from . import encoding
from .chain import BLOCKHASH_LIFE, SLOTS_BEHIND, Block, Chain, Execution
from .encoding import Json
from .faults import Faults

_LAMPORTS_PER_SIGNATURE = 5000
_SLOTS_IN_EPOCH = 432_000


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.json = {"code": code, "message": message} | ({} if data is None else {"data": data})


class Node:
    """Each method `rpc_get_slot` answers to the name `getSlot`."""

    def __init__(self, chain: Chain, faults: Faults) -> None:
        self._chain = chain
        self._faults = faults
        self._turn = threading.Condition()

    def tick(self) -> None:
        with self._turn:
            self._chain.advance()
            self._turn.notify_all()

    def halt(self) -> None:
        """For good, so that no thread is inside LiteSVM while Python exits."""
        self._turn.acquire()

    def call(self, method: str, parameters: list[Any]) -> Any:
        name = "rpc_" + re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), method)
        if "_" in method or not hasattr(self, name):
            raise RpcError(-32601, "Method not found")
        try:
            with self._turn:
                return getattr(self, name)(*parameters)
        except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
            raise RpcError(-32602, f"Invalid params: {error}") from None

    def rpc_get_health(self) -> str:
        return "ok"

    def rpc_get_version(self) -> Json:
        return {"solana-core": "4.1.0", "feature-set": 0}

    def rpc_get_genesis_hash(self) -> str:
        return str(self._chain.genesis_hash)

    def rpc_get_slot(self, config: Json | None = None) -> int:
        return self._block(config).slot

    def rpc_get_block_height(self, config: Json | None = None) -> int:
        return self._block(config).height

    def rpc_get_transaction_count(self, config: Json | None = None) -> int:
        at = self._block(config)
        newer = sum(len(block.prices) for block in self._chain.blocks if block.slot > at.slot)
        return self._chain.transaction_count - newer

    def rpc_get_epoch_info(self, config: Json | None = None) -> Json:
        block = self._block(config)
        return {
            "absoluteSlot": block.slot,
            "blockHeight": block.height,
            "epoch": block.slot // _SLOTS_IN_EPOCH,
            "slotIndex": block.slot % _SLOTS_IN_EPOCH,
            "slotsInEpoch": _SLOTS_IN_EPOCH,
            "transactionCount": self.rpc_get_transaction_count(config),
        }

    def rpc_get_latest_blockhash(self, config: Json | None = None) -> Json:
        block = self._block(config)
        if self._faults.strikes("expire"):
            self._chain.advance(BLOCKHASH_LIFE + 1)
        last_valid = block.height + BLOCKHASH_LIFE
        return _at(block, {"blockhash": str(block.hash), "lastValidBlockHeight": last_valid})

    def rpc_is_blockhash_valid(self, blockhash: str, config: Json | None = None) -> Json:
        block = self._block(config)
        known = [each.hash for each in self._chain.blocks if str(each.hash) == blockhash]
        return _at(block, any(self._chain.is_recent(each, block) for each in known))

    def rpc_get_minimum_balance_for_rent_exemption(self, size: int, _: Json | None = None) -> int:
        if size > MAX_ACCOUNT_BYTES:
            raise RpcError(-32600, "Invalid request")
        return self._chain.rent(size)

    def rpc_get_fee_for_message(self, text: str, config: Json | None = None) -> Json:
        block = self._block(config)
        message = from_bytes_versioned(encoding.decode_bytes(text, "base64"))
        if not self._chain.is_recent(message.recent_blockhash, block):
            return _at(block, None)
        blanks = [Signature.default()] * message.header.num_required_signatures
        fee = self._chain.simulate(VersionedTransaction.populate(message, blanks)).fee
        return _at(block, max(fee, _LAMPORTS_PER_SIGNATURE * len(blanks)))

    def rpc_get_recent_prioritization_fees(self, addresses: list[str] | None = None) -> list[Json]:
        _check_count(addresses or [], 128)
        blocks = list(self._chain.blocks)[-BLOCKHASH_LIFE:]
        return [
            {"slot": block.slot, "prioritizationFee": min(block.prices, default=0)}
            for block in blocks
        ]

    def rpc_get_balance(self, address: str, config: Json | None = None) -> Json:
        block = self._block(config)
        account = self._chain.account(Pubkey.from_string(address), block)
        return _at(block, account.lamports if account else 0)

    def rpc_get_account_info(self, address: str, config: Json | None = None) -> Json:
        block = self._block(config)
        account = self._chain.account(Pubkey.from_string(address), block)
        return _at(block, encoding.account_json(account, _given(config)))

    def rpc_get_multiple_accounts(self, addresses: list[str], config: Json | None = None) -> Json:
        _check_count(addresses, 100)
        block, config = self._block(config), {"encoding": "base64"} | _given(config)
        accounts = (self._chain.account(Pubkey.from_string(each), block) for each in addresses)
        return _at(block, [encoding.account_json(account, config) for account in accounts])

    def rpc_get_program_accounts(self, owner: str, config: Json | None = None) -> Any:
        block, config = self._block(config), _given(config)
        filters = config.get("filters", [])
        _check_count(filters, 4)
        found = [
            {"pubkey": str(address), "account": encoding.account_json(account, config)}
            for address, account in self._chain.accounts_of(Pubkey.from_string(owner), block)
            if all(_passes(account, each) for each in filters)
        ]
        return _at(block, found) if config.get("withContext") else found

    def rpc_get_signature_statuses(self, signatures: list[str], _: Json | None = None) -> Json:
        _check_count(signatures, 256)
        statuses: list[Json | None] = []
        for signature in signatures:
            entry = self._chain.entries.get(Signature.from_string(signature))
            if entry is None:
                statuses.append(None)
                continue
            level = self._commitment_of(entry.slot)
            progress = {
                "slot": entry.slot,
                "confirmations": None if level == "finalized" else SLOTS_BEHIND[level],
                "confirmationStatus": level,
            }
            statuses.append(progress | encoding.status_json(entry.execution))
        return _at(self._chain.block(), statuses)

    def rpc_get_signatures_for_address(self, text: str, config: Json | None = None) -> list[Json]:
        block, config = self._settled_block(config), _given(config)
        address, limit = Pubkey.from_string(text), config.get("limit", 1000)
        if not 1 <= limit <= 1000:
            raise ValueError("Invalid limit; max 1000")
        found: list[Json] = []
        started = "before" not in config
        for signature, entry in reversed(self._chain.entries.items()):
            if str(signature) == config.get("until") or len(found) == limit:
                break
            if started and entry.slot <= block.slot and address in entry.addresses:
                found.append(
                    {
                        "signature": str(signature),
                        "slot": entry.slot,
                        "err": entry.execution.error,
                        "memo": None,
                        "blockTime": entry.time,
                        "confirmationStatus": self._commitment_of(entry.slot),
                    }
                )
            started = started or str(signature) == config["before"]
        return found

    def rpc_get_transaction(self, signature: str, config: Json | str | None = None) -> Json | None:
        options = {"encoding": config} if isinstance(config, str) else _given(config)
        block = self._settled_block(options)
        entry = self._chain.entries.get(Signature.from_string(signature))
        if entry is None or entry.slot > block.slot:
            return None
        spelt = encoding.entry_json(entry, options.get("encoding", "json"))
        version = spelt["version"]
        if version != "legacy" and version > options.get("maxSupportedTransactionVersion", -1):
            raise RpcError(
                -32015,
                f"Transaction version ({version}) is not supported by the requesting client. "
                "Please try the request again with the following configuration parameter: "
                f'"maxSupportedTransactionVersion": {version}',
            )
        return spelt

    def rpc_request_airdrop(self, address: str, lamports: int, _: Json | None = None) -> str:
        transaction = self._chain.airdrop(Pubkey.from_string(address), lamports)
        if error := self._chain.simulate(transaction).error:
            raise RpcError(-32603, f"airdrop request failed: {json.dumps(error)}")
        self._chain.process(transaction)
        # So that a script may spend the money at once, at any commitment.
        slot = self._chain.block().slot
        self._turn.wait_for(lambda: self._chain.block("finalized").slot >= slot)
        return str(transaction.signatures[0])

    def rpc_simulate_transaction(self, text: str, config: Json | None = None) -> Json:
        block, config = self._block(config), _given(config)
        transaction = encoding.decode_transaction(text, config)
        replace = config.get("replaceRecentBlockhash")
        if config.get("sigVerify"):
            if replace:
                raise ValueError("sigVerify may not be used with replaceRecentBlockhash")
            _check_signatures(transaction)
        execution = self._chain.simulate(transaction) if replace else self._try(transaction, block)
        result = encoding.simulation_json(execution)
        if replace:
            result["replacementBlockhash"] = {
                "blockhash": str(block.hash),
                "lastValidBlockHeight": block.height + BLOCKHASH_LIFE,
            }
        if wanted := _given(config.get("accounts")):
            result["accounts"] = [
                encoding.account_json(self._after(execution, each), {"encoding": "base64"} | wanted)
                for each in map(Pubkey.from_string, wanted["addresses"])
            ]
        return _at(block, result)

    def rpc_send_transaction(self, text: str, config: Json | None = None) -> str:
        config = _given(config)
        transaction = encoding.decode_transaction(text, config)
        block = self._block(config | {"commitment": config.get("preflightCommitment")})
        if not config.get("skipPreflight"):
            _check_signatures(transaction)
            execution = self._try(transaction, block)
            if execution.error is not None:
                message = f"Transaction simulation failed: {_in_words(execution.error)}"
                raise RpcError(-32002, message, encoding.simulation_json(execution))
        if not self._faults.strikes("drop"):
            if slots := self._faults.slots_of_delay():
                self._chain.delay(transaction, slots)
            else:
                self._chain.process(transaction)
        return str(transaction.signatures[0])

    def _try(self, transaction: VersionedTransaction, block: Block) -> Execution:
        refusal = self._chain.refusal(transaction, block)
        return Execution(refusal) if refusal else self._chain.simulate(transaction)

    def _after(self, execution: Execution, address: Pubkey) -> Account | None:
        if execution.error is not None:
            return None
        unchanged = self._chain.account(address, self._chain.block())
        return execution.accounts_after.get(address, unchanged)

    def _block(self, config: Json | None) -> Block:
        config = _given(config)
        block = self._chain.block(config.get("commitment", "finalized"))
        if block.slot < config.get("minContextSlot", 0):
            message = "Minimum context slot has not been reached"
            raise RpcError(-32016, message, {"contextSlot": block.slot})
        return block

    def _settled_block(self, config: Json | None) -> Block:
        if _given(config).get("commitment") == "processed":
            raise ValueError("Method does not support commitment below `confirmed`")
        return self._block(config)

    def _commitment_of(self, slot: int) -> str:
        age = self._chain.block().slot - slot
        return [level for level, behind in SLOTS_BEHIND.items() if age >= behind][-1]


def _given(config: Json | None) -> Json:
    """Clients send null for what they leave to the default."""
    return {name: value for name, value in (config or {}).items() if value is not None}


def _at(block: Block, value: Any) -> Json:
    return {"context": {"slot": block.slot}, "value": value}


def _check_count(items: Sequence[Any], most: int) -> None:
    if len(items) > most:
        raise ValueError(f"Too many inputs provided; max {most}")


def _check_signatures(transaction: VersionedTransaction) -> None:
    if not all(transaction.verify_with_results()):
        raise RpcError(-32003, "Transaction signature verification failure")


def _passes(account: Account, condition: Json) -> bool:
    if "dataSize" in condition:
        return bool(len(account.data) == condition["dataSize"])
    memcmp = _given(condition["memcmp"])
    wanted = memcmp["bytes"]
    if isinstance(wanted, str):
        wanted = encoding.decode_bytes(wanted, memcmp.get("encoding", "base58"))
    return account.data.startswith(bytes(wanted), memcmp["offset"])


def _in_words(error: Any) -> str:
    """Clients look for these sentences."""
    if error == "BlockhashNotFound":
        return "Blockhash not found"
    if error == "AlreadyProcessed":
        return "This transaction has already been processed"
    return json.dumps(error)
