"""Whose versions are compared: the folders or files named, or the users of an export."""

import dataclasses
import itertools
import logging
import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..annotators.trainable import Target
from ..pipeline import CaslineError, Document
from ..pipeline.data.lookup import layer_names
from ..pipeline.formats.base import ReadOptions
from ..pipeline.inputs.annotated import DocumentVersion, one_version_per_document, read_versions
from ..pipeline.inputs.exports import CURATED, INITIAL
from .matching import Item, Span, Tally
from .raw import visible_offsets
from .selection import Items, LayerChoice, Selection, Side, check_present, select_items
from .versions import Versions, titles, token_labels

log = logging.getLogger("casline")
_SUFFIXES = re.compile(
    r"(\.(xmi|xml|json|conll|conllup?|tsv|tt|pos|txt|vrt|tei|webanno|ann))+$", re.I
)


class OffsetMap:
    """Converts offsets between two texts that differ in white space at most."""

    def __init__(self, source: Document, target: Document) -> None:
        self._is_same = source.text == target.text
        if not self._is_same:
            self._source, self._target = visible_offsets(source), visible_offsets(target)

    def __call__(self, span: Span) -> Span:
        """Returns the span in the target's text that covers the same visible characters."""
        if self._is_same:
            return span
        visible = self._source[list(span)]
        begins = np.searchsorted(self._target, visible[::2], "right") - 1
        ends = np.maximum(begins, np.searchsorted(self._target, visible[1::2]))
        return tuple(np.stack([begins, ends], axis=1).ravel().tolist())


@dataclass
class Coders:
    """The versions to compare. All those of one document have the same text, but for spaces."""

    versions: Versions
    curated: dict[str, Document]
    layer: str
    selection: Selection | None
    """How spans, relations or document labels are compared; None for a token feature."""
    items: dict[Document, Items]
    """Each document's items, with offsets into the first version of that document."""
    without_labels: list[str]
    other_texts: list[dict[str, str]]
    """The `coder`, `document` and `reason` of each version that is left out for its text."""

    def versions_of(self, title: str) -> list[Document]:
        """Returns the versions of a document, from the coders who have it."""
        return [documents[title] for documents in self.versions.values() if title in documents]

    def tally(self, first: dict[str, Document], second: dict[str, Document]) -> Tally:
        """Compares two versions, with the first as the gold, on the documents that both have."""
        return Tally.of(
            (self.items[first[title]].keys(), self.items[second[title]].keys())
            for title in first.keys() & second.keys()
        )

    def gaps(self) -> dict[str, Any]:
        """Returns the documents and versions that are not compared, by the reason."""
        left_out = {(row["coder"], row["document"]) for row in self.other_texts}
        all_titles = titles(self.versions)
        return {
            "missing_documents": {
                coder: [t for t in all_titles if t not in documents and (coder, t) not in left_out]
                for coder, documents in self.versions.items()
            },
            "other_texts": self.other_texts,
            "without_labels": self.without_labels,
        }

    def against_curation(self) -> dict[str, dict[str, Any]]:
        """Returns each annotator's precision, recall and F1 against the curated documents."""
        return {
            coder: {"documents": len(shared)} | self.tally(self.curated, documents).scores()
            for coder, documents in self.versions.items()
            if (shared := documents.keys() & self.curated.keys())
        }


def read_coders(inputs: Sequence[str], options: ReadOptions, layer: str | None) -> Coders:
    """Reads each annotator's documents: one input each, or all from one INCEpTION export."""
    by_input = [read_versions(name, options) for name in inputs]
    curated: dict[str, Document] = {}
    is_export = len(inputs) == 1 and any(version.user for version in by_input[0])
    if is_export:
        versions = _by_user(by_input[0])
        curated = versions.pop(CURATED, {})
        if options.is_filtered and not curated:  # the filters choose among the annotators
            unfiltered = dataclasses.replace(options, users=(), states=())
            curated = _by_user(read_versions(inputs[0], unfiltered)).get(CURATED, {})
    else:
        versions = _by_input(inputs, by_input, Target.parse(layer or "pos").layer)
    documents = [d for by_title in (*versions.values(), curated) for d in by_title.values()]
    is_default_layer = not layer
    layer = layer or _default_layer(documents)
    target, selection = Target.parse(layer), None
    if target.is_token_feature:
        layer = target.layer
        items = {document: _token_items(document, layer) for document in documents}
    else:
        choice = LayerChoice.parse(layer)
        for name in choice.layers:
            check_present(documents, name, "the corpus")
        selection = select_items([Side(documents, choice)])
        items = dict(zip(documents, selection.items[0]))
    unlabelled = [
        coder for coder, by_title in versions.items() if not any(map(items.get, by_title.values()))
    ]
    if len(unlabelled) == len(versions):
        raise CaslineError(f"no version has '{layer}' labels. Choose a layer with --layer.")
    for coder in unlabelled:
        log.warning(f"{coder} has no '{layer}' labels, and is left out")
        del versions[coder]
    other_texts = _remove_other_texts(versions, curated)
    coders = Coders(versions, curated, layer, selection, items, unlabelled, other_texts)
    _align_items(coders)
    if is_export and is_default_layer:
        _check_not_pre_annotated(coders)
    return coders


