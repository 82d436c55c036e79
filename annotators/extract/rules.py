"""The rules of `regex` and `patterns`, and adding annotations where they match."""

import itertools
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from pydantic import Field

from ...pipeline import CaslineError, Context, Document, Layer
from ...pipeline.arrays.kernels import Array
from ...pipeline.config.settings import StrictSettings
from ...pipeline.errors import suggest
from .scopes import WHOLE_TEXT
from .values import CHECKS, PYTHON_TYPES, ValueType, convert_values, declared_value_type

WHOLE = "0"
_GROUP = re.compile(r"\\([$\\])|\$(?:\{(\w+)(?:\.(\w+))?\}|(\d)|([^\W\d]\w*)(?:\.([^\W\d]\w*))?)")
"""An escaped character (group 1), or a template's reference to a group of the match."""
_CHANGES: dict[str | None, Callable[[str], str]] = {
    "lower": str.lower,
    "upper": str.upper,
    "trim": str.strip,
}

_INPUT_LAYERS = ("paragraph", "heading", "zone", "element", "region", WHOLE_TEXT)
"""Layers that an input may bring, without a step having to provide them."""


class FeatureSpec(StrictSettings):
    """How a rule computes one feature's value from its match."""

    value: str = ""
    """A template with groups such as `$unit`. By default, the group named like the feature."""
    type: ValueType | None = None
    change: Literal["lower", "upper", "trim"] | None = None


class AnnotationSpec(StrictSettings):
    """An annotation that a rule adds for each match: its layer, span and features."""

    layer: str | None = None
    span: str = WHOLE
    """A group; or `a..b` from one to another, with `.begin` or `.end` to say which edge."""
    features: dict[str, str | FeatureSpec] = Field(default={})
    id: str | None = None
    """The name under which other features refer to the new annotation."""
    check: Literal["isbn", "luhn", "other_card"] | None = None

    def edges(self) -> list[tuple[str, int]]:
        """Returns the group and its side (0 for begin, 1 for end) for both edges of `span`."""
        first, _, last = self.span.partition("..")
        edges = []
        for reference, default_side in ((first, 0), (last or first, 1)):
            group, _, side = reference.strip().lstrip("$").partition(".")
            edges.append((group, {"begin": 0, "end": 1}.get(side, default_side)))
        return edges


class ExtractionRule(AnnotationSpec):
    """A rule as the user writes it: what to match, and the annotations to add."""

    match: str
    name: str = ""
    add: list[AnnotationSpec] = Field(default=[])


@dataclass
class RuleMatches:
    """All matches of one rule in one document, stored by group."""

    document: Document
    groups: dict[str, Array]
    """For each group, its begin and end in every match; -1 where it took no part."""
    annotations: dict[str, Sequence[Any]] = field(default_factory=dict)
    """For each group that stands for an annotation, that annotation in every match."""
    texts: dict[str, list[str | None]] = field(default_factory=dict)
    """The groups' texts, if a feature's value was searched instead of the document's text."""

    def __len__(self) -> int:
        return len(self.groups[WHOLE])

    def only(self, row: int) -> "RuleMatches":
        """Returns a copy that holds only the match at this row."""
        rows = slice(row, row + 1)
        return RuleMatches(
            self.document,
            {name: spans[rows] for name, spans in self.groups.items()},
            {name: annotations[rows] for name, annotations in self.annotations.items()},
            {name: texts[rows] for name, texts in self.texts.items()},
        )

    def values(self, group: str, feature: str | None) -> list[Any]:
        """Returns a group's text in each match, or with `feature`, that feature's value."""
        if feature and feature != "text":
            return self._features(group, feature)
        if group in self.texts:
            return self.texts[group]
        if group not in self.groups:
            return [annotation and annotation.text for annotation in self.annotations[group]]
        text = self.document.text
        return [
            text[begin:end] if begin >= 0 else None for begin, end in self.groups[group].tolist()
        ]

    def _features(self, group: str, feature: str) -> list[Any]:
        """Returns a feature's value for a group in each match.

        It is that of the group's annotation, or else the values of its tokens joined by spaces.
        """
        tokens, annotations = self.document.tokens, self.annotations.get(group, ())
        has_feature = any(
            annotation and annotation[feature] is not None for annotation in annotations
        )
        if has_feature or feature not in tokens.features:
            own_values = [annotation and annotation[feature] for annotation in annotations]
            return own_values or [None] * len(self)
        values, spans = tokens.column(feature).texts(), self.groups[group]
        firsts = np.searchsorted(tokens.end, spans[:, 0], "right")
        rows = zip(firsts, np.searchsorted(tokens.begin, spans[:, 1]))
        return [" ".join(filter(None, values[first:stop])) or None for first, stop in rows]


