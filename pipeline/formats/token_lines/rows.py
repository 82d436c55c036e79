"""Splits the lines of a column file into rows of fields, without comments and markup."""

import csv
import re
from collections import Counter
from typing import NamedTuple

from ...files.rows import find_separator

_MARKUP = re.compile(
    r"""<[?!].*>|</?[^\W\d][\w:.-]*(\s+[\w:.-]+\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))*\s*/?>"""
)
_SENTENCE_ENDS = ("</s>", "</sentence>")
_QUOTED = re.compile('"([^"]|"")*"')
_SAMPLE_LINES = 500
_LEAST_SHARE = 0.69
"""Prose has a comma in many lines, so a separator must be in seven of ten."""
_SPACES = re.compile("[ \t]+")


class TokenRow(NamedTuple):
    """One line of a column file, split into fields."""

    line: int
    fields: list[str]
    """Empty at the end of a sentence."""
    starts_document: bool = False

    @property
    def width(self) -> int:
        """The number of fields, without the empty ones that a spreadsheet leaves at the end."""
        width = len(self.fields)
        while width and not self.fields[width - 1]:
            width -= 1
        return width


class TokenRows(NamedTuple):
    """The rows of a column file, and what was learned about its layout."""

    rows: list[TokenRow]
    width: int
    """The number of columns that most rows have."""
    has_markup: bool


def read_rows(lines: list[str]) -> TokenRows:
    """Splits lines into rows by their detected separator. A sentence boundary is an empty row."""
    separator = separator_of(lines)
    rows, has_markup = [], False
    for number, raw_line in enumerate(lines, 1):
        line = raw_line.strip(" \t")
        if line.startswith("<") and "\t" not in line and _MARKUP.fullmatch(line):
            has_markup |= line not in ("<s>", "</s>")
            if line in _SENTENCE_ENDS:
                rows.append(TokenRow(number, []))
        elif line.startswith(("-DOCSTART-", "#begin document", "#end document")):
            rows.append(TokenRow(number, [], starts_document=not line.startswith("#end")))
        else:
            fields = _fields(raw_line, separator)
            rows.append(TokenRow(number, fields if any(fields) else []))
    uncommented = [row for row in rows if row.fields and not row.fields[0].startswith("#")]
    widths = Counter(row.width for row in uncommented or rows if row.fields)
    width = max(widths, key=lambda candidate: (widths[candidate], candidate), default=1)
    return TokenRows(_without_comments(rows, uncommented, width), width, has_markup)


def separator_of(lines: list[str]) -> str:
    """Returns the column separator of these lines: a tab, `;`, `,`, a bar, or else a space."""
    sample = [
        line.strip() for line in lines[:_SAMPLE_LINES] if line.strip() and line[0] not in "#<"
    ]
    separator = find_separator(sample, _LEAST_SHARE) or " "
    if separator in "\t ":
        return separator
    # In a space-separated file, the mark would come after the first space, inside a tag.
    is_commoner = sum(separator in line for line in sample) > sum(" " in line for line in sample)
    before_space = sum(separator in line.partition(" ")[0] for line in sample)
    return separator if is_commoner or before_space > _LEAST_SHARE * len(sample) else " "


def _fields(line: str, separator: str) -> list[str]:
    """Splits a line at the separator, allowing for quoted fields and punctuation tokens."""
    if separator == " ":
        return _SPACES.split(line.strip(" \t"))
    if separator == "\t":
        fields = line.split("\t")
        if '"' not in line and " " not in line:
            return fields
        # Most of these files know no quoting, so a quotation mark counts only where it is plain.
        if fields[1:] and all(map(_QUOTED.fullmatch, fields)):
            return [field[1:-1].replace('""', '"') for field in fields]
        return ['"' if field == '""""' else field.strip(" ") for field in fields]
    if line.startswith(2 * separator) and line.strip(separator):  # the separator is the token
        return [separator, *_fields(line[2:], separator)]
    try:
        fields = next(csv.reader([line], delimiter=separator, strict=True), [])
    except csv.Error:  # a quotation mark is the token
        fields = line.split(separator)
    return [field.strip(" ") for field in fields]


def _without_comments(
    rows: list[TokenRow], uncommented: list[TokenRow], width: int
) -> list[TokenRow]:
    """Returns the rows without comments. One that starts with `#` stays if it can be a token."""
    labels = {row.fields[width - 1] for row in uncommented if row.width == width} | {"#", "SYM"}
    remaining: list[TokenRow] = []
    for row in rows:
        if row.fields and row.fields[0].startswith("#"):
            first, in_sentence = row.fields[0], bool(remaining and remaining[-1].fields)
            is_hashtag = len(first) > 1 and " " not in first and "=" not in first
            if row.width != width:
                is_token = is_hashtag and row.width == 1  # whose label is missing
            elif first == "#":
                is_token = in_sentence or width == 1 or row.fields[width - 1] in labels
                is_token &= "=" not in row.fields[2:]
            else:
                is_token = is_hashtag
            if not is_token:
                continue
        remaining.append(row)
    return remaining
