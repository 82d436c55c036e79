"""A CAS as its file spelled it: every structure, with its id and its values as text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from sys import intern
from typing import NamedTuple

from ..typesystem.types import SOFA, TypeSystem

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


class Shape:
    """The names of a structure's attributes. Those that have the same ones share it."""

    def __init__(self, names: Iterable[str]) -> None:
        self.places = {intern(name): place for place, name in enumerate(names)}


shape_of = lru_cache(1024)(Shape)


@dataclass(slots=True, eq=False)
class Structure:
    type: str
    id: str
    shape: Shape
    values: list[str]
    children: tuple[Child, ...] = ()
    line: int = 0

    @staticmethod
    def of(type: str, id: str, attributes: dict[str, str], line: int = 0) -> "Structure":
        return Structure(type, id, shape_of(tuple(attributes)), [*attributes.values()], (), line)

    def get(self, name: str) -> str | None:
        """A feature's value; several child elements are joined by spaces."""
        if (place := self.shape.places.get(name)) is not None:
            return self.values[place]
        return " ".join(texts) if self.children and (texts := self.texts(name)) else None

    def texts(self, name: str) -> list[str]:
        return [child.text for child in self.children if child.name == name]

    def items(self, name: str) -> list[str]:
        """The elements of an array or list that is written in place."""
        place = self.shape.places.get(name)
        return self.texts(name) if place is None else self.values[place].split()

    def names(self) -> list[str]:
        return list(dict.fromkeys([*self.shape.places, *(child.name for child in self.children)]))

    def set(self, name: str, value: str | None) -> None:
        self.children = tuple(child for child in self.children if child.name != name)
        attributes = dict(zip(self.shape.places, self.values))
        if value is None:
            attributes.pop(name, None)
        else:
            attributes[name] = value
        self.shape, self.values = shape_of(tuple(attributes)), [*attributes.values()]

    def copy(self) -> "Structure":
        return Structure(self.type, self.id, self.shape, self.values, self.children, self.line)

    @property
    def place(self) -> str:
        line = f"line {self.line}: " if self.line else ""
        return f"{line}{self.type.rpartition('.')[2]}{f' {self.id}' if self.id else ''}"


def values_of(structures: Iterable[Structure], name: str) -> list[str | None]:
    """What `get` gives for each, without a call for each."""
    return [
        s.get(name) if (place := s.shape.places.get(name)) is None else s.values[place]
        for s in structures
    ]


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
            used = self.used[name] = {c.name for s in structures if s.children for c in s.children}
            used.update(*[shape.places for shape in {each.shape for each in structures}])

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

    def id_features(self, type_name: str, types: TypeSystem) -> list[str]:
        """The features in use that `types` knows to hold ids."""
        features, used = types.features(type_name), self.used[type_name]
        return [name for name in features if name in used and types.holds_ids(features[name])]

    def references(self, types: TypeSystem) -> Iterator[tuple[Structure, str, list[str]]]:
        """Each structure, feature and list of ids."""
        for type_name, structures in self.by_type.items():
            for name in self.id_features(type_name, types):
                for structure in structures:
                    if ids := structure.items(name):
                        yield structure, name, ids
