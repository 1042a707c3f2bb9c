"""What a run on a GPU does between its kernels: checks, waits, the seed and state."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import tiny_models
from cases import all_cases
from cases.matching import assert_matches
from test_key_value_cache import DECODER, STATES, expected_of, steps_of

ON_STANDIN = ["-t", "cuda", "--cc", Path(__file__).parent / "cuda" / "nvcc"]
LOOKUPS = 18  # More than one launch checks.


@pytest.fixture(autouse=True)
def _in_another_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("case", "fetches", "replays"),
    [
        ("recurrent-dynamic", False, True),
        ("control_flow-scan", False, True),
        ("control_flow-if", False, True),
        ("control_flow-if_sizes_differ", False, False),
        ("control_flow-if_on_data", True, False),
        ("control_flow-while", True, False),
    ],
)
def test_a_run_waits_only_for_what_data_decides(hardtack, case, fetches, replays):
    onnx.save(all_cases()[case].build()[0], "model.onnx")
    source = hardtack("inspect", "model.onnx", "-t", "cuda", "--ir", "c").stdout
    assert ("HT_TRY(ht_fetch(" in source) == fetches
    assert ("#define HT_WAITS" not in source) == replays


@pytest.mark.parametrize(
    ("option", "refusal"),
    [
        ("--optimize=size", "--optimize is not for cuda"),
        ("--precision=int8", "there is no precision int8 for cuda"),
        ("--max-error=0.1", "are for reduced precision on a CPU"),
        ("--tune", "--tune is for the kernels of a CPU"),
    ],
)
def test_options_for_a_cpu_are_refused(hardtack, option, refusal):
    model = tiny_models.layer(Path())
    assert refusal in hardtack("build", model, *ON_STANDIN, option, status=2).stderr


def lookups():
    """Node 2k + 1 looks up the kth index. The last node is random."""
    steps = [f"at{k} = Gather(at, k{k})\ny{k} = Gather(table, at{k})" for k in range(LOOKUPS)]
    text = f"""(float[5] table, int64[{LOOKUPS}] at) => (float[] total, float[] noise) {{
        {" ".join(steps)}
        total = Sum({", ".join(f"y{k}" for k in range(LOOKUPS))})
        noise = RandomUniformLike(table)
    }}"""
    return tiny_models.save("model.onnx", text, **{f"k{k}": np.array(k) for k in range(LOOKUPS)})


def test_checks_on_data_are_made_together(hardtack):
    program = hardtack("inspect", lookups(), "-t", "cuda", "--ir", "program").stdout
    assert program.count("ht_queue_checks(") == 1


@pytest.mark.slow
def test_the_first_bad_index_is_reported_and_the_seed_arrives(hardtack):
    table, at = np.float32([1, 2, 4, 8, 16]), np.arange(LOOKUPS) % 5
    np.savez("in.npz", table=table, at=at)
    run = ["run", lookups(), "-i", "in.npz", "--seed", 2**40 + 7]
    hardtack(*run, "--evaluator", "-o", "expected.npz")
    hardtack(*run, *ON_STANDIN, "-o", "found.npz")
    with np.load("found.npz") as found, np.load("expected.npz") as expected:
        assert found["total"] == table[at].sum()
        np.testing.assert_array_equal(found["noise"], expected["noise"])

    for bad in ([LOOKUPS - 1], [3, 4, LOOKUPS - 1]):
        np.savez("in.npz", table=table, at=np.where(np.isin(range(LOOKUPS), bad), 1 << 40, at))
        message = hardtack(*run, *ON_STANDIN, "-o", "found.npz", status=2).stderr
        assert f"node{2 * bad[0] + 1} (Gather): an index is out of range" in message


@pytest.mark.slow
def test_state_grows_from_step_to_step(hardtack, tmp_path):
    model = tiny_models.save("decoder.onnx", DECODER, zero=np.float32(0))
    steps = list(steps_of([1] * 9))
    np.savez("in.npz", **{name: [step[name] for step in steps] for name in steps[0]})
    hardtack("run", model, *STATES, *ON_STANDIN, "-i", "in.npz", "-o", "out.npz")
    expected = expected_of(tmp_path, steps)
    with np.load("out.npz") as found:
        assert_matches(found["y"], [y for y, _, _ in expected], "y")
        assert_matches(found["more_values"], expected[-1][2], "values")


@pytest.mark.slow
def test_products_of_bytes_are_exact_and_have_routines(hardtack):
    """The sums pass 2^24, so one sum in f32 would round."""
    random = np.random.default_rng(0)
    w = random.integers(-128, -120, (1301, 5), np.int8)
    filters = random.integers(248, 256, (3, 41, 3, 3), np.uint8)
    text = """(uint8[n, 9, 1301] a, uint8[1, 41, 3, 4] x) => (int32[] y, int32[] z) {
        y = MatMulInteger(a, w)
        z = ConvInteger(x, filters)
    }"""
    model = tiny_models.save("model.onnx", text, w=w, filters=filters)
    steps = json.loads(hardtack("inspect", model, "-t", "cuda", "--json").stdout)["steps"]
    assert not [step for step in steps if step["kind"].startswith("plain")]

    a, x = (random.integers(248, 256, shape, np.uint8) for shape in [(2, 9, 1301), (1, 41, 3, 4)])
    np.savez("in.npz", a=a, x=x)
    hardtack("run", model, *ON_STANDIN, "-i", "in.npz", "-o", "out.npz")
    windows = np.lib.stride_tricks.sliding_window_view(np.int64(x), (3, 3), (2, 3))
    with np.load("out.npz") as found:
        np.testing.assert_array_equal(found["y"], np.int64(a) @ w)
        np.testing.assert_array_equal(found["z"], np.einsum("nchwij,kcij->nkhw", windows, filters))
