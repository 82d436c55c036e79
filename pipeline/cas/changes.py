"""Edits to the feature structures of a file: new values, new types and deletions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..arrays.kernels import Array
from ..data.column import AnyColumn, Column, concatenate
from ..data.table import FINAL, Attachment, Table, subtypes_of
from ..typesystem.types import FS_ARRAY, INFERRED, RELATION_ENDS, SOFA, TypeSystem, element_range
from .blocks import Cells, Lists, Patch, StructureBlock, cells_at
from .cas import Cas
from .headers import header_patches, stale_metadata
from .offsets import Offsets
from .rows import TypePart
from .scanner import FIRST_ENTRY, read_number_lists
from .structures import PLAIN_ID, Structures
from .values import PLACE
from .view import View


class Changes:
    """The edits to apply when a CAS file is written again.

    The structures as read stay untouched.
    """

    def __init__(self, cas: Cas, system: TypeSystem) -> None:
        self.cas, self.structures, self.system = cas, cas.structures, system
        self.patches: list[Patch] = []
        self.retyped: dict[int, str] = {}
        self.is_deleted = np.zeros(len(cas.structures), np.bool_)
        self.is_unlisted = np.zeros(len(cas.structures), np.bool_)
        """The structures that leave their view's index, but stay in the file."""
        self.listed: dict[str, list[int]] = {}
        """For each view, the ids of structures that join it."""

    def update_original(self, table: Table) -> None:
        """Applies masking and removals to the original of a layer that another type map writes
        anew.
        """
        holders = [table, *table.attachments.values()]
        for role, masked in table.masked.items():
            holder = next(
                (
                    attached
                    for attached in holders[1:]
                    if attached.mapping and role in attached.mapping.roles
                ),
                table,
            )
            rows = np.array(sorted(masked))
            rows = rows[rows < len(holder.origins)]
            rows = rows[holder.origins[rows] >= 0]
            values = table.column(role).take(rows)
            feature = holder.mapping.roles.get(role, role) if holder.mapping else role
            cells = values if isinstance(values, Column) else Column.unset(len(rows))
            self.patches.append(Patch(holder.origins[rows], feature, cells))
        if table.flags is None:
            return
        is_removed = table.removed_mask()
        # With rows left, the layer was redone, which leaves the original as it is.
        removed = np.flatnonzero(is_removed if is_removed.all() else table.has_flag(FINAL))
        for holder in holders:
            numbers = holder.origins[np.isin(np.arange(len(holder.origins)), removed)]
            self.is_deleted[numbers[numbers >= 0]] = True

    def _update_text(self, view: View) -> None:
        """Records a changed sofa string, and the UTF-16 offsets that move with it."""
        text = view.document.text
        if text == (self.cas.texts[view.sofa] or ""):
            return
        self.patches.append(Patch(np.array([view.sofa]), "sofaString", Column.of_text([text])))
        # An emoji is two UTF-16 units and what replaces it may be one, so later offsets move.
        numbers, offsets = (
            np.flatnonzero(view.is_in_view & ~self.cas.has_bad_offsets),
            Offsets.of(text),
        )
        for name, points in zip(("begin", "end"), view.points(numbers)):
            new = offsets.units(points)
            is_moved = new != view.offsets.units(points)
            if is_moved.any():
                self.patches.append(Patch(numbers[is_moved], name, new[is_moved].astype(np.int64)))

    def retype(self, part: TypePart, rows: Array) -> None:
        """Gives these rows' structures the subtype for their new value.

        An attached annotation, such as a POS, loses the other features, which spoke of its old tag.
        Any other is retyped only if it has the subtype for its old value, as Person is for PER.
        """
        assert part.table is not None
        mapping, role = part.mapping, part.mapping.subtype_by or ""
        new_types = subtypes_of(mapping, part.rows.column(role).take(rows)).texts()
        old_values = column_as_read(part.table, role).take(rows) if part.is_main else None
        still_valid = {*PLACE, *mapping.roles.values(), *mapping.constants, mapping.dependent}
        stale: dict[str, list[int]] = {}
        for place, number in enumerate(part.table.origins[rows].tolist()):
            old, new = self.structures.type_of(number), new_types[place] or mapping.type
            if old_values is not None:
                if old == mapping.type or old != mapping.subtype_for(old_values[place]):
                    continue
                still_valid = {*PLACE, *self.system.features(new)}
            if new != old:
                self.retyped[number] = new
                for feature in self.structures.used[old] - still_valid:
                    stale.setdefault(feature, []).append(number)
        for feature, owners in sorted(stale.items()):
            self.patches.append(Patch(np.array(owners), feature, Column.unset(len(owners))))

    def reindex(self, view: View, part: TypePart, current: Array) -> None:
        """Makes the view index exactly the `current` annotations of a replaced feature, deleting
        others.
        """
        listed = view.listed([part.mapping.type])
        for feature, value in part.mapping.constants.items():
            texts = self.structures.column(listed, feature).texts()
            listed = listed[np.array([text in (None, value) for text in texts], np.bool_)]
        self.is_deleted[np.setdiff1d(listed, current)] = True
        owners = part.rows.table.origins
        is_apart = np.isin(self.cas.location[1, current], np.flatnonzero(~view.is_listed[owners]))
        joining = self.structures.ids[current[~view.is_listed[current] & ~is_apart]]
        self.listed.setdefault(view.name, []).extend(joining.tolist())

    def link(self, numbers: Array, name: str, ids: Array) -> None:
        """Points a reference feature of these structures at these ids, where that is a change.

        An id of -1 changes nothing.
        """
        is_new = (ids >= 0) & (ids != self.structures.plain_numbers(numbers, name))
        if is_new.any():
            self.patches.append(Patch(numbers[is_new], name, ids[is_new]))

    def finish(self, new: Sequence[StructureBlock]) -> list[str]:
        """Completes the edits: text, metadata, dangling references and unreachable structures.

        Returns notes on what was removed.
        """
        for view in self.cas.views.values():
            self._update_text(view)
            self.patches += header_patches(view)
            self.is_deleted[stale_metadata(view)] = True
        notes = self._drop_dangling() if self.is_deleted.any() else []
        unreachable = newly_unreachable(self.cas, self.system, self.is_deleted, self.patches, new)
        self.is_deleted[unreachable] = True
        is_done: dict[str, Array] = {}
        patches = []
        for numbers, feature, cells in self.patches:  # of two for one value, the first stands
            done = is_done.setdefault(feature, self.is_deleted.copy())
            rows = np.flatnonzero(~done[numbers])
            if not (numbers[1:] > numbers[:-1]).all():
                rows = rows[np.sort(np.unique(numbers[rows], return_index=True)[1])]
            done[numbers] = True
            if len(rows):
                patches.append(Patch(numbers[rows], feature, cells_at(cells, rows)))
        self.patches = patches
        return notes

    def _drop_dangling(self) -> list[str]:
        """Deletes the relations that lost an end, and unsets other references to deleted
        structures.

        Returns notes on both.
        """
        structures = self.structures
        notes = self._keep_possibly_referenced()
        for type_name, name in self._features_with_ids():
            if name in RELATION_ENDS:
                numbers = self._unpatched(type_name, name)
                targets = structures.targets(numbers, name)
                self.is_deleted[numbers[(targets >= 0) & self.is_deleted[targets]]] = True
        deleted_ids, touched = self._deleted_ids(), []
        for type_name, name in self._features_with_ids():
            referring = self._referring(type_name, name, deleted_ids)
            if referring:
                feature = self.system.features(type_name)[name]
                cells: Cells = Column.unset(len(referring))
                if element_range(feature) and not feature.shared:
                    cells = Lists(
                        feature.range,
                        [[id for id in ids if id not in deleted_ids] for ids in referring.values()],
                    )
                self.patches.append(Patch(np.array(list(referring)), name, cells))
                touched.append(f"{type_name}:{name}")
        types = Counter(structures.types(np.flatnonzero(self.is_deleted)).texts())
        if types:
            counts = sorted((name.rpartition(".")[2], count) for name, count in types.items())
            notes.append(f"removed: {', '.join(f'{count} {name}' for name, count in counts)}")
        if touched:
            notes.append(f"references to what was removed were unset: {', '.join(sorted(touched))}")
        return notes

    def _keep_possibly_referenced(self) -> list[str]:
        """Unindexes, instead of deleting, the structures that an undeclared feature may refer to.

        Its value may be an id or a plain number. Returns notes on them.
        """
        deleted_ids, notes = self._deleted_ids(), []
        for type_name, used in sorted(self.structures.used.items()):
            features = self.system.features(type_name)
            guessed = {name for name in features if features[name].description == INFERRED}
            for name in sorted(used & guessed):
                referring = self._referring(type_name, name, deleted_ids)
                if named := deleted_ids & {id for ids in referring.values() for id in ids}:
                    numbers = self.structures.with_ids(np.array(list(named), np.int64))
                    self.is_unlisted[numbers] = True
                    notes.append(
                        f"removed annotations stay outside the view: {type_name}:{name} may refer "
                        "to them; with --type-system they can go"
                    )
        self.is_deleted &= ~self.is_unlisted
        return notes

    def _deleted_ids(self) -> set[str]:
        return set(map(str, self.structures.ids[self.is_deleted].tolist()))

    def _features_with_ids(self) -> list[tuple[str, str]]:
        """Returns the (type, feature) pairs of the file whose values are references."""
        pairs = []
        for type_name, used in self.structures.used.items():
            features = self.system.features(type_name)
            pairs += [
                (type_name, name)
                for name in sorted(used & features.keys())
                if self.system.holds_ids(features[name])
            ]
        return pairs

    def _unpatched(self, type_name: str, name: str) -> Array:
        """Returns the structures of a type that are not deleted and get no new value of this
        feature.
        """
        is_unchanged = self.structures.mask_of([type_name]) & ~self.is_deleted
        for patch in self.patches:
            if patch.feature == name:
                is_unchanged[patch.numbers] = False
        return np.flatnonzero(is_unchanged)

    def _referring(self, type_name: str, name: str, ids: set[str]) -> dict[int, list[str]]:
        """Maps each unchanged structure whose feature has one of these ids to all the ids in that
        feature.
        """
        numbers = self._unpatched(type_name, name)
        pairs = zip(numbers.tolist(), self.structures.column(numbers, name).texts())
        return {
            number: text.split()
            for number, text in pairs
            if text and not ids.isdisjoint(text.split())
        }

    def members(self, name: str, new: Array) -> Array | None:
        """Returns the ids that a view indexes after the edits and with `new`, or None if nothing
        changes.
        """
        is_gone = self.is_deleted | self.is_unlisted
        joining = np.array(self.listed.get(name, ()), np.int64)
        if not len(new) and not len(joining) and not is_gone.any():
            return None
        old = self.cas.members(name)
        if is_gone.any():
            old = old[~np.append(is_gone, False)[self.structures.with_ids(old)]]
        return np.concatenate([old, joining, new])


