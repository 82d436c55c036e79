"""Reads JSON Lines, CSV, TSV and workbooks as streams of records, one document for each row."""

import csv
import io
import itertools
import json
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import IO, Any

from ..errors import CaslineError, NotADocumentError
from ..files.archives import read_limited
from ..files.decoding import detect_encoding, encoding_warnings
from ..files.rows import SEPARATORS
from ..files.workbooks import Sheet, read_sheets
from .base import ReadOptions, TextRow
from .records import find_field, text_row
from .text import MAX_CHARACTERS, count_cell_words, omitted_title

_SAMPLE_BYTES = 1 << 14
_LONGEST_LINE = 2 * MAX_CHARACTERS
_HEADER_LINES = 50
_CELL_START = re.compile(r"\S?\w")
"""What follows a separator, but not a comma in prose."""
_COMMA_IN_NUMBER = re.compile(r"\S*\d,\d{3}\b|[^,]* \d+,\d")


class _Lines:
    """A stream's lines, in the encoding of its first block that is not plain ASCII."""

    def __init__(self, stream: IO[bytes], encoding: str | None) -> None:
        sample = stream.read(_SAMPLE_BYTES)
        if not encoding and b"\0" not in sample:
            while sample.isascii() and (block := stream.read(_SAMPLE_BYTES)):
                sample = block
        sample += stream.read(_SAMPLE_BYTES)
        is_whole_file = not stream.read(1)
        stream.seek(0)
        self._stream, self._encoding = stream, detect_encoding(sample, encoding, is_whole_file)
        self.notes = encoding_warnings(self._encoding, encoding)

    def __iter__(self) -> Iterator[str]:
        reader = io.TextIOWrapper(self._stream, self._encoding, "surrogateescape", newline="")
        try:
            for number, line in enumerate(iter(lambda: reader.readline(_LONGEST_LINE), ""), 1):
                if len(line) == _LONGEST_LINE:
                    raise CaslineError(
                        f"line {number}: over the limit of {len(line):,} characters."
                    )
                yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise CaslineError(
                f"not {self._encoding}: {error}. Give the right --encoding."
            ) from None
        finally:
            if not self._stream.closed:
                reader.detach()


def _is_annotated(fields: dict[str, Any]) -> bool:
    """Returns whether a JSON object has the shape that `--to jsonl` writes."""
    shape = {"id": str, "text": str, "metadata": dict, "layers": dict}
    return "layers" in fields and all(
        isinstance(fields.get(key), kind) for key, kind in shape.items()
    )


def json_lines(stream: IO[bytes], options: ReadOptions) -> Iterator[TextRow]:
    """Yields a record for each line of a JSON Lines file. A faulty line gives one with an error."""
    lines, decode_json = _Lines(stream, options.encoding), json.JSONDecoder(strict=False).decode
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        try:
            fields = decode_json(line)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "nested too deeply")
            yield TextRow(number, error=f"not valid JSON: {problem}. Put one object on each line.")
            continue
        if isinstance(fields, dict) and _is_annotated(fields) and not options.text_field:
            metadata = {key: str(value) for key, value in fields["metadata"].items()}
            yield TextRow(number, fields["text"], str(fields["id"]), metadata, annotated=fields)
        elif isinstance(fields, dict):
            yield text_row(number, fields, options, lines.notes)
        else:
            yield TextRow(number, error='not an object. Write it as {"text": "..."}.')


def _find_header(
    first_lines: list[str], text_field: str, may_be_tokens: bool
) -> tuple[int, str, list[str]]:
    """Finds the header of a CSV file, and returns its line index, its separator and its cells.

    The header is the first row that names the text column. Raises an error if there is none.
    It alone shows the separator, since the texts below it may hold any punctuation.
    """
    candidates = [
        header
        for separator in SEPARATORS
        if (header := _header_with_separator(first_lines, separator, text_field))
    ]
    # A file's own separator gives the widest header.
    for index, separator, cells in sorted(candidates, key=lambda header: -len(header[2]))[:1]:
        above = [line for line in first_lines[:index] if line.strip()]
        # Among tokens, "text" would be a word.
        follows_tokens = may_be_tokens and any("\t" in line.strip() for line in above)
        if not follows_tokens and not any(
            _could_be_header(line, first_lines[index], cells) for line in above
        ):
            return index, separator, cells
    raise _no_header_error(text_field, first_lines)


