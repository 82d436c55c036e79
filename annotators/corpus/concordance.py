"""KWIC concordances: a query's hits with their context, in order, sorted or sampled."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array, ranges, starts_of, windows
from ..extract.cql.lexicon import fold, texts_of
from ..extract.cql.sources import attribute_column
from .attributes import AttributeReader
from .needs import checked_segments
from .phrases import Phrases
from .query import CorpusQuery, Hits
from .segment import Segment, SegmentedCorpus
from .subcorpus import Grouping, span_attribute

SORT_ORDERS = ("left", "match", "right")
SORTED_WORDS = 8
"""How many words of context decide the order."""
_HIT_COLUMNS = ("document", "begin", "end", "left", "text", "right", "sentence")
_LINES_AT_ONCE = 20_000
_WHITE_SPACE = re.compile(r"\s+")
Label = str | tuple[str, ...]
"""The value of one field, or a tuple for several."""


class Hit(NamedTuple):
    """One match with its left and right context: a line of a KWIC concordance."""

    document: str
    begin: int
    end: int
    left: str
    text: str
    right: str
    value: Label | None
    """The match's value of the feature that is counted."""
    group: Label
    """Its value of the metadata or feature that the counts are grouped `by`."""
    metadata: dict[str, str]
    sentence: str | int
    """The id of its sentence or, if that has none, its number in the document from 1."""
    fields: tuple[str, ...]
    """Its values of the `fields` that were asked for."""


def as_label(values: Sequence[str]) -> Label:
    """Returns the value of a single field, an empty string for none, and else a tuple."""
    return tuple(values) if len(values) > 1 else "".join(values)


