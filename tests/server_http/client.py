"""Requests as bytes, a client that sends them, and what it should find."""

import http.client
import json
import os
import socket
import subprocess
import time

import numpy as np

import servers
import tiny_models

INFER = "/v2/models/layer/infer"
LIVE = b"GET /v2/health/live HTTP/1.1\r\nHost: test\r\n\r\n"
X = np.array([[1, 2, 3, 4]], np.float32)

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


# See gate.c.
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


def run(*command, status=0):
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, timeout=servers.PATIENCE)
    assert done.returncode == status, done.stderr
    return done
