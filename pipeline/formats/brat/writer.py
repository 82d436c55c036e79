"""A document to brat. Any layer of spans gives entities, and any with two references relations."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ...cas.output import Output
from ...data.annotation import Annotation
from ...data.column import as_text
from ...data.document import Document
from ...data.layer import Layer
from ...data.roles import SEGMENTS, ZONES, is_shown
from ..base import losses
from ..tokens import relation_ends
from .reader import LAYERS, fragments_of, pairs_of

_LETTERS = {layer: letter for letter, layer in reversed(LAYERS.items())}
_REFERENCES = {"event": "trigger", "equivalence": "members"}
_OWN_FEATURES = ("id", "value", "fragments", "roles")


def _on_one_line(text: object) -> str:
    return " ".join(as_text(text).split())


def _letter(name: str, layer: Layer) -> str:
    if _REFERENCES.get(name, "target") in layer.features and name in _LETTERS:
        return _LETTERS[name]
    return "R" if relation_ends(layer) else "T"


def _roles(layer: Layer) -> tuple[str, ...]:
    ends = relation_ends(layer) or ()
    return ("Arg1", "Arg2") if not ends or ends[0].lower() == "governor" else ends


def write_brat(document: Document) -> Output:
    writer = _Writer(document)
    text = "".join(f"{line}\n" for line in writer.lines())
    notes = losses(document, "brat", writer.held)
    if writer.respelled:
        notes.append("brat cannot hold a space or a colon in a label, so they became '_'")
    if writer.dangling:
        notes.append(
            f"{writer.dangling} relation(s) lead to what brat cannot hold, and are left out"
        )
    return Output([text.encode(errors="replace")], notes=notes, companion=document.text.encode())


class _Writer:
    def __init__(self, document: Document) -> None:
        self.text, self.dangling, self.respelled = document.text, 0, False
        self.layers = {
            name: (layer, _letter(name, layer))
            for name, layer in document.layers.items()
            if is_shown(name) and name not in (*SEGMENTS, *ZONES) and layer.tables[0].has_offsets
        }
        self.held = set(self.layers)
        given = [id for layer, _ in self.layers.values() for id in layer.column("id").texts()]
        self._taken, self._counters = set(given), {key: itertools.count(1) for key in LAYERS}
        self.ids: dict[Any, str] = {}
        used: set[str] = set()
        for layer, letter in self.layers.values():
            for each, id in zip(layer, layer.column("id").texts()):
                is_fit = id and re.fullmatch(r"\S+", id) and LAYERS.get(id[0]) == LAYERS[letter]
                self.ids[each] = id if is_fit and id not in used else self._new_id(letter)
                used.add(self.ids[each])

    def _new_id(self, letter: str) -> str:
        ids = (f"{letter}{number}" for number in self._counters[letter])
        return "*" if letter == "*" else next(id for id in ids if id not in self._taken)

    def _word(self, value: object) -> str:
        word, changes = re.subn(r"[\s:]+", "_", as_text(value).strip())
        self.respelled |= changes > 0
        return word or "_"

    def lines(self) -> Iterator[str]:
        for name, (layer, letter) in self.layers.items():
            is_open = letter in "TR"  # to further features, which become attributes
            scalars, ends = layer.scalar_features, relation_ends(layer) or ()
            written = (*scalars, "roles", *ends) if is_open else layer.features
            self.held |= {f"{name}:{feature}" for feature in written}
            further = [each for each in scalars if is_open and each not in _OWN_FEATURES]
            for each in layer:
                try:
                    yield f"{self.ids[each]}\t{self._entry(each, name, layer, letter)}"
                except KeyError:
                    self.dangling += 1
                    continue
                yield from self._attributes(each, further)

    def _attributes(self, annotation: Annotation, features: list[str]) -> Iterator[str]:
        for feature in features:
            value = annotation[feature]
            if value is not None and value is not False and value != "":
                rest = "" if value is True else f" {self._word(value)}"
                yield f"{self._new_id('A')}\t{feature} {self.ids[annotation]}{rest}"

    def _entry(self, each: Annotation, name: str, layer: Layer, letter: str) -> str:
        value, ids = each["value"], self.ids
        kind = self._word(name.rpartition(".")[2] if value is None else value)
        if letter == "T":
            fragments = each["fragments"] or fragments_of(self.text, each.begin, each.end)
            quoted = " ".join(self.text[begin:end] for begin, end in pairs_of(fragments))
            return f"{kind} {fragments}\t{' '.join(quoted.splitlines())}"
        if letter == "*":
            return " ".join([kind, *(ids[member] for member in each["members"])])
        if letter in "ER":
            ends = [each[end] for end in relation_ends(layer) or ()]
            arguments = ends if letter == "R" else each["arguments"] or []
            pairs = zip(each["roles"] or _roles(layer), arguments)
            start = kind if letter == "R" else f"{kind}:{ids[each['trigger']]}"
            return " ".join(
                [start, *(f"{self._word(role)}:{ids[target]}" for role, target in pairs)]
            )
        start = f"{self._word(each['name'])} {ids[each['target']]}"
        if letter == "#":
            return f"{start}\t{_on_one_line(value or '')}"
        label = f"\t{_on_one_line(each['label'] or '')}" if letter == "N" else ""
        return f"{start} {_on_one_line(value)}{label}" if value else start
