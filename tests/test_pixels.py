"""--pixels and the options that go with it, against ONNX Runtime's Resize, NumPy and Pillow."""

import json
import subprocess
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import onnx.parser
import onnxruntime
import pytest
from PIL import Image

import tiny_models

HEIGHT, WIDTH = 10, 14
MEAN, SCALE = (104, 117, 123), (1 / 58, 1 / 57, 1 / 56)
NORMALISE = ["--mean", "104,117,123", "--scale", "1/58,1/57,0.5*2/56"]
PICTURE = f"float[1, 3, {HEIGHT}, {WIDTH}]"
RESIZE = """<ir_version: 9, opset_import: ["": 18]>
resize (float[h, w, c] x, int64[3] sizes) => (float[?, ?, ?] y) {
    y = Resize <mode = "linear", coordinate_transformation_mode = "half_pixel"> (x, , , sizes)
}"""


def noise(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, dtype=np.uint8)


def bilinear(picture, height, width):
    session = onnxruntime.InferenceSession(onnx.parser.parse_model(RESIZE).SerializeToString())
    sizes = np.array([height, width, picture.shape[2]])
    return session.run(None, {"x": picture.astype(np.float32), "sizes": sizes})[0]


def fitted(picture, how):
    """An HWC picture at the model's size, as docs/images.md defines it."""
    if how == "stretch":
        return bilinear(picture, HEIGHT, WIDTH)
    ratios = Fraction(HEIGHT, picture.shape[0]), Fraction(WIDTH, picture.shape[1])
    ratio = max(ratios) if how == "crop" else min(ratios)
    height, width = (max(int(side * ratio + Fraction(1, 2)), 1) for side in picture.shape[:2])
    resized = bilinear(picture, height, width)
    top, left = abs(height - HEIGHT) // 2, abs(width - WIDTH) // 2
    if how == "crop":
        return resized[top : top + HEIGHT, left : left + WIDTH]
    canvas = np.full((HEIGHT, WIDTH, picture.shape[2]), 114, np.float32)
    canvas[top : top + height, left : left + width] = resized
    return canvas


def arranged(picture, layout):
    """An HWC picture in any layout."""
    order = [axis for axis in "nhwc" if axis in layout]
    sizes = dict(zip("nhwc", (1, *picture.shape), strict=True))
    return picture.reshape([sizes[axis] for axis in order]).transpose(*map(order.index, layout))


def coloured(rgba, colours):
    return rgba[..., [0] if colours == "gray" else ["rgba".index(c) for c in colours]]


@dataclass
class Case:
    frame: str
    resize: str
    layout: str = "nchw"
    colours: str = "rgb"
    told: str = ""
    normalised: bool = False

    def port(self):
        picture = coloured(np.zeros((HEIGHT, WIDTH, 4)), self.colours)
        return f"float{list(arranged(picture, self.layout).shape)}"

    def options(self, name):
        given = {"--pixels": self.frame, "--resize": self.resize, "--model-pixels": self.told}
        if self.normalised:
            given |= dict(zip(NORMALISE[::2], NORMALISE[1::2], strict=True))
        return [word for flag in given if given[flag] for word in (flag, f"{name}={given[flag]}")]

    def given(self, rgba):
        dtype, layout, colours = self.frame.split(":")
        return arranged(coloured(rgba, colours), layout).astype({"u8": "u1", "f32": "f4"}[dtype])

    def expected(self, rgba):
        if self.frame.endswith("gray"):
            rgba = rgba[..., [0, 0, 0]]
        elif self.colours == "gray":
            rgba = rgba[..., :3] @ np.array([[0.299], [0.587], [0.114]])
        picture = coloured(rgba, self.colours)
        picture = fitted(picture, self.resize) if self.resize else picture
        return arranged((picture - MEAN) * SCALE if self.normalised else picture, self.layout)


