"""Running a query's automata over a source of columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....pipeline import Annotation, Document
from ....pipeline.arrays.kernels import Array, bare_kernel, ranges, windows
from ....pipeline.data.roles import ZONES
from ..scopes import WHOLE_TEXT
from .automaton import Automaton, TestTable, leftmost, region_label, runs_within, trace_labels
from .conditions import filter_spans, matching_spans, needs_of
from .constraints import MARKS, POSITION, START, complete_paths, evaluate_constraint
from .lexicon import texts_of
from .positions import TokenPositions, ends_of_matches
from .sources import ColumnSource, DocumentSource, spans_named
from .syntax import (
    WHOLE_MATCH,
    Condition,
    Lookaround,
    Query,
    RegionPattern,
    SpanPattern,
    TokenPattern,
    features_in,
    parts_of,
)

_STARTS_AT_ONCE = 1 << 14
"""The number of starts whose paths are followed together, for a constraint."""


class Matcher:
    """A query compiled to automata: for its pattern, its lookarounds and its regions."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.automaton = Automaton(query.pattern, ends_early=query.strategy != "longest")
        patterns = [query.pattern, *(clause.pattern for clause in query.containing)]
        self.parts = [part for pattern in patterns for part in parts_of(pattern)]
        self.span_layers = {
            part.layer for part in self.parts if isinstance(part, SpanPattern) and not part.edge
        }
        """The layers of which the query matches whole annotations."""
        self.parts += [query.within] if query.within else []
        self.contained = [Automaton(pattern, ends_early=True) for pattern in patterns[1:]]
        looks = [part for part in self.parts if isinstance(part, Lookaround)]
        regions = [part for part in self.parts if isinstance(part, RegionPattern)]
        self.inner = {id(look): Automaton(look.pattern, look.is_behind) for look in looks}
        self.inner |= {id(region): Automaton(region.pattern) for region in regions}
        self.labels: dict[str, list[SpanPattern]] = {}
        """Each of the pattern's labels, with the annotations that it may stand for."""
        for automaton in (self.automaton, *(self.inner[id(region)] for region in regions)):
            for label in filter(automaton.label_spans.__contains__, automaton.labels):
                self.labels.setdefault(label, []).extend(automaton.label_spans[label])
        scope = query.within.layer if query.within else "sentence"
        self.crosses_sentences = scope in (WHOLE_TEXT, "paragraph")

    def __reduce__(self) -> tuple[type, tuple[Query]]:
        return Matcher, (self.query,)

    def features_read(self) -> list[tuple[str, str]]:
        """Returns the (layer, feature) pairs that the query reads; the feature may be empty."""
        pairs = []
        for part in self.parts:
            if isinstance(part, SpanPattern) and part != SpanPattern(WHOLE_TEXT):
                pairs += [(part.layer, name) for name in ("", *features_in(part.condition))]
            for name in features_in(part.condition) if isinstance(part, TokenPattern) else ():
                pairs += needs_of(name)
        for name in features_in(self.query.constraint) if self.query.constraint else ():
            pairs += needs_of(name.partition(".")[2] or "word")
        return [pair for pair in dict.fromkeys(pairs) if pair[1] not in ("word", "text")]


class Matches(NamedTuple):
    """The matches of one matcher, as token ranges (first, stop)."""

    whole: Array
    labels: dict[str, Array]
    """The token ranges of each label; -1 where it matched no token."""


def within_ranges(source: ColumnSource, within: SpanPattern) -> tuple[Array, Array]:
    """Returns the token ranges of a `within` clause. Of overlapping ones, the first and longest."""
    spans = matching_spans(source, within)
    if (spans.first[1:] >= spans.stop[:-1]).all():
        return spans.first, spans.stop
    stops = np.full(source.size, -1, np.int32)
    np.maximum.at(stops, spans.first, spans.stop)
    first = leftmost(stops)
    return first, stops[first].astype(np.int64)


def _false_breaks(source: ColumnSource, matcher: Matcher) -> tuple[int, ...]:
    """Returns the sentence starts that follow a period inside an annotation that a pattern names.

    Such a break, as in the term `vit. D`, is the sentence splitter's error. An annotation of whole
    sentences, such as a paragraph, has none.
    """
    if matcher.crosses_sentences:
        return ()
    breaks: set[int] = set()
    for name in matcher.span_layers - {"sentence", *ZONES}:
        spans, starts = source.spans(name), source.sentence_starts
        low, high = starts.searchsorted(spans.first, "right"), starts.searchsorted(spans.stop)
        is_whole_sentences = (starts[low - 1] == spans.first) & (starts[high] == spans.stop)
        for row in np.flatnonzero((low < high) & ~is_whole_sentences).tolist():
            breaks.update(starts[low[row] : high[row]].tolist())
    if not breaks:
        return ()
    tokens = np.array(sorted(breaks))
    return tuple(tokens[texts_of(source.column("word", tokens - 1)) == "."].tolist())


