"""Constants, views and padding, at fixed and at dynamic sizes."""

import numpy as np

from cases.case import Case, along, numpy_oracle, onnx_reference
from cases.expressions import bools, floats, given, integers, op, weights

END = np.iinfo(np.int64).max
START = np.iinfo(np.int64).min
WIDE_RANGES = [(START, END, 2**62), (END, START, START), (END, -2, 1), (0, START, -(2**62))]
TWO_AXES = [{"a": 2, "b": 5}, {"a": 1, "b": 1}, {"a": 4, "b": 3}]


def size_of(x, axis):
    """As a vector of one element, spelt as PyTorch spells it."""
    return op.Unsqueeze(op.Gather(op.Shape(x), axis), [0])


def shape_of(*sizes):
    return op.Concat(*([size] if isinstance(size, int) else size for size in sizes), axis=0)


def trimmed(x, times):
    for _ in range(times):
        x = op.Slice(x, [1], [END])
    return x


def slices(x, *ranges):
    return [op.Slice(x, [start], [end], [0], [step]) for start, end, step in ranges]


def pads(x, amounts, modes=("constant", "edge", "reflect", "wrap")):
    return [op.Pad(x, amounts, mode=mode) for mode in modes]


def split_heads(x):
    heads = op.Reshape(x, shape_of(size_of(x, 0), size_of(x, 1), 2, -1))
    rows = op.Reshape(x, shape_of(op.Mul(size_of(x, 0), size_of(x, 1)), 6))
    return [op.Transpose(heads, perm=[0, 2, 1, 3]), rows, op.Reshape(x, [0, -1]), op.Flatten(x)]


def layers_sized_by(x, positions):
    """As a transformer splits and joins its heads, by sizes from before a broadcast."""
    for _ in range(12):
        leading = [size_of(x, 0), size_of(x, 1)]
        heads = op.Reshape(op.Add(x, positions), shape_of(*leading, -1, 2))
        x = op.Add(x, op.Reshape(op.Softmax(heads, axis=2), shape_of(*leading, -1)))
    return x


def expand_as_pytorch_does(x, like):
    shape = shape_of(size_of(like, 0), -1, size_of(like, 1))
    ones = op.ConstantOfShape(op.Shape(shape), value=np.int64([1]))
    return op.Expand(x, op.Where(op.Equal(shape, op.Mul(ones, -1)), ones, shape))


FORWARD = [
    (0, END, 1),
    (1, -1, 1),
    (-3, END, 1),
    (2, 100, 3),
    (START, 2, 1),
    (4, 2, 1),
    (1, 9, END),
]
BACKWARD = [(-1, START, -1), (END, 0, -2), (3, -100, -1), (-2, -4, -1), (1, 3, -1), (-9, START, -1)]

