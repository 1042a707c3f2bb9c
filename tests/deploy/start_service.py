"""Starts a service's command on the port of its socket, for the stand-in for systemctl."""

import os
import sys


def setting(unit, key):
    with open(unit) as lines:
        return next(line.strip().split("=", 1)[1] for line in lines if line.startswith(key + "="))


def words_of(command):
    """As systemd.service(5) has it, for words that are bare or wholly in double quotes."""
    words = [""]
    quoted = False
    characters = iter(command)
    for character in characters:
        if character == '"':
            quoted = not quoted
        elif character == " " and not quoted:
            words.append("")
        elif character == "\\":
            words[-1] += next(characters)
        else:
            assert character not in "%$" or next(characters) == character, "it would be expanded"
            words[-1] += character
    return words


def main(service, socket):
    host, port = setting(socket, "ListenStream").rsplit(":", 1)
    command = [*words_of(setting(service, "ExecStart")), "--host", host, "--port", port]
    reader, writer = os.pipe()
    streams = [(os.POSIX_SPAWN_DUP2, writer, 1), (os.POSIX_SPAWN_DUP2, writer, 2)]
    pid = os.posix_spawn(command[0], command, {}, file_actions=streams, setsid=True)
    os.close(writer)
    if not os.read(reader, 4096).startswith(b"listening on"):
        sys.exit(1)
    with open("pid", "w") as file:
        file.write(str(pid))


main(*sys.argv[1:])
