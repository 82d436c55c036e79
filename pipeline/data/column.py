"""Columns, which hold the values of one feature for many rows.

Scalars are codes into a table of strings, and `references.py` has the columns of references.
"""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, Self, cast

import numpy as np

from ..arrays.index import Index
from ..arrays.kernels import Array, GrowingArray, starts_of
from ..arrays.strings import Strings
from .references import ReferenceArrays, References

Scalar = str | int | float | bool
SCALARS = (str, int, float, np.number, np.bool_)
_NO_STRINGS = Strings()
_SHORT_ARRAY = 128
_UNSET = np.broadcast_to(np.int64(-1), 1 << 40)
"""It takes no memory, and a slice of it is quicker to make than a new one."""


def as_text(value: object) -> str:
    """Returns a scalar as XMI writes it, such as `true` or `NaN`."""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}.get(str(value), str(value))
    return str(value)


def from_text(text: str, kind: type) -> Any:
    """Parses a scalar's XMI text as `kind`, which is `str`, `int`, `float` or `bool`."""
    return text.strip().lower() == "true" if kind is bool else kind(text)


def kind_of(values: Iterable[Scalar | None]) -> type:
    """Returns the narrowest of `bool`, `int`, `float` and `str` that holds all the values."""
    classes = {type(value) for value in values if value is not None}
    for kind, members in (
        (bool, (bool, np.bool_)),
        (int, (int, np.integer)),
        (float, (int, float, np.number)),
    ):
        if classes and all(issubclass(value_class, members) for value_class in classes):
            return kind
    return str


def _common_kind(kinds: set[type]) -> type:
    """Returns the scalar type that can hold values of all these types."""
    if len(kinds) == 1:
        return kinds.pop()
    return float if kinds == {int, float} else str


def indexable(numbers: Array) -> Sequence[int]:
    """Returns integers in a form that Python indexes faster than an array. It may be a copy.

    The garbage collector stops tracking a tuple of integers, but tracks a memoryview as two
    objects, which adds up over many short documents.
    """
    return tuple(numbers.tolist()) if len(numbers) <= _SHORT_ARRAY else numbers.data


