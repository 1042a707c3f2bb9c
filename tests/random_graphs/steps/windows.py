"""Convolution, pooling and resizing, in shapes that lead to each routine."""

import math

import numpy as np

from cases.expressions import op
from random_graphs.sizes import count, divisors, each, is_fixed, least, most, plus
from random_graphs.steps import SHORT_FLOATS, SINGLE, step
from random_graphs.steps.products import bounds_for

IMAGES = {"ranks": (3, 5), "takes_empty": False}


def window(g, x, sizes=None, is_usual=False):
    """The attributes of a window that fits, and the sizes of its result."""
    is_usual = is_usual or g.chance(0.55)
    usual = g.pick(*(sizes or (1, 1, 3, 3, 3, 5))), g.pick(1, 1, 1, 2), 1
    rows, result = [], []
    for extent in x.shape[2:]:
        odd = (
            g.pick(*(sizes or (1, 2, 3, 3, 4, 5, 7, 9))),
            g.pick(1, 1, 2, 3),
            g.pick(1, 1, 1, 2, 3),
        )
        size, stride, dilation = usual if is_usual else odd
        reach = (size - 1) * dilation + 1
        before, after = (size // 2 if is_usual else g.between(0, size - 1) for _ in range(2))
        if least(extent) + before + after < reach:
            size, reach, before, after = 1, 1, 0, 0
        rows.append((size, stride, dilation, before, after))
        result.append(each(lambda n, s=stride: n // s + 1, plus(extent, before, after, -reach)))
    shape, strides, dilations, befores, afters = map(list, zip(*rows, strict=True))
    pads = befores + afters
    return {"kernel_shape": shape, "strides": strides, "dilations": dilations, "pads": pads}, result


def convolution(g, x, groups=None, filters=None, sizes=None, is_usual=False):
    """The attributes, the shape of the weights and that of the result; None if it is too much."""
    batch, channels = x.shape[:2]
    if not is_fixed(channels):
        return None
    groups = groups or g.pick(1, 1, 1, 1, channels, channels, g.pick(*divisors(channels)))
    each_group = g.fixed_size(wide=0.7) if groups == 1 else g.pick(1, 1, 1, 1, 2, 3, 4, 8, 16, 17)
    filters = filters or groups * each_group
    attributes, space = window(g, x, sizes, is_usual)
    weights = (filters, channels // groups, *attributes["kernel_shape"])
    if not g.fits(weights) or most(count([batch, *space, *weights])) > g.traits.most_products:
        return None
    return attributes | {"group": groups}, weights, (batch, filters, *space)


def _convolve(g, x, **choices):
    if not (plan := convolution(g, x, **choices)):
        return None
    attributes, weights, shape = plan
    bounds = bounds_for(math.prod(weights[1:]))
    kernel = g.parameter(weights, x.dtype, bounds)
    if x.dtype is np.float32 and g.chance(0.06):
        kernel = op.Cast(g.constant(weights, np.float16, bounds), to=np.float32)
    bias = g.pick(None, g.parameter(weights[:1], x.dtype))
    return x.becomes(op.Conv(x.value, kernel, bias, **attributes), shape)


@step(9, SHORT_FLOATS, ranks=(3, 5))
def convolve(g, x):
    return _convolve(g, x) if least(count(x.shape[1:])) else None


def plain_layer(g):
    """As real networks have them. Winograd's method pays for these, if the image is not tiny."""
    filters = g.pick(8, 16, 20, 24, 32, 33, 48, 64, 72, 128)
    return {"groups": 1, "filters": filters, "sizes": (3, 3, 3, 3, 5, 7), "is_usual": True}


@step(3, SINGLE, ranks=(3, 4), takes_empty=False)
def residual_block(g, x):
    if not (y := _convolve(g, x, **plain_layer(g))):
        return None
    y = y.becomes(g.pick(op.Relu(y.value), y.value))
    z = _convolve(g, y, **plain_layer(g) | {"filters": y.shape[1]}) or y
    return z.becomes(op.Add(z.value, y.value)) if z.shape == y.shape else z


@step(1, SINGLE, **IMAGES)
def pad_and_convolve(g, x):
    pads = [g.pick(0, 1, 2) if axis > 1 else 0 for _ in "ab" for axis in range(x.rank)]
    shape = [plus(size, pads[axis], pads[x.rank + axis]) for axis, size in enumerate(x.shape)]
    fill = x.scalar(g.pick(0, 0, 0, 0.5))
    return _convolve(g, x.becomes(op.Pad(x.value, pads, fill), shape))


@step(1, SINGLE, ranks=(4, 4), takes_empty=False)
def inverted_residual(g, x):
    """Runs by bands, if the wide tensors are large or dynamic."""
    wide = g.pick(16, 20, 32, 48) * (g.pick(2, 3) if g.traits.large else 1)
    layers = [(1, wide, (1, 1, 3)), (wide, wide, (3, 5)), (1, x.shape[1], (1,))]
    y = x
    for groups, filters, sizes in layers[: g.pick(2, 3, 3)]:
        if not (y := _convolve(g, y, groups=groups, filters=filters, sizes=sizes)):
            return None
        y = y.becomes(g.pick(y.value, op.Relu(y.value), op.HardSwish(y.value)))
    return y.becomes(op.Add(y.value, x.value)) if y.shape == x.shape else y


@step(0.7, SINGLE, **IMAGES)
def squeeze_and_excite(g, x):
    gate = op.Sigmoid(op.GlobalAveragePool(x.value))
    return _convolve(g, x.becomes(op.Mul(*g.shuffled([x.value, gate]))), groups=1, sizes=(1,))


@step(2, SINGLE, **IMAGES)
def convolve_transposed(g, x):
    batch, channels = x.shape[:2]
    if not is_fixed(channels):
        return None
    groups = g.pick(1, 1, 1, g.pick(*divisors(channels)))
    filters = g.fixed_size() if groups == 1 else g.pick(1, 2, 3)
    rows, space = [], []
    for extent in x.shape[2:]:
        size, stride, dilation = g.between(1, 5), g.pick(1, 2, 2, 2, 3), g.pick(1, 1, 1, 2)
        before, after, extra = (
            g.between(0, size // 2),
            g.between(0, size // 2),
            g.between(0, stride - 1),
        )
        margin = (size - 1) * dilation + 1 + extra - before - after - stride
        rows.append((size, stride, dilation, before, after, extra))
        space.append(plus(count([extent, stride]), margin))
    sizes, strides, dilations, befores, afters, extras = map(list, zip(*rows, strict=True))
    weights = (channels, filters, *sizes)
    if (
        min(map(least, space)) < 1
        or most(count([batch, *space, *weights])) > g.traits.most_products
    ):
        return None
    kernel = g.parameter(weights, x.dtype, bounds_for(channels // groups * math.prod(sizes)))
    bias = g.pick(None, g.parameter([filters * groups], x.dtype))
    attributes = {"strides": strides, "dilations": dilations, "output_padding": extras}
    y = op.ConvTranspose(x.value, kernel, bias, group=groups, pads=befores + afters, **attributes)
    return x.becomes(y, (batch, filters * groups, *space))


@step(4, (*SHORT_FLOATS, np.int8, np.uint8), **IMAGES)
def pool(g, x):
    is_float = x.dtype in SHORT_FLOATS
    if is_float and g.chance(0.15):
        pooled = g.pick(op.GlobalAveragePool, op.GlobalMaxPool)(x.value)
        return x.becomes(pooled, (*x.shape[:2], *[1] * (x.rank - 2)))
    attributes, space = window(g, x, sizes=(1, 2, 2, 3, 3, 5))
    # A dilated window could miss a short axis altogether, and then has no maximum or mean.
    if any(d > least(n) for d, n in zip(attributes["dilations"], x.shape[2:], strict=True)):
        return None
    shape = (*x.shape[:2], *space)
    if is_float and g.chance(0.5):
        counts_pads = g.between(0, 1)
        return x.becomes(
            op.AveragePool(x.value, count_include_pad=counts_pads, **attributes), shape
        )
    return x.becomes(op.MaxPool(x.value, **attributes), shape)


@step(2, SINGLE, ranks=(4, 4), takes_empty=False)
def resize(g, x):
    # Powers of two leave no doubt about which pixel is the nearest.
    mode = g.pick("nearest", "nearest", "linear", "linear", "cubic")
    factors = (1, 2, 2, 4, 0.5) if mode == "nearest" else (1, 2, 2, 3, 0.5, 1.5)
    scales = [g.pick(*factors) if least(size) > 1 else 2 for size in x.shape[2:]]
    space = [each(lambda n, s=s: int(n * s), n) for n, s in zip(x.shape[2:], scales, strict=True)]
    attributes = {"coordinate_transformation_mode": g.pick("half_pixel", "asymmetric")}
    if mode == "nearest":
        attributes["nearest_mode"] = g.pick(
            "floor", "ceil", "round_prefer_floor", "round_prefer_ceil"
        )
    shape = (*x.shape[:2], *space)
    target = [np.array([1, 1, *scales], np.float32)]
    if mode != "nearest" and g.chance(0.4):
        target = [None, g.shape_value(shape)]
        attributes["coordinate_transformation_mode"] = g.pick("half_pixel", "align_corners")
    return x.becomes(op.Resize(x.value, None, *target, mode=mode, **attributes), shape)


@step(1.2, SINGLE, **IMAGES)
def pad_automatically(g, x):
    """The padding then depends on the size."""
    sizes, strides = ([g.between(1, limit) for _ in x.shape[2:]] for limit in (4, 3))
    strides = list(map(min, sizes, strides))
    space = [each(lambda n, s=s: -(-n // s), n) for n, s in zip(x.shape[2:], strides, strict=True)]
    attributes = {"kernel_shape": sizes, "strides": strides}
    attributes["auto_pad"] = g.pick("SAME_UPPER", "SAME_LOWER")
    batch, channels = x.shape[:2]
    if not is_fixed(channels) or g.chance(0.4):
        pooled = g.pick(op.MaxPool, op.AveragePool, op.LpPool)(x.value, **attributes)
        return x.becomes(pooled, (batch, channels, *space))
    groups, filters = g.pick((1, g.fixed_size()), (channels, channels))
    weights = (filters, channels // groups, *sizes)
    if most(count([batch, *space, *weights])) > g.traits.most_products:
        return None
    kernel = g.parameter(weights, x.dtype, bounds_for(math.prod(weights[1:])))
    return x.becomes(op.Conv(x.value, kernel, group=groups, **attributes), (batch, filters, *space))


@step(0.8, SINGLE, **IMAGES)
def pool_to_the_end(g, x):
    size, stride, padding = g.pick((2, 2, 0), (3, 2, 0), (3, 2, 1), (3, 3, 1), (2, 2, 1))
    if min(map(least, x.shape[2:])) < size:
        return None

    def windows(n):
        steps = -(-(n + 2 * padding - size) // stride)
        return steps + (steps * stride < n + padding)

    axes = x.rank - 2
    attributes = {"kernel_shape": [size] * axes, "strides": [stride] * axes, "ceil_mode": 1}
    pooled = g.pick(op.MaxPool, op.AveragePool)(x.value, pads=[padding] * 2 * axes, **attributes)
    return x.becomes(pooled, (*x.shape[:2], *(each(windows, n) for n in x.shape[2:])))


@step(0.5, SINGLE, ranks=(4, 4), takes_empty=False)
def sample_grid(g, x):
    space = g.size(wide=0), g.size(wide=0.1)
    if min(map(least, (*space, *x.shape[2:]))) < 2:
        return None
    grid = g.input((x.shape[0], *space, 2), x.dtype, (-1.2, 1.2)).value
    outside = g.pick("zeros", "border", "reflection")
    sampled = op.GridSample(x.value, grid, padding_mode=outside, align_corners=g.between(0, 1))
    return x.becomes(sampled, (*x.shape[:2], *space))
