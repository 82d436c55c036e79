"""The word vectors of the bundled parsers: spaCy's, clustered after training if they are many."""

import itertools

import numpy as np
import spacy

from casline.annotators.neural.word_vectors import WordIndex, WordVectors

CREDIT = "Explosion's word vectors (CC0)"
LARGE_MODELS = {"en": "en_core_web_lg", "de": "de_core_news_lg"}
"""They have a vector for each word. In a medium model, all words share 20,000."""
WORDS = 330_000
EXACT_ROWS, CLUSTERS, ROUNDS = 10_000, 13_000, 3
"""The commonest words keep their own vectors, and the others share those of the clusters."""


def load(code):
    """Returns the centred vectors of a language's commonest words, in the order of frequency."""
    model = LARGE_MODELS.get(code, f"{code}_core_news_md")
    vocabulary = spacy.load(model, exclude=spacy.info(model)["components"]).vocab
    rows = ((vocabulary.strings[key], row) for key, row in vocabulary.vectors.key2row.items())
    words = ((word, row) for word, row in rows if word[:1].isalpha() and len(word) < 25)
    chosen = dict(itertools.islice(words, WORDS))
    used_rows, new_rows = np.unique(list(chosen.values()), return_inverse=True)
    table = vocabulary.vectors.data[used_rows]
    table /= np.linalg.norm(table, axis=1, keepdims=True) + 1e-9
    table -= table.mean(axis=0)
    table /= table.std()
    return WordVectors.of(dict(zip(chosen, new_rows)), table)


def clustered(word_vectors):
    """Returns a far smaller table, by k-means.

    It takes the vectors as the trained encoder projects them, so that words share a row when
    they are alike to the parser and the recognizer.
    """
    index, table = word_vectors
    if len(table) <= EXACT_ROWS + CLUSTERS:
        return word_vectors
    rare = table[EXACT_ROWS:]
    centres = rare[np.random.RandomState(0).permutation(len(rare))[:CLUSTERS]]
    for _ in range(ROUNDS):
        half_squares = (centres**2).sum(axis=1) / 2
        blocks = np.array_split(rare, len(rare) // 256)
        nearest = np.concatenate([(block @ centres.T - half_squares).argmax(1) for block in blocks])
        centres = np.zeros_like(centres)
        np.add.at(centres, nearest, rare)
        centres /= np.bincount(nearest, minlength=CLUSTERS).clip(1)[:, None]
    new_rows = np.append(np.arange(EXACT_ROWS), EXACT_ROWS + nearest).astype(np.uint16)
    return WordVectors(
        WordIndex(index.keys, new_rows[index.rows]), np.vstack([table[:EXACT_ROWS], centres])
    )
