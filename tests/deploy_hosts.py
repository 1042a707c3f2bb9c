"""A host to deploy to that runs anywhere: a real sshd on loopback, with BusyBox's tools, and with
the scripts of tests/deploy in place of systemd."""

import contextlib
import os
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

import devices

STAND_INS = Path(__file__).parent / "deploy"
ODD_NAME = """-a b'c"d $HOME ${x} %h \\n `e`;*"""


class Host:
    def __init__(self, folder, device):
        self.device = device
        self.url = device.url
        self.home = folder / "home"
        self.manager = folder / "manager"
        self.port = None

    @property
    def data(self):
        return self.home / ODD_NAME

    def root(self, name="layer"):
        return self.data / "hardtack" / name

    def unit(self, kind):
        return self.data / f"systemd/user/hardtack-layer.{kind}"

    @property
    def variables(self):
        folders = dict.fromkeys(("XDG_DATA_HOME", "XDG_CONFIG_HOME"), self.data)
        return folders | {
            "XDG_CACHE_HOME": self.data / "cache",
            "XDG_RUNTIME_DIR": self.data / "run",
            "MANAGER": self.manager,
            "PYTHON": sys.executable,
        }

    @property
    def environment(self):
        return self.device.environment

    def environment_with(self, script):
        """A shell script comes before each ssh, which it finds in "$@"."""
        wrapper = shlex.join(["sh", "-c", script, "wrapper"])
        return {
            "HARDTACK_SSH": f"{wrapper} {self.environment['HARDTACK_SSH']}",
            "MANAGER": str(self.manager),
        }

    def files(self):
        """All that a deployment has left, with what would show that a file was written again."""
        return {
            str(path.relative_to(self.data)): (path.lstat().st_ino, path.lstat().st_mtime_ns)
            for path in self.data.rglob("*")
            if path.is_symlink() or path.is_file()
        }

    def pid(self):
        return int((self.manager / "pid").read_text())

    def stop_service(self):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            os.kill(self.pid(), signal.SIGKILL)
        (self.manager / "pid").unlink(missing_ok=True)
        (self.manager / "active/hardtack-layer.service").unlink(missing_ok=True)

    def reset(self):
        self.stop_service()
        for folder in (self.home, self.manager):
            shutil.rmtree(folder, ignore_errors=True)
        for folder in ("active", "enabled", "loaded"):
            (self.manager / folder).mkdir(parents=True)
        (self.data / "run").mkdir(parents=True)
        self.port = devices.free_port()

    def close_gate(self, after):
        """That many steps pass the gate, and the next one waits."""
        (self.manager / "arrived").unlink(missing_ok=True)
        (self.manager / "gate").write_text(str(after))

    def open_gate(self):
        (self.manager / "gate").unlink()

    def wait_at_gate(self, client):
        """The process group that waits there, or None if the client has ended without one."""
        arrived = self.manager / "arrived"
        wait_until(lambda: arrived.exists() or client.poll() is not None)
        return int(arrived.read_text()) if arrived.exists() else None

    def wait_for_job(self):
        wait_until(lambda: not (self.root() / "locks").exists())


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextlib.contextmanager
def running(folder):
    tools = folder / "tools"
    tools.mkdir()
    with devices.serve(folder, f"{tools}:{STAND_INS}") as device:
        host = Host(folder, device)
        exports = shlex.join(f"{name}={value}" for name, value in host.variables.items())
        (tools / "sh").write_text(f'#!/bin/sh\nexport {exports}\nexec /bin/busybox sh "$@"\n')
        (tools / "sh").chmod(0o755)
        try:
            yield host
        finally:
            host.stop_service()