def _no_header_error(text_field: str, first_lines: Iterable[str]) -> NotADocumentError:
    """Returns the error for a table without the text column, which shows the first rows."""
    shown = "".join(f"\n  {line.strip()[:100]}" for line in [*filter(str.strip, first_lines)][:3])
    return NotADocumentError(
        f"no column is headed '{text_field}'. Name the column of texts with --text-field. "
        f"The first rows:{shown}"
    )


def _header_with_separator(
    first_lines: list[str], separator: str, text_field: str
) -> tuple[int, str, list[str]] | None:
    """Returns the index, separator and cells of the first line that has the field; or None."""
    reader, index = csv.reader(first_lines, delimiter=separator, skipinitialspace=True), 0
    for cells in reader:
        if find_field(cells, text_field) and reader.line_num == index + 1:
            return index, separator, cells
        index = reader.line_num
    return None


def _could_be_header(line: str, header: str, cells: list[str]) -> bool:
    """Whether a line above the supposed header could be the real one, rather than a title."""
    for separator in SEPARATORS:
        line_cells = [
            cell for cell in next(csv.reader([line], delimiter=separator), []) if cell.strip()
        ]
        is_prose = f"{separator} " in line and f"{separator} " not in header
        if len(line_cells) >= max(len(list(filter(None, cells))), 2) and not is_prose:
            return True
    return len(cells) == 1 and len(line.split()) == 1 and not line.startswith("sep=")


def table_rows(stream: IO[bytes], options: ReadOptions) -> Iterator[TextRow]:
    """Yields the records of a CSV or TSV file."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    lines = _Lines(stream, options.encoding)
    source = iter(lines)
    first_lines = list(itertools.islice(source, _HEADER_LINES))
    header_index, separator, header = _find_header(
        first_lines, options.text_field or "text", not options.text_field
    )
    is_padded = separator + " " in first_lines[header_index]
    body = itertools.chain(first_lines[header_index + 1 :], source)
    rows = _csv_rows(body, header_index + 2, separator, len(header), is_padded)
    title = [line for line in first_lines[:header_index] if not line.startswith("sep=")]
    yield from _with_omitted(_records(header, rows, options, lines.notes), omitted_title([title]))


def _csv_rows(
    source: Iterator[str], number: int, separator: str, width: int, is_padded: bool
) -> Iterator[tuple[int, list[str] | str]]:
    """Yields each row's line number with its cells, or with a message if it is malformed."""
    to_reread, row_lines = deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while line := to_reread.popleft() if to_reread else next(source, ""):
            row_lines.append(line)
            yield line

    while True:
        number += len(row_lines)
        row_lines.clear()
        reader = csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=is_padded)
        try:
            row, problem = next(reader), ""
            if row_lines[1:] and _has_swallowed_rows(row, row_lines, separator, width, is_padded):
                problem = (
                    f"a quotation mark is not closed until line {number + len(row_lines) - 1}, "
                    "and the lines up to there look like rows. If they are one text, quote every "
                    "field of the row. Otherwise close it"
                )
        except StopIteration:
            return
        except csv.Error as error:
            problem = f"a quotation mark is not closed where its field ends ({error}). Close it"
        if problem:
            to_reread.extendleft(reversed(row_lines[1:]))
            del row_lines[1:]
            if separator != "\t":
                yield number, f'{problem}; inside a quoted field, write " as "".'
                continue
            row = row_lines[0].rstrip("\r\n").split("\t")  # many TSV files know no quoting
        if any(cell.strip() for cell in row[width:]):
            problem = f"{len(row)} fields under {width} headings"
            yield number, f"{problem}. Quote a field that holds {separator!r}."
        else:
            yield number, row


