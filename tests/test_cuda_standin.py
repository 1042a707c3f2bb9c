"""The stand-in for CUDA passes correct programs, and finds the faults planted in faults.cu."""

import os
import subprocess

import pytest

from standin import NVCC

pytestmark = pytest.mark.slow

FAULTS = {
    "no_barrier": "a race in shared memory",
    "early_reuse": "a race in shared memory",
    "skipped_barrier": "only 63 threads reach the barrier",
    "skipped_shuffle": "only 31 lanes of a warp reach",
    "unset_shared": "wrong: host[i]",
    "beyond_shared": "index 64 out of bounds",
    "beyond_device": "AddressSanitizer",
    "host_pointer": "a kernel touches host memory",
    "device_pointer": "the host touches device memory",
    "empty_grid": "cannot be launched as 0 blocks",
    "large_block": "cannot be launched as 4 blocks of 65 threads",
    "no_wait": "wrong: host[i]",
    "other_stream": "wrong: host[i]",
    "leak": "were leaked",
    "matrix_alignment": "not aligned to 32 bytes",
    "matrix_stride": "not a multiple of 16 bytes",
    "graph_vector_alignment": "misaligned address",
    "graph_allocates": "wrong: !cudaStreamEndCapture",
    "graph_waits": "wrong: !cudaStreamEndCapture",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    program = tmp_path_factory.mktemp("standin") / "faults"
    subprocess.run([NVCC, NVCC.with_name("faults.cu"), "-o", program], check=True)

    def run(name, **settings):
        added = {f"CUDA_STANDIN_{key}": str(value) for key, value in settings.items()}
        environment = os.environ | added | {"ASAN_OPTIONS": "symbolize=0"}
        return subprocess.run([program, name], env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("name", ["mirror", "matrix", "graph"])
def test_a_correct_program_passes_in_any_order(run, name):
    for seed in (1, 2, 3):
        done = run(name, SEED=seed)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found(run, name):
    done = run(name)
    assert done.returncode != 0
    assert FAULTS[name] in done.stderr


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"DEVICES": 0}, "cudaErrorNoDevice"),
        ({"DRIVER": 9000}, "cudaErrorInsufficientDriver"),
        ({"MEMORY": 100}, "cudaErrorMemoryAllocation"),
    ],
)
def test_a_fault_of_the_machine_is_injected(run, settings, error):
    assert run("mirror", **settings).stderr == f"{error}\n"