class Concordance:
    """Finds the lines of a concordance. Its counts grow as the lines are taken."""

    def __init__(
        self,
        query: CorpusQuery,
        context: int = 40,
        sort: str | None = None,
        sample: int | None = None,
        seed: int = 0,
        fields: Sequence[str] = (),
        count: Sequence[str] = (),
        by: Sequence[str] = (),
    ) -> None:
        if sort not in (None, *SORT_ORDERS):
            raise CaslineError(f"--sort {sort}: choose from {', '.join(SORT_ORDERS)}.")
        if min(context, sample or 0, seed) < 0:
            raise CaslineError("the context, the sample's size and its seed cannot be negative.")
        self._query, self.context = query, context
        self._sort, self.sample, self.seed = sort, sample, seed
        self.fields = list(fields)
        self._readers, self._grouping = list(map(AttributeReader, count)), Grouping(by)
        self.needs = query.needs(*map(span_attribute, fields), *count, *self._grouping.attributes)
        self.hits = 0
        """The number of hits in the segments searched, whether or not their lines were taken."""
        self.is_complete = False
        """Whether all the corpus was searched."""
        self.observers: list[Callable[[Segment, Hits], None]] = []
        """Each is called with every segment that is searched, and with all its hits."""

    def _segment_hits(self, corpus: SegmentedCorpus) -> Generator[tuple[Segment, Hits], None, None]:
        """Yields each segment that has hits, with those."""
        for segment in checked_segments(corpus, self.needs):
            hits = self._query.hits(segment)
            self.hits += len(hits.whole)
            for observe in self.observers:
                observe(segment, hits)
            if len(hits.whole):
                yield segment, hits
        self.is_complete = True

    def lines(
        self, corpus: SegmentedCorpus, limit: int | None = None, counts_all: bool = False
    ) -> Iterator[Hit]:
        """Yields up to `limit` lines. With `counts_all`, it then searches on to count the hits."""
        searched = self._segment_hits(corpus)
        chosen = searched if self.sample is None else _sample(searched, self.sample, self.seed)
        if self._sort:
            yield from self._sorted_lines(list(chosen), limit)
            return
        for segment, hits in chosen:
            count = len(hits.whole) if limit is None else min(limit, len(hits.whole))
            for rows in windows(count, _LINES_AT_ONCE):
                yield from self._lines(segment, _take(hits, rows))
            limit = None if limit is None else limit - count
            if limit == 0 and not counts_all:
                searched.close()
                return

    def _sorted_lines(self, parts: list[tuple[Segment, Hits]], limit: int | None) -> Iterator[Hit]:
        """Yields the first lines in the order of `--sort`, which ignores case and accents."""
        if not parts:
            return
        keys = [self._sort_words(segment, hits.whole) for segment, hits in parts]
        lengths = np.concatenate([np.diff(key.starts) for key in keys])
        codes = np.concatenate([key.codes for key in keys])
        sort_keys = Phrases(codes, starts_of(lengths), keys[0].lexicon).sort_keys(fold)
        order = sort_keys.argsort(kind="stable")[:limit]
        firsts = starts_of([len(hits.whole) for _, hits in parts])
        for window in windows(len(order), _LINES_AT_ONCE):
            rows = order[window]
            numbers, lines = firsts.searchsorted(rows, "right") - 1, dict[int, Hit]()
            for number in np.unique(numbers).tolist():
                (segment, hits), taken = parts[number], rows[numbers == number]
                lines.update(
                    zip(taken.tolist(), self._lines(segment, _take(hits, taken - firsts[number])))
                )
            yield from map(lines.__getitem__, rows.tolist())

    def _sort_words(self, segment: Segment, whole: Array) -> Phrases:
        """Returns the words that each hit is sorted by. The left context is read backwards."""
        first, stop = whole.T
        starts = segment.document_starts
        following = starts.searchsorted(first, "right")
        if self._sort == "left":
            lengths = np.minimum(first - starts[following - 1], SORTED_WORDS)
            tokens = -ranges(1 - first, lengths)
        elif self._sort == "right":
            lengths = np.minimum(starts[following] - stop, SORTED_WORDS)
            tokens = ranges(stop, lengths)
        else:
            lengths = stop - first
            tokens = ranges(first, lengths)
        codes = segment.column("word", tokens).codes
        return Phrases(codes, starts_of(lengths), segment.vocabulary["word"])

    def _lines(self, segment: Segment, hits: Hits) -> Iterator[Hit]:
        """Returns the lines of some hits of a segment. The context stays within the document."""
        first, stop = hits.whole.T
        begin, end = segment.tokens.read("begin", first), segment.tokens.bounds(stop - 1)[1]
        documents = segment.documents_at(first)
        low, high = segment.documents.bounds(documents)
        context = min(self.context, segment.text.length)
        start = np.minimum(np.maximum(begin - context, low), begin)
        texts = segment.text.slices(start, np.maximum(np.minimum(end + context, high), end))
        parts = map(_cut_line, texts, (begin - start).tolist(), (end - start).tolist())
        shift = segment.documents.read("offset", documents) - low
        metadata = _metadata(segment, documents)
        fields = [_field_values(segment, name, first, metadata) for name in self.fields]
        return map(
            Hit,
            [record["document"] for record in metadata],
            (begin + shift).tolist(),
            (end + shift).tolist(),
            *zip(*parts),
            self._values(segment, hits.targets),
            self._groups(segment, first),
            metadata,
            _sentence_labels(segment, first, documents),
            zip(*fields) if fields else [()] * len(first),
        )

    def _values(self, segment: Segment, targets: Array) -> list[Label | None]:
        """Returns each hit's `Hit.value`."""
        columns = [reader.phrases(segment, *targets.T).texts() for reader in self._readers]
        return [as_label(row) or None for row in zip(*columns)] or [None] * len(targets)

    def _groups(self, segment: Segment, tokens: Array) -> list[Label]:
        """Returns each token's `Hit.group`."""
        if not self._grouping.fields:
            return [""] * len(tokens)
        numbers, labels = self._grouping.groups_at(segment, tokens), list(self._grouping.numbers)
        return [as_label(labels[number]) for number in numbers.tolist()]

    def group_sizes(self, segment: Segment) -> Counter[Label]:
        """Returns the number of tokens that the query searches in a segment, for each group."""
        runs = self._query.searched_ranges(segment).split_by(segment, self._grouping.attributes)
        if not self._grouping.fields:
            return Counter({"": runs.size})
        sizes = Counter[Label]()
        for label, size in zip(
            self._groups(segment, runs.first), (runs.stop - runs.first).tolist()
        ):
            sizes[label] += size
        return sizes


