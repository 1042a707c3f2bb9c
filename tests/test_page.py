"""`inspect --html`: the page's data, its layout of graphs, and what a browser makes of it."""

import itertools
import json
import random
import re
import shutil
import subprocess
from html.parser import HTMLParser

import numpy as np
import onnx
import pytest

import devices
import tiny_models
from conftest import ROOT

MARKUP = [
    "</script><script>document.title='taken'</script>",
    "<!--<script>",
    "<img src=x onerror=\"document.title='taken'\">",
    "]]></style></svg><marquee>&amp;",
    "__proto__",
    "\u202egnp.exe\u2028\x1b[2J",
]


class Document(HTMLParser):
    """The tags of a page with their attributes, and its runs of text under the latest tag."""

    def __init__(self, text):
        super().__init__()
        self.tags = []
        self.texts = []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.tags and text.strip():
            self.texts.append((*self.tags[-1], text))

    def data(self):
        (text,) = [text for _, attributes, text in self.texts if attributes.get("id") == "data"]
        return json.loads(text)


def block(folder):
    """Two convolutions of one input, which are added, pooled and classified."""
    text = """(float[batch, 8, 12, 12] x) => (float[batch, 5] y) {
        a = Conv<pads = [1, 1, 1, 1]>(x, wide)
        b = Relu(a)
        c = Conv(x, narrow)
        d = Add(b, c)
        e = GlobalAveragePool(d)
        f = Flatten(e)
        y = MatMul(f, classes)
    }"""
    shapes = {"wide": (16, 8, 3, 3), "narrow": (16, 8, 1, 1), "classes": (16, 5)}
    normal = np.random.default_rng(0).standard_normal
    weights = {name: normal(shape, np.float32) for name, shape in shapes.items()}
    return tiny_models.save(folder / "block.onnx", text, **weights)


def marked_up(folder):
    model = onnx.load(tiny_models.rename_input(block(folder), MARKUP[0]))
    for node, name in zip(model.graph.node, itertools.cycle(MARKUP)):
        node.name = name
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_param = MARKUP[2]
    model.producer_name = MARKUP[3]
    onnx.helper.set_model_props(model, {name: name for name in MARKUP})
    onnx.save(model, folder / "marked.onnx")
    return folder / "marked.onnx"


@pytest.fixture
def page_of(hardtack, tmp_path):
    def write(model, *flags, **options):
        hardtack("inspect", model, "--html", tmp_path / "page.html", *flags, **options)
        return Document((tmp_path / "page.html").read_text(encoding="ascii"))

    return write


@pytest.fixture(scope="module")
def timed_page(hardtack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    hardtack("inspect", marked_up(folder), "--html", folder / "page.html", "--time", "0.02")
    return folder / "page.html"


def test_the_graph_before_fusion_is_the_files(page_of, tmp_path):
    path = block(tmp_path)
    nodes = onnx.load(path).graph.node
    data = page_of(path, "--time", "0").data()
    assert [(item["name"], item["kind"]) for item in data["operators"]] == [
        (node.name, node.op_type) for node in nodes
    ]
    numbers = {"x": 0} | {node.output[0]: 1 + i for i, node in enumerate(nodes)}
    reads = [sorted(numbers[name] for name in node.input if name in numbers) for node in nodes]
    assert data["operator_sources"] == [[], *reads, [numbers["y"]]]


@pytest.mark.parametrize("target", ["host", "pi4", "cuda", "solana"])
def test_steps_buffers_and_weights_add_up(page_of, tmp_path, target):
    data = page_of(block(tmp_path), "-t", target, "--dim", "batch=1", "--time", "0").data()
    inspection, steps, sources = data["inspection"], data["steps"], data["step_sources"]

    reached = {len(sources) - 1}
    for item in reversed(range(len(sources))):
        assert all(source < item for source in sources[item])
        reached |= set(sources[item]) if item in reached else set()
    # The output comes from the input by every step, but for those that check Solana's inputs.
    assert reached >= {0} | {1 + i for i, step in enumerate(steps) if step["weights_bytes"]}
    assert target == "solana" or reached == set(range(len(steps) + 2))
    assert all(sources[1:])
    computed = {data["operators"][i]["kind"] for step in steps for i in step["operators"]}
    assert computed >= {"Conv", "Relu", "Add", "GlobalAveragePool", "MatMul"}

    assert sum(step["weights_bytes"] for step in steps) == inspection["weights_bytes"]

    workspace = data["workspace"]
    tiers = [workspace[f"{tier}_bytes"] for tier in ("planned", "scratch", "heap")]
    assert sum(tiers) == inspection["workspace_bytes"]
    buffers = workspace["buffers"]
    assert 0 <= tiers[0] - max(buffer["offset"] + buffer["bytes"] for buffer in buffers) < 64
    for a, b in itertools.combinations(sorted(buffers, key=lambda buffer: buffer["offset"]), 2):
        together = a["first"] <= b["last"] and b["first"] <= a["last"]
        assert not together or a["offset"] + a["bytes"] <= b["offset"]


def test_a_loop_is_one_operator_and_sizes_from_data_are_on_the_heap(page_of, tmp_path):
    text = """(float[4] x, int64 turns) => (int64[1, found] y) {
        grown = Loop(turns, , x) <body = body (int64 i, bool go, float[4] h)
                                          => (bool more, float[4] next) {
            more = Identity(go)
            next = Tanh(h)
        }>
        y = NonZero(grown)
    }"""
    data = page_of(tiny_models.save(tmp_path / "loop.onnx", text), "--time", "0").data()
    assert [item["kind"] for item in data["operators"]] == ["Loop", "NonZero"]
    assert data["operator_sources"] == [[], [], [0, 1], [2], [3]]
    steps = zip(data["steps"], data["inspection"]["steps"], strict=True)
    assert [step["operators"] for step, said in steps if "Tanh" in str(said["nodes"])] == [[0]]
    assert data["workspace"]["heap_bytes"] > 0
    assert data["step_sources"][-1]


def test_where_it_fits_is_what_a_build_says(hardtack, page_of, tmp_path):
    model = tiny_models.identity(tmp_path, "float[n, 300000000]")
    flags = ["--dim", "n=1:2"]
    rows = {row["name"]: row for row in page_of(model, *flags, "--time", "0").data()["targets"]}
    listed = json.loads(hardtack("targets", "--json").stdout)["targets"]
    assert list(rows) == [target["name"] for target in listed]
    for name, status in {"pi4": 0, "pi4-32": 2, "cortex-m7": 2, "solana": 2}.items():
        done = hardtack(
            "build", model, *flags, "-t", name, "--emit", "source", "-o", tmp_path, status=status
        )
        assert rows[name]["fits"] == (status == 0)
        assert status == 0 or rows[name]["refusal"] in done.stderr


def test_times_are_measured(timed_page):
    data = Document(timed_page.read_text()).data()
    benchmark = data["benchmark"]
    assert (benchmark["ran_on"], benchmark["emulated"]) == ("this machine", False)
    kernels = [step["kernel"] for step in data["inspection"]["steps"]]
    assert [step["kernel"] for step in benchmark["steps"]] == kernels
    assert sum(step["share"] for step in benchmark["steps"]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--time 0", "--time 0"),
        ("-t linux-riscv64", "emulator|qemu"),
        ("-t cuda", "GPU"),
        ("-t solana --dim batch=1", "compute units"),
        ("--cc /absent/cc", "/absent/cc"),
    ],
)
def test_times_are_never_made_up(page_of, tmp_path, flags, reason):
    data = page_of(tiny_models.layer(tmp_path), *flags.split()).data()
    assert data["benchmark"] is None
    assert re.search(reason, data["why_untimed"])


