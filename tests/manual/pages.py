"""Reads the pages: their blocks of code, commands, links and headings."""

import re
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(
    r"^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)",
    re.MULTILINE,
)


class Block(NamedTuple):
    language: str
    text: str


class Command(NamedTuple):
    page: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.text}"


def named(stem):
    [page] = [page for page in PAGES if page.stem == stem]
    return page


def blocks(page):
    """An indented block is in sh."""
    return [
        Block("sh", dedent(found["indented"]))
        if found["indented"]
        else Block(found["language"], found["fenced"])
        for found in BLOCK.finditer(page.read_text())
    ]


def prose(page):
    return BLOCK.sub("", page.read_text())


def commands(page):
    script = "".join(block.text for block in blocks(page) if block.language == "sh")
    lines = re.sub(r"\s*\\\n\s*", " ", script).splitlines()
    texts = [re.sub(r"(^|\s+)#.*", "", line).strip() for line in lines]
    return [Command(page.stem, text) for text in texts if text]


def commands_in_prose(page):
    """Those in backquotes, which may be incomplete."""
    spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    return [Command(page.stem, span) for span in spans if re.match(r"hardtack [a-z]+\b(?!-)", span)]


def links(page):
    """Each is a file and an anchor, which may be empty. Links to the web are left out."""
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "", prose(page)))
    parts = [target.partition("#") for target in targets if "://" not in target]
    return [((page.parent / (path or page.name)).resolve(), anchor) for path, _, anchor in parts]


def anchors(page: Path):
    """As GitHub makes them of headings."""
    found = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.MULTILINE):
        anchor = base = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        repeats = 0
        while anchor in found:
            repeats += 1
            anchor = f"{base}-{repeats}"
        found.add(anchor)
    return found
