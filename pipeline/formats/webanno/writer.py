"""A document to WebAnno TSV."""

import bisect
import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ...cas.output import Output
from ...data.column import as_text
from ...data.document import Document
from ..base import as_output, check_tokens, losses
from ..tokens import sentence_rows
from .layers import Entry, Layers
from .spelling import (
    CHAINS,
    NO_ANNOTATION,
    NO_VALUE,
    RELATIONS,
    SPANS,
    Declared,
    Slot,
    escaped,
    escaped_text,
)


class _Unit(NamedTuple):
    """A row: a token, or a part of one."""

    token: int
    begin: int
    end: int


def _spelled(value: Any) -> str:
    return NO_VALUE if value is None or value == "" else escaped(as_text(value))


def write_webanno(document: Document) -> Output:
    check_tokens(document, "webanno")
    layers = Layers(document)
    writer = _Writer(document, layers.found)
    header = ["#FORMAT=WebAnno TSV 3.3", *(declared.line() for declared, _ in layers.found), ""]
    text = "\n".join([*header, *writer.lines()]) + "\n"
    notes = losses(document, "webanno", layers.held)
    if writer.lost:
        notes.append(f"{writer.lost} annotation(s) lie on no token, and are left out")
    return as_output(text, notes)


class _Writer:
    def __init__(self, document: Document, layers: list[tuple[Declared, list[Entry]]]) -> None:
        self.document, self.layers, self.lost = document, layers, 0
        self.begins, self.ends = document.tokens.begin.tolist(), document.tokens.end.tolist()
        self.units = [[_Unit(n, *span)] for n, span in enumerate(zip(self.begins, self.ends))]
        self.targets: dict[Any, Entry] = {}
        for token, units in zip(document.tokens, self.units):
            self.targets[token] = Entry(token, token.begin, token.end, [], units=units[:1])
        numbers = itertools.count(1)
        for declared, entries in layers:
            if declared.kind != RELATIONS:
                self._place(declared, entries, numbers)
        self.ids = {
            unit: f"{sentence}-{place}" + (f".{part}" if part else "")
            for sentence, rows in enumerate(sentence_rows(document), 1)
            for place, row in enumerate(rows, 1)
            for part, unit in enumerate(self.units[row])
        }

    def _place(self, declared: Declared, entries: list[Entry], numbers: Iterator[int]) -> None:
        for entry in entries:
            entry.units = self._units_of(entry.begin, entry.end)
            self.lost += not entry.units
            self.targets |= {entry.key: entry} if entry.key and entry.units else {}
        uses = Counter(unit for entry in entries for unit in entry.units)
        for entry in entries if declared.kind == SPANS else ():
            if len(entry.units) > 1 or any(uses[unit] > 1 for unit in entry.units):
                entry.number = next(numbers)

    def _units_of(self, begin: int, end: int) -> list[_Unit]:
        if begin == end:
            row = bisect.bisect_right(self.begins, begin) - 1
            units = [_Unit(row, begin, end)] if row >= 0 and begin <= self.ends[row] else []
        else:
            rows = range(
                bisect.bisect_right(self.ends, begin), bisect.bisect_left(self.begins, end)
            )
            units = [_Unit(n, max(begin, self.begins[n]), min(end, self.ends[n])) for n in rows]
        for unit in units:
            self.units[unit.token] += [] if unit in self.units[unit.token] else [unit]
        return units

    def _columns(self, declared: Declared, entries: list[Entry]) -> dict[_Unit, str]:
        stacks: dict[_Unit, list[list[str]]] = defaultdict(list)
        for entry in entries:
            units, cells = entry.units, self._cells(declared, entry)
            if entry.ends:
                governor, dependent = map(self.targets.get, entry.ends)
                if governor is None or dependent is None:
                    self.lost += 1
                    continue
                numbers = f"[{governor.number}_{dependent.number}]".replace("[0_0]", "")
                units, cells = dependent.units[:1], [*cells, self.ids[governor.units[0]] + numbers]
            for unit in units:
                stacks[unit].append(cells)
        return {unit: "\t".join(map("|".join, zip(*stack))) for unit, stack in stacks.items()}

    def _cells(self, declared: Declared, entry: Entry) -> list[str]:
        number = f"[{entry.number}]" if entry.number else ""
        if declared.kind == CHAINS:
            relation, kind, position = entry.values
            return [f"{_spelled(relation)}->{position}", _spelled(kind) + number]
        cells = []
        for feature, value in zip(declared.features, entry.values):
            if isinstance(feature, Slot):
                links = [(link["role"], self.targets.get(link["target"])) for link in value or ()]
                roles = [_spelled(role) + number for role, target in links if target]
                targets = [self._reference(target) for _, target in links if target]
                cells += [";".join(roles) or NO_VALUE + number, ";".join(targets) or NO_VALUE]
            else:
                cells.append(_spelled(value) + number)
        return cells if cells or declared.kind == RELATIONS else [NO_VALUE + number]

    def _reference(self, target: Entry) -> str:
        return self.ids[target.units[0]] + (f"[{target.number}]" if target.number else "")

    def lines(self) -> Iterator[str]:
        document, text = self.document, self.document.text
        astral = np.flatnonzero(document.points > 0xFFFF).tolist()
        columns = [
            (self._columns(declared, entries), "\t".join(NO_ANNOTATION * declared.width))
            for declared, entries in self.layers
        ]
        ids = dict(zip(document.sentences.begin.tolist(), document.sentences.column("id").texts()))
        for rows in sentence_rows(document):
            begin, end = self.begins[rows[0]], self.ends[rows[-1]]
            yield ""
            if sentence_id := ids.get(begin):
                yield f"#Sentence.id={escaped_text(sentence_id)}"
            yield from (f"#Text={escaped_text(line)}" for line in text[begin:end].split("\n"))
            for unit in (unit for row in rows for unit in self.units[row]):
                offsets = (str(at + bisect.bisect_left(astral, at)) for at in unit[1:])
                cells = [own.get(unit, empty) for own, empty in columns]
                word = escaped(text[unit.begin : unit.end])
                yield "\t".join([self.ids[unit], "-".join(offsets), word, *cells, ""])