def test_without_times_the_bytes_are_the_same(hardtack, tmp_path):
    model = block(tmp_path)
    for name in ("a.html", "b.html"):
        done = hardtack("inspect", model, "--html", tmp_path / name, "--time", "0")
        assert done.stdout == hardtack("inspect", model).stdout
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--html layer.onnx", "would replace layer.onnx"),
        ("--html page.html --ir c", "neither --ir"),
        ("--threads 2", "add --html"),
        ("--html absent/page.html --time 0", "absent"),
    ],
)
def test_refusals_lose_nothing(hardtack, tmp_path, flags, cause):
    model = tiny_models.layer(tmp_path)
    before = model.read_bytes()
    assert cause in hardtack("inspect", model, *flags.split(), status=2, cwd=tmp_path).stderr
    assert list(tmp_path.iterdir()) == [model]
    assert model.read_bytes() == before


def test_names_stay_data_and_nothing_is_fetched(page_of, timed_page, tmp_path):
    page = Document(timed_page.read_text())
    assert page.tags == page_of(tiny_models.layer(tmp_path), "--time", "0").tags
    assert {item["name"] for item in page.data()["operators"]} == set(MARKUP)
    links = [found[key] for _, found in page.tags for key in ("src", "href") if key in found]
    assert all(link.startswith("#") for link in links)


def test_no_node_is_drawn_over_another_or_over_an_edge():
    if not shutil.which("node"):
        pytest.skip("node is not installed")
    choose = random.Random(0)
    sources = [
        sorted({max(node - int(choose.paretovariate(0.8)), 0) for _ in range(choose.randrange(4))})
        for node in range(1, 600)
    ]
    sources.insert(0, [])
    script = "".join(
        (ROOT / "runtime/page" / name).read_text() for name in ("units.js", "layout.js")
    )
    script += f"console.log(JSON.stringify([box.width, layOut({sources})]));"
    done = subprocess.run(["node"], input=script, capture_output=True, text=True, check=True)
    width, places = json.loads(done.stdout)
    for place, read in zip(places, sources, strict=True):
        assert all(places[i]["row"] < place["row"] <= places[i]["lastRow"] for i in read)
    for a, b in itertools.permutations(places, 2):
        assert a["row"] != b["row"] or abs(a["x"] - b["x"]) > width
        assert not a["row"] < b["row"] < a["lastRow"] or abs(a["x"] - b["x"]) > width / 2


@pytest.mark.slow
def test_in_a_browser(timed_page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("chromium is not installed")
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
    command = [browser, "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}", *offline]
    done = subprocess.run(
        [*command, "--dump-dom", timed_page.as_uri()], capture_output=True, text=True, timeout=120
    )
    page = Document(done.stdout)
    data = page.data()
    shown = [(tag, text) for tag, _, text in page.texts if tag not in ("script", "style")]
    assert ("title", "marked on host \u00b7 hardtack") in shown
    assert not {"img", "marquee"} & {tag for tag, _ in page.tags}
    assert ("td", MARKUP[0]) in shown
    assert not any("\u202e" in text or re.search("NaN|undefined", text) for _, text in shown)
    classes = [attributes.get("class", "").split()[:1] for _, attributes in page.tags]
    assert classes.count(["verdict"]) == len(data["targets"])
    assert classes.count(["node"]) == len(data["operator_sources"]) + len(data["step_sources"])


@pytest.mark.slow
def test_times_on_a_device(page_of, tmp_path_factory, tmp_path):
    with devices.serve(tmp_path_factory.mktemp("device")) as device:
        flags = ["--on", "ssh://board", "--time", "0.02"]
        data = page_of(tiny_models.layer(tmp_path), *flags, env=device.environment).data()
    assert data["inspection"]["target"] == "ssh-board"
    assert data["benchmark"]["ran_on"] == "ssh://board"