def column_as_read(table: Table, name: str) -> AnyColumn:
    """Returns a feature's values as the file has them, unset for the rows added since."""
    column = table.reader.read(table, name) if table.reader else Column.unset(0)
    return concatenate([column, Column.unset(len(table) - len(column))])


_NUMBERS = ("begin", "end", "order", "sofa")


def newly_unreachable(
    cas: Cas,
    system: TypeSystem,
    is_deleted: Array,
    patches: list[Patch],
    new: Sequence[StructureBlock],
) -> Array:
    """Returns the numbers of the unindexed structures that lose their last reference in these
    edits.

    A structure that nothing referred to in the file stays.
    """
    structures = cas.structures
    overwritten = {
        patch.feature
        for patch in patches
        if structures.is_used(patch.feature)
        and (structures.find(patch.numbers, patch.feature) >= 0).any()
    }
    if not overwritten and not is_deleted.any():
        return np.zeros(0, np.int64)
    holders = _types_by_reference_feature(structures, system)
    if overwritten.isdisjoint(holders) and not is_deleted.any():
        return np.zeros(0, np.int64)
    is_unindexed = _is_unindexed(cas) & ~is_deleted
    if not is_unindexed.any():
        return np.zeros(0, np.int64)
    targets_of: dict[int, list[int]] = {}
    released = []
    for name, types in holders.items():
        is_cut = is_deleted.copy()
        for patch in patches:
            is_cut[patch.numbers] |= patch.feature == name
        sources, targets = _references(structures, structures.of_types(types), name)
        is_candidate = (targets >= 0) & is_unindexed[targets]
        for source, target in zip(sources[is_candidate].tolist(), targets[is_candidate].tolist()):
            if is_cut[source]:
                released.append(target)
            else:
                targets_of.setdefault(source, []).append(target)
    candidates = _closure(released, targets_of)
    written = [(patch.feature, patch.cells) for patch in patches]
    written += [field for block in new for field in block.fields.items()]
    roots = [source for source in targets_of if source not in candidates]
    for ids in _ids_in(written):
        roots += candidates.intersection(structures.with_ids(ids).tolist())
    return np.array(sorted(candidates - _closure(roots, targets_of)), np.int64)


