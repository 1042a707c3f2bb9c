"""The server's side of HTTP: framing, limits, the token, draining and its command line.

The servers here are compiled with sanitizers, and each must exit cleanly, without a leak.
"""

import contextlib
import gzip
import http.client
import io
import json
import os
import random
import resource
import select
import signal
import socket
import struct
import subprocess
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import servers
import tiny_models
from conftest import ROOT

INFER = "/v2/models/layer/infer"
LIVE = b"GET /v2/health/live HTTP/1.1\r\nHost: test\r\n\r\n"
X = np.array([[1, 2, 3, 4]], np.float32)

# Its response is as large as the request asks.
FILL = "(int64[1] size) => (float[n] y) { y = ConstantOfShape(size) }"
LARGER_THAN_SOCKET_BUFFERS = 32 << 20


def body_for(x=X):
    tensor = {"name": "x", "datatype": "FP32", "shape": x.shape, "data": x.ravel().tolist()}
    return json.dumps({"inputs": [tensor]}).encode()


BODY = body_for()


def head(*headers, line=f"POST {INFER} HTTP/1.1"):
    return "\r\n".join([line, "Host: test", *headers, "", ""]).encode()


def post(body=BODY, *headers, path=INFER):
    return head(f"Content-Length: {len(body)}", *headers, line=f"POST {path} HTTP/1.1") + body


def chunked(*pieces, trailer=b""):
    chunks = b"".join(b"%x;note=1\r\n%s\r\n" % (len(piece), piece) for piece in pieces)
    return head("Transfer-Encoding: chunked") + chunks + b"0\r\n" + trailer + b"\r\n"


def fill(count):
    size = {"name": "size", "datatype": "INT64", "shape": [1], "data": [count // 4]}
    body = {"inputs": [size], "parameters": {"binary_data_output": True}}
    return post(json.dumps(body).encode(), path="/v2/models/fill/infer")


# See tests/runtime/server_gate.c.
HELD = post(b" " + BODY)


class Client:
    """A socket, whose responses are parsed by Python's own library."""

    def __init__(self, server, sent=b""):
        self.socket = server.connect()
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.stream = self.socket.makefile("rb")
        self.send(sent)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stream.close()
        self.socket.close()

    def send(self, data):
        self.socket.sendall(data)

    def receive(self, has_body=True):
        version, status, _ = self.stream.readline().split(b" ", 2)
        assert version == b"HTTP/1.1"
        headers = http.client.parse_headers(self.stream)
        body = self.stream.read(int(headers["Content-Length"])) if has_body else b""
        return servers.Response(int(status), headers, body)

    def ask(self, data):
        self.send(data)
        return self.receive()

    def is_closed(self):
        """Waits for the server's next move."""
        return self.stream.peek(1) == b""


def check_output(response, x=X):
    assert response.status == 200, response.body
    assert response.json()["outputs"][0]["data"] == tiny_models.layer_of(x).ravel().tolist()


def check_error(response, status, words=""):
    assert response.status == status, response.body
    assert words in response.json()["error"]


def wait_until(condition):
    end = time.monotonic() + servers.PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(0.01)


def gauge(server, name):
    lines = server.get("/metrics").body.decode().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"hardtack_{name} "))


def hold_worker(server):
    client = Client(server, HELD)
    assert server.process.stdout.readline() == b"held\n"
    return client


def release_worker(server):
    os.write(server.process.stdin.fileno(), b".")


def refuses_connections(server):
    try:
        server.connect().close()
    except (ConnectionRefusedError, ConnectionResetError):
        return True
    return False


def build(hardtack, folder, *options):
    models = tiny_models.layer(folder), tiny_models.save(folder / "fill.onnx", FILL)
    hardtack("build", *models, "--name", "both", "--emit", "server", "-o", folder, *options)
    return next(folder.glob("*/both-server"))


def build_sanitized(hardtack, folder, sanitizers):
    gate = folder / "gate.o"
    includes = ["-I", ROOT / "runtime", "-I", ROOT / "runtime" / "program"]
    source = ROOT / "tests" / "runtime" / "server_gate.c"
    subprocess.run(["gcc", *includes, "-c", source, "-o", gate], check=True)
    flags = f"-O0 -fsanitize={sanitizers} -fno-sanitize-recover=all -Wl,--wrap=ht_infer,{gate}"
    return build(hardtack, folder, "--cc", f"gcc {flags}")


