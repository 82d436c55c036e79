"""The plan that both writers follow: which structures are new, their ids, and what has changed."""

import itertools
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..arrays.kernels import Array, ranges, starts_of
from ..data.cleanup import drop_orphans
from ..data.column import AnyColumn, Column, as_text, differences, packed
from ..data.document import Document
from ..data.references import ReferenceArrays, References
from ..data.roles import ROLES, is_feature_of
from ..data.table import NO_ORIGINS, TYPE, Table, subtypes_of
from ..typesystem.maps import (
    CASLINE_PACKAGE,
    OWNER_FEATURE,
    LayerMap,
    TypeMapping,
    fallback_mapping,
    keyword_features,
)
from ..typesystem.schema import add_feature, add_type
from ..typesystem.types import (
    ANNOTATION,
    ANNOTATION_BASE,
    INFERRED,
    Feature,
    TypeSystem,
    element_range,
    widen_feature,
)
from .blocks import Cells, Lists, NumberLists, Patch, StructureBlock, as_separate_structures
from .cas import Cas
from .changes import Changes, column_as_read
from .declaring import check_fit, declare_types, feature_for, infer, mapped_types
from .headers import header_blocks
from .render import as_array, number_list, render
from .rows import LayerRows, TypePart, WriteBatch, has_values, is_as_read, items_of
from .view import View

FIRST_ID, SOFA_ID = 2, 1
"""The ids of the first annotation and of the sofa in a new file."""
LONG_TEXT = 1_000_000
"""From this many characters, a document is planned alone and with care for memory."""


