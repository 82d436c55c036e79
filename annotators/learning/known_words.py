"""Analyses of a model's known words, which are computed once and kept in the user's cache.

The function that analyses unknown words fills the cache too, so results do not depend on it.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...pipeline.arrays.index import Index, hash_span, lookup, mix, prefetch_key
from ...pipeline.arrays.kernels import Array, GrowingArray, kernel, pack_strings, starts_of
from ...pipeline.cache import Tables, optional_tables


class Analyses(NamedTuple):
    """The results for a list of words: word n has the rows `first[n]` up to `last[n]`."""

    first: Array
    last: Array
    columns: Sequence[Array]

    @staticmethod
    def of(lengths: Array | Sequence[int], *columns: Array) -> "Analyses":
        """Returns the analyses in which each word has the next `lengths[n]` rows."""
        starts = starts_of(lengths)
        return Analyses(starts[:-1], starts[1:], columns)


@kernel
def _word_keys(points: Array, starts: Array, variants: Array) -> Array:
    """Returns the hash of each packed word together with its variant."""
    keys = np.empty(len(variants), np.int64)
    for word in range(len(keys)):
        keys[word] = mix(hash_span(points, starts[word], starts[word + 1]), variants[word])
    return keys


@kernel
def _stored_rows(
    keys: Array, slots: Array, stored_first: Array, stored_last: Array
) -> tuple[Array, Array, Array, Array]:
    """Looks up words in a stored table.

    Returns the stored rows of all the words, where each word's rows start and end among those,
    and the positions of the words that are not stored.
    """
    first, last = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    numbers, unknown = np.empty(len(keys), np.int64), np.empty(len(keys), np.int64)
    size = unknown_count = 0
    for word in range(len(keys)):
        prefetch_key(slots, keys[min(word + 8, len(keys) - 1)])
        number = numbers[word] = lookup(slots, keys[word])
        first[word] = size
        if number >= 0:
            size += stored_last[number] - stored_first[number]
        else:
            unknown[unknown_count] = word
            unknown_count += 1
        last[word] = size
    rows = np.empty(size, np.int64)
    for word in range(len(keys)):
        for step in range(last[word] - first[word]):
            rows[first[word] + step] = stored_first[numbers[word]] + step
    return rows, first, last, unknown[:unknown_count]


class WordAnalyser:
    """Analyses words in bulk: the known ones from the user's cache, and the others by `analyse`.

    Each word comes with an integer variant, such as 1 for a capital that starts a sentence.
    `known` lists the words and variants to store. `name` and `key` are as for `cached_tables`.
    """

    def __init__(
        self,
        name: str,
        key: str | None,
        known: Callable[[], tuple[list[str], Array]],
        analyse: Callable[[list[str], Array], Analyses],
    ) -> None:
        self._name, self._key, self._known, self._analyse = name, key, known, analyse

    @cached_property
    def _stored(self) -> Tables | None:
        return optional_tables(self._name, self._key, self._analyse_known_words)

    def _analyse_known_words(self) -> Tables:
        words, variants = self._known()
        index = Index()
        _, distinct = index.add(_word_keys(*pack_strings(words), variants))
        first, last, columns = self._analyse(words, variants)
        lookup_tables = {"slots": index.slots, "first": first[distinct], "last": last[distinct]}
        return lookup_tables | {f"column {n}": column for n, column in enumerate(columns)}

    def stored(self, words: list[str], variants: Array) -> tuple[Analyses | None, Array]:
        """Returns the stored analyses, and the positions of the words that have no rows in them.

        The analyses are None if there is no cache.
        """
        if self._stored is None:
            return None, np.arange(len(words))
        slots, stored_first, stored_last, *stored_columns = self._stored.values()
        keys = _word_keys(*pack_strings(words), variants)
        rows, first, last, unknown = _stored_rows(keys, slots, stored_first, stored_last)
        columns = [column.take(rows, axis=0) for column in stored_columns]
        return Analyses(first, last, columns), unknown

    def stored_rows(self, words: list[str], variants: Array) -> Array:
        """Returns where each word's rows start in the `stored_columns`, or -1 if it is unknown."""
        if self._stored is None:
            return np.full(len(words), -1)
        keys = _word_keys(*pack_strings(words), variants)
        numbers = Index.of_slots(self._stored["slots"]).find(keys)
        return np.where(numbers < 0, -1, self._stored["first"][numbers])

    @property
    def stored_columns(self) -> list[Array]:
        """The columns of all known words, as they are mapped; none if there is no cache."""
        return [array for name, array in (self._stored or {}).items() if name.startswith("column")]

    def __call__(self, words: list[str], variants: Array) -> Analyses:
        """Returns what `analyse` would, though perhaps with the rows in another order."""
        stored, unknown = self.stored(words, variants)
        if stored is None:
            return self._analyse(words, variants)
        first, last, columns = stored
        if len(unknown):
            computed = self._analyse([words[n] for n in unknown.tolist()], variants[unknown])
            offset = len(columns[0])
            first[unknown], last[unknown] = computed.first + offset, computed.last + offset
            columns = [np.concatenate(pair) for pair in zip(columns, computed.columns)]
        return Analyses(first, last, columns)


class KnownStrings:
    """A string for each known word and variant, such as its lemma, from the user's cache.

    The arguments are those of `WordAnalyser`, except that `compute` returns strings.
    """

    def __init__(
        self,
        name: str,
        key: str | None,
        known: Callable[[], tuple[list[str], Array]],
        compute: Callable[[list[str], Array], list[str]],
    ) -> None:
        def analyse(words: list[str], variants: Array) -> Analyses:
            points, starts = pack_strings(compute(words, variants))
            return Analyses(starts[:-1], starts[1:], [points])

        self._analyser = WordAnalyser(name, key, known, analyse)

    def look_up(self, words: list[str], variants: Array) -> tuple[list[str], list[int]]:
        """Returns each word's string, and the positions of the unknown words, whose is empty."""
        stored, unknown = self._analyser.stored(words, variants)
        if stored is None:
            return [""] * len(words), unknown.tolist()
        text = stored.columns[0].tobytes().decode("utf-32-le", "surrogatepass")
        spans = zip(stored.first.tolist(), stored.last.tolist())
        return [text[begin:end] for begin, end in spans], unknown.tolist()


class SeenAnalyses:
    """The analyses of the words that have been met so far, in one set of columns."""

    def __init__(self, *columns: Array) -> None:
        """Starts with no words, and with the rows of `columns`."""
        self._index = Index()
        self._first, self._last = (GrowingArray(np.zeros(0, np.int64)) for _ in range(2))
        self._columns = list(map(GrowingArray, columns))

    def __len__(self) -> int:
        return self._index.size

    def of(self, keys: Array, analyse: Callable[[Array], Analyses]) -> Analyses:
        """Returns the analysis for each key, after calling `analyse` on the keys that are new.

        A key's rows never move, and the columns are not copied.
        """
        numbers, new_positions = self._index.add(keys)
        if len(new_positions):
            analyses, offset = analyse(keys[new_positions]), len(self._columns[0].array)
            self._first.extend(analyses.first + offset)
            self._last.extend(analyses.last + offset)
            for column, rows in zip(self._columns, analyses.columns):
                column.extend(rows)
        columns = [column.array for column in self._columns]
        return Analyses(self._first.array.take(numbers), self._last.array.take(numbers), columns)
