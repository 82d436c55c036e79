"""Runs a casline command with a stopwatch on each part of the budget, for `speed.py budget`.

Usage: `budget.py TIMES.json run INPUT -o OUTPUT`, on one core. The parts are disjoint stretches of
that one run, so they never add up to more than it took.
"""

import gc
import json
import os
import sys
import time
from collections import Counter
from functools import partial, reduce, wraps
from importlib import import_module
from pathlib import Path

START_UP, DETECTION, NEW_WORDS = "Start-up", "Encoding and language", "Analysis of new words"
SEGMENTING, MAKING_XMI, WRITING = "Tokenizer and sentences", "Making XMI", "Checksum and write"
TAGGING = "Forward-backward, neural rescoring, and NumPy between the kernels"
THE_RUN, WHOLE = "The run itself: the remainder", "The whole process"
BUDGET = {
    START_UP: 0.55,
    DETECTION: 0.5,
    NEW_WORDS: 0.35,
    SEGMENTING: 0.25,
    TAGGING: 0.95,
    MAKING_XMI: 0.25,
    WRITING: 0.5,
    THE_RUN: 0.25,
    WHOLE: 3.6,
}
"""CPU seconds for `english` on the speed corpus, on a machine where Java takes 29."""
FUNCTIONS = {
    START_UP: ["pipeline.aggregate:Aggregate.__init__"],
    DETECTION: [
        "pipeline.formats.base:detect_encoding",
        "pipeline.formats.base:decode_as",
        "pipeline.loading.language_detection:detect_language",
    ],
    NEW_WORDS: [
        "pipeline.arrays.strings:Strings.mapped",
        "pipeline.arrays.strings:Strings.arrays",
        "annotators.segment.rules:ChunkSplitter.split",
        "annotators.learning.known_words:WordAnalyser.__call__",
        "annotators.learning.known_words:KnownStrings.look_up",
        "annotators.learning.network:Network._word_rows",
        "annotators.lemma.lemmatizer:Lemmatizer._compute_lemma",
    ],
    SEGMENTING: [
        "annotators.segment.tokenizer:WhitespaceTokenizer.process",
        "annotators.segment.sentences:SentenceSplitter.process",
    ],
    TAGGING: [
        "annotators.tag.pos:PosTagger.process",
        "annotators.lemma.lemmatizer:Lemmatizer.process",
        "annotators.lemma.stemmer:Stemmer.process",
    ],
    MAKING_XMI: ["pipeline.formats:write", "pipeline.cas.output:Output.write_to"],
    WRITING: ["pipeline.runs.sinks:_FileSink.store", "pipeline.files.folder:StagedFile.write"],
}
"""What each part times. A function's time is without that of the listed ones that it calls."""


class Stopwatch:
    """Adds up the CPU seconds of each part."""

    def __init__(self):
        self.seconds = Counter()
        self._part, self._since = THE_RUN, 0.0

    def switch_to(self, part):
        """Charges the time from now on to a part, and returns the part that it was charged to."""
        now, previous = time.thread_time(), self._part
        if previous != THE_RUN:
            self.seconds[previous] += now - self._since
        self._part, self._since = part, now
        return previous

    def timed(self, part, function):
        @wraps(function)
        def call(*arguments, **keywords):
            previous = self.switch_to(part)
            try:
                return function(*arguments, **keywords)
            finally:
                self.switch_to(previous)

        return call


def replace(name, wrap):
    """Puts `wrap(function)` in the place of casline's function `module:Class.function`."""
    module, _, path = name.partition(":")
    *classes, attribute = path.split(".")
    owner = reduce(getattr, classes, import_module(f"casline.{module}"))
    setattr(owner, attribute, wrap(getattr(owner, attribute)))


def main():
    times, stopwatch = Path(sys.argv.pop(1)), Stopwatch()

    def saving_times(run_task):
        def call(*arguments):
            result = run_task(*arguments)
            times.write_text(json.dumps(stopwatch.seconds))  # the worker is killed at the end
            return result

        return call

    # The command would do both before it imports anything.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.disable()
    for part, names in FUNCTIONS.items():
        for name in names:
            replace(name, partial(stopwatch.timed, part))
    replace("pipeline.runs.workers:run_task", saving_times)
    import_module("casline.app.annotate")
    stopwatch.seconds[START_UP] = time.process_time()
    import_module("casline.app.main").main()


if __name__ == "__main__":
    main()
