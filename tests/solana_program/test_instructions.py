"""What each instruction does and refuses, through a client that knows only the IDL."""

import random
import struct

import numpy as np
import pytest
from solders import system_program
from solders.instruction import AccountMeta, Instruction

from . import models
from .stranger import Failed, Stranger, altered, refused

pytestmark = pytest.mark.slow

INPUTS = models.SUMS_X.tobytes()
OUTPUTS = models.sums_of(models.SUMS_X).tobytes()
AMPLE = 1_000_000


@pytest.fixture
def chain(built):
    return Stranger(built(models.sums))


@pytest.fixture
def weighty(built):
    return Stranger(built(models.lookup))


def small_call(chain, row=1, **changes):
    inputs = models.SMALL_X.tobytes() + struct.pack("<q", row)
    return chain.instruction(
        "call", **{"build": chain.build, "seed": 0, "inputs": inputs} | changes
    )


def test_a_small_model_is_one_call_without_accounts(built):
    chain = Stranger(built(models.small))
    assert [each["name"] for each in chain.idl["instructions"]] == ["call", "close"]
    y = chain.more["outputs"]["ports"][1]
    returned = chain.send(small_call(chain))
    found = np.frombuffer(returned, y["type"], *y["shape"], y["offset"])
    np.testing.assert_array_equal(found, models.SMALL_X * models.TABLE[1])

    assert chain.send(small_call(chain, build=0)) == returned
    with refused("OtherBuild"):
        chain.send(small_call(chain, build=chain.build ^ 1 << 40))
    with refused(r"FailedCheck\d+"):
        chain.send(small_call(chain, row=3))


def test_a_run_gives_its_result_only_when_it_is_finished(chain):
    run = chain.begun(INPUTS)
    assert chain.do("step", run, chain.user, number=0, budget=0) == b"\0"
    assert chain.read(run)[0] == "Run"
    with refused("WrongKind"):
        chain.do("result", run, offset=0)

    assert chain.do("step", run, chain.user, number=1, budget=AMPLE) == b"\1"
    kind, fields = chain.read(run)
    assert (kind, fields["inputs"], fields["outputs"]) == ("FinishedRun", INPUTS, OUTPUTS)
    assert fields["authority"] == bytes(chain.user)
    assert chain.do("result", run, offset=0) + chain.do("result", run, offset=1024) == OUTPUTS
    with refused("OutOfRange"):
        chain.do("result", run, offset=len(OUTPUTS) + 1)
    with refused("WrongOwner"):
        chain.do("result", chain.forge(run), offset=0)


def test_a_smaller_budget_takes_more_steps_to_the_same_result(built):
    chain = Stranger(built(models.wide))
    run = chain.begun(models.WIDE_X.tobytes())
    assert chain.finish(run, budget=200_000) > len(chain.more["transactions"])
    assert chain.read(run)[1]["outputs"] == (models.WIDE_X @ models.MATRIX).tobytes()


def test_inputs_are_written_once_in_order_and_in_full(chain):
    run = chain.begun(INPUTS[:-1])
    with refused("InputsMissing"):
        chain.do("step", run, chain.user, number=0, budget=AMPLE)
    for offset in (0, len(INPUTS), 2**64 - 1):
        with refused("OutOfOrder"):
            chain.do("write", run, chain.user, offset=offset, bytes=b"a")
    with refused("OutOfRange"):
        chain.do("write", run, chain.user, offset=len(INPUTS) - 1, bytes=b"ab")

    chain.do("write", run, chain.user, offset=len(INPUTS) - 1, bytes=INPUTS[-1:])
    chain.do("step", run, chain.user, number=0, budget=0)
    with refused("OutOfOrder"):
        chain.do("write", run, chain.user, offset=0, bytes=b"a")


def test_steps_come_in_order_and_end(chain):
    run = chain.begun(INPUTS)
    chain.do("step", run, chain.user, number=0, budget=0)
    for number in (0, 2, 1 + 2**32):
        with refused("OutOfOrder"):
            chain.do("step", run, chain.user, number=number, budget=AMPLE)
    chain.do("step", run, chain.user, number=1, budget=AMPLE)
    with refused("WrongKind"):
        chain.do("step", run, chain.user, number=2, budget=AMPLE)
    with refused("WrongKind"):
        chain.do("write", run, chain.user, offset=len(INPUTS), bytes=b"")


