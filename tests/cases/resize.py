"""Resize and Upsample."""

import numpy as np

from cases.case import Case
from cases.expressions import floats, given, integers, op

COORDINATES = (
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
)
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
IMAGES = [{"h": 3, "w": 4}, {"h": 7, "w": 10}]


def resize(x, coordinates="half_pixel", *, scales=None, sizes=None, roi=None, **attributes):
    """Lists of scales and of sizes are for the last two axes of [1, 2, h, w]."""
    if isinstance(scales, list):
        scales = [1.0, 1.0, *scales]
    if isinstance(sizes, list):
        sizes = [1, 2, *sizes]
    return op.Resize(
        x, roi, scales, sizes, coordinate_transformation_mode=coordinates, **attributes
    )


def in_every_mode(x, **attributes):
    return [resize(x, coordinates, **attributes) for coordinates in COORDINATES]


def image():
    return floats(1, 2, 5, 6)


CASES = [
    Case(
        "nearest_whole",
        [
            y
            for x in [image()]
            for r in ROUNDINGS
            for y in in_every_mode(x, scales=[2, 3], nearest_mode=r)
        ],
    ),
    Case(
        "nearest",
        [
            y
            for x in [image()]
            for r in ROUNDINGS
            for y in in_every_mode(x, sizes=[8, 4], nearest_mode=r)
        ],
    ),
    Case("linear_up", in_every_mode(image(), scales=[2, 1.7], mode="linear")),
    Case("linear_down", in_every_mode(image(), scales=[0.6, 0.45], mode="linear")),
    Case("linear_to_one", in_every_mode(image(), sizes=[1, 9], mode="linear")),
    Case("cubic", in_every_mode(image(), sizes=[9, 4], mode="cubic")),
    Case(
        "cubic_excludes_outside",
        [resize(image(), scales=[2, 0.8], mode="cubic", cubic_coeff_a=-0.5, exclude_outside=1)],
    ),
    Case(
        "antialias",
        [
            resize(
                floats(1, 2, 9, 12), sizes=[4, 5], mode=mode, antialias=1, exclude_outside=outside
            )
            for mode in ("linear", "cubic")
            for outside in (0, 1)
        ],
    ),
    Case(
        "crop",
        [
            resize(
                image(),
                "tf_crop_and_resize",
                sizes=[4, 3],
                roi=given([0, 0, 0.3, -0.2, 1, 1, 1.3, 0.7]),
                mode=mode,
                extrapolation_value=10.0,
            )
            for mode in ("linear", "nearest")
        ],
    ),
    Case(
        "axes_and_aspect",
        [
            op.Resize(image(), None, None, [9, 4], axes=[3, 2], keep_aspect_ratio_policy=policy)
            for policy in ("stretch", "not_larger", "not_smaller")
        ],
    ),
    Case(
        "dynamic",
        [
            resize(x := floats(1, 2, "h", "w"), "asymmetric", scales=[2, 2], nearest_mode="floor"),
            resize(x, scales=[1.5, 0.7], mode="linear"),
            resize(x, "align_corners", sizes=[6, 5], mode="linear"),
            resize(image(), sizes=op.Shape(x), mode="linear"),
        ],
        sizes=IMAGES,
    ),
    Case(
        "by_data",
        [
            resize(x := image(), scales=given([1, 1, 1.6, 0.5]), mode="linear"),
            resize(x, sizes=given([1, 2, 7, 3])),
        ],
    ),
    Case("bytes", [resize(integers(1, 2, 3, 3, low=0, high=255, dtype=np.uint8), sizes=[5, 4])]),
    Case(
        "empty_stands_for_absent",
        [op.Resize(image(), np.float32([]), np.float32([]), [1, 2, 7, 7], mode="linear")],
        opset=11,
    ),
    Case(
        "opset_10",
        [
            op.Resize(image(), [1, 1, scale, scale], mode=mode)
            for mode in ("nearest", "linear")
            for scale in (0.6, 1.5)
        ],
        opset=10,
    ),
    Case("upsample", [op.Upsample(image(), [1.0, 1, 2, 3], mode="linear")], opset=9),
    Case("upsample_attribute", [op.Upsample(image(), scales=[1.0, 1.0, 2.0, 2.5])], opset=7),
]
