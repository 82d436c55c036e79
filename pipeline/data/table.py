"""Tables, which hold the feature structures of one layer as columns.

A row never moves, so an annotation stays valid.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np

from ..arrays.kernels import Array, GrowingArray
from ..arrays.strings import Strings
from ..typesystem.maps import TypeMapping
from .column import SCALARS, AnyColumn, Column, Objects, extended, is_reference, overlaid, packed
from .references import ReferenceArrays, References, TargetTable

if TYPE_CHECKING:
    from .document import Document

TYPE = "%type"
"""The column of each row's UIMA type, where that may not be the table's own."""
REMOVED = 1
"""The flag of a row that is no longer in the CAS. Every removal sets it, and nothing else does."""
HIDDEN = 2
"""The flag of a row that is in the CAS, but not in the view's index or not within its text."""
FINAL = 4
"""The flag of a row that was removed by itself, so that adding an equal one does not restore it."""
CASCADES = 8
"""The flag of a row whose removal also removes the feature structures that only it refers to."""
NO_ORIGINS = np.zeros(0, np.int64)


class FileColumns(Protocol):
    """The file that a table's rows came from. It parses a column when that is first asked for."""

    def read(self, table: "Table", name: str) -> AnyColumn: ...
    def feature_names(self, table: "Table") -> list[str]: ...


class Order(NamedTuple):
    """A table's visible rows with their offsets, in text order and with the longer span first."""

    rows: Array | slice
    begin: Array
    end: Array


NO_ROWS = Order(slice(0, 0), NO_ORIGINS, NO_ORIGINS)


