"""Data files, in and out. The evaluator runs identity models, so that nothing is compiled."""

import json
import struct
import wave
import zlib

import numpy as np
import onnx
import pytest
from PIL import Image, ImageOps

import tiny_models

TABLE = np.array([[1.5, -2, 3], [4, 5.25, 600]], np.float32)
PIXELS = np.random.default_rng(0).integers(0, 256, (5, 6, 3), dtype=np.uint8)


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def seen(hardtack, tmp_path):
    """What an input of type `port` receives from a file."""

    def run(port, *arguments):
        model = tiny_models.identity(tmp_path, port)
        hardtack("run", model, "--evaluator", "-o", "out.npy", "-i", *arguments)
        return np.load("out.npy")

    return run


@pytest.fixture
def refusal(hardtack, tmp_path):
    def run(port, *arguments):
        model = tiny_models.identity(tmp_path, port)
        done = hardtack("run", model, "--evaluator", "-i", *arguments, status=2)
        assert done.stdout == ""
        assert done.stderr.startswith("error: ")
        return done.stderr

    return run


def written(name, content):
    with open(name, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
    return name


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


@pytest.mark.parametrize(
    "array",
    [TABLE.astype(np.float64), TABLE.astype(">f4"), np.asfortranarray(TABLE)],
    ids=["float64", "big-endian", "Fortran order"],
)
def test_arrays_as_numpy_saves_them(seen, array):
    np.save("x.npy", array)
    np.savez_compressed("x.npz", x=array)
    assert_same(seen("float[2, 3]", "x.npy"), TABLE)
    assert_same(seen("float[2, 3]", "x.npz"), TABLE)


def test_integers_convert_only_if_they_keep_their_value(seen, refusal):
    np.save("x.npy", np.array([1, 300], np.int32))
    assert_same(seen("int64[2]", "x.npy"), np.array([1, 300]))
    message = refusal("uint8[2]", "x.npy")
    assert "x.npy" in message and '"x"' in message and "300" in message
    assert "0.5" in refusal("int64[2]", written("x.csv", "1,0.5"))


def test_onnx_tensor(seen):
    onnx.save_tensor(onnx.numpy_helper.from_array(TABLE, "any name"), "x.pb")
    assert_same(seen("float[2, 3]", "x.pb"), TABLE)


def test_odd_file_names(seen):
    name = written("é a=b.CSV", "7")
    assert seen("float[1]", name) == [7]
    assert seen("float[1]", f"x={name}") == [7]


def test_unknown_rank_comes_from_the_file(seen):
    np.save("x.npy", TABLE)
    assert_same(seen("float[]", "x.npy"), TABLE)


class TestSeveralInputs:
    @pytest.fixture
    def run(self, hardtack, tmp_path):
        model = tiny_models.pair(tmp_path)
        np.save("a.npy", TABLE)
        np.save("b.npy", np.array([7, 8]))
        np.savez("b.npz", b=np.array([7, 8]))
        np.savez("wrong.npz", TABLE)
        written("both.json", json.dumps({"b": [7, 8], "a": TABLE.tolist()}))
        return lambda line, status=0: hardtack(
            "run", model, "--evaluator", *line.split(), status=status
        )

    @pytest.mark.parametrize(
        "inputs",
        [
            "-i a.npy b.npy",
            "-i a.npy -i b.npy",
            "-i b=b.npy a=a.npy",
            "-i b.npy a=a.npy",
            "-i b.npz a.npy",
            "-i both.json",
        ],
    )
    def test_by_name_or_order(self, run, inputs):
        run(f"{inputs} -o out.npz")
        assert_same(np.load("out.npz")["c"], TABLE)
        assert_same(np.load("out.npz")["d"], np.array([7, 8]))

    @pytest.mark.parametrize(
        ("inputs", "cause"),
        [
            ("-i a.npy", 'missing input "b"'),
            ("", 'missing inputs "a", "b"'),
            ("-i z=a.npy", 'no input named "z"'),
            ("-i wrong.npz", 'no input named "arr_0"'),
            ("-i a.npy b.npy b.npy", "no input is left"),
        ],
    )
    def test_a_mistake_lists_the_inputs(self, run, inputs, cause):
        message = run(inputs, status=2).stderr
        assert cause in message
        assert '"a" (float32[m, n]), "b" (int64[k])' in message

    def test_given_twice(self, run):
        assert "already given by b.npz" in run("-i b.npz b=b.npy", status=2).stderr

    def test_npy_holds_only_one_output(self, run):
        assert "2 outputs" in run("-i both.json -o out.npy", status=2).stderr


@pytest.mark.parametrize(
    ("shape", "cure"),
    [((3, 5, 6), "x[None]"), ((1, 5, 6, 3), "transpose(0, 3, 1, 2)"), ((2,), "that shape")],
)
def test_wrong_shape(refusal, shape, cure):
    np.save("x.npy", np.zeros(shape))
    message = refusal("float[n, 3, 5, 6]", "x.npy")
    assert "float32[n, 3, 5, 6]" in message and str(list(shape)) in message and cure in message


@pytest.mark.parametrize("extension", ["npy", "npz", "pb", "json", "csv", "png", "wav", "xlsx"])
def test_unreadable_file_is_named(refusal, extension):
    assert f"absent.{extension}" in refusal("float[2]", f"absent.{extension}")
    for content in (b"", b"\xff\x00rubbish" * 4):
        assert f"bad.{extension}" in refusal("float[2]", written(f"bad.{extension}", content))


@pytest.mark.parametrize(
    "content",
    [
        "1.5,-2,3\n4,5.25,6e2\n",
        "\ufeffa,b,c\r\n1.5, -2, +3\r\n\r\n4,5.25,600\r\n,,\r\n",
        "Results, 2nd run\n\na;b;c\n1,5;-2;3;\n4;5,25;600;",
        '"1,5","-2","3"\n"4","5,25","600"',
        "# saved by NumPy\n1.5 -2  3\n 4 5.25 600\n",
        "a\tb\tc\n1.5\t-2\t3\n4\t5.25\t600\n".encode("utf-16"),
        "Größe;b;c\r1,5;-2;3\r4;5,25;600".encode("cp1252"),
        "sep=|\n1.5|-2|3\n4|5.25|600",
        "1.5,\t-2,\t3\n\t\n4,\t5.25,\t600",
        ",0,1,2\n0,1.5,-2.0,3.0\n1,4.0,5.25,600.0\n",
        '"","a","b","c"\n"1",1.5,-2,3\n"2",4,5.25,600\n',
        ",a,b,c\nfirst,1.5,-2,3\nsecond,4,5.25,600\n",
        ";Titel;;\n;;;\n;a;b;c\n;1,5;-2;3\n;4;5,25;600\n;;;\n",
    ],
    ids=[
        "clean",
        "Windows",
        "German",
        "quoted",
        "spaces",
        "UTF-16",
        "code page",
        "declared separator",
        "comma and tab",
        "pandas",
        "R",
        "row labels",
        "margin",
    ],
)
def test_csv_as_people_save_it(seen, content):
    assert_same(seen("float[m, n]", written("x.csv", content)), TABLE)


@pytest.mark.parametrize(
    "heading",
    [
        "2024-05-01",
        "Run,2",
        "Date:,01.05.2024,\n,,",
        "2024\nSamples,2,\nGain,1,2\na,b,c\nm/s,1/s,%",
        "温度1,温度2,温度3",
        "500nm,510nm,520nm",
        "NA,EU,Asia",
        '"two\nlines","a ""b"", 1",c',
    ],
)
def test_csv_headings(seen, heading):
    assert_same(seen("float[m, n]", written("x.csv", f"{heading}\n1.5,-2,3\n4,5.25,600")), TABLE)


@pytest.mark.parametrize(
    ("port", "content", "values"),
    [
        ("float[1, 3]", "0,1,2\n7,8,9", [[7, 8, 9]]),
        ("float[2, 3]", "0,1,2\n7,8,9", [[0, 1, 2], [7, 8, 9]]),
        ("float[n, 3]", "0.0,1,2\n7,8,9", [[0, 1, 2], [7, 8, 9]]),
        ("float[n]", "0\n7\n8", [0, 7, 8]),
        ("float[n]", "Wert\n1,5\n-2,25", [1.5, -2.25]),
        ("float[n]", "3\n1,5", [3, 1.5]),
        ("float[n]", "1,5\n3", [1.5, 3]),
        ("float[m, n]", "1,5\n2,25", [[1, 5], [2, 25]]),
        ("float[m, n]", "1,125;2", [[1.125, 2]]),
        ("float[n]", "1e999\n1e-999", [np.inf, 0]),
    ],
)
def test_csv_that_its_input_or_its_style_explains(seen, port, content, values):
    assert seen(port, written("x.csv", content)).tolist() == values


@pytest.mark.parametrize(
    ("port", "content", "cause"),
    [
        ("float[m, n]", ",a\n7,1\n3,2", "column 1 has no name"),
        ("float[m, n]", "1,2\n,\n3,4", "line 2: cannot tell whether it is blank"),
        ("float[m, n]", "a,b\n,\n3,4", "line 2: cannot tell whether it is blank"),
        ("float[n]", '""\n1.5', "line 1: cannot tell whether it is blank"),
        ("float[n]", '1.5\n""', "line 2: cannot tell whether it is blank"),
        ("float[m, n]", "a,b\n1,\n2,", "line 2: column 2 is empty"),
        ("float[m, n]", "Wert\n1,5\n2,25", '"1,5" is one number or two'),
        ("float[m, n]", "1,2\n3,4\n5", '"1,2" is one number or two'),
        ("float[n]", "1,5\n2,25", '"1,5" is one number or two'),
        ("float[n]", "5kg\n6", '"5kg"'),
        ("float[n]", "#NAME?\n6", '"#NAME?"'),
        ("float[n]", "1,2,3\nsum\n6", 'line 2: column 1 holds "sum"'),
        ("float[m, n]", ",a\nfirst,1\nsecond,oops\nthird,3", '"oops"'),
        ("float[n]", "1,2".encode("utf-32"), "not text in UTF-8"),
    ],
)
def test_csv_with_two_meanings_is_refused(refusal, port, content, cause):
    assert cause in refusal(port, written("x.csv", content))


@pytest.mark.parametrize(
    ("port", "content", "values", "doubt"),
    [
        ("float[n, 3]", "0,1,2\n1.5,-2.0,3.0", [[0, 1, 2], [1.5, -2, 3]], "numbers the columns"),
        ("float[n]", "0\n1.5\n2.0", [0, 1.5, 2], "numbers the columns"),
        ("float[m, n]", "1.125;2\n3;12.500", [[1.125, 2], [3, 12.5]], "could mark thousands"),
    ],
)
def test_a_clean_csv_that_could_mean_more_is_read_with_a_warning(
    hardtack, tmp_path, port, content, values, doubt
):
    model = tiny_models.identity(tmp_path, port)
    done = hardtack("run", model, "--evaluator", "-o", "out.npy", "-i", written("x.csv", content))
    assert doubt in done.stderr
    assert np.load("out.npy").tolist() == values


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,2,3\n4,5", "line 2 has a length of 2"),
        ("1,,3", "line 1: column 2 is empty"),
        ("1,N/A,3\n4,5,6", 'line 1: column 2 holds "N/A"'),
        ("1,2,3\n#DIV/0!,5,6", 'line 2: column 1 holds "#DIV/0!"'),
        ("N/A\n1\n2\n3", 'line 1: column 1 holds "N/A"'),
        ("oops 2 3\n4 5 6", 'line 1: column 1 holds "oops"'),
        ("1,2,3\ntotal,5,6", 'line 2: column 1 holds "total"'),
        ('"1,234",2,3', "decimals or thousands"),
        ("1.234;2,5;3", "decimals or thousands"),
        ("1,2,3,4,5,6", "shape [1, 6]"),
    ],
)
def test_doubtful_csv_is_refused(refusal, content, cause):
    assert cause in refusal("float[n, 3]", written("x.csv", content))