def _positions(
    source: ColumnSource, chosen: Array | None, by_sentence: bool, false_breaks: tuple[int, ...]
) -> TokenPositions:
    """Returns the positions of the sentences or documents that lie in the chosen token ranges."""
    starts = source.sentence_starts if by_sentence else source.document_starts
    if false_breaks:
        starts = np.setdiff1d(starts, false_breaks)
    if chosen is None:
        return TokenPositions(source, starts[:-1], starts[1:])
    low, high = starts.searchsorted(chosen.T)
    units = ranges(low, high - low)
    return TokenPositions(source, starts[units], starts[units + 1])


class _MatcherRun:
    """One matcher's work on some positions: the end of its match from each, and the labels."""

    def __init__(self, matcher: Matcher, positions: TokenPositions) -> None:
        self.matcher, self.positions = matcher, positions
        automaton, query = matcher.automaton, matcher.query
        self.tests = positions.tests(automaton, matcher.inner)
        stretches = self._stretches()
        self.ends = ends_of_matches(automaton, self.tests, stretches)
        self._chosen_paths: tuple[Array, Array] | None = None
        """With a constraint: the starts that were tried, and the marks of each one's best path."""
        if query.constraint:
            self._apply_constraint(query.constraint, stretches)
        for clause, contained in zip(query.containing, matcher.contained):
            tests = positions.tests(contained, matcher.inner)
            nearest = _nearest_ends(ends_of_matches(contained, tests, positions.stretches))
            self.ends[(nearest <= self.ends) == clause.is_negative] = -1
        if query.strategy == "shortest":  # which drops the matches that have another within them
            later = np.append(_nearest_ends(self.ends)[1:], len(self.ends))
            self.ends[self.ends >= later] = -1

    def _stretches(self) -> Array:
        """Returns the position ranges that a match must stay within, and may be found in."""
        query, positions = self.matcher.query, self.positions
        stretches, source = positions.stretches, positions.source
        if query.within and query.within != SpanPattern(WHOLE_TEXT):
            stretches = positions.locate(*within_ranges(source, query.within))
        elif query.containing and isinstance(query.pattern, SpanPattern):  # it may be a paragraph
            stretches = positions.locate(source.document_starts[:-1], source.document_starts[1:])
        if len(self.tests.ends):
            return stretches
        automaton = self.matcher.automaton
        is_token_test = [isinstance(test, TokenPattern) for test in automaton.tests]
        is_takeable = np.asarray(self.tests.holds[is_token_test].any(axis=0))
        return runs_within(stretches, is_takeable, automaton.shortest)

    def _apply_constraint(self, constraint: Condition, stretches: Array) -> None:
        """Changes each start's end to that of the best way to match that meets the constraint."""
        automaton, positions = self.matcher.automaton, self.positions
        starts = np.flatnonzero(self.ends > np.arange(len(self.ends)))
        limits = stretches[stretches[:, 0].searchsorted(starts, "right") - 1, 1]
        best = np.full((len(starts), MARKS + 2 * len(automaton.labels)), -1, np.int32)
        for rows in windows(len(starts), _STARTS_AT_ONCE):
            for paths in complete_paths(automaton, self.tests, starts[rows], limits[rows]):
                paths = paths[paths[:, POSITION] > starts[rows][paths[:, START]]]
                matched = np.stack([starts[rows][paths[:, START]], paths[:, POSITION]], axis=1)
                labels = {WHOLE_MATCH: positions.token_ranges(positions.index_at[matched])}
                labels |= self._labels_at(paths[:, MARKS:])
                paths = paths[evaluate_constraint(positions.source, constraint, labels)]
                _keep_best(best[rows], paths, automaton.ends_early)
        self.ends[:] = -1
        self.ends[starts] = best[:, POSITION]
        self._chosen_paths = starts, best[:, MARKS:]

    def labels(self, indexes: Array) -> dict[str, Array]:
        """Returns each label's token range in the matches that start at these token indexes."""
        if not self.matcher.labels or not len(indexes):
            return {label: np.zeros((0, 2), np.int64) for label in self.matcher.labels}
        starts, automaton = self.positions.position_of[indexes], self.matcher.automaton
        if self._chosen_paths:
            tried, marks = self._chosen_paths
            return self._labels_at(marks[tried.searchsorted(starts)])
        matched = np.stack([starts, self.ends[starts]], axis=1)
        return self._labels_at(_trace(automaton, self.tests, matched))

    def _labels_at(self, marks: Array) -> dict[str, Array]:
        """Returns the token range of each label, or -1, given the main automaton's marks."""
        matcher, positions = self.matcher, self.positions
        labels = {label: np.full((len(marks), 2), -1) for label in matcher.labels}

        def fill(automaton: Automaton, rows: Array, marks: Array) -> None:
            """Fills `labels` for these rows from an automaton, and then from its regions'."""
            pairs = {label: marks[:, 2 * n : 2 * n + 2] for n, label in enumerate(automaton.labels)}
            has_tokens = {label: pair[:, 0] < pair[:, 1] for label, pair in pairs.items()}
            for label in automaton.label_spans:
                indexes = positions.index_at[pairs[label][has_tokens[label]]]
                labels[label][rows[has_tokens[label]]] = positions.token_ranges(indexes)
            for number, span in enumerate(automaton.spans):
                inner, label = matcher.inner.get(id(span)), region_label(number)
                if inner and inner.labels and has_tokens[label].any():
                    inside = pairs[label][has_tokens[label]].astype(np.int64)
                    tests = positions.tests(inner, matcher.inner)
                    fill(inner, rows[has_tokens[label]], _trace(inner, tests, inside))

        fill(matcher.automaton, np.arange(len(marks)), marks)
        return labels


