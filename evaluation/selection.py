"""From `--layer` to the items that are compared: which annotations, and what counts of each."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..annotators.extract.scopes import is_whole_text
from ..pipeline import Annotation, CaslineError, Document, Layer, Structure
from ..pipeline.data.column import as_text
from ..pipeline.data.lookup import (
    feature_names,
    feature_values,
    find_layer,
    is_found_by_value,
    layer_names,
    name_key,
    names_like,
)
from ..pipeline.errors import located, suggest
from ..pipeline.formats.brat.syntax import FRAGMENTS, parse_offsets
from ..pipeline.formats.tokens import relation_ends
from ..pipeline.typesystem.types import DOCUMENT_ANNOTATION
from .matching import Item, Span

log = logging.getLogger("casline")
Items = dict[Item, Structure]
"""A document's items, each with the annotation that it stands for."""
SPAN, RELATION, DOCUMENT_LABEL = "span", "relation", "document label"
_UNSET = "_"
_USUAL_ENDS = ("Governor", "Dependent")
_COMPARED = {SPAN: ["span"], RELATION: ["both ends"], DOCUMENT_LABEL: []}


class LayerChoice(NamedTuple):
    """The layers and features that a name such as `finding,drug:negated,code` asks for."""

    layers: tuple[str, ...]
    features: tuple[str, ...] | None = None
    """None if the name has no colon, so that the default feature counts."""

    @staticmethod
    def parse(name: str) -> "LayerChoice":
        """Splits a name into its layers and its features."""
        before, colon, after = name.partition(":")
        layers, features = (
            tuple(dict.fromkeys(filter(None, map(str.strip, part.split(",")))))
            for part in (before, after)
        )
        if not layers:
            raise CaslineError(f"'{name}' names no layer. Write it as in finding:negated.")
        return LayerChoice(layers, features if colon else None)


class Side(NamedTuple):
    """The documents of the gold or of a pipeline, and what the annotations are called there."""

    documents: Sequence[Document]
    choice: LayerChoice


class Selection(NamedTuple):
    """The items of all sides, and a description of them."""

    items: list[list[Items]]
    """Indexed by side, and then by document."""
    kind: str
    """`SPAN`, `RELATION` or `DOCUMENT_LABEL`; `annotation` for layers of several kinds."""
    compared: list[str]
    """What must be equal in a match, such as `span` and `negated`."""


def annotations_named(document: Document, name: str) -> Layer:
    """Returns what `find_layer` finds; for `document`, the document annotation."""
    with located(document.name):
        return find_layer(document, DOCUMENT_ANNOTATION if is_whole_text(name) else name)


def check_present(documents: Sequence[Document], name: str, owner: str, advice: str = "") -> None:
    """Raises an error that lists the alternatives if no document has such annotations."""
    if not any(len(annotations_named(document, name)) for document in documents):
        names = sorted({name for document in documents for name in layer_names(document)})
        problem = f"{owner} has no '{name}' annotations."
        raise CaslineError(f"{problem} {suggest(name, names)} {advice}".strip())


def select_items(sides: Sequence[Side], default_feature: str = "value") -> Selection:
    """Returns the items of each side. The first side, the gold, decides what kind they are.

    If no feature is asked for, `default_feature` is the label of a single layer that has it.
    """
    items: list[list[Items]] = [[{} for _ in side.documents] for side in sides]
    choice = sides[-1].choice
    readers = [_LayerReader(sides, number, default_feature) for number in range(len(choice.layers))]
    features = list(dict.fromkeys(feature.name for r in readers for feature in r.features))
    for feature in choice.features or ():
        if feature not in features:
            known = [name for reader in readers for name in reader.feature_names()]
            raise CaslineError(
                f"--layer {','.join(choice.layers)}:{feature}: no annotation has that feature. "
                f"They have: {', '.join(sorted(set(known))) or 'none'}."
            )
    for reader in readers:
        for side, by_document in enumerate(items):
            for number, document_items in enumerate(by_document):
                for item, annotation in reader.items(side, number):
                    document_items.setdefault(item, annotation)
    kinds = list(dict.fromkeys(reader.kind for reader in readers))
    places = " or ".join(part for kind in kinds for part in _COMPARED[kind])
    compared = [*filter(None, [places]), *(["layer"] if len(readers) > 1 else []), *features]
    return Selection(items, kinds[0] if len(kinds) == 1 else "annotation", compared)