@pytest.fixture(scope="module")
def program(hardtack, tmp_path_factory):
    return build_sanitized(hardtack, tmp_path_factory.mktemp("server"), "address,undefined")


@pytest.fixture(scope="module")
def server(program):
    with servers.running(program, "--workers", 2, "--max-body", "1M") as running:
        yield running


@pytest.fixture
def start(program):
    def with_one_worker(*arguments, **options):
        return servers.running(
            program, "--workers", 1, *arguments, stdin=subprocess.PIPE, **options
        )

    return with_one_worker


def run(*command, status=0):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=servers.PATIENCE)
    assert done.returncode == status, done.stderr
    return done


# Framing


def test_requests_sent_ahead_are_answered_in_order(server):
    inputs = [X * i for i in range(200)]
    with Client(server, b"".join(post(body_for(x)) + LIVE for x in inputs)) as client:
        client.socket.shutdown(socket.SHUT_WR)
        for x in inputs:
            check_output(client.receive(), x)
            assert client.receive().status == 200
        assert client.is_closed()


@pytest.mark.parametrize(
    "request_bytes",
    [
        post(),
        b"\r\n" + post(),
        post(path=f"http://test{INFER}?a=b"),
        post(BODY, "Empty:", "Long: " + "x" * 3000, "content-encoding: \t IDENTITY \t"),
        post(BODY, "Connection: Upgrade, HTTP2-Settings", "Upgrade: h2c"),
        chunked(BODY[:7], BODY[7:]),
        chunked(BODY, trailer=b"Content-Encoding: gzip\r\n"),
    ],
    ids=["plain", "blank line", "absolute", "odd headers", "upgrade", "chunked", "trailer"],
)
def test_a_request_may_arrive_in_any_pieces(server, request_bytes):
    with Client(server) as client, Client(server) as other:
        check_output(client.ask(request_bytes))
        step = 1 + len(request_bytes) // 400
        for at in range(0, len(request_bytes), step):
            client.send(request_bytes[at : at + step])
            other.ask(LIVE)  # By now the server has read that piece.
        check_output(client.receive())


@pytest.mark.parametrize("in_chunks", [False, True])
def test_a_large_body_is_followed_by_the_next_request(server, in_chunks):
    x = np.arange(80000, dtype=np.float32).reshape(-1, 4)
    body = body_for(x)
    pieces = [body[at : at + 50001] for at in range(0, len(body), 50001)]
    with Client(server, (chunked(*pieces) if in_chunks else post(body)) + post()) as client:
        check_output(client.receive(), x)
        check_output(client.receive())


def test_head_has_the_length_but_not_the_body(server):
    with Client(server, head(line="HEAD /v2 HTTP/1.1") + head(line="GET /v2 HTTP/1.1")) as client:
        length = int(client.receive(has_body=False).headers["Content-Length"])
        assert length == len(client.receive().body) > 0


@pytest.mark.parametrize(
    ("version", "asked", "answered"),
    [
        ("1.0", [], "close"),
        ("1.0", ["Connection: keep-alive"], "keep-alive"),
        ("1.1", [], None),
        ("1.1", ["Connection: close"], "close"),
    ],
)
def test_the_client_decides_whether_a_connection_stays(server, version, asked, answered):
    with Client(server, head(*asked, line=f"GET /v2 HTTP/{version}")) as client:
        assert client.receive().headers["Connection"] == answered
        assert client.is_closed() if answered == "close" else client.ask(LIVE).status == 200


def test_a_client_that_asks_first_is_invited_or_refused(server):
    with Client(server, head("Expect: 100-continue", f"Content-Length: {len(BODY)}")) as client:
        assert client.receive(has_body=False).status == 100
        check_output(client.ask(BODY))
    for path, length, status in [(INFER, 2 << 20, 413), ("/nowhere", 5, 404)]:
        asking = head(
            "Expect: 100-continue", f"Content-Length: {length}", line=f"POST {path} HTTP/1.1"
        )
        with Client(server, asking) as client:
            check_error(client.receive(), status)
            assert client.is_closed()


