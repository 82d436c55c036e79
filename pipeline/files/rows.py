"""The rows of a table that a user has saved as CSV, TSV or a workbook."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from ..errors import CaslineError, suggest
from .decoding import lines
from .workbooks import read_sheets

Row = list[str]
SEPARATORS = "\t|;,"
"""What may separate cells. A tie goes to the earlier one, which is the rarer as punctuation."""
_IN_QUOTES = re.compile(r'"[^"]*"')
_QUOTED_CELL = re.compile(r'(?m)(^|\t)"(?![\t\r\n])(?:[^"]|"")*+"(\t|\r|$)')
_UNCLOSED_CELL = re.compile(r'(^|\t)"[^\t"]+(\t|$)')


def sheet_rows(data: bytes, name: str | None, remedy: str) -> list[Row]:
    """Returns the rows of a workbook's named sheet, or else of its only visible one.

    `remedy` tells the user what to do if there are several.
    """
    sheets = {sheet.name: sheet for sheet in read_sheets(data)}
    if name:
        if name not in sheets:
            raise CaslineError(f"there is no sheet '{name}'. {suggest(name, sheets)}")
        return sheets[name].rows
    visible = [sheet for sheet in sheets.values() if not sheet.is_hidden]
    if len(visible) > 1:
        names = ", ".join(f"'{sheet.name}'" for sheet in visible)
        raise CaslineError(f"has the sheets {names}. {remedy}")
    return visible[0].rows if visible else []


def find_separator(sample: Sequence[str], least_share: float = 0.5) -> str | None:
    """Returns what separates the cells in a table's lines, of which none should be blank.

    Returns None unless one of the `SEPARATORS` is in more than `least_share` of the lines.
    """
    line_counts = {mark: sum(mark in line for line in sample) for mark in SEPARATORS}
    if 2 * line_counts["\t"] > len(sample):  # a tab is never punctuation
        return "\t"
    candidates = [mark for mark in SEPARATORS if line_counts[mark] > least_share * len(sample)]
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    unquoted = [_IN_QUOTES.sub("", line) for line in sample]

    def evidence(mark: str) -> int:
        """Counts the lines that have the mark, and again those that have it equally often."""
        widths = Counter(line.count(mark) for line in unquoted if mark in line)
        return widths.total() + max(widths.values(), default=0)

    return max(candidates, key=evidence)


def filled_lines(text: str) -> list[str]:
    """Returns the lines of a table's text that are neither blank nor comments."""
    return [line for line in lines(text) if line.strip() and not is_comment([line])]


def text_rows(text: str, separator: str) -> Iterator[Row]:
    """Yields the cells of each row of CSV or TSV text. An unclosed quote raises an error."""
    source = lines(text)
    if separator == "\t" and not _QUOTED_CELL.search(text):  # most TSV files know no quoting
        for number, line in enumerate(source, 1):
            if '"' in line and _UNCLOSED_CELL.search(line) and line.count('"') == 1:
                raise _unclosed_quote(number)
            yield line.split("\t")
        return
    # An open quote swallows the extra empty line, which is how it shows.
    padded = (f"{line}\n" for line in [*source, ""])
    reader, last_line = csv.reader(padded, delimiter=separator, skipinitialspace=True), 0
    try:
        for row in reader:
            if reader.line_num > last_line + 1:
                spanned = filter(str.strip, source[last_line : reader.line_num])
                are_rows = all(bare_count(line, separator) >= len(row) - 1 for line in spanned)
                if are_rows or reader.line_num > len(source):
                    raise _unclosed_quote(last_line + 1)
            last_line = reader.line_num
            yield row
    except csv.Error:  # a cell has passed the size limit
        raise _unclosed_quote(last_line + 1) from None


def _unclosed_quote(line: int) -> CaslineError:
    return CaslineError(f"line {line} opens a quote that it does not close. Close or remove it.")


def bare_count(line: str, separator: str) -> int:
    """Counts the separators that are not punctuation, as in `diabetes, type 2` or `2,4-D`."""
    if separator != ",":
        return line.count(separator)
    return len(re.findall(r"(?<!\d),(?! )|,(?![ \d])", line))


def trimmed(row: Row) -> Row:
    """Returns the row with its cells stripped, and without the empty cells at its end."""
    cells = list(map(str.strip, row))
    while cells and not cells[-1]:
        cells.pop()
    return cells


def filled_rows(table: Iterable[Row]) -> list[Row]:
    """Returns a table's trimmed rows, without empty rows, comments and empty first columns."""
    rows = [row for row in map(trimmed, table) if row and not is_comment(row)]
    while rows and not any(row[0] for row in rows):
        rows = [row[1:] for row in rows]
    return rows


def is_comment(row: Row) -> bool:
    """Returns whether a row is a `# ` comment, Excel's `sep=;` line, or a Markdown code fence."""
    return row[0].startswith(("# ", "sep=", "```"))
