"""Trains models on a made-up table, and exports each with its converter's defaults."""

import warnings
from pathlib import Path
from typing import Any

import lightgbm
import onnx
import onnxmltools
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from zoo.tables import CATEGORICAL, COLUMNS, classes, table

INPUT = FloatTensorType([None, COLUMNS])


def save_scikit_learn(estimator: Any, path: Path, *, count: int, gaps: bool = False) -> None:
    rows = table(count, gaps=gaps)
    estimator.fit(rows, classes(rows, 4))
    onnx.save(skl2onnx.to_onnx(estimator, rows[:1]), path)


def boosted_trees(path: Path) -> None:
    rows = table(20_000, gaps=True)
    model = xgboost.XGBClassifier(n_estimators=500, n_jobs=1).fit(rows, classes(rows, 2))
    onnx.save(onnxmltools.convert_xgboost(model, initial_types=[("X", INPUT)]), path)


def leaf_wise_trees(path: Path) -> None:
    rows = table(10_000, gaps=True)
    model = lightgbm.LGBMClassifier(n_jobs=1, verbose=-1)
    model.fit(rows, classes(rows, 3), categorical_feature=CATEGORICAL)
    onnx.save(onnxmltools.convert_lightgbm(model, initial_types=[("X", INPUT)]), path)


def forest(path: Path) -> None:
    save_scikit_learn(RandomForestClassifier(random_state=0), path, count=3000)


def support_vectors(path: Path) -> None:
    model = make_pipeline(StandardScaler(), SVC(probability=True, random_state=0))
    # scikit-learn is retiring this option, but it is what deployed models were trained with.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        save_scikit_learn(model, path, count=1000)


def pipeline(path: Path) -> None:
    measured = [column for column in range(COLUMNS) if column not in CATEGORICAL]
    steps = [
        ("measured", make_pipeline(SimpleImputer(), StandardScaler()), measured),
        ("categorical", OneHotEncoder(handle_unknown="ignore"), CATEGORICAL),
    ]
    model = make_pipeline(ColumnTransformer(steps), LogisticRegression())
    save_scikit_learn(model, path, count=3000, gaps=True)
