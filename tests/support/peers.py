"""Java UIMA and cassis, as independent readers."""

import json
import os
import subprocess

import cassis

# The optimizing compiler and the parallel collector only slow a run of a second.
_SHORT_RUN = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}


class Java:
    def __init__(self, data):
        self.command = ["bash", str(data / "tools/uima/run")]

    def call(self, *arguments):
        command = [*self.command, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=os.environ | _SHORT_RUN)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def load(self, types, *files):
        """For each file, its error or None."""
        found = {row["file"]: row.get("error") for row in self.call("XmiCheck", types, *files)}
        return [found.get(str(file), "the type system was refused") for file in files]

    def annotations(self, types, *files):
        rows = self.call("XmiCheck", "--dump", types, *files)
        assert [row for row in rows if row.get("ok") is False] == []
        return [row for row in rows if "type" in row]


def load_with_cassis(path):
    types = cassis.load_typesystem(path.with_name("TypeSystem.xml"))
    return cassis.load_cas_from_xmi(path, types)
