"""Shows tokens and annotations in their sentences, for lists of errors and disagreements."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..pipeline import Document
from ..pipeline.formats.tokens import keyword_in_context
from .matching import Span, fragments
from .prediction import with_segments

_LONGEST_CONTEXT = 300
"""In tokens to each side, for a sentence that never ends."""
_LONGEST_PIECE = 300
"""In characters, for a long span and for the text between a relation's ends."""
_OPENING = 100
"""The characters that stand for a whole document."""


class Places:
    """Describes places in one document, which is split into sentences if it has none."""

    def __init__(self, document: Document) -> None:
        self.document = document = with_segments(document)
        self._starts = document.sentence_starts()
        firsts = np.searchsorted(document.tokens.begin, document.sentences.begin).tolist()
        self._ids = dict(zip(firsts, document.sentences.column("id").texts()))

    def token_at(self, offset: int) -> int:
        """Returns the index of the token at or after an offset, or else of the last one."""
        tokens = self.document.tokens
        return min(int(np.searchsorted(tokens.end, offset, "right")), len(tokens) - 1)

    def sentence_of(self, token: int) -> int:
        """Returns the index of a token's sentence."""
        return max(int(np.searchsorted(self._starts, token, "right")) - 1, 0)

    def sentence_tokens(self, token: int) -> range:
        """Returns the indexes of all tokens in a token's sentence."""
        sentence = self.sentence_of(token)
        return range(*self._starts[sentence : sentence + 2].tolist())

    def describe(self, spans: Sequence[Span], token: int | None = None) -> dict[str, Any]:
        """Returns the offsets, text, sentence id, word number and context of an item's spans.

        `pieces` is the context, cut so that every second piece is a span. `token` is the index of
        the first token, for words that share their offsets.
        """
        text, tokens = self.document.text, self.document.tokens
        if not spans or not len(tokens):
            place = dict.fromkeys(("begin", "end", "sentence", "word_number"))
            return place | {"text": ""} | _context([_shortened(text[:_OPENING]).strip(), "", ""])
        edges = _merged_edges(spans)
        first = self.token_at(edges[0]) if token is None else token
        last = max(self.token_at(edges[-1] - 1), first)
        opening, closing = self.sentence_tokens(first)[0], self.sentence_tokens(last)[-1]
        start = min(tokens.begin[max(opening, first - _LONGEST_CONTEXT)], edges[0])
        stop = max(tokens.end[min(closing, last + _LONGEST_CONTEXT)], edges[-1])
        before, word, after = keyword_in_context(self.document, start, edges[0], edges[-1], stop)
        inner = [text[a:b] for a, b in itertools.pairwise(edges)] if len(edges) > 2 else [word]
        ends = (" … ".join(text[a:b] for a, b in fragments(span)) for span in spans)
        return {
            "begin": edges[0],
            "end": edges[-1],
            "text": " → ".join(map(_shortened, ends)),
            "sentence": self._ids.get(opening) or str(self.sentence_of(first) + 1),
            "word_number": first - opening + 1,
        } | _context([before, *map(_shortened, inner), after])


def _merged_edges(spans: Sequence[Span]) -> list[int]:
    """Returns the begins and ends of all fragments in text order, with overlapping ones joined."""
    edges: list[int] = []
    for begin, end in sorted(fragment for span in spans for fragment in fragments(span)):
        if edges and begin < edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [begin, end]
    return edges


def _shortened(text: str) -> str:
    """Returns a text on one line, without its middle if it is long."""
    half = _LONGEST_PIECE // 2
    return re.sub(r"\s+", " ", f"{text[:half]} … {text[-half:]}" if text[2 * half :] else text)


def _context(pieces: list[str]) -> dict[str, Any]:
    """Returns the pieces of a context on one line, also as the three parts of a KWIC line."""
    pieces = [re.sub(r"\s+", " ", piece) for piece in pieces]
    parts = {"before": pieces[0], "word": "".join(pieces[1:-1]), "after": pieces[-1]}
    return parts | {"pieces": pieces}


def bracketed(pieces: Sequence[str]) -> str:
    """Returns a context as one line, with each span in square brackets."""
    return "".join(f"[{piece}]" if n % 2 and piece else piece for n, piece in enumerate(pieces))
