"""One token a line: TreeTagger's `word, tag, lemma`, and the columns of the CoNLL shared tasks."""

import re
from collections import Counter

import numpy as np

from ..data.document import Document
from ..errors import CaslineError
from ..files.decoding import lines
from .base import Format, Input, each
from .rows import UNIVERSAL_TAGS, add_spans, bio_labels, bio_spans, cells, from_words, sentence_rows

_FEATURES = ("pos", "upos", "lemma", "morph")
_HEADINGS = {"word": "word", "token": "word", "form": "word", "tag": "pos", "xpos": "pos"}
_HEADINGS |= {"ner": "name", "id": "_"} | {role: role for role in (*_FEATURES, "chunk", "name")}
_BIO = re.compile(r"O|[BIESLU]-\S+")
_NO_TOKEN = re.compile(r"</?\w[^\t]*>$|# \w+ = |#[^\t]*$|-DOCSTART-")
_MARKUP = re.compile(r"^<(?!s>)\w[^\t\n]*>\r?$", re.M)
_TEXTS = "For a table of texts, name its column with --text-field."
_SENTENCE_TAGS = {"SENT", "$.", "."}


def _rows(text_lines: list[str]) -> list[tuple[int, list[str]]]:
    """Numbered rows of fields. An empty row ends a sentence."""
    filled = [line.strip() for line in text_lines[:500] if line.strip()]
    tabs = 2 * sum("\t" in line for line in filled) > len(filled)
    rows = []
    for number, whole in enumerate(text_lines, 1):
        line = whole.strip()
        is_hash_token = not tabs and line.startswith("# ") and " = " not in line
        if not _NO_TOKEN.match(line) or is_hash_token:
            fields = whole.lstrip().split("\t") if tabs and line else line.split()
            rows.append((number, [field.strip() for field in fields]))
        elif line == "</s>":
            rows.append((number, []))
    return rows


def _looks_like(start: list[str]) -> bool:
    widths = Counter(len(fields) for _, fields in _rows(start) if fields)
    return any(2 <= width <= 15 and count > 0.7 * widths.total() for width, count in widths.items())


def _roles(columns: list[list[str]]) -> list[str]:
    """Each column's role, told by its values."""
    roles: list[str] = []
    for column in columns:
        values = set(column) - {"_", "-", ""}
        if "word" not in roles:
            is_counter = len(columns) > 2 and not roles and all(map(str.isdecimal, values))
            roles.append("_" if is_counter else "word")
        elif not values:
            roles.append("pos" if "pos" not in roles else "_")
        elif all(map(_BIO.fullmatch, values)):
            role = "chunk" if any(value[2:] in ("NP", "VP") for value in values) else "name"
            roles.append("_" if role in roles else role)
        else:
            words = columns[roles.index("word")]
            alike = sum(a[:1].lower() == b[:1].lower() for a, b in zip(words, column))
            is_lemma = alike > 0.7 * len(words) and (len(columns) > 2 or "pos" in roles)
            role = "lemma" if is_lemma else "pos"
            if role == "pos" and "pos" in roles:
                role = "upos" if values <= UNIVERSAL_TAGS else "lemma"
            roles.append("_" if role in roles or "name" in roles else role)
    return roles


def _read(source: Input) -> Document:
    if source.text.startswith("#FORMAT=WebAnno"):
        raise CaslineError("WebAnno TSV is not read. Export the document as UIMA CAS XMI.")
    rows = _rows(lines(source.text))
    roles = list(source.options.columns)
    for at, (_, fields) in enumerate(rows[:10]):
        if len(fields) > 1 and all(field.lower() in _HEADINGS for field in fields):
            headings = [_HEADINGS[field.lower()] for field in fields]
            if "word" in headings and len(set(headings)) == len(headings):
                roles, rows = roles or headings, rows[at + 1 :]
                break
    widths = Counter(len(list(filter(None, fields))) for _, fields in rows if fields)
    width = max(widths, key=widths.__getitem__, default=1)
    lengths = [0]
    for number, fields in rows:
        if fields and (len(fields) < width or any(fields[width:])):
            raise CaslineError(
                f"line {number}: {len(fields)} column(s) where the other lines have {width}: "
                f"{' '.join(fields)[:40]!r}. Correct the line."
            )
        if any(field.count(" ") > 4 for field in fields):
            raise CaslineError(
                f"line {number}: running text where one token was expected. {_TEXTS}"
            )
        if fields:
            lengths[-1] += 1
        elif lengths[-1]:
            lengths.append(0)
    columns = [[fields[n] for _, fields in rows if fields] for n in range(width)]
    roles = roles or _roles(columns)
    if "word" not in roles[:width]:
        raise CaslineError("no column holds the words. Name them, as in --columns word,pos,lemma.")
    named = dict(zip(roles, columns))
    words = named.pop("word")
    named.pop("_", None)
    tags = [] if source.options.columns else named.get("pos", [])
    if 3 * sum(" " in tag for tag in tags) > len(tags):
        raise CaslineError(f"the column that should hold tags holds phrases. {_TEXTS}")
    if len(list(filter(None, lengths))) == 1:
        lengths = _sentences_by_punctuation(words, named.get("pos", words))
    features = {
        role: [None if value in ("_", "", "<unknown>") else value for value in named.pop(role)]
        for role in _FEATURES
        if role in named
    }
    document = from_words(source.name, words, lengths, **features)
    for layer, labels in named.items():
        add_spans(document, layer, labels)
    if _MARKUP.search(source.text):
        document.notes.append("lines of markup, such as <text ...>, were passed over")
    return document


def _sentences_by_punctuation(words: list[str], tags: list[str]) -> list[int]:
    """TreeTagger's own files have no blank lines."""
    lengths = [0]
    for word, tag in zip(words, tags):
        lengths[-1] += 1
        if tag in _SENTENCE_TAGS or word in (".", "!", "?"):
            lengths.append(0)
    return lengths


def _write(document: Document) -> str:
    features = document.tokens.features
    roles = ["word", "pos" if "pos" in features else "upos", *(["lemma"] * ("lemma" in features))]
    columns = [cells(document, role, " ") for role in roles]
    for name in [name for name in ("chunk", "name") if name in document.layers]:
        columns.append(bio_labels(document, name))
        tokens, spans = document.tokens, document.layers[name]
        found = bio_spans(columns[-1], np.zeros(0))
        written = {(tokens.begin[first], tokens.end[last]) for first, last, _ in found}
        if len(found) < len(spans) or not written.issuperset(zip(spans.begin, spans.end)):
            document.notes.append(f"columns cannot hold a {name} inside another, or inside a token")
    rows = ["\t".join(row) + "\n" for row in zip(*columns)]
    return "".join("".join(rows[span.start : span.stop]) + "\n" for span in sentence_rows(document))


COLUMNS = Format(
    "columns",
    "TreeTagger and CoNLL columns",
    (".tt", ".tsv", ".vrt", ".conll", ".iob", ".iob2", ".bio"),
    _read,
    each(_write),
    holds={"sentence", "token", "pos", "lemma", "form", "chunk", "name"},
    looks_like=_looks_like,
)
