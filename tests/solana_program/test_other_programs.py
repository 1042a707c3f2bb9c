"""A program in C gets a model's result through NAME.caller.h."""

import struct
from pathlib import Path

import numpy as np
import pytest
from solders.instruction import AccountMeta, Instruction

from . import models
from .stranger import Stranger, refused

pytestmark = pytest.mark.slow

NO_RESULT = r".*Custom\(1\).*"


@pytest.fixture
def with_caller(built, hardtack, tmp_path):
    def start(model):
        chain = Stranger(built(model))
        source, linked = Path(__file__).with_name("caller.c"), tmp_path / "caller.so"
        hardtack("link", source, "-I", chain.folder, "-D", f"MODEL={model.__name__}", "-o", linked)
        caller = chain.new_key()
        chain.vm.add_program(caller, linked.read_bytes())

        def ask(data, *accounts):
            metas = [AccountMeta(key, False, False) for key in (chain.program, *accounts)]
            return chain.send(Instruction(caller, data, metas))

        return chain, ask

    return start


def test_it_calls_a_small_model(with_caller):
    _, ask = with_caller(models.small)
    outputs = ask(models.SMALL_X.tobytes() + struct.pack("<q", 2))
    assert outputs.endswith((models.SMALL_X * models.TABLE[2]).tobytes())
    with refused(r"FailedCheck\d+"):
        ask(models.SMALL_X.tobytes() + struct.pack("<q", 9))


def test_it_passes_weights_and_more_inputs_than_a_transaction_holds(with_caller):
    chain, ask = with_caller(models.lookup)
    # The rest of the inputs are the zeros of the caller's heap.
    rows = np.where(np.arange(150) < 50, models.ROWS, 0)
    assert ask(rows[:50].tobytes(), *chain.all_weights()) == models.lookup_of(rows).tobytes()


def test_it_reads_a_run_only_when_that_is_finished_and_genuine(with_caller):
    chain, ask = with_caller(models.sums)
    run = chain.begun(models.SUMS_X.tobytes())
    with refused(NO_RESULT):
        ask(b"", run)
    chain.finish(run)
    expected = models.SUMS_X[:2].tobytes() + models.sums_of(models.SUMS_X)[:2].tobytes()
    assert ask(b"", run) == expected
    with refused(NO_RESULT):
        ask(b"", chain.forge(run))
