"""A document's layers as WebAnno TSV sees them: spans, chains and relations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...data.annotation import Annotation, Structure
from ...data.document import Document
from ...data.layer import Layer
from ...data.roles import SEGMENTS, is_shown
from ...typesystem.maps import Spelling, built_in_maps
from ...typesystem.types import ANNOTATION
from ..tokens import relation_ends
from .spelling import CHAIN_FEATURES, CHAINS, RELATIONS, SPANS, Declared, Slot


@dataclass(eq=False)
class Entry:
    key: Any
    """What a reference to it is."""
    begin: int
    end: int
    values: list[Any]
    ends: tuple[Any, Any] | None = None
    units: list[Any] = field(default_factory=list)
    number: int = 0


class Layers:
    def __init__(self, document: Document) -> None:
        self.document, self.types = document, built_in_maps()[0]
        self.found: list[tuple[Declared, list[Entry]]] = []
        self.held = {*SEGMENTS, "sentence:id"}
        for spelling in self.types.layers["token"].attached:
            self._add_attached(spelling)
        for name, layer in document.layers.items():
            if name not in SEGMENTS and is_shown(name) and layer.tables[0].has_offsets:
                self._add_layer(name, layer)
        self.found.sort(key=lambda pair: (SPANS, CHAINS, RELATIONS).index(pair[0].kind))

    def _add_attached(self, spelling: Spelling) -> None:
        tokens, roles = self.document.tokens, spelling.features
        if not any(role in tokens.features for role in spelling.roles):
            return
        self.held |= set(spelling.roles)
        columns = {name: tokens.values(role) for role, name in roles.items()}
        columns |= {name: [value] * len(tokens) for name, value in spelling.constants.items()}
        if self.document.source and spelling.itemized:  # which may have more than its one role
            columns = self._by_token(self.document.select(spelling.type)) | columns
        declared, entries = Declared(SPANS, spelling.type, sorted(columns)), []
        heads = tokens.any_column("head").values() if spelling.governor else [None] * len(tokens)
        for row, (token, head) in enumerate(zip(tokens, heads)):
            values = [columns[name][row] for name in sorted(columns)]
            if head is not None if spelling.governor else any(each is not None for each in values):
                ends = (head, token) if spelling.governor else None
                entries.append(Entry(None, token.begin, token.end, values, ends))
        if spelling.governor:
            declared.kind, declared.base = RELATIONS, self.types.layers["token"].attached[0].type
        self.found.append((declared, entries))

    def _by_token(self, layer: Layer) -> dict[str, list[Any]]:
        begins = self.document.tokens.begin.tolist()
        by_begin = {
            name: dict(zip(layer.begin.tolist(), layer.values(name))) for name in layer.features
        }
        return {name: list(map(own.get, begins)) for name, own in by_begin.items()}

    def _add_layer(self, name: str, layer: Layer) -> None:
        type_name, spelling = self.types.type_of(name), self.types.layers.get(name)
        scalars = layer.scalar_features
        if type_name.endswith("Link") and {*layer.features} <= {"next", *CHAIN_FEATURES}:
            self.found.append(
                (Declared(CHAINS, type_name, list(CHAIN_FEATURES)), list(_links(layer)))
            )
            chain = f"{name.removesuffix('Link')}Chain"
            self.held |= {name, chain, f"{chain}:first", *(f"{name}:{f}" for f in layer.features)}
            return
        slots = [slot for each in layer.features if (slot := _slot(layer, each))]
        names, ends = [*scalars, *(slot.name for slot in slots)], relation_ends(layer)
        features = [spelling.features.get(each, each) if spelling else each for each in scalars]
        declared = Declared(SPANS, type_name, [*features, *slots])
        entries = [Entry(a, a.begin, a.end, [a[each] for each in names]) for a in layer]
        bases = {self._type_of(a[end]) for a in layer for end in ends or ()}
        if ends and len(bases) == 1:
            declared.kind, declared.base, names = RELATIONS, bases.pop(), [*names, *ends]
            for entry in entries:
                entry.ends = entry.key[ends[0]], entry.key[ends[1]]
        self.found.append((declared, entries))
        self.held |= {name, *(f"{name}:{each}" for each in names)}
        self.held |= {f"{s.link_type}{part}" for s in slots for part in ("", ":role", ":target")}

    def _type_of(self, annotation: Annotation | None) -> str:
        return self.types.type_of(annotation._table.name) if annotation else ""


def _slot(layer: Layer, name: str) -> Slot | None:
    lists = [value for value in layer.any_column(name).values() if isinstance(value, list)]
    links = [link for own in lists for link in own]
    if not links or not all(isinstance(link, Structure) and link["target"] for link in links):
        return None
    targets = {link["target"].type_name for link in links}
    return Slot(name, links[0].type_name, targets.pop() if len(targets) == 1 else ANNOTATION)


def _links(layer: Layer) -> Iterator[Entry]:
    following = set(layer.any_column("next").values())
    for chain, link in enumerate((each for each in layer if each not in following), 1):
        seen: set[Any] = set()
        while link and link not in seen:
            seen.add(link)
            values = [link[name] for name in CHAIN_FEATURES]
            yield Entry(link, link.begin, link.end, [*values, f"{chain}-{len(seen)}"], number=chain)
            link = link["next"]
