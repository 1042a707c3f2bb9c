"""Models, and users who deploy them to `hardtack localnet` and account for every lamport."""

import functools
import json
import signal
import subprocess

import numpy as np
import onnx
from onnx import helper, numpy_helper
from solders.keypair import Keypair
from solders.pubkey import Pubkey

from localnet import LOADER, SOL, start_localnet, wait_for

X = np.linspace(-1, 1, 64, dtype=np.float32).reshape(1, 64)
# The width of each model's output, and its flags. All have one name, so each replaces the others.
MODELS = {
    "small": (8, []),
    "wider": (16, []),
    "large": (256, []),
    "apart": (128, ["--weights", "accounts"]),
    "other_apart": (96, ["--weights", "accounts"]),
    "parts": (16384, ["--weights", "accounts:1000000"]),
}


def matrix(model):
    return np.random.default_rng(0).normal(size=(64, MODELS[model][0])).astype(np.float32)


def data_address(program):
    return Pubkey.find_program_address([bytes(program)], LOADER)[0]


def cost_of(report):
    return report["fee_lamports"] + report["rent_lamports"]


class Lab:
    """What the tests of one file share."""

    def __init__(self, hardtack, command, environment, folders):
        self.hardtack, self.command = hardtack, command
        self.environment, self.folders = environment, folders
        self.built = functools.cache(self._build)
        self.start = functools.partial(start_localnet, command, environment)

    def _build(self, model):
        folder, weights = self.folders.mktemp(model), matrix(model)
        graph = helper.make_graph(
            [helper.make_node("MatMul", ["x", "w"], ["y"])],
            "net",
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, X.shape)],
            [helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, (1, weights.shape[1]))],
            [numpy_helper.from_array(weights, "w")],
        )
        onnx.save(helper.make_model(graph), folder / "net.onnx")
        self.hardtack("build", folder / "net.onnx", "-t", "solana", "-o", folder, *MODELS[model][1])
        return folder / "solana"


class User:
    """With a home and a keypair of their own, on one localnet."""

    def __init__(self, lab, net, lamports=100 * SOL):
        self.command, self.built, self.net = lab.command, lab.built, net
        self.home = lab.folders.mktemp("home")
        self.environment = lab.environment | {"HOME": str(self.home), "XDG_STATE_HOME": ""}
        self.key = net.funded(lamports) if lamports else Keypair()
        self.address = self.key.pubkey()
        self.keypair = self.save(self.key)
        np.save(self.home / "x.npy", X)

    def save(self, key):
        path = self.home / f"{key.pubkey()}.json"
        path.write_text(key.to_json())
        return path

    def start(self, *words, stdin=subprocess.DEVNULL):
        pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [str(word) for word in (self.command, *words)]
        return subprocess.Popen(command, env=self.environment, cwd=self.home, text=True, **pipes)

    def finish(self, process, status=0):
        """Gives the JSON that it printed, or its complaint."""
        out, err = process.communicate(timeout=300)
        assert process.returncode == status, out + err
        assert str(self.key) not in out + err
        return json.loads(out) if status == 0 else err

    def start_deploy(self, model, *flags, **options):
        words = ["deploy", self.built(model), self.net.destination, "--keypair", self.keypair]
        return self.start(*words, "--json", *flags, **options)

    def deploy(self, model, *flags, status=0):
        return self.finish(self.start_deploy(model, *flags), status)

    def run(self, model, *flags, status=0):
        words = ["run", self.built(model), "--on", self.net.destination, "-i", "x.npy"]
        result = self.finish(self.start(*words, "-o", "y.npy", "--json", *flags), status)
        if status == 0:
            np.testing.assert_allclose(np.load(self.home / "y.npy"), X @ matrix(model), atol=0.05)
        return result

    def deploy_exactly(self, model, *flags):
        """Checks that the stated cost is what was spent."""
        balance, count = self.net.balance(self.address), len(self.net.history(self.address))
        report = self.deploy(model, *flags)
        spent = balance + report["airdrop_lamports"] - self.net.balance(self.address)
        assert spent == cost_of(report)
        sent = [each for each in self.net.history(self.address)[count:] if self.paid_for(each)]
        assert len(sent) == report["transactions"]
        return report

    def interrupt(self, model, ending, after):
        """A deployment, once that many of its transactions have landed."""
        count = self.net.transaction_count() + after
        process = self.start_deploy(model)
        wait_for(lambda: self.net.transaction_count() >= count)
        process.send_signal(ending)
        return self.finish(process, -ending if ending == signal.SIGKILL else 3)

    def paid_for(self, transaction):
        return transaction["transaction"]["message"]["accountKeys"][0] == str(self.address)

    def fees(self):
        history = self.net.history(self.address)
        return sum(each["meta"]["fee"] for each in history if self.paid_for(each))

    def check_nothing_stranded(self, report, model):
        """Every lamport is the payer's, or a fee, or the rent of the program and its weights."""
        net, program = self.net, Pubkey.from_string(report["program_id"])
        code = (self.built(model) / "net.so").read_bytes()
        data = net.data(data_address(program))
        assert data[45:].rstrip(b"\0") == code.rstrip(b"\0")
        weights = net.accounts_of(program)
        assert len(weights) == len(list(self.built(model).glob("net.weights.*")))
        rent = net.rent(36) + net.rent(len(data)) + sum(weights.values())
        assert net.balance(self.address) + self.fees() + rent == 100 * SOL
