"""Types a page's commands into a shell. Every address in them is first turned to a stand-in of our
own on loopback, and a command that would still name another is not run."""

import contextlib
import functools
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import devices
import gramine
import servers
import standin
from localnet import start_localnet
from manual import files, rules
from manual.pages import Command

# Were one of these to be started after all, it would only fail.
FORBIDDEN = ["docker", "gcloud", "kubectl", "skopeo", "sudo"]


class Reader:
    def __init__(self, hardtack_path, environment, folder, cleanup):
        self.hardtack_path = hardtack_path
        self.cleanup = cleanup
        self.folder = folder
        self.home = self.here = folder / "home"
        self.home.mkdir()
        self.server = None
        self.environment = {
            "PATH": self._make_path(),
            "HOME": str(self.home),
            "XDG_CACHE_HOME": environment.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"),
            "HARDTACK_SSH": "false",
            "HARDTACK_GCLOUD": "false",
            "CUDA_STANDIN_SANITIZE": "0",
            **{name: environment[name] for name in ("HARDTACK_CACHE", "ZIG_GLOBAL_CACHE_DIR")},
        }

    def _make_path(self):
        tools = self.folder / "tools"
        tools.mkdir()
        for name in FORBIDDEN:
            gramine.write_script(tools / name, f"echo 'no test may run {name}' >&2; exit 1")
        path = [self.hardtack_path.parent, Path(sys.executable).parent, gramine.stand_ins(tools)]
        return os.pathsep.join(map(str, path))

    @functools.cached_property
    def device(self):
        (self.folder / "device").mkdir()
        device = self.cleanup.enter_context(devices.serve(self.folder / "device"))
        self.environment |= device.environment
        return device

    @functools.cached_property
    def cluster(self):
        return self.cleanup.enter_context(start_localnet(self.hardtack_path, self.environment))

    def _turned_to_stand_ins(self, text):
        ours = []

        def address(found):
            if found[0].startswith("ssh://"):
                ours.append(self.device.url)
            elif found[0].startswith("solana://"):
                ours.append(self.cluster.destination)
            else:
                assert found[0] == "localhost:8000", f"{found[0]} has no stand-in"
                assert self.server, "no server of ours is running"
                ours.append(f"127.0.0.1:{self.server.port}")
            return ours[-1]

        text = re.sub(r"\w+://\S*|localhost:\d+", address, text)
        assert ours or not text.startswith("curl "), "curl may call only a server of ours"
        nvcc = shlex.quote(str(standin.NVCC))
        for pattern, replacement in {
            r"^curl ": "curl --fail-with-body --no-progress-meter ",
            r"^scp (.*) jetson:": r"cp \1 ",
            r"^pip install ": "python -m pip install --no-index --no-deps --target site ",
            r"^\.venv/bin/python ": "python ",
            r"^make\b": f"make NVCC={nvcc}",
            r" -t cuda(?!.* --cc )": f" -t cuda --cc {nvcc}",
        }.items():
            text = re.sub(pattern, replacement, text)
        return text

    def run(self, command):
        assert rules.PROGRAMS.match(command.text), f"{command}: give it a rule in rules.py"
        text = self._turned_to_stand_ins(command.text)
        where = {"cwd": self.here, "env": self.environment}
        if text.startswith("cd "):
            self.here = (self.here / text.removeprefix("cd ")).resolve(strict=True)
        elif text.endswith(" &"):
            running = servers.running(*shlex.split(text.removesuffix("&")), **where)
            self.server = self.cleanup.enter_context(running)
        else:
            shell = ["bash", "-e", "-o", "pipefail", "-c", text]
            options = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 600}
            done = subprocess.run(shell, errors="replace", **options, **where)
            assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"

    def check_built_files(self, command):
        """Those that a command names, though it is not run."""
        for pattern in re.findall(r"\bdist/\S+", command.text):
            assert list(self.home.glob(pattern)), f"{command}: no build has made {pattern}"


def follow(page, commands, hardtack_path, environment, folder):
    """Gives the folder that the commands were run in."""
    with contextlib.ExitStack() as cleanup:
        reader = Reader(hardtack_path, environment, folder, cleanup)
        with contextlib.chdir(reader.home):
            files.make(page, commands)
        if page in files.PRELUDES:
            reader.run(Command(page, files.PRELUDES[page]))
        for command in commands:
            if rules.why_skipped(command):
                reader.check_built_files(command)
            else:
                reader.run(command)
        return reader.home
