"""Measures compute units and bytes in Solana's virtual machine, and prints Markdown."""

import json
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from solders.account import Account
from solders.compute_budget import set_compute_unit_limit
from solders.instruction import AccountMeta, Instruction
from solders.keypair import Keypair
from solders.litesvm import LiteSVM
from solders.transaction import Transaction
from solders.transaction_metadata import TransactionMetadata

from bench.tables import Row, table
from tests import solana_models
from zoo.command import HARDTACK, Failure, exit_after, run

STEP_PROGRAM = Path(__file__).with_name("solana_step.c")
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Layer:
    name: str
    operator: str
    x: Shape
    weights: Shape
    precision: str = "int12"
    is_constant: bool = True

    def save(self, path: Path) -> Path:
        def port(name: str, shape: Shape | None) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        weights = np.random.default_rng(0).normal(size=self.weights).astype(np.float32)
        node = helper.make_node(self.operator, ["x", "w"], ["y"])
        if self.operator == "Conv":
            node.attribute.append(helper.make_attribute("group", self.x[1] // self.weights[1]))
        inputs = [port("x", self.x), *([] if self.is_constant else [port("w", self.weights)])]
        constants = [numpy_helper.from_array(weights, "w")] if self.is_constant else []
        graph = helper.make_graph([node], "layer", inputs, [port("y", None)], constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)]), path)
        return path


LAYERS = [
    Layer("Dense, 256 by 256", "MatMul", (1, 256), (256, 256), "int8"),
    Layer("The same, 8 rows", "MatMul", (8, 256), (256, 256), "int8"),
    Layer("Dense, 256 by 256", "MatMul", (1, 256), (256, 256)),
    Layer("Dense, 256 by 256", "MatMul", (1, 256), (256, 256), "int16"),
    Layer("3x3, 16 to 24 channels, 8x8 pixels", "Conv", (1, 16, 10, 10), (24, 16, 3, 3)),
    Layer("2x2, 4 to 4 channels, 9x9 pixels", "Conv", (1, 4, 10, 10), (4, 4, 2, 2)),
    Layer("3x3, depthwise, 16x16 pixels", "Conv", (1, 8, 18, 18), (8, 1, 3, 3)),
    Layer("Two inputs, 32x16 by 16x32", "MatMul", (32, 16), (16, 32), is_constant=False),
    Layer("Dense, 64 by 64", "MatMul", (1, 64), (64, 64), "f32"),
]


def build(model: Path, folder: Path, *options: str) -> tuple[Path, dict[str, Any]]:
    """Gives the built folder, and what its manifest says of the model."""
    print(f"Building {model.stem}", file=sys.stderr)
    run(HARDTACK, "build", model, "-t", "solana", "--name", "model", "-o", folder, *options)
    built = folder / "solana"
    return built, json.loads((built / "manifest.json").read_text())["models"][0]


def step_units(built: Path, launches: list[int]) -> list[int]:
    """What each of these steps takes alone. Its data is arbitrary, as suits an integer product."""
    source = (built / "model.c").read_text()
    native_part = source.rindex("/*", 0, source.index("Interface, off chain"))
    (built / "on_chain.c").write_text(source[:native_part])
    run(HARDTACK, "link", STEP_PROGRAM, "-I", built, "-o", built / "step.so")
    svm, payer, program, memory = LiteSVM(), Keypair(), Keypair().pubkey(), Keypair().pubkey()
    svm.airdrop(payer.pubkey(), 10**9)
    svm.add_program_from_file(program, built / "step.so")
    floats = np.random.default_rng(0).normal(size=500_000).astype(np.float32)
    svm.set_account(memory, Account(10**11, floats.tobytes(), program))

    def units(data: bytes) -> int:
        call = Instruction(program, data, [AccountMeta(memory, is_signer=False, is_writable=True)])
        result = svm.send_transaction(
            Transaction.new_signed_with_payer(
                [set_compute_unit_limit(1_400_000), call],
                payer.pubkey(),
                [payer],
                svm.latest_blockhash(),
            )
        )
        if not isinstance(result, TransactionMetadata):
            raise Failure(f"a step failed: {result}")
        return result.compute_units_consumed()

    return [units(bytes([launch, 1])) - units(bytes([launch, 0])) for launch in launches]


def layer_row(layer: Layer, folder: Path) -> Row:
    built, model = build(layer.save(folder / "layer.onnx"), folder, "--precision", layer.precision)
    launch, step = max(enumerate(model["steps"]), key=lambda pair: pair[1]["operations"])
    (units,) = step_units(built, [launch])
    words = re.search(r"ht_(\w+)_\d_int\d+\(&job\)", (built / "model.c").read_text())
    size = model["weights_bytes"] / np.prod(layer.weights)
    return {
        "Layer": layer.name,
        "Precision": layer.precision,
        "Words": words[1].replace("_", " ") if words else "",
        "CU a multiply-add": f"{2 * units / step['operations']:.2f}",
        "Bytes a weight": f"{size:.2f}" if layer.is_constant else "",
    }


def generator_row(path: Path, shape: Shape, precision: str, folder: Path) -> Row:
    built, model = build(path, folder, "--precision", precision)
    z = solana_models.latent(shape)
    np.save(folder / "z.npy", z)
    words = ["-i", folder / "z.npy", "-o", folder / "image.npy", "--json"]
    measured = json.loads(run(HARDTACK, "run", built, *map(str, words)))
    (expected,) = onnxruntime.InferenceSession(path).run(None, {"z": z})
    error = np.abs(np.load(folder / "image.npy") - expected).max() / np.ptp(expected)
    return {
        "Model": path.stem,
        "Precision": precision,
        "Transactions": str(measured["transactions"]),
        "CU": f"{measured['compute_units']:,}",
        "Bound": f"{model['solana']['compute_units']:,}",
        "Program, bytes": f"{model['solana']['program_bytes']:,}",
        "Largest error, of the range": f"{error:.2%}",
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generators = [
            (solana_models.dcgan(folder), solana_models.DCGAN_INPUT),
            (solana_models.dense_generator(folder), solana_models.DENSE_INPUT),
        ]
        layers = [layer_row(layer, folder) for layer in LAYERS]
        models = [
            generator_row(path, shape, precision, folder)
            for path, shape in generators
            for precision in ("int8", "int12", "int16", "f32")
        ]
    print(table("Products", layers), table("Whole models", models), sep="\n\n")


if __name__ == "__main__":
    exit_after(main)
