"""Writes edits of the text into a TEI file, and masks the replaced words in the rest of it."""

import html
import re
from collections.abc import Iterator

from ...data.document import Document
from ...data.masking import Replacements
from ...errors import CaslineError
from .tei_changes import ATTRIBUTE, REMEDY, Replacement, escape_text
from .tree import ATTRIBUTES
from .wrapping import TextRun

_TAG = re.compile(rf"(<[^\s!?<>]{ATTRIBUTES}>)")
_BETWEEN_TAGS = re.compile(rf"<!--.*?-->|<\?.*?\?>|<{ATTRIBUTES}>|(\s+)", re.S)
_SYNTAX = re.compile(r"(<\?xml\s.*?\?>|<!\[CDATA\[|<![A-Z]+(?:\s+[\w.]+(?=\s*\[))?|&#?\w+;)", re.S)
_REFERENCE = re.compile(r"&#?\w+;")
_LABEL_ATTRIBUTES = re.compile(
    r"xmlns.*|xml:(lang|space)|join|part|break|pos|msd|type|rend|unit|targFunc"
)
_TEXT_EDGE = "\udfff"
"""Fences the document's text until `mask_outside_text` has run. No file can hold it."""


def text_replacements(
    document: Document, old: str, source: str, runs: list[TextRun]
) -> Iterator[Replacement]:
    """Yields the changes to the file for the characters of the text that were edited.

    `old` is the text as it was read, and `runs` align it with the file, in order.
    """
    new = document.text
    if old != new:
        yield from _edited_characters(old, new, source, runs)
    for run in runs if document.replaced_words else ():
        yield from ((edge, edge, _TEXT_EDGE) for edge in (run.source_begin, run.source_end))


def _edited_characters(
    old: str, new: str, source: str, runs: list[TextRun]
) -> Iterator[Replacement]:
    """Yields a replacement for each place in the file where the two texts differ."""
    for run, following in zip(runs, [*runs[1:], None]):
        if run.is_literal and old[run.begin : run.end] != new[run.begin : run.end]:
            # One by one, since a new tag may stand between any two characters.
            for source_offset, offset in enumerate(range(run.begin, run.end), run.source_begin):
                if old[offset] != new[offset]:
                    yield source_offset, source_offset + 1, escape_text(new[offset])
        elif old[run.begin : run.end] != new[run.begin : run.end]:
            before, after = old[run.begin - 1 : run.begin], old[run.end : run.end + 1]
            text = " " * (before == " ") + new[run.begin : run.end] + " " * (after == " ")
            is_cdata = source.startswith("<", run.source_begin)
            text = text if is_cdata else new[run.begin : run.end]
            yield run.source_begin, run.source_end, escape_text(text)
        gap = slice(run.end, following.begin if following else len(old))
        if following and old[gap] != new[gap]:
            yield from _fill_gap(old, source, run, following, new[gap])


def _fill_gap(
    old: str, source: str, run: TextRun, following: TextRun, text: str
) -> Iterator[Replacement]:
    """Replaces the white space between two words, as masking 'Anna Berg' as a whole does."""
    parts = _BETWEEN_TAGS.finditer(source, run.source_end, following.source_begin)
    spaces = [part.span() for part in parts if part[1]]
    if not spaces or old[run.end : following.begin] != " ":
        raise CaslineError(
            f"the white space at offset {run.end} was edited, but in the TEI file it stands "
            f"for markup. Keep it. Or: {REMEDY}"
        )
    yield *spaces[0], escape_text(text)
    yield from ((begin, end, "") for begin, end in spaces[1:])


def mask_outside_text(markup: str, words: Replacements) -> str:
    """Applies the document's word replacements to the TEI header, comments and attributes.

    Ids that contain a replaced word become `masked-N`, and references to them follow.
    """
    ids: dict[str, str] = {}

    def resolve_letter(reference: re.Match[str]) -> str:
        character = html.unescape(reference[0])
        return character if character.isalnum() else reference[0]

    def mask_text(text: str) -> str:
        parts = _SYNTAX.split(_REFERENCE.sub(resolve_letter, text))
        replaced = list(map(words.apply, parts[::2]))
        if replaced == parts[::2]:
            return text
        # This may be an attribute, a comment or an entity's value, so the mask must suit them all.
        parts[::2] = [
            "".join(
                "_" if before != after and after in "<>&\"'-%]" else after
                for before, after in zip(old, new)
            )
            for old, new in zip(parts[::2], replaced)
        ]
        return "".join(parts)

    def masked_id(id: str) -> str:
        return id if words.apply(id) == id else ids.setdefault(id, f"masked-{len(ids) + 1}")

    def mask_attribute(attribute: re.Match[str]) -> str:
        space, key, equals, quoted = attribute.groups()
        value = quoted[1:-1]
        if key == "xml:id":
            value = masked_id(value)
        elif value.startswith("#"):
            value = re.sub(r"[^\s#]+", lambda target: masked_id(target[0]), value)
        elif not _LABEL_ATTRIBUTES.fullmatch(key):
            value = mask_text(value)
        return f"{space}{key}{equals}{quoted[0]}{value}{quoted[0]}"

    def mask_markup(stretch: str) -> str:
        parts = _TAG.split(stretch)
        parts[::2] = map(mask_text, parts[::2])
        parts[1::2] = (ATTRIBUTE.sub(mask_attribute, tag) for tag in parts[1::2])
        return "".join(parts)

    stretches = markup.split(_TEXT_EDGE)
    stretches[::2] = map(mask_markup, stretches[::2])
    return "".join(stretches)
