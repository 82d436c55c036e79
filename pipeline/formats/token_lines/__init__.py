"""One token a line: TreeTagger's `word, tag, lemma`, and the columns of the CoNLL shared tasks."""

import re
from collections import Counter

import numpy as np

from ...cas.output import Output
from ...data.document import Document
from ...errors import CaslineError
from ...files.decoding import lines
from ..base import Format, Input, Likeness, as_output, each
from ..tokens import (
    add_spans,
    bio_labels,
    bio_spans,
    cells,
    from_words,
    is_bio_label,
    is_plainly_tagged,
    sentence_rows,
)
from .roles import (
    FEATURES,
    SKIPPED,
    SPANS,
    AmbiguousError,
    find_header,
    heading_role,
    infer_roles,
    named_roles,
)
from .rows import Row, read_rows, separator_of

_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_SENTENCE_TAGS = {"SENT", "$.", "."}
_SHOWN_ROWS = 4
_MOST_COLUMNS = 30


def _is_prose(start: list[str]) -> bool:
    """A quick look, since every text file gets it."""
    if 2 * sum(len(line) > 300 for line in start) > len(start):
        return True
    widths = Counter(len(line.split()) for line in start if line.strip())
    return 2 * max(widths.values(), default=0) < widths.total() and separator_of(start) == " "


def _recognize(source: Input) -> Likeness:
    start = [line for line in source.first_lines[:60] if line[:1] not in "#<"]
    if _is_prose(start):
        return Likeness.NONE
    rows, width, _ = read_rows(source.first_lines[:60] if start else source.first_lines)
    filled = [row for row in rows if row.fields]
    fitting = [row.fields[:width] for row in filled if row.width == width]
    if not 2 <= width <= _MOST_COLUMNS or 10 * len(fitting) <= 7 * len(filled):
        return Likeness.NONE
    columns = list(zip(*fitting))
    words = columns[1] if width > 2 and "".join(columns[0]).isdecimal() else columns[0]
    if any(is_plainly_tagged(words, labels) for labels in columns[1:]):
        return Likeness.PLAIN
    return Likeness.POSSIBLE


def _read(source: Input) -> Document:
    if source.text.startswith("#FORMAT=WebAnno"):
        raise CaslineError("WebAnno TSV is not read. Export the document as UIMA CAS XMI.")
    rows, width, has_markup = read_rows(lines(source.text))
    headings, rows = _split_off_header(source, rows, width)
    filled = [row for row in rows if row.fields]
    for row in filled:
        _check(row, width)
    columns = [[row.fields[number] for row in filled] for number in range(width)]
    roles, notes = _roles(source, columns, headings, filled)
    named = dict(zip(roles, columns))
    words = named["word"]
    for row, word in zip(filled, words):
        if not word:
            raise CaslineError(f"line {row.line}: the word is missing. Correct the line.")
    lengths = _sentence_lengths(rows, named)
    features = {role: _values(named[role]) for role in FEATURES if role in named}
    document = from_words(source.name, words, lengths, **features)
    for role, column in zip(roles, columns):
        if role not in ("word", "sentence", SKIPPED, *FEATURES):
            add_spans(document, role, _bio_labels(column, filled))
    if has_markup:
        notes.append("lines of markup, such as <text ...>, were passed over")
    document.notes += notes
    return document


def _split_off_header(
    source: Input, rows: list[Row], width: int
) -> tuple[list[str] | None, list[Row]]:
    if declared := _DECLARED_COLUMNS.match(source.text):
        return [*declared[1].split(), *[""] * width][:width], rows
    at = find_header(rows, width)
    if at is None:
        return None, rows
    headings = rows[at].fields
    # Files that were joined repeat it.
    return headings[:width], [
        Row(r.line, []) if r.fields == headings else r for r in rows[at + 1 :]
    ]


def _check(row: Row, width: int) -> None:
    if row.fields and (len(row.fields) < width or row.width > width):
        raise CaslineError(
            f"line {row.line}: {row.width} column(s) where the other lines have {width}: "
            f"{' '.join(row.fields)[:40]!r}. Correct the line."
        )
    if any(field.count(" ") > 4 for field in row.fields):
        raise CaslineError(
            f"line {row.line}: running text where one token was expected. "
            "For a table of texts, name its column with --text-field."
        )


