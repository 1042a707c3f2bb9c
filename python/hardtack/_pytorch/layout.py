"""Which axes of a module's inputs vary, and how far."""

from collections.abc import Mapping
from dataclasses import dataclass

Shapes = dict[str, tuple[int, ...]]  # By the name of an input.
Point = dict[str, int]  # A size for each dimension, by its name.
Place = tuple[str, int]  # An input, and one of its axes.

UNBOUNDED = 2**31 - 1  # The compiler's limit for an axis.


@dataclass(frozen=True)
class Range:
    min: int
    typical: int
    max: int

    def clamp(self, size: int) -> int:
        return max(self.min, min(size, self.max))


@dataclass(frozen=True)
class Link:
    """An axis whose size follows a dimension."""

    dimension: str
    factor: int = 1
    offset: int = 0

    def size(self, size_of_dimension: int) -> int:
        return self.factor * size_of_dimension + self.offset

    def steps_within(self, sizes: Range) -> Range:
        """The range of the dimension that keeps the axis within `sizes`."""
        least = -((self.offset - sizes.min) // self.factor)
        greatest = max(least, (sizes.max - self.offset) // self.factor)
        return Range(least, max(least, (sizes.typical - self.offset) // self.factor), greatest)


@dataclass(frozen=True)
class Layout:
    examples: Shapes
    dimensions: dict[str, Range]
    links: dict[Place, Link]

    def shapes(self, point: Mapping[str, int]) -> Shapes:
        sizes = {place: link.size(point[link.dimension]) for place, link in self.links.items()}
        return with_sizes(self.examples, sizes)

    def typical(self) -> Point:
        return {name: sizes.typical for name, sizes in self.dimensions.items()}

    def dynamic_axes(self) -> dict[Place, tuple[str, Range]]:
        """The label and the range of each axis that has more than one size."""
        axes = {}
        for (name, axis), link in self.links.items():
            sizes = self.dimensions[link.dimension]
            if sizes.min == sizes.max:
                continue
            label = link.dimension if link == Link(link.dimension) else f"{name}_{axis}"
            greatest = min(link.size(sizes.max), UNBOUNDED)
            own = Range(link.size(sizes.min), link.size(sizes.typical), greatest)
            axes[name, axis] = label, own
        return axes


def with_sizes(shapes: Shapes, sizes: Mapping[Place, int]) -> Shapes:
    return {
        name: tuple(sizes.get((name, axis), size) for axis, size in enumerate(shape))
        for name, shape in shapes.items()
    }


def describe(shapes: Shapes) -> str:
    return ", ".join(f"{name} {list(shape)}" for name, shape in shapes.items())
