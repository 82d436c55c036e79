"""Accuracy floors for the bundled models, on the start of test splits that none was trained on.

Each floor is at most 0.3 below the model's score. Raise it when a model improves.
"""

import pytest

from casline import Document, Pipeline
from casline.evaluation.raw import raw_scores
from casline.evaluation.tagging import collect
from casline.pipeline.config.languages import name_of

SENTENCES = 200
TREEBANKS = {
    "english": "ud-english-ewt/en_ewt",
    "english-morph": "ud-english-ewt/en_ewt",
    "german": "ud-german-gsd/de_gsd",
    "french": "ud-french-gsd/fr_gsd",
    "spanish": "ud-spanish-gsd/es_gsd",
    "portuguese": "ud-portuguese-bosque/pt_bosque",
    "dutch": "ud-dutch-lassysmall/nl_lassysmall",
}
FLOORS = {
    "english": {"sentences": 94.9, "words": 99.5, "upos": 97.5, "xpos": 97.1, "lemmas": 98.1},
    "english-morph": {"feats": 97.1},
    "german": {
        "sentences": 88.7,
        "words": 99.1,
        "upos": 94.2,
        "xpos": 94.1,
        "feats": 86.9,
        "lemmas": 96.5,
    },
    "french": {"sentences": 96.1, "words": 99.0, "upos": 96.2, "feats": 95.5, "lemmas": 97.6},
    "spanish": {"sentences": 94.5, "words": 99.5, "upos": 95.6, "feats": 95.7, "lemmas": 97.7},
    "portuguese": {"sentences": 88.1, "words": 99.3, "upos": 98.0, "feats": 96.8, "lemmas": 98.2},
    "dutch": {
        "sentences": 57.7,
        "words": 99.5,
        "upos": 94.0,
        "xpos": 92.1,
        "feats": 94.0,
        "lemmas": 94.6,
    },
}
LAS_FLOORS = {"en": 88.3, "de": 79.5, "fr": 84.6, "es": 84.5, "pt": 88.3, "nl": 76.7}
ENTITY_FLOORS = {"en": 69.0, "de": 80.2, "fr": 79.0, "es": 79.9, "pt": 84.6, "nl": 82.4}


def first_sentences(path, folder, count=SENTENCES):
    sentences = path.read_text(encoding="utf-8").split("\n\n")[:count]
    (folder / path.name).write_text("\n\n".join(sentences) + "\n\n", encoding="utf-8")
    return [Document.read(folder / path.name)]


@pytest.mark.parametrize("name", TREEBANKS)
def test_a_bundled_pipeline_keeps_its_f1_from_raw_text(name, data, tmp_path):
    gold = first_sentences(data / f"corpora/{TREEBANKS[name]}-ud-test.conllu", tmp_path)
    counts = raw_scores(Pipeline.load(name), gold)
    scores = {measure: counts[measure].scores()["f1"] for measure in FLOORS[name]}
    assert {measure: f1 for measure, f1 in scores.items() if f1 < FLOORS[name][measure]} == {}


@pytest.mark.parametrize("code", LAS_FLOORS)
def test_a_bundled_parser_keeps_its_las_from_raw_text(code, data, tmp_path):
    treebank = TREEBANKS[name_of(code).lower()]
    gold = first_sentences(data / f"corpora/{treebank}-ud-test.conllu", tmp_path)
    counts = raw_scores(Pipeline.load("full", language=code), gold)
    assert counts["las"].scores()["f1"] >= LAS_FLOORS[code]


@pytest.mark.parametrize("code", ENTITY_FLOORS)
def test_a_bundled_entity_recognizer_keeps_its_f1(code, data, tmp_path):
    file, count = (
        ("uner-english-ewt/test.tsv", 600) if code == "en" else (f"wikineural/{code}.tsv", 300)
    )
    gold = first_sentences(data / "corpora" / file, tmp_path, count)
    assert collect(Pipeline.load("full", language=code), gold).score() >= ENTITY_FLOORS[code]
