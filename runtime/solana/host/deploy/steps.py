"""A plan is a list of steps whose transactions are all known, so its cost is exact."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from ..cluster import Request
from ..fees import fee_of
from ..rpc import RpcCluster


@dataclass(frozen=True)
class Step:
    what: str
    requests: Sequence[Request]
    rent: int = 0
    """What it takes from the payer besides fees. Negative for a refund."""
    is_ordered: bool = False
    changes_code: bool = False
    """Then the program can be neither called nor changed until the next slot."""
    is_irrevocable: bool = False
    """Then it is taken only once a new plan has found that all before it are done."""

    def fees(self, price: int) -> int:
        return sum(fee_of(request, price) for request in self.requests)


@dataclass(frozen=True)
class Cost:
    transactions: int
    fees: int
    rent: int
    peak: int
    """The most that the payer is out of pocket at any moment."""

    @classmethod
    def of(cls, steps: Sequence[Step], price: int) -> Cost:
        fees = rent = peak = 0
        for step in steps:
            fees += step.fees(price)
            peak = max(peak, fees + rent + max(0, step.rent))
            rent += step.rent
        return cls(sum(len(step.requests) for step in steps), fees, rent, peak)


def take(step: Step, cluster: RpcCluster) -> None:
    total, counter = len(step.requests), itertools.count(1)
    on_terminal = sys.stderr.isatty()

    def show_progress() -> None:
        done = next(counter)
        if total > 1 and on_terminal:
            print(f"  {done} of {total}", end="\r", file=sys.stderr, flush=True)
        elif total > 100 and done * 10 // total > (done - 1) * 10 // total:
            print(f"  {done} of {total}", file=sys.stderr)

    print(f"{step.what[0].upper()}{step.what[1:]}", file=sys.stderr)
    batches = [[each] for each in step.requests] if step.is_ordered else [step.requests]
    try:
        for batch in batches:
            cluster.execute_all(batch, show_progress)
    finally:
        if on_terminal:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
    if step.changes_code:
        cluster.wait_until_after()
