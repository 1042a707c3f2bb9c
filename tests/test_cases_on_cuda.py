"""Runs all of the table in tests/cases on the stand-in for CUDA, under ASan."""

import onnx
import pytest

import standin
from cases import all_cases
from cases.batches import Batch, group

GROUPS = group(all_cases())


def failures(hardtack, cases, folder):
    """What went wrong, by case. If a batch stops, its halves are tried until a case stops alone."""
    batch = Batch(cases)
    onnx.save(batch.model, folder / "model.onnx")
    try:
        return batch.differences(standin.build(hardtack, folder / "model.onnx"))
    except standin.Stopped as stop:
        rows, found = list(cases.items()), {}
        if len(rows) > 1:
            for half in (rows[: len(rows) // 2], rows[len(rows) // 2 :]):
                found |= failures(hardtack, dict(half), folder)
        return found or {" with ".join(cases): str(stop)}


@pytest.mark.slow
@pytest.mark.parametrize("first", GROUPS)
def test_cases_from(hardtack, tmp_path, first):
    if found := failures(hardtack, GROUPS[first], tmp_path):
        pytest.fail("\n\n".join(f"{name}: {why}" for name, why in found.items()), pytrace=False)