CASES = {
    "stretch": Case("u8:nhwc:bgr", "stretch", normalised=True),
    "crop": Case("u8:hwc:rgb", "crop", layout="nhwc"),
    "letterbox": Case("u8:nhwc:bgra", "letterbox", normalised=True),
    "to_bgr": Case("f32:nchw:rgb", "crop", colours="bgr", told="bgr", normalised=True),
    "to_gray": Case("u8:hwc:bgr", "letterbox", colours="gray"),
    "from_gray": Case("u8:hw:gray", "stretch", layout="chw", normalised=True),
    "alpha": Case("u8:chw:bgra", "", colours="rgba"),
    "plane": Case("u8:nhwc:rgba", "", layout="hw", colours="gray", told="hw"),
    "same_size": Case("u8:nhwc:bgr", "", normalised=True),
}


def model_of_every_case(path):
    """A model whose outputs are what each case hands to it, and its options."""
    inputs = ", ".join(f"{case.port()} {name}" for name, case in CASES.items())
    outputs = ", ".join(f"{case.port()} {name}_out" for name, case in CASES.items())
    nodes = "\n".join(f"{name}_out = Identity({name})" for name in CASES)
    model = tiny_models.save(path, f"({inputs}) => ({outputs}) {{ {nodes} }}")
    return model, [word for name, case in CASES.items() for word in case.options(name)]


