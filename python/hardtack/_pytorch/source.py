"""A PyTorch model as a source for compile() and build()."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .._building import compile
from .._options import ModelOptions
from .._runtime.errors import UsageError
from .._sources import Source
from .calling import describe_call
from .convert import convert
from .cuda_module import CudaModule
from .dims import FORMS

# With any of these, the compiled model is not called as the module is.
_NEW_INTERFACE = ("fix", "from_", "to", "state", "pixels")
_FRAME_LABELS = ("frame_height", "frame_width")


def pytorch_source(
    name: str, model: Any, example_inputs: Any, options: ModelOptions, folder: Path
) -> Source:
    prefix = f"{name}:" if name else ""
    frames = _unprefixed(options.get("pixels"), prefix)
    dims = _unprefixed(options.get("dims"), prefix)
    shapes = _unprefixed(options.get("shapes"), prefix)
    # What bounds a camera's frames is for the command, and all else is for the exporter.
    frame_dims = {label: dims.pop(label) for label in _FRAME_LABELS if frames and label in dims}
    frame_shapes = {key: shapes.pop(key) for key in frames if key in shapes}
    for key, shape in shapes.items():
        sizes = shape.split("x") if isinstance(shape, str) else shape
        dims |= {f"{key}.{axis}": size for axis, size in enumerate(sizes)}

    conversion = convert(model, example_inputs, dims, folder, options.get("tolerance"))
    options = options.copy()
    options.pop("tolerance", None)
    options["dims"] = {prefix + key: v for key, v in (conversion.dims() | frame_dims).items()}
    options["shapes"] = {prefix + key: shape for key, shape in frame_shapes.items()}
    if not any(options.get(keyword) for keyword in _NEW_INTERFACE):
        return Source(
            conversion.path,
            options,
            conversion.check,
            as_module=lambda model: CudaModule(model, describe_call(conversion.eager)),
        )
    conversion.check(compile(conversion.path, dims=conversion.dims(), ops=options.get("ops")))
    return Source(conversion.path, options, as_module=CudaModule)


def _unprefixed(entries: Mapping[str, Any] | None, prefix: str) -> dict[str, Any]:
    if entries is not None and not isinstance(entries, Mapping):
        raise UsageError(f"dims, shapes and pixels are dicts, but one is {entries!r:.200}", FORMS)
    return {str(key).removeprefix(prefix): value for key, value in (entries or {}).items()}