def _types_by_reference_feature(structures: Structures, system: TypeSystem) -> dict[str, list[str]]:
    """Maps each feature name that may hold references to the types that use it.

    An undeclared feature counts too, since its numbers may be ids.
    """
    holders: dict[str, list[str]] = {}
    for type_name, used in structures.used.items():
        features = system.features(type_name)
        for name in (used & features.keys()).difference(_NUMBERS):
            if system.holds_ids(features[name]) or features[name].description == INFERRED:
                holders.setdefault(name, []).append(type_name)
    return holders


def _is_unindexed(cas: Cas) -> Array:
    """Returns for each structure whether it is in no view's index and part of no layer."""
    structures = cas.structures
    is_unindexed = np.append(structures.mask_of(structures.used.keys() - {SOFA}), False)
    for name in cas.sofas:
        is_unindexed[structures.with_ids(cas.members(name))] = False
    for _, table in cas.tables:
        if isinstance(table, Attachment) or "." not in table.name:
            is_unindexed[table.origins] = False
    return is_unindexed[:-1]


def _references(structures: Structures, numbers: Array, feature: str) -> tuple[Array, Array]:
    """Returns the source and the target of each reference that this feature holds."""
    entries = structures.find(numbers, feature)
    ids, entries = read_number_lists(structures.array, structures.entries, entries[entries >= 0])
    sources = np.searchsorted(structures.elements[:-1, FIRST_ENTRY], entries, "right") - 1
    spelled_otherwise = [
        (source, int(id))
        for source in np.unique(sources[ids < 0]).tolist()
        for id in structures.items(source, feature) or ()
        if PLAIN_ID.fullmatch(id)
    ]
    more_sources, more_ids = np.array(spelled_otherwise, np.int64).reshape(-1, 2).T
    return np.append(sources, more_sources), structures.with_ids(np.append(ids, more_ids))


def _ids_in(fields: Iterable[tuple[str, Cells]]) -> Iterator[Array]:
    """Yields the arrays of ids that these fields may refer to."""
    for name, cells in fields:
        if isinstance(cells, Lists):
            if cells.collection in (FS_ARRAY, "uima.cas.FSList"):
                yield np.array([int(id or 0) for ids in cells.rows for id in ids or ()], np.int64)
        elif not isinstance(cells, Column) and name not in _NUMBERS:
            yield cells.astype(np.int64)


def _closure(starts: list[int], targets_of: dict[int, list[int]]) -> set[int]:
    """Returns all nodes that can be reached from `starts` in a graph, including those."""
    reached, pending = set(starts), list(starts)
    while pending:
        for target in targets_of.get(pending.pop(), ()):
            if target not in reached:
                reached.add(target)
                pending.append(target)
    return reached
