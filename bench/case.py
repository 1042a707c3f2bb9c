"""What is measured: a model, its inputs and the sizes that a runtime may count on."""

import hashlib
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
import onnx

import zoo
from zoo.command import Failure
from zoo.inputs import Tensors, save
from zoo.models import CACHE, Model, named
from zoo.oracle import Check, Oracle, check

Runner = Callable[[], Tensors]

DERIVED = CACHE / "bench"


@dataclass(frozen=True)
class Case:
    name: str
    file: Path
    inputs: Tensors
    dims: dict[str, int]  # Every runtime is told that these are fixed.
    check: Check = check

    def derived(self, kind: str, package: str, write: Callable[[Path], object]) -> Path:
        """The folder that `write` fills with `package`'s help. It is cached, as is a Failure."""
        status = self.file.stat()
        key = hashlib.sha256(f"{status.st_size} {status.st_mtime_ns} {version(package)}".encode())
        for name, array in self.inputs.items():
            key.update(f"{name} {array.shape}".encode() + array.tobytes())
        folder = DERIVED / f"{self.file.stem}.{kind}.{key.hexdigest()[:12]}"
        if not folder.exists():
            DERIVED.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=DERIVED) as scratch:
                unfinished = Path(scratch) / kind
                unfinished.mkdir()
                try:
                    write(unfinished)
                except Failure as failure:
                    (unfinished / "failure").write_text(str(failure))
                unfinished.rename(folder)
        if (folder / "failure").exists():
            raise Failure((folder / "failure").read_text())
        return folder

    def expected(self) -> Tensors:
        def write(folder: Path) -> None:
            save(Oracle(self.file)(self.inputs), folder / "outputs.npz")

        return dict(np.load(self.derived("expected", "onnxruntime", write) / "outputs.npz"))

    def fixed(self) -> "Case":
        """With every named size fixed at that of the inputs."""
        dims = {
            axis.dim_param: extent
            for port in graph_inputs(self.file)
            for axis, extent in zip(axes(port), self.inputs[port.name].shape, strict=True)
            if axis.dim_param
        }
        return replace(self, dims=dims)

    def dynamic(self) -> "Case":
        return replace(self, dims={})


def graph_inputs(file: Path) -> list[onnx.ValueInfoProto]:
    graph = onnx.load(file, load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    return [port for port in graph.input if port.name not in weights]


def axes(port: onnx.ValueInfoProto) -> list[onnx.TensorShapeProto.Dimension]:
    return list(port.type.tensor_type.shape.dim)


def first_sample(model: Model) -> Tensors:
    """Some take seconds to make, so it is cached for as long as the zoo's code is the same."""
    code = b"".join(file.read_bytes() for file in sorted(Path(zoo.__file__).parent.glob("*.py")))
    file = DERIVED / f"{model.name}.inputs.{hashlib.sha256(code).hexdigest()[:12]}.npz"
    if not file.exists():
        DERIVED.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DERIVED) as scratch:
            save(model.samples()[0], Path(scratch) / file.name).replace(file)
    return dict(np.load(file))


def zoo_case(name: str) -> Case:
    """Where a name covers both exports, it is that of PyTorch's default exporter."""
    model = named(name)[-1]
    return Case(name, model.file(), first_sample(model), model.dims, model.check)


def file_case(file: Path, dims: dict[str, int]) -> Case:
    """Floats are random and integers are 1, as is a size that `dims` does not give."""
    random = np.random.default_rng(0)
    inputs = {}
    for port in graph_inputs(file):
        shape = [axis.dim_value or dims.get(axis.dim_param, 1) for axis in axes(port)]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
        values = random.standard_normal(shape) if dtype.kind == "f" else np.ones(shape)
        inputs[port.name] = np.asarray(values, dtype)
    return Case(file.stem, file.resolve(), inputs, dims)
