"""Calls models that are built for Solana, in the VM or on a cluster.

model = hardtack.solana.Model("dist/solana", on="solana://devnet")
outputs = model(z=z)
"""

from importlib.util import find_spec

if find_spec("solders") is None:
    raise ModuleNotFoundError(
        "hardtack.solana needs solders: install hardtack[solana]", name="solders"
    )

from .client import Run
from .cluster import Receipt, TransactionError
from .model import Model

__all__ = ["Model", "Receipt", "Run", "TransactionError"]
