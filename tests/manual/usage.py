"""Checks a command against what its program says that it takes, without running it."""

import itertools
import json
import re
import shlex

from conftest import ROOT


def flags_in(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][\w-]*", text))


class Usage:
    def __init__(self, hardtack):
        overview = hardtack("--help").stdout.partition("Verbs:")[2].partition("Examples:")[0]
        self.flags = {}
        for verb in re.findall(r"^  (\w+)", overview, re.MULTILINE):
            rows = re.findall(r"^  (-\S+)", hardtack(verb, "--help").stdout, re.MULTILINE)
            self.flags[verb] = flags_in(" ".join(rows))
        targets = json.loads(hardtack("targets", "--json").stdout)["targets"]
        self.targets = {target[key] for target in targets for key in ("name", "alias")}
        self.kinds = {kind for target in targets for kind in target["kinds"]}

    def unknown_words(self, command):
        words = shlex.split(command.text)
        flags = {word.partition("=")[0] for word in words if re.match(r"--?[a-zA-Z]", word)}
        if words[0] == "hardtack":
            if words[1] not in self.flags:
                return {words[1]}
            targets = self._values(words, "-t") - self.targets
            return (
                flags - self.flags[words[1]] | targets | self._values(words, "--emit") - self.kinds
            )
        if script := re.search(r"/((?:gramine|occlum|scone)\.sh) (\w+)", command.text):
            sources = [ROOT / "runtime/enclave" / name for name in (script[1], "common.sh")]
            text = "".join(source.read_text() for source in sources)
            has_verb = re.search(rf"^ *(\w+ \| )*{script[2]}( \| \w+)*\)", text, re.MULTILINE)
            # What follows `run` and `simulate` is for the program inside.
            is_passed_on = script[1] != "gramine.sh" and script[2] != "sign"
            known = flags_in(text) | (self._flags_of_programs() if is_passed_on else set())
            return flags - known | (set() if has_verb else {script[2]})
        return set()

    @staticmethod
    def _values(words, flag):
        """Placeholders, which are in capitals, and addresses are left out."""
        given = [value for before, value in itertools.pairwise(words) if before == flag]
        return {
            each for value in given if not re.search("[A-Z:]", value) for each in value.split(",")
        }

    @staticmethod
    def _flags_of_programs():
        sources = ["runtime/program/options.c", "runtime/server/settings.c"]
        return flags_in("".join((ROOT / source).read_text() for source in sources))
