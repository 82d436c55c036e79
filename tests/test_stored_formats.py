"""Files of each released format version, which every later release must open. Never remake them."""

import json
import shutil

import pytest

from casline.evaluation.tagging import collect
from casline.pipeline import Document, Pipeline
from tests.support.running import ROOT, TINY, casline, write

FIXTURES = ROOT / "tests/fixtures/v1"
TEXT = "The gulls painted a stormy harbour. Omar waited."


@pytest.mark.parametrize("name", ["hmm", "memm", "brill", "unigram"])
def test_a_model_tags_as_it_did(name):
    pipeline = Pipeline.load(model=FIXTURES / f"{name}.model")
    expected = json.loads((FIXTURES / "expected.json").read_text())[name]
    tokens = pipeline.with_probabilities()(TEXT).tokens
    assert [[t.pos, t.lemma] for t in tokens] == [row[:2] for row in expected]
    assert [t.confidence for t in tokens] == pytest.approx([row[2] for row in expected], abs=0.01)
    assert collect(pipeline, [Document.read(TINY)]).score() > 93


@pytest.mark.parametrize("name", ["hmm", "window"])
def test_a_model_of_format_2_gives_words_features_and_lemmas(name):
    pipeline = Pipeline.load(model=FIXTURES.parent / f"v2/{name}.model")
    tokens = pipeline("Die Hunde liegen im Boot.").tokens
    assert [(t.form or t.text, t.pos, t.lemma, t.morph) for t in tokens][1:5] == [
        ("Hunde", "NN", "Hund", "Number=Plur"),
        ("liegen", "VVFIN", "liegen", "Person=3"),
        ("in", "APPR", "in", None),
        ("dem", "ART", "der", "Case=Dat"),
    ]


def test_a_descriptor_opens():
    document = Pipeline.load(FIXTURES / "pipeline.yaml")("The ferry stops.")
    assert [(t.pos, t.stem) for t in document.tokens][1] == ("NN", "ferri")


def test_a_run_record_still_tells_our_files_from_others(here):
    shutil.copytree(FIXTURES / "run", "out")
    write({"a.txt": "The ferry stops.", "b.txt": "Omar waited.", "out/b.txt.xmi": "edited"})
    done = casline("run", "a.txt", "b.txt", "-o", "out")
    assert "1 written, 1 failed" in done.err and "b.txt.xmi exists and was edited" in done.err
