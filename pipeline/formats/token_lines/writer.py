"""Writes column files."""

import numpy as np

from ...cas.output import Output
from ...data.document import Document
from ...errors import CaslineError, suggest
from ..base import (
    WriteOptions,
    as_output,
    check_tokens,
    loss_notes,
    missing_layer_notes,
)
from ..tokens import (
    bio_labels,
    cells,
    nested_span_notes,
    sentence_rows,
    token_fields,
)
from .roles import (
    SPANS,
)


def write_columns(document: Document, options: WriteOptions) -> Output:
    """Serializes a document with one token a line, and span layers as columns of BIO labels."""
    check_tokens(document, "columns")
    features = document.tokens.features
    default_fields = [
        "word",
        "pos" if "pos" in features else "upos",
        *{"lemma"}.intersection(features),
    ]
    spans = [(name, "value") for name in SPANS if len(document.select(name))]
    if options.layer:
        default_fields, spans = ["word"], [_chosen_layer(document, options.layer)]
    fields = token_fields(document, options.fields) or default_fields
    columns, notes = [cells(document, field, " ") for field in fields], []
    for name, feature in spans:
        labels = bio_labels(document, name, feature, as_cells=True)
        notes += missing_layer_notes(document, name)
        columns.append(["_".join(label.split()) for label in labels])
        notes += nested_span_notes(document, "columns", [name])
    rows, starts = ["\t".join(row) + "\n" for row in zip(*columns)], _document_starts(document)
    heading = "\t".join(["-DOCSTART-", *"O" * (len(columns) - 1)]) + "\n\n"
    sentences = (
        (heading if sentence.start in starts else "")
        + "".join(rows[sentence.start : sentence.stop])
        + "\n"
        for sentence in sentence_rows(document)
    )
    held = {"sentence", "token", "pos", "lemma", "form", *SPANS, "name:value", "chunk:value"}
    held |= {"zone", "zone:divType"} if starts else set()
    if not options.layer and not options.fields:
        notes += loss_notes(document, "columns", held)
    return as_output("".join(sentences), notes)


def _chosen_layer(document: Document, choice: str) -> tuple[str, str]:
    """Parses `--layer LAYER[:FEATURE]`, and returns the layer's name and its label feature."""
    name, _, feature = choice.partition(":")
    layer = document.select(name)
    mapped_names = [table.locate(feature)[1] for table in layer.tables]
    known = {*layer.features, *document.schema.features(name)}
    if feature and len(layer) and not {feature, *mapped_names} & known:
        raise CaslineError(
            f"--layer: {name} has no '{feature}'. {suggest(feature, layer.features)}"
        )
    default_feature = "value" if "value" in layer.features else next(iter(layer.features), "")
    return name, feature or default_feature


def _document_starts(document: Document) -> set[int]:
    """Returns the index of the first token of each zone that is a document."""
    zones = document.select("zone")
    is_document = np.array([kind == "document" for kind in zones.column("divType").texts()], bool)
    return set(np.searchsorted(document.tokens.begin, zones.begin[is_document]).tolist())
