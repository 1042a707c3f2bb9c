"""JSON-RPC over HTTP, on loopback."""

from __future__ import annotations

import json
import socketserver
import sys
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from typing import Any

from .faults import Faults
from .methods import Node, RpcError

MAX_REQUEST_BYTES = 50 * 1024
MAX_BATCH = 100


class Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port: int, node: Node, faults: Faults) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.node = node
        self.faults = faults

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exc_info()[1], OSError):  # A client may go away at any time.
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 120

    def do_GET(self) -> None:
        if self.path == "/health":
            self._reply(HTTPStatus.OK, b"ok", "text/plain")
        else:
            self.send_error(HTTPStatus.METHOD_NOT_ALLOWED)

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (length.isascii() and length.isdigit()):
            return self.send_error(HTTPStatus.LENGTH_REQUIRED)
        if int(length) > MAX_REQUEST_BYTES:
            # To close with the body unread would reset the connection before the reply is read.
            self.rfile.read(min(int(length), 100 * MAX_REQUEST_BYTES))
            return self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        body = self.rfile.read(int(length))
        if self.headers.get_content_type() != "application/json":
            return self.send_error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
        if self.server.faults.strikes("throttle"):
            refusal = _failure(RpcError(429, "Too many requests"))
            return self._reply(HTTPStatus.TOO_MANY_REQUESTS, json.dumps(refusal).encode())
        answer = self._answer(body)
        if self.server.faults.strikes("hang-up"):
            self.close_connection = True
        else:
            self._reply(HTTPStatus.OK, json.dumps(answer).encode() if answer else b"")

    def log_message(self, format: str, *args: Any) -> None:
        """Requests are not logged."""

    def _answer(self, body: bytes) -> Any:
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            return _failure(RpcError(-32700, "Parse error"))
        if not isinstance(request, list):
            return self._answer_one(request)
        if not 1 <= len(request) <= MAX_BATCH:
            return _failure(RpcError(-32600, f"A batch holds 1 to {MAX_BATCH} requests"))
        return [answer for answer in map(self._answer_one, request) if answer]

    def _answer_one(self, request: Any) -> dict[str, Any] | None:
        is_request = isinstance(request, dict) and request.get("jsonrpc") == "2.0"
        if not is_request or not isinstance(request.get("method"), str):
            return _failure(RpcError(-32600, "Invalid request"))
        parameters = request.get("params") or []
        try:
            if not isinstance(parameters, list):
                raise RpcError(-32602, "`params` should be an array")
            result = self.server.node.call(request["method"], parameters)
            answer = {"jsonrpc": "2.0", "result": result, "id": request.get("id")}
        except RpcError as error:
            answer = _failure(error, request.get("id"))
        return answer if "id" in request else None  # Without one it is a notification.

    def _reply(self, status: HTTPStatus, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _failure(error: RpcError, identifier: Any = None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "error": error.json, "id": identifier}
