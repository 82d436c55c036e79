"""Results as aligned text and as CSV. Each distinct word or number is formatted only once."""

import itertools
import re
import sys
from collections.abc import Iterator, Sequence

import numpy as np

from ...annotators.corpus.concordance import Hit, concordance_table
from ...annotators.corpus.phrases import Phrases, spell_rows
from ...annotators.corpus.tables import ResultColumn, ResultTable
from ...annotators.extract.cql.lexicon import Lexicon
from ...pipeline.arrays.index import Index
from ...pipeline.arrays.kernels import Array
from ...pipeline.formats.tables import NEEDS_QUOTES, as_cell, csv_lines

_WIDEST_COLUMN, _NAME_WIDTH, _FIELD_WIDTH = 60, 24, 20
_MEASURED_LINES = 200
"""The lines of a concordance from which the widths of its metadata columns are taken."""
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f]")
_MAY_START_FORMULA = re.compile(r"\s|[=+@-]")


def _width(text: str) -> int:
    """Returns the number of terminal cells that a text without control characters takes."""
    if text.isascii() or max(text) < "\u0300":
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _printable(text: str) -> str:
    """Returns a text with spaces for the control characters, which a terminal would obey."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def _number_cells(column: Array) -> tuple[list[str], Array]:
    """Returns a column's distinct numbers as text, and each row's index among them."""
    indexes, first_rows = Index().add(column.view(np.int64) if column.dtype.kind == "f" else column)
    return ["" if value != value else str(value) for value in column[first_rows].tolist()], indexes


def _cells(options: Sequence[str], indexes: Array) -> Phrases:
    """Returns a column with the option at each of the indexes."""
    return Phrases.of_codes(indexes, Lexicon.of(options))


def _csv_pieces(column: ResultColumn, end: str) -> list[Phrases]:
    """Returns the columns that together spell each row's CSV field, followed by `end`."""
    if not isinstance(column, Phrases):
        cells, indexes = _number_cells(column)
        return [_cells([cell + end for cell in cells], indexes)]
    column = column.compacted()
    words = column.lexicon.values
    needs_quotes, may_start_formula = np.zeros((2, len(words)), np.bool_)
    for code, word in enumerate(words):
        if not word.isalnum():
            needs_quotes[code] = bool(NEEDS_QUOTES.search(word))
            may_start_formula[code] = bool(_MAY_START_FORMULA.match(word))
    is_quoted = column.sums(needs_quotes) > 0
    is_guarded = np.zeros(len(is_quoted), np.int32)
    filled = np.flatnonzero(np.diff(column.starts))
    doubtful = filled[may_start_formula[column.codes[column.starts[filled]]]]
    is_guarded[doubtful] = [as_cell(text) != text for text in column.take(doubtful).texts()]
    return [
        _cells(["", '"', "'", "\"'"], is_quoted + 2 * is_guarded),
        column.with_words([word.replace('"', '""') for word in words]),
        _cells([end, f'"{end}'], is_quoted),
    ]


def _print_csv(table: ResultTable) -> None:
    ends = [*"," * (len(table.columns) - 1), ""]
    pieces = itertools.chain.from_iterable(map(_csv_pieces, table.columns, ends))
    sys.stdout.buffer.write(csv_lines([map(as_cell, table.names)]))
    sys.stdout.buffer.writelines(spell_rows(list(pieces), b"\r\n"))


def _aligned_pieces(column: ResultColumn, name: str, end: str) -> tuple[str, list[Phrases]]:
    """Returns a column's heading, and the columns that together spell each row's padded cell.

    Numbers are aligned on the right, and `end` follows the padding.
    """
    if not isinstance(column, Phrases):
        cells, indexes = _number_cells(column)
        if column.dtype.kind == "f":
            places = max((len(cell.partition(".")[2]) for cell in cells), default=0)
            cells = [cell and f"{float(cell):.{min(places, 4)}f}" for cell in cells]
        width = max(map(len, [name, *cells]))
        return name.rjust(width) + end, [_cells([c.rjust(width) + end for c in cells], indexes)]
    column = column.compacted()
    words = list(map(_printable, column.lexicon.values))
    widths = (column.sums(np.array(list(map(_width, words)), np.int64) + 1) - 1).clip(0)
    width = max(min(int(widths.max(initial=0)), _WIDEST_COLUMN), _width(name))
    paddings = [" " * count + end for count in range(width + 1)]
    heading = name + paddings[width - _width(name)]
    return heading, [column.with_words(words), _cells(paddings, (width - widths).clip(0))]


def _print_aligned(table: ResultTable) -> None:
    ends = [*["  "] * (len(table.columns) - 1), ""]
    headings, pieces = zip(*map(_aligned_pieces, table.columns, table.names, ends))
    print("".join(headings))
    for block in spell_rows(list(itertools.chain.from_iterable(pieces)), b"\n"):
        sys.stdout.write(block.decode(errors="replace"))


def print_table(table: ResultTable, to: str) -> None:
    """Prints a table as `csv`, or else in aligned columns."""
    (_print_csv if to == "csv" else _print_aligned)(table)


def print_concordance_csv(lines: Iterator[Hit], fields: Sequence[str]) -> int:
    """Prints a concordance as CSV, and returns its number of lines."""
    header, rows = concordance_table(lines, fields)
    sys.stdout.buffer.write(csv_lines([map(as_cell, header)]))
    count = 0
    while batch := [map(as_cell, row) for row in itertools.islice(rows, 1000)]:
        sys.stdout.buffer.write(csv_lines(batch))
        count += len(batch)
    return count


def _fitted(text: str, width: int, keeps_end: bool = False) -> str:
    """Returns a text that is padded, or cut with an ellipsis, to a width."""
    text = _printable(text)
    if len(text) > width:
        text = f"…{text[1 - width :]}" if keeps_end else f"{text[: width - 1]}…"
    return text + " " * (width - _width(text))


def print_kwic(lines: Iterator[Hit], context: int, field_count: int) -> int:
    """Prints the lines so that all matches start in one column, and returns their number.

    A line starts with its document, its sentence's id if that has one, and its fields.
    """
    head, count = list(itertools.islice(lines, _MEASURED_LINES if field_count else 1)), 0
    has_ids = False
    widths = [
        min(max(map(_width, cells)), _FIELD_WIDTH) for cells in zip(*(h.fields for h in head))
    ]
    for count, hit in enumerate(itertools.chain(head, lines), 1):  # noqa: B007
        has_ids = has_ids or isinstance(hit.sentence, str)  # the column stays, to keep them aligned
        names = [hit.document, str(hit.sentence)] if has_ids else [hit.document]
        labels = [_fitted(name, _NAME_WIDTH, keeps_end=True) for name in names]
        labels += map(_fitted, hit.fields, (max(width, 2) for width in widths))
        left, text, right = map(_printable, (hit.left.rstrip(), hit.text, hit.right.lstrip()))
        while _width(left) > context:
            left = left[1:]
        padding = " " * (context - _width(left))
        print(f"{' '.join(labels)} {padding}{left} [{text}] {right}".rstrip())
    return count
