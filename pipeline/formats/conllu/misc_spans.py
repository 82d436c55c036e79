"""Named entities and chunks as BIO labels in CoNLL-U's MISC column, as in `NER=B-PER`."""

import re

import numpy as np

from ...data.column import Column
from ...data.document import Document
from ..tokens import add_spans, bio_labels, bio_spans, is_bio_label
from .syntax import NO_SPACE

MISC_KEYS = {"chunk": "Chunk", "name": "NER"}
"""The key of each layer. `NER` is ParlaMint's, and Stanza's in lower case."""


def _labels_in(misc: Column, key: str) -> list[str] | None:
    """Returns each token's BIO label under a key of MISC, or None if MISC has no such labels."""
    item = re.compile(rf"(?i)(?:^|\|){key}=([^|]*)")
    matches = list(map(item.search, misc.strings.values))
    labels = [match[1] if match else "O" for match in matches]
    if not any(matches) or not all(map(is_bio_label, labels)):
        return None
    return list(np.array([*labels, "O"], object)[misc.codes])


def _without_key(misc: list[str | None], key: str) -> list[str | None]:
    """Returns the values of MISC without their item of this key."""
    prefix = f"{key.lower()}="
    stripped = {
        text: "|".join(item for item in text.split("|") if not item.lower().startswith(prefix))
        for text in set(misc)
        if text
    }
    return [stripped.get(text or "") or None for text in misc]


def _with_labels(misc: list[str | None], key: str, labels: list[str]) -> list[str | None]:
    """Returns the values of MISC, each led by its token's label unless that is `O`."""
    items = {label: f"{key}=" + re.sub(r"[ |]", "_", label) for label in set(labels) - {"O"}}
    return [
        text if label == "O" else f"{items[label]}|{text}" if text else items[label]
        for text, label in zip(misc, labels)
    ]


def misc_with_spans(document: Document) -> Column:
    """Returns the tokens' MISC with the labels of the document's entities and chunks.

    Labels that MISC has are kept as they are spelled, as long as they give the same spans.
    """
    stored = document.tokens.column("misc")
    layers = [layer for layer in reversed(MISC_KEYS) if layer in document.tables]
    if not layers:
        return stored
    misc, starts = stored.texts(), document.sentence_starts()
    for layer in layers:
        key, labels = MISC_KEYS[layer], bio_labels(document, layer, as_cells=True)
        if stored_labels := _labels_in(stored, key):
            if bio_spans(stored_labels, starts) == bio_spans(labels, starts):
                continue
            misc = _without_key(misc, key)
        misc = _with_labels(misc, key, labels)
    return Column.of_text(misc)


def continued_labels(misc: str | None) -> str | None:
    """Returns the MISC items that continue the spans of a token on the next word within it."""
    items = re.findall(rf"(?:^|\|)({'|'.join(MISC_KEYS.values())})=[BI]-([^|]*)", misc or "")
    return "|".join(f"{key}=I-{label}" for key, label in items) or None


def add_misc_spans(document: Document) -> None:
    """Adds the entities and chunks that the tokens' MISC labels.

    The labels leave the feature `misc` if the writer would put them back just as they were.
    """
    tokens = document.tokens
    stored = tokens.column("misc")
    for layer, key in MISC_KEYS.items():
        if not (labels := _labels_in(stored, key)):
            continue
        add_spans(document, layer, labels)
        misc = tokens.column("misc").texts()
        rest = _without_key(misc, key)
        if _with_labels(rest, key, bio_labels(document, layer, as_cells=True)) == misc:
            touches = [*(tokens.begin[1:] == tokens.end[:-1]).tolist(), False]
            pairs = zip(rest, touches)
            tokens.put("misc", [None if text == NO_SPACE and at else text for text, at in pairs])