@pytest.mark.parametrize(
    ("port", "content", "shape"),
    [
        ("float[4]", "1\n2\n3\n4", (4,)),
        ("float[1, n]", "1\n2\n3\n4", (1, 4)),
        ("float[n, 1]", "1,2,3,4", (4, 1)),
        ("float[1, 1, 2, 2]", "1,2\n3,4", (1, 1, 2, 2)),
        ("float[n, 1, 2, 2]", "1,2,3,4\n5,6,7,8", (2, 1, 2, 2)),
        ("float", "1", ()),
    ],
)
def test_csv_takes_the_layout_of_the_input(seen, port, content, shape):
    expected = np.arange(1, np.prod(shape) + 1, dtype=np.float32).reshape(shape)
    assert_same(seen(port, written("x.csv", content)), expected)


@pytest.mark.parametrize("name", ["x.csv", "x.json"])
def test_text_keeps_large_integers(seen, name):
    numbers = "9007199254740993, -1"
    written(name, numbers if name == "x.csv" else f"[{numbers}]")
    assert_same(seen("int64[2]", name), np.array([2**53 + 1, -1]))


def test_json_round_trip(hardtack, seen, tmp_path):
    values = np.array([[0.1, np.nan], [np.inf, -np.inf]], np.float32)
    written("x.json", json.dumps({"x": values.tolist()}))
    model = tiny_models.identity(tmp_path, "float[2, 2]")
    hardtack("run", model, "--evaluator", "-i", "x.json", "-o", "y.JSON")
    document = json.loads((tmp_path / "y.JSON").read_text())
    assert document == {"y": [[0.1, "NaN"], ["Infinity", "-Infinity"]]}
    assert_same(seen("float[2, 2]", written("x.json", json.dumps(document["y"]))), values)


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff\r\n" + json.dumps(TABLE.tolist(), indent=1).replace("\n", "\r\n\r\n"),
        json.dumps({"x": TABLE.tolist()}).encode("utf-16"),
        json.dumps([["Run 2"], ["a", "b", "c"], *TABLE.tolist()]),
        '[["1,5", "-2", "3"], ["4", "5,25", "600"]]',
    ],
    ids=["Windows", "UTF-16", "heading", "decimal commas"],
)
def test_json_as_people_save_it(seen, content):
    assert_same(seen("float[m, n]", written("x.json", content)), TABLE)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[[1, 2], [3]]", "ragged"),
        ("[[1, 2], [3, null]]", "found null"),
        ("[[1, 2],\n [3, 4]", "line 2"),
        ('{"x": [1], "x": [2]}', "twice"),
        ("[" * 100_000 + "]" * 100_000, "16 deep"),
        ('[["1,234", 2], [3, 4]]', "decimals or thousands"),
        ('[["N/A", "N/A"], [1, 2], [3, 4]]', 'found "N/A"'),
        ('[{"a": 1, "b": 2}]', 'orient="values"'),
        ('{"title": "Run 2", "x": [[1, 2], [3, 4]]}', 'no input named "title"'),
    ],
    ids=["ragged", "null", "cut short", "repeated key", "deep", "comma", "N/A", "records", "title"],
)
def test_bad_json(refusal, content, cause):
    assert cause in refusal("float[2, 2]", written("x.json", content))


