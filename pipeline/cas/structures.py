"""The feature structures of an XMI file.

A structure is known by its number, which is its position in the file and not its XMI id. Values
are parsed only when they are asked for.
"""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..arrays.index import Index
from ..arrays.kernels import Array
from ..arrays.strings import Strings, vocabulary
from ..data.column import Column
from ..errors import CaslineError
from ..files.xml import XMI_NAMESPACE, XmlFile, is_name, type_of_tag, unescape
from . import scanner
from .scanner import (
    FIRST_ENTRY,
    FROM,
    IS_ATTRIBUTE,
    IS_CHILD,
    IS_TAG,
    SLOT,
    START,
    TAG,
    UNTIL,
)

VIEW, NULL = "uima.cas.View", "uima.cas.NULL"
ID = "xmi:id"
PLAIN_ID = re.compile("0|[1-9][0-9]{0,9}")
REMEDY = "Correct the file, or export it again."
_HEAD = re.compile(
    rb"""(<\?xml\s+version=["']1\.([01])["'](\s+encoding=["'](?i:utf-8)["'])?"""
    rb"""(\s+standalone=["']\w+["'])?\s*\?>)?\s*"""
    rb"""<xmi:XMI(\s+[^\s=<>]+\s*=\s*("[^"<]*"|'[^'<]*'))*+\s*>"""
)
_TAIL = re.compile(rb"</xmi:XMI[ \t\r\n]*>[ \t\r\n]*")
_CHILD = re.compile(
    rb"""<[^\s/>]+(?:\s+href\s*=\s*["']#(\d+)["']|(?:"[^"]*"|'[^']*'|[^>"'])*)[^>]*>([^<]*)"""
)
_FEW = 8
_SPARSEST = 16


class RootInfo(NamedTuple):
    """The XML version and namespaces that a file's root declares, and a cache of names."""

    version: str
    uris: dict[str, str]
    """By prefix."""
    names: dict[tuple[bytes, bool], str | None]
    """What each tag or other name that was met means."""


@lru_cache(256)
def _frame(head: bytes) -> RootInfo | None:
    """Parses a file's bytes up to the end of the root's start tag.

    Returns None unless it is plain XMI.
    """
    try:
        file = XmlFile(head + b"</xmi:XMI>")
        uris = dict(file.tree().nsmap)
    except CaslineError:
        return None
    is_plain = None not in uris and [
        prefix for prefix in uris if uris[prefix] == XMI_NAMESPACE
    ] == ["xmi"]
    return RootInfo(file.version, uris, {}) if is_plain else None


def _resolve_name(frame: RootInfo, spelling: bytes, is_tag: bool, is_validated: bool) -> str | None:
    """Returns the UIMA type or feature that an XML name stands for.

    It is empty for XMI's own elements, and None if the name is not plain XMI.
    """
    try:
        prefix, colon, local = spelling.decode().rpartition(":")
    except UnicodeError:
        return None
    if is_tag and (prefix in frame.uris or not colon) and is_name(local):
        return "" if prefix == "xmi" else type_of_tag(f"{{{frame.uris.get(prefix, '')}}}{local}")
    is_plain = is_name(local) and (prefix == "xmi" if colon else local != "xmlns")
    return f"{prefix}{colon}{local}" if not is_tag and (is_plain or is_validated) else None


