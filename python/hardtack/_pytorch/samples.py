"""The sizes at which a compiled module is compared with eager PyTorch."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from .layout import UNBOUNDED, Layout, Point, Range, Shapes

# A module such as a U-Net runs only on multiples of one of these.
_STRIDES = (2, 8, 32, 64)
_MOST_SIZES_SCANNED = 1 << 14
# The corner of all maxima is left out if its inputs are this many times larger than any other's.
_DEAR_CORNER = 8


@dataclass(frozen=True)
class Assumption:
    """What the exporter took for granted about sizes. Many do no harm where they are false."""

    text: str
    holds: Callable[[Shapes], bool]


def sample_points(layout: Layout, assumptions: Sequence[Assumption]) -> list[Point]:
    """The ends of each range, odd sizes between them, and a size that breaks each assumption."""
    ranges = {name: _finite(sizes) for name, sizes in layout.dimensions.items()}
    typical = layout.typical()
    points = [typical, {name: sizes.min for name, sizes in ranges.items()}]
    # Axes that must be equal have equal ranges, even if they have no name in common.
    twins = [[name for name in ranges if ranges[name] == sizes] for sizes in ranges.values()]
    for group in [[name] for name in ranges] + twins:
        sizes = ranges[group[0]]
        between = (sizes.min + sizes.typical) // 2 | 1, (sizes.typical + sizes.max) // 2 | 1
        for size in (sizes.min, *between, sizes.max):
            points.append(typical | dict.fromkeys(group, sizes.clamp(size)))
    points.append({name: sizes.clamp(sizes.typical + 1) for name, sizes in ranges.items()})

    corner = {name: sizes.max for name, sizes in ranges.items()}
    if _elements(layout, corner) <= _DEAR_CORNER * max(_elements(layout, p) for p in points):
        points.append(corner)

    for assumption in assumptions:
        if all(assumption.holds(layout.shapes(point)) for point in points):
            breaking = (p for p in _scan(layout) if not assumption.holds(layout.shapes(p)))
            points += islice(breaking, 1)
    return list({tuple(point.items()): point for point in points}.values())


def nearby_points(layout: Layout, point: Point) -> Iterator[Point]:
    """What to try in place of a point at which the module itself fails."""
    typical = layout.typical()
    for stride in _STRIDES:
        # Each size moves towards the typical one, until whole strides lie between them.
        nearby = {
            name: typical[name] + int((size - typical[name]) / stride) * stride
            for name, size in point.items()
        }
        if nearby not in (point, typical):
            point = nearby
            yield nearby


def _finite(sizes: Range) -> Range:
    if sizes.max < UNBOUNDED:
        return sizes
    return Range(sizes.min, sizes.typical, 2 * sizes.typical + 3)


def _elements(layout: Layout, point: Point) -> int:
    return sum(math.prod(shape) for shape in layout.shapes(point).values())


def _scan(layout: Layout) -> Iterator[Point]:
    """Each dimension alone, and then all together, from the smallest size up."""
    typical, ranges = layout.typical(), layout.dimensions
    groups = [[name] for name in ranges] + ([list(ranges)] if len(ranges) > 1 else [])
    for group in groups:
        least = min(ranges[name].min for name in group)
        greatest = max(ranges[name].max for name in group)
        for size in range(least, greatest + 1)[:_MOST_SIZES_SCANNED]:
            yield typical | {name: ranges[name].clamp(size) for name in group}
