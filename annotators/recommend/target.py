"""What a request asks suggestions for, and the copy of a document that the recommender reads."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...pipeline import Annotation, Document, Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.data.column import as_text, from_text
from ...pipeline.data.heads import head_indexes
from ...pipeline.typesystem.maps import built_in_maps
from ...pipeline.typesystem.types import ANNOTATION, TOP
from ..parse.trees import set_tree

LABEL_SEPARATOR = "\t"
"""Joins the items of an array feature into one label."""
SOURCE, TARGET = "Governor", "Dependent"
"""The features that hold the ends of every INCEpTION relation."""
_INTERNAL_PACKAGES = ("de.tudarmstadt.ukp.", "org.dkpro.", "uima.")

Offsets = tuple[int, int]


class Suggestion(NamedTuple):
    """A labelled span or relation. An annotator's own annotations take this form too."""

    begin: int
    end: int
    label: str
    """Empty if the feature has no value."""
    confidence: float = 1.0
    source: Offsets | None = None
    """The span that a relation leads from. It leads to the one at `begin` and `end`."""

    @property
    def position(self) -> tuple[int, int, Offsets | None]:
        """Its offsets and those of its source, by which INCEpTION tells annotations apart."""
        return self.begin, self.end, self.source


class TargetFeature(NamedTuple):
    """The UIMA type and feature to suggest values for, and the layer's settings in INCEpTION."""

    layer: str
    feature: str
    anchoring: str = "tokens"
    """`characters`, `singleToken`, `tokens` or `sentences`."""
    crosses_sentences: bool = False

    @property
    def role(self) -> str | None:
        """The token feature, such as `pos` or `deprel`, that this DKPro feature maps to."""
        for attachment in built_in_maps()[0].layers["token"].attached:
            if attachment.type == self.layer and self.feature in attachment.features.values():
                return attachment.role_of(self.feature)
        return None

    @property
    def is_tree(self) -> bool:
        """Whether it is the label of the built-in dependency layer."""
        return self.role == "deprel"


class AllowedLabels:
    """Fits labels to a feature's tagset, if it has one, and to the type of its values."""

    def __init__(self, tags: Collection[str] = (), value_type: type = str) -> None:
        self._tags, self._value_type = frozenset(tags), value_type
        self._tags_by_folded = {tag.casefold(): tag for tag in tags}

    def fit(self, label: str) -> str | None:
        """Returns the label as the tagset spells it, or None if it is not allowed.

        Case is ignored. Where the tagset lacks a subtype such as `nmod:poss`, `nmod` stands in.
        """
        if not label:
            return label
        items = filter(None, map(self._fit_item, label.split(LABEL_SEPARATOR)))
        return LABEL_SEPARATOR.join(items) or None

    def _fit_item(self, label: str) -> str | None:
        """Returns what `fit` does, for a scalar or for one item of an array."""
        try:
            from_text(label, self._value_type)
        except ValueError:
            return None
        if not self._tags or label in self._tags:
            return label
        tags, folded = self._tags_by_folded, label.casefold()
        return tags.get(folded) or tags.get(folded.partition(":")[0])

    def filter(self, suggestions: Iterable[Suggestion]) -> list[Suggestion]:
        """Returns the suggestions whose labels are allowed, as the tagset spells them."""
        fitted = ((suggestion, self.fit(suggestion.label)) for suggestion in suggestions)
        return [old._replace(label=label) for old, label in fitted if label is not None]


