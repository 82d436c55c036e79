"""The user's table of metadata: reading it, and joining it to a corpus's documents."""

import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ...pipeline import CaslineError
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import Column
from ...pipeline.data.document import PathLike
from ...pipeline.errors import located
from ...pipeline.files.decoding import decode
from ...pipeline.files.rows import Row, filled_lines, find_separator, is_comment, text_rows, trimmed
from ...pipeline.files.workbooks import is_workbook, read_sheets
from ...pipeline.wording import counted, listed
from ..extract.cql.lexicon import Lexicon, texts_of
from .document_names import DocumentName, match_names
from .segment import Feature, Segment

KEY_HEADING = "document"
_HEADER_ROWS = 50
_NAMES_SHOWN = 20
log = logging.getLogger("casline")


def field_name(heading: str) -> str:
    """Returns a heading as a name that a query can hold: `Year (first)` gives `year_first`."""
    name = re.sub(r"\W+", "_", unicodedata.normalize("NFC", heading).lower()).strip("_")
    return f"_{name}" if name[:1].isdigit() else name


@dataclass
class MetadataTable:
    """A table with a row for each document."""

    title: str
    """The file's name, for messages."""
    fields: list[str]
    rows: dict[str, Row]
    """The values of the fields, by the name that the table gives the document."""

    @classmethod
    def read(cls, path: PathLike) -> Self:
        """Reads CSV, TSV or a workbook, whose column `document`, or else first, has the names."""
        data = Path(path).read_bytes()
        with located(path):
            cells = _sheet_cells(data) if is_workbook(data) else _text_cells(decode(data)[0])
            return cls(Path(path).name, *_fields_and_rows(cells))

    @classmethod
    def of_frame(cls, frame: Any) -> Self:
        """Reads a pandas data frame. An index of strings counts as its first column."""
        # `convert_dtypes` keeps a column of years with a gap from becoming `1895.0`.
        has_names = frame.index.inferred_type == "string" and KEY_HEADING not in frame.columns
        text = frame.convert_dtypes().to_csv(
            index=has_names, index_label=frame.index.name or KEY_HEADING
        )
        with located("metadata"):
            return cls("metadata", *_fields_and_rows(list(text_rows(text, ","))))

    def to_array(self) -> Array:
        """Returns the table as bytes, to be stored in an index."""
        return np.frombuffer(json.dumps(asdict(self)).encode(), np.uint8)

    @classmethod
    def from_array(cls, data: Array) -> Self:
        """Returns the table that `to_array` gave these bytes for."""
        return cls(**json.loads(data.tobytes()))

    def join(self, segments: Iterable[Segment]) -> dict[str, Feature]:
        """Returns each field's value for all documents, and logs what found no partner.

        Where the table has no value, a document keeps its own.
        """
        own_values: dict[str, list[str]] = {name: [] for name in (KEY_HEADING, *self.fields)}
        for segment in segments:
            for name, values in own_values.items():
                values += texts_of(segment.spans("text").column(name)).tolist()
        keys = self._match(own_values[KEY_HEADING])
        fields = {}
        for number, name in enumerate(self.fields):
            given = (self.rows[key][number] if key else "" for key in keys)
            column = Column.of_text(
                [new or old or None for new, old in zip(given, own_values[name])]
            )
            fields[name] = Feature(column.codes, Lexicon.of(column.strings.values))
        return fields

    def _match(self, documents: Sequence[str]) -> list[str | None]:
        """Returns the key in `rows` of each document, or None, and logs what found no partner.

        A document without a row of its own gets that of its file of many texts, or of its folder.
        """
        keys, ambiguous = match_names(list(self.rows), documents)
        paths = list(documents)
        while open_rows := [n for n, path in enumerate(paths) if not keys[n] and "/" in path]:
            for number in open_rows:
                paths[number] = paths[number].rpartition("/")[0]
            parents = list(dict.fromkeys(paths[number] for number in open_rows))
            unused = self.rows.keys() - set(keys) - ambiguous
            partners = dict(zip(parents, match_names(sorted(unused), parents)[0]))
            for number in open_rows:
                keys[number] = partners[paths[number]]
        used = set(keys)
        unmatched = [key for key in self.rows if key not in used]
        self._report("row", "named no document", [key for key in unmatched if key not in ambiguous])
        self._report(
            "row",
            "could not be told apart, or fit several documents; give the whole path",
            [key for key in unmatched if key in ambiguous],
        )
        self._report(
            "document", "had no row", [name for name, key in zip(documents, keys) if not key]
        )
        return keys

    def _report(self, noun: str, problem: str, names: list[str]) -> None:
        """Logs the rows or documents that have a problem, if there are any."""
        if names:
            shown = listed(names[:_NAMES_SHOWN], len(names))
            log.warning(f"{self.title}: {counted(len(names), noun)} {problem}: {shown}")


