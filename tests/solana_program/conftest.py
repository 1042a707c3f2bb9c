import functools

import pytest


@pytest.fixture(scope="session")
def built(hardtack, tmp_path_factory):
    """Gives the folder that is built from a function of models.py."""

    @functools.cache
    def build(model):
        folder = tmp_path_factory.mktemp(model.__name__)
        hardtack("build", model(folder), "-t", "solana", "-o", folder)
        return folder / "solana"

    return build
