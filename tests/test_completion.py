"""Completion, in the real shells, and what is suggested for a mistyped name."""

import contextlib
import json
import os
import pty
import re
import shlex
import shutil
import subprocess

import pytest

import tiny_models

ODD_NAME = "odd $(touch ran) 'name';*"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("completion")
    tiny_models.rename_input(tiny_models.layer(folder), "pixels:0")
    tiny_models.rename_input(tiny_models.identity(folder, "float[n]"), ODD_NAME)
    (folder / "my photo.npy").touch()
    return folder


def offers(hardtack, *words, **options):
    kind, *lines = hardtack("__complete", *words, **options).stdout.splitlines()
    return "files" if kind == "files" else [line.split("\t")[0] for line in lines]


def test_every_verb_and_flag_of_the_help_is_offered(hardtack):
    verbs = re.findall(r"^  (\w+)  ", hardtack("--help").stdout.split("Verbs:")[1], re.MULTILINE)
    assert offers(hardtack, "") == verbs
    for verb in verbs:
        listed = re.findall(r"^  (-[-\w,]+)", hardtack(verb, "--help").stdout, re.MULTILINE)
        assert set(offers(hardtack, verb, "-")) == set(",".join(listed).split(",")) - {"-h"}


def test_every_target_and_kind_is_offered(hardtack):
    targets = json.loads(hardtack("targets", "--json").stdout)["targets"]
    names = {target[key] for target in targets for key in ("name", "alias")} - {None}
    assert set(offers(hardtack, "verify", "-t", "")) == names
    kinds = {kind for target in targets for kind in target["kinds"]}
    assert set(offers(hardtack, "build", "--emit", "")) == kinds


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("run layer.onnx -i a.npy ''", "files"),
        ("run layer.onnx --threads ''", []),
        ("build --json ''", "files"),
        ("build --tuning ''", "files"),
        ("build --tuning n", ["none"]),
        ("build --optimize ''", ["size", "speed"]),
        ("build --precision int1", ["int12", "int16"]),
        ("build a=layer.onnx b=same.onnx --dim ''", ["batch=", "n="]),
        ("build layer.onnx --to pro", ["product"]),
        ("build absent.onnx 'my photo.npy' /dev/zero --dim ''", []),
        ("build --json=", []),
        ("completion ''", ["bash", "zsh", "fish"]),
        ("targets ''", []),
    ],
)
def test_offers(hardtack, folder, line, expected):
    assert offers(hardtack, *shlex.split(line), cwd=folder) == expected


def test_a_name_that_would_break_the_answer_is_left_out(hardtack, tmp_path):
    model = tiny_models.rename_input(tiny_models.layer(tmp_path), "x\nfiles\t\x1b[2J")
    assert offers(hardtack, "build", model, "--shape", "") == []


# What is typed before Tab, and the last word that the command would then get.
PRESSES = [
    ("insp", "inspect"),
    ("build --sep", "--separate-weights"),
    ("build -t jetson-o", "jetson-orin"),
    ("build --target=alp", "--target=alpine"),
    ("build -t pi4,cortex-m7,was", "pi4,cortex-m7,wasm"),
    ("build --emit exe,sta", "exe,static"),
    ("build lay", "layer.onnx"),
    ("run layer.onnx -i my", "my photo.npy"),
    ("run layer.onnx --output=my", "--output=my photo.npy"),
    ("build layer.onnx --dim b", "batch="),
    ("build layer.onnx --shape pixels:", "pixels:0="),
    ("build same.onnx --shape o", f"{ODD_NAME}="),
]
SHELLS = {
    "bash": (["--norc", "--noprofile", "-i"], ""),
    "zsh": (["-f", "-i"], "bindkey -e; autoload -U compinit; compinit -u -D; "),
}


def shell_environment(shell, hardtack_path, folder):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    path = f"{hardtack_path.parent}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "HOME": str(folder), "TERM": "xterm", "INPUTRC": os.devnull}


def type_into(command, lines, **options):
    """Types each line at a terminal, once the shell's line editor has shown the prompt."""
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen(["timeout", "120", "setsid", "-wc", *command], **streams, **options):
        os.close(theirs)
        # Reading fails once the shell has gone.
        with contextlib.suppress(OSError):
            for number, line in enumerate(lines):
                os.write(ours, f"{line}; PS1=ready''{number}:\r".encode())
                seen = b""
                while f"ready{number}:".encode() not in seen:
                    seen += os.read(ours, 4096)
        os.close(ours)


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_at_a_terminal(hardtack_path, folder, tmp_path, shell):
    flags, setup = SHELLS[shell]
    record = tmp_path / "words"
    lines = [f'{setup}eval "$(hardtack completion {shell})"']
    # Ctrl-A and Ctrl-E go to the ends of the line, to print its words rather than run it.
    printing = f"\x01printf '%s\\n' \x05 | tail -1 >>{shlex.quote(str(record))}"
    lines += [f"hardtack {typed}\t{printing}" for typed, _ in PRESSES]
    environment = shell_environment(shell, hardtack_path, folder)
    type_into([shell, *flags], [*lines, "exit"], cwd=folder, env=environment)
    assert record.read_text().splitlines() == [word for _, word in PRESSES]
    assert not (folder / "ran").exists()


def test_fish(hardtack_path, folder):
    script = "hardtack completion fish | source; for line in $argv; complete -C $line; end"
    done = subprocess.run(
        ["fish", "--no-config", "-c", script, *(f"hardtack {typed}" for typed, _ in PRESSES)],
        cwd=folder,
        env=shell_environment("fish", hardtack_path, folder),
        capture_output=True,
        text=True,
        check=True,
    )
    words = [line.split("\t")[0] for line in done.stdout.splitlines()]
    assert words == [word for _, word in PRESSES]
    assert not (folder / "ran").exists()


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        ("biuld layer.onnx", "'build'"),
        ("build layer.onnx --traget pi4", "'--target'"),
        ("build layer.onnx --emitt=exe", "'--emit'"),
        ("build layer.onnx -t PI4", "'pi4'"),
        ("build layer.onnx -t alpnie", "'alpine'"),
        ("build layer.onnx -t cortex-m5", "'cortex-m4' or 'cortex-m7'"),
        ("build layer.onnx -t jetson", "'jetson-orin', 'jetson-xavier' or 'jetson-nano'"),
        ("build layer.onnx --emit whel", "'wheel'"),
        ("build layer.onnx --precision fp16", "'f16'"),
        ("build layer.onnx --dim btach=1", "'batch'"),
        ("build layer.onnx --shape pixel=1x4", "'pixels:0'"),
        ("build layer.onnx --fix pixels:1=0", "'pixels:0'"),
        ("build layer.onnx --pixels pixels=u8:nhwc:rgb", "'pixels:0'"),
        ("build layer.onnx --state y=pixels", "'pixels:0'"),
        ("build layer.onnx --to prodcut", "'product'"),
        ("run layer.onnx -i pixels=x.npy", "'pixels:0'"),
        ("inspect layer.onnx --ir optimised", "'optimized'"),
        ("completion zhs", "'zsh'"),
        ("teleport layer.onnx", None),
        ("build layer.onnx -t abacus", None),
        ("build same.onnx --dim m=1", None),
        ("build layer.onnx -t solana --emit static", None),
    ],
)
def test_did_you_mean(hardtack, folder, line, suggestion):
    message = hardtack(*line.split(), status=2, cwd=folder).stderr
    found = re.search(r"^hint: did you mean (.*?)\? ", message, re.MULTILINE)
    assert (found and found[1]) == suggestion, message
