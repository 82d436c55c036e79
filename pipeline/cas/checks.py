"""What makes a CAS unusable, found when it is read."""

import itertools
import re
from collections import Counter

import numpy as np

from ..errors import CaslineError
from ..files.xml import is_name, is_type_name
from ..typesystem.types import ANNOTATION, TypeSystem
from .store import Cas, Structure, values_of

_REMEDY = "Correct the file, or export it again."
_ID = re.compile("[1-9][0-9]{0,9}")
_OFFSET = re.compile(r"\s*[+-]?[0-9]{1,12}\s*")


def fault(structure: Structure, problem: str) -> CaslineError:
    return CaslineError(f"{structure.place}: {problem}. {_REMEDY}")


def check(cas: Cas, types: TypeSystem) -> None:
    for name, structures in cas.by_type.items():
        if not is_type_name(name):
            raise fault(structures[0], f"'{name}' cannot name a type")
        for feature in sorted(itertools.filterfalse(is_name, cas.used[name])):
            raise fault(structures[0], f"'{feature}' cannot name a feature")
    _check_ids(cas)
    _check_references(cas, types)
    _check_offsets(cas, types)


def _check_ids(cas: Cas) -> None:
    for structure in cas.structures if len(cas.by_id) < len(cas.structures) else ():
        if (other := cas.by_id.get(structure.id, structure)) is not structure:
            raise fault(other, f"duplicate id, first used by {structure.place}")
    for id in itertools.filterfalse(_ID.fullmatch, cas.by_id):
        raise fault(cas.by_id[id], "an id must be a positive whole number")
    names = Counter(sofa.get("sofaID") for sofa in cas.sofas)
    for sofa in cas.sofas:
        if not sofa.id or names[sofa.get("sofaID")] > 1:
            raise fault(sofa, "a sofa needs an id and a sofaID of its own")


def _check_references(cas: Cas, types: TypeSystem) -> None:
    def resolve(structures: list[Structure], names: list[str]) -> None:
        for name in names:
            values = values_of(structures, name)
            ids = " ".join(filter(None, dict.fromkeys(values))).split()
            for id in itertools.filterfalse(cas.by_id.__contains__, ids):
                if id != "0":
                    owner = next(
                        s for s, own in zip(structures, values) if id in (own or "").split()
                    )
                    raise fault(owner, f"'{name}' refers to id {id[:20]}, which nothing has")

    resolve(cas.views, ["sofa", "members"])
    for type_name, structures in cas.by_type.items():
        by_href = {child.name for s in structures for child in s.children if child.is_reference}
        known = cas.id_features(type_name, types) if type_name in types else ["sofa"]
        resolve(structures, [*known, *sorted(by_href)])


def _check_offsets(cas: Cas, types: TypeSystem) -> None:
    texts = {sofa.id: sofa.get("sofaString") for sofa in cas.sofas}
    lengths: dict[str | None, int] = {
        sofa: 1 << 40 if text is None else len(text.encode("utf-16-le", "surrogatepass")) // 2
        for sofa, text in texts.items()
    }
    shortest = min(lengths.values(), default=0)
    for type_name, structures in cas.by_type.items():
        if type_name in types and ANNOTATION not in types.lineage(type_name):
            continue
        for name in ("begin", "end"):
            if not _all_within(values := values_of(structures, name), shortest):
                for structure, value in zip(structures, values):
                    _check_offset(structure, name, value, lengths.get(structure.get("sofa")))


def _all_within(values: list[str | None], length: int) -> bool:
    """Settles the usual case without a step for each structure."""
    given = list(filter(None, values))
    is_plain = "".join(given).encode().isdigit() and max(map(len, given)) < 13
    return is_plain and bool(np.fromstring(" ".join(given), np.int64, sep=" ").max() <= length)


def _check_offset(structure: Structure, name: str, value: str | None, length: int | None) -> None:
    if value and length is not None:
        if not _OFFSET.fullmatch(value):
            raise fault(structure, f"{name} is '{value[:20]}', not a number")
        if not 0 <= int(value) <= length:
            raise fault(structure, f"{name} {value} lies outside a text of {length} units")