class Structures:
    """The scanned elements of an XMI file, whose types and feature values are read on demand."""

    def __init__(self, data: bytes, frame: RootInfo, scan: scanner.Scan, names: list[str]) -> None:
        self.data, self.version, self.uris = data, frame.version, frame.uris
        self.elements, self.entries, self.end = scan.elements, scan.entries, scan.end
        self.head_end = 0
        """Where the `>` of the root's start tag is."""
        self.lines: Array | None = None
        """Each structure's line in the user's file, if `data` was spelled anew."""
        self.slots = scan.names
        self.slot_names = names
        """For a tag its type, and for an attribute or a child its feature."""
        self.tags = scan.elements[:-1, TAG].astype(np.intp)
        self.tags_of: dict[str, list[int]] = {}
        self.used: dict[str, set[str]] = {}
        """For each type, the features that any of its structures has."""
        self._slots_of: dict[str, list[int]] = {}
        for slot, (name, kind, owner) in enumerate(zip(names, self.slots.kinds, self.slots.owners)):
            if kind == IS_TAG:
                self.tags_of.setdefault(name, []).append(slot)
                if name not in ("", NULL, VIEW):
                    self.used.setdefault(name, set())
            elif kind in (IS_ATTRIBUTE, IS_CHILD):
                self._slots_of.setdefault(name, []).append(slot)
                if ":" not in name and names[owner] in self.used:
                    self.used[names[owner]].add(name)
        self._kinds = np.array(self.slots.kinds, np.uint8)
        self.has_children = IS_CHILD in self.slots.kinds
        self._slot_kinds: dict[str, Array] = {}
        self._id_lists: dict[tuple[int, str], Array] = {}

    @staticmethod
    def of_plain(data: bytes, is_validated: bool = False) -> "Structures | None":
        """Scans plain XMI, which is UTF-8 as Java or we write it, or returns None for anything
        else.

        `is_validated` says that lxml has accepted it, so that unusual attribute names may pass.
        """
        head = _HEAD.match(data)
        frame = _frame(head[0]) if head else None
        scan = scanner.scan(data, head.end(), frame.version == "1.1") if head and frame else None
        if not head or not frame or not scan or not _TAIL.fullmatch(data, scan.end):
            return None
        names = []
        for spelling, kind in zip(scan.names.spellings, scan.names.kinds):
            key = spelling, kind == IS_TAG
            if (meaning := frame.names.get(key)) is None:
                if (meaning := _resolve_name(frame, *key, is_validated)) is None:
                    return None
                if not is_validated and len(frame.names) < 2000:
                    frame.names[key] = meaning
            names.append(meaning)
        structures = Structures(data, frame, scan, names)
        structures.head_end = head.end() - 1
        return structures

    def __len__(self) -> int:
        return len(self.tags)

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "array"}

    @cached_property
    def array(self) -> Array:
        return np.frombuffer(self.data, np.uint8)

    @cached_property
    def everything(self) -> Array:
        """The numbers of all the structures."""
        return np.arange(len(self))

    def mask_of(self, type_names: Iterable[str]) -> Array:
        """Returns for each structure whether it has exactly one of these types."""
        is_selected = np.zeros(len(self.slot_names), np.bool_)
        is_selected[[tag for name in type_names for tag in self.tags_of.get(name, ())]] = True
        return is_selected.take(self.tags)

    def of_types(self, type_names: Iterable[str]) -> Array:
        """Returns the numbers of the structures that have exactly one of these types."""
        return self.mask_of(type_names).nonzero()[0]

    def type_of(self, number: int) -> str:
        return self.slot_names[int(self.tags[number])]

    def types(self, numbers: Array) -> Column:
        """Returns a column with the type of each of these structures, unset for the number -1."""
        codes = np.where(numbers < 0, -1, self.tags.take(numbers)) if len(self) else numbers
        return Column(codes.astype(np.int64), Strings(self.slot_names))

    def types_among(self, numbers: Array) -> list[str]:
        """Returns the distinct types of these structures."""
        is_there = np.zeros(len(self.slot_names), np.bool_)
        is_there[self.tags[numbers[numbers >= 0]]] = True
        return [self.slot_names[tag] for tag in is_there.nonzero()[0].tolist()]

    def place(self, number: int) -> str:
        """Returns a structure's line, short type name and id, for a message."""
        if self.lines is None:
            line = self.data.count(b"\n", 0, self.elements[number, START]) + 1
        else:
            line = self.lines[number]
        name = f"{self.type_of(number).rpartition('.')[2]} {self.text(number, ID) or ''}".strip()
        return f"line {line}: {name}" if line else name

    def owner_of(self, entry: int) -> int:
        """Returns the number of the structure that has this attribute or child element."""
        return int(np.searchsorted(self.elements[:-1, FIRST_ENTRY], entry, "right")) - 1

    def is_used(self, feature: str) -> bool:
        """Returns whether any structure has a feature of this name."""
        return feature in self._slots_of

    def find(self, numbers: Array, feature: str) -> Array:
        """Returns each structure's first entry (attribute or child) for a feature, or -1."""
        slots = self._slots_of.get(feature)
        if slots is None:
            return np.full(len(numbers), -1)
        if (slot_kinds := self._slot_kinds.get(feature)) is None:
            slot_kinds = self._slot_kinds[feature] = np.zeros(len(self.slot_names), np.uint8)
            slot_kinds.put(slots, self._kinds.take(slots))
        numbers = np.array(numbers, np.int64)  # of one layout, so that one kernel serves
        return scanner.find_entries(self.elements, self.entries, numbers, slot_kinds)

    def is_child(self, entries: Array) -> Array:
        """Returns for each entry whether it is a child element rather than an attribute."""
        return np.asarray(self._kinds[self.entries[entries, SLOT]] == IS_CHILD)

    def entries_of(self, number: int, feature: str) -> list[int]:
        """Returns the entries (attribute or child elements) that hold one structure's feature."""
        first, stop = self.elements[number : number + 2, FIRST_ENTRY].tolist()
        slots = self.entries[first:stop, SLOT].tolist()
        return [first + at for at, slot in enumerate(slots) if self.slot_names[slot] == feature]

    def child(self, entry: int) -> tuple[str, bool]:
        """Returns a child element's text or the id in its `href`, and whether it is such an id."""
        match = _CHILD.match(self.data, self.entries[entry, FROM], self.entries[entry, UNTIL])
        assert match
        return (match[1].decode(), True) if match[1] else (unescape(match[2], False), False)

    def items(self, number: int, feature: str) -> list[str] | None:
        """Returns the items of a structure's inline array or list as text, or None if unset."""
        entries = self.entries_of(number, feature)
        if not entries:
            return None
        if self._kinds[self.entries[entries[0], SLOT]] == IS_CHILD:
            return [self.child(entry)[0] for entry in entries]
        return self._attribute(entries[0]).split()

    def text(self, number: int, feature: str) -> str | None:
        """Returns a structure's feature value as text, or None.

        Several child elements are joined by spaces.
        """
        entries = self.entries_of(number, feature)
        if entries and self._kinds[self.entries[entries[0], SLOT]] == IS_ATTRIBUTE:
            return self._attribute(entries[0])
        return " ".join(self.child(entry)[0] for entry in entries) if entries else None

    def _attribute(self, entry: int) -> str:
        """Returns an attribute's unescaped value."""
        return unescape(self.data[self.entries[entry, FROM] : self.entries[entry, UNTIL]])

    def column(self, numbers: Array, feature: str) -> Column:
        """Returns these structures' values of a feature as a column of text."""
        codes = self.find(numbers, feature)
        rows = np.flatnonzero(codes >= 0)
        if not len(rows):
            return Column.unset(len(numbers))
        if len(rows) < _FEW or (self.has_children and self.is_child(codes[rows]).any()):
            pairs = zip(numbers.tolist(), codes.tolist())
            return Column.of_text(
                [self.text(number, feature) if at >= 0 else None for number, at in pairs]
            )
        strings, spans = vocabulary("values"), self.entries[codes[rows]].astype(np.int64)
        begin, end = spans[:, FROM].copy(), spans[:, UNTIL].copy()
        codes[rows] = strings.intern(self.data, self.array, begin, end, unescape)
        return Column(codes, strings)

    def plain_numbers(self, numbers: Array, feature: str) -> Array:
        """Returns a feature's values as integers: `MISSING` if unset, `UNUSUAL` if not plain
        digits.
        """
        return scanner.read_numbers(self.array, self.entries, self.find(numbers, feature))

    def integers(self, numbers: Array, feature: str, pattern: re.Pattern[str]) -> Array:
        """Returns a feature's values like `plain_numbers`, but also parses those that match
        `pattern`.
        """
        values = self.plain_numbers(numbers, feature)
        for row in (values == scanner.UNUSUAL).nonzero()[0].tolist():
            text = (self.text(numbers[row], feature) or "").strip()
            if not text or pattern.fullmatch(text):
                values[row] = int(text) if text else scanner.MISSING
        return values

    @cached_property
    def ids(self) -> Array:
        """Each structure's XMI id, or `MISSING`."""
        return self.integers(self.everything, ID, PLAIN_ID)

    @cached_property
    def _by_id(self) -> tuple[Index | None, Array]:
        """The lookup from ids to structure numbers: a hash index if the ids are sparse, and an
        array.
        """
        numbers = np.flatnonzero(self.ids > 0)
        ids, highest = self.ids[numbers], int(self.ids.max(initial=0))
        if highest > _SPARSEST * len(self):
            index = Index(expected=len(self))
            return index, np.append(numbers[index.add(ids)[1]], -1)
        table = np.full(highest + 2, -1, np.int32)
        table[ids[::-1]] = numbers[::-1]
        return None, table

    def with_ids(self, ids: Array) -> Array:
        """Returns the number of the structure that has each XMI id, or -1."""
        index, numbers = self._by_id
        return numbers.take(ids, mode="clip") if index is None else numbers.take(index.find(ids))

    def targets(self, numbers: Array, feature: str) -> Array:
        """Returns the number of the structure that each one's feature refers to, or -1."""
        return self.with_ids(self.integers(numbers, feature, PLAIN_ID))

    def listed(self, number: int, feature: str) -> Array:
        """Returns the ids in a structure's inline list of references."""
        if (number, feature) not in self._id_lists:
            entries = np.array(self.entries_of(number, feature), np.int64)
            ids, _ = scanner.read_number_lists(self.array, self.entries, entries)
            if np.count_nonzero(ids < 0):
                ids = np.array(list(map(int, self.items(number, feature) or ())), np.int64)
            self._id_lists[number, feature] = ids
        return self._id_lists[number, feature]

    def free_id(self) -> int:
        """Returns the id after the highest one in the file."""
        return int(self.ids.max(initial=0)) + 1
