"""A typo in a treebank must not teach that one real word is another."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from ...pipeline import Document
from ...pipeline.formats.tokens import multiword_tokens

_COMMON = 5
"""A short form that is used so often, as `u` is for `you`, is a word of that genre."""


def without_misleading_typos(
    documents: Sequence[Document], words: Collection[str]
) -> list[Document]:
    """Copies in which `form` for `from` has no tag and no lemma. `words` are the real ones."""
    slips = [_slips(document, words) for document in documents]
    counts = Counter(slip for own in slips for slip in own.values())
    found = []
    for document, own in zip(documents, slips):
        if rows := [row for row, slip in own.items() if counts[slip] < _COMMON]:
            document = document.copy(document.layers)
            for role in ("pos", "upos", "lemma"):
                document.tokens.take(np.array(rows)).put(role, None)
        found.append(document)
    return found


def _slips(document: Document, words: Collection[str]) -> dict[int, tuple[str, str]]:
    """By row: the word and the lemma that it was meant for."""
    morph, lemmas = (document.tokens.column(role).texts() for role in ("morph", "lemma"))
    pieces = {row for _, rows in multiword_tokens(document) for row in rows}
    return {
        row: (word.lower(), lemma)
        for row, (word, features, lemma) in enumerate(zip(document.words.texts(), morph, lemmas))
        if features and lemma and ("Typo=Yes" in features or "Abbr=Yes" in features)
        if word.lower() in words and word.lower() != lemma.lower() and row not in pieces
    }
