"""Reads the argument `dims`, in each of its forms."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, NoReturn

from .._runtime.errors import UsageError
from .conventions import Evidence, find_axes
from .layout import UNBOUNDED, Layout, Link, Place, Range, describe

FORMS = (
    'write {"x": {0: (1, 8), 2: ("side", 32, 224, 640)}}, {"x.0": (1, 8)}, {"batch": (1, 8)} '
    'or {"x": {"min": (1, 3, 32, 32), "max": (8, 3, 640, 640)}}'
)

Bounds = tuple[int, ...]  # One size, min and max, or min, typical and max.


def read_dims(dims: Mapping[str, Any], evidence: Evidence) -> Layout:
    reader = _Reader(evidence)
    for key, value in dims.items():
        reader.read(str(key), value)
    return reader.layout()


def narrow(exported: Layout, dims: Mapping[str, Any], evidence: Evidence) -> Layout:
    """An exported program keeps its own ranges, but `dims` may use less of them."""
    axes = exported.dynamic_axes()
    places = {label: f"{name}.{axis}" for (name, axis), (label, _) in axes.items()}
    asked = read_dims({places.get(key, key): value for key, value in dims.items()}, evidence)
    dimensions = dict(exported.dimensions)
    for (name, axis), own in asked.links.items():
        wanted, size = asked.dimensions[own.dimension], exported.examples[name][axis]
        allowed = axes[name, axis][1] if (name, axis) in axes else Range(size, size, size)
        if wanted.min < allowed.min or wanted.max > allowed.max:
            raise UsageError(
                f"axis {axis} of '{name}' was exported for {allowed.min}:{allowed.max}, "
                f"so it cannot be {wanted.min}:{wanted.max}",
                "stay within that range, or export it again with a wider torch.export.Dim",
            )
        if link := exported.links.get((name, axis)):
            dimensions[link.dimension] = link.steps_within(wanted)
    return Layout(exported.examples, dimensions, exported.links)


def _refuse(key: str, problem: str) -> NoReturn:
    raise UsageError(f"dims['{key}']: {problem}", FORMS)


def _is_list(value: Any) -> bool:
    return isinstance(value, Sequence) and not isinstance(value, str)


def _bounds(key: str, value: Any) -> Bounds:
    if isinstance(value, str) and all(part.isdecimal() for part in value.split(":")):
        value = [int(part) for part in value.split(":")]
    sizes = list(value) if _is_list(value) else [value]
    if not 1 <= len(sizes) <= 3 or not all(isinstance(size, Integral) for size in sizes):
        _refuse(key, f"{value!r} is not a size, (min, max) or (min, typical, max)")
    if sizes != sorted(sizes) or sizes[0] < 0 or sizes[-1] > UNBOUNDED:
        _refuse(key, f"the sizes in {value!r} must rise, from 0 to at most {UNBOUNDED}")
    return tuple(int(size) for size in sizes)


class _Reader:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._shapes = evidence.shapes
        self._bounds: dict[str, Bounds] = {}
        self._names: dict[Place, str] = {}

    def read(self, key: str, value: Any) -> None:
        name, dot, axis = key.rpartition(".")
        has_shapes = _is_list(value) and any(_is_list(item) for item in value)
        if dot and key not in self._shapes and axis.removeprefix("-").isdecimal():
            self._read_axis(name, int(axis), value)
        elif has_shapes:
            self._read_shapes(key, value)
        elif not isinstance(value, Mapping):
            self._bound(key, _bounds(key, value))
        elif all(isinstance(axis, int) for axis in value):
            for number, sizes in value.items():
                self._read_axis(key, number, sizes)
        elif set(value) - {"typical"} == {"min", "max"} or set(value) == {"min", "opt", "max"}:
            words = ("min", "typical", "opt", "max")
            self._read_shapes(key, [value[word] for word in words if word in value])
        else:
            _refuse(key, "its keys must be numbers of axes, or 'min', 'typical' and 'max'")

    def layout(self) -> Layout:
        unplaced = {n: b for n, b in self._bounds.items() if n not in self._names.values()}
        self._names |= find_axes(unplaced, self._evidence, taken=set(self._names))
        ranges = {name: self._range(name) for name in self._names.values()}
        return Layout(self._shapes, ranges, {at: Link(name) for at, name in self._names.items()})

    def _shape_of(self, name: str) -> tuple[int, ...]:
        if name not in self._shapes:
            hint = f"the module's inputs are {describe(self._shapes)}"
            raise UsageError(f"dims names '{name}', which is not an input", hint)
        return self._shapes[name]

    def _read_axis(self, name: str, axis: int, value: Any) -> None:
        rank = len(self._shape_of(name))
        if not -rank <= axis < rank:
            _refuse(name, f"the example has {rank} axes, so there is no axis {axis}")
        axis %= rank
        if (name, axis) in self._names:
            _refuse(name, f"axis {axis} is given twice")
        label = f"{name}_{axis}"
        if isinstance(value, str) and not value[:1].isdecimal():
            label, value = value, ()
        elif _is_list(value) and value and isinstance(value[0], str):
            label, value = value[0], value[1:]
        if not label.isidentifier():
            _refuse(name, f"'{label}' cannot be the name of a dimension")
        self._names[name, axis] = label
        if not _is_list(value) or value:
            self._bound(label, _bounds(name, value))

    def _read_shapes(self, name: str, shapes: Sequence[Any]) -> None:
        example = self._shape_of(name)
        if not all(_is_list(shape) and len(shape) == len(example) for shape in shapes):
            _refuse(name, f"each shape must have {len(example)} axes, as {list(example)} has")
        for axis, sizes in enumerate(zip(*shapes, strict=True)):
            if set(sizes) != {example[axis]}:
                self._read_axis(name, axis, sizes)

    def _bound(self, label: str, bounds: Bounds) -> None:
        if self._bounds.setdefault(label, bounds) != bounds:
            _refuse(label, f"it has two ranges, {self._bounds[label]} and {bounds}")

    def _range(self, label: str) -> Range:
        if label not in self._bounds:
            raise UsageError(f"dims gives no range for '{label}'", f'add "{label}": (MIN, MAX)')
        bounds = self._bounds[label]
        least, greatest = bounds[0], bounds[-1]
        if least == greatest:
            return Range(least, least, least)
        sizes = {self._shapes[name][axis] for (name, axis), n in self._names.items() if n == label}
        example = min(sizes)
        if len(sizes) > 1 or not least <= example <= greatest:
            found = " and ".join(map(str, sorted(sizes)))
            raise UsageError(
                f"'{label}' runs from {least} to {greatest}, but in the example it is {found}",
                f"give an example in which it has one size in that range: {describe(self._shapes)}",
            )
        return Range(least, bounds[1] if len(bounds) == 3 else example, greatest)
