"""What a CudaModule must do wherever its tensors are. Its user gives `device` and `options`."""

import copy
import dataclasses
import io
import json
from typing import NamedTuple

import hardtack
import pytest
import torch
from torch import nn


class Pair(NamedTuple):
    low: torch.Tensor
    high: torch.Tensor


@dataclasses.dataclass
class Result:
    pair: Pair
    named: dict
    nothing: None = None


class Nested(nn.Module):
    def __init__(self):
        super().__init__()
        self.table, self.layer = nn.Embedding(10, 4), nn.Linear(4, 3)

    def forward(self, ids, extra, gain=1, *, shift=0):
        y = self.layer(self.table(ids) + extra["bias"]) * gain + shift
        return y, Result(Pair(y.amin(1), y.amax(1)), {"all": [y.relu()], 7: y.max(1)})


class Positives(nn.Module):
    def forward(self, x):
        return x[x > 0], torch.rand_like(x)


def arguments(batch, device="cpu"):
    ids = torch.randint(10, (batch,), device=device)
    return ids, {"bias": torch.rand(4, batch, device=device).T}, 2


def assert_same(found, expected):
    assert type(found) is type(expected)
    if isinstance(expected, Result):
        found, expected = vars(found), vars(expected)
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, tuple | list):
        for pair in zip(found, expected, strict=True):
            assert_same(*pair)
    elif expected is not None:
        torch.testing.assert_close(found.cpu(), expected, rtol=1e-4, atol=1e-5)


def reloaded(value, **options):
    file = io.BytesIO()
    torch.save(value, file)
    return torch.load(io.BytesIO(file.getvalue()), **options)


class CudaModuleTests:
    @pytest.fixture(scope="class")
    @classmethod
    def net(cls):
        torch.manual_seed(0)
        return Nested()

    @pytest.fixture(scope="class")
    @classmethod
    def fast(cls, net, options):
        dims = {"batch": (1, 9)}
        return hardtack.compile(net, example_inputs=arguments(3), dims=dims, **options)

    def assert_agrees(self, fast, net, batch=2):
        ids, extra, gain = arguments(batch, self.device)
        found = fast(ids, gain=gain, extra=extra)
        assert found[0].device == ids.device
        assert_same(found, net(ids.cpu(), {"bias": extra["bias"].cpu()}, gain))

    def test_it_is_called_as_the_module_is(self, fast, net):
        for batch in (1, 9, 4, 4, 4):
            self.assert_agrees(fast, net, batch)

    def test_what_was_not_compiled_is_refused(self, fast):
        ids, extra, gain = arguments(2, self.device)
        fast(ids, extra, gain, shift=0)
        for given, named, words in [
            ((ids, extra, 3), {}, "gain is a constant, compiled as 2"),
            ((ids, extra), {}, "missing argument 'gain'"),
            ((ids, extra, gain), {"shift": 1}, "shift is a constant"),
            ((ids, {}, gain), {}, "extra must hold 'bias'"),
            ((ids.int(), extra, gain), {}, "is torch.int32, but the model takes torch.int64"),
            ((ids.tolist(), extra, gain), {}, "is a list"),
            ((ids.to("meta"), extra, gain), {}, "the inputs are on"),
            (arguments(10, self.device), {}, r"has shape \[10"),
            ((ids, arguments(3, self.device)[1], gain), {}, "cannot run at these sizes"),
        ]:
            with pytest.raises(hardtack.InputError, match=words):
                fast(*given, **named)

    def test_bad_data_is_reported(self, fast, net):
        ids, extra, gain = arguments(2, self.device)
        with pytest.raises(hardtack.DataError):
            fast(ids + 10, extra, gain)
            fast.finish()
        self.assert_agrees(fast, net)
        fast.finish()

    def test_saving_and_loading(self, fast, net):
        outer = nn.Sequential(hardtack.CudaModule())
        with pytest.raises(hardtack.UsageError, match="empty"):
            outer[0]()
        outer.load_state_dict(reloaded(nn.Sequential(fast).state_dict(), weights_only=True))
        for again in (outer[0], reloaded(fast, weights_only=False), copy.deepcopy(fast)):
            self.assert_agrees(again, net)

        newer = torch.tensor(list(json.dumps({"format": 2}).encode()), dtype=torch.uint8)
        with pytest.raises(hardtack.UsageError, match="too new: its format is 2"):
            outer[0].load_state_dict(fast.state_dict() | {"description": newer})
        with pytest.raises(RuntimeError, match="Missing key"):
            outer[0].load_state_dict(net.state_dict())

    def test_any_model_can_be_wrapped(self, fast):
        ids, extra, gain = arguments(2, self.device)
        outputs = hardtack.CudaModule(fast.model)(ids, extra_bias=extra["bias"])
        assert torch.equal(outputs["output_0"], fast(ids, extra, gain)[0])

    def test_sizes_from_data_and_random_numbers(self, options):
        with pytest.warns(UserWarning, match="random"):
            fast = hardtack.compile(Positives(), example_inputs=torch.randn(300), **options)
        x = torch.randn(300, device=self.device)
        results = []
        for seed, given in [(1, x), (1, x.abs()), (2, -x.abs())]:
            torch.manual_seed(seed)
            results.append(fast(given))
            assert torch.equal(results[-1][0], given[given > 0])
        assert torch.equal(results[0][1], results[1][1])
        assert not torch.equal(results[0][1], results[2][1])
