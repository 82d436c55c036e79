"""What a document's changes mean for the structures that it was read from."""

import itertools
from collections import Counter

import numpy as np

from ..arrays.kernels import Array
from ..typesystem.maps import Spelling
from ..typesystem.types import ARRAYS, INFERRED, LISTS, TypeSystem
from .additions import Rows, governors
from .declare import declare
from .lift import PLACE, Lifted, View, objects
from .store import Cas, Structure

# In DKPro's and INCEpTION's relations, which cannot stand without both ends.
_RELATION_ENDS = ("Governor", "Dependent")


class Edits:
    """Copies of the structures that change, so that the CAS that was read stays as it is."""

    def __init__(self, cas: Cas) -> None:
        self.cas = cas
        self.changed: dict[Structure, Structure] = {}
        self.deleted: set[str] = set()
        self.unlisted: set[str] = set()
        """What leaves its view, but stays in the file."""
        self.indexed: dict[str, list[str]] = {}
        """For each sofa, existing structures that join its view."""

    def edit(self, structure: Structure) -> Structure:
        if structure not in self.changed:
            self.changed[structure] = structure.copy()
        return self.changed[structure]

    def result(self) -> list[Structure]:
        structures = self.cas.structures
        if not self.changed and not self.deleted:
            return structures
        return [self.changed.get(each, each) for each in structures if each.id not in self.deleted]

    def drop_dangling(self, types: TypeSystem) -> list[str]:
        """Unsets references to what was deleted. Returns notes on what that cost."""
        if not self.deleted:
            return []
        notes = self._spare_doubtful(types)
        references = list(self.cas.references(types))
        for structure, name, ids in references:
            if name in _RELATION_ENDS and ids[0] in self.deleted:
                self.deleted.add(structure.id)
        touched: set[str] = set()
        for structure, name, _ in references:
            ids = self.changed.get(structure, structure).items(name)
            if structure.id not in self.deleted and not self.deleted.isdisjoint(ids):
                kept = " ".join(id for id in ids if id not in self.deleted)
                feature = types.features(structure.type)[name]
                many = not feature.shared and (feature.range in ARRAYS or feature.range in LISTS)
                self.edit(structure).set(name, kept if many else None)
                touched.add(f"{structure.type}:{name}")
        if gone := Counter(self.cas.by_id[id].type.rpartition(".")[2] for id in self.deleted if id):
            notes.append(f"removed: {', '.join(f'{n} {name}' for name, n in sorted(gone.items()))}")
        if touched:
            notes.append(f"references to what was removed were unset: {', '.join(sorted(touched))}")
        return notes

    def _spare_doubtful(self, types: TypeSystem) -> list[str]:
        """An undeclared value may be an id or a number. So it stays, as does what it may name."""
        features = set()
        for type_name, structures in self.cas.by_type.items():
            guessed = [k for k, v in types.features(type_name).items() if v.description == INFERRED]
            for structure, name in itertools.product(structures, guessed):
                named = self.deleted.intersection(structure.items(name))
                if named and structure.id not in self.deleted:
                    self.unlisted |= named
                    features.add(f"{type_name}:{name}")
        self.deleted -= self.unlisted
        advice = "may refer to them; with --type-system they can go"
        return [
            f"replaced annotations stay outside the view: {name} {advice}"
            for name in sorted(features)
        ]


