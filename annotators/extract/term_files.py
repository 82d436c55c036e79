"""Dictionaries as files: word lists, TSV, CSV, and the XML of UIMA's two annotators."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree

from ...pipeline import CaslineError, Context
from ...pipeline.errors import located
from ...pipeline.files.decoding import lines
from ...pipeline.files.xml import parse_tree
from ...pipeline.formats.regions import feature_name

_TERM_HEADINGS = {"term", "terms", "word", "words", "phrase", "text", "name", "entry", "heading"}
_TERM_HEADINGS |= {"trigger", "key", "string", "synonym", "variant", "form", "keyword", "pattern"}
_FEATURE_HEADINGS = {"id", "code", "cui", "type", "kind", "label", "category", "class", "value"}
_FEATURE_HEADINGS |= {"canonical", "concept", "tag", "feature", "section"}
_HEADER_ROWS = 10


class Entries(NamedTuple):
    terms: list[str]
    features: dict[str, list[str | None]]


def read_entries(context: Context, name: str, columns: Sequence[str] = ()) -> Entries:
    """`columns` names the features after the term, or the attributes to take from XML."""
    path = context.path(name)
    if path.suffix.lower() == ".xml":
        with located(path):
            return _from_xml(parse_tree(context.resources.read(path)), columns)
    return parse_entries(context.text(name), path, columns)


def parse_entries(text: str, path: Path, columns: Sequence[str] = ()) -> Entries:
    rows = [row for row in _rows(text, path) if any(row) and not row[0].startswith("# ")]
    while rows and not any(row[0] for row in rows):
        rows = [row[1:] for row in rows]
    width = max(map(len, rows), default=1)
    headers = (at for at, row in enumerate(rows[:_HEADER_ROWS]) if _is_header(row, width))
    header = next(headers, None)
    names = list(columns)
    has_only_title_above = all(len(row) < width for row in rows[: header or 0])
    if header is not None and has_only_title_above:
        headings, *rows = _with_terms_first(rows[header:])
        names = names or list(map(_feature, headings[1:]))
    rows = [row for row in rows if row[0]]
    if not rows:
        raise CaslineError(f"{path} holds no terms. Write one on each line.")
    names += ["value" if n == 2 else f"column{n}" for n in range(len(names) + 2, width + 1)]
    features = {
        name: [row[at] or None if at < len(row) else None for row in rows]
        for at, name in enumerate(names, 1)
        if name != "_"
    }
    return Entries([row[0] for row in rows], features)


def _with_terms_first(table: list[list[str]]) -> list[list[str]]:
    headings = [cell.lower().strip("# ") for cell in table[0]]
    at = next((at for at, heading in enumerate(headings) if heading in _TERM_HEADINGS), 0)
    if at == 0:
        return table
    return [[row[at], *row[:at], *row[at + 1 :]] for row in table if at < len(row)]


def _feature(heading: str) -> str:
    if not heading:
        return "_"
    return feature_name(heading.lower() if heading.isupper() or heading.istitle() else heading)


def _is_header(row: list[str], width: int) -> bool:
    first, *others = (cell.lower().strip("# ") for cell in row)
    if width == 1:
        return first in ("term", "terms")
    if len(row) == 1:
        return False
    starts_with_a_code = first in _FEATURE_HEADINGS or re.search(r"[ _](id|code)$", first)
    if starts_with_a_code and not _TERM_HEADINGS.isdisjoint(others):
        return True
    return first in _TERM_HEADINGS or _FEATURE_HEADINGS.issuperset(others)


def _rows(text: str, path: Path) -> Iterator[list[str]]:
    """Without empty cells at their ends. Only a `.csv` is cut at commas, which terms can hold."""
    sample = [line for line in lines(text[:20_000]) if line.strip()]
    marks = "\t;," if path.suffix.lower() == ".csv" else "\t"
    if path.suffix.lower() == ".tsv" and "\t" not in text:
        marks = "".join(m for m in ";," if sample and _is_header(sample[0].split(m), 2)) or marks
    mark = max(marks, key=lambda each: sum(each in line for line in sample))
    rows: Any = (line.split(mark) for line in lines(text))
    if mark != "\t" or re.search(r'(?m)(^|\t)"[^\t\n]*"(\t|\r?$)', text[:20_000]):
        rows = csv.reader(io.StringIO(text, newline=""), delimiter=mark, skipinitialspace=True)
    try:
        for row in rows:
            cells = list(map(str.strip, row)) or [""]
            while cells[1:] and not cells[-1]:
                cells.pop()
            yield cells if not cells[0].startswith("sep=") else [""]
    except csv.Error as error:
        raise CaslineError(f"{path}:{rows.line_num}: {error}. Close the quotation.") from None


def _from_xml(root: Any, attributes: Sequence[str]) -> Entries:
    if etree.QName(root).localname == "dictionary":
        return Entries([(key.text or "").strip() for key in root.iter("{*}key")], {})
    variants = list(root.iter("{*}variant"))
    if not variants:
        raise CaslineError("is no dictionary of DictionaryAnnotator or ConceptMapper. Name one.")
    names = attributes or sorted(
        {key for each in variants[:1000] for key in (*each.attrib, *each.getparent().attrib)}
        - {"base"}
    )
    features = {
        name: [each.get(name) or each.getparent().get(name) for each in variants]
        for name in names
        if name != "_"
    }
    return Entries([each.get("base", "") for each in variants], features)
