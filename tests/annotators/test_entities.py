"""Named entities: whole names, one type in a document, constraints, and the shared encoder."""

import gc
import itertools
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from casline import Document, Pipeline
from casline.annotators.neural.encoder import Encoder
from casline.annotators.neural.entity_head import EntityHead
from casline.annotators.tag.entities import Mention, whole_names, with_one_type
from casline.pipeline.data.heads import head_indexes
from tests.support.trees import is_tree

TYPES = {"PER", "ORG", "LOC"}
LABELS = ["O", "B-LOC", "B-PER", "I-LOC", "I-PER"]


@pytest.fixture(scope="module")
def full():
    return Pipeline.load("full")


@pytest.fixture(scope="module")
def segments():
    return Pipeline.of({"whitespace_tokenizer": {"rules": "uima"}}, "sentence_splitter")


def entities(document):
    names = document.select("name")
    return list(zip(names.texts(), names.values("value")))


def texts_of(document, mentions):
    begin, end = document.tokens.begin, document.tokens.end
    return [(document.text[begin[m.first] : end[m.last]], m.label) for m in mentions]


@pytest.mark.parametrize(
    ("text", "mentions", "expected"),
    [
        ("At Rolls-Royce now", [(1, 2, "ORG")], [("Rolls-Royce", "ORG")]),
        ("At Rolls-Royce now", [(3, 3, "ORG")], [("Rolls-Royce", "ORG")]),
        ("At Rolls-Royce now", [(1, 1, "PER"), (3, 3, "ORG")], [("Rolls-Royce", "ORG")]),
        ("A US-led army", [(1, 2, "LOC")], [("US", "LOC")]),
        (
            "A Paris-Berlin train",
            [(1, 1, "LOC"), (3, 3, "LOC")],
            [("Paris", "LOC"), ("Berlin", "LOC")],
        ),
        ("Ada - Then", [(0, 1, "PER")], [("Ada", "PER")]),
        ("a - b", [(1, 1, "PER")], []),
    ],
)
def test_a_hyphenated_name_is_whole(segments, text, mentions, expected):
    document = segments(text)
    is_taken = np.zeros(len(document.tokens), bool)
    whole = whole_names(document, [Mention(*mention, 0.9) for mention in mentions], is_taken)
    assert texts_of(document, whole) == expected


def test_a_name_does_not_end_in_a_preposition_or_an_article():
    document = Pipeline.load("english")("He left the Southern District of the state for Hole In.")
    mentions = [Mention(3, 6, "LOC", 0.9), Mention(9, 10, "LOC", 0.9)]
    whole = whole_names(document, mentions, np.zeros(len(document.tokens), bool))
    assert texts_of(document, whole) == [("Southern District", "LOC"), ("Hole In", "LOC")]


@pytest.mark.parametrize(("predicted", "expected"), [("PER", "ORG"), ("LOC", "LOC")])
def test_an_organizations_first_word_is_no_person_but_may_be_a_place(predicted, expected):
    document = Document.from_words(["Derby", "Motors", "and", "Derby"])
    mentions = [Mention(0, 1, "ORG", 0.9), Mention(3, 3, predicted, 0.7)]
    assert with_one_type(document, mentions, "name", "value", TYPES)[1].label == expected


@pytest.mark.parametrize(("confidence", "expected"), [(0.7, "PER"), (0.99, "LOC")])
def test_a_surname_is_the_person_unless_it_is_certainly_not(confidence, expected):
    document = Document.from_words(["Jack", "London", "left", "London"])
    mentions = [Mention(0, 1, "PER", 0.9), Mention(3, 3, "LOC", confidence)]
    assert with_one_type(document, mentions, "name", "value", TYPES)[1].label == expected


def test_a_name_gets_its_majority_type_or_that_of_an_existing_annotation():
    document = Document.from_words(["Ajax"] * 4)
    mentions = [Mention(1, 1, "LOC", 0.9), Mention(2, 2, "ORG", 0.6), Mention(3, 3, "ORG", 0.6)]
    assert {m.label for m in with_one_type(document, mentions, "name", "value", TYPES)} == {"ORG"}
    document.add("name", [(0, 4)], value=["LOC"])
    assert {m.label for m in with_one_type(document, mentions, "name", "value", TYPES)} == {"LOC"}


