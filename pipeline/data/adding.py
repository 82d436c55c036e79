"""Adding annotations and other feature structures to a document's tables."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays.kernels import Array, starts_of
from ..errors import CaslineError
from .annotation import Annotation
from .checker import as_column
from .column import AnyColumn, Column
from .layer import Layer
from .roles import ROLES
from .table import FINAL, NO_ORIGINS, TYPE, Order, Table
from .tokens import Span

if TYPE_CHECKING:
    from .document import Document


def offsets_of(spans: Any, name: str, length: int) -> tuple[Array, Array]:
    """Returns the begins and ends of offset pairs or annotations, as two arrays.

    Raises an error that names the layer if a span is not within a text of this length.
    """
    if not isinstance(spans, np.ndarray):
        spans = [
            (span.begin, span.end) if isinstance(span, Annotation | Span) else span
            for span in spans
        ]
    try:
        pairs = spans if isinstance(spans, np.ndarray) else np.array(spans, np.int64)
        edges = pairs.reshape(len(spans), 2).T.astype(np.int64, order="C")
    except (TypeError, ValueError, OverflowError):
        raise CaslineError(f"{name}: give a list of spans, as in [(0, 4), (5, 9)].") from None
    begin, end = edges[0], edges[1]
    # Without its sign, a negative offset is too large as well.
    if len(spans) and (edges.view(np.uint64).max() > length or np.count_nonzero(end < begin)):
        invalid = np.flatnonzero((begin < 0) | (end < begin) | (end > length))[0]
        raise CaslineError(
            f"{name} {begin[invalid]}-{end[invalid]} is not a span of the text. "
            f"Keep 0 <= begin <= end <= {length}."
        )
    return begin, end


def add_rows(
    document: "Document", name: str, offsets: tuple[Array, Array] | None, features: dict[str, Any]
) -> Layer:
    """Adds annotations to a layer or type, after checking their feature values.

    Without `offsets`, it adds one feature structure that is not an annotation. Returns the new rows
    in the order given.
    """
    begin, end = offsets or (np.zeros(1, np.int64), np.zeros(1, np.int64))
    table = _table_for(document, name, offsets is not None)
    # Whoever names the type NamedEntity gets that type, while in the layer `name` PER is a Person.
    is_default = name == document.type_of(table) and not document.schema.subtype_mapping(table.name)
    subtype = None if name == table.name or is_default else name
    columns: dict[str, AnyColumn] = {}
    for feature, values in features.items():
        column = columns[table.locate(feature)[1]] = as_column(values, len(begin), feature)
        document.checker.check(table, subtype, feature, column)
    if not len(begin):
        return Layer.of(document, [])
    if subtype:
        columns[TYPE] = Column.of_text([subtype] * len(begin))
    document.tables[table.name] = table
    rows = _append_or_revive(table, begin, end, columns)
    if document.source:
        document.source.attach(table)
    return Layer(document, [table], Order(rows, begin, end))


def _table_for(document: "Document", name: str, has_offsets: bool) -> Table:
    """Returns the table for a layer or type name, or a new one that is not yet in the document."""
    schema = document.schema
    layer = schema.layer_of(name)
    if document.source and layer not in document.tables and "." in layer:
        document.source.load(layer)
    table = document.tables.get(layer)
    if table is None:
        table = Table(layer, NO_ORIGINS, NO_ORIGINS, has_offsets=has_offsets)
        table.mapping = schema.types.layers.get(layer)
    if table.has_offsets != has_offsets:
        call = "add" if table.has_offsets else "create"
        raise CaslineError(f"the document has other structures of '{name}'. Use Document.{call}.")
    return table


def _append_or_revive(
    table: Table, begin: Array, end: Array, columns: dict[str, AnyColumn]
) -> Array | slice:
    """Adds rows to a table, and returns their row numbers.

    A row that equals a removed one restores that one, so that references to it stay valid.
    """
    rows = _equal_removed_rows(table, begin, end, columns)
    if rows is None:
        return table.append(begin, end, columns)
    is_old = rows >= 0
    old = rows[is_old]
    table.restore(old)
    # A token or a name that comes again keeps what hangs on it. Other layers start afresh.
    for name in columns.keys() if table.name in ROLES else {*table.feature_names(), *columns}:
        values = columns[name].take(is_old) if name in columns else Column.unset(len(old))
        table.put(name, old, values)
    new_columns = {name: column.take(~is_old) for name, column in columns.items()}
    added = table.append(begin[~is_old], end[~is_old], new_columns)
    rows[~is_old] = np.arange(added.start, added.stop)
    return rows


def _equal_removed_rows(
    table: Table, begin: Array, end: Array, columns: dict[str, AnyColumn]
) -> Array | None:
    """Returns for each new row the removed row with the same span and `value`, or -1.

    Returns None if the table has no row that can be restored.
    """
    if not table.has_flags:
        return None
    if table.removed_spans is None:
        restorable = NO_ORIGINS
        if table.has_offsets:
            restorable = np.flatnonzero(table.removed_mask() & ~table.has_flag(FINAL))
        values = table.column("value").take(restorable).texts() if len(restorable) else []
        keys = zip(table.begin[restorable].tolist(), table.end[restorable].tolist(), values)
        table.removed_spans = dict(zip(keys, restorable.tolist()))
    if not table.removed_spans:
        return None
    values = columns.get("value", Column.unset(len(begin))).texts()
    keys = zip(begin.tolist(), end.tolist(), values)
    return np.array([table.removed_spans.pop(key, -1) for key in keys], np.int64)


def lay_out(sentences: list[list[str]]) -> tuple[str, Array, Array]:
    """Joins words into a text, with spaces between words and a line for each sentence.

    Returns the text, the tokens' spans and the sentences' spans.
    """
    sentences = [sentence for sentence in sentences if sentence]
    words = [word for sentence in sentences for word in sentence]
    for word in words:
        if not isinstance(word, str) or not word:
            raise CaslineError(
                f"{word!r:.60} is no word. Give a list of strings for each sentence."
            )
    edges = starts_of([len(word) + 1 for word in words])
    starts = starts_of(list(map(len, sentences)))
    tokens = np.stack([edges[:-1], edges[1:] - 1], axis=1)
    spans = np.stack([edges[starts[:-1]], edges[starts[1:]] - 1], axis=1)
    return "\n".join(map(" ".join, sentences)), tokens, spans
