"""What must hold of hardtack's wheel, and of an installation of it, however they were made."""

import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np

import tiny_models

LIBRARIES = ["cli11", "fmt", "nlohmann-json", "protozero", "stb", "zlib"]

FROM_PYTHON = """
import numpy as np
import hardtack

np.save("from_python.npy", hardtack.compile("layer.onnx")(x=np.load("x.npy"))["y"])
print(hardtack.__file__)
"""


def run(*command, **options):
    """What a command prints. It must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout


def new_environment(folder):
    """The Python of an empty virtual environment."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    return folder / "bin" / "python"


def pip(python, *arguments):
    return run(sys.executable, "-m", "pip", "--python", python, *arguments)


def audited(wheel, folder):
    """The wheel with the platform tag that auditwheel finds for it."""
    tools = Path(sys.executable).parent
    environment = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    run(tools / "auditwheel", "repair", "--wheel-dir", folder, wheel, env=environment)
    [repaired] = folder.glob("*.whl")
    return repaired


def check_wheel(wheel, folder):
    tag = rf"py3-none-manylinux_2_\d+_{platform.machine()}"
    version = re.fullmatch(rf"hardtack-([\d.]+)-{tag}\.whl", wheel.name)[1]
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    # auditwheel would have copied any other library into a folder of its own.
    data, metadata = folder / f"hardtack-{version}.data", folder / f"hardtack-{version}.dist-info"
    assert set(folder.iterdir()) == {folder / "hardtack", data, metadata}
    assert (folder / "hardtack" / "py.typed").exists()
    assert not list(folder.rglob("__pycache__"))
    licences = {path.stem for path in (metadata / "licenses").iterdir()}
    assert licences == {"LICENSE", *LIBRARIES, "jsmn", "llhttp"}
    assert "\nLicense-Expression: Apache-2.0\n" in (metadata / "METADATA").read_text()

    command = data / "scripts" / "hardtack"
    command.chmod(0o755)
    assert run(command, "--version") == f"hardtack {version}\n"
    assert (data / "scripts" / "model-compiler").is_file()
    for binary in [command, folder / "hardtack" / "_runtime" / "_call.so"]:
        described = run("readelf", "--dynamic", "--section-headers", binary)
        needed = re.findall(r"\(NEEDED\).*\[(?:lib)?([^.]+)", described)
        assert {name for name in needed if not name.startswith("ld-")} <= {"c", "m", "gcc_s"}
        assert ".symtab" not in described


def stranger(folder, hardtack_environment):
    """Options for `run`, as someone with no checkout, no active environment and nothing on PATH."""
    folder.mkdir()
    tiny_models.layer(folder)
    np.save(folder / "x.npy", np.arange(8, dtype=np.float32).reshape(2, 4))
    environment = {
        "PATH": str(folder),
        "HOME": str(folder),
        "ZIG_GLOBAL_CACHE_DIR": hardtack_environment["ZIG_GLOBAL_CACHE_DIR"],
    }
    return {"cwd": folder, "env": environment}


def check_answer(file):
    expected = tiny_models.layer_of(np.load(file.with_name("x.npy")))
    np.testing.assert_array_equal(np.load(file), expected)


def check_command(command, user):
    run(command, "build", "layer.onnx", **user)
    run(user["cwd"] / "dist/host/layer", "-i", "x.npy", "-o", "from_command.npy", **user)
    check_answer(user["cwd"] / "from_command.npy")
    model_compiler = command.resolve().with_name("model-compiler")
    assert run(model_compiler, "-version", **user) == run(command, "--version", **user)


def check_python(python, installation, user):
    assert Path(run(python, "-c", FROM_PYTHON, **user).strip()).is_relative_to(installation)
    check_answer(user["cwd"] / "from_python.npy")
