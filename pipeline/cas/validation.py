"""The checks that an XMI file's feature structures form a usable CAS."""

from collections import Counter

import numpy as np

from ..errors import CaslineError
from ..files.xml import is_type_name
from ..typesystem.schema import Schema
from ..typesystem.types import SOFA
from .scanner import IS_ATTRIBUTE, IS_CHILD, MISSING, SLOT, read_number_lists
from .structures import PLAIN_ID, REMEDY, VIEW, Structures


def fault(structures: Structures, number: int, problem: str) -> CaslineError:
    """Returns an error that names a structure's place in the file, the problem and the remedy."""
    return CaslineError(f"{structures.place(number)}: {problem}. {REMEDY}")


def check(structures: Structures, schema: Schema) -> None:
    """Raises an error if the file has an invalid type name, a bad id or a dangling reference."""
    for name in structures.used:
        if not is_type_name(name):
            raise fault(structures, structures.of_types([name])[0], f"'{name}' cannot name a type")
    _check_ids(structures)
    _check_references(structures, schema)


def _check_ids(structures: Structures) -> None:
    """Raises an error for an invalid or duplicate id, or for a sofa without its own id and name."""
    numbers = structures.of_types(structures.used)
    numbers = numbers[structures.ids[numbers] != MISSING]
    ids = structures.ids[numbers]
    for number in numbers[(ids <= 0) | (ids >= 10**10)][:1]:
        raise fault(structures, number, "an id must be a positive whole number")
    firsts = structures.with_ids(ids)
    for at in np.flatnonzero(firsts != numbers)[:1]:
        raise fault(
            structures, numbers[at], f"duplicate id, first used by {structures.place(firsts[at])}"
        )
    sofas = structures.of_types([SOFA]).tolist()
    names = Counter(structures.text(sofa, "sofaID") for sofa in sofas)
    for sofa in sofas:
        if structures.ids[sofa] <= 0 or names[structures.text(sofa, "sofaID")] > 1:
            raise fault(structures, sofa, "a sofa needs an id and a sofaID of its own")


def _check_references(structures: Structures, schema: Schema) -> None:
    """Raises an error if a declared reference or a view names an id that no structure has."""
    names, slots = structures.slot_names, structures.slots
    id_features = {name: schema.describe(name).id_features for name in structures.tags_of if name}
    if VIEW in id_features:
        id_features[VIEW] |= {"members"}
    holds_ids = np.array(
        [
            kind in (IS_ATTRIBUTE, IS_CHILD) and name in id_features.get(names[owner], ())
            for name, kind, owner in zip(names, slots.kinds, slots.owners)
        ],
        np.bool_,
    )
    is_reference = holds_ids.take(structures.entries[:, SLOT])
    ids, entries = read_number_lists(
        structures.array, structures.entries, np.flatnonzero(is_reference)
    )
    # What the kernel cannot settle is looked at one by one: other spellings, and child elements.
    suspects = set(entries[(structures.with_ids(ids) < 0) & (ids != 0)].tolist())
    if structures.has_children and b"href" in structures.data:
        children = np.flatnonzero(structures.is_child(np.arange(len(structures.entries))))
        suspects.update(entry for entry in children.tolist() if structures.child(entry)[1])
    places = {
        (structures.owner_of(suspect), names[structures.entries[suspect, SLOT]])
        for suspect in suspects
    }
    for number, feature in sorted(places):
        listed = (structures.text(number, feature) or "").split()
        values = np.array([int(id) if PLAIN_ID.fullmatch(id) else -1 for id in listed], np.int64)
        for at in np.flatnonzero((structures.with_ids(values) < 0) & (values != 0))[:1]:
            if structures.type_of(number):
                problem = f"'{feature}' refers to id {listed[at][:20]}, which nothing has"
                raise fault(structures, number, problem)