@pytest.mark.parametrize("name", ["begin", "write", "step", "close"])
def test_only_its_authority_changes_a_run(chain, name):
    run = chain.begun(INPUTS)
    arguments = {"build": 0, "seed": 0, "number": 0, "budget": 0, "offset": 1200, "bytes": b""}
    good = altered(chain.instruction(name, run, chain.user, **arguments), 0, is_signer=False)
    bad = {
        "WrongAuthority": altered(altered(good, 1, pubkey=chain.other_user), 0, is_signer=True),
        "NotSigned": altered(good, 1, is_signer=False),
        "NotWritable": altered(good, 0, is_writable=False),
        "WrongOwner": altered(good, 0, pubkey=chain.forge(run)),
        "WrongSize": altered(good, 0, pubkey=chain.create(39)),
        "DuplicateAccount": altered(good, 1, pubkey=run),
        "WrongAccountCount": Instruction(chain.program, good.data, good.accounts[:1]),
    }
    for error, instruction in bad.items():
        with refused(error):
            chain.send(instruction)
    chain.send(good)


def test_a_fresh_account_must_sign_and_be_large_enough(chain):
    fresh = chain.create(chain.more["run_bytes"])
    begin = chain.instruction("begin", fresh, chain.other_user, build=0, seed=0)
    with refused("NotSigned"):
        chain.send(altered(begin, 0, is_signer=False))
    with refused("NotSigned"):
        chain.do("close", fresh, chain.other_user)
    with refused("WrongSize"):
        chain.send(altered(begin, 0, pubkey=chain.create(chain.more["run_bytes"] - 1)))
    step = chain.instruction("step", fresh, chain.user, number=0, budget=0)
    with refused("WrongKind"):
        chain.send(altered(step, 0, is_signer=True))


def test_an_account_is_used_again_and_then_gives_its_rent_back(chain):
    run = chain.begun(INPUTS[::-1])
    chain.finish(run)
    again = chain.instruction("begin", run, chain.user, build=chain.build, seed=0)
    chain.send(altered(again, 0, is_signer=False))
    with refused("WrongKind"):
        chain.do("result", run, offset=0)
    chain.write(run, INPUTS)
    chain.finish(run)
    assert chain.read(run)[1]["outputs"] == OUTPUTS

    total = chain.vm.get_balance(chain.user) + chain.vm.get_balance(run)
    close = chain.instruction("close", run, chain.user)
    with refused("NotWritable"):
        chain.send(altered(close, 1, is_writable=False))
    refill = system_program.transfer(
        {"from_pubkey": chain.other_user, "to_pubkey": run, "lamports": 10**9}
    )
    chain.send(close, refill)
    assert chain.vm.get_balance(chain.user) == total
    left = chain.vm.get_account(run)
    assert (left.owner, left.data) == (system_program.ID, b"")


def test_an_upgrade_is_noticed_and_strands_no_rent(chain, built):
    half_done, done = chain.begun(INPUTS), chain.begun(INPUTS)
    chain.finish(done)
    old_build = chain.build
    chain.deploy(built(models.wide))
    with refused("OtherBuild"):
        chain.do("step", half_done, chain.user, number=0, budget=AMPLE)
    with refused("OtherBuild"):
        chain.do("write", half_done, chain.user, offset=len(INPUTS), bytes=b"a")
    with refused("OtherBuild"):
        chain.do("result", done, offset=0)
    with refused("OtherBuild"):
        chain.do(
            "begin", chain.create(chain.more["run_bytes"]), chain.user, build=old_build, seed=0
        )

    chain.deploy(built(models.small))
    chain.do("close", half_done, chain.user)
    assert not chain.vm.get_balance(half_done)


