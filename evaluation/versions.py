"""Several annotated versions of the same documents, side by side."""

import itertools
import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from casline.annotators.training import Recipe
from casline.pipeline import CaslineError, Document
from casline.pipeline.columns import Column
from casline.pipeline.corpus.archives import is_project_export
from casline.pipeline.corpus.single import read_corpus
from casline.pipeline.formats.base import ReadOptions
from casline.pipeline.formats.rows import add_spans, bio_labels, sentence_rows

from . import agreement
from .alignment import visible_offsets

Versions = dict[str, dict[str, Document]]
"""Each coder's documents, by name."""
_TOKEN_ROLES = ("pos", "upos", "lemma", "stem", "morph", "deprel")
_NOT_CODERS = ("INITIAL_CAS", "CURATION_USER")
_SUFFIXES = re.compile(r"(\.(xmi|xml|json|conllu?|tsv|tt|pos|txt))+$", re.I)
_CONTEXT = 40


def read_versions(inputs: Sequence[str], options: ReadOptions) -> Versions:
    """Each input is one coder's, unless it is an INCEpTION project, which has its users'."""
    versions: Versions = defaultdict(dict)
    short = [os.path.basename(name.rstrip("/")) for name in inputs]  # noqa: PTH119
    for coder, name in zip(short if len(set(short)) == len(short) else inputs, inputs):
        if coder in versions:
            raise CaslineError(f"{name} is named twice. Name each version once.")
        by_user = len(inputs) == 1 and is_project_export(name)
        documents = read_corpus(name, options, every_user=by_user)
        if by_user:
            for document in documents:
                title, _, user = document.name.partition("/")[2].partition("/")
                if (user := _SUFFIXES.sub("", user)) not in _NOT_CODERS:
                    versions[user][title] = document
            continue
        versions[coder] = {}
        for document in documents:
            title = (
                document.name.partition("/")[2] if name.lower().endswith(".zip") else document.name
            )
            key = _SUFFIXES.sub("", title)
            versions[coder][title if key in versions[coder] else key] = document
    if all(len(documents) == 1 for documents in versions.values()) and len(inputs) > 1:
        title = next(iter(next(iter(versions.values()))))
        return {coder: {title: own[next(iter(own))]} for coder, own in versions.items()}
    return dict(versions)


def labels_of(document: Document, layer: str) -> list[str | None]:
    if layer in _TOKEN_ROLES:
        return document.tokens.column(layer).texts()
    return list(bio_labels(document, *Recipe(layer=layer).target))


def in_context(document: Document, row: int) -> dict[str, Any]:
    begin, end, text = int(document.tokens.begin[row]), int(document.tokens.end[row]), document.text
    parts = text[max(begin - _CONTEXT, 0) : begin], text[begin:end], text[end : end + _CONTEXT]
    before, word, after = (re.sub(r"\s+", " ", part) for part in parts)
    return {"begin": begin, "end": end, "before": before, "word": word, "after": after}


@dataclass
class Unit:
    """A span that is a token in at least one version."""

    title: str
    document: Document
    row: int
    labels: list[str | None]
    tokenized: list[bool | None]
    """For each coder, whether it is a token; None if the coder lacks the document."""

    @property
    def kind(self) -> str | None:
        present = [label for label, own in zip(self.labels, self.tokenized) if own]
        if False in self.tokenized:
            return "tokenization"
        if len(set(present) - {None}) > 1:
            return "label"
        return "missing" if None in present and any(present) else None


def units_of(versions: Versions, layer: str) -> list[Unit]:
    units = []
    for title in sorted({title for documents in versions.values() for title in documents}):
        own = [documents.get(title) for documents in versions.values()]
        texts = {"".join(document.text.split()) for document in own if document}
        if len(texts) > 1:
            start = len(os.path.commonprefix(list(texts)))
            raise CaslineError(
                f"{title}: the versions have different texts, from "
                f"{' and '.join(sorted(repr(text[start : start + 20]) for text in texts))} on. "
                "Compare versions of the same text."
            )
        found: dict[tuple[int, int], Unit] = {}
        for coder, document in enumerate(own):
            if document:
                offsets, tokens = visible_offsets(document), document.tokens
                spans = zip(offsets[tokens.begin].tolist(), offsets[tokens.end].tolist())
                for row, (span, label) in enumerate(zip(spans, labels_of(document, layer))):
                    has = [None if other is None else False for other in own]
                    unit = found.setdefault(
                        span, Unit(title, document, row, [None] * len(own), has)
                    )
                    unit.labels[coder], unit.tokenized[coder] = label, True
        units += [found[span] for span in sorted(found)]
    if not any(label not in (None, "O") for unit in units for label in unit.labels):
        raise CaslineError(f"no version has '{layer}' labels on tokens. Choose one with --layer.")
    return units


