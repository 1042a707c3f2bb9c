"""Two threads, against our one and each peer's two."""

from collections.abc import Iterator

from bench.case import zoo_case
from bench.mlp import mlp_case
from bench.peers import peers
from bench.race import OURS, Lineup, Race, ours
from bench.suite import Goal, each_at_least
from bench.suites.racing import racing, ratio, times
from bench.suites.speed import AGAINST_FASTEST
from bench.tables import Row

ALONE = f"{OURS}, one thread"
AGAINST_ONE = "Against one thread"
TINY = "mlp"
CLOCK_NOISE = 0.03  # Of a call of a few microseconds.


def lineup(name: str) -> Lineup:
    case = mlp_case() if name == TINY else zoo_case(name)
    contenders = {ALONE: ours(case), OURS: ours(case, threads=2)}
    return Lineup(case, contenders if name == TINY else contenders | peers(case, threads=2))


def has_same_bits(race: Race) -> bool:
    return len(race.bits(ALONE) | race.bits(OURS)) == 1


def row(race: Race) -> Row:
    cells = times(race) | {AGAINST_ONE: ratio(race, ALONE)}
    if race.names != [ALONE, OURS]:
        cells[AGAINST_FASTEST] = ratio(race, race.fastest_peer())
    return cells | {"Same bits": "yes" if has_same_bits(race) else "**no**"}


def goals(races: dict[str, Race]) -> Iterator[Goal]:
    if large := {name: race for name, race in races.items() if name != TINY}:
        gains = {name: race.speed_up(ALONE) for name, race in large.items()}
        leads = {name: race.speed_up(race.fastest_peer()) for name, race in large.items()}
        yield each_at_least(AGAINST_ONE, gains, 1.7)
        yield each_at_least(AGAINST_FASTEST, leads, 1.0)
    differing = [name for name, race in races.items() if not has_same_bits(race)]
    measured = f"not {', '.join(differing)}" if differing else "all"
    yield Goal("The same bits as one thread", measured, not differing)
    if TINY in races:
        gain = races[TINY].paired_speed_up(ALONE)
        text = f"A tiny model is no slower, to within {CLOCK_NOISE:.0%}"
        yield Goal(text, f"{gain:.2f}x", gain >= 1 - CLOCK_NOISE)


SUITE = racing("Two threads, ms", ["resnet50", "mobilenet_v2", "minilm", TINY], lineup, row, goals)