class TestImages:
    def test_layouts(self, seen):
        Image.fromarray(PIXELS).save("x.PNG")
        scaled = (PIXELS / 255).astype(np.float32)
        assert_same(seen("float[n, 3, h, w]", "x.PNG"), scaled.transpose(2, 0, 1)[None])
        assert_same(seen("float[1, 5, 6, 3]", "x.PNG"), scaled[None])
        assert_same(seen("uint8[h, w, 3]", "x.PNG"), PIXELS)

    @pytest.mark.parametrize("port", ["[5, 6]", "[n, 5, 6]", "[1, 1, 5, 6]", "[n, 30]"])
    def test_colour_to_grey(self, seen, port):
        image = Image.fromarray(PIXELS)
        image.save("x.png")
        assert_same(seen(f"uint8{port}", "x.png").reshape(5, 6), np.array(image.convert("L")))

    @pytest.mark.parametrize("mode", ["L", "LA", "P", "RGBA", "1"])
    def test_other_modes_to_colour(self, seen, mode):
        image = Image.fromarray(PIXELS).convert(mode)
        image.save("x.png")
        assert_same(seen("uint8[5, 6, 3]", "x.png"), np.array(image.convert("RGB")))

    def test_16_bits(self, seen):
        depths = np.array([[0, 1], [40000, 65535]], np.uint16)
        Image.fromarray(depths).save("x.png")
        assert_same(seen("uint16[2, 2]", "x.png"), depths)
        assert_same(seen("float[2, 2]", "x.png"), (depths / 65535).astype(np.float32))

    def test_16_bits_of_colour(self, seen):
        """Pillow does not write these."""

        def chunk(kind, data):
            checksum = struct.pack(">I", zlib.crc32(kind + data))
            return struct.pack(">I", len(data)) + kind + data + checksum

        colours = np.array([[[1, 40000, 65535], [256, 257, 258]]], np.uint16)
        header = chunk(b"IHDR", struct.pack(">II5B", 2, 1, 16, 2, 0, 0, 0))
        data = chunk(b"IDAT", zlib.compress(b"\0" + colours.astype(">u2").tobytes()))
        written("x.png", b"\x89PNG\r\n\x1a\n" + header + data + chunk(b"IEND", b""))
        assert_same(seen("uint16[h, w, 3]", "x.png"), colours)

    def test_transparency_is_kept_or_its_loss_is_told(self, hardtack, seen, tmp_path):
        def warning():
            model = tiny_models.identity(tmp_path, "uint8[h, w, 3]")
            return hardtack("run", model, "--evaluator", "-i", "x.png").stderr

        Image.fromarray(PIXELS).convert("RGBA").save("x.png")
        assert warning() == ""
        Image.fromarray(PIXELS).quantize(4).save("x.png", bits=2, transparency=1)
        assert "transparent pixels" in warning()
        assert_same(seen("uint8[h, w, 4]", "x.png"), np.array(Image.open("x.png").convert("RGBA")))

    @staticmethod
    def save_turned(name, orientation, endian=">"):
        exif = Image.Exif()
        exif.endian = endian
        exif.update({0x10F: "A camera", 0x112: orientation})
        Image.fromarray(PIXELS).save(name, exif=exif, subsampling=0)
        return name

    @pytest.mark.parametrize("orientation", range(10))
    @pytest.mark.parametrize(
        ("name", "endian", "rounding"), [("x.png", ">", 0), ("x.JPEG", "<", 2)]
    )
    def test_exif_orientation(self, seen, name, endian, rounding, orientation):
        upright = ImageOps.exif_transpose(Image.open(self.save_turned(name, orientation, endian)))
        np.testing.assert_allclose(seen("int32[h, w, 3]", name), np.array(upright), 0, rounding)

    def test_a_turn_explains_a_misfit(self, refusal):
        message = refusal("float[3, 5, 6]", self.save_turned("x.jpg", 6))
        assert "5 wide and 6 high, once turned" in message

    @pytest.mark.parametrize("exif", [b"MM", b"II*\0\xff\xff\xff\xff", b"MM\0*\0\0\0\x08\xff\xff"])
    def test_damaged_exif_turns_nothing(self, seen, exif):
        Image.fromarray(PIXELS).save("x.png", exif=exif)
        assert_same(seen("uint8[h, w, 3]", "x.png"), PIXELS)

    def test_jpeg(self, seen):
        Image.fromarray(PIXELS).save("x.jpg", subsampling=0)
        difference = seen("int32[5, 6, 3]", "x.jpg") - np.array(Image.open("x.jpg"))
        assert np.abs(difference).max() <= 2  # The standard lets decoders round differently.

    def test_refusals(self, seen, refusal):
        Image.fromarray(PIXELS).save("x.png")
        assert "6 wide and 5 high" in refusal("float[1, 3, 8, 8]", "x.png")
        assert "first or last" in refusal("float[n, c, h, w]", "x.png")
        assert seen("float[n, c, h, w]", "x.png", "--shape", "x=1x3x5x6").shape == (1, 3, 5, 6)


