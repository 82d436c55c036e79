"""Layers, which are selections of annotations in text order."""

import dataclasses
import itertools
import operator
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ..arrays.kernels import Array
from ..errors import CaslineError
from .annotation import Annotation
from .column import AnyColumn, Column, concatenate
from .prefetching import structures_at
from .references import ReferenceArrays, References, TargetTable
from .table import NO_ROWS, TYPE, Order, Table, ordered, subtypes_of
from .tabular import as_lists, layer_columns
from .tokens import Span, Token

if TYPE_CHECKING:
    from .document import Document

_TEXTS_IN_REPR = 8


class Layer:
    """Annotations from one table or several, in text order, with the longer span first.

    Setting a feature changes the tables.
    """

    __slots__ = ("_table_numbers", "begin", "document", "end", "rows", "tables")

    def __init__(
        self,
        document: "Document",
        tables: Sequence[Table],
        order: Order,
        table_numbers: Array | None = None,
    ) -> None:
        self.document, self.tables = document, tables
        self.rows, self.begin, self.end = order
        self._table_numbers = table_numbers
        """Each row's table, if there are several."""

    @staticmethod
    def of(document: "Document", parts: Sequence[tuple[Table, Order]]) -> "Layer":
        """Returns a layer that merges these rows of these tables in text order."""
        if not parts:
            return Layer(document, [], NO_ROWS)
        tables, orders = [table for table, _ in parts], [order for _, order in parts]
        if len(parts) == 1:
            return Layer(document, tables, orders[0])
        rows = np.concatenate([_numbers(order.rows) for order in orders])
        table_numbers = np.repeat(np.arange(len(parts)), [len(order.begin) for order in orders])
        merged, begin, end = ordered(*(np.concatenate([o[n] for o in orders]) for n in (1, 2)))
        return Layer(document, tables, Order(rows[merged], begin, end), table_numbers[merged])

    @staticmethod
    def of_one(annotation: Annotation) -> "Layer":
        """Returns a layer that holds just this annotation."""
        table, rows = annotation._table, np.array([annotation._row])
        return Layer(annotation._document, [table], Order(rows, table.begin[rows], table.end[rows]))

    def __len__(self) -> int:
        return len(self.begin)

    @overload
    def __getitem__(self, at: int) -> Annotation: ...
    @overload
    def __getitem__(self, at: slice) -> list[Annotation]: ...
    def __getitem__(self, at: int | slice) -> Annotation | list[Annotation]:
        if isinstance(at, slice):
            return list(self.take(at))
        if not -len(self) <= operator.index(at) < len(self):
            raise IndexError(f"there is no position {at} among {len(self)} annotations.")
        return self._at(int(at) % len(self))

    def _at(self, at: int) -> Annotation:
        table = self.tables[0 if self._table_numbers is None else self._table_numbers[at]]
        row = self.rows.start + at if isinstance(self.rows, slice) else int(self.rows[at])
        annotation: Annotation = self.document.structure_at(table, row)
        return annotation

    def __iter__(self) -> Iterator[Annotation]:
        if len(self.tables) != 1:
            return map(self._at, range(len(self)))
        rows = self.rows
        numbers = range(rows.start, rows.stop) if isinstance(rows, slice) else rows.tolist()
        return structures_at(self.document, self.tables[0], numbers)

    def __repr__(self) -> str:
        texts = [repr(text[:30]) for text in self.take(slice(_TEXTS_IN_REPR)).texts()]
        shown = ", ".join(texts + ["..."] * (len(self) > _TEXTS_IN_REPR))
        return f"<Layer of {len(self)} annotations [{shown}], features {self.features}>"

    def index(self, annotation: Annotation) -> int:
        """Returns an annotation's position in this layer."""
        first = np.searchsorted(self.begin, annotation.begin)
        last = np.searchsorted(self.begin, annotation.begin, "right")
        return int(first) + self[first:last].index(annotation)

    def parts(self) -> Sequence[tuple[Table, Array | slice, Array | slice]]:
        """Returns each table, its rows that are in this layer, and their positions in the layer."""
        if self._table_numbers is None:
            return [(self.tables[0], self.rows, slice(None))] if self.tables else []
        places = [np.flatnonzero(self._table_numbers == n) for n in range(len(self.tables))]
        return [(table, _numbers(self.rows)[at], at) for table, at in zip(self.tables, places)]

    @property
    def features(self) -> list[str]:
        names: list[str] = []
        for table in self.tables:
            names += table.feature_names()
        return list(dict.fromkeys(names)) if len(self.tables) > 1 else names

    @property
    def scalar_features(self) -> list[str]:
        """The features that hold strings, numbers or booleans."""
        return [name for name in self.features if isinstance(self.any_column(name), Column)]

    def any_column(self, name: str) -> AnyColumn:
        """Returns a feature's column in layer order, be it of scalars, references or arrays."""
        columns = []
        for table, rows, _ in self.parts():
            holder, role = table.locate(name)
            columns.append(holder.column(role).take(rows))
        if self._table_numbers is None:
            return columns[0] if columns else Column.unset(0)
        return concatenate(columns).take(np.argsort(np.argsort(self._table_numbers, kind="stable")))

    def column(self, name: str) -> Column:
        """Returns a feature's column as scalars. References and arrays are given as text."""
        column = self.any_column(name)
        return column if isinstance(column, Column) else Column.of_text(column.texts())

    def values(self, name: str) -> list[Any]:
        """Returns each annotation's value of a feature, as its attribute would."""
        column = self.any_column(name)
        return (
            column.values()
            if isinstance(column, Column)
            else [annotation[name] for annotation in self]
        )

    def type_names(self) -> list[str]:
        """Returns each annotation's UIMA type."""
        names = np.empty(len(self), object)
        for table, rows, places in self.parts():
            default = self.document.type_of(table)
            subtypes = row_types(self.document, table, rows).texts()
            names[places] = [subtype or default for subtype in subtypes]
        return list(names)

    def texts(self) -> list[str]:
        """Returns each annotation's covered text."""
        text = self.document.text
        return [text[begin:end] for begin, end in zip(self.begin.tolist(), self.end.tolist())]

    def is_filled(self, name: str) -> bool:
        """Returns whether the feature is set on every annotation."""
        return name in self.features and bool(self.any_column(name).is_set().all())

    def references(self, indexes: Any, offsets: Any = None) -> References | ReferenceArrays:
        """Returns references to this layer's annotations, as values for `put`, `fill` or `add`.

        Each index is a position in this layer, or -1 for no reference. With `offsets`, value
        `i` is the array of references `indexes[offsets[i]:offsets[i + 1]]`.
        """
        indexes = _checked_integers(indexes, "indexes", -1, len(self) - 1)
        table_numbers = (
            np.zeros(len(self), np.int64) if self._table_numbers is None else self._table_numbers
        )
        pairs = np.full((len(self) + 1, 2), -1)  # the last pair is for the index -1
        pairs[:-1, 0], pairs[:-1, 1] = table_numbers, _numbers(self.rows)
        targets = [TargetTable(self.document, table) for table in self.tables]
        references = References(targets, pairs.take(indexes, axis=0))
        if offsets is None:
            return references
        offsets = _checked_integers(offsets, "offsets", 0, len(indexes))
        if (
            offsets[:1].tolist() != [0]
            or offsets[-1] != len(indexes)
            or (np.diff(offsets) < 0).any()
        ):
            raise CaslineError(f"references: the offsets must rise from 0 to {len(indexes)}.")
        return ReferenceArrays.from_offsets(references, offsets)

    def put(self, name: str, values: Any) -> None:
        """Sets a feature: to one value for each row, or to the same for all."""
        self._put(name, self.document.checker.column(self, name, values))

    def fill(self, name: str, values: Any) -> None:
        """Sets a feature like `put`, but only on the annotations where it is unset."""
        column = self.document.checker.column(self, name, values)
        gaps = ~self.any_column(name).is_set() if name in self.features else None
        if gaps is None or gaps.all():
            self._put(name, column)
        elif gaps.any():
            self.take(gaps)._put(name, column.take(gaps))

    def _put(self, name: str, column: AnyColumn) -> None:
        """Sets a feature to a column that was already checked."""
        for table, rows, places in self.parts():
            holder, role = table.locate(name)
            holder.put(role, rows, column.take(places))

    def take(self, places: Array | slice) -> "Layer":
        """Returns a layer of the annotations at these positions."""
        if isinstance(self.rows, slice) and isinstance(places, slice):
            chosen = range(self.rows.start, self.rows.stop)[places]
            rows = np.arange(chosen.start, chosen.stop, chosen.step)
        else:
            rows = _numbers(self.rows)[places]
        order = Order(rows, self.begin[places], self.end[places])
        table_numbers = None if self._table_numbers is None else self._table_numbers[places]
        return Layer(self.document, self.tables, order, table_numbers)

    def covered_by(self, span: Annotation | Span) -> list[Annotation]:
        """Returns the other annotations of this layer that lie within `span`."""
        return list(self._others(self._places_within(span), span))

    def _places_within(self, span: Annotation | Span) -> Sequence[int]:
        """Returns the positions of the annotations within a span. NumPy is slower for so few."""
        begins, ends, end = self.begin.data, self.end.data, span.end
        first, last = bisect_left(begins, span.begin), bisect_right(begins, end)
        if max(ends[first:last], default=end) <= end:
            return range(first, last)
        return [place for place in range(first, last) if ends[place] <= end]

    def covering(self, span: Annotation | Span) -> list[Annotation]:
        """Returns the other annotations of this layer that contain `span`."""
        last = np.searchsorted(self.begin, span.begin, "right")
        return list(self._others(np.flatnonzero(self.end[:last] >= span.end).tolist(), span))

    def _others(self, places: Sequence[int], span: Annotation | Span) -> Iterator[Any]:
        """Yields the annotations at these positions, except `span` itself."""
        if len(self.tables) != 1 or getattr(span, "_table", None) is self.tables[0]:
            return (other for other in map(self._at, places) if other != span)
        rows = self.rows
        if not isinstance(rows, slice):
            places = rows.take(places).tolist()
        elif places and places[-1] - places[0] + 1 == len(places):
            places = range(rows.start + places[0], rows.start + places[-1] + 1)
        else:
            places = [rows.start + place for place in places]
        return structures_at(self.document, self.tables[0], places)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """Returns a dataclass instance for each annotation, so that `pandas.DataFrame(layer)`
        works.
        """
        columns = as_lists(layer_columns(self))
        row = dataclasses.make_dataclass("Row", list(columns))
        return np.fromiter(itertools.starmap(row, zip(*columns.values())), object)


