"""What the CoNLL shared tasks' files add: fixed columns, and several documents in a file."""

import re
from collections.abc import Iterator

from ...files.decoding import lines
from ..base import (
    DocumentPart,
    Input,
)
from .rows import TokenRow

DOCUMENT_START = re.compile(r"-DOCSTART-|#begin document(?: \((.*)\))?(?:; part (\d+))?")
_ROLES_2009 = ["_", "word", "lemma", "_", "pos", "_", "morph"]
_ROLES_2012 = ["_", "_", "_", "word", "pos", "_", "lemma"]


def shared_task_roles(rows: list[TokenRow]) -> list[str] | None:
    """Returns the roles of the first columns if the rows are CoNLL-2009 or 2012, or else None.

    The other columns, whose number varies, hold syntax and semantics.
    """
    sample = [row.fields for row in rows if row.fields][:50]
    if not sample or min(map(len, sample)) < 12:
        return None
    if all(fields[1].isdecimal() and fields[2].isdecimal() for fields in sample):
        return _ROLES_2012
    is_2009 = all(fields[0].isdecimal() and re.fullmatch(r"\d+|_", fields[8]) for fields in sample)
    return _ROLES_2009 if is_2009 and min(map(len, sample)) >= 14 else None


def has_parts(source: Input) -> bool:
    """Returns whether the file's start has a `-DOCSTART-` or `#begin document` line."""
    return any(map(DOCUMENT_START.match, source.first_lines))


def parts(source: Input) -> Iterator[DocumentPart]:
    """Yields the documents of a column file, or nothing if it holds only one."""
    sections: list[tuple[str | None, int, list[str]]] = [(None, 0, [])]
    for number, line in enumerate(lines(source.text)):
        if start := DOCUMENT_START.match(line):
            sections.append(("-".join(filter(None, start.groups())) or None, number, []))
        sections[-1][2].append(line)
    documents = [section for section in sections if any(_is_token(line) for line in section[2])]
    for id, number, document_lines in documents if documents[1:] else ():
        yield DocumentPart(id, "\n".join(document_lines), number)


def _is_token(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("#", "-DOCSTART-"))
