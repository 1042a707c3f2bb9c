"""hardtack's own wheel, packed from the build folder. tests/heavy builds one from nothing."""

import importlib.metadata
import os
import sys

import pytest

import installations
from conftest import ROOT
from installations import check_command, check_python, new_environment, pip, run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """The sdist, unpacked."""
    folder = tmp_path_factory.mktemp("sdist")
    script = "import sys, scikit_build_core.build as backend; backend.build_sdist(sys.argv[1])"
    run(sys.executable, "-c", script, folder, cwd=ROOT)
    [sdist] = folder.iterdir()
    assert sdist.stat().st_size < 2 * 2**20
    run("tar", "xf", sdist, cwd=folder)
    return folder / sdist.name.removesuffix(".tar.gz")


def test_the_sdist_has_nothing_that_was_built_or_downloaded(sources):
    names = {path.name for path in sources.rglob("*")}
    assert "CMakeLists.txt" in names
    assert not names & {".git", ".venv", "build", "dist", "__pycache__"}
    assert max(path.stat().st_size for path in sources.rglob("*")) < 2**20


@pytest.fixture(scope="module")
def wheel(hardtack_path, sources, tmp_path_factory):
    built = hardtack_path.parent
    if not (built / "cmake_install.cmake").exists():
        pytest.skip("the command under test is not in its build folder")
    folder = tmp_path_factory.mktemp("wheel")
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--wheel-dir", folder]
    setting = f"--config-settings=cmake.define.HARDTACK_BUILT={built}"
    run(sys.executable, "-m", "pip", "wheel", *options, setting, sources)
    return installations.audited(*folder.glob("*.whl"), folder / "audited")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """Only the first installation compiles. The others must still find zig to use what it built."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def user(tmp_path, hardtack_environment, cache):
    options = installations.stranger(tmp_path / "home", hardtack_environment)
    options["env"]["HARDTACK_CACHE"] = str(cache)
    return options


def lend(site, *names):
    """Links packages of the tests' own environment into `site`, to spare their download."""
    for name in names:
        package = importlib.metadata.distribution(name)
        for top in {file.parts[0] for file in package.files} - {".."}:
            (site / top).symlink_to(package.locate_file(top))


def install(wheel, python, folder, *options):
    pip(python, "install", "--no-index", "--no-deps", "--no-compile", *options, wheel)
    [site] = [path.parent for path in folder.rglob("hardtack-*.dist-info")]
    lend(site, "numpy", "ziglang")
    return site


def test_the_sdist_is_complete(sources):
    def files(root):
        folders = ["bench", "cmake", "python", "runtime", "src", "tests"]
        paths = (path for folder in folders for path in (root / folder).rglob("*.*"))
        return {path.relative_to(root) for path in paths if "__pycache__" not in path.parts}

    assert files(sources) == files(ROOT)


def test_the_wheel_stands_alone(wheel, tmp_path):
    installations.check_wheel(wheel, tmp_path)


def test_a_virtual_environment(wheel, user, tmp_path):
    folder = tmp_path / "my env"
    python = new_environment(folder)
    install(wheel, python, folder)
    pip(python, "check")
    (tmp_path / "link").symlink_to(folder / "bin" / "hardtack")  # As pipx makes.
    check_command(tmp_path / "link", user)
    check_python(python, folder, user)

    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.20)\nproject(app NONE)\n"
        'find_package(hardtack REQUIRED)\nmessage(STATUS "found ${HARDTACK_EXECUTABLE}")\n'
    )
    activated = os.environ | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    log = run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja", env=activated)
    assert f"found {folder / 'bin' / 'hardtack'}" in log

    pip(python, "uninstall", "--yes", "hardtack")
    assert not [path for path in folder.rglob("*hardtack*") if path.is_file()]


# --user lays files out as --prefix does, but a virtual environment's pip refuses it.
@pytest.mark.parametrize("option", ["--prefix", "--target"])
def test_a_folder_with_no_python_in_it(wheel, user, tmp_path, option):
    python = new_environment(tmp_path / "elsewhere")
    folder = tmp_path / "folder"
    site = install(wheel, python, folder, option, folder)
    check_command(folder / "bin" / "hardtack", user)
    user["env"]["PYTHONPATH"] = str(site)
    check_python(python, folder, user)
