"""Runs a sample of each command, so that Numba compiles all kernels together.

`arrays/compiling.py` starts this module when a kernel is missing from the cache, and logs each line
that it prints. A new kernel needs no entry here, unless no sample reaches it.
"""

import contextlib
import io
import signal
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from numba.core import event

from ..pipeline.arrays.compiling import compiling_all
from .commands import run_command

_NOTICE = "compiling for this machine, which takes about a minute; only the first run does"
_REPORT_SECONDS = 8
_TEXT = """The ferry leaves

Dr. Ada Müller didn't board the ferry to St. Kilda on 3 May, which sur-
prised us. "It's zorbling," she said (twice) \U0001f642 & went home.
"""
_FILES = {
    "texts/first.txt": _TEXT,
    "texts/second.txt": "The ferry is late. The ferries were late, and Ada waits in London.\n" * 12,
    "page.html": "<h1>The ferry</h1><p>The ferry is <b>late</b>.</p>",
    "terms.txt": "ferry\nSt. Kilda\n",
    "rules.yaml": """rules: [{match: 'article:[upos="DET"] <term> [] </term>', layer: phrase}]""",
    "terms.yaml": """extends: english
annotators: [dictionary: {file: terms.txt, layer: term}, patterns: {rules: rules.yaml}]""",
}
SAMPLES = {
    "tokenizing and tagging": [
        "run texts -o xmi",
        "run texts/first.txt -o single",
        "run texts/first.txt page.html -o confident --confidence",
        "run texts -o features -p english-morph --to conllu",
        "run texts -o uima -p uima-hmm-tagger",
    ],
    "parsing": [
        "run texts -o parsed -p full",
        "run texts/first.txt -o trees -p full --confidence --to conllu",
    ],
    "reading XMI and JSON CAS": [
        "run xmi -o retagged -p english-morph --replace pos",
        "convert xmi -o json --to json",
        "convert json -o copies",
    ],
    "dictionaries and search": [
        "run texts -o terms -p terms.yaml",
        "explain texts -p terms.yaml --rule phrase",
        'search [upos="DET"][]*[lemma="ferry"] xmi',
        "index texts -o texts.index",
        "search a:[][]*b:[]::a.word=b.word texts.index --count lemma",
        'search [lemma="ferry"] texts.index --sort left',
        'collocations [lemma="ferry"] texts.index',
    ],
    "training": [
        "train features -o sample.model",
        "evaluate features --model sample.model",
        "run texts -o trained --model sample.model",
    ],
}
"""Command lines by the title of their step. Later ones read the outputs of earlier ones."""


def write_sample_files() -> None:
    """Writes the inputs of the `SAMPLES` into the working folder."""
    for name, content in _FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(content, "utf-8")


class _Progress(event.Listener):  # type: ignore[misc]
    """Prints a notice at the first compilation, and then the current step now and then."""

    def __init__(self) -> None:
        self._stdout = sys.stdout
        self._count, self._next_report = 0, 0.0
        self.step = ""

    def on_start(self, compilation: Any) -> None:
        if not compilation.data["dispatcher"].py_func.__module__.startswith("casline."):
            return
        if not self._count:
            print(_NOTICE, file=self._stdout)
        self._count += 1
        if time.monotonic() >= self._next_report:
            self._next_report = time.monotonic() + _REPORT_SECONDS
            print(f"compiling: {self.step}, kernel {self._count}", file=self._stdout, flush=True)

    def on_end(self, compilation: object) -> None:
        pass


def _run_samples() -> None:
    """Runs the samples with their outputs discarded. One that fails does not stop the others."""
    progress = _Progress()
    event.register("numba:compile", progress)
    write_sample_files()
    for number, (title, command_lines) in enumerate(SAMPLES.items(), 1):
        progress.step = f"step {number} of {len(SAMPLES)} ({title})"
        for command_line in command_lines:
            discarded = io.TextIOWrapper(io.BytesIO(), "utf-8")
            with contextlib.redirect_stdout(discarded), contextlib.suppress(SystemExit, Exception):
                run_command(command_line.split())


def main() -> None:
    """Runs the samples in a temporary folder, unless another process just has."""
    # A command would take Ctrl-C for its own, and the next one would start. The parent ends us.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with compiling_all() as is_needed:
        if is_needed:
            with tempfile.TemporaryDirectory(prefix="casline-") as folder, contextlib.chdir(folder):
                _run_samples()


if __name__ == "__main__":
    main()
