"""Views, copies and indexing."""

import numpy as np

from cases.expressions import Input, op
from random_graphs.sizes import count, divisors, each, is_fixed, least, most, plus, replaced
from random_graphs.steps import BYTES, COMMON, SINGLE, step

FAR = np.iinfo(np.int64).max


@step(6, ranks=(2, 6))
def transpose(g, x):
    rest = list(range(1, x.rank))
    usual = [[0, *rest[1:], 1], [0, rest[-1], *rest[:-1]]]
    order = g.pick(*usual) if g.chance(0.4) else g.shuffled(range(x.rank))
    return x.becomes(op.Transpose(x.value, perm=order), [x.shape[axis] for axis in order])


@step(5, ranks=(1, 6))
def reshape(g, x):
    """Regroups some neighbouring axes."""
    first = g.axis(x)
    end = g.between(first + 1, x.rank)
    rest, parts = count(x.shape[first:end]), []
    for _ in range(g.pick(0, 1, 1, 2)):
        factors = [size for size in x.shape[first:end] if is_fixed(size) and size]
        whole = divisors(count(factors) // count(parts))
        parts.append(g.pick(*whole))
        rest = each(lambda n: n // parts[-1], rest)
    place = first + g.between(0, len(parts))
    parts.insert(place - first, rest)
    shape = (*x.shape[:first], *parts, *x.shape[end:])
    if x.may_be_empty or g.chance(0.3):
        return x.becomes(op.Reshape(x.value, g.shape_value(shape), allowzero=1), shape)
    spelled = [0] * first + list(replaced(shape, place, -1)[first:])
    target = g.integers(spelled) if is_fixed(*spelled) else g.shape_value(spelled)
    return x.becomes(op.Reshape(x.value, target), shape)


@step(2)
def unit_axes(g, x):
    units = [axis for axis, size in enumerate(x.shape) if size == 1]
    if units and g.chance(0.6):
        axis = g.pick(*units)
        return x.becomes(op.Squeeze(x.value, [g.spelled(axis, x.rank)]), replaced(x.shape, axis))
    axis = g.between(0, x.rank)
    if g.chance(0.3):
        shape = count(x.shape[:axis]), count(x.shape[axis:])
        return x.becomes(op.Flatten(x.value, axis=axis), shape)
    shape = (*x.shape[:axis], 1, *x.shape[axis:])
    return x.becomes(op.Unsqueeze(x.value, [g.spelled(axis, x.rank + 1)]), shape)


def _sliced_size(size, start, end, stride):
    """Unlike Python, ONNX moves a start before the axis to 0 when it goes backwards."""
    if stride < 0 and size:
        start = max(start, -size)
    return len(range(size)[start:end:stride])


@step(4, ranks=(1, 6))
def slice_(g, x):
    axes = g.shuffled(range(x.rank))[: g.pick(1, 1, 2, 3)]
    shape, rows = list(x.shape), []
    for axis in axes:
        reach = least(shape[axis]) // 2 + 1
        stride = g.pick(1, 1, 1, 2, 3, -1, -1, -2)
        start = g.pick(0, g.between(0, reach), -most(shape[axis]) - 1, -reach)
        end = g.pick(FAR, FAR, -g.between(1, reach), g.between(reach, most(shape[axis]) + 1))
        if stride < 0:
            start, end = -1 - start, -1 - end
        rows.append((start, end, g.spelled(axis, x.rank), stride))
        shape[axis] = each(lambda n, row=(start, end, stride): _sliced_size(n, *row), shape[axis])
    starts, ends, axes, strides = map(list, zip(*rows, strict=True))
    y = x.becomes(op.Slice(x.value, g.integers(starts), g.integers(ends), axes, strides), shape)
    return None if y.may_be_empty and not x.may_be_empty and g.chance(0.85) else y


@step(4, ranks=(1, 6))
def concat(g, x):
    axis = g.pick(g.axis(x), min(1, x.rank - 1))
    parts = [x]
    for _ in range(g.pick(1, 1, 1, 2, 4)):
        if g.chance(0.35):
            parts.append(g.vary(x, g.between(0, 1)))
        else:
            shape = replaced(x.shape, axis, g.pick(x.shape[axis], g.size()))
            parts.append(x.becomes(g.operand(shape, x.dtype), shape))
    joined = op.Concat(*(part.value for part in g.shuffled(parts)), axis=g.spelled(axis, x.rank))
    return x.becomes(joined, replaced(x.shape, axis, plus(*(part.shape[axis] for part in parts))))


@step(1.5, COMMON, ranks=(1, 6))
def split(g, x):
    axis = g.axis(x)
    size = x.shape[axis]
    if each(lambda n: n > 0 and n % 2 == 0, size) is True:
        halves = op.Split(x.value, axis=axis, num_outputs=2, outputs=2)
        joined = g.pick(op.Mul, op.Sub)(*halves)
        return x.becomes(joined, replaced(x.shape, axis, each(lambda n: n // 2, size)))
    first = g.between(0, least(size))
    sizes = g.shape_value([first, plus(size, -first)])
    return x.becomes(op.Concat(*op.Split(x.value, sizes, axis=axis, outputs=2)[::-1], axis=axis))


@step(3, (*COMMON, *BYTES), ranks=(1, 6), takes_empty=False)
def pad(g, x):
    mode = g.pick("constant", "constant", "constant", "reflect", "edge", "wrap")

    def amount(size):
        if mode == "constant":
            return g.pick(0, 0, 1, 2, 3, -1 if least(size) > 2 else 0)
        return min(g.pick(0, 0, 1, 2), least(size) - 1)

    first = g.pick(0, min(2, x.rank - 1))
    pads = [amount(n) if axis >= first else 0 for _ in "ab" for axis, n in enumerate(x.shape)]
    shape = [plus(size, pads[axis], pads[x.rank + axis]) for axis, size in enumerate(x.shape)]
    fill = g.pick(None, x.scalar(0), g.operand((), x.dtype)) if mode == "constant" else None
    return x.becomes(op.Pad(x.value, g.integers(pads), fill, mode=mode), shape)


@step(2, (*COMMON, *BYTES, np.bool_), ranks=(0, 5))
def repeat(g, x):
    if x.rank and g.chance(0.4):
        times = [g.pick(1, 1, 2, 3) for _ in x.shape]
        shape = [count(pair) for pair in zip(x.shape, times, strict=True)]
        return x.becomes(op.Tile(x.value, g.integers(times)), shape)
    before = [g.size(wide=0)] * g.between(0, 1)
    shape = [*before, *(g.size(wide=0.1) if size == 1 else size for size in x.shape)]
    kept = zip(x.shape, shape[len(before) :], strict=True)
    asked = [*before, *(g.pick(1, new) if old == new else new for old, new in kept)]
    return x.becomes(op.Expand(x.value, g.shape_value(asked)), shape)


def _indices(g, shape, size):
    return g.parameter(shape, np.int64, (-least(size), least(size) - 1))


@step(3, ranks=(1, 5), takes_empty=False)
def gather(g, x):
    axis = g.axis(x)
    size = x.shape[axis]
    kind = g.pick("slices", "slices", "slices", "progression", "elements", "points")
    if kind == "progression":
        indices = list(range(least(size)))[g.between(0, least(size) - 1) :: g.pick(1, 2, -1)]
        shape = replaced(x.shape, axis, len(indices))
        return x.becomes(op.Gather(x.value, indices, axis=axis), shape)
    if kind == "elements":
        shape = replaced(x.shape, axis, g.fixed_size(wide=0.1))
        return x.becomes(op.GatherElements(x.value, _indices(g, shape, size), axis=axis), shape)
    if kind == "points":
        rows = g.fixed_size()
        indices = _indices(g, (rows, axis + 1), min(map(least, x.shape[: axis + 1])))
        return x.becomes(op.GatherND(x.value, indices), (rows, *x.shape[axis + 1 :]))
    shape = [g.size(wide=0.1) for _ in range(g.pick(0, 1, 1, 2))]
    gathered = op.Gather(x.value, _indices(g, shape, size), axis=g.spelled(axis, x.rank))
    return x.becomes(gathered, replaced(x.shape, axis, *shape))


@step(1.5, (*SINGLE, np.int32, np.int64), ranks=(1, 5), takes_empty=False)
def scatter(g, x):
    axis = g.axis(x)
    if g.chance(0.5):
        shape = replaced(x.shape, axis, g.fixed_size(wide=0))
        operands = x.value, _indices(g, shape, x.shape[axis]), g.operand(shape, x.dtype)
        reduction = g.pick("add", "max", "min")
        return x.becomes(op.ScatterElements(*operands, axis=axis, reduction=reduction))
    # Without a reduction, no place may be written twice.
    rows = g.between(1, least(x.shape[0]))
    places = np.array(g.shuffled(range(least(x.shape[0])))[:rows])[:, None]
    indices = g.pick(places, Input(np.int64, places.shape, lambda random, size: places))
    return x.becomes(op.ScatterND(x.value, indices, g.operand((rows, *x.shape[1:]), x.dtype)))


@step(0.5, (*SINGLE, np.int64), ranks=(2, 6))
def triangle(g, x):
    return x.becomes(op.Trilu(x.value, g.between(-2, 2), upper=g.between(0, 1)))


@step(1, SINGLE, ranks=(4, 4), takes_empty=False)
def move_blocks(g, x):
    batch, channels, *space = x.shape
    if is_fixed(channels) and channels % 4 == 0:
        shape = batch, channels // 4, *(count([size, 2]) for size in space)
        return x.becomes(op.DepthToSpace(x.value, blocksize=2, mode=g.pick("DCR", "CRD")), shape)
    if each(lambda h, w: h % 2 + w % 2, *space) != 0:
        return None
    shape = batch, count([channels, 4]), *(each(lambda n: n // 2, size) for size in space)
    return x.becomes(op.SpaceToDepth(x.value, blocksize=2), shape)


def _formula(g, x, number):
    """It passes through negative numbers, where the ways to divide differ."""
    for _ in range(g.between(1, 3)):
        number = g.pick(op.Sub(g.between(0, 9), number), op.Sub(number, g.between(0, 9)))
        number = g.pick(
            op.Add(number, op.Gather(op.Shape(x.value), g.axis(x))),
            g.pick(op.Mul, op.Min, op.Max)(number, g.pick(2, 3, -2)),
            op.Div(number, g.pick(2, 3, 4, -3)),
            op.Mod(number, g.pick(3, -4), fmod=g.between(0, 1)),
            g.pick(op.Neg, op.Abs, op.Sign)(number),
            op.Where(g.pick(op.Less, op.Equal, op.Greater)(number, g.between(-1, 4)), 1, number),
            op.Cast(op.Cast(number, to=g.pick(np.int32, np.uint8, np.int8, np.bool_)), to=np.int64),
        )
    return number


@step(4, COMMON, ranks=(1, 6))
def sizes_as_data(g, x):
    """Shape arithmetic, which the compiler does on symbols."""
    dynamic = [axis for axis, size in enumerate(x.shape) if not is_fixed(size)]
    if not dynamic and g.chance(0.8):
        return None
    axis = g.pick(*dynamic) if dynamic else g.axis(x)
    size = op.Gather(op.Shape(x.value), axis)
    positions = op.Range(*g.pick((0, size, 1), (size, 0, -1), (-2, op.Sub(size, 2), 1)))
    column = g.shape_value([x.shape[axis], *[1] * (x.rank - axis - 1)])
    other = g.pick(size, op.Size(x.value), op.Reshape(positions, column, allowzero=1))
    number = op.Add(_formula(g, x, size), _formula(g, x, other))
    return x.becomes(op.Add(x.value, op.Cast(op.Mod(number, 7), to=x.dtype)))
