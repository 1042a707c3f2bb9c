"""Stands in for Gramine's tools: checks their arguments, and runs the program natively.

stand_in.py KEY KEY_SERVER CA TOOL ARGUMENT...
"""

import argparse
import hashlib
import os
import subprocess
import sys
import tomllib
from pathlib import Path
from types import SimpleNamespace

PRIVATE_KEY = "a private key"


def parse(words, *names):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for name in names:
        parser.add_argument(name, **({"required": True} if name[0] == "-" else {}))
    return parser.parse_args(words)


def render(template, definitions):
    import jinja2

    gramine = SimpleNamespace(runtimedir=lambda: Path("/usr/lib/gramine/runtime/glibc"))
    environment = jinja2.Environment(undefined=jinja2.StrictUndefined, keep_trailing_newline=True)
    return environment.from_string(template).render(gramine=gramine, **definitions)


def manifest(words):
    definitions = dict(word[2:].split("=", 1) for word in words if word.startswith("-D"))
    files = parse([word for word in words if not word.startswith("-D")], "template", "output")
    text = render(Path(files.template).read_text(), definitions)
    tomllib.loads(text)
    Path(files.output).write_text(text)


def sign(words):
    options = parse(words, "--key", "--manifest", "--output")
    if Path(options.key).read_text() != PRIVATE_KEY:
        sys.exit("not a private key")
    Path(options.output).write_text(Path(options.manifest).read_text())
    Path(options.output.removesuffix(".manifest.sgx") + ".sig").write_text("a signature")


def seal(key, path, plain):
    """Like Gramine's, the result opens only with that key and, in an enclave, under that path."""
    return hashlib.sha256(key).digest() + f"{path}\n".encode() + plain[::-1]


def unseal(key, path, check_path=True):
    sealed = Path(path).read_bytes()
    written_to, _, body = sealed[32:].partition(b"\n")
    if sealed[:32] != hashlib.sha256(key).digest() or (check_path and written_to.decode() != path):
        sys.exit(f"cannot decrypt {path}")
    return body[::-1]


def crypt(words):
    options = parse(words, "mode", "-w", "-i", "-o")
    key = Path(options.w).read_bytes()
    assert len(key) == 16
    assert options.mode in ("encrypt", "decrypt")
    if options.mode == "encrypt":
        Path(options.o).write_bytes(seal(key, options.o, Path(options.i).read_bytes()))
    else:
        Path(options.o).write_bytes(unseal(key, options.i, check_path=False))


def load(path, key):
    """Gives the program its arguments, with a plain file of the host for each mounted one."""
    settings = tomllib.loads(Path(path).read_text())
    arguments, sealed_later = [], {}
    for argument in settings["loader"]["argv"]:
        for mount in settings["fs"]["mounts"]:
            if argument != mount["path"] and not argument.startswith(mount["path"] + "/"):
                continue
            file = mount["uri"].removeprefix("file:") + argument.removeprefix(mount["path"])
            argument = f"./{file}"
            if mount.get("type") == "encrypted":
                argument = f"./opened-{Path(file).name}"
                if Path(file).exists():
                    Path(argument).write_bytes(unseal(key(settings), file))
                else:
                    sealed_later[argument] = file
            break
        arguments.append(argument)
    if not sealed_later:
        os.execvp(arguments[0], arguments)
    if status := subprocess.run(arguments, check=False).returncode:
        sys.exit(status)
    for plain, file in sealed_later.items():
        Path(file).write_bytes(seal(key(settings), file, Path(plain).read_bytes()))


def main(key, key_server, ca, tool, *words):
    def provisioned(settings):
        assert settings["loader"]["env"]["SECRET_PROVISION_SERVERS"] == key_server
        assert Path("ca.pem").read_text() == ca
        return key.encode()

    def written_down(settings):
        return bytes.fromhex(settings["fs"]["insecure__keys"]["default"])

    if tool == "direct":
        load(parse(words, "name").name + ".manifest", written_down)
    elif tool == "sgx":
        load(parse(words, "name").name + ".manifest.sgx", provisioned)
    elif tool == "sgx-gen-private-key":
        Path(parse(words, "path").path).write_text(PRIVATE_KEY)
    else:
        {"manifest": manifest, "sgx-sign": sign, "sgx-pf-crypt": crypt}[tool](words)


if __name__ == "__main__":
    main(*sys.argv[1:])
