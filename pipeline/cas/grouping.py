"""Grouping small documents that need the same types, so that one plan serves them all."""

from collections.abc import Callable, Sequence

from ..data.column import Column, Objects
from ..data.document import Document
from ..data.references import ReferenceArrays
from .output import Output
from .plan import LONG_TEXT, Plan

_INTEGER_DIGITS = 9
"""A longer number may need the range Long, which the rest of its batch should not get."""


def write_planned(
    documents: Sequence[Document], write: Callable[[Plan], list[Output]]
) -> list[Output]:
    """Plans documents in groups that need the same types, and returns what `write` makes of each.

    The bytes are those that each would get alone.
    """
    groups: dict[object, list[int]] = {}
    for number, document in enumerate(documents):
        groups.setdefault(_shape(document) or number, []).append(number)
    outputs: list[Output] = [Output(())] * len(documents)
    for numbers in groups.values():
        plan = Plan([documents[number] for number in numbers])
        for number, output in zip(numbers, write(plan)):
            output.types = plan.system
            output.notes += plan.notes
            outputs[number] = output
    return outputs


def _shape(document: Document) -> object:
    """Returns a key shared by documents that can be planned together, or None to go alone."""
    if document.source or len(document.text) > LONG_TEXT:
        return None
    shape: list[object] = [id(document.types), id(document.declared), bool(document.metadata)]
    for name, table in document.tables.items():
        shape += (name, table.has_offsets)
        if table.attachments or table.has_flags:
            return None
        for feature, column in table.columns.items():
            if isinstance(column, Column):
                kind, values = column.strings.kind, column.strings.values
                if kind is int and max(map(len, values), default=0) > _INTEGER_DIGITS:
                    return None
                shape += (feature, kind if values else None)
            elif isinstance(column, Objects):
                return None
            else:
                references = column.items if isinstance(column, ReferenceArrays) else column
                targets = tuple(target.table.name for target in references.used_targets())
                shape += (feature, type(column), targets)
    return tuple(shape)
