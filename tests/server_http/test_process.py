"""How the server starts, listens and stops, and its command line."""

import os
import signal
import socket
from pathlib import Path

import numpy as np
import pytest

import servers
import tiny_models
from server_http.client import (
    BODY,
    INFER,
    Client,
    X,
    check_output,
    hold_worker,
    post,
    refuses_connections,
    release_worker,
    run,
    wait_until,
)

# Stopping


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_draining_finishes_what_has_begun(start, stop):
    with start() as server:
        with (
            hold_worker(server) as running,
            Client(server, post() + post()) as queued,
            Client(server, post()[:-5]) as arriving,
            Client(server, b"GET /v2/health/ready HTTP/1.1\r\n") as probe,
            Client(server) as idle,
        ):
            server.process.send_signal(stop)
            assert idle.is_closed()
            assert refuses_connections(server)
            assert probe.ask(b"\r\n").status == 503
            arriving.send(post()[-5:])
            release_worker(server)
            check_output(queued.receive())
            for client in (running, queued, arriving):
                response = client.receive()
                check_output(response)
                assert response.headers["Connection"] == "close"
        server.process.wait(servers.PATIENCE)
    assert server.errors == ""


@pytest.mark.parametrize(("drain", "signals"), [(0.1, 1), (1000, 2)])
def test_draining_ends_at_its_limit_or_a_second_signal(start, drain, signals):
    with start("--drain", drain) as server, hold_worker(server) as client:
        for _ in range(signals):
            server.process.terminate()
            wait_until(lambda: refuses_connections(server))
        assert client.is_closed()
        server.process.wait(servers.PATIENCE)
    assert "unfinished" in server.errors


# Listening, and the command line


@pytest.mark.parametrize("abstract", [False, True])
def test_systemd_is_told_of_readiness(start, tmp_path, monkeypatch, abstract):
    monkeypatch.chdir(tmp_path)  # The path of a socket must be short.
    name = f"@hardtack-test-{os.getpid()}" if abstract else "/proc/self/cwd/notify"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(name.replace("@", "\0"))
        manager.settimeout(servers.PATIENCE)
        with start(env=os.environ | {"NOTIFY_SOCKET": name}):
            assert manager.recv(100) == b"READY=1"


def test_an_inherited_socket_keeps_its_clients_between_servers(program):
    activate = ["sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0', "sh", program]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with servers.running(*activate, stdin=listener) as first:
            assert first.port == listener.getsockname()[1]
            check_output(first.post(INFER, BODY))
        with Client(first, post()) as early, servers.running(*activate, stdin=listener):
            check_output(early.receive())


def test_sockets_meant_for_another_process_are_left_alone(start):
    with start(env=os.environ | {"LISTEN_PID": "1", "LISTEN_FDS": "1"}) as server:
        check_output(server.post(INFER, BODY))


@pytest.mark.parametrize(
    ("host", "shown"), [("localhost", "127.0.0.1"), ("::1", "[::1]"), ("[::1]", "[::1]")]
)
def test_health_follows_the_server(start, program, host, shown):
    if ":" in host:
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no IPv6")
    with start("--host", host) as server:
        assert server.url == f"http://{shown}:{server.port}"
        place = ["--host", host, "--port", server.port]
        run(program, "health", *place)
        assert "in use" in run(program, *place, status=3).stderr
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as deaf:
        deaf.bind((server.host, 0))
        done = run(program, "health", "--host", host, "--port", deaf.getsockname()[1], status=3)
        assert "refused" in done.stderr


def test_it_listens_on_loopback_with_the_threads_asked_for(start):
    with start("--workers", 2, "--threads", 3) as server:
        assert server.host == "127.0.0.1"
        assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) == 1 + 2 * 3


def test_workers_default_to_the_cores_that_it_may_use(program):
    one_core = {min(os.sched_getaffinity(0))}
    with servers.running(program, preexec_fn=lambda: os.sched_setaffinity(0, one_core)) as server:
        assert len(list(Path(f"/proc/{server.process.pid}/task").iterdir())) == 2


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--port 65536", "from 0 to 65535"),
        ("--port=-1", "not '-1'"),
        ("--port", "needs a value"),
        ("--workers 0", "from 1 to"),
        ("--queue 1K", "not '1K'"),
        ("--max-body 2G", "not '2G'"),
        ("--max-body 99999999999999999999K", "whole number"),
        ("--max-body 2M --max-buffered 1M", "too few for one body"),
        ("--timeout nan", "seconds"),
        ("--host example", "IP address"),
        ("--host=", "IP address"),
        ("--weights file", "weights"),
        ("--ports 1", "no option --ports"),
        ("serve", "no command serve"),
        ("run -i x.npy -o y.npy", "give --model layer or --model fill"),
        ("run --model other", "no model 'other'"),
    ],
)
def test_bad_usage_is_explained(program, arguments, words):
    assert words in run(program, *arguments.split(), status=2).stderr


def test_it_runs_and_describes_its_models(program, tmp_path):
    np.save(tmp_path / "x.npy", X)
    run(program, "run", "-i", tmp_path / "x.npy", "--model", "layer", "-o", tmp_path / "y.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), tiny_models.layer_of(X))
    each = [run(program, "run", f"--model={name}", "--info").stdout for name in ("layer", "fill")]
    assert run(program, "--info").stdout == "\n".join(each)
    assert "Serves layer, fill" in run(program, "--help").stdout