class TestSound:
    STEREO = np.array([[0, 16384], [-32768, 0], [8192, 8192]], np.int16)

    def save(self, data, width):
        with wave.open("x.wav", "wb") as file:
            file.setparams((2, width, 16000, 0, "NONE", ""))
            file.writeframes(data)
        return "x.wav"

    def test_layouts(self, seen):
        name = self.save(self.STEREO.tobytes(), 2)
        scaled = self.STEREO.astype(np.float32) / 32768
        assert_same(seen("float[n, t]", name), scaled.mean(axis=1)[None])
        assert_same(seen("float[1, 2, t]", name), scaled.T[None])
        assert_same(seen("int16[t, 2]", name), self.STEREO)
        assert_same(seen("float[n, t, 1]", name), scaled.mean(axis=1)[None, :, None])

    def test_a_misfit_names_the_channels(self, refusal):
        name = self.save(self.STEREO.tobytes(), 2)
        assert "3 samples in 2 channels" in refusal("float[1, 8]", name)

    def test_encodings(self, seen, tmp_path):
        samples = self.STEREO.ravel().tolist()
        wide = b"".join((s * 256).to_bytes(3, "little", signed=True) for s in samples)
        assert_same(seen("int16[t, 2]", self.save(wide, 3)), self.STEREO)
        narrow = bytes(s // 256 + 128 for s in samples)
        assert_same(seen("int16[t, 2]", self.save(narrow, 1)), self.STEREO)
        floats = (
            tmp_path / self.save((self.STEREO / 32768).astype("<f4").tobytes(), 4)
        ).read_bytes()
        written("x.wav", floats[:20] + struct.pack("<H", 3) + floats[22:])
        assert_same(seen("int16[t, 2]", "x.wav"), self.STEREO)

    def save_extensible(self, encoding, data, frame_bytes, bits):
        """As ffmpeg writes to a pipe: with a chunk of tags, and no lengths."""
        guid = struct.pack("<H", encoding) + bytes.fromhex("000000001000800000aa00389b71")
        fields = (0xFFFE, 2, 16000, 16000 * frame_bytes, frame_bytes, bits, 22, bits, 3)
        form = b"fmt \x28\0\0\0" + struct.pack("<2H2I4HI", *fields) + guid
        tags = b"LIST\5\0\0\0INFO.\0"
        unknown = b"\xff" * 4
        return written(
            "x.WAV", b"RIFF" + unknown + b"WAVE" + form + tags + b"data" + unknown + data
        )

    def test_extensible(self, seen, refusal):
        samples = np.array([[1, -1], [2**23 - 1, -(2**23)]], "<i4")
        scaled = samples / 2**23
        packed = samples.reshape(-1, 1).view(np.uint8)[:, :3].tobytes()
        for layout in (
            (1, packed, 6, 24),
            (1, (samples << 8).tobytes(), 8, 32),
            (3, scaled.astype("<f4").tobytes(), 8, 32),
            (3, scaled.tobytes(), 16, 64),
        ):
            assert_same(seen("double[t, 2]", self.save_extensible(*layout)), scaled)
        padded = self.save_extensible(1, samples.tobytes(), 8, 24)
        assert "24 bits lie in a frame of 8 bytes" in refusal("double[t, 2]", padded)

    def test_a_recorder_that_never_filled_in_the_length(self, seen, tmp_path):
        header = (tmp_path / self.save(b"", 2)).read_bytes()
        name = written("x.wav", header + self.STEREO.tobytes())
        assert_same(seen("int16[t, 2]", name), self.STEREO)

    def test_cut_short(self, refusal, tmp_path):
        whole = (tmp_path / self.save(self.STEREO.tobytes(), 2)).read_bytes()
        assert "cut short" in refusal("float[t]", written("x.wav", whole[:-3]))


class TestPictures:
    @pytest.fixture
    def draw(self, hardtack, tmp_path):
        def run(array, status=0):
            np.save("x.npy", array)
            model = tiny_models.identity(tmp_path, "float[]")
            done = hardtack(
                "run", model, "--evaluator", "-i", "x.npy", "-o", "y.png", status=status
            )
            return np.array(Image.open("y.png")) if status == 0 else done.stderr

        return run

    def test_layouts(self, draw):
        assert_same(draw(PIXELS[..., 0] / 255), PIXELS[..., 0])
        assert_same(draw(PIXELS[None] / 255), PIXELS)
        assert_same(draw(PIXELS.transpose(2, 0, 1) / 255), PIXELS)

    def test_a_batch_is_a_grid(self, draw):
        a, b, c = batch = PIXELS.transpose(2, 0, 1)
        assert_same(draw(batch[:, None] / 255), np.block([[a, b], [c, np.zeros_like(c)]]))

    @pytest.mark.parametrize(
        ("values", "levels"),
        [
            ([0.2, 0.4], [51, 102]),
            ([-0.02, 1.02], [0, 255]),
            ([-0.6, 0.6], [51, 204]),
            ([7, 200], [7, 200]),
            ([-500, 300], [0, 255]),
            ([np.nan, 1], [0, 255]),
        ],
    )
    def test_range(self, draw, values, levels):
        assert draw(np.array([values])).tolist() == [levels]

    def test_a_vector_is_no_picture(self, draw):
        assert "not a picture" in draw(np.zeros(5), status=2)
