"""Reads column files."""

import itertools
import re
from collections.abc import Collection

from ...data.document import Document
from ...errors import CaslineError
from ...files.decoding import lines
from ..base import (
    Input,
)
from ..head_numbers import add_heads
from ..text import omitted_title
from ..tokens import (
    add_spans,
    from_words,
    is_bio_label,
)
from .roles import (
    FEATURES,
    SKIPPED,
    AmbiguousError,
    ends_sentences,
    find_header,
    heading_role,
    infer_roles,
    named_roles,
)
from .rows import TokenRow, read_rows
from .shared_tasks import shared_task_roles

_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_SENTENCE_TAGS = {"SENT", "$.", "."}
_SHOWN_ROWS = 4


def read_columns(source: Input) -> Document:
    """Reads a column file as a document with tokens, sentences, token features and spans."""
    rows, width, has_markup = read_rows(lines(source.text))
    if task_roles := None if source.options.columns else shared_task_roles(rows):
        return _read_shared_task(source, rows, task_roles)
    title, headings, rows = _split_off_header(source, rows, width)
    token_rows = [row for row in rows if row.fields]
    if not token_rows and re.search(r"(?m)^(?!-DOCSTART-).*\w", source.text):
        raise CaslineError(
            "has no row with a token, only a header, comments or markup. "
            "To read those as prose, add --from text."
        )
    for row in token_rows:
        _check_row(row, width)
    columns = [[row.fields[number] for row in token_rows] for number in range(width)]
    roles, notes = _roles(source, columns, headings, token_rows)
    columns_by_role = dict(zip(roles, columns))
    words = columns_by_role["word"]
    for row, word in zip(token_rows, words):
        if not word:
            raise CaslineError(f"line {row.line}: the word is missing. Correct the line.")
    skipped = (column for role, column in zip(roles, columns) if role == SKIPPED)
    last_lines = {token_rows[index].line for column in skipped for index in ends_sentences(column)}
    lengths = _sentence_lengths(rows, columns_by_role, last_lines)
    features = {
        role: _values(columns_by_role[role]) for role in FEATURES if role in columns_by_role
    }
    document = from_words(source.name, words, lengths, **features)
    document.omitted += omitted_title(row.fields for row in title)
    for role, column in zip(roles, columns):
        if role == "dephead":
            if not add_heads(document, _values(column)):
                raise CaslineError(
                    "a value in the column of heads is not 0 or the number of a token of its "
                    "sentence. Correct it, or pass over the column with _ in --columns."
                )
        elif role not in ("word", "sentence", SKIPPED, *FEATURES):
            add_spans(document, role, _bio_labels(column, token_rows))
    if has_markup:
        notes.append("lines of markup, such as <text ...>, were passed over")
    _add_document_zones(document, rows)
    document.notes += notes
    return document


def _read_shared_task(source: Input, rows: list[TokenRow], roles: list[str]) -> Document:
    """Reads the words, tags and lemmas of a CoNLL-2009 or CoNLL-2012 file."""
    token_rows = [row for row in rows if row.fields]
    for row in token_rows:
        if len(row.fields) < len(roles) or not row.fields[roles.index("word")]:
            raise CaslineError(f"line {row.line}: too few columns. Correct the line.")
    columns_by_role = {
        role: [row.fields[index] for row in token_rows] for index, role in enumerate(roles)
    }
    features = {
        role: _values(columns_by_role[role]) for role in FEATURES if role in columns_by_role
    }
    pairs = zip(features["lemma"], columns_by_role["word"])
    features["lemma"] = [None if lemma == "-" != word else lemma for lemma, word in pairs]
    document = from_words(
        source.name, columns_by_role["word"], _sentence_lengths(rows, columns_by_role), **features
    )
    _add_document_zones(document, rows)
    document.notes.append("only its words, tags and lemmas are read")
    return document


def _split_off_header(
    source: Input, rows: list[TokenRow], width: int
) -> tuple[list[TokenRow], list[str] | None, list[TokenRow]]:
    """Returns the rows above the header, its headings, and the rows under it."""
    if declared := _DECLARED_COLUMNS.match(source.text):
        return [], [*declared[1].split(), *[""] * width][:width], rows
    header_index = find_header(rows, width)
    if header_index is None:
        return [], None, rows
    headings = rows[header_index].fields
    # Files that were joined repeat it.
    body = [
        TokenRow(row.line, []) if row.fields == headings else row
        for row in rows[header_index + 1 :]
    ]
    return rows[:header_index], headings[:width], body


