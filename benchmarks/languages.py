"""The bundled languages, and learned segmenters. Parts: scores, segmenters, speed."""

import json
import re
import time
from functools import partial

import spacy
from common import (
    CASLINE,
    CORPORA,
    WORK,
    interleaved,
    measure,
    official_scores,
    ours,
    run_parts,
    table,
)

LANGUAGES = {"english": "en", "german": "de", "french": "fr", "spanish": "es"}
LANGUAGES |= {"portuguese": "pt", "dutch": "nl"}
MEASURES = ["Words", "Sentences", "UPOS", "XPOS", "UFeats", "Lemmas"]
FILE_CHARACTERS, PEERS_FILES = 6_000, 40


def split(language, name):
    return min(CORPORA.glob(f"ud-{language}-*/*-ud-{name}.conllu"))


def scores():
    rows = []
    for name in [*LANGUAGES, "english-morph"]:
        found = official_scores(split(name.partition("-")[0], "test"), "-p", name)
        rows.append([name, *map(found.get, MEASURES)])
    table(["Pipeline", *MEASURES], *rows)


def segmenters():
    rows = []
    for name in ("maltese", "hebrew", "finnish"):
        measure(CASLINE, "train", split(name, "dev"), "-o", WORK / name)
        found = official_scores(split(name, "test"), "--model", WORK / name)
        rows.append([name, *(found[key] for key in ("Tokens", "Words", "Sentences", "UPOS"))])
    table(["Trained on the dev file", "Tokens", "Words", "Sentences", "UPOS"], *rows)


def corpus(code):
    """The language's untagged texts, in files of a few pages."""
    text = "\n\n".join(path.read_text() for path in sorted((CORPORA / "untagged" / code).iterdir()))
    pieces = re.findall(rf"(?s).{{{FILE_CHARACTERS}}}\S*\s?", text)
    (WORK / code).mkdir()
    for number, piece in enumerate(pieces):
        (WORK / code / f"{number}.txt").write_text(piece)
    return pieces


def spacys_rate(code, pieces):
    """Sentences, tags, features and lemmas; without loading the model or writing any file."""
    nlp = spacy.load(f"{code}_core_news_md", exclude=["parser", "ner"])
    nlp.enable_pipe("senter")
    started = time.perf_counter()
    tokens = sum(map(len, nlp.pipe(pieces[:: len(pieces) // PEERS_FILES])))
    return tokens / (time.perf_counter() - started)


def speed():
    pieces = {name: corpus(code) for name, code in LANGUAGES.items()}
    runs, rows = (
        {name: ours(WORK / code, "--language", code) for name, code in LANGUAGES.items()},
        [],
    )

    def counted(name):
        cost = runs[name]()
        tokens[name] = json.loads((WORK / "out/.casline/run.json").read_text())["tokens"]
        return cost

    tokens = {}
    costs = interleaved({name: partial(counted, name) for name in runs})
    rates = {name: tokens[name] / cost.seconds for name, cost in costs.items()}
    for name, code in LANGUAGES.items():
        peer = "" if code == "en" else rates[name] / spacys_rate(code, pieces[name])
        share, megabytes = rates[name] / rates["english"], round(costs[name].megabytes)
        rows.append([name, tokens[name], f"{rates[name]:,.0f}", share, peer, megabytes])
    table(["Pipeline", "Tokens", "Tokens/s", "× english", "× spaCy", "Peak MB"], *rows)


run_parts(scores, segmenters, speed)
