"""Files of each released format version, which every later release must open. Never remake them."""

import json
import shutil

import pytest

from casline.pipeline import Pipeline
from tests.support.running import ROOT, casline, write

FIXTURES = ROOT / "tests/fixtures/v1"
TEXT = "The gulls painted a stormy harbour. Omar waited."


@pytest.mark.parametrize("name", ["hmm", "memm", "brill", "unigram"])
def test_a_model_tags_as_it_did(name):
    pipeline = Pipeline.load(model=FIXTURES / f"{name}.model")
    expected = json.loads((FIXTURES / "expected.json").read_text())[name]
    tokens = pipeline.with_probabilities()(TEXT).tokens
    assert [[t.pos, t.lemma] for t in tokens] == [row[:2] for row in expected]
    assert [t.confidence for t in tokens] == pytest.approx([row[2] for row in expected], abs=0.01)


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


@pytest.mark.parametrize(
    "options",
    [
        ("-o", "out", "--to", "conllu"),
        ("-o", "out", "--to", "jsonl", "--pack", "zip"),
        ("-o", "out/words.csv", "--fields", "text"),
    ],
    ids=" ".join,
)
def test_a_journal_of_format_2_resumes_elsewhere_and_loses_its_paths(here, options):
    shutil.copytree(FIXTURES.parent / "v2/project", ".", dirs_exist_ok=True)
    write({"in/a.txt": "The ferry leaves."})
    (here / "in/sub/c.txt").unlink()
    done = casline("run", "in", "-p", "quick.yaml", *options)
    assert done.status == 0, done.err
    assert (here / "out/sub/c.txt.conllu").exists() == ("conllu" not in options)
    state = [path.read_bytes() for path in here.glob("out/.casline/**/*") if path.is_file()]
    assert not any(b"file://" in content for content in state)


def test_a_journal_of_format_3_resumes(here):
    shutil.copytree(FIXTURES.parent / "v3/project", ".", dirs_exist_ok=True)
    write({"in/a.txt": "The ferry leaves."})
    (here / "in/b.txt").unlink()
    assert casline("convert", "in", "-o", "out", "--to", "jsonl").status == 0
    assert [path.name for path in here.glob("out/*.jsonl")] == ["a.txt.jsonl"]
    assert "leaves" in (here / "out/a.txt.jsonl").read_text()


def test_an_index_of_format_1_is_searched_and_updated(here):
    shutil.copytree(FIXTURES / "corpus", ".", dirs_exist_ok=True)
    query = '"ZUM"%c [Number="Sing" & head.lemma="fliegen"] | [word="MÖWEN"%c] | [lemma="Hafen"]'
    expected = [
        "document,begin,end,left,text,right,sentence,year",
        "a.conllu,0,5,,Möwen, fliegen zum Hafen,a-1,1899",
        "a.conllu,14,23,Möwen fliegen ,zum Hafen,,a-1,1899",
        "b.conllu,4,9,Der ,Hafen, schläft,b-1,1904",
    ]
    assert casline("search", query, "corpus.index", "--to", "csv").out.splitlines() == expected
    keywords = casline("keywords", "corpus.index", "--focus", "year>1900", "--to", "csv").out
    assert keywords.splitlines()[1].startswith("schlafen,1,0,")
    (here / "in/b.conllu").unlink()
    assert casline("index", "in", "-o", "corpus.index").status == 0
    assert casline("search", query, "corpus.index", "--to", "csv").out.splitlines() == expected[:3]
