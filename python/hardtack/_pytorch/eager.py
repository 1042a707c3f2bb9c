"""A user's module as a function from named tensors to named tensors."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import torch

from .._runtime.errors import UsageError
from .layout import Shapes, describe
from .trees import map_arguments, name_results

Tensors = dict[str, torch.Tensor]

_NUMBERS = {
    (bool, torch.SymBool): torch.bool,
    (int, torch.SymInt): torch.int64,
    (float, torch.SymFloat): torch.float32,
}


class Eager:
    """Arguments that are not tensors are constants. `notes` collects what the user should hear."""

    def __init__(self, module: torch.nn.Module, arguments: inspect.BoundArguments) -> None:
        tensors = chain(module.parameters(), module.buffers())
        is_on_cpu = all(tensor.device.type == "cpu" for tensor in tensors)
        self.module = module if is_on_cpu else copy.deepcopy(module).cpu()
        self.examples: Tensors = {}
        self.notes: dict[str, None] = {}
        self.is_random = False
        self.arguments = map_arguments(arguments, self._keep_example)

    def shapes(self) -> Shapes:
        return {name: tuple(example.shape) for name, example in self.examples.items()}

    def forward(self, inputs: Mapping[str, torch.Tensor]) -> Any:
        """What the module itself returns."""
        bound = map_arguments(self.arguments, inputs.get)
        return self.module(*bound.args, **bound.kwargs)

    def call(self, inputs: Mapping[str, torch.Tensor]) -> Tensors:
        """The bare call, which the exporter traces."""
        outputs = {}
        for name, leaf in name_results(self.forward(inputs), inputs).items():
            dtype = next((t for kinds, t in _NUMBERS.items() if isinstance(leaf, kinds)), None)
            if isinstance(leaf, torch.Tensor):
                outputs[name] = leaf
            elif dtype:
                outputs[name] = torch.scalar_tensor(leaf, dtype=dtype)
            else:
                self.notes[f"the result '{name}', a {type(leaf).__name__}, is left out"] = None
        return outputs

    def run(self, inputs: Tensors) -> Tensors:
        """A call that leaves the inputs, the module and the random numbers as they were."""
        with self.borrowed():
            seed = torch.get_rng_state()
            outputs = self.call({name: tensor.clone() for name, tensor in inputs.items()})
            self.is_random |= not torch.equal(seed, torch.get_rng_state())
            return {name: tensor.detach().clone() for name, tensor in outputs.items()}

    def run_or_refuse(self, inputs: Tensors, hint: str) -> Tensors:
        try:
            return self.run(inputs)
        except Exception as error:
            shapes = describe({name: tuple(tensor.shape) for name, tensor in inputs.items()})
            raise UsageError(f"the module fails on {shapes}: {summary(error)}", hint) from error

    def runs(self, shapes: Shapes) -> bool:
        try:
            self.run(self.inputs(shapes))
        except Exception:
            return False
        return True

    def inputs(self, shapes: Shapes, greatest_integer: int | None = None) -> Tensors:
        """Seeded inputs like the example, of other shapes."""
        generator = torch.Generator().manual_seed(0)
        inputs = {}
        for name, example in self.examples.items():
            made = _repeated(example, shapes[name])
            if _may_be_random(name, example):
                least, greatest = example.min().item(), example.max().item()
                fractions = torch.rand(shapes[name], generator=generator, dtype=torch.float64)
                made = (least + fractions * (greatest - least or 1)).to(example.dtype)
            elif greatest_integer is not None and example.dtype in (torch.int32, torch.int64):
                made = made.clamp(max=greatest_integer)
            inputs[name] = made
        return inputs

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Puts the module in evaluation mode, and afterwards undoes all that was done to it."""
        parts = [(part, dict(vars(part)), dict(part._buffers)) for part in self.module.modules()]
        buffers = [(name, buffer, buffer.clone()) for name, buffer in self.module.named_buffers()]
        try:
            # Not eval(): an exported module refuses it, and some layers merge weights in it.
            for part, _, _ in parts:
                part.training = False
            with torch.no_grad(), torch.random.fork_rng(devices=[]):
                yield
        finally:
            now = dict(self.module.named_buffers())
            for name, buffer, saved in buffers:
                is_kept = _are_same(buffer, saved)
                if not is_kept:
                    buffer.data.copy_(saved)
                if not is_kept or (
                    now.get(name) is not buffer and type(now.get(name)) is type(saved)
                ):
                    note = f"forward() changes '{name}', but every compiled call starts afresh"
                    self.notes[note] = None
            for part, attributes, own_buffers in parts:
                vars(part).clear()
                vars(part).update(attributes)
                part._buffers.clear()
                part._buffers.update(own_buffers)

    def _keep_example(self, name: str, leaf: Any) -> Any:
        if isinstance(leaf, np.ndarray):
            leaf = torch.from_numpy(leaf.copy())
        if isinstance(leaf, torch.Tensor):
            if leaf.is_complex() or leaf.layout != torch.strided:
                raise UsageError(
                    f"the input '{name}' is complex or sparse", "pass its parts as real tensors"
                )
            self.examples[name] = leaf.detach().cpu().clone(memory_format=torch.contiguous_format)
        return leaf


def summary(error: BaseException) -> str:
    """The kind of an exception, and the first line of its text."""
    return ": ".join([type(error).__name__, *str(error).strip().splitlines()[:1]])


def _are_same(a: torch.Tensor, b: torch.Tensor) -> bool:
    return a.layout != torch.strided or torch.equal(a, b) or bool(((a == b) | (b != b)).all())


def _may_be_random(name: str, example: torch.Tensor) -> bool:
    """Other inputs keep the example's values, which are known to be valid."""
    is_data = example.is_floating_point() and example.numel() > 1 and "mask" not in name.lower()
    return is_data and bool(example.isfinite().all())


def _repeated(example: torch.Tensor, shape: tuple[int, ...]) -> torch.Tensor:
    if example.numel() == 0:
        return example.new_zeros(shape)
    for axis, size in enumerate(shape):
        example = example.index_select(axis, torch.arange(size) % example.shape[axis])
    return example
