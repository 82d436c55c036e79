"""Noun chunks from given trees."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline import Document, Pipeline
from tests.support.running import write
from tests.support.trees import parsed

TREE = ["token", "sentence", "upos", "head", "deprel"]
CHUNKER = Pipeline.of("noun_chunker", given=TREE)


def chunks(document):
    return CHUNKER(document).select("chunk").texts()


@pytest.mark.parametrize(
    ("language", "tree", "expected"),
    [
        (
            "en",
            "The/DET/3/det old/ADJ/3/amod pilot/NOUN/5/nmod:poss 's/PART/3/case ferry/NOUN/9/nsubj is/AUX/9/cop not/PART/9/advmod in/ADP/9/case Oslo/PROPN/0/root or/CCONJ/11/cc Bergen/PROPN/9/conj",
            ["The old pilot 's ferry", "Oslo", "Bergen"],
        ),
        (
            "en",
            "There/PRON/2/expl are/VERB/0/root dogs/NOUN/2/nsubj in/ADP/7/case front/NOUN/4/fixed of/ADP/4/fixed us/PRON/2/obl",
            ["dogs", "us"],
        ),
        (
            "en",
            'the/DET/3/det "/PUNCT/3/punct Sun/PROPN/0/root "/PUNCT/3/punct ,/PUNCT/7/punct a/DET/7/det paper/NOUN/3/appos',
            ['the " Sun "', "a paper"],
        ),
        (
            "de",
            "der/DET/5/det von/ADP/3/case Peter/PROPN/4/obl gebaute/ADJ/5/amod Turm/NOUN/0/root der/DET/7/det Stadt/NOUN/5/nmod Ulm/PROPN/7/appos",
            ["der von Peter gebaute Turm", "der Stadt Ulm"],
        ),
        (
            "de",
            "Chef/NOUN/0/root und/CCONJ/3/cc Gründer/NOUN/1/conj Otto/PROPN/1/appos Kern/PROPN/4/flat",
            ["Chef", "Gründer", "Otto Kern"],
        ),
        (
            "de",
            "Die/DET/2/det Europäische/ADJ/4/nsubj Zentralbank/PROPN/2/flat tagt/VERB/0/root",
            ["Die Europäische Zentralbank"],
        ),
        ("de", "Anna/PROPN/2/dep Kern/PROPN/3/nsubj lacht/VERB/0/root", ["Anna Kern"]),
        ("en", "my/PRON/2/nmod:poss friend/NOUN/0/root Ann/PROPN/2/appos", ["my friend", "Ann"]),
        (
            "es",
            "una/DET/2/det casa/NOUN/0/root muy/ADV/4/advmod alta/ADJ/2/amod y/CCONJ/6/cc roja/ADJ/4/conj de/ADP/8/case Lima/PROPN/2/nmod",
            ["una casa muy alta y roja", "Lima"],
        ),
        (
            "fr",
            "une/DET/2/det maison/NOUN/0/root pleine/ADJ/2/amod de/ADP/5/case fleurs/NOUN/3/obl:arg",
            ["une maison", "fleurs"],
        ),
    ],
)
def test_a_chunk_is_a_noun_with_its_adjacent_modifiers(language, tree, expected):
    document = parsed(tree)
    document.language = language
    assert chunks(document) == expected
    assert set(document.select("chunk").values("value")) == {"NP"}


def test_no_chunk_begins_within_a_contraction(here):
    rows = ["1-2 du _ _ _ _ _ _", "1 de _ ADP _ _ 3 case", "2 le _ DET _ _ 3 det"]
    rows += ["3 chat _ NOUN _ _ 0 root", "4 noir _ ADJ _ _ 3 amod"]
    write({"a.conllu": "".join(f"{row} _ _\n".replace(" ", "\t") for row in rows) + "\n"})
    assert chunks(Document.read("a.conllu")) == ["chat noir"]


def test_existing_chunks_are_kept_and_a_second_run_adds_nothing():
    document = parsed("Old/ADJ/2/amod dogs/NOUN/3/nsubj chase/VERB/0/root cats/NOUN/3/obj")
    document.add("chunk", [(4, 14)], value="X")
    assert chunks(document) == chunks(document) == ["dogs chase", "cats"]


WORDS = st.sampled_from(["a", "a", "a", '"', "-", ","])
TAGS = st.sampled_from(["NOUN", "PRON", "ADJ", "VERB"])
RELATIONS = st.sampled_from(["det", "amod", "flat", "nmod", "case", "conj", "punct", "obj"])


@given(st.lists(st.tuples(WORDS, TAGS, st.integers(0, 11), RELATIONS), min_size=1, max_size=12))
def test_chunks_of_any_graph_neither_overlap_nor_cross_sentences(rows):
    words, tags, heads, relations = map(list, zip(*rows))
    document = Document.from_words([words[:5], words[5:]], upos=tags, deprel=relations)
    document.tokens.put("head", document.tokens.references([head % len(rows) for head in heads]))
    layer = CHUNKER(document).select("chunk")
    assert all(first.end < second.begin for first, second in itertools.pairwise(layer))
    assert not any("\n" in text for text in layer.texts())


def test_a_very_deep_tree_is_one_chunk():
    size = 100_000
    document = Document.from_words(["a"] * size, upos="NOUN", deprel="compound")
    document.tokens.put("head", document.tokens.references([*range(1, size), size - 1]))
    assert chunks(document) == [document.text]
