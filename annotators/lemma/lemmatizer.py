"""The lemmatizer."""

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document
from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array, windows
from ...pipeline.arrays.strings import Strings
from ...pipeline.data.column import Column
from ..learning.words import plain
from .lemmas import Lemmas


class Lemmatizer(Annotator):
    """Gives each token the lemma for its tag, from a dictionary or by learned edit rules."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    requires = ("token", "pos")
    provides = ("lemma",)
    joinable = True

    def load(self, context: Context) -> None:
        self._lemmas = context.model("lemmas", self.model).build("lemmas", Lemmas)

    def lemma_of(self, word: str, pos: str) -> str:
        return self._lemmas.lemma(plain(word), self._lemmas.group_of(pos, None))

    def process(self, document: Document) -> None:
        tokens, lemmas = document.tokens, self._lemmas
        if not len(tokens) or tokens.is_filled("lemma"):
            return
        columns = tokens.column("pos"), tokens.column("upos"), document.words
        index, table = document.words.strings.memo(lemmas, lambda: (Index(), Strings()))
        codes = np.empty(len(tokens), np.int32)
        for rows in windows(len(tokens)):
            pos, upos, words = (column.take(rows) for column in columns)
            pairs, firsts = Index().add(_paired(pos.codes + 1, upos.codes + 1))
            distinct = zip(pos.take(firsts).texts(), upos.take(firsts).texts())
            groups = np.array([lemmas.group_of(*pair) for pair in distinct])[pairs]
            codes[rows], firsts = index.add(_paired(words.codes, groups))
            strings = map(plain, words.take(firsts).texts())
            table.values += map(lemmas.lemma, strings, groups[firsts].tolist())
        tokens.fill("lemma", Column(codes, table))


def _paired(first: Array, second: Array) -> Array:
    return np.asarray(first.astype(np.int64) << 32 | second)
