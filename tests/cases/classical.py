"""The linear models, support vector machines and pipeline steps of ai.onnx.ml."""

import numpy as np
from onnx import helper

from cases.case import Case, along
from cases.expressions import floats, given, integers, ml

NAN = float("nan")
random = np.random.default_rng(0)


def importing_ml(version):
    return lambda model: model.opset_import.append(helper.make_opsetid("ai.onnx.ml", version))


def numbers(count, low=-1.0, high=1.0):
    return random.uniform(low, high, count).tolist()


def linear_classifier(x, labels, scores, transform):
    return ml.LinearClassifier(
        x,
        coefficients=numbers(4 * scores),
        intercepts=numbers(scores),
        classlabels_ints=labels,
        post_transform=transform,
        outputs=2,
    )


def svm_classifier(x, kernel, vectors_per_class, *, calibrated=False):
    classes, vectors = len(vectors_per_class), sum(vectors_per_class)
    pairs = classes * (classes - 1) // 2
    return ml.SVMClassifier(
        x,
        kernel_type=kernel,
        kernel_params=[0.3, 0.5, 3.0],
        vectors_per_class=vectors_per_class,
        support_vectors=numbers(4 * vectors),
        coefficients=numbers((classes - 1) * vectors),
        rho=numbers(pairs, -0.1, 0.1),
        classlabels_ints=[7, 3, 9, 5][:classes],
        outputs=2,
        **({"prob_a": numbers(pairs, -6, -2), "prob_b": numbers(pairs)} if calibrated else {}),
    )


def svm_regressor(x, kernel, **attributes):
    return ml.SVMRegressor(
        x,
        kernel_type=kernel,
        kernel_params=[0.3, 0.5, 2.0],
        n_supports=9,
        support_vectors=numbers(36),
        coefficients=numbers(9),
        rho=[0.1],
        **attributes,
    )


CASES = [
    Case(
        "linear",
        [
            *linear_classifier(x := floats("n", 4), [4, 2, 8], 3, "SOFTMAX"),
            *linear_classifier(x, [4, 2], 2, "LOGISTIC"),
            *linear_classifier(x, [4, 2], 1, "LOGISTIC"),
            *linear_classifier(x, [4, 2], 1, "NONE"),
            *linear_classifier(integers(4), [0, 1, 2], 3, "NONE"),
            ml.LinearRegressor(x, coefficients=numbers(4)),
            ml.LinearRegressor(x, coefficients=numbers(8), intercepts=numbers(2), targets=2),
            svm_regressor(x, "RBF"),
            svm_regressor(x, "POLY", one_class=1),
            ml.SVMRegressor(
                x, n_supports=0, kernel_params=[0.0] * 3, coefficients=numbers(4), rho=[0.5]
            ),
        ],
        sizes=along("n", 1, 30),
        edit=importing_ml(1),
    ),
    Case(
        "support_vectors",
        [
            *svm_classifier(x := floats("n", 4), "RBF", [3, 5, 2, 4], calibrated=True),
            *svm_classifier(x, "LINEAR", [3, 2], calibrated=True),
            *svm_classifier(x, "SIGMOID", [4, 3]),
            *svm_classifier(x, "POLY", [2, 1, 3]),
        ],
        sizes=along("n", 1, 30),
        edit=importing_ml(1),
    ),
    Case(
        "pipeline_steps",
        [
            ml.Scaler(x := floats(5, 3), offset=numbers(3), scale=numbers(3)),
            ml.Scaler(counts := integers(5, 3, low=0, high=4), offset=[1.5], scale=[0.5]),
            *(
                ml.Normalizer(given([[1.0, -3.0, 2.0], [0, 0, 0], [-1, -2, -4]]), norm=norm)
                for norm in ("MAX", "L1", "L2")
            ),
            ml.Imputer(
                gaps := given([[NAN, 1.0], [2.0, NAN]]),
                imputed_value_floats=[7.0, 8.0],
                replaced_value_float=NAN,
            ),
            ml.Imputer(gaps, imputed_value_floats=[7.0], replaced_value_float=2.0),
            ml.Imputer(counts, imputed_value_int64s=[7, 8, 9], replaced_value_int64=2),
            ml.Binarizer(given([0.25, 0.5, 0.75]), threshold=0.5),
            ml.ArrayFeatureExtractor(x, [2, 0]),
            ml.ArrayFeatureExtractor(np.int64([10, 20, 30, 40, 50]), counts),
            ml.OneHotEncoder(counts, cats_int64s=[3, 0, 1]),
            ml.OneHotEncoder(given([1.0, 2.9]), cats_int64s=[2, 1], zeros=0),
            ml.LabelEncoder(counts, keys_int64s=[3, 1], values_floats=[0.5, 2.0]),
            ml.LabelEncoder(gaps, keys_floats=[NAN, 2.0], values_int64s=[4, 6], default_int64=9),
            ml.LabelEncoder(
                counts,
                keys_tensor=np.int64([0, 4]),
                values_tensor=np.float64([0.1, 0.2]),
                default_tensor=np.float64([9]),
            ),
            ml.FeatureVectorizer(x, floats(5, 2), floats(5, 2, 2), inputdimensions=[2, 3, 4]),
        ],
        edit=importing_ml(4),
    ),
]
