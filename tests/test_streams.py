"""--state, as docs/streams.md describes it."""

import json
import re
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest

import tiny_models

ROOT = Path(__file__).resolve().parent.parent
RANDOM = np.random.default_rng(0)

ECHO = """(float[batch, 4] memory, float[batch, 4] sound) => (float[batch, 4] heard, float next) {
    heard = Add(sound, memory)
    next = Mul(heard, half)
}"""
ECHO_OPTIONS = ["--state", "next=memory", "--dim", "batch=1"]

DECODER = """(float[batch, seq, 3] x, float[batch, past, 3] cache, int64[1] count)
        => (float[batch, seq, 3] y, float[batch, total, 3] grown, int64[1] counted) {
    grown = Concat <axis = 1> (cache, x)
    keys = Transpose <perm = [0, 2, 1]> (grown)
    scores = MatMul(x, keys)
    weights = Softmax(scores)
    y = MatMul(weights, grown)
    counted = Add(count, one)
}"""
DECODER_OPTIONS = ["--state", "grown=cache", "--state", "counted=count"]


def echo_of(chunks, memory=0):
    heard = []
    for chunk in chunks:
        heard.append(chunk + memory)
        memory = heard[-1] / 2
    return np.array(heard)


def attention(x, cache):
    weights = np.exp(x @ cache.transpose(0, 2, 1))
    return weights / weights.sum(-1, keepdims=True) @ cache


@pytest.fixture(scope="module")
def folder(hardtack, tmp_path_factory):
    """Holds both models, and their builds in host/."""
    folder = tmp_path_factory.mktemp("streams")
    echo = tiny_models.save(folder / "echo.onnx", ECHO, half=np.float32(0.5))
    decoder = tiny_models.save(folder / "decoder.onnx", DECODER, one=np.int64(1))
    hardtack("build", echo, *ECHO_OPTIONS, "--emit=exe,source", "-o", folder)
    hardtack("build", decoder, *DECODER_OPTIONS, "-o", folder)
    return folder


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["executable", "built", "evaluator"])
def run(request, hardtack, folder):
    """Runs one of the models in each way that there is. Gives its outputs, or else its error."""

    def run(name, *arguments, status=0):
        arguments = [*arguments, "-o", "out.npz"]
        if request.param == "executable":
            command = [folder / "host" / name, *arguments]
            done = subprocess.run(command, capture_output=True, text=True)
            assert done.returncode == status, done.stderr
        elif request.param == "built":
            done = hardtack("run", folder / "host" / name, *arguments, status=status)
        else:
            options = ["--evaluator", *(ECHO_OPTIONS if name == "echo" else DECODER_OPTIONS)]
            done = hardtack("run", folder / f"{name}.onnx", *options, *arguments, status=status)
        return done.stderr if status else dict(np.load("out.npz"))

    return run


