"""Stands in for Occlum's and SCONE's commands: `tools.py COMMAND ARGUMENT...`.

Each takes only the arguments that the real one documents, and then does the least that lets the
real program run, with the memory that its configuration gives. There is no enclave, and what is
called encryption only hides the plain bytes. The folder $STAND_INS holds what servers would.
"""

import argparse
import base64
import hashlib
import json
import os
import re
import resource
import secrets
import shlex
import shutil
import string
import sys
import tarfile
import tempfile
from pathlib import Path

import yaml

STATE = Path(os.environ["STAND_INS"])


def parser(*options, flags=()):
    made = argparse.ArgumentParser(allow_abbrev=False)
    for option in options:
        made.add_argument(option)
    for flag in flags:
        made.add_argument(flag, action="store_true")
    return made


def seal(folder, file, key):
    files = {
        str(path.relative_to(folder)): base64.b64encode(path.read_bytes()).decode()
        for path in folder.rglob("*")
        if path.is_file()
    }
    lock = key and hashlib.sha256(key.encode()).hexdigest()
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps({"lock": lock, "files": files}))


def unseal(file, key):
    sealed = json.loads(file.read_text())
    assert sealed["lock"] in (None, key and hashlib.sha256(key.encode()).hexdigest()), "wrong key"
    folder = Path(tempfile.mkdtemp(dir=STATE))
    for name, contents in sealed["files"].items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(base64.b64decode(contents))
        (folder / name).chmod(0o700)
    return folder


def execute(command, megabytes):
    size = int(re.fullmatch(r"(\d+)MB?", megabytes)[1]) << 20
    resource.setrlimit(resource.RLIMIT_AS, (size, size))
    os.execv(command[0], command)


def check_signing_key(path):
    assert "PRIVATE KEY" in Path(path).read_text()


def copy_bom(*words):
    given = parser("--file", "--root", "--include-dir").parse_args(words)
    bom = yaml.safe_load(Path(given.file).read_text())
    assert bom["includes"] == ["base.yaml"] and given.include_dir
    for target in bom["targets"]:
        folder = Path(given.root + target["target"])
        folder.mkdir(parents=True)
        for name in (name for copy in target["copy"] for name in copy["files"]):
            shutil.copy(Path(given.root).parent / name, folder)


def occlum_new(*words):
    given = parser("folder", "--init-ra").parse_args(words)
    assert given.init_ra in (None, "grpc_ratls", "aecs")
    Path(given.folder, "image").mkdir(parents=True)
    if given.init_ra:
        Path(given.folder, "init_ra_conf.json").write_text("{}")


def occlum_build(*words):
    given = parser("--sign-key", "--image-key", "--sgx-mode").parse_args(words)
    assert not any(" " in word for word in words), "Occlum splits paths at spaces"
    assert given.sgx_mode in ("HW", "SIM")
    if given.sgx_mode == "HW":
        check_signing_key(given.sign_key)
    key = given.image_key and Path(given.image_key).read_text()
    seal(Path("image"), Path("build/mount/__ROOT"), key)
    if Path("init_ra_conf.json").exists():
        shutil.copy("init_ra_conf.json", "build")


def occlum_print(what):
    assert what == "mrenclave"
    print(hashlib.sha256(Path("build/mount/__ROOT").read_bytes()).hexdigest())


def occlum_package(name):
    assert not json.loads(Path("Occlum.json").read_text())["metadata"]["debuggable"]
    with tarfile.open(name, "w:gz") as package:
        for path in ("Occlum.json", "build"):
            package.add(path, f"{name.removesuffix('.tar.gz')}/{path}")


def occlum_run(*command):
    configuration = json.loads(Path("Occlum.json").read_text())
    assert command[0] in configuration["entry_points"]
    key = None
    if Path("build/init_ra_conf.json").exists():
        server = json.loads(Path("build/init_ra_conf.json").read_text())["kms_server"]
        key = (STATE / server).read_text()
    image = unseal(Path("build/mount/__ROOT"), key)
    (host,) = (mount for mount in configuration["mount"] if mount["type"] == "hostfs")
    assert Path(host["source"]).is_dir()

    def outside(word):
        if word.startswith(host["target"] + "/"):
            return host["source"] + word.removeprefix(host["target"])
        return f"{image}{word}" if word.startswith("/") else word

    execute([*map(outside, command)], configuration["resource_limits"]["user_space_size"])


