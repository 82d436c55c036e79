"""CoNLL-U. Comments, multiword tokens, empty nodes and every column come back as they were."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..cas.output import Output
from ..data.column import Column
from ..data.document import Document
from ..data.layer import ANCHORS_PER_CHARACTER, Layer
from ..errors import CaslineError
from ..files.decoding import lines
from ..typesystem.maps import HEAD
from .base import Format, Input, Likeness, as_output, each
from .tokens import cells, sentence_rows

_COLUMNS = {"lemma": 2, "upos": 3, "pos": 4, "morph": 5, "deprel": 7, "deps": 8}
_KEPT = ("form", "misc", "rows_before", "rows_after", HEAD)
_ID = re.compile(r"([0-9]{1,7})(?:([-.])([0-9]{1,7}))?")
_NO_SPACE = "SpaceAfter=No"
_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]")


def _blocks(text: str) -> Iterator[tuple[list[str], list[tuple[int, list[str]]]]]:
    """Each sentence's comments, and its rows with their line numbers."""
    comments: list[str] = []
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate([*lines(text), ""], 1):
        if rows and (not line.strip() or line.startswith("#")):
            yield comments, rows
            comments, rows = [], []
        if line.startswith("#"):
            comments.append(line.rstrip("\t"))
        elif line.strip():
            fields = line.strip().split("\t" if "\t" in line else None)
            if len(fields) != 10 or not _ID.fullmatch(fields[0]) or not fields[1].strip():
                raise CaslineError(
                    f"line {number}: expected a number, a word and 8 more columns, separated by "
                    f"tabs, but found {len(fields)} column(s): {line[:40]!r}. Correct the line."
                )
            rows.append((number, fields))
    if comments:
        yield comments, rows


class _Reader:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.length = 0
        self.spans: list[tuple[int, int]] = []
        self.features: dict[str, list[Any]] = {role: [] for role in (*_COLUMNS, *_KEPT)}
        self.sentences: list[tuple[int, int]] = []
        self.comments: list[str] = []

    def _append(self, text: str) -> int:
        self.pieces.append(text)
        self.length += len(text)
        return self.length - len(text)

    def sentence(self, comments: list[str], rows: list[tuple[int, list[str]]]) -> None:
        words = [(number, row) for number, row in rows if row[0].isdecimal()]
        for position, (number, row) in enumerate(words, 1):
            if int(row[0]) != position:
                raise CaslineError(
                    f"line {number}: word {row[0]} where {position} was expected. "
                    "Number the words from 1, with a blank line after each sentence."
                )
        if not words:
            return
        if self.pieces:
            new_block = any(c.startswith(("# newdoc", "# newpar")) for c in comments)
            self._append("\n\n" if new_block else " ")
        first = len(self.spans)
        self._place(rows, [row for _, row in words])
        for position, (number, row) in enumerate(words):
            for role, column in _COLUMNS.items():
                is_value = row[column] != "_" or (role == "lemma" and row[1] == "_")
                self.features[role].append(row[column] or None if is_value else None)
            distance = None
            if row[6] != "_":
                if not (row[6].isdecimal() and len(row[6]) < 9 and int(row[6]) <= len(words)):
                    raise CaslineError(f"line {number}: HEAD '{row[6]}' is no word. Correct it.")
                head = int(row[6]) - 1 if int(row[6]) else position
                distance = self.spans[first + head][0] - self.spans[first + position][0]
                distance *= ANCHORS_PER_CHARACTER
            self.features[HEAD].append(distance)
        self.sentences.append((self.spans[first][0], self.spans[-1][1]))
        self.comments.append("\n".join(comments))

    def _place(self, rows: list[tuple[int, list[str]]], words: list[list[str]]) -> None:
        """Writes the surface tokens into the text, and gives each word a span of its own."""
        before: dict[int, list[str]] = {}
        after: dict[int, list[str]] = {}
        multiword: dict[int, tuple[int, list[str]]] = {}
        for _, row in rows:
            start, kind, stop = _ID.findall(row[0])[0]
            if kind == "-":
                multiword[int(start) - 1] = (min(max(int(stop), int(start)), len(words)), row)
            if kind:
                target = after if kind == "." and int(start) else before
                target.setdefault(min(max(int(start), 1), len(words)) - 1, []).append(
                    "\t".join(row)
                )
        position = 0
        while position < len(words):
            stop, token = multiword.get(position, (position + 1, words[position]))
            forms = [row[1] for row in words[position:stop]]
            spaced = stop == len(words) or _NO_SPACE not in token[9].split("|")
            for part, piece in enumerate(_pieces(token[1], forms), position):
                begin = self._append(piece)
                self.spans.append((begin, self.length))
                form, misc = words[part][1], words[part][9]
                implied = "_" if spaced and part == stop - 1 else _NO_SPACE
                self.features["form"].append(None if form == piece else form)
                self.features["misc"].append(None if misc == implied else misc)
                self.features["rows_before"].append("\n".join(before.get(part, ())) or None)
                self.features["rows_after"].append("\n".join(after.get(part, ())) or None)
            if spaced and stop < len(words):
                self._append(" ")
            position = stop