@given(st.lists(st.permutations([0.0, 0.7, 1.3, 2.3, 3.1]), min_size=1, max_size=4))
def test_the_best_well_formed_labels_are_those_of_brute_force(scores):
    document, scores = Document.from_words(["a"] * len(scores)), np.array(scores, np.float32)
    batch = mock.Mock(rows=slice(None), sentence_starts=document.sentence_starts())
    encoder = mock.Mock(width=1, batches=lambda _: [batch], label_scores=lambda *_: scores.copy())
    weights = {"weights.output.weight": np.ones((5, 1)), "weights.output.bias": np.ones(5)}
    head = EntityHead({"bio_labels": LABELS} | weights, encoder)

    def total(path):
        names = ["O", *(LABELS[label] for label in path)]
        is_legal = all(b[0] != "I" or a[2:] == b[2:] for a, b in itertools.pairwise(names))
        bonus = sum(np.log({"O": 2, "B": 1, "I": 3}[name[0]]) for name in names[1:])
        return scores[np.arange(len(path)), path].sum() + bonus if is_legal else -np.inf

    best = max(map(total, itertools.product(range(5), repeat=len(scores))))
    assert total(head.tag(document, np.zeros(len(scores), bool))[0]) == pytest.approx(best)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Keir Starmer visited Rolls-Royce in Derby.", ["Keir Starmer", "Rolls-Royce", "Derby"]),
        ("Elon Musk said that he would go to Texas.", ["Elon Musk", "Texas"]),
        ("Coca-Cola and its rival raised their prices.", ["Coca-Cola"]),
        ("Am Montag traf Olaf Scholz in Hamburg ein.", ["Olaf Scholz", "Hamburg"]),
        ("Marie Curie est née à Varsovie en 1867.", ["Marie Curie", "Varsovie"]),
        ("Ayer llegó Pedro Sánchez a Sevilla con su hija.", ["Pedro Sánchez", "Sevilla"]),
        ("Gisteren kwam Mark Rutte in Utrecht aan.", ["Mark Rutte", "Utrecht"]),
        ("Ontem o senhor António Costa não chegou a Lisboa.", ["António Costa", "Lisboa"]),
    ],
)
def test_full_gives_each_language_whole_entities_a_tree_and_noun_chunks(full, text, expected):
    document = full(text)
    assert document.select("name").texts() == expected
    assert is_tree(head_indexes(document)) and len(document.select("chunk"))


def test_the_encoder_runs_once_and_gives_the_entities_that_it_gives_alone(full):
    text = "Ada Lovelace met Charles Babbage in London. The Royal Society ignored her."
    with mock.patch.object(Encoder, "encode", autospec=True, side_effect=Encoder.encode) as encode:
        document = full(text)
    assert encode.call_count == 1
    assert entities(document) == entities(Pipeline.load("english-names")(text)) != []


def test_entities_and_their_confidences_do_not_depend_on_the_batch(full):
    def results(documents):
        return [(entities(d), d.select("name").values("confidence")) for d in documents]

    texts = ["Mr. John Derby spoke first.", "We all flew to Derby.", "Derby won the cup final."]
    confident = full.with_probabilities()
    together = results(confident.pipe(texts))
    assert together == results(map(confident, texts))
    assert together[1][0] == [("Derby", "LOC")] and 0.3 < together[1][1][0] <= 1


def test_an_existing_entity_stays_and_sets_the_type_of_its_other_mentions(full):
    document = Document("Victoria is lovely. Many people have moved to Victoria from Sydney.")
    document.add("name", [(0, 8)], value=["ORG"])
    assert entities(full(document)) == [("Victoria", "ORG"), ("Victoria", "ORG"), ("Sydney", "LOC")]


def test_closed_documents_with_trees_are_freed_without_the_garbage_collector(full):
    texts = ["Ada Lovelace wrote a program.", "She lived in London."]
    list(full.pipe(texts))
    gc.disable()
    gc.freeze()  # hides all older objects, such as other tests' garbage, from `get_objects`
    try:
        for document in full.pipe(texts):
            document.close()
        del document
        kinds = {type(each) for each in gc.get_objects()}
    finally:
        gc.unfreeze()
        gc.enable()
    assert [kind for kind in kinds if kind.__module__.startswith("casline.")] == []
