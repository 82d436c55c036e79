"""One feature's values for many rows: scalars as codes into strings, all else as objects."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from ..arrays.index import Index
from ..arrays.kernels import Array, Growing
from ..arrays.strings import Strings

Scalar = str | int | float | bool
SCALARS = (str, int, float, np.number, np.bool_)
_NO_STRINGS = Strings()
_UNSET = np.broadcast_to(np.int64(-1), 1 << 40)
"""It takes no memory, and a slice of it is quicker to make than a new one."""


def as_text(value: object) -> str:
    """A value as XMI spells it."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(value), str(value))
    return str(value)


def from_text(text: str, kind: type) -> Any:
    return text.strip().lower() == "true" if kind is bool else kind(text)


def kind_of(values: Iterable[Scalar | None]) -> type:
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
    if len(kinds) == 1:
        return kinds.pop()
    return float if kinds == {int, float} else str


class Column:
    """Strings, numbers or booleans. The code -1 means that a row has no value.

    The codes and the strings may be shared with other documents, until a row is changed.
    """

    __slots__ = ("_own", "codes", "strings")

    def __init__(self, codes: Array, strings: Strings) -> None:
        self.codes = codes
        self.strings = strings
        self._own: Growing | None = None

    @classmethod
    def of(cls, values: Iterable[Scalar | None]) -> Self:
        rows: list[Any] = list(values)
        kind = kind_of(rows)
        if kind is not str:
            rows = [None if value is None else kind(value) for value in rows]
        texts = [v if v is None or type(v) is str else as_text(v) for v in rows]
        return cls.of_text(texts, kind)

    @classmethod
    def of_text(cls, texts: Sequence[str | None], kind: type = str) -> Self:
        distinct = [text for text in dict.fromkeys(texts) if text is not None]
        code: dict[str | None, int] = {text: number for number, text in enumerate(distinct)}
        code[None] = -1
        codes = np.fromiter(map(code.__getitem__, texts), np.int64, len(texts))
        return cls(codes, Strings(distinct, kind))

    @classmethod
    def unset(cls, size: int) -> Self:
        return cls(_UNSET[:size], _NO_STRINGS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Column.of_text, (self.texts(), self.kind)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Any:
        code = self.codes[row]
        return None if code < 0 else from_text(self.strings.values[code], self.kind)

    def __setitem__(self, row: int, value: Scalar | None) -> None:
        code = -1 if value is None else self._take_in([as_text(value)], kind_of([value]))
        self._owned().array[row] = code

    @property
    def kind(self) -> type:
        return self.strings.kind

    def is_set(self) -> Array:
        return self.codes >= 0

    def texts(self) -> list[Any]:
        """The values as strings, or None."""
        values = self.strings.values
        return [values[code] if code >= 0 else None for code in self.codes.tolist()]

    def values(self) -> list[Any]:
        if self.kind is str:
            return self.texts()
        return [None if text is None else from_text(text, self.kind) for text in self.texts()]

    def take(self, rows: Array | slice) -> "Column":
        codes = self.codes[rows]
        return Column(codes.copy() if self._own else codes, self.strings)

    def narrowed(self) -> "Column":
        """With codes of half the size, to take many rows from."""
        return Column(self.codes.astype(np.int32), self.strings)

    def distinct(self) -> list[str]:
        is_used = np.zeros(len(self.strings.values) + 1, np.bool_)
        is_used[self.codes] = True
        codes = np.flatnonzero(is_used[:-1]).tolist()
        return list(dict.fromkeys(self.strings.values[code] for code in codes))

    def compacted(self) -> "Column":
        """With only the strings that it uses."""
        used = np.unique(self.codes)
        used = used[used >= 0]
        codes = np.where(self.codes < 0, -1, np.searchsorted(used, self.codes))
        return Column(codes, Strings([self.strings.values[n] for n in used.tolist()], self.kind))

    def extend(self, other: "Column") -> None:
        """In amortized constant time for each row, as a list grows."""
        codes = other.codes
        if other.strings is not self.strings or not self._own:
            other = other.compacted() if len(other.strings.values) > len(other) else other
            first = self._take_in(other.strings.values, other.kind)
            codes = np.where(other.codes < 0, -1, other.codes + first)
        own = self._owned()
        own.extend(codes)
        self.codes = own.array

    def _owned(self) -> Growing:
        if self._own is None:
            private = self.compacted()
            self._own, self.strings = Growing(private.codes), private.strings
            self.codes = self._own.array
        return self._own

    def _take_in(self, texts: list[str], kind: type) -> int:
        """Returns the first one's code."""
        self._owned()
        first = len(self.strings.values)
        if texts and kind is not self.kind:
            common = _common_kind({kind, self.kind}) if first else kind
            if common is not self.kind:
                self.strings = Strings(self.strings.values, common)
        self.strings.values += texts
        return first


class Objects:
    """References and arrays: each row is a structure, a list, or None."""

    __slots__ = ("rows",)

    def __init__(self, rows: Iterable[Any]) -> None:
        self.rows = list(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> Any:
        return self.rows[row]

    def __setitem__(self, row: int, value: Any) -> None:
        self.rows[row] = value

    def is_set(self) -> Array:
        return np.array([value is not None for value in self.rows], np.bool_)

    def texts(self) -> list[Any]:
        """To show or to compare: what a reference covers, and an array's items."""
        return [None if value is None else _shown(value) for value in self.rows]

    def values(self) -> list[Any]:
        return list(self.rows)

    def take(self, rows: Array | slice) -> "Objects":
        if isinstance(rows, slice):
            return Objects(self.rows[rows])
        numbers = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Objects(map(self.rows.__getitem__, numbers.tolist()))

    def extend(self, other: "AnyColumn") -> None:
        self.rows += other.values()


AnyColumn = Column | Objects


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return "|".join("" if item is None else _shown(item) for item in value)
    return as_text(value) if isinstance(value, SCALARS) else str(value._label())


def concatenate(columns: Sequence[AnyColumn]) -> AnyColumn:
    scalars = [column for column in columns if isinstance(column, Column)]
    if len(scalars) < len(columns):
        return Objects(value for column in columns for value in column.values())
    if len(scalars) == 1:
        return scalars[0]
    tables = {column.strings for column in scalars if column.strings.values}
    if len(tables) <= 1:
        codes = np.concatenate([column.codes for column in scalars])
        return Column(codes, tables.pop() if tables else _NO_STRINGS)
    whole = Column.unset(0)
    for column in scalars:
        whole.extend(column)
    return Column(whole.codes, whole.strings)


def combinations(*columns: Column) -> tuple[Array, Array]:
    """For each row, the number of its tuple of codes; and the first row with each tuple."""
    keys, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        radix = len(column.strings.values) + 1
        if size * radix >= 1 << 62:
            keys, size = Index().add(keys)[0], len(keys)
        if radix > 1:
            keys, size = keys * radix + column.codes + 1, size * radix
    return Index().add(keys)


def overlaid(base: AnyColumn, rows: Array, values: AnyColumn) -> AnyColumn:
    """`base`, with `values` at these rows."""
    places = np.arange(len(base))
    places[rows] = np.arange(len(base), len(base) + len(values))
    return concatenate([base, values]).take(places)


def differences(first: AnyColumn, second: AnyColumn) -> Array:
    """True at each row where they do not hold the same."""
    was_set, is_set = first.is_set(), second.is_set()
    if not (was_set & is_set).any():
        return np.asarray(was_set != is_set)
    if isinstance(first, Column) and isinstance(second, Column):
        pairs = zip(first.texts(), second.texts())
    else:
        pairs = zip(map(comparable, first.values()), map(comparable, second.values()))
    return np.array([one != other for one, other in pairs], np.bool_)


def comparable(value: Any) -> Any:
    """Hashable, and equal to itself even if it is NaN."""
    if isinstance(value, list):
        return tuple(map(comparable, value))
    return "NaN" if value != value else value
