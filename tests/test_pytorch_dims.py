"""What the PyTorch front end decides with no PyTorch: axes, sample sizes and names."""

import dataclasses
import shutil
import subprocess
import zipfile
from typing import NamedTuple

import pytest
from hardtack import UsageError
from hardtack._pytorch.conventions import Evidence
from hardtack._pytorch.dims import narrow, read_dims
from hardtack._pytorch.layout import UNBOUNDED, Layout, Link, Range
from hardtack._pytorch.samples import Assumption, nearby_points, sample_points
from hardtack._pytorch.trees import bind, map_arguments, name_results

PICTURE = {"x": (1, 3, 224, 224)}
TEXT = {"ids": (1, 16), "mask": (1, 16)}


def any_shapes(shapes):
    return True


def axes(dims, shapes, runs=any_shapes):
    found = read_dims(dims, Evidence(shapes, runs)).dynamic_axes()
    return {
        f"{name}.{axis}": (label, *dataclasses.astuple(sizes))
        for (name, axis), (label, sizes) in found.items()
    }


@pytest.mark.parametrize(
    "dims",
    [
        {"x": {0: (1, 8), -1: (32, 224, 640)}},
        {"x.0": (1, 8), "x.3": "32:640"},
        {"x": {"min": (1, 3, 224, 32), "opt": (1, 3, 224, 224), "max": (8, 3, 224, 640)}},
        {"x": [[1, 3, 224, 32], [8, 3, 224, 640]]},
    ],
)
def test_explicit_forms(dims):
    assert axes(dims, PICTURE) == {"x.0": ("x_0", 1, 1, 8), "x.3": ("x_3", 32, 224, 640)}


def test_axes_share_a_name():
    side = ("side", 32, 100, 640)
    assert axes({"x": {2: side, 3: "side"}}, PICTURE) == {"x.2": side, "x.3": side}
    assert list(axes({"x.3": "batch", "batch": (1, 300)}, PICTURE)) == ["x.3"]


@pytest.mark.parametrize(
    ("name", "shapes", "runs", "expected"),
    [
        ("batch", TEXT | {"scale": (3,)}, any_shapes, ["ids.0", "mask.0"]),
        ("seq", TEXT, any_shapes, ["ids.1", "mask.1"]),
        ("height", PICTURE, any_shapes, ["x.2"]),
        ("W", {"x": (1, 48, 64, 3)}, any_shapes, ["x.2"]),
        ("side", PICTURE, any_shapes, ["x.2", "x.3"]),
        ("seq", {"x": (1, 16, 16)}, lambda s: s["x"][2] == 16, ["x.1"]),
        ("time", {"x": (1, 80, 80)}, lambda s: s["x"][1] == 80, ["x.2"]),
        ("seq", {"x": (1, 9, 4), "m": (1, 9, 9)}, lambda s: s["m"][1:] == (s["x"][1],) * 2,
         ["x.1", "m.1", "m.2"]),
        ("points", {"x": (1, 100, 3)}, lambda s: s["x"][::2] == (1, 3), ["x.1"]),
    ],
)  # fmt: skip
def test_a_plain_name_finds_its_axes(name, shapes, runs, expected):
    assert list(axes({name: (1, 512)}, shapes, runs)) == expected


@pytest.mark.parametrize(
    ("dims", "shapes", "message"),
    [
        ({"n_things": (1, 512)}, PICTURE, r"several axes.*\n.*dims=\{'x': \{0: \('n_things', 1, 5"),
        ({"seq": (1, 512)}, {"source": (1, 9), "target": (1, 5)}, "a length of their own"),
        ({"height": (1, 100)}, PICTURE, "axis 2 of 'x' is outside that range"),
        ({"x.2": (1, 100)}, PICTURE, "in the example it is 224"),
        ({"y.0": (1, 8)}, PICTURE, r"'y', which is not an input\n.*x \[1, 3, 224, 224\]"),
        ({"x.4": (1, 8)}, PICTURE, "no axis 4"),
        ({"x.0": (8, 1)}, PICTURE, "must rise"),
        ({"x.0": (1, 2.5)}, PICTURE, "is not a size"),
        ({"x.0": "batch"}, PICTURE, "no range for 'batch'"),
        ({"x": {2: ("side", 1, 300), 3: ("side", 1, 400)}}, PICTURE, "two ranges"),
        ({"x": {"min": (1, 3), "max": (8, 3)}}, PICTURE, "must have 4 axes"),
    ],
)
def test_refusals(dims, shapes, message):
    with pytest.raises(UsageError, match=message):
        axes(dims, shapes)


