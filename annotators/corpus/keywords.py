"""Keywords: the words that one part of a corpus has more often than the rest, or than another."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array
from ...pipeline.errors import located, suggest
from ..extract.cql.conditions import evaluate_tokens, needs_of
from ..extract.cql.lexicon import Lexicon, texts_of
from ..extract.cql.parser import parse_condition
from ..extract.cql.sources import attribute_column
from ..extract.cql.syntax import BooleanCondition, Comparison, Condition, features_in
from . import measures
from .attributes import AttributeReader, WordCounts
from .needs import Needs, checked_segments
from .ordering import order_by
from .phrases import Phrases
from .segment import Segment, SegmentedCorpus
from .subcorpus import TokenRanges, span_attribute
from .tables import ResultColumn, ResultTable

_VALUES_SHOWN = 20


def _with_span_attributes(condition: Condition) -> Condition:
    """Returns a condition on metadata as one on tokens: `author` becomes `text.author`."""
    if isinstance(condition, Comparison):
        return replace(condition, feature=span_attribute(condition.feature))
    return BooleanCondition(
        condition.operator, tuple(map(_with_span_attributes, condition.operands))
    )


class KeywordCounter:
    """Compares the frequencies in a focus with those in a reference."""

    def __init__(self, focus: str | None, count: str = "lemma") -> None:
        """`focus` is a condition such as `author="Fontane"`; None is the whole corpus."""
        focus = focus and normalize("NFC", focus)  # as a segment's values are
        with located("--focus"):
            self._focus = _with_span_attributes(parse_condition(focus)) if focus else None
        self._focus_text, self._count = focus, count
        self._attributes = features_in(self._focus) if self._focus else []
        self.reference_needs = Needs(needs_of(count))
        self.needs = Needs(pair for name in (count, *self._attributes) for pair in needs_of(name))
        self._seen_values: set[str] = set()
        """The values of the focus's first field where it did not hold, to suggest one of them."""

    def count(
        self,
        corpus: SegmentedCorpus,
        reference: SegmentedCorpus | None = None,
        min_frequency: int = 1,
        limit: int | None = None,
    ) -> ResultTable:
        """Returns the focus's words, from the most overused to the most underused.

        Without a `reference`, the focus is compared with the rest of the corpus.
        """
        if not self._focus and not reference:
            raise CaslineError(
                "there is nothing to compare. "
                """Give --focus, as in 'author="Fontane"', or --reference."""
            )
        reader = AttributeReader(self._count)
        focus, whole = WordCounts(reader), WordCounts(reader)
        for segment in checked_segments(corpus, self.needs):
            focus.add(segment, self._focus_ranges(segment, is_empty_so_far=not focus.tokens))
            if not reference:
                whole.add(segment)
        if not focus.tokens:
            raise self._empty_focus_error()
        codes = np.flatnonzero(focus.counts >= max(min_frequency, 1))
        frequencies = focus.counts[codes]
        if reference:
            others, other_tokens = self._count_in(
                reference, Lexicon.of(reader.lexicon.decode(codes))
            )
        else:
            others, other_tokens = whole.counts[codes] - frequencies, whole.tokens - focus.tokens
        if not other_tokens:
            raise CaslineError(
                "no text is left to compare with. Narrow --focus, or give a --reference."
            )
        counts = frequencies, focus.tokens, others, other_tokens
        likelihood = measures.log_likelihood(*counts)
        is_overused = frequencies / focus.tokens >= others / other_tokens
        keywords = Phrases.of_codes(codes, reader.lexicon)
        keyness = measures.descending_key(np.where(is_overused, likelihood, -likelihood))
        columns: dict[str, ResultColumn] = {
            "keyword": keywords,
            "frequency": frequencies,
            "reference_frequency": others,
            "log_likelihood": likelihood.round(measures.PLACES),
            "log_ratio": measures.log_ratio(*counts).round(measures.PLACES),
        }
        figures = {"tokens": focus.tokens, "reference_tokens": other_tokens}
        table = ResultTable(list(columns), list(columns.values()), len(codes), figures)
        return table.take(order_by(keyness, keywords.sort_keys())[:limit])

    def _focus_ranges(self, segment: Segment, is_empty_so_far: bool) -> TokenRanges | None:
        """Returns the part of a segment that is in focus, or None for all of it."""
        if not self._focus or not segment.size:
            return None
        starts = segment.document_starts
        runs = TokenRanges(starts[:-1], starts[1:]).split_by(segment, self._attributes)
        if is_empty_so_far and len(self._seen_values) < 10_000:
            self._seen_values.update(
                texts_of(attribute_column(segment, self._attributes[0], runs.first))
            )
        return runs.take(evaluate_tokens(segment, self._focus, runs.first))

    def _empty_focus_error(self) -> CaslineError:
        """Returns the error for a focus without a token, with values that would have some."""
        if not self._focus:
            return CaslineError("the corpus has no words. Check the path.")
        values, hint = sorted(self._seen_values - {""}), ""
        if isinstance(self._focus, Comparison) and self._focus.operator == "=":
            wanted = self._focus.value.casefold()
            similar = [value for value in values if wanted in value.casefold()]
            hint = " A value must match whole. " + suggest(
                self._focus.value, (similar or values)[:_VALUES_SHOWN]
            )
        return CaslineError(f"--focus {self._focus_text} selects no text.{hint}")

    def _count_in(self, reference: SegmentedCorpus, words: Lexicon) -> tuple[Array, int]:
        """Returns these words' frequencies in the reference corpus, and its number of tokens."""
        reader = AttributeReader(self._count)
        counts = WordCounts(reader)
        with located(reference.title):
            for segment in checked_segments(reference, self.reference_needs):
                counts.add(segment)
        return np.append(counts.counts, 0)[reader.lexicon.find(words)], counts.tokens
