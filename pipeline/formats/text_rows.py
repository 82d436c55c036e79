"""JSON Lines, CSV and TSV as streams of texts, one document for each row."""

import csv
import io
import itertools
import json
import re
from collections import deque
from collections.abc import Iterator
from typing import IO, Any

from ..errors import CaslineError, NotADocumentError, suggest
from ..files.decoding import encoding_of, guess_notes
from .base import ReadOptions, TextRow
from .text import MAX_CHARACTERS

_SAMPLE_BYTES = 1 << 14
_LONGEST_LINE = 2 * MAX_CHARACTERS
_HEADER_LINES = 50
_UNDECODED = re.compile("[\udc80-\udcff]")


class _Lines:
    """A stream's lines, in the encoding of its first block that is not plain ASCII."""

    def __init__(self, stream: IO[bytes], named: str | None) -> None:
        sample = stream.read(_SAMPLE_BYTES)
        if not named and b"\0" not in sample:
            while sample.isascii() and (block := stream.read(_SAMPLE_BYTES)):
                sample = block
        sample += stream.read(_SAMPLE_BYTES)
        whole = not stream.read(1)
        stream.seek(0)
        self._stream, self._encoding = stream, encoding_of(sample, named, whole)
        self.notes = guess_notes(self._encoding, named)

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


def _key(fields: dict[str, Any], wanted: str) -> str | None:
    if wanted in fields:
        return wanted
    return next((key for key in fields if key.strip().lower() == wanted.lower()), None)


def text_row(line: int, fields: dict[str, Any], options: ReadOptions, notes: list[str]) -> TextRow:
    wanted = options.text_field or "text"
    key = _key(fields, wanted)
    if key is None:
        hint = f"{suggest(wanted, fields)} Name it with --text-field."
        return TextRow(line, error=f"no field '{wanted}'. {hint}")
    text, id_key = fields.pop(key), _key(fields, options.id_field or "id")
    if options.id_field and id_key is None:
        return TextRow(
            line, error=f"no field '{options.id_field}'. {suggest(options.id_field, fields)}"
        )
    if not isinstance(text, str):
        return TextRow(
            line, error=f"'{key}' is {json.dumps(text, default=str)[:20]}, not text. Correct it."
        )
    values = {
        name: value
        if isinstance(value, str)
        else json.dumps(value, ensure_ascii=False, default=str)
        for name, value in fields.items()
    }
    if any(not each.isascii() and _UNDECODED.search(each) for each in (text, *values.values())):
        return TextRow(line, error="not in the encoding of the file's start. Give its --encoding.")
    id = values[id_key] if id_key and fields[id_key] is not None else None
    return TextRow(line, text, id, values, notes=notes)


def _is_annotated(fields: dict[str, Any]) -> bool:
    shape = {"id": str, "text": str, "metadata": dict, "layers": dict}
    return all(isinstance(fields.get(key), kind) for key, kind in shape.items())


def json_lines(stream: IO[bytes], options: ReadOptions) -> Iterator[TextRow]:
    lines = _Lines(stream, options.encoding)
    for number, line in enumerate(lines, 1):
        if line.isspace() or not line:
            continue
        try:
            fields = json.loads(line, strict=False)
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


def _header(start: list[str], wanted: str, may_be_tokens: bool) -> tuple[int, str, list[str]]:
    """The first row that names the text column: its line, its separator and its cells."""
    found = [header for mark in "\t,;|" if (header := _header_by(start, mark, wanted))]
    # A file's own separator gives the widest header.
    for at, mark, cells in sorted(found, key=lambda header: -len(header[2]))[:1]:
        above = [line for line in start[:at] if line.strip()]
        # Among tokens, "text" would be a word.
        follows_tokens = may_be_tokens and any("\t" in line.strip() for line in above)
        if not follows_tokens and not any(_is_rival(line, start[at], cells) for line in above):
            return at, mark, cells
    shown = "".join(f"\n  {line.strip()[:100]}" for line in [*filter(str.strip, start)][:3])
    raise NotADocumentError(
        f"no column is headed '{wanted}'. Name the column of texts with --text-field. "
        f"The first rows:{shown}"
    )


def _header_by(start: list[str], mark: str, wanted: str) -> tuple[int, str, list[str]] | None:
    reader, at = csv.reader(start, delimiter=mark, skipinitialspace=True), 0
    for cells in reader:
        if _key(dict.fromkeys(cells), wanted) and reader.line_num == at + 1:
            return at, mark, cells
        at = reader.line_num
    return None


def _is_rival(line: str, header: str, cells: list[str]) -> bool:
    """Whether a line above the supposed header could be the real one, rather than a title."""
    for mark in "\t,;|":
        own = [cell for cell in next(csv.reader([line], delimiter=mark), []) if cell.strip()]
        is_prose = f"{mark} " in line and f"{mark} " not in header
        if len(own) >= max(len(list(filter(None, cells))), 2) and not is_prose:
            return True
    return len(cells) == 1 and len(line.split()) == 1 and not line.startswith("sep=")


def table_rows(stream: IO[bytes], options: ReadOptions) -> Iterator[TextRow]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_LINE))
    lines = _Lines(stream, options.encoding)
    source = iter(lines)
    start = list(itertools.islice(source, _HEADER_LINES))
    at, separator, header = _header(start, options.text_field or "text", not options.text_field)
    names = [name.strip() or f"column {n}" for n, name in enumerate(header, 1)]
    names = [f"{name} {n}" if name in names[: n - 1] else name for n, name in enumerate(names, 1)]
    waiting, taken, number = deque(start[at + 1 :]), list[str](), at + 2

    def feed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(source, ""):
            taken.append(line)
            yield line

    padded = separator + " " in start[at]
    while True:
        number += len(taken)
        taken.clear()
        try:
            row = next(
                csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=padded)
            )
            rows_apart = (line.count("\t") == len(names) - 1 > 0 for line in taken)
            if separator == "\t" and taken[1:] and all(rows_apart):
                raise csv.Error  # a quote in one text, and another in a later one
        except StopIteration:
            return
        except csv.Error as error:
            waiting.extendleft(reversed(taken[1:]))
            del taken[1:]
            if separator != "\t":
                yield TextRow(number, error=f'{error}. Inside a quoted field, write " as "".')
                continue
            row = taken[0].rstrip("\r\n").split("\t")  # many TSV files know no quoting
        if any(cell.strip() for cell in row[len(names) :]):
            problem = f"{len(row)} fields under {len(names)} headings"
            yield TextRow(number, error=f"{problem}. Quote a field that holds {separator!r}.")
        elif any(cell.strip() for cell in row) and row != header:
            pairs = zip(names, row)
            fields = {name: cell for name, cell in pairs if cell or not name.startswith("column ")}
            yield text_row(number, fields, options, lines.notes)