class _Feature:
    """The values of one feature on all sides, which it spells alike."""

    def __init__(self, names: Sequence[str], layers: list[list[Layer]]) -> None:
        self.name = names[-1]
        self.values = [
            [feature_values(layer, name) for layer in side] for name, side in zip(names, layers)
        ]
        """Indexed by side, document and annotation."""
        present = [[v for row in side for v in row if v not in (None, "")] for side in self.values]
        self.is_set = list(map(bool, present))
        """For each side, whether any of its annotations has the feature."""
        values = [value for side in present for value in side]
        self.is_boolean = all(as_text(value).lower() in ("true", "false") for value in values)
        self._is_number = any(type(value) in (int, float) for value in values)

    def spell(self, value: Any) -> str:
        """Returns a value as part of a label. An absent boolean is false, and 5.0 is 5."""
        if value is None or value == "":
            return "false" if self.is_boolean else _UNSET
        if isinstance(value, list):
            return "|".join(map(self.spell, _in_text_order(value))) or _UNSET
        if isinstance(value, Annotation):
            return "linked"  # where it leads is among the item's spans
        if isinstance(value, Structure):
            scalars = (v for v in _features_of(value) if not isinstance(v, Structure | list))
            return " ".join(as_text(scalar) for scalar in scalars if scalar is not None) or _UNSET
        if self._is_number:
            try:
                return as_text(float(value)).removesuffix(".0")
            except ValueError:
                return as_text(value)
        return as_text(value).lower() if self.is_boolean else as_text(value)


class _LayerReader:
    """Turns the annotations of one of the chosen layers into items, alike for all sides."""

    def __init__(self, sides: Sequence[Side], number: int, default_feature: str) -> None:
        self._names = [side.choice.layers[number] for side in sides]
        self._layers = [
            [annotations_named(document, name) for document in side.documents]
            for side, name in zip(sides, self._names)
        ]
        self._is_one_of_several = len(sides[0].choice.layers) > 1
        gold = [layer for layer in self._layers[0] if len(layer)]
        self._ends = next(filter(None, map(_end_features, gold)), None)
        self._role_orders: dict[frozenset[str], list[str]] = {}
        """For each pair of names that two ends go by, the order in which it was first seen."""
        self.kind = RELATION if self._ends else SPAN
        if gold and not self._ends and all(map(_has_no_span, gold)):
            self.kind = DOCUMENT_LABEL
        if sides[-1].choice.features is None:
            self.features = self._default_features(default_feature) or self._sole_feature(gold)
        else:
            names = zip(*(side.choice.features or () for side in sides))
            features = (_Feature(spellings, self._layers) for spellings in names)
            self.features = [feature for feature in features if any(feature.is_set)]
            self._check_features()
        self._check_ends()

    def _default_features(self, name: str) -> list[_Feature]:
        """Returns the feature that is the label by default, if every side has it."""
        if self._is_one_of_several:
            return []
        feature = _Feature([name] * len(self._layers), self._layers)
        for layer_name, side, is_set in zip(self._names, self._layers, feature.is_set):
            layers = [layer for layer in side if len(layer)]
            if layers and (not is_set or is_found_by_value(layers[0], layer_name)):
                return []
        return [feature] if feature.is_set[0] else []

    def _sole_feature(self, gold: list[Layer]) -> list[_Feature]:
        """Returns a document label's only feature, without which any two labels would match.

        Raises an error if it has several. A structure that refers to spans is compared by those.
        """
        has_references = any(layer.features != layer.scalar_features for layer in gold)
        if self.kind != DOCUMENT_LABEL or self._is_one_of_several or has_references:
            return []
        names = self.feature_names(slice(1))
        if len(names) > 1:
            raise CaslineError(
                f"'{self._names[0]}' has no spans, so name the feature to compare, as in "
                f"--layer {self._names[-1]}:{names[0]}. It has: {', '.join(names)}."
            )
        return [_Feature([name] * len(self._layers), self._layers) for name in names]

    def feature_names(self, sides: slice = slice(None)) -> list[str]:
        """Returns the features that the annotations of these sides have."""
        layers = (layer for side in self._layers[sides] for layer in side)
        return sorted({name for layer in layers for name in feature_names(layer)} - {"id"})

    def _check_features(self) -> None:
        """Reports a feature that only the gold or only the pipeline has, as if it were renamed."""
        for feature in self.features:
            if not feature.is_set[0]:
                problem = f"no gold '{self._names[0]}' has '{feature.name}'"
                known = ", ".join(self.feature_names(slice(1))) or "none"
                advice = f"They have: {known}. --gold-layer says what the gold calls it"
                if not feature.is_boolean:
                    raise CaslineError(f"{problem}. {advice}.")
                log.warning(f"{problem}, so it is false throughout. {advice}")
            elif not feature.is_set[-1] and any(map(len, self._layers[-1])):
                known = ", ".join(self.feature_names(slice(1, None))) or "none"
                log.warning(
                    f"the pipeline set '{feature.name}' on no '{self._names[-1]}'. It set: {known}"
                )

    def _check_ends(self) -> None:
        """Raises an error if the gold has relations, and the pipeline only spans."""
        predicted = [layer for layer in self._layers[-1] if len(layer)]
        if self._ends and predicted and not any(_end_features(p, self._ends) for p in predicted):
            raise CaslineError(
                f"the gold's '{self._names[0]}' are relations, and the pipeline's have no two "
                "ends. Give its rule two features that refer to annotations."
            )

    def items(self, side: int, number: int) -> Iterator[tuple[Item, Structure]]:
        """Yields the item of each annotation in one document, with the annotation."""
        layer = self._layers[side][number]
        ends = _end_features(layer, self._ends) if self._ends else None
        for row, annotation in enumerate(layer):
            values = [feature.values[side][number][row] for feature in self.features]
            if self.kind != DOCUMENT_LABEL:
                spans = self._spans(annotation, ends)
            elif values and all(value is None for value in values):
                continue
            else:  # cTAKES's relations have no span either, but lead to their arguments
                spans = [] if isinstance(annotation, Annotation) else _linked_spans(annotation)
            spans += [span for value in values for span in _linked_spans(value)]
            yield Item(tuple(spans), self._label(values)), annotation

    def _label(self, values: list[Any]) -> str:
        """Returns the label of an annotation that has these values of the features."""
        spelled = [feature.spell(value) for feature, value in zip(self.features, values)]
        if len(spelled) == 1 and not self._is_one_of_several:
            return spelled[0]
        pairs = [f"{feature.name}={text}" for feature, text in zip(self.features, spelled)]
        has_name = self._is_one_of_several or not pairs
        return " ".join([self._names[-1].rpartition(".")[2]] * has_name + pairs)

    def _spans(self, annotation: Structure, ends: tuple[str, str] | None) -> list[Span]:
        """Returns the spans of a relation's source and target, or else the annotation's own.

        Formats differ in where they put a relation itself, so its own span doesn't count.
        """
        targets = [annotation[end] for end in ends or ()]
        if not ends or not all(isinstance(target, Annotation) for target in targets):
            return _linked_spans(annotation)
        roles = annotation["roles"]  # brat's names for the two arguments
        keys = list(map(name_key, roles if isinstance(roles, list) and len(roles) == 2 else ends))
        first_seen = ["arg1", "arg2"] if keys == ["arg2", "arg1"] else keys
        if self._role_orders.setdefault(frozenset(keys), first_seen) != keys:
            targets.reverse()
        # A rule's features `dose` and `drug` are then ordered as the gold's Drug and Dose are.
        types = [name_key(as_text(target["value"] or target.type_name)) for target in targets]
        self._role_orders.setdefault(frozenset(types), types)
        return list(map(span_of, targets))


