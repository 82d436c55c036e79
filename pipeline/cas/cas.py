"""A CAS that was read from a file: its views, and the table row that holds each structure."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays.kernels import Array
from ..data.document import INITIAL_VIEW, Document
from ..data.references import References, TargetTable
from ..data.table import Table
from ..errors import CaslineError, suggest
from ..files.xml import Namespaces
from ..typesystem.maps import (
    CASLINE_PACKAGE,
    TypeMap,
    built_in_maps,
)
from ..typesystem.schema import Schema, schema_of
from ..typesystem.types import (
    ANNOTATION,
    SOFA,
    TypeSystem,
)
from .scanner import MISSING, UNUSUAL
from .structures import NULL, VIEW, Structures
from .validation import check, fault
from .values import ColumnReader
from .view import View

_INITIAL_VIEWS = (INITIAL_VIEW, "_DefaultTextSofaName")
_OFFSET = re.compile(r"[+-]?[0-9]{1,12}")
_MAX_PLACES_IN_NOTE = 3


def open_cas(
    structures: Structures,
    name: str,
    declared: TypeSystem | None,
    maps: Sequence[TypeMap] = (),
    view: str | None = None,
    into: Mapping[str, Document] | None = None,
) -> Document:
    """Checks a file's structures, and returns one view of them as a document.

    Each layer is read by the first type map that finds any of it. `into` has, by view name,
    existing documents to refill instead of new ones.
    """
    maps = [*maps, *built_in_maps()]
    check(structures, schema_of(declared, maps[0]))
    cas = Cas(_with_a_sofa(structures), name, declared, maps)
    cas.reused = dict(into or {})
    for reused in cas.reused:
        cas.view(reused)
    document = cas.view(view or cas.default_view()).document
    document.notes += cas.notes_on_bad_offsets()
    if declared is not None:
        document.notes += cas.notes_on_undeclared_types()
    return document


def _with_a_sofa(structures: Structures) -> Structures:
    """Returns the structures, with an empty initial sofa added if the file has none."""
    if SOFA in structures.used:
        return structures
    namespaces, data = Namespaces(structures.uris), structures.data
    attributes = f'xmi:id="{structures.free_id()}" sofaNum="1" sofaID="{INITIAL_VIEW}"'
    sofa = f"<{namespaces.tag(SOFA)} {attributes}/>\n"
    head, body = data[: structures.head_end], data[structures.head_end : structures.end]
    tail = data[structures.end :]
    pieces = [head, namespaces.declarations().encode(), body, sofa.encode(), tail]
    return Structures.of_plain(b"".join(pieces), is_validated=True) or structures


@lru_cache(256)
def _subtypes_by_supertype(schema: Schema, names: frozenset[str]) -> dict[str, list[str]]:
    """Lists each of these types under itself and under each of its supertypes."""
    by_supertype = defaultdict(list)
    for name in names:
        for supertype in schema.describe(name).lineage:
            by_supertype[supertype].append(name)
    return dict(by_supertype)


class Cas:
    """The contents of one CAS file. It makes a `View`, and its tables, on first use."""

    def __init__(
        self, structures: Structures, name: str, declared: TypeSystem | None, maps: list[TypeMap]
    ) -> None:
        self.structures, self.name, self.declared, self.maps = structures, name, declared, maps
        self.sofas = {
            structures.text(sofa, "sofaID") or INITIAL_VIEW: sofa
            for sofa in structures.of_types([SOFA]).tolist()
        }
        self.texts = {sofa: structures.text(sofa, "sofaString") for sofa in self.sofas.values()}
        self._type_names = frozenset(structures.used)
        self._listings = structures.of_types([VIEW])
        self.views: dict[str, View] = {}
        self.reused: dict[str, Document] = {}
        self.values = ColumnReader(self)
        self.sofa_of = structures.targets(structures.everything, "sofa")
        self.units = np.zeros((2, len(structures)), np.int64)
        """Each annotation's begin and end."""
        self.has_bad_offsets = np.zeros(len(structures), np.bool_)
        self._place_annotations()
        self.tables: list[tuple[View, Table]] = []
        self.location = np.full((2, len(structures)), -1, np.int32)
        """Each structure's place in `tables` and its row there, once it has them."""

    @property
    def schema(self) -> Schema:
        """The current type system and type map, to which a pipeline may add after reading."""
        first = next(iter(self.views.values()), None)
        return first.document.schema if first else schema_of(self.declared, self.maps[0])

    def close(self) -> None:
        """Frees the CAS by breaking its reference cycles. It is unusable after."""
        for _, table in self.tables:
            table.attachments.clear()
        for part in (*self.views.values(), self.values, self):
            vars(part).clear()

    def is_annotation(self, type_name: str) -> bool:
        """Returns whether a type of the file is an annotation type, by its features if it is
        undeclared.
        """
        type_info, used = self.schema.describe(type_name), self.structures.used[type_name]
        if type_info.is_declared:
            return ANNOTATION in type_info.lineage
        return "sofa" in used and not used.isdisjoint(("begin", "end"))

    def subtypes(self, names: Sequence[str], but: Sequence[str] = ()) -> list[str]:
        """Returns the file's types that are or extend one of `names`, and none of `but`."""
        by_supertype = _subtypes_by_supertype(self.schema, self._type_names)
        matches = {name for supertype in names for name in by_supertype.get(supertype, ())}
        if not matches:
            return []
        matches.difference_update(*(by_supertype.get(supertype, ()) for supertype in but))
        return [name for name in self.structures.used if name in matches]

    def _place_annotations(self) -> None:
        """Reads all annotations' offsets, and marks those that are not a span of their text."""
        structures = self.structures
        numbers = structures.of_types(filter(self.is_annotation, structures.used))
        numbers = numbers[self.sofa_of[numbers] >= 0]
        for units, name in zip(self.units, ("begin", "end")):
            values = structures.integers(numbers, name, _OFFSET)
            for number in numbers[values == UNUSUAL][:1]:
                value = structures.text(number, name) or ""
                raise fault(structures, number, f"{name} is '{value[:20]}', not a number")
            units[numbers] = np.where(values == MISSING, 0, values)
        lengths = np.full(len(structures) + 1, 1 << 40)
        for sofa, text in self.texts.items():
            if text is not None:
                lengths[sofa] = len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2
        begin, end = self.units
        self.has_bad_offsets = (begin < 0) | (end < begin) | (end > lengths[self.sofa_of])

    def notes_on_bad_offsets(self) -> list[str]:
        """Returns a note on the annotations that are not a span of their text, if there are any."""
        numbers = np.flatnonzero(self.has_bad_offsets)
        if not len(numbers):
            return []
        places = ", ".join(
            self.structures.place(number) for number in numbers[:_MAX_PLACES_IN_NOTE]
        )
        return [
            f"{len(numbers)} annotation(s) lie outside the text or end before they begin, so "
            f"they are carried through but not used ({places})"
        ]

    def notes_on_undeclared_types(self) -> list[str]:
        """Returns a note on the file's types that no type system declares, if there are any."""
        schema, ours = self.schema, f"{CASLINE_PACKAGE}."
        undeclared = sorted(
            name.rpartition(".")[2]
            for name in self._type_names - {NULL, VIEW}
            if not schema.describe(name).is_declared and not name.startswith(ours)
        )
        if not undeclared:
            return []
        more = ", …" if len(undeclared) > _MAX_PLACES_IN_NOTE else ""
        return [
            f"uses {len(undeclared)} undeclared type(s) "
            f"({', '.join(undeclared[:_MAX_PLACES_IN_NOTE])}{more}), whose references may read as "
            "plain numbers; give its whole --type-system, with the files that it imports"
        ]

    def default_view(self) -> str:
        """Returns the name of the only view with text, or else of the initial view or the first
        with text.
        """
        with_text = [name for name, sofa in self.sofas.items() if self.texts[sofa]]
        initial = [name for name in self.sofas if name in _INITIAL_VIEWS]
        if len(with_text) == 1 or (with_text and not initial):
            return with_text[0]
        return [*initial, *self.sofas][0]

    def view(self, name: str) -> View:
        """Returns the view of this name, reading its layers on first use."""
        if name in _INITIAL_VIEWS:
            name = next(
                (sofa_name for sofa_name in self.sofas if sofa_name in _INITIAL_VIEWS), name
            )
        if name not in self.sofas:
            raise CaslineError(f"there is no view '{name}'. {suggest(name, self.sofas)}")
        if name not in self.views:
            view = View(self, name, self.reused.get(name) or Document("", self.name))
            self.views[name] = view
            view.read_roles()
        return self.views[name]

    def view_element(self, name: str) -> int | None:
        """Returns the number of the `cas:View` element that lists a view's members, or None.

        An element that names no sofa belongs to the initial view.
        """
        listings = self._listings
        view_elements = listings[self.sofa_of[listings] == self.sofas[name]]
        if not len(view_elements) and name in _INITIAL_VIEWS:
            view_elements = listings[self.sofa_of[listings] < 0]
        return int(view_elements[0]) if len(view_elements) else None

    def members(self, name: str) -> Array:
        """Returns the XMI ids of the structures that a view indexes."""
        listing = self.view_element(name)
        if listing is None:
            return np.zeros(0, np.int64)
        return self.structures.listed(listing, "members")

    def references(self, numbers: Array) -> References:
        """Returns references to the file's structures with these numbers; -1 is no reference."""
        is_set = numbers >= 0
        while len(unloaded := numbers[is_set & (self.location[0, numbers] < 0)]):
            self.structure(int(unloaded[0]))  # which loads all of its type in its view
            if self.location[0, unloaded[0]] < 0:
                is_set &= numbers != unloaded[0]
        pairs = np.where(is_set, self.location[:, numbers], -1).T.astype(np.int64)
        references = References.unset(0)
        targets = [TargetTable(view.document, table) for view, table in self.tables]
        references.extend(References(targets, pairs))  # an attachment may be listed twice
        return references

    def structure(self, number: int) -> Any:
        """Returns the file's structure with this number as a Python object, loading its type if
        needed.
        """
        if self.location[0, number] < 0:
            names = [name for name, sofa in self.sofas.items() if sofa == self.sofa_of[number]]
            view = self.view(names[0]) if names else next(iter(self.views.values()))
            if self.location[0, number] < 0:
                view.load_type(self.structures.type_of(number))
        view, table = self.tables[self.location[0, number]]
        return view.document.structure_at(table, int(self.location[1, number]))
