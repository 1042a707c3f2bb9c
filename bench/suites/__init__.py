"""The suites by name, in the order in which they run."""

from typing import Any

from bench.suite import Suite
from bench.suites import decoding, int8, limits, shapes, speed, start_up, threads, tiny

SUITES: dict[str, Suite[Any]] = {
    "headline": speed.HEADLINE,
    "zoo": speed.ZOO,
    "architectures": speed.ARCHITECTURES,
    "dynamic": shapes.DYNAMIC,
    "batch": shapes.BATCH,
    "threads": threads.SUITE,
    "int8": int8.SUITE,
    "decoding": decoding.SUITE,
    "tiny": tiny.SUITE,
    "start-up": start_up.SUITE,
    "growth": limits.GROWTH,
    "large-weights": limits.LARGE_WEIGHTS,
}
