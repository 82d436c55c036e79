"""Reads CoNLL-U, and maps its columns to layers as DKPro Core's reader does."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from ...data.column import AnyColumn, Column
from ...data.document import Document
from ...data.references import References, TargetTable
from ...data.table import Table
from ...errors import CaslineError
from ...files.decoding import lines
from ..tokens import word_offsets
from .syntax import (
    DEPS,
    EDGE_LAYERS,
    FORM,
    HEAD,
    MISC,
    NEW_PARAGRAPH,
    NO_SPACE,
    OTHER_COLUMNS,
    SENTENCE_ID,
    TEXT,
    TOKEN_COLUMNS,
    id_order,
    on_one_line,
    usual_comments,
)

_ID = re.compile(r"[0-9]{1,7}(?:[-.][0-9]{1,7})?")
_COMMENT = re.compile(r"#\s*(newpar(?: id)?|newdoc(?: id)?|sent_id|text)\s*(?:=\s*(.*))?")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED = {"s": " ", "t": "\t", "n": "\n", "r": "\r", "p": "|"}
Fields = list[str]
RowReference = tuple[str, int]
"""A layer and a row of it, which becomes a reference once the document is there."""


@dataclass
class _Sentence:
    """The lines of one sentence, sorted into comments, words, range lines and empty nodes."""

    comments: list[str] = field(default_factory=list)
    words: list[Fields] = field(default_factory=list)
    multiwords: dict[int, Fields] = field(default_factory=dict)
    """The range lines, by the index of their first word."""
    empty_nodes: list[Fields] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def add(self, fields: Fields, line: int) -> None:
        """Files a line by its ID, and raises an error if the words are not numbered in order."""
        if "." in fields[0]:
            self.empty_nodes.append(fields)
        elif int(fields[0].partition("-")[0]) != len(self.words) + 1:
            raise CaslineError(
                f"line {line}: word {fields[0]} where {len(self.words) + 1} was expected. "
                "Number the words from 1, with a blank line after each sentence."
            )
        elif "-" in fields[0]:
            self.multiwords[len(self.words)] = fields
        else:
            self.words.append(fields)
            self.lines.append(line)


def _sentences(text: str) -> Iterator[_Sentence]:
    """Yields the sentences of a CoNLL-U text, and raises an error at a malformed line."""
    sentence = _Sentence()
    for number, line in enumerate([*lines(text), ""], 1):
        if sentence.words and (not line.strip() or line.startswith("#")):
            yield sentence
            sentence = _Sentence()
        if line.startswith("#"):
            sentence.comments.append(line.rstrip("\t"))
        elif line.strip():
            fields = line.strip(" \t").split("\t" if "\t" in line else None)
            if len(fields) != 10 or not _ID.fullmatch(fields[0]) or not fields[FORM].strip(" "):
                raise CaslineError(
                    f"line {number}: expected a number, a word and 8 more columns, separated by "
                    f"tabs, but found {len(fields)} column(s): {line[:40]!r}. Correct the line."
                )
            sentence.add(fields, number)


@dataclass
class _PendingLayer:
    """The offsets and features of one layer, collected before the document exists."""

    spans: list[tuple[int, int]] = field(default_factory=list)
    features: list[dict[str, Any]] = field(default_factory=list)

    def add(self, span: tuple[int, int], features: dict[str, Any]) -> int:
        """Appends an annotation, and returns its row."""
        self.spans.append(span)
        self.features.append(features)
        return len(self.spans) - 1


class _Reader:
    """Builds the text and the layers of a document, sentence by sentence."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.length = 0
        self.gap: str | None = ""
        """What follows the last token, if its MISC says so."""
        names = ("token", "sentence", "paragraph", "multiword", "empty_node", *EDGE_LAYERS)
        self.layers = {name: _PendingLayer() for name in names}
        self.tokens = self.layers["token"]
        self.last_misc: tuple[dict[str, Any], int] | None = None
        """The features of the last token or multiword token, with its MISC, and where it ends."""
        self.is_in_paragraph = False

    def _append(self, text: str) -> int:
        """Appends to the document's text, and returns the offset at which the addition begins."""
        self.pieces.append(text)
        self.length += len(text)
        return self.length - len(text)

    def add(self, sentence: _Sentence) -> None:
        """Adds a sentence with its words and syntax, and opens or extends its paragraph."""
        matches = [match for line in sentence.comments if (match := _COMMENT.fullmatch(line))]
        comment_values = {match[1].partition(" ")[0]: match[2] for match in matches}
        if self.pieces and comment_values.keys() & {"newdoc", "newpar"} and not self.gap:
            self.gap = "\n\n"
        first, text_start = len(self.tokens.spans), len(self.pieces)
        self._add_words(sentence)
        span = self.tokens.spans[first][0], self.tokens.spans[-1][1]
        text = on_one_line("".join(self.pieces[text_start:]))
        comments = [_with_placeholder(line, comment_values, text) for line in sentence.comments]
        usual = usual_comments("newpar" in comment_values)
        is_default = comment_values.get("sent_id") and comments == usual
        stored = None if is_default else "\n".join(comments)
        self.layers["sentence"].add(span, {"id": comment_values.get("sent_id"), "comments": stored})
        self._extend_paragraph(span, comment_values)
        self._add_syntax(sentence, first)

    def _extend_paragraph(self, span: tuple[int, int], comment_values: dict[str, Any]) -> None:
        """Puts a sentence into a paragraph: `# newpar` opens one, and `# newdoc` ends the last."""
        paragraphs = self.layers["paragraph"]
        if "newpar" in comment_values:
            paragraphs.add(span, {"id": comment_values["newpar"]})
            self.is_in_paragraph = True
        elif "newdoc" in comment_values:
            self.is_in_paragraph = False
        if self.is_in_paragraph:
            paragraphs.spans[-1] = paragraphs.spans[-1][0], span[1]

    def _add_words(self, sentence: _Sentence) -> None:
        """Appends a sentence's text, and adds its tokens and multiword tokens."""
        words, index = sentence.words, 0
        while index < len(words):
            surface = sentence.multiwords.get(index, words[index])
            spaces_before, spaces_after = _spacing(surface[MISC])
            self._close_gap(spaces_before)
            begin = self._append(surface[FORM])
            if index in sentence.multiwords:
                stop = min(max(int(surface[0].rpartition("-")[2]), index + 1), len(words))
                self._add_words_within(surface[FORM], begin, words[index:stop])
                owner, features = self.layers["multiword"], _features(surface, OTHER_COLUMNS)
            else:
                stop, owner, features = index + 1, self.tokens, _features(surface, TOKEN_COLUMNS)
            owner.add((begin, self.length), features)
            self.last_misc, self.gap, index = (features, self.length), spaces_after, stop

    def _add_words_within(self, surface: str, begin: int, words: list[Fields]) -> None:
        """Adds the words of the multiword token `surface`, which starts at the offset `begin`."""
        spans = word_offsets(surface, [word[FORM] for word in words])
        for word, (start, end) in zip(words, spans):
            features = _features(word, TOKEN_COLUMNS)
            if word[FORM] != surface[start:end]:
                features["form"] = word[FORM]
            self.tokens.add((begin + start, begin + end), features)

    def _close_gap(self, spaces_before: str) -> None:
        """Appends the white space before the next token.

        If there is none, the last token's MISC drops a lone `SpaceAfter=No`, which the offsets
        imply.
        """
        self._append((" " if self.gap is None else self.gap) + spaces_before)
        if self.last_misc and self.last_misc[1] == self.length:
            features = self.last_misc[0]
            features["misc"] = None if features.get("misc") == NO_SPACE else features["misc"]

    def _add_syntax(self, sentence: _Sentence, first: int) -> None:
        """Adds a sentence's empty nodes, heads and enhanced dependencies. `first` is its first
        token.
        """
        places = {word[0]: ("token", first + index) for index, word in enumerate(sentence.words)}
        for node in sentence.empty_nodes:
            words_before = min(id_order(node[0])[0], len(sentence.words))
            token = first + max(words_before - 1, 0)
            begin, end = self.tokens.spans[token]
            offset, link = (end, "follows") if words_before else (begin, "precedes")
            features = _features(node, OTHER_COLUMNS) | {link: ("token", token)}
            row = self.layers["empty_node"].add((offset, offset), features)
            places[node[0]] = "empty_node", row
        for word, line in zip(sentence.words, sentence.lines):
            if word[HEAD] != "_":
                head = places.get(word[0] if word[HEAD] == "0" else word[HEAD])
                if head is None or head[0] != "token":
                    raise CaslineError(f"line {line}: HEAD '{word[HEAD]}' is no word. Correct it.")
                self.tokens.features[places[word[0]][1]]["head"] = head
        for fields in (*sentence.words, *sentence.empty_nodes):
            if fields[DEPS] != "_":
                self._add_edges(fields, places)

    def _add_edges(self, fields: Fields, places: dict[str, RowReference]) -> None:
        """Turns a word's DEPS into enhanced dependencies.

        A DEPS that would not be written back the same stays as text, in the feature `deps`.
        """
        edges = [item.partition(":")[::2] for item in fields[DEPS].split("|")]
        if not all(
            label and (head == "0" or (head in places and head != fields[0]))
            for head, label in edges
        ):
            return
        if any(id_order(a[0]) > id_order(b[0]) for a, b in itertools.pairwise(edges)):
            return
        dependent = places[fields[0]]
        del self.layers[dependent[0]].features[dependent[1]]["deps"]
        for head, label in edges:
            governor = places.get(head, dependent)
            layer = "enhanced" if governor[0] == dependent[0] == "token" else "empty_edge"
            span = self.layers[dependent[0]].spans[dependent[1]]
            self.layers[layer].add(
                span, {"governor": governor, "dependent": dependent, "value": label}
            )

    def document(self, name: str) -> Document:
        """Returns the finished document, with a table for each layer that has annotations."""
        self._append(self.gap or "")
        document = Document("".join(self.pieces), name)
        nonempty = {name: rows for name, rows in self.layers.items() if rows.spans}
        for layer, rows in nonempty.items():
            document.tables[layer] = Table(layer, *np.array(rows.spans).T.copy())
            document.tables[layer].mapping = document.schema.types.layers.get(layer)
        for layer, rows in nonempty.items():
            for feature in dict.fromkeys(itertools.chain.from_iterable(rows.features)):
                column = _column([features.get(feature) for features in rows.features], document)
                if column.is_set().any():
                    document.tables[layer].put(feature, slice(None), column)
        return document


