"""A slice of the hunt for wrong answers, and checks that the hunt can find one."""

import shlex
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from cases.case import Case
from cases.expressions import floats, given, op
from random_graphs.campaign import plan
from random_graphs.checking import Checker
from random_graphs.configurations import CONFIGURATIONS
from random_graphs.draft import OPSET, Traits
from random_graphs.generator import Graph, generate
from random_graphs.hunting import hunt, save
from random_graphs.judging import Judge
from random_graphs.opsets import respell
from random_graphs.shrinking import shrink

pytestmark = pytest.mark.usefixtures("package_environment")

SEEDS = {
    "host": range(60),
    "bounded": range(100, 125),
    "size": range(160, 185),
    "opsets": range(950, 965),
    "int8": range(200, 208),
    "cuda": range(215, 221),
    "solana-int12": range(225, 230),
}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name == "host" else pytest.mark.slow) for name in SEEDS]
)
def test_slice(hardtack_path, name):
    checker = Checker(hardtack_path, CONFIGURATIONS[name])
    if obstacle := checker.obstacle():
        pytest.skip(obstacle)
    tally = hunt(checker, SEEDS[name])
    assert [str(fault) for fault in tally.faults] == []
    assert tally.checked - tally.ill_conditioned >= 0.8 * len(SEEDS[name])


def test_a_seed_gives_one_graph():
    first, again, other = (generate(seed, Traits()) for seed in (7, 7, 8))
    assert first.model == again.model != other.model
    np.testing.assert_equal(first.runs, again.runs)


def test_a_plan_has_each_seed_once_and_takes_turns():
    checkers = {name: Checker(None, CONFIGURATIONS[name]) for name in ("host", "opsets")}
    builds = plan(checkers, 7, 400)
    assert sorted(seed for _, seeds in builds for seed in seeds) == list(range(7, 407))
    assert {name for name, _ in builds[:2]} == set(checkers)


def test_an_old_opset_gets_attributes_for_operands():
    model, _ = Case("test", [op.Unsqueeze(floats(3), [0])], OPSET).build()
    assert respell(model, 11)
    node = model.graph.node[0]
    assert (len(node.input), node.attribute[0].name) == (1, "axes")
    assert not respell(Case("test", [op.Gelu(floats(3))], OPSET).build()[0], 19)


def test_a_nan_must_be_passed_on():
    judge = judge_of(op.Relu(given([np.nan, -1.0])))
    evaluated = [np.float32([np.nan, 0])]
    assert judge.is_special(0)
    assert judge.objection(0, evaluated, evaluated) is None
    assert "differ" in judge.objection(0, [np.float32([0, 0])], evaluated)
    assert "differ" in judge.objection(0, [np.float32([np.nan, 0.01])], evaluated)


def judge_of(output):
    return Judge(Graph("test", *Case("test", [output], OPSET).build()))


def test_rounding_is_allowed_and_little_more():
    judge = judge_of(op.Tanh(op.MatMul(floats(5, 8, low=-1, high=1), floats(8, 7))))
    (right,) = judge.expected[0]
    assert judge.objection(0, [right + np.float32(2e-6)]) is None
    assert "differ" in judge.objection(0, [right + np.float32(5e-5)])


def test_only_an_element_at_a_jump_is_excused():
    judge = judge_of(op.Floor(op.Mul(given([0.1, 0.15]), 10.0)))
    assert judge.objection(0, [np.float32([0, 1])]) is None
    assert judge.is_ill_conditioned
    assert "differ" in judge.objection(0, [np.float32([1, 0])])


def test_a_tie_that_nothing_rounded_is_not_excused():
    judge = judge_of(op.ArgMax(op.Neg(given([1.0, 1.0]))))
    assert "differ" in judge.objection(0, [np.int64([1])])


FAULTY_COMPILER = """
import os, pathlib, sys
if "model.c" in sys.argv:
    source = pathlib.Path("model.c")
    source.write_text(source.read_text().replace("= ht_vtanh(v", "= ht_verf(v"))
os.execvp("clang", ["clang", *sys.argv[1:]])
"""


@pytest.mark.slow
def test_a_fault_is_found_and_shrunk(hardtack_path, tmp_path):
    (tmp_path / "cc.py").write_text(FAULTY_COMPILER)
    options = ("--cc", shlex.join([sys.executable, str(tmp_path / "cc.py"), "-O0"]))
    checker = Checker(hardtack_path, replace(CONFIGURATIONS["host"], options=options))
    x = op.Relu(floats("n", 32))
    outputs = [op.Neg(x), op.Abs(op.Tanh(op.Add(x, floats(32))))]
    graph = Graph("test", *Case("test", outputs, OPSET, [{"n": 2}, {"n": 5}]).build())

    (fault,) = checker.faults([Judge(generate(0, Traits())), Judge(graph)])
    assert fault.graph is graph
    assert not fault.by_evaluator
    save(checker, shrink(checker, fault), tmp_path / "fault")
    shrunk = onnx.load(tmp_path / "fault" / "model.onnx").graph
    assert [node.op_type for node in shrunk.node] == ["Tanh"]
    assert "hardtack run model.onnx" in (tmp_path / "fault" / "fault.txt").read_text()