class Column:
    """A string, number or boolean for each row, as a code into a table of strings.

    The code -1 means that a row has no value. The codes and the strings may be shared with other
    documents, until a row is changed.
    """

    __slots__ = ("_buffer", "codes", "lookup", "strings")

    def __init__(self, codes: Array, strings: Strings) -> None:
        self.codes = codes
        self.strings = strings
        self._buffer: GrowingArray | None = None
        self.lookup: tuple[Sequence[int], list[str]] | None = None
        """The codes and strings of a column of text, in the form that Python indexes fastest."""

    @classmethod
    def of(cls, values: Iterable[Scalar | None]) -> Self:
        """Returns a column of these scalars, of the narrowest kind that holds them all."""
        rows: list[Any] = list(values)
        kind = kind_of(rows)
        if kind is not str:
            rows = [None if value is None else kind(value) for value in rows]
        texts = [v if v is None or type(v) is str else as_text(v) for v in rows]
        return cls.of_text(texts, kind)

    @classmethod
    def of_text(cls, texts: Sequence[str | None], kind: type = str) -> Self:
        """Returns a column of values that are given as text and are read back as `kind`."""
        distinct = [text for text in dict.fromkeys(texts) if text is not None]
        code: dict[str | None, int] = {text: number for number, text in enumerate(distinct)}
        code[None] = -1
        codes = np.fromiter(map(code.__getitem__, texts), np.int64, len(texts))
        return cls(codes, Strings(distinct, kind))

    @classmethod
    def unset(cls, size: int) -> Self:
        """Returns a column of `size` rows that have no value."""
        return cls(_UNSET[:size], _NO_STRINGS)

    def __reduce__(self) -> tuple[Any, ...]:
        return Column.of_text, (self.texts(), self.kind)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Any:
        code, strings = self.codes.item(row), self.strings
        if self.lookup is None:
            self.make_lookup()
        return None if code < 0 else from_text(strings.values[code], strings.kind)

    def make_lookup(self) -> tuple[Sequence[int], list[str]] | None:
        """Sets and returns `lookup`, which stays None for a column of numbers or booleans."""
        if self.strings.kind is str:
            self.lookup = indexable(self.codes), self.strings.values
        return self.lookup

    def __setitem__(self, row: int, value: Scalar | None) -> None:
        code = -1 if value is None else self._add_strings([as_text(value)], kind_of([value]))
        self._writable_codes().array[row] = code

    @property
    def kind(self) -> type:
        return self.strings.kind

    def is_set(self) -> Array:
        return self.codes >= 0

    def texts(self) -> list[Any]:
        """Returns each row's value as a string, or None."""
        values = self.strings.values
        return [values[code] if code >= 0 else None for code in self.codes.tolist()]

    def values(self) -> list[Any]:
        """Returns each row's value as the column's `kind`, or None."""
        if self.kind is str:
            return self.texts()
        return [None if text is None else from_text(text, self.kind) for text in self.texts()]

    def take(self, rows: Array | slice) -> "Column":
        """Returns a new column of these rows."""
        codes = self.codes[rows]
        return Column(codes.copy() if self._buffer else codes, self.strings)

    def split(self, parts: Iterable[slice]) -> list["Column"]:
        """Returns a new column for each of these ranges of rows."""
        codes, strings = self.take(slice(None)).codes, self.strings
        return [Column(codes[rows], strings) for rows in parts]

    def narrowed(self) -> "Column":
        """Returns a copy with 32-bit codes, from which many rows are taken faster."""
        return Column(self.codes.astype(np.int32), self.strings)

    def distinct(self) -> list[str]:
        """Returns the distinct values that occur in the rows, as strings."""
        values = self.strings.values
        return list(dict.fromkeys([values[code] for code in self.used_codes().tolist()]))

    def used_codes(self) -> Array:
        """Returns the distinct codes of the rows that have a value, in rising order."""
        is_used = np.zeros(len(self.strings.values) + 1, np.bool_)
        is_used[self.codes] = True
        return is_used[:-1].nonzero()[0]

    def compacted(self) -> "Column":
        """Returns a copy whose table of strings has only those that its rows use."""
        used = self.used_codes()
        new_codes = np.empty(len(self.strings.values) + 1, np.int64)
        new_codes[used], new_codes[-1] = np.arange(len(used)), -1
        codes = new_codes.take(self.codes)
        return Column(codes, Strings([self.strings.values[n] for n in used.tolist()], self.kind))

    def extend(self, other: "Column") -> None:
        """Appends another column's rows, in amortized constant time for each row."""
        codes = other.codes
        if other.strings is not self.strings or not self._buffer:
            other = other.compacted() if len(other.strings.values) > len(other) else other
            first = self._add_strings(other.strings.values, other.kind)
            codes = np.where(other.codes < 0, -1, other.codes + first)
        buffer = self._writable_codes()
        buffer.extend(codes)
        self.codes = buffer.array

    def _writable_codes(self) -> GrowingArray:
        """Returns the writable buffer of codes, first copying the codes and strings if they are
        shared.
        """
        self.lookup = None  # every change starts here
        if self._buffer is None:
            private = self.compacted()
            self._buffer, self.strings = GrowingArray(private.codes), private.strings
            self.codes = self._buffer.array
        return self._buffer

    def _add_strings(self, texts: list[str], kind: type) -> int:
        """Appends texts to the table of strings, widening its kind if needed, and returns the first
        one's code.
        """
        self._writable_codes()
        first = len(self.strings.values)
        if texts and kind is not self.kind:
            common = _common_kind({kind, self.kind}) if first else kind
            if common is not self.kind:
                self.strings = Strings(self.strings.values, common)
        self.strings.values += texts
        return first


class Objects:
    """A Python value for each row, for what integer columns cannot hold.

    These are arrays of scalars, values of mixed kinds, and arrays that Python code was given as
    lists, which it may change in place.
    """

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
        """Returns each value as text, with the items of an array joined by `|`, or None."""
        return [None if value is None else _display_text(value) for value in self.rows]

    def values(self) -> list[Any]:
        return list(self.rows)

    def take(self, rows: Array | slice) -> "Objects":
        if isinstance(rows, slice):
            return Objects(self.rows[rows])
        numbers = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Objects(map(self.rows.__getitem__, numbers.tolist()))

    def extend(self, other: "AnyColumn") -> None:
        self.rows += other.values()


