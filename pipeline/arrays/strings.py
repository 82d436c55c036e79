"""Tables of strings, so that work is done once for each distinct word."""

import threading
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from .index import Index, hash_spans
from .kernels import Array, Growing, packed

T = TypeVar("T")
CACHED_STRINGS = 100_000
CACHED_CHARACTERS = 2_500_000


class Strings:
    """Strings that are only ever appended, so that work per string is done once."""

    def __init__(self, values: Iterable[str] = (), kind: type = str) -> None:
        self.values = list(values)
        self.kind = kind

    @cached_property
    def _memos(self) -> WeakKeyDictionary[object, Any]:
        return WeakKeyDictionary()

    def memo(self, owner: object, make: Callable[[], T]) -> T:
        """State of `owner` about these strings, which lives as long as both do."""
        if owner not in self._memos:
            self._memos[owner] = make()
        return cast(T, self._memos[owner])

    def mapped(self, owner: object, convert: Callable[[list[str]], Iterable[str]]) -> "Strings":
        """A table with the same codes, holding each string converted."""
        table = self.memo(owner, Strings)
        if len(table.values) < len(self.values):
            table.values.extend(convert(self.values[len(table.values) :]))
        return table

    def arrays(
        self, owner: object, compute: Callable[[list[str]], tuple[Array, ...]]
    ) -> tuple[Array, ...]:
        """The arrays that `compute` gives for all the strings; it sees only the new ones."""
        size = len(self.values)
        done, growing = self._memos.get(owner, (0, None))
        if growing is None or done < size:
            new = compute(self.values[done:size])
            growing = growing or [Growing(array[:0]) for array in new]
            for old, more in zip(growing, new):
                old.extend(more)
            self._memos[owner] = size, growing
        return tuple(each.array for each in growing)


class Vocabulary(Strings):
    """A table of distinct strings, filled from spans of text."""

    def __init__(self, share: float = 1) -> None:
        super().__init__()
        self._share = share
        self._index = Index()
        self._characters = 0

    def intern(
        self, text: Any, points: Array, begin: Array, end: Array, read: Callable[[Any], str] = str
    ) -> Array:
        """`read` makes a string of a span, where `text` is bytes."""
        codes, firsts = self._index.add(hash_spans(points, begin, end))
        begin, end = begin[firsts], end[firsts]
        spans = [text[b:e] for b, e in zip(begin.tolist(), end.tolist())]
        self.values += spans if read is str else map(read, spans)
        self._characters += int((end - begin).sum())
        return codes

    def intern_strings(self, strings: Sequence[str]) -> Array:
        points, starts = packed(strings)
        return self.intern("".join(strings), points, starts[:-1], starts[1:])

    @property
    def full(self) -> bool:
        fullness = max(len(self.values) / CACHED_STRINGS, self._characters / CACHED_CHARACTERS)
        return fullness > self._share


class _Caches(threading.local):
    def __init__(self) -> None:
        self.share = 1.0
        self.vocabularies: dict[str, Vocabulary] = {}


_caches = _Caches()


def vocabulary(name: str, room: float = 1) -> Vocabulary:
    """This thread's cache of strings. A full one is dropped, with all that was derived from it.

    One from which less is derived than from words can have more `room` in the same memory.
    """
    current = _caches.vocabularies.get(name)
    if current is None or current.full:
        current = _caches.vocabularies[name] = Vocabulary(room * _caches.share)
    return current


def drop_vocabularies() -> None:
    _caches.vocabularies.clear()


def shrink_vocabularies(share: float) -> None:
    """Gives this thread's caches only a share of the usual size."""
    _caches.share = share
