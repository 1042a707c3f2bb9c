"""A server whose answer tells its version, and a deployment of it to a SystemdHost."""

import contextlib
import http.client
import json
import threading

import numpy as np

import devices
import tiny_models


def build_version(hardtack, folder, factor, *flags):
    """The server of the model `scale`, which multiplies by `factor`."""
    text = "(float[2] x) => (float[2] y) { y = Mul(x, factor) }"
    model = tiny_models.save(folder / "scale.onnx", text, factor=np.float32([factor, factor]))
    hardtack("build", model, "--emit", "server", "-o", folder, *flags)
    return folder / "host"


def request(port, token=None):
    """The status and the body of one inference, on a new connection."""
    body = {"inputs": [{"name": "x", "shape": [2], "datatype": "FP32", "data": [1, 10]}]}
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as client:
        client.request("POST", "/v2/models/scale/infer", json.dumps(body), headers)
        response = client.getresponse()
        return response.status, json.loads(response.read())


class Deployment:
    def __init__(self, hardtack, url, environment):
        self.hardtack = hardtack
        self.url = url
        self.environment = environment
        self.port = devices.free_port()

    def command(self, built, *flags, **options):
        return self.hardtack("deploy", built, self.url, *flags, env=self.environment, **options)

    def report(self, built, *flags):
        return json.loads(self.command(built, "--json", *flags).stdout)

    def install(self, built, *flags):
        return self.report(built, "--port", self.port, *flags)

    def fail(self, built, *flags, status=3):
        return self.command(built, "--port", self.port, *flags, status=status).stderr

    def version(self, token=None):
        """The factor of the version that serves, or None if nothing listens."""
        try:
            status, body = request(self.port, token)
        except ConnectionRefusedError:
            return None
        assert status == 200, body
        factor, tenfold = body["outputs"][0]["data"]
        assert tenfold == 10 * factor
        return factor

    @contextlib.contextmanager
    def traffic(self, clients=3):
        """Gives a list for each client, of its answers or errors from before the block to after."""
        is_over = threading.Event()

        def ask(answers):
            was_over = False
            while not was_over:
                was_over = is_over.wait(0.002)
                try:
                    answers.append(self.version())
                except (OSError, http.client.HTTPException, AssertionError) as error:
                    answers.append(repr(error))

        lists = [[self.version()] for _ in range(clients)]
        threads = [threading.Thread(target=ask, args=(answers,)) for answers in lists]
        for thread in threads:
            thread.start()
        try:
            yield lists
        finally:
            is_over.set()
            for thread in threads:
                thread.join()


def outcomes(report):
    return {step["outcome"] for step in report["steps"]}
