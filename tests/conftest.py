"""Fixtures for tests that drive the hardtack command."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent

# For --cc. Each other spelling makes the command compile its whole runtime again.
SANITIZING_GCC = (
    "gcc -Wall -Wextra -Werror -fsanitize=address,undefined -fno-sanitize-recover=all -O0"
)

# Set before any test imports ONNX Runtime, so that it reports to no one.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture(scope="session")
def hardtack_path():
    """The command under test: $HARDTACK, or the one that `./dev build` makes."""
    path = Path(os.environ.get("HARDTACK", ROOT / "build" / "hardtack")).resolve()
    if not path.is_file():
        pytest.fail(f"{path} does not exist: run ./dev build, or set HARDTACK", pytrace=False)
    return path


@pytest.fixture(scope="session")
def hardtack_environment(tmp_path_factory):
    """The command's environment: a build cache that starts empty, shared by the whole run."""
    run_folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        run_folder = run_folder.parent
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return {
        # zig takes a while to build its own libraries, so its cache outlives the run.
        "ZIG_GLOBAL_CACHE_DIR": str(user_cache / "zig"),
        **os.environ,
        "HARDTACK_CACHE": str(run_folder / "hardtack-cache"),
    }


@pytest.fixture(scope="session")
def hardtack(hardtack_path, hardtack_environment):
    """Runs the command, checks its exit status and returns the CompletedProcess, as text.

        hardtack("build", model, "-o", tmp_path)
        hardtack("build", "missing.onnx", status=2).stderr

    `env` adds to the environment, `status=None` accepts any status, and other keywords go to
    subprocess.run.
    """

    def run(*arguments, status=0, env=None, timeout=600, **options):
        command = [str(word) for word in (hardtack_path, *arguments)]
        added = {name: str(value) for name, value in (env or {}).items()}
        done = subprocess.run(
            command,
            env=hardtack_environment | added,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
            **options,
        )
        assert status is None or done.returncode == status, (
            f"{shlex.join(command)} exited with {done.returncode}, not {status}\n"
            f"{done.stdout}{done.stderr}"
        )
        return done

    return run


@pytest.fixture(scope="session")
def model_compiler(hardtack_path, hardtack_environment):
    """Runs the model-compiler beside the command, and checks its exit status."""

    def run(*arguments, status=0):
        command = [hardtack_path.with_name("model-compiler"), *arguments]
        done = subprocess.run(command, env=hardtack_environment, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture(scope="module")
def package_environment(hardtack_path, hardtack_environment):
    """Makes the Python package, in this process, use the command under test and the run's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HARDTACK", str(hardtack_path))
        for name in ("HARDTACK_CACHE", "ZIG_GLOBAL_CACHE_DIR"):
            patch.setenv(name, hardtack_environment[name])
        yield
