"""State that a step only appends to grows in place: docs/streams.md."""

import copy
import subprocess
from itertools import pairwise

import numpy as np
import onnx
import pytest
from hardtack import Model, ShapeError

import tiny_models
from cases.case import onnx_runtime
from cases.matching import assert_matches

pytestmark = pytest.mark.slow

# As PyTorch exports attention: a query whose keys are all masked gives zeros.
DECODER = """(float[batch, 2, seq, 11] x, float[batch, 1, seq, 1] mask,
        float[batch, 2, past, 11] keys, float[batch, 2, past, 11] values)
        => (float[batch, 2, seq, 11] y, float[batch, 2, total, 11] more_keys,
        float[batch, 2, total, 11] more_values) {
    negated = Neg(x)
    more_keys = Concat <axis = 2> (keys, x)
    more_values = Concat <axis = 2> (values, negated)
    columns = Transpose <perm = [0, 1, 3, 2]> (more_keys)
    products = MatMul(x, columns)
    scores = Add(products, mask)
    weights = Softmax(scores)
    is_nan = IsNaN(weights)
    safe = Where(is_nan, zero, weights)
    y = MatMul(safe, more_values)
}"""
STATES = ["--state=more_keys=keys", "--state=more_values=values"]

# Marks the rows that are there already and those that are spare, and looks at both afterwards.
CALLER = """
#include <assert.h>
#include <stdlib.h>
#include "decoder.h"

static _Alignas(64) char workspace[1 << 20];
static float x[2][11], mask[1], y[2][11], keys[2][5][11], values[2][5][11], other[2][5][11];

int main(void) {
  hardtack_context context = {.size = sizeof context, .workspace = workspace,
                              .workspace_bytes = sizeof workspace, .state_room = 5};
  hardtack_tensor in[] = {{x, sizeof x, 4, {1, 2, 1, 11}}, {mask, sizeof mask, 4, {1, 1, 1, 1}},
                          {keys, sizeof keys, 4, {1, 2, 3, 11}},
                          {values, sizeof values, 4, {1, 2, 3, 11}}};
  hardtack_tensor out[] = {{y, sizeof y, 0, {0}}, in[2], in[3]};
  assert(decoder_describe()->growing_axes[0] == 2 && decoder_describe()->growing_axes[1] == 2);
  for (int i = 0; i < 110; ++i) values[i / 55][i / 11 % 5][i % 11] = 8;
  x[1][10] = 1;
  assert(decoder_invoke(&context, in, out, NULL) == HARDTACK_OK);
  assert(out[2].shape[2] == 4 && y[0][0] == 6);
  assert(values[1][2][10] == 8 && values[1][3][10] == -1 && values[1][4][10] == 8);

  context.state_room = 3;
  assert(decoder_invoke(&context, in, out, NULL) == HARDTACK_BAD_ARGUMENT);
  context.state_room = 6;
  assert(decoder_invoke(&context, in, out, NULL) == HARDTACK_BAD_ARGUMENT);
  context.state_room = 5;
  out[1].data = other;
  assert(decoder_invoke(&context, in, out, NULL) == HARDTACK_BAD_ARGUMENT);

  /* A caller from before the field was added passes dense tensors. */
  out[2].data = malloc(sizeof values);
  context.size = offsetof(hardtack_context, state_room);
  assert(decoder_invoke(&context, in, out, NULL) == HARDTACK_OK);
  assert(other[1][2][10] == 1);
}
"""


@pytest.fixture(scope="module")
def folder(hardtack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    model = tiny_models.save(folder / "decoder.onnx", DECODER, zero=np.float32(0))
    hardtack("build", model, *STATES, "--emit=exe,shared", "-o", folder)
    return folder


def steps_of(lengths):
    random = np.random.default_rng(0)
    for length in lengths:
        mask = np.zeros((3, 1, length, 1), np.float32)
        mask[1, 0, 0] = -np.inf
        yield {"x": random.uniform(-1, 1, (3, 2, length, 11)).astype(np.float32), "mask": mask}


def expected_of(folder, steps):
    """The outputs of each step, from ONNX Runtime."""
    model = onnx.load(folder / "decoder.onnx")
    results = [[None, *np.zeros((2, 3, 2, 0, 11), np.float32)]]
    for step in steps:
        _, keys, values = results[-1]
        results.append(onnx_runtime(model, step | {"keys": keys, "values": values}))
    return results[1:]


def test_the_executable_outgrows_its_room(folder, tmp_path):
    steps = list(steps_of([1] * 9))
    np.savez(tmp_path / "in.npz", **{name: [step[name] for step in steps] for name in steps[0]})
    run = [folder / "host/decoder", "-i", "in.npz"]
    subprocess.run([*run, "-o", "half.npz"], cwd=tmp_path, check=True)
    subprocess.run([*run, "--resume", "half.npz", "-o", "out.npz"], cwd=tmp_path, check=True)
    found, expected = np.load(tmp_path / "out.npz"), expected_of(folder, steps * 2)
    assert_matches(found["y"], [y for y, _, _ in expected[9:]], "y")
    assert_matches(found["more_values"], expected[-1][2], "values")


def test_a_python_stream_appends_to_one_buffer(folder):
    stream = Model(folder / "host/libdecoder.so", "decoder").stream()
    steps = list(steps_of([7, 1, 1, 4, 5, 1]))
    states = []
    for step, (y, keys, _) in zip(steps, expected_of(folder, steps), strict=True):
        assert_matches(stream(step)["y"], y, "y")
        assert_matches(stream.state["keys"], keys, "keys")
        states.append(stream.state["keys"])
    shares = [np.shares_memory(a, b) for a, b in pairwise(states)]
    assert shares == [True, True, True, False, True]


def test_forks_and_earlier_states_are_left_alone(folder):
    stream = Model(folder / "host/libdecoder.so", "decoder").stream()
    prompt, first, second = steps_of([4, 1, 1])
    stream(prompt)
    earlier, forks = stream.state, [stream.copy(), copy.copy(stream)]
    with pytest.raises(ShapeError):
        stream({name: x[:2] for name, x in first.items()})
    stream(first)
    later = stream.state
    stream.state = earlier
    y = expected_of(folder, [prompt, second])[1][0]
    for each in (stream, *forks):
        assert_matches(each(second)["y"], y, "y")
    assert_matches(later["keys"], expected_of(folder, [prompt, first])[1][1], "keys")


def test_a_c_caller_gives_room(folder, tmp_path):
    (tmp_path / "main.c").write_text(CALLER)
    host = folder / "host"
    command = ["cc", "main.c", f"-I{host}", host / "libdecoder.so", f"-Wl,-rpath,{host}"]
    subprocess.run(command, cwd=tmp_path, check=True)
    subprocess.run(["./a.out"], cwd=tmp_path, check=True)


def test_old_rows_are_not_copied_when_there_is_room(hardtack, folder):
    program = hardtack("inspect", folder / "decoder.onnx", *STATES, "--ir=program").stdout
    launches = [line for line in program.splitlines() if "ht_launch(" in line]
    assert sum("state_room" in line and " copy_" in line for line in launches) == 2
    assert not any(" reduce_" in line for line in launches)
