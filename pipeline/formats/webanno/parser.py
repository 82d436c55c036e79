"""Parses WebAnno TSV into a text and feature structures, with offsets in UTF-16 code units."""

import bisect
import itertools
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ...cas.offsets import utf16_length
from ...errors import CaslineError
from ...files.decoding import lines
from ...typesystem.maps import built_in_maps
from .syntax import (
    CHAINS,
    NO_ANNOTATION,
    NO_VALUE,
    RELATIONS,
    SPANS,
    LayerDeclaration,
    Slot,
    chain_type,
    split,
    unescaped,
    unescaped_java,
    unescaped_text,
)

_ROW = re.compile(r"(\d{1,9}-\d{1,9}(?:\.\d{1,9})?)\t(\d{1,10})-(\d{1,10})\t")
_MAX_TRAILING_SPACES = 1000


@dataclass(slots=True)
class TsvRow:
    """One line of the file: a token or a sub-token. Offsets count UTF-16 code units."""

    line: int
    id: str
    span: tuple[int, int]
    token: str
    cells: list[str]

    @staticmethod
    def parse(line: str, number: int, width: int) -> "TsvRow":
        """Parses a line that must have `width` annotation columns, or raises an error."""
        # A row's last tab closes its last cell. It must not stand in for a missing one.
        start, cells = _ROW.match(line), line.rstrip(" ").removesuffix("\t").split("\t")[2:]
        token, *cells = cells or [""]
        if not start or len(cells) < width or "".join(cells[width:]).strip():
            raise CaslineError(
                f"line {number}: expected an id, offsets, a token and {width} more column(s), as "
                "the header declares. Export it again."
            )
        return TsvRow(number, start[1], (int(start[2]), int(start[3])), token, cells[:width])


@dataclass
class TsvSentence:
    """One sentence of the file: its id, its `#Text=` lines and its token rows."""

    id: str | None = None
    lines: list[str] = field(default_factory=list)
    rows: list[TsvRow] = field(default_factory=list)

    def aligned_text(self) -> tuple[int, str]:
        """Returns the sentence's offset and its text, in which each token lies at its offsets."""
        text = "\n".join(self.lines)
        begin = self.rows[0].span[0] - (len(text) - len(text.lstrip()))
        trimmed = text.rstrip(" \t")
        room = max(row.span[1] for row in self.rows) - begin - utf16_length(trimmed)
        text = text[: len(trimmed) + max(room, 0)]  # a token may end in a space
        if not (problem := self._first_mismatch(begin, text)):
            return begin, text
        if self._first_mismatch(begin, respaced := self._respaced(begin)):
            raise CaslineError(
                f"{problem}. Export it again, and do not edit or normalize (NFC, NFD) its text."
            )
        return begin, respaced

    def _first_mismatch(self, begin: int, text: str) -> str | None:
        """Describes the first token that is not at its offsets, if there is one."""
        code_units = text.encode("utf-16-le", "replace")
        for row in self.rows:
            start, stop = (2 * (offset - begin) for offset in row.span)
            if not 0 <= start <= stop <= len(code_units):
                return f"line {row.line}: the offsets lie outside #Text"
            covered = code_units[start:stop].decode("utf-16-le", "replace")
            # Some writers escape the token, and some do not.
            if covered.strip() not in (row.token.strip(), unescaped(row.token).strip()):
                return (
                    f"line {row.line}: #Text has {covered[:40]!r} at {row.span[0]}-{row.span[1]}, "
                    f"not the token {row.token[:40]!r}"
                )
        return None

    def _respaced(self, begin: int) -> str:
        """Returns the text with as many spaces after each line as the next token's offset asks.

        Editors add and remove spaces at the ends of lines.
        """
        token_begins = sorted(row.span[0] for row in self.rows)
        lines = [line.rstrip(" \t") for line in self.lines]
        position = begin + utf16_length(lines[0])
        for number, line in enumerate(lines[1:], 1):
            following = bisect.bisect_left(token_begins, position)
            if line.strip() and following < len(token_begins):
                indent = len(line) - len(line.lstrip())
                spaces = token_begins[following] - indent - 1 - position
                spaces = spaces if 0 < spaces <= _MAX_TRAILING_SPACES else 0
                lines[number - 1] += " " * spaces
                position += spaces
            position += 1 + utf16_length(line)
        return "\n".join(lines)


