"""Runs all of the table in tests/cases on the stand-in for CUDA, under ASan."""

import onnx
import pytest

import standin
from cases import all_cases
from cases.batches import Batch, group

GROUPS = group(all_cases())


def failures(hardtack, cases, folder):
    """What went wrong, by case. If a batch stops, it is halved until one culprit is found."""
    batch = Batch(cases)
    onnx.save(batch.model, folder / "model.onnx")
    try:
        return batch.differences(standin.build(hardtack, folder / "model.onnx"))
    except standin.Stopped as stop:
        rows, middle = list(cases.items()), len(cases) // 2
        for half in (rows[:middle], rows[middle:]) if middle else ():
            if found := failures(hardtack, dict(half), folder):
                return found
        return {" with ".join(cases): str(stop)}


@pytest.mark.slow
@pytest.mark.parametrize("first", GROUPS)
def test_cases_from(hardtack, tmp_path, first):
    if found := failures(hardtack, GROUPS[first], tmp_path):
        pytest.fail("\n\n".join(f"{name}: {why}" for name, why in found.items()), pytrace=False)
