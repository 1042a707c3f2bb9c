"""`pip install` of the checkout's last commit, which compiles all of hardtack from nothing."""

import shutil
import sys

import installations
from conftest import ROOT
from installations import check_command, check_python, new_environment, pip, run


def test_a_git_url_and_then_its_wheel(tmp_path, hardtack_environment, monkeypatch):
    """Leaves the wheel in dist/ before it checks anything, for that takes minutes to make."""
    monkeypatch.setenv("HARDTACK_FETCH", "none")
    cache = tmp_path / "cache"
    from_git = new_environment(tmp_path / "from-git")
    # pip keeps the wheel that it builds if the URL names a commit.
    commit = run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
    pip(from_git, "install", "--cache-dir", cache, f"git+{ROOT.as_uri()}@{commit}")
    wheel = installations.audited(*cache.rglob("hardtack-*.whl"), tmp_path / "audited")
    (ROOT / "dist").mkdir(exist_ok=True)
    shutil.copy(wheel, ROOT / "dist")

    installations.check_wheel(wheel, tmp_path / "unpacked")
    from_wheel = new_environment(tmp_path / "from-wheel")
    pip(from_wheel, "install", "--cache-dir", cache, f"{wheel}[wasm]")
    for python in [from_git, from_wheel]:
        folder = python.parent.parent
        user = installations.stranger(folder.with_suffix(".home"), hardtack_environment)
        check_command(folder / "bin" / "hardtack", user)
        check_python(python, folder, user)
    run(from_wheel.with_name("hardtack"), "verify", "layer.onnx", "-t", "wasm", **user)

    (tmp_path / "typed.py").write_text("import hardtack\nreveal_type(hardtack.compile('m.onnx'))\n")
    mypy = [sys.executable, "-m", "mypy", "--strict", "--python-executable", from_wheel]
    assert '.Model"' in run(*mypy, "typed.py", cwd=tmp_path)