MAX_PADDING = 10_000_000
_JAVA_ESCAPES = re.compile(r"\s*#FORMAT=WebAnno TSV 3(\.[01])?\s*$")
_NUMBER = re.compile(r"\[(\d{1,9})\]$")
_REFERENCE = re.compile(r"([\d.-]+)(?:\[(\d{1,9})(?:_(\d{1,9}))?\])?")


@dataclass(eq=False, slots=True)
class ParsedStructure:
    """A feature structure that was read: its UIMA type, any offsets, and its features."""

    type: str
    span: tuple[int, int] | None = None
    features: dict[str, Any] = field(default_factory=dict)


def _split_number(value: str) -> tuple[str, int]:
    """Splits `PER[3]` into the value and its disambiguation number, which is 0 if there is none."""
    match = _NUMBER.search(value) if value.endswith("]") else None
    return (value[: match.start()], int(match[1])) if match else (value, 0)


def _value(text: str) -> str | None:
    """Returns a cell's unescaped value, or None for `*` and `_`."""
    return None if text in (NO_VALUE, NO_ANNOTATION) else unescaped(text)


class TsvParser:
    """Parses a whole file when it is created, into `text`, `layers`, `tokens` and `structures`."""

    def __init__(self, content: str) -> None:
        self.layers: list[LayerDeclaration] = []
        self.structures: list[ParsedStructure] = []
        self.tokens: dict[tuple[int, int], ParsedStructure] = {}
        self._types = built_in_maps()[0]
        self._pieces: list[str] = []
        self._length = self._padding = 0
        self._rows: list[TsvRow] = []
        self._tokens_by_id: dict[str, ParsedStructure] = {}
        self._on_row: dict[tuple[str, int], list[ParsedStructure]] = defaultdict(list)
        """The annotations by token id and `[N]`. The number 0 lists all that are on the row."""
        self._slots: list[tuple[TsvRow, ParsedStructure, Slot, str, str]] = []
        self._read_lines(lines(content))
        self.text = "".join(self._pieces)
        columns, start = [], 0
        for layer in self.layers:
            columns.append((layer, slice(start, start := start + layer.width)))
        readers = {
            SPANS: self._read_spans,
            CHAINS: self._read_chains,
            RELATIONS: self._read_relations,
        }
        for kind, read in readers.items():
            for layer, layer_columns in columns:
                if layer.kind == kind:
                    read(layer, self._filled_rows(layer_columns))
        for slot in self._slots:
            self._fill_slot(*slot)

    def _filled_rows(self, columns: slice) -> list[tuple[TsvRow, list[list[str]]]]:
        """Returns the rows that are annotated in these columns, with their cells split at bars."""
        empty = [NO_ANNOTATION] * (columns.stop - columns.start)
        filled = (row for row in self._rows if row.cells[columns] != empty)
        return [(row, [split(cell, "|") for cell in row.cells[columns]]) for row in filled]

    def _add(
        self, type_name: str, span: tuple[int, int] | None, **features: Any
    ) -> ParsedStructure:
        """Creates a structure, appends it to `structures` and returns it."""
        self.structures.append(ParsedStructure(type_name, span, features))
        return self.structures[-1]

    def _read_lines(self, all_lines: list[str]) -> None:
        """Reads the header's layers, and then the sentences with their tokens."""
        sentences: list[TsvSentence] = []
        unescape, width = unescaped_text, 0
        for number, line in enumerate(all_lines, 1):
            if line.startswith((SPANS, CHAINS, RELATIONS)) and not sentences:
                self.layers.append(LayerDeclaration.parse(line))
                width += self.layers[-1].width
            elif _JAVA_ESCAPES.match(line):
                unescape = unescaped_java
            elif line.startswith(("#Text=", "#Sentence.id=")):
                if not sentences or sentences[-1].rows:
                    sentences.append(TsvSentence())
                value = line.partition("=")[2].rstrip("\t")
                if line.startswith("#Text="):
                    sentences[-1].lines.append(unescape(value))
                else:
                    sentences[-1].id = unescape(value.rstrip(" \t"))
            elif line.strip() and not line.startswith("#"):
                if not sentences:
                    raise CaslineError(f"line {number}: a token before any #Text. Export it again.")
                sentences[-1].rows.append(TsvRow.parse(line, number, width))
        for sentence in sentences:
            if sentence.rows:
                self._add_sentence(sentence)
            elif text := "".join(sentence.lines).strip():
                raise CaslineError(f"it ends before the tokens of {text[:40]!r}. Export it again.")

    def _add_sentence(self, sentence: TsvSentence) -> None:
        """Adds a sentence's text and tokens. Spaces and a line break fill the gap before it."""
        begin, text = sentence.aligned_text()
        gap = begin - self._length
        self._padding += gap
        if gap < 0 or self._padding > MAX_PADDING:
            line = sentence.rows[0].line
            raise CaslineError(f"line {line}: the offsets do not follow on. Export it again.")
        self._pieces += [" " * (gap - 1) + ("\n" if self._length else " ") * min(gap, 1), text]
        self._length = begin + utf16_length(text)
        self._add(self._types.type_of("sentence"), (begin, self._length), id=sentence.id)
        self._rows += sentence.rows
        for row in sentence.rows:
            if "." not in row.id:
                token = self._add(self._types.type_of("token"), row.span)
                self.tokens[row.span] = self._tokens_by_id[row.id] = token

    def _read_spans(
        self, layer: LayerDeclaration, rows: list[tuple[TsvRow, list[list[str]]]]
    ) -> None:
        """Adds a span layer's annotations. Rows with the same `[N]` form one annotation."""
        numbered: dict[int, ParsedStructure] = {}
        is_targets = [
            is_target
            for feature in layer.features
            for is_target in ([False, True] if isinstance(feature, Slot) else [False])
        ]
        for row, columns in rows:
            for number, values in _stacked(columns, is_targets or [False]):
                span = numbered.get(number)
                if span is None or span.span is None:
                    span = self._add(layer.type, row.span)
                    self._set_features(layer, span, values, row)
                    if number:
                        numbered[number] = span
                else:
                    span.span = min(span.span[0], row.span[0]), max(span.span[1], row.span[1])
                self._index_on_row(row, number, span)

    def _index_on_row(self, row: TsvRow, number: int, structure: ParsedStructure) -> None:
        """Records that an annotation lies on a row, so that references to it can be resolved."""
        for key in {number, 0}:
            self._on_row[row.id, key].append(structure)

    def _set_features(
        self, layer: LayerDeclaration, span: ParsedStructure, values: list[str], row: TsvRow
    ) -> None:
        """Sets an annotation's features from its cells. Slots are filled in later."""
        remaining = iter(values)
        for feature in layer.features:
            value = next(remaining, NO_VALUE)
            if isinstance(feature, Slot):
                self._slots.append((row, span, feature, value, next(remaining, NO_VALUE)))
            else:
                span.features[feature] = _value(value)

    def _find(self, row: TsvRow, id: str, number: str | None, type_name: str) -> ParsedStructure:
        """Returns the annotation of a type at a token id and `[N]`, or raises an error."""
        candidates = self._on_row.get((id, int(number or 0)), [])
        matching = [candidate for candidate in candidates if candidate.type == type_name]
        if not matching and all(layer.type != type_name for layer in self.layers):
            matching = candidates  # a supertype
        if not matching:
            raise CaslineError(
                f"line {row.line}: there is no {type_name} at {id}. Export it again."
            )
        return matching[0]

    def _reference(self, row: TsvRow, text: str) -> re.Match[str]:
        """Parses a reference such as `1-2[3_4]` into its token id and numbers."""
        if not (match := _REFERENCE.fullmatch(text)):
            raise CaslineError(f"line {row.line}: '{text[:20]}' is no id such as 1-2. Correct it.")
        return match

    def _fill_slot(
        self, row: TsvRow, host: ParsedStructure, slot: Slot, roles: str, targets: str
    ) -> None:
        """Sets a slot feature of `host` to its links, each with a role and a target."""
        links = host.features[slot.name] = []
        if targets not in (NO_VALUE, NO_ANNOTATION):
            for role, text in zip(split(roles, ";"), targets.split(";")):
                reference = self._reference(row, text)
                target = self._find(row, reference[1], reference[2], slot.target_type)
                links.append(
                    self._add(
                        slot.link_type, None, role=_value(_split_number(role)[0]), target=target
                    )
                )

    def _read_relations(
        self, layer: LayerDeclaration, rows: list[tuple[TsvRow, list[list[str]]]]
    ) -> None:
        """Adds a relation layer's annotations, each of which stands on its target's row.

        A dependency is declared between POS annotations, but joins their tokens.
        """
        token_map = self._types.layers["token"]
        joins_tokens = layer.base in (
            token_map.type,
            *(attached.type for attached in token_map.attached),
        )
        for row, (*columns, sources) in rows:
            for index, text in enumerate(sources):
                reference = self._reference(row, text)
                ends = ((reference[1], reference[2]), (row.id, reference[3]))
                governor, dependent = (
                    self._tokens_by_id[id]
                    if joins_tokens and id in self._tokens_by_id
                    else self._find(row, id, number, layer.base)
                    for id, number in ends
                )
                relation = self._add(
                    layer.type, dependent.span, Governor=governor, Dependent=dependent
                )
                values = [
                    _split_number(column[index])[0] if index < len(column) else NO_VALUE
                    for column in columns
                ]
                self._set_features(layer, relation, values, row)

    def _read_chains(
        self, layer: LayerDeclaration, rows: list[tuple[TsvRow, list[list[str]]]]
    ) -> None:
        """Adds a chain layer's links, joins them by `next`, and adds a structure for each chain."""
        chains: dict[int, dict[int, ParsedStructure]] = defaultdict(dict)
        for row, columns in rows:
            cells_by_feature = dict(zip(layer.features, columns))
            kinds = cells_by_feature.get("referenceType", [])
            for index, text in enumerate(cells_by_feature.get("referenceRelation", [])):
                label, position = [*split(text, "->"), ""][:2]
                if not re.fullmatch(r"\d{1,9}-\d{1,9}", position):
                    raise CaslineError(f"line {row.line}: '{text[:20]}' is no link such as *->1-2.")
                chain, number = map(int, position.split("-"))
                if (link := chains[chain].get(number)) and link.span:
                    link.span = min(link.span[0], row.span[0]), max(link.span[1], row.span[1])
                    continue
                kind = _value(_split_number(kinds[index])[0]) if index < len(kinds) else None
                chains[chain][number] = self._add(
                    layer.type, row.span, referenceRelation=_value(label), referenceType=kind
                )
        for _, numbered in sorted(chains.items()):
            links = [link for _, link in sorted(numbered.items())]
            for link, following in itertools.pairwise(links):
                link.features["next"] = following
            self._add(chain_type(layer.type), None, first=links[0])


def _stacked(columns: list[list[str]], is_targets: list[bool]) -> list[tuple[int, list[str]]]:
    """Returns the annotations stacked on one row, each as its `[N]` and its column values.

    `is_targets` says for each column whether it holds a slot's targets, whose `[N]` are theirs.
    """
    stacked: list[tuple[int, list[str]]] = []
    index_by_number: dict[int, int] = {}
    for column, (values, holds_targets) in enumerate(zip(columns, is_targets)):
        for index, text in enumerate(values if values != [NO_ANNOTATION] else ()):
            value, number = (text, 0) if holds_targets else _split_number(text)
            index = index_by_number.setdefault(number, len(stacked)) if number else index
            while index >= len(stacked):
                stacked.append((number, [NO_VALUE] * len(columns)))
            stacked[index][1][column] = value
    return stacked
