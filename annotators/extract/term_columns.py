"""Deciding which row of a dictionary is its header, and which column holds the terms."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ...pipeline import CaslineError
from ...pipeline.errors import suggest
from ...pipeline.files.rows import Row

# Headings of the term column. One of an earlier group wins over one of a later group.
_TERM = {"term", "terms", "begriff", "terme", "término", "termino", "termo"}
_WORDING = {"word", "words", "phrase", "text", "name", "entry", "heading", "trigger", "key"}
_WORDING |= {"string", "str", "synonym", "variant", "form", "keyword", "pattern"}
_SUBJECT = {"drug", "medication", "disease", "diagnosis", "symptom", "finding", "condition"}
_SUBJECT |= {"gene", "species", "product", "company", "city", "country", "abbreviation", "acronym"}
# Headings of other columns.
_CODE = {"id", "code", "cui", "tui", "atc", "icd", "snomed", "loinc", "rxcui", "mesh", "uri"}
_FEATURE = {"type", "kind", "label", "category", "class", "value", "canonical", "concept", "tag"}
_FEATURE |= {"feature", "action", "section", "description", "title", "display"}
_REMARK = {"note", "notes", "comment", "comments", "remark", "remarks", "source"}
_HEADINGS = _TERM | _WORDING | _SUBJECT | _CODE | _FEATURE | _REMARK

_CODE_VALUE = re.compile(r"\d[\d.-]*|[A-Z]\d\d[\dA-Z.-]*|[A-Za-z]+[:_-]?\d{3,}[\d.-]*|https?://\S+")
"""As in `386661006`, `R50.9` and `HP:0001945`, but not a name such as `BRCA1`."""
_MAX_TITLE_ROWS = 10
_SAMPLE_ROWS = 200
_REMEDY = "Head the column of terms 'term', or give its heading or number in 'term_column'."


class TableLayout(NamedTuple):
    """Where a dictionary's table has its first entry, its terms and its headings."""

    first_entry: int
    """The index of the first row below the header."""
    term_column: int
    headings: Row
    """Empty if nothing names the columns."""


def find_layout(rows: list[Row], term_column: str | None, has_names: bool) -> TableLayout:
    """Returns where the terms are, or raises an error if that is in doubt.

    `has_names` says that the user listed the features, which follow the terms unless a header
    says otherwise.
    """
    if term_column and not term_column.isdecimal():
        return _layout_by_heading(rows, term_column)
    is_stated = has_names or bool(term_column)
    start = _header_end(rows, is_stated)
    headings, body = rows[start - 1] if start else [], rows[start : start + _SAMPLE_ROWS]
    if term_column:
        width = max(map(len, rows))
        if not 1 <= int(term_column) <= width:
            raise CaslineError(f"there is no column {term_column}. Choose from 1 to {width}.")
        return TableLayout(start, int(term_column) - 1, headings)
    if headings:
        return TableLayout(start, _column_by_headings(headings, body) if body else 0, headings)
    return TableLayout(0, 0, []) if is_stated else _layout_without_header(body)


def names_terms(row: Row) -> bool:
    """Returns whether a row is plainly a header of several columns."""
    words = [_keyword(cell) for cell in row if cell]
    return len(words) > 1 and (not _TERM.isdisjoint(words) or _HEADINGS.issuperset(words))


def _keyword(heading: str) -> str:
    """Returns the word that says what a column holds: `id` for `ConceptID`, `icd` for `ICD-10`."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower())
    return str(words[-1]) if 0 < len(words) <= 3 else ""


def _values(body: Sequence[Row], column: int) -> list[str]:
    """Returns the cells of a column that are not empty."""
    return [row[column] for row in body if column < len(row) and row[column]]


def _unnumbered(cell: str) -> str:
    """Returns a cell with 0 for each number, so that `C7` is like `C120`."""
    return re.sub(r"\d+", "0", cell)


def _holds_codes(body: Sequence[Row], column: int) -> bool:
    """Returns whether over 90% of a column's cells look like codes, such as `R50.9`."""
    values = _values(body, column)
    return sum(bool(_CODE_VALUE.fullmatch(value)) for value in values) > 0.9 * len(values)


def _layout_by_heading(rows: list[Row], heading: str) -> TableLayout:
    """Returns the layout whose terms are under this heading, or raises an error."""
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        cells = [cell.casefold() for cell in row]
        if heading.casefold() in cells:
            return TableLayout(index + 1, cells.index(heading.casefold()), row)
    widest = max(rows[:_MAX_TITLE_ROWS], key=len)
    raise CaslineError(f"no column is headed '{heading}'. {suggest(heading, widest)}")


