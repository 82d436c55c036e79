"""Java UIMA and cassis, as independent readers."""

import base64
import json
import os
import subprocess
from functools import cached_property
from pathlib import Path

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

    @cached_property
    def _loader(self):
        """The one JVM that loads all files. It ends with its input, when this process does."""
        command = [*self.command, Path(__file__).with_name("XmiLoader.java")]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen(command, encoding="utf-8", env=os.environ | _SHORT_RUN, **pipes)

    def _ask(self, action, types, files):
        """For each file, its error or None, and the fields of the lines before that."""
        has_types = False
        for file in files:
            request = [action, "" if has_types else Path(types).absolute(), Path(file).absolute()]
            print(*request, sep="\t", file=self._loader.stdin, flush=True)
            rows = []
            while not rows or len(rows[-1]) > 2:
                rows.append(self._loader.stdout.readline().removesuffix("\n").split("\t"))
            status = rows.pop()
            assert status[0] in ("ok", "error"), "XmiLoader.java has stopped"
            has_types = status == ["ok"]  # a failure may leave the CAS half built
            yield None if has_types else status[1], rows

    def load(self, types, *files):
        """For each file, its error or None."""
        return [error for error, _ in self._ask("load", types, files)]

    def annotations(self, types, *files):
        """The indexed annotations of all views, with offsets in UTF-16 units."""
        answers = list(self._ask("list", types, files))
        assert [error for error, _ in answers if error] == []
        return [
            {"view": view, "type": type_name, "begin": int(begin), "end": int(end)}
            | {"text": base64.b64decode(text).decode()}
            for _, rows in answers
            for view, type_name, begin, end, text in rows
        ]


def load_with_cassis(path):
    types = cassis.load_typesystem(path.with_name("TypeSystem.xml"))
    return cassis.load_cas_from_xmi(path, types)