def _roles(
    source: Input, columns: list[list[str]], headings: list[str] | None, rows: list[Row]
) -> tuple[list[str], list[str]]:
    """Each column's role, and notes."""
    if source.options.columns:
        return named_roles(list(source.options.columns), len(columns)), []
    known = headings
    if headings and _DECLARED_COLUMNS.match(source.text):
        known = [heading if heading_role(heading) else "id" for heading in headings]
    try:
        roles = infer_roles(columns, known)
    except AmbiguousError as doubt:
        shown = "".join(f"\n  {' | '.join(row.fields)[:100]}" for row in rows[:_SHOWN_ROWS])
        raise CaslineError(
            f"cannot tell {doubt}. Name each column with --columns, as in word,_,pos,name "
            f"(_ passes over one), or use --from text. The first rows:{shown}"
        ) from None
    pairs = zip(headings or (), roles)
    unread = [heading for heading, role in pairs if role == SKIPPED and not heading_role(heading)]
    return roles, [f"these columns were passed over: {', '.join(unread)}"] if unread else []


def _values(column: list[str]) -> list[str | None]:
    return [None if value in ("_", "", "<unknown>") else value for value in column]


def _bio_labels(column: list[str], rows: list[Row]) -> list[str]:
    """In the one spelling `B-PER`. Bare values, as in `PER PER O`, are spans while they last."""
    has_prefixes = any(len(value) > 2 and is_bio_label(value) for value in column)
    labels = []
    for value, row in zip(column, rows):
        if value in ("O", "o", "_", "-", ""):
            labels.append("O")
        elif is_bio_label(value):
            labels.append(f"{value[0].upper()}-{value[2:] or '_'}")
        elif has_prefixes or value.isdecimal():
            raise CaslineError(
                f"line {row.line}: '{value[:20]}' is no label such as B-PER or the letter O. "
                "Correct it, or name the columns with --columns."
            )
        else:
            labels.append(f"I-{value}")
    return labels


def _sentence_lengths(rows: list[Row], named: dict[str, list[str]]) -> list[int]:
    lengths, ids, current = [0], iter(named.get("sentence", ())), ""
    for row in rows:
        id = next(ids, "") if row.fields else ""
        if lengths[-1] and (not row.fields or id not in ("", current)):
            lengths.append(0)
        lengths[-1] += bool(row.fields)
        current = id or current
    if len(list(filter(None, lengths))) > 1:
        return lengths
    lengths, words = [0], named["word"]  # TreeTagger's own files have no blank lines
    for word, tag in zip(words, named.get("pos", words)):
        lengths[-1] += 1
        if tag in _SENTENCE_TAGS or word in (".", "!", "?"):
            lengths.append(0)
    return lengths


def _write(document: Document) -> Output:
    features = document.tokens.features
    roles = ["word", "pos" if "pos" in features else "upos"]
    if "lemma" in features:
        roles.append("lemma")
    columns, notes = [cells(document, role, " ") for role in roles], []
    for name in SPANS:
        if len(document.select(name)):
            columns.append(bio_labels(document, name))
            if not _holds_every_span(document, name, columns[-1]):
                notes.append(f"columns cannot hold a {name} inside another, or inside a token")
    rows = ["\t".join(row) + "\n" for row in zip(*columns)]
    sentences = ("".join(rows[span.start : span.stop]) for span in sentence_rows(document))
    return as_output("".join(f"{sentence}\n" for sentence in sentences), notes)


def _holds_every_span(document: Document, name: str, labels: list[str]) -> bool:
    tokens, spans, found = document.tokens, document.select(name), bio_spans(labels, np.zeros(0))
    written = {(tokens.begin[first], tokens.end[last]) for first, last, _ in found}
    return len(found) == len(spans) and written.issuperset(zip(spans.begin, spans.end))


COLUMNS = Format(
    "columns",
    "TreeTagger and CoNLL columns",
    (".tt", ".tsv", ".vrt", ".conll", ".conllup", ".iob", ".iob2", ".bio"),
    _read,
    each(_write),
    holds={"sentence", "token", "pos", "lemma", "form", *SPANS, "name:value", "chunk:value"},
    recognize=_recognize,
    trusts_suffix=False,
    aliases=("treetagger",),
)