def occlum(verb, *words):
    globals()[f"occlum_{verb}"](*words)


def scone_settings():
    return [os.environ[f"SCONE_{name}"] for name in ("HEAP", "STACK", "TCS", "ALLOW_DLOPEN")]


def scone_signer(*words):
    flags = ("--sconify", "--env", "--production")
    given = parser("verb", "program", "--key", flags=flags).parse_args(words)
    assert given.verb == "sign" and given.sconify and given.env
    if given.production:
        check_signing_key(given.key)
    program = Path(given.program)
    measured = program.read_bytes() + repr(scone_settings()).encode()
    signed = {"settings": scone_settings(), "production": given.production}
    folder = STATE / hashlib.sha256(measured).hexdigest()
    folder.mkdir(exist_ok=True)
    shutil.copy(program, folder / "program")
    runtime = [sys.executable, __file__, "scone-runtime", str(folder), json.dumps(signed)]
    program.write_text(f'#!/bin/sh\nexec {shlex.join(runtime)} "$@"\n')


def scone_runtime(folder, signed, *words):
    mrenclave, program, signed = Path(folder).name, f"{folder}/program", json.loads(signed)
    assert signed["settings"] == scone_settings(), "it was signed with other settings"
    queues, *threads = Path(os.environ["SCONE_CONFIG"]).read_text().splitlines()
    count = int(re.fullmatch(r"Q (\d+)", queues)[1])
    assert sorted(threads) == sorted(f"{kind} -1 {i} 0" for kind in "es" for i in range(count))
    assert count < int(os.environ["SCONE_TCS"])
    if os.environ.get("SCONE_HASH") == "1":
        return print(mrenclave)
    if os.environ["SCONE_MODE"] == "SIM":
        execute([program, *words], os.environ["SCONE_HEAP"])

    assert os.environ["SCONE_MODE"] == "HW" and os.environ["SCONE_CAS_ADDR"]
    assert signed["production"], "the policy tolerates no debug-mode"
    name, _, service_name = os.environ["SCONE_CONFIG_ID"].rpartition("/")
    session = json.loads((STATE / f"{name}.session").read_text())
    service = named(session["services"], service_name)
    assert mrenclave in service["attestation"]["mrenclave"]
    (mount,) = named(session["images"], service["image_name"])["volumes"]
    key = named(session["volumes"], mount["name"])["fspf_key"]
    volume = unseal(Path(mount["path"], "volume.fspf"), key)
    os.chdir(service["pwd"])
    prefix = f"{Path(mount['path']).relative_to(service['pwd'])}/"
    arguments = [word.replace(prefix, f"{volume}/") for word in service["command"][1:]]
    return execute([program, *arguments], os.environ["SCONE_HEAP"])


def named(items, name):
    (item,) = (item for item in items if item["name"] == name)
    return item


def scone_fspf(*words):
    flags = ("--encrypted", "--envar-output")
    given = parser("verb", "plain", "output", flags=flags).parse_args(words)
    assert given.verb == "create-volume" and given.encrypted and given.envar_output
    key = secrets.token_hex(32)
    seal(Path(given.plain), Path(given.output, "volume.fspf"), key)
    print(f"export VOLUME_KEY={key}\nexport VOLUME_TAG={secrets.token_hex(16)}")


def scone_session(*words):
    given = parser("verb", "file", flags=["--use-env"]).parse_args(words)
    assert given.verb == "create" and given.use_env
    text = string.Template(Path(given.file).read_text()).substitute(os.environ)
    session = yaml.safe_load(text)
    assert re.fullmatch(r"0\.3\.\d+", session["version"])
    assert re.fullmatch(r"[A-Za-z0-9_.~-]{1,128}", session["name"])
    for volume in session["volumes"]:
        assert re.fullmatch("[0-9a-f]{64}", volume["fspf_key"])
        assert re.fullmatch("[0-9a-f]{32}", volume["fspf_tag"])
    with (STATE / f"{session['name']}.session").open("x") as stored:
        json.dump(session, stored)
    print(hashlib.sha256(text.encode()).hexdigest())


def scone(verb, *words):
    {"fspf": scone_fspf, "session": scone_session}[verb](*words)


if __name__ == "__main__":
    globals()[sys.argv[1].replace("-", "_")](*sys.argv[2:])