def test_a_batch_that_may_come_second_is_not_guessed():
    with pytest.raises(UsageError, match="batch_first=False"):
        read_dims({"seq": (1, 9)}, Evidence({"x": (5, 2, 8)}, any_shapes, has_time_first=True))


def test_an_exported_range_may_only_shrink():
    exported = Layout({"x": (1, 9)}, {"n": Range(1, 4, 20)}, {("x", 1): Link("n", 2, 1)})
    evidence = Evidence(exported.examples, any_shapes)
    assert narrow(exported, {"x_1": (4, 20)}, evidence).dimensions == {"n": Range(2, 4, 9)}
    for dims in ({"x.1": (3, 42)}, {"batch": (1, 2)}):
        with pytest.raises(UsageError, match="was exported for"):
            narrow(exported, dims, evidence)


def test_samples_reach_the_ends_and_break_each_assumption():
    layout = read_dims({"batch": (1, 8), "seq": (2, 512)}, Evidence(TEXT, any_shapes))
    points = sample_points(layout, [Assumption("", lambda shapes: shapes["ids"][1] != 77)])
    lengths = {point["seq"] for point in points}
    assert {2, 16, 77, 512} <= lengths and any(100 < n < 512 and n % 2 for n in lengths)
    assert {1, 8} <= {point["batch"] for point in points}
    assert {"batch": 1, "seq": 272} in nearby_points(layout, {"batch": 1, "seq": 301})


def test_an_unbounded_range_is_sampled_near_the_example():
    layout = Layout({"x": (4,)}, {"n": Range(1, 4, UNBOUNDED)}, {("x", 0): Link("n")})
    assert 4 < max(point["n"] for point in sample_points(layout, [])) < 100


class Pair(NamedTuple):
    x: int
    y: int


@dataclasses.dataclass
class Found:
    boxes: list
    absent: None = None


@pytest.mark.parametrize(
    ("result", "names"),
    [
        (1, ["output"]),
        ((1, None, [2, 3]), ["output_0", "output_2_0", "output_2_1"]),
        (Pair(1, 2), ["x_out", "y"]),
        ({"a.b": 1, "a": {"b": 2}}, ["a_b", "a_b_"]),
        (Found([1]), ["boxes_0"]),
    ],
)
def test_results_get_names(result, names):
    assert list(name_results(result, inputs=["x"])) == names


def test_inputs_are_named_after_parameters():
    def names(forward, example):
        return map_arguments(bind(forward, example), lambda name, _: name).arguments

    assert names(lambda x, y=0: 0, 1) == {"x": "x"}
    assert names(lambda x, *more: 0, ([1], 2)) == {"x": ["x_0"], "more": ("more_0",)}
    assert names(lambda x, **more: 0, {"y": 1, "x": 2}) == {"x": "x", "more": {"y": "y"}}
    assert names(lambda batch: 0, {"image": 1}) == {"batch": {"image": "batch_image"}}
    with pytest.raises(UsageError, match=r"forward\(x, y\)"):
        names(lambda x, y: 0, 1)


def test_a_pt2_needs_pytorch(hardtack_path, tmp_path):
    """The command is copied, so that it finds no Python around it."""
    (tmp_path / "bin").mkdir()
    command = shutil.copy(hardtack_path, tmp_path / "bin")
    zipfile.ZipFile(tmp_path / "net.pt2", "w").close()
    environment = {"PATH": str(tmp_path), "HARDTACK_CACHE": str(tmp_path / "cache")}
    done = subprocess.run(
        [command, "inspect", "net.pt2"],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 3
    assert "net.pt2" in done.stderr and "pip install torch onnxscript" in done.stderr
