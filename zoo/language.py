"""Inputs for the models of text and speech, and the loops in which their users call them."""

import io
import json
import subprocess
import wave
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from zoo.command import Failure
from zoo.inputs import Runner, Tensors
from zoo.sources import hub_file

GPT2 = "distilbert/distilgpt2"
WHISPER = "openai/whisper-tiny"
PIPER = "rhasspy/piper-voices"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
ESPEAK = ["espeak-ng", "-v", "en-us"]

# Each input of GPT-2's key-value cache, and the output that holds its next value.
CACHE = {
    f"past_key_values.{layer}.{part}": f"present.{layer}.{part}"
    for layer in range(6)
    for part in ("key", "value")
}
PHRASES = ["Hello, how are you today?", "The weather is very nice.", "One, two, three."]
SAMPLE_RATE = 16000


def encode(repository: str, text: str) -> list[int]:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hub_file(repository, "tokenizer.json"))
    return list(tokenizer.encode(text, add_special_tokens=False).ids)


def decode(repository: str, ids: list[int]) -> str:
    from tokenizers import Tokenizer

    return str(Tokenizer.from_file(hub_file(repository, "tokenizer.json")).decode(ids)).strip()


def continuation(batch: int, past: int, length: int) -> Tensors:
    """GPT-2's inputs for `length` tokens after `past` others. Row i has i tokens of padding."""
    random = np.random.default_rng([batch, past, length])
    mask = (np.arange(past + length) >= np.arange(batch)[:, None]).astype(np.int64)
    return {
        "input_ids": random.integers(0, 50000, (batch, length)),
        "attention_mask": mask,
        "position_ids": np.maximum(mask.cumsum(1) - 1, 0)[:, past:],
    } | {name: random.standard_normal((batch, 12, past, 64), np.float32) for name in CACHE}


def generate(step: Runner) -> str:
    """Greedy decoding: the prompt on an empty cache, and then one token at a time."""
    tokens = encode(GPT2, "The best way to learn a language is")
    inputs = continuation(1, 0, len(tokens)) | {"input_ids": np.array([tokens])}
    for _ in range(12):
        outputs = step(inputs)
        tokens.append(int(outputs["logits"][0, -1].argmax()))
        inputs = continuation(1, len(tokens) - 1, 1) | {"input_ids": np.array([tokens[-1:]])}
        inputs |= {past: outputs[present] for past, present in CACHE.items()}
    return decode(GPT2, tokens)


def speech(phrase: str) -> NDArray[np.float32]:
    """The phrase as espeak-ng speaks it."""
    spoken = subprocess.check_output([*ESPEAK, "-s", "140", "--stdout", phrase])
    with wave.open(io.BytesIO(spoken)) as file:
        samples = np.frombuffer(file.readframes(len(spoken)), np.int16) / 2**15
        count = len(samples) * SAMPLE_RATE // file.getframerate()
    return np.fft.irfft(np.fft.rfft(samples, norm="forward"), count, norm="forward").astype("f4")


def spectrograms(batch: int) -> Tensors:
    from transformers import WhisperFeatureExtractor

    extract = WhisperFeatureExtractor.from_pretrained(WHISPER)
    sounds = [speech(phrase) for phrase in PHRASES[:batch]]
    features = extract(sounds, sampling_rate=SAMPLE_RATE, return_tensors="np").input_features
    return {"input_features": features}


def transcript(batch: int, length: int, frames: int) -> Tensors:
    random = np.random.default_rng([batch, length, frames])
    return {
        "input_ids": random.integers(0, 50000, (batch, length)),
        "encoder_hidden_states": random.standard_normal((batch, frames, 384), np.float32),
    }


def transcribe(encoder: Runner, decoder: Runner) -> str:
    heard = encoder(spectrograms(1))["last_hidden_state"]
    tokens = encode(WHISPER, "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>")
    (end,) = encode(WHISPER, "<|endoftext|>")
    while tokens[-1] != end and len(tokens) < 32:
        outputs = decoder({"input_ids": np.array([tokens]), "encoder_hidden_states": heard})
        tokens.append(int(outputs["logits"][0, -1].argmax()))
    text = decode(WHISPER, tokens)
    if [*filter(str.isalpha, text.lower())] != [*filter(str.isalpha, PHRASES[0].lower())]:
        raise Failure(f"{PHRASES[0]!r} was heard as {text!r}")
    return text


def chunks(count: int, size: int) -> NDArray[np.float32]:
    """Pieces of speech that follow one another."""
    return np.resize(speech(PHRASES[0])[size:], (count, size))


def voice_step(batch: int, rate: int) -> Tensors:
    """One call of Silero's detector: 32 ms of sound after 4 ms of context, and a state."""
    state = np.random.default_rng(batch).uniform(-1, 1, (2, batch, 128)).astype(np.float32)
    return {"input": chunks(batch, rate * 36 // 1000), "state": state, "sr": np.array(rate)}


def voice_sequence(length: int) -> Tensors:
    h, c = np.random.default_rng(length).uniform(-1, 1, (2, 1, 1, 128)).astype(np.float32)
    return {"input": chunks(length, 576), "h": h, "c": c}


def phonemes(*phrases: str) -> Tensors:
    """Piper's inputs: a blank (0) after each phoneme, and no noise, so that one answer is right."""
    settings = json.loads(Path(hub_file(PIPER, f"{VOICE}.json")).read_text())
    numbers = settings["phoneme_id_map"]
    rows = []
    for phrase in phrases:
        words = subprocess.check_output([*ESPEAK, "-q", "--ipa", phrase]).decode().split()
        rows.append([n for sign in f"^{' '.join(words)}$" for n in (*numbers[sign], 0)][:-1])
    lengths = np.array([len(row) for row in rows])
    return {
        "input": np.array([row + [0] * (lengths.max() - len(row)) for row in rows]),
        "input_lengths": lengths,
        "scales": np.array([0, 1, 0], np.float32),
    }
