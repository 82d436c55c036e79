"""CSV, Parquet and workbooks: read with one text a row, and written with one annotation a row.

The columns of a corpus are known only at its end. So each document is first written as a part,
and the parts are then joined. A part is a line of JSON on its columns' types, a line of JSON with
each column's distinct values, and then each column's codes into them, as 32-bit integers.
"""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import IO, Any, NamedTuple

import numpy as np

from ..arrays.kernels import Array, starts_of
from ..batch import batches
from ..cas.output import Output
from ..data.column import Column, as_text, kind_of
from ..data.document import Document
from ..data.paths import follow_path
from ..data.tabular import columns_of
from ..errors import CaslineError, require, suggest
from .base import Format, ReadOptions, TextRow, WriteOptions, each, missing_layer_notes
from .records import text_row
from .text_rows import table_rows, workbook_rows

Parts = Callable[[], Iterable[bytes]]
"""Returns a fresh iterator over the documents' parts, since they are read twice."""

_FIRST_COLUMNS = {"document": "str", "begin": "int", "end": "int", "text": "str"}
_CODE = np.dtype("<i4")
_PARQUET_GROUP_ROWS, _CSV_GROUP_ROWS = 200_000, 10_000
NEEDS_QUOTES = re.compile(r'[,"\r\n]')
_FORMULA = re.compile(r"[\t\r]|\s*[=+@-](?![\d.,]*$)(?![-+=]*$)")
"""What a spreadsheet would run. A number or a row of signs is harmless."""


class _Encoded(NamedTuple):
    """A dictionary-encoded column: row `i` holds `values[codes[i]]`."""

    values: list[Any] | Array
    """An array for offsets, which would be slow as Python's integers."""
    codes: Array


def _encoded(column: list[Any] | Column) -> tuple[list[Any], Array]:
    """Returns a column's distinct values and codes. The items of an array are joined by `|`."""
    if not isinstance(column, Column):
        classes = set(map(type, column)) - {type(None)}
        if list in classes:
            column = [None if v is None else "|".join(map(as_text, v)) for v in column]
        elif classes - {str}:
            return column, np.arange(len(column))
        code_of = {value: code for code, value in enumerate(dict.fromkeys(column))}
        return list(code_of), np.fromiter(map(code_of.get, column), _CODE, len(column))
    compact = column.compacted()
    values: list[Any] = compact.strings.values
    if compact.kind is not str:
        values = Column(np.arange(len(values)), compact.strings).values()
    return [*values, None], np.where(compact.codes < 0, len(values), compact.codes)


def _write_part(document: Document, options: WriteOptions) -> Output:
    """Serializes one document's rows as a part."""
    columns = columns_of(document, options.layer or "token", options.with_sentence)
    rows = len(columns["document"])
    possible, alternatives = [name for name in options.fields if name in columns], []
    for field in options.fields if rows else ():
        if "." in field and field not in columns:
            path = follow_path(document.select(options.layer or "token"), field)
            columns[field] = path.values
            possible += [field] * path.is_possible
            alternatives += path.alternatives
    kinds: dict[str, str] = {}
    values: dict[str, list[Any] | None] = {}
    codes = []
    for name, column in columns.items():
        # Offsets have no list of values, since they are their own codes.
        distinct, numbers = (None, column) if isinstance(column, np.ndarray) else _encoded(column)
        if rows and distinct is None:
            kinds[name] = "int"
        elif distinct and any(value is not None for value in distinct):
            kinds[name] = (
                column.kind if isinstance(column, Column) else kind_of(distinct)
            ).__name__
        if name in options.fields or not options.fields:  # parts are stored in the output folder
            values[name] = distinct
            codes.append(numbers)
    if options.fields and kinds.keys() >= set(options.fields):  # or else names may correct a typo
        kinds = {name: kinds[name] for name in options.fields}
    names = {"possible": possible, "alternatives": alternatives} if options.fields and rows else {}
    body = json.dumps(values, ensure_ascii=False)
    header = json.dumps({"kinds": kinds, "rows": rows, "is_ascii": body.isascii()} | names)
    return Output(
        [f"{header}\n{body}\n".encode(errors="replace"), np.array(codes, _CODE).tobytes()],
        notes=list(missing_layer_notes(document, options.layer or "token")),
    )


