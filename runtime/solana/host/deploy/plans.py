"""From what a cluster holds to the steps that remain. Nothing here sends a transaction."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from solders.instruction import Instruction
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from .. import addresses, loader
from ..addresses import Seeded
from ..cluster import Request
from ..connection import RpcError
from ..errors import UsageError
from ..fees import sol
from ..idl import Idl
from ..keys import address_of
from ..loader import ProgramData
from ..program import Program
from ..rpc import RpcCluster
from ..weights import parts_of
from .steps import Step

# What fills a transaction. A priority fee takes an address and two instructions from it.
_WRITE_BYTES = 1012
_PRICE_BYTES = 52

# The kinds of account, in every build: see program/interface.h.
_KIND = range(8)
_RUNS = (1, 2)
_UNSEALED_WEIGHTS, _SEALED_WEIGHTS = 3, 4
_WEIGHTS = (_UNSEALED_WEIGHTS, _SEALED_WEIGHTS)

_ELSEWHERE = "deploy to a new address: build with another --name, or give --program-id"


@dataclass(frozen=True)
class Deployment:
    cluster: RpcCluster
    idl: Idl
    payer: Keypair
    program: Seeded | Keypair | Pubkey
    authority: Keypair | Pubkey | None
    """As the user gave it. With none, the payer is a new program's and an old one keeps its own."""
    is_final: bool

    @property
    def address(self) -> Pubkey:
        return self.program if isinstance(self.program, Pubkey) else self.program.pubkey()

    def deployed(self) -> ProgramData | None:
        return addresses.deployed_at(self.cluster, self.address)

    def wanted_authority(self, deployed: ProgramData | None) -> Pubkey | None:
        if self.is_final:
            return None
        if self.authority is not None:
            return address_of(self.authority)
        return deployed.authority if deployed else self.payer.pubkey()

    def to_deploy(self, deployed: ProgramData | None) -> list[Step]:
        code = self.idl.code()
        if deployed and deployed.holds(code):
            steps = list(self._closing_buffers())
        else:
            steps = list(self._installing(code, deployed))
        steps += self._placing_weights(deployed)
        steps += self._handing_over(deployed)
        return [step for step in steps if step.requests]

    def to_tidy(self, deployed: ProgramData | None) -> list[Step]:
        steps = list(self._closing_buffers())
        if deployed:
            steps.append(self._closing_accounts("runs", _RUNS))
            steps.append(self._closing_accounts("unfinished weights", [_UNSEALED_WEIGHTS]))
        return [step for step in steps if step.requests]

    def to_close(self, deployed: ProgramData | None) -> list[Step]:
        steps = list(self._closing_buffers())
        if deployed:
            authority = self._signer_for(deployed, "closed", "--tidy closes what runs left behind")
            closing = loader.close_program(self.address, authority.pubkey(), self.payer.pubkey())
            what = "close the program, whose address can never be used again"
            if stranded := self._rent_of_others():
                what += f", and strand for ever {sol(stranded)} in other users' accounts"
            steps += [
                self._closing_accounts("runs and weights", _RUNS + _WEIGHTS),
                Step(
                    what,
                    [self._request([closing], authority)],
                    -deployed.lamports,
                    is_irrevocable=True,  # Only the program can give back its accounts' rent.
                ),
            ]
        return [step for step in steps if step.requests]

    def _installing(self, code: bytes, deployed: ProgramData | None) -> Iterator[Step]:
        if not code.startswith(b"\x7fELF"):
            raise UsageError(f"{self.idl.name}.so is not a program", "build the model again")
        buffer = addresses.buffer_for(code, self.payer.pubkey(), self.address)
        size = loader.BUFFER_HEADER_BYTES + len(code)
        account = self.cluster.account(buffer.pubkey())
        if account and loader.is_buffer(account) and len(account.data) == size:
            yield from self._closing_buffers(keep=buffer)
            held, lamports = account.data[loader.BUFFER_HEADER_BYTES :], account.lamports
        else:
            yield from self._closing_buffers()
            gift = account.lamports if account and not loader.is_buffer(account) else 0
            held, lamports = bytes(len(code)), max(gift, self.cluster.rent(size))
            yield self._creating_buffer(buffer, size, lamports - gift)
        yield self._writing(code, buffer.pubkey(), held)
        if deployed:
            yield from self._upgrading(len(code), buffer.pubkey(), lamports, deployed)
        else:
            yield self._deploying(len(code), buffer.pubkey(), lamports)

    def _creating_buffer(self, buffer: Seeded, size: int, due: int) -> Step:
        # The payer stays its authority to the last, so writes take one signature.
        payer = self.payer.pubkey()
        instructions = addresses.creation(buffer, size, payer, due)
        instructions.append(loader.initialize_buffer(buffer.pubkey(), payer))
        return Step("create a buffer", [self._request(instructions)], due)

    def _writing(self, code: bytes, buffer: Pubkey, held: bytes) -> Step:
        size = _WRITE_BYTES - (_PRICE_BYTES if self.cluster.price else 0)
        chunks = {start: code[start : start + size] for start in range(0, len(code), size)}
        lacking = {at: chunk for at, chunk in chunks.items() if chunk != held[at : at + size]}
        writes = [loader.write(buffer, self.payer.pubkey(), *each) for each in lacking.items()]
        what = f"upload {sum(map(len, lacking.values())):,} bytes of the program"
        return Step(what, [self._request([write]) for write in writes])

    def _deploying(self, size: int, buffer: Pubkey, buffer_lamports: int) -> Step:
        program, payer, cluster = self.program, self.payer.pubkey(), self.cluster
        if addresses.is_spent(cluster, self.address):
            raise UsageError(
                f"{self.address} was closed or is in other use, so it can never hold a program",
                "give another --program-id, or none",
            )
        if isinstance(program, Pubkey):
            raise UsageError(
                f"there is no program at {program} to upgrade",
                "to deploy one there, give --program-id the file with that address's keypair",
            )
        if self.address == payer:
            raise UsageError(
                "the payer cannot be the program", "give another --program-id, or none"
            )
        due = max(0, cluster.rent(loader.PROGRAM_BYTES) - cluster.balance(self.address))
        instructions = addresses.creation(program, loader.PROGRAM_BYTES, payer, due)
        instructions.append(loader.deploy(self.address, buffer, payer, size))
        signers = [program] if isinstance(program, Keypair) else []
        rent = due + cluster.rent(loader.PROGRAM_DATA_HEADER_BYTES + size) - buffer_lamports
        request = self._request(instructions, *signers)
        return Step("deploy the program", [request], rent, changes_code=True)

    def _upgrading(
        self, size: int, buffer: Pubkey, buffer_lamports: int, deployed: ProgramData
    ) -> Iterator[Step]:
        authority, payer = self._signer_for(deployed, "changed", _ELSEWHERE), self.payer.pubkey()
        header, room, lamports = (
            loader.PROGRAM_DATA_HEADER_BYTES,
            len(deployed.code),
            deployed.lamports,
        )
        if size > room:
            least = min(room + loader.LEAST_EXTENSION, loader.MAX_ACCOUNT_BYTES - header)
            added = max(size, least) - room
            due = max(0, self.cluster.rent(header + room + added) - lamports)
            request = self._request([loader.extend(self.address, payer, added)])
            yield Step(f"extend the program by {added:,} bytes", [request], due, changes_code=True)
            room, lamports = room + added, lamports + due
        instructions = [loader.upgrade(self.address, buffer, authority.pubkey(), payer)]
        if authority.pubkey() != payer:
            instructions.insert(0, loader.set_authority(buffer, payer, authority.pubkey()))
        rent = self.cluster.rent(header + room) - lamports - buffer_lamports
        request = self._request(instructions, authority)
        yield Step("upgrade the program", [request], rent, changes_code=True)

    def _placing_weights(self, deployed: ProgramData | None) -> Iterator[Step]:
        """After the program, which alone can seal them."""
        parts = parts_of(self._client())
        if deployed:
            try:
                yield self._closing_accounts("old weights", _WEIGHTS, [p.address for p in parts])
            except RpcError:  # Some nodes do not search, which matters only if there are weights.
                if parts:
                    raise
        for number, part in enumerate(parts, 1):
            which = f"part {number} of the weights" if len(parts) > 1 else "the weights"
            yield Step(f"create an account for {which}", part.beginning(), part.rent_due())
            yield Step(f"upload {which}", part.writes())
            yield Step(f"seal {which}", part.seals(), is_ordered=True)

    def _handing_over(self, deployed: ProgramData | None) -> Iterator[Step]:
        wanted = self.wanted_authority(deployed)
        if wanted == (deployed.authority if deployed else self.payer.pubkey()):
            return
        signer = self._signer_for(deployed, "handed over", _ELSEWHERE) if deployed else self.payer
        change = loader.set_authority(
            loader.program_data_address(self.address), signer.pubkey(), wanted
        )
        what = (
            "make the program final: it can never be changed or closed"
            if wanted is None
            else f"make {wanted} the upgrade authority"
        )
        yield Step(what, [self._request([change], signer)], is_irrevocable=True)

    def _closing_buffers(self, keep: Seeded | None = None) -> Iterator[Step]:
        payer = self.payer.pubkey()
        buffers = [
            each.pubkey() for each in addresses.buffers_of(payer, self.address) if each != keep
        ]
        accounts = self.cluster.accounts(buffers, range(loader.BUFFER_HEADER_BYTES))
        for buffer, account in zip(buffers, accounts):
            if account and loader.is_buffer(account):
                request = self._request([loader.close_buffer(buffer, payer, payer)])
                yield Step("close the buffer of an unfinished upload", [request], -account.lamports)

    def _closing_accounts(
        self, what: str, kinds: Collection[int], keep: Collection[Pubkey] = ()
    ) -> Step:
        client = self._client()
        requests, refund = [], 0
        for address in client.own_accounts():
            account = None if address in keep else self.cluster.account(address, _KIND)
            if account and int.from_bytes(account.data, "little") in kinds:
                requests.append(client.closing(address))
                refund += account.lamports
        return Step(f"close the payer's {what}", requests, -refund)

    def _rent_of_others(self) -> int:
        """Such as that of the weights, if another payer uploaded them."""
        every = self.cluster.find_accounts(self.address, {})
        return sum(map(self.cluster.balance, set(every) - set(self._client().own_accounts())))

    def _signer_for(self, deployed: ProgramData, changed: str, if_final: str) -> Keypair:
        if deployed.authority is None:
            raise UsageError(
                f"the program {self.address} is final, and cannot be {changed}", if_final
            )
        for key in (self.payer, self.authority):
            if isinstance(key, Keypair) and key.pubkey() == deployed.authority:
                return key
        raise UsageError(
            f"the program {self.address} can be {changed} only by {deployed.authority}",
            "give --upgrade-authority the file with that keypair",
        )

    def _client(self) -> Program:
        return Program(self.cluster, self.address, self.idl, self.payer)

    def _request(self, instructions: list[Instruction], *signers: Keypair) -> Request:
        return Request(instructions, [self.payer, *signers])