def _trace(automaton: Automaton, tests: TestTable, matched: Array) -> Array:
    """Returns the marks of the first and greediest path through each of the position ranges."""
    return trace_labels(automaton.states, automaton.start, tests, matched, len(automaton.labels))


def _keep_best(best: Array, paths: Array, prefers_short: bool) -> None:
    """Stores each path in its start's row of `best`, if it ends later or, if so asked, earlier."""
    ends = paths[:, POSITION]
    paths = paths[np.argsort(ends if prefers_short else -ends, kind="stable")]
    paths = paths[np.unique(paths[:, START], return_index=True)[1]]
    old, new = best[paths[:, START], POSITION], paths[:, POSITION]
    paths = paths[(old < 0) | (new < old if prefers_short else new > old)]
    best[paths[:, START]] = paths


def _nearest_ends(ends: Array) -> Array:
    """Returns for each position the earliest end of a match that starts there or later."""
    return np.minimum.accumulate(np.where(ends < 0, len(ends), ends)[::-1])[::-1]


def find(document: Document, matchers: Sequence[Matcher], overlap: bool = False) -> list[Matches]:
    """Returns the matches of each matcher in a document, as `find_in` does."""
    return find_in(DocumentSource(document), matchers, overlap)


def find_in(
    source: ColumnSource,
    matchers: Sequence[Matcher],
    overlap: bool = False,
    chosen: Array | None = None,
) -> list[Matches]:
    """Returns the matches of each matcher, with the matchers competing for tokens.

    From the left, the longest match wins, and then that of the first matcher. With `overlap`, a
    match may start within an earlier one, if it goes on beyond that. `chosen` limits the search to
    some token ranges. They must be whole sentences that cut no annotation of the `span_layers`,
    and whole documents for a matcher that crosses sentences.
    """
    # Matchers that see the same sentences share their positions, and so their token tests.
    splits = [
        (not matcher.crosses_sentences, _false_breaks(source, matcher)) for matcher in matchers
    ]
    shared = {split: _positions(source, chosen, *split) for split in set(splits)}
    runs = [_MatcherRun(matcher, shared[split]) for matcher, split in zip(matchers, splits)]
    size = len(runs[0].positions.tokens) if runs else 0
    best_stop, winner = np.zeros(size, np.int32), np.zeros(size, np.int32)
    for number, run in enumerate(runs):
        positions = run.positions
        _prefer_longer(
            run.ends, positions.position_of, positions.index_at, number, best_stop, winner
        )
    if overlap and all(matcher.query.strategy == "traditional" for matcher in matchers):
        starts = np.flatnonzero(best_stop)
    elif overlap:
        starts = np.flatnonzero(np.diff(np.maximum.accumulate(best_stop), prepend=0))
    else:
        starts = leftmost(best_stop)
    results = []
    for number, run in enumerate(runs):
        won = starts[winner[starts] == number]
        whole = run.positions.token_ranges(np.stack([won, best_stop[won]], axis=1))
        results.append(Matches(whole, run.labels(won)))
    return results


@bare_kernel
def _prefer_longer(
    ends: Array, position_of: Array, index_at: Array, number: int, best: Array, winner: Array
) -> None:
    """Updates each token's `best` stop and `winner` where matcher `number` matches farther."""
    for index, position in enumerate(position_of):
        if ends[position] > position and index_at[ends[position]] > best[index]:
            best[index], winner[index] = index_at[ends[position]], number


def annotations_at(
    document: Document, spans: list[SpanPattern], token_ranges: Array
) -> list[Annotation | None]:
    """Returns for each token range the annotation that one of `spans` matches there, or None."""
    source, by_range = DocumentSource(document), dict[tuple[int, ...], Annotation]()
    for span in spans:
        layer = spans_named(document, span.layer)
        is_text = span.layer == WHOLE_TEXT  # whose features are the metadata
        candidates = source.spans(WHOLE_TEXT) if is_text else source.spans_of(layer)
        matching = filter_spans(candidates, span)
        keys = zip(matching.first.tolist(), matching.stop.tolist())
        for annotation, key in zip(layer.take(matching.rows), keys):
            by_range.setdefault(key, annotation)
    return list(map(by_range.get, map(tuple, token_ranges.tolist())))
