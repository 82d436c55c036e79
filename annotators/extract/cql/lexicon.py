"""A table of distinct strings that is kept as bytes, so that it can be mapped from a file."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np

from ....pipeline.arrays.index import Index, hash_spans
from ....pipeline.arrays.kernels import Array, GrowingArray, ranges
from ....pipeline.arrays.strings import Strings
from ....pipeline.data.column import Column
from ...learning.words import normalize_word, without_accents

_DECODED_WHOLE = 4096
"""Up to this size, a lexicon is decoded once rather than string by string."""


class ArrayLike(Protocol):
    """A NumPy array, or a stored one whose parts are checked as they are read."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: Any, /) -> Any: ...


def fold(value: str) -> str:
    """Returns a string without the differences of case, accents and typography."""
    if value.isascii():
        return value.lower()
    return without_accents(normalize_word(value)).casefold().replace("ı", "i")


def _pack(values: Sequence[str]) -> tuple[Array, Array]:
    """Returns the strings as UTF-8 with a NUL after each, and their offsets with the total."""
    joined = "\0".join([*values, ""])
    if joined.count("\0") != len(values):
        joined = "\0".join([*(value.replace("\0", " ") for value in values), ""])
    data = np.frombuffer(bytearray(joined, "utf-8", "surrogatepass"), np.uint8)
    return data, np.append(0, np.flatnonzero(data == 0) + 1)


def _unpack(data: Array) -> list[str]:
    """Returns the strings in bytes that `_pack` made."""
    return data.tobytes().decode("utf-8", "surrogatepass").split("\0")[:-1]


def _search_keys(values: Sequence[str]) -> Array:
    """Returns a 16-bit hash of each folded string. Indexes store them, so this cannot change."""
    data, starts = _pack([value if value.isascii() else fold(value) for value in values])
    data[:] = np.frombuffer(data.tobytes().lower(), np.uint8)  # all that `fold` does to ASCII
    return hash_spans(data, starts[:-1], starts[1:]).astype(np.uint16)


class Lexicon(Strings):
    """Distinct strings whose codes never change. Only those that are asked for are decoded."""

    def __init__(
        self, data: ArrayLike, starts: ArrayLike, keys: ArrayLike | None = None, kind: type = str
    ) -> None:
        """The arguments are the arrays of `as_arrays`."""
        self._data, self._starts, self.kind = data, starts, kind
        self._keys: ArrayLike = np.zeros(0, np.uint16) if keys is None else keys
        self._decoded: list[str] = []

    @classmethod
    def of(cls, values: Sequence[str] = (), kind: type = str) -> Self:
        """Returns a lexicon of these strings, whose codes are their indexes."""
        return cls(*_pack(values), kind=kind)

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self._data[:], self._starts[:], None, self.kind)

    @property
    def size(self) -> int:
        """The number of strings."""
        return len(self._starts) - 1

    @property
    def values(self) -> list[str]:  # type: ignore[override]
        """All the strings, by code."""
        if len(self._decoded) < self.size:  # a new list, since another thread may be reading
            self._decoded = (decoded := self._decoded) + self._values_from(len(decoded))
        return self._decoded

    def _values_from(self, code: int) -> list[str]:
        """Decodes the strings from this code on."""
        return _unpack(self._data[int(self._starts[code : code + 1][0]) :])

    def bytes_at(self, codes: Array) -> tuple[Array, Array]:
        """Returns the bytes of the strings with these codes, and the number of bytes of each."""
        first = self._starts[codes]
        lengths = self._starts[codes + 1] - first
        return self._data[ranges(first, lengths)], lengths

    def decode(self, codes: Array) -> list[str]:
        """Returns the strings with these codes, none of which may be -1."""
        return _unpack(self.bytes_at(codes.astype(np.int64))[0])

    def _all_keys(self) -> Array:
        """Returns each string's search key, and computes those that are missing."""
        if len(self._keys) < self.size:
            added = _search_keys(self._values_from(len(self._keys)))
            self._keys = np.concatenate([self._keys[:], added])
        return np.asarray(self._keys[:])

    def codes_like(self, values: Sequence[str]) -> Array:
        """Returns the codes of all strings that `fold` like one of these, and of a few others."""
        return np.flatnonzero(np.isin(self._all_keys(), _search_keys(values), kind="sort"))

    def as_arrays(self) -> dict[str, Array]:
        """Returns the strings' bytes, their offsets and their search keys, to be stored."""
        return {"data": self._data[:], "starts": self._starts[:], "keys": self._all_keys()}

    def packed(self) -> tuple[Array, Array]:
        """Returns all the bytes, with a NUL after each string, and the offsets, for a kernel."""
        return np.require(self._data[:], None, "W"), np.require(self._starts[:], np.int64, "W")

    def _hashes(self) -> Array:
        """Returns the 64-bit hash of each string."""
        data, starts = self.packed()
        return hash_spans(data, starts[:-1], starts[1:])

    @cached_property
    def _index(self) -> Index:
        return Index(self._hashes())

    @cached_property
    def _buffers(self) -> tuple[GrowingArray, GrowingArray]:
        return GrowingArray(self._data[:]), GrowingArray(self._starts[:].astype(np.int64))

    def find(self, other: "Lexicon") -> Array:
        """Returns the code here of each of another lexicon's strings, or -1."""
        return self._index.find(other._hashes())

    def intern(self, other: "Lexicon") -> Array:
        """Returns the code here of each of another lexicon's strings, and adds the new ones."""
        self.kind = other.kind if other.size and not self.size else self.kind
        codes, new = self._index.add(other._hashes())
        if len(new):
            new_data, lengths = other.bytes_at(new)
            data, starts = self._buffers
            starts.extend(len(data.array) + np.cumsum(lengths))
            data.extend(new_data)
            self._data, self._starts = data.array, starts.array
        return codes

    def recode(self, column: Column) -> Array:
        """Returns a column's values as codes of this lexicon, and adds the new ones."""
        if column.strings is self:
            return column.codes
        used, local_codes = distinct_codes(column.codes)
        added = Lexicon.of(strings_at(column.strings, used), column.kind)
        return np.append(self.intern(added), -1).take(local_codes)


def strings_at(strings: Strings, codes: Array) -> list[str]:
    """Returns the strings with these codes, none of which may be -1."""
    if isinstance(strings, Lexicon) and strings.size > _DECODED_WHOLE:
        return strings.decode(codes)
    values = strings.values
    return [values[code] for code in codes.tolist()]


def distinct_codes(codes: Array) -> tuple[Array, Array]:
    """Returns the distinct codes in rising order, and each code's index among them. -1 stays."""
    size = int(codes.max(initial=0)) + 2  # the last place is for -1
    if size > 50 * len(codes):  # then a table of all codes would cost more than sorting
        used = np.unique(codes[codes >= 0]).astype(np.int64)
        return used, np.where(codes < 0, -1, used.searchsorted(codes))
    codes = codes.astype(np.intp, copy=False)
    is_used = np.zeros(size, np.bool_)
    is_used[codes] = True
    used = np.flatnonzero(is_used[:-1])
    indexes = np.empty(size, np.int32)
    indexes[used], indexes[-1] = np.arange(len(used)), -1
    return used, indexes.take(codes)


def texts_of(column: Column) -> Array:
    """Returns each row's string, or an empty one, as an array of objects."""
    used, indexes = distinct_codes(column.codes)
    return np.array([*strings_at(column.strings, used), ""], object).take(indexes)