def _header_end(rows: list[Row], is_stated: bool) -> int:
    """Returns the index of the row below the header, or 0. Only narrower rows may be above it."""
    if all(len(row) == 1 for row in rows):
        titles = [row[0].lower() for row in rows[:_MAX_TITLE_ROWS]]
        # `term` is also a word, so further down it is a header only below what reads as a title.
        index = next((index for index, title in enumerate(titles) if title in _TERM), None)
        is_header = index is not None and all(len(title.split()) > 2 for title in titles[:index])
        return (index or 0) + 1 if is_header else 0
    widest_above = 0
    for index, row in enumerate(rows[:_MAX_TITLE_ROWS]):
        filled = sum(map(bool, row))
        if len(row) > 1 and filled > widest_above:
            body = [other for other in rows[index + 1 : index + _SAMPLE_ROWS] if other != row]
            could_be_title = len(row) < max(map(len, body), default=0)
            if _is_header(row, body, may_doubt=not is_stated and not could_be_title):
                return index + 1
        widest_above = max(widest_above, filled)
    return 0


def _is_header(row: Row, body: list[Row], may_doubt: bool) -> bool:
    """Returns whether a row reads as the header of the rows in `body`.

    With `may_doubt`, a row that could be a header or an entry raises an error.
    """
    words = list(map(_keyword, row))
    has_term_heading = any(cell.lower().strip("# ") in _TERM for cell in row)
    if has_term_heading and (len(row) > 2 or not any(map(_CODE_VALUE.fullmatch, row))):
        return True
    is_like_entries = any(
        _CODE_VALUE.fullmatch(cell)
        or (column and _unnumbered(cell) in map(_unnumbered, _values(body, column)))
        for column, cell in enumerate(row)
    )
    if is_like_entries or not body:
        return not is_like_entries and names_terms(row)
    known = [word for word in words if word in _HEADINGS]
    above_codes = [
        words[column] for column, cell in enumerate(row) if cell and _holds_codes(body, column)
    ]
    if (
        row[0].lower().strip("# ") in _WORDING
        or len(known) == sum(map(bool, row))
        or (len(known) > 1 and not (_TERM | _WORDING | _CODE).isdisjoint(known))
        or not _CODE.isdisjoint(above_codes)
    ):
        return True
    has_feature_headings = _HEADINGS.issuperset(cell.lower() for cell in row[1:] if cell)
    if may_doubt and (above_codes or has_feature_headings):
        raise CaslineError(
            f"the row '{', '.join(row)[:80]}' may be a header or an entry. If it is a header, "
            "give the heading of the terms in 'term_column', or change that heading to 'term'. "
            "If it is an entry, put a header such as 'term, value' above it."
        )
    return False


def _column_by_headings(headings: Row, body: list[Row]) -> int:
    """Returns the index of the column of terms, judged by the headings, or raises an error."""
    words = list(map(_keyword, headings))
    whole = [heading.lower().strip("# ") for heading in headings]
    for group in (_TERM, _WORDING, _SUBJECT):
        # `name` wins over `category name`.
        for spellings in (whole, words):
            for column, word in enumerate(spellings):
                if word in group and (group is _TERM or not _holds_codes(body, column)):
                    return column
    candidates = [
        column
        for column, word in enumerate(words)
        if word not in _CODE | _REMARK and _values(body, column) and not _holds_codes(body, column)
    ]
    if len(candidates) == 1 or (candidates[:1] == [0] and words[0] not in _FEATURE):
        return candidates[0]
    raise CaslineError(f"it is unclear which of '{', '.join(headings)}' has the terms. {_REMEDY}")


def _layout_without_header(body: list[Row]) -> TableLayout:
    """Returns cTAKES's layout if the rows have it, and else one with the terms first.

    Raises an error if the first column holds codes and another seems to hold the terms.
    """
    width = max(map(len, body))
    if width > 1 and all(re.fullmatch(r"C\d{7}", row[0]) for row in body):
        # The layouts of cTAKES: CUI|text, CUI|TUI|text, and CUI|TUI|text|preferred term.
        has_types = width > 2 and all(re.fullmatch(r"T\d{3}", tui) for tui in _values(body, 1))
        if has_types:
            return TableLayout(0, 2, ["cui", "tui", "term", "preferred"][:width])
        if width == 2:
            return TableLayout(0, 1, ["cui", "term"])
    for column in range(1, width) if _holds_codes(body, 0) else ():
        values = _values(body, column)
        if not _holds_codes(body, column) and len(set(values)) > len(values) / 2:
            raise CaslineError(
                f"the first column holds codes such as '{body[0][0]}', and the terms may be in "
                f"column {column + 1}. {_REMEDY}"
            )
    return TableLayout(0, 0, [])
