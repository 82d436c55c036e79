"""A CAS that was read from a file: its views, and the table row that holds each structure."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ..arrays.kernels import Array
from ..config.languages import language_of
from ..data.by_type import attachment
from ..data.document import INITIAL_VIEW, Document
from ..data.masking import Replacements
from ..data.references import References, TargetTable
from ..data.table import HIDDEN, NO_ORIGINS, Attachment, Table
from ..errors import CaslineError, suggest
from ..files.xml import Namespaces, unescape
from ..typesystem.maps import (
    CASLINE_PACKAGE,
    NO_NAMESPACE,
    LayerMap,
    TypeMap,
    TypeMapping,
    built_in_maps,
    fallback_mapping,
    keyword_features,
    role_of_fallback_type,
    with_type_map,
)
from ..typesystem.schema import Schema, schema_of
from ..typesystem.types import (
    ANNOTATION,
    BUILT_IN,
    BYTE_ARRAY,
    DOCUMENT_ANNOTATION,
    SOFA,
    STRING_ARRAY,
    TOP,
    TypeSystem,
)
from .offsets import Offsets
from .scanner import END, MISSING, START, UNUSUAL
from .structures import NULL, VIEW, Structures, check, fault
from .values import ColumnReader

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

    def view(self, name: str) -> "View":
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


class View:
    """Ties one view's document to the structures that it was read from."""

    def __init__(self, cas: Cas, name: str, document: Document) -> None:
        self.cas, self.name, self.document = cas, name, document
        self.sofa, structures = cas.sofas[name], cas.structures
        self.has_text = cas.texts[self.sofa] is not None
        self.replaced: set[str] = set()
        is_member = np.zeros(len(structures) + 1, np.bool_)
        is_member[structures.with_ids(cas.members(name))] = True
        self.is_in_view = cas.sofa_of == self.sofa
        self.is_listed = is_member[:-1] & self.is_in_view
        document.source, document.tables = self, {}
        document.load_text(cas.texts[self.sofa] or "")
        document.declared, document.types = cas.declared, cas.maps[0]
        self.offsets = Offsets.of(document.text)
        self.headers = self.listed([DOCUMENT_ANNOTATION])
        languages = [structures.text(header, "language") for header in self.headers.tolist()]
        document.declared_language = next(filter(language_of, languages), None)
        document.metadata = {}
        self.metadata_entries: dict[str, list[int]] = {}
        """For each key, the structures that give it a value. The last one counts."""
        for entry in self.listed([type_map.metadata for type_map in cas.maps]).tolist():
            key, value = (structures.text(entry, name) or "" for name in ("key", "value"))
            document.metadata[key] = value
            self.metadata_entries.setdefault(key, []).append(entry)
        self.read_name, self.read_language = document.name, document.declared_language
        self.read_metadata = dict(document.metadata)

    def listed(self, names: Sequence[str], but: Sequence[str] = ()) -> Array:
        """Returns the numbers of the indexed structures whose types are or extend `names`, except
        `but`.
        """
        types = self.cas.subtypes(names, but)
        if not types:
            return np.zeros(0, np.int64)
        return np.flatnonzero(self.cas.structures.mask_of(types) & self.is_listed)

    def points(self, numbers: Array) -> tuple[Array, Array]:
        """Returns the begins and ends of these annotations in code points."""
        begin, end = self.cas.units.take(numbers, axis=1)
        return self.offsets.points(begin), self.offsets.points(end, round_up=True)

    def read_roles(self) -> None:
        """Makes a table for each layer, such as `token`, that a type map finds in this view."""
        if not self.has_text:
            return
        tables = self.document.tables
        for types in self.cas.maps:
            for role, spelling in types.layers.items():
                if role not in tables and self._read_role(role, spelling):
                    leads = role == "token" or (role == "sentence" and "token" not in tables)
                    if leads:
                        self.document.types = with_type_map(self.cas.maps[0], types)
        for name in self.cas.structures.used:
            if (
                name.startswith(f"{CASLINE_PACKAGE}.layer.")
                and role_of_fallback_type(name) not in tables
            ):
                used = self.cas.structures.used[name]
                renamed = {
                    keyword: escaped
                    for keyword, escaped in keyword_features().items()
                    if escaped in used and keyword not in used
                }
                spelling = LayerMap.model_construct(type=name, features=renamed)
                self._read_role(role_of_fallback_type(name), spelling)
        for table in list(tables.values()):
            self.attach(table)

    def _read_role(self, role: str, spelling: LayerMap) -> bool:
        """Makes one layer's table from the types that `spelling` names, and returns whether there
        was any.
        """
        cas, structures = self.cas, self.cas.structures
        types = cas.subtypes([spelling.type, *spelling.also], spelling.ignore)
        if not types:
            return False
        is_free = (
            structures.mask_of(types)
            & self.is_in_view
            & ~cas.has_bad_offsets
            & (cas.location[0] < 0)
        )
        numbers = is_free.nonzero()[0]
        is_in_layer = self.is_listed[numbers]
        if not is_in_layer.all():
            is_in_layer |= self._is_unindexed_member(role, spelling, numbers)
        for feature, value in spelling.constants.items():
            is_in_layer &= np.array(structures.column(numbers, feature).texts(), object) == value
        numbers = numbers[is_in_layer]
        if len(numbers):
            begin, end = cas.units.take(numbers, axis=1)
            if not (begin[1:] > begin[:-1]).all():
                ranks = structures.plain_numbers(numbers, "order")
                numbers = numbers[np.lexsort((ranks, -end, begin))]
            self._add_table(role, spelling, numbers, has_offsets=True)
        return bool(len(numbers))

    def _is_unindexed_member(self, role: str, spelling: LayerMap, numbers: Array) -> Array:
        """Returns for each structure whether it belongs to the layer although it is not indexed.

        That is how we write a word that shares its offsets with another, and its relations.
        """
        structures = self.cas.structures
        if role == "token":
            return structures.plain_numbers(numbers, "order") > 0
        ends = [
            spelling.features[end] for end in ("governor", "dependent") if end in spelling.features
        ]
        return self.refers_to_unindexed(numbers, ends)

    def refers_to_unindexed(self, numbers: Array, features: Sequence[str]) -> Array:
        """Returns for each structure whether one of these features refers to a loaded, unindexed
        one.
        """
        refers_to_unindexed = np.zeros(len(numbers), np.bool_)
        for feature in features:
            targets = self.cas.structures.targets(numbers, feature)
            refers_to_unindexed |= (
                (targets >= 0) & ~self.is_listed[targets] & (self.cas.location[0, targets] >= 0)
            )
        return refers_to_unindexed

    def _add_table(
        self, name: str, spelling: TypeMapping, numbers: Array, has_offsets: bool
    ) -> Table:
        """Adds a table of these structures to the document, and returns it."""
        table = self.document.tables[name] = Table(name, *self.points(numbers), None, has_offsets)
        table.spelling, table.reader, table.origins = spelling, self.cas.values, numbers
        self._record_location(table, np.arange(len(numbers)), numbers)
        return table

    def _record_location(self, table: Table, rows: Array, numbers: Array) -> None:
        """Records the table and the row that each of these structures now lives in."""
        self.cas.location[0][numbers], self.cas.location[1][numbers] = len(self.cas.tables), rows
        self.cas.tables.append((self, table))

    def attach(self, table: Table) -> None:
        """Links a table's rows to the file's annotations, such as DKPro's POS, that hold their
        features.
        """
        cas, spelling = self.cas, table.spelling
        if not isinstance(spelling, LayerMap) or not self.has_text:
            return
        prefix = f"{CASLINE_PACKAGE}.{table.name}."
        unmapped_roles = [
            role_of_fallback_type(name) for name in cas.structures.used if name.startswith(prefix)
        ]
        for part in (
            *spelling.attached,
            *(fallback_mapping(table.name, role) for role in unmapped_roles),
        ):
            rows, numbers = attached_structures(self, table, part)
            if len(rows):
                self._attach_structures(table, part, rows, numbers)

    def _attach_structures(
        self, table: Table, part: TypeMapping, rows: Array, numbers: Array
    ) -> None:
        """Makes these structures of the file the attached annotations of these rows."""
        cas, attached = self.cas, attachment(self.document, table, part)
        for number in numbers[
            cas.location[0].take(numbers) >= 0
        ].tolist():  # it was selected on its own
            former = cas.tables[cas.location[0, number]][1]
            if former.name in self.document.tables:
                former.flag(cas.location[1, [number]], HIDDEN)
        attached.origins = np.concatenate(
            [attached.origins, np.full(len(table) - len(attached.origins), -1)]
        )
        attached.origins[rows], attached.reader = numbers, cas.values
        table.reader, table.words = cas.values, None
        self._record_location(attached, rows, numbers)
        for name in [name for name in attached.columns if name not in attached.changed]:
            del attached.columns[name]
        for role in (part.roles.keys() & self.replaced) - table.columns.keys():
            table.unset(role)
        for role in (part.roles.keys() & table.columns.keys()) - self.replaced:
            gaps = rows[~table.column(role).take(rows).is_set()]
            table.put(role, gaps, cas.values.read(table, role).take(gaps))

    def load(self, type_name: str) -> None:
        """Loads the file's structures of this type and its subtypes into the document's tables."""
        cas = self.cas
        for name in cas.structures.used:
            is_plain = name not in BUILT_IN or cas.is_annotation(name)
            fits = type_name in cas.schema.describe(name).lineage or type_name == TOP
            if is_plain and (fits or (type_name == ANNOTATION and cas.is_annotation(name))):
                self.load_type(name)

    def load_type(self, type_name: str) -> None:
        """Loads the structures of exactly this type that are not mapped to a layer.

        The first view also gets those that belong to no view.
        """
        cas, name = self.cas, type_name if "." in type_name else NO_NAMESPACE + type_name
        is_first = self is next(iter(cas.views.values()))
        is_here = self.is_in_view
        if is_first:
            is_here = is_here | ~np.isin(cas.sofa_of, list(cas.sofas.values()))
        numbers = np.flatnonzero(
            cas.structures.mask_of([type_name]) & is_here & (cas.location[0] < 0)
        )
        if len(numbers):
            has_offsets = cas.is_annotation(type_name)
            table = self._add_table(
                name, TypeMapping.model_construct(type=type_name), numbers, has_offsets
            )
            is_hidden = cas.has_bad_offsets[numbers] | ~self.is_listed[numbers]
            if has_offsets and is_hidden.any():
                table.flag(np.flatnonzero(is_hidden), HIDDEN)

    def check_replaceable(self, words: Replacements) -> None:
        """Raises an error if a masked word also stands where it cannot be replaced.

        Those places are sofa URIs, byte arrays, indexed string arrays and XMI's own elements.
        """
        cas, structures = self.cas, self.cas.structures
        unchangeable = [
            (sofa, structures.text(sofa, "sofaURI") or "") for sofa in cas.sofas.values()
        ]
        for number in structures.of_types([BYTE_ARRAY]).tolist():
            data = bytes(int(n) & 255 for n in cas.values.items(number, "elements", BYTE_ARRAY))
            unchangeable.append((number, data.replace(b"\0", b"").decode(errors="replace")))
        members = np.concatenate([structures.with_ids(cas.members(name)) for name in cas.sofas])
        for number in np.intersect1d(structures.of_types([STRING_ARRAY]), members).tolist():
            unchangeable.append((number, structures.text(number, "elements") or ""))
        for number in structures.of_types([""]).tolist():
            start, end = structures.elements[number, [START, END]].tolist()
            unchangeable.append((number, unescape(structures.data[start:end])))
        for number, content in unchangeable:
            if words.apply(content) != content:
                raise CaslineError(
                    f"{cas.name}: {structures.place(number)} also has a word that the edit takes "
                    "out of the text, and it cannot be replaced there. Edit a copy that has only "
                    "this view: document.copy(document.layers)."
                )

    def view(self, name: str) -> Document:
        return self.cas.view(name).document

    def view_names(self) -> list[str]:
        return list(self.cas.sofas)

    def zone_types(self) -> list[str]:
        """Returns the file's types whose edges no token or sentence may cross."""
        return self.cas.subtypes([name for type_map in self.cas.maps for name in type_map.zones])

    def header_types(self) -> set[str]:
        """Returns the file's types for the document annotation and for metadata."""
        metadata = [type_map.metadata for type_map in self.cas.maps]
        return set(self.cas.subtypes([DOCUMENT_ANNOTATION, *metadata]))


