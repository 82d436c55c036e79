"""One view of a CAS file as a document: its layers' tables, made from the file's structures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..arrays.kernels import Array
from ..config.languages import language_of
from ..data.by_type import attachment
from ..data.document import Document
from ..data.masking import Replacements
from ..data.table import HIDDEN, Table
from ..errors import CaslineError
from ..files.xml import unescape
from ..typesystem.maps import (
    CASLINE_PACKAGE,
    NO_NAMESPACE,
    LayerMap,
    TypeMapping,
    fallback_mapping,
    keyword_features,
    role_of_fallback_type,
    with_type_map,
)
from ..typesystem.types import (
    ANNOTATION,
    BUILT_IN,
    BYTE_ARRAY,
    DOCUMENT_ANNOTATION,
    STRING_ARRAY,
    TOP,
)
from .attachments import attached_structures
from .offsets import Offsets
from .scanner import END, START

if TYPE_CHECKING:
    from .cas import Cas


class View:
    """Ties one view's document to the structures that it was read from."""

    def __init__(self, cas: "Cas", name: str, document: Document) -> None:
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
            for role, mapping in types.layers.items():
                if role not in tables and self._read_role(role, mapping):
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
                mapping = LayerMap.model_construct(type=name, features=renamed)
                self._read_role(role_of_fallback_type(name), mapping)
        for table in list(tables.values()):
            self.attach(table)

    def _read_role(self, role: str, mapping: LayerMap) -> bool:
        """Makes one layer's table from the types that `mapping` names, and returns whether there
        was any.
        """
        cas, structures = self.cas, self.cas.structures
        types = cas.subtypes([mapping.type, *mapping.also], mapping.ignore)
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
            is_in_layer |= self._is_unindexed_member(role, mapping, numbers)
        for feature, value in mapping.constants.items():
            is_in_layer &= np.array(structures.column(numbers, feature).texts(), object) == value
        numbers = numbers[is_in_layer]
        if len(numbers):
            begin, end = cas.units.take(numbers, axis=1)
            if not (begin[1:] > begin[:-1]).all():
                ranks = structures.plain_numbers(numbers, "order")
                numbers = numbers[np.lexsort((ranks, -end, begin))]
            self._add_table(role, mapping, numbers, has_offsets=True)
        return bool(len(numbers))

    def _is_unindexed_member(self, role: str, mapping: LayerMap, numbers: Array) -> Array:
        """Returns for each structure whether it belongs to the layer although it is not indexed.

        That is how we write a word that shares its offsets with another, and its relations.
        """
        structures = self.cas.structures
        if role == "token":
            return structures.plain_numbers(numbers, "order") > 0
        ends = [
            mapping.features[end] for end in ("governor", "dependent") if end in mapping.features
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
        self, name: str, mapping: TypeMapping, numbers: Array, has_offsets: bool
    ) -> Table:
        """Adds a table of these structures to the document, and returns it."""
        table = self.document.tables[name] = Table(name, *self.points(numbers), None, has_offsets)
        table.mapping, table.reader, table.origins = mapping, self.cas.values, numbers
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
        cas, mapping = self.cas, table.mapping
        if not isinstance(mapping, LayerMap) or not self.has_text:
            return
        prefix = f"{CASLINE_PACKAGE}.{table.name}."
        unmapped_roles = [
            role_of_fallback_type(name) for name in cas.structures.used if name.startswith(prefix)
        ]
        for part in (
            *mapping.attached,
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
        selected_before = numbers[cas.location[0].take(numbers) >= 0]
        for number in selected_before.tolist():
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
