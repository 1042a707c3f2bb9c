"""Tree ensembles, grown at random, on features that lie on and right beside their thresholds."""

from collections import defaultdict

import numpy as np

from cases.case import Case, along
from cases.classical import importing_ml
from cases.expressions import Input, integers, ml

FEATURES = 5
THRESHOLDS = np.float32([-np.inf, -1.5, -0.1, 0, 0.3, 1, 2, np.inf])
MODES = ["BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE", "BRANCH_GT", "BRANCH_EQ", "BRANCH_NEQ"]
random = np.random.default_rng(0)


def features(dtype=np.float32):
    exact = THRESHOLDS.astype(dtype)
    beside = [np.nextafter(exact, dtype(side)) for side in (-np.inf, np.inf)]
    values = np.concatenate([exact, exact, *beside, [np.nan, np.nan, -0.0]])
    return Input(dtype, ("n", FEATURES), lambda random, size: random.choice(values, size))


def forest(prefix, trees, depth, votes, *, modes=MODES, low=-1.0):
    """The attributes of an ensemble. `votes` lists the targets of a leaf, given its tree."""
    lists = defaultdict(list)

    def append(group, **values):
        for name, value in values.items():
            lists[f"{group}_{name}"].append(value)

    def grow(tree, levels, is_spine):
        position = len(lists["nodes_modes"])
        is_leaf = levels == 0 or (not is_spine and random.random() < 0.45)
        append(
            "nodes",
            treeids=tree,
            nodeids=position,
            modes="LEAF" if is_leaf else str(random.choice(modes)),
            featureids=int(random.integers(FEATURES)),
            values=float(random.choice(THRESHOLDS)),
            missing_value_tracks_true=int(random.integers(2)),
            truenodeids=0,
            falsenodeids=0,
        )
        if is_leaf:
            for target in votes(tree):
                weight = random.uniform(low, 1) / trees
                append(prefix, treeids=tree, nodeids=position, ids=target, weights=weight)
        else:
            lists["nodes_falsenodeids"][position] = grow(tree, levels - 1, is_spine)
            lists["nodes_truenodeids"][position] = grow(tree, levels - 1, False)
        return position

    for tree in range(trees):
        grow(tree, depth, True)
    return lists


def regressor(x, trees, depth, votes, targets, **attributes):
    nodes = forest("target", trees, depth, votes)
    return ml.TreeEnsembleRegressor(x, n_targets=targets, **nodes, **attributes)


def classifier(x, votes, labels, *, low=-1.0, **attributes):
    nodes = forest("class", 9, 4, votes, low=low)
    return ml.TreeEnsembleClassifier(x, classlabels_int64s=labels, outputs=2, **nodes, **attributes)


def categories(x, nan_passes):
    """A set as LightGBM's converter spells it: a chain of tests, each with a copy of one leaf."""
    members = [2.0, -1.5, *range(3, 40), 0.0]
    count = len(members)
    return ml.TreeEnsembleRegressor(
        x,
        n_targets=1,
        nodes_treeids=[0] * (2 * count + 1),
        nodes_nodeids=list(range(2 * count + 1)),
        nodes_modes=["BRANCH_EQ"] * count + ["LEAF"] * (count + 1),
        nodes_featureids=[1] * (2 * count + 1),
        nodes_values=[float(member) for member in members] + [0.0] * (count + 1),
        nodes_missing_value_tracks_true=[nan_passes] * (2 * count + 1),
        nodes_truenodeids=[count + 1 + i for i in range(count)] + [0] * (count + 1),
        nodes_falsenodeids=[1 + i for i in range(count)] + [0] * (count + 1),
        target_treeids=[0] * (count + 1),
        target_nodeids=list(range(count, 2 * count + 1)),
        target_ids=[0] * (count + 1),
        target_weights=[-1.0] + [1.0] * count,
    )


