"""Arrays and lists: XMI writes most of them in place, XCAS and JSON as structures of their own."""

from ..errors import CaslineError
from ..typesystem.types import ARRAYS, LISTS, STRING, TOP
from .declare import known_types
from .store import Cas, Child, Structure

BYTE_ARRAY = "uima.cas.ByteArray"


def set_items(structure: Structure, name: str, collection: str, items: list[str]) -> None:
    """Writes an array or list in place, as Java does."""
    element = ARRAYS.get(collection) or LISTS[collection]
    if element == STRING and items:
        structure.set(name, None)
        structure.children += tuple(Child(name, item) for item in items)
    elif collection == BYTE_ARRAY:
        try:
            structure.set(name, bytes(int(item) & 255 for item in items).hex().upper())
        except ValueError:
            raise CaslineError(f"{structure.place}: not an array of bytes. Correct it.") from None
    else:
        structure.set(name, " ".join(item or "0" if element == TOP else item for item in items))


def items_of(structure: Structure, name: str, collection: str) -> list[str]:
    if collection == BYTE_ARRAY:
        return [str(byte) for byte in bytes.fromhex(structure.get(name) or "")]
    return structure.items(name)


def inline_collections(cas: Cas) -> None:
    """Moves each array or list into the feature that owns it."""
    cas.index()
    types = known_types(cas)
    absorbed: set[str] = set()
    for type_name, structures in cas.by_type.items():
        for name, feature in {} if type_name in ARRAYS else types.features(type_name).items():
            if feature.shared or not (feature.range in ARRAYS or feature.range in LISTS):
                continue
            for structure in structures:
                if (target := structure.get(name)) is not None:
                    items, used = _collect(cas, structure, target)
                    absorbed |= used
                    if target == "0":
                        structure.set(name, None)
                    else:
                        set_items(structure, name, feature.range, items)
    # One that is also indexed, or that something else refers to, stays as well.
    needed = {id for view in cas.views for id in view.items("members")}
    needed |= {id for s, _, ids in cas.references(types) if s.id not in absorbed for id in ids}
    pending = list(needed & absorbed)
    while pending:
        absorbed.discard(id := pending.pop())
        pending += absorbed.intersection(cas.by_id[id].items("tail"))
    cas.structures = [each for each in cas.structures if each.id not in absorbed]


def _collect(cas: Cas, owner: Structure, target: str) -> tuple[list[str], set[str]]:
    items: list[str] = []
    used: set[str] = set()
    while target != "0" and target not in used:
        node = cas.by_id.get(target)
        if node is None:
            raise CaslineError(f"{owner.place}: refers to id {target}, which nothing has.")
        used.add(target)
        if node.type in ARRAYS:
            return items_of(node, "elements", node.type), used
        if "NonEmpty" in node.type:
            items.append(node.get("head") or "")
        target = node.get("tail") or "0"
    return items, used