def compare_versions(coders: list[str], units: list[Unit]) -> dict[str, Any]:
    table = [unit.labels for unit in units]
    pairs = list(itertools.combinations(range(len(coders)), 2))
    confused = Counter(
        tuple(sorted((a, b)))
        for row in table
        for first, second in pairs
        if (a := row[first]) and (b := row[second]) and a != b
    )
    return {
        "coders": coders,
        "tokens": len(units),
        "compared": sum(len(row) - row.count(None) > 1 for row in table),
        "tokenized_differently": sum(False in unit.tokenized for unit in units),
        "missing_labels": {
            coder: sum(bool(unit.tokenized[n]) and unit.labels[n] is None for unit in units)
            for n, coder in enumerate(coders)
        },
        "missing_documents": {
            coder: sorted({unit.title for unit in units if unit.tokenized[n] is None})
            for n, coder in enumerate(coders)
        },
        "observed": agreement.observed(table),
        "cohen_kappa": {
            f"{coders[a]} / {coders[b]}": agreement.cohen_kappa(table, a, b) for a, b in pairs
        },
        "fleiss_kappa": agreement.fleiss_kappa(table),
        "krippendorff_alpha": agreement.krippendorff_alpha(table),
        "confused": [[*pair, count] for pair, count in confused.most_common(20)],
        "disagreements": [
            {"document": unit.title, "kind": unit.kind, **in_context(unit.document, unit.row)}
            | {
                "labels": [
                    label or ("" if own else "(no token)")
                    for label, own in zip(unit.labels, unit.tokenized)
                ]
            }
            for unit in units
            if unit.kind
        ],
    }


def majority_version(units: list[Unit], layer: str) -> dict[str, Document]:
    """The first version of each document, changed to the majority's labels. Ties get none."""
    merged = {}
    for title, group in itertools.groupby(units, lambda unit: unit.title):
        own = list(group)
        first = next(n for n in range(len(own[0].labels)) if any(u.tokenized[n] for u in own))
        own = [unit for unit in own if unit.tokenized[first]]
        document, labels = own[0].document, [agreement.majority(unit.labels) for unit in own]
        if len(labels) != len(document.tokens):
            raise CaslineError(f"{title}: tokens share their offsets, so votes cannot be placed.")
        if layer in _TOKEN_ROLES:
            changed = [old != new for old, new in zip(labels_of(document, layer), labels)]
            document.tokens.features[layer] = Column.of_text(labels)
            if layer == "pos" and "upos" in document.tokens.features:  # which went with the old tag
                for row in itertools.compress(range(len(labels)), changed):
                    document.tokens[row].upos = None
        else:
            name, feature = Recipe(layer=layer).target
            document.remove(name)
            add_spans(document, name, labels, feature)
        merged[title] = document
    return merged


def likely_slips(documents: Sequence[Document], layer: str) -> dict[str, Any]:
    """Words that bear different labels between the same two neighbours."""
    places: dict[tuple[str, ...], list[tuple[str, Document, int]]] = defaultdict(list)
    for document in documents:
        words, labels = document.words.texts(), labels_of(document, layer)
        for rows in sentence_rows(document):
            padded = ["", *words[rows.start : rows.stop], ""]
            for at, row in enumerate(rows):
                if label := labels[row]:
                    places[tuple(padded[at : at + 3])].append((label, document, row))
    if not places:
        raise CaslineError(
            f"the corpus has no '{layer}' labels on tokens. Choose one with --layer."
        )
    slips = []
    for found in places.values():
        counts = Counter(label for label, *_ in found)
        usual = agreement.majority([label for label, *_ in found])
        others = ", ".join(f"{label} ×{count}" for label, count in counts.most_common())
        slips += [
            (
                counts[label] / len(found),
                {"document": document.name, "kind": "slip"}
                | in_context(document, row)
                | {"labels": [label, others]},
            )
            for label, document, row in found
            if label != usual
        ]
    ranked = [slip for _, slip in sorted(slips, key=lambda pair: pair[0])]
    return {"coders": ["label", "in this context"], "disagreements": ranked}
