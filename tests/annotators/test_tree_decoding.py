"""The dependency decoder against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from casline.annotators.neural.encoder import segment_starts
from casline.annotators.parse.decoding import decode, score_offsets
from casline.pipeline.data.heads import NO_HEAD, OUTSIDE
from tests.support.trees import is_tree

TREES = {
    size: np.array([h for h in itertools.product(range(size), repeat=size) if is_tree(h)])
    for size in range(1, 6)
}


def decode_sentence(scores, given_heads):
    starts = np.array([0, len(given_heads)])
    return decode(np.array(scores, np.float32).ravel(), np.array(given_heads), starts, starts)


@settings(max_examples=150)
@given(st.integers(1, 5), st.integers(0, 2**32), st.sampled_from([2, 1000]), st.floats(0, 0.7))
def test_the_tree_is_the_best_of_all_that_have_the_given_heads(size, seed, spread, given_share):
    random, trees, tokens = np.random.default_rng(seed), TREES[size], np.arange(size)
    scores = random.integers(-spread, spread, (size, size))
    is_given = random.random(size) < given_share
    given_heads = np.where(is_given, random.choice(trees), NO_HEAD)
    candidates = trees[(trees == given_heads)[:, is_given].all(axis=1)]
    heads = decode_sentence(scores, given_heads)
    assert heads.tolist() in candidates.tolist()
    assert scores[tokens, heads].sum() == scores[tokens, candidates].sum(axis=1).max()


def test_arcs_may_cross():
    crossing = [2, 3, 2, 2]
    assert decode_sentence(np.eye(4)[crossing], [NO_HEAD] * 4).tolist() == crossing


@given(
    st.lists(st.integers(1, 30), min_size=1, max_size=3),
    st.integers(1, 9),
    st.integers(0, 2**32),
    st.floats(0, 1),
)
def test_sentences_of_several_segments_get_one_tree_each(lengths, limit, seed, given_share):
    random, starts = np.random.default_rng(seed), np.cumsum([0, *lengths])
    given_heads = np.full(starts[-1], NO_HEAD)
    for first, end in itertools.pairwise(starts):
        order = random.permutation(np.arange(first, end))
        for rank, token in enumerate(order):
            if random.random() < given_share:
                given_heads[token] = order[random.integers(max(rank, 1))]
    segments = segment_starts(starts, limit)
    assert np.diff(segments).max() <= limit
    scores = random.normal(size=score_offsets(segments)[-1]).astype(np.float32)
    heads = decode(scores, given_heads, starts, segments)
    assert (heads == given_heads)[given_heads != NO_HEAD].all()
    assert all(is_tree(heads[first:end] - first) for first, end in itertools.pairwise(starts))


def test_a_sentence_of_100_000_tokens_needs_a_bounded_number_of_scores_for_each():
    starts = np.array([0, 100_000])
    assert score_offsets(segment_starts(starts))[-1] <= 256 * 100_000


@pytest.mark.parametrize(
    "broken", [[1, 0], [0, 1], [OUTSIDE, 0]], ids=["a cycle", "two roots", "another sentence"]
)
def test_given_heads_that_allow_no_tree_stay(broken):
    heads = decode_sentence(np.zeros((4, 4)), [*broken, NO_HEAD, NO_HEAD])
    assert heads[:2].tolist() == broken and (heads[2:] >= 0).all()
