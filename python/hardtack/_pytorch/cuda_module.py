"""A model that is compiled for a GPU, as a torch.nn.Module."""

import json
from collections.abc import Mapping
from typing import Any

import torch

from .._runtime.errors import InputError, UsageError, printable
from .._runtime.model import Model, model_from_bytes
from .calling import Calling, Description
from .device import Device, dense, torch_dtype

_STORED_FORMAT = 1
_STORED_KEYS = ("library", "description")


def _as_tensor(content: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)


def _as_bytes(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.cpu().contiguous().numpy())


class _Compiled:
    """All that a CudaModule holds, and the form in which that is stored."""

    def __init__(self, model: Model, description: Description | None) -> None:
        if not model.is_for_gpu:
            raise UsageError(f"{model.name} is built for a CPU", 'compile it with target="cuda"')
        self.model = model
        self._description = description
        self._calling = Calling(description) if description else None
        self._inputs = [(port, torch_dtype(port)) for port in model.inputs]
        self._devices: dict[torch.device, Device] = {}

    def __call__(self, positional: tuple[Any, ...], named: dict[str, Any]) -> Any:
        calling, model = self._calling, self.model
        if calling:
            given = calling.inputs(positional, named)
            values = [given[port.name] for port in model.inputs]
        else:
            values = model._complete(model._name(positional, named))
        inputs = [dense(*port, value) for port, value in zip(self._inputs, values, strict=True)]
        is_random = calling is not None and calling.is_random
        seed = int(torch.randint(2**62, (), device="cpu")) if is_random else 0
        outputs = dict(
            zip(model._output_names, self._device(inputs).run(inputs, seed), strict=True)
        )
        return calling.result(outputs) if calling else outputs

    def finish(self) -> None:
        for device in list(self._devices.values()):
            device.finish()

    def stored(self) -> dict[str, torch.Tensor]:
        """Tensors alone, which suit any file that holds a state_dict."""
        description = {"format": _STORED_FORMAT, "name": self.model.name, "call": self._description}
        contents = self.model._library.read(), json.dumps(description).encode()
        return dict(zip(_STORED_KEYS, map(_as_tensor, contents), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore, (self.stored(),)

    def __deepcopy__(self, memo: Any) -> "_Compiled":
        return self

    def _device(self, inputs: list[torch.Tensor]) -> Device:
        places = {tensor.device for tensor in inputs} or {
            torch.device("cuda", torch.cuda.current_device())
        }
        if len(places) > 1:
            found = " and ".join(sorted(map(str, places)))
            raise InputError(f"the inputs are on {found}", "move them all to one GPU")
        [place] = places
        return self._devices.get(place) or self._devices.setdefault(
            place, Device(self.model, place)
        )


def _restore(stored: Mapping[str, torch.Tensor]) -> _Compiled:
    try:
        description = json.loads(_as_bytes(stored["description"]))
        if description["format"] != _STORED_FORMAT:
            raise ValueError(f"its format is {description['format']}")
        name, call = description["name"], description["call"]
        if not name.isidentifier():
            raise ValueError("it names no model")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"the saved module is damaged or too new: {printable(str(error))}"
        raise UsageError(problem, "compile it again") from None
    return _Compiled(model_from_bytes(_as_bytes(stored["library"]), name, 1), call)


class CudaModule(torch.nn.Module):  # type: ignore[misc]
    """Takes and returns CUDA tensors, and queues its work on PyTorch's current stream.

    compile(module, target="cuda") gives one that is called as the module was. CudaModule(model)
    is called as the hardtack.Model is, and CudaModule() is for load_state_dict() to fill.
    """

    def __init__(self, model: Model | None = None, call: Description | None = None) -> None:
        super().__init__()
        self._compiled = None if model is None else _Compiled(model, call)

    @property
    def model(self) -> Model:
        """The same code, for NumPy arrays."""
        return self._filled().model

    def forward(self, /, *positional: Any, **named: Any) -> Any:
        return self._filled()(positional, named)

    def finish(self) -> None:
        """Waits for all calls so far, and raises DataError if one of them met bad data."""
        self._filled().finish()

    def extra_repr(self) -> str:
        return repr(self._compiled.model) if self._compiled else ""

    def _filled(self) -> _Compiled:
        if self._compiled is None:
            raise UsageError("this CudaModule is empty", "fill it with load_state_dict()")
        return self._compiled

    def _save_to_state_dict(self, destination: Any, prefix: str, keep_vars: bool) -> None:
        if self._compiled:
            destination.update({prefix + key: x for key, x in self._compiled.stored().items()})

    def _load_from_state_dict(
        self,
        state_dict: Mapping[str, Any],
        prefix: str,
        local_metadata: Any,
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        own = {
            key.removeprefix(prefix): x for key, x in state_dict.items() if key.startswith(prefix)
        }
        missing = [prefix + key for key in _STORED_KEYS if key not in own]
        missing_keys += missing
        unexpected_keys += [prefix + key for key in own if key not in _STORED_KEYS]
        if not missing:
            self._compiled = _restore(own)