CASES = [
    Case(
        "constants",
        [
            op.Add(floats(2), op.Constant(value=np.float32([1, 2]))),
            op.Constant(value_float=1.5),
            op.Constant(value_floats=[1.5, 2.5]),
            op.Constant(value_int=3),
            op.Constant(value_ints=[3, 4]),
            op.ConstantOfShape([2, 3]),
            op.ConstantOfShape([], value=np.int32([7])),
            weights(3, 2),
        ],
    ),
    Case("no_inputs", [op.Mul(weights(4), 2.0)]),
    Case("passed_on", [x := floats(3), x, op.Dropout(x), *op.Dropout(x, 0.5, False, outputs=2)]),
    Case(
        "shape_and_size",
        [
            op.Shape(x := floats("a", 3, "b")),
            op.Shape(x, start=-2),
            op.Shape(x, start=1, end=-1),
            op.Shape(x, start=2, end=1),
            op.Size(x),
            op.ConstantOfShape(op.Shape(x), value=np.float32([2])),
            op.Cast(op.Shape(x), to=np.float32),
        ],
        sizes=TWO_AXES,
    ),
    Case(
        "range",
        [
            op.Range(0, n := op.Size(floats("n")), 1),
            op.Range(n, 2, -3),
            op.Range(1.0, 2.0, 0.3),
            op.Range(given(10), given(3), given(-2)),
            op.Range(given(0.5), given(4.0), given(1.5)),
            op.Range(given(5, np.int32), np.int32(1), np.int32(1)),
            op.Range(0, 10, 2**63 - 1),
            op.Range(0, n, 2**63 - 1),
            op.Range(3, 10, given(2**63 - 1)),
            op.Range(10, 3, given(-(2**63))),
        ],
        sizes=along("n", 0, 9),
    ),
    # ONNX Runtime's limit - start overflows.
    Case(
        "range_wider_than_int64",
        [op.Range(*map(kind, ends)) for ends in WIDE_RANGES for kind in (given, int)],
        oracle=numpy_oracle(
            lambda *_: [np.int64(range(*ends)) for ends in WIDE_RANGES for _ in "ab"]
        ),
    ),
    Case("eye", [op.EyeLike(x := floats(3, 4)), op.EyeLike(x, k=-1, dtype=np.int64)]),
    Case(
        "reshape",
        [op.Reshape(x, shape) for x in [floats(2, 3, 4)] for shape in ([-1], [0, -1], [4, 0, 2])],
    ),
    Case(
        "reshape_empty",
        [op.Reshape(x := floats(0, 3, 4), [3, 4, 0], allowzero=1), op.Reshape(x, [0, 12])],
    ),
    Case("reshape_dynamic", split_heads(floats("a", "b", 6)), sizes=TWO_AXES),
    Case(
        "reshape_may_be_empty",
        [op.Reshape(x := floats("n", 2, 3), [-1, 3]), op.Reshape(x, [0, 6]), op.Flatten(x)],
        sizes=along("n", 0, 4),
    ),
    Case(
        "reshape_by_a_size_that_may_be_zero",
        [op.Reshape(floats(2, 6), shape_of(op.Shape(floats("n")), -1))],
        sizes=along("n", 0, 3),
    ),
    Case(
        "reshape_by_sizes_of_other_inputs",
        [
            layers_sized_by(floats("a", "b", 6), floats("c", "b", 1)),
            op.Reshape(floats("a", "b", 6), shape_of(op.Shape(floats("d")), -1)),
            op.Slice(floats("a", "b"), [0, 1], [10**9, 10**9]),
        ],
        sizes=[
            {"a": 2, "b": 5, "c": 2, "d": 3},
            {"a": 4, "b": 1, "c": 1, "d": 8},
            {"a": 1, "b": 3, "c": 1, "d": 1},
        ],
    ),
    Case(
        "reshape_by_data",
        [
            op.Reshape(x := floats(2, 3, 4), given([4, -1])),
            op.Reshape(x, given([-1, 0, 2])),
            op.Reshape(x, shape_of(-1, given([6]))),
        ],
    ),
    Case("flatten", [op.Flatten(x, axis=a) for x in [floats(2, 3, 4)] for a in (0, 2, 3, -1)]),
    Case(
        "squeeze",
        [op.Squeeze(x := floats(1, 3, 1, 2)), op.Squeeze(x, [-2]), op.Unsqueeze(x, [-1, 2, 0])],
    ),
    Case(
        "squeeze_attributes",
        [op.Squeeze(x := floats(1, 3, 1), axes=[0]), op.Unsqueeze(x, axes=[1, 4])],
        opset=11,
    ),
    Case(
        "transpose",
        [
            op.Transpose(x := floats(3, 17, 2, 19)),
            op.Transpose(x, perm=[0, 2, 3, 1]),
            op.Transpose(integers(33, 35, dtype=np.int8)),
            op.Transpose(floats(5, 3, dtype=np.float16)),
        ],
    ),
    Case(
        "expand",
        [
            op.Expand(x := floats(3, 1), [2, 1, 4]),
            op.Expand(x, [1]),
            op.Expand(x, given([2, 3, 2])),
        ],
    ),
    Case(
        "expand_dynamic",
        [expand_as_pytorch_does(floats(1, 3, 1), floats("a", "b"))],
        sizes=TWO_AXES,
    ),
    Case(
        "tile",
        [op.Tile(x := floats("n", 3), [2, 3]), op.Tile(x, [1, 0]), op.Tile(x, given([3, 1]))],
        sizes=along("n", 1, 4),
    ),
    Case(
        "depth_and_space",
        [
            op.DepthToSpace(x := floats(2, 8, 4, 6), blocksize=2),
            op.DepthToSpace(x, blocksize=2, mode="CRD"),
            op.SpaceToDepth(x, blocksize=2),
        ],
    ),
    Case("slice", slices(floats(7, 3), *FORWARD, *BACKWARD)),
    Case("slice_dynamic", slices(floats("n", 2), *FORWARD), sizes=along("n", 0, 1, 2, 8)),
    Case(
        "slice_of_many_slices",
        [trimmed(x := floats("n"), 30), *slices(trimmed(x, 4), *FORWARD)],
        sizes=along("n", 0, 4, 5, 6, 9, 12, 33),
    ),
    Case("slice_backwards", slices(floats("n", 2), *BACKWARD), sizes=along("n", 0, 1, 2, 8)),
    Case(
        "slice_many_axes",
        [
            op.Slice(x := floats(4, 5, 6), [1, 0], [3, -1]),
            op.Slice(x, np.int32([5, 1]), np.int32([0, 4]), np.int32([-1, 0]), np.int32([-2, 2])),
        ],
    ),
    Case(
        "slice_attributes",
        [op.Slice(floats(4, 5), starts=[-3, 1], ends=[1000, 3], axes=[1, 0])],
        opset=9,
    ),
    Case(
        "slice_by_data",
        [
            op.Slice(x := floats(9, 2), given([-7]), given([END])),
            op.Slice(x, given([7]), given([START]), [0], [-2]),
            op.Slice(x, given([5]), given([2])),
            op.Slice(x, [7, 0], [START, END], given([0, -1]), given([-3, END])),
            op.Slice(x, [-20], [8], None, given([3])),
        ],
    ),
    Case(
        "slice_by_a_size",
        [
            op.Slice(table := weights(6, 2), [0], n := op.Shape(floats("n"))),
            op.Slice(table, op.Neg(n), [END]),
            op.Slice(table, op.Sub(n, 3), [5]),
        ],
        sizes=along("n", 0, 2, 4, 9),
    ),
    Case(
        "split",
        [
            *op.Split(x := floats(2, 7), [3, 0, 4], axis=-1, outputs=3),
            *op.Split(x, axis=1, num_outputs=3, outputs=3),
            *op.Split(x, given([5, 2]), axis=1, outputs=2),
        ],
    ),
    Case(
        "split_attributes",
        [*op.Split(x := floats("n", 3), outputs=2), *op.Split(x, axis=1, split=[1, 2], outputs=2)],
        opset=11,
        sizes=along("n", 2, 6),
    ),
    Case(
        "concat",
        [
            op.Concat(x := floats(2, 3), op.Relu(x), weights(2, 1), axis=-1),
            op.Concat(floats(0, 3), x, weights(0, 3), x, axis=0),
            op.Concat(bools(3), bools(2), axis=0),
        ],
    ),
    Case(
        "concat_dynamic",
        [op.Concat(floats(2, "a"), op.Neg(floats(2, "b")), axis=1)],
        sizes=[*TWO_AXES, {"a": 0, "b": 2}],
    ),
    Case("pad", pads(floats(2, 4, 5), [0, 1, 3, 0, 2, 1])),
    Case("pad_dynamic", pads(floats("n", 3), [2, 0, 1, 1]), sizes=along("n", 3, 7)),
    Case("pad_by_data", pads(floats(4, 5), given([1, -1, 0, 2]), ("constant", "edge"))),
    Case("pad_many_axes_by_data", pads(floats(2, 3, 4, 5), given([0, 1, 3, 2] * 2), ("wrap",))),
    Case(
        "pad_values_and_axes",
        [
            op.Pad(x := floats(3, 4), [1, -1, -2, 2], floats()),
            op.Pad(x, [2, 1], 1.5, [-1]),
            op.Pad(integers(3), [1, 1], 7),
        ],
    ),
    Case("pad_attributes", [op.Pad(floats(2, 3), pads=[1, 0, 0, 2], value=1.5)], opset=7),
    Case("pad_cuts_into_padding", [op.Pad(floats(3), [-4, 2], 7.0)]),
    # ONNX Runtime refuses to reflect more than once.
    Case(
        "pad_longer_than_axis",
        pads(floats(3), [7, 8], ("reflect", "wrap")),
        oracle=numpy_oracle(lambda x: [np.pad(x, (7, 8), mode) for mode in ("reflect", "wrap")]),
    ),
    # ONNX Runtime does not load this opset.
    Case(
        "space_to_depth_by_channel",
        [op.SpaceToDepth(floats(1, 3, 4, 6), blocksize=2, mode="CRD")],
        opset=29,
        oracle=onnx_reference,
    ),
]
