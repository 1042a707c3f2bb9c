"""A CudaModule on the stand-in for CUDA, to which PyTorch can give only CPU tensors."""

import contextlib
import ctypes
import math
import re
from pathlib import Path
from types import SimpleNamespace

import hardtack
import pytest
import torch
from hardtack._pytorch.device import Device

from cuda_modules import CudaModuleTests


@pytest.fixture(scope="module")
def options(package_environment):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CUDA_STANDIN_SANITIZE", "0")
        yield {"target": "cuda", "cc": Path(__file__).resolve().parent.parent / "cuda/nvcc"}


class TestCpuTensors(CudaModuleTests):
    device = "cpu"


def test_cuda_tensors_are_queued_on_the_current_stream(options, monkeypatch):
    """CPU tensors over the stand-in's managed memory play the part of CUDA's."""
    net = torch.nn.Linear(4, 3)
    fast = hardtack.compile(net, example_inputs=torch.rand(2, 4), **options)
    cuda = ctypes.CDLL(re.search(r"/.*libstandin.so", Path("/proc/self/maps").read_text())[0])
    stream = ctypes.c_void_p()
    assert cuda.cudaStreamCreateWithFlags(ctypes.byref(stream), 1) == 0

    def empty(_, shape, dtype):
        address, size = ctypes.c_void_p(), math.prod(shape) * dtype.itemsize
        assert cuda.cudaMallocManaged(ctypes.byref(address), ctypes.c_size_t(size), 1) == 0
        memory = (ctypes.c_char * size).from_address(address.value)
        return torch.frombuffer(memory, dtype=dtype).view(shape)

    current = SimpleNamespace(cuda_stream=stream.value)
    monkeypatch.setattr(Device, "_empty", empty)
    monkeypatch.setattr(torch.cuda, "device", contextlib.nullcontext)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda device: current)
    device = Device(fast.model, torch.device("cuda", 0))
    x = empty(None, (2, 4), torch.float32).copy_(torch.rand(2, 4))

    kernels = cuda.standin_count(b"kernels")
    [y] = device.run([x], 0)
    assert cuda.cudaStreamSynchronize(None) == 0
    assert cuda.standin_count(b"kernels") == kernels
    assert cuda.cudaStreamSynchronize(stream) == 0
    torch.testing.assert_close(y, net(x))