def _has_swallowed_rows(
    row: list[str], lines: list[str], separator: str, width: int, is_padded: bool
) -> bool:
    """Returns whether a multi-line field is really several rows joined by stray quotation marks.

    It is if its first line, its last line and most of the others could each be a whole row.
    """
    column = next((index for index, cell in enumerate(row) if "\n" in cell or "\r" in cell), 0)
    if width == 1 or (column and lines[0].startswith('"')):  # then every row starts with one
        return False
    before, after = row[:column], row[column + 1 :]

    def is_like(cell: str, model: str) -> bool:
        """Returns whether two cells could be of one column: both numbers, or both words."""
        cell = cell.lstrip() if is_padded else cell
        if not cell or not model:
            return cell == model or width > 3
        return bool(_CELL_START.match(cell)) and cell[0].isdigit() == model[0].isdigit()

    def could_be_row(line: str, is_first: bool = False) -> bool:
        cells = line.rstrip("\r\n").split(separator)
        if separator == "\t" and len(cells) == width:
            return True
        if len(cells) < max(width, len(row)):
            return False
        if not all(map(is_like, reversed(cells), reversed(after))):
            return False
        if is_first or not column:
            return True
        text = cells[column].lstrip() if is_padded else cells[column]
        is_number = width == 2 and _COMMA_IN_NUMBER.match(line)
        return all(map(is_like, cells, before)) and bool(_CELL_START.match(text)) and not is_number

    first, *others = filter(str.strip, lines)
    fitting = list(map(could_be_row, others))
    return could_be_row(first, True) and fitting[-1] and 2 * sum(fitting) > len(fitting)


def workbook_rows(stream: IO[bytes], options: ReadOptions) -> Iterator[TextRow]:
    """Yields the records of every visible sheet that has the column of texts."""
    text_field = options.text_field or "text"
    sheets = list(read_sheets(read_limited(stream)))
    tables, omitted = [], Counter[str]()
    for sheet in sheets:
        header_index = None if sheet.is_hidden else _sheet_header(sheet, text_field)
        if header_index is None:
            kind = "hidden sheets" if sheet.is_hidden else f"sheets with no column '{text_field}'"
            omitted[kind] += count_cell_words(sheet.rows)
        else:
            omitted += omitted_title(sheet.rows[:header_index])
            tables.append((sheet, header_index))
    if not tables:
        rows = (
            row for sheet in sheets if not sheet.is_hidden for row in sheet.rows[:_HEADER_LINES]
        )
        raise _no_header_error(text_field, (" | ".join(filter(None, row)) for row in rows))

    def records() -> Iterator[TextRow]:
        for sheet, header_index in tables:
            body = enumerate(sheet.rows[header_index + 1 :], header_index + 2)
            for record in _records(sheet.rows[header_index], body, options, []):
                yield _with_sheet_name(record, sheet.name) if tables[1:] else record

    yield from _with_omitted(records(), omitted)


def _sheet_header(sheet: Sheet, text_field: str) -> int | None:
    """Returns the index of a sheet's header row, or None. Only a title may stand above it."""
    rows = [[cell for cell in row if cell.strip()] for row in sheet.rows[:_HEADER_LINES]]
    index = next((index for index, row in enumerate(rows) if find_field(row, text_field)), None)
    if index is None:
        return None
    for above in rows[:index]:
        # Over a single column, one word is more likely the real header than a title.
        is_title = len(above) == 1 and len(above[0].split()) > 1
        if len(above) >= len(rows[index]) and not is_title:
            return None
    return index


def _with_sheet_name(record: TextRow, name: str) -> TextRow:
    """Returns the record with the name of its sheet, which also goes into its metadata."""
    return record._replace(sheet=name, metadata={"sheet": name} | (record.metadata or {}))


def _records(
    header: list[str],
    rows: Iterable[tuple[int, list[str] | str]],
    options: ReadOptions,
    notes: list[str],
) -> Iterator[TextRow]:
    """Yields a record for each row of a table, but for empty rows and repeats of the header."""
    names = [name.strip() or f"column {n}" for n, name in enumerate(header, 1)]
    names = [f"{name} {n}" if name in names[: n - 1] else name for n, name in enumerate(names, 1)]
    text_column = find_field(names, options.text_field or "text")
    least_width = names.index(text_column) + 1 if text_column else 0
    for number, row in rows:
        if isinstance(row, str):
            yield TextRow(number, error=row)
        elif not any(cell.strip() for cell in row) or row == header:
            continue
        elif len(row) < least_width:
            problem = f"the row ends before the column '{text_column}'"
            yield TextRow(number, error=f"{problem}. Quote a field that holds a line break.")
        else:
            pairs = zip(names, row)
            fields = {name: cell for name, cell in pairs if cell or not name.startswith("column ")}
            yield text_row(number, fields, options, notes)


def _with_omitted(records: Iterator[TextRow], omitted: Counter[str]) -> Iterator[TextRow]:
    """Gives the count of the file's omitted words to its first record that will be a document."""
    for record in records:
        yield record._replace(omitted=+omitted)
        if not record.error:
            break
    yield from records
