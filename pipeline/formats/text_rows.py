"""JSON Lines, CSV and TSV as streams of texts, one document for each record."""

import csv
import io
import itertools
import json
import re
from collections import deque
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from ..errors import CaslineError, NotADocumentError, suggest
from ..files.decoding import encoding_of
from .base import Format, ReadOptions
from .text import MAX_CHARACTERS

_SAMPLE_BYTES = 1 << 18
_HEADER_LINES = 50
_UNDECODED = re.compile("[\udc80-\udcff]")


class Record(NamedTuple):
    line: int
    text: str = ""
    id: str | None = None
    metadata: dict[str, str] | None = None
    error: str | None = None


def _lines(stream: IO[bytes], options: ReadOptions) -> Iterator[str]:
    sample = stream.read(_SAMPLE_BYTES)
    stream.seek(0)
    if len(sample) == _SAMPLE_BYTES:  # end the sample on a whole character
        cut = max(sample.rfind(b"\n"), sample.rfind(b" "), 0)
        sample = sample[: cut - cut % 2 if b"\0" in sample else cut]
    encoding = encoding_of(sample, options.encoding)
    reader = io.TextIOWrapper(stream, encoding, "surrogateescape", newline="")
    try:
        for number, line in enumerate(iter(lambda: reader.readline(2 * MAX_CHARACTERS), ""), 1):
            if len(line) == 2 * MAX_CHARACTERS:
                raise CaslineError(f"line {number}: over the limit of {len(line):,} characters.")
            yield line.removeprefix("\ufeff")
    except UnicodeError as error:
        raise CaslineError(f"not {encoding}: {error}. Give the right --encoding.") from None
    finally:
        if not stream.closed:
            reader.detach()


def _key(fields: dict[str, Any], wanted: str) -> str | None:
    if wanted in fields:
        return wanted
    return next((key for key in fields if key.strip().lower() == wanted.lower()), None)


def _record(line: int, fields: dict[str, Any], options: ReadOptions) -> Record:
    wanted = options.text_field or "text"
    key = _key(fields, wanted)
    if key is None:
        hint = f"{suggest(wanted, fields)} Name it with --text-field."
        return Record(line, error=f"no field '{wanted}'. {hint}")
    text, id_key = fields.pop(key), _key(fields, options.id_field or "id")
    if options.id_field and id_key is None:
        return Record(
            line, error=f"no field '{options.id_field}'. {suggest(options.id_field, fields)}"
        )
    if not isinstance(text, str):
        return Record(line, error=f"'{key}' is {json.dumps(text)[:20]}, not text. Correct it.")
    values = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in fields.items()
    }
    if not text.isascii() and _UNDECODED.search(text):
        return Record(line, error="not in the encoding of the file's start. Give its --encoding.")
    id = values[id_key] if id_key and fields[id_key] is not None else None
    return Record(line, text, id, values)


def json_lines(stream: IO[bytes], options: ReadOptions) -> Iterator[Record]:
    for number, line in enumerate(_lines(stream, options), 1):
        if line.isspace() or not line:
            continue
        try:
            fields = json.loads(line, strict=False)
        except (ValueError, RecursionError) as error:
            problem = getattr(error, "msg", "nested too deeply")
            yield Record(number, error=f"not valid JSON: {problem}. Put one object on each line.")
            continue
        if isinstance(fields, dict):
            yield _record(number, fields, options)
        else:
            yield Record(number, error='not an object. Write it as {"text": "..."}.')


def _header(start: list[str], wanted: str, may_be_tokens: bool) -> tuple[int, str, list[str]]:
    """The first line that names the text column: its number, its separator and its cells."""
    for number, line in enumerate(start):
        readings = [
            (mark, next(csv.reader([line], delimiter=mark, skipinitialspace=True), []))
            for mark in "\t,;|"
        ]
        named = [(m, cells) for m, cells in readings if _key(dict.fromkeys(cells), wanted)]
        if named:
            return number, *max(named, key=lambda reading: len(reading[1]))
        if may_be_tokens and "\t" in line.strip():
            break  # further down, "text" would be a word
    first = next((line.strip() for line in start if line.strip()), "")
    raise NotADocumentError(
        f"no column is headed '{wanted}'; the file begins {first[:60]!r}. "
        "Name the column of texts with --text-field."
    )


def table_rows(stream: IO[bytes], options: ReadOptions) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_CHARACTERS))
    source = _lines(stream, options)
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
                yield Record(number, error=f'{error}. Inside a quoted field, write " as "".')
                continue
            row = taken[0].rstrip("\r\n").split("\t")  # many TSV files know no quoting
        if any(cell.strip() for cell in row[len(names) :]):
            problem = f"{len(row)} fields under {len(names)} headings"
            yield Record(number, error=f"{problem}. Quote a field that holds {separator!r}.")
        elif any(cell.strip() for cell in row) and row != header:
            pairs = zip(names, row)
            fields = {name: cell for name, cell in pairs if cell or not name.startswith("column ")}
            yield _record(number, fields, options)


READERS = {"jsonl": json_lines, "csv": table_rows}
CSV = Format("csv", "CSV or TSV with a column of texts", (".csv",))
