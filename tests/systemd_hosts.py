"""A host for tests: a real systemd as process 1, with a real sshd on loopback.

It lives in namespaces of its own, under a root folder that borrows only /usr, read-only. It has
none of this machine's units or devices. It shares the network, but cannot set that up, nor the
clock, nor a sysctl.
"""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

import devices

NAMESPACES = ["--pid", "--mount", "--cgroup", "--uts", "--ipc"]
CAPABILITIES = [
    *("chown", "dac_override", "dac_read_search", "fowner", "fsetid", "kill", "setgid", "setuid"),
    *("setpcap", "setfcap", "sys_admin", "sys_chroot", "sys_ptrace", "net_bind_service"),
]
PATH = "/usr/sbin:/usr/bin"
UNITS = Path("/usr/lib/systemd/system")

# "admin" may use sudo without a password, as on a Raspberry Pi or a cloud VM. "guest" may not.
USERS = {"root": 0, "admin": 1000, "guest": 1001}
DAEMONS = {"sshd": 100, "messagebus": 101, "polkitd": 102, "nobody": 65534}

# Logins, user managers and the journal. No folder of wants comes along, so nothing else starts.
BORROWED_UNITS = [
    *("sysinit.target", "basic.target", "sockets.target", "shutdown.target", "multi-user.target"),
    *("network.target", "network-online.target", "user.slice", "user@.service"),
    *("user-runtime-dir@.service", "dbus.socket", "dbus.service", "polkit.service"),
    *("systemd-logind.service", "systemd-journald.service", "systemd-journald.socket"),
    "systemd-journald-dev-log.socket",
]

LOGIN = """
auth required pam_permit.so
account required pam_permit.so
session required pam_permit.so
"""

BOOT = """
set -e
cd "$1"
mount --bind . . && cd "$1"
mount --bind -o ro /usr usr
for folder in system system-generators user-generators user-environment-generators; do
  [ ! -d usr/lib/systemd/$folder ] || mount -t tmpfs tmpfs usr/lib/systemd/$folder
done
cp -a borrowed/. usr/lib/systemd/system
mount -t proc proc proc
mount --bind -o ro proc/sys proc/sys
mount --bind -o ro /sys sys
mount -t cgroup2 cgroup2 sys/fs/cgroup
mount -t tmpfs -o mode=755 tmpfs run
mount -t tmpfs -o mode=755 tmpfs dev
for device in null zero full random urandom tty; do
  touch dev/$device && mount --bind /dev/$device dev/$device
done
mkdir dev/pts dev/shm run/sshd
mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
ln -s pts/ptmx dev/ptmx
pivot_root . .
umount -l .
cd /
mount --make-rshared /
shift
exec "$@"
"""


def own_cgroup():
    """This process's folder in the unified hierarchy, if one is mounted."""
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    top = next((mount[1] for mount in mounts if mount[2] == "cgroup2"), None)
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    return top and next(Path(top + line[3:]) for line in lines if line.startswith("0::"))


def obstacle():
    """Why no such host can run here, if none can."""
    needed = ["/usr/lib/systemd/systemd", "/usr/sbin/sshd", "/usr/bin/sudo"]
    for path in [*map(Path, needed), *(UNITS / unit for unit in BORROWED_UNITS)]:
        if not path.exists():
            return f"{path} is not installed"
    if os.geteuid() != 0:
        return "it takes root"
    if not Path("/bin").is_symlink():
        return "/bin is not part of /usr"
    command = ["unshare", *NAMESPACES, "--fork", "--mount-proc", "true"]
    tried = subprocess.run(command, capture_output=True, text=True)
    if tried.returncode != 0:
        return tried.stderr.strip()
    cgroup = own_cgroup()
    if not cgroup or not os.access(cgroup, os.W_OK):
        return "there is no cgroup v2 to write in"
    return None


