"""Tables of strings, so that work is done once for each distinct word."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from .index import Index, hash_spans
from .kernels import Array, GrowingArray, pack_strings

T = TypeVar("T")
CACHED_STRINGS = 160_000
CACHED_CHARACTERS = 4_000_000


class Strings:
    """An append-only list of strings, which caches what is computed for each string."""

    def __init__(self, values: Iterable[str] = (), kind: type = str) -> None:
        self.values = list(values)
        self.kind = kind

    @cached_property
    def _memos(self) -> WeakKeyDictionary[object, Any]:
        return WeakKeyDictionary()

    def memo(self, owner: object, make: Callable[[], T]) -> T:
        """Returns the value cached on this table for `owner`, calling `make` the first time.

        The value is dropped when the table or the owner is.
        """
        value = self._memos.get(owner)
        if value is None:
            value = self._memos[owner] = make()
        return cast(T, value)

    def mapped(self, owner: object, convert: Callable[[list[str]], Iterable[str]]) -> "Strings":
        """Returns a table with the same codes in which each string is converted.

        It is cached for `owner`, so `convert` sees only the strings added since the last call.
        """
        table = self.memo(owner, Strings)
        if len(table.values) < len(self.values):
            table.values.extend(convert(self.values[len(table.values) :]))
        return table

    def arrays(
        self, owner: object, compute: Callable[[list[str]], tuple[Array, ...]]
    ) -> tuple[Array, ...]:
        """Returns the arrays that `compute` makes for all the strings.

        They are cached for `owner`, so `compute` sees only the strings added since the last call.
        """
        size = len(self.values)
        done, growing, results = self._memos.get(owner, (0, None, ()))
        if growing is None or done < size:
            additions = compute(self.values[done:size])
            growing = growing or [GrowingArray(array[:0]) for array in additions]
            for result, addition in zip(growing, additions):
                result.extend(addition)
            results = tuple(result.array for result in growing)
            self._memos[owner] = size, growing, results
        return cast("tuple[Array, ...]", results)


class Vocabulary(Strings):
    """A table of distinct strings, filled from spans of text."""

    def __init__(self, share: float = 1) -> None:
        super().__init__()
        self._capacity_factor = share
        self._index = Index()
        self._characters = 0

    def intern(
        self, text: Any, points: Array, begin: Array, end: Array, read: Callable[[Any], str] = str
    ) -> Array:
        """Returns the code of each span of the text, and adds the unseen strings to the table.

        `points` is the text as an array. If `text` is bytes, `read` decodes a span.
        """
        codes, new_positions = self._index.add(hash_spans(points, begin, end))
        if len(new_positions):
            begin, end = begin[new_positions], end[new_positions]
            spans = [text[start:stop] for start, stop in zip(begin.tolist(), end.tolist())]
            self.values += spans if read is str else map(read, spans)
            self._characters += int((end - begin).sum())
        return codes

    def intern_strings(self, strings: Sequence[str]) -> Array:
        """Returns the code of each string, and adds the unseen ones to the table."""
        points, starts = pack_strings(strings)
        return self.intern("".join(strings), points, starts[:-1], starts[1:])

    @property
    def full(self) -> bool:
        """Whether the table has passed its limit of strings or of characters."""
        fullness = max(len(self.values) / CACHED_STRINGS, self._characters / CACHED_CHARACTERS)
        return fullness > self._capacity_factor


class _Caches(threading.local):
    def __init__(self) -> None:
        self.share = 1.0
        self.vocabularies: dict[str, Vocabulary] = {}


_caches = _Caches()


def vocabulary(name: str, room: float = 1) -> Vocabulary:
    """Returns this thread's vocabulary of this name, replacing it with a new one if full.

    `room` multiplies its capacity, for strings on which less is cached than on words.
    """
    current = _caches.vocabularies.get(name)
    if current is None or current.full:
        current = _caches.vocabularies[name] = Vocabulary(room * _caches.share)
    return current


def drop_vocabularies() -> None:
    """Discards this thread's vocabularies, with all that is cached on them."""
    _caches.vocabularies.clear()


def shrink_vocabularies(share: float) -> None:
    """Limits this thread's future vocabularies to a fraction of the usual capacity."""
    _caches.share = share