def _end_features(layer: Layer, preferred: tuple[str, str] | None = None) -> tuple[str, str] | None:
    """Returns the features that hold a relation's source and target; None for other layers."""
    references = set(layer.features) - set(layer.scalar_features)
    for pair in filter(None, (preferred, _USUAL_ENDS)):
        sources, targets = (names_like(name, references) for name in pair)
        if sources and targets:
            return sources[0], targets[0]
    return relation_ends(layer)


def _has_no_span(layer: Layer) -> bool:
    """Returns whether a layer holds structures without offsets, or document annotations."""
    first = layer[0]
    lineage = layer.document.schema.lineage_of(first)
    return not isinstance(first, Annotation) or DOCUMENT_ANNOTATION in lineage


def span_of(annotation: Annotation) -> Span:
    """Returns an annotation's offsets, or those of its fragments if it is discontinuous."""
    written = annotation["fragments"]
    if isinstance(written, str) and FRAGMENTS.fullmatch(written):
        return tuple(offset for pair in sorted(parse_offsets(written)) for offset in pair)
    return annotation.begin, annotation.end


def _features_of(structure: Any) -> list[Any]:
    """Returns the values of a feature structure's features, ordered by their names."""
    return [structure[name] for name in sorted(Layer.of_one(structure).features)]


def _in_text_order(values: list[Any]) -> list[Any]:
    """Returns an array's items in an order that doesn't depend on who listed them."""
    return sorted(values, key=lambda value: (_linked_spans(value), repr(value)))


def _linked_spans(value: Any, depth: int = 2) -> list[Span]:
    """Returns the spans that a value refers to, through up to `depth` structures without any."""
    if isinstance(value, Annotation):
        return [span_of(value)]
    if isinstance(value, list):
        return sorted(span for item in value for span in _linked_spans(item, depth))
    if isinstance(value, Structure) and depth:
        return [span for inner in _features_of(value) for span in _linked_spans(inner, depth - 1)]
    return []
