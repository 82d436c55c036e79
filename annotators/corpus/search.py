"""`casline.search`: KWIC concordances and frequency lists of an index, of files or of documents."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...pipeline import Document, Pipeline
from ...pipeline.data.document import PathLike
from ...pipeline.runs.record import RunRecord
from .concordance import Concordance, Hit, Label, as_label
from .corpora import Inputs, StreamedCorpus, as_pipeline, open_corpus
from .extraction import extract_segment
from .frequencies import FrequencyCounter
from .needs import checked_segments
from .query import CorpusQuery
from .segment import SegmentedCorpus

Names = str | Sequence[str] | None
"""Several fields: as a list, or separated by commas."""


def as_names(names: Names) -> list[str]:
    """Returns the fields that an argument names."""
    parts = names.split(",") if isinstance(names, str) else names or ()
    return [part.strip() for part in parts if part.strip()]


class Frequency(NamedTuple):
    """One row of a frequency list."""

    group: Label
    value: Label
    hits: int
    per_million: float
    tokens: int
    """The size of the group."""
    range: int
    """The number of documents that have the value."""
    dp: float | None
    """Gries's deviation of proportions, from 0 for an even spread to 1; None without hits."""


class SearchResults:
    """Yields the hits in the order of the inputs. It searches lazily, and can be iterated once."""

    def __init__(
        self, corpus: SegmentedCorpus, concordance: Concordance, counter: FrequencyCounter
    ):
        self._corpus, self._concordance, self._counter = corpus, concordance, counter
        self.sizes = Counter[Label]()
        """The number of tokens searched so far, for each group. `within` narrows it."""
        concordance.observers.append(
            lambda part, _: self.sizes.update(concordance.group_sizes(part))
        )
        self._lines = concordance.lines(corpus)

    def __iter__(self) -> Iterator[Hit]:
        return self._lines

    @property
    def record(self) -> RunRecord:
        """The documents and tokens searched so far, and the inputs that failed."""
        corpus = self._corpus
        if isinstance(corpus, StreamedCorpus) and corpus.record:
            return corpus.record
        return RunRecord(written=corpus.documents, tokens=corpus.tokens, failures=corpus.failures)

    @property
    def lacking(self) -> Counter[str]:
        """How many documents so far are without each layer or feature that was asked for."""
        return self._concordance.needs.lacking(self._corpus)

    def frequencies(self) -> list[Frequency]:
        """Returns the frequency list of the hits' values, by group, with the commonest first."""
        table, width = self._counter.count(self._corpus), len(self._counter.grouping.fields)
        totals = self._counter.group_totals()
        self.sizes = Counter({as_label(total.labels): total.tokens for total in totals})
        values_end = width + len(self._counter.readers)
        rows = []
        for row in table.rows():
            group, value = as_label(row[:width]), as_label(row[width:values_end])
            hits, per_million, *_, document_range, dp = row[values_end:]
            rows.append(
                Frequency(group, value, hits, per_million, self.sizes[group], document_range, dp)
            )
        return rows


def search(
    query: str,
    inputs: Inputs,
    pipeline: Pipeline | PathLike | None = None,
    count: Names = None,
    by: Names = None,
    context: int = 40,
    *,
    sort: str | None = None,
    sample: int | None = None,
    seed: int = 0,
    fields: Names = None,
    **options: Any,
) -> SearchResults:
    """Returns the hits of a word, phrase or CQL pattern, with `context` characters on each side.

    `inputs` are an index, files or `Document`s. Those that lack what the query needs are annotated
    first. `count` names the features for a frequency list, and `by` what to group it by. `sort` is
    `left`, `match` or `right`. The other options are those of `Pipeline.run`.
    """
    parsed, counted, groups = CorpusQuery(query), as_names(count), as_names(by)
    concordance = Concordance(
        parsed, context, sort, sample, seed, as_names(fields), counted, groups
    )
    corpus = open_corpus(inputs, concordance.needs, lambda: as_pipeline(pipeline), **options)
    return SearchResults(corpus, concordance, FrequencyCounter(parsed, counted, groups))


def hit_offsets(query: str, document: Document) -> list[list[int]]:
    """Returns the begin and end offset of each hit in a document, which is searched as it is."""
    parsed, offsets = CorpusQuery(query), []
    needs = parsed.needs()
    corpus = StreamedCorpus(document.name, iter([extract_segment([document], needs.types)[0]]))
    for segment in checked_segments(corpus, needs):
        first, stop = parsed.hits(segment).whole.T
        begin, end = segment.tokens.read("begin", first), segment.tokens.bounds(stop - 1)[1]
        offsets += [list(pair) for pair in zip(begin.tolist(), end.tolist())]
    return offsets
