"""distilgpt2, one token at a time from Python, with the key-value cache as a stream's state."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import hardtack
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from bench.builds import Build
from bench.machine import limits
from bench.peers import ONNX_RUNTIME
from bench.race import OURS
from bench.suite import Goal, Suite
from bench.tables import Row
from bench.timing import interleave
from zoo import language
from zoo.command import Failure
from zoo.inputs import Tensors
from zoo.models import cached, named

PRECISIONS = ["f32", "int8"]
PROMPT, TOKENS = 64, 16
# Of the likelihood that f32 gives its own choice, what it must give a quantised model's.
LEAST_LIKELIHOOD = 0.25
CACHE_BYTES_A_TOKEN = len(language.CACHE) * 12 * 64 * 4

Logits = NDArray[np.float32]
# Takes the inputs that are not the cache.
Decoder = Callable[[Tensors], Tensors]


@dataclass(frozen=True)
class Decoding:
    seconds: dict[str, float]  # Of the fastest token.
    bytes_read: int  # By one token of ours: the weights and the cache.
    bandwidth: float

    def share(self) -> float:
        return self.bytes_read / self.seconds[OURS] / self.bandwidth


def original(exporter: str = "dynamo") -> Path:
    return named(f"distilgpt2.{exporter}")[0].file()


def build(precision: str) -> Build:
    states = [f"--state={present}={past}" for past, present in language.CACHE.items()]
    return Build(original(), (*states, f"--precision={precision}"))


def quantise(path: Path) -> None:
    """ONNX Runtime's fastest int8 quantises the activations too."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    quantize_dynamic(original("legacy"), path, per_channel=True, weight_type=QuantType.QInt8)


def peer_file(precision: str) -> Path:
    return original() if precision == "f32" else cached("bench.distilgpt2.int8", quantise)


def prepare(precision: str) -> list[Build]:
    peer_file(precision)
    return [build(precision)]


def onnx_runtime(file: Path) -> Callable[[], Decoder]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options)
    names = ["logits", *language.CACHE.values()]

    def start() -> Decoder:
        cache = {name: language.continuation(1, 0, 1)[name] for name in language.CACHE}

        def step(inputs: Tensors) -> Tensors:
            logits, *presents = session.run(names, inputs | cache)
            cache.update(zip(language.CACHE, presents, strict=True))
            return {"logits": logits}

        return step

    return start


def step_inputs(tokens: list[int], past: int) -> Tensors:
    return {
        "input_ids": np.array([tokens[past:]]),
        "attention_mask": np.ones((1, len(tokens)), np.int64),
        "position_ids": np.arange(past, len(tokens))[None],
    }


def generate(start: Callable[[], Decoder], prompt: list[int]) -> tuple[float, list[int]]:
    """The seconds of the fastest token, and the text."""
    step, tokens, past, seconds = start(), list(prompt), 0, []
    for _ in range(TOKENS + 1):
        inputs, past = step_inputs(tokens, past), len(tokens)
        began = time.perf_counter()
        logits = step(inputs)["logits"]
        seconds.append(time.perf_counter() - began)
        tokens.append(int(logits[0, -1].argmax()))
    return min(seconds[1:]), tokens


def check_text(tokens: list[int], least_likelihood: float) -> None:
    """ONNX Runtime, in f32, reads the whole text and weighs each token against its own choice."""
    logits: Logits = onnx_runtime(original())()(step_inputs(tokens[:-1], 0))["logits"][0]
    for token, scores in zip(tokens[PROMPT:], logits[PROMPT - 1 :], strict=True):
        if np.exp(scores[token] - scores.max()) < least_likelihood:
            raise Failure(f"{OURS} chose token {token}, and {ONNX_RUNTIME} {scores.argmax()}")


def measure(precision: str, seconds: float) -> Decoding:
    ours = build(precision)
    model = hardtack.load(ours.folder())
    prompt = language.encode(language.GPT2, " ".join(language.PHRASES * PROMPT))[:PROMPT]
    timers = {
        OURS: partial(generate, model.stream, prompt),
        ONNX_RUNTIME: partial(generate, onnx_runtime(peer_file(precision)), prompt),
    }
    results = interleave(timers, 2, len(timers) * seconds)
    check_text(results[OURS][0][1], 1 if precision == "f32" else LEAST_LIKELIHOOD)
    bytes_read = ours.manifest()["weights_bytes"] + PROMPT * CACHE_BYTES_A_TOKEN
    fastest = {name: min(runs)[0] for name, runs in results.items()}
    return Decoding(fastest, bytes_read, limits().bandwidth)


def row(result: Decoding) -> Row:
    return {name: f"{1 / each:.0f}" for name, each in result.seconds.items()} | {
        "Speed-up": f"{result.seconds[ONNX_RUNTIME] / result.seconds[OURS]:.2f}x",
        "MB a token": f"{result.bytes_read / 1e6:.0f}",
        "Of bandwidth": f"{result.share():.0%}",
    }


def goals(results: dict[str, Decoding]) -> list[Goal]:
    if "f32" not in results:
        return []
    share = results["f32"].share()
    met = [Goal("f32: 85% of memory bandwidth", f"{share:.0%}", share >= 0.85)]
    if "int8" in results:
        ratio = results["f32"].seconds[OURS] / results["int8"].seconds[OURS]
        met.append(Goal("int8 weights: 3x the tokens of f32", f"{ratio:.2f}x", ratio >= 3))
    return met


TITLE = f"distilgpt2 after {PROMPT} tokens, tokens a second"
SUITE = Suite(TITLE, PRECISIONS, prepare, measure, row, goals, seconds=2)