def additions_of(
    rule: ExtractionRule, groups: Sequence[str], default_layer: str | None
) -> list[AnnotationSpec]:
    """Returns the annotations that a rule adds, after checking the groups that they refer to.

    The rule's top-level `layer` makes the first one, in which each named group that is not
    otherwise used fills the feature of its name.
    """
    additions = list(rule.add)
    if rule.layer or (default_layer and not additions):
        used = {name for value in rule.features.values() for name, _ in _groups_in(value)}
        used |= {group for group, _ in rule.edges()}
        implicit_features = {
            group: FeatureSpec() for group in groups if group[0].isalpha() and group not in used
        }
        fields = {name: getattr(rule, name) for name in AnnotationSpec.model_fields}
        fields |= {
            "layer": rule.layer or default_layer,
            "features": implicit_features | rule.features,
        }
        additions.insert(0, AnnotationSpec.model_construct(**fields))
    known = [WHOLE, *groups, *(addition.id for addition in additions if addition.id)]
    for addition in additions:
        if not addition.layer:
            raise CaslineError("'layer' is missing. Name the layer that it adds to.")
        check_groups(addition.features, known, [group for group, _ in addition.edges()])
    return additions


def check_groups(
    features: dict[str, str | FeatureSpec], known: list[str], span_groups: Sequence[str] = ()
) -> None:
    """Raises an error if a feature's template or `span_groups` names an unknown group."""
    named = [
        group for name, value in features.items() for group, _ in _groups_in(_template(name, value))
    ]
    for group in [*named, *span_groups]:
        if group not in known:
            raise CaslineError(f"there is no group '{group}'. {suggest(group, known)}")


def _template(name: str, value: str | FeatureSpec) -> str:
    """Returns the template of a feature's value, which is `${name}` unless one is given."""
    return value if isinstance(value, str) else value.value or f"${{{name}}}"


def _groups_in(value: str | FeatureSpec) -> list[tuple[str, str | None]]:
    """Returns the group and feature of each reference, such as `$who.lemma`, in a template."""
    references = _GROUP.finditer(value if isinstance(value, str) else value.value)
    return [_group_and_feature(reference) for reference in references if not reference[1]]


def _group_and_feature(reference: re.Match[str]) -> tuple[str, str | None]:
    """Returns the group and the feature that `$1`, `$who.lemma` or `${who.lemma}` names."""
    return reference[2] or reference[4] or reference[5], reference[3] or reference[6]


def _spans_of(matches: RuleMatches, addition: AnnotationSpec) -> tuple[Array, Array]:
    """Returns an addition's span in each match, and whether that is there and passes its check."""
    spans = np.stack([matches.groups[group][:, side] for group, side in addition.edges()], axis=1)
    is_valid = (spans[:, 0] >= 0) & (spans[:, 0] <= spans[:, 1])
    if addition.check:
        texts = (matches.document.text[begin:end] for begin, end in spans.tolist())
        is_valid &= np.fromiter(map(CHECKS[addition.check], texts), np.bool_, len(spans))
    return spans, is_valid


def hit_spans(matches: RuleMatches, additions: Sequence[AnnotationSpec]) -> Array:
    """Returns the offsets of the matches that add an annotation; with no additions, of all."""
    masks = [_spans_of(matches, addition)[1] for addition in additions]
    return matches.groups[WHOLE][np.any(masks, axis=0) if masks else slice(None)]


def add_annotations(matches: RuleMatches, additions: Sequence[AnnotationSpec]) -> list[Layer]:
    """Adds and returns the annotations that each of `additions` describes, for every match.

    All spans are added before any feature is set, so that one annotation can refer to another.
    """
    added = []
    for addition in additions:
        spans, is_valid = _spans_of(matches, addition)
        layer = matches.document.add(addition.layer or "", spans[is_valid])
        added.append((addition, layer, is_valid))
        if name := _group_name(addition, additions):
            annotations = iter(layer)
            matches.annotations[name] = [
                next(annotations) if was_added else None for was_added in is_valid.tolist()
            ]
    for addition, layer, is_valid in added:
        set_features(layer, addition.features, matches, is_valid)
    return [layer for _, layer, _ in added]


