"""A family target holds several sets of kernels, and each processor takes the best that it runs."""

import json
import subprocess

import numpy as np
import pytest

import tiny_models

pytestmark = pytest.mark.slow

# (1 + 2^-12)^2 - (1 + 2^-11) is 2^-24 if the product is fused with the sum, and otherwise 0.
NEAR_ONE = np.float32(1 + 2.0**-12)
DENORMAL = np.float32(1e-39)


def run_on(emulator, cpu, program, x):
    np.save(program.parent / "x.npy", x)
    command = [emulator, "-cpu", cpu, program, "-i", "x.npy", "-o", "y.npy"]
    subprocess.run(command, cwd=program.parent, check=True, capture_output=True)
    return np.load(program.parent / "y.npy")


def product(folder, weights):
    text = "(float[8, 2] x) => (float[8, 16] y) { y = MatMul(x, weights) }"
    return tiny_models.save(folder / "product.onnx", text, weights=np.tile(weights, (16, 1)).T)


@pytest.mark.parametrize(
    ("cpu", "fuses"),
    [("qemu64", False), ("SandyBridge", False), ("Haswell,-xsave", False), ("Haswell", True)],
)
def test_x86_takes_avx2_only_where_it_can(hardtack, tmp_path, cpu, fuses):
    model = product(tmp_path, np.array([1, NEAR_ONE], np.float32))
    hardtack("build", model, "-t", "linux-x86_64", "-o", tmp_path)
    x = np.tile(np.array([-(1 + 2.0**-11), NEAR_ONE], np.float32), (8, 1))
    y = run_on("qemu-x86_64", cpu, tmp_path / "linux-x86_64" / "product", x)
    np.testing.assert_array_equal(y, np.full((8, 16), 2.0**-24 if fuses else 0))


@pytest.mark.parametrize(("cpu", "flushes"), [("cortex-a9,neon=off", False), ("cortex-a9", True)])
def test_armv7_takes_neon_only_where_it_can(hardtack, tmp_path, cpu, flushes):
    model = product(tmp_path, np.array([1, 1], np.float32))
    hardtack("build", model, "-t", "linux-armv7", "-o", tmp_path)
    x = np.full((8, 2), DENORMAL)
    y = run_on("qemu-arm", cpu, tmp_path / "linux-armv7" / "product", x)
    np.testing.assert_array_equal(y, np.full((8, 16), 0 if flushes else 2 * DENORMAL))


def test_the_sets_share_one_copy_of_the_weights(hardtack, tmp_path):
    weights = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    text = "(float[n, 1024] x) => (float[n, 1024] y) { y = MatMul(x, weights) }"
    model = tiny_models.save(tmp_path / "wide.onnx", text, weights=weights)
    hardtack("build", model, "-t", "linux-x86_64", "--emit", "static", "-o", tmp_path)
    assert (tmp_path / "linux-x86_64" / "libwide.a").stat().st_size < 1.1 * weights.nbytes


def test_names_in_messages_are_not_renamed(hardtack, tmp_path):
    text = "(float[3] ht_vec, int64[1] at) => (float[1] y) { y = Gather(ht_vec, at) }"
    model = tiny_models.save(tmp_path / "pick.onnx", text)
    source = hardtack("inspect", model, "-t", "linux-x86_64", "--ir", "c").stdout
    assert '"ht_vec"' in source
    assert "ht_avx2_vec" in source


class TestSizesOn32Bits:
    def run(self, hardtack, folder, text, status=0, **constants):
        model = tiny_models.save(folder / "sizes.onnx", text, **constants)
        np.save(folder / "x.npy", np.arange(70_000, dtype=np.float32))
        arguments = ["run", model, "-t", "pi3-32", "-i", "x.npy", "-o", "y.json"]
        done = hardtack(*arguments, cwd=folder, status=status)
        return json.loads((folder / "y.json").read_text())["y"] if status == 0 else done.stderr

    def test_a_number_made_of_sizes_has_64_bits(self, hardtack, tmp_path):
        text = "(float[n] x) => (int64[1] y) { size = Shape(x) \n y = Mul(size, size) }"
        assert self.run(hardtack, tmp_path, text) == [70_000**2]

    def test_a_huge_limit_stays_huge(self, hardtack, tmp_path):
        text = """(float[n] x) => (int64[1] y) {
            twice = Concat<axis = 0>(x, x)
            thrice = Concat<axis = 0>(twice, x)
            all = Slice(thrice, start, end)
            y = Shape(all)
        }"""
        bounds = {"start": np.array([0]), "end": np.array([2**32 + 5])}
        assert self.run(hardtack, tmp_path, text, **bounds) == [210_000]

    def test_a_tensor_beyond_the_address_space_is_refused(self, hardtack, tmp_path):
        text = """(float[n] x) => (float[n, n] y) {
            column = Unsqueeze(x, last)
            y = Mul(column, x)
        }"""
        assert "too large" in self.run(hardtack, tmp_path, text, status=2, last=np.array([1]))
