"""The bound that a build prints, against what Solana's VM charges.

The client asks for each transaction's bound as its limit, so a run that exceeds one fails.
"""

import json

import numpy as np
import pytest
from hardtack.solana import Model

import solana_models
from solana_program.stranger import Stranger
from tiny_models import save

pytestmark = pytest.mark.slow


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def hard_inputs(shape, with_nan=False):
    """Software floats take their longest ways on numbers such as these."""
    random = np.random.default_rng(1)
    usual = normal(*shape)
    any_bits = random.integers(0, 2**32, shape, dtype=np.uint32).view(np.float32)
    extremes = np.float32([0, -0.0, 1e-45, -1e-39, 3e38, -3e38, np.inf, np.nan, 1])
    scaled = [usual * np.float32(scale) for scale in (0, 1e-42, 1e-20, 1e30)]
    inputs = [*scaled, abs(usual), -abs(usual), any_bits, random.choice(extremes, shape)]
    # A model in integers refuses NaN.
    return inputs if with_nan else [np.where(np.isnan(x), 1, x) for x in inputs]


@pytest.fixture
def build(hardtack, tmp_path):
    """Gives the build's figures, and the model in a VM."""

    def run(path, *options):
        done = hardtack("build", path, "-t", "solana", "-o", tmp_path, "--json", *options)
        return json.loads(done.stdout)["models"][0], Model(tmp_path / "solana")

    return run


def units_of(model, *inputs):
    model(*inputs)
    return model.last_run.compute_units


def convolutions(folder):
    text = """(float[1, 3, 20, 20] x) => (float[1, 16, 10, 10] y) {
        a = Conv<pads = [1, 1, 1, 1]>(x, first)
        b = Relu(a)
        c = Conv<pads = [1, 1, 1, 1]>(b, second)
        y = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(c)
    }"""
    weights = {"first": normal(16, 3, 3, 3), "second": normal(16, 16, 3, 3)}
    return save(folder / "convolutions.onnx", text, **weights)


def small_classifier(folder):
    """So small that the cost of going from step to step counts."""
    text = """(float[1, 32] x) => (float[1, 10] y) {
        a = MatMul(x, first)
        b = Relu(a)
        y = MatMul(b, second)
    }"""
    return save(folder / "classifier.onnx", text, first=normal(32, 32), second=normal(32, 10))


@pytest.mark.parametrize("make", [solana_models.dcgan, small_classifier, convolutions])
def test_the_bound_holds_for_hard_inputs_and_is_close_for_usual_ones(build, tmp_path, make):
    figures, model = build(make(tmp_path))
    shape = model.inputs[0].shape
    usual = units_of(model, normal(*shape))
    assert model.last_run.transactions == figures["transactions"]
    assert usual <= figures["compute_units"] <= 1.1 * usual
    assert max(units_of(model, x) for x in hard_inputs(shape)) <= figures["compute_units"]


def test_software_floats_are_bounded(build, tmp_path):
    text = """(float[4, 8] x) => (float[4, 8] y, float[4, 8] z, int64[4, 1] best) {
        product = MatMul(x, weights)
        y = Softmax(product)
        root = Sqrt(x)
        bent = Erf(x)
        z = Div(root, bent)
        best = ArgMax<axis = 1>(x)
    }"""
    path = save(tmp_path / "floats.onnx", text, weights=normal(8, 8))
    figures, model = build(path, "--precision", "f32")
    most = max(units_of(model, x) for x in [normal(4, 8), *hard_inputs((4, 8), with_nan=True)])
    assert most <= figures["compute_units"] <= 2.5 * most


def test_the_costs_hold_for_the_ranges_of_other_budgets(build, tmp_path):
    """A program that calls the model may keep part of a transaction for itself."""

    class RecordingVm:
        def __init__(self, vm):
            self.vm, self.units = vm, []

        def __getattr__(self, name):
            return getattr(self.vm, name)

        def send_transaction(self, transaction):
            result = self.vm.send_transaction(transaction)
            self.units.append(result.compute_units_consumed())
            return result

    build(convolutions(tmp_path))
    chain = Stranger(tmp_path / "solana")
    chain.vm = RecordingVm(chain.vm)
    entry_units = 600
    for budget in (90_001, 131_313, 500_000):
        chain.finish(run := chain.begun(normal(1, 3, 20, 20).tobytes()), budget=budget)
        assert chain.read(run)[0] == "FinishedRun"
        assert 0.7 * budget < max(chain.vm.units) <= budget + entry_units


