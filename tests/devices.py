"""A device for tests: a real sshd on loopback."""

import contextlib
import getpass
import os
import shlex
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Device:
    folder: Path
    port: int

    @property
    def url(self):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}"

    @property
    def environment(self):
        return {"HARDTACK_SSH": shlex.join(["ssh", "-F", str(self.folder / "ssh_config")])}

    def programs(self):
        return list((self.folder / "the cache/hardtack/programs").iterdir())

    def logins(self):
        return (self.folder / "log").read_text().count("Accepted publickey")


def free_port():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        return free.getsockname()[1]


def write_client_configuration(folder, port):
    """Makes both sides' keys, and an ssh_config in which every name leads to loopback."""
    for key in ("host_key", "user_key"):
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True
        )
    (folder / "known_hosts").write_text(f"board {(folder / 'host_key.pub').read_text()}")
    (folder / "ssh_config").write_text(f"""
        Host board
          Port {port}
        Host *
          HostName 127.0.0.1
          HostKeyAlias board
          UserKnownHostsFile {folder}/known_hosts
          IdentityFile {folder}/user_key
          IdentityAgent none
          KexAlgorithms curve25519-sha256
    """)


def write_configuration(folder, port, tools):
    """The device has only BusyBox's tools, and greets whoever logs in."""
    write_client_configuration(folder, port)
    for name in ("bin", "tmp"):
        (folder / name).mkdir()
    subprocess.run(["/bin/busybox", "--install", "-s", folder / "bin"], check=True)
    path = f"{tools}:{folder}/bin".lstrip(":")
    (folder / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {folder}/host_key
        AuthorizedKeysFile {folder}/user_key.pub
        StrictModes no
        PidFile none
        SetEnv HOME={folder} TMPDIR={folder}/tmp "XDG_CACHE_HOME={folder}/the cache"
        ForceCommand printf welcome; PATH={shlex.quote(path)}; sh -c "$SSH_ORIGINAL_COMMAND"
    """)


@contextlib.contextmanager
def serve(folder, tools=""):
    """`tools` has more folders for the device's PATH, which come first."""
    port = free_port()
    write_configuration(folder, port, tools)
    if os.geteuid() == 0:  # The system's service would have made it.
        Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
    log = folder / "log"
    log.touch()
    command = ["/usr/sbin/sshd", "-D", "-E", log, "-f", folder / "sshd_config"]
    with subprocess.Popen(command) as sshd:
        try:
            while "Server listening" not in log.read_text():
                assert sshd.poll() is None, log.read_text()
                time.sleep(0.05)
            yield Device(folder, port)
        finally:
            sshd.terminate()