def wait_until(condition, explain=lambda: ""):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, explain()
        time.sleep(0.05)
    return found


class SystemdHost:
    def __init__(self, folder, cgroup):
        self.folder = folder
        self.root = folder / "root"
        self.cgroup = cgroup
        self.port = devices.free_port()
        self.unshare = None
        self.pid = None

    def url(self, user="root"):
        return f"ssh://{user}@127.0.0.1:{self.port}"

    @property
    def ssh(self):
        return ["ssh", "-F", str(self.folder / "ssh_config")]

    @property
    def environment(self):
        return {"HARDTACK_SSH": shlex.join(self.ssh)}

    def path(self, inside):
        """Where this machine sees a file of the host. Absolute links on the way lead astray."""
        return self.root / str(inside).lstrip("/")

    def run(self, *command, user="root", status=0):
        """Runs a command there, with no login. `status=None` accepts any status."""
        uid = str(USERS[user])
        enter = ["nsenter", "--target", str(self.pid), *NAMESPACES, "-S", uid, "-G", uid]
        done = subprocess.run(
            [*enter, *map(str, command)],
            env={"PATH": PATH, "HOME": home_of(user), "XDG_RUNTIME_DIR": f"/run/user/{uid}"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        assert status in (None, done.returncode), f"{command}: {done.stdout}{done.stderr}"
        return done

    def journal(self):
        return self.run("journalctl", "--no-pager", "--lines=80", status=None).stdout

    def write(self, inside, text):
        self.path(inside).parent.mkdir(parents=True, exist_ok=True)
        self.path(inside).write_text(text)

    def install(self):
        for name in ("usr", "proc", "sys", "dev", "run", "opt", "var/lib", "var/log", "borrowed"):
            self.path(name).mkdir(parents=True)
        for name in ("tmp", "var/tmp"):
            self.path(name).mkdir()
            self.path(name).chmod(0o1777)
        for name in ("bin", "sbin", "lib", "lib64"):
            self.path(name).symlink_to(f"usr/{name}")
        self.path("var/run").symlink_to("../run")
        self.install_accounts()
        self.install_sshd()
        self.install_units()
        shutil.copytree("/etc/alternatives", self.path("etc/alternatives"), symlinks=True)
        self.write("etc/machine-id", "0123456789abcdef0123456789abcdef\n")
        self.write("etc/hostname", "board\n")
        self.write("etc/hosts", "127.0.0.1 localhost board\n")

    def install_accounts(self):
        accounts = (USERS | DAEMONS).items()
        passwd = (f"{name}:*:{uid}:{uid}::{home_of(name)}:/bin/sh\n" for name, uid in accounts)
        self.write("etc/passwd", "".join(passwd))
        self.write("etc/group", "".join(f"{name}:*:{uid}:\n" for name, uid in accounts))
        self.write(
            "etc/nsswitch.conf", "passwd: files systemd\ngroup: files systemd\nhosts: files\n"
        )
        # sudo would complain that it cannot write to the kernel's audit log.
        self.write(
            "etc/sudoers",
            "Defaults !log_allowed, !log_denied\nroot,admin ALL=(ALL:ALL) NOPASSWD: ALL\n",
        )
        self.write("etc/pam.d/other", LOGIN)
        for service in ("sshd", "systemd-user"):
            self.write(f"etc/pam.d/{service}", LOGIN + "session optional pam_systemd.so\n")
        for name, uid in USERS.items():
            self.path(home_of(name)).mkdir(mode=0o700, parents=True)
            os.chown(self.path(home_of(name)), uid, uid)

    def install_sshd(self):
        devices.write_client_configuration(self.folder, self.port)
        self.write("etc/ssh/authorized_keys", (self.folder / "user_key.pub").read_text())
        shutil.copy(self.folder / "host_key", self.path("etc/ssh"))
        self.write(
            "etc/ssh/sshd_config",
            f"""
            ListenAddress 127.0.0.1:{self.port}
            HostKey /etc/ssh/host_key
            AuthorizedKeysFile /etc/ssh/authorized_keys
            AuthenticationMethods publickey
            UsePAM yes
            Subsystem sftp internal-sftp
            """,
        )
        self.write(
            "borrowed/ssh.service",
            "[Unit]\nAfter=systemd-logind.service\n"
            "[Service]\nType=notify\nExecStart=/usr/sbin/sshd -D\n",
        )

    def install_units(self):
        for unit in BORROWED_UNITS:
            shutil.copy(UNITS / unit, self.path("borrowed"))
        for alias, unit in {
            "default.target": "multi-user.target",
            "dbus-org.freedesktop.login1.service": "systemd-logind.service",
        }.items():
            self.path(f"borrowed/{alias}").symlink_to(unit)
        self.write(
            "borrowed/multi-user.target.d/host.conf",
            "[Unit]\nWants=systemd-journald.service systemd-journald-dev-log.socket ssh.service "
            "systemd-logind.service\n",
        )
        self.write(
            "etc/systemd/journald.conf", "[Journal]\nReadKMsg=no\nAudit=\nStorage=volatile\n"
        )

    def boot(self):
        allowed = ",".join(["-all", *(f"+{name}" for name in CAPABILITIES)])
        command = [
            *("sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', self.cgroup),
            *("setpriv", "--pdeathsig", "KILL"),  # It ends with the tests, however they end.
            *(
                "unshare",
                *NAMESPACES,
                "--fork",
                "--kill-child",
                "sh",
                "-c",
                BOOT,
                "boot",
                self.root,
            ),
            *("setpriv", "--bounding-set", allowed, "/usr/lib/systemd/systemd"),
        ]
        log = self.folder / "boot.log"
        with log.open("w") as output:
            self.unshare = subprocess.Popen(
                command,
                env={"PATH": PATH, "container": "hardtack-tests"},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

        self.pid = wait_until(self.find_systemd, log.read_text)
        wait_until(self.has_booted, self.journal)

    def find_systemd(self):
        """Its first act is to move into init.scope, and by then the root is its own."""
        log = (self.folder / "boot.log").read_text()
        ended = self.unshare.poll() is not None
        if ended and ("permission denied" in log.lower() or "not permitted" in log):
            pytest.skip(f"systemd cannot run here: {log}")
        assert not ended, log
        members = self.cgroup / "init.scope/cgroup.procs"
        pids = members.read_text().split() if members.exists() else []
        for pid in pids:
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                if f"PPid:\t{self.unshare.pid}\n" in Path(f"/proc/{pid}/status").read_text():
                    return int(pid)
        return None

    def has_booted(self):
        state = self.run("systemctl", "is-system-running", "--wait", status=None).stdout.strip()
        assert state != "degraded", self.journal()
        return state == "running"

    def power_off(self):
        """Pulls the plug: the kernel kills a whole namespace along with its process 1."""
        if self.unshare:
            self.unshare.kill()
            self.unshare.wait()
        wait_until(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text())
        for parent, children, _ in os.walk(self.cgroup, topdown=False):
            for child in children:
                Path(parent, child).rmdir()

    def reboot(self):
        self.power_off()
        self.boot()


def home_of(user):
    return "/root" if user == "root" else f"/home/{user}"


@contextlib.contextmanager
def running(folder):
    """Boots a host in an empty folder, or skips the test. Nothing of it is left afterwards."""
    if reason := obstacle():
        pytest.skip(f"systemd cannot run here: {reason}")
    host = SystemdHost(folder, Path(tempfile.mkdtemp(prefix="hardtack-", dir=own_cgroup())))
    try:
        host.cgroup.chmod(0o755)
        host.install()
        host.boot()
        yield host
    finally:
        host.power_off()
        host.cgroup.rmdir()
        shutil.rmtree(host.root)
