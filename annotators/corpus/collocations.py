"""Collocations of a query's hits, by a window or by dependency relations (a word sketch)."""

from collections.abc import Iterator

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array, ranges, windows
from ...pipeline.errors import located
from ..extract.cql.conditions import evaluate_tokens
from ..extract.cql.lexicon import Lexicon
from ..extract.cql.parser import parse_condition
from . import measures
from .attributes import AttributeReader, WordCounts
from .needs import checked_segments
from .ordering import order_by
from .phrases import Phrases
from .query import CorpusQuery
from .segment import Segment, SegmentedCorpus
from .subcorpus import TokenRanges
from .tables import ResultColumn, ResultTable

DEFAULT_WINDOW = 5
ARC_ROLES = ("head", "dependent")
"""What the query's word is in a relation."""
_PAIRS_AT_ONCE = 1 << 21


class CollocationCounter:
    """Counts pairs of a node, which is a hit or its `target`, and a token near it or linked to it.

    Pairs are counted by slot: the window, one relation, or in a sketch each relation and role.
    """

    def __init__(
        self,
        query: CorpusQuery,
        count: str = "lemma",
        window: int | None = None,
        deprel: str | None = None,
        by: str | None = None,
    ) -> None:
        if by not in (None, "deprel"):
            raise CaslineError(f"--by {by}: collocations are grouped by deprel only.")
        if window is not None and (deprel or by):
            raise CaslineError("collocates come from a --window or from relations. Choose one.")
        if window is not None and window < 1:
            raise CaslineError(f"a window of {window} holds no word. Give 1 or more.")
        self._query, self._is_sketch = query, bool(by)
        self.window = None if deprel or by else window or DEFAULT_WINDOW
        with located("--deprel"):
            self._relation = parse_condition(f'deprel="{deprel}"') if deprel else None
        self.needs = query.needs(count, *(() if self.window else ("head", "deprel")))
        self._reader, self._relations = AttributeReader(count), AttributeReader("deprel")
        self._words, self._pair_numbers = WordCounts(self._reader), Index()
        self._keys, self._counts = [np.zeros(0, np.int64)], np.zeros(0, np.int64)
        """For each distinct pair: its slot and its collocate's code plus 1, and its frequency."""
        self._nodes = 0

    def count(
        self, corpus: SegmentedCorpus, min_frequency: int = 1, limit: int | None = None
    ) -> ResultTable:
        """Returns the collocates by logDice. In a sketch, `limit` holds for each relation."""
        for segment in checked_segments(corpus, self.needs):
            searched = self._query.searched_ranges(segment)
            self._words.add(segment, searched)
            nodes = self._query.hits(segment).targets
            nodes = nodes[nodes[:, 0] >= 0]
            self._nodes += len(nodes)
            for tokens, slots in self._pairs(segment, searched, nodes) if len(nodes) else ():
                self._add(slots << 32 | self._reader.codes(segment, tokens).astype(np.int64) + 1)
        return self._table(min_frequency, limit)

    def _pairs(
        self, segment: Segment, searched: TokenRanges, nodes: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Yields, in batches, the collocate's token and the slot of each pair."""
        first, stop = nodes.T
        scope = searched.take(searched.indexes_at(first))
        low = np.maximum(segment.sentences_at(first)[0], scope.first)
        high = np.minimum(segment.sentences_at(stop - 1)[1], scope.stop)
        if self.window:
            window = min(self.window, segment.size)
            low, high = np.maximum(low, first - window), np.minimum(high, stop + window)
        batch_size = max(_PAIRS_AT_ONCE * len(nodes) // int((high - low).sum()), 1)
        for rows in windows(len(nodes), batch_size):
            if self.window:
                sides = np.append(low[rows], stop[rows]), np.append(first[rows], high[rows])
                tokens = ranges(sides[0], sides[1] - sides[0])
                yield tokens, np.zeros(len(tokens), np.int64)
            else:
                yield from self._arcs(segment, nodes[rows], low[rows], high[rows])

    def _arcs(
        self, segment: Segment, nodes: Array, low: Array, high: Array
    ) -> Iterator[tuple[Array, Array]]:
        """Yields the nodes' dependents, and then their heads, between `low` and `high`."""
        sizes = high - low
        tokens, (first, stop) = ranges(low, sizes), nodes.repeat(sizes, axis=0).T
        heads = segment.heads(tokens)
        is_inside, is_head_inside = ((first <= at) & (at < stop) for at in (tokens, heads))
        is_head_searched = (low.repeat(sizes) <= heads) & (heads < high.repeat(sizes))
        by_role = (is_head_inside & ~is_inside, is_inside & ~is_head_inside & is_head_searched)
        for role, (is_arc, collocates) in enumerate(zip(by_role, (tokens, heads))):
            arcs = np.flatnonzero(is_arc)
            if self._relation:
                arcs = arcs[evaluate_tokens(segment, self._relation, tokens[arcs])]
            if not self._is_sketch:
                yield collocates[arcs], np.zeros(len(arcs), np.int64)
                continue
            relations = self._relations.codes(segment, tokens[arcs]).astype(np.int64)
            is_labelled = relations >= 0
            yield collocates[arcs[is_labelled]], relations[is_labelled] * len(ARC_ROLES) + role

    def _add(self, keys: Array) -> None:
        """Counts pairs, given the key of each."""
        numbers, new = self._pair_numbers.add(keys)
        self._keys.append(keys[new])
        self._counts = np.append(self._counts, np.zeros(len(new), np.int64))
        np.add.at(self._counts, numbers, 1)

    def _table(self, min_frequency: int, limit: int | None) -> ResultTable:
        """Returns the pairs with their measures, the commonest slot and its best pair first."""
        keys, tokens = np.concatenate(self._keys), self._words.tokens
        slots, codes = keys >> 32, (keys & 0xFFFFFFFF) - 1
        slot_sizes = np.bincount(slots, self._counts).astype(np.int64)
        is_listed = (codes >= 0) & (self._counts >= min_frequency)
        slots, codes, together = slots[is_listed], codes[is_listed], self._counts[is_listed]
        sizes, frequencies = slot_sizes[slots], self._words.counts[codes]
        # A token between two nodes is in two pairs, so the rest could come out below zero.
        elsewhere = (frequencies - together).clip(0)
        scores = {
            "log_dice": measures.log_dice(
                together, self._nodes if self.window else sizes, frequencies
            ),
            "log_likelihood": measures.log_likelihood(
                together, sizes, elsewhere, np.maximum(tokens - sizes, elsewhere)
            ),
            "mi": measures.mutual_information(together, sizes, frequencies, tokens),
        }
        columns: dict[str, ResultColumn] = {}
        slot_ranks = np.zeros(len(slots), np.int64)
        if self._is_sketch:
            columns["deprel"] = relations = Phrases.of_codes(
                slots // len(ARC_ROLES), self._relations.lexicon
            )
            columns["role"] = Phrases.of_codes(slots % len(ARC_ROLES), Lexicon.of(ARC_ROLES))
            slot_keys = np.stack([-sizes, relations.sort_keys(), slots % len(ARC_ROLES)], axis=1)
            slot_ranks = np.unique(slot_keys, axis=0, return_inverse=True)[1].ravel()
        columns["collocate"] = collocates = Phrases.of_codes(codes, self._reader.lexicon)
        columns["frequency"] = together
        columns |= {name: values.round(measures.PLACES) for name, values in scores.items()}
        order = order_by(
            slot_ranks, measures.descending_key(scores["log_dice"]), collocates.sort_keys()
        )
        if limit is not None:
            ranked = slot_ranks[order]
            order = order[np.arange(len(order)) - ranked.searchsorted(ranked) < limit]
        figures = {"hits": self._nodes, "pairs": int(slot_sizes.sum()), "tokens": tokens}
        return ResultTable(list(columns), list(columns.values()), len(codes), figures).take(order)
