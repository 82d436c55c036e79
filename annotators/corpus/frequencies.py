"""Frequency lists of a query's hits, by group, with range and Gries's DP as their dispersion."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.index import Index, hash_spans
from ...pipeline.arrays.kernels import Array, kernel, starts_of
from ..extract.cql.lexicon import Lexicon
from .attributes import AttributeReader
from .needs import checked_segments
from .ordering import order_by
from .phrases import Phrases
from .query import CorpusQuery
from .segment import Segment, SegmentedCorpus
from .subcorpus import Grouping
from .tables import ResultColumn, ResultTable

_HASH_FACTOR = 0x2545F4914F6CDD1D


class GroupTotal(NamedTuple):
    """The hits of all values in one group."""

    labels: tuple[str, ...]
    hits: int
    tokens: int


def check_frequency_options(sort: str | None, sample: int | None, fields: Sequence[str]) -> None:
    """Raises an error if a frequency list was given an option that only a concordance has."""
    for name, value in (("sort", sort), ("sample", sample), ("fields", fields)):
        if value:
            raise CaslineError(f"--{name} is for a concordance. Drop it, or drop --count and --by.")


@kernel
def _dispersion(
    rows: Array, run_parts: Array, run_starts: Array, shares: Array, counts: Array
) -> tuple[Array, Array]:
    """Returns each row's number of parts and its DP, given the row of each hit.

    The hits come in runs of one part each, and those of one row must come part by part. `shares`
    are the parts' shares of their group's tokens, and `counts` the rows' numbers of hits. DP is 1
    minus the sum, over the parts with hits, of the smaller of the observed and the expected share.
    """
    last_part, pending = np.full(len(counts), -1, np.int32), np.zeros(len(counts), np.int64)
    part_counts, deviation = np.zeros(len(counts), np.int64), np.ones(len(counts))
    for run, part in enumerate(run_parts):
        for row in rows[run_starts[run] : run_starts[run + 1]]:
            if last_part[row] != part:
                if pending[row]:
                    deviation[row] -= min(pending[row] / counts[row], shares[last_part[row]])
                last_part[row], pending[row] = part, 0
                part_counts[row] += 1
            pending[row] += 1
    for row in range(len(counts)):
        if pending[row]:
            deviation[row] -= min(pending[row] / counts[row], shares[last_part[row]])
    return part_counts, deviation


class FrequencyCounter:
    """Counts the values of a query's hits, by group.

    DP compares the hits' spread over corpus parts. A part is what one document has of one group,
    such as one speaker's turns in one debate, and a run is an unbroken range of a part's tokens.
    """

    def __init__(self, query: CorpusQuery, count: Sequence[str], by: Sequence[str] = ()) -> None:
        """Without `count`, each group gets one row; without `by` either, words are counted."""
        count = count or ([] if by else ["word"])
        self._query, self.grouping = query, Grouping(by)
        self.readers = list(map(AttributeReader, count))
        self.needs = query.needs(*count, *self.grouping.attributes)
        self._row_numbers = Index()
        self._values: list[list[Phrases]] = [[] for _ in count]
        """For each counted attribute, the value of each row, in pieces."""
        nothing: Array = np.zeros(0, np.int32)
        self._row_groups, self._hit_rows = [nothing], [nothing]
        self._run_parts, self._run_hits = [nothing], [nothing]
        """For each unbroken run of a part's tokens: that part, and the number of hits."""
        self._part_groups, self._part_sizes = [nothing], [nothing]
        self._parts = 0

    def count(self, corpus: SegmentedCorpus, limit: int | None = None) -> ResultTable:
        """Returns the frequency list: by group, with the commonest value of each first."""
        for segment in checked_segments(corpus, self.needs):
            self._add(segment)
        return self._table(limit)

    def _add(self, segment: Segment) -> None:
        """Counts a segment's hits, and the tokens that were searched in each of its parts."""
        runs = self._query.searched_ranges(segment).split_by(segment, self.grouping.attributes)
        if not len(runs.first):
            return
        run_groups = self.grouping.groups_at(segment, runs.first)
        run_parts, first_runs = Index().add(segment.documents_at(runs.first) << 32 | run_groups)
        self._part_groups.append(run_groups[first_runs])
        self._part_sizes.append(np.bincount(run_parts, runs.stop - runs.first))
        whole, targets = self._query.hits(segment)
        hits_per_run = np.diff(whole[:, 0].searchsorted(runs.first), append=len(whole))
        hit_groups = run_groups.repeat(hits_per_run)
        values = [reader.phrases(segment, *targets.T) for reader in self.readers]
        keys = hit_groups
        for codes, starts, _ in values:
            keys = keys * _HASH_FACTOR + hash_spans(codes.astype(np.int32), starts[:-1], starts[1:])
        rows, first_hits = self._row_numbers.add(keys)
        for pieces, phrases in zip(self._values, values):
            pieces.append(phrases.take(first_hits))
        self._row_groups.append(hit_groups[first_hits])
        self._hit_rows.append(rows.astype(np.int32))
        self._run_parts.append(run_parts + self._parts)
        self._run_hits.append(hits_per_run)
        self._parts += len(first_runs)

    def _sum_by_group(self, values: Array) -> Array:
        """Returns each group's sum of a value that is given for each part."""
        groups = np.concatenate(self._part_groups)
        return np.bincount(groups, values, len(self.grouping.numbers)).astype(np.int64)

    def group_totals(self) -> list[GroupTotal]:
        """Returns all groups in order, with their hits and tokens."""
        run_parts, run_hits = np.concatenate(self._run_parts), np.concatenate(self._run_hits)
        hits_per_part = np.bincount(run_parts, weights=run_hits, minlength=self._parts)
        hits = self._sum_by_group(hits_per_part)
        sizes = self._sum_by_group(np.concatenate(self._part_sizes))
        totals = list(map(GroupTotal, self.grouping.numbers, hits.tolist(), sizes.tolist()))
        return [totals[number] for number in self.grouping.ranks().argsort().tolist()]

    def _table(self, limit: int | None) -> ResultTable:
        """Returns the first rows of the list. A group with no hits has a row with no value."""
        fields, part_sizes = self.grouping.fields, np.concatenate(self._part_sizes)
        sizes, groups = self._sum_by_group(part_sizes), np.concatenate(self._row_groups)
        empty_groups = np.flatnonzero(np.bincount(groups, minlength=len(sizes)) == 0)
        groups = np.append(groups, empty_groups) if fields else groups
        hit_rows, counts = np.concatenate(self._hit_rows), np.zeros(len(groups), np.int64)
        np.add.at(counts, hit_rows, 1)  # `bincount` would copy the rows at twice their size
        shares = part_sizes / sizes[np.concatenate(self._part_groups)]
        run_parts = np.concatenate(self._run_parts, dtype=np.int64)
        run_starts = starts_of(np.concatenate(self._run_hits))
        part_counts, deviation = _dispersion(hit_rows, run_parts, run_starts, shares, counts)
        values = [
            _joined(pieces, len(groups), reader.lexicon)
            for pieces, reader in zip(self._values, self.readers)
        ]
        keys = (phrases.sort_keys() for phrases in values)
        commonest_first = counts.max(initial=0) - counts
        order = order_by(self.grouping.ranks()[groups], commonest_first, *keys)[:limit]
        groups, hits = groups[order], counts[order]
        labels = [Lexicon.of([key[n] for key in self.grouping.numbers]) for n in range(len(fields))]
        measures = {
            "hits": hits,
            "per million": (hits * 1e6 / sizes[groups]).round(2),
            **({"tokens": sizes[groups]} if fields else {}),
            "range": part_counts[order],
            "dp": np.where(hits > 0, deviation[order].clip(0).round(4), np.nan),
        }
        names = [*(field.text for field in fields), *(reader.attribute for reader in self.readers)]
        columns: list[ResultColumn] = [Phrases.of_codes(groups, lexicon) for lexicon in labels]
        columns += [*(phrases.take(order) for phrases in values), *measures.values()]
        figures = {"hits": len(hit_rows), "tokens": int(sizes.sum())}
        return ResultTable([*names, *measures], columns, len(counts), figures)


def _joined(pieces: list[Phrases], count: int, lexicon: Lexicon) -> Phrases:
    """Returns the pieces' phrases, followed by empty ones up to `count`."""
    nothing = np.zeros(0, np.int32)
    lengths = np.concatenate([nothing, *(np.diff(piece.starts) for piece in pieces)])
    codes = np.concatenate([nothing, *(piece.codes for piece in pieces)])
    return Phrases(codes, starts_of(np.pad(lengths, (0, count - len(lengths)))), lexicon)
