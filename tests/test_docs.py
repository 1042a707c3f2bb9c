"""The README and docs/, as far as is quick to check. tests/heavy/test_manual.py runs every page."""

import re

import numpy as np
import pytest

import tiny_models
from conftest import ROOT
from manual import files, pages, reader, rules
from manual.pages import PAGES, Command
from manual.usage import Usage, flags_in

COMMANDS = [command for page in PAGES for command in pages.commands(page)]
EVERYTHING = "\n".join(page.read_text() for page in PAGES)


@pytest.fixture(scope="module")
def usage(hardtack):
    return Usage(hardtack)


def test_every_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {file.name}#{anchor}"
        for page in [*PAGES, *ROOT.glob("examples/*/README.md")]
        for file, anchor in pages.links(page)
        if not file.exists() or (anchor and anchor not in pages.anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in pages.links(pages.named("README"))}
    assert [page.name for page in PAGES[1:] if page not in linked] == []


def test_the_files_of_the_checkout_that_pages_name_exist():
    folders = "bench|cmake|examples|requirements|runtime|src|tests|zoo"
    named = set(re.findall(rf"`((?:{folders})/[\w./*-]*)`", EVERYTHING))
    assert len(named) > 50
    assert [path for path in named if not any(ROOT.glob(path))] == []


def test_every_command_is_run_or_has_a_reason():
    assert len(COMMANDS) > 150
    assert [str(command) for command in COMMANDS if not rules.is_accounted_for(command)] == []
    patterns = [pattern for group in rules.SKIPPED.values() for pattern in group]
    assert [each for each in patterns if not any(re.search(each, str(c)) for c in COMMANDS)] == []


def test_every_verb_flag_target_and_kind_is_known(usage):
    quoted = [command for page in PAGES for command in pages.commands_in_prose(page)]
    unknown = {str(command): usage.unknown_words(command) for command in COMMANDS + quoted}
    assert {command: words for command, words in unknown.items() if words} == {}


@pytest.mark.parametrize(
    "text, word",
    [
        ("hardtack compile m.onnx", "compile"),
        ("hardtack deploy dist/pi4 ssh://pi --layers", "--layers"),
        ("hardtack build m.onnx -t pi4,pi6", "pi6"),
        ("hardtack build m.onnx --emit exe,docker", "docker"),
        ("./gramine.sh seal", "seal"),
        ("./scone.sh sign --sesion a", "--sesion"),
    ],
)
def test_a_wrong_word_is_found(usage, text, word):
    assert usage.unknown_words(Command("page", text)) == {word}


def test_every_flag_target_kind_and_variable_is_on_a_page(usage):
    short_forms = {"--input", "--output", "--target", "--include", "--define"}
    flags = {flag for each in usage.flags.values() for flag in each if flag.startswith("--")}
    assert flags - short_forms - flags_in(EVERYTHING) == set()

    def quoted_in(stem):
        return set(
            re.findall(r"[\w-]+", " ".join(re.findall(r"`[^`]+`", pages.prose(pages.named(stem)))))
        )

    assert usage.flags.keys() - quoted_in("commands") == set()
    assert usage.targets - {None} - quoted_in("targets") == set()
    assert usage.kinds - quoted_in("built-folders") == set()
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.cpp"))
    variables = set(re.findall(r'environment_variable\("(HARDTACK_\w+)"\)', sources))
    assert variables and variables - quoted_in("commands") == set()


def test_the_worked_examples_are_the_code():
    examples = [block for block in pages.blocks(pages.named("extending")) if block.language != "sh"]
    assert examples
    for example in examples:
        comment, _, code = example.text.partition("\n")
        source = (ROOT / comment.split()[1]).read_text()
        assert [piece for piece in code.split("...\n") if piece not in source] == []


@pytest.mark.parametrize(
    "text",
    ["curl example.com", "curl localhost:8000", "hardtack deploy dist gce://p/z/i", "ssh pi"],
)
def test_a_command_for_another_host_is_never_started(
    text, hardtack_path, hardtack_environment, tmp_path, monkeypatch
):
    started = []
    monkeypatch.setattr(reader.subprocess, "run", lambda *command, **_: started.append(command))
    typist = reader.Reader(hardtack_path, hardtack_environment, tmp_path, cleanup=None)
    with pytest.raises(AssertionError):
        typist.run(Command("page", text))
    assert started == []


@pytest.fixture
def follow_on_the_host(hardtack_path, hardtack_environment, tmp_path):
    def follow(stem):
        elsewhere = r" -t |://|\.pt2|dist/(?!host)"
        wanted = [c for c in pages.commands(pages.named(stem)) if not re.search(elsewhere, c.text)]
        assert wanted
        return reader.follow(stem, wanted, hardtack_path, hardtack_environment, tmp_path)

    return follow


def test_the_readme_on_this_machine(follow_on_the_host):
    folder = follow_on_the_host("README")
    np.testing.assert_array_equal(np.load(folder / "scores.npy"), tiny_models.layer_of(files.X))


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", ["built-folders", "coming-from", "commands", "images", "streams", "workarounds"]
)
def test_a_page_on_this_machine(follow_on_the_host, page):
    follow_on_the_host(page)
