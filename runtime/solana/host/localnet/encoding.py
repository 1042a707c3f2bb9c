"""Accounts and transactions as JSON-RPC spells them."""

from __future__ import annotations

import base64
from typing import Any

from solders.account import Account
from solders.message import Message, MessageV0, MessageV1
from solders.transaction import VersionedTransaction

from . import base58
from .chain import Entry, Execution

Json = dict[str, Any]

_MAX_TRANSACTION_BYTES = 1232
_MAX_V1_TRANSACTION_BYTES = 4096
_MAX_BASE58_ACCOUNT_BYTES = 128
_RENT_EXEMPT_EPOCH = 2**64 - 1


def decode_bytes(text: str, encoding: str) -> bytes:
    if encoding == "base64":
        return base64.b64decode(text, validate=True)
    if encoding in ("base58", "binary"):
        return base58.decode(text)
    raise ValueError(f"unsupported encoding: {encoding}. Supported encodings: base58, base64")


def encode_bytes(data: bytes, encoding: str) -> str | list[str]:
    if encoding == "binary":
        return base58.encode(data)
    if encoding == "base58":
        return [base58.encode(data), "base58"]
    if encoding == "base64":
        return [base64.b64encode(data).decode(), "base64"]
    raise ValueError(f"unsupported encoding: {encoding}")


def decode_transaction(text: str, config: Json) -> VersionedTransaction:
    raw = decode_bytes(text, config.get("encoding", "base58"))
    transaction = VersionedTransaction.from_bytes(raw)
    is_v1 = isinstance(transaction.message, MessageV1)
    limit = _MAX_V1_TRANSACTION_BYTES if is_v1 else _MAX_TRANSACTION_BYTES
    if len(raw) > limit:
        raise ValueError(f"decoded transaction too large: {len(raw)} bytes (max: {limit} bytes)")
    try:
        transaction.sanitize()
    except Exception as error:  # solders does not export the class.
        raise ValueError(f"invalid transaction: {error}") from None
    return transaction


def account_json(account: Account | None, config: Json) -> Json | None:
    if account is None:
        return None
    whole = data = account.data
    if part := config.get("dataSlice"):
        data = whole[part["offset"] : part["offset"] + part["length"]]
    encoding = config.get("encoding", "binary")
    if encoding in ("binary", "base58") and len(data) > _MAX_BASE58_ACCOUNT_BYTES:
        raise ValueError(
            "Encoded binary (base 58) data should be less than 128 bytes, "
            "please use Base64 encoding."
        )
    return {
        "lamports": account.lamports,
        # A node also answers in base64 where it has no parser, or cannot compress.
        "data": encode_bytes(
            data, "base64" if encoding in ("jsonParsed", "base64+zstd") else encoding
        ),
        "owner": str(account.owner),
        "executable": account.executable,
        "rentEpoch": _RENT_EXEMPT_EPOCH,
        "space": len(whole),
    }


def status_json(execution: Execution) -> Json:
    error = execution.error
    return {"err": error, "status": {"Ok": None} if error is None else {"Err": error}}


def simulation_json(execution: Execution) -> Json:
    return {
        "err": execution.error,
        "logs": execution.logs,
        "accounts": None,
        "unitsConsumed": execution.compute_units,
        "returnData": _return_data_json(execution),
        "fee": execution.fee,
    }


def entry_json(entry: Entry, encoding: str) -> Json:
    transaction, execution = entry.transaction, entry.execution
    message = transaction.message
    lookups = message.address_table_lookups if isinstance(message, MessageV0) else []
    loaded = [str(address) for address in entry.addresses[len(message.account_keys) :]]
    writable = sum(len(lookup.writable_indexes) for lookup in lookups)
    meta = {
        **status_json(execution),
        "fee": execution.fee,
        "preBalances": entry.balances_before,
        "postBalances": entry.balances_after,
        "innerInstructions": None,
        "logMessages": execution.logs,
        "preTokenBalances": [],
        "postTokenBalances": [],
        "rewards": [],
        "loadedAddresses": {"writable": loaded[:writable], "readonly": loaded[writable:]},
        "computeUnitsConsumed": execution.compute_units,
    }
    if execution.returned:
        meta["returnData"] = _return_data_json(execution)
    return {
        "slot": entry.slot,
        "blockTime": entry.time,
        "version": {Message: "legacy", MessageV0: 0, MessageV1: 1}[type(message)],
        "meta": meta,
        "transaction": _transaction_json(transaction)
        if encoding == "json"
        else encode_bytes(bytes(transaction), encoding),
    }


def _return_data_json(execution: Execution) -> Json | None:
    if execution.returned is None:
        return None
    program, data = execution.returned
    return {"programId": str(program), "data": encode_bytes(data, "base64")}


def _transaction_json(transaction: VersionedTransaction) -> Json:
    message = transaction.message
    spelt: Json = {
        "header": {
            "numRequiredSignatures": message.header.num_required_signatures,
            "numReadonlySignedAccounts": message.header.num_readonly_signed_accounts,
            "numReadonlyUnsignedAccounts": message.header.num_readonly_unsigned_accounts,
        },
        "accountKeys": [str(address) for address in message.account_keys],
        "recentBlockhash": str(message.recent_blockhash),
        "instructions": [
            {
                "programIdIndex": instruction.program_id_index,
                "accounts": list(instruction.accounts),
                "data": base58.encode(instruction.data),
                "stackHeight": 1,
            }
            for instruction in message.instructions
        ],
    }
    if isinstance(message, MessageV0):
        spelt["addressTableLookups"] = [
            {
                "accountKey": str(lookup.account_key),
                "writableIndexes": list(lookup.writable_indexes),
                "readonlyIndexes": list(lookup.readonly_indexes),
            }
            for lookup in message.address_table_lookups
        ]
    return {"signatures": [str(each) for each in transaction.signatures], "message": spelt}
