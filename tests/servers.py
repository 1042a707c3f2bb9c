"""Starts a model server on loopback, and talks to it."""

import contextlib
import http.client
import json
import socket
import subprocess
import tempfile
from dataclasses import dataclass
from urllib.parse import urlsplit

# Only a test that is failing waits this long.
PATIENCE = 60


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    def json(self):
        return json.loads(self.body)


@dataclass
class Server:
    process: subprocess.Popen
    url: str
    errors: str = ""  # Its standard error, once it has stopped.

    @property
    def host(self):
        return urlsplit(self.url).hostname

    @property
    def port(self):
        return urlsplit(self.url).port

    def connect(self):
        return socket.create_connection((self.host, self.port), PATIENCE)

    def request(self, method, path, body=None, headers=None):
        """On a connection of its own. A dict as the body is sent as JSON."""
        connection = http.client.HTTPConnection(self.host, self.port, timeout=PATIENCE)
        with contextlib.closing(connection):
            body = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())

    def get(self, path, headers=None):
        return self.request("GET", path, None, headers)

    def post(self, path, body, headers=None):
        return self.request("POST", path, body, headers)


@contextlib.contextmanager
def running(*command, status=0, **options):
    """Runs the command with `--port 0`, unless it has a port, and gives a Server once it listens.

        with servers.running(folder / "layer-server", "--workers", 1) as server:
            assert server.get("/v2/health/ready").status == 200

    At the end it is sent SIGTERM and must exit with `status`. Other keywords go to Popen.
    """
    words = [str(word) for word in command]
    words += [] if "--port" in words else ["--port", "0"]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(words, stdout=subprocess.PIPE, stderr=errors, **options) as process,
    ):
        server = Server(process, "")
        try:
            lines = (line.decode(errors="replace") for line in process.stdout)
            server.url = next((line.split()[-1] for line in lines if "listening on " in line), "")
            assert server.url, f"{words} exited with {process.wait(PATIENCE)} before it listened"
            yield server
            process.terminate()
            assert process.wait(PATIENCE) == status
        finally:
            process.kill()
            errors.seek(0)
            server.errors = errors.read()
            print(server.errors, end="")  # pytest shows it if the test fails.