AnyColumn = Column | References | ReferenceArrays | Objects


def is_reference(value: Any) -> bool:
    """Returns whether a value is a feature structure or None."""
    return value is None or hasattr(value, "_table")


def packed(column: AnyColumn) -> AnyColumn:
    """Returns Python objects as an integer column, if they are references or arrays of them.

    Any other column is returned as it is.
    """
    if not isinstance(column, Objects):
        return column
    if all(map(is_reference, column.rows)):
        return References.of(column.rows)
    if not all(value is None or isinstance(value, list) for value in column.rows):
        return column
    items = [item for array in column.rows if array for item in array]
    if not items or not all(map(is_reference, items)):
        return column
    offsets = starts_of([len(array or ()) for array in column.rows])
    return ReferenceArrays.from_offsets(References.of(items), offsets, column.is_set())


def extended(column: AnyColumn, more: AnyColumn) -> AnyColumn:
    """Appends `more` to a column, in place if the column can hold it, and returns the result."""
    if type(column) is not type(more) and not isinstance(column, Objects):
        if isinstance(more, Column) and not more.is_set().any():
            more = column.unset(len(more))
        elif not isinstance(more, Objects) and not column.is_set().any():
            column = more.unset(len(column))
        else:
            column = Objects(column.values())
    column.extend(more)  # type: ignore[arg-type]  # they are now of one class, or it takes any
    return column


def _display_text(value: Any) -> str:
    """Returns a value as text: a reference as its target's text, an array joined by `|`."""
    if isinstance(value, list):
        return "|".join("" if item is None else _display_text(item) for item in value)
    return as_text(value) if isinstance(value, SCALARS) else str(value._label())


def concatenate(columns: Sequence[AnyColumn]) -> AnyColumn:
    """Returns one column with the rows of all these columns in order.

    It may be the only one given.
    """
    if len(columns) == 1:
        return columns[0]
    classes = set(map(type, columns))
    if classes == {References}:
        return References.joined(cast(Sequence[References], columns))
    if classes == {ReferenceArrays}:
        return ReferenceArrays.joined(cast(Sequence[ReferenceArrays], columns))
    if classes - {Column}:
        empty: AnyColumn = Column.unset(0)
        return reduce(extended, columns, empty)
    scalars = cast(Sequence[Column], columns)
    tables = {strings for strings in {column.strings for column in scalars} if strings.values}
    if len(tables) <= 1:
        codes = np.concatenate([column.codes for column in scalars])
        return Column(codes, tables.pop() if tables else _NO_STRINGS)
    joined = Column.unset(0)
    for column in scalars:
        joined.extend(column)
    return Column(joined.codes, joined.strings)


def combinations(*columns: Column) -> tuple[Array, Array]:
    """Numbers the distinct combinations of values that the rows have across these columns.

    Returns each row's combination number, and the first row of each combination.
    """
    keys, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        radix = len(column.strings.values) + 1
        if size * radix >= 1 << 62:
            keys, size = Index().add(keys)[0], len(keys)
        if radix > 1:
            keys, size = keys * radix + column.codes + 1, size * radix
    return Index().add(keys)


def overlaid(base: AnyColumn, rows: Array, values: AnyColumn) -> AnyColumn:
    """Returns a copy of `base` in which these rows hold `values`."""
    places = np.arange(len(base))
    places[rows] = np.arange(len(base), len(base) + len(values))
    return concatenate([base, values]).take(places)


def differences(first: AnyColumn, second: AnyColumn) -> Array:
    """Returns for each row whether the two columns hold different values."""
    was_set, is_set = first.is_set(), second.is_set()
    if not (was_set & is_set).any():
        return np.asarray(was_set != is_set)
    if isinstance(first, Column) and isinstance(second, Column):
        pairs = zip(first.texts(), second.texts())
    else:
        pairs = zip(map(comparable, first.values()), map(comparable, second.values()))
    return np.array([one != other for one, other in pairs], np.bool_)


def comparable(value: Any) -> Any:
    """Returns a hashable stand-in for a value, which equals itself even if the value is NaN."""
    if isinstance(value, list):
        return tuple(map(comparable, value))
    return "NaN" if value != value else value
