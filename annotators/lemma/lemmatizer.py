"""The lemmatizer."""

import numpy as np
from pydantic import Field

from ...pipeline import Annotator, Context, Document
from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array, windows
from ...pipeline.arrays.strings import Strings
from ...pipeline.data.column import Column, combinations
from .lemmas import Group, Lemmas

Analysis = tuple[str | None, ...]
"""A fine tag, a universal tag and features."""


class Lemmatizer(Annotator):
    """Gives each token the lemma for its tag and features, from a dictionary or by rules."""

    model: str | None = Field(default=None, description="A model file. By default the pipeline's.")
    requires = ("token", "pos")
    provides = ("lemma",)
    joinable = True

    def load(self, context: Context) -> None:
        self._lemmas = context.model("lemmas", self.model).build("lemmas", Lemmas)

    def lemma_of(self, word: str, pos: str) -> str:
        return self._lemmas.lemma(word, self._lemmas.group_of(pos, None))

    def process(self, document: Document) -> None:
        tokens, lemmas = document.tokens, self._lemmas
        if not len(tokens) or tokens.is_filled("lemma"):
            return
        columns = [tokens.column(role) for role in ("pos", "upos", "morph")]
        index, table, numbers, groups = document.words.strings.memo(
            lemmas, lambda: (Index(), Strings(), dict[Analysis, int](), list[Group]())
        )
        codes = np.empty(len(tokens), np.int32)
        for rows in windows(len(tokens)):
            pos, upos, morph, words = (each.take(rows) for each in (*columns, document.words))
            kinds, firsts = combinations(pos, upos, morph)
            analyses = list(zip(*(each.take(firsts).texts() for each in (pos, upos, morph))))
            for analysis in analyses:
                if numbers.setdefault(analysis, len(groups)) == len(groups):
                    groups.append(lemmas.group_of(*analysis))
            group_of = np.array([numbers[analysis] for analysis in analyses])[kinds]
            codes[rows], firsts = index.add(_paired(words.codes, group_of))
            new = zip(words.take(firsts).texts(), group_of[firsts].tolist())
            table.values += [lemmas.lemma(word, groups[group]) for word, group in new]
        tokens.fill("lemma", Column(codes, table))


def _paired(first: Array, second: Array) -> Array:
    return np.asarray(first.astype(np.int64) << 32 | second)