def stumps_at_zero(x, count):
    return ml.TreeEnsembleRegressor(
        x,
        n_targets=1,
        nodes_treeids=[tree for tree in range(count) for _ in range(3)],
        nodes_nodeids=[0, 1, 2] * count,
        nodes_modes=["BRANCH_LT", "LEAF", "LEAF"] * count,
        nodes_featureids=[0] * 3 * count,
        nodes_values=[0.0] * 3 * count,
        nodes_truenodeids=[1, 0, 0] * count,
        nodes_falsenodeids=[2, 0, 0] * count,
        target_treeids=[tree for tree in range(count) for _ in range(2)],
        target_nodeids=[1, 2] * count,
        target_ids=[0, 0] * count,
        target_weights=[-1.0, 1.0] * count,
    )


def numbered(x, dtype, **attributes):
    """Three trees for TreeEnsemble, of which the last is a single leaf."""
    return ml.TreeEnsemble(
        x,
        n_targets=2,
        tree_roots=[0, 3, 5],
        nodes_modes=np.uint8([6, 1, 6, 3, 5, 0]),
        nodes_featureids=[0, 1, 2, 3, 4, 0],
        nodes_splits=dtype([0, 1, 0, -1.5, 2, 0]),
        nodes_missing_value_tracks_true=[0, 1, 0, 1, 1, 0],
        membership_values=dtype([1, 5, 2, np.nan, 0, np.nan]),
        nodes_truenodeids=[1, 0, 2, 4, 5, 7],
        nodes_trueleafs=[0, 1, 1, 0, 1, 1],
        nodes_falsenodeids=[2, 1, 3, 4, 6, 7],
        nodes_falseleafs=[0, 1, 1, 1, 1, 1],
        leaf_targetids=[0, 1, 0, 0, 0, 1, 0, 0],
        leaf_weights=dtype(random.uniform(-1, 1, 8)),
        **attributes,
    )


def first(tree):
    return [0]


def in_turn(tree):
    return [tree % 3]


def all_three(tree):
    return [0, 1, 2]


def some(tree):
    return [target for target in range(3) if random.random() < 0.4] or [1]


ROWS = along("n", 1, 300)

CASES = [
    Case(
        "regressors",
        [
            regressor(x := features(), 40, 5, first, 1, base_values=[0.5]),
            regressor(x, 30, 14, first, 1, aggregate_function="AVERAGE"),
            regressor(x, 3, 0, first, 1),
            regressor(x, 400, 3, in_turn, 3),
            regressor(x, 3, 3, some, 3, aggregate_function="MIN"),
            regressor(x, 7, 3, in_turn, 4, aggregate_function="MAX"),
            regressor(x, 2, 3, some, 3, post_transform="SOFTMAX_ZERO"),
            regressor(x, 9, 2, all_three, 3, base_values=[0.2] * 3, post_transform="LOGISTIC"),
            regressor(x, 90, 1, first, 1, base_values=[0.8], post_transform="PROBIT"),
            regressor(features(np.float64), 9, 4, first, 1),
            categories(x, nan_passes=0),
            categories(x, nan_passes=1),
            stumps_at_zero(x, 8),
        ],
        sizes=ROWS,
        edit=importing_ml(3),
    ),
    Case(
        "classifiers",
        [
            *classifier(x := features(), first, [4, 2], post_transform="LOGISTIC"),
            *classifier(x, first, [4, 2], base_values=[0.1]),
            *classifier(x, first, [4, 2], low=0),
            *classifier(x, lambda tree: [1], [4, 2], low=0),
            *classifier(x, in_turn, [5, 1, 3], base_values=[0.1, 0, 0], post_transform="SOFTMAX"),
            *classifier(integers("n", FEATURES, low=-2, high=2), all_three, [5, 1, 3], low=0),
        ],
        sizes=ROWS,
        edit=importing_ml(3),
    ),
    Case(
        "numbered_nodes",
        [
            numbered(x := features(), np.float32),
            numbered(x, np.float32, aggregate_function=0, post_transform=3),
            numbered(features(np.float64), np.float64),
        ],
        sizes=ROWS,
        edit=importing_ml(5),
    ),
]
