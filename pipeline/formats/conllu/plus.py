"""CoNLL-U Plus, whose first line names its columns. It is read and written by way of CoNLL-U."""

import re
from collections.abc import Iterator

from ...cas.output import Output
from ...data.document import Document
from ...errors import CaslineError
from ...files.decoding import lines
from ..base import Input, Likeness, as_output, check_tokens, loss_notes
from ..regions import feature_name
from ..tokens import add_spans, bio_labels, cells, is_bio_label, nested_span_notes
from .reader import parse_conllu
from .syntax import HELD, on_one_line
from .writer import words_per_token, write_conllu

_KEY = "global.columns"
_HEADER = re.compile(r"\s*#\s*global\.columns\s*=([^\r\n]*)")
_STANDARD_COLUMNS = [
    "ID",
    "FORM",
    "LEMMA",
    "UPOS",
    "XPOS",
    "FEATS",
    "HEAD",
    "DEPREL",
    "DEPS",
    "MISC",
]
_SPAN_COLUMNS = {
    "name": ("CONLL:NER", "NER", "NE", "NAMEDENTITY"),
    "chunk": ("CONLL:CHUNK", "CHUNK"),
}
"""The columns of BIO labels for each layer. We write the first, as the format asks for a namespace
on every column but the standard ten."""
_SPAN_LAYERS = {name: layer for layer, names in _SPAN_COLUMNS.items() for name in names}


def _declared_columns(source: Input) -> list[str]:
    """Returns the column names that `# global.columns` declares; empty without that line."""
    match = _HEADER.match(source.text)
    return match[1].split() if match else []


def recognize_plus(source: Input) -> Likeness:
    is_plus = {"ID", "FORM"} <= set(map(str.upper, _declared_columns(source)))
    return Likeness.CERTAIN if is_plus else Likeness.NONE


def _feature(column: str) -> str:
    """Returns the name of the token feature that stores a non-standard column."""
    name = feature_name(column.lower().removeprefix("casline:"))
    return f"{name}_attribute" if name in ("head", "form") else name


def read_plus(source: Input) -> Document:
    """Reads CoNLL-U Plus. Extra columns become token features, and NER and CHUNK columns spans."""
    if not recognize_plus(source):
        raise CaslineError("line 1: expected '# global.columns = ID FORM ...'. Try --from columns.")
    names, conllu_lines = _declared_columns(source), []
    upper = [name.upper() for name in names]
    extra_columns: dict[str, list[str]] = {
        name: [] for name in upper if name not in _STANDARD_COLUMNS
    }
    for number, line in enumerate(lines(source.text), 1):
        if line.startswith("#") or not line.strip():
            conllu_lines.append("" if _HEADER.match(line) else line)
            continue
        fields = line.strip(" \t").split("\t" if "\t" in line else None)
        if len(fields) != len(names):
            raise CaslineError(
                f"line {number}: {len(fields)} column(s) under {len(names)} names. Correct it."
            )
        row = dict(zip(upper, fields))
        conllu_lines.append("\t".join(row.get(name, "_") for name in _STANDARD_COLUMNS))
        for name, column in extra_columns.items() if row["ID"].isdecimal() else ():
            column.append(row[name])
    document = parse_conllu("\n".join(conllu_lines), source.name)
    document.metadata[_KEY] = " ".join(names)
    for name, column in extra_columns.items():
        if name in _SPAN_LAYERS and all(is_bio_label(label.replace(" ", "_")) for label in column):
            add_spans(document, _SPAN_LAYERS[name], column)
        elif column:
            document.tokens.put(
                _feature(name), [None if value == "_" else value for value in column]
            )
    return document


def write_plus(document: Document) -> Output:
    """Serializes a document as CoNLL-U Plus, with extra columns for spans and other features."""
    check_tokens(document, "conllup")
    tokens, names = (
        document.tokens,
        document.metadata.get(_KEY, "").split() or list(_STANDARD_COLUMNS),
    )
    covered = {*HELD - _SPAN_COLUMNS.keys(), *map(_feature, names)}
    scalars = tokens.scalar_features
    names += [f"CASLINE:{name.upper()}" for name in scalars if name not in covered]
    names += [name.upper() for name in _STANDARD_COLUMNS if _is_needed(document, name, names)]
    labelled = {_SPAN_LAYERS.get(name.upper()) for name in names}
    names += [
        columns[0]
        for layer, columns in _SPAN_COLUMNS.items()
        if document.count(layer) and layer not in labelled
    ]
    extra_columns = {
        name: _extra_column(document, name)
        for name in map(str.upper, names)
        if name not in _STANDARD_COLUMNS
    }
    plain = write_conllu(document, tokens.column("misc"))
    rows = _rearranged(plain.data.decode(), [name.upper() for name in names], extra_columns)
    held = {*HELD, *scalars, *(f"token:{name}" for name in scalars)}
    held |= {"metadata"} if document.metadata.keys() == {_KEY} else set()
    text = "\n".join([f"# {_KEY} = {' '.join(names)}", *rows])
    notes = plain.notes + loss_notes(document, "conllup", held)
    return as_output(text, notes + nested_span_notes(document, "conllup", _SPAN_COLUMNS))


def _is_needed(document: Document, name: str, names: list[str]) -> bool:
    """Returns whether `names` lacks a standard column for which the tokens have values."""
    role = {"XPOS": "pos", "FEATS": "morph"}.get(name, name.lower())
    return name not in map(str.upper, names) and role in document.tokens.features and name != "FORM"


def _extra_column(document: Document, name: str) -> list[str]:
    """Returns an extra column's value for each word. The words of one token share the token's."""
    features = {feature.lower(): feature for feature in document.tokens.features}
    if _feature(name) in features:
        values = continued = cells(document, features[_feature(name)], " ")
    elif name in _SPAN_LAYERS:
        values = bio_labels(document, _SPAN_LAYERS[name], as_cells=True)
        continued = [label if label == "O" else f"I{label[1:]}" for label in values]
    else:
        values = continued = ["_"] * len(document.tokens)
    rows = zip(values, continued, words_per_token(document).tolist())
    return [on_one_line(v) for first, rest, count in rows for v in (first, *[rest] * (count - 1))]


def _rearranged(
    conllu: str, names: list[str], extra_columns: dict[str, list[str]]
) -> Iterator[str]:
    """Yields the lines of a CoNLL-U text with the columns in `names`, extra ones included."""
    word = -1
    for line in conllu.split("\n"):
        if not line or line.startswith("#"):
            yield line
            continue
        row = dict(zip(_STANDARD_COLUMNS, line.split("\t")))
        if row["ID"].isdecimal():
            word += 1
            row |= {name: column[word] for name, column in extra_columns.items()}
        yield "\t".join(row.get(name, "_") for name in names)
