"""Entities, from the file's own DOCTYPE and from HTML's list. No DTD or other file is opened."""

import html
import re
from html.entities import html5

from ...arrays.characters import NOT_XML
from ...errors import CaslineError

REFERENCE = r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z_][\w.-]{0,60});"
MAX_NESTING, MAX_CHARACTERS = 4, 10_000
MAX_GROWTH = 1_000_000
"""Beyond the file's own length, of all its entities together."""

_REFERENCE = re.compile(REFERENCE)
_DECLARATION = re.compile(r"""<!ENTITY\s+([^\s%]+)\s+(?:"([^"]*)"|'([^']*)'|SYSTEM|PUBLIC)""")
_TAG = re.compile("<[^<>]*>")


class Entities:
    def __init__(self, file_length: int = 0) -> None:
        self._declared: dict[str, str | None] = {}
        self._resolved: dict[str, str] = {}
        self._allowance = file_length + MAX_GROWTH
        self.unresolved: set[str] = set()

    def declare(self, doctype: str) -> None:
        for found in _DECLARATION.finditer(doctype):
            self._declared.setdefault(found[1], found[3] if found[2] is None else found[2])

    def within(self, text: str, depth: int = 0) -> str:
        return _REFERENCE.sub(lambda found: self.text_of(found[0], depth), text)

    def text_of(self, reference: str, depth: int = 0) -> str:
        if reference not in self._resolved:
            self._resolved[reference] = NOT_XML.sub(" ", self._look_up(reference, depth))
        text = self._resolved[reference]
        self._allowance -= len(text)
        if self._allowance < 0 or len(text) > MAX_CHARACTERS:
            raise _too_much(reference)
        return text

    def _look_up(self, reference: str, depth: int) -> str:
        name = reference[1:-1]
        if depth > MAX_NESTING:
            raise _too_much(reference)
        if name[0] == "#":
            return html.unescape(reference) or " "
        if (value := self._declared.get(name)) is not None:
            return self.within(_TAG.sub("", value), depth + 1)
        if name not in self._declared and f"{name};" in html5:
            return html5[f"{name};"]
        self.unresolved.add(reference)
        return "" if name in self._declared else reference


def _too_much(reference: str) -> CaslineError:
    return CaslineError(
        f"the entity {reference} is over the limits of {MAX_NESTING} levels, {MAX_CHARACTERS:,} "
        f"characters each, and {MAX_GROWTH:,} more than the file in all. Write its text out."
    )
