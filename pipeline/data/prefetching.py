"""Fast iteration over tokens, by fetching `text`, `pos` and `lemma` as each token is made.

Reading a slot takes a fraction of the time of a property. So these tokens belong to a subclass of
`Token` that reads the three from slots. When an edit could outdate them, the subclass loses those
attributes and inherits `Token`'s properties again, which updates all its tokens at once.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from .annotation import RowFields, structures_of_class
from .column import Column
from .table import Table
from .tokens import Token, structure_class

if TYPE_CHECKING:
    from .document import Document

_SLOTS = {name: vars(RowFields)[f"_{name}"] for name in ("text", "pos", "lemma")}
_Lookup = tuple[Sequence[int], list[str]]
_valid_classes: list[type[Token]] = []
"""The subclass that still reads its slots, if any. Racing threads may each add one."""


def structures_at(document: "Document", table: Table, rows: Sequence[int]) -> Iterator[Any]:
    """Yields rows of a table as `Token`s, other `Annotation`s, or `Structure`s without offsets."""
    if table.name == "token" and isinstance(rows, range):
        tags, lemmas = _lookup(table, "pos"), _lookup(table, "lemma")
        if tags and lemmas:
            table.on_edit = _outdate_tokens
            return _prefetched(_token_class(), document, document.text, table, rows, tags, lemmas)
    return structures_of_class(structure_class(table), document, table, rows)


def _lookup(table: Table, feature: str) -> _Lookup | None:
    """Returns a feature's codes and strings, if every row of it is in memory as text."""
    column = table.columns.get(feature)
    if isinstance(column, Column) and len(column.codes) == len(table.begin):
        return column.lookup or column.make_lookup()
    return None


def _token_class() -> type[Token]:
    """Returns the subclass of `Token` that reads slots, and makes a new one after an edit."""
    for token_class in _valid_classes:
        return token_class
    token_class = type("Token", (Token,), {"__slots__": (), "__doc__": Token.__doc__, **_SLOTS})
    _valid_classes.append(token_class)
    return token_class


def _outdate_tokens() -> None:
    """Makes all prefetched tokens, of any document, read their tables again."""
    while _valid_classes:
        token_class = _valid_classes.pop()
        for name in _SLOTS:
            delattr(token_class, name)


def _prefetched(
    token_class: type[Token],
    document: "Document",
    text: str,
    table: Table,
    rows: range,
    tags: _Lookup,
    lemmas: _Lookup,
) -> Iterator[Any]:
    """Yields the tokens of consecutive rows with their slots filled."""
    (tag_codes, tag_strings), (lemma_codes, lemma_strings) = tags, lemmas
    part = slice(rows.start, rows.stop)
    values = zip(
        rows, table.begin.data[part], table.end.data[part], tag_codes[part], lemma_codes[part]
    )
    for row, begin, end, tag, lemma in values:
        token = RowFields()
        token._document = document
        token._table = table
        token._row = row
        token._text = text[begin:end]
        token._pos = tag_strings[tag] if tag >= 0 else None
        token._lemma = lemma_strings[lemma] if lemma >= 0 else None
        token.__class__ = token_class
        yield token
