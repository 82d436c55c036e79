"""Removing annotations: those that a user names, duplicates, and orphaned feature structures."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays.kernels import Array
from .annotation import Annotation, Structure
from .column import AnyColumn, Column, Objects, comparable
from .references import ReferenceArrays, References
from .roles import ROLES, is_feature_of
from .table import CASCADES, FINAL, REMOVED, TYPE, Table

if TYPE_CHECKING:
    from .document import Document

IsNew = Callable[[Table], Array]
"""For each row of a table, whether the step added it."""
_MAX_COMPARED_DEPTH = 4


def remove_structures(structures: Structure | Iterable[Structure]) -> None:
    """Removes one feature structure or several. What only several refer to goes with them."""
    if isinstance(structures, Structure):
        structures, flags = [structures], REMOVED | FINAL
    else:
        flags = REMOVED | FINAL | CASCADES
    for structure in list(structures):
        structure._table.flag(np.array([structure._row]), flags)


def remove_named(document: "Document", name: str) -> None:
    """Removes a feature of tokens, a built-in feature of another layer, or else a whole layer."""
    if document.source:
        document.source.replaced.add(name)
    if name in document.tokens.features:
        document.tables["token"].unset(name)
    elif name in ROLES and (layer := ROLES[name].layer):
        if name in document.select(layer).features:
            document.tables[layer].unset(name)
    else:
        for table, rows, _ in document.select(name).parts():
            table.flag(rows, REMOVED | CASCADES)


def added_from_now(document: "Document") -> IsNew:
    """Returns a function that marks the rows that a table gains after this call."""
    sizes = {table: len(table) for table in document.tables.values()}
    return lambda table: np.arange(len(table)) >= sizes.get(table, len(table.origins))


def drop_duplicates(document: "Document", is_new: IsNew, ignored: Collection[str] = ()) -> None:
    """Removes each new row that duplicates an older one, and points references at that one.

    The features in `ignored` are not compared.
    """
    duplicates: dict[Structure, Structure] = {}
    for table in list(document.tables.values()):
        new = is_new(table)
        if new.any() and not new.all():
            duplicates |= _find_duplicates(document, table, new, ignored)
    if not duplicates:
        return
    for table in document.tables.values():
        for name, column in table.columns.items():
            if isinstance(column, Objects):
                column.rows = [_redirected(value, duplicates) for value in column.rows]
            elif not isinstance(column, Column):
                references = column.items if isinstance(column, ReferenceArrays) else column
                _redirect(references, duplicates)
            if not isinstance(column, Column):
                table.changed.setdefault(name, True)
    document.remove(duplicates)


def _find_duplicates(
    document: "Document", table: Table, new: Array, ignored: Collection[str]
) -> dict[Structure, Structure]:
    """Maps each new row of a table that duplicates an older row to that row.

    Only the features set on the new row are compared, since a later step may have added others to
    the older one.
    """
    is_present = ~table.removed_mask()
    columns = {name: table.column(name) for name in table.feature_names() if name not in ignored}
    is_set = {name: column.is_set() for name, column in columns.items()}
    by_span = defaultdict(list)
    for row in np.flatnonzero(is_present & ~new & np.isin(table.begin, table.begin[new])).tolist():
        by_span[table.begin[row], table.end[row]].append(row)
    if not by_span:
        return {}
    older: dict[tuple[Any, ...], dict[Any, list[int]]] = {}
    duplicates = {}
    mapping = document.schema.subtype_mapping(table.name)
    values = table.column(mapping.subtype_by or "").texts() if mapping else []

    def key(row: int, names: tuple[str, ...]) -> tuple[Any, ...]:
        type_name = table.column(TYPE)[row] or document.type_of(table)
        if mapping and type_name == mapping.subtype_for(values[row]):
            type_name = mapping.type  # a Person with the value PER equals a NamedEntity with it
        return type_name, *(_signature(columns[name][row]) for name in names)

    for row in np.flatnonzero(is_present & new).tolist():
        span = table.begin[row], table.end[row]
        names = tuple(name for name in columns if is_set[name][row])
        if (span, names) not in older:
            older[span, names] = defaultdict(list)
            for other in reversed(by_span.get(span, ())):
                older[span, names][key(other, names)].append(other)
        if equal_rows := older[span, names].get(key(row, names)):
            duplicates[document.structure_at(table, row)] = document.structure_at(
                table, equal_rows.pop()
            )
    return duplicates


def _signature(value: Any, depth: int = 0) -> Any:
    """Returns a hashable summary of a feature value, which is equal for duplicates."""
    if isinstance(value, list):
        return tuple(_signature(item, depth) for item in value)
    if isinstance(value, Annotation):
        return value._table.name, value.begin, value.end
    if isinstance(value, Structure):
        names = sorted(value._table.feature_names()) if depth < _MAX_COMPARED_DEPTH else []
        return value.type_name, *(_signature(value[name], depth + 1) for name in names)
    return comparable(value)


def _redirect(references: References, duplicates: dict[Structure, Structure]) -> None:
    """Points each reference to a duplicate at the row that it duplicates, in the same table."""
    for target, sources, rows in references.by_target():
        new_rows = np.arange(len(target.table))
        for duplicate, original in duplicates.items():
            if duplicate._table is target.table:
                new_rows[duplicate._row] = original._row
        references.pairs[sources, 1] = new_rows[rows]


def _redirected(value: Any, duplicates: dict[Structure, Structure]) -> Any:
    """Returns a value with each duplicate replaced by its original. A list is changed in place."""
    if isinstance(value, list):
        value[:] = [duplicates.get(item, item) for item in value]
        return value
    return duplicates.get(value, value)


def drop_orphans(document: "Document") -> None:
    """Removes the structures without offsets, such as concepts, that only removed rows refer to.

    It restores one that an annotation has referred to since.
    """
    released = [
        (table, row)
        for table in list(document.tables.values())
        if table.flags is not None and _non_role_features(table)
        for row in np.flatnonzero(table.has_flag(CASCADES)).tolist()
    ]
    candidates = _reachable(released)
    if not candidates:
        return
    views = list(map(document.view, document.views))
    for view in views:
        if view.source:
            view.source.load("uima.cas.TOP")
    live = [
        (table, row)
        for view in views
        for table in view.tables.values()
        if _non_role_features(table)
        for row in range(len(table))
        if not table.is_removed(row) and (table, row) not in candidates
    ]
    needed = _reachable(live)
    for table, row in candidates:
        if (table, row) not in needed:
            table.flag(np.array([row]), REMOVED)
        elif table.flags is not None and not table.flags[row] & FINAL:
            table.restore(np.array([row]))


def _non_role_features(table: Table) -> list[str]:
    """Returns a table's features other than the built-in ones, such as `pos` and `head`."""
    return [name for name in table.feature_names() if not is_feature_of(table.name, name)]


def _reachable(rows: Iterable[tuple[Table, int]]) -> set[tuple[Table, int]]:
    """Returns the structures that these rows lead to without passing an annotation."""
    reached: set[tuple[Table, int]] = set()
    references: dict[Table, list[AnyColumn]] = {}
    pending = list(rows)
    while pending:
        table, row = pending.pop()
        if table not in references:
            columns = map(table.column, _non_role_features(table))
            references[table] = [column for column in columns if not isinstance(column, Column)]
        for target in _targets(references[table], row):
            if target not in reached:
                reached.add(target)
                pending.append(target)
    return reached


def _targets(columns: list[AnyColumn], row: int) -> Iterator[tuple[Table, int]]:
    """Yields the table and row of each structure without offsets that a row refers to."""
    for column in columns:
        value = column[row]
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, Structure) and not isinstance(item, Annotation):
                yield item._table, item._row
