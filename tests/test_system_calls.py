"""The programs for enclaves, held to the system calls that docs/enclaves.md lists and to the memory
that their build computes."""

import gzip
import json
import re
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import enclave_builds as builds
import servers
import tiny_models
from enclave_builds import LARGEST_BATCH, THREADS, WORKERS

pytestmark = builds.on_x86

TESTS = Path(__file__).resolve().parent
CANNOT_CONFINE = 125


def documented(heading):
    page = (TESTS.parent / "docs/enclaves.md").read_text()
    rows = re.findall(r"^\|[^|]*\|(.*)\|$", page.split(f"### {heading}\n")[1].split("\n#")[0], re.M)
    return sorted(set(re.findall(r"`(\w+)`", " ".join(rows))))


OF_EXECUTABLE = documented("The executable's calls")
OF_SERVER = documented("The server's calls")
# Whether a run makes these depends on how its threads are scheduled.
BY_CHANCE = {"futex", "sched_yield"}


def sizes_in(built):
    (folder,) = built.glob("*-occlum")
    return builds.sizes_in(folder)


@pytest.fixture(scope="module")
def confined(tmp_path_factory):
    """Gives the command that runs a BUILT folder's static program as its enclave would have it."""
    launcher = tmp_path_factory.mktemp("confine") / "confine"
    names = " ".join(f"X({name})" for name in {*OF_EXECUTABLE, *OF_SERVER})
    source = TESTS / "enclave/confine.c"
    subprocess.run(
        ["gcc", "-Wall", "-Werror", f"-DCALLS={names}", source, "-o", launcher], check=True
    )
    trial = subprocess.run([launcher, *[str(1 << 30)] * 2, "exit", launcher], capture_output=True)
    if trial.returncode == CANNOT_CONFINE:
        pytest.skip(f"a process here cannot confine itself: {trial.stderr.decode()}")

    def command(folder, calls, share=1):
        sizes = sizes_in(folder)
        words = [
            launcher,
            int(sizes["memory_bytes"] * share),
            sizes["stack_bytes"],
            ",".join(calls),
        ]
        words += [folder / sizes["program"], *sizes["arguments"]]
        for weights in folder.glob("*.weights"):
            words += ["--weights", weights]
        return [str(word) for word in words]

    return command


@pytest.fixture(scope="module")
def executable(hardtack, tmp_path_factory):
    return builds.build_executables(hardtack, tmp_path_factory.mktemp("executable"))


@pytest.fixture(scope="module")
def server(hardtack, tmp_path_factory):
    return builds.build_servers(hardtack, tmp_path_factory.mktemp("server"))


@pytest.fixture(autouse=True)
def _in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, line, **options):
    return subprocess.run([*command, *line.split()], capture_output=True, timeout=60, **options)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_the_executable_runs_at_its_largest_within_its_calls_and_memory(confined, executable, save):
    model, folder = executable
    x = builds.inputs(LARGEST_BATCH)
    save("x.npz", x=np.asfortranarray(x))
    done = run(confined(folder, OF_EXECUTABLE), "-i x.npz -o y.npz")
    assert done.returncode == 0, done.stderr
    builds.check_answer(model, x, np.load("y.npz")["y"])


def test_two_thirds_of_that_memory_are_too_little(confined, executable):
    np.save("x.npy", builds.inputs(LARGEST_BATCH))
    done = run(confined(executable[1], OF_EXECUTABLE, share=2 / 3), "-i x.npy -o y.npy")
    assert done.returncode == 3
    assert b"memory" in done.stderr


