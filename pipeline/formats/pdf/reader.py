"""Reads the text of a PDF, in paragraphs, without page numbers and running heads.

A hyphen at a line's end stays in the text, with its line break. The tokenizer decides whether it
only divides a word, as it does for plain text.
"""

import re
import statistics
from collections.abc import Iterator

from ...data.document import Document
from ...errors import CaslineError
from ..base import Input
from ..text import text_document
from .columns import in_reading_order
from .extraction import extract_pages
from .margins import remove_running_lines

_SHORT_LINE = 0.8
"""A line is short below this share of its neighbours' length."""
_ENDS_SENTENCE = re.compile(r"""[.!?:]["'”’»«“)\]]*$""")
_PARAGRAPH = re.compile(r"\S(?:.|\n(?!\n))*")


def read_pdf(source: Input) -> Document:
    """Returns a PDF's text as a document with paragraphs and metadata. Fails if it has no text."""
    pages, metadata = extract_pages(source.data)
    empty_pages = sum(not page.lines for page in pages)
    if empty_pages == len(pages):
        raise CaslineError("holds no text, as a scan does not. It needs OCR first, as by ocrmypdf.")
    omitted = remove_running_lines(pages)
    lines, doubtful_pages = list[str](), 0
    for page in pages:
        ordered, is_doubtful = in_reading_order(page.lines)
        lines += [line.text for line in ordered]
        doubtful_pages += is_doubtful
    document = text_document("".join(_with_line_ends(lines)).strip(), source.name, metadata)
    document.add("paragraph", [match.span() for match in _PARAGRAPH.finditer(document.text)])
    document.omitted += omitted
    if empty_pages:
        document.notes.append(
            f"{empty_pages} page(s) hold no text; if they are scans, they need OCR"
        )
    if doubtful_pages:
        document.notes.append(
            "has text side by side that was read row by row, as a table is; if it is in columns, "
            "their lines are mixed"
        )
    if any(page.has_unmapped_characters for page in pages):
        document.notes.append(
            "a font does not say which characters some of its glyphs are, so they became U+FFFD; "
            "OCR can recover them"
        )
    return document


def _with_line_ends(lines: list[str]) -> Iterator[str]:
    """Yields each line with its break, which is a blank line if it is short and ends a sentence."""
    for number, line in enumerate(lines):
        neighbours = lines[max(number - 3, 0) : number + 4]
        is_short = len(line) < _SHORT_LINE * statistics.median_high(map(len, neighbours))
        yield line + ("\n\n" if is_short and _ENDS_SENTENCE.search(line) else "\n")