BROKEN = {
    "not HTTP": (b"\x16\x03\x01\x02\x00\x01", 400),
    "HTTP/2": (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400),
    "version": (head(line="GET /v2 HTTP/2.0"), 400),
    "tunnel": (head(line="CONNECT test:80 HTTP/1.1"), 400),
    "negative length": (head("Content-Length: -1"), 400),
    "endless length": (head("Content-Length: " + "9" * 30), 400),
    "two lengths": (head("Content-Length: 1", "Content-Length: 2"), 400),
    "length and chunks": (head("Content-Length: 1", "Transfer-Encoding: chunked"), 400),
    "space in a name": (head("Content-Length : 1"), 400),
    "lone return": (head("Note: a\rxContent-Length: 1"), 400),
    "transfer coding": (head("Transfer-Encoding: gzip, chunked"), 400),
    "chunk size": (head("Transfer-Encoding: chunked") + b"zz\r\n", 400),
    "chunk end": (head("Transfer-Encoding: chunked") + b"1\r\nabc0\r\n\r\n", 400),
    "large headers": (head(*["Note: " + "x" * 1000] * 17), 431),
    "large body": (head(f"Content-Length: {2**32 + 1}"), 413),
    "large chunks": (chunked(*[b"x" * 2**19] * 3), 413),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_request_ends_its_connection(server, case):
    request_bytes, status = BROKEN[case]
    with Client(server, request_bytes + LIVE) as client:
        check_error(client.receive(), status)
        assert client.is_closed()


REFUSED = {
    "path": (post(path="/nowhere"), 404),
    "long path": (post(path="/" + "x" * 5000), 414),
    "coding": (post(BODY, "Content-Encoding: br"), 415),
    "two codings": (post(BODY, "Content-Encoding: gzip", "Content-Encoding: gzip"), 415),
    "JSON's length": (post(BODY, "Inference-Header-Content-Length: -1"), 400),
    "two of those": (post(BODY, *[f"Inference-Header-Content-Length: {len(BODY)}"] * 2), 400),
    "expectation": (post(BODY, "Expect: miracles"), 417),
    "no body": (post(b""), 400),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_refused_request_keeps_its_connection(server, case):
    request_bytes, status = REFUSED[case]
    with Client(server, request_bytes + post()) as client:
        check_error(client.receive(), status)
        check_output(client.receive())


def test_a_wrong_method_is_told_the_right_one(server):
    for method, path, allowed in [("GET", INFER, "POST"), ("DELETE", "/v2", "GET, HEAD")]:
        response = server.request(method, path)
        assert (response.status, response.headers["Allow"]) == (405, allowed)


def test_an_error_reaches_a_client_that_sends_all_before_it_reads(server):
    check_error(server.post(INFER, bytes(LARGER_THAN_SOCKET_BUFFERS)), 413, "--max-body")


def test_a_request_that_ends_early_is_not_run(server):
    with Client(server, post(BODY + b" ")[:-1]) as client:
        client.socket.shutdown(socket.SHUT_WR)
        check_error(client.receive(), 400, "ends too early")


def gzip_with_name(data):
    packed = io.BytesIO()
    with gzip.GzipFile("request.json", "wb", fileobj=packed) as file:
        file.write(data)
    return packed.getvalue()


@pytest.mark.parametrize(
    ("coding", "pack"),
    [("gzip", gzip.compress), ("gzip", gzip_with_name), ("deflate", zlib.compress)],
)
def test_a_compressed_body_is_checked_and_bounded(server, coding, pack):
    with Client(server) as client:

        def send(body):
            return client.ask(post(body, f"Content-Encoding: {coding}"))

        check_output(send(pack(BODY.ljust(1 << 20))))
        check_error(send(pack(BODY.ljust((1 << 20) + 1))), 413, "decompressed")
        packed = pack(BODY)
        for length in range(len(packed)):
            check_error(send(packed[:length]), 400, "not compressed")
        for place in range(-8, 0):
            damaged = bytearray(packed)
            damaged[place] ^= 0x01
            if coding == "gzip" or place >= -4:
                check_error(send(bytes(damaged)), 400, "not compressed")


def test_damaged_requests_get_answers(server):
    chance = random.Random(0)
    zipped = post(gzip_with_name(BODY), "Content-Encoding: gzip", "Expect: 100-continue")
    statuses = set()
    for _ in range(600):
        data = bytearray(chance.choice([post(), chunked(BODY[:9], BODY[9:]), zipped]) + LIVE)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(data))
            data[at : at + chance.randint(0, 3)] = chance.choices(b"\0\r\n :;-09af\xff", k=2)
        with Client(server, data) as client:
            client.socket.shutdown(socket.SHUT_WR)
            statuses.add(int(client.stream.read().split(b" ", 2)[1]))
    assert {200, 400, 404} <= statuses
    assert max(statuses) < 500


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