def _schema(parts: Parts, fields: Sequence[str]) -> tuple[dict[str, str], bool]:
    """Returns the type of each column across all parts, and whether all their text is ASCII."""
    kinds: dict[str, str] = {}
    is_ascii, possible, alternatives = True, set(), set()
    for part in parts():
        header = json.loads(part[: part.index(b"\n")])
        is_ascii &= header["is_ascii"]
        possible.update(header.get("possible", ()))
        alternatives.update(header.get("alternatives", ()))
        for name, kind in header["kinds"].items():
            seen_kinds = {kind, kinds.get(name, kind)}
            if len(seen_kinds) == 1:
                kinds[name] = kind
            else:
                kinds[name] = "float" if seen_kinds == {"int", "float"} else "str"
    for field in fields if kinds else ():
        # Where a path leads nowhere any name is possible, so one document can refute it.
        start = f"{field.rpartition('.')[0]}."
        is_refuted = any(name.startswith(start) for name in alternatives)
        if field not in kinds and (field not in possible or is_refuted):
            hint = suggest(field, {*kinds, *alternatives})
            raise CaslineError(f"--fields: no row has '{field}'. {hint}")
    return {name: kinds.get(name, "str") for name in fields} or kinds or _FIRST_COLUMNS, is_ascii


def _read_part(part: bytes, kinds: dict[str, str]) -> list[_Encoded]:
    """Returns a part's columns in the common schema, with None where it lacks a column."""
    header, body, data = part.split(b"\n", 2)
    layout, values_of = json.loads(header), json.loads(body)
    rows = layout["rows"]
    codes_of = dict(zip(values_of, np.frombuffer(data, _CODE).reshape(len(values_of), rows)))
    columns = []
    for name, kind in kinds.items():
        values = values_of.get(name, [None])
        codes = codes_of[name] if name in codes_of else np.zeros(rows, _CODE)
        if values is None:
            values, codes = codes, np.arange(rows)
        if kind == "str" != layout["kinds"].get(name, kind):
            values = [None if value is None else as_text(value) for value in _as_list(values)]
        columns.append(_Encoded(values, codes))
    return columns


def _row_groups(parts: Parts, kinds: dict[str, str], size: int) -> Iterator[list[_Encoded]]:
    """Yields the columns of consecutive parts that together have about `size` rows."""
    tables = (_read_part(part, kinds) for part in parts())
    sized = ((columns, len(columns[0].codes)) for columns in tables)
    for group in batches(((columns, rows) for columns, rows in sized if rows), size, count=size):
        yield list(map(_concatenated, zip(*group)))


def _concatenated(columns: Sequence[_Encoded]) -> _Encoded:
    """Returns one column with the rows of all these."""
    pieces = [column.values for column in columns]
    starts = starts_of(list(map(len, pieces)))
    codes = np.concatenate([column.codes + start for column, start in zip(columns, starts)])
    if all(isinstance(piece, np.ndarray) for piece in pieces):
        return _Encoded(np.concatenate(pieces), codes)
    return _Encoded(list(chain.from_iterable(map(_as_list, pieces))), codes)


def _as_list(values: list[Any] | Array) -> list[Any]:
    return values if isinstance(values, list) else list(values.tolist())


def as_cell(value: Any) -> str:
    """Returns a value as CSV text, with an apostrophe before what a spreadsheet would evaluate."""
    text = "" if value is None else as_text(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) else text


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    """Returns the rows as CSV, in UTF-8."""
    lines = io.StringIO()
    csv.writer(lines).writerows(rows)
    return lines.getvalue().encode(errors="replace")


