"""Links the fuzzers that hold a compiled model, and so cannot be built by CMake."""

import subprocess

from conftest import ROOT


def link_fuzzer(program, *arguments):
    folders = ("", "program", "server", "common")
    command = [
        *("clang", "-g", "-O1", "-pthread", "-fsanitize=fuzzer,address,undefined"),
        *("-fno-sanitize-recover=all", "-ffunction-sections", "-Wl,--gc-sections"),
        *(f"-I{ROOT / 'runtime' / folder}" for folder in folders),
    ]
    subprocess.run([*command, *arguments, "-o", program], check=True)
    return program
