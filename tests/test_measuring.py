"""The instruments of the zoo and the benchmark, which need no download."""

import itertools
import os
import signal
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

import tiny_models
from bench import pages
from bench.case import file_case
from bench.chart import draw_chart
from bench.peers import onnx_runtime
from bench.race import Contender, Lineup
from bench.suite import Suite, each_at_least, mean_at_least
from bench.suites import SUITES
from bench.suites.racing import times
from bench.tables import markdown
from bench.workers import Worker
from zoo.command import Failure
from zoo.oracle import check

EXPECTED = {"y": np.array([1.0, -100.0])}


def test_an_error_is_relative_to_the_largest_value():
    assert check("it", {"y": np.array([1.005, -100.0])}, EXPECTED) == pytest.approx(5e-5)


@pytest.mark.parametrize(
    "actual",
    [{"y": [1.02, -100.0]}, {"y": [np.nan, -100.0]}, {"y": [[1.0, -100.0]]}, {"z": [1.0, -100.0]}],
    ids=["value", "nan", "shape", "name"],
)
def test_a_wrong_answer_fails(actual):
    with pytest.raises(Failure):
        check("it", {name: np.array(values) for name, values in actual.items()}, EXPECTED)


@pytest.fixture
def case(tmp_path, monkeypatch):
    monkeypatch.setattr("bench.case.DERIVED", tmp_path / "derived")
    text = "(float[n, 3] x) => (float[n, 3] y) { y = Neg(x) }"
    return file_case(tiny_models.save(tmp_path / "negate.onnx", text), {"n": 2})


def answering(answer):
    return Contender(lambda: lambda: {"y": answer()})


def test_a_race_outlives_contenders_that_fail(case):
    x = case.inputs["x"]
    calls = itertools.count()
    contenders = {
        "right": answering(lambda: -x),
        "peer": onnx_runtime(case),
        "wrong": answering(lambda: x),
        "wrong later": answering(lambda: x if next(calls) else -x),
        "crashing": answering(lambda: os.kill(os.getpid(), signal.SIGKILL)),
        "not loading": Contender(lambda: 1 / 0),
    }
    race = Lineup(case, contenders).race(seconds=0)
    assert list(race.turns) == ["right", "peer"]
    assert race.bits("right") == race.bits("peer")
    assert "is off by" in race.failures["wrong"] and "is off by" in race.failures["wrong later"]
    assert "crashed" in race.failures["crashing"]
    assert "division" in race.failures["not loading"]
    assert times(race)["wrong"] == "fails"
    with pytest.raises(Failure, match="wrong"):
        race.speed_up("right", "wrong")


def test_a_worker_is_stopped_between_its_turns():
    with Worker(lambda: itertools.repeat(os.getpid())) as worker:
        pid = worker.answer()
        assert os.waitid(os.P_PID, pid, os.WSTOPPED).si_status == signal.SIGSTOP
        assert worker.next_answer() == pid


def test_a_conversion_is_made_once_even_if_it_fails(case):
    attempts = []

    def refuse(folder):
        attempts.append(folder)
        raise Failure("it cannot")

    for _ in range(2):
        with pytest.raises(Failure, match="it cannot"):
            case.derived("converted", "numpy", refuse)
    assert len(attempts) == 1


def test_the_right_answer_follows_the_inputs(case):
    other = replace(case, inputs={"x": case.inputs["x"] + 1})
    for each in (case, other, case):
        np.testing.assert_array_equal(each.expected()["y"], -each.inputs["x"])


def test_a_failing_case_is_a_row_and_a_missed_goal():
    suite = Suite(
        "Ratios",
        ["2", "0", "4"],
        prepare=lambda name: [],
        measure=lambda name, seconds: 4 / int(name),
        row=lambda ratio: {"Ratio": str(ratio)},
        goals=lambda ratios: [each_at_least("It", ratios, 1.5), mean_at_least("It", ratios, 1.4)],
    )
    results = suite.run(None)
    assert markdown(results.rows).splitlines()[2:] == [
        "| 2 | 2.0 |",
        "| 0: **failed** |  |",
        "| 4 | 1.0 |",
    ]
    verdicts = [(goal.measured, goal.met) for goal in results.goals]
    assert verdicts == [("1.00x (4)", False), ("1.41x", True), ("not 0", False)]


def test_the_page_has_a_block_for_each_suite():
    for name in ("setting", *SUITES):
        page = pages.with_block(pages.page_of(name).read_text(), name, rf"\1 of {name}")
        assert page.count(rf"\1 of {name}") == 1
        assert "## Method" in page


def test_the_chart_draws_speeds_to_scale():
    chart = ElementTree.fromstring(draw_chart({"Model": {"hardtack": 2.5, "ONNX Runtime": 1}}))
    *_, ours, theirs = (float(bar.get("height")) for bar in chart.findall("{*}rect"))
    assert ours / theirs == pytest.approx(2.5, rel=0.01)
    assert "2.50x" in [label.text for label in chart.findall("{*}text")]