def attached_structures(view: View, table: Table, part: TypeMapping) -> tuple[Array, Array]:
    """Finds the annotations, such as DKPro's POS, that belong to rows that have none yet.

    Returns those rows and the annotations' numbers. A row gets the annotation that it links to,
    that links to it, or else that has its offsets.
    """
    cas, structures = view.cas, view.cas.structures
    types, origins = cas.subtypes([part.type]), table.origins
    is_linked = part.link and len(origins) == len(table) and part.type not in table.attachments
    if not types and not (is_linked and structures.is_used(part.link or "")):
        return NO_ORIGINS, NO_ORIGINS
    before = np.full(len(table), -1)
    if attached := table.attachments.get(part.type):
        before[: len(attached.origins)] = attached.origins
    matches = before.copy()
    if is_linked:
        matches = structures.targets(origins, part.link or "")
    unmatched = _unmatched_annotations(view, types, part, matches)
    if part.dependent and len(unmatched):
        owners = structures.targets(unmatched, part.dependent)
        is_ours = (owners >= 0) & np.isin(owners, origins)
        rows = cas.location[1, owners[is_ours]]
        is_free = matches[rows] < 0
        matches[rows[is_free][::-1]] = unmatched[is_ours][is_free][::-1]  # the first one wins
        unmatched = unmatched[:0] if part.governor else unmatched[owners < 0]
    if len(unmatched):
        _match_by_offsets(view, table, unmatched, matches)
    rows = (matches != before).nonzero()[0]
    return rows, matches[rows]


