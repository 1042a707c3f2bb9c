"""Operators that read or write images at places that data chooses."""

from cases.case import Case
from cases.expressions import floats, given, integers, op, weights

SIZES = [{"h": 5, "w": 7, "r": 6}, {"h": 9, "w": 4, "r": 1}]
IMAGE = floats(2, 4, "h", "w")


def grids():
    grid = op.AffineGrid(floats(2, 2, 3), op.Shape(IMAGE))
    return [
        op.GridSample(IMAGE, grid),
        op.GridSample(IMAGE, grid, mode="nearest", padding_mode="reflection"),
        op.GridSample(IMAGE, grid, mode="cubic", padding_mode="border", align_corners=1),
    ]


def regions():
    corners = floats("r", 2, low=-3, high=9)
    boxes = op.Concat(corners, op.Add(corners, floats("r", 2, low=0, high=14)), axis=1)
    images = integers("r", low=0, high=1)
    bins = {"output_height": 2, "output_width": 3, "spatial_scale": 0.5}
    rows = op.Concat(op.Cast(op.Unsqueeze(images, [1]), to=1), boxes, axis=1)
    return [
        op.RoiAlign(IMAGE, boxes, images, **bins),
        op.RoiAlign(IMAGE, boxes, images, **bins, mode="max"),
        op.MaxRoiPool(IMAGE, rows, pooled_shape=[2, 3], spatial_scale=0.5),
    ]


def patches():
    filters = weights(6, 2, 3, 3), floats(2, 36, "h", "w"), weights(6), floats(2, 18, "h", "w")
    sliding = {"strides": [2, 1], "dilations": [1, 2], "pads": [1, 0, 0, 1]}
    return [
        op.DeformConv(IMAGE, *filters, group=2, offset_group=2, pads=[1, 1, 1, 1]),
        op.Col2Im(floats("r", 12, 6), given([5, 5]), [2, 3], **sliding),
        op.CenterCropPad(IMAGE, [6, 6], axes=[2, -1]),
    ]


CASES = [
    Case("grids", grids(), sizes=SIZES),
    Case("regions", regions(), sizes=SIZES),
    Case("patches", patches(), sizes=SIZES),
]
