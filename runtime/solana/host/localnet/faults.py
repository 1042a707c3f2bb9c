"""The ways in which the local cluster misbehaves when asked to."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Mapping

FAULTS = {
    "drop": "transactions dropped",
    "delay": "transactions delayed",
    "expire": "blockhashes expired",
    "throttle": "requests answered with 429",
    "hang-up": "replies withheld",
}


class Faults:
    """Each fault has a generator of its own, so how often a client polls changes no other fault."""

    def __init__(self, rates: Mapping[str, float], seed: int) -> None:
        self._rates = rates
        self._generators = {fault: random.Random(f"{fault} {seed}") for fault in FAULTS}
        self._counts: Counter[str] = Counter()

    def strikes(self, fault: str) -> bool:
        struck = self._generators[fault].random() < self._rates.get(fault, 0.0)
        self._counts[fault] += struck
        return struck

    def slots_of_delay(self) -> int:
        return self._generators["delay"].randint(1, 20) if self.strikes("delay") else 0

    def summary(self) -> list[str]:
        return [f"{FAULTS[fault]}: {count}" for fault, count in self._counts.items() if count]
