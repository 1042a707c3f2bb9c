"""PyTorch modules and .pt2 files, against eager PyTorch."""

import dataclasses
import json
import math
from typing import NamedTuple

import numpy as np
import onnx
import onnx.parser
import pytest
import torch
import torchvision
import transformers
from hardtack import ShapeError, UsageError, build, compile
from torch import nn
from torch.export import Dim


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def assert_close(found, expected):
    expected = expected.detach().numpy()
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() <= 1e-4 * np.abs(expected).max()


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


class Pair(NamedTuple):
    add: torch.Tensor
    x: torch.Tensor


@dataclasses.dataclass
class Result:
    scores: torch.Tensor
    pair: Pair
    layers: list
    rows: int
    nothing: None = None


class Nested(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm, self.dropout = nn.BatchNorm1d(4), nn.Dropout()
        self.register_buffer("calls", torch.zeros(()))

    def forward(self, x, extra, gain=1, *, add):
        self.calls += 1
        self.last = x
        y = self.dropout(self.norm(x)) * gain + extra["bias"]
        return Result(y, Pair(add + 1, x), [y, y.argmax(1)], x.shape[0])


def test_names_and_the_modules_state():
    module = Nested()
    module.dropout.eval()
    x, bias, add = torch.randn(1, 4), torch.randn(4), torch.tensor([3, 4, 5])
    example = {"add": add, "x": x, "extra": {"bias": bias}, "gain": 3}
    seed = torch.get_rng_state()
    with pytest.warns(UserWarning, match="changes 'calls'"):
        model = compile(module, example_inputs=example, dims={"batch": (1, 9)})

    assert [part.training for part in module.modules()] == [True, True, False]
    assert module.calls == 0 == module.norm.num_batches_tracked and not hasattr(module, "last")
    assert torch.equal(seed, torch.get_rng_state())
    assert [port.name for port in model.inputs] == ["x", "extra_bias", "add"]
    x = torch.randn(4, 7).T
    outputs = model(x=x, extra_bias=bias, add=add)
    assert list(outputs) == ["scores", "pair_add", "pair_x", "layers_0", "layers_1", "rows"]
    assert_close(outputs["scores"], module.eval()(x, {"bias": bias}, 3, add=add).scores)
    assert outputs["rows"] == 7
    with pytest.raises(ShapeError):
        model(torch.randn(10, 4), bias, add)


@pytest.mark.parametrize(
    ("function", "report"),
    [
        (lambda x: x / len(x), r"froze 'x_0', axis 0 of 'x', at 8 at .*test_pytorch.py:\d+"),
        (lambda x: x + 1 if x.shape[0] > 40 else x, r"differs.*x \[\d+, 3\].*x_0 <= 40"),
        (lambda x: x + 1 if x.shape[0] == 23 else x, r"x \[23, 3\].*x_0 != 23"),
        (lambda x: x.squeeze(), r"x \[1, 3\]"),
        (lambda x: x + 1 if x.sum() > 0 else x, r"depends on a tensor's values at .*test_pytorch"),
    ],
)
def test_what_the_export_froze_is_reported(function, report, tmp_path):
    options = {"example_inputs": torch.randn(8, 3), "dims": {"x.0": (1, 64)}}
    with pytest.raises(UsageError, match=report):
        build(Function(function), targets=["pi4"], out=tmp_path / "dist", **options)
    assert not (tmp_path / "dist").exists()


def test_arithmetic_on_sizes_is_pythons():
    def sizes(x):
        n = x.shape[0]
        lengths = [-(-n // 8), math.ceil(n / 3), math.floor(n * 0.6), round(n * 0.9)]
        lengths += map(torch.sym_int, (n * 0.29, n * 0.7, n * 0.5 + 0.5))
        return [x[:length] / n**0.5 for length in lengths]

    model = compile(Function(sizes), example_inputs=torch.rand(20), dims={"length": (8, 400)})
    for n in range(8, 401):
        found = model(torch.rand(n)).values()
        assert [len(each) for each in found] == [len(each) for each in sizes(torch.rand(n))], n


def test_a_torchvision_model():
    module = torchvision.models.segmentation.lraspp_mobilenet_v3_large(
        weights_backbone=None, num_classes=3
    )
    module(torch.randn(2, 3, 64, 64))  # This gives the batch norms statistics.
    shapes = {"min": (1, 3, 32, 32), "opt": (1, 3, 64, 64), "max": (2, 3, 160, 160)}
    model = compile(module, example_inputs=torch.randn(1, 3, 64, 64), dims={"input": shapes})
    x = torch.randn(2, 3, 75, 131)
    assert_close(model(x)["out"], module.eval()(x)["out"])


def test_a_transformer():
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
    module = transformers.BertModel(
        transformers.BertConfig(vocab_size=100, num_hidden_layers=2, **sizes)
    )
    ids = torch.randint(100, (1, 16))
    example = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    model = compile(module, example_inputs=example, dims={"batch": (1, 4), "seq": (1, 512)})
    ids, mask = torch.randint(100, (3, 37)), (torch.arange(37) < torch.tensor([[37], [5], [20]]))
    outputs = model(input_ids=ids, attention_mask=mask.long())
    expected = module.eval()(ids, mask.long())
    assert list(outputs) == list(expected)
    for name in expected:
        assert_close(outputs[name], expected[name])


class Upsampler(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 2, 3, padding=1)

    def forward(self, image, mode):
        return {"large": nn.functional.interpolate(self.conv(image), scale_factor=1.5, mode=mode)}


@pytest.fixture(scope="module")
def program():
    axes = {0: Dim("batch"), 2: Dim("height", min=4, max=40), 3: 2 * Dim("half", min=2, max=20)}
    example = torch.randn(2, 3, 8, 12), "bicubic"
    return torch.export.export(Upsampler().eval(), example, dynamic_shapes=(axes, None))


def test_an_exported_program_keeps_its_ranges(program):
    model = compile(program, dims={"height": (6, 20)})
    x = torch.randn(1, 3, 19, 40)
    assert_close(model(image=x)["large"], program.module()(x, "bicubic")["large"])
    for shape in [(1, 3, 21, 40), (1, 3, 19, 42)]:
        with pytest.raises(ShapeError):
            model(torch.randn(shape))
    with pytest.raises(UsageError, match="exported for 4:40"):
        compile(program, dims={"height": (6, 41)})


def test_the_command_takes_a_pt2(program, hardtack, tmp_path):
    path = tmp_path / "up.pt2"
    torch.export.save(program, path)
    x = torch.randn(3, 3, 7, 10)
    np.save(tmp_path / "x.npy", x.numpy())
    hardtack("run", path, "-i", "x.npy", "-o", "y.npz", cwd=tmp_path)
    assert_close(np.load(tmp_path / "y.npz")["large"], program.module()(x, "bicubic")["large"])

    # The conversion is in the cache now, so a Python that cannot start does no harm.
    no_python = {"PYTHONHOME": tmp_path}
    hardtack("verify", path, "--dim", "image_0=1", env=no_python)
    assert "image_2" in hardtack("inspect", path, env=no_python).stdout
    hardtack("build", path, "--depfile", "up.d", cwd=tmp_path, env=no_python)
    assert (tmp_path / "dist/host/up").is_file() and "up.pt2" in (tmp_path / "up.d").read_text()
    for option in (["--dim", "image_2=4:41"], ["--shape", "image=1x3x3x8"]):
        assert "exported for 4:40" in hardtack("inspect", path, *option, status=2).stderr

    path.write_bytes(path.read_bytes()[:1000])
    assert "cut short" in hardtack("inspect", path, status=2).stderr


def test_a_chain_follows_the_ranges_of_a_later_pt2(hardtack, tmp_path):
    text = "graph (float[n, 4] x) => (float[n, 4] y) { y = Neg(x) }"
    first = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 18]> {text}')

    def chain_for(most_rows):
        axes = ({0: Dim("rows", max=most_rows)},)
        program = torch.export.export(nn.ReLU(), (torch.ones(2, 4),), dynamic_shapes=axes)
        torch.export.save(program, tmp_path / "relu.pt2")
        return compile([first, tmp_path / "relu.pt2"], chain=True, name="both")

    x = torch.randn(6, 4)
    with pytest.raises(ShapeError):
        chain_for(4)(x)
    [y] = chain_for(8)(x).values()
    assert_close(y, (-x).relu())

    onnx.save(first, tmp_path / "first.onnx")
    hardtack("build", "first.onnx", "relu.pt2", "--chain", "--emit=source", cwd=tmp_path)
    [model] = json.loads((tmp_path / "dist/host/manifest.json").read_text())["models"]
    assert model["options"]["chain"] == ["relu.pt2"]


def test_a_program_that_was_exported_with_keywords():
    x = torch.rand(3)
    program = torch.export.export(Function(torch.exp), (), {"x": x})
    assert_close(compile(program)(x)["output"], x.exp())


def test_interpolate_becomes_a_tensorrt_plugin(tmp_path):
    def to_the_inputs_size(x):
        return nn.functional.interpolate(x[:, :, ::2].tanh(), x.shape[2:], mode="bilinear").relu()

    options = {"example_inputs": torch.rand(1, 2, 12, 10), "dims": {"height": (4, 64)}}
    module = Function(to_the_inputs_size)
    [built] = build(module, "jetson-orin", "tensorrt", tmp_path, plugin="upsample_*", **options)
    graph = onnx.load(built.folder / f"{built.name}_plugin.onnx").graph
    [plugin] = [node for node in graph.node if node.domain]
    producers = {node.output[0]: node.op_type for node in graph.node}
    assert {producers.get(name, name) for name in plugin.input} == {"x", "Tanh"}
    assert [node.op_type for node in graph.node if plugin.output[0] in node.input] == ["Relu"]
