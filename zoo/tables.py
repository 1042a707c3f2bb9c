"""A seeded table of measurements and categories, for the classical models to learn."""

import numpy as np
from numpy.typing import NDArray

from zoo.inputs import Tensors

COLUMNS = 30
CATEGORICAL = [0, 1]
CATEGORIES = 12


def table(count: int, *, gaps: bool, seed: int = 0) -> NDArray[np.float32]:
    random = np.random.default_rng([seed, count])
    rows = random.standard_normal((count, COLUMNS)).astype(np.float32)
    if gaps:
        rows[random.random(rows.shape) < 0.05] = np.nan
    rows[:, CATEGORICAL] = random.integers(CATEGORIES, size=(count, len(CATEGORICAL)))
    return rows


def classes(rows: NDArray[np.float32], count: int) -> NDArray[np.int64]:
    """What a small random network makes of each row, with noise, so that trees grow in full."""
    random = np.random.default_rng(count)
    known = np.nan_to_num(rows)
    known[:, CATEGORICAL] = np.sin(7 * known[:, CATEGORICAL])
    importance = 0.85 ** np.arange(COLUMNS)
    hidden = np.tanh(known * importance @ random.standard_normal((COLUMNS, 16)))
    scores = hidden @ random.standard_normal((16, count))
    return np.asarray((scores + random.standard_normal(scores.shape)).argmax(axis=1))


def batches_of_rows(first: int, *, gaps: bool) -> list[Tensors]:
    return [{"X": table(count, gaps=gaps, seed=1)} for count in dict.fromkeys((first, 1, 7, 1000))]