def test_only_sealed_weights_of_this_build_are_used(weighty):
    first, second = weighty.all_weights()
    assert weighty.read(first)[1]["digest"] == weighty.digest_of(0)
    run = weighty.begun(models.ROWS.tobytes())
    substitutes = [
        ("WrongWeights", [second, first]),
        ("DuplicateAccount", [first, first]),
        ("WrongKind", [first, weighty.unsealed(1)]),
        ("WrongKind", [first, weighty.begun()]),
        ("WrongOwner", [first, weighty.forge(second)]),
    ]
    for error, weights in substitutes:
        with refused(error):
            weighty.finish(run, *weights)
    weighty.finish(run, first, second)
    assert weighty.read(run)[1]["outputs"] == models.lookup_of(models.ROWS).tobytes()

    user = weighty.user
    for name in ("begin", "write", "step", "begin_weights", "write_weights", "seal_weights"):
        accounts = [first, user, run, second] if name == "step" else [first, user]
        arguments = dict.fromkeys(
            ["build", "seed", "offset", "number", "budget", "part", "piece"], 0
        )
        with refused("WrongKind"):
            weighty.do(name, *accounts, **arguments, bytes=b"a")
    with refused("WrongKind"):
        weighty.do("result", first, offset=0)
    with refused("WrongKind"):
        weighty.do("write_weights", run, user, offset=0, bytes=b"a")
    with refused("WrongAuthority"):
        weighty.do("close", first, weighty.other_user)
    weighty.do("close", first, user)


def test_weights_are_sealed_only_if_every_byte_is_right(weighty):
    account, user = weighty.unsealed(0), weighty.user
    part = weighty.more["weights"]["parts"][0]
    first_byte = (weighty.folder / part["file"]).read_bytes()[:1]

    # A byte changes in a piece that is hashed already.
    weighty.do("seal_weights", account, user, part=0, piece=0)
    weighty.do("write_weights", account, user, offset=0, bytes=bytes([first_byte[0] ^ 1]))
    with refused("OutOfOrder"):
        weighty.do("seal_weights", account, user, part=0, piece=1)
    with refused("WrongWeights"):
        weighty.seal(account, 0)

    for offset in (part["bytes"], 2**64 - 1):
        with refused("OutOfRange"):
            weighty.do("write_weights", account, user, offset=offset, bytes=b"a")
    with refused("OutOfRange"):
        weighty.do("seal_weights", account, user, part=2, piece=0)
    with refused("WrongAuthority"):
        weighty.do("write_weights", account, weighty.other_user, offset=0, bytes=b"a")
    with refused("WrongSize"):
        weighty.do("begin_weights", weighty.create(64), user)

    weighty.do("write_weights", account, user, offset=0, bytes=first_byte)
    assert weighty.read(weighty.seal(account, 0))[0] == "Weights"


@pytest.mark.parametrize("model", [models.small, models.sums, models.lookup])
def test_random_instructions_give_error_codes_and_never_faults(built, model):
    chain = Stranger(built(model))
    chance = random.Random(6)
    names = {error["name"] for error in chain.idl["errors"]}
    accounts = [chain.user, chain.program, chain.create(0), chain.create(40), chain.create(200)]
    if "run_bytes" in chain.more:
        accounts += [chain.begun(), chain.begun(INPUTS), chain.create(chain.more["run_bytes"])]
    words = [0, 0, 0, 1, 2, 1200, 2**32 - 1, 2**63, 2**64 - 1]

    seen = set()
    for _ in range(400):
        tail = chance.randbytes(chance.choice([0, 1, 4, 24, 700]))
        data = struct.pack("<QQ", chance.randrange(11), chance.choice(words))
        data += chance.choice(
            [struct.pack("<I", len(tail)), struct.pack("<Q", chance.choice(words))]
        )
        data = (data + tail)[: chance.choice([0, 7, 8, 16, 24, 24, 1000, 1000, 1000])]
        keys = [chance.choice(accounts), chain.user, chance.choice(accounts)]
        metas = [
            AccountMeta(key, chance.random() < 0.8, key != chain.program and chance.random() < 0.9)
            for key in keys[: chance.choice([0, 1, 2, 2, 2, 2, 3])]
        ]
        try:
            chain.send(Instruction(chain.program, data, metas))
        except Failed as failure:
            seen.add(str(failure))
    assert {"BadInstruction", "WrongAccountCount"} < seen <= names
