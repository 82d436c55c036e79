"""A CAS as its file spelled it: every structure, with its id and its values as text."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .typesystem import SOFA, TypeSystem

VIEW = "uima.cas.View"
NULL = "uima.cas.NULL"
INITIAL_VIEWS = ("_InitialView", "_DefaultTextSofaName")


class Child(NamedTuple):
    """A feature value that is written as a child element."""

    name: str
    text: str
    is_reference: bool = False
    markup: str = ""
    """The element itself, where it is more than a value."""


class Structure:
    __slots__ = ("attributes", "children", "id", "line", "type")

    def __init__(
        self,
        type: str,
        id: str,
        attributes: dict[str, str],
        children: tuple[Child, ...] = (),
        line: int = 0,
    ) -> None:
        self.type = type
        self.id = id
        self.attributes = attributes
        self.children = children
        self.line = line

    def get(self, name: str) -> str | None:
        """A feature's value; several child elements are joined by spaces."""
        value = self.attributes.get(name)
        if value is None and self.children and (texts := self.texts(name)):
            return " ".join(texts)
        return value

    def texts(self, name: str) -> list[str]:
        return [child.text for child in self.children if child.name == name]

    def items(self, name: str) -> list[str]:
        """The elements of an array or list that is written in place."""
        return self.attributes[name].split() if name in self.attributes else self.texts(name)

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.attributes, *(child.name for child in self.children)]))

    def set(self, name: str, value: str | None) -> None:
        self.children = tuple(child for child in self.children if child.name != name)
        if value is None:
            self.attributes.pop(name, None)
        else:
            self.attributes[name] = value

    def copy(self) -> "Structure":
        return Structure(self.type, self.id, dict(self.attributes), self.children, self.line)

    @property
    def place(self) -> str:
        line = f"line {self.line}: " if self.line else ""
        return f"{line}{self.type.rpartition('.')[2]}{f' {self.id}' if self.id else ''}"


@dataclass
class Cas:
    structures: list[Structure] = field(default_factory=list)
    views: list[Structure] = field(default_factory=list)
    declared: TypeSystem = field(default_factory=TypeSystem)
    xml_version: str = "1.0"
    prefixes: dict[str, str] = field(default_factory=dict)
    root_attributes: dict[str, str] = field(default_factory=dict)
    extensions: list[str] = field(default_factory=list)
    """Elements of XMI itself, such as `xmi:Documentation`, as markup."""
    by_id: dict[str, Structure] = field(default_factory=dict)
    by_type: dict[str, list[Structure]] = field(default_factory=dict)
    used: dict[str, set[str]] = field(default_factory=dict)
    """For each type, the features that any of its structures has."""

    def index(self) -> None:
        self.by_id = {structure.id: structure for structure in self.structures if structure.id}
        self.by_type = {}
        for structure in self.structures:
            self.by_type.setdefault(structure.type, []).append(structure)
        for name, structures in self.by_type.items():
            used = self.used[name] = {c.name for each in structures for c in each.children}
            used.update(*[each.attributes for each in structures])

    @property
    def sofas(self) -> list[Structure]:
        return self.by_type.get(SOFA, [])

    def view_of(self, sofa: Structure) -> Structure | None:
        """The element that lists a sofa's members. One that names no sofa is the initial one's."""
        named = [view for view in self.views if view.get("sofa") == sofa.id]
        if not named and sofa.get("sofaID") in INITIAL_VIEWS:
            named = [view for view in self.views if view.get("sofa") in (None, "0")]
        return named[0] if named else None

    def members(self, sofa: Structure) -> list[str]:
        view = self.view_of(sofa)
        return view.items("members") if view else []

    def free_id(self) -> int:
        return max(map(int, self.by_id), default=0) + 1

    def references(self, types: TypeSystem) -> Iterator[tuple[Structure, str, list[str]]]:
        """Each structure, feature and list of ids, for the features that `types` knows as such."""
        for type_name, structures in self.by_type.items():
            features = types.features(type_name)
            used = [name for name in features if name in self.used[type_name]]
            for name in [name for name in used if types.holds_ids(features[name])]:
                for structure in structures:
                    if ids := structure.items(name):
                        yield structure, name, ids