def test_a_branch_on_data_is_bounded_by_its_dearer_arm(build, tmp_path):
    text = """(bool dear, int32[1, 200] x) => (int32[1, 200] y) {
        middle = If(dear) <
            then_branch = long () => (int32[1, 200] c) {
                a = MatMul(x, weights)
                b = Expand(a, rows)
                products = MatMul(b, weights)
                sums = CumSum(products, zero)
                again = MatMul(sums, weights)
                c = ReduceSum(again, axes)
            },
            else_branch = short () => (int32[1, 200] d) { d = Neg(x) }>
        y = MatMul(middle, weights)
    }"""
    weights = np.random.default_rng(0).integers(-9, 9, (200, 200), dtype=np.int32)
    constants = {"rows": np.array([6, 200]), "zero": np.array(0), "axes": np.array([0])}
    figures, model = build(save(tmp_path / "branch.onnx", text, weights=weights, **constants))
    x = weights[:1]
    assert (model(np.bool_(False), x)["y"] == -x @ weights).all()
    assert model.last_run.transactions < figures["transactions"]
    dear = units_of(model, np.bool_(True), x)
    assert model.last_run.transactions == figures["transactions"]
    assert dear <= figures["compute_units"] <= 1.1 * dear


def collatz(folder, turns):
    """Follows 3n + 1 until it reaches 1, or for so many turns."""
    text = f"""(int64 start) => (int64 end) {{
        end = Loop({"turns" if turns else '""'}, go, start) <body = turn (int64 i, bool on, int64 n)
                => (bool more, int64 next) {{
            half = Div(n, two)
            rest = Mod(n, two)
            is_odd = Equal(rest, one)
            thrice = Mul(n, three)
            up = Add(thrice, one)
            next = Where(is_odd, up, half)
            more = Greater(next, one)
        }}>
    }}"""
    numbers = {"one": 1, "two": 2, "three": 3, "go": True, "turns": turns or 0}
    return save(folder / "collatz.onnx", text, **{k: np.array(v) for k, v in numbers.items()})


def test_a_loop_that_may_end_early_is_bounded_by_its_trip_count(build, tmp_path):
    figures, model = build(collatz(tmp_path, turns=100))
    assert units_of(model, np.int64(4)) < figures["compute_units"] / 10
    longest = units_of(model, np.int64(27))  # It needs 111 turns.
    assert longest <= figures["compute_units"] <= 1.6 * longest


def test_a_loop_that_only_the_data_ends_is_refused(hardtack, tmp_path):
    path = collatz(tmp_path, turns=None)
    said = hardtack("build", path, "-t", "solana", "-o", tmp_path, status=2).stderr
    assert "node0" in said and "the data decides when this loop ends" in said


def test_the_turns_of_an_lstm_are_followed(build, tmp_path):
    text = """(float[12, 1, 16] x) => (float[12, 1, 1, 16] y) {
        y = LSTM<hidden_size = 16>(x, w, r)
    }"""
    path = save(tmp_path / "lstm.onnx", text, w=normal(1, 64, 16) / 4, r=normal(1, 64, 16) / 4)
    figures, model = build(path)
    most = max(units_of(model, x) for x in [normal(12, 1, 16), *hard_inputs((12, 1, 16))])
    assert most <= figures["compute_units"] <= 2 * most


def test_scatters_and_sorts_are_bounded(build, tmp_path):
    text = """(int32[40] x, int64[8] at) => (int32[5] top, int64[5] where) {
        updates = Gather(x, at)
        changed = ScatterElements<reduction = "add">(x, at, updates)
        top, where = TopK(changed, five)
    }"""
    figures, model = build(save(tmp_path / "top.onnx", text, five=np.array([5])))
    rising = np.arange(40, dtype=np.int32)
    for x in (rising, -rising, rising * 0, np.random.default_rng(0).permutation(rising)):
        assert units_of(model, x, np.arange(-4, 4)) <= figures["compute_units"]


def test_a_tile_that_no_transaction_can_hold_is_refused(hardtack, tmp_path):
    text = "(int32[600000] x) => (int32[600000] y) { y = CumSum(x, zero) }"
    path = save(tmp_path / "long.onnx", text, zero=np.array(0))
    said = hardtack("build", path, "-t", "solana", "-o", tmp_path, status=2).stderr
    assert "node0" in said and "compute units of a transaction" in said
