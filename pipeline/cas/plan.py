"""The plan that both writers follow: which structures are new, their ids, and what has changed."""

from collections.abc import Sequence

import numpy as np

from ..arrays.kernels import Array
from ..data.cleanup import drop_orphans
from ..data.column import AnyColumn, Column, differences
from ..data.document import Document
from ..data.roles import ROLES, is_feature_of
from ..data.table import NO_ORIGINS, TYPE, Table
from ..typesystem.maps import (
    CASLINE_PACKAGE,
    LayerMap,
    TypeMapping,
    fallback_mapping,
    keyword_features,
)
from ..typesystem.types import ANNOTATION_BASE, TypeSystem
from .blocks import Patch, StructureBlock
from .cas import Cas
from .cells import CellBuilder
from .changes import Changes, column_as_read
from .declaring import declare_types, infer, mapped_types
from .headers import header_blocks
from .ids import SOFA_ID, StructureIds
from .render import as_array
from .rows import LayerRows, TypePart, WriteBatch, has_values, is_as_read
from .view import View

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
        if self.cas:
            infer(self.system, self.cas.structures, self.schema)
            ids = self.cas.structures.ids
            self.batches = [
                WriteBatch([view.document], ids[view.sofa]) for view in self.cas.views.values()
            ]
        self.ids = StructureIds(self.cas, len(documents))
        self._cells = CellBuilder(self.system, self.ids, self.blocks)
        self.notes: list[str] = []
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
        first = self.ids.next_ids.copy()
        self.blocks += header_blocks(batch, self.system, self.ids.new_ids)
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
        self.ids.record_members(batch, first)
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
        parts = [self.ids.new_part(rows, mapping, inline_features, table, rows.is_written)]
        for attached_type in attached:
            features = {role: name for role, name in attached_type.roles.items() if role in names}
            holder = table.attachments.get(attached_type.type)
            if features or len(rows.origins_of(holder)):
                is_needed = rows.is_written & has_values(rows, features, holder)
                parts.append(self.ids.new_part(rows, attached_type, features, holder, is_needed))
        return parts

    def _uima_name(self, rows: LayerRows, mapping: TypeMapping, name: str) -> str:
        """Returns a feature's name in the output: in casline's types, a Python keyword gains an
        underscore.
        """
        if not mapping.type.startswith(f"{CASLINE_PACKAGE}.") or name in self._cells.declared(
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
        return any(name in self._cells.declared(type_name) for type_name in set(types) - {None})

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
        block = StructureBlock(
            mapping.type, ids, {}, self._cells.subtypes(part, part.new), edges.tolist()
        )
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
            block.fields |= self._cells.fields(part, name, column.take(part.new), part.new)
        block.fields |= {
            name: cells if len(ids) == rows.size else cells[part.new]
            for name, cells in self._cells.links(part, siblings).items()
        }
        for name, value in mapping.constants.items():
            block.fields[name] = Column.of_text([value]).take(np.zeros(len(ids), np.int64))
        self.blocks.append(block)
        self.ids.record_unindexed(part, block, self.types)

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
            for name, ids in self._cells.links(part, siblings).items():
                if name != "order":
                    changes.link(numbers, name, ids[rows])

    def _patch(
        self, changes: Changes, part: TypePart, name: str, column: AnyColumn, rows: Array
    ) -> None:
        """Records these rows' values of a column as edits to a feature of the file's structures."""
        assert part.table is not None
        if len(rows):
            for feature, cells in self._cells.fields(part, name, column.take(rows), rows).items():
                changes.patches.append(Patch(part.table.origins[rows], feature, cells))

    def changed_members(self) -> dict[str, Array]:
        """Returns the new member ids of each view of the file whose index has changed."""
        assert self.cas and self.changes
        new = {
            name: as_array(self.ids.new_members(batch))
            for name, batch in zip(self.cas.views, self.batches)
        }
        members_by_view = {
            name: self.changes.members(name, new.get(name, NO_ORIGINS)) for name in self.cas.sofas
        }
        return {name: members for name, members in members_by_view.items() if members is not None}
