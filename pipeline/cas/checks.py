"""What makes a CAS unusable, found when it is read."""

import re
from collections import Counter

from ..errors import CaslineError
from .store import Cas, Structure
from .typesystem import ANNOTATION, TypeSystem

_REMEDY = "Correct the file, or export it again."
_ID = re.compile("[1-9][0-9]{0,9}")
_OFFSET = re.compile(r"\s*[+-]?[0-9]{1,12}\s*")


def fault(structure: Structure, problem: str) -> CaslineError:
    return CaslineError(f"{structure.place}: {problem}. {_REMEDY}")


def check(cas: Cas, types: TypeSystem) -> None:
    for name, structures in cas.by_type.items():
        if not name.rpartition(".")[2].replace("-", "_").isidentifier():
            raise fault(structures[0], f"'{name}' cannot name a type")
    _check_ids(cas)
    _check_references(cas, types)
    _check_offsets(cas, types)


def _check_ids(cas: Cas) -> None:
    for structure in cas.structures:
        if structure.id and cas.by_id[structure.id] is not structure:
            other = cas.by_id[structure.id]
            raise fault(other, f"duplicate id, first used by {structure.place}")
        if structure.id and not _ID.fullmatch(structure.id):
            raise fault(structure, "an id must be a positive whole number")
    names = Counter(sofa.get("sofaID") for sofa in cas.sofas)
    for sofa in cas.sofas:
        if not sofa.id or names[sofa.get("sofaID")] > 1:
            raise fault(sofa, "a sofa needs an id and a sofaID of its own")


def _check_references(cas: Cas, types: TypeSystem) -> None:
    def resolve(structure: Structure, name: str, ids: list[str]) -> None:
        for target in ids:
            if target not in cas.by_id and target != "0":
                raise fault(structure, f"'{name}' refers to id {target[:20]}, which nothing has")

    for view in cas.views:
        resolve(view, "sofa", view.items("sofa"))
        resolve(view, "members", view.items("members"))
    for structure, name, ids in cas.references(types):
        resolve(structure, name, ids)
    for type_name, structures in cas.by_type.items():
        for structure in structures:
            for child in structure.children:
                if child.is_reference:
                    resolve(structure, child.name, [child.text])
        if type_name not in types:
            for structure in structures:
                resolve(structure, "sofa", structure.items("sofa"))


def _check_offsets(cas: Cas, types: TypeSystem) -> None:
    texts = {sofa.id: sofa.get("sofaString") for sofa in cas.sofas}
    lengths = {
        sofa: 1 << 40 if text is None else len(text.encode("utf-16-le", "surrogatepass")) // 2
        for sofa, text in texts.items()
    }
    for type_name, structures in cas.by_type.items():
        if type_name in types and ANNOTATION not in types.lineage(type_name):
            continue
        for structure in structures:
            length = lengths.get(structure.get("sofa") or "")
            if length is None:
                continue
            for name in ("begin", "end"):
                value = structure.get(name) or "0"
                if not (value.isdecimal() and len(value) < 13) and not _OFFSET.fullmatch(value):
                    raise fault(structure, f"{name} is '{value[:20]}', not a number")
                if not 0 <= int(value) <= length:
                    raise fault(structure, f"{name} {value} lies outside a text of {length} units")
