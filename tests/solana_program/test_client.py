"""hardtack.solana, and the client beneath it that the command uses too."""

import dataclasses
import shutil

import numpy as np
import pytest
from hardtack import DataError, InputError, ShapeError, UsageError
from hardtack.solana import Model
from hardtack.solana.client import Client
from hardtack.solana.cluster import Request, TransactionError
from hardtack.solana.idl import Idl
from hardtack.solana.program import Program
from hardtack.solana.vm import Vm
from hardtack.solana.weights import parts_of
from solders import compute_budget, system_program
from solders.hash import Hash

from localnet import start_localnet

from . import models

pytestmark = pytest.mark.slow

CASES = {
    models.small: ([models.SMALL_X, np.int64(0)], models.SMALL_X * models.TABLE[0]),
    models.roomy: ([np.int32([2])], np.int32([12000 * 12001])),
    models.sums: ([models.SUMS_X], models.sums_of(models.SUMS_X)),
    models.wide: ([models.WIDE_X], models.WIDE_X @ models.MATRIX),
    models.lookup: ([models.ROWS], models.lookup_of(models.ROWS)),
}


class BusyCluster(Vm):
    """Adds a price to each transaction, trims what it returns, and may fail once."""

    def __init__(self):
        super().__init__()
        self.sizes = []
        self.failure = None
        self.fails_at = None

    def execute(self, request):
        if len(self.sizes) == self.fails_at:
            self.fails_at = None
            raise self.failure
        price = compute_budget.set_compute_unit_price(1)
        priced = Request([price, *request.instructions], request.signers)
        self.sizes.append(len(bytes(priced.signed(Hash.default()))))
        receipt = super().execute(priced)
        return dataclasses.replace(receipt, return_data=receipt.return_data.rstrip(b"\0"))


def on_busy_cluster(folder):
    idl, cluster = Idl(folder), BusyCluster()
    return Program(cluster, cluster.install(idl.code()), idl, cluster.new_user())


def with_weights(program):
    for part in parts_of(program):
        part.begin()
        program.cluster.overwrite(part.address, part.offset, part.data())
        part.seal()
    program.cluster.sizes.clear()
    return program


@pytest.mark.parametrize("model", CASES)
def test_a_model_is_called_with_arrays(built, model):
    inputs, expected = CASES[model]
    loaded = Model(built(model))
    np.testing.assert_array_equal(loaded(*inputs)["y"], expected, strict=True)
    assert loaded.last_run.transactions == len(Idl(built(model)).transactions)


@pytest.mark.parametrize("model", CASES)
def test_the_listed_transactions_are_full_and_their_bounds_close(built, model):
    program = with_weights(on_busy_cluster(built(model)))
    run = Client(program).run(b"".join(each.tobytes() for each in CASES[model][0]).ljust(8, b"\0"))
    sent = zip(program.idl.transactions, run.receipts, program.cluster.sizes, strict=False)
    for planned, receipt, size in sent:
        assert receipt.compute_units <= planned.compute_units
        if model is not models.lookup:  # A negative index costs more, and it has none.
            assert planned.compute_units <= 1.1 * receipt.compute_units + 300
        if not {"call", "step"} & {*planned.instructions}:
            assert size == 1232
    assert len(program.own_accounts()) == len(program.idl.weights)


