"""Quantised operators, and float ones between QuantizeLinear and DequantizeLinear."""

import math

import numpy as np

from cases.expressions import microsoft, op
from random_graphs.sizes import is_fixed
from random_graphs.steps import BYTES, SINGLE, step
from random_graphs.steps.windows import IMAGES, convolution, plain_layer


def _zero_point(g, dtype):
    limits = np.iinfo(dtype)
    middle = (limits.min + limits.max + 1) // 2
    zero_point = dtype(g.pick(0, middle, middle, limits.min, middle + g.between(-40, 40)))
    if zero_point == -128:  # docs/quantisation.md says what becomes of NaN there.
        g.forgo_special_values()
    return zero_point


def _grid(g, dtype=None):
    """A scale and a zero point for values near 1."""
    return np.float32(g.random.uniform(0.01, 0.04)), _zero_point(g, dtype or g.pick(*BYTES))


def _rounded(g, x):
    grid = _grid(g)
    return op.DequantizeLinear(op.QuantizeLinear(x.value, *grid), *grid)


def _weights(g, shape, axis, dtype=None, limit=127):
    """Bytes, with their scale and zero point: one of each, or one for each index of `axis`."""
    dtype = dtype or g.pick(np.int8, np.int8, np.uint8)
    bounds = g.pick((-limit - 1, limit), (-64, 64)) if dtype is np.int8 else (0, 255)
    zero = dtype(g.pick(0, 0, 0, 5) if dtype is np.int8 else g.pick(128, 117))
    scale = (math.prod(shape) / shape[axis]) ** -0.5 / 80
    if g.chance(0.5):
        return g.constant(shape, dtype, bounds), np.float32(scale), zero
    scales = g.constant([shape[axis]], np.float32, (scale / 2, scale))
    return g.constant(shape, dtype, bounds), scales, np.full(shape[axis], zero)


def _dequantized(g, shape, axis):
    return op.DequantizeLinear(*_weights(g, shape, axis), axis=axis)


@step(0.7, SINGLE, jumps=True)
def quantize(g, x):
    dtype = g.pick(*BYTES)
    return x.becomes(op.QuantizeLinear(x.value, *_grid(g, dtype)), dtype=dtype)


@step(1, SINGLE, jumps=True)
def move_between_grids(g, x):
    """What only moves dequantised bytes, or pools them, is done on the bytes."""
    grid = _grid(g)
    y = x.becomes(op.DequantizeLinear(op.QuantizeLinear(x.value, *grid), *grid))
    y = g.grow(y, lambda result: result.dtype is np.float32)
    grid = g.pick(grid, _grid(g))
    return y.becomes(op.DequantizeLinear(op.QuantizeLinear(y.value, *grid), *grid))


@step(10, BYTES)
def dequantize(g, x):
    return x.becomes(op.DequantizeLinear(x.value, *_grid(g, x.dtype)), dtype=np.float32)


@step(1.5, SINGLE, ranks=(1, 4), takes_empty=False)
def dense_of_bytes(g, x):
    depth, columns = x.shape[-1], g.fixed_size(wide=0.7)
    if not is_fixed(depth) or not g.fits((depth, columns)):
        return None
    data = _rounded(g, x) if g.traits.jumps and g.chance(0.6) else x.value
    weights = _dequantized(g, (depth, columns), 1)
    if g.chance(0.3):
        weights = op.Transpose(_dequantized(g, (columns, depth), 0))
    return x.becomes(op.MatMul(data, weights), (*x.shape[:-1], columns))


@step(2.5, SINGLE, **IMAGES)
def convolve_bytes(g, x):
    if not (plan := convolution(g, x, **g.pick({}, plain_layer(g)))):
        return None
    attributes, weights, shape = plan
    data = g.pick(x, x.becomes(op.Relu(x.value)))
    data = _rounded(g, data) if g.traits.jumps and g.chance(0.8) else data.value
    bias = g.pick(None, g.constant(weights[:1], x.dtype))
    return x.becomes(op.Conv(data, _dequantized(g, weights, 0), bias, **attributes), shape)


@step(2, SINGLE, ranks=(2, 4), takes_empty=False)
def dense_of_blocks(g, x):
    depth, columns, block = x.shape[-1], g.fixed_size(wide=0.8), g.pick(16, 32, 32, 64)
    if not is_fixed(depth) or depth < 16 or not g.fits((depth, columns)):
        return None
    bits, blocks = g.pick(4, 4, 8), -(-depth // block)
    scale = depth**-0.5 / 2 ** (bits - 2)
    operands = [
        g.constant((columns, blocks, block * bits // 8), np.uint8),
        g.constant((columns, blocks), x.dtype, (scale / 2, scale)),
        g.pick(None, g.constant((columns, -(-blocks * bits // 8)), np.uint8)),
    ]
    product = microsoft.MatMulNBits(
        x.value, *operands, K=depth, N=columns, bits=bits, block_size=block
    )
    # The cast tells ONNX's inference the type.
    return x.becomes(op.Cast(product, to=x.dtype), (*x.shape[:-1], columns))


def _weights_for(g, x, shape, axis):
    """ONNX Runtime's integer operators saturate sums of unsigned bytes times large signed ones."""
    if x.dtype is np.int8:
        return _weights(g, shape, axis, np.int8)
    return _weights(g, shape, axis, limit=63)


@step(10, BYTES, ranks=(2, 4), takes_empty=False)
def integer_product(g, x):
    depth, columns = x.shape[-1], g.fixed_size(wide=0.7)
    if not is_fixed(depth) or not g.fits((depth, columns)):
        return None
    weights, scale, zero = _weights_for(g, x, (depth, columns), 1)
    grid, shape = _grid(g, x.dtype), (*x.shape[:-1], columns)
    if g.traits.jumps and g.chance(0.4):
        return x.becomes(
            op.QLinearMatMul(x.value, *grid, weights, scale, zero, *_grid(g, x.dtype)), shape
        )
    return x.becomes(op.MatMulInteger(x.value, weights, grid[1], zero), shape, np.int32)


@step(14, BYTES, **IMAGES)
def integer_convolution(g, x):
    if not (plan := convolution(g, x)):
        return None
    attributes, extents, shape = plan
    weights, scale, zero = _weights_for(g, x, extents, 0)
    grid = _grid(g, x.dtype)
    if g.traits.jumps and g.chance(0.5):
        bias = g.pick(None, g.constant(extents[:1], np.int32, (-2000, 2000)))
        operands = x.value, *grid, weights, scale, zero, *_grid(g, x.dtype), bias
        return x.becomes(op.QLinearConv(*operands, **attributes), shape)
    sums = op.ConvInteger(x.value, weights, grid[1], zero.flat[0], **attributes)
    return x.becomes(sums, shape, np.int32)


@step(0.5, SINGLE, ranks=(2, 4), takes_empty=False, jumps=True)
def dense_quantized_as_it_runs(g, x):
    depth, columns = x.shape[-1], g.fixed_size(wide=0.7)
    if not is_fixed(depth) or not g.fits((depth, columns)):
        return None
    data, data_scale, data_zero = op.DynamicQuantizeLinear(x.value, outputs=3)
    weights, scale, zero = _weights(g, (depth, columns), 1, limit=63)
    sums = op.Cast(op.MatMulInteger(data, weights, data_zero, zero), to=x.dtype)
    return x.becomes(op.Mul(sums, op.Mul(data_scale, scale)), (*x.shape[:-1], columns))
