"""Planning documents together where that is faster, with the bytes that each would get alone."""

from collections.abc import Callable, Sequence

from ..data.column import Column
from ..data.document import Document
from .output import Output
from .plan import Plan

_LONG_TEXT = 1_000_000


def write_planned(
    documents: Sequence[Document], write: Callable[[Plan], list[Output]]
) -> list[Output]:
    alike: dict[object, list[int]] = {}
    for number, document in enumerate(documents):
        alike.setdefault(_shape(document) or number, []).append(number)
    outputs: dict[int, Output] = {}
    for numbers in alike.values():
        plan = Plan([documents[number] for number in numbers])
        for number, output in zip(numbers, write(plan)):
            output.types, output.notes = plan.system, list(plan.notes)
            outputs[number] = output
    return [outputs[number] for number in range(len(documents))]


def _shape(document: Document) -> object:
    """The same for documents that need the same types. None for one that must be written alone."""
    if document.source or len(document.text) > _LONG_TEXT:
        return None
    shape: list[object] = [id(document.types), id(document.declared), bool(document.metadata)]
    for name, table in document.tables.items():
        shape.append(name)
        if table.attachments or table.flags is not None:
            return None
        for feature, column in table.columns.items():
            if not isinstance(column, Column) or column.kind is int or not column.strings.values:
                return None
            shape += (feature, column.kind)
    return tuple(shape)
