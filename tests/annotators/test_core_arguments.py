"""A head has at most one subject and one direct object."""

from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from casline import Pipeline
from casline.annotators.parse.arguments import CoreArguments

RELATIONS = ["nsubj", "nsubj:pass", "obj", "obl", "nsubj:outer"]
FUNCTIONS = {"nsubj": "subject", "nsubj:pass": "subject", "obj": "object"}


def relabelled(scores, heads, is_predicted=None):
    scores = np.array(scores, np.float32)
    relations = scores.argmax(axis=1)
    is_predicted = np.array(is_predicted or [True] * len(heads))
    CoreArguments(RELATIONS).relabel_repeated(relations, scores, np.array(heads), is_predicted)
    return [RELATIONS[number] for number in relations]


def test_the_surer_subject_stays_and_the_other_gets_its_next_best_relation():
    scores = [[9, 0, 8, 1, 0], [0, 5, 1, 0, 0], [0, 0, 6, 5, 0]]
    assert relabelled(scores, [7, 7, 7]) == ["obj", "nsubj:pass", "obl"]
    assert relabelled(scores, [7, 8, 7]) == ["nsubj", "nsubj:pass", "obj"]


def test_given_relations_stay_and_outrank_predicted_ones():
    scores = [[9, 0, 0, 1, 0], [2, 0, 0, 1, 0], [2, 0, 0, 1, 0]]
    assert relabelled(scores, [7, 7, 7], [True, False, False]) == ["obl", "nsubj", "nsubj"]


def test_no_relation_is_given_that_the_model_rules_out():
    assert relabelled([[1, *[-1e4] * 4]] * 2, [7, 7]) == ["nsubj", "nsubj"]


@given(st.lists(st.tuples(st.permutations(range(5)), st.integers(0, 2)), min_size=1, max_size=9))
def test_no_head_has_a_function_twice(tokens):
    scores, heads = zip(*tokens)
    pairs = zip(heads, relabelled(scores, heads))
    counts = Counter((head, FUNCTIONS[name]) for head, name in pairs if name in FUNCTIONS)
    assert set(counts.values()) <= {1}


def test_the_bundled_parser_follows_the_rule():
    text = "Während ihr die Tränen der Angst über die Wangen kollerten, schrillte ihre Stimme."
    tokens = Pipeline.load("full", language="de")(text).tokens
    subjects = [token.head.text for token in tokens if token.deprel == "nsubj"]
    assert sorted(subjects) == ["kollerten", "schrillte"]
