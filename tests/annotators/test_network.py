"""The window network's gradient, and the HMM's neural rescoring."""

import numpy as np
import pytest

from casline import Pipeline
from casline.annotators.learning.examples import Examples
from casline.annotators.learning.network import Network, WordFeatures
from casline.annotators.learning.network_layers import Weights
from casline.annotators.learning.network_training import _Batch, _Trainer
from casline.annotators.learning.spelling import LexiconFeatures

GOLD = np.array([0, 2, 1, -1, 1, 0])
TOKEN_WEIGHTS = np.array([1, 0.5, 1, 1, 2, 1], np.float32)
SENTENCES = [slice(0, 4), slice(4, 6)]
HAS_PART = np.array([[1, 0, 0, 1], [0, 1, 0, 1], [0, 0, 1, 0]], np.float32)


def reference_logits(embeddings, weights):
    """Returns one sentence's scores by a plain forward pass in double precision."""

    def windows(vectors, radius):
        padded = np.pad(vectors, [(radius, radius), (0, 0)])
        return np.array([padded[at : at + 2 * radius + 1].ravel() for at in range(len(vectors))])

    first = np.maximum(windows(embeddings, 2) @ weights.first + weights.first_bias, 0)
    second = np.maximum(windows(first, 1) @ weights.second + weights.second_bias, 0)
    return (first + second) @ weights.output.T + weights.output_bias


def reference_loss(embeddings, weights):
    """Returns the weighted cross-entropy of all the sentences."""
    loss = 0.0
    for sentence in SENTENCES:
        logits = reference_logits(embeddings[sentence], weights) @ HAS_PART.T
        for row, label, weight in zip(logits, GOLD[sentence], TOKEN_WEIGHTS[sentence]):
            if label >= 0:
                loss += weight * (np.log(np.exp(row).sum()) - row[label])
    return loss


@pytest.fixture
def trainer():
    trainer = _Trainer(len(GOLD), 3, HAS_PART)
    for array in (trainer.table, *trainer.weights):
        array[:] = trainer.random.normal(0, 0.5, array.shape)
    return trainer


@pytest.fixture
def batch():
    """Each token has one embedding row of its own, so that row's gradient is the token's."""
    rows = np.arange(len(GOLD), dtype=np.int32)[:, None]
    return _Batch(rows, np.array([0, 0, 0, 0, 1, 1]), GOLD, TOKEN_WEIGHTS)


def test_the_gradient_of_every_layer_equals_finite_differences(trainer, batch):
    layer_gradients, embedding_gradients = trainer.gradients(batch)
    embeddings = trainer.table.astype(float)
    weights = Weights(*(array.astype(float) for array in trainer.weights))
    for array, gradient in zip((embeddings, *weights), (embedding_gradients, *layer_gradients)):
        expected, loss = np.zeros(array.shape), reference_loss(embeddings, weights)
        for index in np.ndindex(array.shape):
            array[index] += 1e-6
            expected[index] = (reference_loss(embeddings, weights) - loss) / 1e-6
            array[index] -= 1e-6
        assert expected.any() and gradient == pytest.approx(expected, abs=1e-3)


def test_a_training_step_updates_the_embeddings_and_every_layer(trainer, batch):
    before = [array.copy() for array in (trainer.table, *trainer.weights)]
    trainer.step(batch, 1.0)
    for old, new in zip(before, (trainer.table, *trainer.weights)):
        assert np.abs(new - old).max() > 1e-4


@pytest.mark.parametrize("width", [3, 48, 100])
@pytest.mark.parametrize("tokens", [range(360), [0, 2, 5, 8, 9, 17, *range(40, 360, 2)], [11]])
def test_the_scores_of_any_tokens_equal_a_plain_forward_pass(tokens, width):
    """The widths need part of a vector, one and several, and the tokens fill several blocks."""
    sentences, hints = ["abcdefaab", "f", "fedcbacd"] * 20, LexiconFeatures.of({})
    random, weights = np.random.default_rng(0), _Trainer(6, width, HAS_PART).weights
    for array in weights:
        array[:] = random.normal(0, 0.5 / width**0.5, array.shape)
    keys = WordFeatures(hints).of_words(list("abcdef"), np.zeros(6, int))[:, 1].copy()
    table = random.integers(-20, 20, (6, width), np.int8)
    network = Network(keys, table, np.full(6, 0.05, np.float32), weights, hints, kept_projections=8)
    text = Examples.of([[(word, None, None) for word in words] for words in sentences]).sequences
    labels = np.tile(np.arange(4, dtype=np.int32), 360)
    scores = network.scores(text, np.array(tokens), np.arange(361) * 4, labels).reshape(360, 4)
    embeddings = [table[list(map("abcdef".index, words))] * 0.05 for words in sentences]
    expected = np.vstack([reference_logits(vectors, weights) for vectors in embeddings])
    assert scores[tokens] == pytest.approx(expected[tokens], abs=1e-4)

    first = np.arange(360) % 4  # of the labels 0 to 3, a token may have those from here on
    best = network.best_labels(text, first, np.full(360, 4), labels[:4])
    assert best.tolist() == [start + row[start:].argmax() for start, row in zip(first, expected)]


def test_neural_rescoring_changes_the_uncertain_tokens_and_no_others():
    def confidences(threshold):
        tagger = {"hmm_tagger": {"second_look": threshold, "confidence": True}}
        pipeline = Pipeline.of("whitespace_tokenizer", "sentence_splitter", tagger)
        text = "Police help dog bite victim. British left waffles on islands. Book cost cut set."
        return np.array(pipeline(text).tokens.values("confidence"))

    alone, rescored = confidences(0), confidences(0.9)
    is_changed = np.abs(alone - rescored) > 1e-3
    assert is_changed.any() and not is_changed[alone > 0.91].any()
