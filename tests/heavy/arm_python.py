"""Debian's own Python, NumPy and pip for Arm, run by qemu.

    python = ArmPython(tmp_path / "venv", "armhf", "cortex-a7", packages=["python3-pil"])
    python.install(wheel)
    python.run("-c", "import resnet18").stdout

The packages are unpacked into the zoo's cache. This machine's dpkg and apt lists are not touched.
"""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hardtack-zoo"
PACKAGES = ["python3", "python3-numpy", "python3-pip"]
QEMU = {"armhf": "qemu-arm", "arm64": "qemu-aarch64"}


def private_apt(name, settings):
    """An apt-get command with lists of its own, which are up to date, and nothing installed."""
    state = CACHE / f"apt-{name}"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "status").touch()
    settings = settings | {
        "APT::Install-Recommends": "false",
        "Acquire::Languages": "none",
        "APT::Sandbox::User": "root",  # apt's own user cannot reach the cache.
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = ["apt-get", "-qq", "-y", *(f"-o{key}={value}" for key, value in settings.items())]
    subprocess.run([*apt, "update"], check=True)
    return apt


def system_root(architecture, packages):
    digest = hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()
    root = CACHE / f"debian-{architecture}-{digest[:8]}"
    if root.is_dir():
        return root
    settings = {"APT::Architecture": architecture, "APT::Architectures": architecture}
    apt = private_apt(architecture, settings)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        draft = Path(scratch) / "root"
        into = f"-oDir::Cache::Archives={scratch}"
        subprocess.run([*apt, into, "install", "--download-only", *packages], check=True)
        for archive in sorted(Path(scratch).glob("*.deb")):
            subprocess.run(["dpkg-deb", "--extract", archive, draft], check=True)
        draft.rename(root)
    return root


class ArmPython:
    """A new virtual environment in `folder`, which also sees Debian's Python packages.

    `architecture` is armhf or arm64, `cpu` is qemu's name for a processor, and `packages` are
    further ones of Debian's. This Python cannot start another Arm program, itself included.
    """

    def __init__(self, folder, architecture, cpu, packages=()):
        self.qemu = QEMU[architecture]
        self.cpu = cpu
        self.root = system_root(architecture, [*PACKAGES, *packages])
        self.executable = folder / "bin" / "python"
        self.executable.parent.mkdir(parents=True)
        self.executable.symlink_to(self.root / "usr/bin/python3")
        (folder / "pyvenv.cfg").write_text(
            f"home = {self.root}/usr/bin\ninclude-system-site-packages = true\n"
        )

    def run(self, *arguments, status=0, cpu=None, **options):
        """Checks the exit status, unless `status` is None, and returns the CompletedProcess."""
        # Where update-alternatives would have made links to.
        libraries = [*self.root.glob("usr/lib/*/blas"), *self.root.glob("usr/lib/*/lapack")]
        search = "LD_LIBRARY_PATH=" + ":".join(map(str, libraries))
        qemu = [self.qemu, "-cpu", cpu or self.cpu, "-L", self.root, "-E", search]
        command = [*qemu, self.executable, "-E", "-s", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def install(self, *arguments, **options):
        """Runs this Python's own `pip install`, without an index."""
        pip = ["-m", "pip", "--isolated", "--disable-pip-version-check"]
        return self.run(*pip, "install", "--no-index", "--no-compile", *arguments, **options)
