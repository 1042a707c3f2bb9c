"""What exporters of classical models do that the table of cases cannot say."""

import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from cases.case import onnx_runtime
from cases.trees import FEATURES, all_three, first, forest, in_turn

ROWS = np.random.default_rng(0).uniform(-2, 2, (20, FEATURES)).astype(np.float32)
NAMES = ["cat", "ant", "bee"]


def ml_node(op_type, inputs, outputs, **attributes):
    return helper.make_node(op_type, inputs, outputs, domain="ai.onnx.ml", **attributes)


def make_model(nodes, outputs, opsets=(("ai.onnx.ml", 1),)):
    inputs = [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, FEATURES])]
    graph = helper.make_graph(nodes, "g", inputs, [onnx.ValueInfoProto(name=n) for n in outputs])
    imports = [helper.make_opsetid(*opset) for opset in opsets]
    return helper.make_model(graph, opset_imports=imports, ir_version=8)


def named_classifier():
    trees = forest("class", 6, 3, all_three)
    return ml_node(
        "TreeEnsembleClassifier", ["x"], ["label", "scores"], classlabels_strings=NAMES, **trees
    )


def regressor(opsets=(("ai.onnx.ml", 1),), **changes):
    trees = forest("target", 1, 1, first) | {"n_targets": 1} | changes
    return make_model([ml_node("TreeEnsembleRegressor", ["x"], ["y"], **trees)], ["y"], opsets)


@pytest.fixture
def evaluate(hardtack, tmp_path):
    def run(model, status=0):
        onnx.save(model, tmp_path / "m.onnx")
        np.savez(tmp_path / "in.npz", x=ROWS)
        command = "run m.onnx --evaluator -i in.npz -o out.npz"
        done = hardtack(*command.split(), status=status, cwd=tmp_path)
        return done.stderr if status else dict(np.load(tmp_path / "out.npz"))

    return run


def test_string_labels_are_positions_and_maps_are_rows(evaluate):
    zip_map = ml_node("ZipMap", ["scores"], ["maps"], classlabels_strings=NAMES)
    model = make_model([named_classifier(), zip_map], ["label", "maps"])
    labels, maps = onnx_runtime(model, {"x": ROWS})
    found = evaluate(model)
    assert [NAMES[position] for position in found["label"]] == list(labels)
    expected = [[row[name] for name in NAMES] for row in maps]
    np.testing.assert_allclose(found["maps"], expected, 1e-5, 1e-6)


def test_an_opset_that_no_node_uses_may_be_any(evaluate):
    model = regressor(opsets=[("ai.onnx.ml", 1), ("", 1)])
    np.testing.assert_allclose(evaluate(model)["y"], onnx_runtime(model, {"x": ROWS})[0])


REFUSED = {
    "cycle": (regressor(nodes_truenodeids=[0, 0, 0]), "cycle"),
    "no_such_node": (regressor(nodes_truenodeids=[9, 0, 0]), "tree 0 has no node 9"),
    "no_such_target": (regressor(target_ids=[0, 4]), "target 4"),
    "no_such_feature": (
        regressor(nodes_featureids=[FEATURES, 0, 0], nodes_values=[0.5, 0, 0]),
        "more features than the input has",
    ),
    "short_list": (regressor(nodes_featureids=[0]), "'nodes_featureids' has 1 values, but needs 3"),
    "opset_too_new": (regressor(opsets=[("ai.onnx.ml", 9)]), "opset 9 of ai.onnx.ml"),
    "opset_missing": (regressor(opsets=[("", 18)]), 'add the domain "ai.onnx.ml"'),
    "string_categories": (
        make_model([ml_node("OneHotEncoder", ["x"], ["y"], cats_strings=NAMES)], ["y"]),
        "strings are not supported",
    ),
    "unknown_category": (
        make_model([ml_node("OneHotEncoder", ["x"], ["y"], cats_int64s=[0], zeros=0)], ["y"]),
        "a category is unknown",
    ),
    "computes_with_string_labels": (
        make_model(
            [named_classifier(), helper.make_node("Cast", ["label"], ["y"], to=TensorProto.INT64)],
            ["y"],
            [("ai.onnx.ml", 1), ("", 18)],
        ),
        "class labels are strings",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal(evaluate, name):
    model, phrase = REFUSED[name]
    assert phrase in evaluate(model, status=2)


@pytest.mark.parametrize(
    ("count", "votes", "steps"), [(30, all_three, 2), (15, in_turn, 2), (5, all_three, 3)]
)
def test_trees_are_walked_in_one_kernel_and_once(hardtack, tmp_path, count, votes, steps):
    """One more kernel gathers the features. In a few trees, several votes are added apart."""
    trees = forest("target", count, 6, votes, modes=["BRANCH_LT"])
    node = ml_node("TreeEnsembleRegressor", ["x"], ["y"], n_targets=3, **trees)
    onnx.save(make_model([node], ["y"]), tmp_path / "m.onnx")
    assert (
        len(json.loads(hardtack("inspect", tmp_path / "m.onnx", "--json").stdout)["steps"]) == steps
    )
