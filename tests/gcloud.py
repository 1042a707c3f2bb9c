"""Stands in for gcloud: `python gcloud.py STATE_FOLDER compute ...`. It never contacts Google.

It takes only command lines that the reference of the Google Cloud CLI 528 allows, and of those only
the ones that it can act out. `ssh` and `scp` go to a test's sshd on loopback. The folder has
`world.json`, which it reads and updates, and `calls`, which gets a line of JSON for each call.
"""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

NAME = r"[a-z]([-a-z0-9]{0,61}[a-z0-9])?"
MACHINE_TYPES = {"e2-standard-2": "x86", "n2-standard-8": "x86", "t2a-standard-2": "arm"}
IMAGES = {"debian-12": "x86", "debian-12-arm64": "arm"}


def matching(pattern):
    def check(text):
        if not re.fullmatch(pattern, text):
            raise argparse.ArgumentTypeError(f"{text!r} does not match {pattern}")
        return text

    return check


def command_line():
    def command(group, name, act):
        parser = group.add_parser(name, allow_abbrev=False)
        parser.set_defaults(act=act, verb=name)
        # gcloud would take these from its configuration, or ask. hardtack must leave it no choice.
        parser.add_argument("--project", required=True)
        parser.add_argument("--zone", required=True, type=matching(NAME))
        parser.add_argument("--quiet", required=True, action="store_true")
        return parser

    def connecting(name, act):
        parser = command(compute, name, act)
        parser.add_argument(f"--{name}-flag", dest="flags", action="append", default=[])
        route = parser.add_mutually_exclusive_group()
        route.add_argument("--internal-ip", action="store_true")
        route.add_argument("--tunnel-through-iap", action="store_true")
        return parser

    gcloud = argparse.ArgumentParser(prog="gcloud", allow_abbrev=False)
    compute = gcloud.add_subparsers(required=True).add_parser("compute")
    compute = compute.add_subparsers(required=True)
    instances = compute.add_parser("instances").add_subparsers(required=True)

    parser = command(instances, "describe", describe)
    parser.add_argument("instance", type=matching(NAME))
    parser.add_argument("--format", required=True, type=matching(r"value\(\w+(,\w+)*\)"))

    parser = command(instances, "create", create)
    parser.add_argument("instance", type=matching(NAME))
    parser.add_argument("--machine-type", default="n1-standard-1")
    parser.add_argument("--image-family", required=True, choices=IMAGES)
    parser.add_argument("--image-project", required=True, choices=["debian-cloud"])
    parser.add_argument("--no-service-account", action="store_true")
    parser.add_argument("--no-scopes", action="store_true")
    parser.add_argument("--labels", type=matching(r"[a-z][-\w]*=[-\w]*(,[a-z][-\w]*=[-\w]*)*"))

    login = rf"([^:@]+@)?{NAME}"
    parser = connecting("ssh", ssh)
    parser.add_argument("login", type=matching(login))
    parser.add_argument("--command", required=True)

    parser = connecting("scp", scp)
    parser.add_argument("source", type=matching(r"[^:]+"))
    parser.add_argument("destination", type=matching(rf"{login}:.*"))
    return gcloud


class CommandError(Exception):
    def __init__(self, message, status=1):
        super().__init__(message)
        self.status = status


def refusal(reason):
    return CommandError(f"Could not fetch resource:\n - {reason}\n")


def zone_of(call):
    return f"projects/{call.project}/zones/{call.zone}"


def find(world, call, name):
    resource = f"{zone_of(call)}/instances/{name}"
    if resource not in world["instances"]:
        raise refusal(f"The resource '{resource}' was not found")
    return world["instances"][resource]


def describe(world, call):
    instance = find(world, call, call.instance)
    if instance.get("statuses_before"):
        instance = instance | {"status": instance["statuses_before"].pop(0)}
    print("\t".join(instance[key] for key in call.format[len("value(") : -1].split(",")))
    return 0


def create(world, call):
    resource = f"{zone_of(call)}/instances/{call.instance}"
    if resource in world["instances"]:
        raise refusal(f"The resource '{resource}' already exists")
    if call.no_service_account and not call.no_scopes:
        raise CommandError("Missing required argument [--no-scopes]")
    if call.machine_type not in MACHINE_TYPES:
        raise refusal(f"Machine type with name '{call.machine_type}' does not exist in the zone.")
    if MACHINE_TYPES[call.machine_type] != IMAGES[call.image_family]:
        raise refusal("The boot disk's architecture is not compatible with the machine type's")
    world["instances"][resource] = {
        "status": "RUNNING",
        "machineType": f"https://compute.invalid/{zone_of(call)}/machineTypes/{call.machine_type}",
    }
    print(f"Created [{resource}].", file=sys.stderr)
    print(f"NAME ZONE STATUS\n{call.instance} {call.zone} RUNNING")
    return 0


def remote(world, call, login):
    """The options and the destination for ssh or scp. gcloud splits its flags at spaces."""
    user, _, name = login.rpartition("@")
    instance = find(world, call, name)
    if instance["status"] != "RUNNING" or instance.get("statuses_before"):
        raise refusal("The resource is not ready")
    flags = [word for flag in call.flags for word in flag.split()]
    return ["-F", world["ssh_config"], *flags], f"{user or world['user']}@board"


def ssh(world, call):
    options, destination = remote(world, call, call.login)
    trouble = world["ssh_troubles"].pop(0) if world["ssh_troubles"] else None
    if trouble == "key":
        raise CommandError("Could not SSH into the instance.  Perhaps it lacks your key as yet.")
    if trouble:
        print(trouble, end="\r\n", file=sys.stderr)
        status = 255
    else:
        status = subprocess.call(["ssh", *options, destination, "--", *call.command.split(" ")])
    if status == 255:
        print("\nRecommendation: run this again with --troubleshoot.\n", file=sys.stderr)
        raise CommandError("[/usr/bin/ssh] exited with return code [255].", status)
    return status


def scp(world, call):
    login, _, path = call.destination.partition(":")
    options, destination = remote(world, call, login)
    if status := subprocess.call(["scp", *options, call.source, f"{destination}:{path}"]):
        raise CommandError(f"[/usr/bin/scp] exited with return code [{status}].", status)
    return 0


def main(folder, arguments):
    with (folder / "calls").open("a") as calls:
        print(json.dumps(arguments), file=calls)
    call = command_line().parse_args(arguments)
    world = json.loads((folder / "world.json").read_text())
    try:
        if call.verb in world["errors"]:
            raise CommandError(world["errors"][call.verb])
        return call.act(world, call)
    except CommandError as error:
        words = arguments[: arguments.index(call.verb) + 1]
        print(f"ERROR: (gcloud.{'.'.join(words)}) {error}", file=sys.stderr)
        return error.status
    finally:
        (folder / "world.json").write_text(json.dumps(world))


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