def _group_name(addition: AnnotationSpec, additions: Sequence[AnnotationSpec]) -> str | None:
    """Returns the name by which features refer to an addition: its id, or else its span."""
    is_named_by_span = addition.span != WHOLE and len(additions) > 1
    return addition.id or (addition.span if is_named_by_span else None)


def set_features(
    layer: Layer, features: dict[str, str | FeatureSpec], matches: RuleMatches, selected: Array
) -> None:
    """Sets features on the annotations of `layer`, one for each match that `selected` marks."""
    if not len(layer):
        return
    for name, value in features.items():
        spec = FeatureSpec(value=value) if isinstance(value, str) else value
        kind = spec.type or declared_value_type(layer, name)
        values = list(
            itertools.compress(_expand_template(_template(name, value), matches, kind), selected)
        )
        if spec.type == "string":  # as in UIMA, a group that took nothing is then empty
            values = ["" if item is None else item for item in values]
        if spec.change:
            values = [item and _CHANGES[spec.change](item) for item in values]
        values = convert_values(values, kind, name, matches.document)
        if any(item is not None for item in values):
            layer.put(name, values)


def _expand_template(template: str, matches: RuleMatches, kind: ValueType | None) -> Sequence[Any]:
    """Returns the value of a template such as `$amount mg` for each match.

    A template that is just one group gives the annotation that the group matched, if there is one
    and `kind` asks for no other type.
    """
    columns: list[Sequence[Any]] = []
    position = 0
    for reference in _GROUP.finditer(template):
        literal, escaped = template[position : reference.start()], reference[1]
        position = reference.end()
        if escaped:
            columns.append([literal + escaped] * len(matches))
            continue
        group, feature = _group_and_feature(reference)
        if reference[0] == template:
            is_annotation = group in matches.annotations and not feature and kind is None
            return matches.annotations[group] if is_annotation else matches.values(group, feature)
        columns += [[literal] * len(matches), matches.values(group, feature)]
    columns.append([template[position:]] * len(matches))
    return ["".join("" if part is None else str(part) for part in parts) for parts in zip(*columns)]


def feature_types_of(
    additions: Sequence[AnnotationSpec], labels: Iterable[str] = ()
) -> dict[str, dict[str, type]]:
    """Returns, by layer, the type of each feature that one rule's additions set.

    `labels` are the groups that match annotations. A feature that is one of them is a reference.
    """
    annotation_groups = {*labels, *(_group_name(addition, additions) for addition in additions)}
    layers: dict[str, dict[str, type]] = {}
    for addition in additions:
        types = layers.setdefault(addition.layer or "", {})
        for name, value in addition.features.items():
            kind = None if isinstance(value, str) else value.type
            reference = _GROUP.fullmatch(_template(name, value))
            group, feature = _group_and_feature(reference) if reference else ("", None)
            is_reference = not kind and not feature and group and group in annotation_groups
            types[name] = object if is_reference else PYTHON_TYPES.get(kind, str)
    return layers


def merged_feature_types(
    parts: Iterable[dict[str, dict[str, type]]],
) -> dict[str, dict[str, type]]:
    """Merges the feature types of several rules. A feature of two types is written as a string."""
    layers: dict[str, dict[str, type]] = {}
    for part in parts:
        for layer, features in part.items():
            types = layers.setdefault(layer, {})
            for name, kind in features.items():
                types[name] = kind if types.get(name, kind) is kind else str
    return layers


def declare(context: Context, layer: str, features: Iterable[str]) -> None:
    """Records that a step writes these features, so that later steps' feature names are checked."""
    context.shared.setdefault(("features", layer), set()).update(features)


def declare_additions(context: Context, additions: Iterable[AnnotationSpec]) -> list[str]:
    """Declares the features of all additions, and returns the layer of each."""
    layers = []
    for addition in additions:
        layers.append(addition.layer or "")
        declare(context, layers[-1], addition.features)
    return layers


def declared(context: Context, layer: str) -> set[str] | None:
    """Returns the features that earlier steps declared for a layer, or None if none writes it."""
    features: set[str] | None = context.shared.get(("features", layer))
    return features


def requirement_for(context: Context, layer: str, feature: str) -> str | None:
    """Returns what an earlier step must provide for a rule to read this layer or feature.

    That is None where the input file may supply it, or where the feature is already declared.
    """
    if layer == "token":
        return None if feature in _INPUT_LAYERS else feature or None
    if not feature:
        return None if layer in _INPUT_LAYERS or "." in layer else layer
    known = declared(context, layer)
    return None if known is None or feature in known else f"{layer}:{feature}"