@dataclass
class WorkingCopy:
    """One annotator's document, apart from the file that it came in, which may be large."""

    document: Document
    """It has the tokens, the trees, and the scalar features of every layer of spans."""
    target: TargetFeature
    given: list[Suggestion]
    """The annotator's spans or relations in the target's layer. Tokens hold their own labels."""
    argument_layers: list[str] | None = None
    """For a layer of relations, the layers whose spans it may link."""

    @staticmethod
    def of(document: Document, target: TargetFeature) -> "WorkingCopy":
        """Copies a document of a request, and reads the annotations that it has for the target."""
        layers = {
            name: layer
            for name, layer in document.layers.items()
            if layer.tables[0].has_offsets and SOURCE not in layer.features
        }
        copy = copy_with_trees(document, layers)
        features = document.schema.features(target.layer)
        if target.is_tree:
            return WorkingCopy(copy, target, tree_arcs(document), ["token"])
        if target.role:
            return WorkingCopy(copy, target, [])
        annotations = document.select(target.layer)
        if not {SOURCE, TARGET} <= features.keys():
            return WorkingCopy(copy, target, labelled_spans(annotations, target.feature))
        ranges = {features[SOURCE].range, features[TARGET].range}
        if ranges.isdisjoint((ANNOTATION, TOP)):
            argument_layers = sorted(set(map(document.schema.layer_of, ranges)))
        else:  # such a relation may link any of the project's span layers
            custom = (name for name in layers if not name.startswith(_INTERNAL_PACKAGES))
            argument_layers = [name for name in custom if "." in name or name in ("name", "chunk")]
        given = labelled_relations(annotations, target.feature, SOURCE, TARGET)
        return WorkingCopy(copy, target, given, argument_layers)

    @cached_property
    def read_until(self) -> int:
        """The end of the last sentence with an annotation. The annotator may not have read on."""
        if not self.given:
            return 0
        last = max(max(given.end, given.source[1] if given.source else 0) for given in self.given)
        ends = self.document.sentences.end
        return int(np.append(ends, last)[ends.searchsorted(last)])

    def sentence_at(self, offset: int) -> int:
        """Returns how many sentences begin at or before an offset."""
        return int(self._sentence_begins.searchsorted(offset, "right"))

    @cached_property
    def _sentence_begins(self) -> Array:
        return self.document.sentences.begin


def copy_with_trees(document: Document, layers: Mapping[str, Layer]) -> Document:
    """Returns `document.copy(layers)` with the tokens' heads, which that leaves out."""
    copy = document.copy(layers)
    if "head" in document.tokens.features:
        relations = document.tokens.column("deprel").texts()
        set_tree(copy, head_indexes(document), relations)
    return copy


def labelled_spans(layer: Layer, feature: str) -> list[Suggestion]:
    """Returns a layer's annotations with their values of a feature, and any confidences."""
    labels = map(_as_label, layer.values(feature))
    confidences = map(_as_confidence, layer.values("confidence"))
    return list(map(Suggestion, layer.begin.tolist(), layer.end.tolist(), labels, confidences))


def labelled_relations(layer: Layer, feature: str, source: str, target: str) -> list[Suggestion]:
    """Returns the relations of a layer that have both ends, in the features of these names."""
    rows = zip(labelled_spans(layer, feature), layer.values(source), layer.values(target))
    return [
        relation._replace(begin=end.begin, end=end.end, source=(start.begin, start.end))
        for relation, start, end in rows
        if isinstance(start, Annotation) and isinstance(end, Annotation)
    ]


def tree_arcs(document: Document) -> list[Suggestion]:
    """Returns the arcs of the dependency trees. A root's arc leads to itself, as in INCEpTION."""
    tokens = document.tokens
    offsets = list(zip(tokens.begin.tolist(), tokens.end.tolist()))
    heads, labels = head_indexes(document).tolist(), tokens.column("deprel").texts()
    return [
        Suggestion(*token, label or "", _as_confidence(confidence), offsets[head])
        for token, head, label, confidence in zip(
            offsets, heads, labels, tokens.values("deprel_confidence")
        )
        if head >= 0
    ]


def _as_label(value: Any) -> str:
    """Converts a feature's value to a label. An array is sorted and joined into one."""
    if isinstance(value, list):
        return LABEL_SEPARATOR.join(sorted(map(as_text, value)))
    return "" if value is None else as_text(value)


def _as_confidence(value: Any) -> float:
    """Returns a feature's value if it is a probability, and else 1."""
    return value if isinstance(value, float) and 0 <= value <= 1 else 1.0
