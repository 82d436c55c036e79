"""Parts of a corpus: ranges of tokens, and the groups that metadata and annotations form."""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array
from ..extract.cql.lexicon import distinct_codes, fold, strings_at
from ..extract.cql.quantities import as_number, date_parts, number_or_year
from ..extract.cql.sources import attribute_column, enclosing_layer, head_attribute
from ..extract.scopes import WHOLE_TEXT
from .segment import Segment

_YEARS_IN_BIN = {"century": 100, "decade": 10, "year": 1}
DATE_BINS = (*_YEARS_IN_BIN, "quarter", "month", "day")


class TokenRanges(NamedTuple):
    """Ranges of a segment's tokens, in order and without overlap, each within one document."""

    first: Array
    stop: Array

    @property
    def size(self) -> int:
        """The number of tokens."""
        return int((self.stop - self.first).sum())

    def take(self, rows: Array) -> "TokenRanges":
        """Returns the ranges at these indexes, or those that a mask marks."""
        return TokenRanges(self.first[rows], self.stop[rows])

    def indexes_at(self, tokens: Array) -> Array:
        """Returns the index of the range of each token, which must lie in one."""
        return self.first.searchsorted(tokens, "right") - 1

    def split_by(self, segment: Segment, attributes: Iterable[str]) -> "TokenRanges":
        """Returns the ranges cut so that each attribute, a span's feature, is constant in each."""
        layers = {layer[0] for name in attributes if (layer := enclosing_layer(segment, name))}
        spans = list(map(segment.spans, layers - {WHOLE_TEXT}))
        if not spans or not len(self.first):
            return self
        edges = np.unique(
            np.concatenate([*self, *(edge for s in spans for edge in (s.first, s.stop))])
        )
        pieces = TokenRanges(edges[:-1], edges[1:])
        return pieces.take(pieces.first < np.append(self.stop, 0)[self.indexes_at(pieces.first)])


def span_attribute(field: str) -> str:
    """Returns a field as an attribute: `text.year` for `year`, and `speaker.party` as it is."""
    if not field:
        raise CaslineError("a field has no name. Give one, as in year/10.")
    if head_attribute(field) and "." in field:
        raise CaslineError(f"'{field}' is no metadata, nor a span's feature. Use it with --count.")
    return field if "." in field else f"{WHOLE_TEXT}.{field}"


class GroupField:
    """A field to group by, such as `author`, with any bins: `year/10` or `date/month`."""

    def __init__(self, text: str) -> None:
        name, has_bins, self._bins = (part.strip() for part in text.partition("/"))
        self.text, self.attribute, self._width = text, span_attribute(name), as_number(self._bins)
        if has_bins and self._bins not in DATE_BINS and not (self._width and self._width > 0):
            raise CaslineError(
                f"--by {text}: after '/', give a width such as 10, or {', '.join(DATE_BINS)}."
            )
        self.unreadable: set[str] = set()
        """The values that fit no bin, and so are grouped with the missing ones."""

    def label(self, value: str) -> str:
        """Returns the group of a value: itself, or the start of its bin."""
        if not self._bins or not value:
            return value
        label = self._bin(value.strip())
        if not label:
            self.unreadable.add(value)
        return label

    def _bin(self, value: str) -> str:
        """Returns the start of a value's bin, or nothing. A width bins a date by its year."""
        date = date_parts(value)
        if width := self._width or _YEARS_IN_BIN.get(self._bins):
            # In a bin of dates, `20210304` is a date and no number.
            number = Decimal(date[0]) if date and not self._width else number_or_year(value)
            return "" if number is None else str(math.floor(number / width) * width)
        if len(date) < (3 if self._bins == "day" else 2):
            return ""
        if self._bins == "quarter":
            return f"{date[0]}-Q{(date[1] + 2) // 3}"
        return f"{date[0]}-{date[1]:02}" + (f"-{date[2]:02}" if self._bins == "day" else "")


def _label_key(label: str) -> tuple[bool, Decimal, str, str]:
    """Returns a sort key by which numbers rise, and then words are in alphabetical order."""
    number = as_number(label) if label else Decimal("-Infinity")
    return number is None, number or Decimal(0), fold(label), label


class Grouping:
    """Numbers the combinations of the fields' values in the order in which they are met."""

    def __init__(self, fields: Sequence[str]) -> None:
        self.fields = list(map(GroupField, fields))
        self.attributes = [field.attribute for field in self.fields]
        self.numbers: dict[tuple[str, ...], int] = {}
        """Each group's number, by its labels."""

    def groups_at(self, segment: Segment, tokens: Array) -> Array:
        """Returns the number of each token's group."""
        keys, columns = np.zeros(len(tokens), np.int64), []
        first_rows = np.arange(min(len(tokens), 1))
        for field in self.fields:
            column = attribute_column(segment, field.attribute, tokens)
            used, indexes = distinct_codes(column.codes)
            labels = [*map(field.label, strings_at(column.strings, used)), ""]
            columns.append(np.array(labels, object).take(indexes))
            keys, first_rows = Index().add(keys * len(labels) + indexes + 1)
        numbers = [
            self.numbers.setdefault(tuple(column[row] for column in columns), len(self.numbers))
            for row in first_rows.tolist()
        ]
        return np.array(numbers, np.int64).take(keys)

    def ranks(self) -> Array:
        """Returns each group's place when they are sorted by their labels."""
        ordered = sorted(self.numbers, key=lambda labels: list(map(_label_key, labels)))
        return np.argsort(np.array([self.numbers[labels] for labels in ordered], np.int64))
