"""The commands in the README of examples/ocr print what it says that they print."""

import os
import re
import shutil
import sys
from pathlib import Path
from subprocess import check_output
from textwrap import dedent

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "ocr"


def test_the_readme(hardtack_path, hardtack_environment, tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "ocr", ignore=shutil.ignore_patterns("build"))
    readme = (folder / "README.md").read_text()
    *commands, page = map(dedent, re.findall(r"(?:^    .*\n)+", readme, re.MULTILINE))
    script = "sudo() { :; }\n" + "".join(commands)
    path = [Path(sys.executable).parent, hardtack_path.parent, os.environ["PATH"]]
    environment = hardtack_environment | {"PATH": os.pathsep.join(map(str, path))}
    output = check_output(["bash", "-ec", script], cwd=folder, env=environment, text=True)
    assert output.endswith(2 * page)
