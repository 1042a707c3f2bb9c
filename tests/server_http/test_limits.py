"""Who is let in, and how much the server holds for them, alone and in a crowd."""

import contextlib
import resource
import select
import socket
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

import servers
from server_http.client import (
    BODY,
    INFER,
    LARGER_THAN_SOCKET_BUFFERS,
    LIVE,
    Client,
    X,
    body_for,
    check_error,
    check_output,
    chunked,
    fill,
    gauge,
    head,
    hold_worker,
    post,
    release_worker,
    run,
    wait_until,
)
from server_http.programs import build, build_sanitized

# The token


def test_all_but_health_needs_the_token(start, tmp_path):
    (tmp_path / "token").write_text(" s3cret\r\n")
    with start("--token-file", tmp_path / "token") as server, Client(server) as client:
        for shown in ["Bearer s3cre", "Bearer s3crett", "Bearer S3cret", "Bearer ", "s3cret"]:
            check_error(client.ask(post(BODY, f"Authorization: {shown}")), 401)
        check_output(client.ask(post(BODY, "authorization: bearer  s3cret ")))
        check_error(client.ask(post()), 401)
        check_error(client.ask(chunked(BODY, trailer=b"Authorization: Bearer s3cret\r\n")), 401)
        for path in ["/v2", "/metrics", "/v2/models/layer/ready", "/v2/models/other", "/nowhere"]:
            assert server.get(path).headers["WWW-Authenticate"] == "Bearer"
        assert server.get("/v2/health/live").status == 200
        run(server.process.args[0], "health", "--port", server.port)


@pytest.mark.parametrize("text", ["", "\n", "two words", "one\ntwo", "x" * 2001, "a\0b", None])
def test_a_bad_token_file_never_leaves_the_server_open(program, tmp_path, text):
    if text is not None:
        (tmp_path / "token").write_text(text)
    done = run(program, "--port", 0, "--token-file", tmp_path / "token", status=2)
    assert str(tmp_path / "token") in done.stderr


# Limits


def test_a_full_queue_refuses_inference_but_not_health(start):
    with (
        start("--queue", 1) as server,
        hold_worker(server) as first,
        Client(server, post()) as second,
    ):
        wait_until(lambda: gauge(server, "queued_requests") == 1)
        refused = server.post(INFER, BODY)
        check_error(refused, 503, "queue")
        assert refused.headers["Retry-After"] == "1"
        assert server.get("/v2/health/ready").status == 200
        release_worker(server)
        check_output(first.receive())
        check_output(second.receive())
        check_output(server.post(INFER, BODY))


def test_a_connection_beyond_the_limit_gets_only_health(start):
    with start("--max-connections", 1) as server:
        with Client(server) as first:
            check_output(first.ask(post()))
            with contextlib.ExitStack() as stack:
                for client in [stack.enter_context(Client(server, post())) for _ in range(40)]:
                    with client:
                        check_error(client.receive(), 503, "connections")
                        assert client.is_closed()
            assert server.get("/v2/health/live").status == 200
            check_output(first.ask(post()))
        wait_until(lambda: server.post(INFER, BODY).status == 200)


def test_bodies_share_a_budget(start):
    large = BODY.ljust(60000)
    with start("--max-body", "64K", "--max-buffered", "100K") as server, Client(server) as client:
        with Client(server) as slow:
            slow.ask(LIVE)
            slow.send(post(large)[:-1])
            client.ask(LIVE)  # By now the server has begun to read that body.
            check_error(client.ask(post(large)), 503, "too many bytes")
            check_output(client.ask(post()))
        wait_until(lambda: client.ask(post(large)).status == 200)
        for _ in range(3):
            check_output(client.ask(post(large)))


def test_an_unread_response_counts_until_it_is_read(start):
    with (
        start("--max-body", "1K") as server,
        Client(server, fill(LARGER_THAN_SOCKET_BUFFERS)) as slow,
    ):
        assert not slow.is_closed()
        check_error(server.post(INFER, BODY), 503, "too many bytes")
        assert slow.receive().body.endswith(bytes(LARGER_THAN_SOCKET_BUFFERS))
        check_output(slow.ask(post()))


def test_a_run_is_held_to_its_memory(start):
    with start("--max-run-memory", "1M") as server, Client(server) as client:
        check_error(client.ask(fill(2 << 20)), 413)
        assert client.ask(fill(1 << 18)).status == 200


@pytest.mark.parametrize("begun", [b"GET /v2 HTTP/1.1\r\nNote: ", head("Content-Length: 100000")])
def test_a_trickle_does_not_put_off_the_deadline(start, begun):
    with start("--timeout", 0.3) as server, Client(server, begun) as client:

        def is_answered():
            client.send(b"x")
            return select.select([client.socket], [], [], 0)[0]

        wait_until(is_answered)
        check_error(client.receive(), 408, "--timeout")


def test_silent_and_deaf_clients_are_dropped_but_a_long_run_is_not(start):
    with start("--timeout", 0.5, "--workers", 2) as server, hold_worker(server) as patient:
        with Client(server) as silent, Client(server, fill(LARGER_THAN_SOCKET_BUFFERS)) as deaf:
            assert silent.is_closed()
            assert not deaf.is_closed()
            wait_until(lambda: gauge(server, "open_connections") == 2)
            assert len(deaf.stream.read()) < LARGER_THAN_SOCKET_BUFFERS
        release_worker(server)
        check_output(patient.receive())


def test_clients_may_vanish_at_any_moment(start):
    with start() as server:
        for client in [
            hold_worker(server),
            *(Client(server, sent) for sent in (post()[:-9], fill(1 << 22))),
        ]:
            with client:  # This resets the connection.
                client.socket.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
        assert gauge(server, "open_connections") >= 2
        release_worker(server)
        wait_until(lambda: gauge(server, "open_connections") == 1)
        check_output(server.post(INFER, BODY))


def test_clients_wait_while_there_are_no_descriptors(start):
    def allow_few():
        resource.setrlimit(resource.RLIMIT_NOFILE, (12, 12))

    with start(preexec_fn=allow_few) as server:
        for client in [Client(server, post()) for _ in range(30)]:
            with client:
                check_output(client.receive())


# Many clients at once


def check_crowd(server):
    def converse(number):
        with Client(server) as client:
            for turn in range(40):
                x = X * number + turn
                check_output(client.ask(post(body_for(x))), x)
            assert client.ask(head(line="GET /metrics HTTP/1.1")).status == 200
            check_output(client.ask(post(zlib.compress(BODY), "Content-Encoding: deflate")))
            check_error(client.ask(head(f"Content-Length: {2**32 + 1}")), 413)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(converse, range(8)))


@pytest.mark.slow
def test_threads_do_not_race(hardtack, tmp_path):
    program = build_sanitized(hardtack, tmp_path, "thread")
    with servers.running(program, "--workers", 3, "--threads", 2) as server:
        check_crowd(server)


@pytest.mark.slow
def test_it_serves_on_32_bit_arm(hardtack, tmp_path):
    with servers.running(
        "qemu-arm", build(hardtack, tmp_path, "-t", "pi3-32"), "--workers", 2
    ) as server:
        check_crowd(server)
