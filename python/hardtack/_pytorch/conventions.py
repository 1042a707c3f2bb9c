"""Finds the axes that a name such as "batch" or "seq" means. A module's axes have no names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NoReturn

from .._runtime.errors import UsageError
from .layout import Place, Shapes, describe, with_sizes

_ROLES = {
    "batch": "batch batch_size batchsize bs b n",
    "sequence": "seq seq_len seq_length seqlen sequence sequence_length length len tokens time "
    "frames steps samples s t l",
    "depth": "depth d",
    "height": "height rows h",
    "width": "width columns cols w",
    "side": "side size resolution",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_FROM_THE_END = {"depth": (-3,), "height": (-2,), "width": (-1,), "side": (-2, -1)}
_MOST_COLOURS = 4


@dataclass(frozen=True)
class Evidence:
    shapes: Shapes  # Of the example.
    runs: Callable[[Shapes], bool]  # Whether the module takes inputs of other shapes.
    # Whether a layer takes its batch on axis 1, as nn.LSTM does unless it is told otherwise.
    has_time_first: bool = False


def find_axes(
    bounds: Mapping[str, tuple[int, ...]], evidence: Evidence, taken: set[Place]
) -> dict[Place, str]:
    found: dict[Place, str] = {}
    # A name that follows no convention gets what the others leave.
    for name in sorted(bounds, key=lambda name: name.lower() not in _ROLE_OF):
        search = _Search(name, bounds[name], evidence, taken | set(found))
        found |= dict.fromkeys(search.axes(), name)
    return found


@dataclass(frozen=True)
class _Search:
    name: str
    bounds: tuple[int, ...]
    evidence: Evidence
    taken: set[Place]

    def axes(self) -> list[Place]:
        role = _ROLE_OF.get(self.name.lower())
        if role in ("batch", "sequence") and self._may_be_time_first():
            self._refuse("a layer has batch_first=False, so the batch may be on axis 0 or 1")
        if role == "batch":
            return self._batch()
        if role in _FROM_THE_END:
            return self._of_picture(role)
        choices = list(self._varying(skips_batch=role == "sequence"))
        if not choices:
            self._refuse("no axis has a size in that range and runs at another")
        if role is None and len(choices) > 1:
            self._refuse("several axes would fit", choices[0])
        self._refuse_second_length(choices[0])
        return choices[0]

    def _may_be_time_first(self) -> bool:
        ranks = [len(shape) for shape in self.evidence.shapes.values()]
        return self.evidence.has_time_first and ranks[:1] == [3]

    def _size(self, place: Place) -> int:
        return self.evidence.shapes[place[0]][place[1]]

    def _fits(self, place: Place) -> bool:
        least, greatest = self.bounds[0], self.bounds[-1]
        return least == greatest or least <= self._size(place) <= greatest

    def _like_the_first(self, places: list[Place], absence: str) -> list[Place]:
        places = [place for place in places if place not in self.taken]
        if not places:
            self._refuse(absence)
        if not self._fits(places[0]):
            name, axis = places[0]
            self._refuse(f"axis {axis} of '{name}' is outside that range in the example", places)
        return [place for place in places if self._size(place) == self._size(places[0])]

    def _batch(self) -> list[Place]:
        firsts = [(name, 0) for name, shape in self.evidence.shapes.items() if shape]
        return self._like_the_first(firsts, "no input has a free axis 0")

    def _of_picture(self, role: str) -> list[Place]:
        shapes = self.evidence.shapes
        least_rank = min(max(map(len, shapes.values()), default=0), 4)
        places = []
        for name, shape in shapes.items():
            if len(shape) < max(least_rank, 5 if role == "depth" else 2):
                continue
            first = 1 if len(shape) > 3 else 0
            has_colours_last = len(shape) > 2 and shape[-1] <= _MOST_COLOURS < shape[first]
            end = len(shape) - has_colours_last
            places += [(name, end + axis) for axis in _FROM_THE_END[role]]
        if role == "side" and len({self._size(place) for place in places[:2]}) > 1:
            self._refuse("the example is not square", places[:2])
        return self._like_the_first(places, "no input has such an axis free")

    def _varying(self, skips_batch: bool) -> Iterator[list[Place]]:
        """Each set of axes, of one size, that the module lets vary together."""
        free = [
            (name, axis)
            for name, shape in self.evidence.shapes.items()
            for axis in range(int(skips_batch and len(shape) > 1), len(shape))
            if (name, axis) not in self.taken and self._fits((name, axis))
        ]
        while free:
            equal = [place for place in free if self._size(place) == self._size(free[0])]
            # One axis of each input, or else all, as a square mask needs.
            aligned = sorted(equal, key=lambda place: place[1] != free[0][1])
            one_each = sorted(dict(reversed(aligned)).items(), key=equal.index)
            places = next((p for p in (one_each, equal) if self._runs_resized(p)), None)
            if places:
                yield places
            free = [place for place in free[1:] if place not in (places or ())]

    def _runs_resized(self, places: list[Place]) -> bool:
        size = self._size(places[0])
        least, greatest = self.bounds[0], self.bounds[-1]
        others = [least] if least == greatest else [size + 1, size * 2, size - 1, size // 2]
        return any(
            self.evidence.runs(with_sizes(self.evidence.shapes, dict.fromkeys(places, other)))
            for other in others
            if least <= other <= greatest
        )

    def _refuse_second_length(self, places: list[Place]) -> None:
        """As when a translator has a source and a target."""
        (first, axis), named = places[0], {name for name, _ in places}
        for name, shape in self.evidence.shapes.items():
            if name in named or len(shape) != len(self.evidence.shapes[first]):
                continue
            rival = name, axis
            if rival not in self.taken and self._fits(rival) and self._runs_resized([rival]):
                self._refuse(f"both '{first}' and '{name}' have a length of their own", places)

    def _refuse(self, reason: str, guess: list[Place] | None = None) -> NoReturn:
        shapes = self.evidence.shapes
        guess = guess or [(name, len(shape) - 1) for name, shape in shapes.items() if shape][:1]
        explicit: dict[str, dict[int, tuple[str | int, ...]]] = {}
        for name, axis in guess:
            explicit.setdefault(name, {})[axis] = (self.name, *self.bounds)
        raise UsageError(
            f"cannot tell which axis dims means by '{self.name}': {reason}",
            f"name the input and the axis, as in dims={explicit}; the inputs are "
            f"{describe(shapes)}",
        )
