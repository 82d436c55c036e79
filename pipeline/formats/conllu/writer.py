"""Writes CoNLL-U, by handing its columns to the kernel that also renders XMI."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays.kernels import Array, run_of_each_item, starts_of, windows
from ...arrays.strings import Strings
from ...cas.blocks import cells_at
from ...cas.output import Output, Piece
from ...cas.render import Field, Markup, render
from ...data.annotation import Annotation
from ...data.column import Column, overlaid
from ...data.document import Document
from ...data.heads import OUTSIDE, head_indexes
from ..tokens import multiword_tokens, token_rows
from .comments import Ranges, SentenceComments, sentence_texts
from .misc_spans import continued_labels
from .syntax import EDGE_LAYERS, NO_SPACE, OTHER_COLUMNS, id_order, on_one_line, without_spaces

_NOTHING = Strings([""], Markup)
_SPACING = Strings(["_", NO_SPACE], Markup)


def write_conllu(document: Document, misc: Column) -> Output:
    """Serializes a document as CoNLL-U, with notes on dropped trees and changed labels.

    `misc` is each token's MISC, to which `SpaceAfter=No` is added where it is due.
    """
    writer = _Writer(document, misc)
    fields = writer.fields()

    def pieces() -> Iterator[Piece]:
        for rows in windows(writer.size):
            window = [(text, cells_at(cells, rows)) for text, cells in fields]
            yield render(window, "", _cell)[0]

    broken = int(writer.is_broken.sum())
    note = f"{broken} sentence(s) were cut otherwise than their trees, and are written without"
    notes = [note] if broken else []
    if writer.spaced_columns:
        notes.append(f"white space in {', '.join(writer.spaced_columns)} became '_'")
    return Output(pieces(), notes=notes)


def _cell(value: str) -> str:
    return on_one_line(value) or "_"


def _constant_field(text: str, where: Array) -> Field:
    """Returns an output field that prints a fixed text in the rows where `where` is true."""
    return text, Column(where.astype(np.int8) - 1, _NOTHING)


def _with_spacing(misc: Column, touches: Array) -> Column:
    """Returns MISC with `SpaceAfter=No` added where an edit has left it out."""
    rows = np.flatnonzero(misc.is_set() & touches)
    if not len(rows):
        return misc
    texts = misc.texts()
    for row in rows.tolist():
        if not re.search("Spaces?After=", texts[row] or ""):
            texts[row] = f"{texts[row]}|{NO_SPACE}".lstrip("|")
    return Column.of_text(texts)


def _inner_words(document: Document) -> dict[int, list[Annotation]]:
    """Returns the words of multiword tokens that are stored inside one token, by its index."""
    words_by_token, inner = defaultdict(list), document.select("inner_word")
    for word, rows in zip(inner, token_rows(document.tokens, inner)):
        if len(rows) == 1:
            words_by_token[rows[0]].append(word)
    return words_by_token


def words_per_token(document: Document) -> Array:
    """Returns the number of CoNLL-U word lines that each token gives."""
    counts, inner = np.ones(len(document.tokens), np.int64), _inner_words(document)
    counts[list(inner)] = list(map(len, inner.values()))
    return counts


class _Writer:
    """Computes the columns, comments, range lines and empty nodes of a document's CoNLL-U."""

    def __init__(self, document: Document, misc: Column) -> None:
        self.document, self.tokens, self.misc = document, document.tokens, misc
        self.size, self.starts = len(self.tokens), document.sentence_starts()
        self.sentence_of = run_of_each_item(self.starts)
        self.inner_words = _inner_words(document)
        places = starts_of(words_per_token(document))
        self.ids = places[:-1] - places[self.starts][self.sentence_of] + 1
        self.is_broken = np.zeros(len(self.starts) - 1, np.bool_)
        """Marks the sentences whose boundaries cut their dependency tree."""
        self.before: dict[int, str] = defaultdict(str)
        self.after: dict[int, str] = defaultdict(str)
        """Whole lines to write before and after a token's line, by its index."""
        self.sentences = SentenceComments(document, self.starts)
        self.ranges: Ranges = {}
        self.spaced_columns: list[str] = []
        """The columns in which a label had white space."""

    def fields(self) -> list[Field]:
        """Returns the output fields in order. Each is a prefix and a column of token values."""
        tokens, present = self.tokens, self.tokens.features
        heads, deprel = np.full(self.size, -1), tokens.column("deprel")
        if "head" in present or "deprel" in present:
            heads = self._heads()
            has_tree = ~self.is_broken[self.sentence_of]
            heads = np.where(has_tree, heads, -1)
            deprel = Column(np.where(has_tree, deprel.codes, -1), deprel.strings)
        deps = self._deps()
        touches = np.append(tokens.begin[1:] <= tokens.end[:-1], False)[: self.size]
        # The validator refuses SpaceAfter=No before a new paragraph.
        is_opening = np.isin(self.starts, list(self.sentences.paragraph_ids()))
        touches[self.starts[1:][is_opening[1:]] - 1] = False
        if "multiword" in self.document.tables:
            self._add_multiwords(touches)
        words = self._add_inner_words(touches, heads) if self.inner_words else self.document.words
        comments = self.sentences.comments(sentence_texts(self.document, self.starts, self.ranges))
        fields: list[Field] = [
            ("", self._lines(self.starts[:-1], comments)),
            *self._other_lines(self.before),
            ("", self.ids),
            ("\t", words),
        ]
        columns: list[Array | Column] = [
            tokens.column("lemma"),
            *(self._labels(role, tokens.column(role)) for role in ("upos", "pos", "morph")),
            heads,
            self._labels("deprel", deprel),
            self._labels("deps", deps),
        ]
        empty_columns = ""  # the empty columns since the last field
        for cells in columns:
            is_set = cells.is_set() if isinstance(cells, Column) else cells >= 0
            count = np.count_nonzero(is_set)
            if count:
                fields.append((f"{empty_columns}\t", cells))
            if 0 < count < self.size:
                fields.append(_constant_field(f"{empty_columns}\t_", ~is_set))
            empty_columns = "" if count else f"{empty_columns}\t_"
        misc = _with_spacing(self.misc, touches)
        fields.append(
            (f"{empty_columns}\t", Column(np.where(misc.is_set(), -1, touches), _SPACING))
        )
        if misc.strings.values:
            fields.append((f"{empty_columns}\t", misc))
        is_last = np.zeros(self.size, np.bool_)
        is_last[self.starts[1:] - 1] = True
        line_ends = _constant_field("\n", np.ones(self.size, np.bool_))
        return [*fields, line_ends, *self._other_lines(self.after), _constant_field("\n", is_last)]

    def _labels(self, role: str, column: Column) -> Column:
        """Returns a column with `_` for the white space in its labels, and records if there was
        any.
        """
        used = column.compacted()
        labels = [str(label) for label in used.strings.values]
        if all(len(label.split()) < 2 for label in labels):
            return column
        self.spaced_columns.append(role)
        return Column(used.codes, Strings(list(map(without_spaces, labels))))

    def _other_lines(self, lines: dict[int, str]) -> list[Field]:
        """Returns the output field for whole lines that go with some tokens; none without lines."""
        return [("", self._lines(list(lines), list(lines.values())))] if lines else []

    def _lines(self, rows: Array | list[int], texts: list[str]) -> Column:
        """Returns a column that has these texts, unescaped, at these tokens, and is unset
        elsewhere.
        """
        codes = np.full(self.size, -1, np.int32)
        codes[rows] = np.arange(len(texts))
        return Column(codes, Strings(texts, Markup))

    @cached_property
    def _token_indexes(self) -> list[int]:
        """The index in text order of each row of the token table, or -1 for a removed row."""
        indexes = np.full(len(self.tokens.tables[0]), -1)
        indexes[self.tokens.rows] = np.arange(self.size)
        return list(indexes.tolist())

    def _token_index(self, token: Any) -> int:
        """Returns a token's index in text order, or -1 if it is no token of this document."""
        return (
            self._token_indexes[token._row]
            if token and token._table is self.tokens.tables[0]
            else -1
        )

    @cached_property
    def _is_resegmented(self) -> Array:
        """Marks the sentences that a segmenter made, rather than a file."""
        pairs = zip(self.sentences.ids, self.sentences.stored)
        has_no_comments = np.array(
            [id is None and comments is None for id, comments in pairs], np.bool_
        )
        table = self.document.tables.get("sentence")
        return has_no_comments & (table is None or len(table) > len(table.origins))

    def _heads(self) -> Array:
        """Returns each token's HEAD (0 for a root, -1 for none), and updates `is_broken`."""
        heads = head_indexes(self.document)
        is_root = heads == np.arange(self.size)
        is_elsewhere = self.sentence_of[heads.clip(0)] != self.sentence_of
        leads_outside = (heads == OUTSIDE) | ((heads >= 0) & is_elsewhere)
        self.is_broken[self.sentence_of[leads_outside]] = True
        roots = np.bincount(self.sentence_of[is_root], minlength=len(self.is_broken))
        self.is_broken |= (roots > 1) & self._is_resegmented
        return np.where(is_root, 0, np.where(heads < 0, -1, self.ids[heads.clip(0)]))

    def _deps(self) -> Column:
        """Returns the DEPS column, and adds the empty nodes' lines to `before` and `after`."""
        verbatim = self.tokens.column("deps")
        if (
            self.document.tables.keys().isdisjoint(("empty_node", *EDGE_LAYERS))
            and "deps" not in self.tokens.features
        ):
            return verbatim
        nodes: dict[Any, tuple[int, str]] = {}  # each empty node's token and id
        counts: dict[tuple[int, int], int] = defaultdict(int)
        for node in self.document.select("empty_node"):
            if (index := self._token_index(node["follows"] or node["precedes"])) >= 0:
                word = int(self.ids[index]) if node["follows"] else 0
                counts[index, word] += 1
                nodes[node] = index, f"{word}.{counts[index, word]}"
        edges, is_dropped = self._edges(nodes)
        for node, (index, id) in nodes.items():
            if not is_dropped[self.sentence_of[index]]:
                lines = self.after if node["follows"] else self.before
                lines[index] += _line(id, node, deps=edges.get((index, id)))
        graph_flags = (~is_dropped[self.sentence_of]).tolist()
        rows = zip(self.ids.tolist(), verbatim.texts(), graph_flags)
        return Column.of_text(
            [
                edges.get((index, str(id)), stored) if has_graph else None
                for index, (id, stored, has_graph) in enumerate(rows)
            ]
        )

    def _edges(self, nodes: dict[Any, tuple[int, str]]) -> tuple[dict[tuple[int, str], str], Array]:
        """Returns the DEPS of each word and empty node, and marks the sentences that lose their
        graph.
        """
        ids, sentence_of = self.ids.tolist(), self.sentence_of.tolist()

        def locate(end: Any) -> tuple[int, str]:
            index = self._token_index(end)
            return (index, str(ids[index])) if index >= 0 else nodes.get(end, (-1, ""))

        incoming = defaultdict(list)
        is_dropped = self.is_broken | (self._is_resegmented & ("deps" in self.tokens.features))
        for layer in map(self.document.select, EDGE_LAYERS):
            columns = (
                layer.any_column(name).values() for name in ("governor", "dependent", "value")
            )
            for governor, dependent, label in zip(*columns):
                head, target = locate(governor), locate(dependent)
                if target[0] >= 0 and (
                    head[0] < 0 or sentence_of[head[0]] != sentence_of[target[0]]
                ):
                    is_dropped[sentence_of[target[0]]] = True
                elif target[0] >= 0:
                    incoming[target].append(("0" if head == target else head[1], label or "dep"))
        edges = {
            target: "|".join(map(":".join, sorted(arcs, key=lambda edge: id_order(edge[0]))))
            for target, arcs in incoming.items()
        }
        return edges, is_dropped

    def _add_multiwords(self, touches: Array) -> None:
        """Adds the range line of each multiword token, and clears `touches` for its words."""
        for multiword, rows in multiword_tokens(self.document):
            if self.sentence_of[rows[0]] == self.sentence_of[rows[-1]]:
                id = f"{self.ids[rows[0]]}-{self.ids[rows[-1]]}"
                self.ranges[rows[0]] = rows.stop, multiword["value"] or multiword.text
                implied = {"value": multiword.text, "misc": NO_SPACE if touches[rows[-1]] else None}
                self.before[rows[0]] += _line(id, multiword, ("_", "_"), **implied)
                touches[rows.start : rows.stop] = False

    def _add_inner_words(self, touches: Array, heads: Array) -> Column:
        """Adds range and word lines for tokens that hold several words, and returns the FORM
        column.

        Such a token's own line becomes that of its first word.
        """
        for row, (first, *others) in self.inner_words.items():
            id, spacing = int(self.ids[row]), NO_SPACE if touches[row] else None
            span = f"{id}-{id + len(others)}"
            self.before[row] += _line(span, defaultdict(str), value=first.text, misc=spacing)
            span_labels = continued_labels(self.misc[row])
            for number, word in enumerate(others, id + 1):
                tree = (str(heads[row] or id), "dep") if heads[row] >= 0 else ("_", "_")
                self.after[row] += _line(str(number), word, tree, misc=span_labels)
            touches[row] = False
        firsts = Column.of_text([words[0]["value"] for words in self.inner_words.values()])
        shown = overlaid(self.document.words, np.array(list(self.inner_words)), firsts)
        assert isinstance(shown, Column)
        return shown


def _line(
    id: str, annotation: Any, tree: tuple[str, str] = ("_", "_"), **defaults: str | None
) -> str:
    """Formats a range, inner word or empty node as a line. `tree` is its HEAD and DEPREL."""
    fields = [id, *["_"] * 5, *tree, "_", "_"]
    for name, index in OTHER_COLUMNS.items():
        if value := annotation[name] or defaults.get(name):
            fields[index] = _cell(str(value))
    return "\t".join(fields) + "\n"