def _sheet_cells(data: bytes) -> list[Row]:
    """Returns the rows of a workbook's only visible sheet, or of the one with the key column."""
    sheets = [sheet for sheet in read_sheets(data) if not sheet.is_hidden]
    keyed = [sheet for sheet in sheets if any(map(_has_key_heading, sheet.rows[:_HEADER_ROWS]))]
    if len(keyed or sheets) > 1:
        names = ", ".join(f"'{sheet.name}'" for sheet in keyed or sheets)
        raise CaslineError(f"has the sheets {names}. Head the names '{KEY_HEADING}' in just one.")
    return (keyed or sheets)[0].rows if sheets else []


def _text_cells(text: str) -> list[Row]:
    """Returns the rows of CSV or TSV text."""
    # A short table can have more lines of title than rows.
    separator = find_separator(filled_lines(text)[:_HEADER_ROWS], least_share=0)
    return list(text_rows(text, separator or "\t"))


def _has_key_heading(row: Row) -> bool:
    return KEY_HEADING in map(field_name, row)


def _fields_and_rows(cells: list[Row]) -> tuple[list[str], dict[str, Row]]:
    """Returns a table's fields, and their values by document. It skips a title."""
    rows = [row for row in map(trimmed, cells) if row and not is_comment(row)]
    widths = [len(list(filter(None, row))) for row in rows[:_HEADER_ROWS]]
    if max(widths, default=0) < 2:
        raise CaslineError("needs a column of documents' names and one of values, under a header.")
    keyed = (n for n, width in enumerate(widths) if width > 1 and _has_key_heading(rows[n]))
    wide = (n for n, width in enumerate(widths) if width > max(max(widths) // 2, 1))
    header_row = next(keyed, None)
    header_row = next(wide) if header_row is None else header_row
    header, body = rows[header_row], rows[header_row + 1 :]
    names = list(map(field_name, header))
    first_filled = min(next(n for n, cell in enumerate(row) if cell) for row in (header, *body))
    key = names.index(KEY_HEADING) if KEY_HEADING in names else first_filled
    key_heading = DocumentName.of(header[key])
    if key_heading.stem != key_heading.exact[-1]:  # it has a file's suffix
        raise CaslineError(
            f"starts with the document '{header[key]}'. Add a header that names the columns."
        )
    columns = [n for n, name in enumerate(names) if name and n != key]
    fields = [names[n] for n in columns]
    if repeated := [name for name, count in Counter(fields).items() if count > 1]:
        raise CaslineError(f"two columns are called '{repeated[0]}'. Rename one.")
    values: dict[str, Row] = {}
    width = next(len(row) for row in cells if trimmed(row) == header)  # with its empty headings
    for row in body:
        if len(row) > width:
            raise CaslineError(
                f"the row of '{row[key]}' has {len(row)} cells under {width} headings. "
                "Quote a cell that holds the separator, or add a heading."
            )
        padded = row + [""] * len(header)
        if padded[key] and row != header:
            row_values = [unicodedata.normalize("NFC", padded[n]) for n in columns]
            if values.setdefault(padded[key], row_values) != row_values:
                raise CaslineError(
                    f"'{padded[key]}' in the column '{header[key]}' has two rows that differ. "
                    f"Delete one, or head the documents' names '{KEY_HEADING}'."
                )
    if not values:
        raise CaslineError("has a header but no rows. Add one for each document.")
    return fields, values
