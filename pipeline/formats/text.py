"""Plain text."""

import re
from collections import Counter
from collections.abc import Iterable

from ..data.document import Document
from ..errors import CaslineError
from .base import Format, Input, as_output, each

MAX_CHARACTERS = 250_000_000
_WORD = re.compile(r"[^\W_]\S*")


def text_document(text: str, name: str, metadata: dict[str, str] | None = None) -> Document:
    """Returns a document without annotations, or raises an error if the text is too long."""
    if len(text) > MAX_CHARACTERS:
        raise CaslineError(f"longer than the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return Document(text, name, metadata=metadata)


def count_words(text: str) -> int:
    """Returns the number of space-separated strings that hold a letter or a digit."""
    return len(_WORD.findall(text))


def count_cell_words(rows: Iterable[Iterable[str]]) -> int:
    """Returns the number of words in all the cells of these rows."""
    return sum(count_words(cell) for row in rows for cell in row)


def omitted_title(rows: Iterable[Iterable[str]]) -> Counter[str]:
    """Counts the words in the rows above a table's header, as an entry for `Document.omitted`."""
    return +Counter({"titles above tables": count_cell_words(rows)})


def _read(source: Input) -> Document:
    return text_document(source.text, source.name)


TEXT = Format(
    "text",
    "plain text",
    (".txt", ".text", ""),
    _read,
    each(lambda document: as_output(document.text)),
    holds=(),
    trusts_suffix=False,
    aliases=("txt",),
)
