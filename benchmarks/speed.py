"""Text files to XMI files, beside Java UIMA and beside the targets.

Parts: java, languages, start, workers, tiny, gzip, memory, budget. `SLICE=10` takes a tenth of each
corpus, to try the script; the targets hold only for the whole.
"""

import json
import os
import re
import resource
import sys
from functools import cache
from pathlib import Path

from budget import BUDGET, THE_RUN, WHOLE
from common import (
    CORPORA,
    JAVA,
    ROUNDS,
    WORK,
    ewt,
    fresh,
    interleaved,
    measure,
    ours,
    prepare,
    run_parts,
    table,
)

from casline.pipeline import Pipeline

SLICE = int(os.environ.get("SLICE", 1))
JAVA_UIMA = "Java UIMA"
TARGETS = {"english": 8, "english-morph": "", "english-names": "", "uima-hmm-tagger": 12}
"""How many times as fast as Java each pipeline is to be."""
OTHER_LANGUAGES = {"de": "german", "fr": "french", "es": "spanish"}
OTHER_LANGUAGES |= {"pt": "portuguese", "nl": "dutch"}
FILE_CHARACTERS = 6_000


@cache
def corpus():
    """Returns the folder of the speed corpus, after a run that fills the caches."""
    ours(sentence())()
    folder = prepare("speed", WORK / "speed")
    for number, path in enumerate(sorted(folder.iterdir())):
        if number % SLICE:
            path.unlink()
    return folder


def language_corpus(code):
    """Returns a folder of a language's plain texts, in files as long as the speed corpus's."""
    text = "\n\n".join(texts(CORPORA / "untagged" / code))
    folder = fresh(code)
    folder.mkdir()
    for number, piece in enumerate(re.findall(rf"(?s).{{{FILE_CHARACTERS}}}\S*\s?", text)[::SLICE]):
        (folder / f"{number}.txt").write_text(piece)
    ours(sentence(), "--language", code)()  # fills the cache of the model's tables
    return folder


@cache
def sentence():
    (WORK / "one").mkdir()
    (WORK / "one/a.txt").write_text("Janet will back the bill.")
    return WORK / "one"


@cache
def java_model():
    measure(*JAVA, "UimaPeer", "train", prepare("tsv", ewt("train"), WORK / "tsv"), WORK / "dat")
    return WORK / "dat"


def texts(folder):
    return [path.read_text() for path in sorted(folder.iterdir())]


def words_in(folder):
    return sum(len(text.split()) for text in texts(folder))


def theirs(source):
    return lambda: measure(*JAVA, "UimaPeer", "run", java_model(), source, fresh("out"))


def java():
    runs = {name: ours(corpus(), "-p", name) for name in TARGETS}
    for name in TARGETS:
        ours(sentence(), "-p", name)()  # fills the cache of the model's tables
    costs = interleaved({JAVA_UIMA: theirs(corpus())} | runs)
    words, peer = words_in(corpus()), costs[JAVA_UIMA].seconds
    rows = [
        [name, seconds, f"{words / seconds:,.0f}", peer / seconds, TARGETS.get(name, ""), round(mb)]
        for name, (seconds, mb) in costs.items()
    ]
    table(["Pipeline", "Seconds", "Words/s", "× Java", "Target", "Peak MB"], *rows)


def languages():
    """Prints each other language's words/s on its plain texts, beside Java's on English."""
    folders = {name: language_corpus(code) for code, name in OTHER_LANGUAGES.items()}
    runs = {name: ours(folder, "-p", name) for name, folder in folders.items()}
    costs = interleaved({JAVA_UIMA: theirs(corpus())} | runs)
    peer_rate = words_in(corpus()) / costs.pop(JAVA_UIMA).seconds
    rows = []
    for name, cost in costs.items():
        words = words_in(folders[name])
        rate = words / cost.seconds
        rows.append([name, f"{words:,}", cost.seconds, f"{rate:,.0f}", rate / peer_rate, 4])
    table(["Pipeline", "Words", "Seconds", "Words/s", "× Java's English", "Target"], *rows)


