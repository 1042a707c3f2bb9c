"""What the importer adds to a model also runs on the stand-in for CUDA."""

import numpy as np
import pytest

import test_pixels as pixels
import test_sequences as sequences
from test_cuda_programs import ON_STANDIN

FILES = ["-i", "in.npz", "-o", "out.npz"]


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", sequences.MODELS)
def test_sequences_and_optionals(hardtack, name):
    text, runs = sequences.MODELS[name]
    model = sequences.save(text)
    for inputs in runs:
        np.savez("in.npz", **sequences.keyed(inputs))
        hardtack("run", model, *ON_STANDIN, *FILES)
        sequences.assert_file_holds("out.npz", sequences.oracle(inputs))


def test_frames(hardtack):
    model, options = pixels.model_of_every_case("all.onnx")
    for size in [(48, 64), (61, 23), (1, 1)]:
        pictures, inputs = pixels.frames_of_every_case(size)
        np.savez("in.npz", **inputs)
        hardtack("run", model, *options, *ON_STANDIN, *FILES)
        pixels.assert_every_case(np.load("out.npz"), pictures)
