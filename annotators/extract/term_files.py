"""Dictionaries as files: word lists, TSV, CSV, workbooks, and the XML of UIMA's two annotators."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from lxml import etree

from ...pipeline import CaslineError, Context
from ...pipeline.errors import located
from ...pipeline.files.rows import (
    Row,
    bare_count,
    filled_lines,
    filled_rows,
    find_separator,
    sheet_rows,
    text_rows,
)
from ...pipeline.files.workbooks import is_workbook
from ...pipeline.files.xml import parse_tree
from ...pipeline.formats.regions import feature_name
from ...pipeline.wording import counted
from .term_columns import find_layout, names_terms

_SAMPLE_CHARACTERS = 20_000
_SHOWN_TERMS = 3


class DictionaryEntries(NamedTuple):
    """A dictionary's terms, and a parallel list of values for each feature."""

    terms: list[str]
    features: dict[str, list[str | None]]

    def summary(self) -> str:
        """Returns the number of terms and the first few, for the user to compare with the file."""
        shown = []
        for row, term in enumerate(self.terms[:_SHOWN_TERMS]):
            pairs = [f"{name}={cells[row]}" for name, cells in self.features.items() if cells[row]]
            shown.append(f"'{term}' ({', '.join(pairs)})" if pairs else f"'{term}'")
        count = len(self.terms)
        more = ", ..." if count > _SHOWN_TERMS else ""
        return f"{counted(count, 'term')}: {', '.join(shown)}{more}"


def read_entries(
    context: Context,
    name: str,
    columns: Sequence[str] = (),
    term_column: str | None = None,
    sheet: str | None = None,
) -> DictionaryEntries:
    """Reads a dictionary. `columns` names the features, or the attributes to take from XML."""
    path = context.path(name)
    data, suffix = context.resources.read(path), path.suffix.lower()
    text = None if suffix == ".xml" or is_workbook(data) else context.text(name)
    with located(path):
        if suffix == ".xml":
            return _from_xml(parse_tree(data), columns)
        if text is None:
            rows = sheet_rows(data, sheet, "Name the one with the terms in 'sheet'.")
            return _from_rows(rows, columns, term_column)
        separator = _separator(text, suffix, is_stated=bool(columns or term_column))
        return _from_rows(text_rows(text, separator), columns, term_column, separator)


def _from_rows(
    table: Iterable[Row], columns: Sequence[str], term_column: str | None, separator: str = "\t"
) -> DictionaryEntries:
    """Returns the entries of a table, after finding its header and its column of terms."""
    rows = filled_rows(table)
    if not rows:
        raise CaslineError("holds no terms. Write one on each line.")
    first_entry, term_index, headings = find_layout(rows, term_column, has_names=bool(columns))
    rows = [
        row
        for row in rows[first_entry:]
        if term_index < len(row) and row[term_index] and row != headings
    ]
    if not rows:
        raise CaslineError("holds no terms. Write one on each line.")
    widest = max(rows, key=len)
    if separator != "\t" and 0 < len(headings) < len(widest):
        raise CaslineError(
            f"the row '{separator.join(widest)[:80]}' has {len(widest)} cells under "
            f"{len(headings)} headings. Quote a cell that holds '{separator}', or add a heading."
        )
    names = list(columns) or [
        _feature(cell) for index, cell in enumerate(headings) if index != term_index
    ]
    unnamed_columns = range(len(names) + 2, len(widest) + 1)
    names += ["value" if number == 2 else f"column{number}" for number in unnamed_columns]
    features = {}
    for number, name in enumerate(names):
        column = number + (number >= term_index)
        if name in features:
            raise CaslineError(f"two columns are called '{name}'. Rename one.")
        if name != "_":
            features[name] = [row[column] or None if column < len(row) else None for row in rows]
    return DictionaryEntries([row[term_index] for row in rows], features)


def _feature(heading: str) -> str:
    """Returns the feature name for a column's heading; `_`, which skips it, for an empty one."""
    if not heading:
        return "_"
    return feature_name(heading.lower() if heading.isupper() or heading.istitle() else heading)


def _separator(text: str, suffix: str, is_stated: bool) -> str:
    """Returns what separates the cells. Terms can hold commas, so those need more evidence."""
    sample = filled_lines(text[:_SAMPLE_CHARACTERS])
    if suffix == ".csv":
        mark = find_separator(sample)
        # A bar in a few rows lists values within a cell.
        return mark or find_separator([line.replace("|", "") for line in sample], 0) or "\t"
    mark = "\t" if "\t" in text else find_separator(sample) or "\t"
    if mark == "\t":
        return mark
    first = next(line for line in sample if mark in line)
    is_ctakes = mark == "|" and (suffix == ".bsv" or re.match(r"C\d{7}\|", first))
    if is_ctakes or names_terms([cell.strip(' "') for cell in first.split(mark)]):
        return mark
    if not all(bare_count(line, mark) for line in sample):
        return "\t"
    if is_stated:
        return mark
    raise CaslineError(
        f"every line holds '{mark}', as in '{first[:60]}'. If it separates columns, add a header "
        f"such as 'term{mark}code'. If it is part of the terms, add the header 'term'."
    )


def _from_xml(root: Any, attributes: Sequence[str]) -> DictionaryEntries:
    """Returns the entries of a DictionaryAnnotator or ConceptMapper dictionary."""
    if etree.QName(root).localname == "dictionary":
        return DictionaryEntries([(key.text or "").strip() for key in root.iter("{*}key")], {})
    variants = list(root.iter("{*}variant"))
    if not variants:
        raise CaslineError("is no dictionary of DictionaryAnnotator or ConceptMapper. Name one.")
    names = attributes or sorted(
        {
            key
            for variant in variants[:1000]
            for key in (*variant.attrib, *variant.getparent().attrib)
        }
        - {"base"}
    )
    features = {
        name: [variant.get(name) or variant.getparent().get(name) for variant in variants]
        for name in names
        if name != "_"
    }
    return DictionaryEntries([variant.get("base", "") for variant in variants], features)
