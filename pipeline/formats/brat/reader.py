"""Reads brat standoff, and checks its offsets against the text."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from ...cas.offsets import Offsets
from ...data.document import Document
from ...errors import CaslineError
from ...files.decoding import decode, lines
from ..base import Input
from ..text import text_document
from .syntax import FRAGMENTS, LAYERS, format_offsets, fragments_of, parse_offsets

_ENTRY_PATTERNS = {
    "name": re.compile(rf"(?P<value>\S+) (?P<fragments>{FRAGMENTS.pattern})"),
    "event": re.compile(r"(?P<value>\S+):(?P<trigger>\S+)(?P<arguments>(?: [^\s:]+:\S+)*)"),
    "relation": re.compile(r"(?P<value>\S+)(?P<arguments>(?: [^\s:]+:\S+){2})"),
    "attribute": re.compile(r"(?P<name>\S+) (?P<target>\S+)(?: (?P<value>.+))?"),
    "normalization": re.compile(r"(?P<name>\S+) (?P<target>\S+) (?P<value>\S+)"),
    "note": re.compile(r"(?P<name>\S+) (?P<target>\S+)"),
    "equivalence": re.compile(r"(?P<value>\S+)(?P<members>(?: \S+)+)"),
}


class _Entry(NamedTuple):
    """One parsed line of an `.ann` file."""

    line: int
    id: str
    layer: str
    fields: dict[str, Any]
    text: str

    @property
    def references(self) -> list[str]:
        """The ids that the entry refers to. The first is the one whose span it takes."""
        anchors = [self.fields.get("trigger"), self.fields.get("target")]
        arguments = [pair.partition(":")[2] for pair in self.fields.get("arguments", "").split()]
        members = self.fields.get("members", "").split()
        return [*filter(None, anchors), *reversed(arguments), *members]


def _parse_entries(annotations: str) -> list[_Entry]:
    """Parses the lines of an `.ann` file, and raises an error at the first malformed one."""
    entries = []
    for number, line in enumerate(lines(annotations), 1):
        if not line.strip():
            continue
        id, body, text = [*line.split("\t", 2), "", ""][:3]
        layer = LAYERS.get(id[:1], "")
        match = layer and _ENTRY_PATTERNS[layer].fullmatch(" ".join(body.split()))
        if not match:
            raise CaslineError(
                f"line {number}: {line[:40]!r} is no entry such as 'T1<tab>Person 0 4<tab>Omar'. "
                "Correct it."
            )
        entries.append(_Entry(number, id.strip(), layer, match.groupdict(), text.rstrip("\t")))
    return entries


def _first_mismatch(entries: list[_Entry], text: str) -> _Entry | None:
    """Returns the first entity whose quoted text differs from the text at its offsets, or None."""
    for entry in entries:
        if entry.layer == "name":
            pairs = parse_offsets(entry.fields["fragments"])
            quoted = "".join("".join(text[begin:end].split()) for begin, end in pairs)
            is_within = all(begin <= end <= len(text) for begin, end in pairs)
            if not is_within or "".join(entry.text.split()) not in ("", quoted):
                return entry
    return None


def _in_code_points(entries: list[_Entry], text: str) -> list[_Entry]:
    """Returns the entries with their offsets converted from UTF-16 units."""
    offsets, converted = Offsets.of(text), []
    for entry in entries:
        fields = entry.fields
        if entry.layer == "name":
            spans = offsets.points(np.array(parse_offsets(fields["fragments"]))).tolist()
            fields = fields | {"fragments": format_offsets(spans)}
        converted.append(entry._replace(fields=fields))
    return converted


def _align_with_text(entries: list[_Entry], text: str) -> tuple[list[_Entry], str]:
    """Returns the entries and the text, adjusted so that every entity's offsets match its quote.

    Tries other line ends, a byte order mark and UTF-16 offsets, and raises an error if none fits.
    """
    mismatch = _first_mismatch(entries, text)
    if mismatch is None:
        return entries, text
    # An editor or Git may have added a byte order mark, or changed the line ends, since.
    unix = "\n".join(lines(text))
    for variant in (text, unix, unix.replace("\n", "\r\n"), f"\ufeff{text}"):
        # Programs in Java and JavaScript count a character beyond U+FFFF as two.
        for candidates in (entries, _in_code_points(entries, variant)):
            if not _first_mismatch(candidates, variant):
                return candidates, variant
    raise CaslineError(
        f"line {mismatch.line}: the text at {mismatch.fields['fragments']} is not "
        f"{mismatch.text[:40]!r}. Use the .txt that was annotated."
    )


def read_brat(source: Input) -> Document:
    """Reads an `.ann` file and its companion `.txt` as a document."""
    if source.companion is None:
        raise CaslineError("its text is missing. Put the .txt of the same name beside it.")
    text, notes = decode(source.companion, source.options.encoding)
    entries, text = _align_with_text(_parse_entries(source.text), text)
    document = text_document(text, source.name)
    document.notes += notes
    _AnnotationBuilder(document, entries).build()
    return document


class _AnnotationBuilder:
    """Adds brat entries to a document as annotations, after checking their ids and references."""

    def __init__(self, document: Document, entries: list[_Entry]) -> None:
        self.document, self.entries = document, entries
        self.by_id: dict[str, _Entry] = {}
        for entry in entries:
            if entry.id != "*" and self.by_id.setdefault(entry.id, entry) is not entry:
                raise CaslineError(
                    f"line {entry.line}: the id {entry.id} is taken. Give it another."
                )
        for entry in entries:
            for id in entry.references:
                if id not in self.by_id:
                    raise CaslineError(
                        f"line {entry.line}: there is no {id}. Add it, or correct this."
                    )

    def _span(self, entry: _Entry) -> tuple[int, int]:
        """Returns an entry's offsets: an entity's own, or those of the entity that it leads to."""
        anchor = entry
        for _ in range(len(LAYERS)):
            if anchor.layer == "name":
                pairs = parse_offsets(anchor.fields["fragments"])
                return min(begin for begin, _ in pairs), max(end for _, end in pairs)
            anchor = self.by_id[anchor.references[0]]
        raise CaslineError(
            f"line {entry.line}: {entry.id} leads to no span of the text. Correct it."
        )

    def build(self) -> None:
        """Adds all annotations before any features, since references may point forward."""
        by_layer = defaultdict(list)
        for entry in self.entries:
            by_layer[entry.layer].append(entry)
        added = {
            layer: self.document.add(layer, list(map(self._span, entries)))
            for layer, entries in by_layer.items()
        }
        annotations_by_id = {
            entry.id: annotation
            for layer, entries in by_layer.items()
            for entry, annotation in zip(entries, added[layer])
        }
        for layer, entries in by_layer.items():
            rows = [self._features(entry, annotations_by_id) for entry in entries]
            for name in rows[0]:
                if any(row[name] is not None for row in rows):
                    added[layer].put(name, [row[name] for row in rows])

    def _features(self, entry: _Entry, annotations_by_id: dict[str, Any]) -> dict[str, Any]:
        """Returns the features of an entry's annotation, with its references resolved."""
        features: dict[str, Any] = {"id": None if entry.id == "*" else entry.id} | entry.fields
        for name in features.keys() & {"trigger", "target"}:
            features[name] = annotations_by_id[features[name]]
        if entry.layer == "name":
            if features["fragments"] == fragments_of(self.document.text, [self._span(entry)]):
                features["fragments"] = None
        elif entry.layer == "equivalence":
            features["members"] = [annotations_by_id[id] for id in features["members"].split()]
        elif entry.layer in ("note", "normalization"):
            features["value" if entry.layer == "note" else "label"] = entry.text
        elif entry.layer in ("event", "relation"):
            pairs = [argument.partition(":") for argument in features.pop("arguments").split()]
            roles, arguments = (
                [role for role, *_ in pairs],
                [annotations_by_id[id] for *_, id in pairs],
            )
            if entry.layer == "event":
                return features | {"roles": roles, "arguments": arguments}
            features |= {"Governor": arguments[0], "Dependent": arguments[1]}
            features["roles"] = None if roles == ["Arg1", "Arg2"] else roles
        return features