def _pieces(surface: str, forms: list[str]) -> list[str]:
    """INCEpTION refuses tokens that overlap, so the words of `du` get `d` and `u`."""
    if len(surface) < len(forms) or "".join(forms) == surface:
        return forms
    pieces = []
    for number, form in enumerate(forms[:-1]):
        length = min(len(form), len(surface) - (len(forms) - number - 1))
        pieces.append(surface[:length])
        surface = surface[length:]
    return [*pieces, surface]


def _read(source: Input) -> Document:
    reader = _Reader()
    for comments, rows in _blocks(source.text):
        reader.sentence(comments, rows)
    document = Document("".join(reader.pieces), source.name)
    if reader.spans:
        features = {role: Column.of(values) for role, values in reader.features.items()}
        features = {role: column for role, column in features.items() if column.table.values}
        begin, end = np.array(reader.spans).T.copy()
        document.layers["token"] = Layer(document.text, begin, end, features)
        document.add("sentence", reader.sentences, comments=reader.comments)
    return document


def multiword_tokens(document: Document) -> Iterator[range]:
    """The rows of the words of each multiword token."""
    for row, before in enumerate(document.tokens.column("rows_before").texts()):
        if before and (found := re.search(r"^(\d+)-(\d+)\t", before, re.M)):
            rows = range(row, min(row + int(found[2]) - int(found[1]) + 1, len(document.tokens)))
            if rows:
                yield rows


def _write(document: Document) -> Output:
    tokens, sentences, text = document.tokens, document.sentences, document.text
    begin, end, anchors = tokens.begin.tolist(), tokens.end.tolist(), tokens.anchors().tolist()
    words, lemmas = cells(document, "word", " "), cells(document, "lemma", " ")
    upos, pos, morph, deprel, deps = (cells(document, r) for r in list(_COLUMNS)[1:])
    misc, before, after, distances = (tokens.column(role).texts() for role in _KEPT[1:])
    given = dict(zip(sentences.begin.tolist(), sentences.column("comments").texts()))
    output: list[str] = []
    for number, rows in enumerate(sentence_rows(document), 1):
        comments = given.get(begin[rows[0]])
        if comments is None:
            name = " ".join(document.name.split())
            if number == 1:
                output.append(f"# newdoc id = {name}")
            if number == 1 or _BLANK_LINE.search(text, end[rows[0] - 1], begin[rows[0]]):
                output.append("# newpar")
            output.append(f"# sent_id = {re.sub('[ /]', '_', name)}-{number}")
            output.append(f"# text = {' '.join(text[begin[rows[0]] : end[rows[-1]]].split())}")
        elif comments:
            output.append(comments)
        numbers = {anchors[row]: str(row - rows[0] + 1) for row in rows}
        for row in rows:
            distance = distances[row]
            head = "_" if distance is None else numbers.get(anchors[row] + int(distance), "_")
            touches = row + 1 < len(begin) and begin[row + 1] == end[row]
            fields = [str(row - rows[0] + 1), words[row], lemmas[row], upos[row], pos[row]]
            fields += [morph[row], "0" if distance == "0" else head, deprel[row], deps[row]]
            fields.append(misc[row] or (_NO_SPACE if touches else "_"))
            output += filter(None, (before[row], "\t".join(fields), after[row]))
        output.append("")
    return as_output(unicodedata.normalize("NFC", "".join(line + "\n" for line in output)))


def _recognize(source: Input) -> Likeness:
    first = next((line for line in source.first_lines if line.strip() and line[0] != "#"), "")
    fields = first.strip().split("\t")
    is_conllu = len(fields) == 10 and re.fullmatch(r"1|1-\d+|0\.1", fields[0])
    return Likeness.CERTAIN if is_conllu and re.fullmatch(r"\d+|_", fields[6]) else Likeness.NONE


CONLLU = Format(
    "conllu",
    "CoNLL-U, as Universal Dependencies defines it",
    (".conllu",),
    _read,
    each(_write),
    holds={"sentence", "token", *_COLUMNS, *_KEPT},
    recognize=_recognize,
)
