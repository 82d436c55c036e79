"""Feature values as integer codes into shared tables of strings."""

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays.index import Index, hash_spans
from ..arrays.kernels import Array, Growing, packed

T = TypeVar("T")
Value = str | int | float | bool
CACHED_STRINGS = 100_000
CACHED_CHARACTERS = 2_500_000


class Table:
    """Strings that are only ever appended, so that work per string is done once."""

    def __init__(self, values: Iterable[str] = (), kind: type = str) -> None:
        self.values = list(values)
        self.kind = kind
        self._memos: WeakKeyDictionary[object, Any] = WeakKeyDictionary()

    def memo(self, owner: object, make: Callable[[], T]) -> T:
        """State of `owner` about these strings, which lives as long as both do."""
        if owner not in self._memos:
            self._memos[owner] = make()
        return cast(T, self._memos[owner])

    def mapped(self, owner: object, convert: Callable[[list[str]], Iterable[str]]) -> "Table":
        """A table with the same codes, holding each string converted."""
        table = self.memo(owner, Table)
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


class Vocabulary(Table):
    """A table of distinct strings, filled from spans of text."""

    def __init__(self, share: float = 1) -> None:
        super().__init__()
        self._share = share
        self._index = Index()
        self._characters = 0

    def intern(self, text: str, points: Array, begin: Array, end: Array) -> Array:
        codes, firsts = self._index.add(hash_spans(points, begin, end))
        begin, end = begin[firsts], end[firsts]
        self.values += [text[b:e] for b, e in zip(begin.tolist(), end.tolist())]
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


def as_text(value: Value) -> str:
    """A value as XMI spells it."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(value), str(value))
    return str(value)


def _kind_of(values: Iterable[Value | None]) -> type:
    classes = {type(value) for value in values if value is not None}
    for kind, members in (
        (bool, (bool, np.bool_)),
        (int, (int, np.integer)),
        (float, (int, float, np.number)),
    ):
        if classes and all(issubclass(found, members) for found in classes):
            return kind
    return str


def _common_kind(kinds: set[type]) -> type:
    return kinds.pop() if len(kinds) == 1 else float if kinds == {int, float} else str


class Column:
    """One feature of a layer. The code -1 means that a row has no value."""

    __slots__ = ("_own", "codes", "table")

    def __init__(self, codes: Array, table: Table) -> None:
        self.codes = codes
        self.table = table
        self._own = False

    @classmethod
    def of(cls, values: Iterable[Value | None]) -> "Column":
        rows = list(values)
        kind = _kind_of(rows)
        if kind is str and all(value is None or type(value) is str for value in rows):
            return cls.of_text(cast(list[str | None], rows))
        return cls.of_text([None if v is None else as_text(kind(v)) for v in rows], kind)

    @classmethod
    def of_text(cls, texts: Sequence[str | None], kind: type = str) -> "Column":
        distinct = [text for text in dict.fromkeys(texts) if text is not None]
        code: dict[str | None, int] = {text: number for number, text in enumerate(distinct)}
        code[None] = -1
        codes = np.fromiter(map(code.__getitem__, texts), np.int64, len(texts))
        return cls(codes, Table(distinct, kind))

    @classmethod
    def unset(cls, size: int) -> "Column":
        return cls(np.full(size, -1, np.int64), Table())

    @classmethod
    def concatenate(cls, columns: Sequence["Column"]) -> "Column":
        codes = np.concatenate([column.codes for column in columns])
        tables = {column.table for column in columns if column.table.values}
        if len(tables) <= 1:
            return cls(codes, tables.pop() if tables else columns[0].table)
        kind = _common_kind({table.kind for table in tables})
        return cls.of_text([text for column in columns for text in column.texts()], kind)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Any:
        code = self.codes[row]
        if code < 0:
            return None
        text, kind = self.table.values[code], self.table.kind
        return text == "true" if kind is bool else kind(text)

    def __setitem__(self, row: int, value: Value | None) -> None:
        if not self._own:  # the codes and the table may be shared with other documents
            private = Column.of_text(self.texts(), self.table.kind)
            self.codes, self.table, self._own = private.codes, private.table, True
        self.codes[row] = -1 if value is None else len(self.table.values)
        if value is not None:
            kinds = {_kind_of([value]), *([self.table.kind] if self.table.values else [])}
            self.table.kind = _common_kind(kinds)
            self.table.values.append(as_text(value))

    def texts(self) -> list[Any]:
        """The values as strings, or None."""
        values = self.table.values
        return [values[code] if code >= 0 else None for code in self.codes.tolist()]

    def take(self, rows: Array | slice) -> "Column":
        self._own = False
        return Column(self.codes[rows], self.table)

    def filled_from(self, other: "Column") -> "Column":
        """This column, with `other`'s values in its gaps."""
        size, gaps = len(self), self.codes < 0
        if gaps.all():
            return other
        if not gaps.any():
            return self
        return Column.concatenate([self, other]).take(np.arange(size) + size * gaps)