class TokenLayer(Layer):
    """The layer of a document's tokens, whose slices are spans."""

    __slots__ = ()

    @overload  # type: ignore[override]
    def __getitem__(self, at: int) -> Token: ...
    @overload
    def __getitem__(self, at: slice) -> Span: ...
    def __getitem__(self, at: int | slice) -> Any:
        item: Any = super().__getitem__(at)
        return Span(item) if isinstance(at, slice) else item

    def covered_by(self, span: Annotation | Span) -> Span:  # type: ignore[override]
        """Returns the tokens that lie within `span`."""
        return Span(self._others(self._places_within(span), span))

    if TYPE_CHECKING:

        def __iter__(self) -> Iterator[Token]: ...


def _checked_integers(values: Any, name: str, lowest: int, highest: int) -> Array:
    """Returns the values as a flat integer array, and raises an error if one is out of range."""
    array = np.asarray(values)
    if array.ndim != 1 or (len(array) and array.dtype.kind not in "iu"):
        raise CaslineError(f"references: give the {name} as a flat list or array of integers.")
    if len(outside := array[(array < lowest) | (array > highest)]):
        raise CaslineError(
            f"references: the {name} must be from {lowest} to {highest}, not {outside[0]}."
        )
    return array.astype(np.int64)


def _numbers(rows: Array | slice) -> Array:
    """Returns row numbers as an array, expanding a slice."""
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows


def row_types(document: "Document", table: Table, rows: Array | slice) -> Column:
    """Returns the UIMA type of these rows. It may be unset where it is the table's own."""
    given = table.column(TYPE).take(rows)
    assert isinstance(given, Column)
    if mapping := document.schema.subtype_mapping(table.name):
        return subtypes_of(mapping, table.column(mapping.subtype_by or "").take(rows), given)
    return given
