"""From a CAS to documents: the mapped layers of a view become columns."""

import itertools
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays.characters import language_of
from ..arrays.kernels import Array
from ..data.column import Column
from ..data.document import Document
from ..data.layer import Layer
from ..errors import CaslineError, suggest
from ..typesystem.maps import (
    HEAD,
    OWN_PACKAGE,
    LayerMap,
    Spelling,
    TypeMap,
    built_in_maps,
    own_role,
)
from ..typesystem.types import ANNOTATION, DOCUMENT_ANNOTATION, SOFA, TypeSystem
from .checks import check, fault
from .declare import known_types
from .offsets import Offsets
from .store import INITIAL_VIEWS, Cas, Structure, values_of

# DKPro still uses the first version's name for this Universal Dependencies tag.
_RENAMED = {"upos": {"CONJ": "CCONJ"}}
PLACE = ("sofa", "begin", "end")


@dataclass
class Lifted:
    """A layer as it was read, to tell later what has changed."""

    spelling: LayerMap
    layer: Layer
    units: Array
    """Each row's begin and end in the file."""
    attached: dict[str, Array] = field(default_factory=dict)
    """For each attached type, each row's structure or None."""


def objects(items: Iterable[object]) -> Array:
    return np.fromiter(items, object)


def lift(cas: Cas, name: str, maps: Sequence[TypeMap] = (), view: str | None = None) -> Document:
    """A view's document. Each layer is read by the first map that finds any of it."""
    cas.index()
    types = known_types(cas)
    check(cas, types)
    if not cas.sofas:
        sofa = Structure.of(SOFA, str(cas.free_id()), {"sofaNum": "1", "sofaID": INITIAL_VIEWS[0]})
        cas.structures.append(sofa)
        cas.index()
    views = Views(cas, types, name, [*maps, *built_in_maps()])
    return views.open(view or views.default()).document


class Views:
    def __init__(self, cas: Cas, types: TypeSystem, name: str, maps: list[TypeMap]) -> None:
        self.cas, self.name, self.maps = cas, name, maps
        self.types = types
        self.lineages = {name: set(self.types.lineage(name)) for name in cas.by_type}
        self.sofas = {sofa.get("sofaID") or INITIAL_VIEWS[0]: sofa for sofa in cas.sofas}
        self.opened: dict[str, View] = {}

    def default(self) -> str:
        with_text = [name for name, sofa in self.sofas.items() if sofa.get("sofaString")]
        initial = [name for name in self.sofas if name in INITIAL_VIEWS]
        if len(with_text) == 1 or (with_text and not initial):
            return with_text[0]
        return [*initial, *self.sofas][0]

    def open(self, name: str) -> "View":
        if name in INITIAL_VIEWS:
            name = next((each for each in self.sofas if each in INITIAL_VIEWS), name)
        if name not in self.sofas:
            raise CaslineError(f"there is no view '{name}'. {suggest(name, self.sofas)}")
        if name not in self.opened:
            self.opened[name] = View(self, self.sofas[name])
        return self.opened[name]


