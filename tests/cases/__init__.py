"""The table of cases that every back end must pass.

Each module of this package that has a list called CASES is a family. cases.case says how a row
is written, and tests/test_cases.py runs them.
"""

import importlib
import pkgutil


def all_cases():
    """Every case, by "family-name"."""
    table = {}
    for family in pkgutil.iter_modules(__path__):
        for case in getattr(importlib.import_module(f"{__name__}.{family.name}"), "CASES", []):
            key = f"{family.name}-{case.name}"
            assert key not in table, f"two cases are called {key}"
            table[key] = case
    return table