@pytest.mark.parametrize("model", [models.small, models.sums])
def test_a_deployed_model_is_called_with_a_priority_fee(
    built, hardtack, hardtack_path, hardtack_environment, model, tmp_path, monkeypatch
):
    home = {name: str(tmp_path) for name in ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME")}
    for name, folder in home.items():
        monkeypatch.setenv(name, folder)
    keypair = tmp_path / "id.json"
    inputs, expected = CASES[model]
    with start_localnet(hardtack_path, hardtack_environment) as net:
        keypair.write_text(net.funded().to_json())
        hardtack("deploy", built(model), net.destination, "--keypair", keypair, env=home)
        loaded = Model(built(model), on=net.destination, keypair=keypair, priority_fee=1000)
        np.testing.assert_array_equal(loaded(*inputs)["y"], expected, strict=True)
        assert net.accounts_of(loaded.program_id) == {}


def test_the_seed_is_an_input(built):
    model = Model(built(models.small))
    inputs = {"x": [1, 2, 3, 4], "row": 0}
    first, again, other = (model.run(inputs, seed=seed)["noise"] for seed in (2**63, 2**63, 1))
    assert first.tolist() == again.tolist() != other.tolist()


def test_zeros_that_a_cluster_trims_are_put_back(built):
    program = on_busy_cluster(built(models.small))
    run = Client(program).run(bytes(program.idl.inputs_bytes))
    assert len(run.receipts[0].return_data) < len(run.outputs) == program.idl.outputs_bytes


def test_bad_inputs_are_refused_in_words(built):
    model = Model(built(models.small))
    with pytest.raises(DataError, match="Gather"):
        model(x=models.SMALL_X, row=3)
    with pytest.raises(ShapeError, match=r"has shape \[3\]"):
        model(x=[1, 2, 3], row=0)
    with pytest.raises(InputError, match="missing input 'row'"):
        model(x=models.SMALL_X)
    with pytest.raises(InputError, match="no input 'z'"):
        model(models.SMALL_X, 0, z=1)
    with pytest.raises(InputError, match="seed"):
        model.run({"x": models.SMALL_X, "row": 0}, seed=-1)


@pytest.mark.parametrize("failure", [TransactionError("lost"), KeyboardInterrupt()])
@pytest.mark.parametrize("position", [0, 1, -1])
def test_a_run_that_fails_gives_its_rent_back(built, failure, position):
    program = on_busy_cluster(built(models.wide))
    cluster, payer = program.cluster, program.payer.pubkey()
    cluster.failure, cluster.fails_at = failure, position % len(program.idl.transactions)
    before = cluster.account(payer).lamports
    with pytest.raises(type(failure)):
        Client(program).run(models.WIDE_X.tobytes())
    assert program.own_accounts() == []
    assert before - cluster.account(payer).lamports < 30_000


def test_a_result_outlives_a_failure_to_close(built):
    program = on_busy_cluster(built(models.sums))
    program.cluster.failure = TransactionError("lost")
    program.cluster.fails_at = len(program.idl.transactions)
    with pytest.warns(UserWarning, match="may still hold its rent"):
        run = Client(program).run(models.SUMS_X.tobytes())
    assert run.outputs == models.sums_of(models.SUMS_X).tobytes()
    (left,) = program.own_accounts()
    program.execute(program.closing(left))
    assert program.own_accounts() == []


@pytest.mark.parametrize(
    ("local", "deployed"),
    [(models.small, models.roomy), (models.sums, models.wide), (models.sums, models.small)],
)
def test_another_build_on_the_cluster_is_noticed(built, local, deployed):
    program = on_busy_cluster(built(local))
    program.cluster.install(Idl(built(deployed)).code(), program.address)
    with pytest.raises(UsageError, match="is not this build"):
        Client(program).run(bytes(program.idl.inputs_bytes))


def test_an_upload_of_weights_resumes_and_serves_other_users(built):
    program = on_busy_cluster(built(models.lookup))
    cluster = program.cluster
    other = Client(Program(cluster, program.address, program.idl, cluster.new_user()))
    with pytest.raises(UsageError, match="no account with this build's weights"):
        other.run(models.ROWS.tobytes())

    for part in parts_of(program):
        gift = {"from_pubkey": program.payer.pubkey(), "to_pubkey": part.address, "lamports": 10**6}
        program.execute(program.request([system_program.transfer(gift)]))
        part.begin()
        cluster.overwrite(part.address, part.offset + 2000, part.data()[2000:])
        program.execute(part.seals()[0])
    cluster.sizes.clear()
    for part in parts_of(program):
        assert len(part.writes()) == 3
        cluster.execute_all(part.writes(), lambda: None)
        part.seal()
    assert max(cluster.sizes) == 1232
    assert other.run(models.ROWS.tobytes()).outputs == models.lookup_of(models.ROWS).tobytes()

    for part in parts_of(program):
        assert part.beginning() == part.writes() == part.seals() == []


def test_the_vm_has_a_cluster_s_limits(built):
    program = Client.in_vm(Idl(built(models.roomy))).program
    call = program.instruction("call", build=0, seed=0, inputs=bytes(program.idl.inputs_bytes))
    heap = compute_budget.request_heap_frame(program.idl.heap_bytes)
    requests = {
        "Access violation": program.request([call], 1_000_000),
        "exceeded CUs": program.request([heap, call], 10_000),
        "over 1232": program.request([call] * 40),
    }
    for words, request in requests.items():
        with pytest.raises(TransactionError, match=words):
            program.execute(request)


def test_a_damaged_folder_is_refused(built, tmp_path):
    with pytest.raises(UsageError, match="holds no Solana program"):
        Model(tmp_path)
    shutil.copytree(built(models.small), tmp_path, dirs_exist_ok=True)
    with pytest.raises(UsageError, match="holds no model 'large'"):
        Model(tmp_path, "large")
    (tmp_path / "small.so").write_bytes(b"\x7fELF")
    with pytest.raises(UsageError, match="loader refuses"):
        Model(tmp_path)
    (tmp_path / "small.idl.json").write_text("{}")
    with pytest.raises(UsageError, match="is damaged"):
        Model(tmp_path)
