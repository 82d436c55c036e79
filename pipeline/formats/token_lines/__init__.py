"""Reads and writes column files, with one token a line: TreeTagger's and the CoNLL tasks'."""

import itertools
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...cas.output import Output
from ...data.document import Document
from ...errors import CaslineError, suggest
from ...files.decoding import lines
from ..base import (
    DocumentPart,
    Format,
    Input,
    Likeness,
    WriteOptions,
    as_output,
    check_tokens,
    each,
    loss_notes,
    missing_layer_notes,
)
from ..head_numbers import add_heads
from ..text import omitted_title
from ..tokens import (
    add_spans,
    bio_labels,
    cells,
    from_words,
    is_bio_label,
    is_plainly_tagged,
    nested_span_notes,
    sentence_rows,
    token_fields,
)
from .roles import (
    FEATURES,
    SKIPPED,
    SPANS,
    AmbiguousError,
    ends_sentences,
    find_header,
    heading_role,
    infer_roles,
    named_roles,
)
from .rows import TokenRow, read_rows, separator_of

DOCUMENT_START = re.compile(r"-DOCSTART-|#begin document(?: \((.*)\))?(?:; part (\d+))?")
_ROLES_2009 = ["_", "word", "lemma", "_", "pos", "_", "morph"]
_ROLES_2012 = ["_", "_", "_", "word", "pos", "_", "lemma"]


def shared_task_roles(rows: list[TokenRow]) -> list[str] | None:
    """Returns the roles of the first columns if the rows are CoNLL-2009 or 2012, or else None.

    The other columns, whose number varies, hold syntax and semantics.
    """
    sample = [row.fields for row in rows if row.fields][:50]
    if not sample or min(map(len, sample)) < 12:
        return None
    if all(fields[1].isdecimal() and fields[2].isdecimal() for fields in sample):
        return _ROLES_2012
    is_2009 = all(fields[0].isdecimal() and re.fullmatch(r"\d+|_", fields[8]) for fields in sample)
    return _ROLES_2009 if is_2009 and min(map(len, sample)) >= 14 else None


def has_parts(source: Input) -> bool:
    """Returns whether the file's start has a `-DOCSTART-` or `#begin document` line."""
    return any(map(DOCUMENT_START.match, source.first_lines))


def parts(source: Input) -> Iterator[DocumentPart]:
    """Yields the documents of a column file, or nothing if it holds only one."""
    sections: list[tuple[str | None, int, list[str]]] = [(None, 0, [])]
    for number, line in enumerate(lines(source.text)):
        if start := DOCUMENT_START.match(line):
            sections.append(("-".join(filter(None, start.groups())) or None, number, []))
        sections[-1][2].append(line)
    documents = [section for section in sections if any(_is_token(line) for line in section[2])]
    for id, number, document_lines in documents if documents[1:] else ():
        yield DocumentPart(id, "\n".join(document_lines), number)


def _is_token(line: str) -> bool:
    return bool(line.strip()) and not line.startswith(("#", "-DOCSTART-"))


def write_columns(document: Document, options: WriteOptions) -> Output:
    """Serializes a document with one token a line, and span layers as columns of BIO labels."""
    check_tokens(document, "columns")
    features = document.tokens.features
    default_fields = [
        "word",
        "pos" if "pos" in features else "upos",
        *{"lemma"}.intersection(features),
    ]
    spans = [(name, "value") for name in SPANS if len(document.select(name))]
    if options.layer:
        default_fields, spans = ["word"], [_chosen_layer(document, options.layer)]
    fields = token_fields(document, options.fields) or default_fields
    columns, notes = [cells(document, field, " ") for field in fields], []
    for name, feature in spans:
        labels = bio_labels(document, name, feature, as_cells=True)
        notes += missing_layer_notes(document, name)
        columns.append(["_".join(label.split()) for label in labels])
        notes += nested_span_notes(document, "columns", [name])
    rows, starts = ["\t".join(row) + "\n" for row in zip(*columns)], _document_starts(document)
    heading = "\t".join(["-DOCSTART-", *"O" * (len(columns) - 1)]) + "\n\n"
    sentences = (
        (heading if sentence.start in starts else "")
        + "".join(rows[sentence.start : sentence.stop])
        + "\n"
        for sentence in sentence_rows(document)
    )
    held = {"sentence", "token", "pos", "lemma", "form", *SPANS, "name:value", "chunk:value"}
    held |= {"zone", "zone:divType"} if starts else set()
    if not options.layer and not options.fields:
        notes += loss_notes(document, "columns", held)
    return as_output("".join(sentences), notes)


def _chosen_layer(document: Document, choice: str) -> tuple[str, str]:
    """Parses `--layer LAYER[:FEATURE]`, and returns the layer's name and its label feature."""
    name, _, feature = choice.partition(":")
    layer = document.select(name)
    mapped_names = [table.locate(feature)[1] for table in layer.tables]
    known = {*layer.features, *document.schema.features(name)}
    if feature and len(layer) and not {feature, *mapped_names} & known:
        raise CaslineError(
            f"--layer: {name} has no '{feature}'. {suggest(feature, layer.features)}"
        )
    default_feature = "value" if "value" in layer.features else next(iter(layer.features), "")
    return name, feature or default_feature


def _document_starts(document: Document) -> set[int]:
    """Returns the index of the first token of each zone that is a document."""
    zones = document.select("zone")
    is_document = np.array([kind == "document" for kind in zones.column("divType").texts()], bool)
    return set(np.searchsorted(document.tokens.begin, zones.begin[is_document]).tolist())


_DECLARED_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.*)")
_SENTENCE_TAGS = {"SENT", "$.", "."}
_SHOWN_ROWS = 4
_MOST_COLUMNS = 30


def _is_prose(first_lines: list[str]) -> bool:
    """Returns whether the lines are too long or too uneven to be columns. It must be cheap."""
    if 2 * sum(len(line) > 300 for line in first_lines) > len(first_lines):
        return True
    widths = Counter(len(line.split()) for line in first_lines if line.strip())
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


def _read(source: Input) -> Document:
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


def _configured(options: WriteOptions) -> Format:
    return replace(COLUMNS, write=each(partial(write_columns, options=options)))


COLUMNS = Format(
    "columns",
    "TreeTagger and CoNLL columns",
    (".tt", ".tsv", ".conll", ".iob", ".iob2", ".bio", ".gold_conll", ".v4_gold_conll"),
    _read,
    each(partial(write_columns, options=WriteOptions())),
    recognize=_recognize,
    trusts_suffix=False,
    has_parts=has_parts,
    parts=parts,
    configured=_configured,
    options=("layer", "fields"),
    aliases=("treetagger", "conll", "bio"),
)
