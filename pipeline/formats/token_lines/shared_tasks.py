"""The layouts of CoNLL-2009 and 2012, and the lines that part the documents of a column file."""

import re
from collections.abc import Iterator

from ...files.decoding import lines
from ..base import Input, Part
from .rows import Row

DOCUMENT_START = re.compile(r"-DOCSTART-|#begin document(?: \((.*)\))?(?:; part (\d+))?")
_ROLES_2009 = ["_", "word", "lemma", "_", "pos", "_", "morph"]
_ROLES_2012 = ["_", "_", "_", "word", "pos", "_", "lemma"]


def shared_task_roles(rows: list[Row]) -> list[str] | None:
    """Of the first columns. The others, whose number varies, hold syntax and semantics."""
    filled = [row.fields for row in rows if row.fields][:50]
    if not filled or min(map(len, filled)) < 12:
        return None
    if all(fields[1].isdecimal() and fields[2].isdecimal() for fields in filled):
        return _ROLES_2012
    is_2009 = all(fields[0].isdecimal() and re.fullmatch(r"\d+|_", fields[8]) for fields in filled)
    return _ROLES_2009 if is_2009 and min(map(len, filled)) >= 14 else None


def has_parts(source: Input) -> bool:
    return any(map(DOCUMENT_START.match, source.first_lines))


def parts(source: Input) -> Iterator[Part]:
    found: list[tuple[str | None, int, list[str]]] = [(None, 0, [])]
    for number, line in enumerate(lines(source.text)):
        if start := DOCUMENT_START.match(line):
            found.append(("-".join(filter(None, start.groups())) or None, number, []))
        found[-1][2].append(line)
    filled = [each for each in found if any(_is_token(line) for line in each[2])]
    for id, number, own in filled if filled[1:] else ():
        yield Part(id, "\n".join(own), number)


def _is_token(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("#", "-DOCSTART-"))
