"""Writes docs/onnx-suite.md."""

import textwrap
from collections import Counter, defaultdict
from pathlib import Path

import onnx

from onnx_suite.judges import RANDOM_DRAWS, draws_for
from onnx_suite.runner import Verdict

PAGE = Path(__file__).resolve().parents[2] / "docs" / "onnx-suite.md"


def pass_rate(outcomes, kind):
    verdicts = [outcome.verdict for outcome in outcomes if outcome.problem.kind == kind]
    return verdicts.count(Verdict.PASSED) / len(verdicts)


def _paragraph(text):
    return textwrap.fill(" ".join(text.split()), 100, break_on_hyphens=False)


def _names(outcomes):
    return ", ".join(f"`{outcome.problem.name}`" for outcome in outcomes)


def _counts(outcomes):
    rows = [
        "| Kind | Tests | Passed | Disputed | Refused | Wrong or crashed | Pass rate |",
        "|---|---:|---:|---:|---:|---:|---:|",
    ]
    for kind in sorted({outcome.problem.kind for outcome in outcomes}):
        counts = Counter(outcome.verdict for outcome in outcomes if outcome.problem.kind == kind)
        cells = [kind, counts.total(), *(counts[verdict] for verdict in Verdict)]
        rows.append(f"| {' | '.join(map(str, cells))} | {pass_rate(outcomes, kind):.1%} |")
    return "\n".join(rows)


def _by_reason(outcomes, verdict):
    groups = defaultdict(list)
    for outcome in outcomes:
        if outcome.verdict == verdict:
            groups[outcome.reason].append(outcome)
    return sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))


def render(outcomes):
    passed = [outcome.problem for outcome in outcomes if outcome.verdict == Verdict.PASSED]
    refusals = [
        f"| {reason} | {len(group)} | {_names(group)} |"
        for reason, group in _by_reason(outcomes, Verdict.REFUSED)
    ]
    blocks = [
        "# The ONNX backend suite",
        _paragraph(f"""
            These are the backend tests of the `onnx` package, version {onnx.__version__}, compiled
            and run at the suite's tolerances. `./dev suite` writes this page, and `./dev test`
            checks that it is current. `./dev suite PATTERN` runs only the tests whose names match.
            This version ships no pytorch-converted or pytorch-operator tests.
            """),
        _counts(outcomes),
        _paragraph(f"""
            Of those that pass, {sum(bool(problem.fixed) for problem in passed)} have an input that
            sets a rank, an axis or a step. It is made a constant, as `--fix` does, when the
            compiler asks for that. Another {sum(draws_for(problem) > 1 for problem in passed)} draw
            random numbers, for which ONNX names no generator. They are run with {RANDOM_DRAWS}
            seeds, and checked for shape and distribution. Tests of one opset are merged into a few
            models, which are built without the C compiler's optimiser to save time.
            """),
        "## Refused",
        "Each ends with exit status 2 and this message, when compiled or else when run.",
        "\n".join(["| Message | Count | Tests |", "|---|---:|---|", *refusals]),
        "## Disputed",
        _paragraph("""
            These compile and run, but the suite expects something other than what the model
            computes. They do not count as passed. Where a second opinion is named, every run checks
            that the suite's values differ from it and that ours agree with it, both at the suite's
            tolerance.
            """),
    ]
    for evidence, group in _by_reason(outcomes, Verdict.DISPUTED):
        blocks += [_paragraph(evidence), "- " + _paragraph(_names(group)).replace("\n", "\n  ")]
    return "\n\n".join(blocks) + "\n"
