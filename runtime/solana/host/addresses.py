"""Where a model's program is. Addresses are made from the payer's with seeds, so they have no keys
to keep, and nothing that is deleted here loses them."""

from __future__ import annotations

import hashlib
import itertools
from dataclasses import dataclass

from solders import system_program
from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from . import loader
from .cluster import Cluster

_BUFFERS = 16


@dataclass(frozen=True)
class Seeded:
    """An account of the loader that `base` can create."""

    base: Pubkey
    purpose: str

    @property
    def seed(self) -> str:
        return hashlib.sha256(f"hardtack {self.purpose}".encode()).hexdigest()[:32]

    def pubkey(self) -> Pubkey:
        return Pubkey.create_with_seed(self.base, self.seed, loader.LOADER)


def program_of(cluster: Cluster, payer: Pubkey, name: str) -> Seeded:
    """The first of a series that holds a program or can. A closed program's address never can."""
    series = (Seeded(payer, f"program {number} {name}") for number in itertools.count())
    return next(each for each in series if not is_spent(cluster, each.pubkey()))


def is_spent(cluster: Cluster, program: Pubkey) -> bool:
    # In this order, a deployment that lands between the reads does not look like a closed program.
    account = cluster.account(program, range(0))
    data = cluster.account(loader.program_data_address(program), range(0))
    if data is not None:
        return data.owner != loader.LOADER  # The loader cannot create one that was sent lamports.
    return account is not None and account.owner != system_program.ID


def deployed_at(cluster: Cluster, program: Pubkey) -> loader.ProgramData | None:
    return loader.parse_program_data(cluster.account(loader.program_data_address(program)))


def buffers_of(payer: Pubkey, program: Pubkey) -> list[Seeded]:
    """All that an upload may have used. Few enough to read at once, with no search."""
    return [Seeded(payer, f"buffer {number} {program}") for number in range(_BUFFERS)]


def buffer_for(code: bytes, payer: Pubkey, program: Pubkey) -> Seeded:
    """It depends on the code, so late writes of an abandoned upload seldom reach the next one."""
    return buffers_of(payer, program)[hashlib.sha256(code).digest()[0] % _BUFFERS]


def creation(account: Seeded | Keypair, size: int, payer: Pubkey, due: int) -> list[Instruction]:
    """Not CreateAccount, which fails if anyone has sent the address a lamport."""
    address, owner = account.pubkey(), loader.LOADER
    funding = system_program.transfer({"from_pubkey": payer, "to_pubkey": address, "lamports": due})
    if isinstance(account, Keypair):
        allocation = system_program.allocate({"pubkey": address, "space": size})
        return [funding, allocation, system_program.assign({"pubkey": address, "owner": owner})]
    seeded = system_program.allocate_with_seed(
        {
            "address": address,
            "base": account.base,
            "seed": account.seed,
            "space": size,
            "owner": owner,
        }
    )
    return [funding, seeded]