def _column(values: list[Any], document: Document) -> AnyColumn:
    """Returns a column of strings, or of references if the values are pairs of layer and row."""
    if not isinstance(next(filter(None, values), None), tuple):
        return Column.of_text(values)
    names = list(dict.fromkeys(place[0] for place in values if place))
    pairs = [(names.index(place[0]), place[1]) if place else (-1, -1) for place in values]
    targets = [TargetTable(document, document.tables[name]) for name in names]
    return References(targets, np.array(pairs))


def _features(fields: Fields, columns: dict[str, int]) -> dict[str, Any]:
    """Returns the features that a line sets. `_` is unset, unless it is the lemma of `_`."""
    features = {
        name: fields[index] for name, index in columns.items() if fields[index] not in ("_", "")
    }
    if fields[FORM] == "_" and fields[columns["lemma"]] == "_":
        features["lemma"] = "_"
    return features


def _with_placeholder(line: str, comment_values: dict[str, str | None], text: str) -> str:
    """Returns a placeholder for a comment that the writer can regenerate, or else the line."""
    placeholders = {
        f"{SENTENCE_ID} = {comment_values.get('sent_id')}": SENTENCE_ID,
        f"{NEW_PARAGRAPH} id = {comment_values.get('newpar')}": NEW_PARAGRAPH,
        f"{TEXT} = {text}": TEXT,
    }
    return placeholders.get(line, line)


@lru_cache(1024)
def _spacing(misc: str) -> tuple[str, str | None]:
    """Returns the white space that MISC puts before and after a token; None is the usual space."""
    items = dict(item.partition("=")[::2] for item in misc.split("|"))
    before = _unescaped(items.get("SpacesBefore", ""))
    if "SpacesAfter" in items:
        return before, _unescaped(items["SpacesAfter"])
    return before, "" if items.get("SpaceAfter") == "No" else None


def _unescaped(spaces: str) -> str:
    """Decodes the backslash escapes in a value of `SpacesAfter` or `SpacesBefore`."""

    def character(escape: re.Match[str]) -> str:
        return (
            _ESCAPED.get(escape[1], escape[1])
            if len(escape[1]) == 1
            else chr(int(escape[1][1:], 16))
        )

    return _ESCAPE.sub(character, spaces) if spaces else ""


def parse_conllu(text: str, name: str) -> Document:
    """Returns the document that a CoNLL-U text describes."""
    reader = _Reader()
    for sentence in _sentences(text):
        reader.add(sentence)
    return reader.document(name)
