"""Plain text."""

from ..data.document import Document
from ..errors import CaslineError
from .base import Format, Input, as_output, each

MAX_CHARACTERS = 250_000_000


def text_document(text: str, name: str, metadata: dict[str, str] | None = None) -> Document:
    if len(text) > MAX_CHARACTERS:
        raise CaslineError(f"longer than the limit of {MAX_CHARACTERS:,} characters. Split it.")
    return Document(text, name, metadata=metadata)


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
