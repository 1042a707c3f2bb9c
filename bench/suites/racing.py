"""What the suites share whose every case is one race."""

from collections.abc import Callable, Iterable, Sequence

from bench.peers import NOT_A_TRANSFORMER
from bench.race import OURS, Lineup, Race
from bench.suite import Goal, Suite
from bench.tables import Row, milliseconds


def racing(
    title: str,
    cases: Sequence[str],
    lineup: Callable[[str], Lineup],
    row: Callable[[Race], Row],
    goals: Callable[[dict[str, Race]], Iterable[Goal]],
) -> Suite[Race]:
    return Suite(
        title,
        cases,
        lambda name: lineup(name).prepare(),
        lambda name, seconds: lineup(name).race(seconds),
        row,
        goals,
    )


def times(race: Race) -> Row:
    def cell(name: str) -> str:
        if name in race.failures:
            return "" if race.failures[name] == NOT_A_TRANSFORMER else "fails"
        return milliseconds(race.least(name))

    return {name: cell(name) for name in race.names}


def ratio(race: Race, other: str, name: str = OURS) -> str:
    """A loss is in bold."""
    speed_up = race.speed_up(other, name)
    stress = "**" if speed_up < 1 else ""
    return f"{stress}{speed_up:.2f}x{stress} ({race.paired_speed_up(other, name):.2f}x)"