def start():
    corpus()
    costs = interleaved({JAVA_UIMA: theirs(sentence()), "english": ours(sentence())})
    empty_caches = {name: str(fresh(name)) for name in ("NUMBA_CACHE_DIR", "CASLINE_CACHE_DIR")}
    costs["english, first run"] = ours(sentence(), **empty_caches)()
    peer = costs[JAVA_UIMA].seconds
    rows = [
        [name, cost.seconds, cost.seconds / peer, 0.4 if name == "english" else ""]
        for name, cost in costs.items()
    ]
    table(["One sentence", "Seconds", "× Java's time", "Target"], *rows)


def workers():
    costs = interleaved({n: ours(corpus(), "--workers", n, one_core=False) for n in (1, 2)})
    table(
        ["Workers", "Seconds", "× one"], *([n, s, costs[1][0] / s] for n, (s, _) in costs.items())
    )


def tiny():
    splitter = Pipeline.of("whitespace_tokenizer", "sentence_splitter")
    documents = splitter.pipe(texts(corpus()))
    lines = [line for document in documents for line in document.sentences.texts()][:100_000]
    (WORK / "tiny.jsonl").write_text("".join(json.dumps({"text": line}) + "\n" for line in lines))
    options = ("--language", "en", "--pack")  # a few of the sentences are foreign
    runs = {f"into {kind}": ours(WORK / "tiny.jsonl", *options, kind) for kind in ("tar", "zip")}
    costs = interleaved({"long": ours(corpus())} | runs)
    long = words_in(corpus()) / costs.pop("long").seconds
    words = sum(len(line.split()) for line in lines)
    rows = [[name, s, f"{words / s:,.0f}", words / s / long, 0.6] for name, (s, _) in costs.items()]
    table([f"{len(lines):,} sentences", "Seconds", "Words/s", "× long documents", "Target"], *rows)


def gzip():
    runs = {"plain XMI": ours(corpus()), "--pack gzip": ours(corpus(), "--pack", "gzip")}
    plain, packed = (cost.seconds for cost in interleaved(runs).values())
    table(
        ["Plain XMI, seconds", "--pack gzip, seconds", "× plain XMI's speed", "Target"],
        [plain, packed, plain / packed, 0.7],
    )


def memory():
    long_text = WORK / "long.txt"
    long_text.write_text("\n\n".join(2 * texts(corpus())))
    inputs = {
        "The speed corpus": (corpus(), 350),
        f"One text of {long_text.stat().st_size / 1e6:.0f} MB": (long_text, 700),
    }
    rows = [[name, round(ours(path)().megabytes), limit] for name, (path, limit) in inputs.items()]
    table(["Input", "Peak MB", "Target"], *rows)


def _budget_round():
    """Returns the CPU seconds of each line of the budget, all from one `casline run`."""
    script, times = Path(__file__).with_name("budget.py"), WORK / "times.json"
    command = [sys.executable, script, times, "run", corpus(), "-o", fresh("out")]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    measure(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    whole = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    parts = json.loads(times.read_text())
    return parts | {THE_RUN: whole - sum(parts.values()), WHOLE: whole}


def budget():
    """Prints the round of median length, so that the lines add up."""
    rounds = sorted((_budget_round() for _ in range(ROUNDS)), key=lambda seconds: seconds[WHOLE])
    seconds = rounds[len(rounds) // 2]
    rows = [[line, seconds[line], allowed] for line, allowed in BUDGET.items()]
    table(["Part", "CPU seconds", "Budget"], *rows)
    print(f"{sum(path.stat().st_size for path in WORK.glob('out/*.xmi')) / 1e6:.0f} MB of XMI\n")


run_parts(java, languages, start, workers, tiny, gzip, memory, budget)