class Plan:
    """Works out the new structures, their ids, and the edits of existing ones, for a writer.

    It takes new documents with the same layers and features, each a CAS of its own, or one document
    that was read from a CAS file, with all its views.
    """

    def __init__(self, documents: Sequence[Document]) -> None:
        first = documents[0]
        opened = (
            [view.document for view in first.source.cas.views.values()] if first.source else [first]
        )
        for document in opened:  # a batch of several has no removed rows
            drop_orphans(document)
        self.schema, self.types = first.schema, first.schema.types
        self.system = TypeSystem(mapped_types(self.schema))
        self.blocks: list[StructureBlock] = []
        self.cas: Cas | None = first.source.cas if first.source else None
        self.changes = Changes(self.cas, self.system) if self.cas else None
        self.batches = [WriteBatch(documents, SOFA_ID)]
        self.next_ids = np.full(len(documents), FIRST_ID)
        if self.cas:
            infer(self.system, self.cas.structures, self.schema)
            ids = self.cas.structures.ids
            self.batches = [
                WriteBatch([view.document], ids[view.sofa]) for view in self.cas.views.values()
            ]
            self.next_ids = np.array([self.cas.structures.free_id()])
        self.members: dict[WriteBatch, tuple[Array, Array]] = {}
        """For each document, the first of the new ids that its view lists, and the end of them."""
        self.unlisted: dict[int, list[Array]] = {}
        """By the number of a document, the new ids that stay out of its index."""
        self.notes: list[str] = []
        self._parts: list[TypePart] = []
        self._features: dict[str, dict[str, Feature]] = {}
        layers = [layer for batch in self.batches for layer in self._assign_ids(batch)]
        for parts in layers:
            for part in parts:
                self._write(part, parts)
        if self.changes:
            self.notes += self.changes.finish(self.blocks)

    def _assign_ids(self, batch: WriteBatch) -> list[list[TypePart]]:
        """Gives ids to a batch's new structures, and returns the parts of each layer that must be
        written.

        This comes first, so that anything can then refer to anything.
        """
        first = self.next_ids.copy()
        self.blocks += header_blocks(batch, self.system, self._new_ids)
        written = []
        for name, table in sorted(batch.documents[0].tables.items()):
            mapping = self._mapping_for(table)
            read_as = batch.documents[0].type_of(table)
            keeps_origins = table.reader is None or mapping.type == read_as
            if self.changes and not keeps_origins:
                self.changes.update_original(table)
            if not keeps_origins or not is_as_read(table):
                trims = self.types.trim and name in self.types.layers and name != "multiword"
                written.append((LayerRows(batch, name, keeps_origins, trims), mapping))
        if batch.starts[-1] > LONG_TEXT and written:
            batch.free_points()
        layers = [self._split(rows, mapping) for rows, mapping in written]
        self.members[batch] = first, self.next_ids.copy()
        return layers

    def _mapping_for(self, table: Table) -> TypeMapping:
        """Returns the UIMA type and feature names under which a table is written."""
        if table.name in self.types.layers:
            return self.types.layers[table.name]
        if table.reader and table.mapping:
            return table.mapping
        return TypeMapping.model_construct(type=self.types.type_of(table.name))

    def _split(self, rows: LayerRows, mapping: TypeMapping) -> list[TypePart]:
        """Splits a layer into its main type and the attached types that hold its other features."""
        table = rows.table
        names = table.feature_names()
        if rows.keeps_origins:
            names = list(dict.fromkeys([*names, *table.changed.keys() - {TYPE}]))
        elif table.mapping:  # what no role stands for stays with the original
            names = [
                feature
                for feature in names
                if feature in table.changed or feature in ROLES or feature in table.mapping.roles
            ]
        attached = list(mapping.attached) if isinstance(mapping, LayerMap) else []
        attached_roles = {role for part in attached for role in part.roles}
        inline_features = {}
        for name in [name for name in names if name not in attached_roles]:
            if name in mapping.roles or self._is_inline(rows, mapping, name):
                inline_features[name] = mapping.roles.get(name) or self._uima_name(
                    rows, mapping, name
                )
            else:
                attached.append(fallback_mapping(table.name, name))
        parts = [self._part(rows, mapping, inline_features, table, rows.is_written)]
        for attached_type in attached:
            features = {role: name for role, name in attached_type.roles.items() if role in names}
            holder = table.attachments.get(attached_type.type)
            if features or len(rows.origins_of(holder)):
                is_needed = rows.is_written & has_values(rows, features, holder)
                parts.append(self._part(rows, attached_type, features, holder, is_needed))
        return parts

    def _uima_name(self, rows: LayerRows, mapping: TypeMapping, name: str) -> str:
        """Returns a feature's name in the output: in casline's types, a Python keyword gains an
        underscore.
        """
        if not mapping.type.startswith(f"{CASLINE_PACKAGE}.") or name in self._declared(
            mapping.type
        ):
            return name
        renamed = keyword_features().get(name, name)
        return name if renamed in rows.table.feature_names() else renamed

    def _is_inline(self, rows: LayerRows, mapping: TypeMapping, name: str) -> bool:
        """Returns whether an unmapped feature goes on the layer's own type, not on an attached one.

        A mapped type gains no feature from us, since others' type systems would not have it.
        """
        if rows.name not in self.types.layers:
            return True
        if is_feature_of(rows.name, name):
            return False
        types = [mapping.type, *(rows.column(TYPE).texts() if rows.keeps_origins else ())]
        return any(name in self._declared(type_name) for type_name in set(types) - {None})

    def _part(
        self,
        rows: LayerRows,
        mapping: TypeMapping,
        features: dict[str, str],
        table: Table | None,
        is_needed: Array,
    ) -> TypePart:
        """Returns one type's part of a layer, with an id for each row that needs a structure."""
        origins = rows.origins_of(table)
        new: Array | slice = slice(0, rows.size)
        if not len(origins) and is_needed.all():
            ids = self._new_ids(rows.counts)
        else:
            ids = np.full(rows.size, -1)
            if self.cas and len(origins):
                ids[: len(origins)] = np.where(origins >= 0, self.cas.structures.ids[origins], -1)
            is_new = is_needed.copy()
            is_new[: len(origins)] &= origins < 0
            new = np.flatnonzero(is_new)
            ids[new] = self._new_ids(np.diff(new.searchsorted(rows.edges)))
            ids[~is_needed] = -1
        part = TypePart(rows, mapping, features, table, ids, new, is_needed)
        self._parts.append(part)
        return part

    @cached_property
    def _places(self) -> dict[Table, tuple[TypePart, slice]]:
        """The part that each written table is in, and its rows there, for references to it."""
        places = {}
        for part in self._parts:
            edges = part.rows.edges.tolist()
            for table, rows in zip(part.rows.tables, map(slice, edges, edges[1:])):
                holder = table if part.is_main else table.attachments.get(part.mapping.type)
                if holder is not None:
                    places[holder] = part, rows
        return places

    def _new_ids(self, counts: Array) -> Array:
        """Returns unused ids, as many for each document as `counts` says."""
        first = self.next_ids
        self.next_ids = first + counts
        if len(counts) > 1:
            return ranges(first, counts)
        stop = self.next_ids.item()
        return np.arange(first.item(), stop, dtype=np.int32 if stop < 2**31 else np.int64)

    def _write(self, part: TypePart, siblings: list[TypePart]) -> None:
        """Adds a block of a part's new structures, and records the edits of its existing ones."""
        rows, mapping = part.rows, part.mapping
        declare_types(self.system, mapping, rows.table.has_offsets)
        if self.changes and len(rows.origins_of(part.table)):
            self._update_existing(self.changes, part, siblings)
        ids = part.ids if isinstance(part.new, slice) else part.ids[part.new]
        if not len(ids):
            return
        edges = rows.edges if isinstance(part.new, slice) else np.searchsorted(part.new, rows.edges)
        block = StructureBlock(mapping.type, ids, {}, self.subtypes(part, part.new), edges.tolist())
        if rows.table.has_offsets or ANNOTATION_BASE in self.system.lineage(mapping.type):
            block.fields["sofa"] = rows.batch.sofas[: len(ids)]
        if rows.table.has_offsets:
            begin, end = rows.units
            if len(ids) < rows.size:  # else the parts share the arrays, which saves copies
                begin, end = begin[part.new], end[part.new]
            block.fields |= {"begin": begin, "end": end}
        columns = {name: rows.column(role) for role, name in part.features.items()}
        if part.table is not None and not part.is_main:
            columns |= {
                feature: rows.attached_column(mapping.type, feature)
                for feature in part.table.changed
            }
        for name, column in columns.items():
            block.fields |= self.fields(part, name, column.take(part.new), part.new)
        block.fields |= {
            name: cells if len(ids) == rows.size else cells[part.new]
            for name, cells in self.links(part, siblings).items()
        }
        for name, value in mapping.constants.items():
            block.fields[name] = Column.of_text([value]).take(np.zeros(len(ids), np.int64))
        self.blocks.append(block)
        self._record_unindexed(part, block)

    def _update_existing(self, changes: Changes, part: TypePart, siblings: list[TypePart]) -> None:
        """Records the deletions, new values and new links of a part's structures in the file."""
        table, owner = part.table, part.rows.table
        view = part.rows.batch.documents[0].source
        assert table is not None and isinstance(view, View)
        read = np.flatnonzero(table.origins >= 0)
        remains = part.is_needed[read]
        rows, numbers = read[remains], table.origins[read[remains]]
        if not remains.all():
            changes.is_deleted[np.setdiff1d(table.origins[read], numbers)] = True
        is_redone = not part.is_main and not view.replaced.isdisjoint(part.mapping.roles)
        is_overwritten = np.full(len(rows), is_redone)
        changed = {}
        for role in part.features.keys() & owner.changed:
            old = column_as_read(owner, role).take(rows)
            changed[role] = differences(old, owner.column(role).take(rows))
            is_overwritten |= changed[role] & old.is_set()
        if not part.is_main and is_overwritten.any():
            changed = {role: is_overwritten | changed.get(role, False) for role in part.features}
        for role, name in part.features.items():
            if role in changed:
                self._patch(changes, part, name, owner.column(role), rows[changed[role]])
        if not part.is_main:
            for name in table.changed:
                old, new = column_as_read(table, name), table.column(name)
                is_changed = differences(old.take(rows), new.take(rows))
                self._patch(changes, part, name, new, rows[is_changed])
        if part.mapping.subtypes and is_overwritten.any():
            changes.retype(part, rows[is_overwritten])
        if is_redone:
            changes.reindex(view, part, numbers)
        if part.is_main:
            for name, ids in self.links(part, siblings).items():
                if name != "order":
                    changes.link(numbers, name, ids[rows])

    def _patch(
        self, changes: Changes, part: TypePart, name: str, column: AnyColumn, rows: Array
    ) -> None:
        """Records these rows' values of a column as edits to a feature of the file's structures."""
        assert part.table is not None
        if len(rows):
            for feature, cells in self.fields(part, name, column.take(rows), rows).items():
                changes.patches.append(Patch(part.table.origins[rows], feature, cells))

    def subtypes(self, part: TypePart, rows: Array | slice) -> Column | None:
        """Returns the UIMA type of each of these rows, or None if all have the part's own type."""
        given = self._given_types(part, rows) if part.is_main else None
        role = part.mapping.subtype_by
        if role not in part.features:
            return given
        return subtypes_of(part.mapping, part.rows.column(role).take(rows), given)

    def _given_types(self, part: TypePart, rows: Array | slice) -> Column | None:
        """Returns and declares the types that these rows were read or added as, if any fit."""
        types = part.rows.column(TYPE).take(rows)
        if not isinstance(types, Column) or not types.strings.values:
            return None
        names = types.distinct()
        for name in names:
            add_type(self.system, name, part.mapping.type)
        is_foreign = any(part.mapping.type not in self.system.lineage(name) for name in names)
        return None if is_foreign and not part.rows.keeps_origins else types

    def links(self, part: TypePart, siblings: list[TypePart]) -> dict[str, Array]:
        """Returns, by feature, the ids that link a part to its siblings, such as a Token to its
        POS.
        """
        rows, main, mapping = part.rows, siblings[0], part.mapping
        links: dict[str, tuple[Array, str]] = {}
        if part.is_main:
            links = {
                sibling.mapping.link: (sibling.ids, sibling.mapping.type)
                for sibling in siblings[1:]
                if sibling.mapping.link
            }
            if rows.ranks is not None and "order" in self._declared(mapping.type):
                return {name: ids for name, (ids, _) in links.items()} | {"order": rows.ranks}
        elif mapping.dependent == OWNER_FEATURE and rows.shares_offsets.any():
            links[OWNER_FEATURE] = np.where(rows.shares_offsets, main.ids, -1), ANNOTATION
        elif mapping.dependent and mapping.dependent != OWNER_FEATURE:
            links[mapping.dependent] = main.ids, main.mapping.type
        for name, (_, target) in links.items():
            self._declare(mapping.type, name, Feature(target))
        return {name: ids for name, (ids, _) in links.items()}

    def fields(
        self, part: TypePart, name: str, column: AnyColumn, rows: Array | slice
    ) -> dict[str, Cells]:
        """Returns the cells to write for a feature of these rows, and for any features derived from
        it.
        """
        mapping, column = part.mapping, packed(column)
        if name == mapping.governor:
            return {name: self._target_ids(column)}
        feature = self._feature(part, name, column, rows)
        fields = {name: self._cells(column, feature, part, rows)}
        if mapping.itemized and name == mapping.roles[mapping.itemized]:
            declared = self._declared(mapping.type).keys() - {name, "sofa", "begin", "end"}
            fields |= items_of(column, declared)
        return fields

    def _feature(
        self, part: TypePart, name: str, column: AnyColumn, rows: Array | slice
    ) -> Feature:
        """Returns the declaration under which a column is written, adding it to the type system if
        needed.
        """
        type_name, needed = part.mapping.type, feature_for(column, name)
        if name not in self._declared(type_name) and part.is_main:
            subtypes = set(part.rows.column(TYPE).take(rows).texts()) - {None}
            type_name = next(
                (subtype for subtype in sorted(subtypes) if name in self._declared(subtype)),
                type_name,
            )
        return self._declare(type_name, name, needed)

    def _declared(self, type_name: str) -> dict[str, Feature]:
        """Returns the features that the output's type system declares for a type; none for an
        unknown one.
        """
        if type_name not in self._features:
            if type_name not in self.system:
                return {}
            self._features[type_name] = self.system.features(type_name)
        return self._features[type_name]

    def _declare(self, type_name: str, name: str, needed: Feature) -> Feature:
        """Declares a feature, or widens an inferred one, and returns the declaration that applies.

        Raises an error if the user's declaration conflicts.
        """
        declared = self._declared(type_name).get(name)
        if declared and declared.description != INFERRED:
            check_fit(self.system, f"{type_name}:{name}", declared, needed)
            return declared
        if declared:  # from the file's other values, which it must hold too
            needed = widen_feature(declared, needed) if needed.description != INFERRED else declared
        add_feature(self.system, type_name, name, needed)
        self._declared(type_name)[name] = needed
        return needed

    def _cells(
        self, column: AnyColumn, feature: Feature, part: TypePart, rows: Array | slice
    ) -> Cells:
        """Converts a column to cells: scalars, ids or inline arrays.

        A shared array becomes a new block, and its cell holds its id.
        """
        if isinstance(column, Column):
            return column
        element = element_range(feature)
        if element is None and self.system.kind(feature.range):
            return Column.of(column.values())
        if element is None:
            return self._target_ids(column)
        lists = Lists(feature.range, self._array_items(column))
        if not feature.shared:
            return lists
        numbers, edges = np.arange(part.rows.size)[rows], part.rows.edges

        def new_ids(owners: Array) -> Array:
            return self._new_ids(np.diff(np.searchsorted(numbers[owners], edges)))

        ids, blocks = as_separate_structures(lists, new_ids)
        for block, owners in blocks:
            block.edges = np.searchsorted(numbers[owners], edges).tolist()
            self.blocks.append(block)
        return ids

    def _array_items(self, column: AnyColumn) -> list[list[str] | None] | NumberLists:
        """Returns each row's array items as XMI spells them, without any that were removed."""
        if not isinstance(column, ReferenceArrays):
            arrays = column.values()
            return [None if array is None else list(map(as_text, array)) for array in arrays]
        is_present = ~column.items.is_dangling()
        ids = np.maximum(self._target_ids(column.items)[is_present], 0)  # 0 is UIMA's null
        return NumberLists(ids, np.append(starts_of(is_present), -1)[column.bounds])

    def _target_ids(self, column: AnyColumn) -> Array:
        """Returns the XMI id that each row refers to, or -1 if there is none to write."""
        if not isinstance(column, References):
            return np.full(len(column), -1)
        return column.look_up(self._ids_of, -1)

    def _ids_of(self, table: Table) -> Array:
        """Returns the XMI id of each row of a table, or -1 if it has none."""
        if table in self._places:
            part, rows = self._places[table]
            return part.ids[rows]
        ids, origins = np.full(len(table), -1), table.origins
        if self.cas:
            ids[: len(origins)] = np.where(origins < 0, -1, self.cas.structures.ids[origins])
        return ids

    def _record_unindexed(self, part: TypePart, block: StructureBlock) -> None:
        """Records which of a block's new structures stay out of the view's index.

        A relation to an unindexed token does too, or INCEpTION refuses it.
        """
        rows = part.rows
        is_listed = rows.is_listed[part.new].copy()
        for role in part.features.keys() & {"head", "governor", "dependent"}:
            column = packed(rows.column(role).take(part.new))
            if isinstance(column, References) and rows.name in self.types.layers:
                is_listed &= column.look_up(self._is_indexed, True)
        if not is_listed.all():
            unlisted_rows = np.flatnonzero(~is_listed)
            ids, edges = block.ids[unlisted_rows], unlisted_rows.searchsorted(block.edges).tolist()
            for number, (start, stop) in enumerate(itertools.pairwise(edges)):
                if start < stop:
                    self.unlisted.setdefault(number, []).append(ids[start:stop])

    def _is_indexed(self, table: Table) -> Array:
        """Returns for each row of a table whether it is in the view's index, or is not written."""
        if table not in self._places:
            return np.ones(len(table), np.bool_)
        part, rows = self._places[table]
        return part.rows.is_listed[rows]

    def new_members(self, batch: WriteBatch, number: int = 0) -> Array | range:
        """Returns the ids of the new structures that the view of a batch's document `number`
        indexes.
        """
        first, end = (int(ids[number]) for ids in self.members[batch])
        if number not in self.unlisted:
            return range(first, end)
        is_listed = np.ones(self.next_ids[number] - first, np.bool_)
        unlisted = np.concatenate(self.unlisted[number])
        is_listed[unlisted[unlisted >= first] - first] = False  # earlier ones are other views'
        return first + is_listed[: end - first].nonzero()[0]

    def member_lists(self, separator: str) -> list[bytes | memoryview]:
        """Returns, for each new document, the ids that its view indexes, joined by `separator`."""
        [batch] = self.batches
        ends = self.members[batch][1]
        data, starts = render([(separator, np.arange(FIRST_ID, ends.max()))], "")
        lists: list[bytes | memoryview] = [
            data[len(separator) : stop] for stop in starts[ends - FIRST_ID].tolist()
        ]
        for number in self.unlisted:
            lists[number] = b"".join(number_list(self.new_members(batch, number), separator))
        return lists

    def changed_members(self) -> dict[str, Array]:
        """Returns the new member ids of each view of the file whose index has changed."""
        assert self.cas and self.changes
        new = {
            name: as_array(self.new_members(batch))
            for name, batch in zip(self.cas.views, self.batches)
        }
        members_by_view = {
            name: self.changes.members(name, new.get(name, NO_ORIGINS)) for name in self.cas.sofas
        }
        return {name: members for name, members in members_by_view.items() if members is not None}