class Table:
    """The feature structures of one layer or type: their offsets, and a column for each feature."""

    # Most tables keep these defaults, and a batch of short texts makes thousands of tables.
    mapping: TypeMapping | None = None
    """The UIMA type and feature names that a type map gives this layer."""
    reader: FileColumns | None = None
    origins: Array = NO_ORIGINS
    """For the rows that came from a CAS file: each one's structure number there, or -1."""
    words: Column | None = None
    tree: Any = None
    """The tokens' cached `DependencyTree`."""
    on_edit: Callable[[], None] | None = None
    """Is called once, when the text or the features `pos` or `lemma` next change."""
    removed_spans: dict[tuple[int, int, Any], int] | None = None
    offset_views: tuple[Sequence[int], Sequence[int]] = (), ()
    """`begin` and `end` as `indexable` gives them. They may lack newer rows."""
    has_flags = False
    """Whether any row has ever had a flag."""
    _flags: Array = np.zeros(0, np.uint8)
    _order: Order | None = None
    _growing: tuple[GrowingArray, GrowingArray] | None = None

    def __init__(
        self,
        name: str,
        begin: Array,
        end: Array,
        columns: dict[str, AnyColumn] | None = None,
        has_offsets: bool = True,
    ) -> None:
        self.name, self.has_offsets = name, has_offsets
        self.begin, self.end = begin, end
        self.columns = columns or {}
        """The columns that were set or read so far. One may be shorter than the table."""
        self.changed: dict[str, bool] = dict.fromkeys(columns, True) if columns else {}
        """True for each feature that was set since reading, False for each that was removed."""
        self.attachments: dict[str, Attachment] = {}
        self.masked: dict[str, set[int]] = {}
        """For each feature, the rows whose value changed with an edit of the text."""

    def __len__(self) -> int:
        return len(self.begin)

    @property
    def flags(self) -> Array | None:
        """Each row's flags, such as `REMOVED`, or None while no row has ever had one."""
        if not self.has_flags:
            return None
        if missing := len(self) - len(self._flags):
            self._flags = np.concatenate([self._flags, np.zeros(missing, np.uint8)])
        return self._flags

    def flag(self, rows: Array | slice, flag: int | Array) -> None:
        """Sets flags, such as `REMOVED`, on these rows."""
        self.has_flags = True
        assert self.flags is not None
        self.flags[rows] |= flag
        if np.any(flag & REMOVED):
            self.removed_spans = None
        self._order = self.words = None

    def restore(self, rows: Array) -> None:
        """Makes removed or hidden rows part of the layer again."""
        if self.flags is not None:
            self.flags[rows] &= CASCADES
            self._order = self.words = None

    def has_flag(self, flag: int) -> Array:
        """Returns for each row whether it has any of these flags."""
        flags = self.flags
        return np.zeros(len(self), np.bool_) if flags is None else np.asarray(flags & flag != 0)

    def removed_mask(self) -> Array:
        """Returns for each row whether it was removed."""
        return self.has_flag(REMOVED)

    def is_removed(self, row: int) -> bool:
        flags = self._flags
        return row < len(flags) and bool(flags[row] & REMOVED)

    def order(self) -> Order:
        """Returns the rows that are neither removed nor hidden, in text order."""
        if self._order is None:
            is_left_out = self.has_flag(REMOVED | HIDDEN) if self.has_flags else None
            self._order = ordered(self.begin, self.end, is_left_out)
        return self._order

    def feature_names(self) -> list[str]:
        """Returns the features that the file has or that were set, except removed ones."""
        names = self.changed
        if self.reader:
            names = dict.fromkeys(self.reader.feature_names(self), True) | names
        return [name for name, is_there in names.items() if is_there and name != TYPE]

    def locate(self, name: str) -> tuple["Table", str]:
        """Returns the table and column name that hold a feature, given its role or UIMA name."""
        return self, self.mapping.role_of(name) if self.mapping else name

    def column(self, name: str) -> AnyColumn:
        """Returns a feature's column for all rows, removed ones too.

        It is not a copy, so use `take` before changing it.
        """
        column, size = self.columns.get(name), len(self.begin)
        if column is None:
            if self.mapping and name in self.mapping.constants:
                return Column(np.zeros(size, np.int64), Strings([self.mapping.constants[name]]))
            if self.reader is None:
                return Column.unset(size)
            column = self.columns[name] = self.reader.read(self, name)
        if len(column) < size:
            column = self.columns[name] = extended(column, Column.unset(size - len(column)))
        return column

    def editable_list(self, name: str, row: int) -> list[Any]:
        """Returns a row's array as a list whose changes in place are changes of the feature."""
        column = self.column(name)
        if not isinstance(column, Objects):
            column = self.columns[name] = Objects(column.values())
        self.changed[name] = True
        items: list[Any] = column[row]
        return items

    def put(self, name: str, rows: Array | slice, values: AnyColumn) -> None:
        """Sets a feature on these rows, without checking the values."""
        values = packed(values)
        if isinstance(rows, slice) and len(values) == len(self.begin):
            self.columns[name] = values.take(rows)
        else:
            self.columns[name] = overlaid(self.column(name), np.arange(len(self))[rows], values)
        self._note_change(name)

    def set(self, name: str, row: int, value: Any) -> None:
        """Sets a feature on one row, without checking the value."""
        column = self.column(name)
        if isinstance(column, Column):
            if not (value is None or isinstance(value, SCALARS)):
                is_first_reference = is_reference(value) and not column.is_set().any()
                column = (
                    References.unset(len(self)) if is_first_reference else Objects(column.values())
                )
        elif isinstance(column, ReferenceArrays) or (
            isinstance(column, References) and not is_reference(value)
        ):
            column = Objects(column.values())
        column[row] = value
        self.columns[name] = column
        self._note_change(name)

    def unset(self, name: str) -> None:
        """Removes a feature from all the rows."""
        self.put(name, slice(None), Column.unset(len(self)))
        self.changed[name] = False

    def _note_change(self, name: str) -> None:
        self.changed[name] = True
        if name == "form":
            self.words = None
        elif name == "head":
            self.tree = None
        elif name in ("pos", "lemma"):
            self.report_edit()

    def report_edit(self) -> None:
        """Calls `on_edit`, if it is set, and unsets it."""
        if self.on_edit:
            self.on_edit()
            self.on_edit = None

    def append(self, begin: Array, end: Array, columns: dict[str, AnyColumn]) -> slice:
        """Appends rows, in amortized constant time for each, and returns their row numbers."""
        size = len(self.begin)
        for name, values in columns.items():
            self.columns[name] = (
                extended(self.column(name), values) if size else values.take(slice(None))
            )
            self._note_change(name)
        if size:
            self._growing = self._growing or (GrowingArray(self.begin), GrowingArray(self.end))
            self._growing[0].extend(begin)
            self._growing[1].extend(end)
            begin, end = self._growing[0].array, self._growing[1].array
        for table in (self, *self.attachments.values()):
            table.begin, table.end = begin, end
        self._order = self.words = None
        return slice(size, len(begin))

    def __getstate__(self) -> dict[str, Any]:
        caches = ("words", "tree", "on_edit", "offset_views", "_order", "_growing")
        return {name: value for name, value in vars(self).items() if name not in caches}