def _csv_fields(values: list[Any], kind: str) -> list[str]:
    """Returns a column's values as CSV fields, quoted where needed."""
    if kind in ("int", "float"):
        return ["" if value is None else str(value) for value in values]
    return [
        value if type(value) is str and value.isalnum() else _quoted(as_cell(value))
        for value in values
    ]


def _quoted(cell: str) -> str:
    """Returns a cell in quotes if it holds a comma, a quote or a line break."""
    return '"' + cell.replace('"', '""') + '"' if NEEDS_QUOTES.search(cell) else cell


def _join_csv(parts: Parts, stream: Any, is_file: bool, fields: Sequence[str] = ()) -> None:
    """Writes all parts to the stream as one CSV table with a header."""
    kinds, is_ascii = _schema(parts, fields)
    if is_file and not is_ascii:
        stream.write("\ufeff".encode())  # without which Excel takes it for a legacy encoding
    stream.write(csv_lines([map(as_cell, kinds)]))
    # The csv module would examine every cell, where this examines each distinct value.
    for group in _row_groups(parts, kinds, _CSV_GROUP_ROWS):
        columns = [
            np.array(_csv_fields(_as_list(values), kind), object)[codes].tolist()
            for (values, codes), kind in zip(group, kinds.values())
        ]
        lines = [line or '""' for line in map(",".join, zip(*columns))]  # readers skip empty ones
        stream.write("\r\n".join([*lines, ""]).encode(errors="replace"))


def _join_parquet(parts: Parts, stream: Any, is_file: bool, fields: Sequence[str] = ()) -> None:
    """Writes all parts to the stream as one Parquet file."""
    arrow: Any = require("pyarrow", "parquet")
    types = {"str": "string", "int": "int64", "float": "float64", "bool": "bool"}
    kinds, _ = _schema(parts, fields)
    schema = arrow.schema([(name, types[kind]) for name, kind in kinds.items()])
    with require("pyarrow.parquet", "parquet").ParquetWriter(stream, schema) as writer:
        for group in _row_groups(parts, kinds, _PARQUET_GROUP_ROWS):
            columns = [
                arrow.array(values, field.type).take(codes)
                for (values, codes), field in zip(group, schema)
            ]
            writer.write_table(arrow.table(columns, schema=schema))


def _parquet_rows(stream: IO[bytes], options: ReadOptions) -> Iterator[TextRow]:
    """Yields a record for each row of a Parquet file."""
    arrow: Any = require("pyarrow", "parquet")
    try:
        record_batches = (
            require("pyarrow.parquet", "parquet").ParquetFile(stream).iter_batches(1024)
        )
        rows = (fields for batch in record_batches for fields in batch.to_pylist())
        for number, fields in enumerate(rows, 1):
            yield text_row(number, fields, options, [])
    except (arrow.ArrowException, UnicodeError) as error:
        raise CaslineError(f"is no whole Parquet file ({error}). Copy it again.") from None


def _table_format(
    name: str, description: str, join: Callable[..., None], **format_fields: Any
) -> Format:
    """Returns a table format whose parts are joined into one file by `join`."""

    def configured(options: WriteOptions) -> Format:
        if name == "parquet":
            require("pyarrow", "parquet")
        write = each(partial(_write_part, options=options))
        return replace(default, write=write, join=partial(join, fields=options.fields))

    default = Format(
        name,
        description,
        (f".{name}",),
        write=each(partial(_write_part, options=WriteOptions())),
        join=join,
        configured=configured,
        options=("layer", "fields", "with_sentence"),
        **format_fields,
    )
    return default


CSV = _table_format(
    "csv",
    "in: a text a row, TSV too; out: an annotation a row",
    _join_csv,
    split=table_rows,
    aliases=("tsv",),
)
PARQUET = _table_format(
    "parquet", "the same; needs the extra parquet", _join_parquet, split=_parquet_rows
)
WORKBOOK = Format(
    "workbook",
    "Excel and OpenDocument spreadsheets, a text a row",
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    split=workbook_rows,
    aliases=("xlsx", "xls", "ods", "excel"),
)