def _unmatched_annotations(view: View, types: list[str], part: TypeMapping, taken: Array) -> Array:
    """Returns the view's annotations of these types that are not `taken` and belong to no layer."""
    cas, structures = view.cas, view.cas.structures
    is_free = structures.mask_of(types) & view.is_in_view & ~cas.has_bad_offsets
    is_free[taken[taken >= 0]] = False
    numbers: Array = is_free.nonzero()[0]
    if not len(numbers):
        return numbers
    # One that has a table of its type is still free; one that a role has taken is not.
    is_plain = [not isinstance(table, Attachment) and "." in table.name for _, table in cas.tables]
    ends = [name for name in (part.governor, part.dependent) if name]
    is_candidate = np.array([*is_plain, True])[cas.location[0, numbers]]
    is_candidate &= view.is_listed[numbers] | view.refers_to_unindexed(numbers, ends)
    for feature, value in part.constants.items():
        is_candidate &= [
            text in (None, value) for text in structures.column(numbers, feature).texts()
        ]
    return np.asarray(numbers[is_candidate])


def _match_by_offsets(view: View, table: Table, unmatched: Array, matches: Array) -> None:
    """Gives each row whose entry in `matches` is -1 an unmatched annotation with its offsets, in
    place.
    """
    waiting = defaultdict(list)
    begin, end = view.points(unmatched)
    for number, span in zip(
        unmatched[::-1].tolist(), zip(begin[::-1].tolist(), end[::-1].tolist())
    ):
        waiting[span].append(number)
    is_open = (matches < 0) & np.isin(table.begin, begin)
    is_open &= ~table.removed_mask()
    for row in np.flatnonzero(is_open).tolist():
        if same_span := waiting.get((table.begin[row], table.end[row])):
            matches[row] = same_span.pop()