@pytest.fixture(scope="module")
def every_case(hardtack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pixels")
    model, options = model_of_every_case(folder / "all.onnx")
    hardtack("build", model, *options, "--emit", "exe,static", "-o", folder)
    return folder / "host"


def assert_close(actual, expected, name=""):
    """To a hundredth of a grey level, since ONNX Runtime finds its coordinates in float32."""
    assert actual.shape == expected.shape, name
    step = np.max(SCALE) if np.abs(expected).max() < 3 else 1
    np.testing.assert_allclose(actual, expected, rtol=0, atol=0.01 * step, err_msg=name)


def frames_of_every_case(size):
    """A picture for each case, and the same as that case takes it."""
    pictures = {
        name: noise(*(size if case.resize else (HEIGHT, WIDTH)), 4) for name, case in CASES.items()
    }
    return pictures, {name: case.given(pictures[name]) for name, case in CASES.items()}


def assert_every_case(outputs, pictures):
    for name, case in CASES.items():
        assert_close(outputs[f"{name}_out"], case.expected(pictures[name]), name)


@pytest.mark.slow
@pytest.mark.parametrize("size", [(48, 64), (61, 23), (5, 4), (10, 14), (10, 31), (1, 1), (90, 1)])
def test_frames_reach_the_model(hardtack, every_case, tmp_path, size):
    pictures, inputs = frames_of_every_case(size)
    np.savez(tmp_path / "in.npz", **inputs)
    hardtack("run", every_case, "-i", tmp_path / "in.npz", "-o", tmp_path / "out.npz")
    assert_every_case(np.load(tmp_path / "out.npz"), pictures)


@pytest.mark.slow
def test_pictures_are_handed_over_as_declared(hardtack, every_case, tmp_path):
    pictures = {name: noise(HEIGHT, WIDTH, 4) for name in CASES} | {"letterbox": noise(33, 20, 4)}
    for name, picture in pictures.items():
        Image.fromarray(picture[..., 0] if name == "from_gray" else picture).save(
            tmp_path / f"{name}.png"
        )
    inputs = [f"{name}={name}.png" for name in CASES]
    hardtack("run", every_case, "-i", *inputs, "-o", "out.npz", cwd=tmp_path)
    outputs = np.load(tmp_path / "out.npz")
    for name, case in CASES.items():
        assert_close(outputs[f"{name}_out"], case.expected(pictures[name]), name)

    done = hardtack("run", every_case, "-i", "same_size=letterbox.png", cwd=tmp_path, status=2)
    assert "20 wide and 33 high" in done.stderr and "--resize" in done.stderr


@pytest.mark.slow
def test_header_and_manifest_describe_frames(every_case):
    header = (every_case / "all.h").read_text()
    assert "A frame of u8:nhwc:bgra" in header
    assert "letterbox to 10x14, then rgb = (pixel - [104, 117, 123]) * [0.0172414," in header
    (model,) = json.loads((every_case / "manifest.json").read_text())["models"]
    first = model["inputs"][0]
    assert (first["type"], first["pixels"]) == ("uint8", "u8:nhwc:bgr")
    assert first["shape"][1] == {"label": "frame_height", "min": 1, "typical": 480, "max": 65535}
    assert "crop=crop" in model["options"]["resize"]
    assert "stretch=104,117,123" in model["options"]["mean"]


EXTREME_FRAMES = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "crop.c"

int main(void) {
  static _Alignas(64) unsigned char workspace[CROP_WORKSPACE_BYTES];
  const int64_t sizes[][2] = {{1, 65535}, {65535, 1}, {0, 9}, {9, 0}, {65536, 1}, {-1, 1}};
  for (int i = 0; i < 6; ++i) {
    const int64_t pixels = sizes[i][0] * sizes[i][1];
    const size_t bytes = pixels > 0 ? 3 * pixels : 1;
    float y[3 * 10 * 14] = {0};
    const hardtack_tensor frame = {memset(malloc(bytes), 7, bytes), bytes, 3, {sizes[i][0], sizes[i][1], 3}};
    hardtack_tensor output = {y, sizeof y};
    const hardtack_context context = {
        .size = sizeof context, .workspace = workspace, .workspace_bytes = sizeof workspace};
    const int status = crop_invoke(&context, &frame, &output, NULL);
    printf("%s ", status == HARDTACK_BAD_SHAPE ? "refused" : status == 0 && y[419] == 7 ? "ok" : "?");
    free(frame.data);
  }
}
"""  # noqa: E501


@pytest.mark.slow
def test_extreme_frames_give_a_status(hardtack, tmp_path):
    model = tiny_models.identity(tmp_path, PICTURE)
    options = ["--pixels", "x=u8:hwc:bgr", "--resize", "crop", "--emit", "source"]
    hardtack("build", f"crop={model}", *options, "-o", tmp_path)
    folder = tmp_path / "host"
    (folder / "main.c").write_text(EXTREME_FRAMES)
    sanitize = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    subprocess.run(["clang", *sanitize, "main.c", "-o", "main"], cwd=folder, check=True)
    said = subprocess.check_output([folder / "main"], text=True)
    assert said.split() == ["ok"] * 2 + ["refused"] * 4


@pytest.mark.slow
def test_verify_with_a_convolution_and_large_frames(hardtack, tmp_path):
    text = """(float[n, 3, 32, 32] x) => (float[n, 4, 32, 32] y) {
        y = Conv <pads = [1, 1, 1, 1]> (x, w)
    }"""
    model = tiny_models.save(tmp_path / "m.onnx", text, w=noise(4, 3, 3, 3) / np.float32(99) - 1)
    options = ["--pixels", "x=f32:nhwc:bgr", "--resize", "letterbox", *NORMALISE]
    done = hardtack("verify", model, *options, "--dim", "frame_width=1:1280:1920")
    assert "[1, 480, 1280, 3]" in done.stdout and "warning" not in done.stdout


def test_the_frame_is_not_copied(hardtack, tmp_path):
    model = tiny_models.identity(tmp_path, "float[1, 3, 224, 224]")
    for colours in ["bgr", "gray"]:
        options = ["--pixels", f"x=u8:nhwc:{colours}", "--resize", "letterbox", *NORMALISE]
        hardtack("build", model, *options, "--emit", "source", "-o", tmp_path)
        header = (tmp_path / "host" / "same.h").read_text()
        assert int(header.split("#define SAME_WORKSPACE_BYTES")[1].split()[0]) < 2 * 224 * 224 * 4


def test_integer_inputs_are_rounded_and_saturate(hardtack, tmp_path):
    model = tiny_models.identity(tmp_path, "int8[n, 16, 16, 1]")
    frames = np.stack([np.arange(256), np.arange(256)[::-1]]).astype(np.uint8).reshape(2, 16, 16)
    np.save(tmp_path / "x.npy", frames)
    options = ["--pixels", "x=u8:nhw:gray", "--mean", "128", "--scale", "1.25", "--evaluator"]
    hardtack("run", model, *options, "-i", "x.npy", "-o", "y.npy", cwd=tmp_path)
    expected = np.clip(np.round((frames - 128.0) * 1.25), -128, 127)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), expected[..., None])


def test_each_option_is_in_the_cache_key(hardtack, tmp_path):
    model = tiny_models.identity(tmp_path, PICTURE)
    base = ["--pixels", "x=u8:nhwc:rgb", "--emit", "source", "-o", tmp_path]
    changes = ["", "--pixels x=u8:nhwc:bgr", "--model-pixels bgr", "--mean 2", "--scale 2"]
    changes += ["--resize crop", "--scale 2.000001"]
    sources = set()
    for change in changes:
        hardtack("build", model, *base, *change.split())
        sources.add((tmp_path / "host" / "same.c").read_text())
    assert len(sources) == len(changes)


DYNAMIC = "float[n, 3, h, w]"
FRAME = ["frame_height", "frame_width"]


@pytest.mark.parametrize(
    ("port", "options", "frame", "taken"),
    [
        (DYNAMIC, "", ["n", "h", "w", 3], ["n", 3, "h", "w"]),
        (DYNAMIC, "--shape x=2x20x30x3", [2, 20, 30, 3], [2, 3, 20, 30]),
        (DYNAMIC, "--shape x=2x3x20x30", [2, 20, 30, 3], [2, 3, 20, 30]),
        (DYNAMIC, "--resize crop --shape x=1x3x20x30", [1, *FRAME, 3], [1, 3, 20, 30]),
        (DYNAMIC, "--resize crop --dim h=8 --dim w=9", ["n", *FRAME, 3], ["n", 3, 8, 9]),
        (DYNAMIC, "--resize crop --model-pixels 8x9 --shape x=2x5x6x3", [2, 5, 6, 3], [2, 3, 8, 9]),
        (PICTURE, "--resize crop --dim frame_height=5", [1, 5, FRAME[1], 3], [1, 3, 10, 14]),
        ("float[1, 3, 4, 4]", "", [1, 4, 4, 3], [1, 3, 4, 4]),
        ("float[1, 3, 5, 3]", "--model-pixels nhwc", [1, 3, 5, 3], [1, 3, 5, 3]),
        ("float16[a, b, c, d]", "--model-pixels nchw:8x9", ["a", 8, 9, 3], ["a", 3, 8, 9]),
        ("float[]", "--model-pixels chw:8x9", [1, 8, 9, 3], [3, 8, 9]),
    ],
)
def test_shapes(hardtack, tmp_path, port, options, frame, taken):
    model = tiny_models.identity(tmp_path, port)
    done = hardtack("inspect", model, "--pixels", "x=u8:nhwc:bgr", *options.split(), "--json")
    report = json.loads(done.stdout)
    assert report["inputs"][0]["pixels"] == "u8:nhwc:bgr"
    assert (report["inputs"][0]["shape"], report["outputs"][0]["shape"]) == (frame, taken)


def test_options_pick_a_model(hardtack, tmp_path):
    model = tiny_models.identity(tmp_path, PICTURE)
    options = """--pixels det:x=u8:nhwc:bgr --pixels rec:x=u8:hwc:rgb --scale 1/4 --mean rec:x=9
        --resize det:letterbox --dim frame_width=64 --emit source"""
    hardtack(
        "build", f"det={model}", f"rec={model}", f"raw={model}", *options.split(), cwd=tmp_path
    )
    manifest = json.loads((tmp_path / "dist" / "host" / "manifest.json").read_text())
    det, raw, rec = (model["options"] for model in manifest["models"])
    keys = ["pixels", "resize", "mean", "scale", "dim"]
    assert [det[key] for key in keys] == [
        ["x=u8:nhwc:bgr"],
        ["x=letterbox"],
        [],
        ["x=0.25"],
        ["frame_width=64"],
    ]
    assert [rec[key] for key in keys] == [["x=u8:hwc:rgb"], [], ["x=9"], ["x=0.25"], []]
    assert "pixels" not in raw


RGB = "--pixels x=u8:nhwc:rgb"


@pytest.mark.parametrize(
    ("port", "options", "said"),
    [
        (PICTURE, "--pixels u8:nhwc:rgb", "images=u8:nhwc:bgr"),
        (PICTURE, "--pixels x=u8:nhwc", "three words"),
        (PICTURE, "--pixels x=u16:nhwc:rgb", '"u16" is not a type'),
        (PICTURE, "--pixels x=u8:nwhc:rgb", '"nwhc" is not a layout'),
        (PICTURE, "--pixels x=u8:nhwc:yuv", '"yuv" is not an order'),
        (PICTURE, "--pixels x=u8:hw:rgb", "no axis for the channels"),
        (PICTURE, "--pixels z=u8:nhwc:rgb", "inputs are x [1, 3, 10, 14]"),
        (PICTURE, "--mean 3", "add --pixels"),
        (PICTURE, f"{RGB} --mean z=3", "add --pixels z="),
        (PICTURE, f"{RGB} --mean 1,2", "--mean has 2 numbers"),
        (PICTURE, f"{RGB} --scale 1/0", "not a finite number"),
        (PICTURE, f"{RGB} --scale 1,,2", "not a finite number"),
        (PICTURE, f"{RGB} --resize fit", "stretch, crop or letterbox"),
        (PICTURE, f"{RGB} --model-pixels 0x3", '"0x3" is out of place'),
        (PICTURE, f"{RGB} --model-pixels hwc", "one letter for each axis"),
        (PICTURE, f"{RGB} --model-pixels nhwc", "channels is 14"),
        (PICTURE, f"{RGB} --model-pixels 8x8", "height is 10"),
        (PICTURE, f"{RGB} --shape x=1x48x64x3", "--resize lets frames"),
        (PICTURE, f"{RGB} --shape x=1x10x14x4", "fits neither"),
        (PICTURE, f"{RGB} --dim frame_height=8", "not a dimension"),
        (PICTURE, f"{RGB} --resize crop --shape x=1x0x9x3", "from 1 to 65535"),
        (PICTURE, f"{RGB} --state y=x", "does not give this input"),
        (DYNAMIC, f"{RGB} --resize crop", "--model-pixels 640x640"),
        ("float[1, 3, 8, 3]", RGB, "first or last"),
        ("float[1, 784]", RGB, "which axis"),
        ("float[2, 3, 8, 8]", "--pixels x=u8:hwc:rgb", "batch is 2"),
        ("float[1, 4, 8, 8]", f"{RGB} --model-pixels nchw", "has no alpha"),
        ("bool[1, 3, 8, 8]", RGB, "cannot take a picture"),
    ],
)
def test_refusals(hardtack, tmp_path, port, options, said):
    model = tiny_models.identity(tmp_path, port)
    assert said in hardtack("inspect", model, *options.split(), status=2).stderr


def test_means_for_pixels_up_to_one_are_queried(hardtack, tmp_path):
    model = tiny_models.identity(tmp_path, PICTURE)
    done = hardtack("inspect", model, *RGB.split(), "--mean", "0.485,0.456,0.406")
    assert "0.485*255" in done.stderr
    assert "u8:nhwc:rgb, rgb = (pixel - [0.485, 0.456, 0.406])" in done.stdout
