"""Tokens and spans of tokens, as Python programs see them."""

import math
import unicodedata
from collections.abc import Iterable
from typing import Any, SupportsIndex, overload

import numpy as np

from ..arrays.kernels import Array
from ..config.stop_words import stop_words
from ..errors import CaslineError
from .annotation import Annotation, Structure, computed, structures_of_class, text_feature
from .references import References
from .roles import missing_step_error
from .table import Table
from .tree import DependencyTree


class Token(Annotation):
    """A word or a punctuation mark. A feature that no step has set is None."""

    __slots__ = ()

    pos: str | None = text_feature("pos", "The POS tag in the language's own tagset.")
    upos: str | None = text_feature("upos", "The universal POS tag, such as `NOUN`.")
    lemma: str | None = text_feature("lemma", "The dictionary form.")
    stem: str | None = text_feature("stem", "The stemmer's result.")
    morph: str | None = text_feature("morph", "The features, such as `Case=Dat|Number=Sing`.")
    deprel: str | None = text_feature("deprel", "The relation to its head, such as `nsubj`.")
    form: str | None = text_feature("form", "The spelling of a word within a contraction.")

    @property
    def head(self) -> "Token | None":
        """The token that it depends on; None for a root."""
        table, row = self._table, self._row
        heads = table.column("head")
        if isinstance(heads, References) and not table.has_flags:  # the usual case, made quick
            target, head_row = heads.pairs[row].tolist()
            if target >= 0 and heads.targets[target].table is table:
                return None if head_row == row else self._others([head_row]).pop()
        head: Token | None = self["head"]
        return head

    @head.setter
    def head(self, head: "Token | None") -> None:
        self["head"] = head

    @computed
    def index(self) -> int:
        """Its position among the document's tokens, so that `document[token.index] == token`."""
        rows = self._table.order().rows
        return self._row if isinstance(rows, slice) else self._document.tokens.index(self)

    @computed
    def children(self) -> "Span":
        """Its dependents, in text order."""
        return self._others(self._tree().children.get(self._row, ()))

    @computed
    def subtree(self) -> "Span":
        """The token and all its descendants, in text order."""
        return self._others(self._tree().subtree(self._row))

    @computed
    def is_punct(self) -> bool:
        """Whether it consists of punctuation marks, as Unicode defines them."""
        text = self.text
        if text[:1].isalnum() or not text:
            return False
        return all(mark == "`" or unicodedata.category(mark)[0] == "P" for mark in text)

    @computed
    def is_stop(self) -> bool:
        """Whether it is on the list of stop words for the document's language."""
        return self._label().lower() in stop_words(self._document.language)

    def _tree(self) -> DependencyTree:
        """Returns the document's dependency tree, and raises an error if it has none."""
        table = self._table
        is_parsed = table.tree or "head" in self._document.pipeline_layers
        if not is_parsed and "head" not in table.feature_names():
            raise missing_step_error("head")
        return DependencyTree.of(table)

    def _others(self, rows: Iterable[int]) -> "Span":
        """Returns the tokens in these rows of its table."""
        return Span(structures_of_class(Token, self._document, self._table, rows))

    def _tokens(self) -> "Span":
        return Span([self])

    def _label(self) -> str:
        """Returns its text or, for a word of a multiword token, its form."""
        table = self._table
        return (("form" in table.changed or table.reader) and self.form) or self.text

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """Returns the token as a scalar, since NumPy would unpack it into itself without end."""
        scalar = np.empty((), object)
        scalar[()] = self
        return scalar

    def __reduce__(self) -> tuple[Any, ...]:
        return Token, (self._document, self._table, self._row)  # a subclass may have prefetched it


class Span(list[Token]):
    """A list of tokens that also has their text, offsets and root. No layer stores it.

    To keep one, add it to a layer: `document.add("phrase", [span])`.
    """

    __slots__ = ()

    @overload
    def __getitem__(self, at: SupportsIndex, /) -> Token: ...
    @overload
    def __getitem__(self, at: slice, /) -> "Span": ...
    def __getitem__(self, at: SupportsIndex | slice, /) -> "Token | Span":
        return Span(super().__getitem__(at)) if isinstance(at, slice) else super().__getitem__(at)

    def __contains__(self, token: object) -> bool:
        """Returns whether it has this token, or a token with this text."""
        return any(token in (member, member.text) for member in self)

    @property
    def begin(self) -> int:
        """The offset of its first character."""
        return min(token.begin for token in self._not_empty("begin"))

    @property
    def end(self) -> int:
        """The offset after its last character."""
        return max(token.end for token in self._not_empty("end"))

    @property
    def text(self) -> str:
        """The text of its tokens. A space stands for any tokens that it leaves out."""
        runs: list[list[int]] = []
        next_index = None
        for token in self:
            index = Token.index.compute(token)
            if index == next_index:
                runs[-1][1] = token.end
            else:
                runs.append([token.begin, token.end])
            next_index = index + 1
        return " ".join(self[0]._document.text[begin:end] for begin, end in runs)

    @property
    def root(self) -> Token:
        """Its token that is nearest to the root of the sentence; of several, the first."""
        depths = self._not_empty("root")[0]._tree().depths
        return min(self, key=lambda token: depths.get(token._row, math.inf))

    @property
    def sentence(self) -> Annotation | None:
        """The sentence in which it begins."""
        return self[0].sentence if self else None

    def _not_empty(self, attribute: str) -> "Span":
        """Returns the span, and raises an error if it has no tokens."""
        if not self:
            raise CaslineError(f"a span of no tokens has no {attribute}. Test it with 'if span:'.")
        return self

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Span {list(map(str, self))}>"


def structure_class(table: Table) -> type[Structure]:
    """Returns the class whose objects stand for the table's rows."""
    if table.name == "token":
        return Token
    return Annotation if table.has_offsets else Structure
