"""Documents as sequences of tokens, spans, and walking the tree."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import casline
from casline import CaslineError, Document, Pipeline, Span, Token
from casline.pipeline.data.heads import head_indexes
from tests.support.documents import read, rewritten
from tests.support.trees import parsed

TREE = (
    "A/DET/2/det man/NOUN/3/nsubj came/VERB/0/root who/PRON/5/nsubj sang/VERB/2/acl ./PUNCT/3/punct"
)


def test_a_document_is_a_sequence_of_its_tokens(english):
    document = english("It rains. Old dogs bark.")
    assert [str(token) for token in document] == document.tokens.texts()
    assert (len(document), document[-2].lemma, next(reversed(document)).text) == (7, "bark", ".")
    assert isinstance(document[0], Token) and "dogs" in document and "dog" not in document
    assert [document[token.index] for token in document] == list(document)
    assert document[4].sentence == document.sentences[1] and str(document) == document.text
    with pytest.raises(IndexError):
        document[7]


def test_numpy_takes_a_token_for_one_item(english):
    tokens = list(english("Dogs bark."))
    assert np.array(tokens).tolist() == tokens


def test_a_copy_keeps_a_root_whatever_its_relation_is_called():
    document = parsed(TREE)
    document[2].deprel = "Pred"
    copy = document.copy(document.layers, with_references=True)
    assert head_indexes(copy).tolist() == [1, 2, 2, 4, 1, 2]


def test_a_document_without_tokens_is_true(english):
    document = english("")
    assert document and len(document) == 0 and document[:].text == ""


def test_a_slice_is_a_span(english):
    document = english("It rains. Old  dogs bark.")
    for span in (document[3:5], document.tokens[3:5], document.sentences[1][:2], document[2:][1:3]):
        assert isinstance(span, Span) and span == [document[3], document[4]]
        assert (span.text, span.begin, span.end) == ("Old  dogs", 10, 19)
    assert "dogs" in document[3:5] and document[3] in document[3:5] and "It" not in document[3:5]
    assert document.add("phrase", [document[3:5]]).texts() == ["Old  dogs"]


@pytest.mark.parametrize("through_xmi", [False, True])
def test_the_tree_can_be_walked(through_xmi):
    document = read(rewritten(parsed(TREE))) if through_xmi else parsed(TREE)
    assert [token.text for token in document[2].children] == ["man", "."]
    assert document[1].subtree.text == "A man who sang"
    assert document[:2].root == document[1] and document.sentences[0].root == document[2]
    assert document[3:].root == document[5] and not document[0].children


def test_the_tree_follows_edits():
    document = parsed(TREE)
    assert len(document[1].children) == 2
    document[4].head = document[2]
    assert document[1].children == [document[0]]
    document.remove(document[0])
    assert document[0].children == [] and document[2].index == 2
    assert pickle.loads(pickle.dumps(document))[1].subtree.text == "man came who sang ."


@given(st.lists(st.integers(0, 7), min_size=1, max_size=8))
def test_a_subtree_is_all_that_leads_up_to_a_token_even_in_a_cycle(numbers):
    heads = [number % len(numbers) for number in numbers]
    document = Document.from_words(["a"] * len(heads))
    document.tokens.put("head", document.tokens.references(heads))

    def ancestors(token):
        return [token, *(token := heads[token] for _ in heads)]

    for token in document:
        expected = [other for other in range(len(heads)) if token.index in ancestors(other)]
        assert [other.index for other in token.subtree] == expected
    assert document[:].root in document


def test_stop_words_and_punctuation_follow_the_language():
    document = Document.from_words(["The", "war", "n’t", "...", "$", "3.5"])
    assert [token.text for token in document if token.is_stop] == ["The", "n’t"]
    assert [token.text for token in document if token.is_punct] == ["..."]
    document.language = "de-AT"
    assert [token.text for token in document if token.is_stop] == ["war"]
    document.language = "fi"
    with pytest.raises(CaslineError, match="none for Finnish"):
        _ = document[0].is_stop


def test_a_feature_takes_precedence_over_a_computed_attribute():
    document = Document.from_words(["the", "dog"])
    document[1].is_stop, document[1].index = True, 7
    assert [(token.is_stop, token.index) for token in document] == [(True, 0), (True, 7)]
    assert document.add("morpheme", [(4, 7)], root="dog")[0].root == "dog"


def test_a_missing_step_is_named(english):
    document = english("Dogs bark.")
    for step, access in {
        "name_tagger": lambda: document.entities,
        "noun_chunker": lambda: document.noun_chunks,
        "parser": lambda: document[0].children,
    }.items():
        with pytest.raises(CaslineError, match=f"'{step}' has not run"):
            access()


def test_a_step_that_found_nothing_gives_an_empty_layer():
    chunker = Pipeline.of("noun_chunker", given=["token", "sentence", "upos", "head", "deprel"])
    document = chunker(parsed("Go/VERB/0/root on/ADV/1/advmod"))
    assert list(document.noun_chunks) == []
    document.add("chunk", [(0, 2), (3, 5)], value=["VP", "NP"])
    assert document.noun_chunks.texts() == ["on"]


def test_completion_and_errors_show_the_names(english):
    document = english("Dogs bark.")
    document[0].length = 4
    assert {"pos", "lemma", "head", "children", "length"} <= set(dir(document[0]))
    assert "lemma" not in dir(document.sentences[0]) and "ents" not in dir(document)
    assert {"Pipeline", "Token", "search"} <= set(dir(casline))
    assert repr(english).startswith("<Pipeline for en: whitespace_tokenizer, ")
    for access, name in [(lambda: document.ents, "entities"), (lambda: document[0].dep_, "deprel")]:
        with pytest.raises(AttributeError, match=f"Here it is '{name}'"):
            access()


def test_tokens_that_were_iterated_over_show_later_edits(english):
    document = english("Anna likes dogs.")
    edits = {
        ("Anna", "X", "Anna"): lambda: setattr(document[0], "pos", "X"),
        ("Anna", "X", "a"): lambda: document.tokens.put("lemma", "a"),
        ("Lena", "X", None): lambda: setattr(document, "text", "Lena likes dogs."),
        ("Nora", "X", None): lambda: document.load_text("Nora likes dogs."),
        ("Nora", None, None): lambda: document.remove("pos"),
    }
    for expected, edit in edits.items():
        held, pending = next(iter(document)), iter(document)
        edit()
        for token in (held, next(pending), next(iter(document)), pickle.loads(pickle.dumps(held))):
            assert (token.text, token.pos, token.lemma) == expected
