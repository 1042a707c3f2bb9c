"""Where requests begin and end, and what becomes of broken ones."""

import gzip
import io
import random
import socket
import zlib

import numpy as np
import pytest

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
    head,
    post,
)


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
