"""A user's query, which is a CQL pattern or a bare phrase, and the part that it searches."""

import re
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import regex

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array
from ...pipeline.config.languages import default_language, language_of
from ...pipeline.errors import located
from ..extract.cql.conditions import evaluate_tokens, needs_of
from ..extract.cql.lexicon import texts_of
from ..extract.cql.matching import Matcher, within_ranges
from ..extract.cql.parser import parse
from ..extract.cql.syntax import (
    TARGET,
    Alternation,
    Comparison,
    Concatenation,
    Query,
    SpanPattern,
    TokenPattern,
    metadata_conditions,
)
from ..extract.scopes import WHOLE_TEXT
from .needs import Needs
from .planning import find_matches
from .segment import Segment
from .subcorpus import TokenRanges


class Hits(NamedTuple):
    """A query's matches in a segment, as ranges of tokens."""

    whole: Array
    targets: Array
    """The part of each that is counted: the label `target`, or else all. -1 if that is empty."""


def is_pattern(query: str) -> bool:
    """Returns whether a query is a CQL pattern, as opposed to a bare word or phrase."""
    return bool(re.search(r'["\[<]', query))


class CorpusQuery:
    """A CQL pattern, or a bare word or phrase that matches in any case."""

    def __init__(self, text: str) -> None:
        if not text.strip():
            raise CaslineError("the query is empty. Give a word, or a pattern.")
        self.text = text = normalize("NFC", text)  # as a segment's values are
        with located("the query"):
            self._matcher = Matcher(parse(text)) if is_pattern(text) else None

    def needs(self, *attributes: str) -> Needs:
        """Returns what a corpus must have for this query, and for these further attributes."""
        pairs = self._matcher.features_read() if self._matcher else []
        return Needs([*pairs, *(pair for name in attributes for pair in needs_of(name))])

    def hits(self, segment: Segment) -> Hits:
        """Returns the hits in a segment, in order. They may overlap, but none is within another."""
        if self._matcher:
            whole, labels = find_matches(segment, self._matcher)
            return Hits(whole, labels.get(TARGET, whole))
        languages = texts_of(segment.spans(WHOLE_TEXT).column("language"))
        parts = []
        for language in dict.fromkeys(languages.tolist()):
            matcher = _phrase_matcher(self.text, language_of(language))
            whole = find_matches(segment, matcher).whole
            parts.append(whole[(languages == language)[segment.documents_at(whole[:, 0])]])
        whole = np.concatenate(parts)
        whole = whole[whole[:, 0].argsort(kind="stable")]
        return Hits(whole, whole)

    def searched_ranges(self, segment: Segment) -> TokenRanges:
        """Returns the subcorpus that `within` and conditions on metadata select in a segment."""
        query = self._matcher.query if self._matcher else None
        within = query.within if query else None
        first, stop = within_ranges(segment, within or SpanPattern(WHOLE_TEXT))
        for condition in metadata_conditions(query) if query else ():
            holds = evaluate_tokens(segment, condition, first)
            first, stop = first[holds], stop[holds]
        return TokenRanges(first, stop)


@lru_cache(100)
def _phrase_matcher(query: str, language: str | None) -> Matcher:
    """Returns a matcher for a bare phrase, tokenized as the language's text is, in any case.

    It accepts two tokenizations, since `U.S.` loses its period at the end of a sentence.
    """
    from ...pipeline import Pipeline
    from ...pipeline.loading.choosing import bundled_pipelines

    model = bundled_pipelines().get(language or default_language())
    tokenize = Pipeline.of("whitespace_tokenizer", model=model, language=language)
    at_end, within = tokenize(query).words.texts(), tokenize(f"{query} x").words.texts()[:-1]
    first, second = (
        Concatenation(
            tuple(TokenPattern(Comparison("word", "=", regex.escape(word), "c")) for word in words)
        )
        for words in (at_end, within)
    )
    return Matcher(Query(first if first == second else Alternation((first, second))))