def _default_layer(documents: Sequence[Document]) -> str:
    """Returns the first of `pos`, `upos` and `name` that the documents have, or raises an error."""
    features = {name for document in documents for name in document.tokens.features}
    layers = {name for document in documents for name in layer_names(document)}
    for name in ("pos", "upos", "name"):
        if name in features | layers:
            return name
    raise CaslineError(
        f"no version has 'pos' labels. Choose a layer with --layer: {', '.join(sorted(layers))}."
    )


def _check_not_pre_annotated(coders: Coders) -> None:
    """Raises an error if the annotators seem to have worked on another layer than this one.

    All start from the same uploaded files, so a layer that nobody touched would agree perfectly.
    """
    is_same = [
        coders.items[first].keys() == coders.items[second].keys()
        for title in titles(coders.versions)
        for first, second in itertools.pairwise(coders.versions_of(title))
    ]
    others = {name for document in coders.items for name in layer_names(document)} - {coders.layer}
    if is_same and all(is_same) and others:
        choices = ", ".join([*sorted(others), coders.layer])
        raise CaslineError(
            f"all annotators have the same '{coders.layer}' labels, as if nobody changed the "
            f"uploaded ones. Choose a layer with --layer: {choices}."
        )


def _token_items(document: Document, feature: str) -> Items:
    """Returns an item for each token that has a value of the feature."""
    return {
        Item(((token.begin, token.end),), label): token
        for token, label in zip(document.tokens, token_labels(document, feature))
        if label
    }


def _remove_other_texts(versions: Versions, curated: dict[str, Document]) -> list[dict[str, str]]:
    """Removes the documents whose text differs from the majority's, and returns the reasons."""
    removed = []
    for title in titles(versions):
        holders = {c: d for c, d in (versions | {CURATED: curated}).items() if title in d}
        texts = {coder: "".join(held[title].text.split()) for coder, held in holders.items()}
        [(usual, _)] = Counter(texts[coder] for coder in texts if coder in versions).most_common(1)
        for coder in [coder for coder, text in texts.items() if text != usual]:
            document = holders[coder].pop(title)
            shared = len(os.path.commonprefix([usual, texts[coder]]))
            at = int(np.searchsorted(visible_offsets(document), shared, "right")) - 1
            reason = (
                f"has another text than the other versions, from offset {at}: "
                f"{document.text[at : at + 20]!r}"
            )
            removed.append({"coder": coder, "document": title, "reason": reason})
    problems = ["{coder}: {document} {reason}".format(**row) for row in removed]
    has_pairs = sum(map(len, versions.values())) > len(titles(versions))
    if problems and len(versions) > 1 and not has_pairs:
        raise CaslineError(f"{problems[0]}. Compare versions of the same text.")
    for problem in problems:
        log.warning(f"{problem}; it is left out")
    return removed


def _align_items(coders: Coders) -> None:
    """Converts the offsets of all items to those of their document's first version."""
    for title in titles(coders.versions):
        first, *others = coders.versions_of(title)
        for document in filter(None, (*others, coders.curated.get(title))):
            convert = OffsetMap(document, first)
            coders.items[document] = {
                item._replace(spans=tuple(map(convert, item.spans))): annotation
                for item, annotation in coders.items[document].items()
            }


def _by_user(exported: list[DocumentVersion]) -> Versions:
    """Groups the documents of an INCEpTION export by user, then by title."""
    versions: Versions = defaultdict(dict)
    for version in exported:
        if version.user and version.user != INITIAL:
            versions[version.user][posixpath.basename(version.title)] = version.document
    return dict(versions)


def _by_input(inputs: Sequence[str], by_input: list[list[DocumentVersion]], layer: str) -> Versions:
    """Groups documents by input, then by title without its suffix."""
    names = [Path(name).name for name in inputs]
    versions: Versions = {}
    for coder, name, entries in zip(
        names if len(set(names)) == len(names) else inputs, inputs, by_input
    ):
        if coder in versions:
            raise CaslineError(f"{name} is named twice. Name each version once.")
        versions[coder] = {}
        for version in one_version_per_document(entries, layer):
            title = version.title
            if name.lower().endswith(".zip"):
                title = title.partition("/")[2] or title
            key = _SUFFIXES.sub("", title)
            versions[coder][title if key in versions[coder] else key] = version.document
    if len(inputs) > 1 and all(len(documents) == 1 for documents in versions.values()):
        title = next(iter(next(iter(versions.values()))))
        return {coder: {title: next(iter(entries.values()))} for coder, entries in versions.items()}
    return versions