def _cut_line(line: str, begin: int, end: int) -> tuple[str, ...]:
    """Returns the left context, the match and the right context, with single spaces."""
    parts = line[:begin], line[begin:end], line[end:]
    if line.isprintable() and "  " not in line:  # no other white space is printable
        return parts
    return tuple(_WHITE_SPACE.sub(" ", part) for part in parts)


def _field_values(
    segment: Segment, field: str, tokens: Array, metadata: list[dict[str, str]]
) -> list[str]:
    """Returns a field's value at each token, given the metadata of each token's document."""
    if "." in field:
        return list(texts_of(attribute_column(segment, field, tokens)))
    key = segment.metadata_field(field)
    return [record.get(key, "") for record in metadata]


def _take(hits: Hits, rows: Array | slice) -> Hits:
    return Hits(hits.whole[rows], hits.targets[rows])


def _sample(
    parts: Iterator[tuple[Segment, Hits]], size: int, seed: int
) -> Iterator[tuple[Segment, Hits]]:
    """Yields a random sample of the hits, in their order.

    Each hit draws a number in turn and the smallest win, so the segments' sizes do not matter.
    """
    numbers, kept = np.random.PCG64(seed), list[tuple[Segment, Hits, Array]]()
    for segment, hits in parts:
        kept.append((segment, hits, numbers.random_raw(len(hits.whole))))
        drawn = np.concatenate([draws for _, _, draws in kept])
        if len(drawn) > size:
            bound = np.partition(drawn, size)[size]
            kept = [
                (part, _take(part_hits, draws < bound), draws[draws < bound])
                for part, part_hits, draws in kept
                if (draws < bound).any()
            ]
    yield from ((segment, hits) for segment, hits, _ in kept)


def _metadata(segment: Segment, documents: Array) -> list[dict[str, str]]:
    """Returns the metadata of each of these documents, as one dictionary for each distinct one."""
    rows = list(dict.fromkeys(documents.tolist()))
    records: dict[int, dict[str, str]] = {row: {} for row in rows}
    indexes = np.array(rows)
    for name, (codes, lexicon) in segment.metadata.items():
        values = lexicon.values
        for row, code in zip(rows, codes[indexes].tolist()):
            if code >= 0:
                records[row][name] = values[code]
    return [records[row] for row in documents.tolist()]


def _sentence_labels(segment: Segment, tokens: Array, documents: Array) -> list[str | int]:
    """Returns the `Hit.sentence` of each token, given the row of its document."""
    starts = segment.sentence_starts
    before = starts.searchsorted(segment.documents.read("first", documents))
    numbers = (starts.searchsorted(tokens, "right") - before).tolist()
    if "sentence" not in segment.layers or "id" not in segment.layers["sentence"].features:
        return list(numbers)
    ids = texts_of(attribute_column(segment, "sentence.id", tokens))
    return [sentence_id or number for sentence_id, number in zip(ids, numbers)]


def concordance_table(
    lines: Iterator[Hit], fields: Sequence[str]
) -> tuple[list[str], Iterator[tuple[object, ...]]]:
    """Returns a concordance's header and rows."""
    rows = (
        (hit.document, hit.begin, hit.end, hit.left, hit.text, hit.right, hit.sentence, *hit.fields)
        for hit in lines
    )
    return [*_HIT_COLUMNS, *fields], rows
