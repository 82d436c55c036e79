"""Merging several versions of a document by majority vote."""

import itertools
from collections import Counter
from typing import Any

from ..pipeline import Annotation, CaslineError, Document, Layer, Structure
from ..pipeline.data.lookup import ATTRIBUTE_LAYERS
from .agreement import majority
from .coders import Coders, OffsetMap
from .selection import span_of
from .versions import TREE_FEATURES, Unit, titles, token_units


def majority_version(coders: Coders) -> dict[str, Document]:
    """Gives each document's first version the majority's labels, and returns them by title."""
    merged = {title: coders.versions_of(title)[0] for title in titles(coders.versions)}
    if coders.selection:
        for title in merged:
            _vote_on_annotations(coders, coders.versions_of(title))
    elif coders.layer in TREE_FEATURES:
        raise CaslineError("a vote on each head may give no tree. Drop --majority.")
    else:
        all_units = token_units(coders.versions, coders.layer)
        for title, units in itertools.groupby(all_units, lambda unit: unit.title):
            first_units = [unit for unit in units if unit.document is merged[title]]
            _vote_on_tokens(merged[title], first_units, coders.layer)
    return merged


def _vote_on_tokens(document: Document, units: list[Unit], role: str) -> None:
    """Sets a feature of each token to its majority label, or unsets it at a tie."""
    tokens, labels = document.tokens, [majority(unit.labels) for unit in units]
    if len(labels) != len(tokens):
        raise CaslineError(
            f"{document.name}: tokens share their offsets, so votes cannot be placed."
        )
    changed = [old != new for old, new in zip(tokens.column(role).texts(), labels)]
    tokens.put(role, labels)
    if role == "pos" and "upos" in tokens.features:  # which went with the old tag
        for row in itertools.compress(range(len(labels)), changed):
            tokens[row].upos = None


def _vote_on_annotations(coders: Coders, documents: list[Document]) -> None:
    """Changes the first document to hold the annotations that over half of the documents have.

    The vote is on whole annotations, since one on tokens could piece together a span that nobody
    marked.
    """
    first, ballots = documents[0], [coders.items[document] for document in documents]
    votes = Counter(item for ballot in ballots for item in ballot)
    won = {item for item, count in votes.items() if 2 * count > len(documents)}
    losers = {annotation for item, annotation in ballots[0].items() if item not in won}
    first.remove([*losers, *(a for a in _attributes(first) if a["target"] in losers)])
    lacking = won - ballots[0].keys()
    for document, ballot in zip(documents[1:], ballots[1:]):
        copier = _Copier(document, first)
        for item in sorted(lacking & ballot.keys()):
            copier.copy(ballot[item])
        copier.copy_attributes()
        lacking -= ballot.keys()


def _attributes(document: Document) -> list[Annotation]:
    """Returns the annotations that hold brat's attributes and normalizations."""
    layers = (document.select(name) for name in ATTRIBUTE_LAYERS if name in document.tables)
    return list(itertools.chain.from_iterable(layers))


class _Copier:
    """Copies annotations from one version of a document to another."""

    def __init__(self, source: Document, target: Document) -> None:
        self._source, self._target = source, target
        self._convert = OffsetMap(source, target)
        self._copies: dict[Structure, Structure] = {}

    def copy(self, structure: Any) -> Structure:
        """Adds and returns a copy of an annotation, or of a structure without offsets."""
        if isinstance(structure, Annotation):
            span = self._convert((structure.begin, structure.end))
            copy: Structure = self._target.add(structure.type_name, [span])[0]
        else:
            copy = self._target.create(structure.type_name)
        self._copies[structure] = copy
        for name in Layer.of_one(structure).features:
            if name != "id" and (value := structure[name]) is not None:  # brat's id may be taken
                copy[name] = self._counterpart(value)
        return copy

    def copy_attributes(self) -> None:
        """Copies brat's attributes of the annotations that were copied."""
        for attribute in _attributes(self._source):
            if attribute["target"] in self._copies:
                self.copy(attribute)

    def _counterpart(self, value: Any) -> Any:
        """Returns a feature's value for the target: its own annotation there, or else a copy."""
        if isinstance(value, list):
            return list(map(self._counterpart, value))
        if not isinstance(value, Structure):
            return value
        if value in self._copies:
            return self._copies[value]
        if isinstance(value, Annotation):
            layer, span = self._target.select(value.type_name), self._convert(span_of(value))
            for candidate in layer.take((layer.begin == span[0]) & (layer.end == span[-1])):
                return candidate
        return self.copy(value)
