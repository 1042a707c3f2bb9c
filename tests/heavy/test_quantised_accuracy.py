"""Trained models keep their answers in reduced precision. docs/quantisation.md has the figures."""

import argparse
import heapq
import json
import pdb
import re
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from tokenizers import Tokenizer

from zoo.command import Program
from zoo.models import MODELS
from zoo.oracle import Oracle
from zoo.sources import hub_file

# Those of the packages' own files that are photographs in colour.
PHOTOGRAPHS = {
    "skimage": ["astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png", "rocket.jpg"],
    "sklearn": ["china.jpg", "flower.jpg"],
}
MEAN, DEVIATION = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])


def zoo_file(name):
    return next(model for model in MODELS if model.name == name).file()


def build(hardtack, model, folder, *flags):
    done = hardtack("build", model, "--name=model", "-o", folder, "--json", *flags)
    print(json.dumps(json.loads(done.stdout)["models"][0]["accuracy"]))
    print(json.loads((folder / "host/manifest.json").read_text())["models"][0]["weights_bytes"])
    return Program(folder / "host" / "model")


def crops(count, seed):
    """Squares of any place and of 30% to 100% of the shorter side, half of them mirrored."""
    random = np.random.default_rng(seed)
    photographs = [
        Image.open(next(Path(find_spec(package).origin).parent.rglob(name))).convert("RGB")
        for package, names in PHOTOGRAPHS.items()
        for name in names
    ]
    for number in range(count):
        whole = photographs[number % len(photographs)]
        side = min(whole.size) * random.uniform(0.3, 1)
        left, top = (random.uniform(0, size - side) for size in whole.size)
        crop = whole.resize((224, 224), box=(left, top, left + side, top + side))
        yield crop.transpose(Image.FLIP_LEFT_RIGHT) if random.random() < 0.5 else crop


def test_resnet18_keeps_its_top_class(hardtack, tmp_path):
    path = zoo_file("resnet18.legacy")
    (tmp_path / "samples").mkdir()
    for number, crop in enumerate(crops(35, seed=0)):
        crop.save(tmp_path / "samples" / f"{number}.png")
    flags = ["--precision=int8", "--calibrate", tmp_path / "samples", "--pixels=input=u8:nhwc:rgb"]
    flags += ["--mean", ",".join(map(str, MEAN)), "--scale", ",".join(map(str, 1 / DEVIATION))]
    program, oracle = build(hardtack, path, tmp_path, *flags), Oracle(path)
    agreements = []
    for crop in crops(280, seed=1):
        frame = np.asarray(crop)[None]
        x = np.ascontiguousarray(((frame - MEAN) / DEVIATION).transpose(0, 3, 1, 2), np.float32)
        found, expected = program({"input": frame})["output"], oracle({"input": x})["output"]
        agreements.append(found.argmax() == expected.argmax())
    print(f"{sum(agreements)} of {len(agreements)} agree")
    assert np.mean(agreements) >= 0.97


def sentences():
    """From the documentation in some modules of Python's, as the model's inputs."""
    tokenizer = Tokenizer.from_file(hub_file("Xenova/all-MiniLM-L6-v2", "tokenizer.json"))
    tokenizer.no_padding()
    text = " ".join(f"{heapq.__about__} {argparse.__doc__} {pdb.__doc__}".split())
    for sentence in re.findall(r"[A-Z][a-z ][\w ,']{30,300}\.", text):
        ids = np.array([tokenizer.encode(sentence).ids])
        yield {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


@pytest.mark.parametrize(
    ("precision", "has_samples"), [("int8", True), ("int8", False), ("int4", True), ("f16", False)]
)
def test_minilm_keeps_its_embeddings(hardtack, tmp_path, precision, has_samples):
    path = zoo_file("minilm")
    inputs = list(sentences())
    (tmp_path / "samples").mkdir()
    for number, sample in enumerate(inputs[::3]):
        np.savez(tmp_path / "samples" / f"{number}.npz", **sample)
    flags = ["--calibrate", tmp_path / "samples"] if has_samples else []
    program, oracle = (
        build(hardtack, path, tmp_path, "--precision", precision, *flags),
        Oracle(path),
    )
    cosines = []
    for sample in inputs[1::3] + inputs[2::3]:
        a, b = (run(sample)["last_hidden_state"][0].mean(axis=0) for run in (program, oracle))
        cosines.append(a @ b / np.linalg.norm(a) / np.linalg.norm(b))
    print(f"{len(cosines)} sentences: least cosine {min(cosines):.5f}, mean {np.mean(cosines):.5f}")
    assert len(cosines) >= 30
    # Four bits reach it only on average.
    assert (np.mean(cosines) if precision == "int4" else min(cosines)) >= 0.99


def errors_in_halves(hardtack, path, samples, folder):
    """The largest error of each run, over its largest value, as the evaluator gives a GPU's f16."""
    oracle, errors = Oracle(path), []
    for sample in samples:
        np.savez(folder / "in.npz", **sample)
        flags = ["--evaluator", "-t", "cuda", "--precision", "f16"]
        hardtack("run", path, *flags, "-i", folder / "in.npz", "-o", folder / "out.npy")
        [expected] = oracle(sample).values()
        found = np.load(folder / "out.npy")
        assert found.argmax() == expected.argmax()
        errors.append(np.abs(found - expected).max() / np.abs(expected).max())
    print(f"{len(errors)} runs: largest error {max(errors):.1e}")
    return errors


def test_resnet18_in_f16_on_a_gpu(hardtack, tmp_path):
    images = ((np.asarray(crop)[None] - MEAN) / DEVIATION for crop in crops(14, seed=1))
    samples = [{"input": x.transpose(0, 3, 1, 2).astype(np.float32, order="C")} for x in images]
    assert max(errors_in_halves(hardtack, zoo_file("resnet18.legacy"), samples, tmp_path)) < 5e-3


def test_minilm_in_f16_on_a_gpu(hardtack, tmp_path):
    samples = list(sentences())[::7]
    assert max(errors_in_halves(hardtack, zoo_file("minilm"), samples, tmp_path)) < 5e-3
