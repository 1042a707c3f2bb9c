"""A CudaModule on a real GPU."""

import hardtack
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("onnxscript")
if not torch.cuda.is_available():
    pytest.skip("PyTorch sees no GPU", allow_module_level=True)

from cuda_modules import CudaModuleTests  # noqa: E402

A_SECOND = 2 * 10**9  # in cycles of a GPU's clock


@pytest.fixture(scope="module")
def options(package_environment):
    return {"target": "cuda"}


class TestCudaTensors(CudaModuleTests):
    device = "cuda"


class TestCpuTensors(CudaModuleTests):
    device = "cpu"


@pytest.fixture(scope="module")
def layers():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(32, 64), torch.nn.GELU(), torch.nn.Linear(64, 8))


@pytest.fixture(scope="module")
def compiled(layers, options):
    return hardtack.compile(layers, example_inputs=torch.rand(4, 32), **options)


def assert_right(y, layers, x):
    torch.testing.assert_close(y.cpu(), layers(x.cpu()), rtol=1e-4, atol=1e-5)


def test_a_call_queues_on_the_current_stream_and_does_not_wait(compiled, layers):
    x, later = torch.zeros(4, 32, device="cuda"), torch.rand(4, 32, device="cuda")
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        # CUDA may wait when it first loads a kernel, and PyTorch when it first allocates.
        for _ in range(5):
            compiled(x)
        torch.cuda._sleep(A_SECOND)
        x.copy_(later)
        y = compiled(x)
        assert not stream.query()
    stream.synchronize()
    assert_right(y, layers, later)


def test_replays_see_new_data(compiled, layers):
    x = torch.empty(4, 32, device="cuda")
    for _ in range(10):
        assert_right(compiled(x.uniform_()), layers, x)


def test_pytorch_can_capture_it(compiled, layers):
    x = torch.rand(4, 32, device="cuda")
    compiled(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = compiled(x)
    x.uniform_()
    graph.replay()
    assert_right(y, layers, x)


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="there is only one GPU")
def test_it_runs_on_the_gpu_of_its_inputs(compiled, layers):
    x = torch.rand(4, 32, device="cuda:1")
    y = compiled(x)
    assert y.device == x.device
    assert torch.cuda.current_device() == 0
    assert_right(y, layers, x)