class View:
    """Ties one view's document to the structures that it was read from."""

    def __init__(self, views: Views, sofa: Structure) -> None:
        self.views, self.cas, self.sofa = views, views.cas, sofa
        self.members = set(self.cas.members(sofa))
        self.lifted: dict[str, Lifted] = {}
        self.replaced: set[str] = set()
        self._taken: set[str] = set()
        self.has_text = sofa.get("sofaString") is not None
        document = self.document = Document("", views.name)
        document.text, document.source = sofa.get("sofaString") or "", self
        self._offsets = Offsets(document.points)
        self.headers = self.indexed([DOCUMENT_ANNOTATION])
        languages = [header.get("language") for header in self.headers]
        document.language = next(filter(language_of, languages), None)
        for entry in self.indexed([each.metadata for each in views.maps]):
            document.metadata[entry.get("key") or ""] = entry.get("value") or ""
        self.metadata_keys = set(document.metadata)
        document.types = views.maps[0]
        if self.has_text:
            self._lift_mapped()

    def _lift_mapped(self) -> None:
        layers, maps = self.document.layers, self.views.maps
        zones = self.indexed([name for each in maps for name in each.zones])
        if zones:
            layers["zone"] = self._spans(zones)[0]
        for types in maps:
            for role in [role for role in types.layers if role not in layers]:
                prefix = f"{OWN_PACKAGE}.{role}."
                extra = [own_role(name) for name in self.cas.by_type if name.startswith(prefix)]
                spelling = types.spell(role, extra)
                if found := self.indexed([spelling.type, *spelling.also], spelling.ignore):
                    layers[role] = self._lift(role, spelling, found)
                    if role == "token" or (role == "sentence" and "token" not in layers):
                        self.document.types = types
        for name in self.cas.by_type:
            if name.startswith(f"{OWN_PACKAGE}.layer.") and own_role(name) not in layers:
                layers[own_role(name)] = self._lift_type(own_role(name), name)

    def indexed(
        self, types: Iterable[str], ignore: Iterable[str] = (), besides: Container[object] = ()
    ) -> list[Structure]:
        """This view's structures of these types and their subtypes."""
        wanted, unwanted = set(types), set(ignore)
        return [
            structure
            for name, lineage in self.views.lineages.items()
            if lineage & wanted and not lineage & unwanted
            for structure in itertools.filterfalse(besides.__contains__, self.cas.by_type[name])
            if structure.id in self.members and structure.get("sofa") == self.sofa.id
        ]

    def _spans(self, structures: list[Structure]) -> tuple[Layer, Array]:
        units = _units(structures)
        for row in np.flatnonzero(units[:, 0] > units[:, 1])[:1]:
            raise fault(structures[row], "it ends before it begins")
        order = np.lexsort((-units[:, 1], units[:, 0]))
        units = units[order]
        begin, end = self._offsets.points(units[:, 0]), self._offsets.points(units[:, 1], True)
        return Layer(self.document.text, begin, end, {}, objects(structures)[order]), units

    def _lift(self, name: str, spelling: LayerMap, structures: list[Structure]) -> Layer:
        layer, units = self._spans(structures)
        lifted = self.lifted[name] = Lifted(spelling, layer, units)
        self._read_features(layer, spelling, layer.row_origins().tolist())
        for part in spelling.attached:
            if attached := self._attached(part, layer.row_origins().tolist(), units):
                lifted.attached[part.type] = objects(attached)
                self._read_features(layer, part, attached)
        return layer.take(slice(None))

    def _attached(
        self, part: Spelling, rows: list[Structure], units: Array
    ) -> list[Structure | None]:
        """Each row's annotation of a type: the one it links to, or else one at its offsets."""
        by_id = self.cas.by_id
        found: list[Structure | None] = [None] * len(rows)
        if part.link and any(part.link in used for used in self.cas.used.values()):
            found = [by_id.get(id or "") for id in values_of(rows, part.link)]
        loose = [
            each
            for each in reversed(self.indexed([part.type], besides=set(found)))
            if all(each.get(key) in (None, value) for key, value in part.constants.items())
        ]
        if part.dependent:
            by_token = {each.get(part.dependent): each for each in loose}
            found = [by_token.get(row.id) for row in rows]
        elif loose:
            by_span = dict(zip(map(tuple, _units(loose).tolist()), loose))
            found = [f or by_span.pop(tuple(span), None) for f, span in zip(found, units.tolist())]
        return found if any(found) else []

    def _read_features(
        self, layer: Layer, spelling: Spelling, rows: Sequence[Structure | None]
    ) -> None:
        types = self.views.types
        names = {row.type for row in rows if row}
        self._taken |= names
        declared = {key: value for name in names for key, value in types.features(name).items()}
        for role, feature in spelling.features.items():
            texts = [row.get(feature) if row else None for row in rows]
            if role == spelling.subtype_by:
                implied = {name: value for value, name in spelling.subtypes.items()}
                texts = [t or (implied.get(r.type) if r else None) for t, r in zip(texts, rows)]
            if renamed := _RENAMED.get(role):
                texts = [renamed.get(text or "", text) for text in texts]
            if role in ("pos", "upos", "lemma", "stem"):
                texts = [text or None for text in texts]
            kind = types.kind(declared[feature].range) if feature in declared else None
            column = Column.of_text(texts, kind or _OWN_KINDS.get(role, str))
            if column.table.values:
                layer.features[role] = _checked(column)
        if spelling.governor:
            anchors = dict(zip((row.id for row in layer.row_origins()), layer.anchors().tolist()))
            heads = [anchors.get(row.get(spelling.governor or "")) if row else None for row in rows]
            pairs = zip(heads, layer.anchors().tolist())
            layer.features[HEAD] = Column.of(None if h is None else h - b for h, b in pairs)

    def _lift_type(self, name: str, type_name: str) -> Layer:
        structures = self.indexed([type_name])
        if type_name == ANNOTATION:  # undeclared types too
            undeclared = [each for each in self.cas.by_type if each not in self.views.types]
            structures += [each for each in self.indexed(undeclared) if each.get("end")]
        names = dict.fromkeys(key for structure in structures for key in structure.names())
        features = {key: key for key in names if key not in PLACE}
        spelling = LayerMap.model_construct(type=type_name, features=features)
        return self._lift(name, spelling, structures)

    def select(self, name: str) -> Layer:
        if not self.has_text or ("." not in name and name not in self.cas.by_type):
            return Layer.empty(self.document.text)
        taken = set(self._taken)
        layer = self._lift_type(name, name)
        self._taken = taken
        if not len(layer):
            del self.lifted[name]
        return layer

    def awaits_tokens(self) -> bool:
        """Whether an annotation that tokens link to stands, with none, where a new token does."""
        tokens, types = self.document.tokens, self.document.types
        parts = types.spell("token", []).attached if types else []
        old = self.lifted["token"].attached.values() if "token" in self.lifted else ()
        taken = {structure for own in old for structure in own.tolist()}
        if not (loose := self.indexed([part.type for part in parts if part.link], besides=taken)):
            return False
        new = tokens.take(~tokens.row_origins().astype(bool))
        spans = self._offsets.units(np.array([new.begin, new.end])).T
        return not set(map(tuple, spans.tolist())).isdisjoint(map(tuple, _units(loose).tolist()))

    def has_grown(self) -> bool:
        """Whether the document has rows or values that were not read."""

        def size(layer: Layer) -> int:
            return len(layer) + sum(int((c.codes >= 0).sum()) for c in layer.features.values())

        layers = {name: layer for name, layer in self.document.layers.items() if name != "zone"}
        read = {name: size(lifted.layer) for name, lifted in self.lifted.items()}
        return any(size(layer) > read.get(name, 0) for name, layer in layers.items())

    def view(self, name: str) -> Document:
        return self.views.open(name).document

    def view_names(self) -> list[str]:
        return list(self.views.sofas)

    def unlifted_types(self) -> list[str]:
        """The types in this view that no role stands for."""
        headers = {header.type for header in self.headers}
        headers |= {each.metadata for each in self.views.maps}
        present = {self.cas.by_id[id].type for id in self.members if id in self.cas.by_id}
        return sorted(present - self._taken - headers - {SOFA})

    def unlifted_features(self) -> list[str]:
        """Of the types that roles stand for, the features in use that none does."""
        found = set()
        for lifted in self.lifted.values():
            main = lifted.spelling
            links = {part.link for part in main.attached}
            for part in (main, *main.attached):
                own = lifted.layer.origins if part is main else lifted.attached.get(part.type)
                known = {*PLACE, *links, *part.features.values(), *part.constants}
                known |= {part.governor, part.dependent}
                for name in {each.type for each in own if each} if own is not None else ():
                    short = part.type.rpartition(".")[2]
                    found |= {f"{short}:{feature}" for feature in self.cas.used[name] - known}
        return sorted(found)

    def forget(self, role: str) -> None:
        self.replaced.add(role)


_OWN_KINDS: dict[str, type] = {"confidence": float, HEAD: int}


def _checked(column: Column) -> Column:
    """Values that do not fit their declared range are still text."""
    try:
        for value in column.table.values:
            column.table.kind(value)
    except ValueError:
        column.table.kind = str
    return column


def _units(structures: list[Structure]) -> Array:
    try:
        edges = [[int(v or 0) for v in values_of(structures, name)] for name in ("begin", "end")]
        return np.array(edges, np.int64).T
    except (ValueError, OverflowError):
        raise fault(structures[0], "this type's begin and end are not offsets") from None