class Attachment(Table):
    """The annotations that hold features of another table, as DKPro's POS holds a token's `pos`.

    It shares its rows, and those features' columns, with that table, its owner.
    """

    mapping: TypeMapping

    def __init__(self, owner: Table, mapping: TypeMapping, document: "Document") -> None:
        super().__init__(mapping.type, owner.begin, owner.end)
        self.owner, self.mapping, self._document = owner, mapping, document

    def has_values(self) -> Array:
        """Returns for each row whether any feature that this type holds is set."""
        roles = self.mapping.roles.keys() & self.owner.feature_names()
        return any_set([self.owner.column(role) for role in roles], len(self))

    def removed_mask(self) -> Array:
        return self.owner.removed_mask()

    def is_removed(self, row: int) -> bool:
        return self.owner.is_removed(row)

    def flag(self, rows: Array | slice, flag: int | Array) -> None:
        """Removes these annotations, whatever the flag, by unsetting the features they hold."""
        count = len(self.begin[rows])
        for role in self.mapping.roles.keys() & self.owner.feature_names():
            self.owner.put(role, rows, Column.unset(count))

    def order(self) -> Order:
        exists = self.has_values()
        if self.mapping.roles.keys().isdisjoint(self.owner.changed):
            exists[: len(self.origins)] |= self.origins >= 0
        if self.owner.flags is not None:
            exists &= ~self.owner.has_flag(REMOVED | HIDDEN)
        return ordered(self.begin, self.end, ~exists)

    def feature_names(self) -> list[str]:
        present = self.owner.feature_names()
        uima_names = [name for role, name in self.mapping.roles.items() if role in present]
        link_to_owner = (
            [self.mapping.dependent] if self.mapping.governor and self.mapping.dependent else []
        )
        return list(dict.fromkeys([*uima_names, *link_to_owner, *super().feature_names()]))

    def locate(self, name: str) -> tuple[Table, str]:
        role = self.mapping.role_of(name)
        return (self.owner, role) if self.mapping.roles.get(role) == name else (self, name)

    def column(self, name: str) -> AnyColumn:
        if name == self.mapping.dependent and len(self.columns.get(name, ())) < len(self):
            owner = TargetTable(self._document, self.owner)
            self.columns[name] = References.into(owner, np.arange(len(self)))
        elif name == TYPE and self.mapping.subtype_by in self.owner.changed:
            return subtypes_of(self.mapping, self.owner.column(self.mapping.subtype_by or ""))
        return super().column(name)


def any_set(columns: Iterable[AnyColumn], size: int) -> Array:
    """Returns for each of `size` rows whether any of the columns has a value."""
    is_any_set = np.zeros(size, np.bool_)
    for column in columns:
        is_any_set |= column.is_set()
    return is_any_set


def subtypes_of(mapping: TypeMapping, values: AnyColumn, given: AnyColumn | None = None) -> Column:
    """Returns each row's UIMA type: the one in `given`, or else the subtype for its value.

    A row that has neither is unset.
    """
    types = Column.unset(len(values))
    if isinstance(values, Column):
        names = values.strings.mapped(mapping, lambda labels: map(mapping.subtype_for, labels))
        types = Column(values.codes, names)
    if given is None or not given.is_set().any():
        return types
    pairs = zip(given.texts(), types.texts())
    return Column.of_text([given_type or subtype for given_type, subtype in pairs])


def ordered(begin: Array, end: Array, is_left_out: Array | None = None) -> Order:
    """Sorts spans by begin, the longer first, and returns the rows that are not left out."""
    rows: Array | slice = slice(0, len(begin))
    if is_left_out is not None and is_left_out.any():
        rows = np.flatnonzero(is_left_out == 0)
        begin, end = begin[rows], end[rows]
    if len(begin) < 2 or not np.count_nonzero(begin[1:] <= begin[:-1]):
        return Order(rows, begin, end)
    if ((begin[1:] > begin[:-1]) | ((begin[1:] == begin[:-1]) & (end[1:] <= end[:-1]))).all():
        return Order(rows, begin, end)  # as with the words of a multiword token
    order = np.lexsort((-end, begin))
    return Order(order if isinstance(rows, slice) else rows[order], begin[order], end[order])


@dataclass
class InputSnapshot:
    """A record of the annotations that a document had on input, before a pipeline added any."""

    sizes: dict[str, int] = field(default_factory=dict)
    values: dict[str, Array] = field(default_factory=dict)
    """For each of the tokens' features, the rows that had it."""

    @staticmethod
    def of(tables: dict[str, Table], may_change: Collection[str]) -> "InputSnapshot":
        """Records the tables' sizes, and which tokens have each of the features that may change."""
        snapshot = InputSnapshot({}, {})
        for name, table in tables.items():
            snapshot.sizes[name] = len(table)
        if tokens := tables.get("token"):
            all_rows = np.ones(len(tokens), np.bool_)
            for name in tokens.feature_names():
                snapshot.values[name] = (
                    tokens.column(name).is_set() if name in may_change else all_rows
                )
        return snapshot

    def rows(self, table: Table) -> Array:
        """Returns for each row of a table whether it came with the input."""
        return np.arange(len(table)) < self.sizes.get(table.name, len(table.origins))

    def rows_with(self, tokens: Table, feature: str) -> Array:
        """Returns for each token whether its value of the feature came with the input."""
        was_set = self.values.get(feature, np.zeros(0, np.bool_))
        return np.pad(was_set, (0, len(tokens) - len(was_set)))