def statuses(command):
    """Of runs that between them do all that the executable can, but --time."""
    np.save("x.npy", builds.inputs(8))
    np.save("large.npy", builds.inputs(4096))
    Path("taken.npy").mkdir(exist_ok=True)
    yield run(command, "-i x.npy -o y.npy").returncode
    yield run(command, "-i /dev/stdin -o y.npy", input=Path("large.npy").read_bytes()).returncode
    yield run(command, "--info").returncode
    yield run(command, "-i z=x.npy -o y.npy").returncode
    yield run(command, "-i x.npy -o taken.npy").returncode
    other = f"hardtack weights 1 {'0' * 64} 0".ljust(127) + "\n"
    Path("two.weights").write_bytes(other.encode() + Path(command[-1]).read_bytes())
    yield run(command, "-i x.npy -o y.npy --weights two.weights").returncode


def test_pipes_reports_and_failures_need_no_other_call(confined, executable):
    assert list(statuses(confined(executable[1], OF_EXECUTABLE))) == [0, 0, 0, 2, 2, 0]


@pytest.mark.parametrize("dropped", [call for call in OF_EXECUTABLE if call not in BY_CHANCE])
def test_without_any_one_call_the_executable_is_killed(confined, executable, dropped):
    calls = [call for call in OF_EXECUTABLE if call != dropped]
    assert -signal.SIGSYS in statuses(confined(executable[1], calls))


def test_a_workspace_that_grows_with_the_data_stays_within_the_memory(hardtack, confined, tmp_path):
    text = "(float[rows, 1024] x) => (int64[2, count] y) { y = NonZero(x) }"
    model = tiny_models.save(tmp_path / "sparse.onnx", text)
    hardtack("build", model, "-t", builds.TARGET, "--emit", "exe,occlum", "--dim", "rows=1:1:2048")
    x = np.ones((2048, 1024), np.float32)
    np.save("x.npy", x)
    command = confined(tmp_path / "dist" / builds.TARGET, OF_EXECUTABLE)
    done = run(command, "-i x.npy -o y.npy")
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load("y.npy"), np.nonzero(x))


def largest_requests():
    x = builds.inputs(LARGEST_BATCH)
    tensor = {"name": "x", "datatype": "FP32", "shape": x.shape}
    text = json.dumps({"inputs": [tensor | {"data": x.ravel().tolist()}]}).encode()
    head = json.dumps({"inputs": [tensor | {"parameters": {"binary_data_size": x.nbytes}}]})
    return x, [
        (text, {}),
        (gzip.compress(text, 1), {"Content-Encoding": "gzip"}),
        (head.encode() + x.tobytes(), {"Inference-Header-Content-Length": str(len(head))}),
    ]


def test_the_server_runs_at_its_largest_within_its_calls_memory_and_threads(confined, server):
    model, folder = server
    x, requests = largest_requests()
    Path("token").write_text("sesame")
    token = {"Authorization": "Bearer sesame"}
    with servers.running(*confined(folder, OF_SERVER), "--token-file", "token") as running:

        def send(request):
            return running.post("/v2/models/net/infer", request[0], request[1] | token)

        with ThreadPoolExecutor(WORKERS + 1) as clients:
            responses = list(clients.map(send, requests))
        assert [response.status for response in responses] == [200] * len(requests)
        assert running.get("/metrics", token).status == 200
        assert running.post("/v2/models/net/infer", "{", token).status == 400
        threads = len(list(Path(f"/proc/{running.process.pid}/task").iterdir()))
    assert threads == sizes_in(folder)["threads"] == 1 + WORKERS * THREADS
    for response in responses:
        builds.check_answer(model, x, response.json()["outputs"][0]["data"])


def test_a_server_with_far_less_memory_refuses_that_and_goes_on(confined, server):
    with servers.running(*confined(server[1], OF_SERVER, share=1 / 6)) as running:
        assert running.post("/v2/models/net/infer", *largest_requests()[1][2]).status == 503
        assert builds.infer(running, builds.inputs(1)).status == 200


def test_without_one_call_the_server_is_killed(confined, server):
    calls = [call for call in OF_SERVER if call != "accept4"]
    with servers.running(*confined(server[1], calls), status=-signal.SIGSYS) as running:
        with pytest.raises(OSError):
            running.get("/v2/health/live")
        running.process.wait(servers.PATIENCE)
