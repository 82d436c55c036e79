"""The lemmatizer."""

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document
from ...pipeline.arrays.index import Index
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
        pos, upos, words = tokens.column("pos"), tokens.column("upos"), document.words
        pairs, firsts = Index().add((pos.codes + 1) << 32 | (upos.codes + 1))
        distinct = zip(pos.take(firsts).texts(), upos.take(firsts).texts())
        groups = np.array([lemmas.group_of(*pair) for pair in distinct])[pairs]
        index, table = words.strings.memo(lemmas, lambda: (Index(), Strings()))
        codes, firsts = index.add(words.codes << 20 | groups)
        strings = map(plain, words.take(firsts).texts())
        table.values += map(lemmas.lemma, strings, groups[firsts].tolist())
        tokens.fill("lemma", Column(codes, table))