def _check_row(row: TokenRow, width: int) -> None:
    """Raises an error if a row has the wrong number of columns, or holds running text."""
    if row.fields and (len(row.fields) < width or row.width > width):
        raise CaslineError(
            f"line {row.line}: {row.width} column(s) where the other lines have {width}: "
            f"{' '.join(row.fields)[:40]!r}. Correct the line."
        )
    if " " in "".join(row.fields) and any(field.count(" ") > 4 for field in row.fields):
        raise CaslineError(
            f"line {row.line}: running text where one token was expected. "
            "For a table of texts, name its column with --text-field."
        )


def _roles(
    source: Input, columns: list[list[str]], headings: list[str] | None, rows: list[TokenRow]
) -> tuple[list[str], list[str]]:
    """Returns each column's role, from --columns, the header or the values, and any notes."""
    notes = []
    if headings and "word" not in map(heading_role, headings):
        notes.append(f"this row was taken for the header: {' | '.join(headings)[:100]}")
    if source.options.columns:
        return named_roles(list(source.options.columns), len(columns)), notes
    known = headings
    if headings and _DECLARED_COLUMNS.match(source.text):
        known = [heading if heading_role(heading) else "id" for heading in headings]
    try:
        roles = infer_roles(columns, known)
    except AmbiguousError as error:
        shown = "".join(f"\n  {' | '.join(row.fields)[:100]}" for row in rows[:_SHOWN_ROWS])
        raise CaslineError(
            f"cannot tell {error}. Name each column with --columns, as in word,_,pos,name "
            f"(_ passes over one), or use --from text. The first rows:{shown}"
        ) from None
    unread = [
        heading
        for heading, role, column in zip(headings or (), roles, columns)
        if role == SKIPPED and not heading_role(heading) and not ends_sentences(column)
    ]
    if unread:
        notes.append(f"these columns were passed over: {', '.join(unread)}")
    return roles, notes


def _values(column: list[str]) -> list[str | None]:
    """Returns a column's values, with None for placeholders such as `_`."""
    return [None if value in ("_", "", "<unknown>") else value for value in column]


def _bio_labels(column: list[str], rows: list[TokenRow]) -> list[str]:
    """Normalizes a column's labels to the form `B-PER`. A run of bare labels becomes one span."""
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


def _sentence_lengths(
    rows: list[TokenRow], columns_by_role: dict[str, list[str]], last_lines: Collection[int] = ()
) -> list[int]:
    """Returns each sentence's number of tokens.

    A sentence ends at a blank row, at a new sentence id, or on one of the `last_lines`. If there
    are none of these, sentence-final punctuation ends it.
    """
    lengths, ids, current = [0], iter(columns_by_role.get("sentence", ())), ""
    for row in rows:
        id = next(ids, "") if row.fields else ""
        if lengths[-1] and (not row.fields or id not in ("", current)):
            lengths.append(0)
        lengths[-1] += bool(row.fields)
        current = id or current
        if row.line in last_lines:
            lengths.append(0)
    if last_lines or len(list(filter(None, lengths))) > 1:
        return lengths
    lengths, words = [0], columns_by_role["word"]  # TreeTagger's own files have no blank lines
    for word, tag in zip(words, columns_by_role.get("pos", words)):
        lengths[-1] += 1
        if tag in _SENTENCE_TAGS or word in (".", "!", "?"):
            lengths.append(0)
    return lengths


def _add_document_zones(document: Document, rows: list[TokenRow]) -> None:
    """Adds a zone for each document, if a file of several documents is read as one."""
    counts = itertools.accumulate(bool(row.fields) for row in rows)
    starts = {count for count, row in zip(counts, rows) if row.starts_document}
    tokens = document.tokens
    edges = sorted({0, *starts, len(tokens)})
    if edges[2:]:
        spans = [
            (tokens.begin[start], tokens.end[stop - 1]) for start, stop in itertools.pairwise(edges)
        ]
        document.add("zone", spans, divType="document")
