"""Reads and writes column files, with one token a line: TreeTagger's and the CoNLL tasks'."""

from collections import Counter
from dataclasses import replace
from functools import partial

from ..base import Format, Input, Likeness, WriteOptions, deferred, each
from ..tokens import is_plainly_tagged
from .rows import read_rows, separator_of
from .shared_tasks import has_parts, parts, shared_task_roles

_MOST_COLUMNS = 30
_write = deferred(__name__, "writer:write_columns")


def _count_fields(line: str) -> int:
    """Returns how many parts white space cuts a stripped line into."""
    is_evenly_spaced = "\t" not in line and "  " not in line
    return line.count(" ") + 1 if is_evenly_spaced else len(line.split())  # counting is faster


def _is_prose(first_lines: list[str]) -> bool:
    """Returns whether the lines are too long or too uneven to be columns. It must be cheap."""
    if 2 * sum(len(line) > 300 for line in first_lines) > len(first_lines):
        return True
    widths = Counter(map(_count_fields, filter(None, map(str.strip, first_lines))))
    return 2 * max(widths.values(), default=0) < widths.total() and separator_of(first_lines) == " "


def _recognize(source: Input) -> Likeness:
    """Returns how much the start of a file looks like columns of words and labels."""
    sample = [line for line in source.first_lines[:60] if line[:1] not in "#<"]
    if _is_prose(sample) and not has_parts(source):
        return Likeness.NONE
    rows, width, _ = read_rows(source.first_lines[:60] if sample else source.first_lines)
    if shared_task_roles(rows) or has_parts(source):
        return Likeness.PLAIN
    token_rows = [row for row in rows if row.fields]
    full_rows = [row.fields[:width] for row in token_rows if row.width == width]
    if not 2 <= width <= _MOST_COLUMNS or 10 * len(full_rows) <= 7 * len(token_rows):
        return Likeness.NONE
    columns = list(zip(*full_rows))
    words = columns[1] if width > 2 and "".join(columns[0]).isdecimal() else columns[0]
    if any(is_plainly_tagged(words, labels) for labels in columns[1:]):
        return Likeness.PLAIN
    return Likeness.POSSIBLE


def _configured(options: WriteOptions) -> Format:
    return replace(COLUMNS, write=each(partial(_write, options=options)))


COLUMNS = Format(
    "columns",
    "TreeTagger and CoNLL columns",
    (".tt", ".tsv", ".conll", ".iob", ".iob2", ".bio", ".gold_conll", ".v4_gold_conll"),
    deferred(__name__, "reader:read_columns"),
    each(partial(_write, options=WriteOptions())),
    recognize=_recognize,
    trusts_suffix=False,
    has_parts=has_parts,
    parts=parts,
    configured=_configured,
    options=("layer", "fields"),
    aliases=("treetagger", "conll", "bio"),
)