class LayerEdits:
    """Matches a layer's rows with the structures that were read, and brings those up to date."""

    def __init__(self, edits: Edits, view: View, lifted: Lifted, rows: Rows) -> None:
        self.edits, self.view, self.lifted, self.rows = edits, view, lifted, rows
        old = lifted.layer
        self.source = self._match()
        """For each row, the row that it was, or -1."""
        self.kept = np.flatnonzero(self.source >= 0)
        rows.units[:, self.kept] = lifted.units[self.source[self.kept]].T
        gone = np.ones(len(old), np.bool_)
        gone[self.source[self.kept]] = False
        self.existing: dict[str, Array] = {}
        for type_name, structures in {
            lifted.spelling.type: old.row_origins(),
            **lifted.attached,
        }.items():
            edits.deleted.update(each.id for each in structures[gone] if each)
            now = self.existing[type_name] = np.append(structures, objects([None]))[self.source]
            rows.ids[type_name] = np.array([int(s.id) if s else -1 for s in now.tolist()], np.int64)

    def _match(self) -> Array:
        old, new = self.lifted.layer, self.rows.layer
        position = {origin: row for row, origin in enumerate(old.row_origins().tolist())}
        source = np.array([position.pop(o, -1) for o in new.row_origins().tolist()], np.int64)
        # A row that was made again keeps its id, so that what pointed to it still does.
        free = {(old.begin[r], old.end[r], old[r]["value"]): r for r in position.values()}
        for row in np.flatnonzero(source < 0).tolist() if free else ():
            source[row] = free.pop((new.begin[row], new.end[row], new[row]["value"]), -1)
        return source

    def apply(self, system: TypeSystem) -> None:
        """Call once the new structures have their ids."""
        main, features = self.rows.spelling, self.rows.layer.features
        added = {role: name for role, name in main.features.items() if role in features}
        added = {
            role: name for role, name in added.items() if role not in self.lifted.layer.features
        }
        if added:
            kinds = {role: features[role].table.kind for role in added}
            declare(system, main.model_copy(update={"features": added}), kinds)
        known = {part.type: part for part in (*self.lifted.spelling.attached, *main.attached)}
        inline = self.lifted.spelling.features | main.features
        self._update(main.model_copy(update={"features": inline}), attached=False)
        for part in known.values():
            redone = not self.view.replaced.isdisjoint(part.features)
            if part.type in self.existing:
                self._update(part, attached=True, redone=redone)
            if redone:
                self._tidy(part)
            if part.link and part.type in self.rows.ids:
                self._link(part)

    def _update(self, part: Spelling, attached: bool, redone: bool = False) -> None:
        layer, structures = self.rows.layer, self.existing[part.type]
        rows = np.flatnonzero(structures.astype(bool))
        new = {role: objects(layer.column(role).take(rows).texts()) for role in part.roles}
        before = self.source[rows]
        old = {r: objects(self.lifted.layer.column(r).take(before).texts()) for r in part.roles}
        if not redone:  # a row that was made again keeps what nothing has given it anew
            again = ~layer.row_origins()[rows].astype(bool)
            for role, values in new.items():
                kept = again & ~values.astype(bool) & (role not in self.view.replaced)
                values[kept] = old[role][kept]
        differs = np.any([new[role] != old[role] for role in new] or [rows < 0], axis=0)
        heads = governors(self.rows) if part.governor else None
        for at in np.flatnonzero(differs | redone).tolist():
            structure = structures[rows[at]]
            if attached and all(values[at] is None for values in new.values()):
                self.edits.deleted.add(structure.id)
                self.rows.ids[part.type][rows[at]] = -1
                continue
            edited = self.edits.edit(structure)
            overwritten = redone or any(old[r][at] not in (None, new[r][at]) for r in new)
            for role, name in part.features.items():
                if overwritten or new[role][at] != old[role][at]:
                    edited.set(name, new[role][at])
            if part.subtype_by in new and overwritten:
                edited.type = part.subtypes.get(new[part.subtype_by][at], part.type)
                own = {*PLACE, *part.features.values()}
                for name in set(edited.names()) - own if edited.type != structure.type else ():
                    edited.set(name, None)  # it spoke of the old tag
            if part.governor and heads is not None and heads[rows[at]] >= 0:
                edited.set(part.governor, str(heads[rows[at]]))

    def _tidy(self, part: Spelling) -> None:
        """After a layer was redone, the view lists exactly the rows' own annotations."""
        current = {each for each in self.existing.get(part.type, ()) if each}
        self.edits.deleted.update(s.id for s in self.view.indexed([part.type]) if s not in current)
        unlisted = sorted(each.id for each in current if each.id not in self.view.members)
        self.edits.indexed.setdefault(self.view.sofa.id, []).extend(unlisted)

    def _link(self, part: Spelling) -> None:
        link = part.link or ""
        owners = self.existing[self.rows.spelling.type][self.kept].tolist()
        for owner, target in zip(owners, self.rows.ids[part.type][self.kept].tolist()):
            current = owner.get(link)
            if target >= 0 and current != str(target):
                self.edits.edit(owner).set(link, str(target))
            elif target < 0 and current in self.edits.deleted:
                self.edits.edit(owner).set(link, None)
