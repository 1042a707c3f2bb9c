"""A classifier of scikit-learn's digits keeps its accuracy in the VM."""

import numpy as np
import pytest
from hardtack import solana
from skl2onnx import to_onnx
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    """Its file, the held-out pictures and labels, and the share of those that it gets right."""
    pictures, labels = load_digits(return_X_y=True)
    seen, unseen, seen_labels, unseen_labels = train_test_split(
        pictures.astype(np.float32), labels, test_size=0.5, random_state=0
    )
    network = MLPClassifier((64, 32), max_iter=500, random_state=0)
    pipeline = make_pipeline(StandardScaler(), network).fit(seen, seen_labels)
    path = tmp_path_factory.mktemp("digits") / "digits.onnx"
    path.write_bytes(to_onnx(pipeline, seen[:1], options={"zipmap": False}).SerializeToString())
    return path, unseen, unseen_labels, pipeline.score(unseen, unseen_labels)


@pytest.mark.parametrize("precision", ["int8", "int12", "int16"])
def test_it_loses_under_half_a_point(hardtack, classifier, tmp_path, precision):
    path, pictures, labels, in_floats = classifier
    options = ["--shape", "X=1,64", "--precision", precision]
    hardtack("build", path, "-t", "solana", "-o", tmp_path, *options)
    model = solana.Model(tmp_path / "solana")
    found = np.mean([model(picture[None])["label"][0] for picture in pictures] == labels)
    print(f"{precision}: {found:.2%} of {len(labels)}, and {in_floats:.2%} in floats")
    assert in_floats > 0.95
    assert found > in_floats - 0.005
