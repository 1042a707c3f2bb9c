"""Keeps each suite's last results, and writes them into docs/."""

import json
import re
from dataclasses import asdict
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from bench.builds import FOLDER
from bench.machine import limits, processor
from bench.suite import Goal, Results
from bench.tables import Row, markdown, table
from zoo.command import Failure

DOCS = Path(__file__).parent.parent / "docs"
PAGE = DOCS / "performance.md"
OTHER_PAGES = dict.fromkeys(("growth", "large-weights"), DOCS / "limits.md")
CHART = DOCS / "performance.svg"
PACKAGES = {"ONNX Runtime": "onnxruntime", "OpenVINO": "openvino", "ncnn": "ncnn"}


def installed_version(package: str) -> str:
    """Some suites race nobody, and so need no peer."""
    try:
        return version(package)
    except PackageNotFoundError:
        return "(not installed)"


def setting() -> str:
    peers = ", ".join(f"{name} {installed_version(package)}" for name, package in PACKAGES.items())
    return (
        f"Measured on {processor()}, where one core peaks at {limits().peak / 1e9:.0f} GFLOP/s\n"
        f"and reads {limits().bandwidth / 1e9:.1f} GB/s from memory. The peers are {peers}."
    )


def goal_row(goal: Goal) -> Row:
    return {"Goal": goal.text, "Measured": goal.measured, "Met": "yes" if goal.met else "**no**"}


def as_text(results: Results) -> str:
    goals = [markdown([goal_row(goal) for goal in results.goals])] if results.goals else []
    return "\n\n".join([table(results.title, results.rows), *goals])


def save(name: str, results: Results) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    saved = {"setting": setting(), "results": asdict(results)}
    (FOLDER / f"{name}.json").write_text(json.dumps(saved, indent=1))


def page_of(name: str) -> Path:
    return OTHER_PAGES.get(name, PAGE)


def with_block(page: str, name: str, text: str) -> str:
    """Replaces what lies between the markers of `name`."""
    start, end = f"<!-- bench: {name} -->\n", "<!-- end -->"
    pattern = f"{re.escape(start)}.*?{end}"
    page, count = re.subn(pattern, lambda _: f"{start}{text}\n{end}", page, flags=re.DOTALL)
    if count != 1:
        raise Failure(f"{page_of(name)} must have one block that starts with {start.strip()}")
    return page


def write_block(name: str, text: str) -> None:
    page_of(name).write_text(with_block(page_of(name).read_text(), name, text))


def write_docs(names: list[str]) -> None:
    """A suite without saved results keeps its table. The first with some names the machine."""
    files = {name: file for name in names if (file := FOLDER / f"{name}.json").exists()}
    if not files:
        raise Failure(f"{FOLDER} has no results: run a suite first")
    saved = {name: json.loads(file.read_text()) for name, file in files.items()}
    if settings := [each["setting"] for name, each in saved.items() if page_of(name) == PAGE]:
        write_block("setting", settings[0])
    for name, each in saved.items():
        goals = [Goal(**goal) for goal in each["results"]["goals"]]
        results = Results(**each["results"] | {"goals": goals})
        write_block(name, as_text(results))
        if results.chart:
            CHART.write_text(results.chart)
