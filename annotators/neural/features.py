"""The features of a token that the encoder has vectors for: spelling, POS tags and morphology."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ...pipeline import Document
from ...pipeline.arrays.kernels import Array, pack_strings
from ...pipeline.data.column import Column
from ..learning.spelling import shapes
from ..learning.words import characters, tagger_form

TAG_FEATURES = ("pos", "upos", "morph")
WORD_SLOT, SPELLING_SLOTS = 0, 4
"""In a token's row of feature ids, the word comes first, and its tags after its spelling."""
_MORPH_SLOTS = 8
_AFFIX_LENGTH = 3
_MIN_COUNT = 2
_MAX_FEATURES = 26_000
"""With 64 bytes for each, they take about a third of a bundled model."""
Extractor = Callable[[list[str]], list[list[str]]]
"""Returns the names of the features of each value of a column."""


def _spelling_features(words: list[str]) -> list[list[str]]:
    """Returns each word's lower case, prefix, suffix and shape."""
    forms = list(map(tagger_form, words))
    points, starts = pack_strings(forms)
    shape_hashes = shapes(points, characters(points)[1], starts).tolist()
    return [
        [f"w={word}", f"p={word[:_AFFIX_LENGTH]}", f"s={word[-_AFFIX_LENGTH:]}", f"x={shape}"]
        for word, shape in zip(map(str.lower, forms), shape_hashes)
    ]


def _tag_features(prefix: str, tags: list[str]) -> list[list[str]]:
    return [[f"{prefix}={tag}"] for tag in tags]


def _morph_features(bundles: list[str]) -> list[list[str]]:
    return [[f"m={feature}" for feature in bundle.split("|")] for bundle in bundles]


_EXTRACTORS: dict[str, tuple[Extractor, int]] = {
    "word": (_spelling_features, SPELLING_SLOTS),
    "pos": (partial(_tag_features, "t"), 1),
    "upos": (partial(_tag_features, "u"), 1),
    "morph": (_morph_features, _MORPH_SLOTS),
}
"""The extractor of each input column, and the most features that it may give a token."""


def input_columns(document: Document) -> dict[str, Column]:
    """Returns the words and tags of a document's tokens, by name."""
    tokens = document.tokens
    return {"word": document.words} | {name: tokens.column(name) for name in TAG_FEATURES}


class FeatureVocabulary:
    """Numbers features from 1. The id 0 stands for an absent or unknown feature."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self._ids = {name: number for number, name in enumerate(names, 1)}
        # Tables of strings cache the ids under these functions, for as long as they live.
        self._lookups = {name: partial(self._look_up, *_EXTRACTORS[name]) for name in _EXTRACTORS}

    @staticmethod
    def learn(documents: Sequence[Document]) -> "FeatureVocabulary":
        """Returns the vocabulary of the commonest features in the documents."""
        counts = Counter[str]()
        for document in documents:
            for name, column in input_columns(document).items():
                values = Counter(filter(None, column.texts()))
                for features, count in zip(_EXTRACTORS[name][0](list(values)), values.values()):
                    counts.update(dict.fromkeys(features, count))
        commonest = counts.most_common(_MAX_FEATURES)
        return FeatureVocabulary([name for name, count in commonest if count >= _MIN_COUNT])

    @property
    def has_tags(self) -> bool:
        """Whether the training data had POS tags."""
        return any(name.startswith("t=") for name in self.names)

    def ids(self, columns: dict[str, Column], rows: slice = slice(None)) -> Array:
        """Returns a row of feature ids for each of these tokens of the `input_columns`."""
        blocks = []
        for name, lookup in self._lookups.items():
            codes = columns[name].codes[rows]
            if (is_unset := codes < 0).all():
                block = np.zeros((len(codes), _EXTRACTORS[name][1]), np.int32)
            else:
                [ids_by_code] = columns[name].strings.arrays(lookup, lookup)
                block = ids_by_code.take(codes, axis=0)
                block[is_unset] = 0
            blocks.append(block)
        return np.hstack(blocks)

    def _look_up(self, extract: Extractor, slots: int, values: list[str]) -> tuple[Array]:
        """Returns a row of `slots` feature ids for each value."""
        padding = [""] * slots
        ids = [
            self._ids.get(name, 0)
            for names in extract(values)
            for name in (names + padding)[:slots]
        ]
        return (np.array(ids, np.int32).reshape(-1, slots),)