def write_wav(samples):
    with wave.open("sound.wav", "wb") as file:
        file.setparams((samples.shape[1], 2, 16000, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())
    return "sound.wav"


def test_steps_lie_along_one_more_axis(run):
    chunks = RANDOM.standard_normal((9, 1, 4), np.float32)
    np.save("chunks.npy", chunks)
    outputs = run("echo", "-i", "chunks.npy")
    np.testing.assert_array_equal(outputs["heard"], echo_of(chunks))
    np.testing.assert_array_equal(outputs["next"], echo_of(chunks)[-1] / 2)

    np.save("memory.npy", chunks[0])
    for given in (["chunks.npy", "memory=memory.npy"], ["memory.npy", "chunks.npy"]):
        heard = run("echo", "-i", *given)["heard"]
        np.testing.assert_array_equal(heard, echo_of(chunks, memory=chunks[0]))


def test_a_cache_starts_empty_grows_and_is_resumed(run):
    prompt = RANDOM.standard_normal((2, 5, 3), np.float32)
    tokens = RANDOM.standard_normal((40, 2, 1, 3), np.float32)
    np.save("prompt.npy", prompt)
    np.save("tokens.npy", tokens)
    first = run("decoder", "-i", "prompt.npy")
    np.testing.assert_allclose(first["y"], attention(prompt, prompt), atol=1e-5)

    later = run("decoder", "-i", "tokens.npy", "--resume", "out.npz")
    cache = np.concatenate([prompt, *tokens], axis=1)
    np.testing.assert_array_equal(later["grown"], cache)
    assert later["counted"].tolist() == [41]
    expected = [attention(token, cache[:, : 6 + step]) for step, token in enumerate(tokens)]
    np.testing.assert_allclose(later["y"], expected, atol=1e-5)


def test_bad_steps_are_refused(run):
    np.save("none.npy", np.zeros((0, 1, 4), np.float32))
    assert "'sound' has no steps" in run("echo", "-i", "none.npy", status=2)
    np.savez("other.npz", sound=np.zeros((1, 4)))
    assert "no output 'next'" in run("echo", "-i", "other.npz", "--resume", "other.npz", status=2)
    np.savez("apart.npz", x=np.zeros((2, 2, 1, 3)), cache=np.zeros((3, 1, 3)))
    assert "step 0: " in run("decoder", "-i", "apart.npz", status=2)


def test_repeat_carries_the_state_on(folder):
    chunk = np.float32([[1, 2, 3, 4]])
    np.save("chunk.npy", chunk)
    subprocess.check_call([folder / "host/echo", "-i", "chunk.npy", "-o", "out.npz", "--repeat=3"])
    np.testing.assert_array_equal(np.load("out.npz")["heard"], chunk * 1.75)


@pytest.mark.parametrize("channels", [1, 2])
def test_sound_is_taken_in_chunks(hardtack, folder, channels):
    samples = RANDOM.integers(-9999, 9999, (4 * 30 + 1, channels))
    hardtack("run", folder / "host/echo", "-i", write_wav(samples), "-o", "out.npz")
    chunks = np.pad(samples.mean(1) / 32768, (0, 3)).reshape(31, 1, 4)
    np.testing.assert_allclose(np.load("out.npz")["heard"], echo_of(chunks), atol=1e-6)


def test_verify_checks_every_step_of_a_sound(hardtack, folder):
    samples = RANDOM.integers(-9999, 9999, (4 * 50, 1))
    command = ["verify", folder / "echo.onnx", *ECHO_OPTIONS, "-i", write_wav(samples)]
    hardtack(*command)
    heard = echo_of(samples.reshape(50, 1, 4) / 32768)
    np.savez("expected.npz", heard=heard)
    hardtack(*command, "--expect", "expected.npz")
    heard[37] += 0.01
    np.savez("expected.npz", heard=heard)
    assert "[37, 0, " in hardtack(*command, "--expect", "expected.npz", status=1).stdout


def test_verify_runs_many_seeded_steps_from_a_reset(hardtack, folder):
    report = hardtack("verify", folder / "decoder.onnx", *DECODER_OPTIONS, "--json").stdout
    shapes = [output["shape"] for output in json.loads(report)["checks"][-1]["outputs"]]
    assert shapes == [[64, 1, 1, 3], [1, 64, 3], [1]]


def test_the_example_in_the_manual(folder):
    page = (ROOT / "docs/streams.md").read_text()
    Path("app.c").write_text(re.findall(r"```c\n(.*?)```", page, re.DOTALL)[0])
    built = folder / "host"
    subprocess.check_call(
        ["cc", "-Wall", "-Wextra", "-Werror", "-I", built, "app.c", built / "echo.c"]
    )
    chunks = RANDOM.standard_normal((7, 4), np.float32)
    heard = subprocess.check_output(["./a.out"], input=chunks.tobytes())
    np.testing.assert_array_equal(np.frombuffer(heard, np.float32), echo_of(chunks).ravel())


def test_the_manifest_says_what_feeds_what(folder):
    decoder, _ = json.loads((folder / "host/manifest.json").read_text())["models"]
    assert decoder["options"]["state"] == ["grown=cache", "counted=count"]
    assert [port.get("fed_by") for port in decoder["inputs"]] == [None, "grown", "counted"]


def test_a_batch_with_no_name_follows_the_input_that_it_must_match(hardtack):
    text = """(float[1, ?, 2] x, float[1, ?, 2] h) => (float next) {
        all, next = RNN <hidden_size = 2> (x, w, w, "", "", h)
    }"""
    weights = RANDOM.standard_normal((1, 2, 2), np.float32)
    x = RANDOM.standard_normal((2, 1, 3, 2), np.float32)
    np.save("x.npy", x)
    model = tiny_models.save("rnn.onnx", text, w=weights)
    hardtack("run", model, "--state=next=h", "--evaluator", "-i", "x.npy", "-o", "h.npy")
    expected = np.tanh((x[1] + np.tanh(x[0] @ weights[0].T)) @ weights[0].T)
    np.testing.assert_allclose(np.load("h.npy"), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--state=cache=grown", "'cache', which is not an output"),
        ("--state=grown=y", "'y', which is not an input"),
        ("--state=counted=cache", "cannot feed 'counted'"),
        ("--state=grown=cache --dim=past=4 --dim=seq=1", "an axis that grows must stay dynamic"),
        ("--state=grown=cache --state=y=cache", "twice"),
    ],
)
def test_mistakes_are_explained(hardtack, folder, options, said):
    assert said in hardtack("inspect", folder / "decoder.onnx", *options.split(), status=2).stderr


def test_a_batch_that_is_fixed_for_one_input_sizes_the_state(hardtack):
    text = """(float[batch, 2] x, float[batch, 2] h) => (float y, float next) {
        y = Concat <axis = 1> (x, h)
        next = Tanh(h)
    }"""
    model = tiny_models.save(Path("joined.onnx"), text)
    np.save("x.npy", np.ones((4, 2), np.float32))
    options = ["--state", "next=h", "--shape", "x=4x2", "--evaluator"]
    hardtack("run", model, *options, "-i", "x=x.npy", "-o", "out.npz")
    assert np.load("out.npz")["y"].tolist() == [[1, 1, 0, 0]] * 4
