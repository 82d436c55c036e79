"""Converts a document's layers to the span, chain and relation layers of WebAnno TSV."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ...cas.rows import items_of
from ...data.annotation import Annotation, Structure
from ...data.column import Column
from ...data.document import Document
from ...data.layer import Layer
from ...data.roles import SEGMENTS, is_shown
from ...typesystem.maps import TypeMapping, built_in_maps
from ...typesystem.schema import dkpro_features
from ...typesystem.types import ANNOTATION, RELATION_ENDS
from ..tokens import relation_ends
from .syntax import CHAIN_FEATURES, CHAINS, RELATIONS, SPANS, LayerDeclaration, Slot, chain_type

Key = tuple[str, int]
"""What identifies an annotation: the name of its table, and its row."""
_ENHANCED_ENDS = ("governor", "dependent")
_DKPRO_MODULES = ("coref", "lexmorph", "metadata", "ner", "segmentation", "semantics", "syntax")
_BUILT_INTO_INCEPTION = (
    *(f"de.tudarmstadt.ukp.dkpro.core.api.{name}." for name in (*_DKPRO_MODULES, "transform")),
    "org.dkpro.core.api.xml.",
)


def key_of(annotation: Structure | None) -> Key | None:
    """Returns the table name and row that identify an annotation, or None for None."""
    return (annotation._table.name, annotation._row) if annotation else None


@dataclass(eq=False, slots=True)
class TsvAnnotation:
    """One annotation to write. The writer fills in its rows and its `[N]`."""

    key: Key | None
    begin: int
    end: int
    values: dict[str, Any]
    ends: tuple[Key | None, Key | None] = (None, None)
    """The governor and the dependent of a relation."""
    token_row: int | None = None
    """For a POS or the like: the row of its token in the table of tokens."""
    units: list[Any] = field(default_factory=list)
    number: int = 0


class TsvLayers:
    """Collects the annotations to write, grouped by UIMA type.

    Each type is declared once, since INCEpTION mixes up two columns of one type.
    """

    def __init__(self, document: Document) -> None:
        self.document, self._types = document, built_in_maps()[0]
        self.held = {*SEGMENTS, "sentence:id"}
        """The layers and features that are written, for the note on the others."""
        self._by_type: dict[str, tuple[LayerDeclaration, list[TsvAnnotation]]] = {}
        self._chain_numbers = itertools.count(1)  # INCEpTION counts across all chain layers
        attached = self._types.layers["token"].attached
        self._pos_type = attached[0].type
        self._dependency_type = self._types.type_of("enhanced")
        self._one_per_token = {mapping.type for mapping in attached if mapping.link}
        for mapping in attached:
            if any(role in document.tokens.features for role in mapping.roles):
                self._add_attached(mapping)
        self._layers = {
            name: layer for name, layer in document.layers.items() if self._is_written(name, layer)
        }
        for name, layer in self._layers.items():
            self._add_layer(name, layer)
        if self._dependency_type in self._by_type:
            self._add_missing_pos()

    def in_header_order(self) -> list[tuple[LayerDeclaration, list[TsvAnnotation]]]:
        """Returns spans, spans with slots, chains and relations, as WebAnno's reader needs them."""

        def rank(layer: tuple[LayerDeclaration, list[TsvAnnotation]]) -> tuple[int, bool]:
            return (SPANS, CHAINS, RELATIONS).index(layer[0].kind), bool(layer[0].slots)

        return sorted(self._by_type.values(), key=rank)

    def undefined_in_inception(self) -> Iterator[str]:
        """Yields the layers and features that a new INCEpTION project lacks."""
        for declared, _ in self.in_header_order():
            names = [f.name if isinstance(f, Slot) else f for f in declared.features]
            known = _built_in_features(declared.type)
            missing = [name for name in names if name not in known]
            if missing or not known:
                yield f"{declared.type} ({', '.join(missing)})" if missing else declared.type
            link_types = dict.fromkeys(slot.link_type for slot in declared.slots)
            yield from (name for name in link_types if not _built_in_features(name))

    def _is_written(self, name: str, layer: Layer) -> bool:
        """Returns whether a layer is written as a layer of WebAnno TSV."""
        is_markup = name == "element" and "name" in layer.features
        # A POS or lemma in a table of its own is not its token's, which INCEpTION refuses.
        is_stray = bool(self._one_per_token & self.document.schema.describe(name).lineage)
        has_type = is_shown(name) or name in self._types.layers
        is_annotation = name not in SEGMENTS and layer.tables[0].has_offsets
        return is_annotation and has_type and not is_markup and not is_stray

    def _merge(self, declared: LayerDeclaration, entries: list[TsvAnnotation]) -> None:
        """Adds features and annotations to the layer of their type, creating it if needed."""
        merged, all_entries = self._by_type.setdefault(declared.type, (declared, []))
        merged.features += [name for name in declared.features if name not in merged.features]
        all_entries += entries

    def _add_attached(self, mapping: TypeMapping) -> None:
        """Adds the annotations that hold features of tokens, such as POS and Dependency."""
        tokens = self.document.tokens
        self.held |= set(mapping.roles)
        columns = {name: tokens.values(role) for role, name in mapping.features.items()}
        if mapping.itemized and self.document.source:
            columns = self._morph_features(mapping, mapping.itemized) | columns
        heads = tokens.any_column("head").values() if mapping.governor else [None] * len(tokens)
        entries = []
        for token, head, *values in zip(tokens, heads, *columns.values()):
            if head or values.count(None) < len(values):
                features = dict(zip(columns, values)) | mapping.constants
                entries.append(_on_token(mapping.type, token, features))
                if mapping.governor:
                    is_root = not head and values == ["root"]
                    entries[-1].ends = key_of(token if is_root else head), key_of(token)
        declared = LayerDeclaration(SPANS, mapping.type, [*sorted([*columns, *mapping.constants])])
        if mapping.governor:
            declared.kind, declared.base = RELATIONS, self._pos_type
        self._merge(declared, entries)

    def _morph_features(self, mapping: TypeMapping, role: str) -> dict[str, list[Any]]:
        """Returns `case`, `number` and so on for each token, where its file had such features."""
        tokens, annotations = self.document.tokens, self.document.select(mapping.type)
        names = [name for name in annotations.scalar_features if name != mapping.features[role]]
        if role in tokens.tables[0].changed:  # the file's values are outdated
            items = items_of(tokens.column(role), set(names)).items()
            return {name: column.texts() for name, column in items if isinstance(column, Column)}
        token_begins, begins = tokens.begin.tolist(), annotations.begin.tolist()
        by_begin = {name: dict(zip(begins, annotations.values(name))) for name in names}
        return {name: list(map(values.get, token_begins)) for name, values in by_begin.items()}

    def _add_missing_pos(self) -> None:
        """Adds a POS without a value where an arc ends on none, since INCEpTION needs one."""
        tags = self._by_type[self._pos_type][1] if self._pos_type in self._by_type else []
        tagged = {entry.token_row for entry in tags}
        ends = {end for arc in self._by_type[self._dependency_type][1] for end in arc.ends}
        untagged = [
            _on_token(self._pos_type, token, {})
            for token in self.document.tokens
            if key_of(token) in ends and token._row not in tagged
        ]
        self._merge(LayerDeclaration(SPANS, self._pos_type, ["PosValue"]), untagged)

    def _type_of(self, name: str) -> str:
        """Returns the type that a layer is declared as. All kinds of dependency share one."""
        type_name = self._types.type_of(name)
        is_dependency = self._dependency_type in self.document.schema.describe(type_name).lineage
        return self._dependency_type if is_dependency else type_name

    def _target_types(self, targets: list[Any]) -> set[str]:
        """Returns the types of these annotations, with "" for one that is not written."""
        names = {target._table.name for target in targets if target}
        written = {"token", *self._one_per_token, *self._layers}
        return {self._type_of(name) if name in written else "" for name in names}

    def _add_layer(self, name: str, layer: Layer) -> None:
        """Adds a document's layer as a chain, relation or span layer, as its features suggest."""
        type_name, mapping = self._type_of(name), self._types.layers.get(name)
        if type_name.endswith("Link") and {*layer.features} <= {"next", *CHAIN_FEATURES}:
            self._merge(
                LayerDeclaration(CHAINS, type_name, list(CHAIN_FEATURES)), list(self._links(layer))
            )
            chain = chain_type(name)
            self.held |= {name, chain, f"{chain}:first", *(f"{name}:{f}" for f in layer.features)}
            return
        uima_names, constants = (mapping.features, mapping.constants) if mapping else ({}, {})
        features = {feature: uima_names.get(feature, feature) for feature in layer.scalar_features}
        if _built_in_features(type_name):  # so that the `id` of brat's entities is left out
            known = self.document.schema.features(type_name)
            features = {feature: column for feature, column in features.items() if column in known}
        declared = LayerDeclaration(SPANS, type_name, [*features.values(), *constants])
        ends = self._declare_relation(declared, layer)
        if not ends:
            declared.features += filter(None, (self._slot(layer, f) for f in layer.features))
            features |= {slot.name: slot.name for slot in declared.slots}
        entries = []
        for annotation in layer:
            values = {column: annotation[feature] for feature, column in features.items()}
            entry = TsvAnnotation(
                key_of(annotation), annotation.begin, annotation.end, values | constants
            )
            if ends:
                entry.ends = key_of(annotation[ends[0]]), key_of(annotation[ends[1]])
            entries.append(entry)
        self._merge(declared, entries)
        self.held |= {name, *(f"{name}:{feature}" for feature in (*features, *(ends or ())))}
        for slot in declared.slots:
            self.held |= {slot.link_type, f"{slot.link_type}:role", f"{slot.link_type}:target"}

    def _declare_relation(self, declared: LayerDeclaration, layer: Layer) -> tuple[str, str] | None:
        """Declares a layer as a relation if all its ends lie in one layer.

        Returns the names of the source and target features, or None if it is no relation.
        """
        if declared.type == self._dependency_type:
            declared.kind, declared.base = RELATIONS, self._pos_type
            return _ENHANCED_ENDS if _ENHANCED_ENDS[0] in layer.features else RELATION_ENDS
        ends = relation_ends(layer)
        bases = self._target_types([target for end in ends or () for target in layer.values(end)])
        if len(bases) != 1 or "" in bases:
            return None
        declared.kind, declared.base = RELATIONS, bases.pop()
        return ends

    def _slot(self, layer: Layer, name: str) -> Slot | None:
        """Returns the slot declaration for a feature with links to written layers, or None."""
        if name in layer.scalar_features:
            return None
        links = [link for value in layer.values(name) if isinstance(value, list) for link in value]
        if not links or not all(isinstance(link, Structure) for link in links):
            return None
        types = self._target_types([link["target"] for link in links]) - {""}
        if not types:
            return None
        return Slot(name, links[0].type_name, types.pop() if len(types) == 1 else ANNOTATION)

    def _links(self, layer: Layer) -> Iterator[TsvAnnotation]:
        """Yields the links of each chain in order, with the chain's number and their position in
        it.
        """
        following = set(layer.any_column("next").values())
        for first in (link for link in layer if link not in following):
            chain, link = next(self._chain_numbers), first
            seen: set[Annotation] = set()
            while link and link not in seen:
                seen.add(link)
                values = {name: link[name] for name in CHAIN_FEATURES} | {"position": len(seen)}
                yield TsvAnnotation(None, link.begin, link.end, values, number=chain)
                link = link["next"]


def _on_token(type_name: str, token: Annotation, values: dict[str, Any]) -> TsvAnnotation:
    """Returns the entry for an annotation that covers exactly one token, such as its POS."""
    return TsvAnnotation(
        (type_name, token._row), token.begin, token.end, values, token_row=token._row
    )


def _built_in_features(type_name: str) -> set[str]:
    """Returns the features of a type that every INCEpTION project has; none for any other type."""
    return set(dkpro_features(type_name)) if type_name.startswith(_BUILT_INTO_INCEPTION) else set()
