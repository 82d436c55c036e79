"""The parsers and entity recognizers of `-p full`. Parts: scores, speed."""

import json
import shutil
import subprocess
import sys

from common import (
    CASLINE,
    CORPORA,
    WORK,
    fresh,
    interleaved,
    measure,
    official_scores,
    ours,
    prepare,
    run_parts,
    table,
)

TREEBANKS = {
    "en": "ud-english-ewt/en_ewt",
    "de": "ud-german-gsd/de_gsd",
    "fr": "ud-french-gsd/fr_gsd",
    "es": "ud-spanish-gsd/es_gsd",
    "nl": "ud-dutch-lassysmall/nl_lassysmall",
    "pt": "ud-portuguese-bosque/pt_bosque",
}
UNIVERSAL_NER = {"en": "uner-english-ewt/test.tsv", "pt": "uner-portuguese-bosque/test.tsv"}
SPACY_SHARE = 10
"""spaCy gets every tenth file, and its time beyond start-up counts tenfold."""
SPACY = """
import pathlib, sys, spacy
nlp = spacy.load("en_core_web_sm")
texts = (path.read_text() for path in sorted(pathlib.Path(sys.argv[1]).iterdir()))
for doc in nlp.pipe(part for text in texts for part in text.split("\\n\\n")):
    list(doc.noun_chunks)
"""


def evaluated(path, code, layer):
    """Returns the scores of `casline evaluate`, which predicts from the gold tokens alone."""
    options = ["-p", "full", "--language", code, "--layer", layer, "--json"]
    done = subprocess.run([CASLINE, "evaluate", path, *options], capture_output=True, check=True)
    return json.loads(done.stdout)


def scores():
    rows = []
    for code, name in TREEBANKS.items():
        test = CORPORA / f"{name}-ud-test.conllu"
        trees = evaluated(test, code, "deprel")
        raw = official_scores(test, "-p", "full", "--language", code)
        entity_files = (code != "en" and f"wikineural/{code}.tsv", UNIVERSAL_NER.get(code))
        entities = [
            evaluated(CORPORA / file, code, "name")["name"]["f1"] if file else ""
            for file in entity_files
        ]
        rows.append(
            [code, trees["uas"]["accuracy"], trees["las"]["accuracy"], raw["LAS"], *entities]
        )
    table(["Language", "UAS", "LAS", "LAS from raw text", "WikiNEuRal", "Universal NER"], *rows)


def speed():
    corpus, share, empty = prepare("speed", fresh("speed")), fresh("share"), fresh("empty")
    share.mkdir()
    empty.mkdir()
    files = sorted(corpus.iterdir())
    for path in files[::SPACY_SHARE]:
        shutil.copy(path, share)
    ours(share, "-p", "full")()  # fills the caches
    costs = interleaved(
        {
            "full": ours(corpus, "-p", "full"),
            "spacy": lambda: measure(sys.executable, "-c", SPACY, share),
            "start": lambda: measure(sys.executable, "-c", SPACY, empty),
        }
    )
    growth = sum(f.stat().st_size for f in files) / sum(f.stat().st_size for f in share.iterdir())
    start = costs["start"].seconds
    spacy_seconds = start + (costs["spacy"].seconds - start) * growth
    tokens = json.loads((WORK / "out/.casline/run.json").read_text())["tokens"]
    seconds, megabytes = costs["full"]
    table(
        ["Seconds", "Tokens/s", "spaCy's tokens/s", "× spaCy", "Peak MB"],
        [
            seconds,
            round(tokens / seconds),
            round(tokens / spacy_seconds),
            spacy_seconds / seconds,
            round(megabytes),
        ],
    )


run_parts(scores, speed)
